use glam::{Quat, Vec2, vec3};

use super::*;

fn hero(scene: &mut Scene, at: Vec3, velocity: Vec3) -> Entity {
    scene.spawn((Transform::from_translation(at), CharacterController::default().with(|it| it.velocity = velocity)))
}

fn controller(scene: &mut Scene, entity: Entity) -> &mut CharacterController {
    scene.get_mut(entity).unwrap()
}

/// It rises along +X from the origin.
fn ramp(scene: &mut Scene, degrees: f32) {
    let turn = Quat::from_rotation_z(degrees.to_radians());
    scene.spawn((
        Transform::from_translation(turn * vec3(20.0, -0.5, 0.0)).with_rotation(turn),
        Collider::cuboid(vec3(40.0, 1.0, 40.0)),
    ));
}

#[test]
fn it_walks_at_its_speed_over_seams_near_and_far_from_the_origin_and_jumps_its_height() {
    for origin in [Vec3::ZERO, vec3(2000.0, 0.0, -2000.0)] {
        let mut scene = scene();
        let tiles = scene.spawn((Transform::from_translation(origin), Collider::triangles()));
        (0..40).for_each(|it| {
            _ = scene.spawn((
                Parent(tiles),
                Transform::at(0.25 * it as f32, 0.0, 0.0),
                shown(Mesh::plane(Vec2::new(0.25, 9.0))),
            ))
        });
        let walker = hero(&mut scene, origin, vec3(3.0, 0.0, 1.0));
        for _ in 0..120 {
            run(&mut scene, 1);
            assert!(at(&scene, walker).y.abs() < 2e-3 && controller(&mut scene, walker).is_grounded());
        }
        assert!((at(&scene, walker) - origin).abs_diff_eq(vec3(6.0, 0.0, 2.0), 0.02), "{}", at(&scene, walker));
        assert_eq!(controller(&mut scene, walker).ground(), Some(tiles));
        controller(&mut scene, walker).velocity = Vec3::ZERO;
        controller(&mut scene, walker).jump(5.0);
        let heights: Vec<f32> = (0..70).map(|_| (run(&mut scene, 1), at(&scene, walker).y).1).collect();
        assert_near(heights.iter().copied().fold(0.0, f32::max), 25.0 / (2.0 * G), 0.01);
        assert!(heights[69].abs() < 2e-3 && controller(&mut scene, walker).is_grounded());
    }
}

#[test]
fn it_climbs_steps_up_to_its_height_at_any_speed_and_stays_on_them_going_down() {
    for (rise, tread, speed, climbs) in [
        (0.18, 0.25, 3.0, true),
        (0.34, 0.4, 0.5, true),
        (0.3, 0.3, 7.0, true),
        (0.37, 0.6, 3.0, false),
        (0.3, 0.03, 3.0, false),
    ] {
        let mut scene = scene();
        floor(&mut scene);
        (0..8).for_each(|it| {
            _ = block(
                &mut scene,
                vec3(51.0 + tread * it as f32, rise * (it as f32 + 0.5), 0.0),
                vec3(100.0, rise, 60.0),
            )
        });
        let (walker, steps) = (
            hero(&mut scene, Vec3::ZERO, vec3(1.0, 0.0, 0.3) * speed),
            ((1.5 + 8.0 * tread) / speed / STEP * 1.15) as usize,
        );
        run(&mut scene, steps);
        assert_near(at(&scene, walker).y, if climbs { 8.0 * rise } else { 0.0 }, 0.01);
        controller(&mut scene, walker).velocity.x *= -1.0;
        for step in 0..steps {
            run(&mut scene, 1);
            assert!(controller(&mut scene, walker).is_grounded(), "{rise} at {step}: {}", at(&scene, walker));
        }
        assert_near(at(&scene, walker).y, 0.0, 0.01);
    }
}

#[test]
fn it_stands_on_and_climbs_gentle_slopes_and_slides_off_steep_ones() {
    for (degrees, is_walkable) in [(20.0, true), (48.0, true), (55.0, false), (80.0, false)] {
        let mut scene = scene();
        floor(&mut scene);
        ramp(&mut scene, degrees);
        let slope = f32::to_radians(degrees).tan();
        let (walker, stander) = (
            hero(&mut scene, vec3(-1.0, 0.0, 0.0), Vec3::X * 2.0),
            hero(&mut scene, vec3(1.0, slope + 2.0, 5.0), Vec3::ZERO),
        );
        run(&mut scene, 240);
        let (walked, stood) = (at(&scene, walker), at(&scene, stander));
        match is_walkable {
            true => assert!(
                (walked.x - 7.0).abs() < 0.02 && walked.y > 7.0 * slope && (stood.x - 1.0).abs() < 1e-3,
                "{degrees}: {walked} {stood}"
            ),
            false => assert!(walked.y < 0.01 && stood.y < 0.01, "{degrees}: {walked} {stood}"),
        }
    }
}

