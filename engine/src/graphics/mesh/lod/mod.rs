//! Levels of detail, and the order of vertices, through meshoptimizer.
//!
//! A level keeps the mesh's open borders, where another may meet it. Foliage is [thinned](thinning), and
//! close [layers](layers) keep their order.

mod islands;
mod layers;
mod thinning;

use std::sync::OnceLock;

use glam::{Affine3A, Vec3};
use meshopt::{SimplifyOptions, SimplifyVertex, VertexDataAdapter};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Lod, Mesh, Topology};
use crate::asset::Blob;
use crate::base::{Error, Result};
pub(super) use islands::Islands;
pub(crate) use layers::{Gaps, Sheet, find_gaps, keep_apart, new_family};
pub(super) use thinning::Aggregate;

/// A level with fewer triangles saves less than a draw costs.
const FEWEST_TRIANGLES: usize = 8;
const MOST_LEVELS: usize = 12;
/// A larger level is simplified in pieces of at most this many indices, which fit the caches and share the cores.
pub(super) const PIECE: usize = 3 << 15;
/// Borders move only in a level whose error is this share of the mesh's size, and so only where that is a few pixels.
pub(super) const BORDER_ERROR: f32 = 0.25;
/// A mesh with fewer triangles has no meshlets: cutting and culling them would cost more than it saves.
pub(super) const LEAST_HIERARCHY: usize = 4096;
/// How far a change of each attribute counts, as a share of the triangles' size.
const NORMAL_WEIGHT: f32 = 0.15;
const COLOR_WEIGHT: f32 = 0.5;
const UV_WEIGHT: f32 = 0.5;

/// Where a mesh's vertices are. The two sides of a seam often differ by rounding, which must not make them borders.
pub(super) struct Places {
    /// To a grid that is finer than any level's error.
    snapped: Vec<Vec3>,
    /// Equal for vertices at one place.
    pub(super) welded: Vec<u32>,
    /// The mesh's size.
    pub(super) scale: f32,
}

impl Places {
    pub(super) fn of(positions: &[Vec3]) -> Self {
        let scale = meshopt::simplify_scale(&adapter(positions));
        let step = (scale.max(1e-12).log2().floor() - 16.0).exp2();
        // Adding zero takes the sign from a negative one.
        let snapped: Vec<Vec3> = positions.iter().map(|&it| (it / step).round() * step + 0.0).collect();
        let welded = meshopt::generate_vertex_remap(bytemuck::cast_slice::<Vec3, [f32; 3]>(&snapped), None).1;
        Self { snapped, welded, scale }
    }
}

pub(super) fn adapter(positions: &[Vec3]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<Vec3>(), 0).expect("positions are packed")
}

impl Mesh {
    /// With simpler levels and meshlets, and everything ordered for the GPU's caches. Meshes from files already are.
    pub fn optimized(self) -> Self {
        self.with_levels_apart(false)
    }

    /// The same, but the triangles at full detail keep their order, as blended surfaces need.
    pub fn optimized_in_order(self) -> Self {
        self.with_levels_apart(true)
    }

    fn with_levels_apart(self, keep_order: bool) -> Self {
        let (is_plain, mesh) = (self.lods.is_empty(), self.optimize(keep_order));
        let shifted = is_plain.then(|| keep_apart(&[(&mesh, Affine3A::IDENTITY)]).pop());
        shifted.flatten().map_or(mesh, |it| it.1).with_pages()
    }

    /// It has been kept apart from the others of that family.
    pub(crate) fn in_family(self, family: u64) -> Self {
        Self { family: Some(family), ..self }
    }

    pub(crate) fn family(&self) -> Option<u64> {
        self.family
    }

