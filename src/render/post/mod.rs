//! Post-processing, from exposed radiance to the render target: bloom, auto exposure, tone mapping and colour grading.

pub(crate) mod custom_pass;
pub(crate) mod depth_of_field;
pub(crate) mod motion_blur;
pub(crate) mod taa;
mod tiles;

use bytemuck::Zeroable;
use scoria_engine::{Blend, Map, ToneMap};
use scoria_vk::{
    BlendDepthState, Buffer, BufferHandle, Dispatch, Format, Graph, ImageDesc, ImageHandle, Load, Variant,
};

use super::common::{DebugView, bloom};
use super::gpu_scene::ViewContext;
use super::shaders::{
    self, OUTPUT_BLOOM, OUTPUT_DITHER, OUTPUT_EXPOSURE, OUTPUT_GRADING, OUTPUT_PREMULTIPLIED, OUTPUT_SRGB,
    OUTPUT_STRAIGHT, OUTPUT_TONE, PostAutoExposure, PostOutput, SHAPE_FLAT, SHAPE_VOLUME,
};
use crate::error::Result;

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
    /// Linear and premultiplied, to be worked on further.
    Composite,
}

/// A picture, and what is still to be done to it on its way to a target.
pub(super) struct PostChain {
    color: ImageHandle,
    bloom: Option<(ImageHandle, f32)>,
    exposure_scale: Option<BufferHandle<u32>>,
    tone: Option<u32>,
    grading: Option<shaders::Map>,
    pub(super) dithers: bool,
    /// Whether `color` is a composite already.
    is_flat: bool,
}

/// What auto exposure has come to.
#[derive(Default)]
struct ExposureHistory(Option<Buffer<u32>>);

impl PostChain {
    /// With nothing but encoding.
    pub(super) fn finished(color: ImageHandle, dithers: bool) -> Self {
        Self { color, bloom: None, exposure_scale: None, tone: None, grading: None, dithers, is_flat: false }
    }

    /// With a camera's bloom and automatic exposure.
    pub(super) fn exposed(cx: &mut ViewContext<'_>, color: ImageHandle) -> Result<Self> {
        let ViewContext { ref mut graph, camera, sampler_index, .. } = *cx;
        let effects = &camera.effects;
        let bloom = (effects.bloom > 0.0).then(|| (bloom(graph, &color, sampler_index), effects.bloom.min(1.0)));
        let Some(lag) = effects.auto_exposure else {
            cx.history.forget::<ExposureHistory>();
            return Ok(Self { bloom, ..Self::finished(color, false) });
        };
        let exposure_scale = &mut cx.history.get::<ExposureHistory>().0;
        let kept = exposure_scale.take();
        let fraction =
            camera.seconds.filter(|_| kept.is_some() && lag > 0.0).map_or(1.0, |it| 1.0 - (-it as f32 / lag).exp());
        let mut exposure_scale =
            graph.import(exposure_scale.insert(kept.map_or_else(|| Buffer::new(graph.device(), "exposure", 1), Ok)?));
        graph.compute(
            "auto exposure",
            Dispatch::Row(1),
            PostAutoExposure {
                color: &color,
                exposure_scale: &mut exposure_scale,
                size: color.size().into(),
                brightness: effects.brightness.max(1e-6),
                fraction,
            },
        );
        Ok(Self { bloom, exposure_scale: Some(exposure_scale), ..Self::finished(color, false) })
    }

    /// With a camera's tone map and then its lookup table. A table of another shape is ignored.
    pub(super) fn with_tone_map(self, cx: &mut ViewContext<'_>) -> Result<Self> {
        let grading = cx.camera.effects.grading.as_ref();
        let grading = grading.map(|it| cx.textures.record(cx.graph.device(), &Map::new(it))).transpose()?;
        let tone = match cx.camera.camera.tone_map {
            _ if !matches!(cx.settings.debug_view, DebugView::Off | DebugView::Probes) => shaders::TONE_NONE,
            ToneMap::Neutral => shaders::TONE_NEUTRAL,
            ToneMap::Agx => shaders::TONE_AGX,
            ToneMap::Aces => shaders::TONE_ACES,
            _ => shaders::TONE_NONE,
        };
        let fits = |it: &shaders::Map| {
            it.size.y > 1.0
                && (it.shape == SHAPE_VOLUME || (it.shape == SHAPE_FLAT && it.size.x == it.size.y * it.size.y))
        };
        Ok(Self {
            tone: Some(tone),
            grading: grading.flatten().filter(fits),
            dithers: tone != shaders::TONE_NONE,
            ..self
        })
    }

