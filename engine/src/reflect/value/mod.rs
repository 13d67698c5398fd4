//! serde's data model as MessagePack, with nothing lost.
//!
//! What the two forms of a file cannot say on their own is a map with one reserved key, a *mark*. A key of the user's
//! that looks like one is escaped with a backslash.

mod blank;
mod fault;
mod reader;
mod token;
mod writer;

use std::fmt;

pub use blank::blank;
pub(crate) use blank::{Probe, fill, probe};
pub use reader::Hint;
pub(crate) use reader::{Reader, hints};
use rmpv::Value;
use serde::de::{self, DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
pub(crate) use writer::Writer;

use super::Result;

/// The mark of a link to an asset.
pub(crate) const ASSET: &str = "@";
/// Of a link to an entity.
pub(crate) const ENTITY: &str = "#";
/// Of a `Some` whose contents would pass for `None`.
pub(super) const SOME: &str = "$some";
/// In text, of bytes.
pub(crate) const BYTES: &str = "base64";
/// In text, of a map whose keys are not all strings.
pub(crate) const MAP: &str = "$map";
/// In text, of a string that would pass for a float that is not finite.
pub(crate) const TEXT: &str = "$text";

/// What the reader of a link to an asset expects.
pub(super) const AN_ASSET: &str = "an asset's number or path";

/// The name of the enum whose variants are written as marks.
pub(super) const MARK: &str = "scoria::Mark";
/// The name of the newtype whose bytes are MessagePack already.
const RAW: &str = "scoria::Raw";
/// How [`SOME`] starts.
const SOME_PREFIX: &[u8] = b"\x81\xa5$some";

/// The levels to which a component may nest.
const DEEPEST: usize = 256;
/// The same, with what a file wraps it in.
const DEEPEST_READ: usize = DEEPEST + 16;

/// Whether a key is a mark, after any number of backslashes.
#[inline]
fn is_reserved(key: &[u8]) -> bool {
    matches!(key.first(), Some(b'@' | b'#' | b'$' | b'\\' | b'b')) && {
        let bare = &key[key.iter().take_while(|&&it| it == b'\\').count()..];
        [ASSET, ENTITY, SOME, BYTES, MAP, TEXT].iter().any(|it| it.as_bytes() == bare)
    }
}

/// The key and the contents of a value that is a mark.
pub(crate) fn as_mark(value: &Value) -> Option<(&str, &Value)> {
    let [(key, contents)] = value.as_map()?.as_slice() else { return None };
    key.as_str().filter(|it| is_reserved(it.as_bytes()) && !it.starts_with('\\')).map(|it| (it, contents))
}

pub(crate) fn to_bytes(data: &impl Serialize) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    writer.write(data).map(|()| writer.bytes)
}

pub(crate) fn to_value(data: &impl Serialize) -> Result<Value> {
    next_value(&mut to_bytes(data)?.as_slice())
}

pub(crate) fn next_value(bytes: &mut &[u8]) -> Result<Value> {
    // It counts two steps for each level.
    rmpv::decode::read_value_with_max_depth(bytes, 2 * DEEPEST_READ).map_err(|why| why.to_string())
}

pub(crate) fn value_bytes(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("a vector takes everything");
    bytes
}

pub(crate) fn read<T: DeserializeOwned>(value: &Value) -> Result<T> {
    Reader::new(&value_bytes(value)).read().map_err(|why| why.to_string())
}

/// Whether two values are equal but for the order of entries and items, which hash maps and sets do not keep.
pub(super) fn is_alike(a: &Value, b: &Value) -> bool {
    fn sorted(value: &Value) -> Vec<u8> {
        let (kind, mut parts): (u8, Vec<Vec<u8>>) = match value {
            Value::Array(items) => (0x90, items.iter().map(sorted).collect()),
            Value::Map(entries) => (0x80, entries.iter().map(|it| [sorted(&it.0), sorted(&it.1)].concat()).collect()),
            other => return value_bytes(other),
        };
        parts.sort_unstable();
        [&[kind][..], &parts.len().to_le_bytes(), &parts.concat()].concat()
    }
    sorted(a) == sorted(b)
}

/// A value that is written and read as it stands, marks and escapes included.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Raw(pub(crate) Value);

impl Serialize for Raw {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.serialize_newtype_struct(RAW, &bytes::Bytes::from(value_bytes(&self.0)))
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_newtype_struct(RAW, AnyValue).map(Self)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_bytes<E: de::Error>(self, mut bytes: &[u8]) -> std::result::Result<Value, E> {
        next_value(&mut bytes).map_err(E::custom)
    }

    /// Within a tagged or flattened type, where serde has read it already.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> std::result::Result<Value, D::Error> {
        Value::deserialize(from)
    }
}
