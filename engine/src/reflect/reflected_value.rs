//! Data as an editor sees it.

use std::ops::RangeInclusive;

use rmpv::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::links::Links;
use super::value::{Hint, Probe, as_mark, fill, hints, probe, read, to_value};
use crate::base::{Error, Result, unknown};

/// A copy of a component or an asset, whose fields can be read and changed by name. They are those of a scene file.
///
/// ```
/// # use scoria_engine::*;
/// let mut scene = Scene::new();
/// let lamp = scene.spawn(Light::point(10.0));
/// let registry = scene.resources.get::<Registry>().unwrap();
/// let mut light = registry.get(&scene.world, lamp, "Light")?;
/// assert_eq!(light.get::<f32>("intensity")?, 10.0);
/// light.set("intensity", &25.0)?;
/// registry.set(&mut scene.world, lamp, "Light", &mut light)?;
/// # Result::Ok(())
/// ```
#[doc(alias("Reflect", "reflection", "property"))]
pub struct ReflectedValue {
    /// It is boxed, as hints go by address.
    #[doc(hidden)]
    pub value: Box<Value>,
    /// What its numbers stand for.
    #[doc(hidden)]
    pub links: Links,
    /// What parts of it are read as, by their addresses.
    #[doc(hidden)]
    pub hints: Vec<(usize, Hint)>,
    /// What [`Registry::describe`](crate::Registry::describe) has said of its fields.
    pub described: Vec<FieldInfo>,
    pub(super) probe: Probe,
}

/// See [`Registry::describe`](crate::Registry::describe).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// The field's.
    pub name: &'static str,
    /// Of each number in it.
    pub range: RangeInclusive<f64>,
    /// Empty if it has none.
    pub unit: &'static str,
}

impl FieldInfo {
    /// From 0 to 1.
    #[doc(hidden)]
    pub fn share(name: &'static str) -> Self {
        Self { name, range: 0.0..=1.0, unit: "" }
    }
}

impl ReflectedValue {
    /// Of any data.
    pub fn of<T: Serialize + DeserializeOwned>(data: &T) -> Result<Self> {
        let mut links = Links::default();
        let value = Box::new(links.lend(|| to_value(data)).map_err(Error::Value)?);
        let hints = links.lend(|| hints::<T>(&value)).map_err(|why| Error::Value(why.to_string()))?;
        Ok(Self { value, links, hints, described: Vec::new(), probe: probe::<T> })
    }

    /// Makes up a value wherever a [`blank`](crate::blank) stands.
    #[doc(hidden)]
    pub fn fill_blanks(&mut self) -> Result<()> {
        self.links.lend(|| fill(&mut self.value, self.probe)).map_err(Error::Value)
    }

    /// The data as it is now.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.links.lend(|| read(&self.value)).map_err(Error::Value)
    }

    /// The names of its fields, if it is a struct that has named ones.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let entries = self.value.as_map().filter(|_| as_mark(&self.value).is_none());
        entries.into_iter().flatten().filter_map(|it| it.0.as_str())
    }

    /// One of those. A type that takes anything, such as `serde_json::Value`, reads any, and gets "inf", "-inf" and
    /// "NaN" as text.
    pub fn get<T: DeserializeOwned>(&mut self, field: &str) -> Result<T> {
        let value = field_of(&mut self.value, field)?;
        let read = self.links.lend(|| read(&spell_out_non_finite(value)).or_else(|_| read(value)));
        read.map_err(|why| Error::Value(format!("{field}: {why}")))
    }

    /// Changes one. Whether it fits is found when the whole is read or [set](crate::Registry::set).
    pub fn set(&mut self, field: &str, new: &impl Serialize) -> Result<()> {
        *field_of(&mut self.value, field)? = self.links.lend(|| to_value(new)).map_err(Error::Value)?;
        Ok(())
    }
}

/// JSON has no such numbers, and a float reads them back from text.
fn spell_out_non_finite(value: &Value) -> Value {
    match value {
        Value::F32(number) if !number.is_finite() => number.to_string().into(),
        Value::F64(number) if !number.is_finite() => number.to_string().into(),
        Value::Array(items) => items.iter().map(spell_out_non_finite).collect(),
        Value::Map(entries) => {
            Value::Map(entries.iter().map(|it| (it.0.clone(), spell_out_non_finite(&it.1))).collect())
        }
        other => other.clone(),
    }
}

fn field_of<'a>(value: &'a mut Value, field: &str) -> Result<&'a mut Value> {
    let entries: &mut [(Value, Value)] = if let Value::Map(entries) = value { entries } else { &mut [] };
    match entries.iter().position(|it| it.0.as_str() == Some(field)) {
        Some(place) => Ok(&mut entries[place].1),
        None => Err(unknown("field", field, entries.iter().filter_map(|it| it.0.as_str()))),
    }
}

crate::impl_debug!(ReflectedValue);
