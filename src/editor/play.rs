//! Play, pause, step and stop.

use scoria_engine::{Checkpoint, Scene, UndoStack};

use super::Editor;
use crate::app::{Cursor, Pace, Window};

/// A second.
const IDLE_FRAMES: f32 = 10.0;

pub(super) enum Mode {
    /// The game runs as it would without an editor, and no level is open.
    Game,
    /// The same, for an inspector.
    Inspecting,
    Editing,
    /// With the level, and its steps of undo.
    Playing(Box<(Checkpoint, UndoStack)>),
}

pub(super) struct Player {
    pub(super) mode: Mode,
    /// Whether the panels lie over a running game.
    pub(super) is_open: bool,
    pub(super) is_paused: bool,
    /// An app that starts in the editor runs no system first.
    pub(super) waits_for_level: bool,
    /// What the next frame does in place of the usual.
    pub(super) next: Option<Pace>,
    /// The game's title, frame limit and cursor, while the editor has its own.
    title: Option<(String, Option<f32>)>,
    cursor: Option<Cursor>,
}

impl Player {
    pub(super) fn new(mode: Mode, is_open: bool) -> Self {
        Self { mode, is_open, is_paused: false, waits_for_level: false, next: None, title: None, cursor: None }
    }

    pub(super) fn pace(&mut self) -> Pace {
        match self.next.take() {
            Some(pace) => pace,
            None if self.is_editing() || self.waits_for_level => Pace::Edit,
            None if self.is_paused => Pace::Pause,
            None => Pace::Run,
        }
    }

    pub(super) fn is_editing(&self) -> bool {
        matches!(self.mode, Mode::Editing)
    }

    pub(super) fn is_playing(&self) -> bool {
        matches!(self.mode, Mode::Playing(_))
    }

    pub(super) fn is_running(&self) -> bool {
        !self.is_editing() && !self.is_paused
    }

    pub(super) fn shows_panels(&self) -> bool {
        self.is_open || !self.is_running()
    }

    pub(super) fn level_undo(&self) -> Option<&UndoStack> {
        if let Mode::Playing(level) = &self.mode { Some(&level.1) } else { None }
    }

    /// Gives the window the editor's title and a free cursor, or else the game's again. An editor that `is_idle` spares the GPU.
    pub(super) fn dress(&mut self, window: &mut Window, title: Option<String>, is_idle: bool) {
        match title {
            Some(title) => {
                let games = self.title.get_or_insert((std::mem::replace(&mut window.title, title), window.frame_limit));
                window.frame_limit = if is_idle { Some(IDLE_FRAMES) } else { games.1 };
            }
            None => self.title.take().into_iter().for_each(|it| (window.title, window.frame_limit) = it),
        }
        match self.shows_panels() {
            true => _ = self.cursor.get_or_insert(std::mem::replace(&mut window.cursor, Cursor::Free)),
            false => self.cursor.take().into_iter().for_each(|it| window.cursor = it),
        }
    }
}

impl Editor {
    pub(super) fn play(&mut self, scene: &mut Scene) {
        self.player.is_paused = false;
        if !self.player.is_editing() {
            return;
        }
        self.session.undo.commit(scene);
        self.level.keep_draft(scene, &mut self.session, true);
        match scene.checkpoint() {
            Ok(checkpoint) => {
                self.player.mode = Mode::Playing(Box::new((checkpoint, std::mem::take(&mut self.session.undo))));
                (self.player.is_open, self.player.next) = (false, Some(Pace::Restart));
                *scene.editor_view() = Default::default();
                self.view.play();
            }
            Err(why) => self.session.fail(format_args!("it cannot be played: {why}")),
        }
    }

    /// What was changed meanwhile, by the game or by hand, is dropped.
    pub(super) fn stop(&mut self, scene: &mut Scene) {
        let Mode::Playing(level) = &mut self.player.mode else { return };
        self.session.undo.commit(scene);
        if let Err(why) = scene.go_back(&mut level.0) {
            return self
                .session
                .fail(format_args!("the level cannot be restored: {why}. Its draft has what was unsaved"));
        }
        self.session.undo = std::mem::take(&mut level.1);
        (self.player.mode, self.player.is_paused, self.player.next) = (Mode::Editing, false, None);
        self.session.forget_index();
        self.view.stop();
    }
}
