//! The BVH that live GI's rays walk, kept up to date by what changed.
//!
//! One [`Tlas`] holds the instances that stand still, and is built on a worker. An instance that changes is struck from that,
//! and joins a small second one that is built again at once. So still objects cost a frame nothing. A third has the [`Foliage`].
//!
//! With ray queries the device builds the trees, from the same objects; and the first again whenever one is struck from it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, UVec2, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::{MeshInstance, Scene, SceneReader};
use scoria_vk::{AccelerationStructure, BufferHandle, Device, Dispatch, Graph, StructureHandle};

use super::blas::Part;
use super::foliage::Foliage;
use super::meshes::{BUILDER, BlasHandles, Blases, GpuBlas};
use super::tlas::{Leaf, Tlas, greatest_scale};
use crate::error::Result;
use crate::render::common::{Heap, Pending, Table};
use crate::render::gpu_scene::{FrameContext, Region, RenderFeature, register_feature};
use crate::render::outdoors::{Scatters, Sowing, Terrains};
use crate::render::shaders::{BvhBuffers, LiveInstances, NONE, Object, WideNode};

/// The second tree has at most so many leaves: those of the instances that look largest.
const MOST_RECENT: usize = 1024;
/// An instance counts as still after so many frames, and the first tree is built again once so many leaves have become so.
const SETTLING: u64 = 30;
const LEAST_SETTLED: usize = 32;
/// A BLAS has no morphs. Rays pass a mesh that those may have moved further, in metres, or its own would start inside it.
const MOST_MORPHED: f32 = 0.05;
/// The origin follows the eye by such steps, in metres.
const ORIGIN_STEP: f32 = 1024.0;
/// The first node is a copy of the still tree's root. The second has no children.
const EMPTY_NODE: u32 = 1;

/// None while no camera has live GI.
pub(crate) struct LiveBvh(Option<(Trees, BvhHandles)>);

register_feature!(LiveBvh);

/// In the frame being built. See `shaders/gi/live/skin.glsl`.
pub(super) struct BvhHandles {
    pub(super) blases: BlasHandles,
    objects: BufferHandle<Object>,
    further_roots: UVec2,
    pub(super) structures: [StructureHandle; 3],
    pub(super) owners: BufferHandle<u32>,
    pub(super) terrain_slots: BufferHandle<u32>,
    /// See `shaders/gi/live/gather.comp.glsl`.
    pub(super) strays: BufferHandle<u32>,
    pub(super) stray_count: u32,
    pub(super) origin: Vec3,
}

struct Trees {
    reader: SceneReader,
    blases: Blases,
    objects: Heap<Object>,
    owners: Table<u32>,
    written_owners: Vec<(usize, u32)>,
    strays: Table<u32>,
    /// By slot: that of its mesh, and where it is; and for those that are deformed, how.
    shown: Vec<Option<(usize, Affine3A)>>,
    poses: FxHashMap<usize, Pose>,
    /// The slot and the place of each object of the still tree, in order.
    still: Vec<(usize, usize)>,
    /// The slots that the still tree lacks, each with the frame of its last change, or zero if it has never moved.
    recent: BTreeMap<usize, u64>,
    /// The still tree, the second and that of the foliage: their nodes and their objects.
    trees: [[Range<usize>; 2]; 3],
    /// With ray queries, the same three; each with whether it is up to date.
    structures: Option<[(Option<AccelerationStructure>, bool); 3]>,
    next_still: Option<NextStill>,
    foliage: Foliage,
    /// For each of its objects, the number of its part; and for each part, the slot that the owners have for it.
    foliage_parts: Vec<u32>,
    part_slots: Vec<u32>,
    origin: Vec3,
    frame: u64,
}

#[derive(Default)]
struct Pose {
    palette: Vec<Affine3A>,
    /// Of the morph targets that count.
    weights: Vec<(usize, f32)>,
}

struct NextStill {
    tree: Pending<Tlas>,
    origin: Vec3,
    /// The slots that it lacks, or that have changed since it was begun.
    outdated: FxHashSet<usize>,
}

impl RenderFeature for LiveBvh {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(None))
    }
}

