//! The effects that the command line asks for.

use scoria::Shape;
use scoria::prelude::*;

use crate::Result;
use crate::args::{Setup, Smoothing};

/// Adds to those that the camera has. `size` is the model's, in metres.
pub(crate) fn add(mut effects: Effects, setup: &Setup, assets: &Assets, size: f32) -> Result<Effects> {
    effects.anti_aliasing = match setup.aa {
        Smoothing::Taa => AntiAliasing::Temporal,
        Smoothing::Msaa4 => AntiAliasing::Msaa4,
        Smoothing::None => AntiAliasing::None,
    };
    effects.render_scale = setup.render_scale;
    effects.auto_exposure.take_if(|_| setup.exposure.is_some());
    effects.reflections |= setup.reflections;
    effects.live_gi |= setup.gi;
    effects.bloom = if setup.bloom { 0.05 } else { effects.bloom };
    effects.depth_of_field = setup.focus.map(|it| DepthOfField::new(it, setup.f_stop)).or(effects.depth_of_field);
    effects.motion_blur = if setup.motion_blur { 0.5 } else { effects.motion_blur };
    effects.occlusion_radius = if setup.ao { 0.1 * size / size.sqrt().max(1.0) } else { effects.occlusion_radius };
    if let Some(path) = &setup.grading {
        let table = effects.grading.insert(assets.texture(path, Encoding::Srgb).wait()?).read();
        let [width, height] = table.size();
        if height < 2
            || ![(Shape::Volume(height), height), (Shape::Flat, height * height)].contains(&(table.shape(), width))
        {
            return Err(format!(
                "{}: a lookup table is a cube of NxNxN texels, or a strip of N squares of NxN",
                path.display()
            )
            .into());
        }
    }
    Ok(effects)
}

/// Puts these on a camera, and returns those that it had.
pub(crate) fn swap(scene: &mut Scene, camera: Entity, effects: Effects) -> Effects {
    let mut entry = scene.world.entry(camera).expect("the stage keeps its camera");
    let old = entry.get_component().cloned().unwrap_or(Effects::NONE);
    entry.add_component(effects);
    old
}

/// Has every camera that has effects trace, or rasterise.
pub(crate) fn trace(scene: &mut Scene, tracing: Option<Tracing>) {
    <&mut Effects>::query().for_each_mut(&mut scene.world, |it| it.tracing = tracing);
}
