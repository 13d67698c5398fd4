//! Cameras that a player looks about with. An `App` runs them, last in a frame.

use glam::{EulerRot, Quat, Vec2, Vec3};
use legion::Entity;
use serde::{Deserialize, Serialize};

use crate::ecs::Layers;

/// Where a player looks. The mouse turns it while the cursor is grabbed or the right button is held, and so does the
/// right stick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Gaze {
    /// Radians about +Y. At zero it looks along -Z.
    pub yaw: f32,
    /// Radians above the horizon.
    pub pitch: f32,
    /// The least and the greatest pitch.
    pub pitch_limits: [f32; 2],
    /// Radians for each unit of the mouse's motion, along each axis. A negative number inverts that axis.
    pub sensitivity: Vec2,
    /// Likewise, radians a second at the stick's full tilt.
    pub stick_speed: Vec2,
    /// The number of the gamepad that turns it, in place of the mouse and all gamepads.
    pub pad: Option<usize>,
}

impl Default for Gaze {
    fn default() -> Self {
        let (sensitivity, stick_speed) = (Vec2::splat(0.003), Vec2::new(3.0, 2.0));
        Self { yaw: 0.0, pitch: 0.0, pitch_limits: [-1.5, 1.5], sensitivity, stick_speed, pad: None }
    }
}

impl Gaze {
    /// That of the camera.
    pub fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    /// The level direction in the world that a stick asks for, whose +Y is ahead.
    pub fn heading(&self, stick: Vec2) -> Vec3 {
        Vec3::new(stick.x, 0.0, -stick.y).rotate_y(self.yaw)
    }
}

/// Keeps a camera at an entity's eyes. The camera needs a `Transform`, and no parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FirstPerson {
    /// The entity.
    pub target: Entity,
    /// The metres from its origin up to the eyes.
    pub height: f32,
    /// Where they look.
    #[serde(default)]
    pub gaze: Gaze,
}

impl FirstPerson {
    /// Looking along -Z.
    pub fn new(target: Entity, height: f32) -> Self {
        Self { target, height, gaze: Gaze::default() }
    }
}

/// Keeps a camera behind an entity, and out of walls: it comes nearer at once, and backs away gently. The camera needs
/// a `Transform`, and no parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("spring arm", "SpringArm3D", "chase camera"))]
pub struct ThirdPerson {
    /// The entity. It and its descendants are never in the way.
    pub target: Entity,
    /// The metres from its origin up to the point that the camera turns about.
    pub height: f32,
    /// The metres behind that point, where nothing is in the way.
    pub distance: f32,
    /// The metres to the right of it, for a view over the shoulder.
    #[serde(default)]
    pub shoulder: f32,
    /// Where it looks.
    #[serde(default)]
    pub gaze: Gaze,
    /// The metres that it keeps from walls. 0.2 by default.
    #[serde(default = "usual_radius")]
    pub radius: f32,
    /// Those of what is in the way. All by default.
    #[serde(default = "all_layers")]
    pub avoids: Layers,
    /// Whether colliders are in the way, and not what is drawn. Leaves and thin wires then are not.
    #[serde(default)]
    pub avoids_colliders: bool,
    /// The share of its way out by which it is held back.
    #[doc(hidden)]
    #[serde(default)]
    pub retracted: f32,
}

impl ThirdPerson {
    /// Looking along -Z, and a little down.
    pub fn new(target: Entity, height: f32, distance: f32) -> Self {
        Self {
            target,
            height,
            distance,
            shoulder: 0.0,
            gaze: Gaze { pitch: -0.3, pitch_limits: [-1.4, 1.0], ..Gaze::default() },
            radius: usual_radius(),
            avoids: all_layers(),
            avoids_colliders: false,
            retracted: 0.0,
        }
    }
}

/// How far from its origin a target really is, in the world, as a ragdoll may be. Both cameras go there.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Displacement(pub Vec3);

fn usual_radius() -> f32 {
    0.2
}

fn all_layers() -> Layers {
    Layers::ALL
}

crate::impl_with!(FirstPerson Gaze ThirdPerson);
crate::impl_bundle!(FirstPerson ThirdPerson);
