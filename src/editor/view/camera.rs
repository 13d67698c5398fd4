//! The editor's camera, which is no entity.

use std::f32::consts::{FRAC_PI_2, PI};

use egui::{Align2, Color32, Context, FontId, Key, PointerButton, Pos2, Rect, Response, Sense, Ui};
use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3};
use scoria_engine::legion::Entity;
use scoria_engine::legion::world::Allocate;
use scoria_engine::{Aabb, ActiveCamera, Camera, Effects, Layers, Pen, Projection, Scene, Transform, Viewport};

use crate::editor::theme;

const FOV: f32 = 0.9;
/// Radians for each point that the pointer moves.
const TURN: f32 = 0.006;
/// Lines on each side of the middle.
const GRID_LINES: i32 = 20;

/// It turns about a point in front of it.
#[derive(Clone)]
pub(super) struct Orbiter {
    target: Vec3,
    yaw: f32,
    pitch: f32,
    pub(super) distance: f32,
    pub(super) is_orthographic: bool,
    /// In stops, over that of the level's camera.
    pub(super) exposure: f32,
    /// By which the renderer knows it from frame to frame.
    id: Entity,
    shot: u32,
}

/// Between the world and points of the gui.
#[derive(Clone)]
pub(super) struct Lens {
    camera: Camera,
    pub(super) placed: Affine3A,
    pub(super) area: Rect,
    size: [u32; 2],
    pub(super) pixels_per_point: f32,
}

impl Default for Orbiter {
    fn default() -> Self {
        let id = Allocate::new().next().expect("legion never runs out of ids");
        Self {
            target: Vec3::ZERO,
            yaw: 0.6,
            pitch: -0.45,
            distance: 10.0,
            is_orthographic: false,
            exposure: 0.0,
            id,
            shot: 0,
        }
    }
}

impl Orbiter {
    fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    pub(super) fn transform(&self) -> Transform {
        Transform::from_translation(self.target + self.rotation() * Vec3::Z * self.distance)
            .with_rotation(self.rotation())
    }

    /// The metres from the bottom of the view to its top, at the target.
    fn height(&self) -> f32 {
        2.0 * self.distance * (FOV / 2.0).tan()
    }

    pub(super) fn frame(&mut self, bounds: Aabb) {
        if bounds.centre().is_finite() {
            (self.target, self.shot) = (bounds.centre(), self.shot + 1);
            self.distance = (1.2 * bounds.half_size().length() / (FOV / 2.0).sin()).clamp(0.1, 1e6);
        }
    }

    pub(super) fn go_back(&mut self, earlier: Self) {
        *self = Self { shot: self.shot + 1, ..earlier };
    }

    pub(super) fn take_over(&mut self, placed: &Affine3A) {
        let (eye, back) = (Vec3::from(placed.translation), Vec3::from(placed.z_axis).normalize_or(Vec3::Z));
        if eye.is_finite() {
            (self.yaw, self.pitch, self.shot) = (back.x.atan2(back.z), -back.y.clamp(-1.0, 1.0).asin(), self.shot + 1);
            // A little in front of it, so that its own marker is out of the way.
            (self.distance, self.target) = (8.0, eye - back * 8.01);
        }
    }

