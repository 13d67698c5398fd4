//! Builds the app that the command line describes.

pub(crate) mod effects;
pub(crate) mod exposure;
pub(crate) mod framing;
pub(crate) mod saved;
mod subject;

use std::ops::Range;
use std::path::{Path, PathBuf};

use scoria::prelude::*;
use scoria::{Aabb, Clip, Shape};

use crate::args::{Backdrop, Exposure, Setup, Tone};
use crate::{Result, showcase};

pub(crate) struct Stage {
    pub(crate) app: App,
    /// Around the file's meshes.
    pub(crate) bounds: Option<Aabb>,
    pub(crate) camera: Entity,
    /// Whether the camera's exposure is still to be found from the picture.
    pub(crate) needs_metering: bool,
    /// Whether it is then to get a faint fill light.
    pub(crate) needs_fill: bool,
}

/// The index of the clip that the file's model plays. None while it plays them all.
pub(crate) struct Playing(pub(crate) Option<usize>);

impl Stage {
    /// Fails unless every file that it names has loaded. A texture that has not is only named.
    pub(crate) fn whole(mut self, setup: &Setup) -> Result<Self> {
        let status = self.app.load_status();
        status.missing_textures.iter().for_each(|why| log::warn!("{why}"));
        let failures: Vec<String> = status.failures.iter().map(ToString::to_string).collect();
        match (failures.is_empty(), &setup.file) {
            (false, Some(file)) => Err(format!("{}: {}", file.display(), failures.join("; ")).into()),
            _ => Ok(self),
        }
    }

    /// Goes on without the files that have not, and names them.
    pub(crate) fn with_gaps(mut self) -> Self {
        let status = self.app.load_status();
        status.failures.iter().chain(&status.missing_textures).for_each(|why| log::warn!("{why}"));
        self
    }

    /// Finds the exposure, if that is needed, with a renderer of its own.
    pub(crate) fn meter_apart(&mut self) -> Result {
        if self.needs_metering {
            let mut renderer = Renderer::new(&self.app.device)?;
            exposure::meter(self, &mut renderer)?;
        }
        Ok(())
    }
}

pub(crate) fn device_options(setup: &Setup) -> DeviceOptions {
    DeviceOptions::default()
        .with(|it| (it.device, it.validate, it.ray_queries) = (setup.device.clone(), setup.validate, setup.ray_queries))
}

