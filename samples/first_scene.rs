//! A turning cube on a floor. Drag to orbit.

use scoria::prelude::*;

struct Spin(f32);

#[system(for_each)]
fn spin(spin: &Spin, transform: &mut Transform, #[resource] time: &Time) {
    transform.rotation *= Quat::from_rotation_y(spin.0 * time.delta);
}

fn main() -> scoria::Result {
    let mut app = App::new("First scene");
    let cube = MeshInstance::new(Mesh::cuboid(Vec3::ONE), Material::new([0.9, 0.25, 0.1]));
    app.spawn((Transform::at(0.0, 0.5, 0.0), cube, Spin(1.0)));
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::plane(Vec2::splat(40.0)), Material::new([0.3, 0.35, 0.4])),
    ));
    app.spawn((Transform::at(1.0, 3.0, 2.5), Light::point(40.0)));
    app.spawn((Transform::at(2.2, 2.2, 3.5), Camera::default(), Orbit::around(vec3(0.0, 0.4, 0.0))));
    app.environment().ambient = Vec3::splat(0.05);
    app.add_system(spin_system());
    app.run_from_args()
}
