//! What plays, in a scene file.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::graph::{AnimationGraph, GraphBuilder, Parameter};
use super::play::{ClipChoice, Key, Motion, Play, Repeat};
use super::playback::AnimationLayer;
use crate::asset::Handle;
use crate::base::defaults;
use crate::ecs::Name;
use crate::model::ModelData;
use crate::reflect::{
    AnyAsset, AssetKind, AssetReference, PART_RANK, WholeForm, read_entry, saved_asset, typed, write_entry,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredClip {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<Handle<ModelData>>,
}

impl From<ClipChoice> for StoredClip {
    fn from(ClipChoice { model, key }: ClipChoice) -> Self {
        match key {
            Key::Name(name) => Self { name: Some(name), index: None, model },
            Key::Index(index) => Self { name: None, index: Some(index), model },
        }
    }
}

impl From<StoredClip> for ClipChoice {
    fn from(StoredClip { name, index, model }: StoredClip) -> Self {
        Self { model, key: name.map_or(Key::Index(index.unwrap_or(0)), Key::Name) }
    }
}

/// It has one clip, or those of a blend space.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredPlay {
    #[serde(skip_serializing_if = "Option::is_none")]
    clip: Option<ClipChoice>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parameters: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    blend: Vec<(Vec2, ClipChoice)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    events: Vec<(f32, Name)>,
    #[serde(default = "defaults::one")]
    speed: f32,
    #[serde(default)]
    repeat: Repeat,
}

impl From<Play> for StoredPlay {
    fn from(Play { motion, speed, repeat }: Play) -> Self {
        let Motion { clips: mut blend, parameters, marks: events } = Arc::unwrap_or_clone(motion);
        let clip = (parameters.is_empty() && blend.len() == 1).then(|| blend.remove(0).1);
        Self { clip, parameters, blend, events, speed, repeat }
    }
}

impl From<StoredPlay> for Play {
    fn from(StoredPlay { clip, parameters, blend, mut events, speed, repeat }: StoredPlay) -> Self {
        events.iter_mut().for_each(|it| it.0 = it.0.max(0.0));
        events.sort_by(|a, b| a.0.total_cmp(&b.0));
        let clips = clip.map_or(blend, |it| vec![(Vec2::ZERO, it)]);
        Self { motion: Arc::new(Motion { clips, parameters, marks: events }), speed, repeat }
    }
}

impl Serialize for AnimationLayer {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for AnimationLayer {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut layer = Self::deserialize(from)?;
        let Some((AnimationGraph(graph), state)) = &layer.graph else { return Ok(layer) };
        if state.is_some_and(|it| it >= graph.states.len()) {
            return Err(serde::de::Error::custom("its graph has no such state"));
        }
        // Transitions know the graph's parameters by their places.
        let saved =
            |it: &Parameter| layer.parameters.iter().find(|own| own.name == it.name).map_or(it.value, |own| own.value);
        layer.parameters = graph.parameters.iter().map(|it| Parameter { value: saved(it), ..it.clone() }).collect();
        let graph = layer.graph.clone().filter(|_| layer.active_clips.is_empty());
        graph.into_iter().for_each(|it| _ = layer.run(&it.0));
        Ok(layer)
    }
}

impl AssetReference for AnimationGraph {
    /// Handles count theirs up from zero.
    fn identity(&self) -> u64 {
        !(Arc::as_ptr(&self.0).addr() as u64)
    }
}

saved_asset!(
    AnimationGraph,
    AssetKind { whole: Some(GRAPH_FORM), ..AssetKind::named("Graph").with_rank(PART_RANK + 1) }
);

const GRAPH_FORM: WholeForm = WholeForm {
    write: |asset| write_entry(asset.kind.name, &typed::<AnimationGraph>(asset).definition()),
    read: |entry| read_entry::<GraphBuilder>(entry)?.build().map(AnyAsset::new).map_err(|why| why.to_string()),
    replace: None,
};
