//! Plays, pauses and scrubs a model's clips.

use egui::{CollapsingHeader, ComboBox, DragValue, Slider, Ui};
use scoria_engine::legion::Entity;
use scoria_engine::{Animator, Model, Scene};

use crate::editor::session::Session;

pub(super) fn controls(ui: &mut Ui, scene: &mut Scene, session: &mut Session, entity: Entity) {
    let Some(handle) = scene.get::<Model>(entity).map(|it| it.data.clone()) else { return };
    let (data, shown) = (handle.read(), scene.get::<Animator>(entity).cloned());
    if data.clips().is_empty() && shown.is_none() {
        return;
    }
    let (mut animator, mut changed) = (shown.unwrap_or_default(), false);
    CollapsingHeader::new("Animation").default_open(true).show(ui, |ui| {
        ui.horizontal(|ui| {
            let playing = animator.state().or(animator.clip().map(|it| it.name())).unwrap_or("none").to_owned();
            ComboBox::from_id_salt("clip").selected_text(playing).show_ui(ui, |ui| {
                for (index, clip) in data.clips().iter().enumerate() {
                    if ui.selectable_label(false, format!("{index} {}", clip.name())).clicked() {
                        animator.play(index);
                        changed = true;
                    }
                }
            });
            if ui.button(if animator.speed == 0.0 { "Play" } else { "Pause" }).clicked() {
                (animator.speed, changed) = (f32::from(animator.speed == 0.0), true);
            }
            changed |= ui.add(DragValue::new(&mut animator.speed).speed(0.01).suffix("×")).changed();
        });
        let mut time = animator.time();
        if ui
            .add(
                Slider::new(&mut time, 0.0..=animator.duration())
                    .clamping(egui::SliderClamping::Edits)
                    .suffix(" s")
                    .max_decimals(2),
            )
            .dragged()
        {
            animator.seek(time);
            changed = true;
        }
        let parameters: Vec<(String, Option<f32>)> = animator.parameters().map(|it| (it.0.to_owned(), it.1)).collect();
        for (name, value) in parameters {
            let set = match value {
                Some(mut value) => ui
                    .add(DragValue::new(&mut value).speed(0.01).prefix(format!("{name}: ")))
                    .changed()
                    .then(|| animator.set(&name, value)),
                None => ui.button(&name).clicked().then(|| animator.trigger(&name)),
            };
            changed |= set.is_some();
        }
        animator.error().into_iter().for_each(|why| _ = ui.colored_label(ui.visuals().error_fg_color, why.to_string()));
    });
    if changed {
        session.edit(scene, "Change the animation", |edit| edit.set([(entity, animator)]));
    }
}
