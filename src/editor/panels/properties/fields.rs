//! Edits any component as its tree of values, so a game's own need no code here. Where a new value is needed, as in another
//! variant, it puts a [`blank`].

use egui::collapsing_header::CollapsingState;
use egui::{
    Align, Button, Color32, ComboBox, DragValue, Event, Key, Label, Layout, Response, RichText, TextEdit, Ui, vec2,
};
use glam::{EulerRot, Quat, Vec3};
use scoria_engine::{FieldInfo, Hint, Links, Scene, Value, blank};

use super::{links, material};
use crate::editor::session::Session;
use crate::editor::theme;

/// Of a longer list, only this many items show.
const MOST_ITEMS: usize = 64;

pub(super) struct Fields<'a> {
    pub(super) links: &'a mut Links,
    pub(super) hints: &'a [(usize, Hint)],
    pub(super) described: &'a [FieldInfo],
    pub(super) overridden: &'a [String],
    pub(super) scene: &'a mut Scene,
    pub(super) session: &'a mut Session,
}

/// A label, and beside it a value that takes the rest of the line.
pub(super) fn line<R>(ui: &mut Ui, label: impl FnOnce(&mut Ui), value: impl FnOnce(&mut Ui) -> R) -> R {
    let width = (ui.available_width() - (0.62 * ui.clip_rect().width()).min(260.0)).max(40.0);
    let contents = |ui: &mut Ui| {
        ui.allocate_ui_with_layout(vec2(width, 20.0), Layout::left_to_right(Align::Center), |ui| {
            ui.set_width(width);
            label(ui);
        });
        ui.spacing_mut().item_spacing.x = 3.0;
        value(ui)
    };
    ui.horizontal(contents).inner
}

fn is_short(items: &[Value]) -> bool {
    (1..=4).contains(&items.len()) && (items.iter().all(Value::is_number) || items.iter().all(Value::is_bool))
}

impl Fields<'_> {
    /// True if it changed.
    pub(super) fn show(&mut self, ui: &mut Ui, value: &mut Value) -> bool {
        match value {
            Value::Nil => false,
            _ if value.is_map() && !links::is_link(value) && self.variants(value).is_none() => self.entries(ui, value),
            _ => self.row(ui, "value", value),
        }
    }

    fn hints(&self, value: &Value) -> Vec<Hint> {
        let address = std::ptr::from_ref(value).addr();
        self.hints.iter().filter(move |it| it.0 == address).map(|it| it.1).collect()
    }

    fn variants(&self, value: &Value) -> Option<&'static [&'static str]> {
        self.hints(value).into_iter().find_map(|it| if let Hint::Variants(all) = it { Some(all) } else { None })
    }

    fn entries(&mut self, ui: &mut Ui, value: &mut Value) -> bool {
        match value {
            Value::Map(entries) => entries.iter_mut().take(4 * MOST_ITEMS).fold(false, |changed, (key, value)| {
                changed | self.row(ui, &key.as_str().map_or(key.to_string(), String::from), value)
            }),
            Value::Array(items) => items
                .iter_mut()
                .take(MOST_ITEMS)
                .enumerate()
                .fold(false, |changed, (index, value)| changed | self.row(ui, &index.to_string(), value)),
            _ => false,
        }
    }

    pub(super) fn row(&mut self, ui: &mut Ui, key: &str, value: &mut Value) -> bool {
        let (is_enum, material) = (self.variants(value).is_some(), self.links.material_in(value).cloned());
        let is_nested = match &*value {
            Value::Array(items) => !is_short(items),
            Value::Map(_) => material.is_some() || !links::is_link(value),
            _ => false,
        };
        let mut text = key.replace('_', " ");
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        let text = if self.overridden.iter().any(|it| it == key) {
            RichText::new(text).color(theme::ACCENT)
        } else {
            RichText::new(text)
        };
        let mut state =
            CollapsingState::load_with_default_open(ui.ctx(), ui.scope_id().with(key), is_enum || material.is_some());
        ui.push_id(key, |ui| {
            let label = |ui: &mut Ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                if is_nested && !is_enum {
                    _ = state.show_toggle_button(ui, egui::collapsing_header::paint_default_icon)
                } else {
                    ui.add_space(ui.spacing().indent)
                }
                ui.add(Label::new(text).truncate());
            };
            let changed = line(ui, label, |ui| self.inline(ui, key, value));
            if changed || !is_nested || !state.is_open() {
                state.store(ui.ctx());
                return changed;
            }
            state.store(ui.ctx());
            let body = ui.indent("body", |ui| match (material, value) {
                (Some(material), _) => {
                    material::show(ui, &material, self.scene, self.session);
                    false
                }
                (_, Value::Map(entries)) if is_enum => entries.iter_mut().any(|it| self.show(ui, &mut it.1)),
                (_, other) => self.entries(ui, other),
            });
            body.inner
        })
        .inner
    }

    fn inline(&mut self, ui: &mut Ui, key: &str, value: &mut Value) -> bool {
        let hints = self.hints(value);
        if hints.contains(&Hint::Optional) && ui.checkbox(&mut !value.is_nil(), "").changed() {
            *value = if value.is_nil() { blank() } else { Value::Nil };
            return true;
        }
        let new = match (self.variants(value), &mut *value) {
            (Some(all), value) => variant(ui, all, value),
            (_, value) if links::is_link(value) => links::show(ui, key, value, self.links, self.scene, self.session),
            (_, Value::Array(items)) if is_short(items) => {
                let info = self.described.iter().find(|it| it.name == key);
                return if hints.contains(&Hint::Named("Quat")) {
                    angles(ui, items)
                } else {
                    vector(ui, key, items, info)
                };
            }
            (_, Value::Array(items)) => return length(ui, items),
            (_, Value::String(text)) => {
                let mut edited = text.as_str().unwrap_or_default().to_owned();
                ui.add(TextEdit::singleline(&mut edited).desired_width(f32::INFINITY)).changed().then(|| edited.into())
            }
            (_, other) => {
                return scalar(ui, other, ui.available_width(), self.described.iter().find(|it| it.name == key));
            }
        };
        new.map(|it| *value = it).is_some()
    }
}

