//! Where the files that a scene names lie, and what loads them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::asset::{Assets, Handle, Source, anchored, identity, locate, normalised};
use crate::model::{ModelData, has_replaced_parts};
use crate::reflect::{AnyAsset, AssetKind, CustomAsset, FileForm, Links, Locator, Result, write_entry};
use crate::serialize::document::Document;

#[derive(Clone)]
pub(crate) struct Place {
    folder: PathBuf,
    /// Where the asset root was when the file was saved.
    pub(crate) old_root: Option<PathBuf>,
    format: u32,
    pub(crate) assets: Assets,
    /// Whether the file is to replace a world, whose edits of assets must not outlive it.
    pub(crate) is_fresh: bool,
    /// The models that this file, or one that includes it, has edited copies of.
    pub(crate) copies: FxHashMap<PathBuf, Handle<ModelData>>,
    /// What its components name by path, with the name of its kind.
    pub(crate) named: Arc<Mutex<FxHashMap<(&'static str, String), AnyAsset>>>,
}

impl Place {
    pub(crate) fn new(file: &Path, document: &Document, assets: &Assets) -> Self {
        let folder = anchored(file).parent().unwrap_or(Path::new("")).to_owned();
        let old_root = document.root.as_ref().map(|it| normalised(&folder.join(it)));
        let (copies, named) = Default::default();
        Self { folder, old_root, format: document.format, assets: assets.clone(), is_fresh: false, copies, named }
    }

    /// What lay under the asset root is sought under today's first.
    pub(crate) fn find(&self, path: &str) -> Result<PathBuf> {
        let path = path.replace('\\', "/");
        let whole = normalised(&self.folder.join(&path));
        let rooted = self.old_root.as_ref().and_then(|it| whole.strip_prefix(it).ok()?.to_str());
        let anchor = whole.ancestors().find(|it| self.folder.starts_with(it)).unwrap_or(Path::new(""));
        let as_given = (anchor.to_owned(), whole.strip_prefix(anchor).ok().and_then(Path::to_str));
        // `..` leads out of a linked folder's target, which is what format 1 means by it.
        let goes_up = Path::new(&path).components().any(|it| it == Component::ParentDir);
        let through_links = (identity(&self.folder), goes_up.then_some(path.as_str()));
        let [first, second] = if self.format == 1 { [through_links, as_given] } else { [as_given, through_links] };
        for (folder, relative) in [(self.assets.root(), rooted), first, second, (PathBuf::new(), rooted)] {
            if let Some(found) = relative.map(|it| locate(&folder, it)).transpose()?.flatten() {
                return Ok(anchored(&found));
            }
        }
        Ok(whole)
    }

    pub(crate) fn custom(&self, kind: String, source: Source) -> AnyAsset {
        AnyAsset::new(CustomAsset::listed(kind, source, self.assets.clone(), self.is_fresh))
    }

    pub(crate) fn model(&self, path: &str) -> Result<AnyAsset> {
        let path = self.find(path)?;
        let load = || self.copies.get(&identity(&path)).cloned().unwrap_or_else(|| self.assets.model(&path));
        self.unspoilt(|| Ok(AnyAsset::new(load())))
    }

    pub(crate) fn open(&self, form: &FileForm, entry: &[u8]) -> Result<AnyAsset> {
        self.unspoilt(|| (form.open)(entry, &self.assets, &|path| self.find(path)))
    }

    /// For a new world, it reads a file again that the old one has edited past taking back.
    fn unspoilt(&self, load: impl Fn() -> Result<AnyAsset>) -> Result<AnyAsset> {
        let asset = load()?;
        let is_spoilt =
            || if asset.handle::<ModelData>().is_some() { has_replaced_parts(&asset) } else { asset.is_edited() };
        if self.is_fresh && is_spoilt() {
            self.assets.forget(asset.identity());
            return load();
        }
        Ok(asset)
    }
}

impl Locator for Place {
    fn named(&self, kind: &'static AssetKind, path: &str) -> Result<Option<AnyAsset>> {
        let key = (kind.name, path.to_owned());
        if let Some(known) = self.named.lock().get(&key) {
            return Ok(Some(known.clone()));
        }
        let asset = match (kind.name, &kind.file) {
            ("Model", _) => self.model(path)?,
            ("Scene", _) => self.unspoilt(|| Ok(AnyAsset::new(self.assets.scene(self.find(path)?))))?,
            (_, Some(form)) => self.open(form, &write_entry(form.name, &BTreeMap::from([("path", path)]))?)?,
            _ => return Ok(None),
        };
        self.named.lock().insert(key, asset.clone());
        Ok(Some(asset))
    }

    fn locate(&self, path: &str) -> Result<PathBuf> {
        self.find(path)
    }

    fn named_custom(&self, kind: &str, path: &str) -> Result<AnyAsset> {
        let (key, found) = (("Custom", format!("{path} as {kind}")), self.find(path)?);
        Ok(self.named.lock().entry(key).or_insert_with(|| self.custom(kind.into(), found.into())).clone())
    }
}

impl Links {
    /// A link to a file, which is loaded as whatever its field holds when that is read.
    #[doc(hidden)]
    pub fn link_to_file(&mut self, path: &Path, assets: &Assets) -> Option<rmpv::Value> {
        let document = Document { format: 2, ..Document::default() };
        self.place = Some(Arc::new(Place::new(path, &document, assets)));
        Some(path.file_name()?.to_str()?.into())
    }
}
