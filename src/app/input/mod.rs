//! The keyboard, the mouse and gamepads.

mod actions;
#[cfg(feature = "gamepad")]
mod gamepad;
mod rumble;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

pub use actions::Actions;
#[cfg(feature = "gamepad")]
pub(crate) use gamepad::Gamepads;
use glam::{Vec2, Vec3};
pub use rumble::Rumble;
use scoria_engine::Side;
use serde::{Deserialize, Serialize};
pub use winit::event::MouseButton;
use winit::event::{DeviceEvent, ElementState, Ime, MouseScrollDelta, WindowEvent};
use winit::keyboard::PhysicalKey;

/// A key by its place on the keyboard, named for a US layout.
pub use winit::keyboard::KeyCode as Key;

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 50.0;

/// A resource of an [`App`](crate::App). "Since the last step" holds for fixed steps too: each press is seen by
/// exactly one of them.
#[derive(Clone, Debug, Default)]
pub struct Input {
    held: Vec<Button>,
    pressed: Vec<Button>,
    released: Vec<Button>,
    text: String,
    composing: String,
    dropped: Vec<PathBuf>,
    cursor: Option<Vec2>,
    cursor_delta: Vec2,
    motion: Vec2,
    scroll: Vec2,
    unfocused: bool,
    /// The stick and the trigger of each side.
    pads: BTreeMap<usize, [Vec3; 2]>,
}

/// A [`Key`], a [`MouseButton`], a [`Pad`] button of any gamepad, or `(number, Pad)` for one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Button {
    /// On the keyboard.
    Key(Key),
    /// On the mouse.
    Mouse(MouseButton),
    /// On the gamepad of this number, or on any.
    Pad(Option<usize>, Pad),
}

/// A gamepad's button, by its place. Gamepads need the feature `gamepad`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum Pad {
    South,
    East,
    North,
    West,
    Up,
    Down,
    Left,
    Right,
    Shoulder(Side),
    /// Pulling it past half way.
    Trigger(Side),
    /// Pressing it in. The next four are tilting it, past half way.
    Stick(Side),
    StickUp(Side),
    StickDown(Side),
    StickLeft(Side),
    StickRight(Side),
    Select,
    Start,
    Home,
}

impl Button {
    fn is_among(self, all: &[Self]) -> bool {
        all.iter().any(|&it| it == self || matches!(it, Self::Pad(_, button) if self == Self::Pad(None, button)))
    }
}

/// Its name for a menu, in English.
impl fmt::Display for Button {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => to.write_str(format!("{key:?}").trim_start_matches("Key").trim_start_matches("Digit")),
            Self::Mouse(button) => write!(to, "Mouse {button:?}"),
            Self::Pad(_, Pad::Shoulder(side)) => write!(to, "{side:?} shoulder"),
            Self::Pad(_, Pad::Trigger(side)) => write!(to, "{side:?} trigger"),
            Self::Pad(_, Pad::Stick(side)) => write!(to, "{side:?} stick in"),
            Self::Pad(_, Pad::StickUp(side)) => write!(to, "{side:?} stick up"),
            Self::Pad(_, Pad::StickDown(side)) => write!(to, "{side:?} stick down"),
            Self::Pad(_, Pad::StickLeft(side)) => write!(to, "{side:?} stick left"),
            Self::Pad(_, Pad::StickRight(side)) => write!(to, "{side:?} stick right"),
            Self::Pad(_, button) => write!(to, "Pad {button:?}"),
        }
    }
}

impl Pad {
    /// Those of a side that are more than up or down, with how far each is at a state of its stick and its trigger.
    fn analogue(side: Side, at: Vec3) -> [(Self, f32); 5] {
        [
            (Self::StickRight(side), at.x),
            (Self::StickLeft(side), -at.x),
            (Self::StickUp(side), at.y),
            (Self::StickDown(side), -at.y),
            (Self::Trigger(side), at.z),
        ]
    }
}

impl From<Pad> for Button {
    fn from(button: Pad) -> Self {
        Self::Pad(None, button)
    }
}

impl From<(usize, Pad)> for Button {
    fn from((pad, button): (usize, Pad)) -> Self {
        Self::Pad(Some(pad), button)
    }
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
    /// Whether a key or a button is down.
    pub fn held(&self, button: impl Into<Button>) -> bool {
        button.into().is_among(&self.held)
    }

