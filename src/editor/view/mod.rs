//! The view: the editor's camera, and all that the pointer does in the picture.

mod brush;
mod camera;
mod drag;
mod handles;
mod markers;
mod select;
mod tools;

use std::path::PathBuf;

use camera::{Lens, Orbiter};
use drag::Drag;
use egui::{PointerButton, Pos2, Sense, Ui};
use glam::Vec3;
use markers::Markers;
use scoria_engine::legion::Entity;
use scoria_engine::{Aabb, Layers, Scene, SpatialFilter};
use select::Selector;
use tools::Tool;
pub(super) use tools::Tools;

use super::actions::Action;
use super::panels::FileKind;
use super::session::Session;

/// Of a larger selection, only so many get an outline.
const MOST_OUTLINED: usize = 1000;
/// How far, in metres, the pointer finds a surface.
const REACH: f32 = 10_000.0;

#[derive(Default)]
pub(super) struct View {
    camera: Orbiter,
    /// Where that was at Play. A pause moves it to the game's.
    before_play: Option<Orbiter>,
    /// As of the last frame.
    lens: Option<Lens>,
    selector: Selector,
    markers: Markers,
    drag: Option<Drag>,
    stroke: brush::Stroke,
    /// Whether it is to take over the level's camera, once that has loaded.
    seeks_camera: bool,
}

impl View {
    /// Whether a gesture has the keyboard.
    pub(super) fn is_busy(&self) -> bool {
        self.drag.is_some()
    }

    /// Over a running game, whose own camera shows. A click still selects.
    pub(super) fn watch(&mut self, scene: &mut Scene, session: &mut Session) {
        self.drag = None;
        scene.editor_view().camera = None;
        self.selector.watch(scene, session);
        outline(scene, session);
    }

