//! The components and resources that can be saved, shown and edited as data.

use std::any::Any;
use std::ops::RangeInclusive;

use legion::storage::{Component, ComponentTypeId, EntityLayout};
use legion::world::{Entry, EntryRef};
use legion::{Entity, EntityStore, Resources, World};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;
use super::component_info::{ComponentInfo, Components, Migration, Trust};
use super::reflected_value::{FieldInfo, ReflectedValue};
use super::value::Writer;
use crate::base::{self, Error, unknown};

/// A resource of the [`Scene`](crate::Scene), which knows components by name. Scene files and the inspector have those that it does.
pub struct Registry {
    pub(crate) kinds: Vec<ComponentInfo>,
    pub(crate) resources: Vec<ResourceKind>,
    pub(crate) transient: FxHashSet<ComponentTypeId>,
    derived: Vec<fn(&mut Entry<'_>)>,
    pub(crate) node_hooks: Vec<NodeHook>,
    common: usize,
    /// Whether what was added last is a resource.
    last_is_resource: bool,
}

type NodeHook = fn(&str, &mut World, Entity);

pub(crate) struct ResourceKind {
    pub(crate) kind: ComponentInfo,
    /// False if there is none.
    pub(crate) write: fn(&ComponentInfo, &Resources, &mut Writer) -> Result<bool>,
    /// With nothing, it is removed.
    pub(crate) replace: fn(&mut Resources, Option<Box<dyn Components>>),
}

impl Registry {
    pub(crate) fn empty() -> Self {
        let (kinds, resources, transient, derived, node_hooks, common, last_is_resource) = Default::default();
        Self { kinds, resources, transient, derived, node_hooks, common, last_is_resource }
    }

    /// Adds one of the engine's components, which a save need not always read back.
    pub(crate) fn add_own<T: Component + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
        trust: Trust,
    ) -> &mut Self {
        self.kinds.push(ComponentInfo::shown::<T>(name, trust));
        self
    }

