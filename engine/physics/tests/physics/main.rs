//! Physics in a bare scene, against closed forms and against what is drawn.

mod bodies;
mod characters;
mod colliders;
mod faults;
mod joints;
mod outdoors;
mod saving;

use glam::Vec3;
use scoria_engine::legion::Entity;
use scoria_engine::*;
use scoria_physics::*;

const STEP: f32 = 1.0 / 60.0;
const G: f32 = 9.81;

fn scene() -> Scene {
    let mut scene = Scene::new();
    scene.add_plugin(plugin);
    scene
}

/// With its top at zero.
fn floor(scene: &mut Scene) -> Entity {
    block(scene, Vec3::new(0.0, -0.5, 0.0), Vec3::new(200.0, 1.0, 200.0))
}

fn block(scene: &mut Scene, middle: Vec3, size: Vec3) -> Entity {
    scene.spawn((Transform::from_translation(middle), Collider::cuboid(size)))
}

fn ball(scene: &mut Scene, at: Vec3, radius: f32) -> Entity {
    scene.spawn((Transform::from_translation(at), RigidBody::dynamic(1.0), Collider::sphere(radius)))
}

fn shown(mesh: Mesh) -> MeshInstance {
    MeshInstance::new(mesh, Material::default())
}

fn fixed_step(scene: &mut Scene) {
    scene.time().advance(STEP.into());
    scene.run_fixed_step();
}

fn run(scene: &mut Scene, steps: usize) {
    for _ in 0..steps {
        fixed_step(scene);
        scene.end_frame();
        scene.update();
    }
}

fn at(scene: &Scene, entity: Entity) -> Vec3 {
    scene.hierarchy().world_transform(entity).unwrap().translation.into()
}

fn body(scene: &mut Scene, entity: Entity) -> &mut RigidBody {
    scene.get_mut(entity).unwrap()
}

#[track_caller]
fn assert_near(value: f32, expected: f32, tolerance: f32) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}
