//! The BVH that live GI's rays walk, kept up to date by what changed.
//!
//! Each mesh has a [`Blas`]. One [`Tlas`] holds the instances that stand still, and is built on a worker. An instance that
//! changes is struck from that, and joins a small second one that is built again at once. So still objects cost a frame nothing.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use rustc_hash::FxHashSet;
use scoria_engine::{Aabb, Mesh, MeshInstance, Scene, SceneReader};
use scoria_vk::{BufferHandle, Device, Graph};

use super::blas::{self, Blas};
use super::tlas::{Leaf, Tlas};
use crate::error::Result;
use crate::render::common::{Heap, Pending, Resident, Table, Worker};
use crate::render::gpu_scene::{FrameContext, RenderFeature, register_feature};
use crate::render::shaders::{BvhBuffers, NONE, Object, Triangle, TriangleUvs, WideNode};

static BUILDER: Worker = Worker::new("scoria-bvh");

/// A frame builds BLASes of so many triangles itself, so that a wall which is edited is never missing; and uploads so many.
const TRIANGLES_AT_ONCE: usize = 4096;
const TRIANGLES_UPLOADED: usize = 1 << 15;
/// The second tree has at most so many instances: those that look largest.
const MOST_RECENT: usize = 1024;
/// An instance counts as still after so many frames, and the first tree is built again once so many have become so.
const SETTLING: u64 = 30;
const LEAST_SETTLED: usize = 64;
/// The origin follows the eye by such steps, in metres.
const ORIGIN_STEP: f32 = 1024.0;
/// The first node is a copy of the still tree's root. The second has no children.
const EMPTY_NODE: u32 = 1;

/// None while no camera has live GI.
pub(crate) struct LiveBvh(Option<Trees>);

register_feature!(LiveBvh);

/// In the frame being built.
pub(super) struct BvhHandles {
    nodes: BufferHandle<WideNode>,
    triangles: BufferHandle<Triangle>,
    objects: BufferHandle<Object>,
    second_root: u32,
    pub(super) uvs: BufferHandle<TriangleUvs>,
    /// See `shaders/gi/live/gather.comp.glsl`.
    pub(super) strays: BufferHandle<u32>,
    pub(super) stray_count: u32,
    pub(super) origin: Vec3,
}

struct Trees {
    reader: SceneReader,
    meshes: Resident<Mesh, Option<GpuBlas>>,
    /// By the slots of meshes.
    building: BTreeMap<usize, Pending<Option<Blas>>>,
    nodes: Heap<WideNode>,
    triangles: Heap<Triangle>,
    uvs: Table<TriangleUvs>,
    objects: Heap<Object>,
    strays: Table<u32>,
    /// By slot.
    instances: Vec<Tracked>,
    /// The slots that the still tree lacks, each with the frame of its last change, or zero if it has never moved.
    recent: BTreeMap<usize, u64>,
    /// The still tree and the second: their nodes and their objects.
    trees: [[Range<usize>; 2]; 2],
    next_still: Option<NextStill>,
    origin: Vec3,
    frame: u64,
    handles: Option<BvhHandles>,
}

struct GpuBlas {
    mesh: usize,
    nodes: Range<usize>,
    triangles: Range<usize>,
    bounds: Aabb,
    error: f32,
}

#[derive(Clone, Copy, Default)]
struct Tracked {
    /// The slot of its mesh, and where it is.
    shown: Option<(usize, Affine3A)>,
    /// Its place among the objects, if the still tree has it.
    object: Option<usize>,
}

struct NextStill {
    tree: Pending<Tlas>,
    origin: Vec3,
    /// The slots that have changed since it was begun.
    outdated: FxHashSet<usize>,
}

impl RenderFeature for LiveBvh {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(None))
    }
}

