//! Streaming of mesh pages and mip levels. A frame notes what it needed, the CPU reads that two frames later, and a thread
//! fetches what is missing from the cook cache. What was needed least, or longest ago, makes room.
//!
//! Content that is small beside its budget is simply kept whole, so it is never seen to arrive.

mod feedback;
mod mips;
mod pacing;
mod pages;

pub(crate) use feedback::{Feedback, FeedbackHandles, MeshletRoom};
pub(super) use mips::{MipStream, plan_mips};
pub(super) use pacing::Pacing;
pub(super) use pages::{PageTables, Pages, meshlets_of};
use scoria_vk::Device;

use crate::render::common::{RenderSettings, Worker};

const MIB: u64 = 1 << 20;
/// A whole budget can be uploaded in so many frames. Fewer would cost staging memory, and each frame its time.
const FRAMES_TO_FILL: u64 = 30;
/// In a frame, of textures and of meshes each.
const LEAST_UPLOAD: u64 = MIB / 4;
/// The bytes that are fetched ahead of their upload.
const FETCHED_AHEAD: u64 = 12 * MIB;
/// Content is kept whole while it takes at most one part in so many of its budget.
const SMALL_SHARE: u64 = 4;

/// How a frame treats what is streamed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Residency {
    /// It takes what has been fetched.
    #[default]
    Streamed,
    /// It waits for as much as it may upload.
    Awaited,
    /// It has all mip levels and whole levels of detail, whatever the budgets, since a ray may meet any.
    Whole,
}

/// What textures, or meshes, may do in a frame.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    pub(super) residency: Residency,
    /// In bytes.
    pub(super) budget: u64,
    pub(super) upload: usize,
    /// Whether the frame is drawn again until it lacks nothing, so that its time is of no concern.
    pub(super) is_offline: bool,
}

/// Before the first frame, nothing is known to be too large.
impl Default for Allowance {
    fn default() -> Self {
        Self { residency: Residency::default(), budget: u64::MAX, upload: 0, is_offline: true }
    }
}

impl Allowance {
    /// That of textures, and that of meshes.
    pub(super) fn both(device: &Device, settings: &RenderSettings, residency: Residency) -> [Self; 2] {
        // Render targets need the rest; and where memory is shared, so does the game.
        let geometry = match device.memory_size() {
            (bytes, true) => bytes / 6,
            (bytes, false) => (bytes / 16).min(if device.is_software() { 128 * MIB } else { 512 * MIB }),
        };
        // One buffer holds all meshes.
        let budgets = [
            settings.texture_budget.unwrap_or(2 * geometry),
            settings.geometry_budget.unwrap_or(geometry).min(2048 * MIB),
        ];
        let upload =
            |budget: u64| ((budget / FRAMES_TO_FILL).max(LEAST_UPLOAD) as usize).min(settings.upload_budget).max(1);
        budgets.map(|budget| Self {
            residency,
            budget,
            upload: upload(budget),
            is_offline: settings.wait_for_streaming,
        })
    }

    /// Texture feedback looks at one pixel of each square of this side.
    pub(super) fn feedback_step(&self) -> u32 {
        if self.is_offline { 1 } else { 4 }
    }

    /// Runs a job that gives back mapped memory. That interrupts every core, so a frame whose time matters leaves it to the streamer.
    pub(super) fn release(&self, job: impl FnOnce() + Send + 'static) {
        if self.is_offline { job() } else { STREAMER.run(job) }
    }

    pub(super) fn keeps_whole(&self, content: u64) -> bool {
        content <= self.budget / SMALL_SHARE
    }
}

/// A page or a mip level that is there or is needed.
struct Claim<T> {
    item: T,
    bytes: u64,
    worth: f64,
}

/// Anything that is needed is worth more than anything that is not. `priority` is zero for those.
fn worth(priority: f64, last_used: u64, now: u64) -> f64 {
    if priority > 0.0 { 1.0 + priority } else { last_used as f64 / (now + 1) as f64 }
}

/// Sorts them by worth, and returns how many fit. What one depends on must come before it, and be worth no less.
fn afford<T>(claims: &mut [Claim<T>], mut room: u64) -> usize {
    claims.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    claims.iter().take_while(|it| room.checked_sub(it.bytes).map(|left| room = left).is_some()).count()
}

/// It reads from the cook cache.
static STREAMER: Worker = Worker::new("scoria-stream");

impl Residency {
    fn waits(self) -> bool {
        self != Self::Streamed
    }
}
