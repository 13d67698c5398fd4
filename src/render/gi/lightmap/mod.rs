//! Lightmaps on the GPU. Their texels lie in the geometry buffer. See `shaders/gi/lightmap/lookup.glsl`.

pub(crate) mod bake;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use scoria_engine::{Lightmap, MeshInstance, SceneChanges, SceneReader};
use scoria_vk::{Device, Graph};

use crate::error::Result;
use crate::render::gpu_scene::{RenderFeature, UploadContext, register_feature};
use crate::render::shaders::{HAS_LIGHTMAPS, LIGHTMAP_HEADER};

/// By the slots of their instances.
pub(crate) struct Lightmaps(BTreeMap<usize, (Lightmap, Range<usize>)>);

register_feature!(Lightmaps);

impl RenderFeature for Lightmaps {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(BTreeMap::new()))
    }

    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let meshes = &mut *cx.meshes;
        self.0.split_off(&changes.of::<MeshInstance>().slots()).into_values().for_each(|it| meshes.ranges.free(it.1));
        let (lightmaps, skin_poses) = (changes.scene.lightmaps(), changes.scene.skin_poses());
        for slot in changes.of::<MeshInstance>().changed().1 {
            let new = lightmaps.get(slot).filter(|_| skin_poses.get(slot).is_none());
            if new != self.0.get(&slot).map(|it| &it.0) {
                self.0.remove(&slot).into_iter().for_each(|it| meshes.ranges.free(it.1));
                if let Some(new) = new {
                    self.0.insert(slot, (new.clone(), meshes.insert(graph, words(new))?));
                }
            }
            let held = self.0.get(&slot);
            cx.substitutes
                .extend(held.map(|(it, words)| (slot, it.parts().0.clone(), words.start as u32 + LIGHTMAP_HEADER)));
        }
        cx.switch_on(HAS_LIGHTMAPS, !self.0.is_empty());
        Ok(())
    }
}

fn words(lightmap: &Lightmap) -> Vec<u32> {
    let ((_, scale, texels), [width, height]) = (lightmap.parts(), lightmap.size());
    let header: [u32; LIGHTMAP_HEADER as usize] =
        [scale.to_bits(), width, height, texels.len() as u32 / (width * height)];
    let mut words = [&header, texels.as_flattened()].concat();
    words.resize(words.len().next_multiple_of(3), 0);
    words
}
