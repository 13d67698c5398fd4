use glam::{Quat, vec3};

use super::*;

#[test]
fn a_fall_and_a_throw_follow_the_parabola() {
    let mut scene = scene();
    let stone = ball(&mut scene, vec3(0.0, 100.0, 0.0), 0.1);
    body(&mut scene, stone).velocity = vec3(3.0, 4.0, 0.0);
    run(&mut scene, 120);
    assert_near(at(&scene, stone).x, 6.0, 1e-3);
    assert_near(at(&scene, stone).y, 100.0 + 8.0 - G * 2.0, 0.05);
    assert_near(body(&mut scene, stone).velocity.y, 4.0 - G * 2.0, 1e-3);
    scene.resources.insert(Gravity(Vec3::Z));
    run(&mut scene, 60);
    assert_near(body(&mut scene, stone).velocity.z, 1.0, 1e-3);
}

#[test]
fn a_box_on_a_slope_holds_or_slides_as_coulomb_says() {
    for (degrees, friction) in [(20.0, 0.5), (25.0, 0.5), (28.0, 0.5), (40.0, 0.5), (30.0, 0.2), (15.0, 0.0)] {
        let (mut scene, angle) = (scene(), f32::to_radians(degrees));
        let (turn, rough) = (Quat::from_rotation_z(angle), |it: Collider| it.with(|it| it.friction = friction));
        scene.spawn((Transform::IDENTITY.with_rotation(turn), rough(Collider::cuboid(vec3(200.0, 1.0, 9.0)))));
        let place = Transform::from_translation(turn * Vec3::Y * 0.6).with_rotation(turn);
        let sledge = scene.spawn((place, RigidBody::dynamic(7.0), rough(Collider::cuboid(vec3(1.0, 0.2, 1.0)))));
        run(&mut scene, 120);
        let expected = 2.0 * G * (angle.sin() - friction * angle.cos()).max(0.0);
        assert_near(body(&mut scene, sledge).velocity.length(), expected, 0.01 + 0.02 * expected);
    }
}

#[test]
fn impulses_forces_and_bounces_follow_newton() {
    let mut scene = scene();
    floor(&mut scene);
    let weightless = RigidBody::dynamic(4.0).with(|it| (it.gravity_scale, it.force) = (0.0, Vec3::Z * 2.0));
    let rod = scene.spawn((Transform::at(0.0, 9.0, 0.0), weightless, Collider::cuboid(vec3(3.0, 1.0, 1.0))));
    body(&mut scene, rod).apply_impulse_at(Vec3::Y * 2.0, vec3(1.0, 9.0, 0.0));
    let rubber = scene.spawn((
        Transform::at(9.0, 2.1, 0.0),
        RigidBody::default(),
        Collider::sphere(0.1).with(|it| it.restitution = 0.8),
    ));
    run(&mut scene, 45);
    assert!(body(&mut scene, rod).velocity.abs_diff_eq(vec3(0.0, 0.5, 0.375), 1e-3));
    assert_near(body(&mut scene, rod).angular_velocity.z, 2.0 / (4.0 * 10.0 / 12.0), 1e-3);
    let heights = (0..50).map(|_| (run(&mut scene, 1), at(&scene, rubber).y).1);
    assert_near(heights.fold(0.0, f32::max), 0.1 + 2.0 * 0.64, 0.08);
}

#[test]
fn a_velocity_that_is_set_in_each_step_holds_in_each() {
    let mut scene = scene();
    let drone = ball(&mut scene, Vec3::ZERO, 0.1);
    for _ in 0..60 {
        body(&mut scene, drone).velocity = Vec3::X;
        fixed_step(&mut scene);
    }
    assert_near(body(&mut scene, drone).velocity.y, -G * STEP, 1e-4);
}