impl LiveBvh {
    pub(crate) fn update(&mut self, frame: &mut FrameContext<'_>) -> Result {
        let (kept, graph) = (self.0.take(), &mut *frame.graph);
        let Some(eye) = frame.cameras.iter().rfind(|it| it.effects.live_gi).map(|it| it.view.eye) else {
            return Ok(());
        };
        let mut trees = kept.map_or_else(|| Trees::new(graph.device(), eye), |it| Ok(it.0))?;
        let sowings = frame.features.get::<Scatters>().sowings(frame.gpu_scene.first(Region::Copies));
        let touched = trees.update(graph, frame.scene, sowings, eye, frame.settings.wait_for_streaming)?;
        let terrain_slots: Vec<u32> = frame.features.get::<Terrains>().first_slots().collect();
        let terrain_slots = graph.upload_slice("terrain slots", &terrain_slots)?;
        let handles = trees.upload(graph, &touched, terrain_slots)?;
        self.0 = Some((trees, handles));
        Ok(())
    }

    pub(super) fn handles(&self) -> &BvhHandles {
        &self.0.as_ref().expect("it is updated first").1
    }
}

impl BvhHandles {
    pub(super) fn buffers(&self) -> BvhBuffers<'_> {
        let Self { blases: BlasHandles { nodes, triangles, .. }, objects, further_roots, .. } = self;
        BvhBuffers { nodes, triangles, objects, object_count: 1, further_roots: *further_roots, unused: 0 }
    }
}

fn origin_near(eye: Vec3) -> Vec3 {
    (eye / ORIGIN_STEP).round() * ORIGIN_STEP
}

/// That of an instance, with its first joint's if it has any.
fn posed_scale(placed: &Affine3A, pose: Option<&Pose>) -> f32 {
    greatest_scale(placed) * pose.and_then(|it| it.palette.first()).map_or(1.0, greatest_scale)
}

impl Trees {
    fn new(device: &Arc<Device>, eye: Vec3) -> Result<Self> {
        let (mut reader, mut blases) = (SceneReader::default(), Blases::new(device)?);
        reader.watch::<MeshInstance>();
        blases.nodes.ranges.take(2)?;
        blases.nodes.write(EMPTY_NODE as usize, [WideNode::zeroed()]);
        let (written_owners, shown, poses, still, recent, trees, next_still, frame) = Default::default();
        Ok(Self {
            reader,
            blases,
            objects: Heap::new(device, "BVH objects")?,
            owners: Table::new(device, "BVH owners")?,
            written_owners,
            strays: Table::new(device, "BVH errors")?,
            shown,
            poses,
            still,
            recent,
            trees,
            structures: device.has_ray_queries().then(Default::default),
            next_still,
            foliage: Foliage::default(),
            foliage_parts: Vec::new(),
            part_slots: Vec::new(),
            origin: origin_near(eye),
            frame,
        })
    }

    /// Returns the slots that have changed.
    fn update(
        &mut self,
        graph: &mut Graph,
        scene: &Scene,
        (sowings, part_slots): (Vec<Sowing>, Vec<u32>),
        eye: Vec3,
        waits: bool,
    ) -> Result<Vec<usize>> {
        self.frame += 1;
        let sown_meshes = Foliage::require(&sowings, &mut self.blases);
        let (mut touched, renewed) = (self.follow(scene), self.blases.update(graph, waits)?);
        let is_renewed = |&slot: &usize| self.shown[slot].is_some_and(|it| renewed.contains(&it.0));
        touched.extend((0..if renewed.is_empty() { 0 } else { self.shown.len() }).filter(is_renewed));
        touched.sort_unstable();
        touched.dedup();
        for &slot in &touched {
            self.recent.entry(slot).or_insert(0);
            self.next_still.iter_mut().for_each(|it| _ = it.outdated.insert(slot));
        }
        self.begin_still(eye);
        let next = self.next_still.as_mut().and_then(|it| it.tree.take(waits));
        let has_changed = next.is_some() || !touched.is_empty() || !renewed.is_empty();
        match next {
            Some(tree) => self.install_still(tree)?,
            None if self.frame == 1 => _ = self.blases.nodes.write(0, [WideNode::zeroed()]),
            None => touched.iter().for_each(|&it| self.strike(it)),
        }
        has_changed.then(|| self.build_recent(eye)).transpose()?;
        let foliage = self.foliage.update((sowings, sown_meshes), (&self.blases, &renewed), [eye, self.origin], waits);
        self.install_foliage(foliage, part_slots)?;
        Ok(touched)
    }

