mod cli;
mod controllers;
mod faults;
#[cfg(feature = "gui")]
mod gui;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod soak;
pub(crate) mod stutter;
mod systems;
#[cfg(target_os = "linux")]
mod window;

use std::process::Command;

use scoria::prelude::*;

use crate::support::*;

#[derive(Default)]
struct Log(Vec<(f64, bool)>);

#[system]
fn note(#[resource] log: &mut Log, #[resource] time: &Time, #[resource] input: &Input) {
    log.0.push(((time.elapsed * 1000.0).round(), input.pressed(Key::Space)));
}

#[test]
fn fixed_steps_keep_their_own_time_and_see_each_press_once() {
    let mut app = App::new("");
    app.fixed_step = 0.01;
    app.resources.insert(Log::default());
    app.add_fixed_system(note_system());
    app.step(9.0);
    app.resources.get_mut::<Input>().unwrap().set(Key::Space, true);
    [0.004, 0.004, 0.025, 0.007].into_iter().for_each(|seconds| app.step(seconds));
    assert_eq!(app.resources.get::<Log>().unwrap().0, [(10.0, true), (20.0, false), (30.0, false), (40.0, false)]);
    assert!((app.time().elapsed - 0.04).abs() < 1e-12 && app.resources.get::<Input>().unwrap().held(Key::Space));
}

#[test]
fn a_game_may_start_paused_and_what_is_pressed_meanwhile_reaches_no_step() {
    let mut app = App::new("");
    (app.fixed_step, app.time().paused) = (0.01, true);
    app.resources.insert(Log::default());
    app.add_fixed_system(note_system()).step(0.0);
    app.input().set(Key::Space, true);
    app.step(0.1);
    app.time().paused = false;
    app.step(0.02);
    assert_eq!(app.resources.get::<Log>().unwrap().0, [(10.0, false), (20.0, false)]);
}

#[system(for_each)]
fn stride(transform: &mut Transform, smoothing: &mut Interpolated, #[resource] input: &Input) {
    assert_eq!(transform.translation.x.fract(), 0.0);
    (transform.translation.x, transform.rotation) =
        (transform.translation.x + 1.0, transform.rotation * Quat::from_rotation_y(0.1));
    input.pressed(Key::Space).then(|| smoothing.cut());
}

#[test]
fn interpolated_entities_move_evenly_a_step_behind_unless_cut_or_put_elsewhere() {
    let mut app = App::new("");
    app.fixed_step = 0.1;
    let walker = app.spawn((Transform::IDENTITY, Interpolated::default()));
    app.add_fixed_system(stride_system()).step(0.0);
    let shown = |app: &mut App, seconds: f64| {
        app.step(seconds);
        *app.get::<Transform>(walker).unwrap()
    };
    for seconds in [0.13, 0.02, 0.07, 0.24, 0.07, 0.001] {
        let (it, steps) = (shown(&mut app, seconds), app.time().elapsed as f32 * 10.0 - 1.0);
        assert!(
            (it.translation.x - steps).abs() < 1e-5
                && it.rotation.abs_diff_eq(Quat::from_rotation_y(0.1 * steps), 1e-4)
        );
    }
    let (drawn, mut loaded) = (*app.get::<Transform>(walker).unwrap(), Scene::new());
    loaded.load(scoria::Source::bytes("a.scene", app.encode("a.scene", None).unwrap())).unwrap();
    let saved = <&Transform>::query().iter(&loaded.world).next().unwrap();
    assert_eq!((saved.translation.x, app.get(walker)), (5.0, Some(&drawn)), "a save has what the last step left");
    app.get_mut::<Transform>(walker).unwrap().translation.y = 7.0;
    assert_near(shown(&mut app, 0.019).translation, vec3(4.5, 7.0, 0.0), 1e-5);
    app.get_mut::<Transform>(walker).unwrap().translation.x = 20.0;
    assert_near(shown(&mut app, 0.1).translation, vec3(20.5, 7.0, 0.0), 1e-5);
    app.input().set(Key::Space, true);
    assert_eq!(shown(&mut app, 0.1).translation.x, 22.0);
}

#[test]
fn a_capture_runs_frames_a_sixtieth_of_a_second_apart() {
    let mut app = App::new("");
    app.device = options();
    app.resources.insert(Log::default());
    app.add_system(note_system());
    assert_eq!(app.capture([3, 2], 3).unwrap().size(), [3, 2]);
    assert_eq!(app.resources.get::<Log>().unwrap().0, [(0.0, false), (17.0, false), (33.0, false)]);
}

struct Health(i32);
struct Poison(i32);

