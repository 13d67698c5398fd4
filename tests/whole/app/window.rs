//! Real windows.

use std::process::Command;
use std::time::Duration;

use scoria::glam::Vec3;
use x11rb::protocol::xproto::{self, ConnectionExt, GrabMode, GrabStatus};

use crate::cornell;
use crate::glb::Doc;
use crate::support::desktop::{Desktop, ESCAPE};
use crate::support::*;

#[test]
fn the_viewer_follows_resizes_keys_drags_and_drops() {
    let folder = tempfile::tempdir().unwrap();
    let model = Doc::cube().save(&folder);
    let common = ["--aa", "none", "--eye", "1,1,2", "--validate", "--size"];
    let render = |flags: &[&str]| {
        let out = folder.path().join("out.png");
        assert!(
            scoria().arg("render").arg(&model).arg("-o").arg(&out).args(common).args(flags).status().unwrap().success()
        );
        read_png(&out)
    };
    let desktop = Desktop::open(scoria().arg("view").arg(&model).args(common).arg("200x150"));
    desktop.shows("the first frame", &render(&["200x150"]));

    (1..30).for_each(|step| desktop.resize(step * 20, 1 + step * 7));
    desktop.resize(321, 123);
    let resized = render(&["321x123"]);
    desktop.shows("the new size", &resized);
    desktop.press(b'h');
    desktop.shows("the heat map", &render(&["321x123", "--debug-view", "lights"]));

    desktop.press(b'm');
    desktop.shows("the motion", &render(&["321x123", "--debug-view", "motion"]));
    desktop.press(b'h');
    desktop.press(b'v');
    desktop.x.unmap_window(desktop.window).unwrap().check().unwrap();
    std::thread::sleep(Duration::from_millis(200));
    desktop.x.map_window(desktop.window).unwrap().check().unwrap();
    desktop.focus();
    desktop.press(b'h');
    desktop.shows("the scene without vsync, after being hidden", &resized);

    desktop.fake(xproto::MOTION_NOTIFY_EVENT, 0, [100, 60]);
    desktop.fake(xproto::BUTTON_PRESS_EVENT, 1, [0, 0]);
    desktop.fake(xproto::MOTION_NOTIFY_EVENT, 0, [130, 70]);
    desktop.changes_from("the camera to turn", &resized);
    desktop.fake(xproto::BUTTON_RELEASE_EVENT, 1, [0, 0]);

    let (other, sky, out) =
        (tempfile::tempdir().unwrap(), folder.path().join("sky.png"), folder.path().join("out.png"));
    let torus = crate::asset::packed::plain_torus().save(&other);
    image::RgbImage::from_pixel(8, 4, [90, 150, 255].into()).save(&sky).unwrap();
    for (dropped, env) in [(&torus, "studio".as_ref()), (&sky, sky.as_path())] {
        assert!(
            scoria()
                .arg("render")
                .arg(&torus)
                .args(["--aa", "none", "--size", "321x123", "--env"])
                .arg(env)
                .arg("-o")
                .arg(&out)
                .status()
                .unwrap()
                .success()
        );
        desktop.drop_file(dropped);
        desktop.shows("the dropped file", &read_png(&out));
    }
    desktop.press(ESCAPE);
    desktop.exits_cleanly();
}

