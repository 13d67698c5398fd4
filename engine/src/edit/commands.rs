//! What can be done to entities and assets.

use glam::Affine3A;
use legion::storage::{Component, ComponentTypeId};
use legion::{Entity, EntityStore};
use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::refusal;
use super::snapshot::Snapshot;
use super::swaps::{AssetSwap, ComponentSwap, Scope, Swap, TreeSwap};
use super::undo::{Step, Touched};
use crate::asset::Handle;
use crate::base::{Error, Result, unknown};
use crate::ecs::{Bundle, Parent, Scene, Transform, next_id};
use crate::graphics::Environment;
use crate::outdoors::Terrain;
use crate::reflect::{ComponentInfo, ReflectedValue, Registry, Writer, as_mark, next_value, value_bytes};
use crate::spawn::Override;

/// Changes a scene so that it can be undone. See [`UndoStack::edit`](crate::UndoStack::edit).
#[doc(hidden)]
pub struct Edit<'a> {
    /// What is changed through this must first be [touched](Self::touch).
    pub scene: &'a mut Scene,
    pub(super) step: &'a mut Step,
    pub(super) is_structural: bool,
}

/// Entities that were copied, with all under them.
#[doc(hidden)]
pub struct Clipboard {
    snapshot: Snapshot,
    /// Each with its parent and its world transform.
    tops: Vec<(Entity, Option<Entity>, Affine3A)>,
}

impl Scene {
    /// Those of some entities that lie under none of the others.
    #[doc(hidden)]
    pub fn tops(&self, entities: &[Entity]) -> Vec<Entity> {
        let all: FxHashSet<Entity> = entities.iter().copied().collect();
        let is_top =
            |it: &Entity| self.world.contains(*it) && !self.hierarchy.ancestors(*it).any(|it| all.contains(&it));
        let mut seen = FxHashSet::default();
        entities.iter().copied().filter(|it| is_top(it) && seen.insert(*it)).collect()
    }

    #[doc(hidden)]
    pub fn copy(&mut self, entities: &[Entity]) -> Result<Clipboard> {
        self.place_all();
        let tops = self.tops(entities);
        let mut all = self.trees(tops.iter().copied());
        // The copies get their ids in this order.
        all.sort_by_key(|&it| self.id(it));
        let top = |it: Entity| (it, self.parent(it), self.hierarchy.world_transform(it).unwrap_or_default());
        Ok(Clipboard { snapshot: Snapshot::of_trees(self, &all)?, tops: tops.into_iter().map(top).collect() })
    }

    fn parent(&self, entity: Entity) -> Option<Entity> {
        self.get::<Parent>(entity).map(|it| it.0)
    }

    /// An entity that waits with an override saves nothing else, so an edit of it would be lost.
    pub(super) fn check_placed(&self, entities: &[Entity]) -> Result<()> {
        let waiting = entities.iter().find_map(|&it| self.get::<Override>(it));
        waiting.map_or(Ok(()), |it| Err(refusal(format!("{} is not placed, so it can only be deleted", it.node))))
    }

    fn kind<R>(&mut self, name: &str, read: impl FnOnce(&ComponentInfo) -> R) -> Result<R> {
        let registry = self.registry();
        registry.find(name).map(read).ok_or_else(|| unknown("component", name, registry.names()))
    }
}

