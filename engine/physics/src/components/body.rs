//! Rigid bodies.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// Moves its entity by physics. It is made of the [`Collider`](crate::Collider)s on and under the entity.
///
/// Each fixed step writes its `Transform` and its velocities. A game may write them too, which wakes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("RigidBody3D", "StaticBody3D", "AnimatableBody3D"))]
pub struct RigidBody {
    /// What moves it.
    pub kind: BodyKind,
    /// Of its centre of mass, in the world, in metres a second.
    pub velocity: Vec3,
    /// Radians a second about each axis of the world.
    pub angular_velocity: Vec3,
    /// In kilograms, spread evenly through its colliders. 1 by default.
    pub mass: f32,
    /// In its entity's space. By default that of its colliders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub centre_of_mass: Option<Vec3>,
    /// The rate at which it slows by itself. None by default.
    pub damping: f32,
    /// Likewise for its spin.
    pub angular_damping: f32,
    /// Multiplies [`Gravity`](crate::Gravity).
    pub gravity_scale: f32,
    /// Continuous collision detection against moving bodies, for a bullet. Against fixed colliders every body has it.
    pub ccd: bool,
    /// The axes of the world about which it cannot turn.
    pub locked_rotation: [bool; 3],
    /// Newtons on its centre of mass, until this is changed.
    pub force: Vec3,
    /// Newton metres, likewise.
    pub torque: Vec3,
    /// Each with the point that it strikes, until the next step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) impulses: Vec<(Vec3, Option<Vec3>)>,
    pub(crate) is_asleep: bool,
}

/// What moves a [`RigidBody`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BodyKind {
    /// Forces, contacts and joints.
    #[default]
    Dynamic,
    /// The game, by its velocities or its `Transform`. It pushes and carries, and nothing stops it.
    Kinematic,
    /// Nothing. A collider without a body is fixed too.
    Fixed,
}

impl Default for RigidBody {
    fn default() -> Self {
        Self {
            kind: BodyKind::Dynamic,
            velocity: Vec3::ZERO,
            angular_velocity: Vec3::ZERO,
            mass: 1.0,
            centre_of_mass: None,
            damping: 0.0,
            angular_damping: 0.0,
            gravity_scale: 1.0,
            ccd: false,
            locked_rotation: [false; 3],
            force: Vec3::ZERO,
            torque: Vec3::ZERO,
            impulses: Vec::new(),
            is_asleep: false,
        }
    }
}

impl RigidBody {
    /// One of so many kilograms that falls and collides.
    pub fn dynamic(mass: f32) -> Self {
        Self { mass, ..Self::default() }
    }

    /// One that the game moves.
    pub fn kinematic() -> Self {
        Self { kind: BodyKind::Kinematic, ..Self::default() }
    }

    /// One that stands still.
    pub fn fixed() -> Self {
        Self { kind: BodyKind::Fixed, ..Self::default() }
    }

    /// Moving so.
    pub fn with_velocity(self, velocity: Vec3) -> Self {
        Self { velocity, ..self }
    }

    /// Strikes its centre of mass in the next step, with so many newton seconds.
    pub fn apply_impulse(&mut self, impulse: Vec3) {
        self.impulses.push((impulse, None));
    }

    /// Likewise at a point in the world, which spins it too.
    pub fn apply_impulse_at(&mut self, impulse: Vec3, point: Vec3) {
        self.impulses.push((impulse, Some(point)));
    }

    /// Whether it has come to rest. It then costs nothing until something disturbs it.
    pub fn is_asleep(&self) -> bool {
        self.is_asleep
    }

    /// Has it simulated again.
    pub fn wake(&mut self) {
        self.is_asleep = false;
    }

    /// Gives each field that cannot be simulated its default, and says what it held.
    pub(crate) fn mend(&mut self) -> Vec<String> {
        let mut faults = Vec::new();
        let vectors = [
            ("velocity", &mut self.velocity),
            ("angular_velocity", &mut self.angular_velocity),
            ("force", &mut self.force),
            ("torque", &mut self.torque),
        ];
        for (name, value) in vectors.into_iter().filter(|it| !it.1.is_finite()) {
            faults.push(format!("its RigidBody's {name} was {}, and is now zero", std::mem::take(value)));
        }
        let numbers = [
            ("mass", &mut self.mass, 1e-9, 1.0),
            ("damping", &mut self.damping, 0.0, 0.0),
            ("angular_damping", &mut self.angular_damping, 0.0, 0.0),
            ("gravity_scale", &mut self.gravity_scale, f32::MIN, 1.0),
        ];
        for (name, value, _, usual) in numbers.into_iter().filter(|it| !(it.2..=f32::MAX).contains(it.1)) {
            faults.push(format!("its RigidBody's {name} was {}, and is now {usual}", std::mem::replace(value, usual)));
        }
        if let Some(centre) = self.centre_of_mass.take_if(|it| !it.is_finite()) {
            faults.push(format!("its RigidBody's centre_of_mass was {centre}, and is now that of its colliders"));
        }
        let unusable = self.impulses.extract_if(.., |it| !(it.0 + it.1.unwrap_or_default()).is_finite());
        faults.extend(unusable.map(|it| format!("its RigidBody's impulse of {} at {:?} is left out", it.0, it.1)));
        faults
    }
}

scoria_engine::impl_with!(RigidBody);
scoria_engine::impl_bundle!(RigidBody);
