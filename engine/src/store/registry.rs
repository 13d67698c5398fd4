//! The components that can be shown and edited as data.

use std::cell::RefCell;

use legion::storage::Component;
use legion::world::{Entry, EntryRef};
use legion::{Entity, EntityStore, World};
use rmpv::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Hint, Links, reader, to_value};
use crate::*;

/// A resource of the [`Scene`], which knows components by name.
pub struct Registry(Vec<Kind>);

struct Kind {
    name: &'static str,
    get: fn(&EntryRef<'_>) -> Option<std::result::Result<Fields, String>>,
    set: fn(&mut Entry<'_>, &mut Fields) -> std::result::Result<(), String>,
}

/// A copy of a component or an asset, as a tree of values that an editor may change.
pub struct Fields {
    /// It is boxed, as hints go by address.
    pub value: Box<Value>,
    /// What its numbers stand for.
    pub links: Links,
    /// What parts of it are read as, by their addresses.
    pub hints: Vec<(usize, Hint)>,
}

impl Fields {
    /// Of any data.
    pub fn of<T: Serialize + DeserializeOwned>(data: &T) -> std::result::Result<Self, String> {
        let (mut links, hints) = (Links::default(), RefCell::new(Vec::new()));
        let value = Box::new(links.lend(|| to_value(data))?);
        let note = |part: &Value, hint: Hint| hints.borrow_mut().push((std::ptr::from_ref(part).addr(), hint));
        links.lend(|| reader::read::<T>(&value, &note)).map_err(|why| why.to_string())?;
        Ok(Self { value, links, hints: hints.into_inner() })
    }

    /// The data as it is now.
    pub fn read<T: DeserializeOwned>(&mut self) -> std::result::Result<T, String> {
        self.links.lend(|| reader::read(&self.value, &|_, _| {})).map_err(|why| why.to_string())
    }
}

impl Default for Registry {
    fn default() -> Self {
        let mut it = Self(Vec::new());
        macro_rules! add {
            ($($component:ident)*) => { $(it.add::<$component>(stringify!($component));)* };
        }
        add!(Name Transform Parent Socket Visibility Layers Static Model MeshInstance Light Camera Viewport Effects Pass);
        add!(Decal Trail PathDisplay PathFollower Emitter Sprite Outline);
        it
    }
}

impl Registry {
    /// Adds a game's own component, in place of any other of that name.
    pub fn add<T: Component + Serialize + DeserializeOwned>(&mut self, name: &'static str) {
        self.0.retain(|it| it.name != name);
        self.0.push(Kind {
            name,
            get: |entry| entry.get_component::<T>().ok().map(Fields::of),
            set: |entry, fields| fields.read::<T>().map(|it| entry.add_component(it)),
        });
    }

    /// Each known component of an entity, by name.
    #[doc(hidden)]
    pub fn fields(&self, world: &World, entity: Entity) -> Vec<(&'static str, std::result::Result<Fields, String>)> {
        let Ok(entry) = world.entry_ref(entity) else { return Vec::new() };
        self.0.iter().filter_map(|it| Some((it.name, (it.get)(&entry)?))).collect()
    }

    /// Overwrites one.
    #[doc(hidden)]
    pub fn set(
        &self,
        world: &mut World,
        entity: Entity,
        name: &str,
        fields: &mut Fields,
    ) -> std::result::Result<(), String> {
        let (kind, entry) = (self.0.iter().find(|it| it.name == name), world.entry(entity));
        kind.zip(entry).map_or(Ok(()), |(kind, mut entry)| (kind.set)(&mut entry, fields))
    }
}
