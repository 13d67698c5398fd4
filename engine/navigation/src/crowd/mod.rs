//! Moves the agents, in each fixed step after physics.

mod avoidance;
mod crossing;
mod route;
mod sidestep;

use std::f32::consts::{PI, TAU};

use glam::{Affine3A, Quat, Vec3};
use rayon::prelude::*;
use route::Route;
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::{Entity, IntoQuery, component};
use scoria_engine::{Interpolated, Parent, Scene, Transform, UpdatePhase};
use scoria_physics::{CharacterController, Collider, RigidBody};

use crate::components::{AgentStatus, NavAgent, NavSurface};
use crate::navigation::Navigation;

/// The most paths that one step searches for. Those who wait go on along their old ones.
const SEARCHES: usize = 32;

/// One agent, in one step.
struct Walker {
    entity: Entity,
    agent: NavAgent,
    route: Route,
    /// From its parent's space to the world's.
    above: Affine3A,
    /// Where it is, and where it will be.
    at: Vec3,
    next: Vec3,
    /// The velocity that it would like, and the metres that it has still to go. Infinite if it goes nowhere.
    wish: Vec3,
    left: f32,
    /// Whether its character got nowhere in the last step.
    is_obstructed: bool,
}

#[derive(Default)]
struct Crowd {
    routes: FxHashMap<Entity, Route>,
    /// The characters that the last step steered, and the agents that could not be.
    steered: FxHashSet<Entity>,
    faulty: FxHashSet<Entity>,
    step: u64,
}

pub(crate) fn add(scene: &mut Scene) {
    scene.add_state(Crowd::default());
    scene.add_update_step(UpdatePhase::Cleared, |scene| scene.add_state(Crowd::default()));
    scene.add_update_step(UpdatePhase::FixedStep, |scene| {
        if scene.may_have::<NavAgent>() && scene.time().delta > 0.0 {
            let _span = tracing::info_span!("navigation").entered();
            give_bodies(scene);
            // A saved bake serves from the first step on.
            if scene.resources.get::<Navigation>().is_none_or(|it| it.meshes.is_empty()) {
                crate::bake::follow(scene);
            }
            scene.with_state(Crowd::step);
        }
    });
}

/// A collider without a body is scenery, which would be baked into the mesh under its own agent.
fn give_bodies(scene: &mut Scene) {
    let mut bare = Entity::query()
        .filter(component::<NavAgent>() & !component::<RigidBody>() & !component::<CharacterController>());
    let is_solid = |&&agent: &&Entity| {
        scene.hierarchy().children(agent).chain([agent]).any(|it| scene.get::<Collider>(it).is_some())
    };
    let solid: Vec<Entity> = bare.iter(&scene.world).filter(is_solid).copied().collect();
    solid.into_iter().for_each(|it| _ = scene.add_component(it, RigidBody::kinematic()));
}

/// Each stretch that any agent has still to go.
pub(crate) fn paths(scene: &mut Scene) -> Vec<[Vec3; 2]> {
    scene.with_state(|crowd: &mut Crowd, _| crowd.routes.values().flat_map(Route::stretches).collect())
}

impl Crowd {
    fn step(&mut self, scene: &mut Scene) {
        let seconds = scene.time().delta;
        let navigation = scene.resources.get_or_default::<Navigation>().clone();
        let mut walkers = self.gather(scene);
        self.step += 1;
        walkers
            .par_iter_mut()
            .with_min_len(64)
            .for_each(|it| it.route.locate(navigation.mesh_for(it.agent.radius), &it.agent, it.at, self.step));
        let mut waiting: Vec<&mut Walker> =
            walkers.iter_mut().filter(|it| it.route.asked.is_some() && it.agent.crossing.is_none()).collect();
        waiting.sort_by_key(|it| it.route.asked);
        waiting.par_iter_mut().take(SEARCHES).with_min_len(4).for_each(|it| it.route.search(&it.agent, self.step));
        walkers
            .par_iter_mut()
            .enumerate()
            .with_min_len(64)
            .for_each(|(index, it)| it.choose(seconds, self.step + index as u64));
        avoidance::settle(&mut walkers, seconds);
        walkers
            .par_iter_mut()
            .with_min_len(64)
            .filter(|it| it.agent.crossing.is_none())
            .for_each(|it| it.next = it.route.walk(it.at, it.next));
        self.write(walkers, scene, seconds);
    }

