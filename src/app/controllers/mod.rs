//! Runs the components that steer cameras. They run last in a frame, and none depends on the frame rate.

mod fly;
mod follow;
mod mirror;
mod orbit;
mod player;
mod shake;
mod top_down;

use scoria_engine::{FirstPerson, Fly, Follow, Mirror, Orbit, Scene, Shake, ThirdPerson, TopDown};

use super::input::{Input, Key};

pub(super) fn steer(scene: &mut Scene) {
    scene.may_have::<Orbit>().then(|| orbit::steer(scene));
    scene.may_have::<Fly>().then(|| fly::steer(scene));
    scene.may_have::<TopDown>().then(|| top_down::steer(scene));
    scene.may_have::<Follow>().then(|| follow::steer(scene));
    scene.may_have::<FirstPerson>().then(|| player::steer_first(scene));
    scene.may_have::<ThirdPerson>().then(|| player::steer_third(scene));
    scene.may_have::<Shake>().then(|| shake::steer(scene));
    scene.may_have::<Mirror>().then(|| mirror::steer(scene));
}

fn axis(input: &Input, less: Key, more: Key) -> f32 {
    f32::from(input.held(more)) - f32::from(input.held(less))
}
