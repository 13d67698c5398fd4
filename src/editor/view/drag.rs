//! Moving, rotating and scaling the selection: by a handle, or after a key as in Blender.

use std::f32::consts::{PI, TAU};

use egui::{Align2, Color32, Event, FontId, Key, Painter, Pos2, Ui};
use glam::{Affine3A, Mat3, Quat, Vec3};
use scoria_engine::legion::Entity;
use scoria_engine::{Layers, Pen, Scene, SpatialFilter, Transform};

use super::camera::Lens;
use super::tools::Tools;
use crate::editor::session::Session;
use crate::editor::theme;

/// Of a scale that snaps.
const SCALE_STEP: f32 = 0.1;
/// Of a larger selection, the last so many say where its middle is.
const MOST_AVERAGED: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Move,
    Rotate,
    Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Constraint {
    /// In the plane of the view, about its axis, or on all axes alike.
    Free,
    Axis(usize),
    /// Across an axis.
    Plane(usize),
}

pub(super) struct Pivot {
    pub(super) point: Vec3,
    pub(super) axes: Mat3,
}

impl Pivot {
    /// In the middle of their origins. Local axes are those of the last.
    pub(super) fn of(scene: &Scene, entities: &[Entity], is_local: bool) -> Option<Self> {
        let placed = |&it: &Entity| {
            scene.get::<Transform>(it).and(scene.hierarchy().world_transform(it)).filter(Affine3A::is_finite)
        };
        let all: Vec<Affine3A> = entities.iter().rev().take(MOST_AVERAGED).filter_map(placed).collect();
        let axes = Mat3::from_quat(all.first().map(|it| if is_local { rotation(it) } else { Quat::IDENTITY })?);
        Some(Self { point: all.iter().map(|it| Vec3::from(it.translation)).sum::<Vec3>() / all.len() as f32, axes })
    }
}

fn rotation(placed: &Affine3A) -> Quat {
    Some(placed.to_scale_rotation_translation().1.normalize()).filter(|it| it.is_finite()).unwrap_or_default()
}

fn parent_of(scene: &Scene, entity: Entity) -> Affine3A {
    scene.hierarchy().ancestors(entity).next().and_then(|it| scene.hierarchy().world_transform(it)).unwrap_or_default()
}

/// An entity's transform, at a place and perhaps with a rotation of the world's.
pub(super) fn local(scene: &Scene, entity: Entity, own: Transform, place: Vec3, turn: Option<Quat>) -> Transform {
    let above = parent_of(scene, entity);
    let translation =
        Some(above.inverse().transform_point3(place)).filter(|it| it.is_finite()).unwrap_or(own.translation);
    Transform {
        translation,
        rotation: turn.map_or(own.rotation, |it| (rotation(&above).inverse() * it).normalize()),
        ..own
    }
}

pub(super) struct Drag {
    kind: Kind,
    constraint: Constraint,
    /// Whether it follows the pointer without a button, until a click.
    is_modal: bool,
    pivot: Pivot,
    /// The axes of the last entity, which scales always follow.
    own_axes: Mat3,
    from: Pos2,
    /// Radians about the pivot on screen, which may be several turns.
    turned: f32,
    /// A number that takes the pointer's place.
    typed: String,
    /// Each with its transform and its place in the world, as they were.
    originals: Vec<(Entity, Transform, Vec3)>,
    has_changed: bool,
}

impl Drag {
    /// Without a constraint it is modal.
    pub(super) fn start(
        kind: Kind,
        constraint: Option<Constraint>,
        from: Pos2,
        scene: &mut Scene,
        session: &mut Session,
        tools: &Tools,
    ) -> Option<Self> {
        session.undo.commit(scene);
        let all = session.selection.all();
        let (pivot, own_axes) = (Pivot::of(scene, all, tools.is_local)?, Pivot::of(scene, all, true)?.axes);
        let original = |it: Entity| {
            Some((it, *scene.get::<Transform>(it)?, scene.hierarchy().world_transform(it)?.translation.into()))
        };
        let originals = scene.tops(all).into_iter().filter_map(original).collect();
        let (is_modal, constraint, typed) =
            (constraint.is_none(), constraint.unwrap_or(Constraint::Free), String::new());
        Some(Self {
            kind,
            constraint,
            is_modal,
            pivot,
            own_axes,
            from,
            turned: 0.0,
            typed,
            originals,
            has_changed: false,
        })
    }

