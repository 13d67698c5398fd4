//! A terrain's heights, holes, chunks, splat map and occlusion in the geometry buffer. An edit uploads and bakes only
//! what it touched.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::{UVec2, Vec2};
use scoria_engine::{Area, HeightMap, Terrain};
use scoria_vk::{BufferHandle, Dispatch, Graph};

use crate::error::Result;
use crate::render::gpu_scene::Meshes;
use crate::render::shaders::{
    self, MOST_SPLAT_LEVELS, NONE, TERRAIN_BLUR, TerrainBlur, TerrainHorizon, TerrainReduceSplat,
};

/// The most points along a side of the occlusion.
const OCCLUSION_SIDE: u32 = 2049;
/// The words of a blank splat map: the first layer alone.
const BLANK_SPLAT: [u32; 2] = [0, 255];

pub(super) struct Grids {
    pub(super) record: shaders::Terrain,
    /// Those of the heights, the holes, the chunks, the splat map and the occlusion.
    ranges: [Range<usize>; 5],
    /// What the GPU has of the two maps, and the bits of all else that the occlusion depends on.
    states: [u64; 2],
    occlusion: [u32; 4],
    /// What the next upload does. Chunks get this stamp.
    heights: Vec<Area>,
    splats: Vec<Area>,
    bakes_all: bool,
    stamp: u32,
}

impl Grids {
    pub(super) fn new() -> Self {
        let (ranges, states, occlusion, heights, splats, bakes_all, stamp) = Default::default();
        Self { record: Zeroable::zeroed(), ranges, states, occlusion, heights, splats, bakes_all, stamp }
    }

    pub(super) fn size(&self) -> [u32; 2] {
        self.record.size.into()
    }

    pub(super) fn chunks(&self) -> usize {
        self.ranges[2].len() / 4
    }

    /// Finds room, and what was edited. True if the chunks have changed.
    pub(super) fn follow(&mut self, terrain: &Terrain, meshes: &mut Meshes) -> Result<bool> {
        let (map, splat) = (terrain.heights.read(), terrain.splat.read());
        let (size, splat_size) = (UVec2::from(map.size()), UVec2::from(splat.size()).max(UVec2::ONE));
        let occlusion_size = size.min(UVec2::splat(OCCLUSION_SIDE));
        let (mut first_chunks, mut chunks) = (self.record.first_chunks, 0);
        for (first, tier) in first_chunks.iter_mut().zip(map.tiers()) {
            (*first, chunks) = (chunks as u32, chunks + tier.chunks.len());
        }
        let occluded = if terrain.occlusion_radius > 0.0 { occlusion_size.element_product() as usize } else { 0 };
        let lengths = [
            map.heights().len(),
            map.hole_words().len(),
            4 * chunks,
            splat_levels(splat_size).map(|it| 2 * it.element_product() as usize).sum(),
            occluded,
        ];
        let mut moved = [false; 5];
        for ((range, len), moved) in self.ranges.iter_mut().zip(lengths).zip(&mut moved) {
            if range.len() != len.next_multiple_of(3) {
                meshes.ranges.free(std::mem::take(range));
                (*range, *moved) = (meshes.take(len)?, true);
            }
        }

        let [heights, splats] = std::mem::replace(&mut self.states, [map.edits().state(), splat.edits().state()]);
        match map.edits().since(heights).filter(|_| moved[..3] == [false; 3]) {
            Some(edits) => self.heights.extend(edits),
            None => self.heights.push(Area::whole(size)),
        }
        match splat.edits().since(splats) {
            Some(edits) => self.splats.extend(edits),
            None => self.splats.push(Area::whole(splat_size)),
        }
        let occlusion = [terrain.spacing, terrain.height_scale, terrain.occlusion_radius, terrain.occlusion_range]
            .map(f32::to_bits);
        self.bakes_all = std::mem::replace(&mut self.occlusion, occlusion) != occlusion;
        self.stamp = meshes.stamp();

        let [heights, holes, chunks, splat, occlusion] =
            self.ranges.each_ref().map(|it| if it.is_empty() { NONE } else { it.start as u32 });
        let span = map.tiers().last().map_or(Vec2::ZERO, |it| coarse_span(it.chunks[0].low, it.chunks[0].high));
        let (tiers, mut splats, mut next) = (map.tiers().len() as u32, self.record.splats, splat);
        for (start, size) in splats.iter_mut().zip(splat_levels(splat_size)) {
            (*start, next) = (next, next + 2 * size.element_product());
        }
        self.record = shaders::Terrain {
            size,
            heights,
            holes,
            chunks,
            tiers,
            first_chunks,
            span,
            splat_size,
            splat_levels: splat_levels(splat_size).count() as u32,
            splats,
            occlusion_size,
            occlusion,
            ..self.record
        };
        Ok(!self.heights.is_empty())
    }