    pub(crate) fn optimize(mut self, keep_order: bool) -> Self {
        let usable = self.topology == Topology::Triangles
            && self.positions.iter().all(|it| it.abs().max_element() < 1e18 && it.is_finite());
        if !usable || self.indices.len() < 6 * FEWEST_TRIANGLES {
            return self;
        }
        let has_hierarchy =
            (self.has_hierarchy || self.lods.is_empty()) && !keep_order && self.indices.len() >= 3 * LEAST_HIERARCHY;
        if self.lods.is_empty() {
            self = self.with_made_levels();
        }
        let (vertices, drawn) = (self.positions.len(), self.drawn_indices().len());
        let full = Some(&mut self.indices.to_mut()[..drawn]).filter(|_| !keep_order);
        let levels: Vec<&mut [u32]> =
            full.into_iter().chain(self.lods.iter_mut().map(|lod| &mut lod.indices.to_mut()[..])).collect();
        levels.into_par_iter().for_each(|indices| meshopt::optimize_vertex_cache_in_place(indices, vertices));
        Self { has_hierarchy, ..self.in_order_of_use() }
    }

    /// Vertices go in the order of their first use, and unused ones are dropped. A mesh that is posed starts from its
    /// simplest level, so that each level needs only the first so many posed.
    pub(super) fn in_order_of_use(mut self) -> Self {
        let vertices = self.positions.len();
        let mut levels: Vec<&mut Vec<u32>> = [&mut self.indices]
            .into_iter()
            .chain(self.lods.iter_mut().map(|lod| &mut lod.indices))
            .map(Blob::to_mut)
            .collect();
        if !self.deformable.is_rigid() {
            levels.reverse();
        }
        let (mut places, mut order) = (vec![u32::MAX; vertices], Vec::new());
        for index in levels.into_iter().flatten() {
            if places[*index as usize] == u32::MAX {
                places[*index as usize] = order.len() as u32;
                order.push(*index);
            }
            *index = places[*index as usize];
        }
        Self { indices: std::mem::take(&mut self.indices), lods: std::mem::take(&mut self.lods), ..self.gather(&order) }
    }

    /// With one more level, made by hand. It is drawn once `error`, in the mesh's units, looks small enough.
    ///
    /// It must have the same attributes, and a greater error than the level before it.
    pub fn with_lod(mut self, level: &Mesh, error: f32) -> Result<Self> {
        let parts = |it: &Mesh| {
            (it.topology, it.normals.is_empty(), it.tangents.is_empty(), it.colors.is_empty(), it.uv_sets.len())
        };
        if parts(&self) != parts(level) || self.topology != Topology::Triangles {
            return Err(Error::Asset("a level of detail must be triangles, with the attributes of its mesh".into()));
        }
        if !self.deformable.is_rigid() {
            return Err(Error::Asset("a mesh with joints or morph targets takes no hand-made level of detail".into()));
        }
        if error.is_nan() || error <= self.lods.last().map_or(0.0, |lod| lod.error) {
            return Err(Error::Asset(format!("the error {error} is not greater than that of the level before")));
        }
        let first = self.positions.len() as u32;
        self.lods.push(Lod { indices: level.indices.iter().map(|index| first + index).collect(), error });
        self.positions.to_mut().extend(&level.positions);
        self.normals.to_mut().extend(&level.normals);
        self.tangents.to_mut().extend(&level.tangents);
        self.colors.to_mut().extend(&level.colors);
        self.uv_sets.iter_mut().zip(&level.uv_sets).for_each(|(own, more)| own.to_mut().extend(more));
        self.bounds = self.bounds.into_iter().chain(level.bounds).reduce(crate::base::Aabb::union);
        Ok(Self { has_hierarchy: false, pages: OnceLock::new(), ..self })
    }

    /// Every level, the full one first, with its indices leading to a table of vertices in which the first corner of
    /// triangle n is entry n.
    #[doc(hidden)]
    pub fn provoking_levels(&self) -> Vec<(Lod, Vec<u32>)> {
        let levels =
            [(self.drawn_indices(), 0.0)].into_iter().chain(self.lods.iter().map(|lod| (&lod.indices[..], lod.error)));
        let provoke = |(indices, error): (&[u32], f32)| {
            let (indices, table) = meshopt::generate_provoking_indices(indices, self.positions.len());
            (Lod { indices: indices.into(), error }, table)
        };
        levels.map(provoke).collect()
    }

