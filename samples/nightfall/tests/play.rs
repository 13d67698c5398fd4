//! The game, played without a window.

use std::path::Path;
use std::process::Command;

use nightfall::{Outcome, Pilot, Recording, Round, game};
use scoria::prelude::*;

fn round(app: &App) -> Round {
    nightfall::round(app).unwrap()
}

/// Past the title screen.
fn started(folder: &Path) -> App {
    let mut app = game(Pilot::default(), folder).unwrap();
    play(&mut app, 2, 0.1);
    assert!(nightfall::round(&app).is_none());
    tap(&mut app, Key::Enter);
    app
}

fn named(app: &App, name: &str) -> Vec<Entity> {
    <(Entity, &Name)>::query().iter(&app.world).filter(|it| *it.1 == Name::new(name)).map(|it| *it.0).collect()
}

fn play(app: &mut App, frames: u32, seconds: f64) {
    for _ in 0..frames {
        app.step(seconds);
        app.update();
    }
}

fn tap(app: &mut App, button: impl Into<Button> + Copy) {
    for down in [true, false] {
        app.input().set(button, down);
        play(app, 1, 0.0);
    }
}

#[test]
fn the_script_wins_and_its_recording_gives_the_same_round_at_another_frame_rate() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("replay.txt");
    let (mut steady, mut most) = (game(Pilot::scripted().recording_to(Some(file.clone())), folder.path()).unwrap(), 0);
    let mut midway = None;
    for second in 1..=301 {
        play(&mut steady, 10, 0.1);
        most = most.max(round(&steady).spawned - round(&steady).slain);
        midway = midway.or((second == 100).then(|| (round(&steady), bodies(&steady))));
    }
    let end = round(&steady);
    println!("{end:?}, with up to {most} foes");
    assert!(end.outcome == Some(Outcome::Won) && end.step == 300 * 60 && most >= 200);

    let (midway, mut jerky) =
        (midway.unwrap(), game(Pilot::replaying(Recording::load(&file).unwrap()), folder.path()).unwrap());
    play(&mut jerky, 460, 0.213);
    while round(&jerky).step < midway.0.step {
        play(&mut jerky, 1, 0.007);
    }
    assert_eq!((round(&jerky), bodies(&jerky)), midway);

    tap(&mut jerky, Key::F5);
    let mut resumed = game(Pilot::scripted(), folder.path()).unwrap();
    tap(&mut resumed, Pad::Up);
    assert_eq!((round(&resumed), bodies(&resumed)), midway);
    play(&mut resumed, 100, 0.2);
    assert!(round(&resumed).outcome.is_none() && round(&resumed).slain > midway.0.slain + 30);
}

/// How fast the foes and the crates move. Between steps, their places depend on the frame rate.
fn bodies(app: &App) -> Vec<[u32; 3]> {
    let mut all = <(&RigidBody, Option<&NavAgent>)>::query();
    let velocities = all.iter(&app.world).map(|(body, agent)| agent.map_or(body.velocity, NavAgent::velocity));
    let mut bits: Vec<_> = velocities.map(|it| it.to_array().map(f32::to_bits)).collect();
    bits.sort();
    bits
}

#[test]
fn foes_keep_out_of_the_wall_and_an_edit_of_the_level_shuts_them_out() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = started(folder.path());
    let mut foes = <&Transform>::query().filter(component::<NavAgent>());
    for _ in 0..200 {
        play(&mut app, 1, 0.25);
        for foe in foes.iter(&app.world).map(|it| it.translation).collect::<Vec<_>>() {
            let touched =
                app.spatial().overlaps(scoria::Capsule::sphere(foe + Vec3::Y, 0.15), Layers::DEFAULT.colliders());
            assert!(touched.iter().all(|it| app.get::<RigidBody>(it.entity).is_some()), "{foe}");
        }
    }
    assert!(foes.iter(&app.world).any(|it| it.translation.with_y(0.0).length() < 8.0));

    let level = folder.path().join("level.scene");
    app.load(&level).unwrap();
    for pillar in named(&app, "pillar") {
        app.get_mut::<Transform>(pillar).unwrap().scale.x = 5.0;
    }
    app.save(&level).unwrap();
    let mut walled = started(folder.path());
    play(&mut walled, 200, 0.25);
    let nearest = foes.iter(&walled.world).map(|it| it.translation.with_y(0.0).length()).fold(f32::MAX, f32::min);
    assert!((14.0..17.0).contains(&nearest), "{nearest}");
}

