//! The components that can be saved, shown and edited as data.

use std::any::Any;
use std::cell::RefCell;

use legion::storage::{ArchetypeWriter, Component, ComponentStorage, ComponentTypeId, EntityLayout};
use legion::world::{Entry, EntryRef};
use legion::{Entity, EntityStore, Read, World};
use rmpv::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Column, Hint, Links, Result, append, next_value, reader, to_value};

/// A resource of the [`Scene`](crate::Scene), which knows components by name. Scene files and the inspector have those that it does.
pub struct Registry(pub(crate) Vec<Kind>);

/// An archetype and a place in it.
pub(crate) type Row = (u32, u32);

/// With the row at fault.
type Outcome<T> = std::result::Result<T, (usize, String)>;

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) component: ComponentTypeId,
    /// One for each earlier version.
    migrations: Vec<Migration>,
    /// None if the inspector does not show it.
    get: Option<Get>,
    set: fn(&mut Entry<'_>, &mut Fields) -> Result<()>,
    pub(crate) encode: fn(&World, &[Row]) -> Outcome<Vec<u8>>,
    decode: Decode,
}

type Get = fn(&EntryRef<'_>) -> Option<Result<Fields>>;
type Decode = fn(&[Migration], &Column, usize) -> Outcome<Box<dyn Components>>;
type Anything = Box<dyn Any>;

struct Migration {
    read: fn(&Value) -> Result<Anything>,
    convert: Box<dyn Fn(Anything) -> Option<Anything> + Send + Sync>,
}

/// A `Vec` of one kind.
pub(crate) trait Components {
    fn register(&self, layout: &mut EntityLayout);
    fn component(&self) -> ComponentTypeId;
    fn move_to(&mut self, archetype: &mut ArchetypeWriter<'_>);
}

impl<T: Component> Components for Vec<T> {
    fn register(&self, layout: &mut EntityLayout) {
        layout.register_component::<T>();
    }

    fn component(&self) -> ComponentTypeId {
        ComponentTypeId::of::<T>()
    }

    #[expect(unsafe_code, reason = "legion has no safe way to fill an archetype that is only known at run time")]
    fn move_to(&mut self, archetype: &mut ArchetypeWriter<'_>) {
        let (mut column, len) = (archetype.claim_components::<T>(), self.len());
        // SAFETY: the items are valid and legion takes them over by copying, so the vector forgets them first.
        unsafe {
            self.set_len(0);
            column.extend_memcopy(self.as_ptr(), len);
        }
    }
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
    pub fn of<T: Serialize + DeserializeOwned>(data: &T) -> Result<Self> {
        let (mut links, hints) = (Links::default(), RefCell::new(Vec::new()));
        let value = Box::new(links.lend(|| to_value(data))?);
        let note = |part: &Value, hint: Hint| hints.borrow_mut().push((std::ptr::from_ref(part).addr(), hint));
        links.lend(|| reader::read::<T>(&value, &note)).map_err(|why| why.to_string())?;
        Ok(Self { value, links, hints: hints.into_inner() })
    }

    /// The data as it is now.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.links.lend(|| read(&self.value))
    }
}

impl Registry {
    /// Adds a game's own component, in place of any other of that name or type. Its [`Entity`] and [`Handle`](crate::Handle) fields are
    /// saved as references.
    pub fn add<T: Component + Serialize + DeserializeOwned>(&mut self, name: &'static str) -> &mut Self {
        self.0.retain(|it| it.name != name && it.component != ComponentTypeId::of::<T>());
        self.0.push(Kind::plentiful::<T>(name));
        self
    }

    /// Gives the component that was added last one more version: what was saved as an `Old` is converted when it loads.
    /// Give the steps oldest first, each from what the one before makes.
    pub fn migrate<Old: DeserializeOwned + 'static, New: 'static>(&mut self, convert: fn(Old) -> New) -> &mut Self {
        let convert = Box::new(move |old: Anything| Some(Box::new(convert(*old.downcast().ok()?)) as Anything));
        let step = Migration { read: |value| Ok(Box::new(read::<Old>(value)?)), convert };
        self.0.last_mut().expect("the engine's own are there").migrations.push(step);
        self
    }

    /// Those of all that it knows.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|it| it.name)
    }

    /// Each component of an entity that can be edited, by name.
    #[doc(hidden)]
    pub fn fields(&self, world: &World, entity: Entity) -> Vec<(&'static str, Result<Fields>)> {
        let Ok(entry) = world.entry_ref(entity) else { return Vec::new() };
        self.0.iter().filter_map(|it| Some((it.name, (it.get?)(&entry)?))).collect()
    }

    /// Overwrites one.
    #[doc(hidden)]
    pub fn set(&self, world: &mut World, entity: Entity, name: &str, fields: &mut Fields) -> Result<()> {
        self.find(name).zip(world.entry(entity)).map_or(Ok(()), |(kind, mut entry)| (kind.set)(&mut entry, fields))
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Kind> {
        self.0.iter().find(|it| it.name == name)
    }
}

impl Kind {
    /// One that the inspector does not show. It is saved from a `T`, and loaded as a `Read`.
    pub(crate) fn hidden<T: Component + Serialize, Read: Component + DeserializeOwned>(name: &'static str) -> Self {
        Self {
            name,
            component: ComponentTypeId::of::<T>(),
            migrations: Vec::new(),
            get: None,
            set: |entry, fields| fields.read::<Read>().map(|it| entry.add_component(it)),
            encode: encode::<T>,
            decode: |migrations, column, count| Ok(Box::new(decode::<Read>(migrations, &mut &*column.values, count)?)),
        }
    }

    pub(crate) fn rare<T: Component + Serialize + DeserializeOwned>(name: &'static str) -> Self {
        Self { get: Some(|entry| entry.get_component::<T>().ok().map(Fields::of)), ..Self::hidden::<T, T>(name) }
    }

    /// It loads several times as fast as a rare one, by a second reader that takes as long to compile as the first.
    pub(crate) fn plentiful<T: Component + Serialize + DeserializeOwned>(name: &'static str) -> Self {
        Self { decode: decode_quickly::<T>, ..Self::rare::<T>(name) }
    }

    pub(crate) fn version(&self) -> u32 {
        self.migrations.len() as u32 + 1
    }

    pub(super) fn decode(&self, column: &Column, count: usize) -> Outcome<Box<dyn Components>> {
        let steps = self.migrations.get((column.version as usize).wrapping_sub(1)..);
        let newer =
            || (0, format!("its version, {}, is not one of this program's, 1 to {}", column.version, self.version()));
        (self.decode)(steps.ok_or_else(newer)?, column, count)
    }
}

pub(crate) fn read<T: DeserializeOwned>(value: &Value) -> Result<T> {
    reader::read(value, &|_, _| {}).map_err(|why| why.to_string())
}

fn encode<T: Component + Serialize>(world: &World, rows: &[Row]) -> Outcome<Vec<u8>> {
    let access = world.get_component_storage::<Read<T>>().expect("a whole world denies no access");
    let storage = access.components().get_downcast::<T>().expect("the rows have it");
    let (mut bytes, mut index) = (Vec::new(), 0);
    for run in rows.chunk_by(|a, b| a.0 == b.0) {
        let all = storage.get(access.archetypes()[run[0].0 as usize].index()).expect("the rows have it").into_slice();
        for row in run {
            append(&mut bytes, &all[row.1 as usize]).map_err(|why| (index, why))?;
            index += 1;
            if index == 16 {
                bytes.reserve(bytes.len() / 15 * rows.len());
            }
        }
    }
    Ok(bytes)
}

fn decode<T: DeserializeOwned + 'static>(migrations: &[Migration], bytes: &mut &[u8], count: usize) -> Outcome<Vec<T>> {
    let mut all = Vec::with_capacity(count.min(bytes.len()));
    let strictly = |value: Value| {
        let Some(first) = migrations.first() else { return read(&value) };
        let new = migrations.iter().try_fold((first.read)(&value)?, |old, step| (step.convert)(old));
        Ok(*new.and_then(|it| it.downcast().ok()).ok_or("its migrations do not lead from one to the next")?)
    };
    for row in 0..count {
        all.push(next_value(bytes).and_then(strictly).map_err(|why| (row, why))?);
    }
    Ok(all)
}

/// The strict reader still takes the first value, and all that a person may have written or that is old.
fn decode_quickly<T: Component + DeserializeOwned>(
    migrations: &[Migration],
    column: &Column,
    count: usize,
) -> Outcome<Box<dyn Components>> {
    let (mut bytes, checked) =
        (&*column.values, if column.typed && migrations.is_empty() { count.min(1) } else { count });
    let mut all = decode::<T>(migrations, &mut bytes, checked)?;
    all.reserve((count - checked).min(bytes.len()));
    let mut rest = rmp_serde::Deserializer::from_read_ref(bytes);
    rest.set_max_depth(super::DEEPEST / 2);
    for row in checked..count {
        all.push(T::deserialize(&mut rest).map_err(|why| (row, why.to_string()))?);
    }
    Ok(Box::new(all))
}
