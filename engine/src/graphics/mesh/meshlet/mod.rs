//! A large mesh as a renderer streams it: in pages, each of which is one whole level of detail or some groups of meshlets.
//! A skinned or morphed one has only the second kind, over the vertices that are posed, and they are always there.
//!
//! The groups form a DAG, after Karis and others, "A Deep Dive into Nanite Virtualized Geometry", 2021. A group has the error
//! of what it was simplified to. A meshlet is drawn if its own group's error is too great, and that of the group that it was
//! made from is not. Errors and spheres only grow towards the roots, so every meshlet decides alone and none overlap.

mod cluster;
mod hierarchy;
mod packing;
mod quantisation;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use cluster::{Cluster, Patch};
use glam::Vec3;
use packing::Packer;
pub use packing::{VertexLayout, pack_direction, pack_tangent};
use quantisation::Quantiser;
use rayon::prelude::*;

use super::lod::{LEAST_HIERARCHY, Places};
use super::{Mesh, Topology};
use crate::asset::{Blob, EntryReader, EntryWriter};

/// A mesh with no more triangles is kept whole on the GPU.
const LEAST_TRIANGLES: usize = 512;
/// A level with no more is always there.
const PINNED_TRIANGLES: usize = 128;
/// As a share of the mesh's size.
const STANDBY_ERROR: f32 = 1.0 / 64.0;
const GROUP_MESHLETS: usize = 32;
const NONE: u32 = u32::MAX;
/// An error or a radius that no view accepts.
const ENDLESS: f32 = 1e30;

/// Up to 128 triangles, with vertices of their own.
#[derive(Clone, Copy, Pod, Zeroable)]
#[doc(hidden)]
#[repr(C)]
pub struct Meshlet {
    pub centre: Vec3,
    pub half_size: Vec3,
    /// The axis of its normal cone, and the sine of its half angle.
    pub cone: [i8; 4],
    /// The group that it was made from, or all ones.
    pub refined: u32,
    /// Where its table starts in its page.
    pub table: u32,
    /// If its mesh is deformable, how far past that the words lie that tell how it may move.
    pub movers: u32,
}

/// Up to 32 meshlets that were simplified together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[doc(hidden)]
#[repr(C)]
pub struct MeshletGroup {
    pub centre: Vec3,
    pub radius: f32,
    pub error: f32,
    pub page: u32,
    pub meshlets: [u32; 2],
}

/// What is loaded and evicted as one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[doc(hidden)]
#[repr(C)]
pub struct MeshPage {
    /// Its words, which are none for a level that is packed when it is asked for.
    stored: [u32; 2],
    /// How many it has, or about so many.
    pub words: u32,
    pub groups: [u32; 2],
    /// Into the list of those. They come before it, and must be there whenever it is.
    parents: [u32; 2],
    /// Not zero if it is always there.
    pub is_pinned: u32,
}

/// A whole level of detail. Level n of a rigid mesh is page n.
#[derive(Clone, Copy, Pod, Zeroable)]
#[doc(hidden)]
#[repr(C)]
pub struct PagedLevel {
    pub error: f32,
    pub triangles: u32,
    /// The most meshlets that are drawn in its place, or groups that are tested.
    pub meshlets: u32,
}

#[doc(hidden)]
pub struct MeshPages {
    pub layout: VertexLayout,
    pub levels: Vec<PagedLevel>,
    pub pages: Vec<MeshPage>,
    /// By falling error.
    pub groups: Vec<MeshletGroup>,
    parents: Vec<u32>,
    meshlets: Blob<Meshlet>,
    words: Blob<u32>,
}

/// A group, before it is packed.
struct Group {
    clusters: Vec<Cluster>,
    sphere: glam::Vec4,
    error: f32,
    /// Whether it shares the page of the one before.
    joins_page: bool,
}

fn range([start, end]: [u32; 2]) -> Range<usize> {
    start as usize..end as usize
}

impl Mesh {
    /// Whether its vertices lie in [`pages`](Self::pages).
    #[doc(hidden)]
    pub fn is_paged(&self) -> bool {
        self.deformable.is_rigid() && self.has_pages()
    }

    pub(super) fn has_pages(&self) -> bool {
        let is_tame = self.bounds.is_some_and(|it| it.min.abs().max(it.max.abs()).max_element() < 1e18);
        let least = if self.deformable.is_rigid() { LEAST_TRIANGLES + 1 } else { LEAST_HIERARCHY };
        self.topology == Topology::Triangles && is_tame && self.indices.len() >= 3 * least && !self.lods.is_empty()
    }

    /// The first call makes them, unless the mesh was optimised or imported.
    #[doc(hidden)]
    pub fn pages(&self) -> Option<&Arc<MeshPages>> {
        // No lock is held meanwhile, as a thread of the pool may take up another job that asks.
        let made = (self.has_pages() && self.pages.get().is_none()).then(|| Arc::new(MeshPages::of(self)));
        made.into_iter().for_each(|it| _ = self.pages.set(it));
        self.pages.get()
    }

