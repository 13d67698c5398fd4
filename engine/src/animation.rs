//! Clips that move the nodes of a model, sampled as glTF specifies.

use std::sync::Arc;

use glam::{Quat, Vec4};

use crate::Transform;

/// Plays a clip of the [`Model`](crate::Model) on the same entity.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animator {
    /// What it plays. If the model has no such clip, it rests and a warning is logged.
    pub clip: ClipChoice,
    /// Seconds into the clip, not wrapped.
    pub time: f64,
    /// Clip seconds for each real second. Zero pauses.
    pub speed: f32,
    /// Whether it starts over at the end, or holds the last pose.
    pub looping: bool,
}

impl Animator {
    /// Loops a clip, given by name or index, from its start.
    pub fn playing(clip: impl Into<ClipChoice>) -> Self {
        Self { clip: clip.into(), time: 0.0, speed: 1.0, looping: true }
    }

    pub(crate) fn time_in(&self, clip: &Clip) -> f32 {
        let wraps = self.looping && clip.duration > 0.0;
        (if wraps { self.time.rem_euclid(clip.duration.into()) } else { self.time.min(clip.duration.into()) }) as f32
    }
}

/// One of a model's clips.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClipChoice {
    /// The first of this name.
    Name(String),
    /// By its place in the file.
    Index(usize),
}

impl ClipChoice {
    /// Its index among `clips`.
    pub fn find(&self, clips: &[Clip]) -> Option<usize> {
        match self {
            Self::Name(name) => clips.iter().position(|clip| clip.name == *name),
            Self::Index(index) => Some(*index).filter(|&index| index < clips.len()),
        }
    }
}

impl From<&str> for ClipChoice {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl From<usize> for ClipChoice {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// An animation of a model's nodes.
pub struct Clip {
    name: String,
    duration: f32,
    /// Sorted by node.
    channels: Vec<Channel>,
}

impl Clip {
    /// `duration` also counts channels that were left out.
    pub(crate) fn new(name: String, duration: f32, mut channels: Vec<Channel>) -> Self {
        channels.sort_by_key(|channel| channel.node);
        Self { name, duration, channels }
    }

    /// Empty if the file gives none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Seconds until its last key.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    pub(crate) fn nodes(&self) -> impl Iterator<Item = usize> {
        self.channels.iter().map(|channel| channel.node)
    }

    /// Overwrites the parts of a node's transform that this clip moves.
    pub(crate) fn pose(&self, node: usize, time: f32, transform: &mut Transform) {
        let first = self.channels.partition_point(|channel| channel.node < node);
        for channel in self.channels[first..].iter().take_while(|channel| channel.node == node) {
            let value = channel.sample(time);
            match channel.property {
                Property::Translation => transform.translation = value.truncate(),
                Property::Rotation => transform.rotation = Quat::from_vec4(value.normalize_or(Vec4::W)),
                Property::Scale => transform.scale = value.truncate(),
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    Cubic,
}

pub(crate) struct Channel {
    pub(crate) node: usize,
    pub(crate) property: Property,
    pub(crate) interpolation: Interpolation,
    /// At least one, in order.
    pub(crate) times: Arc<[f32]>,
    /// One for each time; for a cubic, three: the tangent in, the value and the tangent out.
    pub(crate) values: Arc<[Vec4]>,
}

impl Channel {
    fn sample(&self, time: f32) -> Vec4 {
        let value =
            |key: usize| self.values[if self.interpolation == Interpolation::Cubic { 3 * key + 1 } else { key }];
        let next = self.times.partition_point(|&key| key <= time);
        if next == 0 || next == self.times.len() {
            return value(next.saturating_sub(1));
        }
        let span = self.times[next] - self.times[next - 1];
        let (from, to, t) = (value(next - 1), value(next), (time - self.times[next - 1]) / span);
        match (self.interpolation, self.property) {
            (Interpolation::Step, _) => from,
            (Interpolation::Linear, Property::Rotation) => {
                let [from, to] = [from, to].map(|it| Quat::from_vec4(it.normalize_or(Vec4::W)));
                from.slerp(to, t).into()
            }
            (Interpolation::Linear, _) => from.lerp(to, t),
            (Interpolation::Cubic, _) => {
                let (out, into) = (self.values[3 * next - 1] * span, self.values[3 * next] * span);
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + (out * (1.0 - t) - into * t) * t * (1.0 - t)
            }
        }
    }
}
