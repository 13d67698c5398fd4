//! Loads and unloads the parts of a world by their distance from the cameras.

use std::path::PathBuf;

use glam::Vec3A;
use legion::Entity;
use legion::world::EntryRef;
use serde::{Deserialize, Serialize};

use super::Prefab;
use crate::ecs::Scene;
use crate::graphics::{Camera, EditorView};
use crate::model::edited_files;
use crate::reflect::AnyAsset;
use crate::spawn::Reports;

/// A part goes at so many times the distance at which it comes, so that a camera at the edge does not keep it busy.
const HYSTERESIS: f32 = 1.2;

/// A part of a world that is too large for memory. Its entity has a [`Prefab`] of the file only while a camera is near.
///
/// What was done to the part's entities and assets is kept while it is away, and is saved. Entities that anything refers to
/// stay the same ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[doc(alias("world partition", "level streaming", "world streaming"))]
#[non_exhaustive]
pub struct StreamedPrefab {
    /// As [`Assets::scene`](crate::Assets::scene) takes it. A scene file has it relative to itself.
    #[serde(with = "crate::reflect::file_path")]
    pub file: PathBuf,
    /// In metres from its entity. It starts to load within this, and goes a fifth further out.
    pub distance: f32,
}

impl StreamedPrefab {
    /// Of a scene file.
    pub fn new(file: impl Into<PathBuf>, distance: f32) -> Self {
        Self { file: file.into(), distance }
    }
}

crate::impl_bundle!(StreamedPrefab);

/// The files of a part that had edits when it went. They stay loaded, and so a save lists those.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Edited(Vec<AnyAsset>);

pub(super) fn is_away(owner: &EntryRef<'_>) -> bool {
    owner.get_component::<StreamedPrefab>().is_ok() && owner.get_component::<Prefab>().is_err()
}

pub(super) fn stream(scene: &mut Scene) {
    let (Scene { feed, hierarchy, .. }, mut coming, mut going) = (&*scene, Vec::new(), Vec::new());
    if feed.of::<StreamedPrefab>().is_empty() {
        return;
    }
    // A camera that came with a part would keep that for ever.
    let is_part = |it: Entity| hierarchy.node_of(it).is_some_and(|it| feed.of::<StreamedPrefab>().get(it).is_some());
    let is_main = |camera: Entity| scene.main_camera().is_some_and(|it| it.entity == camera);
    let counts = |camera: Entity| !hierarchy.ancestors(camera).any(is_part) || is_main(camera);
    let cameras = feed.of::<Camera>().iter().filter(|it| counts(hierarchy.entity(it.0)));
    let editors = scene.features.get::<EditorView>().camera.as_ref().map(|it| it.placed.translation);
    let eyes: Vec<Vec3A> = cameras.filter_map(|it| Some(hierarchy.shown(it.0)?.translation)).chain(editors).collect();
    // Without a camera, as between two shots, all stays as it is.
    for (node, part) in feed.of::<StreamedPrefab>().iter().filter(|_| !eyes.is_empty()) {
        let (entity, at) = (hierarchy.entity(*node), hierarchy.world(*node).translation);
        let is_within = |reach: f32| eyes.iter().any(|it| it.distance_squared(at) <= reach * reach);
        match feed.of::<Prefab>().get(*node) {
            None if is_within(part.distance) => coming.push((entity, part.file.clone())),
            Some(_) if !is_within(HYSTERESIS * part.distance) => going.push(entity),
            _ => {}
        }
    }
    for (entity, file) in coming {
        let prefab = Prefab(scene.assets().scene(file));
        scene.add_component(entity, prefab);
    }
    going.into_iter().for_each(|it| unload(scene, it));
}

fn unload(scene: &mut Scene, owner: Entity) {
    // It may have gone with a part that it lay in.
    if !scene.is_placed_member(owner) {
        return;
    }
    let lifted = scene.lift(&[owner]);
    let Some(mut entry) = scene.world.entry(owner) else { return };
    match lifted {
        Ok(()) => {
            let file = entry.get_component::<Prefab>().ok().map(|it| AnyAsset::new(it.0.clone()));
            match file.map(edited_files).filter(|it| !it.is_empty()) {
                Some(files) => entry.add_component(Edited(files)),
                None => entry.remove_component::<Edited>(),
            }
            entry.remove_component::<Prefab>();
        }
        Err(why) => {
            log::error!("a streamed prefab stays for good, as edits would be lost: {why}");
            entry.get_component_mut::<StreamedPrefab>().into_iter().for_each(|it| it.distance = f32::MAX);
        }
    }
    scene.features.get_mut::<Reports>().is_due = true;
}
