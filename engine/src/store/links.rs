//! Handles and entities, which stand in data as numbers.

use std::any::Any;
use std::cell::RefCell;

use legion::Entity;
use legion::serialize::{CustomEntitySerializer, set_entity_serializer};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::Handle;

/// What the numbers stand for.
#[derive(Default)]
pub struct Links {
    /// Each is a `Handle`.
    assets: Vec<Box<dyn Any>>,
    numbers: FxHashMap<u64, usize>,
    entities: Vec<Entity>,
}

thread_local! {
    /// serde passes no context along.
    static CURRENT: RefCell<Option<Links>> = const { RefCell::new(None) };
}

const OUTSIDE: &str = "a handle is saved and loaded only as part of a scene";

impl Links {
    /// The handle that a number stands for, if it is one to a `T`.
    pub fn asset<T: 'static>(&self, number: usize) -> Option<&Handle<T>> {
        self.assets.get(number)?.downcast_ref()
    }

    /// Runs serde with these links.
    pub(super) fn lend<R>(&mut self, run: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(Some(std::mem::take(self)));
        let result = set_entity_serializer(&Numbering, run);
        *self = CURRENT.replace(outer).expect("it was lent");
        result
    }
}

struct Numbering;

/// Wraps the number, so that an editor leaves it alone.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Entity")]
struct Number(usize);

impl CustomEntitySerializer for Numbering {
    type SerializedID = Number;

    fn to_serialized(&self, entity: Entity) -> Number {
        CURRENT.with_borrow_mut(|links| {
            let entities = &mut links.as_mut().expect("they are lent").entities;
            entities.push(entity);
            Number(entities.len() - 1)
        })
    }

    fn from_serialized(&self, number: Number) -> Entity {
        CURRENT.with_borrow(|links| links.as_ref().expect("they are lent").entities[number.0])
    }
}

impl<T: 'static> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let number = CURRENT.with_borrow_mut(|links| {
            let Links { assets, numbers, .. } = links.as_mut()?;
            Some(*numbers.entry(self.id()).or_insert_with(|| {
                assets.push(Box::new(self.clone()));
                assets.len() - 1
            }))
        });
        number.ok_or_else(|| ser::Error::custom(OUTSIDE))?.serialize(to)
    }
}

impl<'de, T: 'static> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Handle(usize);
        let Handle(number) = Handle::deserialize(from)?;
        CURRENT
            .with_borrow(|links| links.as_ref().ok_or(OUTSIDE)?.asset(number).cloned().ok_or("there is no such asset"))
            .map_err(de::Error::custom)
    }
}
