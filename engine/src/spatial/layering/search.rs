//! Narrows all instances down to those that are worn, each step dearer than the one before.
//!
//! 1. Their boxes nest.
//! 2. One has just appeared on the other or on one of its joints, or has stayed there since the last search, in a way that is new.
//! 3. The probes of one find the other's triangles.
//! 4. Their gaps are measured, and each mesh whose levels would cross one gets a new form.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use glam::Affine3A;
use obvhs::aabb::Aabb as Bounds;
use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::{Boxed, Carrier, Placed, Placement};
use crate::base::bvh;
use crate::graphics::{Gaps, Mesh, Probes, Sheet, find_gaps};
use crate::spatial::body::Runs;

/// The boxes that one is compared with, at most.
const MOST_NEIGHBOURS: usize = 256;
/// The placements of one mesh on another that a search probes, and one more for each joint: the commonest, then those of the likest boxes.
/// The rest meet by chance.
const MOST_PLACEMENTS: usize = 16;
/// When more placements have been probed, they are forgotten.
const MOST_REMEMBERED: usize = 1 << 16;
/// Where boxes are at least so alike, the larger mesh's probes look for the smaller too.
const LEAST_LIKENESS: f32 = 0.02;
/// A joint carries the vertices on which it has this weight.
const LEAST_WEIGHT: f32 = 0.25;

#[derive(Default)]
pub(super) struct Search {
    /// By their ids.
    members: FxHashMap<u64, Member>,
    /// By their slots.
    instances: FxHashMap<usize, Placed>,
    /// The slots of those that the last search saw in a new placement, and the keys of those.
    unsettled: FxHashSet<usize>,
    seen: FxHashSet<u64>,
    probed: FxHashSet<u64>,
}

/// What has changed since the last search, in order. None is for what has gone.
#[derive(Default)]
pub(super) struct News {
    pub(super) meshes: Vec<(u64, Option<Member>)>,
    pub(super) instances: Vec<(usize, Option<Placed>)>,
}

/// A mesh that may be a layer.
pub(super) struct Member {
    mesh: Arc<Mesh>,
    revision: u64,
    family: u64,
    gaps: Gaps,
    probes: OnceLock<Probes<Sheet>>,
    runs: OnceLock<Runs>,
}

/// How a mesh is to be drawn from now on.
pub(super) struct Form {
    pub(super) id: u64,
    pub(super) revision: u64,
    pub(super) mesh: Arc<Mesh>,
}

/// By the ids of the larger mesh and the smaller, and then by the keys of the placements.
type Candidates = BTreeMap<(u64, u64), BTreeMap<u64, Candidate>>;

struct Candidate {
    /// Of the instances that lie so.
    count: usize,
    /// How alike their boxes are.
    likeness: f32,
    placement: Placement,
}

impl Member {
    pub(super) fn new(mesh: Arc<Mesh>, revision: u64, family: u64) -> Self {
        Self { mesh, revision, family, gaps: Gaps::default(), probes: OnceLock::new(), runs: OnceLock::new() }
    }

    /// Whether its probes find a mesh in whose space it is `placed`: all of that, or what one joint moves.
    fn finds(&self, other: &Self, placed: &Affine3A, joint: Option<u16>) -> bool {
        let probes = self.probes.get_or_init(|| Probes::of(&self.mesh));
        probes.bounds().is_some_and(|bounds| {
            let runs = other.runs.get_or_init(|| Runs::new(other.mesh.clone(), None));
            let counts = |vertex: u32| joint.is_none_or(|it| other.mesh.weight(vertex as usize, it) >= LEAST_WEIGHT);
            probes.find_layer(runs.near(bounds.transformed(placed), counts), &placed.inverse())
        })
    }
}

impl Search {
    pub(super) fn has_unsettled(&self) -> bool {
        !self.unsettled.is_empty()
    }

    pub(super) fn take_meshes(&mut self, news: &mut News) {
        for (id, member) in news.meshes.drain(..) {
            self.members.remove(&id);
            self.members.extend(member.map(|it| (id, it)));
        }
    }

    /// If it `is_awaited`, whatever is in place now counts as staying there.
    pub(super) fn run(&mut self, mut news: News, is_awaited: bool) -> Vec<Form> {
        let edited: FxHashSet<u64> = news.meshes.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
        self.take_meshes(&mut news);
        let mut stirred = FxHashSet::default();
        for (slot, placed) in news.instances {
            stirred.extend(placed.is_some().then_some(slot));
            _ = if let Some(placed) = placed {
                self.instances.insert(slot, placed)
            } else {
                self.instances.remove(&slot)
            };
        }
        let outdated =
            self.instances.iter().take_while(|_| !edited.is_empty()).filter(|it| edited.contains(&it.1.mesh));
        stirred.extend(outdated.map(|it| *it.0));
        let candidates = self.candidates(&stirred, is_awaited);
        let worn = self.probe(candidates);
        self.fit(worn)
    }

