//! The entities, nested as they are in the world. The rows are listed when that changes, and only those in view are laid out.

use std::path::PathBuf;

use egui::{Align2, Color32, FontId, Key, Rect, Response, ScrollArea, Sense, Stroke, StrokeKind, TextEdit, Ui, vec2};
use rustc_hash::FxHashSet;
use scoria_engine::legion::{Entity, IntoQuery, component};
use scoria_engine::{Name, Parent, Scene, Terrain, Visibility};

use super::files::FileKind;
use crate::editor::actions::{self, Action};
use crate::editor::session::{self, Session};
use crate::editor::{menus, presets, theme};

const INDENT: f32 = 14.0;
const HEIGHT: f32 = 20.0;

#[derive(Default)]
pub(crate) struct Tree {
    unfolded: FxHashSet<Entity>,
    search: String,
    /// Each with its depth.
    rows: Vec<(Entity, usize)>,
    /// The generation that those are of.
    listed: Option<u64>,
    /// With the text so far, and whether the field has been shown.
    renaming: Option<(Entity, String, bool)>,
    /// The rows that were in view.
    shown: std::ops::Range<usize>,
    /// Where a range that Shift selects starts.
    anchor: Option<Entity>,
}

impl Tree {
    pub(crate) fn rename(&mut self, scene: &Scene, session: &mut Session) {
        self.renaming = session.selection.last().map(|it| (it, session::label(scene, it), false));
        session.selection.is_new = true;
    }

    pub(super) fn show(&mut self, ui: &mut Ui, scene: &mut Scene, session: &mut Session) {
        ui.horizontal(|ui| {
            ui.menu_button("✚", |ui| presets::menu(ui, session)).response.on_hover_text("Add an entity");
            let search =
                ui.add(TextEdit::singleline(&mut self.search).hint_text("🔍 Search").desired_width(f32::INFINITY));
            search.changed().then(|| self.listed = None);
        });
        let sought = session.selection.last().filter(|_| std::mem::take(&mut session.selection.is_new));
        for above in sought.into_iter().flat_map(|it| scene.hierarchy().ancestors(it)) {
            self.unfolded.insert(above).then(|| self.listed = None);
        }
        if self.listed.replace(session.generation) != Some(session.generation) {
            self.rows = self.list(scene, session);
        }
        let mut area = ScrollArea::vertical()
            .auto_shrink(false)
            .scroll_source(egui::scroll_area::ScrollSource::SCROLL_BAR | egui::scroll_area::ScrollSource::MOUSE_WHEEL);
        let is_shown =
            |entity: &Entity| self.rows.get(self.shown.clone()).is_some_and(|it| it.iter().any(|it| it.0 == *entity));
        if let Some(row) =
            sought.filter(|it| !is_shown(it)).and_then(|entity| self.rows.iter().rposition(|it| it.0 == entity))
        {
            area = area.vertical_scroll_offset((row as f32 * HEIGHT - 0.5 * ui.available_height()).max(0.0));
        }
        let empty = ui.interact(ui.available_rect_before_wrap(), ui.scope_id().with("empty"), Sense::click());
        ui.spacing_mut().item_spacing.y = 0.0;
        // The last is empty, so that there is always room to drop at the top.
        area.show_rows(ui, HEIGHT, self.rows.len() + 1, |ui, shown| {
            self.shown = shown.start..shown.end.min(self.rows.len());
            self.shown.clone().for_each(|row| self.row(ui, row, scene, session));
        });
        empty.clicked().then(|| session.selection.replace([]));
        empty.context_menu(|ui| presets::menu(ui, session));
        take_drop(ui, &empty, None, scene, session);
    }

    fn row(&mut self, ui: &mut Ui, row: usize, scene: &mut Scene, session: &mut Session) {
        let ((entity, depth), (_, area)) = (self.rows[row], ui.allocate_space(vec2(ui.available_width(), HEIGHT)));
        let (id, left) = (ui.scope_id().with(entity), area.left() + INDENT * depth as f32);
        let response = ui.interact(area, id, Sense::click_and_drag());
        match (session.selection.has(entity), response.contains_pointer()) {
            (true, _) => _ = ui.painter().rect_filled(area, 2.0, ui.visuals().selection.bg_fill),
            (_, true) => _ = ui.painter().rect_filled(area, 2.0, theme::HEADER),
            _ => {}
        }
        if self.search.is_empty() && scene.hierarchy().children(entity).next().is_some() {
            let square = Rect::from_center_size([left + 7.0, area.center().y].into(), vec2(INDENT, HEIGHT));
            let fold = ui.interact(square, id.with("fold"), Sense::click());
            let icon = fold.clone().with_new_rect(Rect::from_center_size(square.center(), egui::Vec2::splat(10.0)));
            egui::collapsing_header::paint_default_icon(ui, f32::from(self.unfolded.contains(&entity)), &icon);
            if fold.clicked() {
                (!self.unfolded.remove(&entity)).then(|| self.unfolded.insert(entity));
                self.listed = None;
            }
        }
        let ((glyph, tint), font) = (session::icon(scene, entity), FontId::proportional(13.0));
        let is_hidden = scene.get::<Visibility>(entity) == Some(&Visibility::Hidden);
        let color = if session.roots.contains_key(&entity) { theme::MEMBER } else { Color32::from_gray(225) };
        ui.painter().text([left + 23.0, area.center().y].into(), Align2::CENTER_CENTER, glyph, font.clone(), tint);
        let text = area.with_min_x(left + 34.0).with_max_x(area.right() - 22.0);
        if !self.name_field(ui, text, entity, scene, session) {
            let color = color.gamma_multiply(if is_hidden { 0.45 } else { 1.0 });
            ui.painter_at(text).text(
                text.left_center(),
                Align2::LEFT_CENTER,
                session::label(scene, entity),
                font.clone(),
                color,
            );
        }
        if is_hidden || response.contains_pointer() {
            let eye = ui.interact(area.with_min_x(text.right()), id.with("eye"), Sense::click());
            ui.painter().text(
                eye.rect.center(),
                Align2::CENTER_CENTER,
                "👁",
                font,
                Color32::from_gray(if is_hidden { 110 } else { 210 }),
            );
            eye.on_hover_text("Hide or show").clicked().then(|| actions::toggle_visibility(scene, session, &[entity]));
        }
        self.select(ui, &response, row, session);
        response.dnd_set_drag_payload(entity);
        response.double_clicked().then(|| session.request(Action::Frame));
        response.context_menu(|ui| menus::selection_items(ui, session));
        take_drop(ui, &response, Some(entity), scene, session);
    }

