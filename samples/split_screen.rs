//! Two cameras that follow two runners, a minimap over both, and a screen in the world that shows a third camera.
//! Space shakes the left view. The minimap can be dragged and zoomed.

mod support;

use scoria::prelude::*;
use support::figure::Figure;

#[system(for_each)]
#[filter(component::<Animator>())]
fn turn(transform: &mut Transform, #[resource] time: &Time) {
    transform.rotation *= Quat::from_rotation_y(0.45 * time.delta);
}

#[system(for_each)]
fn jolt(shake: &mut Shake, #[resource] input: &Input) {
    shake.trauma += 0.6 * f32::from(input.pressed(Key::Space));
}

fn main() -> scoria::Result {
    let mut app = App::new("Split screen");
    support::add_floor(&mut app, 400.0)?;
    let markers = Layers(2);
    let mut runners = Vec::new();
    for (left, clip, color) in [(0.0, "Run", vec3(0.75, 0.2, 0.06)), (0.5, "Walk", vec3(0.05, 0.3, 0.7))] {
        let animator = Animator::playing(clip).with(|it| it.set_root_motion(Some(RootMotion::default())));
        let runner = app.spawn((
            Transform::at(-2.0 - 3.0 * left, 0.0, 6.0 * left - 3.0),
            Model::new(Figure { color, ..Figure::default() }.load()?),
            animator,
        ));
        app.spawn((
            Parent(runner),
            Transform::at(0.0, 3.0, 0.0),
            MeshInstance::new(Mesh::sphere(0.7), Material::new(color).with(|it| it.unlit = true)),
            markers,
        ));
        let (half, follow) = (
            Viewport::new([left, 0.0], [left + 0.5, 1.0]),
            Follow::new(runner, vec3(-0.6, 1.9, -3.6), vec3(0.0, 1.2, 1.0)),
        );
        runners.push((
            runner,
            app.spawn((Transform::IDENTITY, Camera::perspective(1.0), half, follow, Effects::default())),
        ));
    }
    app.world.entry(runners[0].1).into_iter().for_each(|mut it| it.add_component(Shake::default()));

    let feed = Handle::new(Texture::canvas([384, 216])?);
    app.spawn((
        Transform::IDENTITY,
        Camera::perspective(0.6),
        Viewport::onto(&feed),
        Follow::new(runners[0].0, vec3(1.0, 1.5, 3.0), Vec3::Y * 1.2),
    ));
    let screen = Material::new(Vec3::ONE)
        .with_map(MapKind::BaseColor, Map::new(feed))
        .with(|it| (it.unlit, it.double_sided) = (true, true));
    let standing = Transform::at(-1.0, 1.6, 8.0)
        .with_rotation(Quat::from_rotation_y(std::f32::consts::PI) * Quat::from_rotation_x(1.57));
    app.spawn((standing, MeshInstance::new(Mesh::plane(vec2(4.8, 2.7)), screen)));

    let (above, corner) =
        (Transform::at(0.0, 30.0, 0.0).looking_at(Vec3::ZERO), Viewport::new([0.41, 0.7], [0.59, 0.98]).with_order(1));
    app.spawn((above, Camera::orthographic(24.0), corner, Layers::ALL, TopDown::default()));
    app.add_system(turn_system()).add_system(jolt_system());
    app.run_from_args()
}
