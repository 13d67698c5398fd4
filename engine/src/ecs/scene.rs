//! The world, its resources, and what features derive from them.

use std::any::TypeId;
use std::ops::DerefMut;

use legion::storage::{Component, ComponentTypeId};
use legion::world::Allocate;
use legion::{Entity, EntityStore, IntoQuery, Resources, World};
use rustc_hash::FxHashSet;

use super::bundle::Bundle;
use super::changes::{ChangeFeed, is_stored};
use super::components::{Name, Parent};
use super::hierarchy::Hierarchy;
use super::time::Time;
use super::update::Update;
use crate::asset::Assets;
use crate::base::{Error, Events, Result, TypeMap};
use crate::reflect::Registry;

/// A legion world with its resources, and what the engine derives from them.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// let cart = scene.spawn((Transform::at(5.0, 0.0, 0.0),));
/// let lamp = scene.spawn((Transform::at(0.0, 2.0, 0.0), Parent(cart), Light::point(10.0)));
/// scene.update();
/// assert_eq!(scene.hierarchy().world_transform(lamp).unwrap().translation, vec3a(5.0, 2.0, 0.0));
/// ```
pub struct Scene {
    /// The entities. Any legion operation on it is picked up by the next [`update`](Self::update).
    pub world: World,
    /// Holds [`Time`], [`Environment`](crate::Environment), [`Assets`], [`Gizmos`](crate::Gizmos), [`Picker`](crate::Picker) and [`Registry`], and whatever a game adds.
    pub resources: Resources,
    /// legion leaks a block of ids for every `push` that does not bring its own.
    pub(crate) ids: Allocate,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) feed: ChangeFeed,
    /// Whether systems may read that.
    pub(super) lends_feed: bool,
    pub(crate) update: Update,
    /// What the engine's features derive. Unlike resources, a game cannot take them away.
    pub(crate) features: TypeMap,
    plugins: FxHashSet<TypeId>,
}

impl Scene {
    /// With no feature.
    pub(crate) fn bare() -> Self {
        let (world, hierarchy, feed, lends_feed, update, features, plugins) = Default::default();
        let (mut resources, assets) = (Resources::default(), Assets::default());
        resources.insert(Time::default());
        resources.insert(assets.events());
        resources.insert(assets);
        resources.insert(Registry::empty());
        Self { world, resources, ids: Allocate::new(), hierarchy, feed, lends_feed, update, features, plugins }
    }

    /// Calls a function that sets a feature up, unless this scene has had it. So a plugin may add those that it needs.
    /// A closure that captures something, or a function pointer, is called each time.
    pub fn add_plugin<P: FnOnce(&mut Self) + 'static>(&mut self, plugin: P) -> &mut Self {
        if self.note_plugin::<P>() {
            plugin(self);
        }
        self
    }

    /// False if it has had this one. Values of a type with a size, such as function pointers, may each be another.
    #[doc(hidden)]
    pub fn note_plugin<P: 'static>(&mut self) -> bool {
        size_of::<P>() > 0 || self.plugins.insert(TypeId::of::<P>())
    }

    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an entity with a tuple of components, or with one alone.
    pub fn spawn(&mut self, components: impl Bundle) -> Entity {
        let entity = next_id(&mut self.ids);
        components.insert(entity, &mut self.world);
        entity
    }

    /// Removes an entity, and says whether it existed. Its descendants go at the next update, before anything is drawn.
    pub fn despawn(&mut self, entity: Entity) -> bool {
        self.world.remove(entity)
    }

    /// Moves `child` under `parent`, or to the top, keeping its [`Transform`]. Refuses to make a cycle.
    pub fn set_parent(&mut self, child: Entity, parent: Option<Entity>) -> Result<()> {
        let parent_of = |&entity: &Entity| Some(self.world.entry_ref(entity).ok()?.get_component::<Parent>().ok()?.0);
        if std::iter::successors(parent, parent_of).take(self.world.len()).any(|ancestor| ancestor == child) {
            return Err(Error::Cycle);
        }
        let parent_exists = parent.is_none_or(|parent| self.world.contains(parent));
        let mut entry = self.world.entry(child).filter(|_| parent_exists).ok_or(Error::NoEntity)?;
        match parent {
            Some(parent) => entry.add_component(Parent(parent)),
            None => entry.remove_component::<Parent>(),
        }
        Ok(())
    }

    /// The clock, which animation follows. An `App` advances it; a loop of your own does so here.
    pub fn time(&mut self) -> impl DerefMut<Target = Time> {
        self.resources.get_mut_or_default::<Time>()
    }

    /// The loader of files.
    pub fn assets(&mut self) -> Assets {
        self.resources.get_or_default::<Assets>().clone()
    }

    /// The first entity of this name under `ancestor`, such as a node of its [`Model`], as of the last update.
    pub fn find(&self, ancestor: Entity, name: &str) -> Option<Entity> {
        let mut names = <&Name>::query();
        self.hierarchy.descendants(ancestor).find(|&it| names.get(&self.world, it).is_ok_and(|it| it.as_str() == name))
    }

    /// False if no entity has had this component, which is quicker to learn than by a query.
    #[doc(hidden)]
    pub fn may_have<T: Component>(&self) -> bool {
        is_stored(&self.world, ComponentTypeId::of::<T>())
    }

    /// The components that files and the inspector know.
    pub fn registry(&mut self) -> impl DerefMut<Target = Registry> {
        self.resources.get_mut_or_default::<Registry>()
    }

    /// The events of one type, to send or to read. They are a resource from now on.
    pub fn events<T: Send + 'static>(&mut self) -> Events<T> {
        self.resources.get_or_default::<Events<T>>().clone()
    }

    /// Parents, children and world transforms, as of the last update.
    pub fn hierarchy(&self) -> &Hierarchy {
        &self.hierarchy
    }

    /// Gives a feature its state.
    #[doc(hidden)]
    pub fn add_state<S: 'static>(&mut self, state: S) {
        self.features.put(Box::new(state));
    }

    /// Changes one feature's state while the rest of the scene is at hand.
    #[doc(hidden)]
    pub fn with_state<S: 'static, R>(&mut self, work: impl FnOnce(&mut S, &mut Self) -> R) -> R {
        let mut state = self.features.take::<S>();
        let result = work(&mut state, self);
        self.features.put(state);
        result
    }
}

pub(crate) fn next_id(ids: &mut Allocate) -> Entity {
    ids.next().expect("legion never runs out of ids")
}

crate::impl_debug!(Scene);
