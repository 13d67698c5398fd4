//! The small components that organise a scene.

use std::sync::Arc;

use legion::Entity;

/// Makes an entity follow another, hide with it, and be despawned with it.
///
/// A parent that would close a cycle is ignored, with a warning, until the cycle is broken.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parent(pub Entity);

/// Whether an entity and its descendants are drawn, shine or see. Without the component, they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Visibility {
    /// Shown, unless an ancestor is hidden.
    #[default]
    Visible,
    /// Not shown.
    Hidden,
}

/// Marks an entity whose own [`Transform`](crate::Transform) is seldom written.
///
/// legion notes writes for a whole archetype at once, so this keeps scenery out of the way of what moves. It is only
/// a hint: moving a static entity gives the right picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Static;

/// A label for people. Nodes that a file leaves unnamed have an empty one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(Arc<str>);

impl Name {
    /// From any text.
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(name.as_ref().into())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
