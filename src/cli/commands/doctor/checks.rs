//! The scenes of the self-test. Each is judged by a closed form, or by itself with the optimisations off.

use std::f32::consts::{FRAC_PI_2, PI};

use scoria::prelude::*;
use scoria::{Picture, Result};

const SIZE: [u32; 2] = [192, 128];

pub(super) struct Check {
    pub(super) name: &'static str,
    /// The greatest error that passes, as a share of the right value.
    pub(super) limit: f32,
    pub(super) error: fn(&mut Renderer) -> Result<f32>,
}

pub(super) const CHECKS: [Check; 13] = [
    Check { name: "a sun on a matt floor", limit: 0.01, error: sun },
    Check { name: "a lamp's falloff", limit: 0.01, error: lamp },
    Check { name: "a shadow", limit: 0.01, error: shadow },
    Check { name: "an sRGB texture", limit: 0.01, error: texture },
    Check { name: "a white furnace", limit: 0.02, error: |it| furnace(it, Effects::NONE) },
    Check {
        name: "the same with TAA",
        limit: 0.02,
        error: |it| furnace(it, Effects::NONE.with(|it| it.anti_aliasing = AntiAliasing::Temporal)),
    },
    Check {
        name: "the same path traced",
        limit: 0.03,
        error: |it| furnace(it, Effects::NONE.with(|it| it.tracing = Some(Tracing::new(32)))),
    },
    Check {
        name: "the same with MSAA",
        limit: 0.02,
        error: |it| furnace(it, Effects::NONE.with(|it| it.anti_aliasing = AntiAliasing::Msaa4)),
    },
    Check { name: "terrain", limit: 0.01, error: terrain },
    Check { name: "a sprite", limit: 0.01, error: sprite },
    Check { name: "blended sheets that cross", limit: 0.01, error: crossing },
    Check { name: "tinted glass", limit: 0.02, error: glass },
    Check { name: "culling, binning and shadow caching, against none", limit: 0.001, error: lossless },
];

/// A camera that looks straight down on 4 m of the ground, with +X to the right.
fn stage(effects: Effects) -> Scene {
    let (mut scene, place) =
        (Scene::new(), Transform::at(0.0, 10.0, 0.0).with_rotation(Quat::from_rotation_x(-FRAC_PI_2)));
    scene.spawn((place, Camera::orthographic(4.0), effects));
    scene
}

fn matt(color: Vec3) -> Material {
    Material::new(color).with(|it| it.specular = 0.0)
}

fn unlit(color: Vec3) -> Material {
    Material::new(color).with(|it| it.unlit = true)
}

fn sheet(scene: &mut Scene, place: Transform, material: Material) {
    scene.spawn((place, MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), material)));
}

/// The mean error of radiance, among the pixels for whose place on the ground `wanted` gives any.
fn error_of(renderer: &mut Renderer, scene: &mut Scene, wanted: impl Fn(Vec2) -> Option<Vec3>) -> Result<f32> {
    renderer.draw(scene, SIZE)?;
    let (picture, mut sums) = (renderer.capture_linear(scene, SIZE)?, Vec2::ZERO);
    for (index, pixel) in (0..).zip(picture.pixels()) {
        let centre = vec2((index % SIZE[0]) as f32, (index / SIZE[0]) as f32) + 0.5;
        if let Some(wanted) = wanted((centre - vec2(SIZE[0] as f32, SIZE[1] as f32) / 2.0) * (4.0 / SIZE[1] as f32)) {
            sums += vec2(Vec3::from_slice(pixel).distance(wanted), wanted.length());
        }
    }
    Ok(sums.x / sums.y)
}

const FLOOR: Vec3 = vec3(0.8, 0.5, 0.2);

/// A sun at 45 degrees, from +X. It gives the floor this radiance.
fn sunlit(scene: &mut Scene) -> Vec3 {
    sheet(scene, Transform::IDENTITY, matt(FLOOR));
    scene.spawn((Transform::at(1.0, 1.0, 0.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
    FLOOR * 3.0 * 0.5f32.sqrt() / PI
}

fn sun(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    let lit = sunlit(scene);
    error_of(renderer, scene, |_| Some(lit))
}

fn lamp(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    sheet(scene, Transform::IDENTITY, matt(FLOOR));
    scene.spawn((Transform::at(0.0, 1.0, 0.0), Light::point(2.0)));
    error_of(renderer, scene, |at| Some(FLOOR / PI * 2.0 / (1.0 + at.length_squared()).powf(1.5)))
}

/// That of a square, which lies 2 m to its left.
fn shadow(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    let lit = sunlit(scene);
    scene.spawn((Transform::at(1.0, 2.0, 0.0), MeshInstance::new(Mesh::plane(Vec2::splat(1.6)), matt(FLOOR))));
    error_of(renderer, scene, |at| match (at + Vec2::X).abs().max_element() {
        ..0.5 => Some(Vec3::ZERO),
        1.1.. => Some(lit),
        _ => None,
    })
}

fn texture(renderer: &mut Renderer) -> Result<f32> {
    let (scene, codes) = (&mut stage(Effects::NONE), [200u8, 120, 60, 255]);
    let map = Map::new(Texture::new([64, 64], Encoding::Srgb, codes.repeat(64 * 64))?);
    sheet(scene, Transform::IDENTITY, unlit(Vec3::ONE).with_map(MapKind::BaseColor, map));
    let wanted = Vec3::from_slice(&codes.map(|it| ((f32::from(it) / 255.0 + 0.055) / 1.055).powf(2.4)));
    error_of(renderer, scene, |_| Some(wanted))
}

/// White vanishes in even white light.
fn furnace(renderer: &mut Renderer, effects: Effects) -> Result<f32> {
    let scene = &mut stage(effects);
    scene.environment().ambient = Vec3::ONE;
    scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::sphere(1.8), matt(Vec3::ONE))));
    error_of(renderer, scene, |at| (at.length() < 1.6).then_some(Vec3::ONE))
}