    /// The middle button or Alt and the left one turn, and with Shift slide. The right one looks around, and flies by WASD.
    pub(super) fn steer(&mut self, ui: &Ui, response: &Response, has_keys: bool) {
        let (keys, seconds, scroll) = ui.input(|it| (it.modifiers, it.stable_dt.min(0.1), it.smooth_scroll_delta().y));
        let moved = Vec2::from(<[f32; 2]>::from(response.drag_delta()));
        let orbits =
            response.dragged_by(PointerButton::Middle) || (keys.alt && response.dragged_by(PointerButton::Primary));
        let flies = response.is_pointer_button_down_on() && ui.input(|it| it.pointer.secondary_down());
        let eye = self.transform().translation;
        if orbits && keys.shift {
            self.target += self.rotation() * Vec3::new(-moved.x, moved.y, 0.0) * self.height() / response.rect.height();
        } else if orbits || flies {
            (self.yaw, self.pitch) =
                (self.yaw - moved.x * TURN, (self.pitch - moved.y * TURN).clamp(-FRAC_PI_2, FRAC_PI_2));
        }
        if flies {
            let axis =
                |less: Key, more: Key| ui.input(|it| f32::from(it.key_down(more)) - f32::from(it.key_down(less)));
            let way = self.rotation() * Vec3::new(axis(Key::A, Key::D), 0.0, axis(Key::W, Key::S))
                + Vec3::Y * axis(Key::Q, Key::E);
            let speed = self.distance.max(2.0) * if keys.shift { 3.0 } else { 1.0 };
            self.target += eye + way.normalize_or_zero() * speed * seconds - self.transform().translation;
        }
        if response.hovered() {
            self.distance = (self.distance * (-0.003 * scroll).exp() / ui.input(|it| it.zoom_delta())).clamp(0.02, 1e6);
        }
        // As on Blender's numeric keypad.
        let pressed = |key: Key| has_keys && ui.input(|it| it.key_pressed(key));
        for (key, axis) in [(Key::Num1, Vec3::Z), (Key::Num3, Vec3::X), (Key::Num7, Vec3::Y)] {
            pressed(key).then(|| self.look_from(if keys.command { -axis } else { axis }));
        }
        self.is_orthographic ^= pressed(Key::Num5);
    }

    fn look_from(&mut self, axis: Vec3) {
        let yaw = if axis.z < 0.0 { PI } else { axis.x * FRAC_PI_2 };
        (self.yaw, self.pitch, self.shot) = (yaw, -axis.y * FRAC_PI_2, self.shot + 1);
    }

    /// Has the renderer draw from here into an area, with the exposure and the effects of the scene's own camera.
    pub(super) fn show(&self, scene: &mut Scene, area: Rect, context: &Context) -> Lens {
        let own = scene.main_camera();
        let (mut camera, mut effects) = (
            Camera::default(),
            own.as_ref().filter(|it| it.has_effects).map_or(Effects::default(), |it| it.effects.clone()),
        );
        if let Some(ActiveCamera { camera: own, .. }) = &own {
            (camera.exposure, camera.unlit_exposure, camera.tone_map) =
                (own.exposure, own.unlit_exposure, own.tone_map);
        }
        (effects.depth_of_field, effects.motion_blur, effects.tracing) = (None, 0.0, None);
        (camera.exposure, camera.shot) = (camera.exposure * self.exposure.exp2(), self.shot);
        let (mut eye, depth) = (self.transform(), 100.0 + 10.0 * self.distance);
        camera.projection = match self.is_orthographic {
            true => Projection::Orthographic { height: self.height(), near: 0.0, far: 2.0 * depth },
            false => Projection::Perspective {
                fov_y: FOV,
                near: (0.005 * self.distance).clamp(0.002, 0.1),
                far: f32::INFINITY,
            },
        };
        self.is_orthographic.then(|| eye.translation = self.target - eye.forward() * depth);
        let (whole, pixels_per_point) = (context.viewport_rect().size(), context.pixels_per_point());
        let viewport =
            Viewport::new(<[f32; 2]>::from(area.min.to_vec2() / whole), <[f32; 2]>::from(area.max.to_vec2() / whole));
        let size = [area.width(), area.height()].map(|it| (it * pixels_per_point).round().max(1.0) as u32);
        let (placed, layers) = (eye.to_affine(), own.map_or(Layers::ALL, |it| it.layers));
        scene.editor_view().camera = Some(ActiveCamera {
            entity: self.id,
            camera,
            placed,
            layers,
            viewport: Some(viewport),
            effects,
            has_effects: true,
        });
        Lens { camera, placed, area, size, pixels_per_point }
    }

