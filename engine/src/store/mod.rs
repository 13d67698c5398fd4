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
mod packed;
mod reader;
mod registry;
mod shared;
mod text;
mod unknown;

use serde::Serialize;

pub(crate) use asset::{digest, store_assets};
pub(crate) use data::{Batch, Decoded};
pub use data::{SceneData, SceneSummary};
pub(crate) use document::{Column, Document, Table};
pub use links::Links;
pub(crate) use links::{Entities, Ids};
pub(crate) use packed::Packed;
pub use reader::Hint;
pub(crate) use registry::{Components, Kind, Row};
pub use registry::{Fields, Registry};
pub use rmpv::Value;
pub(crate) use shared::Shared;
pub(crate) use unknown::Kept;
pub use unknown::Unknown;

/// A cause, to which the caller adds the file.
pub(crate) type Result<T> = std::result::Result<T, String>;

/// In the steps that the MessagePack reader counts, which are two for each level.
const DEEPEST: usize = 256;

pub(crate) fn to_value(data: &impl Serialize) -> Result<Value> {
    next_value(&mut rmp_serde::to_vec_named(data).map_err(|why| why.to_string())?.as_slice())
}

pub(crate) fn next_value(bytes: &mut &[u8]) -> Result<Value> {
    rmpv::decode::read_value_with_max_depth(bytes, DEEPEST).map_err(|why| why.to_string())
}

/// For fields that a file leaves out.
pub(crate) mod defaults {
    pub(crate) fn one() -> f32 {
        1.0
    }

    pub(crate) fn infinite() -> f32 {
        f32::INFINITY
    }

    pub(crate) fn yes() -> bool {
        true
    }
}
