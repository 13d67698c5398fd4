//! What the docks show.

mod browser;
mod files;
mod profiler;
mod properties;
mod thumbnails;
mod tree;

use egui::{RichText, ScrollArea, Ui};
pub(super) use files::{FileKind, list};
use scoria_engine::Scene;

use super::actions::Action;
use super::dock::Tab;
use super::session::Session;
use crate::logging;
use crate::render::{DeviceOptions, RenderSettings};

#[derive(Default)]
pub(super) struct Panels {
    pub(super) tree: tree::Tree,
    properties: properties::Properties,
    browser: browser::Browser,
    pub(super) profiler: profiler::History,
}

impl Panels {
    pub(super) fn show(
        &mut self,
        tab: Tab,
        ui: &mut Ui,
        scene: &mut Scene,
        session: &mut Session,
        device: &DeviceOptions,
    ) {
        let scrolled = ScrollArea::vertical().auto_shrink(false);
        match tab {
            Tab::Entities => self.tree.show(ui, scene, session),
            Tab::History => history(ui, session),
            Tab::Properties => _ = scrolled.show(ui, |ui| self.properties.show(ui, scene, session)),
            Tab::Environment => _ = scrolled.show(ui, |ui| properties::environment(ui, scene, session)),
            Tab::Rendering => {
                scrolled.show(ui, |ui| {
                    profiler::settings(ui, &mut scene.resources.get_mut_or_default::<RenderSettings>());
                    scene
                        .debug_draw()
                        .switches()
                        .for_each(|(name, is_on)| _ = ui.checkbox(is_on, format!("Draw {name}")));
                });
            }
            Tab::Assets => self.browser.show(ui, scene, session, device),
            Tab::Log => log(ui),
            Tab::Profiler => _ = scrolled.show(ui, |ui| self.profiler.show(ui)),
        }
    }
}

/// A click on a step undoes or redoes up to it.
fn history(ui: &mut Ui, session: &mut Session) {
    let (done, undone) = session.undo.labels();
    let mut all: Vec<&str> = ["As it was opened"].into_iter().chain(done).collect();
    let (now, mut wanted) = (all.len() - 1, None);
    all.extend(undone);
    let area = ScrollArea::vertical().auto_shrink(false).stick_to_bottom(true);
    area.show_rows(ui, ui.spacing().interact_size.y, all.len(), |ui, shown| {
        for index in shown {
            let text = if index > now { RichText::new(all[index]).weak() } else { RichText::new(all[index]) };
            ui.selectable_label(index == now, text).clicked().then(|| wanted = Some(index));
        }
    });
    let wanted = wanted.unwrap_or(now);
    (wanted..now).for_each(|_| session.request(Action::Undo));
    (now..wanted).for_each(|_| session.request(Action::Redo));
}

fn log(ui: &mut Ui) {
    let lines = logging::recent();
    lines.is_empty().then(|| ui.weak("Warnings and errors show here."));
    ScrollArea::vertical().auto_shrink(false).stick_to_bottom(true).show(ui, |ui| {
        for (level, text) in lines {
            let color = match level {
                log::Level::Error => ui.visuals().error_fg_color,
                log::Level::Warn => ui.visuals().warn_fg_color,
                _ => ui.visuals().text_color(),
            };
            ui.add(egui::Label::new(RichText::new(text).color(color)).selectable(true));
        }
    });
}
