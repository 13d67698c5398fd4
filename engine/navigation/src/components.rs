//! Surfaces, links and agents.

use glam::Vec3;
use scoria_engine::{Aabb, Layers, Scene};
use serde::{Deserialize, Serialize};

/// Has a [`NavMesh`](crate::NavMesh) baked from the fixed colliders, for walkers of one size. That is done in the
/// background, and again tile by tile where they change. A save holds the bake.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("NavigationRegion3D", "navmesh", "Recast"))]
pub struct NavSurface {
    /// The metres that the mesh keeps from walls and drops. Its voxels are a third of that.
    pub radius: f32,
    /// The least headroom.
    pub height: f32,
    /// The highest step. 0.3 by default.
    pub step_height: f32,
    /// The radians of the steepest ground. 45° by default.
    pub max_slope: f32,
    /// Those of the colliders that count. All by default.
    pub layers: Layers,
    /// The part of the world that is baked. All of it by default.
    pub bounds: Option<Aabb>,
}

impl Default for NavSurface {
    fn default() -> Self {
        Self::new(0.3, 1.8)
    }
}

impl NavSurface {
    /// For walkers of this size.
    pub fn new(radius: f32, height: f32) -> Self {
        Self {
            radius,
            height,
            step_height: 0.3,
            max_slope: std::f32::consts::FRAC_PI_4,
            layers: Layers::ALL,
            bounds: None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let fields = [
            ("radius", self.radius, 0.01..=100.0),
            ("height", self.height, 0.01..=100.0 * self.radius),
            ("step_height", self.step_height, 0.0..=self.height),
            ("max_slope", self.max_slope, 0.0..=1.4),
        ];
        match fields.into_iter().find(|it| !it.2.contains(&it.1)) {
            Some((name, value, range)) => {
                Err(format!("its {name} is {value}, and not from {} to {}", range.start(), range.end()))
            }
            None if self.bounds.is_some_and(|it| !it.min.cmple(it.max).all()) => {
                Err(format!("its bounds are {:?}", self.bounds))
            }
            None => Ok(()),
        }
    }
}

/// Lets paths go from its entity to a place that cannot be walked to. Both ends must be within a metre of the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("NavigationLink3D", "off-mesh link"))]
pub struct NavLink {
    /// The place, in its entity's space.
    pub end: Vec3,
    /// How agents cross it.
    pub kind: LinkKind,
    /// Whether it leads back too, as by default.
    pub is_two_way: bool,
    /// Multiplies its length for the choice of a path. At least 1.
    pub cost: f32,
}

/// How agents cross a [`NavLink`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LinkKind {
    /// In an arc.
    #[default]
    Jump,
    /// Straight up from the lower end, and then across.
    Ladder,
}

impl Default for NavLink {
    fn default() -> Self {
        Self::jump(Vec3::NEG_Z)
    }
}

impl NavLink {
    /// Over a gap, or off a ledge.
    pub fn jump(end: Vec3) -> Self {
        Self { end, kind: LinkKind::Jump, is_two_way: true, cost: 1.0 }
    }

    /// Up or down a wall.
    pub fn ladder(end: Vec3) -> Self {
        Self { kind: LinkKind::Ladder, ..Self::jump(end) }
    }

    /// With no way back.
    pub fn one_way(self) -> Self {
        Self { is_two_way: false, ..self }
    }
}

/// Walks its entity to a destination in fixed steps, around other agents. It steers a `CharacterController` if there is
/// one, and else moves the `Transform`. It uses the narrowest [`NavSurface`] that is wide enough, or else the widest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("NavigationAgent3D", "crowd", "avoidance"))]
pub struct NavAgent {
    /// In the world. It may be set every step, to chase something.
    pub destination: Option<Vec3>,
    /// In metres a second.
    pub speed: f32,
    /// In metres a second squared. 15 by default.
    pub acceleration: f32,
    /// The metres that it keeps from others' edges. 0.3 by default.
    pub radius: f32,
    /// How near the destination it stops. 0.1 by default.
    pub stopping_distance: f32,
    /// The radians a second at which its -Z is turned to where it goes. 10 by default; zero leaves its rotation alone.
    pub turning_speed: f32,
    pub(crate) velocity: Vec3,
    /// With the destination that it holds for.
    pub(crate) status: (AgentStatus, Option<Vec3>),
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) crossing: Option<Crossing>,
}