    fn upload(&mut self, graph: &mut Graph, touched: &[usize], terrain_slots: BufferHandle<u32>) -> Result<BvhHandles> {
        let strays: Vec<(usize, u32)> =
            touched.iter().map(|&it| (it, self.met(it).map_or(0.0, |it| it.2).to_bits())).collect();
        let (object_count, owners) = (self.objects.ranges.end(), std::mem::take(&mut self.written_owners));
        let (blases, objects, mut structures) =
            (self.blases.upload(graph)?, self.objects.update(graph)?, [StructureHandle::NONE; 3]);
        for (which, (kept, is_fresh)) in self.structures.iter_mut().flatten().enumerate() {
            if !std::mem::replace(is_fresh, true) {
                let (first, count) = (self.trees[which][1].start as u32, self.trees[which][1].len() as u32);
                let instances = &mut graph.buffer("TLAS instances", count as usize);
                let shader = LiveInstances { objects: &objects, nodes: &blases.nodes, instances, first, count };
                graph.compute("live GI: instances", Dispatch::Row(count), shader);
                *kept = Some(graph.build_tlas(instances, kept.take())?);
            }
            if !self.trees[which][1].is_empty() {
                structures[which] = graph.import_structure(kept.as_ref().expect("it has been built"));
            }
        }
        Ok(BvhHandles {
            strays: self.strays.update(graph, self.shown.len(), strays.len(), strays.into_iter())?,
            stray_count: self.shown.len() as u32,
            blases,
            objects,
            structures,
            owners: self.owners.update(graph, object_count, owners.len(), owners.into_iter())?,
            further_roots: [1, 2].map(|it| self.trees[it][0].clone().next().map_or(NONE, |it| it as u32)).into(),
            terrain_slots,
            origin: self.origin,
        })
    }

    /// Returns the slots that have changed, gone, moved or taken another pose.
    fn follow(&mut self, scene: &Scene) -> Vec<usize> {
        let (instances, poses) = (self.reader.read(scene).of::<MeshInstance>(), scene.skin_poses());
        let mut touched: Vec<usize> = instances.changed_or_moved().1.chain(instances.posed()).collect();
        // Slots past the end keep their entries, which the still tree may name.
        touched.extend((instances.slots()..self.shown.len()).filter(|&it| self.shown[it].is_some()));
        touched.sort_unstable();
        touched.dedup();
        self.shown.resize(self.shown.len().max(instances.slots()), None);
        for &slot in &touched {
            let (shown, old) =
                ((slot < instances.slots()).then(|| instances.get(slot)).flatten(), self.poses.remove(&slot));
            let pose = shown.zip(shown.and_then(|_| poses.get(slot))).map(|((it, ..), pose)| {
                let (mesh, mut palette) = (it.mesh.read(), old.unwrap_or_default().palette);
                pose.apply(&mesh, &mut palette);
                Pose { palette, weights: pose.weights(&mesh).collect() }
            });
            let shown =
                shown.map(|(it, placed, _)| (self.blases.slot(&it.mesh, posed_scale(placed, pose.as_ref())), *placed));
            self.poses.extend(pose.map(|it| (slot, it)));
            if std::mem::replace(&mut self.shown[slot], shown).is_some() {
                self.recent.insert(slot, self.frame);
            }
        }
        touched
    }

    /// Takes an instance out of the still tree.
    fn strike(&mut self, slot: usize) {
        let first = self.still.partition_point(|it| it.0 < slot);
        for (_, place) in self.still[first..].iter_mut().take_while(|it| it.0 == slot).filter(|it| it.1 != usize::MAX) {
            self.objects
                .write(std::mem::replace(place, usize::MAX), [Object { root: EMPTY_NODE, ..Zeroable::zeroed() }]);
            self.structures.iter_mut().for_each(|it| it[0].1 = false);
        }
    }

    /// Unless rays pass an instance: its BLAS, where that is, and the metres by which it may stray from what is drawn.
    fn met(&self, slot: usize) -> Option<(&GpuBlas, Affine3A, f32)> {
        let ((mesh, placed), pose) = (self.shown[slot]?, self.poses.get(&slot));
        let (blas, scale) = (self.blases.get(mesh)?, posed_scale(&placed, pose));
        let weights = pose.into_iter().flat_map(|it| &it.weights);
        let morphed: f32 =
            weights.filter_map(|(target, weight)| Some(blas.morphs.get(*target)? * weight.abs() * scale)).sum();
        (morphed <= MOST_MORPHED).then_some((blas, placed, blas.error * scale + morphed))
    }

    fn leaves(&self, slot: usize) -> impl Iterator<Item = Leaf> {
        self.met(slot).into_iter().flat_map(move |(blas, placed, _)| {
            blas.parts.iter().map(move |&Part { root, bounds, joint }| {
                let joint = joint.and_then(|it| self.poses.get(&slot)?.palette.get(usize::from(it)));
                Leaf { slot, placed: joint.map_or(placed, |it| placed * *it), root, bounds }
            })
        })
    }

