//! The mip levels of a texture that are on the GPU. To gain or lose some, it gets a new image.

use std::ops::Range;
use std::sync::Arc;

use scoria_engine::Texture;
use scoria_vk::{Graph, Image};

use super::{Allowance, Claim, FETCHED_AHEAD, STREAMER, afford, worth};
use crate::error::Result;
use crate::render::common::Pending;
use crate::render::gpu_scene::texture::{new_image, send};

/// Levels with no longer side are always there.
const TAIL_SIDE: u32 = 64;
const MOST_LEVELS: usize = 16;
/// A level that is there counts as so many times as needed, or it would take turns with another.
const HYSTERESIS: f64 = 2.0;
/// A count of pixels is kept while the new one may fall short of it by chance: by half, and by so many samples.
const NOISE: f32 = 16.0;

pub(crate) struct MipStream {
    pub(crate) texture: Arc<Texture>,
    /// If not, it is decompressed.
    pub(crate) is_as_it_is: bool,
    /// Of each level, on the GPU.
    bytes: Vec<u64>,
    /// The first level of the tail, of the image, and of the image that is to come.
    pub(crate) tail: usize,
    pub(crate) first: usize,
    target: usize,
    /// For each level: how many pixels have needed it and no larger one, and the plan that last needed it.
    pixels: [f32; MOST_LEVELS],
    last_used: [u64; MOST_LEVELS],
    /// For each level: how many pixels need it or a larger one, with the noise of sampling taken out.
    needs: [f32; MOST_LEVELS],
    arrival: Option<Arrival>,
}

struct Arrival {
    levels: Pending<Texture>,
    image: Option<Image>,
    /// In bytes.
    sent: usize,
}

impl MipStream {
    /// None if there is nothing to leave out. It starts as if the GPU had it whole.
    pub(crate) fn new(texture: &Arc<Texture>, is_as_it_is: bool) -> Option<Self> {
        let [width, height] = texture.size();
        let tail = (0..texture.level_bytes().len()).take_while(|it| width.max(height) >> it > TAIL_SIDE).count();
        let tail = tail.min(texture.level_bytes().len() - 1);
        let bytes = |(level, bytes): (usize, usize)| match is_as_it_is {
            true => bytes as u64,
            false => 4 * u64::from((width >> level).max(1) * (height >> level).max(1)),
        };
        (texture.is_streamed() && tail > 0).then(|| Self {
            bytes: texture.level_bytes().enumerate().map(bytes).collect(),
            texture: texture.clone(),
            is_as_it_is,
            tail,
            first: 0,
            target: 0,
            pixels: [0.0; MOST_LEVELS],
            last_used: [0; MOST_LEVELS],
            needs: [0.0; MOST_LEVELS],
            arrival: None,
        })
    }

    /// The image is to be replaced by one of the levels from `first` on.
    pub(crate) fn aim(&mut self, first: usize) {
        if std::mem::replace(&mut self.target, first) != first {
            self.arrival = None;
        }
    }

    /// The levels from one on, which the image is about to be made of. The caller releases the texture.
    pub(crate) fn take_now(&mut self, first: usize) -> Texture {
        (self.first, self.target, self.arrival) = (first, first, None);
        self.texture.read_levels(first)
    }

    fn bytes_of(&self, levels: Range<usize>) -> u64 {
        self.bytes[levels].iter().sum()
    }

    pub(crate) fn bytes_from(&self, first: usize) -> u64 {
        self.bytes_of(first..self.bytes.len())
    }

    pub(crate) fn coming_bytes(&self) -> u64 {
        if self.target == self.first { 0 } else { self.bytes_from(self.target) }
    }

    /// For the next plan.
    pub(crate) fn want(&mut self, level: usize, pixels: f32) {
        self.pixels[level.min(self.tail)] += pixels;
    }

    /// Takes the next image a step further, and returns it once it is whole. `spent` has the bytes that this frame has asked
    /// the streaming thread for, and those that it has uploaded.
    pub(crate) fn advance(
        &mut self,
        graph: &mut Graph,
        allowance: Allowance,
        (ahead, spent): &mut (u64, usize),
    ) -> Result<Option<Image>> {
        if self.target == self.first || (self.arrival.is_none() && *ahead >= FETCHED_AHEAD) {
            return Ok(None);
        }
        *ahead += self.coming_bytes();
        let arrival = self.arrival.get_or_insert_with(|| {
            let (texture, first, is_as_it_is) = (self.texture.clone(), self.target, self.is_as_it_is);
            let read = move || {
                let levels = texture.read_levels(first);
                texture.release();
                if is_as_it_is { levels } else { levels.decompressed() }
            };
            Arrival { levels: STREAMER.start(read), image: None, sent: 0 }
        });
        let Some(levels) =
            (*spent < allowance.upload).then(|| arrival.levels.get(allowance.residency.waits())).flatten()
        else {
            return Ok(None);
        };
        let (image, all) = (
            arrival.image.take().map_or_else(|| new_image(graph, levels, false), Ok)?,
            levels.level_bytes().sum::<usize>(),
        );
        let end = all.min(arrival.sent + allowance.upload - *spent);
        send(graph, levels, &image, arrival.sent..end)?;
        *spent += end - std::mem::replace(&mut arrival.sent, end);
        if end < all {
            arrival.image = Some(image);
            return Ok(None);
        }
        (self.first, self.arrival) = (self.target, None);
        Ok(Some(image))
    }
}

/// Decides which levels are to be there, by what has been [wanted](MipStream::want). `room` is for all of them, in bytes.
/// Each pixel is looked at once in `cycle` plans.
pub(crate) fn plan_mips(streams: &mut [&mut MipStream], mut room: u64, plan: u64, cycle: u32) {
    let (mut claims, mut targets) = (Vec::new(), Vec::new());
    for (index, it) in streams.iter_mut().enumerate() {
        room = room.saturating_sub(it.bytes_from(it.tail));
        targets.push(it.tail);
        for level in (0..it.tail).rev() {
            let seen: f32 = it.pixels[..=level].iter().sum();
            if seen > 0.0 {
                it.last_used[level] = plan;
            }
            let may_be_missed = cycle > 1 && plan - it.last_used[level] < cycle.into();
            it.needs[level] =
                it.needs[level].clamp(seen, if may_be_missed { 2.0 * seen + NOISE * cycle as f32 } else { seen });
            let (pixels, is_held) = (f64::from(it.needs[level]), level >= it.target);
            let priority = pixels / it.bytes[level] as f64 * if is_held { HYSTERESIS } else { 1.0 };
            if pixels > 0.0 || is_held {
                claims.push(Claim {
                    item: (index, level),
                    bytes: it.bytes[level],
                    worth: worth(priority, it.last_used[level], plan),
                });
            }
        }
        it.pixels.fill(0.0);
    }
    let kept = afford(&mut claims, room);
    claims[..kept].iter().for_each(|&Claim { item: (index, level), .. }| targets[index] = targets[index].min(level));
    streams.iter_mut().zip(targets).for_each(|(it, target)| it.aim(target));
}
