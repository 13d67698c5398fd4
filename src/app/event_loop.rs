//! Runs an app in a winit window.

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize, Size};
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{CursorGrabMode, Fullscreen, WindowId};

use super::App;
use super::window::{self, Cursor, Window};
use crate::error::{Error, Result};
use crate::render::Renderer;

/// How often a window that cannot be drawn to is tried again.
const HIDDEN_STEP: Duration = Duration::from_millis(50);
/// How long a window system may hold a redraw back before the window counts as hidden. Wayland says so in no other way.
const HIDDEN_AFTER: Duration = Duration::from_millis(200);

impl App {
    /// Opens the window, and runs until it is closed. Call it once, from the main thread.
    /// Files that change meanwhile are loaded again.
    pub fn run(mut self) -> Result<()> {
        self.check_resources()?;
        #[cfg(feature = "shaders")]
        if let Some(package) = std::env::var_os(crate::packaged::PackageInfo::COOK_SHADERS) {
            return self.cook_shaders(package.as_ref());
        }
        let events = EventLoop::new().map_err(|why| {
            // winit starts its message with the place in its own source.
            let message = why.to_string();
            Error::NoDisplay(message.rsplit(": ").next().unwrap_or(&message).trim_end_matches('.').to_owned())
        })?;
        self.assets().reload_on_change(true);
        #[cfg(feature = "audio")]
        self.resources.get_mut_or_default::<scoria_audio::Audio>().open_device();
        let now = Instant::now();
        let mut runner =
            Runner { app: self, open: None, last_frame: now, next_frame: now, redraw_asked: None, result: Ok(()) };
        events.run_app(&mut runner).map_err(|why| Error::Window(why.to_string()))?;
        runner.result
    }
}

struct Runner {
    app: App,
    open: Option<Open>,
    last_frame: Instant,
    next_frame: Instant,
    /// When the redraw that has yet to come was asked for.
    redraw_asked: Option<Instant>,
    result: Result<()>,
}

struct Open {
    renderer: Renderer,
    window: Arc<winit::window::Window>,
    /// What the real window was last told.
    applied: Window,
    has_focus: bool,
    #[cfg(feature = "gui")]
    bridge: super::gui::Bridge,
    #[cfg(feature = "gamepad")]
    gamepads: super::input::Gamepads,
}

impl Runner {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let wanted = self.app.window().clone();
        let applied = Window { size: wanted.size, ..Window::new(&wanted.title) };
        let attributes = winit::window::Window::default_attributes()
            .with_title(&wanted.title)
            .with_window_icon(crate::packaged::window_icon());
        // X11 counts pixels in 16 bits.
        let size: Size = match wanted.size {
            Window::DEFAULT_SIZE => LogicalSize::<u32>::from(wanted.size).into(),
            _ => PhysicalSize::<u32>::from(wanted.size.map(|side| side.clamp(1, i16::MAX as u32))).into(),
        };
        let window = Arc::new(
            events.create_window(attributes.with_inner_size(size)).map_err(|why| Error::Window(why.to_string()))?,
        );
        self.open = Some(Open {
            renderer: Renderer::for_window(&self.app.device, window.clone())?,
            window,
            applied,
            has_focus: true,
            #[cfg(feature = "gui")]
            bridge: Default::default(),
            #[cfg(feature = "gamepad")]
            gamepads: super::input::Gamepads::open(self.app.events().reader(), &mut self.app.input()),
        });
        Ok(())
    }

    /// A hidden window is not drawn to, as that may block until it shows again.
    fn frame(&mut self, is_hidden: bool) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        let now = Instant::now();
        let size: [u32; 2] = open.window.inner_size().into();
        (open.applied.size, self.app.window().size) = (size, size);
        let scale_factor = open.window.scale_factor() as f32;
        (open.applied.scale_factor, self.app.window().scale_factor) = (scale_factor, scale_factor);
        #[cfg(feature = "gamepad")]
        open.gamepads.poll(&mut self.app.input());
        #[cfg(feature = "gui")]
        if let Some(mut gui) = self.app.resources.get_mut::<crate::gui::Gui>() {
            open.bridge.exchange(&mut gui, &open.window, open.applied.cursor == Cursor::Free);
        }
        self.app.try_step((now - std::mem::replace(&mut self.last_frame, now)).as_secs_f64())?;
        open.apply(&self.app.window());
        #[cfg(feature = "gamepad")]
        open.gamepads.shake();

        open.renderer.settings = self.app.render_settings().clone();
        // The next redraw then waits until the frame has been shown.
        let vsync = open.renderer.settings.vsync;
        let announce = || _ = vsync.then(|| open.window.pre_present_notify());
        is_hidden.then(|| self.app.update());
        let drawn = !is_hidden && self.app.draw(&mut open.renderer, size, &announce)?;
        let period = open.applied.frame_limit.and_then(|limit| Duration::try_from_secs_f32(1.0 / limit).ok());
        // Counted from when this frame was due, so that waking late does not lower the rate.
        self.next_frame =
            if drawn { (self.next_frame + period.unwrap_or_default()).max(now) } else { now + HIDDEN_STEP };
        Ok(())
    }

    fn keep(&mut self, result: Result<()>, events: &ActiveEventLoop) {
        if result.is_err() && self.result.is_ok() {
            self.result = result;
        }
        if self.result.is_err() || self.app.window().closing {
            events.exit();
        }
    }
}

