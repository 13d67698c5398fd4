//! The pause menu, and what it and its shortcuts do.

use std::path::{Path, PathBuf};

use scoria::prelude::*;

use crate::controls::{self, Action, Controls, USUAL};
use crate::round;

const SAVE: &str = "round.scene";
const ORDERS: [(Action, &str); 4] =
    [(Action::Pause, "Resume"), (Action::Save, "Save"), (Action::Load, "Load"), (Action::Restart, "New round")];
/// The entries are the orders, this one, and the controls.
const QUIT: usize = ORDERS.len();
const ENTRIES: usize = QUIT + 1 + USUAL.len();

pub(crate) struct Menu {
    folder: PathBuf,
    /// For the next frame.
    order: Option<Action>,
    /// The entry that keys and gamepads would pick.
    marked: usize,
    /// What the next press is bound to.
    rebinding: Option<Action>,
    /// What came of the last order, and when.
    news: Option<(String, f64)>,
}

impl Menu {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), order: None, marked: 0, rebinding: None, news: None }
    }

    fn tell(&mut self, result: crate::Result, done: &str, now: f64) {
        self.news = Some((result.map_or_else(|why| why.to_string(), |()| done.to_owned()), now));
    }

    /// These buttons are not rebound, so the menu always answers.
    fn steer(&mut self, input: &Input) -> Option<usize> {
        let pressed = |key: Key, pad: Pad| input.pressed(key) || input.pressed(pad);
        let tilted = |key: Key, tilt: fn(Side) -> Pad| pressed(key, tilt(Side::Left));
        let back = tilted(Key::ArrowUp, Pad::StickUp) || tilted(Key::ArrowLeft, Pad::StickLeft);
        let on = tilted(Key::ArrowDown, Pad::StickDown) || tilted(Key::ArrowRight, Pad::StickRight);
        self.marked = (self.marked + ENTRIES - usize::from(back) + usize::from(on)) % ENTRIES;
        pressed(Key::Enter, Pad::South).then_some(self.marked)
    }

    fn make_folder(&self) -> crate::Result {
        Ok(std::fs::create_dir_all(&self.folder).map_err(|why| format!("{}: {why}", self.folder.display()))?)
    }
}

pub(crate) fn carry_out(scene: &mut Scene) {
    let mut menu = scene.resources.remove::<Menu>().expect("the game has one");
    let (path, Time { elapsed: now, paused, .. }) = (menu.folder.join(SAVE), *scene.time());
    match menu.order.take() {
        Some(Action::Pause) => scene.time().paused = !paused,
        Some(Action::Save) => menu.tell(menu.make_folder().and_then(|()| Ok(round::save(scene, &path)?)), "Saved", now),
        Some(Action::Load) => menu.tell(round::load(scene, &path), "Loaded", now),
        Some(Action::Restart) => {
            round::start(scene);
            scene.time().paused = false;
        }
        _ => {}
    }
    scene.resources.insert(menu);
}

#[system]
pub(crate) fn show(
    #[resource] menu: &mut Menu,
    #[resource] controls: &mut Controls,
    #[resource] window: &mut Window,
    #[resource] input: &Input,
    #[resource] time: &Time,
    #[resource] gui: &Gui,
) {
    let steered = if time.paused && menu.rebinding.is_none() { menu.steer(input) } else { None };
    if menu.rebinding.is_some() && controls.pressed(input, Action::Pause) {
        menu.rebinding = None;
    } else if let Some((action, &button)) = menu.rebinding.zip(input.presses().first()) {
        controls.rebind(action, button);
        menu.rebinding = None;
        menu.tell(menu.make_folder().and_then(|()| controls::save(controls, &menu.folder)), "Bound", time.elapsed);
    } else {
        menu.order = ORDERS.into_iter().map(|it| it.0).find(|&it| controls.pressed(input, it));
    }
    window.title = if time.paused { "Nightfall (paused)" } else { "Nightfall" }.into();
    window.cursor = if time.paused { Cursor::Free } else { Cursor::Grabbed };
    menu.news.take_if(|it| time.elapsed > it.1 + 3.0);
    if let Some((news, _)) = &menu.news {
        egui::Area::new(egui::Id::unique("news"))
            .fixed_pos([12.0, 12.0])
            .show(gui, |ui| ui.colored_label(egui::Color32::WHITE, news));
    }
    if !time.paused {
        (menu.marked, menu.rebinding) = (0, None);
        return;
    }
    match draw(menu, controls, gui).or(steered) {
        Some(entry @ ..QUIT) => menu.order = Some(ORDERS[entry].0),
        Some(QUIT) => window.close(),
        Some(entry) => menu.rebinding = Some(USUAL[entry - QUIT - 1].0),
        None => {}
    }
}

/// Returns the entry that was clicked.
fn draw(menu: &Menu, controls: &Controls, gui: &Gui) -> Option<usize> {
    let mut clicked = None;
    let mut button = |ui: &mut egui::Ui, entry: usize, text: &str| {
        if ui.add(egui::Button::new(text).selected(entry == menu.marked)).clicked() {
            clicked = Some(entry);
        }
    };
    let frame =
        egui::Window::new("Paused").anchor(egui::Align2::CENTER_CENTER, [0.0; 2]).collapsible(false).resizable(false);
    frame.show(gui, |ui| {
        ui.horizontal(|ui| {
            ORDERS.iter().enumerate().for_each(|(entry, order)| button(ui, entry, order.1));
            button(ui, QUIT, "Quit");
        });
        ui.separator();
        egui::Grid::new("controls").striped(true).show(ui, |ui| {
            for (entry, (action, name, ..)) in (QUIT + 1..).zip(USUAL) {
                let buttons: Vec<String> = controls.buttons(action).map(|it| it.to_string()).collect();
                let text = if menu.rebinding == Some(action) {
                    "Press a key, or a button outside this menu. Pause cancels".into()
                } else {
                    buttons.join(", ")
                };
                ui.label(name);
                button(ui, entry, &text);
                ui.end_row();
            }
        });
    });
    clicked
}
