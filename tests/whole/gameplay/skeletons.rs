use super::*;
use crate::figure::Figure;
use crate::support::*;

const BONES: [&str; 8] = ["Hips", "Head", "LeftForeArm", "RightHand", "LeftUpLeg", "LeftLeg", "LeftFoot", "RightFoot"];

fn yard(figure: Figure, clip: &str) -> (App, Entity) {
    let (mut app, mut animator) = (App::new(""), Animator::playing(clip));
    app.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(vec3(90.0, 1.0, 90.0))));
    animator.set_root_motion(Some(RootMotion::default()));
    let hero = app.spawn((Name::new("hero"), Transform::IDENTITY, Model::new(figure.load().unwrap()), animator));
    app.settle();
    (app, hero)
}

fn joints(app: &mut App, hero: Entity) -> [Vec3; 8] {
    app.update();
    BONES.map(|it| joint_place(app, hero, it))
}

#[test]
fn root_motion_walks_a_character_as_far_as_it_would_go_alone_and_not_through_walls() {
    for rate in [24, 144] {
        let [(mut free, alone), (mut app, hero)] = [(); 2].map(|()| yard(Figure::default(), "Walk"));
        app.add_component(hero, CharacterController::default());
        app.spawn((Transform::at(0.0, 1.0, 6.0), Collider::cuboid(vec3(9.0, 2.0, 1.0))));
        [&mut free, &mut app].into_iter().for_each(|it| run(it, 3.0, rate));
        free.update();
        assert!(
            at(&free, alone).z > 3.0 && (at(&free, alone) - at(&app, hero)).length() < 0.12,
            "{} {}",
            at(&free, alone),
            at(&app, hero)
        );
        run(&mut app, 4.0, rate);
        assert_near(at(&app, hero), Vec3::Z * 5.2, 0.01);
    }
}

#[test]
fn a_ragdoll_takes_over_from_a_run_without_a_jump_lies_down_in_one_piece_and_gets_up_there() {
    for (twist, scale) in [(0.0, 1.0), (2.0, 1.5)] {
        let (mut app, hero) = yard(Figure { twist, ..Figure::default() }, "Run");
        app.add_component(
            hero,
            Transform::IDENTITY.with_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::splat(scale)),
        );
        app.add_component(hero, CharacterController::default());
        let camera = app.spawn((Transform::IDENTITY, ThirdPerson::new(hero, 1.4, 0.0)));
        run(&mut app, 1.0, 60);
        let (start, entities) = (joints(&mut app, hero), app.world.len());
        app.add_component(hero, Ragdoll::new(70.0));
        let mut before = start;
        for frame in 0..600 {
            app.step(1.0 / 60.0);
            let now = joints(&mut app, hero);
            let fastest = now.iter().zip(before).map(|(a, b)| a.distance(b) * 60.0).fold(0.0, f32::max);
            assert!(
                fastest < 11.0 * scale && now.iter().all(|it| it.y > -0.08 * scale),
                "frame {frame}: {fastest} m/s, {now:?}"
            );
            assert!((now[4].distance(now[5]) - start[4].distance(start[5])).abs() < 1e-3);
            before = now;
        }
        assert_near(at(&app, camera), before[0].with_y(1.4), 0.02);
        let ragdoll = app.get::<Ragdoll>(hero).unwrap().clone();
        let head = ragdoll.limb(scoria::Bone::Head).unwrap();
        assert_near(app.hierarchy().world_transform(head).unwrap().translation.into(), before[1], 0.03);
        assert!(
            before[..2].iter().all(|it| it.y < 0.35 * scale) && (before[0] - start[0]).dot(Vec3::Z.rotate_y(1.0)) > 0.7,
            "{start:?} {before:?}"
        );
        let mass: f32 = <&RigidBody>::query().iter(&app.world).map(|it| it.mass).sum();
        let speeds = Vec::from_iter(
            <&RigidBody>::query().iter(&app.world).map(|it| [it.velocity, it.angular_velocity].map(Vec3::length)),
        );
        assert!((mass - 70.0).abs() < 1e-3 && app.get::<RigidBody>(head).unwrap().is_asleep(), "{speeds:?}");

        let folder = tempfile::tempdir().unwrap();
        app.save(folder.path().join("a.scene")).unwrap();
        app.load(folder.path().join("a.scene")).unwrap();
        app.settle();
        let hero = crate::serialize::saving::named(&app, "hero");
        run(&mut app, 0.5, 60);
        joints(&mut app, hero).into_iter().zip(before).for_each(|(loaded, saved)| assert_near(loaded, saved, 0.02));

        app.remove_component::<Ragdoll>(hero);
        run(&mut app, 0.05, 60);
        assert_near(at(&app, hero), before[0].with_y(0.0), 0.25 * scale);
        assert!(joints(&mut app, hero)[1].y > 1.2 * scale && app.world.len() == entities);
        run(&mut app, 1.0, 60);
        assert!(
            at(&app, hero).distance(before[0]) > 2.0 && app.get::<CharacterController>(hero).unwrap().is_grounded()
        );
    }
}