fn variant(ui: &mut Ui, all: &[&str], value: &Value) -> Option<Value> {
    let now = value.as_str().or_else(|| value.as_map()?.first()?.0.as_str()).unwrap_or_default();
    let mut chosen = now;
    ComboBox::from_id_salt("variant").width(ui.available_width() - 1.0).selected_text(now).show_ui(ui, |ui| {
        all.iter().for_each(|&it| _ = ui.selectable_value(&mut chosen, it, it));
    });
    (chosen != now).then(|| Value::Map(vec![(chosen.into(), blank())]))
}

/// A list of a fixed length refuses another, with the reason.
fn length(ui: &mut Ui, items: &mut Vec<Value>) -> bool {
    ui.weak(format!("{} items", items.len()));
    let (more, fewer) =
        (ui.small_button("+").clicked(), ui.add_enabled(!items.is_empty(), Button::new("−").small()).clicked());
    more.then(|| items.push(items.last().cloned().unwrap_or_else(blank)));
    fewer.then(|| items.pop());
    more || fewer
}

fn share(ui: &Ui, count: usize) -> f32 {
    (ui.available_width() + ui.spacing().item_spacing.x) / count as f32 - ui.spacing().item_spacing.x
}

fn stripe(ui: &Ui, axis: usize) {
    let (right, top) = (ui.cursor().left(), ui.max_rect().center().y - 8.0);
    ui.painter().vline(right - 1.0, top..=top + 16.0, (2.0, *theme::AXES.get(axis).unwrap_or(&Color32::GRAY)));
}

/// In degrees, about X, Y and Z.
fn angles(ui: &mut Ui, items: &mut Vec<Value>) -> bool {
    let rotation =
        Quat::from_array(std::array::from_fn(|it| items.get(it).and_then(Value::as_f64).unwrap_or(0.0) as f32));
    let of = |[x, y, z]: [f32; 3]| Quat::from_euler(EulerRot::YXZ, y.to_radians(), x.to_radians(), z.to_radians());
    let (yaw, pitch, roll) = rotation.normalize().to_euler(EulerRot::YXZ);
    // Those that were typed stay, though a pitch past a right angle would read back as other ones.
    let typed = ui.data(|it| it.get_temp::<[f32; 3]>(ui.scope_id())).filter(|it| of(*it) == rotation);
    let (mut angles, width, mut changed) = (
        typed.unwrap_or([pitch, yaw, roll].map(|it| (it.to_degrees() * 100.0).round() / 100.0 + 0.0)),
        share(ui, 3),
        false,
    );
    for (axis, angle) in angles.iter_mut().enumerate() {
        stripe(ui, axis);
        changed |= is_entered(
            ui.add_sized([width, 20.0], DragValue::new(angle).speed(0.5).max_decimals(1).suffix("°").clip_text(true)),
        ) && angle.is_finite();
    }
    if changed {
        ui.data_mut(|it| it.insert_temp(ui.scope_id(), angles));
        *items = of(angles).to_array().map(Value::F32).into();
    }
    changed
}

