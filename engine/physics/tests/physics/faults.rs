use glam::{Quat, vec3};

use super::*;

#[test]
fn what_cannot_be_simulated_is_named_once_and_harms_nothing_else() {
    type Spoil = fn(&mut Scene, Entity) -> bool;
    let cases: [(Spoil, &str); 21] = [
        (|scene, it| scene.add_component(it, RigidBody::default().with_velocity(Vec3::NAN)), "velocity was [NaN"),
        (
            |scene, it| scene.add_component(it, RigidBody::default().with(|it| it.angular_velocity.x = f32::INFINITY)),
            "angular_velocity",
        ),
        (|scene, it| scene.add_component(it, RigidBody::dynamic(0.0)), "mass was 0"),
        (|scene, it| scene.add_component(it, RigidBody::default().with(|it| it.apply_impulse(Vec3::NAN))), "impulse"),
        (|scene, it| scene.add_component(it, Transform::at(f32::NAN, 0.0, 0.0)), "not finite"),
        (|scene, it| scene.add_component(it, Transform::IDENTITY.with_rotation(Quat::NAN)), "not finite"),
        (|scene, it| scene.add_component(it, Transform::at(1e30, 0.0, 0.0)), "limit"),
        (|scene, it| scene.add_component(it, Transform::IDENTITY.with_scale(vec3(1.0, 0.0, 1.0))), "scale"),
        (|scene, it| scene.add_component(it, Collider::sphere(0.0)), "Sphere { radius: 0.0 }"),
        (|scene, it| scene.add_component(it, Collider::cuboid(vec3(1.0, -1.0, f32::NAN))), "Cuboid"),
        (|scene, it| scene.add_component(it, Collider::cylinder(1e30, 1.0)), "limit"),
        (|scene, it| scene.add_component(it, Collider::sphere(1.0).with(|it| it.friction = f32::NAN)), "friction"),
        (|scene, it| scene.add_component(it, Collider::hull()), "one line"),
        (|scene, it| scene.add_component(it, Collider::decomposed()), "no triangle has an area"),
        (
            |scene, it| scene.remove_component::<RigidBody>(it) && scene.add_component(it, Collider::triangles()),
            "no triangle has an area",
        ),
        (|scene, it| scene.add_component(it, Joint::hinge(Vec3::ZERO, Vec3::ZERO)), "axis"),
        (|scene, it| scene.add_component(it, Joint::slider(Vec3::X).with_limits(1.0, f32::NAN)), "limits"),
        (|scene, it| scene.add_component(it, Joint::fixed().to(it)), "its own body"),
        (|scene, it| scene.add_component(it, CharacterController::new(-1.0, 2.0)), "radius is -1"),
        (
            |scene, it| scene.add_component(it, CharacterController::default().with(|it| it.velocity = Vec3::NAN)),
            "velocity was",
        ),
        (|scene, it| scene.add_component(it, Ragdoll::default()), "no Model"),
    ];
    for ((spoil, cause), steps_before) in cases.into_iter().flat_map(|it| [(it, 0), (it, 5)]) {
        let mut scene = scene();
        floor(&mut scene);
        let (mut errors, sound) = (scene.events::<EntityError>().reader(), ball(&mut scene, vec3(3.0, 2.0, 0.0), 0.5));
        let line = shown(Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0], vec![0, 1, 2]).unwrap());
        let odd = scene.spawn((
            Name::new("odd one"),
            Transform::at(0.0, 0.6, 0.0),
            RigidBody::default(),
            Collider::sphere(0.5),
            line,
        ));
        run(&mut scene, steps_before);
        spoil(&mut scene, odd);
        run(&mut scene, 90);
        Level::settle(&mut scene);
        let told: Vec<String> = errors.read().map(|it| it.message).collect();
        assert!(told.len() == 1 && told[0].contains("\"odd one\"") && told[0].contains(cause), "{cause}: {told:?}");
        assert_near(at(&scene, sound).y, 0.5, 0.01);

        scene.remove_component::<Joint>(odd);
        scene.remove_component::<CharacterController>(odd);
        scene.add_component(odd, Transform::at(0.0, 2.0, 0.0));
        scene.add_component(odd, RigidBody::default());
        scene.add_component(odd, Collider::sphere(0.5));
        run(&mut scene, 90);
        assert!((at(&scene, odd).y - 0.5).abs() < 0.01 && errors.read().count() == 0, "{cause}: {}", at(&scene, odd));
    }
}

