//! Carries a window's events to the gui, and its wishes back.

use crate::gui::Gui;

#[derive(Default)]
pub(crate) struct Bridge(Option<egui_winit::State>);

impl Bridge {
    /// Whether the event is to be kept from the game. A release never is, or a key could stay down.
    pub(super) fn takes(
        &mut self,
        gui: &Gui,
        window: &winit::window::Window,
        event: &winit::event::WindowEvent,
        cursor: Option<glam::Vec2>,
    ) -> bool {
        use winit::event::WindowEvent::{Ime, KeyboardInput, MouseInput, MouseWheel};
        _ = self.state(gui, window).on_window_event(window, event);
        match event {
            KeyboardInput { event, .. } => event.state.is_pressed() && gui.egui_wants_keyboard_input(),
            Ime(_) => gui.egui_wants_keyboard_input(),
            MouseInput { state, .. } => state.is_pressed() && gui.takes_pointer(cursor),
            MouseWheel { .. } => gui.takes_pointer(cursor),
            _ => false,
        }
    }

    /// Before each frame.
    pub(super) fn exchange(&mut self, gui: &mut Gui, window: &winit::window::Window, has_pointer: bool) {
        let state = self.state(gui, window);
        // egui would show a cursor that the game has hidden.
        gui.output.take().filter(|_| has_pointer).into_iter().for_each(|it| state.handle_platform_output(window, it));
        gui.input.append(state.take_egui_input(window));
    }

    fn state(&mut self, gui: &Gui, window: &winit::window::Window) -> &mut egui_winit::State {
        // Every device that qualifies allows this much.
        const LARGEST_TEXTURE: usize = 4096;
        let scale = Some(window.scale_factor() as f32);
        self.0.get_or_insert_with(|| {
            egui_winit::State::new(
                egui::Context::clone(gui),
                egui::ViewportId::ROOT,
                window,
                scale,
                None,
                Some(LARGEST_TEXTURE),
            )
        })
    }
}