    fn with_made_levels(self) -> Self {
        let (places, full) = (&Places::of(&self.positions), self.drawn_indices());
        // Enlarged copies of vertices would all have to be posed.
        let aggregate =
            self.deformable.is_rigid().then(|| Aggregate::find(&self, &places.welded, places.scale)).flatten();
        let Some(aggregate) = aggregate else {
            return Self { lods: worthwhile(self.simplify(full, places), full.len(), 0.8), ..self };
        };
        let (cards, rest) = aggregate.split(full);
        let simplified = self.simplify(&rest, places);
        let mut errors: Vec<f32> = simplified.iter().map(|it| it.error).chain(aggregate.errors()).collect();
        errors.sort_by(f32::total_cmp);
        let level = |error: f32| {
            let rest = simplified.iter().rfind(|it| it.error <= error).map_or(&rest[..], |it| &it.indices);
            aggregate.thin(rest.as_chunks().0.iter().chain(cards.as_chunks().0), error)
        };
        let levels = errors.into_iter().map(level).take_while(|it| it.indices.len() >= 3 * FEWEST_TRIANGLES);
        aggregate.enlarge(&self, worthwhile(levels, full.len(), 0.65))
    }

    /// Halves the vertices that may go, for as long as that works. Each level is made from the one before, so errors add
    /// up.
    fn simplify(&self, indices: &[u32], Places { snapped, welded, scale }: &Places) -> Vec<Lod> {
        let (positions, offsets, scale) = (adapter(snapped), self.trial_offsets(), *scale);
        let (attributes, mut weights) = self.attributes(&offsets);
        let sorted = (indices.len() > PIECE).then(|| meshopt::spatial_sort_triangles(indices, &positions));

        let corners =
            indices.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(|vertex| self.positions[vertex as usize]));
        let area = corners
            .take_while(|_| !offsets.is_empty())
            .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
            .sum::<f32>();

        let (mut lods, seams, mut borders) = (Vec::<Lod>::new(), self.seams(welded), borders(indices, welded));
        let (mut options, mut least_error) = (SimplifyOptions::Sparse | SimplifyOptions::ErrorAbsolute, 0.0);
        while lods.len() < 2 * MOST_LEVELS {
            let (above, so_far) =
                lods.last().map_or((sorted.as_deref().unwrap_or(indices), 0.0), |lod| (&lod.indices[..], lod.error));
            if above.len() < 6 * FEWEST_TRIANGLES {
                break;
            }
            // Offsets are lengths already, so the area of the six triangles at a vertex is taken out.
            if area > 0.0 {
                weights[..3].fill(((above.len() / 3) as f32 / (6.0 * area)).sqrt().min(1e6));
            }
            let piece = above.len().div_ceil(above.len().div_ceil(PIECE)).next_multiple_of(3);
            let lock = |((is_shared, &is_border), &seam): ((bool, &bool), &SimplifyVertex)| {
                if is_shared || is_border { SimplifyVertex::Lock | seam } else { seam }
            };
            let locks: Vec<SimplifyVertex> =
                shared_vertices(above.chunks(piece), welded).into_iter().zip(&borders).zip(&seams).map(lock).collect();
            // A vertex has about six corners, and takes two triangles with it.
            let spare = |indices: &[u32]| indices.iter().filter(|it| !borders[**it as usize]).count().div_ceil(6) * 3;
            let halve = |piece: &[u32]| {
                let (stride, mut error) = (weights.len() * 4, 0.0);
                let indices = meshopt::simplify_with_attributes_and_locks(
                    piece,
                    &positions,
                    &attributes,
                    &weights,
                    stride,
                    &locks,
                    piece.len() - spare(piece),
                    scale,
                    options,
                    Some(&mut error),
                );
                (indices, error)
            };
            let (pieces, errors): (Vec<Vec<u32>>, Vec<f32>) = above.par_chunks(piece).map(halve).unzip();
            let indices = pieces.concat();
            if indices.is_empty() || above.len() - indices.len() <= (spare(above) * 2 / 5).max(above.len() / 16) {
                if !options.contains(SimplifyOptions::Permissive) {
                    // Creases may go from here on. A mesh that is shaded flat has nothing else.
                    options |= SimplifyOptions::Permissive;
                } else if borders.contains(&true) {
                    borders.fill(false);
                    least_error = BORDER_ERROR * scale;
                } else {
                    break;
                }
                continue;
            }
            // A level that loses nothing still differs by rounding, so it too waits for some distance.
            let error = so_far + errors.into_iter().fold(1e-4 * scale, f32::max);
            lods.push(Lod { indices: indices.into(), error: error.max(least_error) });
        }
        lods
    }

    /// The values of each vertex that the simplifier weighs, and their weights. Those of `offsets` are zero.
    pub(super) fn attributes(&self, offsets: &[Vec3]) -> (Vec<f32>, Vec<f32>) {
        let streams: [(&[f32], usize, f32); 4] = [
            (bytemuck::cast_slice(offsets), 3, 0.0),
            (bytemuck::cast_slice(&self.normals), 3, NORMAL_WEIGHT),
            (bytemuck::cast_slice(&self.colors), 4, COLOR_WEIGHT),
            (self.uv_sets.first().map_or(&[], |uvs| bytemuck::cast_slice(uvs)), 2, UV_WEIGHT),
        ];
        let streams = streams.iter().filter(|(values, ..)| !values.is_empty());
        let weights = streams.clone().flat_map(|&(_, count, weight)| std::iter::repeat_n(weight, count)).collect();
        let of_vertex =
            |vertex: usize| streams.clone().flat_map(move |&(values, count, _)| &values[vertex * count..][..count]);
        let tame = |value: &f32| if value.abs() < 1e6 { *value } else { 0.0 };
        ((0..self.positions.len()).flat_map(of_vertex).map(tame).collect(), weights)
    }

    /// Protects each vertex at whose place UVs or colours part. `welded` is equal for vertices at one place.
    pub(super) fn seams(&self, welded: &[u32]) -> Vec<SimplifyVertex> {
        let mut places = vec![(None, SimplifyVertex::None); welded.len()];
        for (vertex, &place) in welded.iter().enumerate() {
            let (first, flag) = &mut places[place as usize];
            let first: usize = *first.get_or_insert(vertex);
            if self.colors.get(first) != self.colors.get(vertex)
                || self.uv_sets.iter().any(|it| it[first] != it[vertex])
            {
                *flag = SimplifyVertex::Protect;
            }
        }
        welded.iter().map(|&place| places[place as usize].1).collect()
    }
}

