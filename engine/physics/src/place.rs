//! Between the engine's affine transforms and rapier's poses, which have no scale. rapier has a glam of its own.

use glam::{Affine3A, Mat3, Quat, Vec3};
use rapier3d::parry::bounding_volume::Aabb as Bounds;
use rapier3d::prelude::{Pose, Rotation, Vector};
use scoria_engine::Aabb;

/// The metres from the origin past which nothing is simulated, and the most that a collider measures.
const FURTHEST: f32 = 1e7;

/// Converts to the other library's type.
pub(crate) trait Across {
    type Other;
    fn across(self) -> Self::Other;
}

macro_rules! across {
    ($($from:ty => $to:ty: $convert:expr;)*) => {
        $(impl Across for $from {
            type Other = $to;

            #[inline]
            fn across(self) -> $to {
                ($convert as fn($from) -> $to)(self)
            }
        })*
    };
}

across! {
    Vec3 => Vector: |it| it.to_array().into();
    Vector => Vec3: |it| it.to_array().into();
    Quat => Rotation: |it| Rotation::from_array(it.to_array());
    Rotation => Quat: |it| Quat::from_array(it.to_array());
    Aabb => Bounds: |it| Bounds::new(it.min.across(), it.max.across());
    Bounds => Aabb: |it| Aabb { min: it.mins.across(), max: it.maxs.across() };
}

pub(crate) fn pose(translation: Vec3, rotation: Quat) -> Pose {
    Pose::from_parts(translation.across(), rotation.across())
}

pub(crate) fn affine(pose: &Pose) -> Affine3A {
    Affine3A::from_rotation_translation(pose.rotation.across(), pose.translation.across())
}

/// The rotation of a transform. One that mirrors is taken to negate every axis.
pub(crate) fn rotation(placed: &Affine3A) -> Quat {
    let axes = Mat3::from(placed.matrix3) * placed.matrix3.determinant().signum();
    let x = axes.x_axis.normalize_or(Vec3::X);
    let y = axes.y_axis.reject_from_normalized(x).try_normalize().unwrap_or_else(|| x.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(x, y, x.cross(y))).normalize()
}

/// Whether they differ by rounding alone, as far from the origin as `distance`.
pub(crate) fn are_alike(a: &Affine3A, b: &Affine3A, distance: f32) -> bool {
    let size = a.matrix3.x_axis.abs().max(a.matrix3.y_axis.abs()).max(a.matrix3.z_axis.abs()).max_element();
    a.translation.abs_diff_eq(b.translation, 1e-5 + 1e-6 * distance) && a.matrix3.abs_diff_eq(b.matrix3, 1e-5 * size)
}

pub(crate) fn check_size(bounds: &Bounds) -> Result<(), String> {
    let is_within = bounds.mins.abs().cmple(Vector::splat(FURTHEST)).all()
        && bounds.maxs.abs().cmple(Vector::splat(FURTHEST)).all();
    is_within.then_some(()).ok_or_else(|| format!("it reaches past the limit of {FURTHEST} m"))
}

/// A transform, taken apart.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) pose: Pose,
    /// Scale and shear, which come first.
    pub(crate) stretch: Mat3,
}

impl Place {
    pub(crate) fn new(placed: &Affine3A) -> Result<Self, String> {
        if !placed.is_finite() {
            return Err("its Transform, or one above it, is not finite".into());
        }
        check_size(&Bounds::new(Vector::ZERO, Vec3::from(placed.translation).across()))?;
        if !placed.matrix3.determinant().is_normal() {
            return Err("its scale, or one above it, is zero".into());
        }
        let turn = rotation(placed);
        let stretch = Mat3::from_quat(turn.inverse()) * Mat3::from(placed.matrix3);
        Ok(Self { pose: pose(placed.translation.into(), turn), stretch })
    }
}

/// A stretch without the noise of rounding, so that copies which are only turned share a shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stretch([u32; 9]);

impl Stretch {
    pub(crate) fn new(exact: &Mat3) -> Self {
        let round = |column: Vec3| {
            let step = (column.length().log2().round() - 16.0).exp2();
            (column / step).round() * step + 0.0
        };
        Self(
            Mat3::from_cols(round(exact.x_axis), round(exact.y_axis), round(exact.z_axis))
                .to_cols_array()
                .map(f32::to_bits),
        )
    }

    pub(crate) fn matrix(self) -> Mat3 {
        Mat3::from_cols_array(&self.0.map(f32::from_bits))
    }
}
