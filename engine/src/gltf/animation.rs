//! Animations of node transforms.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use glam::Vec4;
use gltf::json::accessor::Type;
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;

use super::document::{Animation, find, known};
use super::{File, Result, Within};
use crate::Clip;
use crate::animation::{Channel, Interpolation, Property};

pub(super) fn read_all(file: &File<'_>) -> Result<Vec<Clip>> {
    let mut reader = Reader { file, times: FxHashMap::default(), values: FxHashMap::default() };
    file.document.animations.iter().enumerate().map(|(index, it)| reader.clip(it).within("animation", index)).collect()
}

/// Channels often share accessors, which are decoded once.
struct Reader<'a> {
    file: &'a File<'a>,
    times: FxHashMap<usize, Arc<[f32]>>,
    values: FxHashMap<(usize, bool), Arc<[Vec4]>>,
}

impl Reader<'_> {
    fn clip(&mut self, animation: &Animation) -> Result<Clip> {
        let (mut channels, mut duration) = (Vec::new(), 0f32);
        for channel in &animation.channels {
            let sampler = find(&animation.samplers, channel.sampler, "sampler")?;
            let times = self.times(sampler.input)?;
            duration = duration.max(times[times.len() - 1]);
            let property = match channel.target.path {
                Checked::Valid(json::animation::Property::Translation) => Property::Translation,
                Checked::Valid(json::animation::Property::Rotation) => Property::Rotation,
                Checked::Valid(json::animation::Property::Scale) => Property::Scale,
                _ => continue,
            };
            let Some(target) = channel.target.node else { continue };
            find(&self.file.document.nodes, target, "node")?;
            let node = target.value();

            let (interpolation, per_key) = match known(&sampler.interpolation, "interpolation")? {
                json::animation::Interpolation::Step => (Interpolation::Step, 1),
                json::animation::Interpolation::Linear => (Interpolation::Linear, 1),
                json::animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
            };
            let values = self.values(sampler.output, property == Property::Rotation)?;
            if values.len() != times.len() * per_key {
                return Err(format!(
                    "accessor {} has {} values for {} key times",
                    sampler.output,
                    values.len(),
                    times.len()
                ));
            }
            channels.push(Channel { node, property, interpolation, times, values });
        }
        Ok(Clip::new(animation.name.clone(), duration, channels))
    }

    fn times(&mut self, index: Index<json::Accessor>) -> Result<Arc<[f32]>> {
        let vacancy = match self.times.entry(index.value()) {
            Entry::Occupied(entry) => return Ok(entry.get().clone()),
            Entry::Vacant(entry) => entry,
        };
        let times = self.file.floats::<[f32; 1], 1>(index, &[Type::Scalar], [0.0])?.into_flattened();
        if times.is_empty() || !times.is_sorted() || !times.iter().all(|time| time.is_finite()) {
            return Err(format!("the key times of accessor {index} are missing or out of order"));
        }
        Ok(vacancy.insert(times.into()).clone())
    }

    fn values(&mut self, index: Index<json::Accessor>, rotations: bool) -> Result<Arc<[Vec4]>> {
        let ty = if rotations { Type::Vec4 } else { Type::Vec3 };
        Ok(match self.values.entry((index.value(), rotations)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(self.file.floats::<Vec4, 4>(index, &[ty], [0.0; 4])?.into()).clone(),
        })
    }
}
