//! Colliders.

use glam::Vec3;
use scoria_engine::Layers;
use serde::{Deserialize, Serialize};

/// Makes its entity solid. It belongs to the nearest [`RigidBody`](crate::RigidBody) at or above that, or else is fixed.
///
/// It is scaled and placed with its entity, is on that one's [`Layers`], and stays while that is hidden. On a `Scatter`,
/// each copy has it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("CollisionShape3D", "Area3D", "hitbox"))]
pub struct Collider {
    /// Its form.
    pub shape: ColliderShape,
    /// Where the middle of a simple shape lies, in its entity's space.
    pub offset: Vec3,
    /// The coefficient, 0.5 by default. A contact has the mean of both.
    pub friction: f32,
    /// The share of its speed with which it bounces, 0 by default. A contact has the greater of both.
    pub restitution: f32,
    /// Whether it stops nothing, and only sends [`Contact`](crate::Contact)s.
    pub is_sensor: bool,
    /// Two collide if each is on a layer that the other has here. All by default.
    #[doc(alias("collision group", "collision mask"))]
    pub collides_with: Layers,
}

/// The form of a [`Collider`]. The last three take each mesh on and under its entity, down to another collider or body,
/// and the ground of a `Terrain`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ColliderShape {
    /// A box.
    Cuboid {
        /// Its whole extent along each axis.
        size: Vec3,
    },
    /// A ball.
    Sphere {
        /// In metres.
        radius: f32,
    },
    /// All that is near a line.
    Capsule {
        /// The line's.
        ends: [Vec3; 2],
        /// How near.
        radius: f32,
    },
    /// Along +Y.
    Cylinder {
        /// In metres.
        radius: f32,
        /// From one face to the other.
        height: f32,
    },
    /// The triangles as they are, for scenery. They have no inside, so a dynamic body or a sensor gets `Decomposed`.
    #[default]
    Triangles,
    /// The convex hull of each mesh.
    Hull,
    /// A few convex hulls that follow each mesh's hollows.
    Decomposed,
}

impl ColliderShape {
    pub(crate) fn is_of_meshes(&self) -> bool {
        matches!(self, Self::Triangles | Self::Hull | Self::Decomposed)
    }
}

impl Default for Collider {
    fn default() -> Self {
        Self::new(ColliderShape::Triangles)
    }
}

impl Collider {
    /// Of any shape.
    pub fn new(shape: ColliderShape) -> Self {
        Self {
            shape,
            offset: Vec3::ZERO,
            friction: 0.5,
            restitution: 0.0,
            is_sensor: false,
            collides_with: Layers::ALL,
        }
    }

    /// As `Mesh::cuboid`.
    pub fn cuboid(size: Vec3) -> Self {
        Self::new(ColliderShape::Cuboid { size })
    }

    /// As `Mesh::sphere`.
    pub fn sphere(radius: f32) -> Self {
        Self::new(ColliderShape::Sphere { radius })
    }

    /// As `Mesh::capsule`: along +Y, with `length` between the centres of its caps.
    pub fn capsule(radius: f32, length: f32) -> Self {
        Self::new(ColliderShape::Capsule { ends: [-0.5, 0.5].map(|it| Vec3::Y * length * it), radius })
    }

    /// As `Mesh::cylinder`.
    pub fn cylinder(radius: f32, height: f32) -> Self {
        Self::new(ColliderShape::Cylinder { radius, height })
    }

    /// [`ColliderShape::Triangles`].
    #[doc(alias = "trimesh")]
    pub fn triangles() -> Self {
        Self::new(ColliderShape::Triangles)
    }

    /// [`ColliderShape::Hull`].
    pub fn hull() -> Self {
        Self::new(ColliderShape::Hull)
    }

    /// [`ColliderShape::Decomposed`].
    pub fn decomposed() -> Self {
        Self::new(ColliderShape::Decomposed)
    }

    /// With this offset.
    pub fn at(self, offset: Vec3) -> Self {
        Self { offset, ..self }
    }

    /// As a sensor.
    pub fn sensor(self) -> Self {
        Self { is_sensor: true, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let is_size = |it: f32| it > 0.0 && it.is_finite();
        let has_volume = match self.shape {
            ColliderShape::Cuboid { size } => size.to_array().into_iter().all(is_size),
            ColliderShape::Sphere { radius } => is_size(radius),
            ColliderShape::Capsule { ends, radius } => is_size(radius) && (ends[0] - ends[1]).is_finite(),
            ColliderShape::Cylinder { radius, height } => is_size(radius) && is_size(height),
            ColliderShape::Triangles | ColliderShape::Hull | ColliderShape::Decomposed => true,
        };
        let unusable = [("friction", self.friction), ("restitution", self.restitution)];
        match unusable.into_iter().find(|it| !(0.0..=f32::MAX).contains(&it.1)) {
            _ if !has_volume => Err(format!("its sizes must be above zero and finite, and it is a {:?}", self.shape)),
            _ if !self.offset.is_finite() => Err(format!("its offset is {}", self.offset)),
            Some((name, value)) => Err(format!("its {name} is {value}")),
            None => Ok(()),
        }
    }
}

scoria_engine::impl_with!(Collider);
scoria_engine::impl_bundle!(Collider);
