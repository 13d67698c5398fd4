//! Scene files: saving, loading, prefabs and overrides.
//!
//! A component's one definition is its serde derive, through which [`reflect`](crate::reflect) makes it a value. A
//! [`document`] holds those in columns, and is the binary form; the text form is the same values as JSON.
//!
//! What was done to a placed file is saved as differences: of its entities in [`overrides`], and of its materials and
//! other parts in the edits of its [`assets`].

mod assets;
mod data;
mod document;
mod includes;
mod load;
mod order;
pub(crate) mod prefab;
mod save;
mod status;

pub(crate) use assets::{Place, Stored, digest, whole};
pub(crate) use data::SceneFile;
pub use data::{SceneData, SceneSummary};
pub use load::Contents;
use order::Orders;
pub use prefab::Prefab;
pub(crate) use prefab::PrefabInstances;
use save::{History, KeptResources};

use crate::ecs::{Scene, UpdatePhase};
use crate::reflect::{Kept, Trust};
use crate::spawn::{Idle, Inherited, Leftover, OVERRIDE, Override, Reporters, Reports, Spawners};

pub(crate) fn plugin(scene: &mut Scene) {
    scene.registry().add_hidden::<Override, Override>(OVERRIDE, Trust::Plain);
    // What these hold is saved in other ways, or is made anew.
    scene.registry().derived::<Kept>().derived::<Leftover>().transient::<Inherited>().transient::<Idle>();
    scene.features.init::<Spawners>();
    scene.features.init::<Reporters>();
    scene.features.init::<Reports>();
    scene.features.init::<History>();
    scene.features.init::<KeptResources>();
    scene.features.init::<Option<Orders>>();
    scene.add_update_step(UpdatePhase::Spawn, Scene::place_members);
    scene.add_update_step(UpdatePhase::Spawned, Scene::report_lost);
    scene.add_update_step(UpdatePhase::Spawned, Scene::restore_order);
}
