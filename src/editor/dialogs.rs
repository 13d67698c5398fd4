//! The questions that keep work from being lost, and the choice of a file.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use egui::{Context, Event, Id, Key, Modal, ScrollArea, TextEdit, Ui};
use scoria_engine::Scene;
use scoria_engine::legion::Entity;

use super::actions::Action;
use super::panels::{FileKind, list};
use super::{Editor, session, theme};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    New,
    Open,
    SaveAs,
    Prefab,
}

pub(super) enum Dialog {
    /// Before an action that would lose it.
    Unsaved(Box<Action>),
    ChangedOnDisk,
    /// `is_older` than the file.
    Recover {
        written: SystemTime,
        is_older: bool,
    },
    Replace(PathBuf),
    Failed(String),
    File(Chooser),
}

pub(super) struct Chooser {
    purpose: Purpose,
    folder: PathBuf,
    /// None until it is listed.
    entries: Option<Vec<(PathBuf, FileKind)>>,
    name: String,
}

impl Dialog {
    pub(super) fn ask(purpose: Purpose, scene: &mut Scene, level: &Path, selected: &[Entity]) -> Self {
        let level = scene.assets().level_path(level);
        let name = match (purpose, selected) {
            (Purpose::SaveAs, _) => level.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            (Purpose::Prefab, [only]) => session::label(scene, *only).replace(['/', '\\'], " "),
            _ => String::new(),
        };
        Self::File(Chooser { purpose, folder: level.parent().unwrap_or(&level).to_owned(), entries: None, name })
    }
}

/// A key that is held must not answer the next question too.
fn enter_and_escape(ui: &Ui) -> [bool; 2] {
    let is_press = |event: &Event, wanted: Key| matches!(*event, Event::Key { key, pressed: true, repeat: false, .. } if key == wanted);
    [Key::Enter, Key::Escape].map(|key| ui.input(|it| it.events.iter().any(|it| is_press(it, key))))
}

/// The place of the button that was clicked. Enter is the first, and Escape the last if it `can_escape`.
fn question(ui: &mut Ui, heading: &str, text: &str, answers: &[&str], can_escape: bool) -> Option<usize> {
    ui.heading(heading);
    ui.label(text);
    ui.add_space(8.0);
    let clicked = ui.horizontal(|ui| answers.iter().map(|it| ui.button(*it).clicked()).collect::<Vec<bool>>()).inner;
    let [enter, escape] = enter_and_escape(ui);
    clicked.iter().position(|it| *it).or(enter.then_some(0)).or((escape && can_escape).then(|| answers.len() - 1))
}

impl Editor {
    pub(super) fn show_dialog(&mut self, context: &Context, scene: &mut Scene) {
        let Some(mut dialog) = self.dialog.take() else { return };
        let is_done = Modal::new(Id::unique("dialog")).show(context, |ui| {
            ui.set_width(380.0);
            self.answer(ui, &mut dialog, scene).is_some()
        });
        (!is_done.inner).then(|| self.dialog = Some(dialog));
    }

