//! Poses the entities of models, as their animators say.

use std::sync::Arc;

use legion::{Entity, IntoQuery, World};

use super::placement::{Placement, Placements};
use crate::{Animator, Clip, Transform};

/// On the entities whose transform a clip writes. They are iterated, never looked up.
pub(super) struct Animated {
    pub(super) placement: usize,
    /// Its index in the file.
    pub(super) node: usize,
    pub(super) rest: Transform,
}

#[derive(Default)]
pub(super) struct Playback {
    loaded: bool,
    clips: Arc<[Clip]>,
    /// The clip and the time in it that the entities show, and that they should show.
    shown: Option<(usize, f32)>,
    wanted: Option<(usize, f32)>,
    /// The scene's time when its animator last advanced.
    clock: Option<f64>,
    warned: bool,
}

impl Playback {
    pub(super) fn new(clips: Arc<[Clip]>) -> Self {
        Self { loaded: true, clips, ..Self::default() }
    }
}

impl Placements {
    /// Advances every animator to the scene's time, and writes the poses that differ. False if none does.
    pub(super) fn animate(&mut self, world: &mut World, now: f64) -> bool {
        if self.by_owner.is_empty() {
            return false;
        }
        // These rest unless an animator is found for them below.
        for &slot in &self.posed {
            self.all.get_mut(slot).into_iter().flatten().for_each(|it| it.playback.wanted = None);
        }
        <(Entity, &mut Animator)>::query().for_each_mut(world, |(owner, animator)| {
            if let Some((slot, Some(placement))) = self.by_owner.get(owner).map(|&slot| (slot, &mut self.all[slot])) {
                placement.playback.follow(animator, now);
                self.posed.extend(placement.playback.shown.is_none().then_some(slot));
            }
        });

        let any = self
            .posed
            .iter()
            .filter_map(|&slot| self.all[slot].as_ref())
            .any(|it| it.playback.wanted != it.playback.shown);
        if any {
            <(&Animated, &mut Transform)>::query().for_each_mut(world, |(animated, transform)| {
                self.all
                    .get(animated.placement)
                    .into_iter()
                    .flatten()
                    .for_each(|it| it.playback.pose(animated, transform));
            });
        }
        self.posed.retain(|&slot| {
            self.all[slot].as_mut().is_some_and(|Placement { playback, .. }| {
                playback.shown = playback.wanted;
                playback.clock.take_if(|_| playback.shown.is_none());
                playback.shown.is_some()
            })
        });
        any
    }
}

impl Playback {
    fn follow(&mut self, animator: &mut Animator, now: f64) {
        animator.time += (now - self.clock.replace(now).unwrap_or(now)) * f64::from(animator.speed);
        self.wanted = animator.clip.find(&self.clips).map(|clip| (clip, animator.time_in(&self.clips[clip])));
        if !std::mem::replace(&mut self.warned, self.wanted.is_none()) && self.warned && self.loaded {
            let names: Vec<&str> = self.clips.iter().map(Clip::name).collect();
            log::warn!("the model has no clip {:?}; it has {names:?}", animator.clip);
        }
    }

    fn pose(&self, animated: &Animated, transform: &mut Transform) {
        if self.wanted.map(|(clip, _)| clip) != self.shown.map(|(clip, _)| clip) {
            *transform = animated.rest;
        }
        if let Some((clip, time)) = self.wanted {
            self.clips[clip].pose(animated.node, time, transform);
        }
    }
}
