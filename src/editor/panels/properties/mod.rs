//! The components of the selection. With several selected, it shows those that they share, and an edit changes them all.

mod animation;
mod fields;
mod links;
mod material;
mod overrides;

use egui::collapsing_header::CollapsingState;
use egui::{Align, Button, Frame, Layout, Popup, PopupCloseBehavior, RichText, ScrollArea, TextEdit, Ui};
use fields::Fields;
use scoria_engine::legion::Entity;
use scoria_engine::{Environment, Fog, Name, ReflectedValue, Registry, Scene, Value};

use crate::editor::session::{self, Session};
use crate::editor::theme;

/// Of a larger selection, only the last so many say which components show.
const MOST_COMPARED: usize = 64;

/// They come by a drag.
const NOT_ADDED: [&str; 3] = ["Parent", "Model", "Prefab"];

#[derive(Default)]
pub(super) struct Properties {
    /// For a component to add.
    search: String,
    overrides: overrides::Overrides,
}

impl Properties {
    pub(super) fn show(&mut self, ui: &mut Ui, scene: &mut Scene, session: &mut Session) {
        let Some(entity) = session.selection.last().filter(|&it| scene.world.contains(it)) else {
            ui.weak("Select an entity, in the view or in the tree.");
            return;
        };
        heading(ui, entity, scene, session);
        let registry = scene.resources.get_or_default::<Registry>();
        let (own, (opaque, kept)) = (registry.components(&scene.world, entity), registry.opaque(&scene.world, entity));
        let (mut shared, absent): (Vec<&str>, Vec<&str>) =
            (own.clone(), registry.editable().filter(|it| !own.contains(it)).collect());
        for &other in session.selection.all().iter().rev().take(MOST_COMPARED).skip(1) {
            let theirs = registry.components(&scene.world, other);
            shared.retain(|it| theirs.contains(it));
        }
        drop(registry);
        // The heading and the tree have these.
        shared.retain(|it| !["Name", "Parent"].contains(it));
        for name in shared.iter().chain(&opaque) {
            let is_removed = section(ui, name, |ui| match opaque.contains(name) {
                true => _ = ui.weak("It has no fields to edit."),
                false => component(ui, name, entity, self.overrides.of(entity, name), scene, session),
            });
            let all = if is_removed { session.selection.all().to_vec() } else { continue };
            session.command(scene, &format!("Remove {}", short(name)), |edit| edit.remove(&all, name));
        }
        kept.iter().for_each(|it| _ = ui.weak(format!("{it} is a game's own. It is kept as it is.")));
        animation::controls(ui, scene, session, entity);
        ui.add_space(4.0);
        self.adder(ui, absent, scene, session);
        self.overrides.show(ui, entity, scene, session);
    }

    fn adder(&mut self, ui: &mut Ui, mut absent: Vec<&'static str>, scene: &mut Scene, session: &mut Session) {
        let button = ui.add_sized([ui.available_width(), 22.0], Button::new("✚ Add a component"));
        Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).width(220.0).show(|ui| {
            button.clicked().then(|| self.search.clear());
            ui.add(TextEdit::singleline(&mut self.search).hint_text("🔍 Search")).request_focus();
            absent
                .retain(|it| !NOT_ADDED.contains(it) && short(it).to_lowercase().contains(&self.search.to_lowercase()));
            absent.sort_by_key(|it| (!short(it).eq_ignore_ascii_case(&self.search), short(it)));
            let mut chosen = absent.first().copied().filter(|_| ui.input(|it| it.key_pressed(egui::Key::Enter)));
            ScrollArea::vertical().max_height(260.0).show(ui, |ui| {
                absent.iter().for_each(|it| {
                    _ = ui.button(format!("{}  {}", theme::icon(it).0, short(it))).clicked().then(|| chosen = Some(it))
                });
            });
            if let Some(name) = chosen {
                let all = session.selection.all().to_vec();
                session.command(scene, &format!("Add {}", short(name)), |edit| edit.add(&all, name));
                ui.close();
            }
        });
    }
}

