//! The files under the asset root. One is dragged as its `PathBuf`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Align2, Color32, DragAndDrop, FontId, Label, Rect, ScrollArea, Sense, TextEdit, Ui, pos2, vec2};
use scoria_engine::Scene;

use super::files::{FileKind, list};
use super::thumbnails::Thumbnails;
use crate::editor::actions::Action;
use crate::editor::session::Session;
use crate::editor::{menus, theme};
use crate::gui::Gui;
use crate::render::DeviceOptions;

const CELL: egui::Vec2 = vec2(84.0, 88.0);
const PICTURE: f32 = 64.0;
/// How often a folder is listed again.
const REFRESH: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Browser {
    /// From the asset root. None until it is first shown.
    folder: Option<PathBuf>,
    search: String,
    entries: Vec<(PathBuf, FileKind)>,
    listed: Option<Instant>,
    thumbnails: Thumbnails,
}

impl Browser {
    pub(super) fn show(&mut self, ui: &mut Ui, scene: &mut Scene, session: &mut Session, device: &DeviceOptions) {
        let assets = scene.assets();
        let first = || Some(PathBuf::from("assets")).filter(|it| assets.root().join(it).is_dir()).unwrap_or_default();
        let (folder, mut next) = (self.folder.get_or_insert_with(first).clone(), None);
        ui.horizontal(|ui| {
            let search = ui.add(TextEdit::singleline(&mut self.search).hint_text("🔍 Search").desired_width(130.0));
            search.changed().then(|| self.listed = None);
            for above in folder.ancestors().collect::<Vec<&Path>>().into_iter().rev() {
                let name = assets.root().join(above).file_name().unwrap_or_default().to_string_lossy().into_owned();
                ui.add(egui::Button::new(name + " /").frame(false)).clicked().then(|| next = Some(above.to_owned()));
            }
        });
        if self.listed.is_none_or(|it| self.search.is_empty() && it.elapsed() > REFRESH) {
            (self.entries, self.listed) = (list(&assets.root().join(&folder), &self.search), Some(Instant::now()));
            self.thumbnails.drop_stale();
        }
        self.entries
            .is_empty()
            .then(|| ui.weak("Put models, images and sounds in this folder, and drag them into the view."));
        ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
        let rows: Vec<_> =
            self.entries.chunks(((ui.available_width() - 8.0) / (CELL.x + 2.0)).max(1.0) as usize).collect();
        let (gui, mut wanted) = (scene.resources.get_or_default::<Gui>(), Vec::new());
        ScrollArea::vertical()
            .auto_shrink(false)
            .scroll_source(egui::scroll_area::ScrollSource::SCROLL_BAR | egui::scroll_area::ScrollSource::MOUSE_WHEEL)
            .show_rows(ui, CELL.y, rows.len(), |ui, shown| {
                for row in &rows[shown] {
                    ui.horizontal(|ui| {
                        for (path, kind) in *row {
                            wanted.push((path.clone(), *kind));
                            let picture = self.thumbnails.get(path).map(|it| gui.texture(it));
                            let response = cell(ui, path, *kind, picture);
                            match kind {
                                FileKind::Folder if response.clicked() => {
                                    next = path.strip_prefix(assets.root()).ok().map(Path::to_owned)
                                }
                                FileKind::Folder => {}
                                _ => offer(&response, path, *kind, session),
                            }
                        }
                    });
                }
            });
        self.thumbnails.follow(&wanted, &assets, device);
        if next.is_some() {
            (self.folder, self.listed, self.search) = (next, None, String::new());
        }
        if let (Some(path), Some(at)) = (DragAndDrop::payload::<PathBuf>(ui.ctx()), ui.ctx().pointer_latest_pos()) {
            let (painter, name) = (ui.ctx().debug_painter(), path.file_name().unwrap_or_default().to_string_lossy());
            let area = Rect::from_min_size(at + vec2(12.0, 8.0), egui::Vec2::splat(40.0));
            self.thumbnails.get(&path).map(|it| painter.image(gui.texture(it), area, WHOLE, Color32::WHITE));
            painter.text(
                area.right_center() + vec2(4.0, 0.0),
                Align2::LEFT_CENTER,
                name,
                FontId::proportional(13.0),
                Color32::WHITE,
            );
        }
    }
}

const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));

fn cell(ui: &mut Ui, path: &Path, kind: FileKind, picture: Option<egui::TextureId>) -> egui::Response {
    let (_, area) = ui.allocate_space(CELL);
    let response = ui.interact(area, ui.scope_id().with(path), Sense::click_and_drag());
    response.hovered().then(|| ui.painter().rect_filled(area, 3.0, theme::HEADER));
    let (square, (glyph, color)) =
        (Rect::from_center_size(area.center_top() + vec2(0.0, 35.0), egui::Vec2::splat(PICTURE)), kind.icon());
    match picture {
        Some(picture) => _ = ui.painter().image(picture, square, WHOLE, Color32::WHITE),
        None => _ = ui.painter().text(square.center(), Align2::CENTER_CENTER, glyph, FontId::proportional(36.0), color),
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ui.place(
        area.with_min_y(square.bottom()).shrink2(vec2(2.0, 0.0)),
        Label::new(egui::RichText::new(&*name).size(11.0)).truncate().show_tooltip_when_elided(false),
    );
    response.on_hover_text(name)
}

fn offer(response: &egui::Response, path: &Path, kind: FileKind, session: &mut Session) {
    response.dnd_set_drag_payload(path.to_owned());
    response.double_clicked().then(|| session.request(Action::Place(path.to_owned(), None)));
    response.context_menu(|ui| {
        menus::item(ui, session, "Place", Action::Place(path.to_owned(), None));
        (kind == FileKind::Scene).then(|| menus::item(ui, session, "Open", Action::Open(path.to_owned())));
    });
}
