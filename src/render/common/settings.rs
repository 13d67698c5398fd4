//! What a program may choose about the renderer.

use super::quality::Quality;

/// Choices that hold for a renderer's life.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeviceOptions {
    /// A device's index, or part of its name. By default, the best that qualifies.
    pub device: Option<String>,
    /// Runs under the Khronos validation layer, with its checks of synchronisation. Any message fails the frame.
    pub validate: bool,
    /// Whether live GI uses ray queries, if the device has them. By default a GPU does, and a software device does not.
    #[doc(alias("hardware ray tracing", "RTX"))]
    pub ray_queries: Option<bool>,
    /// Failures on demand, for tests.
    pub faults: scoria_vk::Faults,
}

/// Choices that may change from frame to frame. In an [`App`](crate::App) they are a resource.
///
/// Culling, binning and caching never change the picture. Their switches exist to measure them, and to test that.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RenderSettings {
    /// A preset of effects and detail. None by default.
    pub quality: Option<Quality>,
    /// Whether instances outside the frustum are skipped. Off, it turns the next off too.
    pub culling: bool,
    /// Whether instances hidden behind others are skipped.
    pub occlusion_culling: bool,
    /// While it is set, the main camera culls from where it was when it was set, so that moving it shows what is culled.
    pub freeze_culling: bool,
    /// Whether triangles of a few pixels are drawn in compute. By default those of meshlets are; and those of small instances
    /// too, among 65,536 or more or on a software device. It needs 64-bit atomics, and does not apply with multisampling.
    #[doc(alias = "software rasteriser")]
    pub specks: Option<bool>,
    /// Whether each pixel visits only the lights near it.
    pub binning: bool,
    /// Whether lights cast their shadows.
    pub shadows: bool,
    /// Whether only what changed is drawn again in them.
    pub shadow_cache: bool,
    /// How many spots and point lights may have shadows at once: by default 2,048, which is the most. Their maps shrink
    /// to fit the atlas.
    pub shadow_budget: usize,
    /// The most texels along the side of a shadow map, from 512 to 4,096. 2,048 by default.
    pub shadow_size: u32,
    /// How many pixels a simpler level of detail may stray from the full mesh. 1 by default; 0 keeps full detail.
    pub lod_error: f32,
    /// The rows of froxels that volumetric fog has in a picture of 16:9, up to 270. 90 by default.
    pub fog_rows: u32,
    /// The rays that each site of live GI casts in a frame, from 1 to 16, and twice as many where the light is new. 2 by default.
    pub gi_rays: u32,
    /// About how many bytes of newly loaded models [`draw`](crate::Renderer::draw) uploads in a frame. A model appears
    /// once it is whole. 8 MiB by default.
    pub upload_budget: usize,
    /// The most bytes of GPU memory for textures. Larger mip levels are streamed within that. By default a share of the device's.
    pub texture_budget: Option<u64>,
    /// Likewise for meshes, whose meshlets and levels of detail are streamed.
    pub geometry_budget: Option<u64>,
    /// Whether materials draw the block-compressed forms that importing made of their textures. On by default.
    pub texture_compression: bool,
    /// Whether a frame without a window is drawn again until it has all the detail that it needs, as a capture always is.
    /// Off by default.
    pub wait_for_streaming: bool,
    /// Whether [`Stats`](crate::Stats) has the time of each pass. Off by default, as measuring them slows the frame.
    pub time_passes: bool,
    /// When pipelines are compiled, so that a game has no shader stutter.
    pub precompile: Precompile,
    /// Whether a window waits for the display's refresh.
    pub vsync: bool,
    /// Shown in place of the scene.
    pub debug_view: DebugView,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            quality: None,
            culling: true,
            occlusion_culling: true,
            freeze_culling: false,
            specks: None,
            binning: true,
            shadows: true,
            shadow_cache: true,
            shadow_budget: 2048,
            shadow_size: 2048,
            lod_error: 1.0,
            fog_rows: 90,
            gi_rays: 2,
            upload_budget: 8 << 20,
            texture_budget: None,
            geometry_budget: None,
            texture_compression: true,
            wait_for_streaming: false,
            time_passes: false,
            precompile: Precompile::Auto,
            vsync: true,
            debug_view: DebugView::Off,
        }
    }
}

impl RenderSettings {
    pub(crate) fn culls_occluded(&self) -> bool {
        self.culling && self.occlusion_culling
    }
}

/// When [`draw`](crate::Renderer::draw) has the general pipelines compiled, which can draw any scene.
///
/// Once they are, no frame waits for the driver's compiler. Faster pipelines for the scene at hand are compiled in the
/// background, and draw the same picture. So are users' shaders that come after the first frame, which are drawn once they
/// are ready. A capture always waits for both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[doc(alias("shader stutter", "ubershader", "PSO", "warm-up"))]
#[non_exhaustive]
pub enum Precompile {
    /// `Wait` on a GPU. `Off` on a software device, which generates code only when it first runs it.
    #[default]
    Auto,
    /// On all cores, before the frame is drawn.
    Wait,
    /// On all cores, while frames go on, as for a loading screen: see [`PipelineProgress`]. Until they are done, a frame may wait
    /// for one that it needs.
    Background,
    /// Never. Each frame waits for the pipelines that it is the first to need.
    Off,
}

/// How far [precompiling](Precompile) has come. In an [`App`](crate::App) it is a resource, as of the last frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PipelineProgress {
    /// From 0 before the first frame, to 1. It falls again while users' shaders are loading or compiling.
    pub fraction: f32,
}

impl PipelineProgress {
    /// Whether a loading screen may end.
    pub fn is_done(&self) -> bool {
        self.fraction >= 1.0
    }
}

/// A look inside the frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugView {
    /// The scene itself.
    #[default]
    Off,
    /// The lights that each tile visits: black for none, then blue at 3, green at 15, yellow at 63, red at 255 and
    /// white from 1,023. With four lights or fewer nothing is binned, so it is one colour.
    LightHeat,
    /// A level of the HiZ pyramid that occlusion culling tests against, as the square root of depth.
    /// Level 0 has two pixels to a texel.
    #[doc(alias = "HiZ")]
    DepthPyramid(u32),
    /// How far each opaque pixel has moved since the frame before: rightwards in red and downwards in green. Each is a
    /// half plus the pixels over 32.
    Motion,
    /// The normals of opaque surfaces: X in red, Y in green and Z in blue.
    Normals,
    /// Their levels of detail: red for the finest, then yellow, green, cyan, blue and magenta.
    Lods,
    /// The cascade of a sun's shadow that each lies in, in the same colours; grey for none.
    Cascades,
    /// The scene, with a matt ball at each probe that is lit by it alone.
    Probes,
}