#[test]
fn any_run_of_edits_leaves_just_the_colliders_that_a_fresh_scene_has() {
    for seed in 0..12 {
        let (mut scene, mut rng, mut all) = (scene(), fastrand::Rng::with_seed(seed), Vec::<Entity>::new());
        let (folder, _contacts) = (tempfile::tempdir().unwrap(), scene.events::<Contact>().reader());
        let cube = shown(Mesh::cuboid(Vec3::ONE));
        for _ in 0..400 {
            let place = Transform::at(rng.f32() * 6.0 - 3.0, rng.f32(), rng.f32() * 6.0 - 3.0)
                .with_scale(Vec3::splat(0.7 + 0.5 * rng.f32()));
            all.retain(|&it| scene.world.contains(it));
            all.extend((all.len() < 14).then(|| scene.spawn((place,))));
            let [one, other] = [(); 2].map(|()| all[rng.usize(..all.len())]);
            match rng.u8(..16) {
                0 => scene.despawn(one),
                1 => scene.set_parent(one, rng.bool().then_some(other)).is_ok(),
                2 | 3 => scene.add_component(
                    one,
                    [RigidBody::default(), RigidBody::kinematic(), RigidBody::fixed()][rng.usize(..3)].clone(),
                ),
                4 => scene.remove_component::<RigidBody>(one),
                5..=7 => scene.add_component(
                    one,
                    [Collider::sphere(0.6), Collider::hull(), Collider::cuboid(Vec3::ONE), Collider::hull().sensor()]
                        [rng.usize(..4)],
                ),
                8 => scene.remove_component::<Collider>(one),
                9 => scene.add_component(one, cube.clone()),
                10 => scene.remove_component::<MeshInstance>(one),
                11 => scene.add_component(one, Joint::rope(Vec3::ZERO, 9.0).to(other)),
                12 => scene.add_component(one, CharacterController::default()),
                13 => scene.remove_component::<CharacterController>(one),
                _ => scene.add_component(one, place),
            };
            run(&mut scene, rng.usize(..2));
        }
        // What lies under a moving body catches up in the steps after that has stopped.
        all.iter().for_each(|&it| {
            _ = (
                scene.remove_component::<Joint>(it),
                scene.get_mut::<CharacterController>(it).map(|it| it.collides_with = Layers(0)),
            )
        });
        all.iter().for_each(|&it| _ = scene.get_mut::<CharacterController>(it).map(|it| it.is_flying = true));
        all.iter().for_each(|&it| _ = scene.get_mut::<RigidBody>(it).map(|it| *it = RigidBody::kinematic()));
        run(&mut scene, 5);
        scene.save(folder.path().join("a.scene")).unwrap();
        let mut fresh = super::scene();
        fresh.load(folder.path().join("a.scene")).unwrap();
        fresh.settle();
        for &entity in all.iter().filter(|&&it| scene.world.contains(it)).collect::<Vec<_>>() {
            let from = at(&scene, entity) + vec3(0.05, 3.0, 0.02);
            let [kept, made] = [&mut scene, &mut fresh].map(|it| {
                it.spatial().ray(from, Vec3::NEG_Y, 9.0, Layers::ALL.colliders()).map_or(-1.0, |it| it.distance)
            });
            assert!((kept - made).abs() < 5e-3, "seed {seed}: {kept} {made}");
        }
    }
}
