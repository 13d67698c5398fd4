//! What is drawn over the picture, and picking.

pub(crate) mod debug;
pub(crate) mod gizmo;
#[cfg(feature = "gui")]
pub(crate) mod gui;
pub(crate) mod outline;
pub(crate) mod pick;
#[cfg(feature = "text")]
pub(crate) mod text;

pub(crate) use gizmo::GizmoBuffer;
pub(crate) use outline::Outlines;
pub(crate) use pick::Picks;