    /// None once it has ended.
    pub(super) fn advance(
        mut self,
        ui: &Ui,
        painter: &Painter,
        lens: &Lens,
        scene: &mut Scene,
        session: &mut Session,
        tools: &Tools,
    ) -> Option<Self> {
        let (pointer, keys) = ui.input(|it| (it.pointer.latest_pos().unwrap_or(self.from), it.modifiers));
        if ui.input(|it| it.key_pressed(Key::Escape) || it.pointer.secondary_pressed()) {
            session.undo.cancel(scene).err().into_iter().for_each(|why| session.fail(why));
            return None;
        }
        self.follow_keys(ui);
        let typed = self.typed.parse::<f32>().ok().filter(|it| it.is_finite());
        let snaps = tools.snaps ^ keys.command;
        let (all, text) = match self.kind {
            Kind::Move => {
                let by = match (typed, self.constraint) {
                    (Some(metres), Constraint::Axis(axis)) => self.pivot.axes.col(axis) * metres,
                    (Some(metres), _) => self.pivot.axes.x_axis * metres,
                    (_, Constraint::Free) if tools.snaps_to_surfaces ^ keys.shift => {
                        self.to_surface(pointer, lens, scene, snaps.then_some(tools.step))
                    }
                    _ => self.offset(pointer, lens, snaps.then_some(tools.step)),
                };
                (self.each(scene, |place, own, _| (place + by, own)), format!("{:.2} m", by.length()))
            }
            Kind::Rotate => {
                let (axis, angle) = self.angle(pointer, lens);
                let step = tools.angle.to_radians();
                let angle = typed.map_or(if snaps { (angle / step).round() * step } else { angle }, f32::to_radians);
                let (turn, middle) = (Quat::from_axis_angle(axis, angle), self.pivot.point);
                let turned = |place: Vec3, own: Transform, above: Quat| {
                    (
                        middle + turn * (place - middle),
                        own.with_rotation((above.inverse() * turn * above * own.rotation).normalize()),
                    )
                };
                (self.each(scene, turned), format!("{:.1}°", angle.to_degrees()))
            }
            Kind::Scale => {
                let centre = lens.project(self.pivot.point).unwrap_or(self.from);
                let factor = match self.from - centre {
                    from if from.length() < 16.0 => (0.01 * (pointer.x - self.from.x)).exp(),
                    from if self.is_modal => (pointer - centre).length() / from.length(),
                    from => (pointer - centre).dot(from) / from.length_sq(),
                };
                let factor =
                    typed.unwrap_or(if snaps { (factor / SCALE_STEP).round() * SCALE_STEP } else { factor }.max(0.01));
                let (scale, middle, axes) = (
                    Vec3::select(self.free_axes().cmpgt(Vec3::ZERO), Vec3::splat(factor), Vec3::ONE),
                    self.pivot.point,
                    self.own_axes,
                );
                let scaled = |place: Vec3, own: Transform, _| {
                    (middle + axes * (scale * (axes.transpose() * (place - middle))), own.with_scale(own.scale * scale))
                };
                (self.each(scene, scaled), format!("× {factor:.2}"))
            }
        };
        self.has_changed |= pointer != self.from || typed.is_some();
        if self.has_changed && all.iter().any(|it| scene.get(it.0) != Some(&it.1)) {
            session.edit(scene, &format!("{:?}", self.kind), |edit| edit.set(all))?;
        }
        self.draw(painter, pointer, lens, scene, &text);
        let has_ended = ui.input(|it| {
            if self.is_modal {
                it.pointer.primary_released() || it.key_pressed(Key::Enter)
            } else {
                !it.pointer.primary_down()
            }
        });
        has_ended.then(|| session.undo.commit(scene));
        (!has_ended).then_some(self)
    }

