//! Builds the DAG of meshlets: group neighbours, simplify each group within its border, cut that into meshlets, and again.
//!
//! Each round allows twice the error of the one before. A group that this does not make much simpler is left for the next. The
//! rules are those of [whole levels](crate::graphics::mesh::lod): seams and open borders stay, and foliage is thinned.

use glam::Vec3;
use meshopt::{SimplifyOptions, SimplifyVertex};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::cluster::{Cluster, Patch, Vertex, enclosing};
use super::{ENDLESS, GROUP_MESHLETS, Group, NONE};
use crate::graphics::mesh::Mesh;
use crate::graphics::mesh::lod::{Aggregate, BORDER_ERROR, Places, adapter, borders, shared_vertices};

const WANTED_MESHLETS: usize = 16;
/// The share of its triangles that a group must come down to, and that at which creases are left alone.
const WORTHWHILE: f32 = 0.8;
const AMPLE: f32 = 0.6;
/// A quadric gives the root mean square of how far a surface strays, which is less than the most.
const PEAK_OVER_MEAN: f32 = std::f32::consts::SQRT_2;
/// The groups from which the first round's error is found.
const PROBES: usize = 16;

struct Simplifier<'a> {
    mesh: &'a Mesh,
    places: &'a Places,
    /// For each vertex, the first at its place.
    firsts: Vec<u32>,
    attributes: Vec<f32>,
    weights: Vec<f32>,
    locks: Vec<SimplifyVertex>,
    aggregate: Option<Aggregate>,
}

/// By falling error.
pub(super) fn build(mesh: &Mesh, places: &Places) -> Vec<Group> {
    let simplifier = Simplifier::new(mesh, places);
    let (mut frontier, mut groups) =
        (Patch::split_all(mesh, mesh.drawn_indices(), &|it| simplifier.position(it)), Vec::new());
    let mut allowed = None;
    while frontier.len() > 1 && allowed.is_none_or(|it| it < BORDER_ERROR * simplifier.places.scale) {
        let parts = simplifier.partition(std::mem::take(&mut frontier));
        let vertices: Vec<Vec<u32>> =
            parts.iter().map(|part| part.iter().flat_map(|it| &it.vertices).map(|it| it.0).collect()).collect();
        let shared = shared_vertices(vertices.iter().map(Vec::as_slice), &simplifier.places.welded);
        let error = allowed.unwrap_or_else(|| simplifier.first_error(&parts, &shared));
        let reduced: Vec<_> = parts.par_iter().map(|it| simplifier.reduce(it, &shared, error)).collect();
        for (clusters, reduced) in parts.into_iter().zip(reduced) {
            let Some((made, error)) = reduced else {
                frontier.extend(clusters);
                continue;
            };
            let (sphere, refined) = (enclosing(clusters.iter().map(|it| it.sphere)), groups.len() as u32);
            let inherit =
                |it: Cluster| Cluster { sphere: enclosing([it.sphere, sphere].into_iter()), error, refined, ..it };
            frontier.extend(made.into_iter().map(inherit));
            groups.push(Group { clusters, sphere, error, joins_page: false });
        }
        allowed = Some(2.0 * error);
    }
    let root = |own: &[Cluster]| {
        let sphere = enclosing(own.iter().map(|it| it.sphere));
        Group { clusters: own.to_vec(), sphere, error: ENDLESS, joins_page: false }
    };
    groups.extend(frontier.chunks(GROUP_MESHLETS).map(root));
    by_falling_error(groups)
}

fn by_falling_error(groups: Vec<Group>) -> Vec<Group> {
    let (mut places, mut numbered): (_, Vec<(usize, Group)>) = (vec![NONE; groups.len()], (0..).zip(groups).collect());
    numbered.sort_by(|a, b| b.1.error.total_cmp(&a.1.error));
    (0..).zip(&numbered).for_each(|(place, it)| places[it.0] = place);
    let made = numbered.iter_mut().flat_map(|it| &mut it.1.clusters).filter(|it| it.refined != NONE);
    made.for_each(|it| it.refined = places[it.refined as usize]);
    numbered.into_iter().map(|it| it.1).collect()
}

impl<'a> Simplifier<'a> {
    fn new(mesh: &'a Mesh, places: &'a Places) -> Self {
        let (attributes, weights) = mesh.attributes(&[]);
        let (welded, mut firsts) = (&places.welded, vec![NONE; places.welded.len()]);
        (0..).zip(welded).for_each(|(vertex, &place)| firsts[place as usize] = firsts[place as usize].min(vertex));
        let lock =
            |(seam, is_border): (SimplifyVertex, bool)| if is_border { SimplifyVertex::Lock | seam } else { seam };
        Self {
            firsts: welded.iter().map(|&it| firsts[it as usize]).collect(),
            locks: mesh.seams(welded).into_iter().zip(borders(mesh.drawn_indices(), welded)).map(lock).collect(),
            aggregate: Aggregate::find(mesh, welded, places.scale),
            mesh,
            places,
            attributes,
            weights,
        }
    }

    fn position(&self, (vertex, growth): Vertex) -> Vec3 {
        let position = self.mesh.positions[vertex as usize];
        let grown = self.aggregate.as_ref().zip(self.mesh.bounds).filter(|_| growth != 1.0);
        grown.map_or(position, |(it, bounds)| it.grown(vertex, position, growth).clamp(bounds.min, bounds.max))
    }

