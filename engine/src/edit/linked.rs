//! The assets that a scene's components refer to.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::ecs::Scene;
use crate::graphics::{Material, Shader};
use crate::model::{Container, ModelData, Survey, successor};
use crate::reflect::{AnyAsset, Links, to_bytes};
use crate::serialize::SceneData;

/// Those that are linked to, and all in them.
pub(super) fn linked_assets(links: &Links) -> Vec<AnyAsset> {
    let (mut open, mut seen, mut all) = (links.assets.clone(), FxHashSet::default(), Vec::new());
    while let Some(asset) = open.pop() {
        let Some(asset) = asset.filter(|it| seen.insert(it.identity())) else { continue };
        if let Some(material) = asset.handle::<Material>() {
            let mut maps = Links::default();
            _ = maps.lend(|| to_bytes(&*material.read()));
            open.append(&mut maps.assets);
        } else if asset.kind.has_parts {
            open.extend(Survey::of(&asset).into_iter().flat_map(|it| it.parts).map(|it| Some(it.1)));
        }
        all.push(asset);
    }
    all
}

impl Scene {
    /// See [`successor`].
    pub(super) fn successor(&mut self, id: u64) -> Option<(Arc<dyn Container>, AnyAsset)> {
        let (models, scenes) = (self.assets().all::<ModelData>(), self.assets().all::<SceneData>());
        successor(id, models.into_iter().map(AnyAsset::new).chain(scenes.into_iter().map(AnyAsset::new)))
    }

    /// Those that have been read from files, and those that a save would hold. Some may come twice.
    #[doc(hidden)]
    pub fn shaders(&mut self) -> Vec<Shader> {
        let linked = self.snapshot().map_or(Vec::new(), |it| linked_assets(&it.links));
        let all = linked.iter().filter_map(|it| it.handle::<Shader>().cloned()).chain(self.assets().all());
        all.map(|it| it.settled().clone()).filter(|it| it.code() != ("", "")).collect()
    }
}
