//! The bar over the view, and the keys that choose a tool.

use egui::{DragValue, Frame, Key, Margin, Panel, Ui};
use scoria_engine::Scene;
use serde::{Deserialize, Serialize};

use super::brush::Brush;
use super::camera::Orbiter;
use super::drag::Kind;
use crate::editor::session::Session;
use crate::editor::theme;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Tool {
    Select,
    #[default]
    Move,
    Rotate,
    Scale,
    Brush,
}

impl Tool {
    pub(super) fn kind(self) -> Option<Kind> {
        match self {
            Self::Move => Some(Kind::Move),
            Self::Rotate => Some(Kind::Rotate),
            Self::Scale => Some(Kind::Scale),
            Self::Select | Self::Brush => None,
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Tools {
    #[serde(skip)]
    pub(super) tool: Tool,
    /// Whether handles follow the selection's own axes.
    pub(super) is_local: bool,
    pub(super) snaps: bool,
    /// Of the snapping: metres, and degrees.
    pub(super) step: f32,
    pub(super) angle: f32,
    pub(super) snaps_to_surfaces: bool,
    pub(super) grid: bool,
    /// R is the one key on which Blender and Godot differ.
    r_rotates: bool,
    pub(super) brush: Brush,
}

impl Default for Tools {
    fn default() -> Self {
        let (tool, is_local, snaps, snaps_to_surfaces, r_rotates, brush) = Default::default();
        Self { tool, is_local, snaps, step: 0.5, angle: 15.0, snaps_to_surfaces, grid: true, r_rotates, brush }
    }
}

impl Tools {
    pub(crate) fn options(&mut self, ui: &mut Ui) {
        ui.checkbox(&mut self.grid, "Grid");
        ui.checkbox(&mut self.r_rotates, "R rotates, as in Blender");
    }

    pub(super) fn bar(&mut self, ui: &mut Ui, camera: &mut Orbiter, scene: &Scene, session: &Session) {
        let frame = Frame::new().fill(theme::PANEL).inner_margin(Margin::symmetric(6, 2));
        Panel::top("tools").frame(frame).show(ui, |ui| {
            egui::ScrollArea::horizontal().show(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                ui.horizontal(|ui| self.buttons(ui, camera, scene, session));
            });
        });
    }

    fn buttons(&mut self, ui: &mut Ui, camera: &mut Orbiter, scene: &Scene, session: &Session) {
        let all = [
            (Tool::Select, "Select", "Q"),
            (Tool::Move, "Move", "W. Or G, and move the pointer"),
            (Tool::Rotate, "Rotate", "E. Or G and then R, and move the pointer"),
            (Tool::Scale, "Scale", "R. Or S, and move the pointer"),
            (Tool::Brush, "Brush", "B. It sculpts and paints a terrain, and thins a scatter"),
        ];
        all.into_iter()
            .for_each(|(tool, name, help)| _ = ui.selectable_value(&mut self.tool, tool, name).on_hover_text(help));
        ui.separator();
        if self.tool == Tool::Brush {
            return self.brush.settings(ui, scene, session);
        }
        ui.toggle_value(&mut self.is_local, "Local").on_hover_text("T. Handles follow the selection's own axes");
        ui.toggle_value(&mut self.snaps, "Snap").on_hover_text("Y. Ctrl does the other while you drag");
        match self.tool {
            Tool::Rotate => ui.add(DragValue::new(&mut self.angle).range(0.1..=180.0).suffix("°")),
            _ => ui.add(DragValue::new(&mut self.step).range(0.001..=1000.0).speed(0.01).suffix(" m")),
        };
        ui.toggle_value(&mut self.snaps_to_surfaces, "Surface")
            .on_hover_text("A free move follows the surface under the pointer. Shift does the other");
        ui.separator();
        ui.toggle_value(&mut camera.is_orthographic, "Ortho").on_hover_text("5");
        ui.add(DragValue::new(&mut camera.exposure).range(-24.0..=24.0).speed(0.05).max_decimals(1).prefix("☀ "))
            .on_hover_text("The view's exposure, in stops");
    }

    /// What a key has started, which the pointer then steers without a button.
    pub(super) fn follow_keys(&mut self, ui: &Ui) -> Option<Kind> {
        let pressed = |key: Key| {
            ui.input(|it| it.events.iter().any(|it| matches!(it, egui::Event::Key { key: own, pressed: true, modifiers, .. } if *own == key && modifiers.is_none())))
        };
        let tools = [
            (Key::Q, Tool::Select),
            (Key::W, Tool::Move),
            (Key::E, Tool::Rotate),
            (Key::R, Tool::Scale),
            (Key::B, Tool::Brush),
        ];
        tools
            .into_iter()
            .filter(|it| pressed(it.0) && !(it.0 == Key::R && self.r_rotates))
            .for_each(|it| self.tool = it.1);
        (self.is_local, self.snaps) = (self.is_local ^ pressed(Key::T), self.snaps ^ pressed(Key::Y));
        let kinds = [(Key::G, Kind::Move), (Key::S, Kind::Scale), (Key::R, Kind::Rotate)];
        kinds.into_iter().find(|it| pressed(it.0) && (it.0 != Key::R || self.r_rotates)).map(|it| it.1)
    }
}
