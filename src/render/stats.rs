//! What a frame did.

use scoria_vk::{BufferHandle, Graph};
use serde::Serialize;

use super::session::Session;
use super::shaders::Counters;
use crate::Result;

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
    /// Bytes that the host wrote for the GPU: changed records, new assets and shader parameters.
    pub uploaded_bytes: u64,
    /// Bytes of GPU memory in use.
    pub gpu_memory_bytes: u64,
    /// Buffers' and images' allocations, bindless descriptors and pipelines.
    pub gpu_objects: usize,
    /// All allocations so far, and the pipelines. A steady frame adds none.
    pub gpu_objects_made: u64,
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

impl Session {
    pub(super) fn stats(&self, before_last: bool) -> Result<Stats> {
        let (counters, inventory) =
            (self.counters[usize::from(before_last)].read()?[0], self.graph.device().inventory());
        let passes =
            self.graph.pass_times(before_last)?.into_iter().map(|it| PassStats { name: it.name, gpu_ms: it.gpu_ms });
        Ok(Stats {
            instances_total: self.scene.instance_count,
            instances_drawn: counters.instances as usize,
            triangles_drawn: u64::from(counters.triangles_high) << 32 | u64::from(counters.triangles_low),
            vertices_deformed: counters.vertices_deformed as usize,
            lights_total: self.scene.light_count,
            lights_visible: counters.lights as usize,
            decals_visible: counters.decals as usize,
            lights_shadowed: self.shadows.shadowed,
            lights_past_budget: self.shadows.left_out,
            shadows_redrawn: counters.shadows_redrawn as usize,
            particles: counters.particles as usize,
            particles_lost: counters.particles_lost as usize,
            draw_calls: self.graph.draw_calls(),
            uploaded_bytes: self.graph.uploaded_bytes(),
            gpu_memory_bytes: inventory.bytes,
            gpu_objects: inventory.allocations + inventory.descriptors + inventory.pipelines,
            gpu_objects_made: self.graph.device().objects_made(),
            passes: passes.collect(),
        })
    }
}

/// Zeroed.
pub(super) fn new_counters(graph: &mut Graph) -> BufferHandle<Counters> {
    let mut counters = graph.buffer("counters", 1);
    graph.transfer("reset counters").clear(&mut counters, 0..1);
    counters
}
