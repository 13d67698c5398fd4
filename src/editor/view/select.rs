//! Selecting in the picture, by a click or by a box.

use egui::{Color32, PointerButton, Pos2, Rect, Response, StrokeKind, Ui};
use glam::{Vec2, Vec3};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Aabb, MeshInstance, Pick, Scene};

use super::camera::Lens;
use super::markers::Markers;
use crate::app::{Input, MouseButton};
use crate::editor::session::Session;
use crate::editor::theme;

/// A press that moves further, in pixels, is a drag.
const CLICK_REACH: f32 = 4.0;

#[derive(Default)]
pub(super) struct Selector {
    /// In pixels, over a running game.
    pressed_at: Option<Vec2>,
    corner: Option<Pos2>,
    /// With whether it adds to the selection.
    pick: Option<(Pick, bool)>,
}

impl Selector {
    /// The game gets the click too.
    pub(super) fn watch(&mut self, scene: &mut Scene, session: &mut Session) {
        let input = scene.resources.get_or_default::<Input>().clone();
        input.pressed(MouseButton::Left).then(|| self.pressed_at = input.cursor());
        if let Some((from, to)) = self.pressed_at.take_if(|_| input.released(MouseButton::Left)).zip(input.cursor()) {
            self.pick = (from.distance(to) <= CLICK_REACH).then(|| (scene.picker().at(to), false));
        }
        self.follow_pick(scene, session);
    }

    /// `marked` has the marker that the pointer is on.
    #[expect(clippy::too_many_arguments, reason = "they are the view's own parts")]
    pub(super) fn show(
        &mut self,
        ui: &Ui,
        response: &Response,
        lens: &Lens,
        marked: Option<Entity>,
        markers: &Markers,
        scene: &mut Scene,
        session: &mut Session,
    ) {
        let (adds, pointer) = ui.input(|it| (it.modifiers.shift || it.modifiers.command, it.pointer.latest_pos()));
        match (marked, pointer) {
            _ if !response.clicked() => {}
            (Some(entity), _) => choose(Some(entity), adds, session),
            (_, Some(at)) => self.pick = Some((scene.picker().at(Vec2::new(at.x, at.y) * lens.pixels_per_point), adds)),
            _ => {}
        }
        self.corner = super::drag_start(ui, response).or(self.corner);
        let Some(area) = self.corner.zip(pointer).map(|(from, to)| Rect::from_two_pos(from, to)) else { return };
        if response.dragged_by(PointerButton::Primary) {
            ui.painter_at(response.rect).rect(
                area,
                0.0,
                Color32::from_white_alpha(12),
                (1.0, theme::ACCENT),
                StrokeKind::Inside,
            );
            return;
        }
        self.corner = None;
        let (hierarchy, mut meshes) = (scene.hierarchy(), <(Entity, &MeshInstance)>::query());
        let own = |(&entity, it): (&Entity, &MeshInstance)| Some((entity, it.mesh.read().bounds()?));
        let all = meshes
            .iter(&scene.world)
            .filter_map(own)
            .chain(markers.entities().map(|it| (it, Aabb { min: Vec3::ZERO, max: Vec3::ZERO })));
        // By its middle. What is far larger than the box, as a floor is, was not meant.
        let is_inside = |&(entity, own): &(Entity, Aabb)| {
            let Some(bounds) = hierarchy.world_transform(entity).map(|it| own.transformed(&it)) else { return false };
            let fits = bounds.half_size().length() <= area.size().length() * lens.metres_per_point(bounds.centre());
            fits && lens.project(bounds.centre()).is_some_and(|it| area.contains(it)) && hierarchy.is_visible(entity)
        };
        let inside: Vec<Entity> = all.filter(is_inside).map(|it| session.root_of(it.0)).collect();
        if adds { session.selection.extend(inside) } else { session.selection.replace(inside) }
    }

    pub(super) fn follow_pick(&mut self, scene: &Scene, session: &mut Session) {
        if let Some((pick, adds)) = self.pick.take_if(|it| it.0.is_ready()) {
            choose(pick.hit().map(|it| it.entity).filter(|&it| scene.world.contains(it)), adds, session);
        }
    }
}

/// A click on a model or a prefab selects that, and another its node.
fn choose(entity: Option<Entity>, adds: bool, session: &mut Session) {
    let root = entity.map(|it| session.root_of(it));
    match root {
        Some(root) if adds => session.selection.toggle(root),
        None if adds => {}
        Some(root) if session.selection.all() == [root] => session.selection.replace(entity),
        _ => session.selection.replace(root),
    }
}