#[test]
fn a_sleeper_is_neither_written_nor_moved_until_something_disturbs_it() {
    let mut scene = scene();
    let (ground, mut reader) = (floor(&mut scene), scene.change_reader::<RigidBody>());
    let boxes = [0.5, 1.5]
        .map(|y| scene.spawn((Transform::at(0.0, y, 0.0), RigidBody::default(), Collider::cuboid(Vec3::ONE))));
    let mut settle = |scene: &mut Scene| {
        run(scene, 240);
        assert!(boxes.iter().all(|&it| body(scene, it).is_asleep() && scene.get::<Interpolated>(it).is_none()));
        reader.read(scene.change_feed()).count();
        run(scene, 3);
        assert_eq!(reader.read(scene.change_feed()).count(), 0);
    };
    settle(&mut scene);
    body(&mut scene, boxes[1]).apply_impulse(Vec3::Y * 3.0);
    run(&mut scene, 10);
    assert!(at(&scene, boxes[1]).y > 1.7 && scene.get::<Interpolated>(boxes[1]).is_some());
    settle(&mut scene);
    scene.get_mut::<Transform>(ground).unwrap().translation.y -= 1.0;
    settle(&mut scene);
    assert_near(at(&scene, boxes[1]).y, 0.5, 0.02);
    scene.get_mut::<Transform>(boxes[0]).unwrap().translation = vec3(5.0, 3.0, 0.0);
    settle(&mut scene);
    assert!(at(&scene, boxes[0]).abs_diff_eq(vec3(5.0, -0.5, 0.0), 0.05) && at(&scene, boxes[1]).y < -0.4);
    scene.despawn(ground);
    run(&mut scene, 60);
    assert!(at(&scene, boxes[0]).y < -4.0);
}

#[test]
fn a_bullet_stops_at_a_thin_wall_and_with_ccd_at_a_thin_body() {
    let mut scene = scene();
    scene.resources.insert(Gravity(Vec3::ZERO));
    let pane = Mesh::plane(glam::Vec2::splat(2.0));
    scene.spawn((Transform::at(0.0, -7.0, 0.0), shown(pane), Collider::triangles()));
    scene.spawn((Transform::at(9.0, -7.0, 0.0), RigidBody::dynamic(1e4), Collider::cuboid(vec3(2.0, 0.02, 2.0))));
    let bullets = [0.0, 9.0].map(|x| ball(&mut scene, vec3(x, 0.0, 0.0), 0.02));
    for (bullet, ccd) in bullets.into_iter().zip([false, true]) {
        *body(&mut scene, bullet) = RigidBody::dynamic(0.01).with_velocity(Vec3::NEG_Y * 300.0).with(|it| it.ccd = ccd);
    }
    run(&mut scene, 10);
    assert!(bullets.iter().all(|&it| at(&scene, it).y > -7.1), "{:?}", bullets.map(|it| at(&scene, it)));
}

#[test]
fn kinematic_bodies_carry_by_their_velocity_and_by_their_transform() {
    let mut scene = scene();
    let slab = Collider::cuboid(vec3(3.0, 1.0, 3.0));
    let belts = [(0.0, Vec3::X), (9.0, Vec3::ZERO)]
        .map(|(z, it)| scene.spawn((Transform::at(0.0, -0.5, z), RigidBody::kinematic().with_velocity(it), slab)));
    let loads = [0.0, 9.0]
        .map(|z| scene.spawn((Transform::at(0.0, 0.25, z), RigidBody::default(), Collider::cuboid(Vec3::splat(0.5)))));
    for _ in 0..180 {
        scene.get_mut::<Transform>(belts[1]).unwrap().translation.x += STEP;
        run(&mut scene, 1);
    }
    belts.iter().for_each(|&it| assert_near(at(&scene, it).x, 3.0, 1e-3));
    // It slips by v² / 2μg before it is up to speed.
    loads.iter().for_each(|&it| assert_near(at(&scene, it).x, 3.0 - 1.0 / G, 0.03));
    body(&mut scene, belts[0]).velocity = Vec3::ZERO;
    run(&mut scene, 30);
    assert_near(at(&scene, belts[0]).x, 3.0, 1e-3);
}

