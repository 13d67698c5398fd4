//! A user's material, with a displacement. Edit `lava.glsl` while it runs.

use scoria::prelude::*;

fn main() -> scoria::Result {
    let mut app = App::new("Lava");
    let declared = Shader::default().with_parameter("glow", vec3(6.0, 1.0, 0.1))?.with_parameter("cells", 3.0)?;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/lava.glsl");
    let hot = ShaderInstance::new(app.assets().shader(path, declared.with_displacement(0.1)));
    let mut cold = hot.clone();
    cold.set("glow", vec3(0.1, 1.6, 5.0))?;
    cold.set("cells", 5.0)?;

    for (x, mesh, custom) in [(-1.4, Mesh::sphere(1.1), hot), (1.4, Mesh::torus(0.85, 0.4), cold)] {
        let material = Material::new(Vec3::splat(0.06)).with_roughness(0.45).with(|it| it.custom = Some(custom));
        app.spawn((
            Transform::at(x, 0.0, 0.0).with_rotation(Quat::from_rotation_x(0.9)),
            MeshInstance::new(mesh, material),
        ));
    }
    app.spawn((Transform::at(0.0, 0.6, 5.5), Camera::perspective(0.65), Orbit::around(Vec3::ZERO)));
    app.environment().sky = Sky::Studio;
    app.environment().background = Background::Color(Vec3::splat(0.04));
    app.run_from_args()
}
