//! What is drawn over the picture, and picking.

mod gizmo;
mod outline;
mod pick;

pub use pick::PickRequest;
pub use prelude::*;

pub(crate) mod prelude {
    pub use super::gizmo::{Gizmos, Pen};
    pub use super::outline::Outline;
    pub use super::pick::{Pick, Picker};
}
