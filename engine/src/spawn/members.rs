//! Keeps up the entities that models, prefabs and path displays place, and carries them through a reload.

use legion::{Entity, EntityStore, IntoQuery};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Override;
use super::apply::{Idle, Inherited, Round, park};
use super::lost::Reports;
use super::spawner::{Group, Outcome, Spawner, Spawners, Spawning};
use crate::ecs::{Parent, Scene};
use crate::reflect::{self, Registry};

impl Scene {
    /// Has a feature's state place members from now on, after those that were added before it.
    pub(crate) fn add_spawner<S: Spawner + Default>(&mut self) {
        let file = self.features.init::<S>().file();
        self.features.get_mut::<Spawners>().files.extend(file);
        self.features.get_mut::<Spawners>().all.push((|it| it.get::<S>(), |it| it.get_mut::<S>()));
    }

    pub(crate) fn spawners(&self) -> impl Iterator<Item = &dyn Spawner> {
        self.features.get::<Spawners>().all.iter().map(|it| it.0(&self.features))
    }

    /// Those of one entity that have been placed.
    pub(crate) fn groups(&self, owner: Entity) -> Vec<&dyn Group> {
        let mut all = Vec::new();
        self.spawners().for_each(|it| it.groups(owner, &mut all));
        all
    }

    /// Of the owners that are `wanted`, those that are no members of another such.
    pub(crate) fn roots(&self, wanted: impl Fn(Entity) -> bool) -> Vec<Entity> {
        let mut seen = FxHashSet::default();
        let mut owners: Vec<Entity> =
            self.spawners().flat_map(|it| it.owners(self)).filter(|&it| wanted(it) && seen.insert(it)).collect();
        owners.iter().flat_map(|&it| self.groups(it)).flat_map(Group::members).for_each(|it| _ = seen.remove(it));
        owners.retain(|it| seen.contains(it));
        owners
    }

    /// The root that each member lies under.
    #[doc(hidden)]
    pub fn roots_of_members(&self) -> FxHashMap<Entity, Entity> {
        let mut open: Vec<(Entity, Entity)> = self.roots(|_| true).into_iter().map(|it| (it, it)).collect();
        let mut roots = FxHashMap::default();
        while let Some((owner, root)) = open.pop() {
            let members = self.groups(owner).into_iter().flat_map(Group::members);
            open.extend(members.filter(|&&it| roots.insert(it, root).is_none()).map(|&it| (it, root)));
        }
        roots
    }

    /// One round, of as many as it takes until nothing is left to do.
    pub(crate) fn place_members(&mut self) {
        let mut spawners = self.features.take::<Spawners>();
        spawners.placed.iter().for_each(|&it| self.hierarchy.move_last(it));
        let (registry, mut outcome) = (self.resources.get_or_default::<Registry>(), Outcome::default());
        let mut round = Round::new(&mut self.world, &registry, &mut self.ids, &spawners.files);
        let spawning = Spawning { feed: &self.feed, hierarchy: &self.hierarchy, update: &self.update };
        spawners.all.iter().for_each(|it| outcome.has_changed |= it.1(&mut self.features).follow(spawning, &mut round));
        spawners.all.iter().for_each(|it| it.1(&mut self.features).place(spawning, &mut round, &mut outcome));
        spawners.placed = round.finish();
        drop(registry);

        let (has_placed, has_reloaded) =
            (outcome.has_placed || !spawners.placed.is_empty(), !outcome.reloaded.is_empty());
        spawners.placements += u64::from(has_placed);
        spawners.reloads += u64::from(has_reloaded);
        self.features.put(spawners);
        self.features.get_mut::<Reports>().is_due |= has_placed;
        has_reloaded.then(|| self.reload(&outcome.reloaded));
        (outcome.has_changed || has_placed || has_reloaded).then(|| self.repeat_phase());
    }

    fn reload(&mut self, owners: &[Entity]) {
        let members = self.roots_of_members();
        let stale: FxHashSet<Entity> = owners.iter().map(|it| *members.get(it).unwrap_or(it)).collect();
        if let Err(why) =
            self.lift(&self.roots(|_| true).into_iter().filter(|it| stale.contains(it)).collect::<Vec<Entity>>())
        {
            log::error!("a file that has changed is not placed again, as edits would be lost: {why}");
        }
    }

    /// Turns all that some roots have placed into overrides, as a save and a load would, but on the same entities.
    pub(crate) fn lift(&mut self, roots: &[Entity]) -> reflect::Result<()> {
        let differences = self.differences(roots, &|_| true)?;
        // Those that hold something of the world's own matter even if they are unchanged.
        let mut anchors = FxHashSet::default();
        let mut children = <(Entity, &Parent, Option<&Inherited>)>::query();
        let own = children.iter(&self.world).filter(|it| it.2.is_none() && differences.owner(*it.0).is_none());
        for start in own.map(|it| it.1.0).chain(differences.edited()) {
            _ = std::iter::successors(Some(start), |&it| differences.owner(it)).all(|it| anchors.insert(it));
        }
        let is_needed = |it: &Entity| differences.is_edited(*it) || self.is_placed_member(*it);
        let members = differences.members().filter(is_needed);
        let overrides: Vec<(Entity, Override)> = members.filter_map(|it| Some((it, differences.of(it)?))).collect();
        let (members, inherited): (Vec<Entity>, _) = (differences.members().collect(), differences.inherited);

        let registry = self.resources.get_or_default::<Registry>();
        for entity in inherited {
            // One that has become a member has lost this mark.
            if self.world.entry_ref(entity).is_ok_and(|it| it.get_component::<Inherited>().is_ok()) {
                self.world.remove(entity);
            }
        }
        for (entity, edit) in overrides {
            park(&mut self.world, entity, edit, &registry);
            self.world
                .entry(entity)
                .filter(|_| !anchors.contains(&entity))
                .into_iter()
                .for_each(|mut it| it.add_component(Idle));
        }
        let spawners = self.features.get::<Spawners>().all.clone();
        for (owner, is_root) in members.into_iter().map(|it| (it, false)).chain(roots.iter().map(|&it| (it, true))) {
            spawners.iter().for_each(|it| it.1(&mut self.features).release(&mut self.world, owner, is_root));
        }
        Ok(())
    }

    /// Whether a member is there, and not waiting with an override.
    pub(crate) fn is_placed_member(&self, entity: Entity) -> bool {
        self.world.entry_ref(entity).is_ok_and(|it| it.get_component::<Override>().is_err())
    }
}
