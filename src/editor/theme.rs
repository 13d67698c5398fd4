//! Colours, spacing, icons, and how text fields behave.

use std::sync::Arc;

use egui::text::{CCursor, CCursorRange};
use egui::text_edit::TextEditState;
use egui::{Color32, Context, CornerRadius, Id, Stroke, Style, Ui, Visuals, vec2};

pub(super) const ACCENT: Color32 = Color32::from_rgb(255, 150, 60);
pub(super) const BAR: Color32 = Color32::from_rgb(28, 30, 36);
pub(super) const PANEL: Color32 = Color32::from_rgb(40, 43, 51);
pub(super) const HEADER: Color32 = Color32::from_rgb(52, 56, 66);
/// Of X, Y and Z.
pub(super) const AXES: [Color32; 3] =
    [Color32::from_rgb(245, 75, 95), Color32::from_rgb(135, 215, 45), Color32::from_rgb(60, 150, 250)];
/// Of what a model or a prefab has placed.
pub(super) const MEMBER: Color32 = Color32::from_rgb(140, 175, 225);

/// A glyph, and its colour.
pub(super) type Icon = (&'static str, Color32);

/// For a component's name.
pub(super) fn icon(name: &str) -> Icon {
    let [gold, green, violet] =
        [[255, 215, 110], [130, 220, 150], [200, 160, 255]].map(|[r, g, b]| Color32::from_rgb(r, g, b));
    match name.trim_start_matches("scoria.") {
        "Light" | "Cookie" => ("💡", gold),
        "Camera" | "Effects" | "Viewport" => ("🎥", violet),
        "MeshInstance" => ("▣", Color32::from_rgb(250, 135, 135)),
        "Model" => ("📦", MEMBER),
        "Prefab" | "StreamedPrefab" => ("🎬", MEMBER),
        "Terrain" => ("🌄", green),
        "Scatter" => ("🌲", green),
        "Water" => ("🌊", MEMBER),
        "Emitter" | "Trail" => ("🔥", ACCENT),
        "FogVolume" => ("☁", Color32::LIGHT_GRAY),
        "Decal" | "Sprite" => ("🖼", violet),
        "Text" => ("🔤", violet),
        "Collider" | "RigidBody" => ("⊞", green),
        "CharacterController" | "Ragdoll" | "NavAgent" => ("🏃", green),
        "Joint" | "NavLink" => ("🔗", green),
        "NavSurface" => ("🗺", green),
        "AudioSource" | "AudioListener" | "AudioBus" => ("🔊", Color32::from_rgb(110, 220, 230)),
        "Transform" => ("⌖", Color32::from_rgb(250, 135, 135)),
        "" => ("○", Color32::GRAY),
        _ => ("⚙", Color32::LIGHT_GRAY),
    }
}

/// The game's own style is put back afterwards.
pub(super) fn apply(context: &Context, show: impl FnOnce(&Context)) {
    let games = context.global_style();
    context.set_global_style(style());
    show(context);
    context.set_global_style(games);
}

/// Likewise for a `Ui` that was made before that.
pub(super) fn within(ui: &mut Ui, show: impl FnOnce(&mut Ui)) {
    let games = ui.style().clone();
    ui.reset_style();
    show(ui);
    ui.set_style(games);
}

fn style() -> Arc<Style> {
    let mut style = Style { visuals: Visuals::dark(), ..Style::default() };
    (style.spacing.item_spacing, style.spacing.button_padding) = (vec2(6.0, 4.0), vec2(6.0, 2.0));
    (style.spacing.interact_size.y, style.spacing.indent, style.interaction.selectable_labels) = (20.0, 14.0, false);
    // A scroll bar then covers nothing.
    style.spacing.scroll.floating_allocated_width = style.spacing.scroll.bar_width;
    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill, visuals.faint_bg_color) = (PANEL, PANEL, HEADER);
    (visuals.extreme_bg_color, visuals.error_fg_color) =
        (Color32::from_rgb(24, 26, 31), Color32::from_rgb(255, 110, 110));
    (visuals.selection.bg_fill, visuals.selection.stroke) =
        (Color32::from_rgb(58, 90, 140), Stroke::new(1.0, Color32::WHITE));
    let widgets = &mut visuals.widgets;
    (widgets.noninteractive.bg_stroke.color, widgets.noninteractive.fg_stroke.color) = (BAR, Color32::from_gray(200));
    for (state, fill, text) in [
        (&mut widgets.inactive, 58, 220),
        (&mut widgets.hovered, 76, 250),
        (&mut widgets.active, 88, 255),
        (&mut widgets.open, 58, 235),
    ] {
        let fill = Color32::from_rgb(fill, fill + 4, fill + 15);
        (state.bg_fill, state.weak_bg_fill, state.fg_stroke.color) = (fill, fill, Color32::from_gray(text));
        (state.corner_radius, state.expansion) = (CornerRadius::same(3), 0.0);
    }
    style.into()
}

/// Gives a text field the focus, with all its text selected.
pub(super) fn focus_all(ui: &Ui, id: Id, text: &str) {
    let mut state = TextEditState::default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
    state.store(ui.ctx(), id);
    ui.memory_mut(|it| it.request_focus(id));
}
