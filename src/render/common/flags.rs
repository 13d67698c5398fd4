//! Which flags the scene uses. See `shaders/common/flags.glsl`.

/// How many records have each flag.
#[derive(Default)]
pub(crate) struct FlagCounts([u32; 32]);

impl FlagCounts {
    pub(crate) fn add(&mut self, flags: u32) {
        (0..).zip(&mut self.0).for_each(|(bit, count)| *count += flags >> bit & 1);
    }

    pub(crate) fn remove(&mut self, flags: u32) {
        (0..).zip(&mut self.0).for_each(|(bit, count)| *count -= flags >> bit & 1);
    }

    pub(crate) fn in_use(&self) -> u32 {
        (0..).zip(self.0).map(|(bit, count)| count.min(1) << bit).sum()
    }
}
