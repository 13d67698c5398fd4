//! Moves every character, after rapier has moved the bodies.

use glam::{Quat, Vec3};
use rapier3d::prelude::{ColliderHandle, Pose, RigidBodyHandle};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Aabb, Layers, Scene};

use super::CharacterController;
use super::motion::Motion;
use super::root_motion::{self, Stride};
use super::surroundings::{Surroundings, Touch};
use crate::place::{Across, pose};
use crate::simulation::Bodies;
use crate::space::Space;

/// The most metres a second, of a walk and of a fall.
const FASTEST: f32 = 200.0;
/// About the share of its weight with which the ground holds a body back.
const FRICTION: f32 = 0.5;

/// What a character stands on.
#[derive(Clone, Copy)]
struct Footing {
    collider: ColliderHandle,
    /// Where that was, and the character's foot.
    pose: Pose,
    foot: Vec3,
    /// Of the point that bears it, above its foot.
    height: f32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct State {
    footing: Option<Footing>,
    /// The velocity at which that carried it.
    ridden: Vec3,
    pub(super) stride: Stride,
}

#[derive(Default)]
pub(crate) struct Characters(pub(super) FxHashMap<Entity, State>);

/// One character's step.
struct Walker {
    entity: Entity,
    body: (RigidBodyHandle, Layers),
    character: CharacterController,
    state: State,
    /// Where it ends, and the impulses that it gives, each at a point.
    pose: Pose,
    pushes: Vec<(RigidBodyHandle, Vec3, Vec3)>,
}

impl Characters {
    pub(crate) fn step(&mut self, scene: &mut Scene, space: &mut Space, bodies: &mut Bodies, seconds: f32) {
        if !scene.may_have::<CharacterController>() {
            return;
        }
        root_motion::take_over(scene);
        let mut walkers: Vec<Walker> = Vec::new();
        for (&entity, &(mut character)) in <(Entity, &CharacterController)>::query().iter(&scene.world) {
            let body = bodies
                .get(entity)
                .map(|it| it.handle)
                .filter(|&it| space.rapier.bodies[it].is_enabled() && character.collider().is_ok());
            let (Some(body), Some(node)) = (body, scene.hierarchy().node_of(entity)) else { continue };
            for (name, value) in [("velocity", &mut character.velocity), ("jump", &mut character.momentum)] {
                if !value.is_finite() {
                    scene.report_error(
                        entity,
                        &format!("its CharacterController's {name} was {}, and is now zero", std::mem::take(value)),
                    );
                }
            }
            let (state, pose) =
                (self.0.get(&entity).copied().unwrap_or_default(), *space.rapier.bodies[body].position());
            walkers.push(Walker {
                entity,
                body: (body, scene.hierarchy().layers(node)),
                character,
                state,
                pose,
                pushes: Vec::new(),
            });
        }
        walkers.par_iter_mut().with_min_len(32).for_each(|it| it.step(space, seconds));

        self.0.clear();
        for Walker { entity, body: (body, _), character, state, pose, pushes } in walkers {
            self.0.insert(entity, state);
            if scene.get::<CharacterController>(entity) != Some(&character) {
                scene.add_component(entity, character);
            }
            if *space.rapier.bodies[body].position() != pose {
                space.teleport(body, pose);
                space.publish_body(body);
                bodies.list(body);
            }
            for (pushed, impulse, point) in pushes {
                space.rapier.bodies[pushed].apply_impulse_at_point(impulse.across(), point.across(), true);
                space.is_disturbed = true;
            }
        }
    }
}

impl Walker {
    fn step(&mut self, space: &Space, seconds: f32) {
        let (origin, gravity) = (self.pose.translation.across(), space.rapier.gravity.y * self.character.gravity_scale);
        // Where the game has put it elsewhere, it no longer stands on that.
        let footing = self.state.footing.take().filter(|it| it.foot.distance(origin) < self.character.radius);
        let platform = footing
            .and_then(|it| Some((space.rapier.colliders.get(it.collider)?, it.pose)))
            .filter(|it| *it.0.position() != it.1);
        let (carried, yaw) = platform.map_or((Vec3::ZERO, 0.0), |(now, before)| carry(now.position(), &before, origin));
        let carried = carried.clamp_length_max(FASTEST * seconds);
        let ridden = std::mem::replace(&mut self.state.ridden, carried / seconds);
        let character = &mut self.character;
        if footing.is_some() && !character.is_grounded {
            character.momentum += ridden.with_y(ridden.y.max(0.0));
        }
        character.momentum = character.momentum.clamp_length_max(FASTEST);
        let wish = character.velocity.clamp_length_max(FASTEST) * seconds + self.state.stride.take(seconds);
        let wish = if character.is_flying { wish } else { wish.with_y(0.0) };

        let level = carried.length() + wish.length() + character.momentum.length() * seconds + 0.12;
        let upright = level
            + character.step_height
            + wish.length() * character.max_slope.min(1.4).tan()
            + gravity.abs() * seconds * seconds;
        let gather = |more: f32| {
            let half = Vec3::new(level, upright, level) + more;
            Surroundings::new(space, self.body, character, origin, Aabb { min: -half, max: half })
        };
        let mut around = gather(0.0);
        if around.escape_distance() > 0.0 || around.way_out(Vec3::ZERO).is_some_and(|it| it.length() > 0.02) {
            around = gather(around.escape_distance() + 4.0 * character.radius);
        }
        let mut motion = Motion { around, character, foot: Vec3::ZERO, ground: None, walls: Vec::new() };
        if motion.character.is_grounded || carried.y > 0.0 {
            motion.around.ignored = platform.and_then(|it| it.0.parent());
            motion.shift(carried);
            motion.around.ignored = None;
        }
        motion.get_clear();
        let start = motion.foot;
        let dynamic = |touch: &Touch| {
            space.rapier.colliders[touch.collider].parent().filter(|&it| space.rapier.bodies[it].is_dynamic())
        };
        if motion.character.is_flying {
            motion.shift(wish);
        } else {
            let strength = motion.character.strength;
            let is_pushable = |it: &Touch| {
                dynamic(it).is_some_and(|it| space.rapier.bodies[it].mass() * gravity.abs() * FRICTION < strength)
            };
            motion.walk(wish, start.y + footing.map_or(0.0, |it| it.height), is_pushable);
            if motion.ground.is_none() && motion.character.is_grounded {
                motion.keep_to_ground(wish.length());
            }
            if motion.ground.is_none() {
                motion.fall(gravity, seconds);
            }
        }

        let Motion { mut foot, ground, walls, .. } = motion;
        // So that one who stands still is left alone.
        if foot.length() < 3e-4 && wish == Vec3::ZERO && carried == Vec3::ZERO && ground.is_some() {
            foot = Vec3::ZERO;
        }
        let character = &mut self.character;
        if ground.is_some() || character.is_flying {
            character.momentum = Vec3::ZERO;
        } else if character.is_grounded {
            character.momentum += self.state.ridden;
        }
        (character.is_grounded, character.ground) =
            (ground.is_some(), ground.map(|it| space.owner(it.collider).entity));
        character.moved = (foot - start) / seconds;
        let turn = self.pose.rotation.across();
        self.pose =
            pose(origin + foot, if yaw == 0.0 { turn } else { (Quat::from_rotation_y(yaw) * turn).normalize() });
        self.state.footing = ground.map(|it| Footing {
            collider: it.collider,
            pose: *space.rapier.colliders[it.collider].position(),
            foot: origin + foot,
            height: it.point.y - foot.y,
        });
        for (touch, handle) in walls.iter().filter_map(|it| Some((it, dynamic(it)?))) {
            let (body, way) = (&space.rapier.bodies[handle], -touch.normal.with_y(0.0).normalize_or_zero());
            let point = (origin + touch.point).with_y(body.center_of_mass().y);
            let lacking = (wish / seconds - body.velocity_at_point(point.across()).across()).dot(way);
            if lacking > 0.0 && self.pushes.iter().all(|it| it.0 != handle) {
                self.pushes.push((handle, way * (lacking * body.mass()).min(character.strength * seconds), point));
            }
        }
    }
}

/// How far a platform has taken a point on it, and by how many radians it has turned about +Y.
fn carry(now: &Pose, before: &Pose, point: Vec3) -> (Vec3, f32) {
    let (turn, arm) = ((now.rotation * before.rotation.inverse()).across(), point - before.translation.across());
    let ahead = turn * Vec3::Z;
    ((now.translation - before.translation).across() + (turn * arm - arm), ahead.x.atan2(ahead.z))
}
