//! Lightmaps on the GPU. Their texels lie in the geometry buffer. See `shaders/gi/lightmap/lookup.glsl`.

mod bake;

use std::collections::BTreeMap;
use std::ops::Range;

use scoria_engine::{Handle, Lightmap, Mesh, MeshInstance, SceneChanges};
use scoria_vk::Graph;

use crate::error::Result;
use crate::render::gpu_scene::Meshes;
use crate::render::shaders::LIGHTMAP_HEADER;

/// By the slots of their instances.
#[derive(Default)]
pub(crate) struct Lightmaps(BTreeMap<usize, (Lightmap, Range<usize>)>);

impl Lightmaps {
    pub(crate) fn update(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, meshes: &mut Meshes) -> Result<()> {
        self.0.split_off(&changes.of::<MeshInstance>().slots()).into_values().for_each(|it| meshes.ranges.free(it.1));
        let (lightmaps, skin_poses) = (changes.scene.lightmaps(), changes.scene.skin_poses());
        for slot in changes.of::<MeshInstance>().changed().1 {
            let new = lightmaps.get(slot).filter(|_| skin_poses.get(slot).is_none());
            if new == self.0.get(&slot).map(|it| &it.0) {
                continue;
            }
            self.0.remove(&slot).into_iter().for_each(|it| meshes.ranges.free(it.1));
            if let Some(new) = new {
                let ((_, scale, texels), [width, height]) = (new.parts(), new.size());
                let header: [u32; LIGHTMAP_HEADER as usize] =
                    [scale.to_bits(), width, height, texels.len() as u32 / (width * height)];
                let mut words = [&header, texels.as_flattened()].concat();
                words.resize(words.len().next_multiple_of(3), 0);
                self.0.insert(slot, (new.clone(), meshes.insert(graph, words)?));
            }
        }
        Ok(())
    }

    /// The mesh that an instance is drawn with, and where its texels start.
    pub(crate) fn get(&self, slot: usize) -> Option<(&Handle<Mesh>, u32)> {
        self.0.get(&slot).map(|(it, words)| (it.parts().0, words.start as u32 + LIGHTMAP_HEADER))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
