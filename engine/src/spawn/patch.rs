//! The differences between two values, field by field.
//!
//! A path is the fields that lead to a place, joined by `/` and escaped as in a JSON Pointer (RFC 6901). Lists are
//! compared and replaced whole, as their items have no names by which they could be found again.

use std::collections::{BTreeMap, BTreeSet};

use rmpv::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::asset::Handle;
use crate::reflect::{Links, Result, Unknown, as_mark, read, to_value, value_bytes};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Patch {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) set: BTreeMap<String, Unknown>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) removed: BTreeSet<String>,
}

pub(crate) fn escape(field: &str) -> String {
    field.replace('~', "~0").replace('/', "~1")
}

pub(crate) fn fields(path: &str) -> impl DoubleEndedIterator<Item = String> {
    path.split('/').map(|it| it.replace("~1", "/").replace("~0", "~"))
}

/// The entries of a value that a path can lead into.
fn named_entries(value: &Value) -> Option<BTreeMap<&str, &Value>> {
    let entries = value.as_map().filter(|_| as_mark(value).is_none())?;
    entries.iter().map(|it| Some((it.0.as_str()?, &it.1))).collect()
}

/// Bit for bit, so that NaN is itself; but the entries of a map may come in any order.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Map(a), Value::Map(b)) => {
            let others: BTreeMap<Vec<u8>, &Value> = b.iter().map(|it| (value_bytes(&it.0), &it.1)).collect();
            a.len() == b.len() && a.iter().all(|it| others.get(&value_bytes(&it.0)).is_some_and(|b| is_same(&it.1, b)))
        }
        (Value::F32(a), Value::F32(b)) => a.to_bits() == b.to_bits(),
        (Value::F64(a), Value::F64(b)) => a.to_bits() == b.to_bits(),
        _ => a == b,
    }
}

impl Patch {
    /// What turns one map into another. Their links must be lent.
    pub(crate) fn between(old: &Value, new: &Value) -> Result<Self> {
        let mut patch = Self::default();
        let [old, new] = [old, new].map(|it| named_entries(it).unwrap_or_default());
        patch.compare("", &old, &new).map(|()| patch)
    }

    fn compare(&mut self, prefix: &str, old: &BTreeMap<&str, &Value>, new: &BTreeMap<&str, &Value>) -> Result<()> {
        let path = |field: &str| format!("{prefix}{}", escape(field));
        self.removed.extend(old.keys().filter(|it| !new.contains_key(*it)).map(|it| path(it)));
        for (field, &value) in new {
            match (old.get(field).and_then(|it| named_entries(it)), named_entries(value)) {
                // Two maps of one entry each, under other keys, are two variants of an enum.
                (Some(old), Some(new)) if old.len() != 1 || new.len() != 1 || old.keys().eq(new.keys()) => {
                    self.compare(&(path(field) + "/"), &old, &new)?;
                }
                _ if old.get(field).is_some_and(|old| is_same(old, value)) => {}
                _ => _ = self.set.insert(path(field), Unknown::keep(value.clone())?),
            }
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.set.is_empty() && self.removed.is_empty()
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.set.keys().chain(&self.removed).map(String::as_str)
    }

    /// Changes a map, and returns what found no place in it. Links must be lent.
    pub(crate) fn apply(&self, map: &mut Value) -> Result<Self> {
        let mut leftover = Self::default();
        for path in &self.removed {
            if let Some((entries, field)) = place_of(map, path) {
                entries.retain(|it| it.0 != field);
            }
        }
        for (path, value) in &self.set {
            match place_of(map, path) {
                Some((entries, field)) => match entries.iter_mut().find(|it| it.0 == field) {
                    Some(entry) => entry.1 = to_value(value)?,
                    None => entries.push((field, to_value(value)?)),
                },
                None => _ = leftover.set.insert(path.clone(), value.clone()),
            }
        }
        Ok(leftover)
    }

    /// Likewise an asset.
    pub(crate) fn change<T: Serialize + DeserializeOwned>(&self, asset: &Handle<T>) -> Result<Self> {
        Links::default().lend(|| {
            let mut value = to_value(&*asset.read())?;
            let (leftover, new) = (self.apply(&mut value)?, read(&value)?);
            asset.set(new);
            Ok(leftover)
        })
    }

    /// Adds what another has, except at and under its own paths.
    pub(crate) fn underlay(&mut self, other: Self) {
        let own: BTreeSet<String> = self.paths().map(String::from).collect();
        let is_free =
            |path: &String| !own.contains(path) && path.match_indices('/').all(|(end, _)| !own.contains(&path[..end]));
        self.set.extend(other.set.into_iter().filter(|it| is_free(&it.0)));
        self.removed.extend(other.removed.into_iter().filter(is_free));
    }

    /// One patch for each field of the top level.
    pub(super) fn split(&self) -> BTreeMap<String, Self> {
        let (mut all, first) = (BTreeMap::<String, Self>::new(), |path: &str| fields(path).next().unwrap_or_default());
        for (path, value) in &self.set {
            all.entry(first(path)).or_default().set.insert(path.clone(), value.clone());
        }
        self.removed.iter().for_each(|path| _ = all.entry(first(path)).or_default().removed.insert(path.clone()));
        all
    }
}

/// The entries among which a path ends, and its last field.
fn place_of<'a>(map: &'a mut Value, path: &str) -> Option<(&'a mut Vec<(Value, Value)>, Value)> {
    fn entries(value: &mut Value) -> Option<&mut Vec<(Value, Value)>> {
        let is_mark = as_mark(value).is_some();
        if let (Value::Map(entries), false) = (value, is_mark) { Some(entries) } else { None }
    }
    let mut fields = fields(path).map(Value::from);
    let last = fields.next_back()?;
    let inner = fields.try_fold(map, |it, field| entries(it)?.iter_mut().find(|it| it.0 == field).map(|it| &mut it.1));
    Some((entries(inner?)?, last))
}
