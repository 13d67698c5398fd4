//! The component that plays clips.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::events::{AnimationEvent, Audience, EventLog};
use super::graph::{AnimationGraph, missing};
use super::play::Play;
use super::playback::{AnimationLayer, Step, mix};
use super::root_motion::{RootMotion, Stride};
use crate::base::{Error, Result, With};
use crate::ecs::{Time, Transform};
use crate::model::{Pose, Rig};

/// Animates the [`Model`](crate::Model) on the same entity, from when that has loaded.
///
/// It dereferences to its base [`AnimationLayer`], which has `play`, `cross_fade`, `seek` and the like.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// let knight = scene.assets().model("knight.glb");
/// let hero = scene.spawn((Transform::IDENTITY, Model::new(knight), Animator::playing("Idle")));
/// scene.get_mut::<Animator>(hero).unwrap().cross_fade("Run", 0.2);
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Animator {
    /// Multiplies the pace of every layer. Zero pauses, and a negative speed plays backwards.
    pub speed: f32,
    base: AnimationLayer,
    layers: Vec<AnimationLayer>,
    #[serde(rename = "root_motion")]
    root: Option<RootMotion>,
    #[serde(skip)]
    stride: Stride,
    #[serde(skip)]
    events: EventLog,
    #[serde(skip)]
    error: Option<Error>,
    /// What its clips are bound to.
    #[serde(skip)]
    rig: Weak<Rig>,
    /// The scene's time when it last advanced.
    #[serde(skip)]
    clock: Option<Time>,
}

impl Default for Animator {
    fn default() -> Self {
        let (layers, root, stride, events, error, rig, clock) = Default::default();
        Self { speed: 1.0, base: AnimationLayer::new(""), layers, root, stride, events, error, rig, clock }
    }
}

impl Animator {
    /// Plays a clip, given by name or index, in a loop; or any other [`Play`].
    pub fn playing(play: impl Into<Play>) -> Self {
        Self::default().with(|it| _ = it.play(play))
    }

    /// Runs a graph.
    pub fn running(graph: &AnimationGraph) -> Self {
        Self::default().with(|it| _ = it.run(graph))
    }

    /// The layer of this name. One that is new goes on top of the others.
    pub fn layer(&mut self, name: &str) -> &mut AnimationLayer {
        let place = self.layers.iter().position(|it| it.name.as_str() == name).unwrap_or_else(|| {
            self.layers.push(AnimationLayer::new(name));
            self.layers.len() - 1
        });
        &mut self.layers[place]
    }

    /// Sets a parameter, a number or a flag, in every layer whose graph or blend space has it.
    pub fn set(&mut self, parameter: &str, value: impl Into<f32>) -> Result<()> {
        let value = value.into();
        match value.is_finite() {
            true => self.write(parameter, false, value),
            false => Err(Error::Animation(format!("the parameter {parameter:?} cannot be {value}"))),
        }
    }

    /// Pulls a graph's trigger. It lapses in the next update, or at the end of a fixed step, unless a transition takes it
    /// then, or has all its conditions met and only waits for its turn or its exit time.
    pub fn trigger(&mut self, trigger: &str) -> Result<()> {
        self.write(trigger, true, 1.0)
    }

    /// Whether and how the base layer's clips move the entity, and not the skeleton away from it.
    pub fn set_root_motion(&mut self, root: Option<RootMotion>) {
        if self.root != root {
            self.root = root;
            self.base.unbind();
        }
    }

    /// Whether it applies its root motion itself. None if it has none.
    #[doc(hidden)]
    pub fn applies_root_motion(&self) -> Option<bool> {
        self.root.as_ref().map(|it| it.applied)
    }

    #[doc(hidden)]
    pub fn apply_root_motion(&mut self, is_applied: bool) {
        self.root.iter_mut().for_each(|it| it.applied = is_applied);
    }

