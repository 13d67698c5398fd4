//! Timers, tweens and easing.

mod easing;
mod timer;
mod tween;

pub use prelude::*;

pub(crate) mod prelude {
    pub use super::easing::{Easing, EasingCurve};
    pub use super::timer::Timer;
    pub use super::tween::{Tween, TweenFinished, TweenGoal};
}