#[test]
fn it_slides_along_walls_stops_in_corners_and_passes_nothing_at_any_speed() {
    let mut scene = scene();
    floor(&mut scene);
    let upright = |at: Vec3, turn: Quat| {
        (
            Transform::from_translation(at).with_rotation(turn),
            shown(Mesh::plane(Vec2::splat(90.0))),
            Collider::triangles(),
        )
    };
    scene.spawn(upright(Vec3::X * 2.0, Quat::from_rotation_z(std::f32::consts::FRAC_PI_2)));
    scene.spawn(upright(Vec3::Z * 9.0, Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)));
    let walker = hero(&mut scene, Vec3::ZERO, vec3(3.0, 0.0, 2.0));
    run(&mut scene, 120);
    assert!(at(&scene, walker).abs_diff_eq(vec3(1.7, 0.0, 4.0), 0.01), "{}", at(&scene, walker));
    assert!(controller(&mut scene, walker).moved().abs_diff_eq(Vec3::Z * 2.0, 0.02));
    controller(&mut scene, walker).velocity *= 1e6;
    run(&mut scene, 20);
    assert!(at(&scene, walker).abs_diff_eq(vec3(1.7, 0.0, 8.7), 0.01), "{}", at(&scene, walker));
}

#[test]
fn it_rides_lifts_belts_and_turntables_and_keeps_their_speed_in_a_jump() {
    let mut scene = scene();
    let motions = [(Vec3::Y * 3.0, 0.0), (Vec3::NEG_Y * 6.0, 0.0), (vec3(4.0, 0.0, 0.0), 0.0), (Vec3::ZERO, 1.0)];
    let pairs = [0, 1, 2, 3].map(|it| {
        let platform = scene.spawn((
            Transform::at(0.0, -0.5, 20.0 * it as f32),
            RigidBody::kinematic(),
            Collider::cuboid(vec3(6.0, 1.0, 6.0)),
        ));
        (platform, hero(&mut scene, vec3(2.0, 0.0, 20.0 * it as f32), Vec3::ZERO))
    });
    run(&mut scene, 2);
    for ((platform, _), (velocity, spin)) in pairs.into_iter().zip(motions) {
        *body(&mut scene, platform) =
            RigidBody::kinematic().with_velocity(velocity).with(|it| it.angular_velocity.y = spin);
    }
    run(&mut scene, 60);
    controller(&mut scene, pairs[2].1).jump(4.0);
    run(&mut scene, 120);
    for (platform, rider) in pairs {
        let [platform, rider] = [platform, rider].map(|it| scene.hierarchy().world_transform(it).unwrap());
        assert!(
            (platform.inverse() * rider).abs_diff_eq(Transform::at(2.0, 0.5, 0.0).to_affine(), 0.08),
            "{}",
            platform.inverse() * rider
        );
    }
}

#[test]
fn it_pushes_what_is_light_is_stopped_by_what_is_heavy_and_by_others_and_trips_sensors() {
    let mut scene = scene();
    floor(&mut scene);
    let mut contacts = scene.events::<Contact>().reader();
    let crates = [(0.0, 20.0), (5.0, 2000.0)].map(|(z, mass)| {
        scene.spawn((Transform::at(2.0, 0.5, z), RigidBody::dynamic(mass), Collider::cuboid(Vec3::ONE)))
    });
    let gate = scene.spawn((Transform::at(2.0, 1.0, 15.0), Collider::sphere(0.3).sensor()));
    let walkers = [0.0, 5.0, 10.0, 15.0].map(|z| hero(&mut scene, vec3(0.0, 0.0, z), Vec3::X * 1.5));
    hero(&mut scene, vec3(2.0, 0.0, 10.0), Vec3::ZERO);
    run(&mut scene, 240);
    assert!(at(&scene, crates[0]).x > 5.5 && at(&scene, crates[1]).x < 2.01, "{:?}", crates.map(|it| at(&scene, it)));
    assert_near(at(&scene, walkers[1]).x, 1.2, 0.02);
    assert_near(at(&scene, walkers[2]).x, 1.4, 0.02);
    assert_eq!(
        Vec::from_iter(contacts.read().filter(|it| it.other(gate) == Some(walkers[3])).map(|it| it.has_begun)),
        [true, false]
    );
}

