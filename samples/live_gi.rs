//! One hall three times: without bounces, with live global illumination, and path traced. The left and right arrows move the sun.

#[path = "support/hall.rs"]
mod hall;

use scoria::prelude::*;

#[system(for_each)]
#[filter(component::<Light>())]
fn move_sun(place: &mut Transform, #[resource] input: &Input, #[resource] time: &Time) {
    let turn = f32::from(input.held(Key::ArrowRight)) - f32::from(input.held(Key::ArrowLeft));
    if turn != 0.0 {
        place.rotation = Quat::from_rotation_y(0.5 * turn * time.delta) * place.rotation;
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Live GI");
    hall::build(&mut app);
    let plain = Effects::default().with(|it| it.ignores_quality = true);
    let live = plain.clone().with(|it| (it.live_gi, it.reflections) = (true, true));
    let traced = Effects::NONE.with(|it| it.tracing = Some(Tracing::new(256)));
    for (third, effects) in [0.0, 1.0, 2.0].into_iter().zip([plain, live, traced]) {
        let (eye, camera) = hall::view();
        app.spawn((eye, camera, effects, Viewport::new([third / 3.0, 0.0], [(third + 1.0) / 3.0, 1.0])));
    }
    app.add_system(move_sun_system());
    app.run_from_args()
}
