//! Draws the smallest instances in compute. See `shaders/speck/records.glsl`.

use glam::UVec2;
use scoria_vk::{BufferHandle, Device, Faces, Graph, Indirect, Raster, Threads};

use super::RenderSettings;
use super::cull::{Culling, DrawList};
use super::scene::SceneHandles;
use super::shaders::{
    DrawCommand, IMPOSTOR, MULTISAMPLED, SPECK_SHARES, STATE_SPECK, SpeckCards, SpeckDraw, SpeckList, SpeckMerge, View,
};
use crate::Result;

/// A thread draws an eighth of an instance's triangles, so they have to be few.
const MOST_TRIANGLE_BITS: u32 = 12;
/// Corners are snapped in floats, whose 22 bits reach 16,384 pixels.
const MOST_SIDE: u32 = 16_000;
/// The GPU alone knows how many there are, so a fixed number shares them.
const MOST_THREADS: u32 = 1 << 14;

/// The bits of a pixel that name the triangle, unless the view has no specks.
pub(super) fn triangle_bits(
    device: &Device,
    scene: &SceneHandles,
    view: &View,
    settings: &RenderSettings,
) -> Option<u32> {
    let is_wanted = settings.specks.unwrap_or(device.is_software()) && device.has_wide_atomics();
    let fits = scene.instance_slots > 0 && view.size.max_element() <= MOST_SIDE && !scene.uses(MULTISAMPLED);
    (is_wanted && fits).then(|| scene.instance_slots.leading_zeros().min(MOST_TRIANGLE_BITS))
}

pub(super) struct Specks {
    pixels: BufferHandle<UVec2>,
    triangle_bits: u32,
    /// One triangle over the whole target.
    indices: BufferHandle<u32>,
    command: BufferHandle<DrawCommand>,
}

impl Specks {
    pub(super) fn new(graph: &mut Graph, view: &View, triangle_bits: u32) -> Result<Self> {
        let len = view.size.element_product() as usize;
        let mut pixels = graph.buffer("specks", len);
        graph.transfer("reset specks").clear(&mut pixels, 0..len);
        let command =
            DrawCommand { index_count: 3, instance_count: 1, first_index: 0, vertex_offset: 0, first_instance: 0 };
        let (indices, command) = (graph.upload("triangle", 3, [0, 1, 2])?, graph.upload("triangle", 1, [command])?);
        Ok(Self { pixels, triangle_bits, indices, command })
    }

    /// Adds those of a list to what is there.
    pub(super) fn draw(&mut self, graph: &mut Graph, culling: &Culling<'_>, list: &DrawList) {
        let (scene, view, threads) = (culling.scene, culling.view, culling.slots.min(MOST_THREADS));
        let DrawList { sorted, commands, counts: command_counts } = list;
        let list = SpeckList { sorted, commands, command_counts, triangle_bits: self.triangle_bits };
        let shader = SpeckDraw { scene: scene.tables(), list, pixels: &mut self.pixels, view };
        graph.compute("draw specks", Threads::Grid([threads, SPECK_SHARES]), scene.specialise(shader));
        if scene.uses(IMPOSTOR) {
            let shader = SpeckCards { scene: scene.tables(), list, pixels: &mut self.pixels, view };
            graph.compute("draw specks", Threads::Grid([threads, 1]), scene.specialise(shader));
        }
    }

    /// Unless the list had none.
    pub(super) fn merge(&self, pass: &mut Raster<'_>, culling: &Culling<'_>, list: &DrawList) {
        let Self { ref pixels, triangle_bits, ref indices, command: ref commands } = *self;
        let (details, levels, size) = (&culling.details, culling.scene.levels(), culling.view.size);
        pass.shader(SpeckMerge { pixels, details, levels, size, triangle_bits });
        pass.indirect(Indirect {
            indices,
            commands,
            range: 0..1,
            counts: &list.counts,
            count_index: STATE_SPECK,
            faces: Faces::Both,
        });
    }
}
