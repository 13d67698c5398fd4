//! Finds the [layers](super::layers) that no import can: those of meshes from different files or made in code, such as a
//! body and the clothes that a game puts on it.
//!
//! An instance that appears or moves is compared with those around it, on the loaders' threads, and once for each pair of meshes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver};

use glam::Affine3A;
use obvhs::aabb::Aabb as Bounds;
use rustc_hash::FxHashMap;

use super::layers::{Gaps, find_gaps};
use crate::asset::{Handle, Watcher, WeakHandle, in_background};
use crate::base::bvh;
use crate::ecs::SlotChanges;
use crate::graphics::mesh::{Mesh, MeshInstance};

/// A larger mesh is scenery, and would take seconds at each start.
const MOST_TRIANGLES: usize = 1 << 19;
/// Among more instances, only a mesh's first is compared with all. Others are with those that appear with them, and skinned
/// or morphed ones with all such.
const FEW_INSTANCES: usize = 4096;
/// From one job to the next, unless it is waited for: if instances have appeared, and if they have only moved.
const PAUSE_FRAMES: [u32; 2] = [8, 60];
/// The boxes that one is compared with, at most.
const MOST_NEIGHBOURS: usize = 256;
/// Of the smaller box's extent along each axis, this share lies in the larger.
const LEAST_OVERLAP: f32 = 0.5;
/// Unless they have one origin, the boxes' intersection is also this share of their union.
const LEAST_LIKENESS: f32 = 0.25;

/// What a renderer keeps in order to draw each mesh in a form that stays on its side of the others.
#[derive(Default)]
#[doc(hidden)]
pub struct Layering {
    watcher: Watcher,
    /// By the ids of the meshes that have had an instance. None for those that cannot be a layer.
    known: FxHashMap<u64, (WeakHandle<Mesh>, Option<Layer>)>,
    /// That of the first layer; and whether any has had another. Until then there is nothing to compare.
    first_family: Option<u64>,
    is_mixed: bool,
    /// Slots of instances.
    deformable: BTreeSet<usize>,
    waiting: BTreeSet<usize>,
    is_all_waiting: bool,
    has_moved: bool,
    idle_frames: u32,
    job: Option<Receiver<Vec<Member>>>,
}

#[derive(Clone)]
struct Layer {
    family: u64,
    revision: u64,
    is_deformable: bool,
    gaps: Gaps,
    /// The ids and revisions of the meshes that it has been compared with, and how alike their boxes were.
    compared: FxHashMap<(u64, u64), f32>,
    form: Option<Arc<Mesh>>,
}

/// A mesh in a job.
struct Member {
    id: u64,
    mesh: Arc<Mesh>,
    layer: Layer,
}

