//! From exposed radiance to the target.

use scoria_engine::ToneMap;
use scoria_vk::{Graph, ImageHandle, Load};

use super::shaders::{self, PostOutput};

/// What the target is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Output {
    /// A picture of sRGB codes.
    Codes,
    /// A picture of radiance.
    Radiance,
    Window {
        encodes_srgb: bool,
    },
}

pub(super) fn output(
    graph: &mut Graph,
    color: &ImageHandle,
    tone_map: ToneMap,
    output: Output,
    target: &mut ImageHandle,
) {
    let tone = match tone_map {
        ToneMap::Neutral => shaders::TONE_NEUTRAL,
        ToneMap::Agx => shaders::TONE_AGX,
        ToneMap::Aces => shaders::TONE_ACES,
        _ => shaders::TONE_NONE,
    };
    let encoding = match output {
        Output::Radiance => shaders::OUTPUT_RADIANCE,
        Output::Window { encodes_srgb: true } => shaders::OUTPUT_SRGB_TARGET,
        _ => shaders::OUTPUT_CODES,
    };
    let shader = PostOutput { color, tone, encoding, straight: (!matches!(output, Output::Window { .. })).into() };
    graph.raster("tone map", Some((target, Load::Discard)), None).shader(shader).fullscreen();
}