#[system(for_each)]
#[filter(!component::<Static>())]
fn suffer(
    entity: &Entity,
    health: &mut Health,
    poison: Option<&Poison>,
    commands: &mut CommandBuffer,
    #[state] dose: &i32,
) {
    health.0 -= poison.map_or(0, |it| it.0 * dose);
    if health.0 <= 0 {
        commands.remove(*entity);
    }
}

#[system]
fn census(world: &SubWorld, query: &mut Query<&Health>, #[state] runs: &mut i32, #[resource] total: &mut i32) {
    *runs += 1;
    *total = *runs * 1000 + query.iter(world).map(|health| health.0).sum::<i32>();
}

#[test]
fn systems_get_components_state_resources_queries_and_commands() {
    let mut app = App::new("");
    app.resources.insert(0i32);
    let doomed = app.spawn((Health(4), Poison(1)));
    app.spawn((Health(10),));
    app.spawn((Health(100), Poison(1), Static));
    app.add_system(suffer_system(2));
    app.step(0.0);
    app.add_system(census_system(0));
    (0..2).for_each(|_| app.step(0.1));
    assert_eq!(*app.resources.get::<i32>().unwrap(), 2110);
    assert!(!app.world.contains(doomed));
}

#[test]
fn every_sample_draws_its_picture_in_the_gallery() {
    let (folder, root) = (tempfile::tempdir().unwrap(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")));
    let coarse = |path: &std::path::Path| image::open(path).unwrap().thumbnail_exact(16, 9).into_rgb8().into_raw();
    let mut errors = Vec::new();
    for source in std::fs::read_dir(root.join("samples")).unwrap() {
        let file = source.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".rs").or(Some(file.as_str()).filter(|&it| it == "island")) else {
            continue;
        };
        // The moments and the shapes that `scripts/gallery` takes.
        let (frames, size) = match name {
            "island" => ("10", "160x80"),
            "live_gi" => ("96", "240x60"),
            "trails" | "fire" | "decals" | "physics" => ("100", "160x90"),
            // Lines, panels and the least size of text are measured in pixels.
            "navigation" | "text" => ("100", "480x270"),
            "ink" | "selection" => ("12", "480x270"),
            _ => ("12", "160x90"),
        };
        let out = folder.path().join(format!("{name}.png"));
        let flags = ["--frames", frames, "--size", size, "--validate", "-o"];
        let run = Command::new(sample(name)).args(flags).arg(&out).output().unwrap();
        let complaints = String::from_utf8(run.stderr).unwrap();
        assert!(run.status.success() && (name == "faults" || !complaints.contains("warn: ")), "{name}: {complaints}");
        let (drawn, shown) = (coarse(&out), coarse(&root.join(format!("docs/gallery/{name}.jpg"))));
        let error: f32 = drawn.iter().zip(&shown).map(|(a, b)| f32::from(a.abs_diff(*b))).sum();
        errors.push((name.to_owned(), error / drawn.len() as f32));
    }
    assert!(errors.len() > 20 && errors.iter().all(|it| it.1 < 5.0), "mean codes from the gallery: {errors:?}");
}

#[test]
fn a_software_device_and_one_with_no_optional_feature_draw_what_a_gpu_does() {
    let (software, least) = (DeviceOptions::default().with(|it| it.validate = true), options());
    least.faults.hide_optional_features();
    let [gpu, software, least] = [options(), software, least].map(|options| {
        let mut app = crate::support::everything::everything(&mut fastrand::Rng::with_seed(1), 60);
        let mut renderer = Renderer::new(&options).unwrap();
        renderer.settings.specks = Some(false);
        renderer.capture(&mut app, [160, 120]).unwrap()
    });
    assert!(lit_pixels(&gpu) > 2000);
    assert_alike(&software, &gpu, 1, 0);
    assert_alike(&least, &gpu, 1, 0);
}

#[system]
fn sketch(#[state] y: &f32, #[resource] gizmos: &Gizmos, #[resource] spatial: &Spatial) {
    let hit = spatial.ray(Vec3::Y * *y, Vec3::NEG_Y, 9.0, Layers::ALL).unwrap();
    gizmos.line(hit.point, Vec3::Y * *y, Vec3::ONE);
}

#[test]
fn gizmos_of_a_fixed_step_last_until_the_next_and_those_of_a_frame_never_pile_up() {
    let mut app = App::new("");
    crate::support::floor(&mut app, 1.0);
    app.add_system(sketch_system(1.0)).add_fixed_system(sketch_system(2.0));
    [0.0, 0.05, 0.001, 0.001].into_iter().for_each(|seconds| app.step(seconds));
    let lines: Vec<[Vec3; 2]> = app.gizmos().take().into_iter().map(|it| it.0).collect();
    assert_eq!(lines, [[Vec3::ZERO, Vec3::Y * 2.0], [Vec3::ZERO, Vec3::Y]]);
}
