//! The triangles of meshes. When a query first reaches one, it is cut into runs, and a posed one is skinned. A run gets its own
//! BVH when a query first reaches that, so no query waits for that of a whole large mesh.

use std::sync::{Arc, OnceLock, Weak};

use glam::{Affine3A, Vec3, Vec3A};
use obvhs::aabb::Aabb as Bounds;
use obvhs::bvh2::Bvh2;
use rustc_hash::FxHashMap;

use crate::asset::{Handle, Watcher};
use crate::base::{Aabb, BoxCast, FARTHEST, bvh};
use crate::graphics::{Mesh, Topology};

const RUN_TRIANGLES: usize = 2048;
/// If a ray through a mesh meets the boxes of more runs on average, its triangles are first sorted by place.
const MOST_RUNS_MET: f32 = 16.0;

pub(super) struct Body {
    mesh: Handle<Mesh>,
    pose: Option<Stance>,
    built: OnceLock<Runs>,
}

pub(super) struct Runs {
    mesh: Arc<Mesh>,
    /// In place of the mesh's own.
    posed: Option<Vec<Vec3>>,
    sorted: Option<Vec<u32>>,
    tree: Bvh2,
    runs: Vec<OnceLock<Run>>,
}

struct Run {
    triangles: Vec<[Vec3; 3]>,
    /// A posed one has none, as it lasts for one frame.
    tree: Option<Bvh2>,
}

/// Joints and morph weights.
type Stance = (Vec<Affine3A>, Vec<(usize, f32)>);

#[derive(Default)]
pub(super) struct Bodies {
    /// By the ids of meshes.
    rigid: FxHashMap<u64, Weak<Body>>,
    watcher: Watcher,
}

impl Bodies {
    /// Those without a pose are shared.
    pub(super) fn get(&mut self, mesh: &Handle<Mesh>, pose: Option<Stance>) -> Arc<Body> {
        let shared = self.rigid.entry(mesh.id()).or_insert_with(|| {
            self.watcher.watch(mesh);
            Weak::new()
        });
        let new = |pose: Option<Stance>| Arc::new(Body { mesh: mesh.clone(), pose, built: OnceLock::new() });
        if pose.is_some() {
            return new(pose);
        }
        let body = shared.upgrade().unwrap_or_else(|| new(None));
        *shared = Arc::downgrade(&body);
        body
    }

    /// The sorted ids of the meshes that were edited since the last call.
    pub(super) fn take_edited(&mut self) -> Vec<u64> {
        let edited = self.watcher.take();
        edited.iter().for_each(|id| _ = self.rigid.remove(id));
        edited
    }
}

impl Body {
    pub(super) fn is_among(&self, edited: &[u64]) -> bool {
        edited.binary_search(&self.mesh.id()).is_ok()
    }

    /// Calls `meet` with the triangles near the cast's way. They, and `placed`, are relative to its start.
    pub(super) fn walk(
        &self,
        cast: &BoxCast,
        placed: &Affine3A,
        reach: &mut f32,
        meet: &mut impl FnMut([Vec3; 3], &mut f32),
    ) {
        let (own, all) =
            (cast.within(placed), self.built.get_or_init(|| Runs::new(self.mesh.snapshot(), self.pose.as_ref())));
        own.walk(&all.tree, reach, &mut |run, reach| {
            let Run { triangles, tree } = all.run(run);
            let mut each = |index: usize, reach: &mut f32| {
                if own.enters(&box_of(triangles[index]), *reach).is_some() {
                    meet(triangles[index].map(|it| placed.transform_point3(it)), reach);
                }
            };
            match tree {
                Some(tree) => own.walk(tree, reach, &mut each),
                None => (0..triangles.len()).for_each(|index| each(index, reach)),
            }
        });
    }
}

fn box_of(triangle: [Vec3; 3]) -> Bounds {
    Bounds::from_points(&triangle.map(Vec3A::from))
}

impl Runs {
    pub(super) fn new(mesh: Arc<Mesh>, pose: Option<&Stance>) -> Self {
        let posed = pose.map(|(palette, weights)| mesh.posed(palette, weights));
        let count =
            if mesh.topology() == Topology::Triangles { mesh.indices().len().div_ceil(3 * RUN_TRIANGLES) } else { 0 };
        let runs = (0..count).map(|_| OnceLock::new()).collect();
        let mut this = Self { mesh, posed, sorted: None, tree: Bvh2::default(), runs };
        let mut boxes = this.boxes();
        let whole = boxes.iter().fold(Bounds::empty(), |all, it| all.union(it));
        if this.posed.is_none() && boxes.iter().map(Bounds::half_area).sum::<f32>() > MOST_RUNS_MET * whole.half_area()
        {
            this.sorted = Some(this.mesh.indices_by_place());
            boxes = this.boxes();
        }
        this.mesh.release();
        Self { tree: bvh::tree(&boxes), ..this }
    }

    /// The triangles of the runs that touch a box, if their first vertex `counts`.
    pub(super) fn near(
        &self,
        Aabb { min, max }: Aabb,
        counts: impl Fn(u32) -> bool + Copy,
    ) -> impl Iterator<Item = [Vec3; 3]> {
        let mut runs = Vec::new();
        bvh::each_touching(&self.tree, Bounds::new(min.into(), max.into()), |run| {
            runs.push(run);
            true
        });
        runs.into_iter().flat_map(move |it| self.triangles_where(it, counts))
    }

    fn triangles(&self, run: usize) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles_where(run, |_| true)
    }

    fn triangles_where(&self, run: usize, counts: impl Fn(u32) -> bool) -> impl Iterator<Item = [Vec3; 3]> {
        let positions = self.posed.as_deref().unwrap_or(self.mesh.positions());
        let all = self.sorted.as_deref().unwrap_or(self.mesh.indices()).as_chunks::<3>().0;
        let own = all[run * RUN_TRIANGLES..]
            .iter()
            .take(RUN_TRIANGLES)
            .filter(move |it| counts(it[0]))
            .map(|it| it.map(|vertex| positions[vertex as usize]));
        own.filter(|it| it.iter().all(|it| it.abs().cmplt(Vec3::splat(FARTHEST)).all()))
    }

    fn boxes(&self) -> Vec<Bounds> {
        let around = |run: usize| self.triangles(run).map(box_of).reduce(|all, it| all.union(&it));
        (0..self.runs.len()).map(|it| around(it).unwrap_or(Bounds::from_point(Vec3A::ZERO))).collect()
    }

    fn run(&self, run: usize) -> &Run {
        self.runs[run].get_or_init(|| {
            let triangles: Vec<[Vec3; 3]> = self.triangles(run).collect();
            let boxes = self.posed.is_none().then(|| triangles.iter().copied().map(box_of).collect::<Vec<Bounds>>());
            Run { triangles, tree: boxes.map(|it| bvh::tree(&it)) }
        })
    }
}
