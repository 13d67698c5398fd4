//! A user's pass, which inks the edges that it finds in depth and normals. Edit `ink.glsl` while it runs.

use scoria::prelude::*;

fn main() -> scoria::Result {
    let mut app = App::new("Ink");
    let declared = Shader::default().with_parameter("ink", vec3(0.02, 0.01, 0.04))?;
    let shader = app.assets().shader(concat!(env!("CARGO_MANIFEST_DIR"), "/ink.glsl"), declared);
    app.spawn((Pass::new(Stage::Opaque, ShaderInstance::new(shader)),));

    for (x, mesh) in [(-2.2, Mesh::cuboid(Vec3::splat(1.3))), (0.0, Mesh::torus(0.8, 0.3)), (2.2, Mesh::cone(0.8, 1.7))]
    {
        let place = Transform::at(x, 0.0, 0.0).with_rotation(Quat::from_rotation_x(0.6));
        app.spawn((place, MeshInstance::new(mesh, Material::new([0.9, 0.55 + 0.15 * x, 0.25]))));
    }
    app.spawn((Transform::at(1.0, 1.0, 6.0), Camera::perspective(0.65), Effects::default(), Orbit::around(Vec3::ZERO)));
    app.environment().sky = Sky::Studio;
    app.environment().background = Background::Color(vec3(0.8, 0.76, 0.66));
    app.run_from_args()
}
