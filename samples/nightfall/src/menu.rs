//! The menu of the title screen and of a pause, and what it and its shortcuts do.

use std::path::{Path, PathBuf};

use scoria::prelude::*;

use crate::controls::{self, Action, Controls, USUAL};
use crate::round;
use crate::screens::Screen;

const SAVE: &str = "round.scene";
const QUALITIES: [Quality; 5] = [Quality::Auto, Quality::Low, Quality::Medium, Quality::High, Quality::Ultra];

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Order(Action, &'static str),
    Quality,
    Quit,
    Binding(Action, &'static str),
}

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

fn entries(screen: Screen) -> Vec<Entry> {
    let orders = match screen {
        Screen::Title => &[(Action::Restart, "New round"), (Action::Load, "Load")][..],
        _ => {
            &[(Action::Pause, "Resume"), (Action::Save, "Save"), (Action::Load, "Load"), (Action::Restart, "New round")]
        }
    };
    let bindings = USUAL.iter().filter(|_| screen == Screen::Paused).map(|it| Entry::Binding(it.0, it.1));
    orders.iter().map(|it| Entry::Order(it.0, it.1)).chain([Entry::Quality, Entry::Quit]).chain(bindings).collect()
}

impl Menu {
    pub(crate) fn new(folder: &Path, starts_at_once: bool) -> Self {
        let order = starts_at_once.then_some(Action::Restart);
        Self { folder: folder.to_owned(), order, marked: 0, rebinding: None, news: None }
    }

    pub(crate) fn reset(&mut self) {
        (self.marked, self.rebinding) = (0, None);
    }

    fn tell(&mut self, result: crate::Result, done: &str, now: f64) {
        self.news = Some((result.map_or_else(|why| why.to_string(), |()| done.to_owned()), now));
    }

    /// These buttons are not rebound, so the menu always answers.
    fn steer(&mut self, input: &Input, count: usize) -> Option<usize> {
        let pressed = |key: Key, pad: Pad| input.pressed(key) || input.pressed(pad);
        let tilted = |key: Key, tilt: fn(Side) -> Pad| pressed(key, tilt(Side::Left));
        let back = tilted(Key::ArrowUp, Pad::StickUp) || tilted(Key::ArrowLeft, Pad::StickLeft);
        let on = tilted(Key::ArrowDown, Pad::StickDown) || tilted(Key::ArrowRight, Pad::StickRight);
        self.marked = (self.marked + count - usize::from(back) + usize::from(on)) % count;
        pressed(Key::Enter, Pad::South).then_some(self.marked)
    }
}

pub(crate) fn carry_out(scene: &mut Scene) {
    let mut menu = scene.resources.remove::<Menu>().expect("the game has one");
    let (path, Time { elapsed: now, paused, .. }) = (menu.folder.join(SAVE), *scene.time());
    let order = menu.order.take();
    match order {
        Some(Action::Save) => menu.tell(round::save(scene, &path), "Saved", now),
        Some(Action::Load) => menu.tell(round::load(scene, &path), "Loaded", now),
        Some(Action::Restart) => menu.tell(round::start(scene), "Pause for the controls", now),
        _ => {}
    }
    let next = match order.filter(|_| crate::round(scene).is_some()) {
        Some(Action::Pause) if !paused => Some(Screen::Paused),
        Some(Action::Pause | Action::Restart) => Some(Screen::Playing),
        Some(Action::Load) if !paused => Some(Screen::Playing),
        _ => None,
    };
    next.into_iter().for_each(|it| scene.resources.get_mut::<State<Screen>>().expect("the game has one").set(it));
    scene.resources.insert(menu);
}

#[system]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
pub(crate) fn show(
    #[resource] menu: &mut Menu,
    #[resource] controls: &mut Controls,
    #[resource] window: &mut Window,
    #[resource] settings: &mut RenderSettings,
    #[resource] screen: &State<Screen>,
    #[resource] input: &Input,
    #[resource] time: &Time,
    #[resource] gui: &Gui,
) {
    let (screen, was_rebinding) = (*screen.get(), menu.rebinding.is_some());
    if was_rebinding && controls.pressed(input, Action::Pause) {
        menu.rebinding = None;
    } else if let Some((action, &button)) = menu.rebinding.zip(input.presses().first()) {
        controls.rebind(action, button);
        menu.rebinding = None;
        menu.tell(controls::save(controls, &menu.folder), "Bound", time.elapsed);
    } else {
        let shortcuts = [Action::Pause, Action::Save, Action::Load, Action::Restart];
        menu.order = shortcuts.into_iter().find(|&it| controls.pressed(input, it));
    }
    menu.news.take_if(|it| time.elapsed > it.1 + 3.0);
    if let Some((news, _)) = &menu.news {
        egui::Area::new(egui::Id::unique("news"))
            .fixed_pos([12.0, 12.0])
            .show(gui, |ui| ui.colored_label(egui::Color32::WHITE, news));
    }
    if screen == Screen::Playing {
        return;
    }
    let entries = entries(screen);
    let steered = if was_rebinding { None } else { menu.steer(input, entries.len()) };
    let quality = QUALITIES.iter().position(|&it| settings.quality == Some(it)).unwrap_or_default();
    match draw(menu, &entries, QUALITIES[quality], controls, gui).or(steered).map(|it| entries[it]) {
        Some(Entry::Order(action, _)) => menu.order = Some(action),
        Some(Entry::Quality) => settings.quality = Some(QUALITIES[(quality + 1) % QUALITIES.len()]),
        Some(Entry::Quit) => window.close(),
        Some(Entry::Binding(action, _)) => menu.rebinding = Some(action),
        None => {}
    }
}

/// Returns the entry that was clicked.
fn draw(menu: &Menu, entries: &[Entry], quality: Quality, controls: &Controls, gui: &Gui) -> Option<usize> {
    let mut clicked = None;
    let mut button = |ui: &mut egui::Ui, index: usize| {
        let text = match entries[index] {
            Entry::Order(_, name) => name.into(),
            Entry::Quality => format!("Quality: {quality:?}"),
            Entry::Quit => "Quit".into(),
            Entry::Binding(action, name) => {
                ui.label(name);
                match menu.rebinding == Some(action) {
                    true => "Press a key, or a button outside this menu. Pause cancels".into(),
                    false => controls.buttons(action).map(|it| it.to_string()).collect::<Vec<String>>().join(", "),
                }
            }
        };
        if ui.add(egui::Button::new(text).selected(index == menu.marked)).clicked() {
            clicked = Some(index);
        }
    };
    let row = entries.iter().take_while(|it| !matches!(it, Entry::Binding(..))).count();
    let is_paused = row < entries.len();
    let (anchor, lift) =
        if is_paused { (egui::Align2::CENTER_CENTER, 0.0) } else { (egui::Align2::CENTER_BOTTOM, 24.0) };
    let frame = egui::Window::new("Paused").anchor(anchor, [0.0, -lift]).title_bar(is_paused);
    frame.collapsible(false).resizable(false).show(gui, |ui| {
        ui.horizontal(|ui| (0..row).for_each(|it| button(ui, it)));
        if is_paused {
            ui.separator();
            egui::Grid::new("controls").striped(true).show(ui, |ui| {
                for index in row..entries.len() {
                    button(ui, index);
                    ui.end_row();
                }
            });
        }
    });
    clicked
}
