//! Sculpts and paints the selected terrain, or thickens and thins the selected scatter.

use std::f32::consts::TAU;

use egui::{ComboBox, DragValue, Response, Ui};
use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use scoria_engine::legion::Entity;
use scoria_engine::{Pen, Scatter, Scene, Terrain};
use serde::{Deserialize, Serialize};

use super::camera::Lens;
use crate::editor::session::Session;

const RIM_SIDES: u8 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Mode {
    Raise,
    Smooth,
    Flatten,
    Paint,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Brush {
    mode: Mode,
    radius: f32,
    strength: f32,
    layer: u8,
}

impl Default for Brush {
    fn default() -> Self {
        Self { mode: Mode::Raise, radius: 4.0, strength: 0.5, layer: 1 }
    }
}

/// The terrain that the selection is or stands on, and the selection if that is a scatter.
fn subject(scene: &Scene, session: &Session) -> Option<(Terrain, Affine3A, Option<Entity>)> {
    let entity = session.selection.last()?;
    let scatter = scene.get::<Scatter>(entity).filter(|_| scene.get::<Terrain>(entity).is_none());
    let ground = scatter.map_or(entity, |it| it.terrain);
    Some((
        scene.get::<Terrain>(ground)?.clone(),
        scene.hierarchy().world_transform(ground).unwrap_or_default(),
        scatter.map(|_| entity),
    ))
}

impl Brush {
    pub(super) fn settings(&mut self, ui: &mut Ui, scene: &Scene, session: &Session) {
        let Some((terrain, _, scatter)) = subject(scene, session) else {
            ui.weak("Select a terrain or a scatter");
            return;
        };
        if scatter.is_none() {
            ComboBox::from_id_salt("brush").width(70.0).selected_text(format!("{:?}", self.mode)).show_ui(ui, |ui| {
                [Mode::Raise, Mode::Smooth, Mode::Flatten, Mode::Paint]
                    .map(|it| ui.selectable_value(&mut self.mode, it, format!("{it:?}")))
            });
            let layers = 0..=terrain.layers.len().saturating_sub(1);
            (self.mode == Mode::Paint)
                .then(|| ui.add(DragValue::new(&mut self.layer).range(layers).speed(0.05).prefix("Layer ")));
        }
        ui.add(DragValue::new(&mut self.radius).range(0.1..=500.0).speed(0.05).prefix("Radius ").suffix(" m"));
        ui.add(DragValue::new(&mut self.strength).range(0.01..=1.0).speed(0.005).prefix("Strength "));
        ui.weak(if scatter.is_some() {
            "Shift thins"
        } else if self.mode == Mode::Raise {
            "Shift lowers"
        } else {
            ""
        });
    }
}

#[derive(Default)]
pub(super) struct Stroke {
    /// That under its start, to which it flattens.
    height: Option<f32>,
}

impl Stroke {
    /// False if nothing is selected that it can work on.
    pub(super) fn show(
        &mut self,
        ui: &Ui,
        response: &Response,
        lens: &Lens,
        scene: &mut Scene,
        session: &mut Session,
        brush: &Brush,
    ) -> bool {
        let Some((terrain, placed, scatter)) = subject(scene, session) else { return false };
        let (is_down, keys, seconds) = ui.input(|it| (it.pointer.primary_down(), it.modifiers, it.stable_dt.min(0.1)));
        let is_down = is_down && response.is_pointer_button_down_on() && !keys.alt;
        self.height.take_if(|_| !is_down);
        let ray = response.hover_pos().map(|it| lens.ray(it));
        let own = |(start, way): (Vec3, Vec3)| {
            meet(&terrain, placed.inverse().transform_point3(start), placed.inverse().transform_vector3(way))
        };
        let Some(at) = ray.and_then(own) else { return true };
        let (centre, radius) = (at.xz(), brush.radius);
        let rim = |side: u8| {
            let on = centre + radius * Vec2::from_angle(TAU * f32::from(side) / f32::from(RIM_SIDES));
            placed.transform_point3(Vec3::new(on.x, terrain.height(on).unwrap_or(at.y), on.y))
        };
        scene.gizmos().lines((0..RIM_SIDES).map(|it| [rim(it), rim(it + 1)]), Pen::new([1.0, 0.5, 0.05]).on_top());
        if !is_down {
            return true;
        }
        let (level, rate, sign) = (
            *self.height.get_or_insert(at.y),
            (brush.strength * 12.0 * seconds).min(1.0),
            if keys.shift { -1.0 } else { 1.0 },
        );
        let label = scatter.map_or(format!("{:?} the terrain", brush.mode), |_| "Paint a scatter".into());
        session.edit(scene, &label, |edit| {
            match (scatter, brush.mode) {
                (Some(scatter), _) => edit.sow(scatter, centre, radius, sign * rate)?,
                (_, Mode::Paint) => edit.paint(&terrain, centre, radius, brush.layer, rate)?,
                (_, Mode::Raise) => {
                    edit.sculpt(&terrain, centre, radius, |height, weight| height + sign * 0.1 * radius * rate * weight)
                }
                (_, Mode::Flatten) => {
                    edit.sculpt(&terrain, centre, radius, |height, weight| height + (level - height) * rate * weight)
                }
                (_, Mode::Smooth) => edit.smooth(&terrain, centre, radius, rate),
            }
            Ok(())
        });
        true
    }
}

/// Where a ray in a terrain's space first goes under it, whatever stands in the way.
fn meet(terrain: &Terrain, start: Vec3, way: Vec3) -> Option<Vec3> {
    let (way, end) = (way.try_normalize()?, start.length() + terrain.size().length());
    let is_under = |far: f32| terrain.height((start + way * far).xz()).is_some_and(|it| it > start.y + way.y * far);
    let steps = std::iter::successors(Some(0f32), |it| {
        Some(it + (0.01 * it).max(0.5 * terrain.spacing).max(0.01)).filter(|it| *it < end)
    });
    let mut span = steps
        .collect::<Vec<f32>>()
        .array_windows()
        .copied()
        .find(|[near, far]: &[f32; 2]| is_under(*far) && !is_under(*near))?;
    for _ in 0..16 {
        let middle = span[0].midpoint(span[1]);
        span[usize::from(is_under(middle))] = middle;
    }
    Some(start + way * span[1])
}
