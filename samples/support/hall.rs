//! A hall in which the sun falls through three windows, onto a red, a green and a blue rug.

use scoria::Aabb;
use scoria::prelude::*;

/// The inside of the hall.
pub(crate) const HALL: Aabb = Aabb { min: vec3(-5.4, 0.0, -2.0), max: vec3(5.4, 3.2, 3.6) };
const WALL: f32 = 0.25;

fn block(scene: &mut Scene, min: impl Into<Vec3>, max: impl Into<Vec3>, material: &Handle<Material>) {
    let (min, max) = (min.into(), max.into());
    scene.spawn((
        Transform::from_translation(min.midpoint(max)),
        MeshInstance::new(Mesh::cuboid(max - min), material),
        Static,
    ));
}

/// Returns the sun.
pub(crate) fn build(scene: &mut Scene) -> Entity {
    let paint = |color: [f32; 3], roughness: f32| Handle::new(Material::new(color).with_roughness(roughness));
    let (plaster, stone, wood) =
        (paint([0.78, 0.76, 0.72], 0.9), paint([0.42, 0.4, 0.37], 0.3), paint([0.3, 0.15, 0.06], 0.6));
    let (Aabb { min, max }, outer) = (HALL, Aabb { min: HALL.min - WALL, max: HALL.max + WALL });
    block(scene, outer.min, outer.max.with_y(min.y), &stone);
    block(scene, outer.min.with_y(max.y), outer.max, &plaster);
    block(scene, min.with_x(outer.min.x), max.with_x(min.x), &plaster);
    block(scene, min.with_x(max.x), max.with_x(outer.max.x), &plaster);
    block(scene, [outer.min.x, min.y, max.z], outer.max.with_y(max.y), &plaster);
    // The far wall has a window for each rug.
    block(scene, outer.min.with_y(min.y), [outer.max.x, 0.7, min.z], &plaster);
    block(scene, outer.min.with_y(2.8), [outer.max.x, max.y, min.z], &plaster);
    for x in [-5.1, -1.7, 1.7, 5.1] {
        block(scene, [x - 0.7, 0.7, outer.min.z], [x + 0.7, 2.8, min.z], &plaster);
        block(scene, [x - 0.12, 2.95, min.z], [x + 0.12, max.y, max.z], &wood);
    }
    for (x, color) in [(-3.4, [0.8, 0.05, 0.03]), (0.0, [0.08, 0.65, 0.1]), (3.4, [0.05, 0.2, 0.9])] {
        block(scene, [x - 1.0, 0.0, -1.7], [x + 1.4, 0.02, 0.6], &paint(color, 1.0));
        block(scene, [x - 0.03, 0.7, min.z - 0.16], [x + 0.03, 2.8, min.z - 0.1], &wood);
    }
    let brass = Material::new([0.9, 0.7, 0.35]).with_metallic(1.0).with_roughness(0.15);
    block(scene, [1.55, 0.0, -1.8], [2.05, 0.9, -1.3], &plaster);
    scene.spawn((Transform::at(1.8, 1.2, -1.55), MeshInstance::new(Mesh::sphere(0.3), brass), Static));

    scene.environment().sky = Sky::Daylight;
    scene.environment().background = Background::Sky;
    scene.spawn((Transform::at(-0.15, 1.15, -1.0).looking_at(Vec3::ZERO), Light::sun(9.0).with_shadows()))
}

/// From a corner.
pub(crate) fn view() -> (Transform, Camera) {
    let mut camera = Camera::perspective(0.95);
    camera.exposure = 1.8;
    (Transform::at(-4.9, 1.5, 3.3).looking_at(vec3(-0.6, 1.1, -0.6)), camera)
}
