//! Scene files: saving, loading and prefabs.
//!
//! A component's one definition is its serde derive, through which [`reflect`](crate::reflect) makes it a value. A
//! [`document`] holds those in columns, and is the binary form; the text form is the same values as JSON.
//!
//! What was done to a placed file is saved as differences: of its entities as [overrides](crate::spawn), and of its
//! materials and other parts as [edits](crate::model::edits).

mod assets;
mod data;
mod document;
mod includes;
mod load;
mod order;
mod pinned;
mod prefab;
mod save;
mod status;

pub use data::{SceneData, SceneSummary};
pub use load::Contents;
pub(crate) use load::add_batches;
use order::Orders;
pub(crate) use prefab::PrefabInstances;
pub use prefab::{Prefab, StreamedPrefab};
pub(crate) use save::{History, KeptResources};

use crate::ecs::{Scene, UpdatePhase};

pub(crate) fn plugin(scene: &mut Scene) {
    scene.features.init::<History>();
    scene.features.init::<KeptResources>();
    scene.features.init::<Option<Orders>>();
    scene.add_update_step(UpdatePhase::Spawned, Scene::restore_order);
    scene.add_plugin(prefab::plugin);
}
