//! The keyboard and the mouse.

use std::path::PathBuf;

use glam::Vec2;
pub use winit::event::MouseButton;
use winit::event::{DeviceEvent, ElementState, MouseScrollDelta, WindowEvent};
/// A key by its place on the keyboard, named for a US layout.
pub use winit::keyboard::KeyCode as Key;
use winit::keyboard::PhysicalKey;

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 50.0;

/// A resource of an [`App`](super::App). "Since the last step" holds for fixed steps too: each press is seen by
/// exactly one of them.
#[derive(Clone, Debug, Default)]
pub struct Input {
    held: Vec<Button>,
    pressed: Vec<Button>,
    released: Vec<Button>,
    text: String,
    dropped: Vec<PathBuf>,
    cursor: Option<Vec2>,
    cursor_delta: Vec2,
    motion: Vec2,
    scroll: Vec2,
    unfocused: bool,
}

/// A [`Key`] or a [`MouseButton`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Button {
    /// On the keyboard.
    Key(Key),
    /// On the mouse.
    Mouse(MouseButton),
}

impl From<Key> for Button {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

impl From<MouseButton> for Button {
    fn from(button: MouseButton) -> Self {
        Self::Mouse(button)
    }
}

impl Input {
    /// Whether a key or a mouse button is down.
    pub fn held(&self, button: impl Into<Button>) -> bool {
        self.held.contains(&button.into())
    }

    /// Whether it went down since the last step. A key's repeats do not count.
    pub fn pressed(&self, button: impl Into<Button>) -> bool {
        self.pressed.contains(&button.into())
    }

    /// Whether it came up since the last step.
    pub fn released(&self, button: impl Into<Button>) -> bool {
        self.released.contains(&button.into())
    }

    /// What was typed since the last step, in the user's layout, with repeats and without control characters.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The files that were dropped on the window since the last step.
    pub fn dropped(&self) -> &[PathBuf] {
        &self.dropped
    }

    /// The pointer, in pixels from the window's top left corner, while it is over the window.
    pub fn cursor(&self) -> Option<Vec2> {
        self.cursor
    }

    /// How far the pointer moved since the last step, in pixels.
    pub fn cursor_delta(&self) -> Vec2 {
        self.cursor_delta
    }

    /// How far the mouse itself moved since the last step, in its own counts: unaccelerated, and also while grabbed.
    pub fn motion(&self) -> Vec2 {
        self.motion
    }

    /// Notches scrolled since the last step. Away from the user is +Y.
    pub fn scroll(&self) -> Vec2 {
        self.scroll
    }

    /// Presses or releases a button, as a test or a replay would.
    pub fn set(&mut self, button: impl Into<Button>, down: bool) {
        let button = button.into();
        match (self.held(button), down) {
            (false, true) => {
                self.held.push(button);
                self.pressed.push(button);
            }
            (true, false) => {
                self.held.retain(|&held| held != button);
                self.released.push(button);
            }
            _ => {}
        }
    }

    pub(super) fn on_window_event(&mut self, event: &WindowEvent) {
        match event {
            // Keys that were already down when the window got the focus were meant for another.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                if let PhysicalKey::Code(key) = event.physical_key {
                    self.set(key, event.state.is_pressed());
                }
                let typed = event.text.iter().filter(|_| event.state.is_pressed()).flat_map(|text| text.chars());
                self.text.extend(typed.filter(|it| !it.is_control()));
            }
            WindowEvent::MouseInput { state, button, .. } => self.set(*button, *state == ElementState::Pressed),
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                self.cursor_delta += now - self.cursor.replace(now).unwrap_or(now);
            }
            WindowEvent::DroppedFile(path) => self.dropped.push(path.clone()),
            WindowEvent::CursorLeft { .. } => self.cursor = None,
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(x, y), .. } => {
                self.scroll += Vec2::new(*x, *y)
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                self.scroll += Vec2::new(by.x as f32, by.y as f32) / PIXELS_PER_NOTCH;
            }
            WindowEvent::Focused(focused) => {
                self.unfocused = !focused;
                if self.unfocused {
                    self.released.append(&mut self.held);
                }
            }
            _ => {}
        }
    }

    pub(super) fn on_device_event(&mut self, event: &DeviceEvent) {
        if let (DeviceEvent::MouseMotion { delta: (x, y) }, false) = (event, self.unfocused) {
            self.motion += Vec2::new(*x as f32, *y as f32);
        }
    }

    /// Takes on a frame's state, and adds its events to those that no step has seen yet.
    pub(super) fn absorb(&mut self, frame: &Input) {
        self.held.clone_from(&frame.held);
        self.pressed.extend(&frame.pressed);
        self.released.extend(&frame.released);
        self.text += &frame.text;
        self.dropped.extend_from_slice(&frame.dropped);
        self.cursor = frame.cursor;
        self.cursor_delta += frame.cursor_delta;
        self.motion += frame.motion;
        self.scroll += frame.scroll;
    }

    pub(super) fn end_step(&mut self) {
        self.pressed.clear();
        self.released.clear();
        self.text.clear();
        self.dropped.clear();
        (self.cursor_delta, self.motion, self.scroll) = Default::default();
    }
}
