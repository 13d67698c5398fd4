//! A Cornell box, two metres each way, standing on the origin and open towards +Z.

use scoria::prelude::*;

pub(crate) fn diffuse(color: impl Into<Vec3>) -> Material {
    Material::new(color).with(|it| it.specular = 0.0)
}

/// A square that faces one way, and has no back.
pub(crate) fn wall(scene: &mut Scene, middle: Vec3, normal: Vec3, side: f32, material: Material) -> Entity {
    let place = Transform::from_translation(middle).with_rotation(Quat::from_rotation_arc(Vec3::Y, normal));
    scene.spawn((place, MeshInstance::new(Mesh::plane(Vec2::splat(side)), material)))
}

/// The walls and the two blocks.
pub(crate) fn add_box(scene: &mut Scene) {
    let (white, red, green) = (Vec3::splat(0.73), vec3(0.65, 0.05, 0.05), vec3(0.12, 0.45, 0.15));
    for (normal, color) in
        [(Vec3::Y, white), (Vec3::NEG_Y, white), (Vec3::Z, white), (Vec3::X, red), (Vec3::NEG_X, green)]
    {
        wall(scene, Vec3::Y - normal, normal, 2.0, diffuse(color));
    }
    for (x, z, height, turn) in [(-0.35, -0.3, 1.2, 0.3), (0.35, 0.35, 0.6, -0.3)] {
        let place = Transform::at(x, height / 2.0, z).with_rotation(Quat::from_rotation_y(turn));
        scene.spawn((place, MeshInstance::new(Mesh::cuboid(vec3(0.6, height, 0.6)), diffuse(white))));
    }
}

/// Just under the ceiling.
pub(crate) fn add_spot(scene: &mut Scene) -> Entity {
    scene.spawn((
        Transform::at(0.0, 1.95, 0.1).looking_at(vec3(0.0, 0.0, 0.0)),
        Light::spot(6.0, 0.6, 1.0).with_shadows(),
    ))
}

/// It sees all of the open side.
pub(crate) fn front_view() -> (Transform, Camera) {
    (Transform::at(0.0, 1.0, 3.9), Camera::perspective(0.66))
}