fn vector(ui: &mut Ui, key: &str, items: &mut [Value], info: Option<&FieldInfo>) -> bool {
    let is_color = key.ends_with("color") || ["emissive", "albedo", "ambient"].contains(&key);
    if let ([Value::F32(r), Value::F32(g), Value::F32(b), alpha @ ..], true) = (&mut *items, is_color) {
        let old = r.max(*g).max(*b).max(1.0);
        let (mut hue, mut peak, width) = ([*r, *g, *b].map(|it| it / old), old, share(ui, 2 + alpha.len()));
        ui.spacing_mut().interact_size.x = width;
        let is_picked = ui.color_edit_button_rgb(&mut hue).changed();
        let drag = DragValue::new(&mut peak).speed(0.02 * old).range(1.0..=1e6).prefix("× ").clip_text(true);
        let changed = is_picked | ui.add_sized([width, 20.0], drag).changed();
        changed.then(|| [*r, *g, *b] = (Vec3::from(hue) * peak).to_array());
        return alpha.iter_mut().fold(changed, |changed, it| changed | scalar(ui, it, width, info));
    }
    let (width, has_axes) = (share(ui, items.len()), items.len() == 3);
    items.iter_mut().enumerate().fold(false, |changed, (axis, it)| {
        has_axes.then(|| stripe(ui, axis));
        changed | scalar(ui, it, width, info)
    })
}

fn scalar(ui: &mut Ui, value: &mut Value, width: f32, info: Option<&FieldInfo>) -> bool {
    if let Value::Boolean(flag) = value {
        return ui.checkbox(flag, "").changed();
    }
    let Some(mut number) = value.as_f64() else { return false };
    let speed = if number.is_finite() { (0.005 * number.abs()).max(0.01) } else { 0.0 };
    let is_whole = matches!(value, Value::Integer(_));
    let mut drag = DragValue::new(&mut number)
        .speed(if is_whole { speed.max(0.1) } else { speed })
        .max_decimals(if is_whole { 0 } else { 3 })
        .clip_text(true);
    if let Some(FieldInfo { range, unit, .. }) = info {
        drag = drag.range(range.clone()).clamp_existing_to_range(false).suffix(format!(" {unit}").trim_end());
    }
    let changed = is_entered(ui.add_sized([width, 20.0], drag)) && !number.is_nan();
    changed.then(|| *value = if is_whole { Value::from(number.round() as i64) } else { Value::F64(number) }).is_some()
}

/// Of a `DragValue`. A number that is typed counts even if it is the old one, since others of the selection may differ. One
/// that is only clicked does not, though egui then gives it back rounded.
fn is_entered(field: Response) -> bool {
    let edits = |event: &Event| match event {
        Event::Key { key, .. } => [Key::Backspace, Key::Delete, Key::ArrowUp, Key::ArrowDown].contains(key),
        other => matches!(other, Event::Text(_) | Event::Paste(_)),
    };
    let is_typed = (field.has_focus() || field.lost_focus()) && field.ctx.input(|it| it.raw.events.iter().any(edits));
    let was_typed = field.ctx.data_mut(|it| it.remove_temp::<bool>(field.id.with("typed"))) == Some(true) || is_typed;
    (was_typed && field.has_focus()).then(|| field.ctx.data_mut(|it| it.insert_temp(field.id.with("typed"), true)));
    let is_confirmed = field.lost_focus() && field.ctx.input(|it| it.key_pressed(Key::Enter));
    (field.changed() && (was_typed || field.dragged())) || (was_typed && is_confirmed)
}
