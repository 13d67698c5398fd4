//! Gets a character round what the mesh does not know of, such as a heavy crate: it tries one side, and then the other
//! for longer.

use glam::Vec3;

/// The seconds for which it pushes before it steps aside, and by which each try is longer than the last.
const PATIENCE: f32 = 0.3;
const MOST_TRIES: u32 = 12;

#[derive(Default)]
pub(super) struct Sidestep {
    /// The seconds for which it has been obstructed, and for which it is still to step aside.
    held: f32,
    remaining: f32,
    tries: u32,
    /// The metres that it had to go at the first of those.
    left: f32,
}

impl Sidestep {
    /// The velocity that takes the place of `wish`.
    pub(super) fn steer(&mut self, wish: Vec3, left: f32, is_obstructed: bool, seconds: f32) -> Vec3 {
        if left < self.left - 1.0 || wish == Vec3::ZERO {
            *self = Self::default();
        }
        self.held = if is_obstructed { self.held + seconds } else { 0.0 };
        if self.held > PATIENCE {
            let (tries, left) = (self.tries % MOST_TRIES + 1, if self.tries == 0 { left } else { self.left });
            *self = Self { held: 0.0, remaining: PATIENCE * (1 + tries) as f32, tries, left };
        }
        self.remaining -= seconds;
        if self.remaining > 0.0 { wish.cross(Vec3::Y) * if self.tries % 2 == 1 { 1.0 } else { -1.0 } } else { wish }
    }
}