impl Edit<'_> {
    /// Remembers one component of some entities, or its absence, before it is changed.
    pub fn touch(&mut self, entities: &[Entity], name: &str) -> Result<()> {
        self.scene.check_placed(entities)?;
        let (name, places_members) = self.scene.kind(name, |it| (it.name, it.places_members))?;
        if places_members {
            return self.touch_trees(entities);
        }
        self.is_structural |= ["Name", "Parent"].contains(&name);
        self.remember(Scope::Component(entities.to_vec(), name), |edit| {
            for &entity in entities.iter().filter(|_| name == "Transform") {
                edit.step.touched.extend(edit.scene.add_component(entity, Touched).then_some(entity));
            }
            ComponentSwap::new(edit.scene, entities, name)
        })
    }

    pub(super) fn touch_trees(&mut self, tops: &[Entity]) -> Result<()> {
        self.is_structural = true;
        self.remember(Scope::Trees(tops.to_vec()), |edit| TreeSwap::new(edit.scene, tops))
    }

    pub(super) fn remember<S: Swap + 'static>(
        &mut self,
        scope: Scope,
        make: impl FnOnce(&mut Self) -> Result<S>,
    ) -> Result<()> {
        if !self.step.covered.contains(&scope) {
            let swap = make(self)?;
            // What a tree holds depends on the swaps around it.
            let is_tree = |it: &Scope| matches!(it, Scope::Trees(_));
            self.step.covered.retain(|it| !is_tree(it) && !is_tree(&scope));
            self.step.covered.push(scope);
            self.step.swaps.push(Box::new(swap));
        }
        Ok(())
    }

    /// Notes entities that have just come, and gives them their ids.
    fn note_new(&mut self, tops: &[Entity], own: impl Iterator<Item = Entity>) {
        own.for_each(|it| self.scene.give_id(it));
        self.step.covered.clear();
        self.step.swaps.push(Box::new(TreeSwap::absent(tops)));
        self.is_structural = true;
    }

    pub fn spawn(&mut self, components: impl Bundle) -> Entity {
        let entity = self.scene.spawn(components);
        self.note_new(&[entity], [entity].into_iter());
        entity
    }

    /// With all under them.
    pub fn despawn(&mut self, entities: &[Entity]) -> Result<()> {
        self.touch_trees(entities)?;
        entities.iter().for_each(|&it| _ = self.scene.despawn(it));
        self.scene.place_all();
        Ok(())
    }

    /// Gives each entity a component of a registered type, in place of its own.
    pub fn set<T: Component>(&mut self, all: impl IntoIterator<Item = (Entity, T)>) -> Result<()> {
        let (entities, components): (Vec<Entity>, Vec<T>) = all.into_iter().unzip();
        let name =
            self.scene.registry().kinds.iter().find(|it| it.component == ComponentTypeId::of::<T>()).map(|it| it.name);
        let name = name.ok_or_else(|| refusal(format!("{} is not in the registry", std::any::type_name::<T>())))?;
        self.touch(&entities, name)?;
        for (entity, component) in entities.into_iter().zip(components) {
            self.is_structural |= self.scene.get::<T>(entity).is_none();
            self.scene.add_component(entity, component);
        }
        Ok(())
    }

    /// Gives a new one to each entity that has none.
    pub fn add(&mut self, entities: &[Entity], name: &str) -> Result<()> {
        self.touch(entities, name)?;
        self.is_structural = true;
        let registry = self.scene.resources.get_or_default::<Registry>();
        let kind = registry.find(name).expect("it was just touched");
        for &entity in entities {
            let mut entry = self.scene.world.entry(entity).ok_or(Error::NoEntity)?;
            if !entry.archetype().layout().has_component_by_id(kind.component) {
                kind.make().map_err(|why| refusal(format!("{name} cannot be added: {why}")))?.put(&mut entry);
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, entities: &[Entity], name: &str) -> Result<()> {
        self.touch(entities, name)?;
        self.is_structural = true;
        let remove = self.scene.kind(name, |it| it.remove)?;
        entities.iter().for_each(|&it| self.scene.world.entry(it).iter_mut().for_each(remove));
        Ok(())
    }

    /// Makes the change from `old` to `new` in the component of each entity that has it. Their other fields stay.
    pub fn set_fields(&mut self, entities: &[Entity], name: &str, old: &Value, new: &mut ReflectedValue) -> Result<()> {
        new.fill_blanks()?;
        self.touch(entities, name)?;
        let registry = self.scene.resources.get_or_default::<Registry>();
        let (kind, world) = (registry.find(name).expect("it was just touched"), &mut self.scene.world);
        let mut change = |entity: Entity| {
            let mut writer = Writer::default();
            world.entry_ref(entity).map_or(Ok(()), |entry| kind.write(&entry, &mut writer))?;
            if !writer.bytes.is_empty() {
                let mut own = next_value(&mut &*writer.bytes)?;
                carry(old, &new.value, &mut own);
                kind.decode_one(kind.version(), &own)?.put(&mut world.entry(entity).expect("it was just read"));
            }
            Ok(())
        };
        new.links.lend(|| entities.iter().copied().try_for_each(&mut change)).map_err(Error::Value)?;
        drop(registry);
        if name == "Parent" { self.check_parents(entities) } else { Ok(()) }
    }

    /// Moves entities under another, or to the top. They stay where they are in the world.
    pub fn reparent(&mut self, entities: &[Entity], parent: Option<Entity>) -> Result<()> {
        self.scene.place_all();
        let (tops, members) = (self.scene.tops(entities), self.scene.roots_of_members());
        if tops.iter().any(|it| members.contains_key(it)) {
            return Err(refusal(
                "a node of a model or a prefab stays under its parent. Duplicate it, and move the copy",
            ));
        }
        let world = |it: Entity| (it, self.scene.hierarchy.world_transform(it).unwrap_or_default());
        let moved: Vec<(Entity, Affine3A)> =
            tops.iter().copied().filter(|&it| self.scene.parent(it) != parent).map(world).collect();
        self.put_under(&moved, parent)
    }

    fn put_under(&mut self, all: &[(Entity, Affine3A)], parent: Option<Entity>) -> Result<()> {
        if all.is_empty() {
            return Ok(());
        }
        let inverse = parent.and_then(|it| self.scene.hierarchy.world_transform(it)).unwrap_or_default().inverse();
        self.touch(&all.iter().map(|it| it.0).collect::<Vec<Entity>>(), "Parent")?;
        all.iter().try_for_each(|it| self.scene.set_parent(it.0, parent))?;
        let local = |&(entity, world): &(Entity, Affine3A)| {
            let (scale, rotation, translation) = (inverse * world).to_scale_rotation_translation();
            let is_needed = self.scene.get::<Transform>(entity).is_some() && rotation.is_finite() && scale.is_finite();
            is_needed.then(|| (entity, Transform { translation, rotation: rotation.normalize(), scale }))
        };
        let locals: Vec<(Entity, Transform)> = all.iter().filter_map(local).collect();
        self.set(locals)?;
        self.scene.place_all();
        Ok(())
    }

    /// A parent that is gone would despawn them.
    fn check_parents(&mut self, entities: &[Entity]) -> Result<()> {
        entities.iter().try_for_each(|&it| self.scene.set_parent(it, self.scene.parent(it)))
    }

    /// Adds copies, each under the parent of its original if that is still there. Returns the tops. If all the originals are
    /// gone, as after a cut, they come back themselves, so that what referred to them does so again.
    pub fn paste(&mut self, Clipboard { snapshot, tops }: &Clipboard) -> Result<Vec<Entity>> {
        self.scene.place_all();
        let members = self.scene.roots_of_members();
        let is_move = !snapshot.entities().any(|it| self.scene.world.contains(it) || members.contains_key(&it));
        let alias = |it: Entity| (it, if is_move { it } else { next_id(&mut self.scene.ids) });
        let mut aliases: FxHashMap<Entity, Entity> = snapshot.entities().map(alias).collect();
        let copies: Vec<Entity> = tops.iter().filter_map(|it| aliases.get(&it.0).copied()).collect();
        // Those whose parent is gone are held by another until they are put at the top.
        let holder = next_id(&mut self.scene.ids);
        let lost: Vec<_> = tops.iter().filter(|it| it.1.is_some_and(|it| !self.scene.world.contains(it))).collect();
        let orphans: Vec<(Entity, Affine3A)> =
            lost.iter().filter_map(|it| Some((*aliases.get(&it.0)?, it.2))).collect();
        aliases.extend(lost.iter().filter_map(|it| Some((it.1?, holder))));

        self.scene.world.push_with_id(holder, (Transform::IDENTITY,));
        let mut copy = snapshot.aliased(&aliases);
        let outcome = copy.replace(&Snapshot::default(), self.scene);
        for (entity, world) in orphans {
            let (scale, rotation, translation) = world.to_scale_rotation_translation();
            self.scene.remove_component::<Parent>(entity);
            let own = self.scene.get_mut::<Transform>(entity).filter(|_| rotation.is_finite());
            own.into_iter().for_each(|it| *it = Transform { translation, rotation: rotation.normalize(), scale });
        }
        self.scene.despawn(holder);
        outcome?;
        // A brush on one is not meant for the other.
        for entity in copy.own_entities().filter(|_| !is_move) {
            if let Some(Terrain { heights, splat, .. }) = self.scene.get_mut(entity) {
                let own = (heights.settled().clone().into(), splat.settled().clone().into());
                (*heights, *splat) = own;
            }
        }
        self.note_new(&copies, copy.own_entities());
        self.scene.place_all();
        Ok(copies)
    }

    /// Replaces an asset, for all that use it.
    pub fn set_asset<T: Clone + 'static>(&mut self, handle: &Handle<T>, new: T) -> Result<()> {
        self.remember(Scope::Asset(handle.id()), |_| Ok(AssetSwap::new(handle)))?;
        handle.set(new);
        Ok(())
    }

    pub fn set_environment(&mut self, new: Environment) -> Result<()> {
        self.remember(Scope::Environment, |edit| Ok(edit.scene.environment().clone()))?;
        *self.scene.environment() = new;
        Ok(())
    }
}

