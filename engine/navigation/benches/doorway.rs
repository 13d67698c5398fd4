//! The cost of a step while crowds of several sizes press through a door that is 3 m wide.

use std::time::Instant;

use glam::{Vec3, vec3};
use scoria_engine::legion::IntoQuery;
use scoria_engine::{Scene, Transform};
use scoria_navigation::{NavAgent, NavSurface, Navigation};
use scoria_physics::Collider;

fn main() {
    for count in [250, 500, 1000, 2000, 4000] {
        let mut scene = Scene::new();
        scene.add_plugin(scoria_navigation::plugin);
        scene.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(vec3(200.0, 1.0, 200.0)), NavSurface::default()));
        [-51.5, 51.5]
            .into_iter()
            .for_each(|z| _ = scene.spawn((Transform::at(0.0, 1.0, z), Collider::cuboid(vec3(0.4, 2.0, 100.0)))));
        let start = Instant::now();
        Navigation::bake(&mut scene);
        let (baking, side) = (start.elapsed().as_secs_f64(), usize::isqrt(count));
        for index in 0..count {
            let place = vec3(-3.0 - (index / side) as f32, 0.0, (index % side) as f32 - side as f32 / 2.0) * 0.8;
            scene.spawn((Transform::from_translation(place), NavAgent::default().to(Vec3::X * 80.0)));
        }
        let (start, mut steps) = (Instant::now(), 0);
        while <(&NavAgent, &Transform)>::query().iter(&scene.world).any(|it| it.1.translation.x < 1.0) {
            scene.time().advance(1.0 / 60.0);
            scene.run_fixed_step();
            steps += 1;
            assert!(steps < 100 * count, "some are stuck");
        }
        let cost = start.elapsed().as_secs_f64() * 1e3 / steps as f64;
        println!(
            "{count} agents: through in {} s, {cost:.2} ms a step, {:.2} µs each. The bake took {baking:.1} s",
            steps / 60,
            cost * 1e3 / count as f64
        );
    }
}
