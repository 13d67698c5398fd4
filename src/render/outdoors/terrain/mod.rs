//! Terrains on the GPU. Each has a record, its [`grids`] in the geometry buffer, and an instance for each chunk. See
//! `shaders/outdoors/terrain`.

mod grids;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use grids::Grids;
use scoria_engine::legion::Entity;
use scoria_engine::{
    Aabb, AlphaMode, Handle, MapKind, Material, SceneChanges, SceneReader, Terrain, TerrainLayer, Tint, With,
};
use scoria_vk::{Device, Dispatch, Graph};

use crate::error::{Error, Result};
use crate::render::common::Stats;
use crate::render::gpu_scene::{
    Meshes, Region, RenderFeature, UploadContext, WriteContext, instance_transform, no_instance, register_feature,
    rigid_motion, shadow_flags,
};
use crate::render::shaders::{self, CHUNK_CELLS, Instance, MeshLod, NONE, TERRAIN, TerrainPlace};

const _: () = assert!(CHUNK_CELLS == scoria_engine::CHUNK_CELLS);
const MOST_LAYERS: usize = 256;

/// By the slots of the components. One with a blank height map has none.
pub(crate) struct Terrains(Vec<Option<GpuTerrain>>);

struct GpuTerrain {
    entity: Entity,
    terrain: Terrain,
    grids: Grids,
    /// The words of the chunks' triangles and of the layers, and the levels that draw those without a skirt and with one.
    words: Range<usize>,
    level: Range<usize>,
    /// The overlay, and a layer for a terrain that has none.
    materials: [Handle<Material>; 2],
    /// Until they are uploaded.
    layers: Option<Vec<u32>>,
    instance: Instance,
    /// Its entity's transform, now and a frame ago.
    world: Affine3A,
    earlier: Affine3A,
    /// The first slot and the first mesh record that the chunks were written to, and whether they have skirts; unless they have
    /// to be written again.
    written_at: Option<(usize, u32, bool)>,
}

register_feature!(Terrains);