    fn is_settled(&self, last_change: u64) -> bool {
        last_change == 0 || last_change + SETTLING < self.frame
    }

    /// If enough has changed, and none is on its way.
    fn begin_still(&mut self, eye: Vec3) {
        let is_far = (eye - self.origin).abs().max_element() > 2.0 * ORIGIN_STEP;
        let settled = || {
            let still = self.recent.iter().filter(|it| self.is_settled(*it.1));
            still.map(|it| self.met(*it.0).map_or(1, |it| it.0.parts.len())).sum::<usize>()
        };
        if self.next_still.is_some() || !(is_far || settled() >= LEAST_SETTLED) {
            return;
        }
        let outdated: FxHashSet<usize> =
            self.recent.iter().filter(|it| !self.is_settled(*it.1)).map(|it| *it.0).collect();
        let leaves: Vec<Leaf> =
            (0..self.shown.len()).filter(|it| !outdated.contains(it)).flat_map(|it| self.leaves(it)).collect();
        let (origin, has_ray_queries) =
            (if is_far { origin_near(eye) } else { self.origin }, self.structures.is_some());
        let tree = BUILDER.start(move || Tlas::new(&leaves, origin, has_ray_queries));
        self.next_still = Some(NextStill { tree, origin, outdated });
    }

    fn install_still(&mut self, mut tree: Tlas) -> Result {
        let NextStill { origin, outdated, .. } = self.next_still.take().expect("it was begun");
        self.origin = origin;
        self.recent.retain(|slot, _| outdated.contains(slot));
        tree.objects.iter_mut().filter(|it| outdated.contains(&(it.slot as usize))).for_each(|it| it.root = EMPTY_NODE);
        let root = self.replace_tree(0, &tree)?;
        self.blases.nodes.write(0, [root]);
        let first = self.trees[0][1].start;
        self.still = tree.by_slot.iter().map(|&it| (tree.objects[it].slot as usize, first + it)).collect();
        Ok(())
    }

    fn install_foliage(&mut self, tree: Option<Tlas>, part_slots: Vec<u32>) -> Result {
        if let Some(tree) = &tree {
            self.replace_tree(2, tree)?;
            self.foliage_parts = tree.objects.iter().map(|it| it.slot).collect();
        }
        if tree.is_some() || part_slots != self.part_slots {
            let owners = self.foliage_parts.iter().map(|&it| part_slots[it as usize]);
            self.written_owners.extend(self.trees[2][1].clone().zip(owners));
        }
        self.part_slots = part_slots;
        Ok(())
    }

    fn build_recent(&mut self, eye: Vec3) -> Result {
        let remoteness = |slot: usize| {
            let Leaf { placed, bounds, .. } = self.leaves(slot).next()?;
            let size = bounds.half_size().length() * greatest_scale(&placed);
            Some((placed.transform_point3(bounds.centre()).distance(eye) / size, slot))
        };
        let mut order: Vec<(f32, usize)> = self.recent.keys().filter_map(|&it| remoteness(it)).collect();
        let nearer = |a: &(f32, usize), b: &(f32, usize)| a.0.total_cmp(&b.0);
        if order.len() > MOST_RECENT {
            order.select_nth_unstable_by(MOST_RECENT, nearer);
            order.truncate(MOST_RECENT);
        }
        order.sort_by(nearer);
        let leaves: Vec<Leaf> = order.iter().flat_map(|it| self.leaves(it.1)).take(MOST_RECENT).collect();
        self.replace_tree(1, &Tlas::new(&leaves, self.origin, self.structures.is_some())).map(drop)
    }

    /// Returns its root.
    fn replace_tree(&mut self, which: usize, tree: &Tlas) -> Result<WideNode> {
        let [nodes, objects] = std::mem::take(&mut self.trees[which]);
        self.blases.nodes.ranges.free(nodes);
        self.objects.ranges.free(objects);
        let objects = self.objects.ranges.take(tree.objects.len())?;
        let placed = || objects.clone().zip(&tree.objects);
        self.objects.write(objects.start, placed().map(|(place, it)| Object { slot: place as u32, ..*it }));
        self.written_owners.extend(placed().filter(|_| which < 2).map(|(place, it)| (place, it.slot)));
        let (nodes, root) = self.blases.insert_nodes(&tree.nodes, objects.start)?;
        self.trees[which] = [nodes, objects];
        self.structures.iter_mut().for_each(|it| it[which].1 = false);
        Ok(root)
    }
}
