use std::f32::consts::TAU;

use glam::vec3;

use super::*;

/// The mean seconds between the times at which a signal rises through zero.
fn period(scene: &mut Scene, steps: usize, signal: impl Fn(&Scene) -> f32) -> f32 {
    let values: Vec<f32> = (0..steps).map(|_| (run(scene, 1), signal(scene)).1).collect();
    let rises = values.windows(2).enumerate().filter(|it| it.1[0] < 0.0 && it.1[1] >= 0.0);
    let times: Vec<f32> = rises.map(|(step, it)| (step as f32 + it[0] / (it[0] - it[1])) * STEP).collect();
    (times[times.len() - 1] - times[0]) / (times.len() - 1) as f32
}

#[test]
fn pendulums_and_a_spring_have_their_periods() {
    let (length, angle) = (2.0, 0.2f32);
    let bob = vec3(angle.sin(), -angle.cos(), 0.0) * length;
    for joint in [Joint::hinge(-bob, Vec3::Z), Joint::ball(-bob), Joint::rope(Vec3::ZERO, length)] {
        let mut scene = scene();
        let weight = ball(&mut scene, bob, 0.05);
        scene.add_component(weight, joint);
        let expected = TAU * (length / G).sqrt() * (1.0 + angle * angle / 16.0);
        assert_near(period(&mut scene, 900, |it| at(it, weight).x), expected, 0.003 * expected);
    }
    let mut scene = scene();
    let weight = scene.spawn((
        Transform::at(0.0, -1.0, 0.0),
        RigidBody::dynamic(2.0),
        Joint::spring(Vec3::ZERO, 1.0, 30.0, 0.0),
    ));
    assert_near(
        period(&mut scene, 400, |it| at(it, weight).y + 1.0 + 2.0 * G / 30.0),
        TAU * (2.0f32 / 30.0).sqrt(),
        0.01,
    );
}

#[test]
fn motors_and_limits_hold() {
    let mut scene = scene();
    let disc = |scene: &mut Scene, x: f32, joint: Joint| {
        scene.spawn((Transform::at(x, 0.0, 0.0), RigidBody::dynamic(2.0), Collider::cylinder(1.0, 0.1), joint))
    };
    let hinge = Joint::hinge(Vec3::ZERO, Vec3::Y);
    let fan = disc(&mut scene, 0.0, hinge.with_motor(Motor::Speed { speed: 60.0, force: f32::INFINITY }));
    let weak = disc(&mut scene, 3.0, hinge.with_motor(Motor::Speed { speed: 60.0, force: 0.5 }));
    let door = disc(&mut scene, 6.0, hinge.with_motor(Motor::Speed { speed: 2.0, force: 9.0 }).with_limits(-0.1, 1.2));
    let drawer = disc(&mut scene, 9.0, Joint::slider(Vec3::Y).with_limits(-0.7, 0.0));
    let lift = disc(
        &mut scene,
        12.0,
        Joint::slider(Vec3::Y).with_motor(Motor::Position { target: 2.0, stiffness: 200.0, damping: 40.0 }),
    );
    run(&mut scene, 120);
    assert_near(body(&mut scene, fan).angular_velocity.y, 60.0, 0.1);
    assert_near(body(&mut scene, weak).angular_velocity.y, 1.0, 0.02);
    assert_near(scene.get::<Transform>(door).unwrap().rotation.to_scaled_axis().y, 1.2, 0.01);
    assert!(at(&scene, drawer).abs_diff_eq(vec3(9.0, -0.7, 0.0), 0.01));
    assert_near(at(&scene, lift).y, 2.0 - 2.0 * G / 200.0, 0.01);
    run(&mut scene, 200);
    scene.get_mut::<Joint>(lift).unwrap().motor =
        Some(Motor::Position { target: 1.0, stiffness: 200.0, damping: 40.0 });
    run(&mut scene, 120);
    assert_near(at(&scene, lift).y, 1.0 - 2.0 * G / 200.0, 0.01);
}

#[test]
fn a_joint_lets_go_with_its_anchor_and_follows_its_parent() {
    let mut scene = scene();
    let (hook, house) = (scene.spawn((Transform::at(0.0, 5.0, 0.0),)), scene.spawn((Transform::at(9.0, 0.0, 0.0),)));
    let [lamp, bulb, sign] = [vec3(0.0, 4.0, 0.0), vec3(0.0, 3.0, 0.0), Vec3::Y].map(|it| ball(&mut scene, it, 0.1));
    scene.add_component(lamp, Joint::rope(Vec3::ZERO, 1.0).to(hook));
    scene.spawn((Parent(bulb), Joint::fixed().to(lamp)));
    scene.add_component(sign, Parent(house));
    scene.add_component(sign, Joint::fixed());
    run(&mut scene, 200);
    assert_near(at(&scene, bulb).y, 3.0, 0.02);
    scene.despawn(hook);
    scene.get_mut::<Transform>(house).unwrap().translation.x = 20.0;
    run(&mut scene, 60);
    assert_near(at(&scene, lamp).y - at(&scene, bulb).y, 1.0, 0.01);
    assert!(
        at(&scene, lamp).y < 0.0 && at(&scene, sign).abs_diff_eq(vec3(20.0, 1.0, 0.0), 0.01),
        "{}",
        at(&scene, sign)
    );
}
