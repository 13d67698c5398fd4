//! Cameras.

use glam::{Mat4, Vec4};

/// Draws the world from its entity, looking down -Z. Scale is ignored.
///
/// Of the visible cameras, the one with the highest priority is used.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// How far from it suns cast shadows: 100 m by default, and at most 10 km. Less makes them sharper.
    pub shadow_distance: f32,
    /// 0 by default. Cameras from model files have -1.
    pub priority: i32,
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
            shadow_distance: 100.0,
            priority: 0,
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
}

/// A lens. It fixes the vertical extent; the horizontal one follows the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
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

    /// Whether its numbers describe a volume. A camera whose lens does not shows only the background.
    pub fn is_valid(&self) -> bool {
        match *self {
            Self::Perspective { fov_y, near, far } => {
                0.0 < fov_y && fov_y < std::f32::consts::PI && 0.0 < near && near < far
            }
            Self::Orthographic { height, near, far } => height > 0.0 && near < far && (height + far - near).is_finite(),
        }
    }
}

/// How radiance is fitted to a display.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

#[cfg(test)]
mod tests {
    use glam::Vec3;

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
