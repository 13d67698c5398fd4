//! The game, played without a window.

use std::path::Path;
use std::process::Command;

use nightfall::{Outcome, Pilot, Recording, game, round};
use scoria::prelude::*;

const REPLAY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/replay.txt");

fn replaying(folder: &Path) -> App {
    game(Pilot::replaying(Recording::load(Path::new(REPLAY)).unwrap()), folder).unwrap()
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
fn the_replay_wins_after_five_minutes_at_any_frame_rate_and_across_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let (mut steady, mut most) = (replaying(folder.path()), 0);
    for _ in 0..301 {
        play(&mut steady, 20, 0.05);
        most = most.max(round(&steady).spawned - round(&steady).slain);
    }
    let end = round(&steady);
    println!("{end:?}, with up to {most} foes");
    assert!(end.outcome == Some(Outcome::Won) && end.step == 300 * 60 && most >= 200);

    let mut jerky = replaying(folder.path());
    play(&mut jerky, 700, 0.213);
    tap(&mut jerky, Key::F5);
    let saved = round(&jerky);
    let mut resumed = replaying(folder.path());
    tap(&mut resumed, Pad::Up);
    assert_eq!(round(&resumed), saved);
    play(&mut resumed, 900, 0.171);
    assert_eq!(round(&resumed), end);
}

#[test]
fn an_idle_player_loses_and_a_pause_stops_the_round() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = game(Pilot::default(), folder.path()).unwrap();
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
    let mut app = game(Pilot::default(), folder.path()).unwrap();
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
    let mut later = game(Pilot::default(), folder.path()).unwrap();
    play(&mut later, 2, 0.25);
    tap(&mut later, Pad::Select);
    assert_eq!(round(&later).step, 15);
    tap(&mut later, Pad::North);
    assert_eq!(round(&later).step, 0);
}

#[test]
fn the_program_draws_its_replay_anywhere_and_names_a_bad_one() {
    let folder = tempfile::tempdir().unwrap();
    let run = |replay: &str| {
        let flags = ["--replay", replay, "--at", "2", "--width", "160", "--validate", "--folder", ".", "-o", "out.png"];
        let output = Command::new(env!("CARGO_BIN_EXE_nightfall")).args(flags).current_dir(&folder).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    assert_eq!(run(REPLAY), (true, String::new()));
    let picture = image::open(folder.path().join("out.png")).unwrap();
    assert!(picture.to_rgb8().pixels().collect::<std::collections::HashSet<_>>().len() > 1000);
    // The gallery's sheet starts with the same moment.
    let sheet = image::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/gallery/nightfall.jpg")).unwrap();
    let [drawn, shown] = [picture, sheet.crop_imm(0, 0, 512, 288)].map(|it| it.thumbnail_exact(16, 9).into_rgb8());
    let error: f32 = drawn.iter().zip(shown.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum();
    assert!(error / (drawn.len() as f32) < 5.0, "{} codes from the gallery", error / drawn.len() as f32);
    std::fs::write(folder.path().join("bad.txt"), "\u{feff}3 0 0 0 0 0\r\n\r\n1 2 3\r\n").unwrap();
    assert!(matches!(run("bad.txt"), (false, why) if why.contains("bad.txt: line 3")));
}
