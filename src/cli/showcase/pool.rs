//! The pool, which is a true mirror: a second camera looks up through it from the eye's reflection.

use scoria::prelude::*;

use super::POOL;

const SIZE: Vec2 = Vec2::splat(2.0 * POOL + 2.0);
const LEVEL: f32 = 0.05;
/// The mirror's picture is this much darker, so that sparks are not clipped in it.
const HEADROOM: f32 = 8.0;

pub(super) fn build(app: &mut App) {
    let picture = Handle::new(Texture::canvas([896; 2]).expect("the size is within the limit"));
    let water = Material::new(Vec3::ZERO)
        .with_emissive(vec3(0.4, 0.5, 0.6) * HEADROOM)
        .with_map(MapKind::Emissive, Mirror::map(&picture))
        .with(|it| it.unlit = true);
    let surface = app.spawn((Transform::at(0.0, LEVEL, 0.0), MeshInstance::new(Mesh::plane(SIZE), water)));

    let kerb = Material::new([0.45, 0.42, 0.4]).with(|it| it.vertex_lit = true);
    app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::torus(POOL - 0.6, 0.35), kerb)));

    let mut camera = Camera::default().with_tone_map(ToneMap::None).with_exposure(1.0 / HEADROOM);
    (camera.shadow_distance, camera.unlit_exposure) = (0.0, camera.exposure);
    app.spawn((Transform::IDENTITY, camera, Effects::default(), Viewport::onto(&picture), Mirror::new(surface, SIZE)));
}
