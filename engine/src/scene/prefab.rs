//! Scenes within scenes.

use legion::Entity;
use serde::{Deserialize, Serialize};

use super::Scene;
use crate::{Handle, SceneData, Watcher};

/// Places a scene file's entities under its own, once the file has loaded and again when it changes.
///
/// A saved scene names the file, and so holds nothing that was done to them. For copies that are saved in full, see
/// [`Scene::spawn_scene`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefab(pub Handle<SceneData>);

#[derive(Default)]
pub(super) struct Instances {
    /// By the slot of the prefab: its owner, its file, that one's revision, and what it made.
    all: Vec<Option<Instance>>,
    watcher: Watcher,
}

type Instance = (Entity, Handle<SceneData>, u64, Vec<Entity>);

impl Instances {
    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.all.iter().flatten().flat_map(|it| &it.3).copied()
    }
}

impl Scene {
    /// False if nothing had to be done.
    pub(super) fn place_prefabs(&mut self) -> bool {
        let mut outdated: Vec<usize> = self.prefabs.changed().map(|it| it.0).collect();
        self.prefabs.clear_marks();
        if !self.included.watcher.take().is_empty() {
            outdated.extend(0..self.included.all.len());
        }
        let mut any = false;
        for slot in outdated {
            self.included.all.resize(self.included.all.len().max(slot + 1), None);
            let now = self
                .prefabs
                .node(slot)
                .and_then(|node| Some((self.hierarchy.entity(node), self.prefabs.get(node)?.0.clone())));
            now.iter().for_each(|it| _ = self.included.watcher.watch(&it.1));
            let (now, old) = (now.map(|(owner, data)| (owner, data.revision(), data)), &mut self.included.all[slot]);
            if old.as_ref().map(|it| (it.0, it.2, &it.1)) == now.as_ref().map(|it| (it.0, it.1, &it.2)) {
                continue;
            }
            any = true;
            old.take().into_iter().flat_map(|it| it.3).for_each(|it| _ = self.world.remove(it));
            let Some((owner, revision, data)) = now else { continue };
            let decoded = self.decode(&data.read()).inspect_err(|why| log::error!("{why}"));
            let entities = decoded.map_or(Vec::new(), |it| self.add_batches(it.batches, Some(owner)));
            self.included.all[slot] = Some((owner, data, revision, entities));
        }
        any
    }
}