#[test]
fn a_bolt_is_heard_and_throws_the_crates_that_it_meets() {
    let folder = tempfile::tempdir().unwrap();
    let (mut app, mix) = (started(folder.path()), folder.path().join("mix.wav"));
    play(&mut app, 8, 0.25);
    let mut crates = <(Entity, &Transform)>::query().filter(component::<RigidBody>() & !component::<NavAgent>());
    let before: Vec<_> = crates.iter(&app.world).map(|it| (*it.0, it.1.translation)).collect();
    let loudness = |app: &mut App| {
        app.resources.get_mut::<Audio>().unwrap().capture(&mix).unwrap();
        play(app, 90, 1.0 / 60.0);
        app.resources.get_mut::<Audio>().unwrap().stop_capture().unwrap();
        let mut file = hound::WavReader::open(&mix).unwrap();
        file.samples::<f32>().map(|it| it.unwrap().powi(2)).sum::<f32>()
    };
    let quiet = loudness(&mut app);
    app.input().set(MouseButton::Right, true);
    let loud = loudness(&mut app);
    assert!(quiet > 0.0 && loud > 1.5 * quiet, "{quiet}, {loud}");
    let thrown =
        before.iter().filter(|it| app.get::<Transform>(it.0).unwrap().translation.distance(it.1) > 1.0).count();
    assert_eq!(thrown, 3);
}

#[test]
fn an_idle_player_loses_and_a_pause_stops_the_round() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = started(folder.path());
    play(&mut app, 10, 0.25);
    tap(&mut app, Key::Escape);
    let paused = round(&app);
    play(&mut app, 10, 0.25);
    tap(&mut app, Key::F9);
    assert!(paused.step > 100 && round(&app) == paused);
    tap(&mut app, Pad::Start);
    play(&mut app, 400, 0.25);
    assert_eq!(round(&app).outcome, Some(Outcome::Lost));
    tap(&mut app, Key::F2);
    assert_eq!((round(&app).outcome, round(&app).step), (None, 0));
}

#[test]
fn the_menu_rebinds_and_resumes_without_a_mouse_and_the_binding_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = started(folder.path());
    play(&mut app, 2, 0.25);
    // Up from the first entry is the last: the button for a new round.
    let presses: [Button; 6] = [
        Pad::Start.into(),
        Key::ArrowUp.into(),
        Pad::South.into(),
        Pad::North.into(),
        Pad::StickDown(Side::Left).into(),
        Key::Enter.into(),
    ];
    for button in presses {
        tap(&mut app, button);
        assert_eq!(app.time().paused, button != Key::Enter.into(), "{button}");
    }
    let mut later = started(folder.path());
    play(&mut later, 2, 0.25);
    tap(&mut later, Pad::Select);
    assert_eq!(round(&later).step, 30);
    tap(&mut later, Pad::North);
    assert_eq!(round(&later).step, 0);
}

#[test]
fn the_program_draws_a_round_anywhere_and_names_a_bad_replay() {
    let folder = tempfile::tempdir().unwrap();
    let run = |pilot: &str| {
        let flags = [pilot, "--at=2", "--width=160", "--quality=high", "--validate", "--folder=.", "-o", "out.png"];
        let output = Command::new(env!("CARGO_BIN_EXE_nightfall")).args(flags).current_dir(&folder).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(run("--autopilot"), (true, String::new()));
    let picture = image::open(folder.path().join("out.png")).unwrap();
    assert!(picture.to_rgb8().pixels().collect::<std::collections::HashSet<_>>().len() > 1000);
    // The gallery's sheet starts with the same moment. Its upper third has a line of text, whose size is in pixels.
    let sheet = image::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/gallery/nightfall.jpg")).unwrap();
    let [drawn, shown] =
        [picture, sheet.crop_imm(0, 0, 512, 288)].map(|it| it.thumbnail_exact(16, 9).crop_imm(0, 3, 16, 6).into_rgb8());
    let error: f32 = drawn.iter().zip(shown.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum();
    assert!(error / (drawn.len() as f32) < 5.0, "{} codes from the gallery", error / drawn.len() as f32);
    std::fs::write(folder.path().join("bad.txt"), "\u{feff}3 0 0 0 0 0\r\n\r\n1 2 3\r\n").unwrap();
    assert!(matches!(run("--replay=bad.txt"), (false, why) if why.contains("bad.txt: line 3")));
}
