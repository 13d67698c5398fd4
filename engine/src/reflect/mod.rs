//! Reflection: components as data, for scene files and the inspector.

mod any_asset;
mod asset_kind;
mod component_info;
mod custom_asset;
mod links;
mod reflected_value;
mod registry;
mod shared;
mod unknown;
mod value;

pub(crate) use any_asset::{AnyAsset, AssetReference, Restore, digest};
pub(crate) use asset_kind::{
    AssetKind, FileEntry, FileForm, FindFile, PART_RANK, SavedAsset, WholeForm, form_of, read_entry, saved_asset,
    typed, write_entry,
};
pub(crate) use component_info::{ComponentInfo, Components, Row, Trust};
pub(crate) use custom_asset::CustomAsset;
pub use links::Links;
pub(crate) use links::{Entities, Ids, Locator, Saving, file_path};
pub use reflected_value::{FieldInfo, ReflectedValue};
pub use registry::Registry;
pub(crate) use registry::{label, split_label};
pub(crate) use shared::Shared;
pub(crate) use unknown::Kept;
pub use unknown::Unknown;
pub(crate) use value::{
    ASSET, BYTES, ENTITY, MAP, Raw, Reader, TEXT, Writer, as_mark, next_value, read, to_bytes, to_value, value_bytes,
};
pub use value::{Hint, blank};

/// A cause, to which the caller adds the file.
pub(crate) type Result<T> = std::result::Result<T, String>;
