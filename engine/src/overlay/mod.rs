//! What is drawn over the picture, and picking.

mod gizmo;
mod outline;
mod pick;
#[cfg(feature = "text")]
mod text;

pub use pick::PickRequest;
pub use prelude::*;
#[cfg(feature = "text")]
pub use text::{Glyph, TextLayout};

pub(crate) mod prelude {
    pub use super::gizmo::{Gizmos, Pen};
    pub use super::outline::Outline;
    pub use super::pick::{Pick, Picker};
    #[cfg(feature = "text")]
    pub use super::text::{Font, Text, TextAlign};
}