    /// How far the root moved in the last frame, in the entity's space.
    pub fn root_motion(&self) -> Transform {
        self.stride.to_transform()
    }

    /// In an app's system, what has happened since that last ran: the systems of each stage see every
    /// event once. Elsewhere, what happened in the last frame. A frame's events are in order, layer by layer.
    pub fn events(&self) -> &[AnimationEvent] {
        self.events.current()
    }

    /// The last clip or joint that the model turned out not to have, which is also logged. The layer then rests.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub(crate) fn take_unsent(&mut self) -> &[AnimationEvent] {
        self.events.take_unsent()
    }

    pub(crate) fn deliver_events(&mut self, audience: Option<Audience>) {
        self.events.deliver(audience);
    }

    /// Moves on to the scene's time, and mixes the pose if it changed. Returns whether the entity is to be moved.
    pub(crate) fn update(&mut self, time: &Time, pose: &mut Pose) -> bool {
        if self.rig.as_ptr() != Arc::as_ptr(&pose.rig) {
            (self.rig, self.error) = (Arc::downgrade(&pose.rig), None);
            self.layers.iter_mut().chain([&mut self.base]).for_each(AnimationLayer::unbind);
        }
        let before = self.clock.replace(*time).unwrap_or(*time);
        let seconds = time.elapsed - before.elapsed;
        if seconds != 0.0 || time.frame != before.frame {
            self.events.begin_frame();
            self.stride = Stride::default();
        }
        let mut step = Step {
            rig: &pose.rig,
            speed: self.speed.into(),
            root: self.root.as_ref(),
            events: &mut self.events.log,
            error: &mut self.error,
            stride: self.stride,
            // What a system overwrote lasts for its frame.
            changed: pose.stale || !pose.animated || (pose.overwritten && seconds != 0.0),
        };
        self.base.update(seconds, &mut step);
        (self.stride, step.root) = (step.stride, None);
        self.layers.iter_mut().for_each(|layer| layer.update(seconds, &mut step));
        if step.changed {
            mix::all(&self.base, &self.layers, pose);
        }
        seconds != 0.0 && self.root.as_ref().is_some_and(|it| it.applied)
    }

    /// Has transitions take the triggers that are pulled, with no time passing.
    pub(crate) fn take_triggers(&mut self, pose: &mut Pose) {
        let is_pulled = |layer: &AnimationLayer| layer.parameters.iter().any(|it| it.trigger && it.value != 0.0);
        if let Some(now) = self.clock.filter(|_| self.layers.iter().chain([&self.base]).any(is_pulled)) {
            self.events.anticipate();
            self.update(&now, pose);
        }
    }

    /// Moves the entity as [`update`](Self::update) asked.
    pub(crate) fn carry(&self, transform: &mut Transform) {
        if self.root.as_ref().is_none_or(|it| !it.applied) {
            return;
        }
        let motion = self.root_motion();
        transform.translation += transform.rotation * (transform.scale * motion.translation);
        transform.rotation = (transform.rotation * motion.rotation).normalize();
    }

    fn write(&mut self, name: &str, trigger: bool, value: f32) -> Result<()> {
        let all = self.layers.iter_mut().chain([&mut self.base]).flat_map(|it| &mut it.parameters);
        match all.filter(|it| it.trigger == trigger && it.name.as_str() == name).map(|it| it.value = value).count() {
            0 => Err(missing(self.layers.iter().chain([&self.base]).flat_map(|it| &it.parameters), name, trigger)),
            _ => Ok(()),
        }
    }
}

impl Deref for Animator {
    type Target = AnimationLayer;

    fn deref(&self) -> &AnimationLayer {
        &self.base
    }
}

impl DerefMut for Animator {
    fn deref_mut(&mut self) -> &mut AnimationLayer {
        &mut self.base
    }
}

crate::impl_with!(Animator);
crate::impl_bundle!(Animator);
crate::impl_debug!(Animator);
