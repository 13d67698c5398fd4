//! What a step of undo is made of.

use legion::Entity;

use super::snapshot::Snapshot;
use crate::asset::{Handle, Remembered};
use crate::base::Result;
use crate::ecs::Scene;
use crate::graphics::Environment;

pub(super) trait Swap {
    /// Exchanges the state that it holds with the scene's. If it fails, nothing has changed.
    fn run(&mut self, scene: &mut Scene) -> Result<()>;
}

/// What a swap covers. While a value is dragged, only the first swap of each is needed.
#[derive(Clone, PartialEq)]
pub(super) enum Scope {
    Component(Vec<Entity>, &'static str),
    Trees(Vec<Entity>),
    Asset(u64),
    Environment,
}

pub(super) struct ComponentSwap {
    entities: Vec<Entity>,
    name: &'static str,
    state: Snapshot,
}

impl ComponentSwap {
    pub(super) fn new(scene: &Scene, entities: &[Entity], name: &'static str) -> Result<Self> {
        Ok(Self { entities: entities.to_vec(), name, state: Snapshot::of_component(scene, entities, name)? })
    }
}

impl Swap for ComponentSwap {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        let now = Snapshot::of_component(scene, &self.entities, self.name)?;
        self.state.put_component(self.name, scene)?;
        self.state = now;
        Ok(())
    }
}

/// Entities with all under them, which may come and go.
pub(super) struct TreeSwap {
    tops: Vec<Entity>,
    state: Snapshot,
}

impl TreeSwap {
    pub(super) fn new(scene: &mut Scene, tops: &[Entity]) -> Result<Self> {
        scene.place_all();
        Ok(Self { tops: tops.to_vec(), state: Snapshot::of_trees(scene, &scene.whole_trees(tops.iter().copied()))? })
    }

    /// Of entities that are new.
    pub(super) fn absent(tops: &[Entity]) -> Self {
        Self { tops: tops.to_vec(), state: Snapshot::default() }
    }
}

impl Swap for TreeSwap {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        scene.place_all();
        let now =
            Snapshot::of_trees(scene, &scene.whole_trees(self.tops.iter().copied().chain(self.state.entities())))?;
        self.state.replace(&now, scene)?;
        self.state = now;
        Ok(())
    }
}

pub(super) struct AssetSwap<T> {
    handle: Handle<T>,
    state: Remembered<T>,
}

impl<T> AssetSwap<T> {
    pub(super) fn new(handle: &Handle<T>) -> Self {
        Self { handle: handle.clone(), state: handle.remember() }
    }
}

impl<T> Swap for AssetSwap<T> {
    fn run(&mut self, _: &mut Scene) -> Result<()> {
        self.handle.put_back(&std::mem::replace(&mut self.state, self.handle.remember()));
        Ok(())
    }
}

impl Swap for Environment {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        std::mem::swap(self, &mut scene.environment());
        Ok(())
    }
}
