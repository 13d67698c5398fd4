//! All that menus, buttons and keys can ask for.

use std::path::{Path, PathBuf};

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};
use glam::Vec3;
use scoria_engine::legion::{Entity, IntoQuery, component};
use scoria_engine::{Name, Parent, Scene, Transform, Visibility};

use super::bake::{Bake, BakeKind};
use super::dialogs::{Dialog, Purpose};
use super::dock::Tab;
use super::play::Mode;
use super::session::{self, Session};
use super::{Editor, presets};
use crate::app::{Pace, Window};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    /// For a file's name.
    Ask(Purpose),
    Open(PathBuf),
    Reload,
    Save,
    SaveAs(PathBuf),
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    Delete,
    Rename,
    Group,
    Hide,
    SelectAll,
    Deselect,
    /// Has the view look at the selection.
    Frame,
    /// Puts the selection where the view's camera is.
    AlignToView,
    /// One of the presets, by its place.
    Add(usize),
    /// A file, at a point or else in the middle of the view.
    Place(PathBuf, Option<Vec3>),
    MakePrefab(PathBuf),
    Bake(BakeKind),
    ToggleEditing,
    Play,
    Pause,
    Step,
    Stop,
}

const SHIFTED: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Those with more modifiers come first. Of an action's, the first is the one that menus show.
const SHORTCUTS: [(Modifiers, Key, Action); 22] = [
    (SHIFTED, Key::S, Action::Ask(Purpose::SaveAs)),
    (SHIFTED, Key::Z, Action::Redo),
    (Modifiers::COMMAND, Key::Y, Action::Redo),
    (Modifiers::COMMAND, Key::Z, Action::Undo),
    (Modifiers::COMMAND, Key::S, Action::Save),
    (Modifiers::COMMAND, Key::N, Action::Ask(Purpose::New)),
    (Modifiers::COMMAND, Key::O, Action::Ask(Purpose::Open)),
    (Modifiers::COMMAND, Key::Q, Action::Quit),
    (Modifiers::COMMAND, Key::D, Action::Duplicate),
    (Modifiers::SHIFT, Key::D, Action::Duplicate),
    (Modifiers::COMMAND, Key::G, Action::Group),
    (Modifiers::COMMAND, Key::A, Action::SelectAll),
    (Modifiers::ALT, Key::A, Action::Deselect),
    (Modifiers::NONE, Key::Delete, Action::Delete),
    (Modifiers::NONE, Key::X, Action::Delete),
    (Modifiers::NONE, Key::F2, Action::Rename),
    (Modifiers::NONE, Key::H, Action::Hide),
    (Modifiers::NONE, Key::F, Action::Frame),
    (Modifiers::NONE, Key::Period, Action::Frame),
    (Modifiers::NONE, Key::F5, Action::Play),
    (Modifiers::NONE, Key::F10, Action::Step),
    (Modifiers::NONE, Key::Escape, Action::Deselect),
];

impl Action {
    pub(super) fn shortcut(&self) -> Option<KeyboardShortcut> {
        let (modifiers, key) = match self {
            Self::Cut => (Modifiers::COMMAND, Key::X),
            Self::Copy => (Modifiers::COMMAND, Key::C),
            Self::Paste => (Modifiers::COMMAND, Key::V),
            Self::Pause => (Modifiers::NONE, Key::F7),
            Self::Stop => (Modifiers::NONE, Key::F8),
            _ => SHORTCUTS.iter().find(|it| it.2 == *self).map(|it| (it.0, it.1))?,
        };
        Some(KeyboardShortcut::new(modifiers, key))
    }
}

