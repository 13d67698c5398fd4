//! Lakes and seas. See `shaders/outdoors/water`.

use std::sync::Arc;

use glam::{Affine3A, Mat2, Vec3, Vec3Swizzles};
use scoria_engine::{Layers, SceneChanges, SceneReader, Water};
use scoria_vk::{Device, Format, Graph, ImageDesc, ImageHandle, Load};

use crate::error::Result;
use crate::render::common::{blur, copy};
use crate::render::geometry::{GBuffer, color_image};
use crate::render::gpu_scene::{RenderFeature, UploadContext, ViewContext, register_feature};
use crate::render::shaders::{self, Lighting, SPECULAR, SWELLS, Screen, WAVES, WaterShade, Wave};

const _: () = assert!(SWELLS as usize == Water::SWELLS);

/// The visible ones. They are few, so each view uploads those that it sees.
pub(crate) struct Waters(Vec<(Water, Affine3A, Layers)>);

register_feature!(Waters);

impl RenderFeature for Waters {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Water>();
        Ok(Self(Vec::new()))
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, _: &mut UploadContext<'_>) -> Result<()> {
        let waters = changes.of::<Water>();
        self.0.clear();
        self.0.extend((0..waters.slots()).filter_map(|it| waters.get(it)).map(|it| (it.0.clone(), *it.1, it.2)));
        Ok(())
    }
}

/// Lays the waters that a view sees over `color` and into the depth.
pub(crate) fn draw(
    cx: &mut ViewContext<'_>,
    lighting: Lighting<'_>,
    color: &mut ImageHandle,
    gbuffer: &mut GBuffer,
) -> Result {
    let ViewContext { ref mut graph, gpu_scene, features, camera, sampler_index, .. } = *cx;
    let (view, time, depth) = (camera.view, gpu_scene.clock.time, &mut gbuffer.depth);
    let seen = || features.get::<Waters>().0.iter().filter(|it| it.2.0 & view.layers != 0 && camera.sees);
    let count = seen().count();
    if count == 0 {
        return Ok(());
    }
    let waters =
        graph.upload("waters", count, seen().map(|(it, placed, layers)| record(it, placed, layers.0, view.eye)))?;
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
    let mut dry = graph.image("dry depth", ImageDesc::new(Format::R32_SFLOAT, view.size));
    copy(graph, &under, color);
    copy(graph, depth, &mut dry);
    let blurred = blur(graph, &under, sampler_index);
    let screen = Screen { depth: &dry, normals: &dry, has_normals: 0, under: &under, blurred: &blurred, sampler_index };
    let (shader, mut variant) =
        gpu_scene.specialise(WaterShade { waters: &waters, waves: &waves, view, lighting, screen });
    variant.constant |= u64::from(SPECULAR);
    let mut pass = graph.raster("water", Some((color, Load::Keep)), Some((depth, Load::Keep)));
    pass.shader((shader, variant)).triangles(0..6 * count as u32);
    drop(pass);
    gbuffer.mesh_depth = dry;
    Ok(())
}

fn record(water: &Water, placed: &Affine3A, layers: u32, eye: Vec3) -> shaders::Water {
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
        layers,
    }
}