impl LiveBvh {
    pub(crate) fn update(&mut self, frame: &mut FrameContext<'_>) -> Result {
        let Some(camera) = frame.cameras.iter().rfind(|it| it.effects.live_gi) else {
            self.0 = None;
            return Ok(());
        };
        let trees = self.0.take().map_or_else(|| Trees::new(frame.graph.device(), camera.view.eye), Ok)?;
        self.0.insert(trees).update(frame.graph, frame.scene, camera.view.eye, frame.settings.wait_for_streaming)
    }

    pub(super) fn handles(&self) -> &BvhHandles {
        self.0.as_ref().and_then(|it| it.handles.as_ref()).expect("it is updated first")
    }
}

impl BvhHandles {
    pub(super) fn buffers(&self) -> BvhBuffers<'_> {
        let Self { nodes, triangles, objects, second_root, .. } = self;
        BvhBuffers { nodes, triangles, objects, object_count: 1, second_root: *second_root }
    }
}

fn origin_near(eye: Vec3) -> Vec3 {
    (eye / ORIGIN_STEP).round() * ORIGIN_STEP
}

fn greatest_scale(placed: &Affine3A) -> f32 {
    placed.x_axis.length().max(placed.y_axis.length()).max(placed.z_axis.length())
}

impl Trees {
    fn new(device: &Arc<Device>, eye: Vec3) -> Result<Self> {
        let (mut reader, mut nodes) = (SceneReader::default(), Heap::new(device, "BVH nodes")?);
        reader.watch::<MeshInstance>();
        nodes.ranges.take(2)?;
        nodes.write(EMPTY_NODE as usize, [WideNode::zeroed()]);
        Ok(Self {
            reader,
            meshes: Resident::new(),
            building: BTreeMap::new(),
            nodes,
            triangles: Heap::new(device, "BVH triangles")?,
            uvs: Table::new(device, "BVH UVs")?,
            objects: Heap::new(device, "BVH objects")?,
            strays: Table::new(device, "BVH errors")?,
            instances: Vec::new(),
            recent: BTreeMap::new(),
            trees: Default::default(),
            next_still: None,
            origin: origin_near(eye),
            frame: 0,
            handles: None,
        })
    }

    fn update(&mut self, graph: &mut Graph, scene: &Scene, eye: Vec3, waits: bool) -> Result {
        self.frame += 1;
        let mut touched = self.follow(scene);
        let (renewed, uvs) = self.update_meshes(waits)?;
        if !renewed.is_empty() {
            let uses = |it: &Tracked| it.shown.is_some_and(|it| renewed.contains(&it.0));
            touched.extend((0..self.instances.len()).filter(|&it| uses(&self.instances[it])));
            touched.sort_unstable();
            touched.dedup();
        }
        for &slot in &touched {
            self.recent.entry(slot).or_insert(0);
            self.next_still.iter_mut().for_each(|it| _ = it.outdated.insert(slot));
        }
        self.begin_still(eye);
        let next = self.next_still.as_mut().and_then(|it| it.tree.take(waits));
        let is_new = next.is_some();
        match next {
            Some(tree) => self.install_still(tree)?,
            None if self.frame == 1 => _ = self.nodes.write(0, [WideNode::zeroed()]),
            None => {
                for object in touched.iter().filter_map(|&it| self.instances.get_mut(it)?.object.take()) {
                    self.objects.write(object, [Object { root: EMPTY_NODE, ..Zeroable::zeroed() }]);
                }
            }
        }
        if is_new || !touched.is_empty() {
            self.build_recent(eye)?;
        }
        touched.retain(|&it| it < self.instances.len());
        let stray = |slot: usize| {
            let (mesh, placed) = self.instances[slot].shown?;
            Some(self.meshes.get(mesh)?.as_ref()?.error * greatest_scale(&placed))
        };
        let strays = touched.iter().map(|&it| (it, stray(it).unwrap_or(0.0).to_bits()));
        self.handles = Some(BvhHandles {
            strays: self.strays.update(graph, self.instances.len(), touched.len(), strays)?,
            stray_count: self.instances.len() as u32,
            nodes: self.nodes.update(graph)?,
            triangles: self.triangles.update(graph)?,
            objects: self.objects.update(graph)?,
            uvs: self.uvs.update(graph, self.triangles.ranges.end(), uvs.len(), uvs.into_iter())?,
            second_root: self.trees[1][0].clone().next().map_or(NONE, |it| it as u32),
            origin: self.origin,
        });
        Ok(())
    }

