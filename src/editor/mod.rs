//! The editor. It changes a level only through the engine's [`UndoStack`](scoria_engine::UndoStack).
//!
//! The inspector is the same panels over a game that goes on running, with no level to go back to.

mod actions;
mod bake;
mod dialogs;
mod dock;
mod level;
mod menus;
mod panels;
mod play;
mod preferences;
mod presets;
mod session;
mod theme;
mod view;

use std::path::Path;
use std::time::{Duration, Instant};

use actions::Action;
use bake::Bake;
use dialogs::Dialog;
use egui::Ui;
use level::Level;
use panels::Panels;
use play::{Mode, Player};
use preferences::Preferences;
use scoria_engine::{Clipboard, Emitter, Scene};
use session::Session;
use view::View;

use crate::app::{App, Input, Key, Pace, Tool, Window};
use crate::gui::Gui;
use crate::render::{DeviceOptions, Renderer};

/// Without input, after which it draws fewer frames.
const IDLE: Duration = Duration::from_secs(5);

struct Editor {
    player: Player,
    level: Level,
    session: Session,
    view: View,
    panels: Panels,
    preferences: Preferences,
    dialog: Option<Dialog>,
    bake: Option<Bake>,
    clipboard: Option<Clipboard>,
    /// For the renderers that bake and draw thumbnails.
    device: DeviceOptions,
    /// Whether the user has agreed to close the window.
    may_close: bool,
    opened: Instant,
    last_input: Instant,
}

impl App {
    /// Adds the editor, for the level in `file`. F1 stops the game and opens that, and from then on
    /// goes from editing to playing and back. With `open`, the app starts in the editor.
    pub fn add_editor(&mut self, open: bool, file: impl AsRef<Path>) -> &mut Self {
        let mut editor = Editor::new(Player::new(Mode::Game, false), self, file.as_ref());
        open.then(|| editor.session.request(Action::ToggleEditing));
        editor.player.waits_for_level = open;
        self.tool = Some(Box::new(editor));
        self
    }

    /// Adds the inspector, which F1 opens and closes: the editor's panels over the running game. It saves the world as it is
    /// to `file`.
    pub fn add_inspector(&mut self, open: bool, file: &str) -> &mut Self {
        self.tool = Some(Box::new(Editor::new(Player::new(Mode::Inspecting, open), self, file.as_ref())));
        self
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        self.bake.take().into_iter().for_each(Bake::abandon);
    }
}

impl Tool for Editor {
    fn pace(&mut self) -> Pace {
        self.player.pace()
    }

    fn observe(&mut self, renderer: &mut Renderer) {
        let is_shown = self.player.shows_panels() && self.preferences.dock.shows(dock::Tab::Profiler);
        renderer.settings.time_passes |= is_shown;
        self.panels.profiler.add(is_shown.then(|| renderer.recent_stats().ok()).flatten());
    }

    fn show(&mut self, scene: &mut Scene) {
        let context = (**scene.resources.get_or_default::<Gui>()).clone();
        self.session.level.clone_from(&self.level.path);
        self.session.is_playing = self.player.is_playing();
        self.follow_keys(scene);
        if self.player.shows_panels() {
            self.session.follow(scene, self.player.is_running());
            theme::apply(&context, |context| context.root_ui(|ui| theme::within(ui, |ui| self.windows(ui, scene))));
        } else {
            *scene.editor_view() = Default::default();
            self.player
                .is_playing()
                .then(|| theme::apply(&context, |it| menus::floating(it, &self.player, &mut self.session)));
        }
        while let Some(action) = self.session.next_request() {
            self.perform(action, scene, &context);
        }
        let is_held = context.input(|it| it.pointer.any_down()) || context.egui_wants_keyboard_input();
        (is_held || context.input(|it| !it.raw.events.is_empty())).then(|| self.last_input = Instant::now());
        if self.session.undo.is_open() && !is_held && !self.view.is_busy() && self.bake.is_none() {
            self.session.undo.commit(scene);
        }
        scene.editor_view().preview_time = self.player.is_editing().then(|| self.opened.elapsed().as_secs_f64());
        self.guard_work(scene);
    }
}