    /// X, Y or Z keeps to an axis, and with Shift to its plane. Digits give the amount.
    fn follow_keys(&mut self, ui: &Ui) {
        for event in ui.input(|it| it.events.clone()) {
            match event {
                Event::Text(text) => {
                    self.typed.extend(text.chars().filter(|it| it.is_ascii_digit() || ".-".contains(*it)))
                }
                Event::Key { key, pressed: true, modifiers, .. } => {
                    match (key, [Key::X, Key::Y, Key::Z].iter().position(|it| *it == key)) {
                        (_, Some(axis)) => {
                            let wanted = if modifiers.shift { Constraint::Plane(axis) } else { Constraint::Axis(axis) };
                            self.constraint = if wanted == self.constraint { Constraint::Free } else { wanted };
                        }
                        (Key::Backspace, _) => _ = self.typed.pop(),
                        (Key::G, _) if self.is_modal => self.kind = Kind::Move,
                        (Key::R, _) if self.is_modal => self.kind = Kind::Rotate,
                        (Key::S, _) if self.is_modal => self.kind = Kind::Scale,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// One for each that may change, and else zero.
    fn free_axes(&self) -> Vec3 {
        match self.constraint {
            Constraint::Free => Vec3::ONE,
            Constraint::Axis(axis) => Vec3::AXES[axis],
            Constraint::Plane(axis) => 1.0 - Vec3::AXES[axis],
        }
    }

    /// `change` takes a place in the world, a transform, and the rotation of its parent.
    fn each(
        &self,
        scene: &Scene,
        change: impl Fn(Vec3, Transform, Quat) -> (Vec3, Transform),
    ) -> Vec<(Entity, Transform)> {
        let one = |&(entity, own, place): &(Entity, Transform, Vec3)| {
            let (moved, own) = change(place, own, rotation(&parent_of(scene, entity)));
            (entity, if moved == place { own } else { local(scene, entity, own, moved, None) })
        };
        self.originals.iter().map(one).collect()
    }

    /// So that what was grabbed stays under the pointer. Along the world's axes it snaps to the grid, and else by steps.
    fn offset(&self, pointer: Pos2, lens: &Lens, step: Option<f32>) -> Vec3 {
        let Pivot { point, axes } = self.pivot;
        let normal = match self.constraint {
            Constraint::Free => lens.placed.z_axis.into(),
            Constraint::Axis(axis) => lens.towards(point).reject_from(axes.col(axis)),
            Constraint::Plane(axis) => axes.col(axis),
        };
        let meet = |at: Pos2| {
            let (start, way) = lens.ray(at);
            Some((point - start).dot(normal) / way.dot(normal))
                .filter(|it| (0.0..1e7).contains(it))
                .map(|it| start + way * it)
        };
        let by = meet(pointer).zip(meet(self.from)).map_or(Vec3::ZERO, |(to, from)| axes.transpose() * (to - from));
        let origin = if axes == Mat3::IDENTITY { point } else { Vec3::ZERO };
        axes * (step.map_or(by, |step| ((origin + by) / step).round() * step - origin) * self.free_axes())
    }

    /// So that the bottom of the selection rests on what is under the pointer.
    fn to_surface(&self, pointer: Pos2, lens: &Lens, scene: &mut Scene, step: Option<f32>) -> Vec3 {
        let ((start, way), Some(&(last, _, place))) = (lens.ray(pointer), self.originals.last()) else {
            return Vec3::ZERO;
        };
        let others = self
            .originals
            .iter()
            .take(MOST_AVERAGED)
            .fold(SpatialFilter::from(Layers::ALL), |filter, it| filter.without(it.0));
        let Some(hit) = scene.spatial().ray(start, way, super::REACH, others) else {
            return self.offset(pointer, lens, step);
        };
        let now = scene.hierarchy().world_transform(last).map_or(place, |it| it.translation.into());
        let lift = scene
            .bounds(last)
            .map_or(0.0, |it| (now - it.centre()).dot(hit.normal) + it.half_size().dot(hit.normal.abs()));
        let at = hit.point + hit.normal * lift;
        at + step.map_or(Vec3::ZERO, |step| ((at / step).round() * step - at).reject_from(hit.normal)) - place
    }

    /// The axis, and the radians by which the pointer has gone round it.
    fn angle(&mut self, pointer: Pos2, lens: &Lens) -> (Vec3, f32) {
        let (centre, towards) = (lens.project(self.pivot.point).unwrap_or(self.from), lens.towards(self.pivot.point));
        let now = (self.from - centre).angle() - (pointer - centre).angle();
        self.turned += (now - self.turned + PI).rem_euclid(TAU) - PI;
        match self.constraint {
            Constraint::Free => (towards, self.turned),
            Constraint::Axis(axis) | Constraint::Plane(axis) => {
                let axis = self.pivot.axes.col(axis);
                (axis, self.turned * axis.dot(towards).signum())
            }
        }
    }

    fn draw(&self, painter: &Painter, pointer: Pos2, lens: &Lens, scene: &mut Scene, amount: &str) {
        let (middle, axes) = (self.pivot.point, if self.kind == Kind::Scale { self.own_axes } else { self.pivot.axes });
        for axis in (0..3).filter(|&it| self.constraint != Constraint::Free && self.free_axes()[it] > 0.0) {
            let (reach, color) =
                (axes.col(axis) * 2000.0 * lens.metres_per_point(middle), egui::Rgba::from(theme::AXES[axis]));
            scene.gizmos().line(
                middle - reach,
                middle + reach,
                Pen::new([color.r(), color.g(), color.b()]).with_width(1.5).on_top(),
            );
        }
        if let Some(centre) = lens.project(middle).filter(|_| self.kind != Kind::Move) {
            painter.line_segment([centre, pointer], (1.0, Color32::WHITE));
        }
        let help =
            if self.is_modal { "      X, Y, Z: axis    digits: amount    Ctrl: snap    Esc: cancel" } else { "" };
        let text = painter.layout_no_wrap(
            format!("{:?} {amount}{help}", self.kind),
            FontId::proportional(13.0),
            Color32::WHITE,
        );
        let area = Align2::LEFT_BOTTOM.anchor_size(lens.area.left_bottom() + egui::vec2(10.0, -10.0), text.size());
        painter.rect_filled(area.expand(4.0), 3.0, Color32::from_black_alpha(150));
        painter.galley(area.min, text, Color32::WHITE);
    }
}
