//! Scenes as data.
//!
//! A component's one definition is its serde derive, which the [`registry`] knows by name. Through that it becomes
//! MessagePack, in which handles and entities are numbers ([`links`]). A [`document`] holds that in columns, and is the
//! binary form; the [`text`] form is the same values as JSON. What a person may have written goes through a strict
//! [`reader`].

mod asset;
mod data;
mod document;
mod links;
mod reader;
mod registry;
mod shared;
mod text;
mod unknown;

pub(crate) use asset::{digest, store_assets};
pub(crate) use data::{Batch, Decoded};
pub use data::{SceneData, SceneSummary};
pub(crate) use document::{Column, Document, Table};
pub use links::Links;
pub(crate) use links::{Entities, Ids};
pub use reader::Hint;
pub(crate) use registry::{Components, Kind, Row, read};
pub use registry::{Fields, Registry};
pub use rmpv::Value;
use serde::Serialize;
pub(crate) use shared::Shared;
pub(crate) use unknown::Kept;
pub use unknown::Unknown;

/// A cause, to which the caller adds the file.
pub(crate) type Result<T> = std::result::Result<T, String>;

/// In the steps that the MessagePack reader counts, which are two for each level.
const DEEPEST: usize = 256;

/// All is written through this one, as serde's code is compiled anew for each writer.
pub(crate) fn append(bytes: &mut Vec<u8>, data: &impl Serialize) -> Result<()> {
    rmp_serde::encode::write_named(bytes, data).map_err(|why| why.to_string())
}

pub(crate) fn to_bytes(data: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    append(&mut bytes, data).map(|()| bytes)
}

pub(crate) fn to_value(data: &impl Serialize) -> Result<Value> {
    next_value(&mut to_bytes(data)?.as_slice())
}

pub(crate) fn next_value(bytes: &mut &[u8]) -> Result<Value> {
    rmpv::decode::read_value_with_max_depth(bytes, DEEPEST).map_err(|why| why.to_string())
}
