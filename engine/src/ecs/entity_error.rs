//! Components that a feature cannot use.

use legion::Entity;

use super::components::Name;
use super::scene::Scene;
use crate::base::Events;

/// An event: a component cannot be used as it is, like a collider of no size. It is logged too, and the game goes on.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct EntityError {
    /// Whose it is.
    pub entity: Entity,
    /// It names the entity and the cause.
    pub message: String,
}

impl Scene {
    /// Logs and sends an [`EntityError`].
    pub fn report_error(&self, entity: Entity, cause: &str) {
        let message = match self.get::<Name>(entity).filter(|it| !it.as_str().is_empty()) {
            Some(name) => format!("the entity {:?}: {cause}", name.as_str()),
            None => format!("{entity:?}: {cause}"),
        };
        log::error!("{message}");
        if let Some(mut events) = self.resources.get::<Events<EntityError>>().map(|it| it.clone()) {
            events.send(EntityError { entity, message });
        }
    }
}
