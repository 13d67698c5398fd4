//! Cameras.

mod active;
mod controllers;
mod player;
mod viewport;

pub use active::{ActiveCamera, EditorView};
pub use controllers::{Fly, Follow, Mirror, Orbit, Shake, TopDown};
use glam::{Affine3A, Mat3, Mat4, Quat, Vec2, Vec3, Vec4, Vec4Swizzles};
pub use player::{Displacement, FirstPerson, Gaze, ThirdPerson};
use serde::{Deserialize, Serialize};
pub use viewport::{Blend, Viewport};

use crate::base::Plane;

/// Draws the world from its entity, looking down -Z. Scale is ignored.
///
/// Every visible camera with a [`Viewport`](crate::Viewport) is drawn. Of the others, the one with the highest priority
/// is the main camera, and fills the picture.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let eye = Transform::at(0.0, 2.0, 5.0).looking_at(Vec3::ZERO);
/// let middle = Camera::perspective(1.0).world_to_screen(&eye.to_affine(), [800, 600], Vec3::ZERO);
/// assert!(middle.unwrap().distance(vec2(400.0, 300.0)) < 0.01);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Camera {
    /// Its lens.
    pub projection: Projection,
    /// Multiplies radiance. A white surface under `E` lux shows as white at `π / E`.
    pub exposure: f32,
    /// Multiplies the colour of unlit surfaces, which `exposure` leaves alone so that they show under any light.
    pub unlit_exposure: f32,
    /// How exposed radiance becomes a colour on screen.
    pub tone_map: ToneMap,
    /// How far from it suns cast shadows: as far as it sees, by default, up to 70 km. Under 100 m, less makes them sharper.
    pub shadow_distance: f32,
    /// 0 by default. Cameras from model files have -1.
    pub priority: i32,
    /// Slides the picture right and up by this share of its size, without turning the camera.
    pub shift: Vec2,
    /// A plane in the world that takes the near plane's place, as for a mirror. It counts while the camera is behind it.
    pub clip_plane: Option<Plane>,
    /// Turns the view without touching the entity's transform, as a shake does.
    pub sway: Quat,
    /// Change it at a cut, so that nothing of the frames before carries over.
    #[doc(alias = "camera cut")]
    pub shot: u32,
}

impl Default for Camera {
    fn default() -> Self {
        Self::perspective(50f32.to_radians())
    }
}

impl Camera {
    /// With this vertical field of view in radians, seeing from 0.1 m to infinity.
    pub fn perspective(fov_y: f32) -> Self {
        Self::new(Projection::Perspective { fov_y, near: 0.1, far: f32::INFINITY })
    }

    /// Showing `height` metres from bottom to top, and 1,000 m deep.
    pub fn orthographic(height: f32) -> Self {
        Self::new(Projection::Orthographic { height, near: 0.0, far: 1000.0 })
    }

    /// With any lens.
    pub fn new(projection: Projection) -> Self {
        Self {
            projection,
            exposure: 1.0,
            unlit_exposure: 1.0,
            tone_map: ToneMap::default(),
            shadow_distance: f32::INFINITY,
            priority: 0,
            shift: Vec2::ZERO,
            clip_plane: None,
            sway: Quat::IDENTITY,
            shot: 0,
        }
    }

    /// With this exposure.
    pub fn with_exposure(self, exposure: f32) -> Self {
        Self { exposure, ..self }
    }

    /// With this tone map.
    pub fn with_tone_map(self, tone_map: ToneMap) -> Self {
        Self { tone_map, ..self }
    }

    /// Its axes in the world, when its entity is `placed` there.
    #[doc(hidden)]
    pub fn axes(&self, placed: &Affine3A) -> Mat3 {
        let back = Vec3::from(placed.z_axis).normalize_or(Vec3::Z);
        let right = Vec3::from(placed.y_axis).cross(back).normalize_or(back.any_orthonormal_vector());
        Mat3::from_cols(right, back.cross(right), back) * Mat3::from_quat(self.sway)
    }

    /// As [`Projection::matrix`], with the shift and the clip plane.
    #[doc(hidden)]
    pub fn lens(&self, placed: &Affine3A, aspect: f32) -> Mat4 {
        let lens = Mat4::from_translation(2.0 * self.shift.extend(0.0)) * self.projection.matrix(aspect);
        let own =
            |it: Plane| (self.axes(placed).transpose() * it.normal).extend(it.distance(placed.translation.into()));
        let Some(plane) = self.clip_plane.map(own).filter(|it| it.w < 0.0) else { return lens };
        // Depth falls from 1 on the plane to almost 0 at the far corner that is furthest past it (Lengyel, 2005).
        let corners = [-1.0, 1.0].map(|x| [-1.0, 1.0].map(|y| plane.dot(lens.inverse() * Vec4::new(x, y, 0.0, 1.0))));
        let mut rows = lens.transpose();
        rows.z_axis = rows.w_axis - plane * 0.99 / corners.as_flattened().iter().fold(1e-6, |a: f32, &b| a.max(b));
        rows.transpose()
    }

