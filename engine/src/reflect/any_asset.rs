//! An asset of any kind.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;
use xxhash_rust::xxh3::Xxh3Default;

use super::Result;
use super::asset_kind::{AssetKind, SavedAsset};
use super::links::Links;
use super::value::to_bytes;
use crate::asset::{Handle, Source};

/// Clones are the same asset.
#[derive(Clone)]
pub(crate) struct AnyAsset {
    pub(crate) kind: &'static AssetKind,
    reference: Arc<dyn AssetReference>,
}

/// A [`Handle`], or what stands for an asset that never changes and has no file.
pub(crate) trait AssetReference: Any + Send + Sync {
    /// No other that is alive has the same.
    fn identity(&self) -> u64;

    fn version(&self) -> u64 {
        0
    }

    /// Waits until its file has been read, or has failed.
    fn settle(&self) {}

    fn is_edited(&self) -> bool {
        false
    }

    fn mark_unedited(&self) {}

    /// Where it was loaded from, and the way in which it was read.
    fn origin(&self) -> Option<(Source, u8)> {
        None
    }

    /// Whether all who load its file get this one.
    fn is_shared(&self) -> bool {
        false
    }

    /// As it is now.
    fn remember(&self) -> Option<Restore> {
        None
    }
}

/// Takes back the edits of an asset that were made since it was remembered.
pub(crate) type Restore = Box<dyn Fn()>;

impl<T: Send + Sync + 'static> AssetReference for Handle<T> {
    fn identity(&self) -> u64 {
        self.id()
    }

    fn version(&self) -> u64 {
        self.version()
    }

    fn settle(&self) {
        self.settle();
    }

    fn is_edited(&self) -> bool {
        self.is_edited()
    }

    fn mark_unedited(&self) {
        self.mark_unedited();
    }

    fn origin(&self) -> Option<(Source, u8)> {
        self.origin()
    }

    fn is_shared(&self) -> bool {
        self.is_shared()
    }

    fn remember(&self) -> Option<Restore> {
        let (handle, old) = (self.clone(), self.remember());
        Some(Box::new(move || _ = handle.is_edited().then(|| handle.put_back(&old))))
    }
}

impl AnyAsset {
    pub(crate) fn new<A: SavedAsset>(asset: A) -> Self {
        Self { kind: A::kind(), reference: Arc::new(asset) }
    }

    /// None if it is of another kind.
    pub(crate) fn get<A: Any>(&self) -> Option<&A> {
        (&*self.reference as &dyn Any).downcast_ref()
    }

    /// Likewise.
    pub(crate) fn handle<T>(&self) -> Option<&Handle<T>>
    where
        Handle<T>: SavedAsset,
    {
        self.get()
    }

    /// Its entry with all its contents. Links must be lent.
    pub(crate) fn write_whole(&self) -> Result<Vec<u8>> {
        let form = self.kind.whole.as_ref();
        (form.ok_or_else(|| format!("a {} that was not loaded from a file cannot be saved", self.kind.name))?.write)(
            self,
        )
    }
}

impl Deref for AnyAsset {
    type Target = dyn AssetReference;

    fn deref(&self) -> &Self::Target {
        &*self.reference
    }
}

/// A hash of some data, and of the contents of the assets that it uses.
pub(crate) fn digest(data: &impl Serialize) -> Result<u128> {
    let (mut links, mut hash, mut next) = (Links::default(), Xxh3Default::new(), 0);
    hash.update(&links.lend(|| to_bytes(data))?);
    while let Some(asset) = links.assets.get(next).cloned().flatten() {
        hash.update(&links.lend(|| asset.write_whole())?);
        next += 1;
    }
    Ok(hash.digest128())
}
