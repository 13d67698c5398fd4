//! What the hero is told to do in a step: by the player, by a recording or by a script.

use std::path::{Path, PathBuf};

use scoria::prelude::*;

use crate::autopilot;
use crate::controls::{Action, Controls};
use crate::field::Field;
use crate::round::LAST_STEP;

/// The turn, in radians, that a count of the mouse gives; and a key in one step.
const MOUSE_TURN: f32 = 0.003;
const KEY_TURN: f32 = 0.045;

/// In whole numbers, so that a recording is exact.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Intent {
    /// Right and ahead, in hundredths.
    walk: [i16; 2],
    /// To the right, in thousandths.
    turn: i16,
    pub(crate) spins: bool,
    pub(crate) casts: bool,
}

impl Intent {
    pub(crate) fn new(walk: Vec2, turn: f32, spins: bool, casts: bool) -> Self {
        Self {
            walk: walk.to_array().map(|it| (it * 100.0).round() as i16),
            turn: (turn * 1e3).round() as i16,
            spins,
            casts,
        }
    }

    pub(crate) fn walk(&self) -> Vec2 {
        (Vec2::from(self.walk.map(f32::from)) / 100.0).clamp_length_max(1.0)
    }

    pub(crate) fn turn(&self) -> f32 {
        f32::from(self.turn) / 1e3
    }
}

/// The intent of each step. A line of its file has a count of steps, the walk, the turn, the sword and the bolt.
#[derive(Default)]
pub struct Recording(Vec<Intent>);

impl Recording {
    /// What lies past the end of a round is left out.
    pub fn load(path: &Path) -> crate::Result<Self> {
        let text = std::fs::read_to_string(path).map_err(|why| format!("{}: {why}", path.display()))?;
        let mut all = Vec::new();
        for (number, line) in
            (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|it| !it.1.trim().is_empty())
        {
            let numbers: Option<Vec<i16>> = line.split_whitespace().map(|it| it.parse().ok()).collect();
            let Some(&[steps @ 0..=i16::MAX, right, ahead, turn, spins, casts]) = numbers.as_deref() else {
                return Err(
                    format!("{}: line {number} is not a count of steps and five numbers", path.display()).into()
                );
            };
            let intent = Intent { walk: [right, ahead], turn, spins: spins != 0, casts: casts != 0 };
            all.resize((all.len() + steps as usize).min(LAST_STEP as usize), intent);
        }
        Ok(Self(all))
    }

    fn text(&self) -> String {
        let line = |run: &[Intent]| {
            let Intent { walk: [right, ahead], turn, spins, casts } = run[0];
            format!("{} {right} {ahead} {turn} {} {}\n", run.len(), u8::from(spins), u8::from(casts))
        };
        self.0.chunk_by(PartialEq::eq).map(line).collect()
    }
}

/// Who plays. By default the player does.
#[derive(Default)]
pub struct Pilot {
    kind: Kind,
    /// Of this round.
    recording: Recording,
    destination: Option<PathBuf>,
}

#[derive(Default, PartialEq)]
enum Kind {
    #[default]
    Player,
    Script,
    Replay,
}

impl Pilot {
    /// A script.
    pub fn scripted() -> Self {
        Self { kind: Kind::Script, ..Self::default() }
    }

    /// A recording.
    pub fn replaying(recording: Recording) -> Self {
        Self { kind: Kind::Replay, recording, destination: None }
    }

    pub(crate) fn is_player(&self) -> bool {
        self.kind == Kind::Player
    }

    /// Writes the recording there when a round ends.
    pub fn recording_to(self, destination: Option<PathBuf>) -> Self {
        Self { destination, ..self }
    }
}

#[system]
pub(crate) fn decide(
    #[resource] intent: &mut Intent,
    #[resource] pilot: &mut Pilot,
    #[resource] controls: &Controls,
    #[resource] input: &Input,
    #[resource] field: &Field,
) {
    let (axis, step) = (|less: Action, more: Action| controls.axis(input, less, more), field.step as usize);
    // A click may be shorter than a step.
    let wants = |action: Action| controls.held(input, action) || controls.pressed(input, action);
    *intent = match pilot.kind {
        _ if field.outcome.is_some() => Intent::new(Vec2::ZERO, 0.004, false, false),
        Kind::Replay => pilot.recording.0.get(step).copied().unwrap_or_default(),
        Kind::Script => autopilot::decide(field).unwrap_or(*intent),
        Kind::Player => Intent::new(
            vec2(axis(Action::Left, Action::Right), axis(Action::Back, Action::Forward)),
            axis(Action::TurnLeft, Action::TurnRight) * KEY_TURN + input.motion().x * MOUSE_TURN,
            wants(Action::Sword),
            wants(Action::Bolt),
        ),
    };
    if field.outcome.is_none() && pilot.kind != Kind::Replay {
        pilot.recording.0.resize(step, Intent::default());
        pilot.recording.0.push(*intent);
    } else if let Some(path) = pilot.destination.take_if(|_| field.outcome.is_some())
        && let Err(why) = std::fs::write(&path, pilot.recording.text())
    {
        eprintln!("error: {}: {why}", path.display());
    }
}
