//! Real windows, on an X server of the test's own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use scoria::glam::Vec3;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    self, AtomEnum, ConfigureWindowAux, ConnectionExt, GrabMode, GrabStatus, ImageFormat, InputFocus, MapState,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use crate::cornell;
use crate::glb::Doc;
use crate::support::*;

const ESCAPE: u32 = 0xff1b;

struct Desktop {
    program: Process,
    x: RustConnection,
    window: u32,
    _server: Process,
}

impl Desktop {
    fn open(command: &mut Command) -> Self {
        let flags = ["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"];
        let mut server =
            Process(Command::new("Xvfb").args(flags).stdout(Stdio::piped()).spawn().expect("Xvfb is installed"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let x = x11rb::connect(Some(&display)).unwrap().0;
        let program = Process(command.env("DISPLAY", display).env_remove("WAYLAND_DISPLAY").spawn().unwrap());
        let window = eventually("the window", || {
            let shown = |&it: &u32| {
                x.get_window_attributes(it).unwrap().reply().is_ok_and(|it| it.map_state == MapState::VIEWABLE)
            };
            x.query_tree(x.setup().roots[0].root).unwrap().reply().unwrap().children.into_iter().find(shown)
        });
        let desktop = Self { program, x, window, _server: server };
        desktop.focus();
        desktop
    }

    /// There is no window manager to do it.
    fn focus(&self) {
        self.x.set_input_focus(InputFocus::PARENT, self.window, x11rb::CURRENT_TIME).unwrap().check().unwrap();
    }

    fn fake(&self, event: u8, detail: u8, [x, y]: [i16; 2]) {
        self.x.xtest_fake_input(event, detail, 0, x11rb::NONE, x, y, 0).unwrap().check().unwrap();
    }

    fn click(&self, at: [i16; 2]) {
        self.click_with(1, at);
    }

    fn click_with(&self, button: u8, at: [i16; 2]) {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, at);
        [xproto::BUTTON_PRESS_EVENT, xproto::BUTTON_RELEASE_EVENT]
            .into_iter()
            .for_each(|event| self.fake(event, button, [0, 0]));
    }

    fn press(&self, symbol: impl Into<u32>) {
        let (symbol, first) = (symbol.into(), self.x.setup().min_keycode);
        let map = self.x.get_keyboard_mapping(first, self.x.setup().max_keycode - first).unwrap().reply().unwrap();
        let key =
            first + map.keysyms.chunks(map.keysyms_per_keycode.into()).position(|it| it[0] == symbol).unwrap() as u8;
        [xproto::KEY_PRESS_EVENT, xproto::KEY_RELEASE_EVENT]
            .into_iter()
            .for_each(|event| self.fake(event, key, [0, 0]));
    }

    fn resize(&self, width: u32, height: u32) {
        self.x
            .configure_window(self.window, &ConfigureWindowAux::new().width(width).height(height))
            .unwrap()
            .check()
            .unwrap();
    }

    /// Plays the source's part of XDND, version 5.
    fn drop_file(&self, path: &std::path::Path) {
        let (x, none) = (&self.x, xproto::EventMask::NO_EVENT);
        let atom = |name: &str| x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let (source, list) = (x.generate_id().unwrap(), atom("text/uri-list"));
        x.create_window(
            0,
            source,
            x.setup().roots[0].root,
            0,
            0,
            1,
            1,
            0,
            xproto::WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )
        .unwrap();
        x.set_selection_owner(source, atom("XdndSelection"), x11rb::CURRENT_TIME).unwrap();
        let tell = |name: &str, data: [u32; 5]| {
            x.send_event(false, self.window, none, xproto::ClientMessageEvent::new(32, self.window, atom(name), data))
                .unwrap()
                .check()
                .unwrap();
        };
        tell("XdndEnter", [source, 5 << 24, list, 0, 0]);
        tell("XdndPosition", [source, 0, 0, 0, atom("XdndActionCopy")]);
        let asked = eventually("the request for the path", || match x.poll_for_event().unwrap()? {
            x11rb::protocol::Event::SelectionRequest(asked) => Some(asked),
            _ => None,
        });
        let xproto::SelectionRequestEvent { time, requestor, selection, target, property, .. } = asked;
        let uri = format!("file://{}\r\n", path.display());
        x.change_property(xproto::PropMode::REPLACE, requestor, property, list, 8, uri.len() as u32, uri.as_bytes())
            .unwrap();
        let response_type = xproto::SELECTION_NOTIFY_EVENT;
        x.send_event(
            false,
            requestor,
            none,
            xproto::SelectionNotifyEvent { response_type, sequence: 0, time, requestor, selection, target, property },
        )
        .unwrap();
        tell("XdndDrop", [source, 0, 0, 0, 0]);
    }

    fn title(&self) -> String {
        let property = self.x.get_property(false, self.window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 99);
        String::from_utf8(property.unwrap().reply().unwrap().value).unwrap()
    }

    fn picture(&self) -> Vec<[u8; 4]> {
        let size = self.x.get_geometry(self.window).unwrap().reply().unwrap();
        let image = self
            .x
            .get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, size.width, size.height, !0)
            .unwrap()
            .reply()
            .unwrap();
        image.data.as_chunks().0.iter().map(|&[b, g, r, _]| [r, g, b, 255]).collect()
    }

    #[track_caller]
    fn shows(&self, what: &str, wanted: &[[u8; 4]]) {
        eventually(what, || (differing(&self.picture(), wanted, 1) == 0).then_some(()));
    }

    #[track_caller]
    fn changes_from(&self, what: &str, before: &[[u8; 4]]) {
        eventually(what, || (differing(&self.picture(), before, 8) > 500).then_some(()));
    }