#[test]
fn it_gets_out_of_what_it_is_put_in_is_shoved_by_a_wall_and_can_jump_out_of_a_crease() {
    let mut scene = scene();
    floor(&mut scene);
    block(&mut scene, vec3(30.0, 2.0, 0.0), vec3(2.0, 4.0, 9.0));
    scene.spawn((
        Transform::at(40.0, 1.0, 0.0),
        RigidBody::kinematic().with_velocity(Vec3::X),
        Collider::cuboid(Vec3::splat(2.0)),
    ));
    scene.spawn((Transform::at(50.0, 5.0, 0.0), shown(Mesh::plane(Vec2::splat(4.0))), Collider::triangles()));
    for side in [-1.0, 1.0] {
        scene.spawn((
            Transform::at(0.0, 5.0, 0.0).with_rotation(Quat::from_rotation_z(1.1 * side)),
            Collider::cuboid(vec3(6.0, 0.1, 6.0)),
        ));
    }
    let all =
        [vec3(20.0, -0.6, 0.0), vec3(30.5, 0.0, 0.0), vec3(41.5, 0.0, 0.0), vec3(50.0, 4.5, 0.0), vec3(0.4, 8.0, 0.0)]
            .map(|it| hero(&mut scene, it, Vec3::ZERO));
    run(&mut scene, 120);
    for (walker, expected) in all.into_iter().zip([
        vec3(20.0, 0.0, 0.0),
        vec3(31.3, 0.0, 0.0),
        vec3(43.3, 0.0, 0.0),
        vec3(50.0, 5.0, 0.0),
        vec3(0.0, 5.47, 0.0),
    ]) {
        assert!(
            at(&scene, walker).abs_diff_eq(expected, 0.02) && controller(&mut scene, walker).is_grounded(),
            "{} {expected}",
            at(&scene, walker)
        );
    }
}

#[test]
fn among_random_rubble_it_never_enters_anything_and_never_sticks() {
    for seed in 0..6 {
        let (mut scene, mut rng) = (scene(), fastrand::Rng::with_seed(seed));
        let mut random = move || Vec3::from_array([(); 3].map(|()| 2.0 * rng.f32() - 1.0));
        scene.spawn((Transform::IDENTITY, shown(Mesh::plane(Vec2::splat(900.0))), Collider::triangles()));
        for index in 0..120 {
            let mesh = [Mesh::cuboid(1.1 + random()), Mesh::cone(0.8, 1.5), Mesh::sphere(0.6)][index % 3].clone();
            let place = Transform::from_translation(random() * vec3(9.0, 0.4, 9.0))
                .with_rotation(Quat::from_scaled_axis(random() * 2.0));
            scene.spawn((place, shown(mesh), if index % 2 == 0 { Collider::triangles() } else { Collider::hull() }));
        }
        let (walker, mut places) = (hero(&mut scene, Vec3::Y * 4.0, Vec3::ZERO), Vec::new());
        for step in 0..3000 {
            let here = scene.get::<Transform>(walker).unwrap().translation;
            if step % 30 == 0 {
                let own = controller(&mut scene, walker);
                own.velocity = (random() - here / 20.0).with_y(0.0).normalize() * (4.0 + 3.0 * random().x);
                (own.is_grounded() && random().x > 0.0).then(|| own.jump(5.0));
            }
            run(&mut scene, 1);
            let foot = at(&scene, walker);
            let entered = scene
                .spatial()
                .overlaps(Capsule { ends: [0.3, 1.5].map(|it| foot + Vec3::Y * it), radius: 0.29 }, Layers::ALL);
            assert!(entered.is_empty() && foot.y > -0.01, "seed {seed}, step {step}: {foot} {entered:?}");
            places.push(foot);
        }
        let is_stuck = |it: &[Vec3]| it.iter().all(|place| place.distance(it[0]) < 0.5);
        assert_eq!(places.windows(400).position(is_stuck), None, "seed {seed}");
    }
}