    /// Likewise one that the inspector does not show. It is saved from a `T`, and loaded as a `Read`.
    pub(crate) fn add_hidden<T: Component + Serialize, Read: Component + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
        trust: Trust,
    ) -> &mut Self {
        self.kinds.push(ComponentInfo::hidden::<T, Read>(name, trust));
        self
    }

    /// Says when the component that was added last counts as absent, so that its coming and going is no override.
    pub(crate) fn blank_if(&mut self, is_blank: fn(&EntryRef<'_>) -> bool) -> &mut Self {
        self.kinds.last_mut().expect("one was added").is_blank = Some(is_blank);
        self
    }

    /// Says that the component that was added last brings entities, which go when it changes.
    pub(crate) fn places_members(&mut self) -> &mut Self {
        self.kinds.last_mut().expect("one was added").places_members = true;
        self
    }

    /// Declares a transient component that an entity has only while it is placed.
    pub(crate) fn derived<T: Component>(&mut self) -> &mut Self {
        self.derived.push(|entry| entry.remove_component::<T>());
        self.transient::<T>()
    }

    /// Takes away those, and all that are saved.
    pub(crate) fn strip(&self, entry: &mut Entry<'_>) {
        self.kinds.iter().map(|it| &it.remove).chain(&self.derived).for_each(|remove| remove(entry));
    }

    /// Those so far are components that anything may have, and so say nothing of what an entity is.
    pub(crate) fn end_common(&mut self) {
        self.common = self.kinds.len();
    }

    /// The name of the component that best says what an entity is.
    pub fn label(&self, world: &World, entity: Entity) -> Option<&'static str> {
        let entry = world.entry_ref(entity).ok()?;
        let mut telling = self.kinds.iter().skip(self.common).filter(|it| it.fields.is_some());
        telling
            .find(|it| entry.archetype().layout().has_component_by_id(it.component))
            .map(|it| it.name.trim_start_matches("scoria."))
    }

    /// Adds a game's own component. Its [`Entity`] and [`Handle`](crate::Handle) fields are saved as references. A type
    /// that it has already takes the new name. Names that start with `scoria.` are left to the engine, for new components.
    ///
    /// # Panics
    /// If another type has the name; or if it is `id`, starts with `$`, or ends like a version, as `Health@2` does.
    #[track_caller]
    pub fn add<T: Component + Serialize + DeserializeOwned>(&mut self, name: &'static str) -> &mut Self {
        let kind = ComponentInfo::shown::<T>(name, Trust::Game);
        check_name(&kind, self.kinds.iter());
        self.kinds.retain(|it| it.component != kind.component);
        self.transient.remove(&kind.component);
        self.kinds.push(kind);
        self.last_is_resource = false;
        self
    }

    /// Keeps the component that was added last from the inspector.
    #[doc(hidden)]
    pub fn unlisted(&mut self) -> &mut Self {
        self.kinds.last_mut().expect("one was added").fields = None;
        self
    }

    /// Has a function add components to each node of a model by its name, as it is placed. They count as the file's own.
    #[doc(hidden)]
    pub fn add_node_hook(&mut self, hook: NodeHook) -> &mut Self {
        self.node_hooks.push(hook);
        self
    }

    /// Adds a resource, which [`Scene::save`](crate::Scene::save) then writes and [`Scene::load`](crate::Scene::load)
    /// replaces.
    ///
    /// # Panics
    /// As [`add`](Self::add) does.
    #[track_caller]
    pub fn add_resource<T: Component + Serialize + DeserializeOwned>(&mut self, name: &'static str) -> &mut Self {
        let kind = ComponentInfo::hidden::<T, T>(name, Trust::Game);
        check_name(&kind, self.resources.iter().map(|it| &it.kind));
        self.resources.retain(|it| it.kind.component != kind.component);
        self.resources.push(ResourceKind {
            kind,
            write: |kind, resources, writer| {
                resources.get::<T>().map_or(Ok(false), |it| kind.write_checked(&*it, writer).map(|()| true))
            },
            replace: |resources, new| match new.and_then(|it| (it as Box<dyn Any>).downcast::<Vec<T>>().ok()?.pop()) {
                Some(new) => resources.insert(new),
                None => _ = resources.remove::<T>(),
            },
        });
        self.last_is_resource = true;
        self
    }

    /// Declares a component that saves leave out, such as one that a system makes anew. A component that is neither
    /// added nor transient fails a save.
    pub fn transient<T: Component>(&mut self) -> &mut Self {
        self.kinds.retain(|it| it.component != ComponentTypeId::of::<T>());
        self.transient.insert(ComponentTypeId::of::<T>());
        self
    }

    /// Gives the component or resource that was added last one more version: what was saved as an `Old` is converted
    /// when it loads. Give the steps oldest first, each from what the one before makes.
    pub fn migrate<Old: DeserializeOwned + 'static, New: 'static>(&mut self, convert: fn(Old) -> New) -> &mut Self {
        let last = match self.last_is_resource {
            true => self.resources.last_mut().map(|it| &mut it.kind),
            false => self.kinds.last_mut(),
        };
        last.expect("the engine's own are there").migrations.push(Migration::new(convert));
        self
    }

    /// Says what a field of the component that was added last may hold, and in what unit. The inspector keeps to that.
    /// A save or a load does not.
    pub fn describe(&mut self, field: &'static str, range: RangeInclusive<f64>, unit: &'static str) -> &mut Self {
        self.kinds.last_mut().expect("the engine's own are there").described.push(FieldInfo {
            name: field,
            range,
            unit,
        });
        self
    }

    /// Says what a component that the editor adds starts as. Otherwise its fields have their serde defaults, or else are
    /// 1.0, zero or empty.
    ///
    /// # Panics
    /// If its type has not been added.
    #[track_caller]
    pub fn starts_as<T: Component + Serialize>(&mut self, make: fn() -> T) -> &mut Self {
        let kind = self.kinds.iter_mut().find(|it| it.component == ComponentTypeId::of::<T>());
        let kind = kind.unwrap_or_else(|| panic!("{} is not in the registry", std::any::type_name::<T>()));
        kind.template = Some(Box::new(move || Box::new(vec![make()])));
        self
    }

    /// The names of those that can be edited as data.
    #[doc(hidden)]
    pub fn editable(&self) -> impl Iterator<Item = &'static str> {
        self.kinds.iter().filter(|it| it.fields.is_some()).map(|it| it.name)
    }

    /// The names of an entity's saved components that cannot; and of those that its file had, and this lacks.
    #[doc(hidden)]
    pub fn opaque(&self, world: &World, entity: Entity) -> (Vec<&'static str>, Vec<String>) {
        let Ok(entry) = world.entry_ref(entity) else { return Default::default() };
        let own = self.within(entry.archetype().layout()).into_iter();
        let own = own.filter(|it| it.fields.is_none() && it.is_blank.is_none() && !it.name.starts_with('$'));
        let kept = entry.get_component::<super::Kept>().into_iter().flat_map(|it| &it.0);
        (own.map(|it| it.name).collect(), kept.map(|it| it.0.clone()).collect())
    }

    /// Those of all the components that it knows.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.kinds.iter().map(|it| it.name).filter(|it| !it.starts_with('$'))
    }

    /// The names of an entity's components that can be read and edited as data.
    pub fn components(&self, world: &World, entity: Entity) -> Vec<&'static str> {
        let kinds = world.entry_ref(entity).map(|it| self.within(it.archetype().layout())).unwrap_or_default();
        kinds.into_iter().filter(|it| it.fields.is_some()).map(|it| it.name).collect()
    }

    /// A copy of one of those.
    pub fn get(&self, world: &World, entity: Entity, name: &str) -> base::Result<ReflectedValue> {
        let entry = world.entry_ref(entity).map_err(|_| Error::NoEntity)?;
        let kind = self.find(name).ok_or_else(|| unknown("component", name, self.names()))?;
        let value = kind.fields.and_then(|fields| fields(&entry));
        let value = value.ok_or_else(|| Error::Value(format!("the entity has no {name:?}")))?;
        value.map(|it| ReflectedValue { described: kind.described.clone(), ..it })
    }

    /// Gives an entity a component, in place of its own. If the value does not fit the type, nothing has changed.
    pub fn set(&self, world: &mut World, entity: Entity, name: &str, value: &mut ReflectedValue) -> base::Result<()> {
        let kind = self.find(name).ok_or_else(|| unknown("component", name, self.names()))?;
        let mut entry = world.entry(entity).ok_or(Error::NoEntity)?;
        let component = value.links.lend(|| kind.decode_one(kind.version(), &value.value));
        component.map(|mut it| it.put(&mut entry)).map_err(Error::Value)
    }

    /// Those that an archetype has.
    pub(crate) fn within(&self, layout: &EntityLayout) -> Vec<&ComponentInfo> {
        self.kinds.iter().filter(|it| layout.has_component_by_id(it.component)).collect()
    }

    pub(crate) fn find(&self, name: &str) -> Option<&ComponentInfo> {
        self.kinds.iter().find(|it| it.name == name)
    }
}

#[track_caller]
fn check_name<'a>(new: &ComponentInfo, mut known: impl Iterator<Item = &'a ComponentInfo>) {
    let ComponentInfo { name, type_name, .. } = *new;
    assert!(
        name != "id" && !name.starts_with('$') && split_label(name).0 == name,
        "{type_name} cannot be registered as {name:?}, which has a meaning in scene files"
    );
    if let Some(other) = known.find(|it| it.name == name && it.component != new.component) {
        panic!("{type_name} cannot be registered as {name:?}: that is the name of {}", other.type_name);
    }
}

crate::impl_debug!(Registry);

/// A component's name, and from 2 on its version after an `@`.
pub(crate) fn label(name: &str, version: u32) -> String {
    if version == 1 { name.to_owned() } else { format!("{name}@{version}") }
}

pub(crate) fn split_label(label: &str) -> (&str, u32) {
    label.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?))).unwrap_or((label, 1))
}
