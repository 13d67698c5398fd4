//! Robert Penner's easing functions.

use serde::{Deserialize, Serialize};

/// How a change gathers and loses speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Easing {
    /// At one speed.
    #[default]
    Linear,
    /// It starts by the curve.
    In(EasingCurve),
    /// It ends by the curve.
    Out(EasingCurve),
    /// Both.
    InOut(EasingCurve),
}

/// The first six are ever sharper.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum EasingCurve {
    Sine,
    Quad,
    Cubic,
    Quart,
    Quint,
    Expo,
    Circ,
    /// It overshoots once.
    Back,
    /// It swings about its end.
    Elastic,
    Bounce,
}

impl Easing {
    /// How far a change has come when a share of its time has passed. It is exactly 0 before, and 1 after.
    pub fn at(self, share: f32) -> f32 {
        match self {
            _ if share >= 1.0 => 1.0,
            _ if share <= 0.0 => 0.0,
            Self::Linear => share,
            Self::In(curve) => curve.ease_in(share),
            Self::Out(curve) => 1.0 - curve.ease_in(1.0 - share),
            Self::InOut(curve) if share < 0.5 => 0.5 * curve.ease_in(2.0 * share),
            Self::InOut(curve) => 1.0 - 0.5 * curve.ease_in(2.0 - 2.0 * share),
        }
    }
}

impl EasingCurve {
    fn ease_in(self, share: f32) -> f32 {
        match self {
            Self::Sine => simple_easing::sine_in(share),
            Self::Quad => simple_easing::quad_in(share),
            Self::Cubic => simple_easing::cubic_in(share),
            Self::Quart => simple_easing::quart_in(share),
            Self::Quint => simple_easing::quint_in(share),
            Self::Expo => simple_easing::expo_in(share),
            Self::Circ => simple_easing::circ_in(share),
            Self::Back => simple_easing::back_in(share),
            Self::Elastic => simple_easing::elastic_in(share),
            Self::Bounce => simple_easing::bounce_in(share),
        }
    }
}
