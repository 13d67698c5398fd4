//! Builds the app that the command line describes.

use std::path::Path;

use scoria::prelude::*;

use crate::arguments::{Backdrop, Exposure, Setup, Tone};
use crate::{Result, framing, showcase};

pub(crate) struct Stage {
    pub(crate) app: App,
    pub(crate) camera: Entity,
    /// Whether the camera's exposure is still to be found from the picture.
    pub(crate) needs_metering: bool,
    /// Whether it is then to get a faint fill light.
    pub(crate) needs_fill: bool,
}

pub(crate) fn build(setup: &Setup) -> Result<Stage> {
    let name = setup.file.as_deref().and_then(Path::file_name).map_or("Showcase".into(), |name| name.to_string_lossy());
    let mut app = App::new(&format!("{name} - Scoria"));
    app.window().size = setup.size.0;
    app.time().elapsed = setup.time;
    (app.device.device, app.device.validate) = (setup.device.clone(), setup.validate);
    {
        let mut settings = app.render_settings();
        (settings.culling, settings.occlusion, settings.binning) =
            (!setup.no_culling, !setup.no_occlusion, !setup.no_binning);
        settings.debug_view = setup.debug_view.unwrap_or_default();
    }

    let in_file =
        |cause: String| format!("{}: {cause}", setup.file.as_deref().unwrap_or(Path::new("the showcase")).display());
    let cameras = match &setup.file {
        Some(path) => {
            let data = ModelData::load(path)?;
            let clip = choose_clip(&data.read(), setup.clip.as_deref()).map_err(in_file)?;
            place(&mut app, &data, clip, setup.time)
        }
        None => vec![(Name::default(), showcase::build(&mut app))],
    };
    let has_lights = <&Light>::query().iter(&app.world).next().is_some();
    if !has_lights && setup.env.is_none() {
        light_studio(&mut app);
    }
    if let Some(ambient) = setup.ambient {
        app.environment().ambient = Vec3::splat(ambient);
    }
    match setup.background {
        Backdrop::Environment if setup.env.is_none() => {}
        Backdrop::Environment => app.environment().background = Background::default(),
        Backdrop::Transparent => app.environment().background = Background::Transparent,
        Backdrop::Color(color) => app.environment().background = Background::Color(color),
    }

    let own = setup.camera.as_deref() == Some("auto") || setup.eye.or(setup.target).is_some() || setup.fov.is_some();
    let camera = match (&setup.camera, cameras.first()) {
        (Some(wanted), _) if !own => {
            cameras[choose("camera", wanted, cameras.iter().map(|(name, _)| name.as_str())).map_err(in_file)?].1
        }
        (_, Some(&(_, first))) if !own => first,
        _ => framing::spawn_camera(&mut app, setup),
    };
    adjust(&mut app, camera, |camera| {
        camera.priority = 1;
        camera.tone_map = match setup.tonemap {
            Tone::Neutral => ToneMap::Neutral,
            Tone::Agx => ToneMap::Agx,
            Tone::Aces => ToneMap::Aces,
            Tone::None => ToneMap::None,
        };
        if let Some(Exposure::Fixed(exposure)) = setup.exposure {
            camera.exposure = exposure;
        }
    });
    let needs_metering = setup.exposure.map_or(has_lights && setup.file.is_some(), |it| matches!(it, Exposure::Auto));
    let needs_fill = has_lights && setup.env.is_none() && setup.ambient.is_none();
    Ok(Stage { app, camera, needs_metering, needs_fill })
}

pub(crate) fn adjust(scene: &mut Scene, camera: Entity, change: impl FnOnce(&mut Camera)) {
    <&mut Camera>::query().get_mut(&mut scene.world, camera).map(change).expect("the stage keeps its camera");
}

/// Places and poses the model, and returns its cameras.
fn place(scene: &mut Scene, data: &Handle<ModelData>, clip: Option<usize>, time: f64) -> Vec<(Name, Entity)> {
    let root = match clip.map(Animator::playing) {
        Some(mut animator) => {
            animator.time = time;
            scene.spawn((Model::new(data), animator))
        }
        None => scene.spawn((Model::new(data),)),
    };
    scene.update();
    let data = data.read();
    data.cameras().filter_map(|(name, node)| Some((Name::new(name), scene.model_node(root, node)?))).collect()
}

fn choose_clip(data: &ModelData, wanted: Option<&str>) -> std::result::Result<Option<usize>, String> {
    match wanted {
        None => Ok((!data.clips().is_empty()).then_some(0)),
        Some("none") => Ok(None),
        Some(wanted) => choose("clip", wanted, data.clips().iter().map(scoria::Clip::name)).map(Some),
    }
}

/// The index of the item with this name; else this index; else this name in other letter case.
fn choose<'a>(kind: &str, wanted: &str, names: impl Iterator<Item = &'a str>) -> std::result::Result<usize, String> {
    let names: Vec<&str> = names.collect();
    (names.iter().position(|name| *name == wanted))
        .or_else(|| wanted.parse().ok().filter(|&index: &usize| index < names.len()))
        .or_else(|| names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase()))
        .ok_or_else(|| {
            let listed: Vec<String> =
                names.iter().enumerate().map(|(index, name)| format!("{index} `{name}`")).collect();
            format!(
                "it has no {kind} `{wanted}`; it has {}",
                if listed.is_empty() { "none".into() } else { listed.join(", ") }
            )
        })
}

/// A key, a fill and a rim light, for a file that brings none.
fn light_studio(scene: &mut Scene) {
    let lights = [
        (vec3(-1.0, 1.6, 1.4), 2.2, vec3(1.0, 0.96, 0.9)),
        (vec3(1.5, 0.3, 0.8), 0.6, vec3(0.85, 0.92, 1.0)),
        (vec3(0.4, 0.8, -1.5), 1.2, Vec3::ONE),
    ];
    for (from, lux, color) in lights {
        scene.spawn((Transform::from_translation(from).looking_at(Vec3::ZERO), Light::sun(lux).with_color(color)));
    }
    let mut environment = scene.environment();
    environment.ambient = Vec3::splat(0.3);
    environment.background = Background::Color(vec3(0.075, 0.08, 0.09));
}
