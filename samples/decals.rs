//! Paint that rains down and fades, over puddles and a glowing sign that lies on top of both.

use scoria::prelude::*;

/// White, with an alpha that is full where `inside` is well above zero. It takes points from -1 to 1.
fn stencil(inside: impl Fn(Vec2) -> f32) -> scoria::Result<Map> {
    let texel = |index: u32| {
        [255, 255, 255, (inside((vec2((index % 128) as f32, (index / 128) as f32) - 63.5) / 64.0) * 6000.0) as u8]
    };
    Ok(Map::new(Texture::new([128, 128], Encoding::Srgb, (0..128 * 128).flat_map(texel).collect())?))
}

fn from_above(at: Vec3, size: f32, turn: f32) -> Transform {
    let down = Quat::from_rotation_y(turn) * Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2);
    Transform::from_translation(at).with_rotation(down).with_scale(vec3(size, size, 4.0))
}

#[system]
fn rain(
    world: &SubWorld,
    drops: &mut Query<(Entity, &Decal)>,
    commands: &mut CommandBuffer,
    #[state] paints: &[Handle<Material>; 4],
    #[state] rng: &mut fastrand::Rng,
    #[resource] time: &Time,
) {
    let gone = drops.iter(world).filter(|(_, decal)| decal.lifetime.is_some_and(|it| it[1] < time.elapsed));
    gone.for_each(|(&drop, _)| commands.remove(drop));
    for _ in drops.iter(world).count()..160 {
        let (at, end) = (vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 14.0, time.elapsed + 2.0 + 10.0 * rng.f64());
        let paint = Decal::new(&paints[rng.usize(..paints.len())]).with(|it| it.lifetime = Some([end - 2.0, end]));
        commands.push((from_above(at, 0.4 + rng.f32(), 7.0 * rng.f32()), paint));
    }
}

fn main() -> scoria::Result {
    let (mut app, mut rng) = (App::new("Decals"), fastrand::Rng::with_seed(3));
    let concrete = Handle::new(Material::new(Vec3::splat(0.4)).with_roughness(0.9));
    app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::plane(Vec2::splat(600.0)), &concrete)));
    for (x, mesh) in [(-2.6, Mesh::sphere(1.2)), (0.0, Mesh::cone(1.3, 1.4)), (2.6, Mesh::cuboid(Vec3::splat(1.4)))] {
        app.spawn((Transform::at(x, 0.7, -1.5), MeshInstance::new(mesh, &concrete)));
    }

    let blot =
        stencil(|at| 0.68 + 0.14 * (5.0 * at.to_angle()).sin() + 0.09 * (8.0 * at.to_angle()).cos() - at.length())?;
    let pool = stencil(|at| 0.3 * (0.8 + 0.12 * (3.0 * at.to_angle()).sin() - at.length()))?;
    let water =
        Material::new(Vec3::splat(0.5)).with_metallic(1.0).with_roughness(0.03).with_map(MapKind::BaseColor, pool);
    let puddle = Decal::new(water).with(|it| (it.priority, it.angles) = (1, [0.02, 0.05]));
    for x in [-2.6, 2.6] {
        app.spawn((from_above(vec3(x, 0.0, 0.9), 3.6, x), puddle.clone()));
    }
    let ring = stencil(|at| 0.06 - (at.length() - 0.85).abs())?;
    let sign = Material::new(Vec3::ZERO).with_emissive([0.5, 2.5, 3.0]).with_map(MapKind::BaseColor, ring);
    app.spawn((from_above(vec3(0.0, 0.0, -0.3), 4.6, 0.0), Decal::new(sign).with(|it| it.priority = 2)));
    let colors = [[0.8, 0.05, 0.03], [0.9, 0.6, 0.02], [0.03, 0.2, 0.8], [0.9, 0.9, 0.9]];
    let paints =
        colors.map(|it| Material::new(it).with_roughness(0.4).with_map(MapKind::BaseColor, blot.clone()).into());

    app.spawn((Transform::at(-1.0, 1.1, 0.6).looking_at(Vec3::ZERO), Light::sun(2.5).with_shadows()));
    app.environment().sky = Sky::Daylight;
    let effects = Effects::default().with(|it| (it.reflections, it.bloom) = (true, 0.05));
    app.spawn((Transform::at(0.0, 3.6, 7.0), Camera::perspective(0.75), effects, Orbit::around(vec3(0.0, 0.0, -0.5))));
    app.add_system(rain_system(paints, rng.fork()));
    app.run_from_args()
}
