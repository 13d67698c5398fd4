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
