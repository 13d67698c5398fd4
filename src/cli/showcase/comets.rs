//! Comets that follow paths about the sphere, with trails and a dust of particles.

use std::f32::consts::TAU;

use scoria::prelude::*;

use super::COLORS;

pub(super) fn build(scene: &mut Scene) {
    let across = (0..32u8)
        .map(|it| (f32::from(it) + 0.5) / 32.0)
        .flat_map(|v| [255, 255, 255, (255.0 * (4.0 * v * (1.0 - v)).powi(4)) as u8]);
    let soft = Map::new(Texture::new([1, 32], Encoding::Srgb, across.collect()).expect("it is whole"));
    let glow = Handle::new(Material::glow(Vec3::splat(2.2)).with_map(MapKind::BaseColor, soft));
    let head = Handle::new(Mesh::sphere(0.13));
    for (index, color) in (0u8..).map(f32::from).zip([COLORS[0], COLORS[4], COLORS[2], COLORS[3]]) {
        let tilt = Quat::from_rotation_y(-0.5) * Quat::from_rotation_z(0.2 * index - 0.3) * Quat::from_rotation_x(0.2);
        let orbit = (0..8u8)
            .map(|it| tilt * (Vec3::X * (7.2 + 0.7 * index)).rotate_y(f32::from(it) * TAU / 8.0) + Vec3::Y * 4.4);
        let follower =
            PathFollower::new(Path::catmull_rom(orbit).closed(), 17.0).with(|it| it.distance = 13.0 * f64::from(index));
        let tail = Stroke::ribbon(&glow)
            .with_width(Curve::keyed([(0.0, 0.3), (0.05, 0.55), (1.0, 0.0)]))
            .with_color([color + 0.3, color])
            .with_opacity([1.0, 0.0]);
        let dust = Emitter::new(Material::glow(3.0 * color + 0.5), 128).with(|it| {
            (it.rate, it.spread, it.speed, it.gravity) = (70.0, TAU, [0.1, 0.6], Vec3::NEG_Y);
            (it.lifetime, it.size, it.angle) = ([0.6, 1.6], [0.08, 0.0].into(), [0.0, TAU]);
        });
        let ball = MeshInstance::new(&head, Material::new(Vec3::ZERO).with_emissive(6.0 * color + 3.0));
        scene.spawn((
            Transform::IDENTITY,
            follower,
            ball,
            Light::point(12.0).with_color(color).with_range(9.0),
            Trail::new(tail, 1.4),
            dust,
        ));
    }
}
