//! A camera, in the form that passes need. See `shaders/common/view.glsl`.

mod gather;
mod history;

pub(crate) use gather::Views;
use glam::Vec3;
pub(crate) use history::ViewHistory;
use scoria_engine::legion::Entity;
use scoria_engine::{AntiAliasing, Camera, Effects, Plane, Viewport};

use crate::render::shaders::View;

pub(crate) struct RenderView {
    /// None for the stand-in that shows the background when no camera does.
    pub(crate) entity: Option<Entity>,
    /// Never zero.
    pub(crate) id: u64,
    pub(crate) view: View,
    /// The same without jitter, at the final size.
    pub(crate) steady: View,
    /// That of the frame before; or this one, after a cut.
    pub(crate) earlier: View,
    /// Since then. None after a cut.
    pub(crate) seconds: Option<f64>,
    pub(crate) camera: Camera,
    pub(crate) effects: Effects,
    pub(crate) viewport: Viewport,
    /// Its place in its target.
    pub(crate) corner: [u32; 2],
    pub(crate) size: [u32; 2],
    pub(crate) forward: Vec3,
    /// Relative to the eye.
    pub(crate) planes: [Plane; 6],
    /// False for a camera that holds NaN or sees no volume. Only the background shows then.
    pub(crate) sees: bool,
    /// Whether the statistics are its own.
    pub(crate) is_main: bool,
}

impl RenderView {
    /// Whether any of its passes reads motion vectors.
    pub(crate) fn needs_motion(&self) -> bool {
        self.effects.anti_aliasing == AntiAliasing::Temporal || self.effects.live_gi || self.has_motion_blur()
    }

    /// A traced picture is of one moment.
    pub(crate) fn has_motion_blur(&self) -> bool {
        self.effects.motion_blur > 0.0 && self.effects.tracing.is_none()
    }
}
