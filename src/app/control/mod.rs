//! Components that steer cameras. They run last in a frame, and none depends on the frame rate.

mod fly;
mod follow;
mod mirror;
mod orbit;
mod shake;
mod top_down;

pub use fly::Fly;
pub use follow::Follow;
pub use mirror::Mirror;
pub use orbit::Orbit;
use scoria_engine::{Registry, Scene};
pub use shake::Shake;
pub use top_down::TopDown;

use crate::{Input, Key};

pub(super) fn register(registry: &mut Registry) {
    registry.add::<Orbit>("Orbit");
    registry.add::<Fly>("Fly");
    registry.add::<TopDown>("TopDown");
    registry.add::<Follow>("Follow");
    registry.add::<Shake>("Shake");
    registry.add::<Mirror>("Mirror");
}

pub(super) fn steer(scene: &mut Scene) {
    orbit::steer(scene);
    fly::steer(scene);
    top_down::steer(scene);
    follow::steer(scene);
    shake::steer(scene);
    mirror::steer(scene);
}

fn axis(input: &Input, less: Key, more: Key) -> f32 {
    f32::from(input.held(more)) - f32::from(input.held(less))
}