    fn candidates(&mut self, stirred: &FxHashSet<usize>, is_awaited: bool) -> Candidates {
        let (unsettled, seen) = (std::mem::take(&mut self.unsettled), std::mem::take(&mut self.seen));
        let boxed = |&slot: &usize| {
            let placed = self.instances.get(&slot)?;
            let member = self.members.get(&placed.mesh)?;
            Some((slot, member.family, placed.boxed(&member.mesh, member.revision)?))
        };
        let mut slots: FxHashSet<usize> = stirred.union(&unsettled).copied().collect();
        if slots.len() > MOST_NEIGHBOURS {
            slots = self.outsiders().filter(|it| it.len() < slots.len()).unwrap_or(slots);
        }
        let sought: Vec<(usize, u64, Boxed<'_>)> = slots.iter().filter_map(boxed).collect();
        let tree = bvh::tree(&sought.iter().map(|it| it.2.bounds).collect::<Vec<Bounds>>());
        let mut candidates = Candidates::new();
        for (slot, family, own) in self.instances.keys().take_while(|_| !sought.is_empty()).filter_map(boxed) {
            let (mut left, is_sought) = (MOST_NEIGHBOURS, slots.contains(&slot));
            bvh::each_touching(&tree, own.bounds, |index| {
                let (other_slot, other_family, other) = &sought[index];
                // Two that are both sought meet twice.
                let orders = [(&own, other), (other, &own)].into_iter().take(if is_sought { 1 } else { 2 });
                for (inner, outer) in orders.filter(|_| family != *other_family) {
                    let Some(likeness) = inner.nested_in(outer) else { continue };
                    let mut placements = inner.placements_on(outer);
                    let known = placements.extract_if(.., |it| self.probed.contains(&it.key)).count();
                    let is_new = |slot: &usize| stirred.contains(slot) && self.instances[slot].is_new;
                    // If one is known, it is worn so, and the others have merely moved with other joints.
                    let is_taken = known == 0 && (is_awaited || is_new(&slot) || is_new(other_slot));
                    for placement in placements {
                        if is_taken || seen.contains(&placement.key) {
                            let of_pair = candidates.entry((outer.placed.mesh, inner.placed.mesh)).or_default();
                            of_pair
                                .entry(placement.key)
                                .or_insert(Candidate { count: 0, likeness, placement })
                                .count += 1;
                        } else {
                            self.seen.insert(placement.key);
                            self.unsettled.extend([slot, *other_slot].into_iter().filter(|it| stirred.contains(it)));
                        }
                    }
                }
                left -= 1;
                left > 0
            });
        }
        candidates
    }

    /// The slots of the instances that are not of the commonest family. Every pair has one of them.
    fn outsiders(&self) -> Option<FxHashSet<usize>> {
        let family = |it: &Placed| self.members.get(&it.mesh).map(|it| it.family);
        let mut counts = FxHashMap::<u64, usize>::default();
        self.instances.values().filter_map(family).for_each(|it| *counts.entry(it).or_default() += 1);
        let commonest = counts.into_iter().max_by_key(|it| (it.1, it.0))?.0;
        Some(self.instances.iter().filter(|it| family(it.1) != Some(commonest)).map(|it| *it.0).collect())
    }

    /// By the id of each mesh: the smaller ones that lie close over or under it, with their placements.
    fn probe(&mut self, candidates: Candidates) -> BTreeMap<u64, Vec<(u64, Affine3A)>> {
        if self.probed.len() > MOST_REMEMBERED {
            self.probed.clear();
        }
        let mut worn: BTreeMap<u64, Vec<(u64, Affine3A)>> = BTreeMap::new();
        for ((outer_id, inner_id), placements) in candidates {
            self.probed.extend(placements.keys());
            let mut placements: Vec<Candidate> = placements.into_values().collect();
            let (outer, inner) = (&self.members[&outer_id], &self.members[&inner_id]);
            placements.sort_by(|a, b| b.count.cmp(&a.count).then(b.likeness.total_cmp(&a.likeness)));
            let joints = [outer, inner].map(|it| it.mesh.deformable().joints.len());
            placements.truncate(MOST_PLACEMENTS + joints[0] + joints[1]);
            for Candidate { likeness, placement: Placement { transform, carrier, .. }, .. } in placements {
                let from_outer = |joint: Option<u16>| outer.finds(inner, &transform.inverse(), joint);
                let is_worn = match carrier {
                    Carrier::Outer(joint) => inner.finds(outer, &transform, Some(joint)),
                    Carrier::Inner(joint) => from_outer(Some(joint)),
                    Carrier::None => {
                        inner.finds(outer, &transform, None) || likeness >= LEAST_LIKENESS && from_outer(None)
                    }
                };
                if is_worn {
                    worn.entry(outer_id).or_default().push((inner_id, transform));
                }
            }
            [outer, inner].iter().for_each(|it| it.mesh.release());
        }
        worn
    }

    fn fit(&mut self, worn: BTreeMap<u64, Vec<(u64, Affine3A)>>) -> Vec<Form> {
        let (mut measured, mut narrowed) = (BTreeSet::new(), BTreeSet::new());
        for (outer, mut group) in worn {
            group.insert(0, (outer, Affine3A::IDENTITY));
            let meshes: Vec<(&Mesh, Affine3A)> = group.iter().map(|it| (&*self.members[&it.0].mesh, it.1)).collect();
            for ((id, _), gaps) in group.iter().zip(find_gaps(&meshes, |a, b| (a == 0) != (b == 0))) {
                measured.insert(*id);
                let member = self.members.get_mut(id).expect("it was probed");
                narrowed.extend(member.gaps.narrow(&gaps).then_some(*id));
            }
        }
        let form = |id: u64| {
            let Member { mesh, revision, gaps, .. } = &self.members[&id];
            Some(Form { id, revision: *revision, mesh: Arc::new(gaps.kept_by(mesh)?.with_pages()) })
        };
        let forms = narrowed.into_iter().filter_map(form).collect();
        measured.iter().for_each(|id| self.members[id].mesh.release());
        forms
    }
}
