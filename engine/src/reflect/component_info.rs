//! One type of component, with the type taken out: how it is written, checked, read and migrated.

use std::any::Any;

use legion::storage::{ArchetypeWriter, Component, ComponentStorage, ComponentTypeId, EntityLayout};
use legion::world::{Entry, EntryRef};
use legion::{Entity, EntityStore, Read, World};
use rmpv::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;
use super::links::Links;
use super::reflected_value::{FieldInfo, ReflectedValue};
use super::value::{Probe, Reader, Writer, blank, fill, is_alike, next_value, probe, value_bytes};

/// An archetype and a place in it.
pub(crate) type Row = (u32, u32);

/// With the row at fault.
type AtRow<T> = std::result::Result<T, (usize, String)>;

pub(crate) struct ComponentInfo {
    pub(crate) name: &'static str,
    pub(crate) component: ComponentTypeId,
    pub(super) type_name: &'static str,
    pub(crate) trust: Trust,
    /// One for each earlier version.
    pub(super) migrations: Vec<Migration>,
    /// None if the inspector does not show it.
    pub(crate) fields: Option<Inspect>,
    pub(super) described: Vec<FieldInfo>,
    /// Whether an entity's is as good as none. See [`Registry::blank_if`](crate::Registry::blank_if).
    pub(crate) is_blank: Option<fn(&EntryRef<'_>) -> bool>,
    /// Whether it has a [`Spawner`](crate::spawn::Spawner) place entities.
    pub(crate) places_members: bool,
    /// See [`Registry::starts_as`](crate::Registry::starts_as).
    pub(super) template: Option<Box<Template>>,
    probe: Probe,
    pub(crate) remove: fn(&mut Entry<'_>),
    write: fn(&EntryRef<'_>, &mut Writer) -> Result<()>,
    encode: fn(&World, &[Row], &mut Writer, Option<Rewrite>) -> AtRow<()>,
    decode: Decode,
    rewrite: Rewrite,
}

/// Whose a type is, and so how much can be assumed of it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    /// The engine's, and any value of it loads back.
    Plain,
    /// The engine's, with values that a load would refuse or mend.
    Validated,
    /// A game's, which may do anything, and may gain migrations.
    Game,
}

/// Reads a value and writes it again.
type Rewrite = fn(&[u8], &mut Writer) -> Result<()>;
type Inspect = fn(&EntryRef<'_>) -> Option<crate::base::Result<ReflectedValue>>;
type Decode = fn(&[Migration], &[u8], usize) -> AtRow<Box<dyn Components>>;
type Template = dyn Fn() -> Box<dyn Components> + Send + Sync;
type Anything = Box<dyn Any>;

pub(crate) struct Migration {
    read: fn(&mut Reader<'_>) -> Result<Anything>,
    convert: Box<dyn Fn(Anything) -> Option<Anything> + Send + Sync>,
}

impl Migration {
    pub(crate) fn new<Old: DeserializeOwned + 'static, New: 'static>(convert: fn(Old) -> New) -> Self {
        let convert = Box::new(move |old: Anything| Some(Box::new(convert(*old.downcast().ok()?)) as Anything));
        Self { read: |from| Ok(Box::new(next::<Old>(from)?)), convert }
    }
}

/// A `Vec` of one kind.
pub(crate) trait Components: Any {
    fn register(&self, layout: &mut EntityLayout);
    fn component(&self) -> ComponentTypeId;
    fn move_to(&mut self, archetype: &mut ArchetypeWriter<'_>);
    /// Takes out the rows that have an entity, and gives each to that one unless it has its own.
    fn supply(&mut self, world: &mut World, entities: &[Option<Entity>]);
    /// Gives the last to an entity, in place of its own.
    fn put(&mut self, entry: &mut Entry<'_>);
    fn write_last(&self, writer: &mut Writer) -> Result<()>;
    fn none(&self) -> Box<dyn Components>;
}

impl<T: Component + Serialize> Components for Vec<T> {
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

    fn supply(&mut self, world: &mut World, entities: &[Option<Entity>]) {
        for (component, entity) in std::mem::take(self).into_iter().zip(entities) {
            match entity.and_then(|it| world.entry(it)) {
                Some(entry) if entry.get_component::<T>().is_ok() => {}
                Some(mut entry) => entry.add_component(component),
                None => self.push(component),
            }
        }
    }

    fn put(&mut self, entry: &mut Entry<'_>) {
        self.pop().into_iter().for_each(|it| entry.add_component(it));
    }

    fn write_last(&self, writer: &mut Writer) -> Result<()> {
        self.last().map_or(Ok(()), |it| writer.write(it))
    }

    fn none(&self) -> Box<dyn Components> {
        Box::new(Self::new())
    }
}

impl ComponentInfo {
    /// One that the inspector does not show. It is saved from a `T`, and loaded as a `Read`.
    pub(crate) fn hidden<T: Component + Serialize, Read: Component + Serialize + DeserializeOwned>(
        name: &'static str,
        trust: Trust,
    ) -> Self {
        Self {
            name,
            component: ComponentTypeId::of::<T>(),
            type_name: std::any::type_name::<T>(),
            trust,
            migrations: Vec::new(),
            fields: None,
            described: Vec::new(),
            is_blank: None,
            places_members: false,
            template: None,
            probe: probe::<Read>,
            remove: |entry| entry.remove_component::<T>(),
            write: |entry, writer| entry.get_component::<T>().map_or(Ok(()), |it| writer.write(it)),
            encode: encode::<T>,
            decode: |migrations, bytes, count| Ok(Box::new(decode::<Read>(migrations, bytes, count)?)),
            rewrite: |bytes, writer| writer.write(&next::<Read>(&mut Reader::new(bytes))?),
        }
    }

    pub(crate) fn shown<T: Component + Serialize + DeserializeOwned>(name: &'static str, trust: Trust) -> Self {
        Self {
            fields: Some(|entry| entry.get_component::<T>().ok().map(ReflectedValue::of)),
            ..Self::hidden::<T, T>(name, trust)
        }
    }

    pub(crate) fn version(&self) -> u32 {
        self.migrations.len() as u32 + 1
    }

    /// A new one, for an editor to add.
    pub(crate) fn make(&self) -> Result<Box<dyn Components>> {
        let mut value = blank();
        let made_up = || fill(&mut value, self.probe).and_then(|()| self.decode_one(self.version(), &value));
        self.template.as_ref().map_or_else(|| Links::default().lend(made_up), |it| Ok(it()))
    }

    /// That of an entity, if it has one.
    pub(crate) fn write(&self, entry: &EntryRef<'_>, writer: &mut Writer) -> Result<()> {
        (self.write)(entry, writer)
    }

    /// Fails if that would not load back.
    pub(crate) fn check(&self, entry: &EntryRef<'_>) -> Result<()> {
        let (mut writer, mut again) = Default::default();
        match self.trust {
            Trust::Plain => Ok(()),
            _ => checked(&mut writer, &mut again, self.rewrite, &|writer| self.write(entry, writer)),
        }
    }

    /// Writes and checks those of many.
    pub(crate) fn encode(&self, world: &World, rows: &[Row], writer: &mut Writer) -> AtRow<()> {
        (self.encode)(world, rows, writer, (self.trust != Trust::Plain).then_some(self.rewrite))
    }

    /// The same for a value that is in no world.
    pub(super) fn write_checked(&self, data: &impl Serialize, writer: &mut Writer) -> Result<()> {
        checked(writer, &mut Writer::default(), self.rewrite, &|writer| writer.write(data))
    }

    pub(crate) fn decode(&self, version: u32, bytes: &[u8], count: usize) -> AtRow<Box<dyn Components>> {
        let steps = self.migrations.get((version as usize).wrapping_sub(1)..);
        let newer = || (0, format!("its version, {version}, is not one of this program's, 1 to {}", self.version()));
        (self.decode)(steps.ok_or_else(newer)?, bytes, count)
    }

    pub(crate) fn decode_one(&self, version: u32, value: &Value) -> Result<Box<dyn Components>> {
        self.decode(version, &value_bytes(value), 1).map_err(|it| it.1)
    }
}

fn next<T: DeserializeOwned>(from: &mut Reader<'_>) -> Result<T> {
    from.read().map_err(|why| why.to_string())
}

fn encode<T: Component + Serialize>(
    world: &World,
    rows: &[Row],
    writer: &mut Writer,
    check: Option<Rewrite>,
) -> AtRow<()> {
    let access = world.get_component_storage::<Read<T>>().expect("a whole world denies no access");
    let storage = access.components().get_downcast::<T>().expect("the rows have it");
    let (start, mut again, mut index) = (writer.bytes.len(), Writer::default(), 0);
    for run in rows.chunk_by(|a, b| a.0 == b.0) {
        let all = storage.get(access.archetypes()[run[0].0 as usize].index()).expect("the rows have it").into_slice();
        for row in run {
            let write = |writer: &mut Writer| writer.write(&all[row.1 as usize]);
            let written = match check {
                Some(rewrite) => checked(writer, &mut again, rewrite, &write),
                None => write(writer),
            };
            written.map_err(|why| (index, why))?;
            index += 1;
            if index == 16 {
                // A few large values at the start say little of the rest.
                writer.bytes.reserve(((writer.bytes.len() - start) / 15).min(256) * rows.len());
            }
        }
    }
    Ok(())
}

/// Writes a value, reads it back, and compares what that writes.
fn checked(
    writer: &mut Writer,
    again: &mut Writer,
    rewrite: Rewrite,
    write: &dyn Fn(&mut Writer) -> Result<()>,
) -> Result<()> {
    let start = writer.bytes.len();
    again.bytes.clear();
    (writer.shape, again.shape) = (Some(0), Some(0));
    write(writer)?;
    let (bytes, shape) = (&writer.bytes[start..], writer.shape.take());
    rewrite(bytes, again).map_err(|why| format!("it would not load back: {why}"))?;
    if bytes != again.bytes {
        let (was, back) = (next_value(&mut &*bytes)?, next_value(&mut again.bytes.as_slice())?);
        if !is_alike(&was, &back) {
            return Err(format!(
                "it would load back changed, from {:.200} to {:.200}",
                was.to_string(),
                back.to_string()
            ));
        }
    }
    match shape == again.shape {
        true => Ok(()),
        false => Err("it would load back as another variant of an untagged enum".into()),
    }
}

fn decode<T: DeserializeOwned + 'static>(migrations: &[Migration], bytes: &[u8], count: usize) -> AtRow<Vec<T>> {
    let (mut all, mut reader) = (Vec::with_capacity(count.min(bytes.len())), Reader::new(bytes));
    for row in 0..count {
        let read = match migrations.is_empty() {
            true => next(&mut reader),
            false => migrate(migrations, &mut reader).and_then(|new| {
                Ok(*new.and_then(|it| it.downcast().ok()).ok_or("its migrations do not lead from one to the next")?)
            }),
        };
        all.push(read.map_err(|why| (row, why))?);
    }
    Ok(all)
}

fn migrate(migrations: &[Migration], reader: &mut Reader<'_>) -> Result<Option<Anything>> {
    Ok(migrations.iter().try_fold((migrations[0].read)(reader)?, |old, step| (step.convert)(old)))
}
