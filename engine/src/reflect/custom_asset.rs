//! Links to a game's own assets. A file's entry is loaded when a component of the right type asks for it, so a program
//! that lacks the type still keeps the entry.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Result;
use super::any_asset::{AnyAsset, AssetReference, Restore};
use super::asset_kind::{AssetKind, saved_asset};
use super::links::{Key, Target, current, locator, needs_file};
use super::value::ASSET;
use crate::asset::{Asset, Assets, Handle, Source};

#[derive(Clone)]
pub(crate) struct CustomAsset(Arc<Entry>);

struct Entry {
    id: u64,
    kind: String,
    /// None if it was made in code.
    source: Option<Source>,
    handle: OnceLock<Box<dyn AssetReference>>,
    /// What loads it, and whether for a new world, which an edit made in the old one must not reach.
    loader: Option<(Assets, bool)>,
    to_file: fn(&dyn Any) -> Option<Vec<u8>>,
}

impl AssetReference for CustomAsset {
    fn identity(&self) -> u64 {
        self.0.id
    }

    fn is_edited(&self) -> bool {
        self.0.handle.get().is_some_and(|it| it.is_edited())
    }

    fn origin(&self) -> Option<(Source, u8)> {
        self.0.source.clone().map(|it| (it, 0))
    }

    fn remember(&self) -> Option<Restore> {
        self.0.handle.get()?.remember()
    }
}

saved_asset!(CustomAsset, AssetKind::named("Custom"));

impl CustomAsset {
    /// As a file lists it.
    pub(crate) fn listed(kind: String, source: Source, assets: Assets, is_fresh: bool) -> Self {
        let id = Handle::new(()).id();
        Self(Arc::new(Entry {
            id,
            kind,
            source: Some(source),
            handle: OnceLock::new(),
            loader: Some((assets, is_fresh)),
            to_file: |_| None,
        }))
    }

    fn of<T: Asset>(handle: &Handle<T>) -> Self {
        let (source, loaded) = (handle.origin().map(|it| it.0), Box::new(handle.clone()) as Box<dyn AssetReference>);
        let to_file = |it: &dyn Any| it.downcast_ref::<Handle<T>>()?.read().to_file();
        Self(Arc::new(Entry {
            id: handle.id(),
            kind: T::NAME.into(),
            source,
            handle: loaded.into(),
            loader: None,
            to_file,
        }))
    }

    /// Its kind and its file. It fails if that would not load back as it is now.
    pub(crate) fn file(&self) -> Result<(&str, Source)> {
        let Entry { kind, source, handle, to_file, .. } = &*self.0;
        let lost =
            || format!("a {kind} that was made or edited in code would be lost. Write it to a file, and load that");
        let written = || Some(Source::bytes(kind, to_file(&**handle.get()?)?));
        source.clone().filter(|_| !self.is_edited()).or_else(written).map(|it| (kind.as_str(), it)).ok_or_else(lost)
    }

    fn typed<T: Asset>(&self) -> Option<Handle<T>> {
        let Entry { kind, source, handle, loader, .. } = &*self.0;
        if let (Some(source), Some((assets, is_fresh)), true) = (source, loader, kind == T::NAME) {
            handle.get_or_init(|| {
                let known = assets.load::<T>(source.clone());
                (*is_fresh && known.is_edited()).then(|| assets.forget(known.id()));
                Box::new(if *is_fresh && known.is_edited() { assets.load(source.clone()) } else { known })
            });
        }
        (&**handle.get()? as &dyn Any).downcast_ref().cloned()
    }
}

impl<T: Asset> Serialize for Handle<T> {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        CustomAsset::of(self).serialize(to)
    }
}

impl<'de, T: Asset> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let target = from.deserialize_any(Key(ASSET))?;
        let found = match (target, locator()) {
            (Target::Path(path), Some(place)) => place.named_custom(T::NAME, &path),
            (Target::Marked(None), None) if T::default().to_file().is_none() => Err(needs_file(T::NAME)),
            (Target::Marked(None), None) => Ok(AnyAsset::new(CustomAsset::of(&Handle::new(T::default())))),
            (target, _) => current(|links| links.asset(links.number_in(target, T::NAME)?).cloned()),
        };
        let handle = found.map_err(de::Error::custom)?.get().and_then(CustomAsset::typed);
        handle.ok_or_else(|| de::Error::custom(format!("that asset is no {}", T::NAME)))
    }
}
