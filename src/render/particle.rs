//! Moves particles on, and keys them and the sprites for the blended list. See `shaders/particle`.

use glam::UVec2;
use scoria_vk::{BufferHandle, Graph, Threads};

use super::cull::Culling;
use super::scene::SceneHandles;
use super::shaders::{Counters, ParticleCull, ParticleSimulate};

/// The eddies repeat after this many seconds.
const EDDY_PERIOD: f64 = 20.0;

pub(super) fn simulate(graph: &mut Graph, scene: &SceneHandles, counters: &mut BufferHandle<Counters>) {
    let quads = &scene.quads;
    if quads.particle_slots == 0 {
        return;
    }
    let shader = ParticleSimulate {
        emitters: &quads.emitters,
        particles: &mut quads.particles.alias(),
        counters,
        emitter_count: quads.emitters.capacity() as u32,
        slots: quads.particle_slots,
        seconds: scene.clock.seconds as f32,
        time: (scene.clock.elapsed % EDDY_PERIOD) as f32,
    };
    graph.compute("simulate particles", Threads::Row(quads.particle_slots), shader);
}

/// Fills the keys that follow those of the instances.
pub(super) fn cull(graph: &mut Graph, culling: &Culling<'_>, keys: &mut BufferHandle<UVec2>) {
    let count = keys.capacity() as u32 - culling.slots;
    if count > 0 {
        let shader = ParticleCull {
            quads: culling.scene.quads.get(),
            view: culling.view,
            keys,
            first_key: culling.slots,
            count,
        };
        graph.compute("cull quads", Threads::Row(count), shader);
    }
}
