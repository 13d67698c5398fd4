//! Timers, tweens and players' cameras; and physics and navigation within an `App`.

mod cameras;
#[cfg(feature = "navigation")]
mod recorded;
#[cfg(feature = "physics")]
mod skeletons;
mod timing;

use scoria::prelude::*;

fn run(app: &mut App, seconds: f64, rate: u32) {
    (0..(seconds * f64::from(rate)).round() as u32).for_each(|_| app.step(1.0 / f64::from(rate)));
}

fn at(app: &App, entity: Entity) -> Vec3 {
    app.get::<Transform>(entity).unwrap().translation
}