impl RenderFeature for Terrains {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Terrain>();
        Ok(Self(Vec::new()))
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let feed = changes.of::<Terrain>();
        self.0.drain(feed.slots().min(self.0.len())..).flatten().for_each(|it| it.free(cx.meshes));
        self.0.resize_with(feed.slots(), || None);
        let mut changed = feed.changed().1.peekable();
        for (slot, held) in self.0.iter_mut().enumerate() {
            let is_changed = changed.next_if_eq(&slot).is_some() || held.is_none();
            let Some((terrain, entity)) =
                feed.value(slot).zip(feed.entity(slot)).filter(|it| it.0.heights.read().size() != [0; 2])
            else {
                held.take().into_iter().for_each(|it| it.free(cx.meshes));
                continue;
            };
            let it = match held {
                Some(it) => it,
                None => held.insert(GpuTerrain::new(entity, terrain, cx.meshes)?),
            };
            if is_changed {
                it.change(entity, terrain, feed.get(slot).map_or(0, |it| it.2.0), cx)?;
                it.instance.tint = feed.tint(slot, &changes.of::<Tint>()).unwrap_or(NONE);
            }
            let has_edits = it.grids.follow(terrain, cx.meshes)?;
            it.written_at.take_if(|_| is_changed || has_edits || it.world != *feed.transform(slot));
            let earlier = std::mem::replace(&mut it.world, *feed.transform(slot));
            it.earlier = if is_changed { it.world } else { earlier };
            cx.include(it.bounds());
        }
        cx.reserve(Region::Chunks, self.chunks());
        cx.switch_on(TERRAIN, self.chunks() > 0);
        Ok(())
    }

    fn write(&mut self, graph: &mut Graph, _: SceneChanges<'_>, cx: &mut WriteContext<'_>) -> Result {
        let records = self.0.iter().map(|it| it.as_ref().map_or(Zeroable::zeroed(), GpuTerrain::record));
        cx.gpu_scene.terrains = graph.upload("terrains", self.0.len(), records)?;
        let (gpu_scene, buffers) = (&*cx.gpu_scene, cx.gpu_scene.buffers());
        let (mut first_slot, mut first_mesh) = (gpu_scene.first(Region::Chunks) as usize, gpu_scene.meshes.first_chunk);
        let has_skirts = self.0.iter().flatten().count() > 1;
        for (number, it) in (0..).zip(&mut self.0).filter_map(|(number, it)| Some((number, it.as_mut()?))) {
            if let Some(layers) = it.layers.take() {
                let words: Vec<u32> = triangles().chain(skirt()).chain(0..VERTICES).chain(layers).collect();
                grids::write(graph, gpu_scene.geometry(), std::iter::once((it.words.start, words.as_slice())))?;
            }
            it.grids.upload(graph, gpu_scene.geometry(), &it.terrain)?;
            let count = it.grids.chunks() as u32;
            let place = Some((first_slot, first_mesh, has_skirts));
            if std::mem::replace(&mut it.written_at, place) != place {
                let shader = TerrainPlace {
                    terrains: buffers.terrains,
                    geometry: buffers.geometry,
                    instances: &mut buffers.instances.alias(),
                    transforms: &mut buffers.transforms.alias(),
                    meshes: &mut buffers.meshes.alias(),
                    terrain: number,
                    count,
                    first_slot: first_slot as u32,
                    instance: Instance { mesh: first_mesh, ..it.instance },
                    transform: instance_transform(&(it.world * it.terrain.grid(it.grids.size()))),
                    level: it.level.start as u32,
                    has_skirts: has_skirts.into(),
                };
                graph.compute("place chunks", Dispatch::Row(count), shader);
            }
            cx.rigid_motions.extend(rigid_motion(first_slot..first_slot + count as usize, &it.earlier, &it.world));
            (first_slot, first_mesh) = (first_slot + count as usize, first_mesh + 2 * count);
        }
        Ok(())
    }

    fn owners(&self, runs: &mut Vec<(Region, usize, Option<Entity>)>) {
        runs.extend(self.0.iter().flatten().map(|it| (Region::Chunks, it.grids.chunks(), Some(it.entity))));
    }

    fn report(&self, _: &[u32], stats: &mut Stats) {
        stats.instances_total += self.chunks();
    }
}

impl Terrains {
    /// The slot of each one's first chunk.
    pub(crate) fn first_slots(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flatten().filter_map(|it| Some(it.written_at?.0 as u32))
    }

    fn chunks(&self) -> usize {
        self.0.iter().flatten().map(|it| it.grids.chunks()).sum()
    }
}

/// Of a chunk's grid, and with its skirt.
const GRID_INDICES: u32 = 6 * CHUNK_CELLS * CHUNK_CELLS;
const GRID_VERTICES: u32 = (CHUNK_CELLS + 1) * (CHUNK_CELLS + 1);
const INDICES: u32 = GRID_INDICES + 4 * 6 * CHUNK_CELLS;
const VERTICES: u32 = 2 * GRID_VERTICES;

/// It faces outwards. Its lower vertices are numbered as those above them, after the grid's.
fn skirt() -> impl Iterator<Item = u32> {
    const ROW: u32 = CHUNK_CELLS + 1;
    let around = |place: u32| match (place / CHUNK_CELLS % 4, place % CHUNK_CELLS) {
        (0, along) => along * ROW,
        (1, along) => CHUNK_CELLS * ROW + along,
        (2, along) => (CHUNK_CELLS - along) * ROW + CHUNK_CELLS,
        (_, along) => CHUNK_CELLS - along,
    };
    let edges = (0..4 * CHUNK_CELLS).map(move |it| (around(it), around(it + 1)));
    edges.flat_map(|(from, to)| [to, from, from + GRID_VERTICES, to, from + GRID_VERTICES, to + GRID_VERTICES])
}