    /// Does all that is still to be done, and gives the picture for a pass to draw over.
    pub(super) fn flatten(&mut self, cx: &mut ViewContext<'_>) -> Result<&mut ImageHandle> {
        if !self.is_flat {
            *self = Self {
                is_flat: true,
                ..Self::finished(self.composite(cx.graph, cx.camera.size, cx.sampler_index)?, self.dithers)
            };
        }
        Ok(&mut self.color)
    }

    /// Likewise, as a new image.
    pub(super) fn composite(&self, graph: &mut Graph, size: [u32; 2], sampler_index: u32) -> Result<ImageHandle> {
        let mut composite = composite_target(graph, size);
        self.resolve(graph, (&mut composite, Load::Discard), [0; 2], Blend::Replace, Output::Composite, sampler_index)?;
        Ok(composite)
    }

    /// Draws it at `corner` of a target.
    pub(super) fn resolve(
        &self,
        graph: &mut Graph,
        (target, load): (&mut ImageHandle, Load),
        corner: [u32; 2],
        blend: Blend,
        output: Output,
        sampler_index: u32,
    ) -> Result<()> {
        let Self { color, bloom, exposure_scale, tone, grading, dithers, .. } = self;
        let encodes = matches!(output, Output::Codes | Output::Window { encodes_srgb: false });
        let steps = [
            (OUTPUT_BLOOM, bloom.is_some()),
            (OUTPUT_EXPOSURE, exposure_scale.is_some()),
            (OUTPUT_TONE, tone.is_some()),
            (OUTPUT_GRADING, grading.is_some()),
            // A window shows premultiplied colour, as if over black.
            (OUTPUT_STRAIGHT, !matches!(output, Output::Window { .. })),
            (OUTPUT_PREMULTIPLIED, output == Output::Composite),
            (OUTPUT_SRGB, encodes),
            (OUTPUT_DITHER, encodes && *dithers),
        ];
        let constant = steps.into_iter().map(|(flag, taken)| if taken { u64::from(flag) } else { 0 }).sum();
        let (size, no_exposure) = (color.size(), graph.upload("no exposure", 0, [])?);
        let (bloom, bloom_share) = bloom.as_ref().map_or((color, 0.0), |it| (&it.0, it.1));
        let shader = PostOutput {
            color,
            corner: corner.into(),
            size: size.into(),
            bloom,
            bloom_share,
            exposure_scale: exposure_scale.as_ref().unwrap_or(&no_exposure),
            tone: tone.unwrap_or_default(),
            grading: grading.unwrap_or(Zeroable::zeroed()),
            sampler_index,
        };
        let mode = blend_state(blend).unwrap_or(BlendDepthState::Replace);
        let mut pass = graph.raster("tone map", Some((target, load)), None);
        pass.mode(mode).scissor(corner, size).shader((shader, Variant { constant, code: None })).fullscreen();
        Ok(())
    }
}

pub(crate) fn composite_target(graph: &mut Graph, size: [u32; 2]) -> ImageHandle {
    graph.image("composite", ImageDesc::new(Format::R16G16B16A16_SFLOAT, size))
}

/// None for one that replaces what is there.
pub(crate) fn blend_state(blend: Blend) -> Option<BlendDepthState> {
    match blend {
        Blend::Over => Some(BlendDepthState::Over),
        Blend::Add => Some(BlendDepthState::Add),
        Blend::Multiply => Some(BlendDepthState::Multiply),
        _ => None,
    }
}
