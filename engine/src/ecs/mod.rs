//! The ECS: the scene, its hierarchy, the change feed and the schedule. It names no feature. Start at [`update`].

mod access;
mod bundle;
mod changes;
mod commands;
mod components;
mod debug_draw;
mod entity_error;
mod feature;
mod hierarchy;
mod interpolated;
mod scene;
mod schedule;
mod time;
mod transform;
mod update;

pub use bundle::Bundle;
pub use changes::{Change, ChangeFeed, ChangeReader, SceneChanges, SceneReader, SlotChanges};
pub(crate) use changes::{SlotReader, Tracked};
pub use commands::CommandBuffer;
pub use components::{Extras, Layers, Name, Parent, Socket, Static, Visibility};
pub use debug_draw::DebugDraw;
pub use entity_error::EntityError;
pub(crate) use feature::{Feature, register_plugin};
pub use hierarchy::{Hierarchy, NodeId};
pub use interpolated::Interpolated;
pub use scene::Scene;
pub(crate) use scene::next_id;
pub use schedule::{IntoSystemConfig, Needs, State, StateScoped, SystemConfig, SystemStage, Systems};
pub use time::Time;
pub use transform::Transform;
pub(crate) use update::Update;
pub use update::UpdatePhase;

use crate::reflect::Trust;
pub(crate) use hierarchy::Scope;

pub(crate) fn plugin(scene: &mut Scene) {
    scene.events::<EntityError>();
    scene.resources.insert(DebugDraw::default());
    scene
        .registry()
        .add_own::<Name>("Name", Trust::Plain)
        .add_own::<Transform>("Transform", Trust::Plain)
        .add_own::<Parent>("Parent", Trust::Plain)
        .add_own::<Visibility>("Visibility", Trust::Plain)
        .add_own::<Layers>("Layers", Trust::Plain)
        .add_own::<Static>("Static", Trust::Plain)
        .add_own::<Socket>("Socket", Trust::Validated)
        .add_own::<Extras>("Extras", Trust::Validated)
        .add_own::<Interpolated>("Interpolated", Trust::Validated)
        .end_common();
}
