//! What a feature that places members has to provide, as models, prefabs and path displays do.

use std::collections::BTreeSet;

use legion::world::EntryRef;
use legion::{Entity, World};

use super::NodeKey;
use super::apply::{Placer, Round};
use super::status::LoadStatus;
use crate::base::TypeMap;
use crate::ecs::{ChangeFeed, Hierarchy, Scene, Transform, Update};
use crate::reflect::AnyAsset;

/// The members that one thing has placed.
pub(crate) trait Group {
    fn owner(&self) -> Entity;

    fn placer(&self) -> Placer;

    /// Some may have been despawned.
    fn members(&self) -> &[Entity];

    fn key(&self, member: usize) -> NodeKey;

    /// Places the same entities in another world, as a load would.
    fn rebuild(&self, round: &mut Round<'_>);

    /// The entities that the overrides in its file were given.
    fn inherited(&self) -> &[Entity] {
        &[]
    }

    /// Whether something else writes a member's transform, as a pose does. If so, it gives the transform without that.
    /// `placed` is the same member as it was placed.
    fn own_transform(&self, _world: &World, _member: &EntryRef<'_>, _placed: &EntryRef<'_>) -> Option<Transform> {
        None
    }

    /// The name of a member's material slot, if it is a primitive.
    fn material_slot(&self, _member: usize) -> Option<String> {
        None
    }
}

/// The state of a feature that places groups.
pub(crate) trait Spawner: 'static {
    /// What its groups are known by, and the file that an entity has it place. None if it places no files.
    fn file(&self) -> Option<PlacedFile> {
        None
    }

    /// Whether an owner's members are gone only for a while, so that their overrides are not lost.
    fn is_away(&self, _owner: &EntryRef<'_>, _: Placer) -> bool {
        false
    }

    /// Each entity that has its component, in the order of their slots.
    fn owners(&self, scene: &Scene) -> Vec<Entity>;

    /// Adds those of one entity that have been placed.
    fn groups<'a>(&'a self, owner: Entity, all: &mut Vec<&'a dyn Group>);

    /// Takes up the components that came, went or changed, before any spawner places. False if none did.
    fn follow(&mut self, _: Spawning<'_>, _: &mut Round<'_>) -> bool {
        false
    }

    /// Places what is ready.
    fn place(&mut self, spawning: Spawning<'_>, round: &mut Round<'_>, outcome: &mut Outcome);

    /// Lets go of an owner's members without despawning them. If it keeps its component, that is placed again.
    fn release(&mut self, world: &mut World, owner: Entity, keeps_component: bool);

    /// The entities whose components are still to be placed.
    fn unplaced(&self, _: &Scene) -> Vec<Entity> {
        Vec::new()
    }

    /// Adds what has failed.
    fn report(&self, _: &mut LoadStatus) {}

    /// Adds a line for each edit that it keeps and cannot apply, other than overrides.
    fn lost_edits(&self, _: &Scene, _: &mut BTreeSet<String>) {}

    /// Drops those.
    fn discard_lost_edits(&self, _: &mut World) {}
}

/// See [`Spawner::file`].
pub(crate) type PlacedFile = (Placer, fn(&EntryRef<'_>) -> Option<AnyAsset>);

/// What a spawner may read.
#[derive(Clone, Copy)]
pub(crate) struct Spawning<'a> {
    pub(crate) feed: &'a ChangeFeed,
    pub(crate) hierarchy: &'a Hierarchy,
    pub(crate) update: &'a Update,
}

/// What one round has done.
#[derive(Default)]
pub(crate) struct Outcome {
    /// Whether the world has changed at all, and whether a file's entities have come.
    pub(crate) has_changed: bool,
    pub(crate) has_placed: bool,
    /// The owners whose files have changed, and that have to give up their members first.
    pub(crate) reloaded: Vec<Entity>,
}

/// Finds a spawner among a scene's features.
type Access = (fn(&TypeMap) -> &dyn Spawner, fn(&mut TypeMap) -> &mut dyn Spawner);

#[derive(Default)]
pub(crate) struct Spawners {
    pub(crate) all: Vec<Access>,
    pub(super) files: Vec<PlacedFile>,
    /// By the last round.
    pub(super) placed: Vec<Entity>,
    /// The rounds so far that have placed anything, and that have reloaded anything.
    pub(crate) placements: u64,
    pub(crate) reloads: u64,
}
