//! Brings back to the CPU what frames needed. See `shaders/gpu_scene/streaming/requests.glsl`.

use std::collections::VecDeque;

use scoria_vk::{Buffer, BufferHandle, Device, Graph};

use super::{Allowance, Residency};
use crate::error::Result;
use crate::render::gpu_scene::{Materials, Meshes, Textures};
use crate::render::shaders::{FIRST_REQUEST, PEAK_MESHLETS, PEAK_TRIANGLES, SHADOW_PEAKS, TEXEL_BINS};

/// In meshlets: for a camera, and for shadow maps, whose lists hold several maps and cost more to outgrow.
const FIRST_ROOMS: [u32; 2] = [1 << 15, 1 << 17];
const FIRST_TRIANGLES: u32 = 1 << 17;
const MOST_MESHLETS: u32 = 1 << 21;
/// The indices of more are not worth their memory.
const MOST_TRIANGLES: u32 = 1 << 21;

/// What one list of draws has room for. It only grows.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct MeshletRoom {
    /// Zero if nothing is drawn as meshlets.
    pub(crate) meshlets: u32,
    /// Those that are left to the rasteriser.
    pub(crate) triangles: u32,
    /// Whether it can grow no more.
    pub(crate) is_full_grown: bool,
}

pub(crate) struct FeedbackHandles {
    /// A stand-in without paged meshes.
    pub(crate) requests: BufferHandle<u32>,
    is_read: bool,
    /// While textures are streamed.
    pub(crate) histogram: Option<BufferHandle<u32>>,
    /// Counts frames that had it.
    pub(crate) frame: u32,
    /// See [`Allowance::feedback_step`].
    pub(crate) step: u32,
    pub(crate) view_room: MeshletRoom,
    pub(crate) shadow_room: MeshletRoom,
}

/// Downloads of a buffer, oldest first.
#[derive(Default)]
struct Readback {
    pending: VecDeque<Buffer<u32>>,
    spare: Vec<Buffer<u32>>,
}

pub(crate) struct Feedback {
    requests: Readback,
    histogram: Readback,
    /// For cameras, and for shadow maps.
    rooms: [MeshletRoom; 2],
    most_meshlets: u32,
    frame: u32,
}

impl Readback {
    fn download(&mut self, graph: &mut Graph, from: Option<&BufferHandle<u32>>) -> Result {
        let Some(from) = from else {
            *self = Self::default();
            return Ok(());
        };
        let spare = self.spare.pop().filter(|it| it.capacity() == from.capacity());
        let buffer = spare.map_or_else(|| Buffer::readback(graph.device(), "feedback", from.capacity()), Ok)?;
        graph.download(from, &buffer);
        self.pending.push_back(buffer);
        Ok(())
    }

    /// The oldest, unless no more than so many are pending.
    fn take(&mut self, left: usize) -> Result<Option<Vec<u32>>> {
        let Some(buffer) = (self.pending.len() > left).then(|| self.pending.pop_front()).flatten() else {
            return Ok(None);
        };
        let words = buffer.read()?;
        self.spare.push(buffer);
        Ok(Some(words))
    }
}

impl Feedback {
    pub(crate) fn new(device: &Device) -> Self {
        // An index has an item, and a byte for its entry.
        let most_meshlets = MOST_MESHLETS.min((device.greatest_index() >> 8).saturating_add(1));
        let room = |wanted: u32| MeshletRoom {
            meshlets: wanted.min(most_meshlets),
            triangles: FIRST_TRIANGLES,
            is_full_grown: wanted >= most_meshlets,
        };
        Self {
            requests: Readback::default(),
            histogram: Readback::default(),
            rooms: FIRST_ROOMS.map(room),
            most_meshlets,
            frame: 0,
        }
    }

    pub(crate) fn handles(
        &mut self,
        graph: &mut Graph,
        (meshes, materials, textures): (&Meshes, &Materials, &Textures),
        stand_in: BufferHandle<u32>,
        allowance: Allowance,
    ) -> FeedbackHandles {
        let mut cleared = |name: &'static str, len: usize| {
            let mut buffer = graph.buffer(name, len.next_multiple_of(256));
            graph.transfer("reset feedback").clear(&mut buffer, 0..len.next_multiple_of(256));
            buffer
        };
        let (pages, is_streamed) = (&meshes.pages, allowance.residency != Residency::Whole);
        let has_meshlets = pages.has_meshlets() && is_streamed;
        let [view_room, shadow_room] = if has_meshlets { self.rooms } else { Default::default() };
        FeedbackHandles {
            requests: if pages.count() > 0 {
                cleared("page requests", FIRST_REQUEST as usize + pages.count())
            } else {
                stand_in
            },
            is_read: has_meshlets || (pages.is_streaming() && is_streamed),
            histogram: (textures.is_streaming() && is_streamed)
                .then(|| cleared("texel histogram", materials.slots() * TEXEL_BINS as usize)),
            frame: self.frame,
            step: allowance.feedback_step(),
            view_room,
            shadow_room,
        }
    }

    /// At the end of a frame that has drawn its cameras.
    pub(crate) fn download(&mut self, graph: &mut Graph, handles: &FeedbackHandles) -> Result {
        self.frame = self.frame.wrapping_add(1);
        self.requests.download(graph, handles.is_read.then_some(&handles.requests))?;
        self.histogram.download(graph, handles.histogram.as_ref())
    }

    /// Acts on that of all frames but the last so many, and waits for those. Returns whether any lacked room for its meshlets.
    pub(crate) fn read(
        &mut self,
        left: usize,
        (meshes, materials, textures): (&mut Meshes, &Materials, &mut Textures),
    ) -> Result<bool> {
        let mut has_lacked = false;
        while let Some(words) = self.requests.take(left)? {
            has_lacked |= self.grow(&words);
            meshes.plan_pages(&words[FIRST_REQUEST as usize..]);
        }
        while let Some(histogram) = self.histogram.take(left)? {
            materials.want_mips(&histogram, textures);
            textures.plan_mips();
        }
        Ok(has_lacked)
    }

    fn grow(&mut self, words: &[u32]) -> bool {
        let mut has_lacked = false;
        // A camera's grows before it is full. Growing that of shadow maps has them all drawn again.
        for (room, (peaks, headroom)) in self.rooms.iter_mut().zip([(0, 1.5), (SHADOW_PEAKS, 1.0)]) {
            let [meshlets, triangles] = [PEAK_MESHLETS, PEAK_TRIANGLES].map(|it| words[(peaks + it) as usize]);
            has_lacked |= meshlets > room.meshlets && !room.is_full_grown;
            if meshlets as f32 * headroom > room.meshlets as f32 {
                room.meshlets = meshlets.saturating_mul(2).min(self.most_meshlets);
                room.is_full_grown = room.meshlets == self.most_meshlets;
            }
            if triangles > room.triangles {
                room.triangles = (triangles + triangles / 4).min(MOST_TRIANGLES);
            }
        }
        has_lacked
    }
}