/// A number for meshes that have been [kept apart](super::keep_apart) from each other.
pub(crate) fn new_family() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Layering {
    /// The mesh as it is to be drawn.
    pub fn form(&self, mesh: &Handle<Mesh>) -> Arc<Mesh> {
        let layer = self.layer(mesh.id()).filter(|it| it.revision == mesh.revision());
        layer.and_then(|it| it.form.clone()).unwrap_or_else(|| mesh.snapshot())
    }

    /// Returns the ids of the meshes that have a new form. Unless it `waits`, those come some frames after their instances.
    pub fn update(&mut self, instances: &SlotChanges<'_, MeshInstance>, waits: bool) -> Vec<u64> {
        for id in self.watcher.take() {
            self.known.remove(&id).and_then(|it| it.0.upgrade()).iter().for_each(|it| _ = self.learn(it));
        }
        self.deformable.split_off(&instances.slots());
        let mut has_deformable = false;
        for slot in instances.changed().1 {
            let is_deformable = instances.value(slot).and_then(|it| self.learn(&it.mesh));
            self.waiting.extend(is_deformable.filter(|_| self.is_mixed && !self.is_all_waiting).map(|_| slot));
            has_deformable |= is_deformable == Some(true);
            _ = if is_deformable == Some(true) { self.deformable.insert(slot) } else { self.deformable.remove(&slot) };
        }
        if has_deformable && self.is_mixed {
            self.waiting.extend(&self.deformable);
        }
        let mut reformed = self.collect(waits);
        self.has_moved |= self.is_mixed && instances.moved().0 > 0;
        self.idle_frames = self.idle_frames.saturating_add(1);
        let has_new = self.is_mixed && (self.is_all_waiting || !self.waiting.is_empty());
        let is_due = waits || self.idle_frames >= PAUSE_FRAMES[usize::from(!has_new)];
        if self.job.is_none() && is_due && (has_new || self.has_moved) {
            self.start(instances, has_new);
            reformed.extend(self.collect(waits));
        }
        reformed
    }

    fn layer(&self, id: u64) -> Option<&Layer> {
        self.known.get(&id)?.1.as_ref()
    }

    /// Whether it is skinned or morphed, if it may be a layer.
    fn learn(&mut self, handle: &Handle<Mesh>) -> Option<bool> {
        let (_, layer) = self.known.entry(handle.id()).or_insert_with(|| {
            let (weak, revision, mesh) = (self.watcher.watch(handle), handle.revision(), handle.read());
            let layer = (!mesh.lods.is_empty() && mesh.indices.len() <= 3 * MOST_TRIANGLES).then(|| {
                let family = mesh.family.unwrap_or_else(new_family);
                self.is_mixed |= *self.first_family.get_or_insert(family) != family;
                self.is_all_waiting = true;
                let (gaps, compared, form) = Default::default();
                Layer { family, revision, is_deformable: !mesh.deformable.is_rigid(), gaps, compared, form }
            });
            (weak, layer)
        });
        layer.as_ref().map(|it| it.is_deformable)
    }

    fn start(&mut self, instances: &SlotChanges<'_, MeshInstance>, has_new: bool) {
        self.idle_frames = 0;
        if std::mem::take(&mut self.has_moved) {
            self.waiting.extend(&self.deformable);
        }
        let (mut places, mut members) = (FxHashMap::default(), Vec::new());
        let all = if std::mem::take(&mut self.is_all_waiting) || instances.slots() <= FEW_INSTANCES {
            instances.slots()
        } else {
            0
        };
        let slots = (0..all)
            .chain(std::mem::take(&mut self.waiting).into_iter().filter(|it| (all..instances.slots()).contains(it)));
        let place = |slot: usize| {
            let mesh = &instances.value(slot)?.mesh;
            let place = *places.entry(mesh.id()).or_insert_with(|| {
                let mut layer = self.layer(mesh.id())?.clone();
                layer.compared.retain(|(id, revision), _| self.layer(*id).is_some_and(|it| it.revision == *revision));
                members.push(Member { id: mesh.id(), mesh: mesh.snapshot(), layer });
                Some(members.len() - 1)
            });
            Some((place?, *instances.transform(slot)))
        };
        let placed: Vec<(usize, Affine3A)> = slots.filter_map(place).collect();
        if members.iter().any(|it| it.layer.family != members[0].layer.family) {
            // What moves may pass through anything.
            let ((sender, receiver), least_likeness) =
                (mpsc::channel(), if has_new { LEAST_LIKENESS } else { f32::INFINITY });
            in_background(move || _ = sender.send(fit(members, &placed, least_likeness)));
            self.job = Some(receiver);
        }
    }

    fn collect(&mut self, waits: bool) -> Vec<u64> {
        let done = self.job.as_ref().and_then(|it| if waits { it.recv().ok() } else { it.try_recv().ok() });
        self.job.take_if(|_| done.is_some());
        let adopt = |Member { id, layer, .. }: Member| {
            let own = self.known.get_mut(&id)?.1.as_mut().filter(|it| it.revision == layer.revision)?;
            let old = std::mem::replace(own, layer).form;
            (old.as_ref().map(Arc::as_ptr) != own.form.as_ref().map(Arc::as_ptr)).then_some(id)
        };
        done.into_iter().flatten().filter_map(adopt).collect()
    }
}

