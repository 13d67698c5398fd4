//! A real window, on an X server of the test's own.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{self, AtomEnum, ConfigureWindowAux, ConnectionExt, ImageFormat, InputFocus, MapState};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use super::{Process, differing, eventually};

pub(crate) const ESCAPE: u32 = 0xff1b;

pub(crate) struct Desktop {
    pub(crate) program: Process,
    pub(crate) x: RustConnection,
    pub(crate) window: u32,
    _server: Process,
}

impl Desktop {
    pub(crate) fn open(command: &mut Command) -> Self {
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
    pub(crate) fn focus(&self) {
        self.x.set_input_focus(InputFocus::PARENT, self.window, x11rb::CURRENT_TIME).unwrap().check().unwrap();
    }

    pub(crate) fn fake(&self, event: u8, detail: u8, [x, y]: [i16; 2]) {
        self.x.xtest_fake_input(event, detail, 0, x11rb::NONE, x, y, 0).unwrap().check().unwrap();
    }

    pub(crate) fn click(&self, at: [i16; 2]) {
        self.click_with(1, at);
    }

    pub(crate) fn click_with(&self, button: u8, at: [i16; 2]) {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, at);
        [xproto::BUTTON_PRESS_EVENT, xproto::BUTTON_RELEASE_EVENT]
            .into_iter()
            .for_each(|event| self.fake(event, button, [0, 0]));
    }

    pub(crate) fn press(&self, symbol: impl Into<u32>) {
        let symbol = symbol.into();
        [true, false].into_iter().for_each(|is_down| self.hold(symbol, is_down));
    }

    pub(crate) fn hold(&self, symbol: impl Into<u32>, is_down: bool) {
        let (symbol, first) = (symbol.into(), self.x.setup().min_keycode);
        let map = self.x.get_keyboard_mapping(first, self.x.setup().max_keycode - first).unwrap().reply().unwrap();
        let key =
            first + map.keysyms.chunks(map.keysyms_per_keycode.into()).position(|it| it[0] == symbol).unwrap() as u8;
        self.fake(if is_down { xproto::KEY_PRESS_EVENT } else { xproto::KEY_RELEASE_EVENT }, key, [0, 0]);
    }

    /// Waits until a frame shows that began after now: it marks a pixel, which each frame covers.
    pub(crate) fn settle(&self) {
        const MARK: u32 = 0xff_00_fe;
        let (x, pen) = (&self.x, self.x.generate_id().unwrap());
        x.create_gc(pen, self.window, &xproto::CreateGCAux::new().foreground(MARK)).unwrap();
        for _ in 0..3 {
            x.poly_point(xproto::CoordMode::ORIGIN, self.window, pen, &[xproto::Point::default()]).unwrap();
            let pixel =
                || x.get_image(ImageFormat::Z_PIXMAP, self.window, 0, 0, 1, 1, !0).unwrap().reply().unwrap().data;
            eventually("a frame", || (pixel()[..3] != MARK.to_le_bytes()[..3]).then_some(()));
        }
        x.free_gc(pen).unwrap();
    }

    /// As a window manager does.
    pub(crate) fn ask_to_close(&self) {
        let atom = |name: &str| self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom;
        let close = xproto::ClientMessageEvent::new(
            32,
            self.window,
            atom("WM_PROTOCOLS"),
            [atom("WM_DELETE_WINDOW"), 0, 0, 0, 0],
        );
        self.x.send_event(false, self.window, xproto::EventMask::NO_EVENT, close).unwrap().check().unwrap();
    }

    pub(crate) fn resize(&self, width: u32, height: u32) {
        self.x
            .configure_window(self.window, &ConfigureWindowAux::new().width(width).height(height))
            .unwrap()
            .check()
            .unwrap();
    }

    /// Plays the source's part of XDND, version 5.
    pub(crate) fn drop_file(&self, path: &std::path::Path) {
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

    pub(crate) fn title(&self) -> String {
        let property = self.x.get_property(false, self.window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 99);
        String::from_utf8(property.unwrap().reply().unwrap().value).unwrap()
    }

    pub(crate) fn picture(&self) -> Vec<[u8; 4]> {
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
    pub(crate) fn shows(&self, what: &str, wanted: &[[u8; 4]]) {
        eventually(what, || (differing(&self.picture(), wanted, 1) == 0).then_some(()));
    }

    #[track_caller]
    pub(crate) fn changes_from(&self, what: &str, before: &[[u8; 4]]) {
        eventually(what, || (differing(&self.picture(), before, 8) > 500).then_some(()));
    }

    pub(crate) fn exits_cleanly(mut self) {
        assert!(eventually("the exit", || self.program.0.try_wait().unwrap()).success());
    }
}
