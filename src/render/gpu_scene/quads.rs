//! Particles and sprites, as the passes that draw them see them. See `shaders/vfx/particle/records.glsl`.

use std::ops::Range;

use scoria_vk::BufferHandle;

use crate::render::shaders::{self, Key, Particle, Quads};

pub(crate) struct QuadHandles {
    pub(crate) emitters: BufferHandle<shaders::Emitter>,
    pub(crate) particles: BufferHandle<Particle>,
    pub(crate) sprites: BufferHandle<shaders::Sprite>,
    pub(crate) keys: BufferHandle<Key>,
    pub(crate) tints: BufferHandle<shaders::Tint>,
    /// The slots of all particles that cast shadows lie within this.
    pub(crate) casting: Range<u32>,
    pub(crate) particle_slots: u32,
    /// With the sprites' slots.
    pub(crate) count: u32,
    pub(crate) indices: u32,
    pub(crate) mesh: u32,
}

impl QuadHandles {
    pub(crate) fn get(&self) -> Quads<'_> {
        let Self { emitters, particles, sprites, keys, tints, .. } = self;
        Quads {
            emitters,
            particles,
            sprites,
            keys,
            tints,
            emitter_count: emitters.capacity() as u32,
            particle_slots: self.particle_slots,
        }
    }
}
