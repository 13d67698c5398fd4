//! The way over a link.

use glam::Vec3;

use crate::components::{Crossing, LinkKind};

/// The metres by which it clears the higher end.
const CLEARANCE: f32 = 0.1;
/// The metres of walking after which one who is held up on a link gives it up.
const OVERTIME: f32 = 5.0;

impl Crossing {
    /// The next place of one who is `at`, and whether it is across.
    pub(super) fn advance(&mut self, at: Vec3, stride: f32) -> (Vec3, bool) {
        let [from, to] = self.ends;
        let (level, rise) = ((to - from).with_y(0.0).length(), to.y - from.y);
        let length = (level + rise.abs()).max(1e-3);
        let is_across = self.gone >= length && at.distance(to) < 0.1;
        if is_across || !(0.0..length + OVERTIME).contains(&self.gone) || !length.is_finite() {
            return (at, true);
        }
        self.gone += stride;
        let share = (self.gone / length).min(1.0);
        let place = match self.kind {
            LinkKind::Jump => from.lerp(to, share) + Vec3::Y * (2.0 * rise.abs() + 0.6 * level) * share * (1.0 - share),
            LinkKind::Ladder => {
                let (low, high, gone) =
                    if rise > 0.0 { (from, to, share * length) } else { (to, from, (1.0 - share) * length) };
                let top = low.with_y(high.y + CLEARANCE);
                if gone < rise.abs() {
                    low.lerp(top, gone / rise.abs())
                } else {
                    top.lerp(high, (gone - rise.abs()) / level.max(1e-3))
                }
            }
        };
        (at.move_towards(place, 4.0 * stride), false)
    }
}