fn short(name: &str) -> &str {
    name.trim_start_matches("scoria.")
}

fn heading(ui: &mut Ui, entity: Entity, scene: &mut Scene, session: &mut Session) {
    ui.horizontal(|ui| {
        let (glyph, tint) = session::icon(scene, entity);
        ui.label(RichText::new(glyph).color(tint).size(16.0));
        if let count @ 2.. = session.selection.all().len() {
            ui.strong(format!("{count} entities"));
            return;
        }
        let mut name = scene.get::<Name>(entity).map_or("", Name::as_str).to_owned();
        let field = TextEdit::singleline(&mut name).id_salt(entity).hint_text(session::label(scene, entity));
        if ui.add(field.desired_width(f32::INFINITY)).changed() {
            session.edit(scene, "Rename", |edit| edit.set([(entity, Name::new(name))]));
        }
    });
}

/// True if it is to be removed.
fn section(ui: &mut Ui, name: &str, body: impl FnOnce(&mut Ui)) -> bool {
    let mut state = CollapsingState::load_with_default_open(ui.ctx(), ui.scope_id().with(name), true);
    let header =
        Frame::new().fill(theme::HEADER).corner_radius(3).inner_margin(egui::Margin::symmetric(3, 1)).show(ui, |ui| {
            ui.horizontal(|ui| {
                state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon);
                let (glyph, tint) = theme::icon(name);
                ui.colored_label(tint, glyph);
                ui.add(egui::Label::new(RichText::new(short(name)).strong()).sense(egui::Sense::click()))
                    .clicked()
                    .then(|| state.toggle(ui));
                let remove = |ui: &mut Ui| {
                    ui.add(Button::new(RichText::new("✖").weak()).frame(false)).on_hover_text("Remove").clicked()
                };
                ui.with_layout(Layout::right_to_left(Align::Center), remove).inner
            })
        });
    state.show_body_unindented(ui, |ui| ui.push_id(name, body));
    header.inner.inner
}

/// `overridden` are the names of its fields that differ from their source.
fn component(
    ui: &mut Ui,
    name: &str,
    entity: Entity,
    overridden: Vec<String>,
    scene: &mut Scene,
    session: &mut Session,
) {
    let reflected = scene.resources.get_or_default::<Registry>().get(&scene.world, entity, name);
    let mut reflected = match reflected {
        Ok(it) => it,
        Err(why) => {
            ui.colored_label(ui.visuals().error_fg_color, why.to_string());
            return;
        }
    };
    if let Some(old) = edit_value(ui, &mut reflected, &overridden, scene, session) {
        let all = session.selection.all().to_vec();
        session
            .edit(scene, &format!("Change {}", short(name)), |edit| edit.set_fields(&all, name, &old, &mut reflected));
    }
}

/// What it was, if that has changed.
fn edit_value(
    ui: &mut Ui,
    reflected: &mut ReflectedValue,
    overridden: &[String],
    scene: &mut Scene,
    session: &mut Session,
) -> Option<Value> {
    let ReflectedValue { value, links, hints, described, .. } = reflected;
    let old = Value::clone(value);
    Fields { links, hints, described, overridden, scene, session }.show(ui, value).then_some(old)
}

pub(super) fn environment(ui: &mut Ui, scene: &mut Scene, session: &mut Session) {
    let Ok(mut reflected) = ReflectedValue::of::<Environment>(&scene.environment()) else { return };
    if edit_value(ui, &mut reflected, &[], scene, session).is_some() {
        session.edit(scene, "Change the environment", |edit| {
            reflected.fill_blanks()?;
            let (mut new, had_fog): (Environment, bool) = (reflected.read()?, edit.scene.environment().fog.is_some());
            new.fog = new.fog.map(|it| if had_fog { it } else { Fog::new([0.5, 0.6, 0.7], 0.01) });
            edit.set_environment(new)
        });
    }
}
