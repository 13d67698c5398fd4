//! Finds the layers that no import can: those of meshes from different files or made in code, such as a body and the clothes
//! that a game puts on it.
//!
//! Every so many frames, the instances that have appeared or moved are handed to the [search], which runs on the loaders'
//! threads and answers with new forms of meshes.

mod placement;
mod search;

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use fixedbitset::FixedBitSet;
use placement::Placed;
use rustc_hash::FxHashMap;
use search::{Form, Member, News, Search};

use crate::asset::{Handle, Watcher, WeakHandle, in_background};
use crate::ecs::{Scene, SlotChanges, SlotReader};
use crate::graphics::{Mesh, MeshInstance, new_family};

/// From one search to the next, unless it is waited for: if instances have appeared, and if they have only moved.
const PAUSE_FRAMES: [usize; 2] = [8, 60];
/// The second pause grows by a frame for so many instances that the last search was handed.
const INSTANCES_PER_FRAME: usize = 256;
/// A frame gathers no more of those that are new.
const INSTANCES_AT_ONCE: usize = 2048;

/// What a renderer keeps in order to draw each mesh in a form that stays on its side of the others.
#[derive(Default)]
#[doc(hidden)]
pub struct Layering {
    watcher: Watcher,
    reader: SlotReader,
    /// By the ids of the meshes that have had an instance.
    known: FxHashMap<u64, Known>,
    /// That of the first layer; and whether any has had another. Until then there is nothing to compare.
    first_family: Option<u64>,
    is_mixed: bool,
    /// The slots of the instances that the search holds.
    held: FixedBitSet,
    /// Those that it has yet to be told of; and whether they are being gathered over several frames.
    backlog: FixedBitSet,
    is_catching_up: bool,
    /// Those that have been filled or overwritten since the last search.
    new_slots: FixedBitSet,
    news: News,
    /// Whether instances have appeared since the last search, and whether any have moved.
    has_new: bool,
    has_moved: bool,
    searches: usize,
    idle_frames: usize,
    extra_pause: usize,
    /// It is away while a job has it.
    search: Search,
    job: Option<Receiver<(Search, Vec<Form>)>>,
}

struct Known {
    handle: WeakHandle<Mesh>,
    revision: u64,
    /// Only a mesh with levels of detail can be a layer.
    is_layer: bool,
    form: Option<Arc<Mesh>>,
}

impl Layering {
    /// The mesh as it is to be drawn.
    pub fn form(&self, mesh: &Handle<Mesh>) -> Arc<Mesh> {
        let known = self.known.get(&mesh.id()).filter(|it| it.revision == mesh.revision());
        known.and_then(|it| it.form.clone()).unwrap_or_else(|| mesh.snapshot())
    }

    /// Returns the ids of the meshes that have a new form. Unless it `waits`, those come some frames after their instances.
    pub fn update(&mut self, scene: &Scene, instances: &SlotChanges<'_, MeshInstance>, waits: bool) -> Vec<u64> {
        for id in self.watcher.take() {
            let Some(old) = self.known.remove(&id) else { continue };
            self.news.meshes.extend(old.is_layer.then_some((id, None)));
            if old.handle.upgrade().is_some_and(|it| self.learn(&it) && !old.is_layer) {
                // The search holds none of its instances.
                (self.reader, self.has_new) = (SlotReader::default(), true);
            }
            self.has_new |= old.is_layer;
        }
        for instance in instances.changed().1.filter_map(|it| instances.value(it)) {
            self.has_new |= self.learn(&instance.mesh);
        }
        if !self.is_mixed {
            self.search.take_meshes(&mut self.news);
            return Vec::new();
        }
        self.has_moved |= instances.moved().0 > 0;
        self.idle_frames = self.idle_frames.saturating_add(1);
        let mut reformed = self.collect(waits);
        let is_due = waits
            || self.idle_frames >= if self.has_new { PAUSE_FRAMES[0] } else { PAUSE_FRAMES[1] + self.extra_pause };
        if self.is_catching_up && !waits && !self.backlog.is_clear() {
            self.gather(scene, instances, INSTANCES_AT_ONCE);
        } else if self.job.is_none() && is_due && (self.has_new || self.has_moved || self.search.has_unsettled()) {
            self.start(scene, waits);
            reformed.extend(self.collect(waits));
        }
        reformed
    }

