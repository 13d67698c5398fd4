use glam::vec3;
use scoria_engine::legion::IntoQuery;

use super::*;

fn named(scene: &Scene) -> Vec<(String, Vec3)> {
    let mut all = Vec::from_iter(
        <(Entity, &Name)>::query().iter(&scene.world).map(|it| (it.1.as_str().to_owned(), at(scene, *it.0))),
    );
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

#[test]
fn after_a_save_and_a_load_all_goes_on_as_it_would_have() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("props.glb"), crate::colliders::model(&["Post-col", "Crate-rigid"])).unwrap();
    for file in ["game.scene", "game.scene.json"] {
        let mut scene = scene();
        floor(&mut scene);
        scene.resources.insert(Gravity(Vec3::NEG_Y * 6.0));
        let data = scene.assets().model(folder.path().join("props.glb"));
        scene.spawn((Transform::at(0.0, 90.0, 30.0), Model::new(data)));
        let spin =
            RigidBody::dynamic(3.0).with_velocity(vec3(2.0, 20.0, 0.0)).with(|it| it.angular_velocity = Vec3::ONE);
        let thrown =
            scene.spawn((Name::new("thrown"), Transform::at(0.0, 5.0, 9.0), spin, Collider::cuboid(Vec3::ONE)));
        scene.spawn((Name::new("mark"), Parent(thrown), Transform::at(1.0, 0.0, 0.0)));
        let hinge = Joint::hinge(Vec3::NEG_X, Vec3::Z);
        let arm = scene.spawn((
            Name::new("arm"),
            Transform::at(1.0, 5.0, 0.0),
            RigidBody::default(),
            Collider::sphere(0.2),
            hinge.with_limits(-2.0, 0.1),
        ));
        scene.spawn((
            Name::new("hand"),
            Transform::at(2.0, 5.0, 0.0),
            RigidBody::default(),
            Collider::sphere(0.2),
            Joint::fixed().to(arm),
        ));
        let sleeper = scene.spawn((
            Name::new("sleeper"),
            Transform::at(9.0, 0.5, 0.0),
            RigidBody::default(),
            Collider::cuboid(Vec3::ONE),
        ));
        let hero = scene.spawn((
            Name::new("hero"),
            Transform::at(-9.0, 0.0, 0.0),
            CharacterController::default().with(|it| it.velocity = Vec3::Z),
        ));
        scene.settle();
        run(&mut scene, 140);
        scene.get_mut::<CharacterController>(hero).unwrap().jump(9.0);
        run(&mut scene, 10);
        assert!(body(&mut scene, sleeper).is_asleep());
        body(&mut scene, thrown).apply_impulse(Vec3::Z);
        scene.save(folder.path().join(file)).unwrap();
        run(&mut scene, 100);
        let expected = named(&scene);
        assert_eq!(expected.len(), 8);
        for mut loaded in [super::scene(), scene] {
            loaded.load(folder.path().join(file)).unwrap();
            loaded.settle();
            run(&mut loaded, 3);
            let mut bodies = <(&Name, &RigidBody)>::query();
            assert!(bodies.iter(&loaded.world).any(|it| it.0.as_str() == "sleeper" && it.1.is_asleep()));
            run(&mut loaded, 97);
            for (found, expected) in named(&loaded).iter().zip(&expected) {
                assert!(
                    found.0 == expected.0 && found.1.abs_diff_eq(expected.1, 5e-3),
                    "{file}: {found:?} {expected:?}"
                );
            }
        }
    }
}

#[test]
fn each_copy_of_a_prefab_hangs_from_its_own_place() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), scene());
    let post = scene.spawn((Transform::IDENTITY,));
    scene.spawn((
        Name::new("sign"),
        Parent(post),
        Transform::at(0.0, 2.0, 0.0),
        RigidBody::default(),
        Collider::sphere(0.1),
        Joint::ball(Vec3::Y),
    ));
    run(&mut scene, 5);
    scene.save_subtree(post, folder.path().join("post.scene")).unwrap();
    let data = scene.assets().scene(folder.path().join("post.scene"));
    let copies = [5.0, 9.0].map(|x| scene.spawn((Transform::at(x, 0.0, 0.0), Prefab(data.clone()))));
    scene.settle();
    run(&mut scene, 60);
    assert!(
        copies
            .iter()
            .all(|&it| (at(&scene, scene.find(it, "sign").unwrap()) - at(&scene, it)).abs_diff_eq(Vec3::Y * 2.0, 0.01))
    );
}

#[test]
fn a_stack_that_was_saved_asleep_sleeps_on_and_still_wakes_as_one() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), scene());
    floor(&mut scene);
    for (name, y) in [("a", 0.5), ("b", 1.5), ("c", 2.5)] {
        scene.spawn((Name::new(name), Transform::at(0.0, y, 0.0), RigidBody::default(), Collider::cuboid(Vec3::ONE)));
    }
    run(&mut scene, 200);
    scene.save(folder.path().join("a.scene")).unwrap();
    scene.load(folder.path().join("a.scene")).unwrap();
    run(&mut scene, 3);
    assert!(<&RigidBody>::query().iter(&scene.world).all(RigidBody::is_asleep));
    let lowest = *<(Entity, &Name)>::query().iter(&scene.world).find(|it| it.1.as_str() == "a").unwrap().0;
    scene.despawn(lowest);
    run(&mut scene, 120);
    named(&scene).iter().zip([0.5, 1.5]).for_each(|(it, y)| assert_near(it.1.y, y, 0.02));
}
