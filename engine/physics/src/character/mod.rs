//! The character controller.

mod motion;
mod root_motion;
mod step;
mod surroundings;

use glam::Vec3;
use scoria_engine::legion::Entity;
use scoria_engine::{Layers, Scene, UpdatePhase};
use serde::{Deserialize, Serialize};
pub(crate) use step::Characters;

use crate::components::{Collider, ColliderShape};

/// Walks its entity through colliders, as an upright capsule whose foot is the entity's origin. It falls, climbs steps and
/// slopes, slides along walls, rides what it stands on, and pushes bodies.
///
/// Its sizes are in metres, whatever its scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("CharacterBody3D", "move_and_slide", "KCC"))]
pub struct CharacterController {
    /// How the game wants it to move, in the world, until this is changed. Y counts only while it flies.
    pub velocity: Vec3,
    /// The capsule's.
    pub radius: f32,
    /// From its foot to its top.
    pub height: f32,
    /// The highest step that it climbs, and that it stays on the ground going down. 0.35 by default.
    pub step_height: f32,
    /// The radians of the steepest ground. It slides off what is steeper. 50° by default.
    pub max_slope: f32,
    /// The newtons with which it pushes bodies. 400 by default.
    pub strength: f32,
    /// Multiplies [`Gravity`](crate::Gravity), of which it feels only the part along Y.
    pub gravity_scale: f32,
    /// Whether it has no weight, as on a ladder or in water.
    pub is_flying: bool,
    /// Whether the root motion of an `Animator` on its entity or on a child adds to its velocity, as by default.
    pub takes_root_motion: bool,
    /// As that of a [`Collider`].
    pub collides_with: Layers,
    /// What it has from falling, jumping, sliding and leaving a platform.
    momentum: Vec3,
    is_grounded: bool,
    #[serde(skip)]
    ground: Option<Entity>,
    #[serde(skip)]
    moved: Vec3,
    /// Whether it passes through others that are, since navigation keeps those apart.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_in_crowd: bool,
}

impl Default for CharacterController {
    fn default() -> Self {
        Self::new(0.3, 1.8)
    }
}

impl CharacterController {
    /// One that stands still.
    pub fn new(radius: f32, height: f32) -> Self {
        Self {
            velocity: Vec3::ZERO,
            radius,
            height,
            step_height: 0.35,
            max_slope: 50f32.to_radians(),
            strength: 400.0,
            gravity_scale: 1.0,
            is_flying: false,
            takes_root_motion: true,
            collides_with: Layers::ALL,
            momentum: Vec3::ZERO,
            is_grounded: false,
            ground: None,
            moved: Vec3::ZERO,
            is_in_crowd: false,
        }
    }

    /// Throws it up at so many metres a second, from the ground or not. That reaches `speed² / (2 × gravity)`.
    pub fn jump(&mut self, speed: f32) {
        self.launch(self.momentum.with_y(speed));
    }

    /// Throws it in any direction, as a blast does. That lasts until it lands.
    pub fn launch(&mut self, velocity: Vec3) {
        self.momentum = velocity;
        self.is_grounded &= velocity.y <= 0.0;
    }

    /// Whether it stands on something.
    pub fn is_grounded(&self) -> bool {
        self.is_grounded
    }

    /// The entity of the collider that it stands on.
    pub fn ground(&self) -> Option<Entity> {
        self.ground
    }

    /// The velocity that it really had in the last step, without that of a platform.
    pub fn moved(&self) -> Vec3 {
        self.moved
    }

    /// The centres of its caps, from its foot.
    fn ends(&self) -> [Vec3; 2] {
        [self.radius, (self.height - self.radius).max(self.radius)].map(|it| Vec3::Y * it)
    }

    pub(crate) fn collider(&self) -> Result<Collider, String> {
        let sizes =
            [("radius", self.radius, 1e-3), ("height", self.height, 1e-3), ("step_height", self.step_height, 0.0)];
        let others = [
            ("max_slope", self.max_slope, 0.0),
            ("strength", self.strength, 0.0),
            ("gravity_scale", self.gravity_scale, -1e9),
        ];
        match sizes
            .iter()
            .map(|it| (it, 1e3))
            .chain(others.iter().map(|it| (it, f32::MAX)))
            .find(|(it, most)| !(it.2..=*most).contains(&it.1))
        {
            Some(((name, value, _), _)) => Err(format!("its {name} is {value}")),
            None => Ok(Collider {
                collides_with: self.collides_with,
                ..Collider::new(ColliderShape::Capsule { ends: self.ends(), radius: self.radius })
            }),
        }
    }
}

scoria_engine::impl_with!(CharacterController);
scoria_engine::impl_bundle!(CharacterController);

pub(crate) fn add(scene: &mut Scene) {
    scene
        .registry()
        .add::<CharacterController>("scoria.CharacterController")
        .describe("radius", 1e-3..=1e3, "m")
        .describe("height", 1e-3..=1e3, "m")
        .describe("step_height", 0.0..=1e3, "m")
        .describe("max_slope", 0.0..=std::f64::consts::FRAC_PI_2, "rad")
        .describe("strength", 0.0..=f64::INFINITY, "N");
    scene.add_update_step(UpdatePhase::FrameEnd, root_motion::gather);
}
