//! The transform gizmo: arrows and squares that move, rings that rotate, and knobs that scale.

use std::f32::consts::TAU;

use egui::{Color32, Painter, Pos2, Response, Shape, Stroke, Ui};
use glam::{Mat3, Quat, Vec3};
use scoria_engine::Scene;

use super::camera::Lens;
use super::drag::{Constraint, Kind, Pivot};
use super::tools::Tools;
use crate::editor::session::Session;
use crate::editor::theme;

/// In points.
const SIZE: f32 = 85.0;
const REACH: f32 = 9.0;
const RING_SIDES: u8 = 64;

struct Handle {
    constraint: Constraint,
    color: Color32,
    /// A line, or the rim of an area.
    points: Vec<Pos2>,
    is_area: bool,
}

/// Which was grabbed, and where, in the frame in which a drag starts on one.
pub(super) fn show(
    kind: Kind,
    ui: &Ui,
    response: &Response,
    lens: &Lens,
    scene: &Scene,
    session: &Session,
    tools: &Tools,
) -> Option<(Kind, Constraint, Pos2)> {
    let pivot = Pivot::of(scene, session.selection.all(), tools.is_local || kind == Kind::Scale)?;
    let (all, start) = (handles(kind, pivot.point, pivot.axes, lens)?, super::drag_start(ui, response));
    let pointer = start.or(response.hover_pos().filter(|_| !response.dragged()));
    let distances = all.iter().filter_map(|it| Some((it.distance(pointer?), it.constraint)));
    let nearest = distances.filter(|it| it.0 < REACH).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1);
    let painter = ui.painter_at(response.rect);
    all.iter().for_each(|it| it.draw(kind, &painter, Some(it.constraint) == nearest));
    Some((kind, nearest?, start?))
}

fn handles(kind: Kind, middle: Vec3, axes: Mat3, lens: &Lens) -> Option<Vec<Handle>> {
    let (centre, length, towards) = (lens.project(middle)?, SIZE * lens.metres_per_point(middle), lens.towards(middle));
    let on_screen = |offsets: &mut dyn Iterator<Item = Vec3>| {
        offsets.filter_map(|it| lens.project(middle + it * length)).collect::<Vec<Pos2>>()
    };
    let circle = |radius: f32| {
        (0..=RING_SIDES)
            .map(move |it| centre + radius * egui::Vec2::angled(TAU * f32::from(it) / f32::from(RING_SIDES)))
    };
    let (radius, is_area) = if kind == Kind::Rotate { (1.2 * SIZE, false) } else { (7.0, true) };
    let mut all = vec![Handle {
        constraint: Constraint::Free,
        color: Color32::from_gray(225),
        points: circle(radius).collect(),
        is_area,
    }];
    for (index, color) in theme::AXES.into_iter().enumerate() {
        let [axis, right, up] = [0, 1, 2].map(|it| axes.col((index + it) % 3));
        let mut add = |constraint: Constraint, points: Vec<Pos2>, is_area: bool| {
            all.extend((points.len() > 1).then_some(Handle { constraint, color, points, is_area }))
        };
        if kind == Kind::Rotate {
            // The half that is nearer, unless the ring faces the camera.
            let (front, span) = (
                towards.reject_from(axis).normalize_or(right),
                if axis.dot(towards).abs() > 0.97 { 1.0 } else { 0.55 },
            );
            let angles = (0..=RING_SIDES).map(|it| (f32::from(it) / f32::from(RING_SIDES) - 0.5) * span * TAU);
            add(
                Constraint::Axis(index),
                on_screen(&mut angles.map(|it| Quat::from_axis_angle(axis, it) * front)),
                false,
            );
            continue;
        }
        // One that is seen end on, or edge on, cannot be steered.
        (axis.dot(towards).abs() < 0.98)
            .then(|| add(Constraint::Axis(index), on_screen(&mut [0.18 * axis, axis].into_iter()), false));
        if kind == Kind::Move && axis.dot(towards).abs() > 0.15 {
            let corners = [[0.28, 0.28], [0.48, 0.28], [0.48, 0.48], [0.28, 0.48], [0.28, 0.28]];
            add(Constraint::Plane(index), on_screen(&mut corners.into_iter().map(|[x, y]| x * right + y * up)), true);
        }
    }
    Some(all)
}

impl Handle {
    fn distance(&self, to: Pos2) -> f32 {
        let sides = || self.points.array_windows().map(|[a, b]: &[Pos2; 2]| (*b - *a, to - *a));
        let turns = || sides().map(|(side, to)| side.x * to.y - side.y * to.x);
        if self.is_area && (turns().all(|it| it >= 0.0) || turns().all(|it| it <= 0.0)) {
            return 0.0;
        }
        let nearest = sides()
            .map(|(side, to)| (to - side * (to.dot(side) / side.length_sq().max(1e-6)).clamp(0.0, 1.0)).length());
        nearest.fold(f32::MAX, f32::min) * if self.is_area { 3.0 } else { 1.0 }
    }

    fn draw(&self, kind: Kind, painter: &Painter, is_hot: bool) {
        let color = if is_hot { Color32::from_rgb(255, 235, 120) } else { self.color };
        if self.is_area {
            painter.add(Shape::convex_polygon(
                self.points[1..].to_vec(),
                color.gamma_multiply(0.45),
                Stroke::new(1.2, color),
            ));
            return;
        }
        painter.line(self.points.clone(), (if self.constraint == Constraint::Free { 1.2 } else { 3.0 }, color));
        let (tip, way) = (self.points[1], (self.points[1] - self.points[0]).normalized());
        match kind {
            Kind::Move => {
                _ = painter.add(Shape::convex_polygon(
                    vec![tip + 8.0 * way, tip - 8.0 * way + 6.0 * way.rot90(), tip - 8.0 * way - 6.0 * way.rot90()],
                    color,
                    Stroke::NONE,
                ))
            }
            Kind::Scale => {
                _ = painter.rect_filled(egui::Rect::from_center_size(tip, egui::Vec2::splat(11.0)), 1.0, color)
            }
            Kind::Rotate => {}
        }
    }
}
