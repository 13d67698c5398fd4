//! One room, rasterised on the left and path traced on the right. The traced half sharpens while nothing moves.
//! D switches its denoiser.

#[path = "support/cornell.rs"]
mod cornell;

use scoria::prelude::*;

#[system(for_each)]
fn switch(effects: &mut Effects, #[resource] input: &Input) {
    effects.tracing.iter_mut().for_each(|it| it.denoise ^= input.pressed(Key::KeyD));
}

fn main() -> scoria::Result {
    let mut app = App::new("Rasterised and traced");
    cornell::add_box(&mut app);
    cornell::add_spot(&mut app);
    let glass = Material::new(Vec3::ONE).with_roughness(0.0).with(|it| (it.transmission, it.thickness) = (1.0, 0.4));
    app.spawn((Transform::at(0.35, 0.82, 0.35), MeshInstance::new(Mesh::sphere(0.22), glass)));
    let gold = Material::new([1.0, 0.77, 0.34]).with_metallic(1.0).with_roughness(0.25);
    app.spawn((Transform::at(-0.45, 0.22, 0.5), MeshInstance::new(Mesh::sphere(0.22), gold)));

    let traced = Effects::NONE.with(|it| it.tracing = Some(Tracing::new(128)));
    for (left, effects) in [(0.0, Effects::default()), (0.5, traced)] {
        let (place, camera) = cornell::front_view();
        app.spawn((place, camera, effects, Viewport::new([left, 0.0], [left + 0.5, 1.0])));
    }
    app.add_system(switch_system());
    app.run_from_args()
}
