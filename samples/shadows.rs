//! A low sun, a lantern that circles and two still spots, with ambient occlusion, bloom and mist. C turns the cache of
//! shadows off and on, which changes nothing but the speed.

use std::f32::consts::TAU;

use scoria::prelude::*;

struct Lantern;

#[system(for_each)]
#[filter(component::<Lantern>())]
fn circle(
    transform: &mut Transform,
    #[resource] time: &Time,
    #[resource] input: &Input,
    #[resource] settings: &mut RenderSettings,
) {
    transform.translation = vec3(2.2, 1.3, 0.0).rotate_y(time.elapsed as f32 * 0.5 - 1.0);
    settings.shadow_cache ^= input.pressed(Key::KeyC);
}

fn main() -> scoria::Result {
    let mut app = App::new("Shadows");
    let stone = Handle::new(Material::new([0.6, 0.6, 0.6]).with_roughness(0.8));
    app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::plane(Vec2::splat(2000.0)), &stone)));
    let (column, beam) = (Handle::new(Mesh::cylinder(0.22, 3.0)), Handle::new(Mesh::cuboid(vec3(0.55, 0.3, 2.0))));
    for turn in (0..14u8).map(|index| Quat::from_rotation_y(f32::from(index) * TAU / 14.0)) {
        app.spawn((Transform::from_translation(turn * vec3(4.0, 1.5, 0.0)), MeshInstance::new(&column, &stone)));
        let across = turn * Quat::from_rotation_y(TAU / 28.0);
        app.spawn((
            Transform::from_translation(across * vec3(3.9, 3.15, 0.0)).with_rotation(across),
            MeshInstance::new(&beam, &stone),
        ));
    }
    let standing = Transform::at(0.0, 1.1, 0.0).with_rotation(Quat::from_rotation_x(1.57));
    app.spawn((
        standing,
        MeshInstance::new(Mesh::torus(0.85, 0.25), Material::new([0.8, 0.8, 0.85]).with_roughness(0.4)),
    ));

    app.spawn((
        Transform::at(-1.0, 0.5, 0.35).looking_at(Vec3::ZERO),
        Light::sun(2.6).with_color([1.0, 0.9, 0.8]).with_shadows(),
    ));
    for (x, color) in [(-3.0, [0.1, 0.4, 1.0]), (3.0, [1.0, 0.1, 0.5])] {
        let spot = Light::spot(110.0, 0.25, 0.4).with_color(color).with_range(16.0).with_shadows();
        app.spawn((Transform::at(x, 5.0, -1.0).looking_at(vec3(-0.2 * x, 0.0, 0.5)), spot));
    }
    let bulb = MeshInstance::new(Mesh::sphere(0.08), Material::new(Vec3::ZERO).with_emissive([60.0, 40.0, 15.0]));
    app.spawn((
        Transform::IDENTITY,
        Lantern,
        bulb,
        Light::point(7.0).with_color([1.0, 0.7, 0.3]).with_range(14.0).with_shadows(),
    ));

    app.environment().sky = Sky::Daylight;
    app.environment().fog = Some(Fog::new([0.22, 0.27, 0.36], 0.012).with_height(0.0, 0.2));
    let effects = Effects::default().with(|it| (it.occlusion_radius, it.bloom) = (0.8, 0.05));
    app.spawn((Transform::at(2.0, 5.5, 11.0), Camera::perspective(0.75), effects, Orbit::around(vec3(0.5, 1.0, 1.0))));
    app.add_system(circle_system());
    app.run_from_args()
}