    fn partition(&self, clusters: Vec<Cluster>) -> Vec<Vec<Cluster>> {
        if clusters.len() <= WANTED_MESHLETS {
            return vec![clusters];
        }
        let vertices: Vec<u32> =
            clusters.iter().flat_map(|it| &it.vertices).map(|it| self.firsts[it.0 as usize]).collect();
        let counts: Vec<u32> = clusters.iter().map(|it| it.vertices.len() as u32).collect();
        let (mut places, positions) = (vec![0; clusters.len()], adapter(&self.mesh.positions));
        let count =
            meshopt::partition_clusters_with_positions(&mut places, &vertices, &counts, &positions, WANTED_MESHLETS);
        let mut parts = vec![Vec::new(); count];
        clusters.into_iter().zip(places).for_each(|(it, place)| parts[place as usize].push(it));
        assert!(
            parts.iter().all(|it| it.len() <= GROUP_MESHLETS),
            "meshoptimizer passes its target by a third at most"
        );
        parts
    }

    /// That at which most groups halve.
    fn first_error(&self, parts: &[Vec<Cluster>], shared: &[bool]) -> f32 {
        let halve = |clusters: &Vec<Cluster>| {
            let patch = Patch::of(clusters.iter().flat_map(Cluster::corners));
            let (indices, error) = self.simplify(&patch, shared, patch.indices.len() / 2, self.places.scale);
            if indices.len() as f32 <= AMPLE * patch.indices.len() as f32 { error } else { ENDLESS }
        };
        let mut errors: Vec<f32> = parts.iter().step_by(parts.len().div_ceil(PROBES)).map(halve).collect();
        errors.sort_by(f32::total_cmp);
        errors[errors.len() / 2].min(self.mesh.lods[0].error).max(self.least_error())
    }

    fn least_error(&self) -> f32 {
        (1e-6 * self.places.scale).max(1e-30)
    }

    /// The clusters that stand for some others, and their error; unless those cannot get much simpler within `allowed`.
    fn reduce(&self, clusters: &[Cluster], shared: &[bool], allowed: f32) -> Option<(Vec<Cluster>, f32)> {
        let mut patch = Patch::of(clusters.iter().flat_map(Cluster::corners));
        let (count, inherited) = (patch.indices.len(), clusters.iter().map(|it| it.error).fold(0.0, f32::max));
        let (indices, mut error) =
            self.simplify(&patch, shared, count / 4, (allowed * allowed - inherited * inherited).max(0.0).sqrt());
        patch.indices = indices;
        // Rounds stray independently, so their squares add. A group's error must be greater than those of its clusters.
        error = inherited.hypot(error.max(self.least_error())).max(inherited * 1.001);
        if self.thin(&mut patch, shared, allowed) {
            error = error.max(allowed);
        }
        (!patch.indices.is_empty() && patch.indices.len() as f32 <= WORTHWHILE * count as f32).then_some(())?;
        Some((patch.split(&|it| self.position(it)), error)).filter(|it| it.0.len() <= clusters.len())
    }

    fn simplify(&self, patch: &Patch, shared: &[bool], count: usize, most_error: f32) -> (Vec<u32>, f32) {
        let (vertices, width) = (patch.vertices.iter().map(|it| it.0 as usize), self.weights.len());
        let welded = |&(vertex, growth): &Vertex| self.position((self.firsts[vertex as usize], growth));
        let positions: Vec<Vec3> = patch.vertices.iter().map(welded).collect();
        let attributes: Vec<f32> =
            vertices.clone().flat_map(|it| &self.attributes[it * width..][..width]).copied().collect();
        let lock = |it: usize| if shared[it] { SimplifyVertex::Lock | self.locks[it] } else { self.locks[it] };
        let locks: Vec<SimplifyVertex> = vertices.map(lock).collect();
        let attempt = |options: SimplifyOptions| {
            let mut error = 0.0;
            let indices = meshopt::simplify_with_attributes_and_locks(
                &patch.indices,
                &adapter(&positions),
                &attributes,
                &self.weights,
                4 * width,
                &locks,
                count,
                most_error / PEAK_OVER_MEAN,
                options | SimplifyOptions::ErrorAbsolute,
                Some(&mut error),
            );
            (indices, PEAK_OVER_MEAN * error)
        };
        let strict = attempt(SimplifyOptions::None);
        let has_creases = || patch.vertices.iter().any(|it| self.firsts[it.0 as usize] != it.0);
        match strict.0.len() as f32 > AMPLE * patch.indices.len() as f32 && has_creases() {
            true => attempt(SimplifyOptions::Permissive),
            false => strict,
        }
    }

    /// Drops or enlarges the elements that lie wholly in the patch. Returns whether there were any.
    fn thin(&self, patch: &mut Patch, shared: &[bool], error: f32) -> bool {
        let Some(aggregate) = &self.aggregate else { return false };
        let at_edge = patch.vertices.iter().filter(|it| shared[it.0 as usize]);
        let cut: FxHashSet<u32> = at_edge.filter_map(|it| aggregate.thinned_element(it.0, error)).collect();
        let element = |vertex: u32| aggregate.thinned_element(vertex, error).filter(|it| !cut.contains(it));
        let mut has_any = false;
        for (vertex, growth) in &mut patch.vertices {
            let Some(element) = element(*vertex) else { continue };
            (*growth, has_any) = (aggregate.growth(element, error).unwrap_or(0.0), true);
        }
        let is_kept = |it: &&[u32; 3]| patch.vertices[it[0] as usize].1 > 0.0;
        patch.indices = patch.indices.as_chunks().0.iter().filter(is_kept).flatten().copied().collect();
        has_any
    }
}