/// A text field leaves only the saving keys, and a running game those with Ctrl.
pub(super) fn follow_shortcuts(context: &Context, session: &mut Session, is_running: bool) {
    let (is_typing, has_popup) = (context.egui_wants_keyboard_input(), egui::Popup::is_any_open(context));
    context.input_mut(|input| {
        let is_flying = input.pointer.secondary_down();
        input.events.retain(|event| {
            let action = match event {
                Event::Key { key, pressed: true, modifiers, .. } => {
                    let fits = |it: &&(Modifiers, Key, Action)| it.1 == *key && modifiers.matches_exact(it.0);
                    SHORTCUTS
                        .iter()
                        .find(fits)
                        .filter(|it| it.0.command || !(is_running || is_flying || has_popup))
                        .map(|it| it.2.clone())
                }
                Event::Cut => Some(Action::Cut),
                Event::Copy => Some(Action::Copy),
                Event::Paste(_) => Some(Action::Paste),
                _ => None,
            };
            action.filter(|it| !is_typing || *it == Action::Save).map(|it| session.request(it)).is_none()
        });
    });
}

impl Editor {
    pub(super) fn perform(&mut self, action: Action, scene: &mut Scene, context: &Context) {
        let (selected, is_unsaved) = (self.session.selection.all().to_vec(), self.is_unsaved());
        let session = &mut self.session;
        match action {
            Action::Ask(Purpose::SaveAs | Purpose::Prefab) | Action::Save if !session.may_write() => {}
            Action::Ask(Purpose::Prefab) if selected.is_empty() => session.fail("nothing is selected"),
            Action::Ask(purpose) => self.dialog = Some(Dialog::ask(purpose, scene, &self.level.path, &selected)),
            Action::Open(_) | Action::Quit if is_unsaved => {
                self.stop(scene);
                self.dialog = Some(Dialog::Unsaved(Box::new(action)));
            }
            Action::Open(path) => self.open(&path, scene),
            Action::Reload => self.reload(scene),
            Action::Save if self.level.has_changed() => self.dialog = Some(Dialog::ChangedOnDisk),
            Action::Save => _ = self.save(&self.level.path.clone(), scene),
            Action::SaveAs(path) => _ = self.save(&path, scene),
            Action::Quit => {
                self.may_close = true;
                scene.resources.get_mut::<Window>().iter_mut().for_each(|it| it.close());
            }
            Action::Undo => session.undo.undo(scene).err().into_iter().for_each(|why| session.fail(why)),
            Action::Redo => session.undo.redo(scene).err().into_iter().for_each(|why| session.fail(why)),
            Action::Cut | Action::Copy | Action::Duplicate | Action::Delete | Action::Group | Action::Hide
                if selected.is_empty() => {}
            Action::Cut | Action::Copy => match scene.copy(&selected) {
                Ok(copied) => {
                    // The window system reports a paste only if its own clipboard has something.
                    context.copy_text(session::label(scene, selected[0]));
                    self.clipboard = Some(copied);
                    (action == Action::Cut).then(|| session.request(Action::Delete));
                }
                Err(why) => session.fail(why),
            },
            Action::Paste => {
                let pasted =
                    self.clipboard.as_ref().and_then(|it| session.command(scene, "Paste", |edit| edit.paste(it)));
                pasted.into_iter().for_each(|it| session.selection.replace(it));
            }
            Action::Duplicate => {
                let copies = session
                    .command(scene, "Duplicate", |edit| edit.scene.copy(&selected).and_then(|it| edit.paste(&it)));
                copies.into_iter().for_each(|it| session.selection.replace(it));
            }
            Action::Delete => _ = session.command(scene, "Delete", |edit| edit.despawn(&selected)),
            Action::Rename => {
                self.preferences.dock.reveal(Tab::Entities);
                self.panels.tree.rename(scene, session);
            }
            Action::Group => group(scene, session, &selected),
            Action::Hide => toggle_visibility(scene, session, &selected),
            Action::SelectAll => {
                session.selection.replace(Entity::query().filter(!component::<Parent>()).iter(&scene.world).copied())
            }
            Action::Deselect => session.selection.replace([]),
            Action::Frame => self.view.frame(scene, &selected),
            Action::AlignToView => self.view.align(scene, session),
            Action::Add(preset) => presets::add(preset, self.view.middle(scene), scene, session),
            Action::Place(path, at) => {
                presets::place(&path, at.unwrap_or_else(|| self.view.middle(scene)), scene, session)
            }
            Action::MakePrefab(path) => {
                let owner = session.command(scene, "Make a prefab", |edit| edit.make_prefab(&selected, &path));
                owner.into_iter().for_each(|it| session.selection.replace([it]));
            }
            Action::Bake(kind) => self.bake = Bake::start(kind, scene, session, &self.device),
            Action::ToggleEditing => match self.player.mode {
                Mode::Game => self.open(&self.level.path.clone(), scene),
                Mode::Inspecting => (self.player.is_open, self.player.is_paused) = (!self.player.shows_panels(), false),
                Mode::Editing => self.play(scene),
                Mode::Playing(_) => self.stop(scene),
            },
            Action::Play => self.play(scene),
            Action::Pause | Action::Step if self.player.is_editing() => {}
            Action::Pause | Action::Step => {
                self.player.is_running().then(|| self.view.take_over(scene));
                self.player.is_paused = action == Action::Step || !self.player.is_paused;
                self.player.next = (action == Action::Step).then_some(Pace::Step);
            }
            Action::Stop => self.stop(scene),
        }
    }

