//! Camera controllers, at several frame rates.

use scoria::prelude::*;

use crate::support::*;

fn input(app: &mut App, change: impl FnOnce(&mut Input)) {
    change(&mut app.resources.get_mut::<Input>().unwrap());
}

#[test]
fn flying_following_and_shaking_do_not_depend_on_the_frame_rate() {
    let [slow, fast] = [5, 240].map(|rate| {
        let mut app = App::new("");
        let flier = app.spawn((Transform::IDENTITY.with_rotation(Quat::from_rotation_y(1.0)), Fly::new(3.0)));
        let mut shake = Shake::default();
        (shake.trauma, shake.recovery) = (1.0, 0.5);
        let follower =
            app.spawn((Transform::IDENTITY, Camera::default(), Follow::new(flier, Vec3::Z * 2.0, Vec3::ZERO), shake));
        app.step(0.0);
        input(&mut app, |it| it.set(Key::KeyW, true));
        (0..rate).for_each(|_| app.step(1.0 / f64::from(rate)));
        let [flier, camera] = [flier, follower].map(|it| edit(&mut app, it, |it: &mut Transform| it.translation));
        [flier, camera, edit(&mut app, follower, |it: &mut Camera| it.sway.to_scaled_axis())]
    });
    let forward = Vec3::NEG_Z.rotate_y(1.0);
    for [flier, camera, sway] in [slow, fast] {
        assert_near(flier, forward * 3.0, 1e-3);
        assert_near(camera, forward * (1.0 - 0.6 * (1.0 - (-5f32).exp())), 1e-3);
        assert!(sway.length() > 1e-3 && sway.distance(slow[2]) < 1e-4);
    }
}