    /// A map that another thread has swapped since it was followed waits for the next frame.
    pub(super) fn upload(&mut self, graph: &mut Graph, geometry: &BufferHandle<u32>, terrain: &Terrain) -> Result<()> {
        let (map, splat, own) = (terrain.heights.read(), terrain.splat.read(), self.record);
        let (heights, splats) = (std::mem::take(&mut self.heights), std::mem::take(&mut self.splats));
        if map.edits().since(self.states[0]).is_some() {
            heights.iter().try_for_each(|&it| self.upload_heights(graph, geometry, &map, it))?;
        }
        for area in splats.into_iter().filter(|_| splat.edits().since(self.states[1]).is_some()) {
            let words = if splat.words().is_empty() { &BLANK_SPLAT } else { splat.words() };
            write(
                graph,
                geometry,
                rows(area, own.splat_size.x)
                    .map(|it| (own.splats[0] as usize + 2 * it.start, &words[2 * it.start..2 * it.end])),
            )?;
            self.reduce_splat(graph, geometry, area);
        }
        let whole = [Area::whole(own.size)];
        if own.occlusion != NONE {
            if self.bakes_all { &whole } else { &heights[..] }
                .iter()
                .for_each(|&it| self.bake(graph, geometry, terrain, it));
        }
        Ok(())
    }

    pub(super) fn free(self, meshes: &mut Meshes) {
        self.ranges.into_iter().for_each(|it| meshes.ranges.free(it));
    }

