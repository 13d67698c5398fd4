//! A camera, in the form that passes need. See `shaders/common/view.glsl`.

use glam::Vec3;
use scoria_engine::legion::Entity;
use scoria_engine::{Camera, Effects, Plane, Viewport};

use super::shaders::View;

pub(super) struct Viewpoint {
    /// None for the stand-in that shows the background when no camera does.
    pub(super) entity: Option<Entity>,
    /// Never zero.
    pub(super) id: u64,
    pub(super) view: View,
    /// The same without jitter, at the final size.
    pub(super) steady: View,
    /// That of the frame before; or this one, after a cut.
    pub(super) earlier: View,
    /// Since then. None after a cut.
    pub(super) seconds: Option<f64>,
    pub(super) camera: Camera,
    pub(super) effects: Effects,
    pub(super) viewport: Viewport,
    /// Its place in its target.
    pub(super) corner: [u32; 2],
    pub(super) size: [u32; 2],
    pub(super) forward: Vec3,
    /// Relative to the eye.
    pub(super) planes: [Plane; 6],
    /// False for a camera that holds NaN or sees no volume. Only the background shows then.
    pub(super) sees: bool,
    /// Whether the statistics are its own.
    pub(super) is_main: bool,
}
