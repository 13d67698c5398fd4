//! What is shown over the game.

use egui::{Align2, Color32, CornerRadius, FontId, LayerId, Rect, pos2};
use scoria::prelude::*;

use crate::foe::Field;
use crate::hero::FULL_HEALTH;
use crate::round::{FULL_BEACON, LAST_STEP, Outcome, Round, STEPS_A_SECOND};

#[system(for_each)]
pub(crate) fn show(round: &Round, #[resource] field: &Field, #[resource] time: &Time, #[resource] gui: &Gui) {
    let (painter, screen) = (gui.layer_painter(LayerId::background()), gui.content_rect());
    // In hundredths of the height, from the middle of the top.
    let unit = screen.height() / 100.0;
    let at = |x: f32, y: f32| pos2(screen.center().x + x * unit, y * unit);
    let write = |x: f32, y: f32, anchor: Align2, size: f32, text: &str, color: Color32| {
        for (shift, color) in [(0.25, Color32::from_black_alpha(170)), (0.0, color)] {
            painter.text(at(x + shift, y + shift), anchor, text, FontId::proportional((size * unit).max(1.0)), color);
        }
    };
    let bar = |x: f32, name: &str, share: f32, color: Color32| {
        for (share, color) in [(1.0, Color32::from_black_alpha(140)), (share, color)] {
            painter.rect_filled(
                Rect::from_two_pos(at(x, 94.0), at(x + 36.0 * share, 95.6)),
                CornerRadius::same(3),
                color,
            );
        }
        write(x, 93.4, Align2::LEFT_BOTTOM, 3.2, name, Color32::WHITE);
    };
    let (gold, left) =
        (Color32::from_rgb(255, 185, 70), (LAST_STEP - round.step.min(LAST_STEP)).div_ceil(STEPS_A_SECOND));
    bar(-38.0, "Health", field.hero.health as f32 / FULL_HEALTH as f32, Color32::from_rgb(80, 175, 255));
    bar(2.0, "Beacon", round.beacon as f32 / FULL_BEACON as f32, gold);
    write(0.0, 2.5, Align2::CENTER_TOP, 6.0, &format!("{}:{:02}", left / 60, left % 60), Color32::WHITE);
    write(
        0.0,
        9.5,
        Align2::CENTER_TOP,
        3.2,
        &format!("{} slain  ·  {} abroad", round.slain, field.foes.len()),
        Color32::WHITE,
    );
    let (title, line) = match round.outcome {
        _ if time.paused => return,
        Some(Outcome::Won) => ("THE BEACON HOLDS", "The island is safe"),
        Some(Outcome::Lost) if round.beacon > 0 => ("YOU HAVE FALLEN", "Pause for a new round"),
        Some(Outcome::Lost) => ("THE LIGHT IS OUT", "Pause for a new round"),
        None if round.step < 4 * STEPS_A_SECOND => ("NIGHTFALL", "Keep the beacon alight. Pause for the controls"),
        None => return,
    };
    write(0.0, 30.0, Align2::CENTER_BOTTOM, 12.0, title, gold);
    write(0.0, 30.5, Align2::CENTER_TOP, 4.0, line, Color32::WHITE);
}
