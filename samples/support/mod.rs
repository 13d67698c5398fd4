//! What the samples of animation share. A game would load its characters from files.

pub(crate) mod figure;
#[expect(dead_code, reason = "the tests use the rest")]
mod glb;

use scoria::prelude::*;

/// A chequered floor under a low sun.
pub(crate) fn add_floor(scene: &mut Scene, side: f32) -> scoria::Result {
    let shade = |index: usize| {
        if (index % 32 / 16 + index / 512).is_multiple_of(2) { [150, 156, 160, 255] } else { [126, 133, 140, 255] }
    };
    let mut map = Map::new(Texture::new([32, 32], Encoding::Srgb, (0..1024).flat_map(shade).collect())?);
    map.transform = scoria::glam::Affine2::from_scale(Vec2::splat(side / 2.0));
    let floor = Material::new(Vec3::ONE).with_roughness(0.9).with_map(MapKind::BaseColor, map);
    scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::plane(Vec2::splat(side)), floor), Static));
    scene.spawn((Transform::at(-1.0, 1.1, 1.0).looking_at(Vec3::ZERO), Light::sun(2.5).with_shadows()));
    let mut environment = scene.environment();
    (environment.sky, environment.background) = (Sky::Daylight, Background::Sky);
    Ok(())
}
