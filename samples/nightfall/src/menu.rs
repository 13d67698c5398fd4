//! The pause menu, and what it and its shortcuts do.

use std::path::{Path, PathBuf};

use scoria::prelude::*;

use crate::controls::{self, Action, Controls, USUAL};
use crate::round;

const SAVE: &str = "round.scene";
const ORDERS: [(Action, &str); 4] =
    [(Action::Pause, "Resume"), (Action::Save, "Save"), (Action::Load, "Load"), (Action::Restart, "New round")];

pub(crate) struct Menu {
    folder: PathBuf,
    /// For the next frame.
    order: Option<Action>,
    /// What the next press is bound to.
    rebinding: Option<Action>,
    /// What came of the last order, and when.
    news: Option<(String, f64)>,
}

impl Menu {
    pub(crate) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), order: None, rebinding: None, news: None }
    }

    fn tell(&mut self, result: crate::Result, done: &str, now: f64) {
        self.news = Some((result.map_or_else(|why| why.to_string(), |()| done.to_owned()), now));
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
    menu.rebinding.take_if(|_| !time.paused);
    if !time.paused {
        return;
    }
    let frame =
        egui::Window::new("Paused").anchor(egui::Align2::CENTER_CENTER, [0.0; 2]).collapsible(false).resizable(false);
    frame.show(gui, |ui| {
        ui.horizontal(|ui| {
            ORDERS.into_iter().filter(|it| ui.button(it.1).clicked()).for_each(|it| menu.order = Some(it.0));
            ui.button("Quit").clicked().then(|| window.close());
        });
        ui.separator();
        egui::Grid::new("controls").striped(true).show(ui, |ui| {
            for (action, name, ..) in USUAL {
                let buttons: Vec<String> = controls.buttons(action).map(|it| it.to_string()).collect();
                let text = if menu.rebinding == Some(action) {
                    "Press a key, or a button outside this menu. Pause cancels".into()
                } else {
                    buttons.join(", ")
                };
                ui.label(name);
                menu.rebinding = ui.button(text).clicked().then_some(action).or(menu.rebinding);
                ui.end_row();
            }
        });
    });
}
