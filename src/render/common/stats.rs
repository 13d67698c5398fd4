//! What a frame did.

use scoria_vk::{BufferHandle, Graph};
use serde::Serialize;

use crate::render::shaders::COUNTERS;

/// The figures of one frame, as the GPU counted them. What was culled or drawn is counted for the main camera.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Mesh instances in the scene, hidden ones included.
    pub instances_total: usize,
    /// Those that passed culling.
    pub instances_drawn: usize,
    /// Their triangles.
    pub triangles_drawn: u64,
    /// The vertices that were skinned or morphed.
    pub vertices_deformed: usize,
    /// Lights in the scene, hidden ones included.
    pub lights_total: usize,
    /// Those that reach into the frustum.
    pub lights_visible: usize,
    /// Decals that reach into the frustum.
    pub decals_visible: usize,
    /// Lights that have shadow maps.
    pub lights_shadowed: usize,
    /// Lights in view whose shadows are left out, as they are past the budget.
    pub lights_past_budget: usize,
    /// Shadow maps in which anything was drawn.
    pub shadows_redrawn: usize,
    /// Particles that are alive.
    pub particles: usize,
    /// Those that had to make room for new ones before their time, as their emitter is past its capacity.
    pub particles_lost: usize,
    /// Of all passes. One may draw any number of meshes.
    pub draw_calls: usize,
    /// Bytes that the CPU wrote for the GPU: changed records, new assets and shader parameters.
    pub uploaded_bytes: u64,
    /// Bytes of GPU memory in use.
    pub gpu_memory_bytes: u64,
    /// Those that textures take.
    pub texture_bytes: u64,
    /// Those that meshes take.
    pub geometry_bytes: u64,
    /// Bytes of both that streaming has yet to bring.
    pub streaming_bytes: u64,
    /// Buffers' and images' allocations, bindless descriptors and pipelines.
    pub gpu_objects: usize,
    /// All allocations so far, and the pipelines. A steady frame adds none.
    pub gpu_objects_made: u64,
    /// How many frames so far have waited for the driver to compile a pipeline.
    pub pipeline_stalls: u64,
    /// In the order in which they ran.
    pub passes: Vec<PassStats>,
}

/// One pass of a frame.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassStats {
    /// What it does.
    pub name: &'static str,
    /// Milliseconds from the end of the pass before it to its own end, if the settings ask for that; else zero.
    pub gpu_ms: f64,
}

/// Zeroed.
pub(crate) fn new_counters(graph: &mut Graph) -> BufferHandle<u32> {
    let mut counters = graph.buffer("counters", COUNTERS);
    graph.transfer("reset counters").clear(&mut counters, 0..COUNTERS);
    counters
}
