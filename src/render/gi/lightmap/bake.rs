//! Bakes lightmaps. See `shaders/gi/lightmap`.

use bytemuck::Zeroable;
use glam::{UVec2, Vec3, Vec4};
use scoria_engine::{InstanceLightmap, LightmapSettings};

use crate::error::Result;
use crate::render::gi::baker::{Baker, Task};
use crate::render::gi::path_tracer::denoise;
use crate::render::shaders::{Guide, LightmapDirect, LightmapGather, LightmapWalls, NONE, TexelSample, TexelSums};

/// Enough for the edges of shadows.
const MOST_DIRECT_SAMPLES: u32 = 64;
const ROUNDS: u32 = 4;

pub(crate) fn bake(baker: &mut Baker<'_>, settings: &LightmapSettings) -> Result<Vec<InstanceLightmap>> {
    let mut all_baked = InstanceLightmap::lay_out(&baker.static_geometry, settings, baker.origin)?;
    let sensors: Vec<TexelSample> = all_baked.iter().flat_map(|it| &it.sensors).map(|&it| bytemuck::cast(it)).collect();
    let (threads, count, samples) = (sensors.len(), sensors.len() as u32, baker.tracing.samples);
    let walls = baker.sum(
        &sensors,
        Task { threads, samples: 1, fraction: 0.0..0.0 },
        |graph, traced, batch, sensors, walls| {
            traced.run(graph, batch, LightmapWalls { world: traced.world(), batch, sensors, count, walls });
        },
    )?;
    let indirect = baker.sum(
        &sensors,
        Task { threads, samples, fraction: 0.0..0.95 },
        |graph, traced, batch, sensors, sums| {
            traced.run(graph, batch, LightmapGather { world: traced.world(), batch, sensors, count, sums });
        },
    )?;
    let task = Task { threads, samples: samples.min(MOST_DIRECT_SAMPLES), fraction: 0.95..1.0 };
    let direct = settings.direct.then(|| {
        baker.sum(&sensors, task, |graph, traced, batch, sensors, sums| {
            traced.run(graph, batch, LightmapDirect { world: traced.world(), batch, sensors, count, sums });
        })
    });
    let (direct, mut first) = (direct.transpose()?, 0);

    for baked in &mut all_baked {
        let own = first..first + baked.sensors.len();
        first = own.end;
        let regions = baked.fence(&walls[own.clone()]);
        let guide = |(it, &region): (&TexelSample, &u32)| Guide { position: it.position, normal: it.normal, region };
        let guides = baked
            .spread(Guide { region: NONE, ..Guide::zeroed() }, sensors[own.clone()].iter().zip(&regions).map(guide));
        for (sums, is_direct) in [(&indirect, false)].into_iter().chain(direct.iter().map(|it| (it, true))) {
            let means = sums[own.clone()].iter().map(mean);
            let mut light = baked.spread(Vec4::ZERO, means.clone().map(|it| it.0));
            let mut slopes = baked.spread(Vec4::ZERO, means.map(|it| it.1));
            if baker.tracing.denoise {
                light = smooth(baker, &light, &guides, baked.grid(), if is_direct { 1 } else { ROUNDS })?;
                slopes = smooth(baker, &slopes, &guides, baked.grid(), if is_direct { 0 } else { ROUNDS })?;
            }
            baked.add(&light, &slopes, is_direct);
        }
    }
    Ok(all_baked)
}

/// The light and its slope, each with the variance that steers the denoiser.
fn mean(it: &TexelSums) -> (Vec4, Vec4) {
    let (light, luminance) = (it.light / it.count, it.light.dot(Vec3::new(0.2126, 0.7152, 0.0722)) / it.count);
    // One sample says nothing of its own error.
    let variance = if it.count > 1.0 {
        (it.square / it.count - luminance * luminance).max(0.0) / (it.count - 1.0)
    } else {
        it.square
    };
    (light.extend(variance), (it.slope / it.count).extend(8.0 * variance))
}

fn smooth(baker: &mut Baker<'_>, values: &[Vec4], guides: &[Guide], size: UVec2, rounds: u32) -> Result<Vec<Vec4>> {
    let result = baker.plain_frame(|graph| {
        let noisy = graph.upload("noisy", values.len(), values.iter().map(|it| it.to_array()))?;
        let guides = graph.upload_slice("guides", guides)?;
        let smoothed = denoise(graph, noisy, &guides, size, rounds);
        Ok(graph.fetch(&smoothed, values.len())?)
    })?;
    Ok(result.read()?.into_iter().map(Vec4::from).collect())
}