/// Those that have at most `share` of the indices of the one kept before, where the full mesh has `count`.
fn worthwhile(levels: impl IntoIterator<Item = Lod>, mut count: usize, share: f32) -> Vec<Lod> {
    let saves = |it: &Lod| {
        let saves = it.indices.len() as f32 <= share * count as f32;
        count = if saves { it.indices.len() } else { count };
        saves
    };
    levels.into_iter().filter(saves).take(MOST_LEVELS).collect()
}

/// For each vertex, whether it is on an open edge. Elsewhere, the edges that leave a place and those that reach it have
/// the same other ends, so hashes of those cancel.
pub(super) fn borders(indices: &[u32], welded: &[u32]) -> Vec<bool> {
    let (mut sums, hash) = (vec![0u64; welded.len()], |place: u32| xxh3_64(&place.to_le_bytes()));
    for places in indices.as_chunks::<3>().0.iter().map(|it| it.map(|vertex| welded[vertex as usize])) {
        let hashes = places.map(hash);
        for corner in 0..3 {
            let sum = &mut sums[places[corner] as usize];
            *sum = sum.wrapping_add(hashes[(corner + 1) % 3]).wrapping_sub(hashes[(corner + 2) % 3]);
        }
    }
    welded.iter().map(|&place| sums[place as usize] != 0).collect()
}

/// For each vertex, whether several pieces meet at its place. `welded` is equal for vertices at one place.
pub(super) fn shared_vertices<'a>(pieces: impl Iterator<Item = &'a [u32]>, welded: &[u32]) -> Vec<bool> {
    const NONE: u32 = u32::MAX;
    const SEVERAL: u32 = NONE - 1;
    let mut users = vec![NONE; welded.len()];
    for (piece, indices) in (0..).zip(pieces) {
        for &vertex in indices {
            let user = &mut users[welded[vertex as usize] as usize];
            *user = if *user == NONE || *user == piece { piece } else { SEVERAL };
        }
    }
    welded.iter().map(|&place| users[place as usize] == SEVERAL).collect()
}