/// In bands so narrow that a vertex is still in the cache for the next row.
fn triangles() -> impl Iterator<Item = u32> {
    const BAND: u32 = 8;
    let row = CHUNK_CELLS + 1;
    let first = move |cell: u32| cell / BAND % CHUNK_CELLS * row + cell / (BAND * CHUNK_CELLS) * BAND + cell % BAND;
    (0..CHUNK_CELLS * CHUNK_CELLS).map(first).flat_map(move |it| [it, it + row, it + row + 1, it, it + row + 1, it + 1])
}

impl GpuTerrain {
    fn new(entity: Entity, terrain: &Terrain, meshes: &mut Meshes) -> Result<Self> {
        let words = meshes.take((INDICES + VERTICES) as usize + 2 * MOST_LAYERS)?;
        let indices = words.start as u32;
        let level = MeshLod {
            indices,
            index_count: INDICES,
            vertices: indices + INDICES,
            vertex_count: VERTICES,
            error: 0.0,
            page: NONE,
            meshlets: 0,
        };
        // The overlay's alpha covers the layers, and does not fade the ground.
        let grey = Material::new([0.5; 3]).with(|it| (it.roughness, it.alpha_mode) = (1.0, AlphaMode::Opaque));
        Ok(Self {
            entity,
            terrain: terrain.clone(),
            grids: Grids::new(),
            words,
            level: meshes.lods.insert(vec![MeshLod { index_count: GRID_INDICES, ..level }, level])?,
            materials: [(); 2].map(|()| grey.clone().into()),
            layers: None,
            instance: Instance::zeroed(),
            world: Affine3A::IDENTITY,
            earlier: Affine3A::IDENTITY,
            written_at: None,
        })
    }

    fn change(&mut self, entity: Entity, terrain: &Terrain, layers: u32, cx: &mut UploadContext<'_>) -> Result<()> {
        if terrain.layers.len() > MOST_LAYERS {
            return Err(Error::Limit("a terrain is past the limit of 256 layers".into()));
        }
        let [overlay, plain] = &self.materials;
        overlay.edit(|it| {
            (it.base_color, it.alpha) = (terrain.overlay_tint.truncate(), terrain.overlay_tint.w);
            it.maps = terrain.overlay.iter().map(|map| (MapKind::BaseColor, map.clone())).collect();
        });
        let plain = terrain.layers.is_empty().then(|| TerrainLayer::new(plain, 1.0));
        let entry = |it: &TerrainLayer| [cx.materials.slot(&it.material), it.tile.max(1e-6).recip().to_bits()];
        self.layers = Some(terrain.layers.iter().chain(&plain).flat_map(entry).collect());
        let (material, flags) = (cx.materials.slot(overlay), shadow_flags(terrain.casts_shadows, true));
        self.instance =
            Instance { material, layers, draw_distance: f32::INFINITY, flags, stand_in: NONE, ..no_instance() };
        (self.entity, self.terrain) = (entity, terrain.clone());
        Ok(())
    }

    fn bounds(&self) -> Aabb {
        let shaders::Terrain { size, span, .. } = self.grids.record;
        let (min, max) = (Vec3::Y * (span.x - span.y), Vec3::new(size.x as f32, span.x + span.y, size.y as f32));
        Aabb { min, max }.transformed(&(self.world * self.terrain.grid(self.grids.size())))
    }

    fn record(&self) -> shaders::Terrain {
        shaders::Terrain {
            layers: self.words.start as u32 + INDICES + VERTICES,
            layer_count: self.terrain.layers.len().max(1) as u32,
            contrast: 24.0 * self.terrain.height_blend.clamp(0.0, 1.0).max(0.0),
            ..self.grids.record
        }
    }

    fn free(self, meshes: &mut Meshes) {
        meshes.ranges.free(self.words);
        meshes.lods.ranges.free(self.level);
        self.grids.free(meshes);
    }
}
