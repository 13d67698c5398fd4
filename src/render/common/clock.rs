//! The clock of trails and particles, which counts the frames that are drawn and never runs backwards.

use crate::render::shaders::{NONE, TICKS_A_SECOND};

#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    /// The scene's own time.
    pub(crate) time: f64,
    pub(crate) elapsed: f64,
    /// Since the frame before.
    pub(crate) seconds: f64,
    /// From 1, and never `NONE`.
    pub(crate) frame: u32,
    /// An editor's, which it follows instead; and whether this frame is the first with or without that.
    preview_time: Option<f64>,
    pub(crate) restarts: bool,
}

impl Clock {
    pub(crate) fn advance(&mut self, time: f64, preview_time: Option<f64>) {
        let before = std::mem::replace(&mut self.preview_time, preview_time);
        self.restarts = before.is_some() != preview_time.is_some();
        let seconds = preview_time.unwrap_or(time) - before.unwrap_or(self.time);
        self.seconds = if self.frame > 0 && !self.restarts && (0.0..1e9).contains(&seconds) { seconds } else { 0.0 };
        (self.time, self.elapsed, self.frame) = (time, self.elapsed + self.seconds, self.frame % (NONE - 1) + 1);
    }

    pub(crate) fn ticks(&self) -> u32 {
        (self.elapsed * f64::from(TICKS_A_SECOND)).round() as u64 as u32
    }
}
