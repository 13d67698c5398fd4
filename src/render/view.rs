//! A camera, in the form that passes need. See `shaders/common/view.glsl`.

use glam::{Affine3A, Mat3, Mat4, Vec3};
use scoria_engine::{Camera, Frustum, Layers, Plane, Projection, Scene};

use super::shaders::View;

pub(super) struct Viewpoint {
    pub(super) view: View,
    /// Never zero.
    pub(super) id: u64,
    pub(super) camera: Camera,
    pub(super) forward: Vec3,
    /// Relative to the eye.
    pub(super) planes: [Plane; 6],
    /// False if there is no camera, or one that holds NaN or sees no volume. Only the background shows then.
    pub(super) sees: bool,
}

impl Viewpoint {
    pub(super) fn new(scene: &mut Scene, size: [u32; 2]) -> Self {
        let usable =
            scene.active_camera().filter(|(camera, placed, _)| camera.projection.is_valid() && placed.is_finite());
        let (camera, placed, layers) = usable.unwrap_or((Camera::default(), Affine3A::IDENTITY, Layers::DEFAULT));

        let back = Vec3::from(placed.z_axis).normalize_or(Vec3::Z);
        let right = Vec3::from(placed.y_axis).cross(back).normalize_or(back.any_orthonormal_vector());
        let turn = Mat4::from_mat3(Mat3::from_cols(right, back.cross(right), back));
        let flip = Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0));
        let lens = flip * camera.projection.matrix(size[0] as f32 / size[1] as f32);
        let view = View {
            clip_from_relative: (lens * turn.transpose()).to_cols_array_2d(),
            relative_from_clip: (turn * invert_lens(lens)).to_cols_array_2d(),
            eye: placed.translation.into(),
            parallel: if matches!(camera.projection, Projection::Orthographic { .. }) { back } else { Vec3::ZERO },
            size: size.into(),
            exposure: camera.exposure,
            unlit_exposure: camera.unlit_exposure,
            focal_length: -0.5 * lens.y_axis.y * size[1] as f32,
            layers: layers.0,
            time: scene.time().elapsed.rem_euclid(3600.0) as f32,
        };
        let Frustum { left, right, bottom, top, near, far } = Frustum::of(lens * turn.transpose());
        Self {
            view,
            id: 1,
            camera,
            forward: -back,
            planes: [left, right, bottom, top, near, far],
            sees: usable.is_some(),
        }
    }
}

/// A lens scales x and y, and mixes only z with w, so it inverts in two blocks.
fn invert_lens(lens: Mat4) -> Mat4 {
    use glam::{Mat2, Vec4, Vec4Swizzles};
    let depth = Mat2::from_cols(lens.z_axis.zw(), lens.w_axis.zw()).inverse();
    let [z, w] = [depth.x_axis, depth.y_axis].map(|column| Vec4::new(0.0, 0.0, column.x, column.y));
    Mat4::from_cols(Vec4::X / lens.x_axis.x, Vec4::Y / lens.y_axis.y, z, w)
}