pub(crate) fn build(setup: &Setup, assets: Assets) -> Result<Stage> {
    let name = setup.file.as_deref().and_then(Path::file_name).map_or("Showcase".into(), |name| name.to_string_lossy());
    let mut app = App::new(&format!("{name} - Scoria"));
    app.resources.insert(assets.clone());
    app.registry().transient::<Playing>().transient::<framing::Covered>();
    app.window().size = setup.size.0;
    app.time().elapsed = setup.time;
    app.device = device_options(setup);
    {
        let mut settings = app.render_settings();
        (settings.culling, settings.occlusion_culling, settings.binning) =
            (!setup.no_culling, !setup.no_occlusion, !setup.no_binning);
        (settings.shadows, settings.shadow_cache) = (!setup.no_shadows, !setup.no_shadow_cache);
        settings.shadow_budget = setup.shadow_budget.unwrap_or(settings.shadow_budget);
        settings.quality = setup.quality;
        settings.debug_view = setup.debug_view.unwrap_or_default();
        settings.texture_compression = !setup.no_compression;
        [settings.texture_budget, settings.geometry_budget] =
            [setup.texture_budget, setup.geometry_budget].map(|it| it.map(|mib| u64::from(mib) << 20));
        if setup.no_lod {
            settings.lod_error = 0.0;
        }
    }

    let in_file =
        |cause: String| format!("{}: {cause}", setup.file.as_deref().unwrap_or(Path::new("the showcase")).display());
    // The model loads while the sky does.
    let scene_file = setup.file.as_deref().filter(|it| saved::is_scene(it));
    let data = setup.file.as_ref().filter(|_| scene_file.is_none()).map(|path| assets.model(path));
    let sky = sky(&setup.env, &assets)?;
    let cameras = match (data, scene_file) {
        (Some(data), _) => place(&mut app, &data.wait()?, setup, in_file)?,
        (_, Some(_)) if setup.clip.is_some() || setup.scene.is_some() || setup.variant.is_some() => {
            return Err(in_file(
                "--clip, --scene and --variant are for models. A scene says itself what it shows".into(),
            )
            .into());
        }
        (_, Some(path)) => saved::load(&mut app, path, setup.time)?,
        _ => vec![(Name::default(), showcase::build(&mut app))],
    };
    let mut tops = Entity::query().filter(!component::<Parent>());
    let bounds = tops.iter(&app.world).filter_map(|&it| app.bounds(it)).reduce(Aabb::union);
    // A scene that has a camera or an environment of its own is shown as it is.
    let has_camera = scene_file.is_some() && cameras.first().is_some_and(|it| app.id(it.1).is_some());
    let has_environment = scene_file.is_some() && *app.environment() != Environment::default();

    let has_lights = <&Light>::query().iter(&app.world).next().is_some();
    if matches!(sky, Some(Sky::Daylight | Sky::Atmosphere(_)))
        && !<&Light>::query().iter(&app.world).any(|it| it.kind == scoria::LightKind::Sun)
    {
        app.spawn((Transform::at(-1.0, 1.1, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
    }
    if let Some(sky) = sky.or((!has_lights && !has_environment).then_some(Sky::Studio)) {
        app.environment().sky = sky;
    }
    if let Some(density) = setup.fog {
        let (ground, height) = bounds.map_or((0.0, 0.0), |it| (it.min.y, it.max.y - it.min.y));
        app.environment().fog = Some(Fog::volumetric(density).with_height(ground, 1.0 / height.max(10.0)));
    }
    if let Some(ambient) = setup.ambient {
        app.environment().ambient = Vec3::splat(ambient);
    }
    match setup.background {
        Backdrop::Environment if setup.env.is_empty() => {}
        Backdrop::Environment => app.environment().background = Background::Sky,
        Backdrop::Transparent => app.environment().background = Background::Transparent,
        Backdrop::Color(color) => app.environment().background = Background::Color(color),
    }

    let own = setup.camera.as_deref() == Some("auto") || setup.eye.or(setup.target).is_some() || setup.fov.is_some();
    let camera = match (&setup.camera, cameras.first()) {
        (Some(wanted), _) if !own => {
            cameras[choose("camera", wanted, cameras.iter().map(|(name, _)| name.as_str())).map_err(in_file)?].1
        }
        (_, Some(&(_, first))) if !own => first,
        _ => framing::spawn_camera(&mut app, bounds, setup),
    };
    check_lenses(&app, camera).map_err(in_file)?;
    if let Some(theirs) = cameras
        .first()
        .filter(|_| has_camera && own)
        .and_then(|it| <&Camera>::query().get(&app.world, it.1).ok().copied())
    {
        adjust(&mut app, camera, |it| (it.exposure, it.unlit_exposure) = (theirs.exposure, theirs.unlit_exposure));
    }
    if setup.debug_view == Some(DebugView::Probes) {
        app.add_system(show_probes_system());
    }
    let others =
        <(Entity, &Camera)>::query().iter(&app.world).filter(|it| *it.0 != camera).map(|it| it.1.priority).max();
    adjust(&mut app, camera, |camera| {
        camera.priority = others.unwrap_or(0).max(0).saturating_add(1);
        camera.tone_map = match setup.tonemap {
            Some(Tone::Neutral) => ToneMap::Neutral,
            Some(Tone::Agx) => ToneMap::Agx,
            Some(Tone::Aces) => ToneMap::Aces,
            Some(Tone::None) => ToneMap::None,
            None => camera.tone_map,
        };
        if let Some(Exposure::Fixed(exposure)) = setup.exposure {
            (camera.exposure, camera.unlit_exposure) = (exposure, exposure);
        }
        camera.shadow_distance = setup.shadow_distance.unwrap_or(camera.shadow_distance);
    });
    if setup.shadow_distance.is_some() {
        app.world.entry(camera).into_iter().for_each(|mut it| it.remove_component::<framing::Covered>());
    }
    let size = bounds.map_or(100.0, |it| it.min.distance(it.max));
    let own = effects::swap(&mut app, camera, Effects::NONE);
    effects::swap(&mut app, camera, effects::add(own, setup, &assets, size)?);
    let needs_metering =
        setup.exposure.map_or(has_lights && setup.file.is_some() && !has_camera && !has_environment, |it| {
            matches!(it, Exposure::Auto)
        });
    let needs_fill = has_lights && setup.env.is_empty() && setup.ambient.is_none();
    Ok(Stage { app, bounds, camera, needs_metering, needs_fill })
}

/// Those of the cameras that will be drawn.
fn check_lenses(scene: &Scene, main: Entity) -> std::result::Result<(), String> {
    for (&entity, camera, viewport, name) in
        <(Entity, &Camera, Option<&Viewport>, Option<&Name>)>::query().iter(&scene.world)
    {
        if entity == main || (viewport.is_some() && scene.hierarchy().is_visible(entity)) {
            let name = name.map_or("its camera".into(), |it| format!("the camera `{}`", it.as_str()));
            camera.projection.check().map_err(|why| format!("{name}: {why}"))?;
        }
    }
    Ok(())
}

#[system(for_each)]
fn show_probes(entity: &Entity, volume: &ProbeVolume, #[resource] hierarchy: &Hierarchy, #[resource] gizmos: &Gizmos) {
    hierarchy
        .world_transform(*entity)
        .iter()
        .for_each(|it| gizmos.probes(volume, it, Pen::new([0.9, 0.6, 0.1]).with_width(0.5)));
}

pub(crate) fn adjust(scene: &mut Scene, camera: Entity, change: impl FnOnce(&mut Camera)) {
    <&mut Camera>::query().get_mut(&mut scene.world, camera).map(change).expect("the stage keeps its camera");
}

/// None if the command line names no sky.
fn sky(paths: &[PathBuf], assets: &Assets) -> Result<Option<Sky>> {
    let load = |path: &PathBuf| assets.texture(path, Encoding::Srgb).wait();
    Ok(Some(match paths {
        [] => return Ok(None),
        [name] if name == "none" => Sky::None,
        [name] if name == "studio" => Sky::Studio,
        [name] if name == "daylight" => Sky::Daylight,
        [name] if name == "atmosphere" => Sky::Atmosphere(Atmosphere::default()),
        [path] => {
            let texture = load(path)?;
            if !matches!(texture.read().shape(), Shape::Flat | Shape::Cube(_)) {
                return Err(
                    format!("{}: a sky is a panorama or a cube, not an array or a 3D texture", path.display()).into()
                );
            }
            Sky::Image(texture)
        }
        [first, _, _, _, _, _] => {
            let faces: Vec<Handle<Texture>> = paths.iter().map(load).collect::<std::result::Result<_, _>>()?;
            let faces: Vec<_> = faces.iter().map(Handle::read).collect();
            Sky::Image(
                Texture::cube(std::array::from_fn(|face| &*faces[face]))
                    .map_err(|why| format!("{}: {why}", first.display()))?
                    .into(),
            )
        }
        _ => {
            return Err(
                format!("--env is given once, or six times for the faces of a cube, not {}", paths.len()).into()
            );
        }
    }))
}

/// Places and poses the model, and returns its cameras.
fn place(
    scene: &mut Scene,
    handle: &Handle<ModelData>,
    setup: &Setup,
    in_file: impl Fn(String) -> String + Copy,
) -> Result<Vec<(Name, Entity)>> {
    let (data, mut model) = (handle.read(), Model::new(handle));
    if let Some(wanted) = &setup.scene {
        model.scene = Some(choose("scene", wanted, data.summary().scenes.iter().map(String::as_str)).map_err(in_file)?);
    }
    if let Some(wanted) = &setup.variant {
        let index = choose("variant", wanted, data.variants().iter().map(String::as_str)).map_err(in_file)?;
        model.variant = Some(data.variants()[index].clone());
    }
    model.check()?;
    let clips = choose_clips(&data, setup.clip.as_deref()).map_err(in_file)?;
    if let Some(why) = data.clips()[clips.clone()].iter().find_map(Clip::error) {
        return Err(format!("{why}. `--clip none` shows the model at rest").into());
    }
    let cameras = data.cameras(model.scene);
    let name = Name::new(setup.file.as_deref().and_then(Path::file_stem).unwrap_or_default().to_string_lossy());
    let root = match clips.is_empty() {
        true => scene.spawn((name, Transform::IDENTITY, model)),
        false => {
            let playing = Playing((clips.len() == 1).then_some(clips.start));
            scene.spawn((name, Transform::IDENTITY, model, animator(clips, setup.time), playing))
        }
    };
    scene.update();
    Ok(cameras.filter_map(|(name, node)| Some((Name::new(name), scene.model_node(root, node)?))).collect())
}

fn choose_clips(data: &ModelData, wanted: Option<&str>) -> std::result::Result<Range<usize>, String> {
    let names = || data.clips().iter().map(Clip::name);
    match wanted {
        None => Ok(0..names().len().min(1)),
        Some("none") => Ok(0..0),
        Some("all") if names().all(|name| name != "all") => Ok(0..names().len()),
        Some(wanted) => choose("clip", wanted, names()).map(|index| index..index + 1),
    }
}

/// Each clip loops on a layer of its own. Where two move one thing, the later shows.
fn animator(clips: Range<usize>, time: f64) -> Animator {
    let mut animator = Animator::playing(clips.start);
    animator.seek(time);
    clips.skip(1).for_each(|clip| _ = animator.layer(&format!("clip {clip}")).play(clip).seek(time));
    animator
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
