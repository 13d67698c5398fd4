//! Root motion comes by frames, and a character moves by steps. So each frame's is kept, and the steps walk it off.

use glam::Vec3;
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Animator, Scene, Transform};

use super::CharacterController;
use crate::simulation::Simulation;

/// What is left to walk, and in how long.
#[derive(Clone, Copy, Default)]
pub(super) struct Stride {
    way: Vec3,
    seconds: f32,
}

impl Stride {
    pub(super) fn take(&mut self, seconds: f32) -> Vec3 {
        let part = self.way * (seconds / self.seconds.max(seconds));
        *self = Self { way: self.way - part, seconds: (self.seconds - seconds).max(0.0) };
        part
    }
}

/// Each character whose animator has root motion, with that one's entity. It no longer moves by itself.
pub(super) fn take_over(scene: &mut Scene) -> Vec<[Entity; 2]> {
    if !scene.may_have::<CharacterController>() || !scene.may_have::<Animator>() {
        return Vec::new();
    }
    let applies = |scene: &Scene, it: Entity| scene.get::<Animator>(it).and_then(Animator::applies_root_motion);
    let animated = |&it: &Entity| {
        Some([it, std::iter::once(it).chain(scene.hierarchy().children(it)).find(|&it| applies(scene, it).is_some())?])
    };
    let all: Vec<[Entity; 2]> = <(Entity, &CharacterController)>::query()
        .iter(&scene.world)
        .filter(|it| it.1.takes_root_motion)
        .map(|it| it.0)
        .filter_map(animated)
        .collect();
    for &[_, animator] in &all {
        if applies(scene, animator) == Some(true) {
            scene.get_mut::<Animator>(animator).into_iter().for_each(|it| it.apply_root_motion(false));
        }
    }
    all
}

pub(super) fn gather(scene: &mut Scene) {
    let (all, time) = (take_over(scene), *scene.time());
    if all.is_empty() || time.paused {
        return;
    }
    scene.animate();
    scene.with_state(|simulation: &mut Simulation, scene| {
        for [character, animator] in all {
            let is_limp = simulation.bodies.get(character).is_none_or(|it| it.is_limp);
            let (Some(state), Some(motion), Some(placed), false) = (
                simulation.characters.0.get_mut(&character),
                scene.get::<Animator>(animator).map(Animator::root_motion),
                scene.hierarchy().world_transform(animator),
                is_limp,
            ) else {
                continue;
            };
            state.stride.way += placed.transform_vector3(motion.translation);
            state.stride.seconds += time.delta;
            if motion.rotation.y != 0.0 {
                scene
                    .get_mut::<Transform>(character)
                    .into_iter()
                    .for_each(|it| it.rotation = (it.rotation * motion.rotation).normalize());
            }
        }
    });
}