    /// On the ground, a little over it so that a floor does not hide it.
    pub(super) fn draw_grid(&self, scene: &mut Scene) {
        let step = 10f32.powf((0.3 * self.distance).log10().floor());
        let (middle, reach, gizmos) = ((self.target / step).round() * step, GRID_LINES as f32 * step, scene.gizmos());
        let middle = middle.with_y(0.002 * self.distance);
        for (along, across, tint) in [(Vec3::X, Vec3::Z, [0.6, 0.08, 0.1]), (Vec3::Z, Vec3::X, [0.06, 0.25, 0.7])] {
            for line in -GRID_LINES..=GRID_LINES {
                let at = middle + across * line as f32 * step;
                let (number, half) = (
                    (at.dot(across) / step).round(),
                    along * (reach * reach - (line as f32 * step).powi(2)).max(0.0).sqrt(),
                );
                let color = if number == 0.0 {
                    tint
                } else if number % 10.0 == 0.0 {
                    [0.3; 3]
                } else {
                    [0.19; 3]
                };
                gizmos.line(at - half, at + half, Pen::new(color).with_width(1.0));
            }
        }
    }

    /// In a corner. A click on one looks from there.
    pub(super) fn show_axes(&mut self, ui: &Ui, area: Rect) {
        let (middle, painter, inverse) =
            (area.right_top() + egui::vec2(-44.0, 44.0), ui.painter_at(area), self.rotation().inverse());
        let mut ends: Vec<(usize, f32)> = (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]).collect();
        let seen = |&(axis, sign): &(usize, f32)| inverse * Vec3::AXES[axis] * sign;
        ends.sort_by(|a, b| seen(a).z.total_cmp(&seen(b).z));
        painter.circle_filled(middle, 38.0, Color32::from_black_alpha(60));
        for end @ (axis, sign) in ends {
            let (at, color) = (middle + 27.0 * egui::vec2(seen(&end).x, -seen(&end).y), theme::AXES[axis]);
            if sign > 0.0 {
                painter.line_segment([middle, at], (2.0, color));
                painter.circle_filled(at, 8.0, color);
                painter.text(at, Align2::CENTER_CENTER, ["X", "Y", "Z"][axis], FontId::monospace(11.0), Color32::BLACK);
            } else {
                painter.circle(at, 6.0, color.gamma_multiply(0.35), (1.0, color));
            }
            let button = ui.interact(
                Rect::from_center_size(at, egui::Vec2::splat(16.0)),
                ui.scope_id().with(("axis", axis, sign > 0.0)),
                Sense::click(),
            );
            button.clicked().then(|| self.look_from(Vec3::AXES[axis] * sign));
        }
    }
}

impl Lens {
    /// None behind the camera.
    pub(super) fn project(&self, point: Vec3) -> Option<Pos2> {
        let pixel = self.camera.world_to_screen(&self.placed, self.size, point).filter(|it| it.is_finite())?;
        Some(self.area.min + egui::vec2(pixel.x, pixel.y) / self.pixels_per_point)
    }

    pub(super) fn ray(&self, at: Pos2) -> (Vec3, Vec3) {
        self.camera.screen_to_ray(
            &self.placed,
            self.size,
            <[f32; 2]>::from((at - self.area.min) * self.pixels_per_point).into(),
        )
    }

    /// From a point towards the camera.
    pub(super) fn towards(&self, point: Vec3) -> Vec3 {
        self.project(point).map_or(self.placed.z_axis.into(), |it| -self.ray(it).1)
    }

    pub(super) fn metres_per_point(&self, at: Vec3) -> f32 {
        let height = match self.camera.projection {
            Projection::Orthographic { height, .. } => height,
            _ => {
                2.0 * (FOV / 2.0).tan()
                    * (Vec3::from(self.placed.translation) - at).dot(self.placed.z_axis.into()).abs()
            }
        };
        height / self.area.height().max(1.0)
    }
}