    /// Returns the slots that have changed, gone or moved.
    fn follow(&mut self, scene: &Scene) -> Vec<usize> {
        let (instances, poses) = (self.reader.read(scene).of::<MeshInstance>(), scene.skin_poses());
        let mut touched: Vec<usize> = instances.changed_or_moved().1.collect();
        self.instances.resize(self.instances.len().max(instances.slots()), Tracked::default());
        for &slot in &touched {
            let shown = instances
                .get(slot)
                .filter(|it| poses.get(slot).is_none() || it.0.mesh.read().deformable().joints.is_empty());
            let shown = shown.map(|it| (self.meshes.slot(&it.0.mesh), *it.1));
            if std::mem::replace(&mut self.instances[slot].shown, shown).is_some() {
                self.recent.insert(slot, self.frame);
            }
        }
        // Their entries stay until the still tree has let go of them.
        let gone = (instances.slots()..self.instances.len()).filter(|&it| self.instances[it].shown.take().is_some());
        touched.extend(gone);
        touched
    }

    /// Returns the slots of the meshes whose BLAS has come or gone, and the UVs to write.
    fn update_meshes(&mut self, waits: bool) -> Result<(FxHashSet<usize>, Vec<(usize, TriangleUvs)>)> {
        let (mut renewed, mut uvs) = (FxHashSet::default(), Vec::new());
        let stale = self.meshes.take_stale(|old| {
            let Some(GpuBlas { mesh, nodes, triangles, .. }) = old else { return };
            renewed.insert(mesh);
            self.nodes.ranges.free(nodes);
            self.triangles.ranges.free(triangles);
        });
        let mut scales: BTreeMap<usize, f32> = stale.iter().map(|it| (it.0, 0.0)).collect();
        for (mesh, placed) in self.instances.iter().take_while(|_| !stale.is_empty()).filter_map(|it| it.shown) {
            scales.entry(mesh).and_modify(|it| *it = it.max(greatest_scale(&placed)));
        }
        let mut room = TRIANGLES_AT_ONCE;
        for (slot, mesh) in stale {
            let (mesh, scale) = (mesh.snapshot(), if scales[&slot] > 0.0 { scales[&slot] } else { 1.0 });
            let left = room.checked_sub(blas::level(&mesh, scale).0.len() / 3);
            let build = move || (Blas::new(&mesh, scale), mesh.release()).0;
            self.building.insert(slot, if left.is_some() { Pending::ready(build()) } else { BUILDER.start(build) });
            (*self.meshes.copy(slot), room) = (Some(None), left.unwrap_or(room));
        }
        for (mesh, mut pending) in std::mem::take(&mut self.building) {
            if self.meshes.get(mesh).is_none() {
                continue;
            }
            let Some(built) = (waits || uvs.len() < TRIANGLES_UPLOADED).then(|| pending.take(waits)).flatten() else {
                self.building.insert(mesh, pending);
                continue;
            };
            let Some(Blas { nodes, triangles: own, uvs: own_uvs, bounds, error }) = built else { continue };
            let triangles = self.triangles.ranges.take(own.len())?;
            let numbered = own.into_iter().zip(triangles.start as u32..).map(|(it, number)| Triangle { number, ..it });
            self.triangles.write(triangles.start, numbered);
            uvs.extend(triangles.clone().zip(own_uvs));
            let nodes = self.insert_nodes(&nodes, triangles.start)?.0;
            *self.meshes.copy(mesh) = Some(Some(GpuBlas { mesh, nodes, triangles, bounds, error }));
            renewed.insert(mesh);
        }
        Ok((renewed, uvs))
    }