    pub(crate) fn with_pages(self) -> Self {
        self.pages();
        self
    }

    /// Its triangles in Morton order.
    pub(crate) fn indices_by_place(&self) -> Vec<u32> {
        meshopt::spatial_sort_triangles(&self.indices, &super::lod::adapter(&self.positions))
    }

    fn level_indices(&self, level: usize) -> &[u32] {
        level.checked_sub(1).map_or(self.drawn_indices(), |it| &self.lods[it].indices)
    }

    /// Each level is simplified as a whole, so its groups share one page and one error. Coarsest first.
    fn groups_of_levels(&self) -> Vec<Group> {
        let last = (0..self.lods.len()).find(|&it| self.level_indices(it).len() <= 3 * PINNED_TRIANGLES);
        let (last, mut groups) = (last.unwrap_or(self.lods.len()), Vec::new());
        let position = |(vertex, _): (u32, f32)| self.positions[vertex as usize];
        for level in (0..=last).rev() {
            let error = if level == last { ENDLESS } else { self.lods[level].error };
            let mut clusters = Patch::split_all(self, self.level_indices(level), &position);
            let next = groups.len() + clusters.len().div_ceil(GROUP_MESHLETS);
            clusters.iter_mut().for_each(|it| it.refined = if level == 0 { NONE } else { next as u32 });
            let group = |(index, own): (usize, &[Cluster])| Group {
                clusters: own.to_vec(),
                sphere: Vec3::ZERO.extend(ENDLESS),
                error,
                joins_page: index > 0,
            };
            groups.extend(clusters.chunks(GROUP_MESHLETS).enumerate().map(group));
        }
        groups
    }
}

impl MeshPages {
    fn of(mesh: &Mesh) -> Self {
        let (is_rigid, levels) = (mesh.deformable.is_rigid(), mesh.lods.len() + 1);
        // A stored mesh may hold anything.
        let has_meshlets = mesh.indices.len() >= 3 * LEAST_HIERARCHY && mesh.positions.iter().all(|it| it.is_finite());
        let places = (has_meshlets && is_rigid).then(|| Places::of(&mesh.positions));
        let groups = match &places {
            _ if !has_meshlets => Vec::new(),
            Some(places) if mesh.has_hierarchy => hierarchy::build(mesh, places),
            _ => mesh.groups_of_levels(),
        };
        let packer = Packer::new(mesh, places.and_then(|it| Quantiser::new(mesh, &it.welded)));
        let layout = packer.layout;
        let (levels_made, pages, records, parents, meshlets, words) = Default::default();
        let mut this = Self { layout, levels: levels_made, pages, groups: records, parents, meshlets, words };
        for level in 0..levels {
            let triangles = mesh.level_indices(level).len() / 3;
            if is_rigid {
                this.add_level(mesh, level, triangles <= PINNED_TRIANGLES || level + 1 == levels);
            }
            let error = level.checked_sub(1).map_or(0.0, |it| mesh.lods[it].error);
            this.levels.push(PagedLevel {
                error,
                triangles: triangles as u32,
                meshlets: most_meshlets(&groups, error),
            });
        }
        let by_page: Vec<&[Group]> = groups.chunk_by(|_, next| next.joins_page).collect();
        // In batches, so that few are held twice.
        for batch in by_page.chunks(256) {
            let pack = |own: &&[Group]| packer.pack_meshlets(own.iter().flat_map(|it| &it.clusters));
            for (own, (words, meshlets)) in batch.iter().zip(batch.par_iter().map(pack).collect::<Vec<_>>()) {
                let (first_group, mut next, page) =
                    (this.groups.len(), this.meshlets.len() as u32, this.pages.len() as u32);
                for &Group { ref clusters, sphere, error, .. } in *own {
                    let meshlets = [next, next + clusters.len() as u32];
                    this.groups.push(MeshletGroup {
                        centre: sphere.truncate(),
                        radius: sphere.w,
                        error,
                        page,
                        meshlets,
                    });
                    next = meshlets[1];
                }
                this.meshlets.to_mut().extend(meshlets);
                this.add_page(&words, first_group..this.groups.len(), !is_rigid || own[0].error >= ENDLESS);
            }
        }
        this.link_parents();
        this
    }

    fn add_level(&mut self, mesh: &Mesh, level: usize, is_pinned: bool) {
        let (indices, triangles) = (mesh.level_indices(level), mesh.level_indices(level).len() / 3);
        let words = if is_pinned { self.layout.pack_level(mesh, indices) } else { Vec::new() };
        let vertices = (triangles * mesh.positions.len()).div_ceil(mesh.indices.len() / 3).min(2 * triangles);
        self.add_page(&words, 0..0, is_pinned);
        if !is_pinned {
            self.pages[level].words = (4 * triangles + self.layout.stride as usize * vertices) as u32;
        }
    }