    /// It takes the rest of the `Ui`, and keys if it `has_keys`.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        scene: &mut Scene,
        session: &mut Session,
        tools: &mut Tools,
        has_keys: bool,
    ) {
        tools.bar(ui, &mut self.camera, scene, session);
        let response = ui.allocate_rect(ui.available_rect_before_wrap(), Sense::click_and_drag());
        if self.seeks_camera && (scene.main_camera().is_some() || scene.unplaced().is_empty()) {
            self.take_over(scene);
        }
        let has_keys = has_keys && !ui.ctx().egui_wants_keyboard_input();
        self.drag.is_none().then(|| self.camera.steer(ui, &response, has_keys));
        let lens = self.camera.show(scene, response.rect, ui.ctx());
        let painter = ui.painter_at(response.rect);
        scene.refresh();
        tools.grid.then(|| self.camera.draw_grid(scene));
        let marked = self.markers.show(&painter, &lens, scene, session, response.hover_pos());
        let is_free = has_keys && self.drag.is_none() && !ui.input(|it| it.pointer.secondary_down());
        if let Some(kind) = is_free.then(|| tools.follow_keys(ui)).flatten() {
            let from = ui.ctx().pointer_latest_pos().unwrap_or(response.rect.center());
            self.drag = Drag::start(kind, None, from, scene, session, tools);
        }
        match (self.drag.take(), tools.tool) {
            (Some(drag), _) => self.drag = drag.advance(ui, &painter, &lens, scene, session, tools),
            (None, Tool::Brush) if self.stroke.show(ui, &response, &lens, scene, session, &tools.brush) => {}
            (None, tool) => {
                let grabbed =
                    tool.kind().and_then(|kind| handles::show(kind, ui, &response, &lens, scene, session, tools));
                match grabbed {
                    Some((kind, constraint, from)) => {
                        self.drag = Drag::start(kind, Some(constraint), from, scene, session, tools)
                    }
                    None => self.selector.show(ui, &response, &lens, marked, &self.markers, scene, session),
                }
            }
        }
        self.selector.follow_pick(scene, session);
        self.take_drop(&response, &lens, scene, session, tools);
        self.camera.show_axes(ui, response.rect);
        outline(scene, session);
        self.lens = Some(lens);
    }

    fn take_drop(
        &self,
        response: &egui::Response,
        lens: &Lens,
        scene: &mut Scene,
        session: &mut Session,
        tools: &Tools,
    ) {
        let pointer = response.ctx.pointer_latest_pos();
        let (Some(path), Some(pointer)) = (response.dnd_hover_payload::<PathBuf>(), pointer) else { return };
        let (at, normal) = self.ground(scene, lens, pointer, Layers::ALL.into());
        let at = if tools.snaps {
            (at / tools.step).round() * tools.step * Vec3::new(1.0, 0.0, 1.0) + Vec3::Y * at.y
        } else {
            at
        };
        if FileKind::of(&path) != Some(FileKind::Sky) {
            scene.gizmos().circle(
                at,
                normal,
                20.0 * lens.metres_per_point(at),
                scoria_engine::Pen::new([1.0, 0.4, 0.03]).on_top(),
            );
        }
        if response.dnd_release_payload::<PathBuf>().is_some() {
            session.request(Action::Place(PathBuf::clone(&path), Some(rounded(at))));
        }
    }

    /// What is under a point, and its normal: a surface, or else the plane of the grid, or else the air.
    fn ground(&self, scene: &mut Scene, lens: &Lens, pointer: Pos2, filter: SpatialFilter) -> (Vec3, Vec3) {
        let (start, way) = lens.ray(pointer);
        let to_grid = Some(-start.y / way.y).filter(|it| (0.0..20.0 * self.camera.distance).contains(it));
        let hit = scene.spatial().ray(start, way, REACH, filter);
        hit.map_or((start + way * to_grid.unwrap_or(self.camera.distance), Vec3::Y), |it| (it.point, it.normal))
    }

    /// Where new things go.
    pub(super) fn middle(&self, scene: &mut Scene) -> Vec3 {
        let found = self.lens.as_ref().map(|it| self.ground(scene, it, it.area.center(), Layers::ALL.into()).0);
        rounded(found.unwrap_or_default())
    }

    /// With none, all that there is.
    pub(super) fn frame(&mut self, scene: &Scene, entities: &[Entity]) {
        let bounds = |&entity: &Entity| {
            let point = || {
                Aabb::around(
                    [-0.5, 0.5]
                        .map(|it| Some(Vec3::from(scene.hierarchy().world_transform(entity)?.translation) + it))
                        .into_iter()
                        .flatten(),
                )
            };
            scene.bounds(entity).or_else(point)
        };
        let all = || scene.tops(&scene.all_entities()).iter().filter_map(|&it| scene.bounds(it)).reduce(Aabb::union);
        let whole = if entities.is_empty() { all() } else { entities.iter().filter_map(bounds).reduce(Aabb::union) };
        whole.into_iter().for_each(|it| self.camera.frame(it));
    }

    pub(super) fn play(&mut self) {
        self.before_play = Some(self.camera.clone());
    }

    pub(super) fn stop(&mut self) {
        self.before_play.take().into_iter().for_each(|it| self.camera.go_back(it));
    }

    pub(super) fn take_over_when_loaded(&mut self) {
        self.seeks_camera = true;
    }

    /// Looks through the scene's camera; or, without one, at everything.
    pub(super) fn take_over(&mut self, scene: &mut Scene) {
        scene.refresh();
        self.seeks_camera = false;
        match scene.main_camera() {
            Some(own) => self.camera.take_over(&own.placed),
            None => self.frame(scene, &[]),
        }
    }

    pub(super) fn align(&self, scene: &mut Scene, session: &mut Session) {
        let (eye, tops) = (self.camera.transform(), scene.tops(session.selection.all()));
        let placed = |&entity: &Entity| {
            Some((entity, drag::local(scene, entity, *scene.get(entity)?, eye.translation, Some(eye.rotation))))
        };
        let all: Vec<_> = tops.iter().filter_map(placed).collect();
        (!all.is_empty()).then(|| session.command(scene, "Move to the view's camera", |edit| edit.set(all)));
    }
}

/// To millimetres, which are short in a file.
fn rounded(point: Vec3) -> Vec3 {
    (point * 1000.0).round() / 1000.0 + 0.0
}

fn outline(scene: &mut Scene, session: &Session) {
    scene.editor_view().selection = session.selection.all().iter().rev().take(MOST_OUTLINED).copied().collect();
}

/// Where the press of the left button was, in the frame in which that becomes a drag. With Alt it is the camera's.
fn drag_start(ui: &Ui, response: &egui::Response) -> Option<Pos2> {
    ui.input(|it| it.pointer.press_origin().filter(|_| !it.modifiers.alt))
        .filter(|_| response.drag_started_by(PointerButton::Primary))
}