#[test]
fn a_game_gets_text_a_grabbed_cursor_and_raw_motion() {
    let desktop = Desktop::open(Command::new(sample("walk")).args(["--size", "240x160", "--validate"]));
    let start =
        eventually("the first frame", || Some(desktop.picture()).filter(|it| it.iter().all(|pixel| pixel[1] > 0)));
    b"hi there".iter().for_each(|&letter| desktop.press(letter));
    eventually("the typed text", || (desktop.title() == "Walk: hi there").then_some(()));

    let is_grabbed = || {
        let (x, mode, none) = (&desktop.x, GrabMode::ASYNC, x11rb::NONE);
        let status = x
            .grab_pointer(false, desktop.window, 0u32.into(), mode, mode, none, none, none)
            .unwrap()
            .reply()
            .unwrap()
            .status;
        x.ungrab_pointer(none).unwrap().check().unwrap();
        status == GrabStatus::ALREADY_GRABBED
    };
    desktop.click([100, 60]);
    eventually("the grab", || is_grabbed().then_some(()));
    desktop.fake(xproto::MOTION_NOTIFY_EVENT, 1, [60, 40]);
    desktop.changes_from("the view to turn", &start);
    desktop.x.unmap_window(desktop.window).unwrap().check().unwrap();
    desktop.x.map_window(desktop.window).unwrap().check().unwrap();
    desktop.focus();
    eventually("the grab, after being minimised", || is_grabbed().then_some(()));
    desktop.press(ESCAPE);
    eventually("the release", || (!is_grabbed()).then_some(()));
    desktop.press(ESCAPE);
    desktop.exits_cleanly();
}

#[test]
fn a_game_outlives_lost_devices_and_surfaces_and_lack_of_memory_and_a_panic_ends_it_cleanly() {
    let (folder, flags) = (tempfile::tempdir().unwrap(), ["--size", "160x120", "--validate"]);
    let (out, log) = (folder.path().join("out.png"), folder.path().join("log"));
    assert!(Command::new(sample("faults")).args(flags).arg("-o").arg(&out).status().unwrap().success());
    let (wanted, mut desktop) = (
        read_png(&out),
        Desktop::open(Command::new(sample("faults")).args(flags).stderr(std::fs::File::create(&log).unwrap())),
    );
    for (count, key) in (1..).zip(*b"ddddssssm") {
        desktop.shows("the same picture", &wanted);
        desktop.press(key);
        eventually("the fault", || (desktop.title() == format!("Faults: {count} survived")).then_some(()));
    }
    desktop.changes_from("the sphere to go", &wanted);
    desktop.press(b'p');
    assert_eq!(eventually("the exit", || desktop.program.0.try_wait().unwrap()).code(), Some(101));
    let log = std::fs::read_to_string(log).unwrap();
    assert!(
        log.matches("starts afresh").count() == 8
            && log.contains("P was pressed")
            && !log.to_lowercase().contains("valid"),
        "{log}"
    );
}

#[test]
fn the_viewer_reloads_a_scene_that_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (path, out) = (folder.path().join("a.scene.json"), folder.path().join("out.png"));
    let common = ["--aa", "none", "--validate", "--size", "320x200"];
    let write = |x: f32| {
        let model = Doc::cube().save(&folder);
        let camera = serde_json::json!({"Camera": {}, "Transform": {"translation": [x, 0.8, 3]}});
        let scene = serde_json::json!({"scoria": 1, "environment": {"sky": "Studio"}, "entities": [camera, {"Model": {"data": model}}]});
        std::fs::write(&path, scene.to_string()).unwrap();
        assert!(scoria().arg("render").arg(&path).arg("-o").arg(&out).args(common).status().unwrap().success());
        read_png(&out)
    };
    let first = write(0.0);
    let desktop = Desktop::open(scoria().arg("view").arg(&path).args(common));
    desktop.shows("the scene", &first);
    let second = write(1.0);
    assert!(first != second);
    desktop.shows("the changed scene", &second);
}

#[test]
fn a_game_is_saved_and_restored() {
    const D: u8 = 40;
    let folder = tempfile::tempdir().unwrap();
    let desktop =
        Desktop::open(Command::new(sample("saved_game")).args(["--validate", "--size", "160x90"]).current_dir(&folder));
    let has = |coins: u32| eventually("the coins", || (desktop.title() == format!("Coins: {coins}")).then_some(()));
    has(0);
    desktop.press(0xffc2_u32);
    eventually("the file", || folder.path().join("game.scene.json").exists().then_some(()));
    for _ in 0..2 {
        desktop.fake(xproto::KEY_PRESS_EVENT, D, [0, 0]);
        has(1);
        desktop.fake(xproto::KEY_RELEASE_EVENT, D, [0, 0]);
        desktop.press(0xffc6_u32);
        has(0);
    }
}