    fn upload_heights(
        &self,
        graph: &mut Graph,
        geometry: &BufferHandle<u32>,
        map: &HeightMap,
        area: Area,
    ) -> Result<()> {
        let (own, words) = (&self.record, bytemuck::cast_slice::<f32, u32>(map.heights()));
        write(graph, geometry, rows(area, own.size.x).map(|it| (own.heights as usize + it.start, &words[it])))?;
        if own.holes != NONE {
            let mut spans: Vec<Range<usize>> =
                rows(area, own.size.x).map(|it| it.start / 32..it.end.div_ceil(32)).collect();
            // Rows may share a word, which must be written once.
            spans.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = next.end).is_some());
            write(graph, geometry, spans.into_iter().map(|it| (own.holes as usize + it.start, &map.hole_words()[it])))?;
        }
        let mut chunks: Vec<(usize, Vec<u32>)> = Vec::new();
        for ((tier, area), first) in map.tiers().iter().zip(map.touched(area)).zip(own.first_chunks) {
            for row in rows(area, tier.size.x) {
                let words = tier.chunks[row.clone()]
                    .iter()
                    .flat_map(|it| [it.low.to_bits(), it.high.to_bits(), it.error.to_bits(), self.stamp]);
                chunks.push((own.chunks as usize + 4 * (first as usize + row.start), words.collect()));
            }
        }
        write(graph, geometry, chunks.iter().map(|it| (it.0, it.1.as_slice())))
    }

    /// Makes what the further mip levels have of these points.
    fn reduce_splat(&self, graph: &mut Graph, geometry: &BufferHandle<u32>, mut area: Area) {
        let sizes = || splat_levels(self.record.splat_size);
        for ((size_before, size), starts) in sizes().zip(sizes().skip(1)).zip(self.record.splats.windows(2)) {
            area = Area { min: area.min / 2, max: (area.max / 2 + 1).min(size) };
            let (geometry, starts) = (&mut geometry.alias(), UVec2::from_slice(starts));
            let shader = TerrainReduceSplat { geometry, starts, size_before, corner: area.min, size: area.size() };
            graph.compute("terrain: reduce splat map", Dispatch::Grid(area.size().into()), shader);
        }
    }

    /// All that can see these points of the height map.
    fn bake(&self, graph: &mut Graph, geometry: &BufferHandle<u32>, terrain: &Terrain, points: Area) {
        let (own, scale) = (self.record, Vec2::new(terrain.spacing, terrain.height_scale).abs());
        let radius = (terrain.occlusion_radius / scale.x).max(1.0).min(own.size.max_element() as f32);
        let per_point = (own.occlusion_size - 1).as_vec2() / (own.size - 1).as_vec2();
        let [low, high] =
            [points.min.as_vec2() - radius - 1.0, points.max.as_vec2() + radius + 1.0].map(|it| it * per_point);
        let blurred = Area::between(low, high, own.occlusion_size).grown(TERRAIN_BLUR, own.occlusion_size);
        let searched = blurred.grown(TERRAIN_BLUR, own.occlusion_size);
        let (mut found, size) = (graph.buffer("horizons", searched.size().element_product() as usize), searched.size());
        let shader =
            TerrainHorizon { geometry, found: &mut found, terrain: own, corner: searched.min, size, scale, radius };
        graph.compute("terrain: find horizons", Dispatch::Grid(size.into()), shader);
        let shader = TerrainBlur {
            found: &found,
            found_corner: searched.min,
            found_size: size,
            geometry: &mut geometry.alias(),
            grid: own.occlusion,
            width: own.occlusion_size.x,
            corner: blurred.min,
            size: blurred.size(),
            range: terrain.occlusion_range.max(1e-9),
        };
        graph.compute("terrain: blur occlusion", Dispatch::Grid(blurred.size().into()), shader);
    }
}

/// The size of each mip level.
fn splat_levels(size: UVec2) -> impl Iterator<Item = UVec2> {
    std::iter::successors(Some(size), |it| (it.max_element() > 2).then(|| it / 2 + 1)).take(MOST_SPLAT_LEVELS as usize)
}

/// A middle and a reach that hold both heights. They are rounded, as every chunk's shadow depends on them.
fn coarse_span(low: f32, high: f32) -> Vec2 {
    let step = ((high - low).max(1e-9) / 4.0).log2().floor().exp2();
    let [low, high] = [(low / step).floor(), (high / step).ceil()].map(|it| it * step);
    Vec2::new(high + low, high - low) / 2.0
}

/// The indices of each row's points.
fn rows(area: Area, width: u32) -> impl Iterator<Item = Range<usize>> + Clone {
    (area.min.y..area.max.y).map(move |row| (row * width + area.min.x) as usize..(row * width + area.max.x) as usize)
}

/// Each run of words goes to its place.
pub(super) fn write<'a>(
    graph: &mut Graph,
    geometry: &BufferHandle<u32>,
    runs: impl Iterator<Item = (usize, &'a [u32])> + Clone,
) -> Result<()> {
    let mut spans: Vec<Range<usize>> = runs.clone().map(|(at, words)| at..at + words.len()).collect();
    spans.dedup_by(|next, last| (next.start == last.end).then(|| last.end = next.end).is_some());
    let words =
        graph.upload("terrain", spans.iter().map(Range::len).sum(), runs.flat_map(|it| it.1.iter().copied()))?;
    let (mut pass, mut from) = (graph.transfer("upload terrain"), 0);
    for span in spans {
        pass.copy(&words, from..from + span.len(), &mut geometry.alias(), span.start);
        from += span.len();
    }
    Ok(())
}
