//! A camera that shows what a flat mirror reflects.

use glam::{Affine2, Quat, Vec2, Vec3Swizzles};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Camera, Handle, Map, Projection, Scene, Texture, Transform, Wrap};
use serde::{Deserialize, Serialize};

/// Keeps a camera at the main camera's reflection, with a lens that takes in just the mirror. Give it no parent, and a
/// [`Viewport`](crate::Viewport) onto a texture of the mirror's proportions, which the mirror shows by [`Mirror::map`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mirror {
    /// The entity of the mirror, which lies as a [`Mesh::plane`](crate::Mesh::plane) does and is not scaled.
    pub surface: Entity,
    /// The size of that plane.
    pub size: Vec2,
}

impl Mirror {
    /// For this surface.
    pub fn new(surface: Entity, size: Vec2) -> Self {
        Self { surface, size }
    }

    /// Lays the camera's texture on the plane the right way round.
    pub fn map(picture: &Handle<Texture>) -> Map {
        let mut map = Map::new(picture);
        map.transform = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        map.sampler.wrap = [Wrap::Clamp; 2];
        map
    }
}

pub(super) fn steer(scene: &mut Scene) {
    let mirrors: Vec<(Entity, Mirror)> =
        <(Entity, &Mirror)>::query().iter(&scene.world).map(|it| (*it.0, *it.1)).collect();
    if mirrors.is_empty() {
        return;
    }
    scene.animate();
    let Some((_, viewer, _)) = scene.active_camera() else { return };
    for (entity, Mirror { surface, size }) in mirrors {
        let Some(placed) = scene.hierarchy().world_transform(surface) else { continue };
        let Ok((camera, transform)) = <(&mut Camera, &mut Transform)>::query().get_mut(&mut scene.world, entity) else {
            continue;
        };
        let eye = placed.inverse().transform_point3(viewer.translation.into());
        let height = eye.y.max(1e-3);
        let upwards = placed.to_scale_rotation_translation().1 * Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
        *transform = Transform::from_translation(placed.transform_point3(eye.with_y(-height))).with_rotation(upwards);
        // The near plane lies a little above the mirror, which then does not hide the view.
        let fov_y = 2.0 * (0.5 * size.y / height).atan();
        camera.projection =
            Projection::Perspective { fov_y, near: height + 1e-4 * (height + size.y), far: f32::INFINITY };
        camera.shift = eye.xz() / size;
    }
}
