//! Outlines and highlights.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::ecs::{Scene, register_plugin};
use crate::graphics::{EditorView, MeshInstance};
use crate::reflect::Trust;

/// Draws one line around the meshes of its entity and all its descendants, but for those with an outline of their own.
/// It is laid over the tone mapped picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Outline {
    /// Linear RGB.
    pub color: Vec3,
    /// In pixels, up to 32.
    pub width: f32,
    /// How far the colour also covers the meshes, from 0 to 1.
    pub fill: f32,
    /// How strongly both show where something hides the meshes. 0 by default.
    pub hidden: f32,
}

const SELECTED: Outline = Outline { color: Vec3::new(1.0, 0.4, 0.03), width: 2.0, fill: 0.0, hidden: 0.35 };

impl Default for Outline {
    fn default() -> Self {
        Self::new([1.0, 0.45, 0.03], 3.0)
    }
}

impl Outline {
    /// Of this colour and width.
    pub fn new(color: impl Into<Vec3>, width: f32) -> Self {
        Self { color: color.into(), width, fill: 0.0, hidden: 0.0 }
    }
}

crate::impl_with!(Outline);
crate::impl_bundle!(Outline);

impl Scene {
    /// Each visible outline, with the slots of the instances inside it.
    #[doc(hidden)]
    pub fn outlines(&self) -> impl Iterator<Item = (&Outline, impl Iterator<Item = usize>)> {
        let (outlines, instances) = (self.feed.of::<Outline>(), self.feed.of::<MeshInstance>());
        let selected = self.features.get::<EditorView>().selection.iter().filter_map(|&it| self.hierarchy.node_of(it));
        let all = outlines.iter().map(|it| (it.0, &it.1)).chain(selected.map(|it| (it, &SELECTED)));
        all.filter(|it| self.hierarchy.shown(it.0).is_some()).map(move |(top, outline)| {
            let nodes = self.hierarchy.subtree_except(top, |node| outlines.get(node).is_some());
            (outline, nodes.filter_map(|node| instances.slot(node)))
        })
    }
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Outline>("Outline", Trust::Validated);
    scene.feed.track_in_order::<Outline>("Outline");
}