    /// An inspector stays one.
    pub(super) fn open(&mut self, path: &Path, scene: &mut Scene) {
        self.stop(scene);
        match self.level.open(path, scene) {
            Ok(()) => {
                matches!(self.player.mode, Mode::Game).then(|| self.player.mode = Mode::Editing);
                self.begin_level(scene);
                self.view.take_over_when_loaded();
                self.dialog = self.level.left_draft().map(|(written, is_older)| Dialog::Recover { written, is_older });
            }
            Err(why) => self.session.fail(why),
        }
        self.player.waits_for_level = false;
    }

    fn reload(&mut self, scene: &mut Scene) {
        match self.level.open(&self.level.path.clone(), scene) {
            Ok(()) => {
                self.begin_level(scene);
                self.session.say(format_args!("{} has changed, and was read again", self.level.name()));
            }
            Err(why) => {
                self.level.ignore_change();
                self.session.fail(why);
            }
        }
    }

    pub(super) fn begin_level(&mut self, scene: &mut Scene) {
        self.session.undo.follow(scene);
        self.session.selection.replace([]);
    }

    /// False if it failed.
    pub(super) fn save(&mut self, path: &Path, scene: &mut Scene) -> bool {
        self.panels.tree.finish_renaming(scene, &mut self.session);
        match self.level.save(path, scene, &mut self.session.undo) {
            Ok(()) => self.session.say(format_args!("Saved {}", self.level.path.display())),
            Err(why) => {
                self.session.fail(&why);
                self.dialog = Some(Dialog::Failed(why.to_string()));
                return false;
            }
        }
        true
    }
}

/// Under a new entity in their middle.
fn group(scene: &mut Scene, session: &mut Session, entities: &[Entity]) {
    let tops = scene.tops(entities);
    let places = tops.iter().filter_map(|&it| scene.hierarchy().world_transform(it));
    let middle = places.map(|it| Vec3::from(it.translation)).sum::<Vec3>() / tops.len().max(1) as f32;
    let parent = tops.first().and_then(|&it| scene.get::<Parent>(it)).map(|it| it.0);
    let group = session.command(scene, "Group", |edit| {
        let group = edit.spawn((Name::new("Group"), Transform::from_translation(middle)));
        edit.reparent(&[group], parent)?;
        edit.reparent(&tops, Some(group)).map(|()| group)
    });
    group.into_iter().for_each(|it| session.selection.replace([it]));
}

pub(super) fn toggle_visibility(scene: &mut Scene, session: &mut Session, entities: &[Entity]) {
    match entities.iter().all(|&it| scene.get::<Visibility>(it) == Some(&Visibility::Hidden)) {
        true => session.command(scene, "Show", |edit| edit.remove(entities, "Visibility")),
        false => session.command(scene, "Hide", |edit| edit.set(entities.iter().map(|&it| (it, Visibility::Hidden)))),
    };
}
