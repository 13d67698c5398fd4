//! A gallery of materials. Each column is one kind, and grows rougher towards the back.

use scoria::prelude::*;

const KINDS: [fn(&mut Material); 8] = [
    |it| it.base_color = vec3(0.7, 0.08, 0.05),
    |it| (it.base_color, it.metallic) = (vec3(1.0, 0.72, 0.3), 1.0),
    |it| (it.base_color, it.metallic, it.clearcoat) = (vec3(0.03, 0.2, 0.7), 0.7, 1.0),
    |it| (it.base_color, it.transmission, it.thickness, it.dispersion) = (vec3(0.85, 1.0, 0.92), 1.0, 0.6, 1.0),
    |it| (it.base_color, it.metallic, it.anisotropy) = (Vec3::splat(0.9), 1.0, 0.8),
    |it| {
        (it.base_color, it.specular) = (vec3(0.12, 0.01, 0.1), 0.0);
        (it.sheen_color, it.sheen_roughness) = (vec3(1.0, 0.5, 0.9), 0.3 + 0.5 * it.roughness);
    },
    |it| {
        (it.base_color, it.metallic) = (Vec3::splat(0.35), 1.0);
        (it.iridescence, it.iridescence_ior, it.iridescence_thickness) = (1.0, 1.8, [0.0, 330.0]);
    },
    |it| (it.base_color, it.alpha, it.alpha_mode) = (vec3(1.0, 0.45, 0.05), 0.55, AlphaMode::Blend),
];

fn main() -> scoria::Result {
    let mut app = App::new("Materials");
    let sphere = Handle::new(Mesh::sphere(0.5));
    for (column, kind) in KINDS.into_iter().enumerate() {
        for (row, roughness) in [0.05, 0.25, 0.45, 0.7].into_iter().enumerate() {
            let place = Transform::at(column as f32 * 1.25 - 4.375, 0.5, 2.4 - row as f32 * 1.6);
            app.spawn((place, MeshInstance::new(&sphere, Material::default().with_roughness(roughness).with(kind))));
        }
    }
    let square = |index: usize| {
        if (index % 256 / 4 + index / 1024).is_multiple_of(2) { [150, 150, 150, 255] } else { [95, 95, 95, 255] }
    };
    let checks = Texture::new([256, 256], Encoding::Srgb, (0..256 * 256).flat_map(square).collect())?;
    let mut map = Map::new(checks);
    map.sampler.magnify = scoria::Filter::Nearest;
    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::plane(Vec2::splat(40.0)), Material::default().with_map(MapKind::BaseColor, map)),
    ));
    app.spawn((Transform::at(0.0, 7.0, 8.5), Camera::perspective(0.66), Orbit::around(vec3(0.0, 0.0, 0.3))));
    app.environment().sky = Sky::Studio;
    app.run_from_args()
}