    /// Whether it went down since the last step. A key's repeats do not count.
    pub fn pressed(&self, button: impl Into<Button>) -> bool {
        button.into().is_among(&self.pressed)
    }

    /// Whether it came up since the last step.
    pub fn released(&self, button: impl Into<Button>) -> bool {
        button.into().is_among(&self.released)
    }

    /// How far it is down, from 0 to 1. Only sticks and triggers are ever in between.
    pub fn value(&self, button: impl Into<Button>) -> f32 {
        let button = button.into();
        let sides =
            self.pads.iter().flat_map(|(&pad, at)| [Side::Left, Side::Right].map(|it| (pad, it, at[it as usize])));
        let all = sides.flat_map(|(pad, side, at)| Pad::analogue(side, at).map(|it| (Button::from((pad, it.0)), it.1)));
        let most = all.filter(|it| button.is_among(&[it.0])).fold(0.0, |most, it| it.1.max(most));
        if most > 0.0 { most } else { self.held(button).into() }
    }

    /// All that went down since the last step, as for a menu that asks for a new binding.
    pub fn presses(&self) -> &[Button] {
        &self.pressed
    }

    /// What was typed since the last step, in the user's layout, with repeats and without control characters.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What an input method is composing, and has not yet put into [`text`](Self::text). See
    /// [`Window::text_cursor`](crate::Window::text_cursor).
    #[doc(alias("IME", "preedit"))]
    pub fn composing(&self) -> &str {
        &self.composing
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

    /// The numbers of the gamepads that are connected.
    pub fn pads(&self) -> impl Iterator<Item = usize> {
        self.pads.keys().copied()
    }

    /// From -1 to 1, with +Y up and a dead zone. Zero for a gamepad that is not there.
    pub fn stick(&self, pad: usize, side: Side) -> Vec2 {
        self.pads.get(&pad).map_or(Vec2::ZERO, |it| it[side as usize].truncate())
    }

    /// From 0 to 1.
    pub fn trigger(&self, pad: usize, side: Side) -> f32 {
        self.pads.get(&pad).map_or(0.0, |it| it[side as usize].z)
    }

    /// Plugs a gamepad in or out, as a test or a replay would.
    pub fn connect(&mut self, pad: usize, connected: bool) {
        self.released
            .extend(self.held.extract_if(.., |it| matches!(*it, Button::Pad(number, _) if number == Some(pad))));
        self.pads.remove(&pad);
        self.pads.extend(connected.then_some((pad, [Vec3::ZERO; 2])));
    }

    /// Moves a stick likewise.
    pub fn set_stick(&mut self, pad: usize, side: Side, to: Vec2) {
        self.pads.entry(pad).or_default()[side as usize] = to.extend(self.trigger(pad, side));
        self.press_analogue(pad, side);
    }

    /// Pulls a trigger likewise.
    pub fn set_trigger(&mut self, pad: usize, side: Side, to: f32) {
        self.pads.entry(pad).or_default()[side as usize].z = to;
        self.press_analogue(pad, side);
    }

    /// They let go a little lower than they press, so that one held halfway does not chatter.
    fn press_analogue(&mut self, pad: usize, side: Side) {
        for (button, far) in Pad::analogue(side, self.pads[&pad][side as usize]) {
            self.set((pad, button), far > if self.held((pad, button)) { 0.4 } else { 0.5 });
        }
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
            WindowEvent::Ime(Ime::Commit(text)) => self.text.extend(text.chars().filter(|it| !it.is_control())),
            WindowEvent::Ime(Ime::Preedit(text, _)) => self.composing.clone_from(text),
            WindowEvent::Ime(Ime::Disabled) => self.composing.clear(),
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
        self.composing.clone_from(&frame.composing);
        self.dropped.extend_from_slice(&frame.dropped);
        self.pads.clone_from(&frame.pads);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_input_method_composes_is_text_only_once_it_is_committed() {
        let mut input = Input::default();
        input.on_window_event(&WindowEvent::Ime(Ime::Preedit("にほ".into(), None)));
        input.end_step();
        assert_eq!((input.composing(), input.text()), ("にほ", ""));
        for event in [Ime::Preedit(String::new(), None), Ime::Commit("日本".into())] {
            input.on_window_event(&WindowEvent::Ime(event));
        }
        assert_eq!((input.composing(), input.text()), ("", "日本"));
    }
}
