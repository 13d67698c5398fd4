//! Fixed steps, which keep a clock and an input of their own, and motion between them.

use glam::Vec3;
use scoria_engine::legion::IntoQuery;
use scoria_engine::{Interpolated, Pen, Scene, SystemStage, Time, Transform};

use super::input::Input;
use super::stages::Stage;
use crate::error::Result;

fn each_interpolated(scene: &mut Scene, visit: impl Fn(&mut Interpolated, &mut Transform)) {
    if scene.may_have::<Interpolated>() {
        <(&mut Interpolated, &mut Transform)>::query()
            .for_each_mut(&mut scene.world, |(it, transform)| visit(it, transform));
    }
}

/// Before anything that is to see the transforms of the last step.
pub(super) fn restore(scene: &mut Scene) {
    each_interpolated(scene, Interpolated::restore);
}

pub(crate) struct Steps {
    elapsed: f64,
    input: Input,
    /// The gizmos of the last.
    lines: Vec<([Vec3; 2], Pen)>,
}

impl Steps {
    pub(crate) fn new(elapsed: f64) -> Self {
        Self { elapsed, input: Input::default(), lines: Vec::new() }
    }

    /// Follows a clock that was set, as by a load.
    pub(super) fn follow(&mut self, now: f64, step: f64) {
        if !(-step..2.0 * step).contains(&(now - self.elapsed)) {
            self.elapsed = now;
        }
    }

    /// Until they have caught up with the scene's clock, or one pauses that.
    pub(super) fn run(&mut self, scene: &mut Scene, stage: &mut Stage, step: f64) -> Result {
        let earlier_lines = scene.gizmos().take();
        let mut frame: Time = *scene.time();
        self.input.absorb(&scene.resources.get_mut_or_default::<Input>());
        if frame.paused {
            // What is pressed in a menu is not meant for the game.
            self.input.end_step();
        }
        std::mem::swap(&mut self.input, &mut scene.resources.get_mut_or_default::<Input>());
        let mut outcome = Ok(());
        // The slack keeps a frame of exactly one step from running none, and the next two.
        while frame.elapsed - self.elapsed >= step - 1e-9 && !frame.paused && outcome.is_ok() {
            self.elapsed += step;
            let mut time = scene.time();
            (time.elapsed, time.delta) = (self.elapsed, step as f32);
            drop(time);
            stage.refresh(scene);
            each_interpolated(scene, |it, transform| it.start_from(transform));
            outcome = stage.run(scene, SystemStage::Fixed);
            (!stage.systems.is_empty()).then(|| scene.take_triggers());
            scene.run_fixed_step();
            frame.paused = scene.time().paused;
            self.lines = scene.gizmos().take();
            scene.resources.get_mut_or_default::<Input>().end_step();
        }
        *scene.time() = frame;
        let share = ((frame.elapsed - self.elapsed) / step).clamp(0.0, 1.0) as f32;
        each_interpolated(scene, |it, transform| it.show(transform, share));
        earlier_lines.iter().chain(&self.lines).for_each(|&(ends, pen)| scene.gizmos().lines([ends], pen));
        std::mem::swap(&mut self.input, &mut scene.resources.get_mut_or_default::<Input>());
        outcome
    }
}