    /// A drag selects nothing, so that an entity can be dropped on a field of another.
    fn select(&mut self, ui: &Ui, response: &Response, row: usize, session: &mut Session) {
        let (entity, keys, selection) = (self.rows[row].0, ui.input(|it| it.modifiers), &mut session.selection);
        if response.clicked() || (response.secondary_clicked() && !selection.has(entity)) {
            match self.anchor.filter(|_| keys.shift).and_then(|anchor| self.rows.iter().position(|it| it.0 == anchor)) {
                Some(first) => selection.replace(self.rows[first.min(row)..=first.max(row)].iter().map(|it| it.0)),
                None if keys.command => selection.toggle(entity),
                None => selection.replace([entity]),
            }
            (!keys.shift).then(|| self.anchor = Some(entity));
            selection.is_new = false;
        }
    }

    /// False unless it is being renamed.
    fn name_field(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        entity: Entity,
        scene: &mut Scene,
        session: &mut Session,
    ) -> bool {
        let Some((_, text, is_shown)) = self.renaming.as_mut().filter(|it| it.0 == entity) else { return false };
        let id = ui.scope_id().with("name");
        if !std::mem::replace(is_shown, true) {
            theme::focus_all(ui, id, text);
        }
        if !ui.place(area, TextEdit::singleline(text).id(id)).has_focus() {
            self.renaming.take_if(|_| ui.input(|it| it.key_pressed(Key::Escape)));
            self.finish_renaming(scene, session);
        }
        true
    }

    pub(crate) fn finish_renaming(&mut self, scene: &mut Scene, session: &mut Session) {
        if let Some((entity, text, _)) = self.renaming.take().filter(|it| it.1.trim() != session::label(scene, it.0)) {
            session.command(scene, "Rename", |edit| edit.set([(entity, Name::new(text.trim()))]));
        }
    }

    fn list(&self, scene: &Scene, session: &Session) -> Vec<(Entity, usize)> {
        // In the order in which they were made. Members stay in that of their file, before the others.
        let sort = |all: &mut [(Entity, usize)]| {
            all.sort_by_cached_key(|it| scene.id(it.0).filter(|_| !session.roots.contains_key(&it.0)))
        };
        if !self.search.is_empty() {
            let (wanted, mut named) = (self.search.to_lowercase(), <(Entity, &Name)>::query());
            let found = named.iter(&scene.world).filter(|it| it.1.as_str().to_lowercase().contains(&wanted));
            let mut all: Vec<(Entity, usize)> = found.map(|it| (*it.0, 0)).collect();
            sort(&mut all);
            return all;
        }
        let mut open: Vec<(Entity, usize)> =
            Entity::query().filter(!component::<Parent>()).iter(&scene.world).map(|&it| (it, 0)).collect();
        sort(&mut open);
        open.reverse();
        let next = || {
            let ((entity, depth), first) = (open.pop()?, open.len());
            if self.unfolded.contains(&entity) {
                open.extend(scene.hierarchy().children(entity).map(|it| (it, depth + 1)));
                sort(&mut open[first..]);
                open[first..].reverse();
            }
            Some((entity, depth))
        };
        std::iter::from_fn(next).collect()
    }
}

/// Entities go under a row, or to the top. A model on a terrain is scattered over that.
fn take_drop(ui: &Ui, response: &Response, parent: Option<Entity>, scene: &mut Scene, session: &mut Session) {
    let (dragged, file) = (
        response.dnd_hover_payload::<Entity>().filter(|it| Some(**it) != parent),
        response.dnd_hover_payload::<PathBuf>(),
    );
    if parent.is_some() && (dragged.is_some() || file.is_some()) {
        ui.painter().rect_stroke(response.rect, 2.0, Stroke::new(1.5, theme::ACCENT), StrokeKind::Inside);
    }
    if response.dnd_hover_payload::<Entity>().is_some()
        && let Some(dropped) = response.dnd_release_payload::<Entity>().filter(|it| Some(**it) != parent)
    {
        let all = if session.selection.has(*dropped) { session.selection.all().to_vec() } else { vec![*dropped] };
        session.command(scene, "Reparent", |edit| edit.reparent(&all, parent));
        session.selection.replace(all);
    } else if let Some(path) = file.and_then(|_| response.dnd_release_payload::<PathBuf>()) {
        match parent.filter(|&it| scene.get::<Terrain>(it).is_some() && FileKind::of(&path) == Some(FileKind::Model)) {
            Some(terrain) => presets::scatter(&path, terrain, scene, session),
            None => session.request(Action::Place(PathBuf::clone(&path), Some(glam::Vec3::ZERO))),
        }
    }
}
