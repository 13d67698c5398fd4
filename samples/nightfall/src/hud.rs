//! What is shown over the game.

use egui::{Align2, Color32, CornerRadius, FontId, LayerId, Pos2, Rect};
use scoria::prelude::*;

use crate::field::Field;
use crate::hero::FULL_HEALTH;
use crate::round::{FULL_BEACON, LAST_STEP, Outcome, Round, STEPS_A_SECOND};

const GOLD: Color32 = Color32::from_rgb(255, 185, 70);

/// Places are in hundredths of the height, from the middle of the top.
fn place(gui: &Gui, x: f32, y: f32) -> Pos2 {
    gui.content_rect().center_top() + egui::vec2(x, y) * gui.content_rect().height() / 100.0
}

fn write(gui: &Gui, [x, y]: [f32; 2], anchor: Align2, size: f32, text: &str, color: Color32) {
    let font = FontId::proportional((size * gui.content_rect().height() / 100.0).max(1.0));
    for (shift, color) in [(0.25, Color32::from_black_alpha(170)), (0.0, color)] {
        gui.layer_painter(LayerId::background()).text(
            place(gui, x + shift, y + shift),
            anchor,
            text,
            font.clone(),
            color,
        );
    }
}

fn announce(gui: &Gui, title: &str, line: &str) {
    write(gui, [0.0, 22.0], Align2::CENTER_BOTTOM, 12.0, title, GOLD);
    write(gui, [0.0, 22.5], Align2::CENTER_TOP, 4.0, line, Color32::WHITE);
}

#[system]
pub(crate) fn show_title(#[resource] gui: &Gui) {
    announce(gui, "NIGHTFALL", "Keep the beacon alight for five minutes");
}

#[system(for_each)]
pub(crate) fn show(round: &Round, #[resource] field: &Field, #[resource] time: &Time, #[resource] gui: &Gui) {
    let bar = |x: f32, name: &str, share: f32, color: Color32| {
        for (share, color) in [(1.0, Color32::from_black_alpha(140)), (share, color)] {
            let filled = Rect::from_two_pos(place(gui, x, 94.0), place(gui, x + 36.0 * share, 95.6));
            gui.layer_painter(LayerId::background()).rect_filled(filled, CornerRadius::same(3), color);
        }
        write(gui, [x, 93.4], Align2::LEFT_BOTTOM, 3.2, name, Color32::WHITE);
    };
    bar(-38.0, "Health", field.hero.health as f32 / FULL_HEALTH as f32, Color32::from_rgb(80, 175, 255));
    bar(2.0, "Beacon", round.beacon as f32 / FULL_BEACON as f32, GOLD);
    let left = (LAST_STEP - round.step.min(LAST_STEP)).div_ceil(STEPS_A_SECOND);
    write(gui, [0.0, 1.0], Align2::CENTER_TOP, 5.0, &format!("{}:{:02}", left / 60, left % 60), Color32::WHITE);
    let tally = format!("{} slain  ·  {} abroad", round.slain, field.foes.len());
    write(gui, [0.0, 6.5], Align2::CENTER_TOP, 3.2, &tally, Color32::WHITE);
    match round.outcome {
        _ if time.paused => {}
        Some(Outcome::Won) => announce(gui, "THE BEACON HOLDS", "The island is safe"),
        Some(Outcome::Lost) if round.beacon > 0 => announce(gui, "YOU HAVE FALLEN", "Pause for a new round"),
        Some(Outcome::Lost) => announce(gui, "THE LIGHT IS OUT", "Pause for a new round"),
        None => {}
    }
}
