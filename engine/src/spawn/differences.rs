//! Finds what was done to members: they are placed again in a world of their own, and compared with that.

use legion::world::Allocate;
use legion::{Entity, EntityStore, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::apply::Round;
use super::spawner::{Group, Spawners};
use super::{Leftover, Override, components_of};
use crate::ecs::{Parent, Scene};
use crate::reflect::{self, ComponentInfo, Links, Registry, Writer, next_value, to_value};

#[derive(Default)]
pub(crate) struct Differences<'a> {
    /// Owners come before their members.
    order: Vec<Entity>,
    members: FxHashMap<Entity, (&'a dyn Group, usize)>,
    edits: FxHashMap<Entity, Override>,
    /// The entities that the overrides within prefabs were given.
    pub(crate) inherited: FxHashSet<Entity>,
}

impl Differences<'_> {
    pub(crate) fn members(&self) -> impl Iterator<Item = Entity> {
        self.order.iter().copied()
    }

    pub(crate) fn edited(&self) -> impl Iterator<Item = Entity> {
        self.members().filter(|&it| self.is_edited(it))
    }

    pub(super) fn is_edited(&self, member: Entity) -> bool {
        self.edits.contains_key(&member)
    }

    /// None for an entity that is no member.
    pub(crate) fn owner(&self, member: Entity) -> Option<Entity> {
        self.members.get(&member).map(|it| it.0.owner())
    }

    /// Likewise. It is empty for one that is unchanged.
    pub(crate) fn of(&self, member: Entity) -> Option<Override> {
        let &(group, index) = self.members.get(&member)?;
        Some(self.edits.get(&member).cloned().unwrap_or_else(|| Override::new(group.owner(), group.key(index))))
    }
}

/// A world, and the saved components of each of its archetypes.
struct Side<'a> {
    world: &'a World,
    registry: &'a Registry,
    kinds: FxHashMap<u32, Vec<&'a ComponentInfo>>,
    writer: Writer,
}

impl Side<'_> {
    fn write(&mut self, entity: Entity) -> reflect::Result<&[u8]> {
        self.writer.bytes.clear();
        let entry = self.world.entry_ref(entity).map_err(|why| why.to_string())?;
        let archetype = entry.archetype();
        let kinds = self.kinds.entry(archetype.index().0).or_insert_with(|| self.registry.within(archetype.layout()));
        let is_blank = |kind: &ComponentInfo| kind.is_blank.is_some_and(|it| it(&entry));
        match kinds.iter().any(|it| is_blank(it)) {
            true => {
                let kinds: Vec<&ComponentInfo> = kinds.iter().copied().filter(|it| !is_blank(it)).collect();
                components_of(self.world, entity, &kinds, &mut self.writer)
            }
            false => components_of(self.world, entity, kinds, &mut self.writer),
        }?;
        Ok(&self.writer.bytes)
    }
}

impl Scene {
    /// Of all that some roots have placed. A member that is not `wanted` counts as despawned.
    pub(crate) fn differences(
        &self,
        roots: &[Entity],
        wanted: &dyn Fn(Entity) -> bool,
    ) -> reflect::Result<Differences<'_>> {
        let (mut all, mut source, mut ids) = (Differences::default(), World::default(), Allocate::new());
        let registry = self.resources.get::<Registry>().expect("an update puts it back");
        let (mut owners, mut doomed) = (roots.to_vec(), FxHashSet::default());
        let is_there = |entity: Entity| wanted(entity) && self.is_placed_member(entity);
        while !owners.is_empty() {
            let mut round = Round::new(&mut source, &registry, &mut ids, &self.features.get::<Spawners>().files);
            for group in owners.into_iter().flat_map(|it| self.groups(it)) {
                group.rebuild(&mut round);
                all.members.extend(group.members().iter().enumerate().map(|(index, &it)| (it, (group, index))));
                all.inherited.extend(group.inherited());
            }
            round.redirect();
            doomed.extend(round.doomed);
            owners = round.placed.iter().copied().filter(|&it| is_there(it)).collect();
            all.order.append(&mut round.placed);
        }

        let mut sides = [&source, &self.world].map(|world| Side {
            world,
            registry: &registry,
            kinds: FxHashMap::default(),
            writer: Writer::default(),
        });
        Links::default().lend(|| {
            for &entity in &all.order {
                let (group, index) = all.members[&entity];
                let new = || Override::new(group.owner(), group.key(index));
                let edit = if is_there(entity) {
                    let mut edit = self
                        .compare(entity, group, &mut sides, &new)
                        .map_err(|why| format!("{}: {why}", group.key(index)))?;
                    if let Some(edit) = edit.as_mut().filter(|it| it.changes_primitive()) {
                        edit.slot = group.material_slot(index);
                    }
                    doomed.contains(&entity).then(|| edit.get_or_insert_with(new).despawned = Some(false));
                    edit
                } else {
                    // One that goes with its parent needs no override of its own.
                    let parent =
                        source.entry_ref(entity).ok().and_then(|it| Some(it.get_component::<Parent>().ok()?.0));
                    let follows = parent.is_some_and(|it| all.members.contains_key(&it) && !is_there(it));
                    let waits = wanted(entity) && self.world.contains(entity);
                    (!follows && !waits && !doomed.contains(&entity)).then(|| {
                        let mut edit = new();
                        edit.despawned = Some(true);
                        edit
                    })
                };
                all.edits.extend(edit.map(|it| (entity, it)));
            }
            Ok::<(), String>(())
        })?;
        Ok(all)
    }

    fn compare(
        &self,
        entity: Entity,
        group: &dyn Group,
        [source, live]: &mut [Side<'_>; 2],
        new: &dyn Fn() -> Override,
    ) -> reflect::Result<Option<Override>> {
        let (registry, source_world) = (live.registry, source.world);
        let entry = self.world.entry_ref(entity).map_err(|why| why.to_string())?;
        let leftovers = entry.get_component::<Leftover>().map_or(&[][..], |it| &it.0);
        let (mut before, mut after) = (source.write(entity)?, live.write(entity)?);
        let placed = source_world.entry_ref(entity).map_err(|why| why.to_string())?;
        let own = group.own_transform(&self.world, &entry, &placed);
        if before == after && leftovers.is_empty() && own.is_none() {
            return Ok(None);
        }
        let (before, mut after) = (next_value(&mut before)?, next_value(&mut after)?);
        if let (Some(own), rmpv::Value::Map(entries)) = (own, &mut after) {
            let transform = to_value(&own)?;
            entries.iter_mut().filter(|it| it.0.as_str() == Some("Transform")).for_each(|it| it.1 = transform.clone());
        }
        let mut edit = new();
        edit.record(&before, &after, registry)?;
        leftovers.iter().filter(|it| it.1).for_each(|it| edit.underlay(it.0.clone()));
        Ok((!edit.is_empty()).then_some(edit))
    }
}
