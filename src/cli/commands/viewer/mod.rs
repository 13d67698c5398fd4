//! `scoria view`.

mod dropping;

use std::path::Path;

use scoria::prelude::*;

use super::headless;
use crate::Result;
use crate::args::{Reports, Smoothing, View};
use crate::setup::{self, effects, framing};

/// Where the showcase goes when there is no display.
const SHOWCASE_PICTURE: &str = "showcase.png";

pub(crate) fn view(arguments: &View) -> Result {
    let mut stage = setup::build(&arguments.setup, Assets::default())?.with_gaps();
    stage.meter_apart()?;
    let mut app = stage.app;
    app.window().fullscreen = arguments.fullscreen;
    app.window().frame_limit = arguments.frame_limit;
    app.render_settings().vsync = !arguments.no_vsync;
    app.render_settings().quality =
        arguments.setup.quality.or((arguments.setup.aa != Smoothing::None).then_some(Quality::Auto));
    let middle = stage.bounds.map_or(Vec3::ZERO, |bounds| bounds.centre());
    #[cfg(feature = "gui")]
    app.add_inspector(
        arguments.inspect,
        &match arguments.setup.file.as_deref() {
            Some(path) if crate::setup::saved::is_scene(path) => path.to_owned(),
            other => other.unwrap_or(Path::new("showcase")).with_extension("scene.json"),
        }
        .to_string_lossy(),
    );
    app.add_system(keys_system())
        .add_system(choose_clip_system())
        .add_system(framing::cover_system())
        .add_system(take_over_system((stage.camera, middle)));
    let mut opener = dropping::Opener::new(arguments.setup.clone(), &app.assets());
    app.add_exclusive_system(move |scene| opener.run(scene));
    app.add_exclusive_system(toggle_tracing);
    match app.run() {
        Err(scoria::Error::NoDisplay(cause)) if arguments.setup.file.is_none() => {
            eprintln!("There is no display ({cause}), so the showcase is rendered to {SHOWCASE_PICTURE}.");
            headless::render_to(Path::new(SHOWCASE_PICTURE), None, &Reports::default(), &arguments.setup)
        }
        Err(scoria::Error::NoDisplay(cause)) => {
            Err(format!("no window can be opened: {cause}. Run on a desktop, or use `scoria render FILE -o OUT.png`")
                .into())
        }
        result => Ok(result?),
    }
}

/// A traced picture needs the scene to stand still, so the clock stops with it.
fn toggle_tracing(scene: &mut Scene) {
    if scene.resources.get_or_default::<Input>().pressed(Key::KeyT) {
        let traces = !scene.time().paused;
        scene.time().paused = traces;
        effects::trace(scene, traces.then(|| Tracing::new(4096)));
    }
}

#[system]
fn keys(#[resource] input: &Input, #[resource] settings: &mut RenderSettings, #[resource] window: &mut Window) {
    settings.culling ^= input.pressed(Key::KeyC);
    settings.occlusion_culling ^= input.pressed(Key::KeyO);
    settings.binning ^= input.pressed(Key::KeyB);
    settings.vsync ^= input.pressed(Key::KeyV);
    window.fullscreen ^= input.pressed(Key::KeyF);
    settings.debug_view = match (settings.debug_view, input.pressed(Key::KeyH), input.pressed(Key::KeyP)) {
        (DebugView::LightHeat, true, _) | (DebugView::DepthPyramid(6..), _, true) => DebugView::Off,
        (_, true, _) => DebugView::LightHeat,
        (DebugView::DepthPyramid(level), _, true) => DebugView::DepthPyramid(level + 1),
        (_, _, true) => DebugView::DepthPyramid(0),
        (view, ..) => view,
    };
    if input.pressed(Key::KeyM) {
        settings.debug_view = if settings.debug_view == DebugView::Motion { DebugView::Off } else { DebugView::Motion };
    }
    if input.pressed(Key::Escape) {
        window.close();
    }
}

#[system(for_each)]
fn choose_clip(model: &Model, animator: &mut Animator, playing: &mut setup::Playing, #[resource] input: &Input) {
    if input.pressed(Key::Space) {
        animator.speed = 1.0 - animator.speed;
    }
    let data = model.data.read();
    if input.pressed(Key::KeyN) && !data.clips().is_empty() {
        let next = playing.0.map_or(0, |it| (it + 1) % data.clips().len());
        if playing.0.replace(next).is_none() {
            *animator = Animator::default().with(|it| it.speed = animator.speed);
        }
        animator.cross_fade(next, 0.2);
        eprintln!("clip {next} {:?}", data.clips()[next].name());
    }
}

/// A file's camera may be animated or nested. At the first click or scroll, a free one takes over from where it is,
/// turning about the point of its axis that is nearest the model's middle.
#[system(for_each)]
#[filter(!component::<Orbit>())]
fn take_over(
    entity: &Entity,
    camera: &mut Camera,
    effects: &Effects,
    commands: &mut CommandBuffer,
    #[state] start: &(Entity, Vec3),
    #[resource] input: &Input,
    #[resource] hierarchy: &Hierarchy,
) {
    let (active, middle) = start;
    let touched = input.scroll() != Vec2::ZERO || input.pressed(MouseButton::Left) || input.pressed(MouseButton::Right);
    if let Some(placed) =
        hierarchy.world_transform(*entity).filter(|_| touched && entity == active && camera.priority > 0)
    {
        let (eye, forward) = (Vec3::from(placed.translation), -Vec3::from(placed.z_axis).normalize_or(Vec3::Z));
        let target = eye + forward * (*middle - eye).dot(forward).max(0.25 * middle.distance(eye)).max(1e-3);
        commands.push((
            Transform::from_translation(eye).looking_at(target),
            *camera,
            effects.clone(),
            Orbit::around(target),
        ));
        camera.priority = -1;
    }
}
