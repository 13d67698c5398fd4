//! Where the files that a scene names lie, and what loads them.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::asset::{Assets, Handle, Source, anchored, identity, locate, normalised};
use crate::graphics::Encoding;
use crate::model::{ModelData, has_replaced_parts};
use crate::reflect::{AnyAsset, AssetKind, CustomAsset, Result};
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
    /// What its components name by path.
    pub(crate) named: Arc<Mutex<FxHashMap<(AssetKind, String), AnyAsset>>>,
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

    pub(crate) fn custom(&self, kind: String, source: Source) -> CustomAsset {
        CustomAsset::listed(kind, source, self.assets.clone(), self.is_fresh)
    }

    /// One of a game's own kind that a component names by its path.
    pub(crate) fn named_custom(&self, kind: &str, path: &str) -> Result<AnyAsset> {
        let (key, found) = ((AssetKind::Custom, format!("{path} as {kind}")), self.find(path)?);
        let new = || AnyAsset::Custom(self.custom(kind.into(), found.into()));
        Ok(self.named.lock().entry(key).or_insert_with(new).clone())
    }

    /// None for a kind that has no files of its own.
    pub(crate) fn named(&self, kind: AssetKind, path: &str) -> Result<Option<AnyAsset>> {
        let key = (kind, path.to_owned());
        if let Some(known) = self.named.lock().get(&key) {
            return Ok(Some(known.clone()));
        }
        let asset = self.load(kind, &self.find(path)?, Encoding::Srgb);
        self.named.lock().extend(asset.clone().map(|it| (key, it)));
        Ok(asset)
    }

    /// Likewise. Only an image has an encoding.
    pub(crate) fn load(&self, kind: AssetKind, path: &Path, encoding: Encoding) -> Option<AnyAsset> {
        let assets = &self.assets;
        let load = || match kind {
            AssetKind::Texture => Some(AnyAsset::Texture(assets.texture(path, encoding))),
            AssetKind::HeightMap => Some(AnyAsset::HeightMap(assets.height_map(path))),
            AssetKind::SplatMap => Some(AnyAsset::SplatMap(assets.splat_map(path))),
            AssetKind::Scene => Some(AnyAsset::Scene(assets.scene(path))),
            AssetKind::Model => {
                Some(AnyAsset::Model(self.copies.get(&identity(path)).cloned().unwrap_or_else(|| assets.model(path))))
            }
            _ => None,
        };
        let asset = load()?;
        let is_spoilt = || if kind == AssetKind::Model { has_replaced_parts(&asset) } else { asset.is_edited() };
        if self.is_fresh && is_spoilt() {
            assets.forget(asset.identity());
            return load();
        }
        Some(asset)
    }
}
