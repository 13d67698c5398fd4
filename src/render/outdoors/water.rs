//! Lakes and seas. See `shaders/outdoors/water`.

use std::sync::Arc;

use glam::{Affine3A, Mat2, Vec3, Vec3Swizzles};
use scoria_engine::{Layers, SceneChanges, SceneReader, Tint, Water};
use scoria_vk::{BlendDepthState, Device, Format, Graph, ImageDesc, ImageHandle, Load};

use crate::error::Result;
use crate::render::common::blur;
use crate::render::geometry::{GBuffer, MediumHandles, Visible, color_image, motion};
use crate::render::gpu_scene::{RenderFeature, UploadContext, ViewContext, register_feature};
use crate::render::shaders::{
    self, HAS_WATER, Lighting, NONE, SPECULAR, SWELLS, Screen, WAVES, WaterDry, WaterShade, Wave,
};

const _: () = assert!(SWELLS as usize == Water::SWELLS);

/// The visible ones. They are few, so each view uploads those that it sees.
/// Each with its place, its layers and its tint's slot.
pub(crate) struct Waters(Vec<(Water, Affine3A, Layers, u32)>);

register_feature!(Waters);

impl RenderFeature for Waters {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Water>();
        Ok(Self(Vec::new()))
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result<()> {
        let (waters, tints) = (changes.of::<Water>(), changes.of::<Tint>());
        self.0.clear();
        self.0.extend((0..waters.slots()).filter_map(|slot| {
            let (water, placed, layers) = waters.get(slot)?;
            Some((water.clone(), *placed, layers, waters.tint(slot, &tints).unwrap_or(NONE)))
        }));
        cx.switch_on(HAS_WATER, !self.0.is_empty());
        Ok(())
    }
}

/// Lays the waters that a view sees over `color` and the depth, and leaves what they do to transparent surfaces.
pub(crate) fn draw(
    cx: &mut ViewContext<'_>,
    visible: &Visible<'_>,
    lighting: Lighting<'_>,
    color: &mut ImageHandle,
    gbuffer: &mut GBuffer,
) -> Result {
    let ViewContext { ref mut graph, gpu_scene, features, camera, sampler_index, .. } = *cx;
    let (view, time) = (camera.view, gpu_scene.clock.time);
    let seen = || features.get::<Waters>().0.iter().filter(|it| it.2.0 & view.layers != 0 && camera.sees);
    let count = seen().count();
    if count == 0 {
        return Ok(());
    }
    let waters = graph.upload("waters", count, seen().map(|it| record(it, view.eye)))?;
    let waves = seen().flat_map(|it| it.0.waves(view.eye.xz(), time).take(WAVES as usize));
    let waves = graph.upload(
        "waves",
        count * WAVES as usize,
        waves.map(|it| Wave {
            number: it.numbers[0],
            across: it.numbers[1],
            angles: it.angles.into(),
            amplitude: it.amplitude,
        }),
    )?;

    let under = std::mem::replace(color, color_image(graph, &view));
    let dry =
        std::mem::replace(&mut gbuffer.depth, graph.image("depth", ImageDesc::new(Format::D32_SFLOAT, view.size)));
    let [mut surface, mut body] = [(); 2].map(|()| color_image(graph, &view));
    let blurred = blur(graph, &under, sampler_index);
    let screen = Screen { depth: &dry, normals: &dry, has_normals: 0, under: &under, blurred: &blurred, sampler_index };
    let (shader, mut variant) = gpu_scene.specialise(WaterShade {
        waters: &waters,
        waves: &waves,
        tints: &gpu_scene.tints,
        view,
        lighting,
        screen,
    });
    variant.constant |= u64::from(SPECULAR);
    let colors = [color, &mut surface, &mut body].map(|it| (it, Load::Discard));
    let mut pass = graph.raster("water", colors, Some((&mut gbuffer.depth, Load::Discard)));
    pass.mode(BlendDepthState::Replace).shader(WaterDry { color: &under, depth: &dry }).fullscreen();
    pass.mode(BlendDepthState::Nearest).shader((shader, variant)).triangles(0..6 * count as u32);
    drop(pass);
    let absorptions =
        seen().map(|it| it.0.absorption.max(Vec3::ZERO).extend(it.1.translation.y - view.eye.y).to_array());
    let waters = graph.upload("absorptions", count, absorptions)?;
    gbuffer.medium = Some(MediumHandles { waters, surface, body });
    gbuffer.motion = graph.image("motion", ImageDesc::new(Format::R16G16_SFLOAT, view.size));
    motion::vectors(cx, visible, gbuffer);
    Ok(())
}

fn record((water, placed, layers, tint): &(Water, Affine3A, Layers, u32), eye: Vec3) -> shaders::Water {
    let half_size = water.size.clamp(glam::Vec2::ZERO, glam::Vec2::splat(2e6)) / 2.0;
    let rims = Mat2::from_cols(placed.x_axis.xz() * half_size.x, placed.z_axis.xz() * half_size.y);
    shaders::Water {
        centre: Vec3::from(placed.translation) - eye,
        x: rims.x_axis,
        z: rims.y_axis,
        inverse_x: rims.inverse().x_axis,
        inverse_z: rims.inverse().y_axis,
        color: water.color,
        absorption: water.absorption.max(Vec3::ZERO),
        swell: water.waves(eye.xz(), 0.0).take(Water::SWELLS).map(|it| it.amplitude).sum(),
        foam: water.foam,
        roughness: water.roughness.clamp(0.0, 1.0),
        layers: layers.0,
        tint: *tint,
    }
}
