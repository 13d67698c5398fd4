//! A picture without a window. It takes `-o OUT.png`, and otherwise writes `capture.png`.

use scoria::prelude::*;

fn main() -> scoria::Result {
    let mut app = App::new("Capture");
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::torus(1.0, 0.4), Material::new([0.1, 0.5, 0.9]).with_roughness(0.3)),
    ));
    app.spawn((Transform::at(-1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0)));
    app.spawn((Transform::at(0.0, 2.4, 3.0).looking_at(Vec3::ZERO), Camera::default()));
    app.environment().ambient = Vec3::splat(0.15);
    if std::env::args_os().len() > 1 {
        app.run_from_args()
    } else {
        app.capture([800, 600], 1)?.save_png("capture.png")
    }
}