#[test]
fn a_body_moves_alike_under_any_parent_and_mirror() {
    let tumble = |scene: &mut Scene, above: Option<(Transform, bool)>, mirror: f32| {
        let start = Transform::at(1.0, 50.0, 2.0).with_scale(vec3(mirror, 1.0, 1.0)).to_affine();
        let local = above.map_or(start, |it| it.0.to_affine().inverse() * start).to_scale_rotation_translation();
        let spin = RigidBody::default().with(|it| it.angular_velocity = vec3(1.0, 2.0, 0.5));
        let thing = scene.spawn((
            Transform { scale: local.0, rotation: local.1, translation: local.2 },
            spin.clone(),
            Collider::cuboid(vec3(1.0, 2.0, 3.0)),
        ));
        if let Some((place, moves)) = above {
            let parent = scene.spawn((place,));
            moves.then(|| scene.add_component(parent, spin.with_velocity(Vec3::X * 5.0)));
            scene.add_component(thing, Parent(parent));
        }
        run(scene, 90);
        scene.hierarchy().world_transform(thing).unwrap()
    };
    for mirror in [1.0, -1.0] {
        let alone = tumble(&mut scene(), None, mirror);
        assert_near(alone.matrix3.determinant(), mirror, 1e-4);
        let turned = Transform::at(-4.0, 3.0, 8.0).with_rotation(Quat::from_scaled_axis(vec3(0.4, 1.0, -0.7)));
        for (scale, moves) in [(vec3(2.0, 2.0, 2.0), false), (vec3(0.5, -0.5, 0.5), false), (Vec3::splat(3.0), true)] {
            let nested = tumble(&mut scene(), Some((turned.with_scale(scale), moves)), mirror);
            assert!(nested.abs_diff_eq(alone, 2e-3), "{scale} {mirror}: {nested} {alone}");
        }
    }
}

#[test]
fn contacts_begin_and_end_once_for_two_entities_and_tell_the_speed() {
    let mut scene = scene();
    let mut contacts = scene.events::<Contact>().reader();
    let ground = scene.spawn((Transform::IDENTITY, Collider::triangles()));
    (0..9).for_each(|x| {
        _ = scene.spawn((Parent(ground), Transform::at(x as f32, 0.0, 0.0), shown(Mesh::plane(glam::Vec2::ONE))))
    });
    let gate = scene.spawn((Transform::at(4.0, 0.0, 0.0), Collider::cuboid(Vec3::ONE).sensor()));
    let marble = ball(&mut scene, vec3(0.0, 1.2, 0.0), 0.2);
    run(&mut scene, 60);
    body(&mut scene, marble).velocity = Vec3::X * 3.0;
    run(&mut scene, 180);
    scene.despawn(marble);
    run(&mut scene, 2);
    let heard: Vec<Contact> = contacts.read().collect();
    let told: Vec<_> = heard.iter().map(|it| (it.other(marble).unwrap(), it.has_begun, it.is_sensor)).collect();
    assert_eq!(told, [(ground, true, false), (gate, true, true), (gate, false, true), (ground, false, false)]);
    assert_near(heard[0].speed, (2.0 * G).sqrt(), 0.2);
    let upward = if heard[0].colliders[0] == ground { 1.0 } else { -1.0 };
    assert!(heard[0].normal.abs_diff_eq(Vec3::Y * upward, 1e-3) && heard[0].point.length() < 0.1, "{:?}", heard[0]);
}

#[test]
fn layers_choose_what_collides() {
    let mut scene = scene();
    let ground = floor(&mut scene);
    scene.add_component(ground, Layers(2));
    let balls = [Layers(1), Layers(2)].map(|it| {
        let collider = Collider::sphere(0.5).with(|own| own.collides_with = it);
        scene.spawn((Transform::at(2.0 * it.0 as f32, 1.0, 0.0), RigidBody::default(), collider))
    });
    run(&mut scene, 90);
    assert!(at(&scene, balls[0]).y < -5.0 && at(&scene, balls[1]).y > 0.45);
    scene.add_component(ground, Layers(4));
    run(&mut scene, 90);
    assert!(at(&scene, balls[1]).y < -5.0);
}