/// A level one is lit as a floor is.
fn terrain(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    let (lit, heights) = (sunlit(scene), HeightMap::from_fn([17, 17], |_| 0.0)?);
    let terrain =
        Terrain::new(heights, 1.0, 1.0).with(|it| it.layers = vec![TerrainLayer::new(matt(FLOOR / 2.0), 1.0)]);
    scene.spawn((Transform::at(0.0, 1.0, 0.0), terrain));
    error_of(renderer, scene, |_| Some(lit / 2.0))
}

fn sprite(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    sheet(scene, Transform::IDENTITY, unlit(Vec3::Z));
    scene
        .spawn((Transform::at(0.0, 1.0, 0.0), Sprite::new(unlit(Vec3::X).with(|it| it.alpha = 0.6), Vec2::splat(2.0))));
    error_of(renderer, scene, |at| Some(if at.abs().max_element() < 1.0 { vec3(0.6, 0.0, 0.4) } else { Vec3::Z }))
}

/// The red one is on top to the right.
fn crossing(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    sheet(scene, Transform::at(0.0, -5.0, 0.0), unlit(Vec3::Z));
    for (color, tilt) in [(Vec3::X, 0.4), (Vec3::Y, -0.4)] {
        sheet(
            scene,
            Transform::IDENTITY.with_rotation(Quat::from_rotation_z(tilt)),
            unlit(color).with(|it| it.alpha = 0.6),
        );
    }
    error_of(renderer, scene, |at| Some(if at.x > 0.0 { vec3(0.6, 0.24, 0.16) } else { vec3(0.24, 0.6, 0.16) }))
}

/// Fresnel leaves 96% of what meets it head on.
fn glass(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut stage(Effects::NONE);
    sheet(scene, Transform::IDENTITY, unlit(Vec3::ONE));
    sheet(
        scene,
        Transform::at(0.0, 1.0, 0.0),
        Material::new(FLOOR).with_roughness(0.0).with(|it| it.transmission = 1.0),
    );
    error_of(renderer, scene, |_| Some(FLOOR * 0.96))
}

/// A town of boxes and balls under a sun and many lamps, in which much is hidden.
pub(super) fn clutter(effects: Effects) -> Scene {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
    let mut anywhere = |height: f32| Transform::at(rng.f32() * 60.0 - 30.0, height, rng.f32() * 60.0 - 50.0);
    scene.environment().sky = Sky::Daylight;
    scene.spawn((Transform::at(0.0, 4.0, 12.0).looking_at(Vec3::ZERO), Camera::default(), effects));
    scene.spawn((Transform::at(2.0, 1.5, 1.0).looking_at(Vec3::ZERO), Light::sun(2.0).with_shadows()));
    scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::plane(Vec2::splat(200.0)), matt(Vec3::splat(0.5)))));
    let meshes = [Mesh::cuboid(vec3(1.0, 2.4, 1.0)), Mesh::sphere(0.6)].map(Handle::new);
    let materials =
        [Material::new(FLOOR), Material::new(Vec3::ONE).with_metallic(1.0), matt(Vec3::Z).with(|it| it.alpha = 0.5)]
            .map(Handle::new);
    for index in 0..900 {
        scene.spawn((anywhere(0.6), MeshInstance::new(&meshes[index % 2], &materials[index % 3])));
    }
    (0..200).for_each(|_| _ = scene.spawn((anywhere(2.2), Light::point(2.0).with_range(4.0))));
    scene
}

/// The share of pixels that differ.
fn lossless(renderer: &mut Renderer) -> Result<f32> {
    let scene = &mut clutter(Effects::NONE);
    let mut third_frame = |renderer: &mut Renderer| -> Result<Picture<u8>> {
        (0..2).try_for_each(|_| renderer.draw(scene, SIZE).map(drop))?;
        renderer.capture(scene, SIZE)
    };
    let fast = third_frame(renderer)?;
    (renderer.settings.culling, renderer.settings.binning, renderer.settings.shadow_cache) = (false, false, false);
    let plain = third_frame(renderer)?;
    // A blank picture would equal another.
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| a[..3] == [0; 3] || a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 2);
    Ok(fast.pixels().iter().zip(plain.pixels()).filter(differs).count() as f32 / fast.pixels().len() as f32)
}