    /// Whether it may be a layer.
    fn learn(&mut self, handle: &Handle<Mesh>) -> bool {
        let known = self.known.entry(handle.id()).or_insert_with(|| {
            let (weak, revision, mesh) = (self.watcher.watch(handle), handle.revision(), handle.snapshot());
            let is_layer = !mesh.lods().is_empty();
            if is_layer {
                let family = mesh.family().unwrap_or_else(new_family);
                self.is_mixed |= *self.first_family.get_or_insert(family) != family;
                self.news.meshes.push((handle.id(), Some(Member::new(mesh, revision, family))));
            }
            Known { handle: weak, revision, is_layer, form: None }
        });
        known.is_layer
    }

    fn start(&mut self, scene: &Scene, waits: bool) {
        let mut reader = std::mem::take(&mut self.reader);
        let instances = scene.feed.of::<MeshInstance>().read_with_moves(&mut reader, &scene.hierarchy);
        if instances.is_reset() {
            self.backlog.union_with(&self.held);
        }
        self.backlog.grow(instances.slots());
        instances.all_changed().for_each(|it| self.new_slots.grow_and_insert(it.0));
        self.backlog.union_with(&self.new_slots);
        for slot in instances.moved().1.chain(instances.posed()).filter(|&it| self.held.contains(it)) {
            self.backlog.insert(slot);
        }
        // Those that move must be seen in one frame. If they are among many that are new, they will be the next time.
        self.is_catching_up = !self.is_catching_up && !waits && instances.changed().0 > INSTANCES_AT_ONCE;
        self.gather(scene, &instances, if self.is_catching_up { INSTANCES_AT_ONCE } else { usize::MAX });
        self.reader = reader;
        if self.is_catching_up {
            return;
        }
        self.new_slots.clear();
        // Pauses differ, or of scenes that are drawn in turn the same one would be searched each time.
        self.searches += 1;
        (self.idle_frames, self.has_new, self.has_moved) = (self.searches % 2, false, false);
        self.extra_pause = self.news.instances.len() / INSTANCES_PER_FRAME;
        if self.news.instances.is_empty() && self.news.meshes.is_empty() && !self.search.has_unsettled() {
            return;
        }
        let ((sender, receiver), mut search, news) =
            (mpsc::channel(), std::mem::take(&mut self.search), std::mem::take(&mut self.news));
        in_background(move || {
            let forms = search.run(news, waits);
            _ = sender.send((search, forms));
        });
        self.job = Some(receiver);
    }

    /// Notes how at most so many slots of the backlog are now.
    fn gather(&mut self, scene: &Scene, instances: &SlotChanges<'_, MeshInstance>, most: usize) {
        let (slots, poses): (Vec<usize>, _) = (self.backlog.ones().take(most).collect(), scene.skin_poses());
        self.held.grow(self.backlog.len());
        for slot in slots {
            let instance = (slot < instances.slots()).then(|| instances.value(slot)).flatten();
            let layer = instance.filter(|it| self.learn(&it.mesh));
            if layer.is_some() || self.held.contains(slot) {
                let placed = layer.map(|it| {
                    Placed::new(&it.mesh, instances.transform(slot), poses.get(slot), self.new_slots.contains(slot))
                });
                self.news.instances.push((slot, placed));
            }
            self.held.set(slot, layer.is_some());
            self.backlog.remove(slot);
        }
    }

    fn collect(&mut self, waits: bool) -> Vec<u64> {
        let done = self.job.as_ref().and_then(|it| if waits { it.recv().ok() } else { it.try_recv().ok() });
        let Some((search, forms)) = done else { return Vec::new() };
        (self.search, self.job) = (search, None);
        let adopt = |Form { id, revision, mesh }: Form| {
            self.known.get_mut(&id).filter(|it| it.revision == revision)?.form = Some(mesh);
            Some(id)
        };
        forms.into_iter().filter_map(adopt).collect()
    }
}

crate::impl_debug!(Layering);
