//! Makes up values of any type, as for a new component or another variant of an enum.
//!
//! A *blank* stands where a value is wanted. The reader fails on the first, and says what it would have read there. That is
//! put in, perhaps with blanks of its own, until the whole is read. A struct gets only the fields that have no default.

use rmpv::Value;

use super::fault::Fault;
use super::token::EXTENSION;
use super::{ASSET, ENTITY, Reader, value_bytes};
use crate::reflect::Result;

/// A type that holds itself would never end.
const MOST_ROUNDS: usize = 4096;

/// What the reader lacked.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wanted {
    Unit,
    Flag,
    Whole,
    Float,
    Text,
    Items(usize),
    Rotation,
    Entries,
    Fields(&'static [&'static str]),
    Variant(&'static str),
    Asset,
    Entity,
}

/// Reads one type, and drops it.
pub(crate) type Probe = fn(&[u8]) -> std::result::Result<(), Fault>;

pub(crate) fn probe<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> std::result::Result<(), Fault> {
    Reader::new(bytes).read::<T>().map(drop)
}

/// See [`ReflectedValue::fill_blanks`](crate::ReflectedValue::fill_blanks).
#[doc(hidden)]
pub fn blank() -> Value {
    Value::Ext(0, Vec::new())
}

/// Links must be lent.
pub(crate) fn fill(value: &mut Value, probe: Probe) -> Result<()> {
    // The places of the structs that were made, and their fields.
    let mut structs: Vec<(Vec<usize>, &[&str])> = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let Err(fault) = probe(&value_bytes(value)) else { return Ok(()) };
        // Only its message comes back through legion's reader of entities.
        let cause = fault.to_string();
        let missing = cause.rsplit_once("missing field `").map(|it| it.1.trim_end_matches('`'));
        match (missing, fault.wanted().or(cause.ends_with(EXTENSION).then_some(Wanted::Entity)), first_blank(value)) {
            (Some(name), ..) => {
                let mut open = structs.iter().rev().filter(|it| it.1.contains(&name));
                let place = open
                    .find(|it| at(value, &it.0).as_map().into_iter().flatten().all(|it| it.0.as_str() != Some(name)));
                let Some(Value::Map(entries)) = place.map(|it| at(value, &it.0)) else { return Err(cause) };
                entries.push((name.into(), blank()));
            }
            (_, Some(wanted), Some(place)) => {
                // An offset is best zero, and a size is not. Sizes are what variants hold.
                let is_zero =
                    place.split_last().is_some_and(|(_, above)| above.len() < 2 && at(value, above).is_array());
                *at(value, &place) = make(wanted, is_zero);
                structs.extend(if let Wanted::Fields(names) = wanted { Some((place, names)) } else { None });
            }
            _ => return Err(cause),
        }
    }
    Err("it holds itself".into())
}

fn make(wanted: Wanted, is_zero: bool) -> Value {
    let only = |key: &str, value: Value| Value::Map(vec![(key.into(), value)]);
    match wanted {
        Wanted::Unit => Value::Nil,
        Wanted::Flag => false.into(),
        Wanted::Whole => 0.into(),
        Wanted::Float => f32::from(!is_zero).into(),
        Wanted::Text => "".into(),
        Wanted::Items(count) => vec![blank(); count].into(),
        Wanted::Rotation => [0.0, 0.0, 0.0, 1.0].into_iter().map(Value::F32).collect(),
        Wanted::Entries | Wanted::Fields(_) => Value::Map(Vec::new()),
        Wanted::Variant(name) => only(name, blank()),
        Wanted::Asset => only(ASSET, Value::Nil),
        Wanted::Entity => only(ENTITY, Value::Nil),
    }
}

fn first_blank(value: &Value) -> Option<Vec<usize>> {
    let items = value.as_array().into_iter().flatten();
    let mut inner = items.chain(value.as_map().into_iter().flatten().map(|it| &it.1)).enumerate();
    if value.is_ext() {
        Some(Vec::new())
    } else {
        inner.find_map(|(index, it)| Some([vec![index], first_blank(it)?].concat()))
    }
}

fn at<'a>(value: &'a mut Value, place: &[usize]) -> &'a mut Value {
    place.iter().fold(value, |value, &index| match value {
        Value::Array(items) => &mut items[index],
        Value::Map(entries) => &mut entries[index].1,
        other => other,
    })
}