impl Open {
    fn apply(&mut self, wanted: &Window) {
        let (window, applied) = (&self.window, &mut self.applied);
        if wanted.title != applied.title {
            window.set_title(&wanted.title);
        }
        if wanted.size != applied.size {
            _ = window.request_inner_size(PhysicalSize::<u32>::from(wanted.size.map(|side| side.max(1))));
        }
        if wanted.fullscreen != applied.fullscreen {
            window.set_fullscreen(wanted.fullscreen.then_some(Fullscreen::Borderless(None)));
        }
        if wanted.text_cursor != applied.text_cursor {
            window.set_ime_allowed(wanted.text_cursor.is_some());
            let place = wanted.text_cursor.unwrap_or_default().to_array();
            window.set_ime_cursor_area(PhysicalPosition::<f32>::from(place), LogicalSize::new(1, 16));
        }
        // X11 ends a grab when the window is minimised, and winit would not grab again while it believes that it holds one.
        let mut cursor = if wanted.cursor == Cursor::Grabbed && !self.has_focus { Cursor::Free } else { wanted.cursor };
        if cursor != applied.cursor {
            window.set_cursor_visible(cursor == Cursor::Free);
            // Each window system has only one of the two modes.
            let grabbed = match cursor {
                Cursor::Grabbed => window
                    .set_cursor_grab(CursorGrabMode::Locked)
                    .or_else(|_| window.set_cursor_grab(CursorGrabMode::Confined)),
                _ => window.set_cursor_grab(CursorGrabMode::None),
            };
            // A window that is not on screen yet cannot grab; the next frame tries again.
            if grabbed.is_err() {
                cursor = applied.cursor;
            }
        }
        if applied != wanted || applied.cursor != cursor {
            *applied = Window { cursor, ..wanted.clone() };
        }
    }
}

impl ApplicationHandler for Runner {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.open.is_none() {
            let result = self.open(events);
            self.keep(result, events);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        #[cfg(feature = "gui")]
        {
            let cursor = self.app.input().cursor();
            if let (Some(open), Some(gui)) = (&mut self.open, self.app.resources.get::<crate::gui::Gui>())
                && open.bridge.takes(&gui, &open.window, &event, cursor.filter(|_| open.applied.cursor == Cursor::Free))
            {
                return;
            }
        }
        self.app.input().on_window_event(&event);
        match event {
            WindowEvent::Resized(size) => self.app.events().send(window::WindowEvent::Resized(size.into())),
            WindowEvent::ScaleFactorChanged { scale_factor, .. } => {
                self.app.events().send(window::WindowEvent::Rescaled(scale_factor as f32));
            }
            WindowEvent::Focused(has) => {
                self.app.events().send(window::WindowEvent::Focused(has));
                if let Some(open) = &mut self.open {
                    open.has_focus = has;
                    open.apply(&self.app.window());
                }
            }
            WindowEvent::CloseRequested if !events.exiting() => {
                self.app.events().send(window::WindowEvent::Closing);
                self.app.window().close();
                let result = self.app.try_step(0.0);
                self.keep(result, events);
            }
            WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => {
                self.redraw_asked = None;
                if !events.exiting() && Instant::now() >= self.next_frame {
                    let result = self.frame(false);
                    self.keep(result, events);
                }
            }
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        self.app.input().on_device_event(&event);
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let is_overdue = self.redraw_asked.is_some_and(|it| it.elapsed() >= HIDDEN_AFTER);
        if is_overdue && !events.exiting() && Instant::now() >= self.next_frame {
            let result = self.frame(true);
            self.keep(result, events);
        }
        if Instant::now() < self.next_frame {
            events.set_control_flow(ControlFlow::WaitUntil(self.next_frame));
        } else if let Some(open) = &self.open {
            let asked = *self.redraw_asked.get_or_insert_with(Instant::now);
            events.set_control_flow(ControlFlow::WaitUntil(asked + HIDDEN_AFTER));
            open.window.request_redraw();
        }
    }

    /// The surface must go while the display is still connected.
    fn exiting(&mut self, events: &ActiveEventLoop) {
        let result = self.open.take().map_or(Ok(()), |open| open.renderer.close());
        self.keep(result, events);
    }
}
