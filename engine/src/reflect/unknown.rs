//! Data that this program has no type for. It is kept, with all that it links to, and written back.

use legion::Entity;
use legion::world::Allocate;
use rmpv::Value;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::Result;
use super::any_asset::AnyAsset;
use super::links::current;
use super::value::{ASSET, ENTITY, Raw, Reader, value_bytes};

/// A part of a file that this program has no type for.
#[derive(Clone)]
pub struct Unknown {
    /// Its links have the numbers that they had when it was kept.
    pub(crate) value: Value,
    /// For each link in it, in order.
    links: Vec<Option<Link>>,
}

#[derive(Clone)]
enum Link {
    Asset(AnyAsset),
    Entity(Entity),
}

/// An entity's components that are not in the registry: each name, version and value.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Kept(pub(crate) Vec<(String, u32, Unknown)>);

impl Unknown {
    /// Reads an enum; or keeps it, with a warning, if it names a variant that `T` lacks.
    pub(crate) fn or_variant<'de, T: DeserializeOwned, D: Deserializer<'de>>(
        from: D,
        what: &str,
    ) -> std::result::Result<std::result::Result<T, Self>, D::Error> {
        let Raw(value) = Raw::deserialize(from)?;
        match Reader::new(&value_bytes(&value)).read() {
            Ok(known) => Ok(Ok(known)),
            Err(fault) if fault.is_unknown_variant() => {
                if current(|it| Ok(it.place.is_some())) == Ok(true) {
                    log::warn!("an unknown {what} is left out: {fault}");
                }
                Self::keep(value).map(Err).map_err(de::Error::custom)
            }
            Err(fault) => Err(de::Error::custom(fault)),
        }
    }

    pub(crate) fn has_entities(&self) -> bool {
        self.links.iter().any(|it| matches!(it, Some(Link::Entity(_))))
    }

    /// With entities that are gone in place of its own.
    pub(crate) fn without_entities(mut self) -> Self {
        let entities = self.links.iter_mut().flatten().filter(|it| matches!(it, Link::Entity(_)));
        entities.zip(Allocate::new()).for_each(|(link, gone)| *link = Link::Entity(gone));
        self
    }

    pub(crate) fn keep(mut value: Value) -> Result<Self> {
        current(|known| {
            let mut links = Vec::new();
            each_link(&mut value, &mut |key, number| {
                links.push(match key {
                    ASSET => number.as_u64().and_then(|it| known.asset(it).ok()).cloned().map(Link::Asset),
                    _ if number.is_nil() || number.is_i64() => known.entity(number.as_i64()).ok().map(Link::Entity),
                    _ => None,
                });
            });
            Ok(Self { value, links })
        })
    }
}

impl Serialize for Unknown {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        let (mut value, mut links) = (self.value.clone(), self.links.iter().cloned());
        let renumbered = current(|known| {
            let mut outcome = Ok(());
            each_link(&mut value, &mut |_, number| match links.next().flatten() {
                Some(Link::Asset(it)) => *number = known.number_asset(it.identity(), || it).into(),
                Some(Link::Entity(it)) => match known.number_entity(it) {
                    Ok(id) => *number = id.into(),
                    Err(why) => outcome = Err(why),
                },
                None => {}
            });
            outcome
        });
        renumbered.map_err(ser::Error::custom).and_then(|()| Raw(value).serialize(to))
    }
}

/// Every link must lead somewhere.
impl<'de> Deserialize<'de> for Unknown {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let kept = Self::keep(Raw::deserialize(from)?.0).map_err(de::Error::custom)?;
        match kept.links.iter().all(Option::is_some) {
            true => Ok(kept),
            false => Err(de::Error::custom("it refers to an entity or an asset that the file does not have")),
        }
    }
}

impl PartialEq for Unknown {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl std::fmt::Debug for Unknown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.value)
    }
}

fn each_link(value: &mut Value, visit: &mut impl FnMut(&str, &mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| each_link(it, visit)),
        Value::Map(entries) => match entries.as_mut_slice() {
            [(key, number)] if matches!(key.as_str(), Some(ASSET | ENTITY)) => {
                visit(key.as_str().unwrap_or_default(), number)
            }
            entries => entries.iter_mut().flat_map(|it| [&mut it.0, &mut it.1]).for_each(|it| each_link(it, visit)),
        },
        _ => {}
    }
}
