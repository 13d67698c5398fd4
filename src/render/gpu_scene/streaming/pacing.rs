//! Keeps frames even while there is time to spare: a small backlog is spread, and waits for frames that have other work.

use super::{Allowance, Residency};

/// A backlog of pages is spread over so many frames, unless that leaves each less than so many bytes.
const SPREAD: u64 = 8;
const LEAST_PACE: usize = 128 << 10;
/// Of any sixteen frames, so many may leave streaming to the next.
const MOST_SKIPPED: u32 = 6;

#[derive(Default)]
pub(crate) struct Pacing {
    /// The most bytes of pages that have been waiting since none were.
    backlog: u64,
    /// A bit for each of the last frames.
    skipped: u16,
}

impl Pacing {
    /// Lowers the uploads of textures and of meshes, which have so many bytes `coming`. A frame `is_busy` if it brings or
    /// takes away instances or assets.
    pub(crate) fn slow(&mut self, [textures, meshes]: &mut [Allowance; 2], coming: [u64; 2], is_busy: bool) {
        self.backlog = if coming[1] == 0 { 0 } else { self.backlog.max(coming[1]) };
        self.skipped <<= 1;
        if meshes.is_offline || meshes.residency != Residency::Streamed {
            return;
        }
        let pace = ((self.backlog / SPREAD) as usize).max(LEAST_PACE);
        let has_time = pace < meshes.upload && coming[0] < SPREAD * textures.upload as u64;
        meshes.upload = meshes.upload.min(pace);
        if is_busy && has_time && self.skipped.count_ones() < MOST_SKIPPED {
            (textures.upload, meshes.upload, self.skipped) = (0, 0, self.skipped | 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Those in which so many bytes of pages arrive, if every frame is busy.
    fn frames_for(mut coming: u64) -> usize {
        let (mut pacing, whole) =
            (Pacing::default(), Allowance { upload: 1 << 20, is_offline: false, ..Allowance::default() });
        let is_done = |_: &usize| {
            let mut allowances = [whole; 2];
            pacing.slow(&mut allowances, [0, coming], true);
            coming = coming.saturating_sub(allowances[1].upload as u64);
            coming == 0
        };
        (1..).find(is_done).unwrap()
    }

    #[test]
    fn a_small_backlog_is_spread_and_never_starves_and_a_large_one_is_not_slowed() {
        assert_eq!([1 << 10, 2 << 20, 30 << 20].map(frames_for), [7, 14, 30]);
    }
}