/// Makes in `own` the change from `old` to `new`.
fn carry(old: &Value, new: &Value, own: &mut Value) {
    // As bytes, since NaN differs from itself.
    let differs = |(a, b): &(&Value, &Value)| value_bytes(a) != value_bytes(b);
    let has_keys = |a: &[(Value, Value)], b: &[(Value, Value)]| a.iter().map(|it| &it.0).eq(b.iter().map(|it| &it.0));
    match (old, new, &mut *own) {
        _ if !differs(&(old, new)) => {}
        (Value::Map(a), Value::Map(b), Value::Map(own))
            if as_mark(new).is_none() && has_keys(a, b) && has_keys(a, own) =>
        {
            a.iter().zip(b).zip(own).for_each(|((a, b), own)| carry(&a.1, &b.1, &mut own.1));
        }
        // Several numbers that change together are a rotation or a colour.
        (Value::Array(a), Value::Array(b), Value::Array(own))
            if a.len() == b.len()
                && a.len() == own.len()
                && a.len() != 4
                && a.iter().zip(b).filter(differs).count() == 1 =>
        {
            a.iter().zip(b).zip(own).for_each(|((a, b), own)| carry(a, b, own));
        }
        _ => own.clone_from(new),
    }
}

crate::impl_debug!(Clipboard Snapshot);