    fn add_page(&mut self, words: &[u32], groups: Range<usize>, is_pinned: bool) {
        let stored = [self.words.len(), self.words.len() + words.len()].map(|it| it as u32);
        self.words.to_mut().extend_from_slice(words);
        let groups = [groups.start, groups.end].map(|it| it as u32);
        self.pages.push(MeshPage {
            stored,
            words: words.len() as u32,
            groups,
            parents: [0; 2],
            is_pinned: is_pinned.into(),
        });
    }

    fn link_parents(&mut self) {
        let (groups, meshlets) = (&self.groups, &*self.meshlets);
        let made = |group: &MeshletGroup| {
            let refined = meshlets[range(group.meshlets)].iter().filter(|it| it.refined != NONE);
            refined.map(|it| (groups[it.refined as usize].page, group.page)).collect::<Vec<_>>()
        };
        // A whole level is drawn without any other.
        let mut links: Vec<(u32, u32)> = groups.iter().filter(|it| it.radius < ENDLESS).flat_map(made).collect();
        links.sort_unstable();
        links.dedup();
        for own in links.chunk_by(|a, b| a.0 == b.0) {
            self.pages[own[0].0 as usize].parents =
                [self.parents.len(), self.parents.len() + own.len()].map(|it| it as u32);
            self.parents.extend(own.iter().map(|it| it.1));
        }
    }

    /// Those that are worth having before they are needed, parents first: with them, `mesh` keeps its shape from any distance.
    pub fn standby(&self, mesh: &Mesh) -> Vec<usize> {
        let most = STANDBY_ERROR * mesh.bounds.map_or(0.0, |it| 2.0 * it.half_size().max_element());
        let mut pages: Vec<usize> =
            self.groups.iter().take_while(|it| it.error > most).map(|it| it.page as usize).collect();
        pages.extend(
            self.levels.iter().rposition(|it| it.error <= most).filter(|_| self.groups.is_empty() && mesh.is_paged()),
        );
        pages.dedup();
        pages
    }

    /// The whole level that a page holds, if it holds one.
    pub fn level_in(&self, page: usize) -> Option<&PagedLevel> {
        self.levels.get(page).filter(|_| range(self.pages[page].groups).is_empty())
    }

    pub fn parents(&self, page: usize) -> &[u32] {
        &self.parents[range(self.pages[page].parents)]
    }

    /// Reads or makes a page of `mesh`: its words, to be [placed](VertexLayout::place), and the meshlets of its groups.
    pub fn read(&self, mesh: &Mesh, page: usize) -> (Vec<u32>, Vec<Meshlet>) {
        let MeshPage { stored, groups, .. } = self.pages[page];
        if range(stored).is_empty() {
            return (self.layout.pack_level(mesh, mesh.level_indices(page)), Vec::new());
        }
        let meshlets = self.groups[range(groups)].iter().flat_map(|it| &self.meshlets[range(it.meshlets)]);
        (self.words[range(stored)].to_vec(), meshlets.copied().collect())
    }

    /// Gives back the memory that reading a page took, if it lies in the cook cache.
    pub fn release(&self, mesh: &Mesh, page: usize) {
        let MeshPage { stored, groups, .. } = self.pages[page];
        if range(stored).is_empty() {
            return mesh.release();
        }
        self.words.release(range(stored));
        self.groups[range(groups)].first().iter().for_each(|it| self.meshlets.release(range(it.meshlets)));
    }

    pub(super) fn write_entry(&self, entry: &mut EntryWriter) {
        entry.value(self.layout);
        entry.array(&self.levels);
        entry.array(&self.pages);
        entry.array(&self.groups);
        entry.array(&self.parents);
        entry.array(&self.meshlets);
        entry.array(&self.words);
    }

    pub(super) fn read_entry(entry: &mut EntryReader) -> Self {
        let this = Self {
            layout: entry.value(),
            levels: entry.array().into_vec(),
            pages: entry.array().into_vec(),
            groups: entry.array().into_vec(),
            parents: entry.array().into_vec(),
            meshlets: entry.array(),
            words: entry.array(),
        };
        this.meshlets.release(0..0);
        this
    }
}

/// Of any cut that allows at least `error` everywhere; or zero, if there are no groups.
fn most_meshlets(groups: &[Group], error: f32) -> u32 {
    let cut = |allowed: f32| {
        let tested = &groups[..groups.partition_point(|it| it.error > allowed)];
        let is_drawn = |it: &&Cluster| it.refined as usize >= tested.len();
        tested.iter().flat_map(|it| &it.clusters).filter(is_drawn).count().max(tested.len())
    };
    // Simplifying a group never adds to its meshlets, but a whole level may have more than a finer one.
    let whole = groups.iter().filter(|it| it.sphere.w >= ENDLESS && !it.joins_page && it.error > error);
    whole.map(|it| cut(it.error)).fold(cut(error), usize::max) as u32
}

crate::impl_debug!(MeshPages Meshlet MeshletGroup MeshPage PagedLevel VertexLayout);
