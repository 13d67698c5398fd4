//! Docked panels. There is a dock on each side of the view and one below it, and a tab can be dragged to any.

use egui::{Button, DragAndDrop, Frame, Margin, Panel, Sense, Stroke, StrokeKind, Ui};
use serde::{Deserialize, Serialize};

use super::theme;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Tab {
    Entities,
    History,
    Properties,
    Environment,
    Rendering,
    Assets,
    Log,
    Profiler,
}

/// Left, right and below.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Dock([Slot; 3]);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Slot {
    tabs: Vec<Tab>,
    /// None while it is folded.
    shown: Option<Tab>,
}

impl Default for Dock {
    fn default() -> Self {
        use Tab::{Assets, Entities, Environment, History, Log, Profiler, Properties, Rendering};
        let all = [vec![Entities, History], vec![Properties, Environment, Rendering], vec![Assets, Log, Profiler]];
        Self(all.map(|tabs| Slot { shown: Some(tabs[0]), tabs }))
    }
}

impl Dock {
    pub(super) fn shows(&self, tab: Tab) -> bool {
        self.0.iter().any(|it| it.shown == Some(tab))
    }

    pub(super) fn reveal(&mut self, tab: Tab) {
        self.0.iter_mut().filter(|it| it.tabs.contains(&tab)).for_each(|it| it.shown = Some(tab));
    }

    /// What is left of the `Ui` is the view's.
    pub(super) fn show(&mut self, ui: &mut Ui, mut contents: impl FnMut(&mut Ui, Tab)) {
        let (room, is_dragging) = (ui.available_size(), DragAndDrop::has_payload_of_type::<Tab>(ui.ctx()));
        let mut moved = None;
        for (index, slot) in self.0.iter_mut().enumerate().filter(|it| is_dragging || !it.1.tabs.is_empty()) {
            let panel = match index {
                0 => Panel::left("left dock").default_size(230.0).max_size(0.3 * room.x),
                1 => Panel::right("right dock").default_size(310.0).max_size(0.4 * room.x),
                _ if slot.shown.is_none() => Panel::bottom("folded dock"),
                _ => Panel::bottom("bottom dock").resizable(true).default_size(165.0).max_size(0.5 * room.y),
            };
            let area = panel.frame(Frame::new().fill(theme::PANEL)).show(ui, |ui| {
                Panel::top(("tabs", index))
                    .frame(Frame::new().fill(theme::BAR))
                    .show_separator_line(false)
                    .show(ui, |ui| slot.tabs(ui, index == 2));
                if let Some(tab) = slot.shown {
                    let margin = Frame::new().inner_margin(Margin::same(6));
                    egui::CentralPanel::no_frame()
                        .frame(margin)
                        .show(ui, |ui| ui.push_id(tab as u8, |ui| contents(ui, tab)));
                }
            });
            if area.response.dnd_hover_payload::<Tab>().is_some() {
                ui.ctx().debug_painter().rect_stroke(
                    area.response.rect,
                    2.0,
                    Stroke::new(2.0, theme::ACCENT),
                    StrokeKind::Inside,
                );
                moved = area.response.dnd_release_payload::<Tab>().map(|it| (*it, index));
            }
        }
        if let Some((tab, to)) = moved {
            for slot in &mut self.0 {
                slot.tabs.retain(|&it| it != tab);
                slot.shown = slot.shown.filter(|&it| it != tab).or(slot.tabs.first().copied());
            }
            self.0[to].tabs.push(tab);
            self.reveal(tab);
        }
    }
}

impl Slot {
    /// A click on the one that shows folds a dock that `folds`.
    fn tabs(&mut self, ui: &mut Ui, folds: bool) {
        ui.spacing_mut().item_spacing.x = 1.0;
        ui.horizontal(|ui| {
            for &tab in &self.tabs {
                let is_shown = self.shown == Some(tab);
                let button = Button::new(format!("{tab:?}")).fill(if is_shown { theme::PANEL } else { theme::BAR });
                let response =
                    ui.add(button.corner_radius(0).min_size([64.0, 24.0].into()).sense(Sense::click_and_drag()));
                is_shown.then(|| {
                    ui.painter().hline(response.rect.x_range(), response.rect.top() + 1.0, (2.0, theme::ACCENT))
                });
                response.dnd_set_drag_payload(tab);
                response.clicked().then(|| self.shown = (!is_shown || !folds).then_some(tab));
            }
        });
    }
}
