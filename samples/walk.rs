//! Input and fixed steps. Click to take the mouse, look around, and walk with WASD; Escape lets go, and then quits.
//! While the mouse is free, what you type goes to the title.

use scoria::prelude::*;

#[system]
fn pointer(#[resource] input: &Input, #[resource] window: &mut Window) {
    match (window.cursor, input.pressed(Key::Escape)) {
        (Cursor::Free, true) => window.close(),
        (Cursor::Free, _) if input.pressed(MouseButton::Left) => window.cursor = Cursor::Grabbed,
        (Cursor::Free, _) => window.title += input.text(),
        (_, true) => window.cursor = Cursor::Free,
        _ => {}
    }
}

#[system(for_each)]
#[filter(component::<Camera>())]
fn walk(transform: &mut Transform, #[resource] input: &Input, #[resource] window: &Window, #[resource] time: &Time) {
    if window.cursor == Cursor::Grabbed {
        let (yaw, pitch, _) = transform.rotation.to_euler(scoria::glam::EulerRot::YXZ);
        let look = vec2(yaw, pitch) - input.motion() * 0.003;
        let facing = Quat::from_rotation_y(look.x);
        transform.rotation = facing * Quat::from_rotation_x(look.y.clamp(-1.5, 1.5));
        let axis = |less: Key, more: Key| f32::from(input.held(more)) - f32::from(input.held(less));
        let heading = vec3(axis(Key::KeyA, Key::KeyD), 0.0, axis(Key::KeyW, Key::KeyS)).normalize_or_zero();
        transform.translation += facing * heading * 4.0 * time.delta;
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Walk: ");
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::plane(Vec2::splat(400.0)), Material::new([0.25, 0.3, 0.2]).with_roughness(0.9)),
    ));
    let shapes = [Mesh::capsule(0.5, 1.0), Mesh::cone(0.7, 2.0), Mesh::cylinder(0.5, 2.0)].map(Handle::new);
    for index in 0..18 {
        let angle = index as f32 * std::f32::consts::TAU / 18.0;
        let color = vec3(0.0, 2.1, 4.2).map(|shift| 0.45 + 0.4 * (3.0 * angle + shift).cos());
        let place = Transform::at(7.0 * angle.sin(), 1.0, 7.0 * angle.cos());
        app.spawn((place, MeshInstance::new(&shapes[index % 3], Material::new(color)), Static));
    }
    app.spawn((Transform::at(1.0, 1.5, 1.0).looking_at(Vec3::ZERO), Light::sun(2.5)));
    app.spawn((Transform::at(0.0, 1.7, 2.0), Camera::perspective(1.0)));
    app.environment().ambient = vec3(0.2, 0.25, 0.35);
    app.environment().background = Background::Color(vec3(0.35, 0.55, 0.9));
    app.window().frame_limit = Some(60.0);
    app.fixed_step = 1.0 / 120.0;
    app.add_system(pointer_system()).add_fixed_system(walk_system());
    app.run_from_args()
}
