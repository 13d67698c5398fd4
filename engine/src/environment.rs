//! What surrounds the world.

use glam::Vec3;

/// The light and the view from afar. A resource of the [`Scene`](crate::Scene).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Environment {
    /// Linear radiance that arrives alike from every direction. None by default.
    pub ambient: Vec3,
    /// What shows where nothing is drawn.
    pub background: Background,
}

/// What shows where nothing is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Background {
    /// A linear colour, which is tone mapped but does not depend on exposure.
    Color(Vec3),
    /// Alpha is zero in captured pictures. A window shows black.
    Transparent,
}

impl Default for Background {
    fn default() -> Self {
        Self::Color(Vec3::ZERO)
    }
}