    /// Returns their place, and their root as it lies there.
    fn insert_nodes(&mut self, nodes: &[WideNode], first_leaf: usize) -> Result<(Range<usize>, WideNode)> {
        let range = self.nodes.ranges.take(nodes.len())?;
        let moved = |it: &WideNode| WideNode {
            first_child: it.first_child + range.start as u32,
            first_leaf: it.first_leaf + first_leaf as u32,
            ..*it
        };
        self.nodes.write(range.start, nodes.iter().map(moved));
        let root = nodes.first().map_or(WideNode::zeroed(), moved);
        Ok((range, root))
    }

    fn leaf(&self, slot: usize) -> Option<Leaf> {
        let (mesh, placed) = self.instances[slot].shown?;
        let GpuBlas { nodes, bounds, .. } = self.meshes.get(mesh)?.as_ref()?;
        Some(Leaf { slot, placed, root: nodes.start as u32, bounds: *bounds })
    }

    fn is_settled(&self, last_change: u64) -> bool {
        last_change == 0 || last_change + SETTLING < self.frame
    }

    /// If enough has changed, and none is on its way.
    fn begin_still(&mut self, eye: Vec3) {
        let is_far = (eye - self.origin).abs().max_element() > 2.0 * ORIGIN_STEP;
        let settled = || self.recent.values().filter(|&&it| self.is_settled(it)).count();
        if self.next_still.is_some() || !(is_far || settled() >= LEAST_SETTLED) {
            return;
        }
        let outdated: FxHashSet<usize> =
            self.recent.iter().filter(|it| !self.is_settled(*it.1)).map(|it| *it.0).collect();
        let leaves: Vec<Leaf> =
            (0..self.instances.len()).filter(|it| !outdated.contains(it)).filter_map(|it| self.leaf(it)).collect();
        let origin = if is_far { origin_near(eye) } else { self.origin };
        self.next_still = Some(NextStill { tree: BUILDER.start(move || Tlas::new(&leaves, origin)), origin, outdated });
    }

    fn install_still(&mut self, mut tree: Tlas) -> Result {
        let NextStill { origin, outdated, .. } = self.next_still.take().expect("it was begun");
        self.origin = origin;
        self.recent.retain(|slot, _| outdated.contains(slot));
        tree.objects.iter_mut().filter(|it| outdated.contains(&(it.slot as usize))).for_each(|it| it.root = EMPTY_NODE);
        let root = self.replace_tree(0, &tree)?;
        self.nodes.write(0, [root]);
        self.instances.iter_mut().for_each(|it| it.object = None);
        for (place, object) in self.trees[0][1].clone().zip(&tree.objects).filter(|it| it.1.root != EMPTY_NODE) {
            self.instances[object.slot as usize].object = Some(place);
        }
        Ok(())
    }

    fn build_recent(&mut self, eye: Vec3) -> Result {
        let mut leaves: Vec<Leaf> = self.recent.keys().filter_map(|&it| self.leaf(it)).collect();
        if leaves.len() > MOST_RECENT {
            let remoteness = |it: &Leaf| {
                it.placed.transform_point3(it.bounds.centre()).distance(eye)
                    / (it.bounds.half_size().length() * greatest_scale(&it.placed))
            };
            let mut order: Vec<(f32, Leaf)> = leaves.iter().map(|it| (remoteness(it), *it)).collect();
            order.select_nth_unstable_by(MOST_RECENT, |a, b| a.0.total_cmp(&b.0));
            leaves = order[..MOST_RECENT].iter().map(|it| it.1).collect();
        }
        self.replace_tree(1, &Tlas::new(&leaves, self.origin)).map(drop)
    }

    /// Returns its root.
    fn replace_tree(&mut self, which: usize, tree: &Tlas) -> Result<WideNode> {
        let [nodes, objects] = std::mem::take(&mut self.trees[which]);
        self.nodes.ranges.free(nodes);
        self.objects.ranges.free(objects);
        let objects = self.objects.insert(tree.objects.clone())?;
        let (nodes, root) = self.insert_nodes(&tree.nodes, objects.start)?;
        self.trees[which] = [nodes, objects];
        Ok(root)
    }
}
