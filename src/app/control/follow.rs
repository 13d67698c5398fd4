//! A camera that trails an entity.

use glam::{Affine3A, Vec3};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Scene, Transform};
use serde::{Deserialize, Serialize};

/// Trails an entity and looks at it, as that stands in this frame. The camera needs a `Transform`, and no parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Follow {
    /// The entity.
    pub target: Entity,
    /// Where the camera wants to be, in metres along the target's axes.
    pub offset: Vec3,
    /// What it looks at, in metres along the target's axes.
    #[serde(default)]
    pub aim: Vec3,
    /// The seconds by which it trails. 0.2 by default.
    #[serde(default = "usual_lag")]
    pub lag: f32,
    /// Where it wanted to be a frame ago.
    #[serde(skip)]
    goal: Option<Vec3>,
}

impl Follow {
    /// It starts right where it wants to be.
    pub fn new(target: Entity, offset: Vec3, aim: Vec3) -> Self {
        Self { target, offset, aim, lag: usual_lag(), goal: None }
    }
}

fn usual_lag() -> f32 {
    0.2
}

pub(super) fn steer(scene: &mut Scene) {
    let followers: Vec<(Entity, Entity)> =
        <(Entity, &Follow)>::query().iter(&scene.world).map(|it| (*it.0, it.1.target)).collect();
    if !followers.is_empty() {
        scene.animate();
    }
    let (seconds, mut cameras) = (scene.time().delta, <(&mut Follow, &mut Transform)>::query());
    for (camera, target) in followers {
        let placed = scene.hierarchy().world_transform(target).filter(|it| it.is_finite());
        let (Some(placed), Ok((follow, transform))) = (placed, cameras.get_mut(&mut scene.world, camera)) else {
            continue;
        };
        // A model's scale only converts its units.
        let [x, y, z] = [placed.x_axis, placed.y_axis, placed.z_axis].map(|it| it.normalize_or_zero());
        let placed = Affine3A::from_cols(x, y, z, placed.translation);
        let goal = placed.transform_point3(follow.offset);
        // The exact solution for a goal that moved steadily through the frame.
        transform.translation = match follow.goal.replace(goal).filter(|_| follow.lag > 0.0) {
            Some(earlier) if seconds > 0.0 => {
                let trail = (goal - earlier) * follow.lag / seconds;
                goal - trail + (transform.translation - earlier + trail) * (-seconds / follow.lag).exp()
            }
            Some(_) => transform.translation,
            None => goal,
        };
        *transform = transform.looking_at(placed.transform_point3(follow.aim));
    }
}
