//! From exposed radiance to the target.

use scoria_engine::ToneMap;
use scoria_vk::{Graph, ImageHandle, Load};

use super::shaders::{self, PostOutput};

/// What the target wants written.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(super) enum Encoding {
    Codes = shaders::OUTPUT_CODES,
    SrgbTarget = shaders::OUTPUT_SRGB_TARGET,
    Radiance = shaders::OUTPUT_RADIANCE,
}

pub(super) fn output(
    graph: &mut Graph,
    color: &ImageHandle,
    tone_map: ToneMap,
    encoding: Encoding,
    target: &mut ImageHandle,
) {
    let tone = match tone_map {
        ToneMap::Neutral => shaders::TONE_NEUTRAL,
        ToneMap::Agx => shaders::TONE_AGX,
        ToneMap::Aces => shaders::TONE_ACES,
        _ => shaders::TONE_NONE,
    };
    let shader = PostOutput { color, tone, encoding: encoding as u32 };
    graph.raster("tone map", Some((target, Load::Discard)), None).shader(shader).fullscreen();
}
