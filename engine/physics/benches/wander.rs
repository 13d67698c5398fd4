//! Has a character walk a model for ten minutes of random input, and checks it against the triangles that are drawn:
//! `cargo bench -p scoria-physics --bench wander -- FILE X,Y,Z [RUNS]`. It turns back where there is no ground ahead.

use std::time::{Duration, Instant};

use glam::Vec3;
use scoria_engine::{Capsule, Layers, Model, Scene, Transform};
use scoria_physics::{CharacterController, Collider};

const STEPS: usize = 36_000;
/// It has stuck if it stays within a metre for so many steps.
const STUCK: usize = 900;

fn main() {
    let words: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    let [file, start, runs @ ..] = &words[..] else { return println!("give a model and a place to start from") };
    let start = Vec3::from_slice(&start.split(',').map(|it| it.parse().expect("X,Y,Z")).collect::<Vec<f32>>());
    let mut scene = Scene::new();
    scene.add_plugin(scoria_physics::plugin);
    let data = scene.assets().model(file).wait().expect("a model");
    scene.spawn((Transform::IDENTITY, Model::new(data), Collider::triangles()));
    scene.settle();
    let faults: usize = (0..runs.first().map_or(1, |it| it.parse().expect("a count")))
        .map(|seed| wander(&mut scene, start, seed))
        .sum();
    assert_eq!(faults, 0);
}

fn wander(scene: &mut Scene, start: Vec3, seed: u64) -> usize {
    let hero = scene.spawn((Transform::from_translation(start), CharacterController::default()));
    let (mut rng, mut places, mut spent, mut deepest, mut passed) =
        (fastrand::Rng::with_seed(seed), vec![start], Duration::ZERO, 0f32, 0);
    for step in 0..STEPS {
        let (here, own) = (places[step], *scene.get::<CharacterController>(hero).expect("it has one"));
        let mut velocity = if rng.u8(..45) == 0 {
            Vec3::X.rotate_y(rng.f32() * std::f32::consts::TAU) * (1.0 + 7.0 * rng.f32())
        } else {
            own.velocity
        };
        if scene
            .spatial()
            .ray(here + Vec3::Y * 1.5 + velocity.normalize_or_zero(), Vec3::NEG_Y, 50.0, Layers::ALL)
            .is_none()
        {
            velocity = -velocity;
        }
        let character = scene.get_mut::<CharacterController>(hero).expect("it has one");
        character.velocity = velocity;
        (own.is_grounded() && rng.u8(..120) == 0).then(|| character.jump(5.0));
        scene.time().advance(1.0 / 60.0);
        let began = Instant::now();
        scene.run_fixed_step();
        spent += began.elapsed() * u32::from(step > 0);

        let (foot, spatial) = (scene.get::<Transform>(hero).expect("it has one").translation, scene.spatial());
        let entered =
            spatial.overlaps(Capsule { ends: [0.3, 1.5].map(|it| foot + Vec3::Y * it), radius: 0.3 }, Layers::ALL);
        deepest = entered.iter().fold(deepest, |most, it| most.max(it.distance));
        passed +=
            usize::from(spatial.ray(here + Vec3::Y * 0.9, foot - here, foot.distance(here), Layers::ALL).is_some());
        places.push(foot);
    }
    scene.despawn(hero);
    let stuck = places
        .windows(STUCK)
        .step_by(60)
        .filter(|it| it.iter().all(|place| place.distance(it[0]) < 1.0))
        .inspect(|it| println!("stuck at {}", it[0]))
        .take(3)
        .count();
    let (walked, lowest): (f32, f32) = (
        places.windows(2).map(|it| it[0].distance(it[1])).sum(),
        places.iter().fold(f32::MAX, |low, it| low.min(it.y)),
    );
    let (cost, deepest) = (spent.as_secs_f64() * 1e6 / STEPS as f64, deepest * 1e3);
    println!(
        "run {seed}: {walked:.0} m, lowest {lowest:.2} m, {passed} times through a triangle, {stuck} stuck, {deepest:.1} mm deep at most, {cost:.0} µs a step"
    );
    passed + stuck + usize::from(lowest < start.y - 50.0)
}
