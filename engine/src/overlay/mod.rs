//! What is drawn over the picture, and picking.

mod gizmo;
mod outline;
mod pick;

pub use gizmo::{Gizmos, Pen};
pub use outline::Outline;
pub use pick::{Pick, PickRequest, Picker};

use crate::ecs::Scene;

pub(crate) fn plugin(scene: &mut Scene) {
    scene.add_plugin(gizmo::plugin).add_plugin(outline::plugin).add_plugin(pick::plugin);
}