#[test]
fn the_viewer_swaps_to_a_traced_picture_and_back() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), scoria::Scene::new());
    let (path, out) = (folder.path().join("box.scene"), folder.path().join("out.png"));
    cornell::add_box(&mut scene);
    cornell::wall(&mut scene, Vec3::Y * 1.99, Vec3::NEG_Y, 1.0, cornell::diffuse(Vec3::ZERO).with_emissive([5.0; 3]));
    scene.spawn(cornell::front_view());
    scene.save(&path).unwrap();
    let common = ["--aa", "none", "--env", "none", "--exposure", "1", "--validate", "--size", "64x64"];
    assert!(scoria().arg("render").arg(&path).arg("-o").arg(&out).args(common).status().unwrap().success());
    let (desktop, unlit) = (Desktop::open(scoria().arg("view").arg(&path).args(common)), read_png(&out));
    desktop.shows("the rasterised room", &unlit);
    desktop.press(b't');
    desktop.changes_from("the light of the panel", &unlit);
    desktop.press(b't');
    desktop.shows("the rasterised room again", &unlit);
}

#[test]
fn the_game_pauses_saves_rebinds_and_resumes() {
    const F2: u32 = 0xffbf;
    const F5: u32 = 0xffc2;
    let (folder, program) =
        (tempfile::tempdir().unwrap(), std::path::Path::new(env!("CARGO_BIN_EXE_scoria")).with_file_name("nightfall"));
    let flags = ["--width", "720", "--validate", "--folder", "."];
    let desktop = Desktop::open(Command::new(program).args(flags).current_dir(&folder));
    let is_titled = |title: &str| eventually(title, || (desktop.title() == title).then_some(()));
    let has = |file: &str| folder.path().join(file).exists().then_some(());
    eventually("the first frame", || (desktop.picture()[0][..3] != [0; 3]).then_some(()));
    // A new round, from the title screen.
    desktop.press(F2);
    desktop.settle();
    desktop.press(ESCAPE);
    is_titled("Nightfall (paused)");
    desktop.press(F5);
    eventually("the save", || has("round.scene"));
    // The clicks are on the first row of the menu's controls, and then on Resume.
    let controls = eventually("the binding", || {
        desktop.click([280, 105]);
        desktop.press('i');
        std::fs::read_to_string(folder.path().join("controls.json")).ok().filter(|it| it.ends_with(']'))
    });
    assert!(controls.contains(r#"["Forward",{"Key":"KeyI"}]"#) && !controls.contains("KeyW"), "{controls}");
    eventually("the game", || {
        desktop.click([188, 71]);
        (desktop.title() == "Nightfall").then_some(())
    });
}

#[test]
fn a_game_opens_at_the_desktops_scale_hears_once_of_its_window_and_may_refuse_a_close() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("heard");
    let mut desktop =
        Desktop::open(Command::new(sample("window_events")).arg(&file).env("WINIT_X11_SCALE_FACTOR", "0.5"));
    eventually("the scale", || (desktop.title() == "scale 0.5").then_some(()));
    assert_eq!(desktop.picture().len(), 640 * 360);
    let count = |event: &str| std::fs::read_to_string(&file).unwrap_or_default().matches(event).count();
    desktop.resize(333, 222);
    eventually("the new size", || (count("Resized([333, 222])") > 0 && count("Focused(true)") > 0).then_some(()));

    desktop.ask_to_close();
    eventually("the refusal", || (count("Closing") > 0).then_some(()));
    desktop.resize(200, 100);
    eventually("the game to go on", || (count("Resized([200, 100])") > 0).then_some(()));
    desktop.ask_to_close();
    assert!(eventually("the end", || desktop.program.0.try_wait().unwrap()).success());
    assert_eq!(["Resized([333, 222])", "Closing"].map(count), [1, 2]);
}