    fn gather(&mut self, scene: &Scene) -> Vec<Walker> {
        let (mut walkers, told) = (Vec::new(), std::mem::take(&mut self.faulty));
        let has_surface = <&NavSurface>::query().iter(&scene.world).next().is_some();
        for (&entity, &agent, transform, parent, character) in
            <(Entity, &NavAgent, Option<&Transform>, Option<&Parent>, Option<&CharacterController>)>::query()
                .iter(&scene.world)
        {
            let above = parent.and_then(|it| scene.hierarchy().world_transform(it.0)).unwrap_or_default();
            let at = transform
                .map(|it| above.transform_point3(it.translation))
                .filter(|it| it.is_finite() && above.inverse().is_finite());
            let surface =
                (has_surface || agent.destination.is_none()).then_some(()).ok_or("the scene has no NavSurface".into());
            match agent.check().and(surface).and(at.ok_or("it has no usable Transform".into())) {
                Ok(at) => {
                    let route = self.routes.remove(&entity).unwrap_or_default();
                    let velocity = if agent.velocity.is_finite() { agent.velocity } else { Vec3::ZERO };
                    let agent = NavAgent { speed: agent.speed.min(1e3), velocity, ..agent };
                    walkers.push(Walker {
                        entity,
                        agent,
                        route,
                        above,
                        at,
                        next: at,
                        wish: Vec3::ZERO,
                        left: f32::INFINITY,
                        is_obstructed: character
                            .is_some_and(|it| it.moved().with_y(0.0).length() < 0.3 * it.velocity.with_y(0.0).length()),
                    });
                }
                Err(why) => {
                    (!told.contains(&entity))
                        .then(|| scene.report_error(entity, &format!("its NavAgent stands still: {why}")));
                    self.faulty.insert(entity);
                }
            }
        }
        self.routes.clear();
        walkers
    }

    fn write(&mut self, walkers: Vec<Walker>, scene: &mut Scene, seconds: f32) {
        let (mut released, mut unsmoothed) = (std::mem::take(&mut self.steered), Vec::new());
        let mut components =
            <(&mut NavAgent, &mut Transform, Option<&mut CharacterController>, Option<&Interpolated>)>::query();
        for Walker { entity, agent, route, above, at, next, wish, .. } in walkers {
            self.routes.insert(entity, route);
            let Ok((own, transform, character, interpolated)) = components.get_mut(&mut scene.world, entity) else {
                continue;
            };
            let (velocity, before) = ((next - at) / seconds, *transform);
            match character {
                Some(character) => {
                    // The game's own flying is left alone, but for the time of a crossing.
                    character.is_flying = agent.crossing.is_some() || (character.is_flying && own.crossing.is_none());
                    (character.velocity, character.is_in_crowd) = (velocity, true);
                    released.remove(&entity);
                    self.steered.insert(entity);
                }
                None if next != at => transform.translation = above.inverse().transform_point3(next),
                None => {}
            }
            (own.velocity, own.status, own.crossing) = (velocity, agent.status, agent.crossing);
            let heading = above.inverse().transform_vector3((wish + velocity).with_y(0.0));
            if agent.status() == AgentStatus::Moving
                && (wish + velocity).with_y(0.0).length() > 0.1 * agent.speed
                && agent.turning_speed > 0.0
            {
                let ahead = transform.forward();
                let angle = (heading.x.atan2(heading.z) - ahead.x.atan2(ahead.z) + PI).rem_euclid(TAU) - PI;
                let most = agent.turning_speed * seconds;
                transform.rotation = (Quat::from_rotation_y(angle.clamp(-most, most)) * transform.rotation).normalize();
            }
            unsmoothed.extend((interpolated.is_none() && *transform != before).then_some((entity, before)));
        }
        for (entity, before) in unsmoothed {
            let mut interpolated = Interpolated::default();
            interpolated.start_from(&before);
            scene.add_component(entity, interpolated);
        }
        for entity in released {
            scene
                .get_mut::<CharacterController>(entity)
                .into_iter()
                .for_each(|it| (it.velocity, it.is_in_crowd) = (Vec3::ZERO, false));
        }
    }
}

impl Walker {
    /// Works out its wish, or its next place on a link.
    fn choose(&mut self, seconds: f32, beat: u64) {
        if self.agent.crossing.is_none() {
            (self.wish, self.left) =
                self.route.steer(&mut self.agent, self.at, seconds, beat).unwrap_or((Vec3::ZERO, f32::INFINITY));
            self.wish = self.route.sidestep.steer(self.wish, self.left, self.is_obstructed, seconds);
        }
        if let Some(crossing) = &mut self.agent.crossing {
            let is_over: bool;
            (self.next, is_over) = crossing.advance(self.at, self.agent.speed * seconds);
            if is_over {
                (self.agent.crossing, self.next) = (None, self.at);
                self.route.land();
            }
        }
    }
}
