//! Moves particles on. See `shaders/vfx/particle`.

use scoria_vk::{BufferHandle, Dispatch, Graph};

use crate::render::common::Clock;
use crate::render::gpu_scene::QuadHandles;
use crate::render::shaders::ParticleSimulate;

/// The eddies repeat after this many seconds.
const EDDY_PERIOD: f64 = 20.0;

pub(super) fn simulate(graph: &mut Graph, quads: &QuadHandles, clock: Clock, counters: &mut BufferHandle<u32>) {
    if quads.particle_slots == 0 {
        return;
    }
    let shader = ParticleSimulate {
        emitters: &quads.emitters,
        particles: &mut quads.particles.alias(),
        counters,
        emitter_count: quads.emitters.capacity() as u32,
        slots: quads.particle_slots,
        seconds: clock.seconds as f32,
        time: (clock.elapsed % EDDY_PERIOD) as f32,
    };
    graph.compute("simulate particles", Dispatch::Row(quads.particle_slots), shader);
}