/// How far a [`NavAgent`] has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AgentStatus {
    /// It has no destination.
    #[default]
    Idle,
    /// It is on its way, or waits for a mesh or a path.
    Moving,
    /// It is there, or has come up against others who are.
    Arrived,
    /// It is as near as it can get, or is off the mesh. It tries again when the mesh changes.
    Blocked,
}

/// An agent's way over a link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Crossing {
    pub(crate) kind: LinkKind,
    pub(crate) ends: [Vec3; 2],
    /// The metres that it has gone.
    pub(crate) gone: f32,
}

impl Default for NavAgent {
    fn default() -> Self {
        Self::new(3.0)
    }
}

impl NavAgent {
    /// One that stands until it is given a destination.
    pub fn new(speed: f32) -> Self {
        let (destination, velocity, status, crossing) = Default::default();
        Self {
            destination,
            speed,
            acceleration: 15.0,
            radius: 0.3,
            stopping_distance: 0.1,
            turning_speed: 10.0,
            velocity,
            status,
            crossing,
        }
    }

    /// With this destination.
    pub fn to(self, destination: Vec3) -> Self {
        Self { destination: Some(destination), ..self }
    }

    /// For the destination that it has now.
    pub fn status(&self) -> AgentStatus {
        match self.destination {
            None => AgentStatus::Idle,
            wanted if wanted == self.status.1 => self.status.0,
            Some(_) => AgentStatus::Moving,
        }
    }

    /// That of the last step, as for choosing an animation.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// The kind of link that it is crossing.
    pub fn crossing(&self) -> Option<LinkKind> {
        self.crossing.map(|it| it.kind)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        let amounts = [
            ("speed", self.speed),
            ("acceleration", self.acceleration),
            ("stopping_distance", self.stopping_distance),
            ("turning_speed", self.turning_speed),
        ];
        match amounts.into_iter().find(|it| it.1.is_nan() || it.1 < 0.0) {
            Some((name, value)) => Err(format!("its {name} is {value}")),
            None if !(0.0..=100.0).contains(&self.radius) => Err(format!("its radius is {}", self.radius)),
            None => self
                .destination
                .filter(|it| !it.is_finite())
                .map_or(Ok(()), |it| Err(format!("its destination is {it}"))),
        }
    }
}

scoria_engine::impl_with!(NavAgent NavLink NavSurface);
scoria_engine::impl_bundle!(NavAgent NavLink NavSurface);

pub(crate) fn register(scene: &mut Scene) {
    scene
        .registry()
        .add::<NavSurface>("scoria.NavSurface")
        .describe("radius", 0.01..=100.0, "m")
        .describe("height", 0.01..=f64::INFINITY, "m")
        .describe("step_height", 0.0..=f64::INFINITY, "m")
        .describe("max_slope", 0.0..=1.4, "rad")
        .add::<NavLink>("scoria.NavLink")
        .describe("cost", 1.0..=f64::INFINITY, "")
        .add::<NavAgent>("scoria.NavAgent")
        .describe("speed", 0.0..=f64::INFINITY, "m/s")
        .describe("acceleration", 0.0..=f64::INFINITY, "m/s²")
        .describe("radius", 0.0..=100.0, "m")
        .describe("stopping_distance", 0.0..=f64::INFINITY, "m")
        .describe("turning_speed", 0.0..=f64::INFINITY, "rad/s");
}
