//! What light is baked from, and how a bake knows it again.

use glam::{Affine3A, Vec3};
use legion::Entity;

use crate::asset::Handle;
use crate::base::Aabb;
use crate::ecs::Layers;
use crate::graphics::{Conditions, Fingerprint, MeshInstance, Texture};

/// All that is visible on some layers, and that animation does not move.
pub struct StaticGeometry {
    /// In the order of their slots.
    pub meshes: Vec<StaticMesh>,
    /// With the terrains.
    pub bounds: Option<Aabb>,
    /// Those of the main camera.
    pub layers: Layers,
    pub(crate) conditions: Handle<Conditions>,
}

impl StaticGeometry {
    /// Makes a reflection that was traced among them remember them, so that it can be found to be stale.
    pub fn sign(&self, mut reflection: Texture, eye: Vec3) -> Texture {
        reflection.conditions = Some(self.conditions.read().clone().seen_from(eye).into());
        reflection
    }
}

/// One mesh of those.
#[derive(Clone)]
pub struct StaticMesh {
    /// That of its instance.
    pub slot: usize,
    pub(crate) entity: Entity,
    pub(crate) instance: MeshInstance,
    pub(crate) placed: Affine3A,
    pub(crate) layers: Layers,
    pub(crate) stamp: Fingerprint,
}