    fn exits_cleanly(mut self) {
        assert!(eventually("the exit", || self.program.0.try_wait().unwrap()).success());
    }
}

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

#[cfg(feature = "gui")]
#[test]
fn the_inspector_moves_what_was_clicked_and_keeps_its_own_input() {
    const F1: u32 = 0xffbe;
    const ENTER: u32 = 0xff0d;
    for scale in [1, 2] {
        let folder = tempfile::tempdir().unwrap();
        let (model, out) = (Doc::cube().save(&folder), folder.path().join("out.png"));
        let (size, at) = (format!("{}x{}", 640 * scale, 200 * scale), |x: i16, y: i16| [x * scale, y * scale]);
        let common = ["--aa", "none", "--validate", "--size", &size];
        let render = |eye: &str, target: &str| {
            let mut command = scoria();
            command.arg("render").arg(&model).arg("-o").arg(&out).args(common).args(["--eye", eye, "--target", target]);
            assert!(command.status().unwrap().success());
            read_png(&out)
        };
        let (before, moved) = (render("0,0,4", "0,0,0"), render("-1,0,4", "-1,0,0"));
        let mut command = scoria();
        command.arg("view").arg(&model).args(common).args(["--eye", "0,0,4", "--target", "0,0,0"]);
        let desktop = Desktop::open(command.env("WINIT_X11_SCALE_FACTOR", scale.to_string()));
        let changes = |what: &str, [x, y]: [i16; 2], act: &dyn Fn()| {
            let pixel = || desktop.picture()[y as usize * 640 * scale as usize + x as usize];
            let earlier = pixel();
            act();
            eventually(what, || (pixel() != earlier).then_some(()));
        };
        desktop.shows("the first frame", &before);
        changes("the inspector", at(100, 190), &|| desktop.press(F1));
        changes("the entity's panel", at(635, 190), &|| desktop.click(at(320, 100)));
        // A field with the focus has a pale blue border.
        let focus = |what: &str, [x, y]: [i16; 2], wanted: bool| {
            let row = |picture: Vec<[u8; 4]>| picture[y as usize * 640 * scale as usize + x as usize..][..8].to_vec();
            eventually(what, || {
                (row(desktop.picture()).iter().any(|it| it[2] > 200 && it[2] - 30 > it[0]) == wanted).then_some(())
            });
        };
        desktop.click(at(478, 85));
        focus("the field", at(457, 85), true);
        changes("the cube to move", at(305, 92), &|| {
            [b'1'.into(), ENTER].into_iter().for_each(|key: u32| desktop.press(key))
        });
        desktop.click(at(100, 49));
        focus("the search", at(6, 49), true);
        // These would otherwise zoom, and show the heat map.
        desktop.click_with(4, at(100, 49));
        desktop.press(b'h');
        desktop.press(ENTER);
        focus("the search to end", at(6, 49), false);
        desktop.press(F1);
        desktop.shows("the cube in its new place", &moved);
    }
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
fn the_viewer_reloads_a_scene_that_changes_and_the_inspector_saves_it() {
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

    desktop.press(0xffbe_u32);
    desktop.changes_from("the inspector", &second);
    eventually("the file to be saved", || {
        [[205, 16], [50, 70]].into_iter().for_each(|it| desktop.click(it));
        std::thread::sleep(Duration::from_millis(300));
        std::fs::read_to_string(&path).unwrap().contains("\"id\": 2").then_some(())
    });
    assert!(scoria().arg("render").arg(&path).arg("-o").arg(&out).args(common).status().unwrap().success());
    assert!(read_png(&out) == second);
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
    const F5: u32 = 0xffc2;
    let (folder, program) =
        (tempfile::tempdir().unwrap(), std::path::Path::new(env!("CARGO_BIN_EXE_scoria")).with_file_name("nightfall"));
    let flags = ["--width", "720", "--validate", "--folder", "."];
    let desktop = Desktop::open(Command::new(program).args(flags).current_dir(&folder));
    let is_titled = |title: &str| eventually(title, || (desktop.title() == title).then_some(()));
    let has = |file: &str| folder.path().join(file).exists().then_some(());
    eventually("the first frame", || (desktop.picture()[0][..3] != [0; 3]).then_some(()));
    desktop.press(ESCAPE);
    is_titled("Nightfall (paused)");
    desktop.press(F5);
    eventually("the save", || has("round.scene"));
    // The clicks are on the first row of the menu's controls, and then on Resume.
    let controls = eventually("the binding", || {
        desktop.click([320, 105]);
        desktop.press('i');
        std::fs::read_to_string(folder.path().join("controls.json")).ok().filter(|it| it.ends_with(']'))
    });
    assert!(controls.contains(r#"["Forward",{"Key":"KeyI"}]"#) && !controls.contains("KeyW"), "{controls}");
    eventually("the game", || {
        desktop.click([227, 71]);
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

    let atom = |name: &str| desktop.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
    let close = xproto::ClientMessageEvent::new(
        32,
        desktop.window,
        atom("WM_PROTOCOLS"),
        [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0],
    );
    desktop.x.send_event(false, desktop.window, xproto::EventMask::NO_EVENT, close).unwrap().check().unwrap();
    eventually("the refusal", || (count("Closing") > 0).then_some(()));
    desktop.resize(200, 100);
    eventually("the game to go on", || (count("Resized([200, 100])") > 0).then_some(()));
    desktop.x.send_event(false, desktop.window, xproto::EventMask::NO_EVENT, close).unwrap().check().unwrap();
    assert!(eventually("the end", || desktop.program.0.try_wait().unwrap()).success());
    assert_eq!(["Resized([333, 222])", "Closing"].map(count), [1, 2]);
}
