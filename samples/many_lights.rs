//! 10,000 coloured lights drift over a field of spheres. H shows how many each tile visits, and B turns binning off.

use scoria::prelude::*;

/// Circles a point.
struct Drift {
    centre: Vec3,
    phase: f32,
}

#[system(par_for_each)]
fn drift(drift: &Drift, transform: &mut Transform, #[resource] time: &Time) {
    transform.translation = drift.centre + Quat::from_rotation_y(drift.phase + time.elapsed as f32) * Vec3::X * 1.5;
}

#[system]
fn keys(#[resource] input: &Input, #[resource] settings: &mut RenderSettings) {
    settings.binning ^= input.pressed(Key::KeyB);
    if input.pressed(Key::KeyH) {
        settings.debug_view = if settings.debug_view == DebugView::Off { DebugView::LightHeat } else { DebugView::Off };
    }
}

fn main() -> scoria::Result {
    let mut app = App::new("Many lights");
    let white = Handle::new(Material::new([0.8; 3]).with_roughness(0.35));
    app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::plane(Vec2::splat(220.0)), &white)));
    let sphere = MeshInstance::new(Mesh::sphere(0.9), &white);
    let grid = (-12..=12).flat_map(|x| (-12..=12).map(move |z| Transform::at(x as f32 * 8.0, 0.9, z as f32 * 8.0)));
    app.world.extend(grid.map(|place| (place, sphere.clone(), Static)));

    let mut rng = fastrand::Rng::with_seed(1);
    app.world.extend((0..10_000).map(|_| {
        let centre = vec3(rng.f32() * 200.0 - 100.0, 0.5 + 1.5 * rng.f32(), rng.f32() * 200.0 - 100.0);
        let hue = 0.09 * centre.x + 0.05 * centre.z + 2.0 * rng.f32();
        let color = vec3(0.0, 2.1, 4.2).map(|shift| (0.5 + 0.5 * (hue + shift).cos()).powi(2));
        let light = Light::point(1.6).with_color(color).with_range(3.5);
        (Transform::IDENTITY, light, Drift { centre, phase: rng.f32() * 6.3 })
    }));
    app.spawn((Transform::at(4.0, 16.0, 30.0), Camera::default(), Orbit::around(Vec3::ZERO)));
    app.environment().ambient = Vec3::splat(0.04);
    app.add_system(drift_system()).add_system(keys_system());
    app.run_from_args()
}
