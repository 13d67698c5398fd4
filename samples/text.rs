//! Labels over three dummies, a sign that lies on a wall, and damage numbers that a timer makes and a tween takes away.

#[expect(dead_code, reason = "it needs no figure")]
mod support;

use scoria::Source;
use scoria::prelude::*;

#[system(for_each)]
fn strike(
    timer: &mut Timer,
    place: &Transform,
    commands: &mut CommandBuffer,
    #[state] font: &Handle<Font>,
    #[state] rng: &mut fastrand::Rng,
    #[resource] time: &Time,
) {
    for _ in 0..timer.tick(time) {
        let number = Text::new(rng.u32(10..999).to_string(), font, 0.3)
            .with(|it| (it.color, it.outline) = (Vec4::new(1.0, 0.7, 0.05, 1.0), 0.06));
        let flight =
            Tween::new(TweenGoal::Offset(vec3(rng.f32() * 1.6 - 0.8, 0.7, 0.0)), 1.2, Easing::Out(EasingCurve::Cubic))
                .and(TweenGoal::Opacity(0.0), 1.2, Easing::In(EasingCurve::Quart));
        commands.push((Transform::from_translation(place.translation + Vec3::Z * 0.5), number, flight.despawning()));
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Text");
    support::add_floor(&mut app, 400.0)?;
    // A game would give the path of its own.
    let font = app.assets().load::<Font>(Source::bytes("Ubuntu-Light.ttf", epaint_default_fonts::UBUNTU_LIGHT));
    let symbols = app.assets().load::<Font>(Source::bytes("Hack.ttf", epaint_default_fonts::HACK_REGULAR));

    let dummy = MeshInstance::new(Mesh::capsule(0.35, 0.8), Material::new([0.5, 0.1, 0.08]));
    for (x, name, seconds) in [(-2.2, "Épouvantail", 0.45), (0.0, "Чучело ◆", 0.3), (2.2, "Σκιάχτρο", 0.6)]
    {
        let dummy = app.spawn((Transform::at(x, 0.75, 0.0), dummy.clone(), Timer::repeating(seconds)));
        let label =
            Text::new(name, &font, 0.28).with_fallback(&symbols).with(|it| (it.outline, it.min_pixels) = (0.06, 12.0));
        app.spawn((Parent(dummy), Transform::at(0.0, 1.1, 0.0), label));
    }
    let wall = app.spawn((
        Transform::at(0.0, 2.0, -3.0).with_rotation(Quat::from_rotation_y(0.25)),
        MeshInstance::new(Mesh::cuboid(vec3(8.0, 4.0, 0.2)), Material::new([0.05, 0.08, 0.1])),
    ));
    let sign = Text::new("Training yard. Mind the dummies: they hit back.", &font, 0.5)
        .with(|it| (it.faces_camera, it.wrap) = (false, 13.0));
    app.spawn((Parent(wall), Transform::at(0.0, 1.2, 0.101), sign));

    app.spawn((
        Transform::at(0.0, 1.8, 6.0).looking_at(Vec3::Y * 1.8),
        Camera::perspective(0.75),
        Orbit::around(Vec3::Y * 1.8),
        Effects::default(),
    ));
    app.add_system(strike_system(font, fastrand::Rng::with_seed(1)));
    app.run_from_args()
}
