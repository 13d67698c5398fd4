//! How each kind of asset stands in a scene file. A kind declares itself with [`saved_asset`], beside its type.
//!
//! A file lists an asset as an *entry*: a map whose one key names the form, such as `{"Mesh": …}` or `{"Image": …}`.
//! Files are read on worker threads, which have no scene, so the kinds are gathered when the program is linked.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rmpv::Value;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;
use super::any_asset::{AnyAsset, AssetReference};
use super::value::{Reader, to_bytes};
use crate::asset::{Assets, Handle};

pub(crate) struct AssetKind {
    /// In files. It also names the entry that has all the contents.
    pub(crate) name: &'static str,
    /// A file makes its assets in the order of this, so it is above that of each kind which this one may use. Parts of
    /// other files are made at [`PART_RANK`].
    pub(crate) rank: u8,
    /// Whether it is a file with other assets in it, as a model is.
    pub(crate) has_parts: bool,
    pub(crate) whole: Option<WholeForm>,
    pub(crate) file: Option<FileForm>,
    /// What takes the place of one that is gone from its model or prefab. None if it is never saved as a part of those.
    pub(crate) stand_in: Option<fn() -> AnyAsset>,
}

inventory::collect!(&'static AssetKind);

pub(crate) const PART_RANK: u8 = 1;

/// The entry that has all of an asset's contents.
pub(crate) struct WholeForm {
    pub(crate) write: fn(&AnyAsset) -> Result<Vec<u8>>,
    pub(crate) read: fn(&[u8]) -> Result<AnyAsset>,
    pub(crate) replace: Option<Replace>,
}

/// Gives an asset the contents of an entry.
type Replace = fn(&AnyAsset, &[u8]) -> Result<()>;

/// The entry of an asset that is as its file has it. See [`FileEntry`].
pub(crate) struct FileForm {
    pub(crate) name: &'static str,
    pub(crate) write: fn(&AnyAsset, String) -> Result<Vec<u8>>,
    pub(crate) check: fn(&[u8]) -> Result<()>,
    pub(crate) open: fn(&[u8], &Assets, FindFile<'_>) -> Result<AnyAsset>,
}

/// Finds the file that a path in an entry means.
pub(crate) type FindFile<'a> = &'a dyn Fn(&str) -> Result<PathBuf>;

/// A struct with a `path`, and with whatever else it takes to read that file in the same way again.
///
/// A component may name the path alone if the other fields have defaults.
pub(crate) trait FileEntry: Serialize + DeserializeOwned {
    const NAME: &str;
    type Asset: SavedAsset;

    fn new(path: String, asset: &Self::Asset) -> Self;

    fn open(self, assets: &Assets, find: FindFile<'_>) -> Result<Self::Asset>;
}

/// What a component holds of an asset. [`saved_asset`] implements it.
pub(crate) trait SavedAsset: AssetReference + Clone {
    fn kind() -> &'static AssetKind;
}

/// Makes a kind of asset known to scene files, and has serde write its references as links.
macro_rules! saved_asset {
    ($reference:ty, $kind:expr) => {
        const _: () = {
            static KIND: $crate::reflect::AssetKind = $kind;
            inventory::submit!(&KIND);

            impl $crate::reflect::SavedAsset for $reference {
                fn kind() -> &'static $crate::reflect::AssetKind {
                    &KIND
                }
            }

            impl serde::Serialize for $reference {
                fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                    $crate::reflect::Links::write(self, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $reference {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                    $crate::reflect::Links::read(from)
                }
            }
        };
    };
}
pub(crate) use saved_asset;

impl AssetKind {
    /// One with no form of its own.
    pub(crate) const fn named(name: &'static str) -> Self {
        Self { name, rank: 0, has_parts: false, whole: None, file: None, stand_in: None }
    }

    /// One that is always saved with all its contents.
    pub(crate) const fn whole<T: Serialize + DeserializeOwned>(name: &'static str) -> Self
    where
        Handle<T>: SavedAsset,
    {
        let whole = WholeForm {
            write: |asset| write_entry(asset.kind.name, &*typed::<Handle<T>>(asset).settled()),
            read: |entry| read_entry::<T>(entry).map(|it| AnyAsset::new(Handle::new(it))),
            replace: Some(|asset, entry| read_entry(entry).map(|it| typed::<Handle<T>>(asset).set(it))),
        };
        Self { whole: Some(whole), ..Self::named(name) }
    }

    /// Likewise, unless it is a part of a model or a prefab that the save has.
    pub(crate) const fn part<T: Serialize + DeserializeOwned + Default>(name: &'static str) -> Self
    where
        Handle<T>: SavedAsset,
    {
        Self { stand_in: Some(stand_in::<T>), ..Self::whole::<T>(name) }
    }

    /// A file that has such parts.
    pub(crate) const fn container<T: Default>(name: &'static str) -> Self
    where
        Handle<T>: SavedAsset,
    {
        Self { has_parts: true, stand_in: Some(stand_in::<T>), ..Self::named(name) }
    }

    /// With an entry for those that are as their files have them.
    pub(crate) const fn with_file<E: FileEntry>(self) -> Self {
        let file = FileForm {
            name: E::NAME,
            write: |asset, path| write_entry(E::NAME, &E::new(path, typed(asset))),
            check: |entry| read_entry::<E>(entry).map(drop),
            open: |entry, assets, find| read_entry::<E>(entry)?.open(assets, find).map(AnyAsset::new),
        };
        Self { file: Some(file), ..self }
    }

    pub(crate) const fn with_rank(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    pub(crate) fn all() -> impl Iterator<Item = &'static Self> {
        inventory::iter::<&'static Self>.into_iter().copied()
    }

    /// The names of its entries.
    pub(crate) fn forms(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.whole.as_ref().map(|_| self.name).into_iter().chain(self.file.as_ref().map(|it| it.name))
    }
}

/// For a function of its own kind.
pub(crate) fn typed<A: SavedAsset>(asset: &AnyAsset) -> &A {
    asset.get().expect("a kind is given only its own assets")
}

fn stand_in<T: Default>() -> AnyAsset
where
    Handle<T>: SavedAsset,
{
    AnyAsset::new(Handle::new(T::default()))
}

/// The name of an entry's form.
pub(crate) fn form_of(entry: &Value) -> Option<&str> {
    let [(name, _)] = entry.as_map()?.as_slice() else { return None };
    name.as_str()
}

pub(crate) fn write_entry(form: &str, contents: &impl Serialize) -> Result<Vec<u8>> {
    to_bytes(&BTreeMap::from([(form, contents)]))
}

pub(crate) fn read_entry<T: DeserializeOwned>(entry: &[u8]) -> Result<T> {
    let entry: BTreeMap<String, T> = Reader::new(entry).read().map_err(|why| why.to_string())?;
    entry.into_values().next().ok_or_else(|| "the entry is empty".into())
}
