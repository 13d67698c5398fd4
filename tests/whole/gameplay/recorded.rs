use super::*;
use crate::support::*;

#[derive(Default)]
struct Record {
    steps: u64,
    states: Vec<String>,
}

/// The player's input, from the number of the step; and a note of all that has come of it.
#[system]
fn play(
    world: &mut SubWorld,
    commands: &mut CommandBuffer,
    heroes: &mut Query<(&Name, &mut CharacterController, &Transform)>,
    things: &mut Query<(Entity, &Transform, Option<&RigidBody>)>,
    #[state] contacts: &mut EventReader<Contact>,
    #[resource] record: &mut Record,
) {
    record.steps += 1;
    let mut rng = fastrand::Rng::with_seed(record.steps / 20);
    for (_, hero, place) in heroes.iter_mut(world) {
        hero.velocity = within(&mut rng, Vec3::splat(4.0)) - place.translation;
        (hero.is_grounded() && rng.u8(..4) == 0).then(|| hero.jump(4.0));
    }
    if record.steps.is_multiple_of(15) {
        let thrown = RigidBody::dynamic(5.0).with_velocity(within(&mut rng, Vec3::splat(3.0)) - Vec3::X * 6.0);
        commands.push((Transform::at(5.0, 2.0, 0.0), thrown, Collider::sphere(0.3)));
    }
    if let Some((&low, ..)) =
        things.iter(world).find(|it| it.2.is_some_and(|it| it.mass == 5.0) && record.steps.is_multiple_of(70))
    {
        commands.remove(low);
    }
    let all: Vec<_> = things.iter(world).map(|it| (it.1, it.2.map(|it| it.velocity))).collect();
    record
        .states
        .push(format!("{all:?} {:?}", Vec::from_iter(contacts.read().map(|it| (it.has_begun, it.point, it.speed)))));
}

#[test]
fn a_recorded_game_has_the_same_state_to_the_bit_at_30_60_and_144_frames_a_second() {
    let [slow, usual, fast] = [30, 60, 144].map(|rate| {
        let (mut app, mut rng) = (App::new(""), fastrand::Rng::with_seed(1));
        app.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(vec3(24.0, 1.0, 24.0))));
        let mut last = app.spawn((Transform::at(2.0, 5.0, 2.0),));
        for index in 0..40 {
            let place = Transform::from_translation(
                within(&mut rng, vec3(1.5, 0.0, 1.5)) + Vec3::Y * (1.0 + 0.7 * index as f32),
            );
            let it = app.spawn((place, RigidBody::dynamic(2.0), Collider::cuboid(Vec3::splat(0.6))));
            app.spawn((Parent(it), Transform::at(0.4, 0.0, 0.0), Collider::sphere(0.2)));
            (index % 8 == 0)
                .then(|| app.add_component(it, Joint::rope(Vec3::ZERO, 6.0).to(std::mem::replace(&mut last, it))));
        }
        let sweep = Tween::new(TweenGoal::Offset(Vec3::Z * 5.0), 1.3, Easing::InOut(EasingCurve::Sine))
            .repeating(Repeat::PingPong);
        app.spawn((
            Transform::at(0.0, 0.2, -3.0),
            RigidBody::kinematic(),
            Collider::cuboid(vec3(4.0, 0.4, 0.4)),
            Interpolated::default(),
            sweep,
        ));
        let hero = app.spawn((Name::new("hero"), Transform::at(-3.0, 0.0, 0.0), CharacterController::default()));
        app.spawn((Camera::default(), ThirdPerson::new(hero, 1.5, 4.0)));
        app.spawn((NavSurface::default(),));
        for z in [-2.0, -1.0, 0.0, 1.0, 2.0] {
            let agent = app.spawn((Transform::at(-8.0, 0.0, z), NavAgent::default().to(vec3(8.0, 0.0, -z))));
            (z > 0.0).then(|| app.add_component(agent, CharacterController::default()));
        }
        Navigation::bake(&mut app);
        let contacts = app.events().reader();
        app.resources.insert(Record::default());
        app.add_fixed_system(play_system(contacts));
        app.step(0.0);
        (0..10 * rate).for_each(|_| (app.step(1.0 / f64::from(rate)), app.update()).1);
        app.resources.remove::<Record>().unwrap().states
    });
    assert!(usual.len() == 600 && usual[599] != usual[598]);
    assert_eq!([slow, fast].map(|it| it.iter().zip(&usual).position(|(a, b)| a != b)), [None; 2]);
}

#[test]
fn a_body_is_drawn_smoothly_between_steps_and_a_sleeper_uploads_nothing() {
    let mut app = App::new("");
    app.spawn((Transform::at(0.0, 3.0, 9.0).looking_at(Vec3::ZERO), Camera::default()));
    app.spawn((Transform::at(0.0, -0.5, 0.0), Collider::cuboid(vec3(90.0, 1.0, 90.0))));
    let drifting = RigidBody::default().with_velocity(Vec3::X).with(|it| it.gravity_scale = 0.0);
    let drifter = app.spawn((Transform::at(0.0, 5.0, 0.0), drifting, Collider::sphere(0.1)));
    run(&mut app, 0.5, 144);
    for _ in 0..50 {
        let before = at(&app, drifter);
        app.step(1.0 / 144.0);
        assert_near(at(&app, drifter) - before, Vec3::X / 144.0, 1e-5);
    }
    app.despawn(drifter);
    let (cube, mut renderer) = (MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte()), renderer());
    let mut uploaded = |app: &mut App| {
        (0..3)
            .map(|_| {
                (app.step(1.0 / 60.0), renderer.capture(app, SIZE).unwrap(), renderer.stats().unwrap().uploaded_bytes).2
            })
            .last()
            .unwrap()
    };
    app.spawn((Transform::IDENTITY, cube.clone()));
    let empty = uploaded(&mut app);
    (0..100).for_each(|it| {
        _ = app.spawn((
            Transform::at((it % 10) as f32 * 2.0, 1.0, (it / 10) as f32 * -2.0),
            cube.clone(),
            RigidBody::default(),
            Collider::hull(),
        ))
    });
    assert!(uploaded(&mut app) > empty + 1000);
    run(&mut app, 4.0, 60);
    assert_eq!(uploaded(&mut app), empty);
}

#[test]
fn the_command_line_bakes_a_model_into_a_scene_that_has_its_paths() {
    let folder = tempfile::tempdir().unwrap();
    let mut doc = crate::glb::Doc::cube();
    doc.root(serde_json::json!({"mesh": 0, "translation": [0, -1, 0], "scale": [12, 0.5, 12]}));
    std::fs::write(folder.path().join("yard.glb"), doc.glb()).unwrap();
    let bake = |words: &str| {
        scoria()
            .current_dir(&folder)
            .args(["bake", "navigation", "yard.glb", "-o", "yard.scene"])
            .args(words.split(' '))
            .output()
            .unwrap()
    };
    let refused = String::from_utf8(bake("--radius 20").stderr).unwrap();
    assert!(refused.contains("yard.glb: there is nowhere to walk"), "{refused}");
    assert!(bake("--radius 0.4").status.success());
    let mut app = App::new("");
    app.load(folder.path().join("yard.scene")).unwrap();
    app.end_frame();
    let path = app
        .resources
        .get::<Navigation>()
        .unwrap()
        .mesh()
        .unwrap()
        .path(vec3(-4.0, -0.5, 0.0), vec3(4.0, -0.5, 0.0))
        .unwrap();
    assert!(path.is_complete && (8.1..9.0).contains(&path.length()), "{path:?}");
}
