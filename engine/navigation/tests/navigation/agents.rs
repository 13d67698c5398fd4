use super::*;

fn agent(scene: &mut Scene, from: Vec3, to: Vec3) -> Entity {
    scene.spawn((Transform::from_translation(from), NavAgent::new(3.0).to(to)))
}

/// Until all have arrived. It gives the seconds, and the least distance between any two.
fn finish(scene: &mut Scene, all: &[Entity], most_seconds: usize) -> (f32, f32) {
    let mut least = f32::INFINITY;
    for step in (0..60 * most_seconds).step_by(10) {
        run(scene, 10);
        let mut places: Vec<Vec3> = all.iter().map(|&it| at(scene, it)).collect();
        places.sort_by(|a, b| a.x.total_cmp(&b.x));
        let near = places.iter().enumerate().flat_map(|(index, a)| {
            places[index + 1..].iter().take_while(move |b| b.x - a.x < 1.0).map(move |b| a.distance(*b))
        });
        least = near.fold(least, f32::min);
        if all.iter().all(|&it| status(scene, it) == AgentStatus::Arrived) {
            return (step as f32 / 60.0, least);
        }
    }
    let late: Vec<(Vec3, AgentStatus)> =
        all.iter().map(|&it| (at(scene, it), status(scene, it))).filter(|it| it.1 != AgentStatus::Arrived).collect();
    panic!("{} are late: {:?}", late.len(), &late[..late.len().min(9)]);
}

/// A wall along Z, with a door in its middle.
fn doorway(side: f32, width: f32) -> Scene {
    let mut scene = level(side);
    [-1.0, 1.0]
        .into_iter()
        .for_each(|it| _ = block(&mut scene, vec3(0.0, 1.0, it * (side + width) / 2.0), vec3(0.4, 2.0, side)));
    bake(&mut scene);
    scene
}

#[test]
fn a_thousand_cross_a_doorway_with_none_stuck() {
    let mut scene = doorway(110.0, 3.0);
    let all = Vec::from_iter((0..1000).map(|it| {
        agent(&mut scene, vec3(-3.0 - 0.8 * (it / 40) as f32, 0.0, 0.8 * (it % 40) as f32 - 16.0), Vec3::X * 40.0)
    }));
    let (seconds, least) = finish(&mut scene, &all, 120);
    println!("{seconds} s, {least} m");
    assert!(all.iter().all(|&it| at(&scene, it).x > 5.0) && least > 0.4, "{least}");
}

#[test]
fn two_crowds_pass_each_other_in_a_door_and_in_the_open() {
    let mut scene = doorway(30.0, 1.6);
    let places = (0..60).map(|it| {
        vec3((3.0 + (it / 12) as f32) * if it % 2 == 0 { 1.0 } else { -1.0 }, 0.0, (it % 12 / 2) as f32 * 1.5 - 4.0)
    });
    let all = Vec::from_iter(places.map(|it| agent(&mut scene, it, it * vec3(-1.5, 1.0, 1.0))));
    let through = finish(&mut scene, &all, 90);
    let mut scene = level(40.0);
    bake(&mut scene);
    let all = Vec::from_iter(
        (0..24)
            .map(|it| (Vec3::X * 10.0).rotate_y(it as f32 * std::f32::consts::TAU / 24.0))
            .map(|it| agent(&mut scene, it, -it)),
    );
    let across = finish(&mut scene, &all, 14);
    let pair = [-5.0, 5.0].map(|x| agent(&mut scene, vec3(x, 0.0, 15.0), vec3(-x, 0.0, 15.0)));
    let head_on = finish(&mut scene, &pair, 4);
    println!("{through:?} {across:?} {head_on:?}");
    assert!(through.1 > 0.4 && across.1 > 0.5 && head_on.1 > 0.59, "{through:?} {across:?} {head_on:?}");
}