impl Editor {
    fn new(player: Player, app: &mut App, file: &Path) -> Self {
        app.resources.get_or_default::<Gui>();
        let (session, view, panels, preferences) = Default::default();
        let (level, device) = (Level::unopened(file.to_owned()), app.device.clone());
        let (dialog, bake, clipboard, may_close) = Default::default();
        Self {
            player,
            level,
            session,
            view,
            panels,
            preferences,
            dialog,
            bake,
            clipboard,
            device,
            may_close,
            opened: Instant::now(),
            last_input: Instant::now(),
        }
    }

    /// The few that count while a game has the keyboard.
    fn follow_keys(&mut self, scene: &mut Scene) {
        let input = scene.resources.get_or_default::<Input>();
        let is_attached = self.player.shows_panels() || self.player.is_playing();
        let keys = [
            (Key::F1, Action::ToggleEditing, true),
            (Key::F7, Action::Pause, is_attached),
            (Key::F8, Action::Stop, is_attached),
        ];
        for (key, action, counts) in keys {
            (counts && input.pressed(key) && self.dialog.is_none() && self.bake.is_none())
                .then(|| self.session.request(action));
        }
        for path in input.dropped().iter().filter(|_| self.player.is_editing()) {
            self.session.request(Action::Place(path.clone(), None));
        }
    }

    fn windows(&mut self, ui: &mut Ui, scene: &mut Scene) {
        self.preferences.load_once();
        let is_free = self.dialog.is_none() && self.bake.is_none() && !self.view.is_busy();
        is_free.then(|| actions::follow_shortcuts(ui.ctx(), &mut self.session, self.player.is_running()));
        self.menus(ui, scene);
        let Self { panels, session, preferences, device, .. } = self;
        preferences.dock.show(ui, |ui, tab| panels.show(tab, ui, scene, session, device));
        match self.player.is_running() {
            true => self.view.watch(scene, &mut self.session),
            false => self.view.show(ui, scene, &mut self.session, &mut self.preferences.tools, is_free),
        }
        self.show_dialog(ui.ctx(), scene);
        self.bake = self.bake.take().and_then(|it| it.advance(ui.ctx(), scene, &mut self.session));
        self.preferences.save_if_changed();
    }

    /// Keeps a draft, watches the file, and asks before the window closes.
    fn guard_work(&mut self, scene: &mut Scene) {
        let is_closing = scene.resources.get::<Window>().is_some_and(|it| it.closing);
        (is_closing && self.player.is_playing()).then(|| self.stop(scene));
        if !self.player.is_playing() {
            self.level.keep_draft(scene, &mut self.session, is_closing);
        }
        if self.player.is_editing() && self.dialog.is_none() && self.bake.is_none() && self.level.has_changed_lately() {
            // Reading it again would end the history too.
            match self.is_unsaved() || self.session.undo.labels().0.next().is_some() {
                true => self.dialog = Some(Dialog::ChangedOnDisk),
                false => self.session.request(Action::Reload),
            }
        }
        let title = self.player.is_editing().then(|| self.level.title(self.is_unsaved()));
        let refuses = is_closing && !self.may_close && self.is_unsaved();
        let watches_particles = self.session.selection.last().is_some_and(|it| scene.get::<Emitter>(it).is_some());
        if let Some(mut window) = scene.resources.get_mut::<Window>() {
            self.player.dress(&mut window, title, self.last_input.elapsed() > IDLE && !watches_particles);
            window.closing &= !refuses;
        }
        if refuses {
            (self.dialog, self.player.is_open) = (Some(Dialog::Unsaved(Box::new(Action::Quit))), true);
        }
    }

    fn is_unsaved(&self) -> bool {
        self.level.is_unsaved(self.player.level_undo().unwrap_or(&self.session.undo))
    }
}
