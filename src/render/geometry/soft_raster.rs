//! A software rasteriser in compute for the small triangles of meshlets, and for the smallest instances, or specks, after Karis and others, "A Deep Dive into
//! Nanite Virtualized Geometry", 2021. See `shaders/geometry/soft_raster/records.glsl`.

use glam::UVec2;
use scoria_vk::{BufferHandle, Dispatch, Faces, Graph, Indirect, Raster};

use super::cull::{Culling, DrawList};
use super::meshlet::{MeshletDraws, MeshletItems};
use crate::error::Result;
use crate::render::shaders::{
    DrawCommand, EARLY_MESHLET_BITS, IMPOSTOR, LATE_MESHLET_BITS, SOFT_RASTER_THREADS, STATE_SOFT_RASTER,
    STATE_SOFT_RASTER_CARD, SoftRasterCards, SoftRasterDraw, SoftRasterList, SoftRasterMerge, SoftRasterMeshlets, View,
};

/// The GPU alone knows how many there are, so a fixed number shares them.
const MOST_THREADS: u32 = 1 << 14;

/// The most pixels in the box of a meshlet's triangle that is drawn here: on a GPU, and on a CPU, which sets triangles up slowly.
const MOST_PIXELS: [f32; 2] = [16.0, 64.0];

pub(crate) struct SoftRaster {
    pixels: BufferHandle<UVec2>,
    /// The rectangle around those that the last list drew; or a stand-in.
    covered: BufferHandle<u32>,
    triangle_bits: u32,
    /// Those of the last list's meshlets, or zero if there has been none.
    phase_bits: u32,
    /// One quad.
    indices: BufferHandle<u32>,
    command: BufferHandle<DrawCommand>,
}

impl SoftRaster {
    pub(crate) fn new(graph: &mut Graph, view: &View, triangle_bits: u32) -> Result<Self> {
        let len = view.size.element_product() as usize;
        let mut pixels = graph.buffer("soft raster pixels", len);
        graph.transfer("soft raster: reset").clear(&mut pixels, 0..len);
        let command =
            DrawCommand { index_count: 6, instance_count: 1, first_index: 0, vertex_offset: 0, first_instance: 0 };
        let (indices, command) = (graph.upload("quad", 6, [0, 1, 2, 2, 1, 3])?, graph.upload("quad", 1, [command])?);
        Ok(Self { covered: pixels.cast(), pixels, triangle_bits, phase_bits: 0, indices, command })
    }

    /// Adds those of a list to what is there.
    pub(crate) fn draw(
        &mut self,
        graph: &mut Graph,
        culling: &Culling<'_>,
        list: &DrawList,
        meshlets: Option<&mut MeshletItems>,
    ) {
        let (gpu_scene, view, threads) = (culling.gpu_scene, culling.view, culling.slots.min(MOST_THREADS));
        let DrawList { sorted, commands, count, .. } = list;
        let list = SoftRasterList { sorted, triangle_bits: self.triangle_bits };
        // A new one, whose reset need not wait for the last merge.
        self.covered = graph.buffer("soft raster bounds", 4);
        let Self { pixels, covered, .. } = self;
        graph.transfer("soft raster: reset").clear(covered, 0..4);
        if let Some((triangles, command)) = meshlets.map(|it| it.for_culling(gpu_scene)) {
            self.phase_bits = if self.phase_bits == 0 { EARLY_MESHLET_BITS } else { LATE_MESHLET_BITS };
            let most_pixels = MOST_PIXELS[usize::from(graph.device().is_software())];
            let shader = SoftRasterMeshlets { triangles, pixels, covered, phase_bits: self.phase_bits, most_pixels };
            graph.compute_indirect("soft raster: meshlets", command, gpu_scene.specialise(shader));
        }
        if self.triangle_bits == 0 {
            return;
        }
        let shader = SoftRasterDraw {
            scene: gpu_scene.buffers(),
            list,
            count,
            pixels,
            covered,
            view,
            lod_slots: gpu_scene.lod_slots(),
        };
        graph.compute(
            "soft raster: triangles",
            Dispatch::Grid([threads, SOFT_RASTER_THREADS]),
            gpu_scene.specialise(shader),
        );
        if gpu_scene.uses(IMPOSTOR) {
            let (mut taken, command) = (graph.buffer("cards taken", 1), STATE_SOFT_RASTER_CARD * gpu_scene.lod_slots());
            graph.transfer("soft raster: reset").clear(&mut taken, 0..1);
            let shader = SoftRasterCards {
                scene: gpu_scene.buffers(),
                list,
                commands,
                taken: &mut taken,
                pixels,
                covered,
                view,
                command,
            };
            graph.compute("soft raster: cards", Dispatch::Grid([threads, 1]), gpu_scene.specialise(shader));
        }
    }

    /// Unless the list had none.
    pub(super) fn merge(
        &self,
        pass: &mut Raster<'_>,
        culling: &Culling<'_>,
        list: &DrawList,
        meshlets: Option<&MeshletDraws>,
    ) {
        let Self { ref pixels, ref covered, triangle_bits, phase_bits, ref indices, command: ref commands } = *self;
        let (selected_lods, lods, size) = (&culling.selected_lods, culling.gpu_scene.lods(), culling.view.size);
        let listed = meshlets.map_or(&list.sorted, |it| &it.listed);
        pass.shader(culling.gpu_scene.specialise(SoftRasterMerge {
            pixels,
            covered,
            selected_lods,
            lods,
            listed,
            size,
            triangle_bits,
            phase_bits,
        }));
        let (counts, count_index) = match meshlets {
            // The second index is a one.
            Some(_) => (indices, 1),
            None => (
                &list.counts,
                if culling.gpu_scene.uses(IMPOSTOR) { STATE_SOFT_RASTER_CARD } else { STATE_SOFT_RASTER },
            ),
        };
        pass.indirect(Indirect { indices, commands, range: 0..1, counts, count_index, faces: Faces::Both });
    }
}