#[test]
fn an_agent_takes_ramps_jumps_and_ladders_alone_or_in_a_character() {
    for has_character in [false, true] {
        let mut scene = level(40.0);
        ramp(&mut scene, vec3(-12.0, 0.0, 0.0), vec3(-6.0, 1.5, 0.0), 2.0);
        [(-4.0, 1.5), (2.0, 1.5), (6.0, 4.5)]
            .into_iter()
            .for_each(|(x, top)| _ = block(&mut scene, vec3(x, top - 0.75, 0.0), vec3(4.0, 1.5, 4.0)));
        block(&mut scene, vec3(4.1, 2.0, 0.0), vec3(0.2, 4.0, 4.0));
        scene.spawn((Transform::at(-2.4, 1.5, 0.0), NavLink::jump(Vec3::X * 3.0)));
        scene.spawn((Transform::at(3.6, 1.5, 1.0), NavLink::ladder(vec3(1.0, 3.0, 0.0))));
        bake(&mut scene);
        let (start, top) = (vec3(-3.0, 0.0, 9.0), vec3(7.0, 4.5, -1.0));
        let (walker, mut crossed) = (agent(&mut scene, start, top), Vec::new());
        has_character.then(|| scene.add_component(walker, CharacterController::default()));
        for goal in [top, start] {
            scene.get_mut::<NavAgent>(walker).unwrap().destination = Some(goal);
            for _ in 0..60 * 16 {
                let before = at(&scene, walker);
                run(&mut scene, 1);
                crossed.push(scene.get::<NavAgent>(walker).unwrap().crossing());
                assert!(at(&scene, walker).distance(before) < 0.21, "{has_character}: {before} {}", at(&scene, walker));
            }
            assert!(
                status(&scene, walker) == AgentStatus::Arrived && at(&scene, walker).distance(goal) < 0.15,
                "{has_character}: {}",
                at(&scene, walker)
            );
        }
        crossed.dedup();
        assert_eq!(
            Vec::from_iter(crossed.into_iter().flatten()),
            [LinkKind::Jump, LinkKind::Ladder, LinkKind::Ladder, LinkKind::Jump]
        );
        assert!(scene.get::<Transform>(walker).unwrap().forward().z > 0.5);
    }
}

#[test]
fn an_agent_waits_at_a_shut_door_chases_what_moves_and_goes_on_after_a_load() {
    let (mut scene, folder) = (doorway(20.0, 2.0), tempfile::tempdir().unwrap());
    let (door, walker) =
        (block(&mut scene, Vec3::Y, vec3(0.4, 2.0, 2.0)), agent(&mut scene, vec3(-5.0, 0.0, 5.0), vec3(5.0, 0.0, 5.0)));
    bake(&mut scene);
    run(&mut scene, 200);
    assert!(
        status(&scene, walker) == AgentStatus::Blocked && at(&scene, walker).distance(vec3(-0.55, 0.0, 5.0)) < 0.25
    );
    scene.despawn(door);
    bake(&mut scene);
    run(&mut scene, 60);
    scene.save(folder.path().join("a.scene")).unwrap();
    scene.load(folder.path().join("a.scene")).unwrap();
    let walker = *<(Entity, &NavAgent) as legion::IntoQuery>::query().iter(&scene.world).next().unwrap().0;
    finish(&mut scene, &[walker], 5);
    let prey = |step: usize| vec3(5.0 - 0.02 * step as f32, 0.0, 5.0);
    for step in 0..700 {
        scene.get_mut::<NavAgent>(walker).unwrap().destination = Some(prey(step));
        run(&mut scene, 1);
    }
    assert!(at(&scene, walker).distance(prey(700)) < 0.5, "{}", at(&scene, walker));
}

#[test]
fn an_agent_gets_round_heavy_bodies_and_does_not_flee_its_own_collider() {
    let mut scene = level(40.0);
    for (z, width) in [(0.0, 1.0), (8.0, 4.0)] {
        scene.spawn((Transform::at(4.0, 0.5, z), RigidBody::dynamic(5000.0), Collider::cuboid(vec3(1.0, 1.0, width))));
    }
    bake(&mut scene);
    let all = [0.0, 8.0, -8.0].map(|z| agent(&mut scene, Vec3::Z * z, vec3(8.0, 0.0, z)));
    all[..2].iter().for_each(|&it| _ = scene.add_component(it, CharacterController::default()));
    scene.add_component(all[2], Collider::capsule(0.3, 1.2).at(Vec3::Y * 0.9));
    finish(&mut scene, &all, 12);
    assert!(bake(&mut scene).nearest(at(&scene, all[2]), 0.05).is_some());
}
