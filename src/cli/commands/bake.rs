//! `scoria bake`.

use scoria::Aabb;
use scoria::prelude::*;

use crate::args::bake::{Bake, Form, ImpostorBake, LightBake, ProbeBake};
use crate::setup::{self, exposure};
use crate::{Result, progress};

pub(crate) fn bake(what: &Bake) -> Result {
    match what {
        Bake::Impostor(it) => impostor(it),
        #[cfg(feature = "navigation")]
        Bake::Navigation(it) => super::navigation::bake(it),
        Bake::Probes(it) => light(&it.light, |renderer, scene| probes(it, renderer, scene)),
        Bake::Lightmap(it) => light(&it.light, |renderer, scene| {
            let mut settings =
                LightmapSettings::default().with(|own| (own.density, own.direct) = (it.density, it.direct));
            settings.uv_set.take_if(|_| it.unwrap);
            settings.tracing = it.light.sampling.apply(settings.tracing).with(|own| own.denoise = !it.no_denoise);
            renderer.bake_lightmaps(scene, &settings, progress::bar("baking"))
        }),
    }
}

/// The exposure is found afterwards, and no fill light is added, as the bake does that one's work.
fn light(it: &LightBake, bake: impl Fn(&mut Renderer, &mut Scene) -> scoria::Result) -> Result {
    let mut stage = setup::build(&it.setup, Assets::default())?.whole(&it.setup)?;
    let (mut renderer, file) = (Renderer::new(&stage.app.device)?, it.setup.file.clone().unwrap_or_default());
    bake(&mut renderer, &mut stage.app).map_err(|why| format!("{}: {why}", file.display()))?;
    stage.needs_fill = false;
    if stage.needs_metering {
        exposure::meter(&mut stage, &mut renderer)?;
    }
    renderer.close()?;
    Ok(stage.app.save(std::path::absolute(&it.output)?)?)
}

/// They take the place of those that this command made before.
fn probes(it: &ProbeBake, renderer: &mut Renderer, scene: &mut Scene) -> scoria::Result {
    let (name, sampling) = (Name::new("baked probes"), &it.light.sampling);
    let old: Vec<Entity> =
        <(Entity, &Name)>::query().iter(&scene.world).filter(|it| *it.1 == name).map(|it| *it.0).collect();
    old.into_iter().for_each(|it| _ = scene.despawn(it));
    let layout = if it.grid { ProbeLayout::Grid } else { ProbeLayout::Automatic };
    let settings = ProbeSettings::default()
        .with(|own| (own.layout, own.spacing, own.tracing) = (layout, it.spacing, sampling.apply(own.tracing)));
    let volume = renderer.bake_probes(scene, &settings, progress::bar("baking probes"))?;
    for &place in &it.reflection {
        let image = renderer.bake_reflection(
            scene,
            place,
            sampling.apply(Tracing::default()),
            progress::bar("baking a reflection"),
        )?;
        let room = room_around(scene, place, volume.bounds.min.distance(volume.bounds.max));
        scene.spawn((name.clone(), Layers::ALL, Transform::from_translation(place), ReflectionProbe::new(image, room)));
    }
    scene.spawn((name, Layers::ALL, volume));
    Ok(())
}

/// Relative to the place. Each side lies where the farthest of nine rays ends, so that furniture is not taken for a wall.
fn room_around(scene: &mut Scene, place: Vec3, reach: f32) -> Aabb {
    let spatial = scene.spatial();
    let side = |axis: Vec3| {
        let (right, up) = axis.any_orthonormal_pair();
        let ways = (0..9u8)
            .map(|it| (axis + 0.3 * (right * f32::from(it % 3) + up * f32::from(it / 3) - right - up)).normalize());
        let depths = ways.filter_map(|way| Some(spatial.ray(place, way, reach, Layers::ALL)?.distance * way.dot(axis)));
        depths.reduce(f32::max).unwrap_or(reach)
    };
    Aabb { min: -Vec3::from(Vec3::AXES.map(|it| side(-it))), max: Vec3::AXES.map(side).into() }
}

fn impostor(it: &ImpostorBake) -> Result {
    let (mut scene, mut options) = (Scene::new(), DeviceOptions::default());
    (options.device, options.validate) = (it.device.clone(), it.validate);
    let form = match it.form {
        Form::Sphere => ImpostorForm::Sphere,
        Form::Hemisphere => ImpostorForm::Hemisphere,
        Form::Voxels => ImpostorForm::Voxels,
    };
    let mut settings =
        ImpostorSettings::default().with(|own| (own.form, own.views, own.side) = (form, it.views, it.side));
    settings.cache.take_if(|_| it.no_cache);

    let (model, mut renderer) = (scene.assets().model(&it.file).wait()?, Renderer::new(&options)?);
    let baked = renderer.bake_impostor(&model, &settings, progress::bar("baking"));
    let impostor = Impostor::new(baked.map_err(|why| format!("{}: {why}", it.file.display()))?);
    renderer.close()?;
    let name = Name::new(it.file.file_stem().unwrap_or_default().to_string_lossy());
    scene.spawn((name, Transform::IDENTITY, Model::new(model), impostor));
    Ok(scene.save(std::path::absolute(&it.output)?)?)
}
