//! A step of 10,000 boxes beside bare rapier's, and of as many sleepers beside that of 100. The two take turns, so that
//! both meet the same machine. Scoria's step is all that a fixed step adds to a frame: finding changes, rapier, and writing.

use std::time::Instant;

use glam::{Vec3, vec3};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};
use scoria_engine::legion::IntoQuery;
use scoria_engine::{Material, Mesh, MeshInstance, Scene, Transform};
use scoria_physics::{Collider, RigidBody};

const FLOOR: Vec3 = vec3(400.0, 1.0, 400.0);

fn scene(places: &[Vec3]) -> Scene {
    let (mut scene, cube) = (Scene::new(), MeshInstance::new(Mesh::cuboid(Vec3::ONE), Material::default()));
    scene.add_plugin(scoria_physics::plugin);
    scene.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(FLOOR)));
    for &place in places {
        scene.spawn((
            Transform::from_translation(place),
            cube.clone(),
            RigidBody::default(),
            Collider::cuboid(Vec3::ONE),
        ));
    }
    scene
}

fn step(scene: &mut Scene) {
    scene.time().advance(1.0 / 60.0);
    scene.run_fixed_step();
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut all: Vec<f64>) -> f64 {
    all.sort_by(f64::total_cmp);
    all[all.len() / 2]
}

fn awake(name: &str, places: &[Vec3], steps: usize) {
    let (mut scene, mut bare) = (scene(places), PhysicsWorld::new());
    bare.insert_collider(
        ColliderBuilder::cuboid(FLOOR.x / 2.0, 0.5, FLOOR.z / 2.0).translation(Vector::NEG_Y * 0.5),
        None,
    );
    for place in places {
        bare.insert(
            RigidBodyBuilder::dynamic().translation(place.to_array().into()),
            ColliderBuilder::cuboid(0.5, 0.5, 0.5),
        );
    }
    let turns = (0..steps).map(|_| [milliseconds(|| step(&mut scene)), milliseconds(|| bare.step())]);
    let [own, rapier] =
        turns.skip(1).fold([0.0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]]).map(|it| it / (steps - 1) as f64);
    let count = <&RigidBody>::query().iter(&scene.world).filter(|it| !it.is_asleep()).count();
    println!(
        "{name}: {own:.2} ms, bare rapier {rapier:.2} ms: {:.2} times. Awake at the end: {count} and {}",
        own / rapier,
        bare.islands.num_active_bodies()
    );
}

fn main() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut grid = |side: usize, count: usize, gap: f32, height: f32| -> Vec<Vec3> {
        let cell = |it: usize| vec3((it % side) as f32, (it / side / side) as f32, (it / side % side) as f32);
        (0..count).map(|it| cell(it) * gap + vec3(rng.f32() * 0.4 - 100.0, height, rng.f32() * 0.4 - 100.0)).collect()
    };
    awake("10,000 that fall into a heap", &grid(20, 10_000, 1.5, 1.0), 300);
    awake("10,000 that touch nothing", &grid(20, 10_000, 3.0, 500.0), 120);
    let mut scenes = [100, 10_000].map(|count| scene(&grid(100, count, 2.0, 0.5)));
    scenes.iter_mut().for_each(|scene| (0..300).for_each(|_| step(scene)));
    assert!(scenes.iter().all(|it| <&RigidBody>::query().iter(&it.world).all(RigidBody::is_asleep)));
    let turns: Vec<[f64; 2]> = (0..2000).map(|_| scenes.each_mut().map(|it| 1e3 * milliseconds(|| step(it)))).collect();
    let [few, many] = [0, 1].map(|side| median(turns.iter().map(|it| it[side]).collect()));
    println!("asleep: {many:.2} µs for 10,000, {few:.2} µs for 100: {:.2} times", many / few);
}