    /// None while it is open. It may leave another in its place.
    fn answer(&mut self, ui: &mut Ui, dialog: &mut Dialog, scene: &mut Scene) -> Option<()> {
        let (name, path) = (self.level.name(), self.level.path.clone());
        match dialog {
            Dialog::Unsaved(then) => {
                let text = format!("{name} has changes that are not saved.");
                let goes_on = match question(ui, "Save first?", &text, &["Save", "Discard them", "Cancel"], true)? {
                    0 if self.level.has_changed() => self.dialog.replace(Dialog::ChangedOnDisk).is_some(),
                    0 => self.save(&path, scene),
                    // They stay if the other cannot be opened.
                    1 if let Action::Open(other) = &**then => {
                        self.open(other, scene);
                        false
                    }
                    1 => {
                        self.level.give_up(&self.session.undo);
                        true
                    }
                    _ => false,
                };
                goes_on.then(|| self.session.request(Action::clone(then)));
            }
            Dialog::ChangedOnDisk => {
                let text = format!("Another program has changed {name}, which you have edited too.");
                let answers = ["Save mine as…", "Read it, and lose mine", "Keep mine"];
                match question(ui, "Changed on disk", &text, &answers, false)? {
                    0 => self.session.request(Action::Ask(Purpose::SaveAs)),
                    1 => self.session.request(Action::Reload),
                    _ => self.level.ignore_change(),
                }
            }
            Dialog::Recover { written, is_older } => {
                let minutes = written.elapsed().unwrap_or_default().as_secs() / 60;
                let age = if minutes < 120 { format!("{minutes} minutes") } else { format!("{} hours", minutes / 60) };
                let warning = if *is_older { " The file has been written since." } else { "" };
                let text = format!("An editor ended with changes to {name} that were not saved, {age} ago.{warning}");
                match question(ui, "Recover unsaved work?", &text, &["Recover", "Discard it"], false)? {
                    0 => match self.level.recover(scene) {
                        Ok(()) => self.begin_level(scene),
                        Err(why) => self.dialog = Some(Dialog::Failed(why.to_string())),
                    },
                    _ => self.level.discard_draft(),
                }
            }
            Dialog::Replace(path) => {
                let text = format!("{} exists already.", path.display());
                let replaces = question(ui, "Replace the file?", &text, &["Cancel", "Replace"], false)? == 1;
                replaces.then(|| self.session.request(Action::SaveAs(path.clone())));
            }
            Dialog::Failed(why) => _ = question(ui, "That failed", why, &["Close"], true)?,
            Dialog::File(chooser) => match (chooser.show(ui)?, chooser.purpose) {
                (None, _) => {}
                (Some(path), Purpose::New | Purpose::Open) => self.session.request(Action::Open(path)),
                (Some(path), Purpose::SaveAs) if path.exists() => self.dialog = Some(Dialog::Replace(path)),
                (Some(path), Purpose::SaveAs) => self.session.request(Action::SaveAs(path)),
                (Some(path), Purpose::Prefab) => self.session.request(Action::MakePrefab(path)),
            },
        }
        Some(())
    }
}

impl Chooser {
    /// Once it is answered: the file, unless it was cancelled.
    fn show(&mut self, ui: &mut Ui) -> Option<Option<PathBuf>> {
        let (heading, verb) = match self.purpose {
            Purpose::New => ("New level", "Create"),
            Purpose::Open => ("Open a level", "Open"),
            Purpose::SaveAs => ("Save the level as", "Save"),
            Purpose::Prefab => ("Make a prefab", "Create"),
        };
        ui.heading(heading);
        let mut next = ui
            .horizontal(|ui| {
                let up = ui.button("⮉").on_hover_text("Up").clicked();
                ui.add(egui::Label::new(self.folder.to_string_lossy()).truncate());
                self.folder.parent().filter(|_| up).map(Path::to_owned)
            })
            .inner;
        let mut is_chosen = false;
        ScrollArea::vertical().max_height(180.0).auto_shrink(false).show(ui, |ui| {
            let entries = self.entries.get_or_insert_with(|| list(&self.folder, ""));
            for (path, kind) in entries.iter().filter(|it| matches!(it.1, FileKind::Folder | FileKind::Scene)) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let row = ui.selectable_label(name == self.name, format!("{} {name}", kind.icon().0));
                match kind {
                    FileKind::Folder if row.clicked() => next = Some(path.clone()),
                    _ if row.clicked() => (self.name, is_chosen) = (name.into_owned(), row.double_clicked()),
                    _ => {}
                }
            }
        });
        let id = ui.scope_id().with("name");
        ui.memory(|it| it.focused().is_none()).then(|| theme::focus_all(ui, id, &self.name));
        ui.add(TextEdit::singleline(&mut self.name).id(id).hint_text("Name").desired_width(f32::INFINITY));
        next.into_iter().for_each(|it| (self.folder, self.entries) = (it, None));
        let mut path = self.folder.join(self.name.trim());
        (FileKind::of(&path) != Some(FileKind::Scene)).then(|| path.add_extension("scene.json"));
        let fault = match (self.purpose, path.exists()) {
            _ if self.name.trim().is_empty() => Some(""),
            (Purpose::Open, false) => Some("There is no such file"),
            (Purpose::New | Purpose::Prefab, true) => Some("There is a file of that name already"),
            _ => None,
        };
        let [enter, escape] = enter_and_escape(ui);
        let buttons = ui.horizontal(|ui| {
            let answers =
                [ui.add_enabled(fault.is_none(), egui::Button::new(verb)).clicked(), ui.button("Cancel").clicked()];
            ui.weak(fault.unwrap_or_default());
            answers
        });
        match buttons.inner {
            [yes, _] if (yes || enter || is_chosen) && fault.is_none() => Some(Some(path)),
            [_, no] => (no || escape).then_some(None),
        }
    }
}
