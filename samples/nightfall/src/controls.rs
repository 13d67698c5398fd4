//! What the player can do, and with which buttons.

use std::path::Path;

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

const FILE: &str = "controls.json";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    Forward,
    Back,
    Left,
    Right,
    TurnLeft,
    TurnRight,
    Sword,
    Bolt,
    Pause,
    Save,
    Load,
    Restart,
}

pub(crate) type Controls = Actions<Action>;

pub(crate) const USUAL: [(Action, &str, Button, Pad); 12] = [
    (Action::Forward, "Forward", Button::Key(Key::KeyW), Pad::StickUp(Side::Left)),
    (Action::Back, "Back", Button::Key(Key::KeyS), Pad::StickDown(Side::Left)),
    (Action::Left, "Left", Button::Key(Key::KeyA), Pad::StickLeft(Side::Left)),
    (Action::Right, "Right", Button::Key(Key::KeyD), Pad::StickRight(Side::Left)),
    (Action::TurnLeft, "Turn left", Button::Key(Key::KeyQ), Pad::StickLeft(Side::Right)),
    (Action::TurnRight, "Turn right", Button::Key(Key::KeyE), Pad::StickRight(Side::Right)),
    (Action::Sword, "Sword", Button::Mouse(MouseButton::Left), Pad::West),
    (Action::Bolt, "Bolt", Button::Mouse(MouseButton::Right), Pad::Trigger(Side::Right)),
    (Action::Pause, "Pause", Button::Key(Key::Escape), Pad::Start),
    (Action::Save, "Save", Button::Key(Key::F5), Pad::Down),
    (Action::Load, "Load", Button::Key(Key::F9), Pad::Up),
    (Action::Restart, "New round", Button::Key(Key::F2), Pad::Select),
];

/// The player's, or else the usual ones.
pub(crate) fn load(folder: &Path) -> Controls {
    let (path, mut usual) = (folder.join(FILE), Controls::default());
    USUAL.into_iter().for_each(|(action, _, button, pad)| _ = usual.bind(action, button).bind(action, pad));
    let Ok(text) = std::fs::read_to_string(&path) else { return usual };
    let own = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    own.inspect_err(|why| eprintln!("warn: {}: {why}. The usual controls apply", path.display())).unwrap_or(usual)
}

pub(crate) fn save(controls: &Controls, folder: &Path) -> crate::Result {
    Ok(std::fs::write(folder.join(FILE), serde_json::to_string(controls)?)?)
}
