//! Joints.

use glam::{Quat, Vec3};
use scoria_engine::legion::Entity;
use serde::{Deserialize, Serialize};

/// Ties the [`RigidBody`](crate::RigidBody) at or above its entity to an anchor. For several, give the body children.
///
/// Its angle or travel counts from how the two stand in its first step. It lets go when the anchor is despawned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias = "constraint")]
pub struct Joint {
    /// How the body may move.
    pub kind: JointKind,
    /// The entity whose body it is tied to; or the world, if that has none. By default it is the body's parent.
    pub anchor: Option<Entity>,
    /// Where it holds the body, in its own entity's space.
    pub pivot: Vec3,
    /// What the body turns about or slides along, likewise.
    pub axis: Vec3,
    /// The least and the greatest radians of a hinge, metres of a slider, or radians of a ball joint's twist.
    pub limits: Option<[f32; 2]>,
    /// What drives a hinge, a slider, or a ball joint's twist.
    pub motor: Option<Motor>,
    /// Whether the two still collide. Ropes and springs are made so.
    pub collides: bool,
    /// Where the body stood in the anchor's unscaled space, in its first step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rest: Option<(Vec3, Quat)>,
}

/// How a [`Joint`] lets its body move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum JointKind {
    /// Not at all.
    #[default]
    Fixed,
    /// About the axis.
    #[doc(alias = "revolute")]
    Hinge,
    /// Along the axis.
    #[doc(alias = "prismatic")]
    Slider,
    /// About the pivot.
    #[doc(alias = "spherical")]
    Ball {
        /// The radians by which the axis may lean to each of four sides. From π on there is no limit.
        swing: f32,
    },
    /// Freely, near a point.
    Rope {
        /// In the anchor's space.
        from: Vec3,
        /// The furthest that the pivot gets from it.
        length: f32,
    },
    /// Freely, but pulled to a distance from a point.
    Spring {
        /// In the anchor's space.
        from: Vec3,
        /// The distance.
        length: f32,
        /// Newtons a metre.
        stiffness: f32,
        /// Newton seconds a metre.
        damping: f32,
    },
}

/// Drives a [`Joint`]. A hinge counts in radians and newton metres, and a slider in metres and newtons.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Motor {
    /// Holds a speed.
    Speed {
        /// So many a second.
        speed: f32,
        /// The most that it can give.
        force: f32,
    },
    /// Springs toward a position.
    Position {
        /// The position.
        target: f32,
        /// The force for each unit away from it.
        stiffness: f32,
        /// The force against each unit of speed.
        damping: f32,
    },
}

impl Default for Joint {
    fn default() -> Self {
        let (kind, anchor, pivot, limits, motor, collides, rest) = Default::default();
        Self { kind, anchor, pivot, axis: Vec3::Y, limits, motor, collides, rest }
    }
}

impl Joint {
    /// Welds it.
    pub fn fixed() -> Self {
        Self::default()
    }

    /// As of a door or a wheel.
    pub fn hinge(pivot: Vec3, axis: Vec3) -> Self {
        Self { kind: JointKind::Hinge, pivot, axis, ..Self::default() }
    }

    /// As of a drawer or a lift.
    pub fn slider(axis: Vec3) -> Self {
        Self { kind: JointKind::Slider, axis, ..Self::default() }
    }

    /// As of a chain's link, without limits.
    pub fn ball(pivot: Vec3) -> Self {
        Self { kind: JointKind::Ball { swing: std::f32::consts::PI }, pivot, ..Self::default() }
    }

    /// [`JointKind::Rope`].
    pub fn rope(from: Vec3, length: f32) -> Self {
        Self { kind: JointKind::Rope { from, length }, collides: true, ..Self::default() }
    }

    /// [`JointKind::Spring`].
    pub fn spring(from: Vec3, length: f32, stiffness: f32, damping: f32) -> Self {
        Self { kind: JointKind::Spring { from, length, stiffness, damping }, collides: true, ..Self::default() }
    }

    /// With this anchor.
    pub fn to(self, anchor: Entity) -> Self {
        Self { anchor: Some(anchor), ..self }
    }

    /// With these limits.
    pub fn with_limits(self, least: f32, greatest: f32) -> Self {
        Self { limits: Some([least, greatest]), ..self }
    }

    /// With this motor.
    pub fn with_motor(self, motor: Motor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let are_amounts = |all: &[f32]| all.iter().all(|it| (0.0..=f32::MAX).contains(it));
        let kind_holds = match self.kind {
            JointKind::Fixed | JointKind::Hinge | JointKind::Slider => true,
            JointKind::Ball { swing } => swing >= 0.0,
            JointKind::Rope { from, length } => from.is_finite() && are_amounts(&[length]),
            JointKind::Spring { from, length, stiffness, damping } => {
                from.is_finite() && are_amounts(&[length, stiffness, damping])
            }
        };
        let motor_holds = self.motor.is_none_or(|it| match it {
            Motor::Speed { speed, force } => speed.is_finite() && force >= 0.0,
            Motor::Position { target, stiffness, damping } => target.is_finite() && are_amounts(&[stiffness, damping]),
        });
        let fields: [(&str, bool, &dyn std::fmt::Debug); 6] = [
            ("kind", kind_holds, &self.kind),
            ("pivot", self.pivot.is_finite(), &self.pivot),
            ("axis", self.axis.try_normalize().is_some(), &self.axis),
            ("limits", self.limits.is_none_or(|[least, greatest]| least <= greatest), &self.limits),
            ("motor", motor_holds, &self.motor),
            ("rest", self.rest.is_none_or(|it| it.0.is_finite() && it.1.is_normalized()), &self.rest),
        ];
        fields.iter().find(|it| !it.1).map_or(Ok(()), |(name, _, value)| Err(format!("its {name} cannot be {value:?}")))
    }
}

scoria_engine::impl_with!(Joint);
scoria_engine::impl_bundle!(Joint);
