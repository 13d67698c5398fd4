//! The menu bar, the buttons that play, and the status line.

use egui::{Align, Align2, Area, Button, Context, Frame, Id, Layout, Margin, MenuBar, Panel, RichText, Ui};
use scoria_engine::Scene;

use super::actions::Action;
use super::bake::BakeKind;
use super::dialogs::Purpose;
use super::dock::{Dock, Tab};
use super::play::Player;
use super::session::Session;
use super::{Editor, presets, theme};

pub(super) fn item(ui: &mut Ui, session: &mut Session, text: impl Into<RichText>, action: Action) {
    let keys = action.shortcut().map(|it| ui.ctx().format_shortcut(&it)).unwrap_or_default();
    ui.add(Button::new(text.into()).shortcut_text(keys)).clicked().then(|| session.request(action));
}

/// What can be done to the selection.
pub(super) fn selection_items(ui: &mut Ui, session: &mut Session) {
    let groups = [
        &[
            ("Cut", Action::Cut),
            ("Copy", Action::Copy),
            ("Paste", Action::Paste),
            ("Duplicate", Action::Duplicate),
            ("Delete", Action::Delete),
        ][..],
        &[
            ("Rename", Action::Rename),
            ("Group", Action::Group),
            ("Hide or show", Action::Hide),
            ("Make a prefab…", Action::Ask(Purpose::Prefab)),
        ],
        &[("Look at", Action::Frame), ("Move to the view's camera", Action::AlignToView)],
    ];
    for (index, group) in groups.into_iter().enumerate() {
        (index > 0).then(|| ui.separator());
        group.iter().for_each(|(text, action)| item(ui, session, *text, action.clone()));
    }
}

impl Editor {
    pub(super) fn menus(&mut self, ui: &mut Ui, scene: &mut Scene) {
        let bar = Frame::new().fill(theme::BAR).inner_margin(Margin::symmetric(6, 3));
        Panel::top("menus").frame(bar).show(ui, |ui| {
            MenuBar::new().ui(ui, |ui| {
                self.menu_buttons(ui);
                let name = if self.is_unsaved() {
                    RichText::new(self.level.name() + " (unsaved)").color(theme::ACCENT)
                } else {
                    RichText::new(self.level.name())
                };
                ui.add_space((0.5 * ui.max_rect().width() - 70.0 - ui.cursor().left()).max(8.0));
                play_buttons(ui, &self.player, &mut self.session);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.add(egui::Label::new(name).truncate()));
            });
        });
        Panel::bottom("status").frame(bar).show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.weak(format!("{} of {} selected", self.session.selection.all().len(), scene.world.len()));
                self.player
                    .is_playing()
                    .then(|| ui.colored_label(theme::ACCENT, "Playing: changes are dropped at Stop"));
                if let Some((text, is_error)) = &self.session.status {
                    let color = if *is_error { ui.visuals().error_fg_color } else { ui.visuals().text_color() };
                    let label =
                        egui::Label::new(RichText::new(text).color(color)).truncate().sense(egui::Sense::click());
                    let line = ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(label));
                    line.inner.clicked().then(|| self.preferences.dock.reveal(Tab::Log));
                }
            });
        });
    }

    fn menu_buttons(&mut self, ui: &mut Ui) {
        let session = &mut self.session;
        ui.menu_button("File", |ui| {
            item(ui, session, "New…", Action::Ask(Purpose::New));
            item(ui, session, "Open…", Action::Ask(Purpose::Open));
            ui.separator();
            item(ui, session, "Save", Action::Save);
            item(ui, session, "Save as…", Action::Ask(Purpose::SaveAs));
            ui.separator();
            item(ui, session, "Quit", Action::Quit);
        });
        ui.menu_button("Edit", |ui| {
            let steps = {
                let (mut done, mut undone) = session.undo.labels();
                [("Undo", done.next_back(), Action::Undo), ("Redo", undone.next(), Action::Redo)].map(
                    |(verb, label, action)| {
                        (label.is_some(), label.map_or(verb.into(), |it| format!("{verb}: {it}")), action)
                    },
                )
            };
            steps
                .into_iter()
                .for_each(|(is_on, text, action)| _ = ui.add_enabled_ui(is_on, |ui| item(ui, session, text, action)));
            ui.separator();
            selection_items(ui, session);
            ui.separator();
            item(ui, session, "Select all", Action::SelectAll);
            item(ui, session, "Select none", Action::Deselect);
        });
        ui.menu_button("Add", |ui| presets::menu(ui, session));
        ui.menu_button("Bake", |ui| {
            BakeKind::ALL.iter().for_each(|&it| item(ui, session, it.name(), Action::Bake(it)))
        });
        ui.menu_button("View", |ui| {
            self.preferences.tools.options(ui);
            ui.button("Reset the panels").clicked().then(|| self.preferences.dock = Dock::default());
        });
    }
}

fn play_buttons(ui: &mut Ui, player: &Player, session: &mut Session) {
    let all = [
        ("⏵", "Play", Action::Play, !player.is_running(), player.is_running()),
        ("⏸", "Pause", Action::Pause, !player.is_editing(), player.is_paused),
        ("⏭", "Step", Action::Step, !player.is_editing(), false),
        ("⏹", "Stop", Action::Stop, player.is_playing(), false),
    ];
    for (glyph, name, action, is_on, is_down) in all {
        let keys = action.shortcut().map(|it| ui.ctx().format_shortcut(&it)).unwrap_or_default();
        let button = Button::selectable(is_down, RichText::new(glyph).size(16.0)).min_size([28.0, 20.0].into());
        ui.add_enabled(is_on, button)
            .on_hover_text(format!("{name} ({keys})"))
            .clicked()
            .then(|| session.request(action));
    }
}

/// Over a game that has the whole window.
pub(super) fn floating(context: &Context, player: &Player, session: &mut Session) {
    Area::new(Id::unique("play buttons")).anchor(Align2::CENTER_TOP, [0.0, 0.0]).show(context, |ui| {
        let frame = Frame::new().fill(theme::BAR).inner_margin(3).corner_radius(3);
        frame.show(ui, |ui| ui.horizontal(|ui| play_buttons(ui, player, session)));
    });
}
