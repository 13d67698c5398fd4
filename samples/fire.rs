//! Particles: flames from a flip-book, lit smoke, drifting embers, and sparks in bursts. Space gives one more.

use std::f32::consts::TAU;

use scoria::prelude::*;

#[system(for_each)]
fn stoke(emitter: &mut Emitter, #[resource] input: &Input) {
    if input.pressed(Key::Space) && !emitter.bursts.is_empty() {
        emitter.burst(300);
    }
}

/// Four by four frames of a puff that frays.
fn puffs() -> scoria::Result<Map> {
    let texel = |index: u32| {
        let (x, y) = (index % 256, index / 256);
        let (at, age) = ((vec2((x % 64) as f32, (y % 64) as f32) - 31.5) / 32.0, (y / 64 * 4 + x / 64) as f32 / 15.0);
        let wave = |octave: f32| {
            let turned = Vec2::from_angle(2.4 * octave).rotate(at) * 2.5 * octave + age * octave;
            (turned.x + 1.3 * turned.y.sin()).sin() * (turned.y + turned.x.cos()).cos() / octave
        };
        let noise: f32 = [1.0, 1.9, 3.3, 5.2].map(wave).iter().sum();
        let body = (1.0 - at.length_squared()).max(0.0).powi(2);
        [255, 255, 255, (255.0 * body * (0.75 - 0.3 * age + (0.25 + 0.45 * age) * noise)) as u8]
    };
    Ok(Map::new(Texture::new([256, 256], Encoding::Srgb, (0..256 * 256).flat_map(texel).collect())?))
}

fn main() -> scoria::Result {
    let (mut app, puffs) = (App::new("Fire"), puffs()?);
    let dot = |index: u32| {
        [255, 255, 255, (400.0 * (1.0 - (vec2((index % 16) as f32, (index / 16) as f32) - 7.5).length() / 7.5)) as u8]
    };
    let spark = Material::glow([9.0, 3.0, 0.6]).with_map(
        MapKind::BaseColor,
        Map::new(Texture::new([16, 16], Encoding::Srgb, (0..256).flat_map(dot).collect())?),
    );

    let flames =
        Emitter::new(Material::glow(Vec3::splat(1.3)).with_map(MapKind::BaseColor, puffs.clone()), 200).with(|it| {
            (it.rate, it.lifetime, it.origin, it.speed) = (170.0, [0.6, 1.05], Origin::Disc([0.0, 0.3]), [0.2, 0.6]);
            (it.gravity, it.attraction, it.turbulence) = (Vec3::Y * 4.2, 2.5, [2.5, 0.5]);
            (it.size, it.opacity) = ([0.35, 0.5, 0.36, 0.12].into(), [0.0, 0.8, 0.6, 0.3, 0.0].into());
            it.color = [vec3(1.0, 0.55, 0.15), vec3(1.0, 0.26, 0.03), vec3(0.7, 0.07, 0.005)].into();
            (it.frames, it.angle, it.spin, it.softness) = ([4, 4].into(), [0.0, TAU], [-2.0, 2.0], 0.1);
        });
    let soot = Material::new([0.5; 3])
        .with_map(MapKind::BaseColor, puffs)
        .with(|it| (it.alpha_mode, it.specular) = (AlphaMode::Blend, 0.0));
    let smoke = Emitter::new(soot, 64).with(|it| {
        (it.rate, it.lifetime, it.spread, it.drag, it.wind) = (16.0, [2.2, 3.2], 0.3, 0.8, vec3(0.6, 0.7, 0.0));
        (it.size, it.opacity, it.turbulence) = ([0.5, 1.8].into(), [0.0, 0.4, 0.2, 0.0].into(), [0.4, 1.0]);
        (it.frames, it.angle, it.spin) = ([4, 4].into(), [0.0, TAU], [-0.5, 0.5]);
    });
    let embers = Emitter::new(spark, 128).with(|it| {
        (it.rate, it.lifetime, it.origin, it.speed) = (40.0, [1.0, 2.6], Origin::Disc([0.0, 0.3]), [1.0, 2.2]);
        (it.spread, it.drag, it.wind, it.turbulence) = (0.4, 1.0, vec3(0.5, 0.7, 0.0), [4.0, 0.7]);
        (it.size, it.opacity, it.streak) = (0.018.into(), [1.0, 1.0, 0.0].into(), 0.025);
    });
    let sparks = embers.clone().with(|it| {
        (it.capacity, it.rate, it.bursts) =
            (2000, 0.0, vec![Burst::new(160).with(|it| (it.after, it.every) = (0.9, Some(1.6)))]);
        (it.lifetime, it.speed, it.spread, it.streak) = ([0.5, 1.2], [2.5, 6.0], 0.7, 0.05);
        (it.gravity, it.drag, it.turbulence) = (Vec3::Y * -9.8, 0.3, [0.0, 1.0]);
    });
    for (height, emitter) in [(0.15, flames), (1.1, smoke), (0.3, embers), (0.3, sparks)] {
        app.spawn((Transform::at(0.0, height, 0.0), emitter));
    }

    app.spawn((
        Transform::IDENTITY,
        MeshInstance::new(Mesh::plane(Vec2::splat(200.0)), Material::new([0.25, 0.22, 0.18]).with_roughness(1.0)),
    ));
    let (wood, stone) = (
        MeshInstance::new(Mesh::cylinder(0.06, 0.8), Material::new([0.05, 0.025, 0.012])),
        MeshInstance::new(Mesh::sphere(0.15), Material::new([0.3; 3])),
    );
    for (index, turn) in (0..14u8).map(|it| (it, Quat::from_rotation_y(f32::from(it) * TAU / 14.0))) {
        let size = vec3(0.9, 0.7 + 0.2 * (f32::from(index) * 2.3).sin(), 1.2);
        app.spawn((
            Transform::from_translation(turn * vec3(0.75, 0.04, 0.0)).with_rotation(turn).with_scale(size),
            stone.clone(),
        ));
        if index % 2 == 0 {
            app.spawn((
                Transform::from_translation(turn * vec3(0.27, 0.22, 0.0))
                    .with_rotation(turn * Quat::from_rotation_z(0.85)),
                wood.clone(),
            ));
        }
    }
    app.spawn((Transform::at(0.0, 0.95, 0.0), Light::point(4.0).with_color([1.0, 0.45, 0.14]).with_shadows()));
    app.environment().ambient = vec3(0.03, 0.045, 0.09);
    app.environment().background = Background::Color(vec3(0.007, 0.011, 0.024));
    app.environment().fog = Some(Fog::new([0.007, 0.011, 0.024], 0.06));
    let (middle, effects) = (Vec3::Y * 1.2, Effects::default().with(|it| it.bloom = 0.08));
    app.spawn((
        Transform::at(0.0, 1.9, 4.6).looking_at(middle),
        Camera::perspective(0.75),
        effects,
        Orbit::around(middle),
    ));
    app.add_system(stoke_system());
    app.run_from_args()
}