    /// Where a point of the world shows in a picture of this size, in pixels from its top left corner. None if it lies
    /// behind a camera with perspective.
    pub fn world_to_screen(&self, placed: &Affine3A, size: [u32; 2], point: Vec3) -> Option<Vec2> {
        let (size, own) = (
            Vec2::from(size.map(|it| it as f32)),
            self.axes(placed).transpose() * (point - Vec3::from(placed.translation)),
        );
        let clip = self.lens(placed, size.x / size.y) * own.extend(1.0);
        (clip.w > 0.0).then(|| (clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * size)
    }

    /// The start and the unit direction of the line of sight through a point of such a picture.
    pub fn screen_to_ray(&self, placed: &Affine3A, size: [u32; 2], pixel: Vec2) -> (Vec3, Vec3) {
        let (size, axes, eye) =
            (Vec2::from(size.map(|it| it as f32)), self.axes(placed), Vec3::from(placed.translation));
        let lens = self.projection.matrix(size.x / size.y);
        let across =
            ((pixel / size - 0.5) * Vec2::new(2.0, -2.0) - 2.0 * self.shift) / Vec2::new(lens.x_axis.x, lens.y_axis.y);
        match self.projection {
            Projection::Perspective { .. } => (eye, axes * across.extend(-1.0).normalize()),
            Projection::Orthographic { near, .. } => (eye + axes * across.extend(-near), -axes.z_axis),
        }
    }
}

/// A lens. It fixes the vertical extent; the horizontal one follows the picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Projection {
    /// Things shrink with distance.
    Perspective {
        /// The vertical field of view, in radians.
        fov_y: f32,
        /// The least distance seen, above zero.
        near: f32,
        /// The greatest distance seen, which may be infinite.
        far: f32,
    },
    /// Things keep their size.
    Orthographic {
        /// Metres from the picture's bottom to its top.
        height: f32,
        /// The least distance seen.
        near: f32,
        /// The greatest distance seen.
        far: f32,
    },
}

impl Projection {
    /// From the camera's space to clip space, for a picture of this width over height.
    ///
    /// +Y is up, and depth is reversed: 1 at the near plane and 0 at the far one.
    pub fn matrix(&self, aspect: f32) -> Mat4 {
        let (scale, z, w) = match *self {
            Self::Perspective { fov_y, near, far } => {
                let slope = near / (far - near);
                (1.0 / (fov_y / 2.0).tan(), Vec4::new(0.0, 0.0, slope, -1.0), Vec4::Z * near * (1.0 + slope))
            }
            Self::Orthographic { height, near, far } => {
                (2.0 / height, Vec4::Z / (far - near), Vec4::new(0.0, 0.0, far / (far - near), 1.0))
            }
        };
        Mat4::from_cols(Vec4::X * scale / aspect, Vec4::Y * scale, z, w)
    }

    /// Fails with advice unless its numbers describe a volume. A camera whose lens does not shows only the background.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), &'static str> {
        let (Self::Perspective { near, far, .. } | Self::Orthographic { near, far, .. }) = *self;
        let require = |holds: bool, otherwise: &'static str| holds.then_some(()).ok_or(otherwise);
        match *self {
            Self::Perspective { fov_y, .. } => {
                require(
                    0.0 < fov_y && fov_y < std::f32::consts::PI,
                    "its lens sees nothing: the field of view is in radians, not degrees, and must be between 0 and π",
                )?;
                require(0.0 < near, "its lens sees nothing: with perspective, the near plane must be above 0")?;
            }
            Self::Orthographic { height, .. } => {
                require(0.0 < height, "its lens sees nothing: the height must be above 0")?;
                require(
                    (height + far - near).is_finite(),
                    "its lens sees nothing: without perspective, the height and both planes must be finite",
                )?;
            }
        }
        require(near < far, "its lens sees nothing: the far plane must lie beyond the near one")
    }
}

/// How radiance is fitted to a display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ToneMap {
    /// Khronos PBR Neutral: colours stay as authored until they near white.
    #[default]
    Neutral,
    /// AgX: bright colours fade to white, as on film.
    Agx,
    /// Stephen Hill's fit of ACES.
    Aces,
    /// Clamps.
    None,
}

crate::impl_with!(Camera);
crate::impl_bundle!(Camera);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Frustum;

    /// Invariant 1.
    #[test]
    fn a_point_ahead_projects_onto_the_near_plane() {
        let frustum = Frustum::of(Camera::default().projection.matrix(1.5));
        assert!(frustum.near.project(Vec3::new(0.0, 0.0, -10.0)).abs_diff_eq(Vec3::new(0.0, 0.0, -0.1), 1e-5));
    }

    #[test]
    fn each_plane_is_on_the_side_it_is_named_for() {
        let Frustum { left, right, bottom, top, near, far } =
            Frustum::of(Projection::Orthographic { height: 4.0, near: 1.0, far: 9.0 }.matrix(1.5));
        let inside = Vec3::new(1.0, 0.5, -2.0);
        let distances =
            [left, right, bottom, top, near, far].map(|plane| (plane.distance(inside) * 100.0).round() / 100.0);
        assert_eq!(distances, [4.0, 2.0, 2.5, 1.5, 1.0, 7.0]);
    }

    #[test]
    fn depth_is_one_at_the_near_plane_and_zero_at_the_far_one() {
        let (near, far) = (0.5, 40.0);
        for lens in
            [Projection::Perspective { fov_y: 1.0, near, far }, Projection::Orthographic { height: 1.0, near, far }]
        {
            let depth = |distance: f32| lens.matrix(1.0).project_point3(Vec3::NEG_Z * distance).z;
            assert!((depth(near) - 1.0).abs() < 1e-6 && depth(far).abs() < 1e-6);
        }
    }
}
