//! Requests to shake gamepads.

/// An event that shakes gamepads: `scene.events().send(Rumble::new(1.0, 0.3, 0.2))`. Several add up. Gamepads without
/// motors ignore it, and so does a program without the feature `gamepad`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("vibration", "haptics", "force feedback"))]
pub struct Rumble {
    /// The heavy, slow motor's strength, from 0 to 1.
    pub strong: f32,
    /// The light, fast one's.
    pub weak: f32,
    /// How long they run.
    pub seconds: f32,
    /// The gamepad's number, or none for all.
    pub pad: Option<usize>,
}

impl Rumble {
    /// For all gamepads.
    pub fn new(strong: f32, weak: f32, seconds: f32) -> Self {
        Self { strong, weak, seconds, pad: None }
    }

    /// For this one alone.
    pub fn on(self, pad: usize) -> Self {
        Self { pad: Some(pad), ..self }
    }
}
