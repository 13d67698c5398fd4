//! Bakes probes. See `shaders/gi/probe`.

use bytemuck::Zeroable;
use glam::{Mat3, Mat4, UVec2, Vec3, Vec4};
use half::f16;
use scoria_engine::{ProbePlan, ProbeSettings, ProbeVolume, Sight, Texture};
use scoria_vk::Buffer;

use super::REFLECTION_SIZE;
use crate::error::Result;
use crate::render::gi::baker::{Baker, Task};
use crate::render::gi::path_tracer::Accumulator;
use crate::render::shaders::{
    Backdrop, Harmonics, Outlook, PROBE_LANES, ProbeGather, ProbeSurvey, TracedFog, View, WALL_SIDE,
};

const _: () = assert!((WALL_SIDE * WALL_SIDE) as usize == scoria_engine::PROBE_WALLS);

pub(crate) fn volume(baker: &mut Baker<'_>, settings: &ProbeSettings) -> Result<ProbeVolume> {
    let mut plan = ProbePlan::new(&baker.static_geometry, settings)?;
    let outlooks = loop {
        let (places, spacing) = (relative(baker, &plan), plan.spacing());
        let (count, task) = (
            places.len() as u32,
            Task { threads: places.len(), samples: 2 * WALL_SIDE * WALL_SIDE, fraction: 0.0..0.0 },
        );
        let outlooks = baker.sum(&places, task, |graph, traced, batch, places, outlooks| {
            traced.run(graph, batch, ProbeSurvey { world: traced.world(), batch, places, count, spacing, outlooks });
        })?;
        let sight = |it: &Outlook| Sight {
            backs: it.backs,
            exit: it.exit,
            away: it.away,
            clearance: it.clearance,
            room: it.room,
            feet: it.feet,
        };
        if plan.settle(outlooks.iter().map(sight))? {
            break outlooks;
        }
    };

    let (places, samples) = (relative(baker, &plan), baker.tracing.samples.div_ceil(PROBE_LANES));
    let (count, task) =
        (places.len() as u32, Task { threads: places.len() * PROBE_LANES as usize, samples, fraction: 0.0..1.0 });
    let sums = baker.sum(&places, task, |graph, traced, batch, places, sums| {
        traced.run(graph, batch, ProbeGather { world: traced.world(), batch, places, count, sums });
    })?;
    let mean = |lanes: &[Harmonics]| {
        std::array::from_fn(|term| lanes.iter().map(|it| it.terms[term]).sum::<Vec3>() / (samples * PROBE_LANES) as f32)
    };
    let light: Vec<[Vec3; 9]> = sums.chunks(PROBE_LANES as usize).map(mean).collect();
    Ok(plan.finish(&light, &outlooks.iter().map(|it| it.walls).collect::<Vec<_>>()))
}

fn relative(baker: &Baker<'_>, plan: &ProbePlan) -> Vec<[f32; 4]> {
    plan.places().iter().map(|it| (*it - baker.origin.extend(0.0)).into()).collect()
}

pub(crate) fn reflection(baker: &mut Baker<'_>, from: Vec3) -> Result<Texture> {
    if !from.is_finite() {
        return Err(scoria_engine::Error::Asset(format!("a reflection cannot be baked at {from}")).into());
    }
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    // Right, down and ahead, as Vulkan has them.
    let axes = [[-z, -y, x], [z, -y, -x], [x, z, y], [x, -z, -y], [x, -y, z], [-x, -y, -z]];
    let (tracing, report, size, mut faces) = (baker.tracing, baker.report, UVec2::splat(REFLECTION_SIZE), Vec::new());
    for (face, [right, down, ahead]) in (0u8..).zip(axes) {
        let lens = Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::W, Vec4::Z * 1e-4)
            * Mat4::from_mat3(Mat3::from_cols(right, down, ahead).transpose());
        let [clip_from_relative, relative_from_clip] = [lens, lens.inverse()].map(|it| it.to_cols_array_2d());
        let view = View {
            clip_from_relative,
            relative_from_clip,
            eye: from,
            size,
            focal_length: 0.5 * size.x as f32,
            ..View::zeroed()
        };
        let mut accumulator = baker.plain_frame(|graph| Accumulator::new(graph, view, tracing.seed))?;
        let texels = baker.until(|graph, traced| {
            // What is reflected is the sky, whatever the background shows.
            let sky = Backdrop { color: [0.0, 0.0, 0.0, -1.0], ..Backdrop::zeroed() };
            let ((layer, aerial), volumes) = (Zeroable::zeroed(), &graph.upload("no fog volumes", 0, [])?);
            let clear = TracedFog { layer, aerial, volumes, volume_slots: 0, layers: 0 };
            let done = accumulator.accumulate(graph, traced, (sky, clear), tracing.samples, false)?;
            report((f32::from(face) + done) / 6.0);
            let Some(image) = (done == 1.0).then(|| accumulator.resolve(graph, tracing.denoise)).flatten() else {
                return Ok(None);
            };
            let texels = Buffer::<[f16; 4]>::readback(graph.device(), "reflection", size.element_product() as usize)?;
            graph.download_image(&image, &texels);
            Ok(Some(texels))
        })?;
        let texels: Vec<Vec4> = texels.read()?.iter().map(|it| Vec4::from(it.map(f32::from)).with_w(1.0)).collect();
        faces.push(Texture::from_linear(size.into(), &texels)?);
    }
    Ok(baker.static_geometry.sign(Texture::cube(std::array::from_fn(|it| &faces[it]))?, from))
}
