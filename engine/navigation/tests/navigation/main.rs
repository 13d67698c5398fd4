//! Navigation in a bare scene, against brute force and against the colliders.

mod agents;
mod baking;
mod paths;

use glam::{Quat, Vec3, Vec3Swizzles, vec3};
use scoria_engine::legion::Entity;
use scoria_engine::*;
use scoria_navigation::*;
use scoria_physics::*;

/// With a floor whose top is at zero, and a surface.
fn level(side: f32) -> Scene {
    let mut scene = Scene::new();
    scene.add_plugin(scoria_navigation::plugin);
    block(&mut scene, Vec3::NEG_Y * 0.25, vec3(side, 0.5, side));
    scene.spawn((Name::new("paths"), NavSurface::default()));
    scene
}

fn block(scene: &mut Scene, middle: Vec3, size: Vec3) -> Entity {
    scene.spawn((Transform::from_translation(middle), Collider::cuboid(size)))
}

/// A thin slab whose top runs between two points.
fn ramp(scene: &mut Scene, from: Vec3, to: Vec3, width: f32) {
    let place = Transform::from_translation(from.midpoint(to)).looking_at(to);
    scene.spawn((place, Collider::cuboid(vec3(width, 0.1, from.distance(to))).at(Vec3::NEG_Y * 0.05)));
}

fn bake(scene: &mut Scene) -> NavMesh {
    Navigation::bake(scene).mesh().unwrap().clone()
}

fn run(scene: &mut Scene, steps: usize) {
    for _ in 0..steps {
        scene.time().advance(1.0 / 60.0);
        scene.run_fixed_step();
        scene.end_frame();
    }
}

fn at(scene: &Scene, entity: Entity) -> Vec3 {
    scene.get::<Transform>(entity).unwrap().translation
}

fn status(scene: &Scene, entity: Entity) -> AgentStatus {
    scene.get::<NavAgent>(entity).unwrap().status()
}