/// `placed` has the instances: each one's member, and its world transform.
fn fit(mut members: Vec<Member>, placed: &[(usize, Affine3A)], least_likeness: f32) -> Vec<Member> {
    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for ((larger, smaller), (likeness, [outer, inner])) in likeliest_pairs(&members, placed, least_likeness) {
        let id = (members[smaller].id, members[smaller].layer.revision);
        // They may have met by chance before.
        if members[larger].layer.compared.get(&id).is_none_or(|&it| likeness > 1.1 * it) {
            members[larger].layer.compared.insert(id, likeness);
            groups.entry(outer).or_insert_with(|| vec![outer]).push(inner);
        }
    }
    let mut gaps: Vec<Gaps> = members.iter().map(|it| it.layer.gaps.clone()).collect();
    for group in groups.values() {
        let (member, origin) = (|place: usize| &members[placed[group[place]].0], placed[group[0]].1.translation);
        let relative = |it: Affine3A| Affine3A { translation: it.translation - origin, ..it };
        let meshes: Vec<(&Mesh, Affine3A)> =
            (0..group.len()).map(|it| (&*member(it).mesh, relative(placed[group[it]].1))).collect();
        let found = find_gaps(&meshes, |a, b| member(a).layer.family != member(b).layer.family);
        group.iter().zip(found).for_each(|(&it, found)| gaps[placed[it].0].narrow(&found));
        meshes.iter().for_each(|it| it.0.release());
    }
    for (Member { mesh, layer, .. }, gaps) in members.iter_mut().zip(gaps).filter(|it| it.0.layer.gaps != it.1) {
        (layer.form, layer.gaps) = (gaps.kept_by(mesh).map(Mesh::with_pages).map(Arc::new), gaps);
        mesh.release();
    }
    members
}

/// For each pair of members whose boxes nest somewhere, the larger first: how alike those are at best, and in which instances.
fn likeliest_pairs(
    members: &[Member],
    placed: &[(usize, Affine3A)],
    least_likeness: f32,
) -> BTreeMap<(usize, usize), (f32, [usize; 2])> {
    let boxed = |(index, it): (usize, &(usize, Affine3A))| {
        Some((index, bvh::usable(members[it.0].mesh.bounds?.transformed(&it.1))?))
    };
    let (instances, boxes): (Vec<usize>, Vec<Bounds>) = placed.iter().enumerate().filter_map(boxed).unzip();
    let (tree, mut pairs) = (bvh::tree(&boxes), BTreeMap::new());
    for (&inner, own) in instances.iter().zip(&boxes) {
        let mut left = MOST_NEIGHBOURS;
        bvh::each_touching(&tree, *own, |index| {
            let (outer, other) = (instances[index], &boxes[index]);
            let [(larger, around), (smaller, within)] = [outer, inner].map(|it| placed[it]);
            // Flat boxes get some depth.
            let slack = 0.03 * own.diagonal().max_element();
            let [sides, other_sides, shared] = [*own, *other, own.intersection(other)].map(|it| it.diagonal() + slack);
            let [volume, other_volume, common] = [sides, other_sides, shared].map(|it| it.element_product());
            let likeness = common / (volume + other_volume - common);
            let is_nested = (other_volume, larger) > (volume, smaller) && shared.cmpge(LEAST_OVERLAP * sides).all();
            let is_likely = likeness >= least_likeness || around.translation.abs_diff_eq(within.translation, slack);
            if is_nested && is_likely && members[larger].layer.family != members[smaller].layer.family {
                let best = pairs.entry((larger, smaller)).or_insert((likeness, [outer, inner]));
                *best = if likeness > best.0 { (likeness, [outer, inner]) } else { *best };
            }
            left -= 1;
            left > 0
        });
    }
    pairs
}

crate::impl_debug!(Layering);
