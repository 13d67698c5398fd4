//! What a step of undo is made of.

use std::any::Any;

use legion::Entity;

use super::refusal;
use super::snapshot::Snapshot;
use crate::asset::{Handle, Remembered};
use crate::base::Result;
use crate::ecs::Scene;
use crate::graphics::{Environment, Material};
use crate::reflect::{Links, to_value};
use crate::spawn::Patch;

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

impl<T: Clone + 'static> Swap for AssetSwap<T> {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        // A model or a prefab that was read again has new parts, which have taken over the edits of the old ones.
        if let Some((file, part)) = scene.successor(self.handle.id()) {
            let (now, Remembered { value: next, is_edited, .. }) = (self.handle.snapshot(), &self.state);
            match (part.handle::<Material>(), [&now, next].map(|it| (&**it as &dyn Any).downcast_ref())) {
                (Some(material), [Some(now), Some(next)]) if *is_edited => repeat(now, next, material)?,
                (Some(material), _) => material.set(file.ledger().original(material)),
                _ => part.get::<Handle<T>>().into_iter().for_each(|it| it.set(T::clone(next))),
            }
            (!is_edited).then(|| part.mark_unedited());
        }
        self.handle.put_back(&std::mem::replace(&mut self.state, self.handle.remember()));
        Ok(())
    }
}

/// Makes in a material the change from `old` to `new`.
fn repeat(old: &Material, new: &Material, material: &Handle<Material>) -> Result<()> {
    let patch = Links::default().lend(|| Patch::between(&to_value(old)?, &to_value(new)?));
    patch.and_then(|it| it.change(material)).map(drop).map_err(refusal)
}

impl Swap for Environment {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        std::mem::swap(self, &mut scene.environment());
        Ok(())
    }
}
