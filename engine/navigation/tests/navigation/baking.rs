use super::*;

fn polygons(mesh: &NavMesh) -> Vec<Vec<Vec3>> {
    mesh.polygons().collect()
}

fn current(scene: &mut Scene) -> NavMesh {
    run(scene, 2);
    while scene.resources.get::<Navigation>().unwrap().is_baking() {
        std::thread::sleep(std::time::Duration::from_millis(1));
        run(scene, 1);
    }
    scene.resources.get::<Navigation>().unwrap().mesh().unwrap().clone()
}

#[test]
fn what_is_rebuilt_in_the_background_is_what_a_whole_bake_gives() {
    let (mut scene, mut rng) = (level(20.0), fastrand::Rng::with_seed(4));
    let terrain = Terrain::new(HeightMap::from_fn([33; 2], |at| at.x * at.y / 1024.0).unwrap(), 1.0, 3.0);
    let land = scene.spawn((Transform::at(26.0, 0.0, 0.0), terrain.clone(), Collider::triangles()));
    let forest = scene.spawn((
        Scatter::new(land, MeshInstance::new(Mesh::sphere(1.0), Material::default()), 0.02),
        Collider::capsule(0.4, 6.0),
    ));
    let walls = [(); 3].map(|()| block(&mut scene, Vec3::Y, vec3(4.0, 2.0, 0.4)));
    scene.spawn((Transform::at(3.0, 1.0, 3.0), RigidBody::default(), Collider::cuboid(Vec3::ONE)));
    let mut before = polygons(&current(&mut scene));
    for round in 0..7 {
        match round {
            0 => _ = scene.despawn(walls[0]),
            1 => terrain.sculpt(glam::Vec2::ONE * 3.0, 3.0, |height, weight| height + 9.0 * weight),
            2 => scene.get_mut::<Scatter>(forest).unwrap().seed += 1,
            3 => _ = scene.add_component(walls[1], RigidBody::kinematic()),
            _ => {
                scene.get_mut::<Transform>(walls[2]).unwrap().translation =
                    vec3(rng.f32() * 18.0 - 9.0, 1.0, rng.f32() * 18.0 - 9.0)
            }
        }
        (round == 0).then(|| scene.get_mut::<Transform>(walls[1]).unwrap().translation.z = 6.0);
        let rebuilt = polygons(&current(&mut scene));
        let surface = *<(Entity, &NavSurface) as legion::IntoQuery>::query().iter(&scene.world).next().unwrap().0;
        scene.despawn(surface);
        scene.spawn((NavSurface::default(),));
        assert!(rebuilt != before && rebuilt == polygons(&bake(&mut scene)), "round {round}");
        before = rebuilt;
    }
    let trees = scene.get::<Scatter>(forest).unwrap().places(&terrain).unwrap();
    assert!(
        trees.len() > 9
            && trees.iter().all(|it| current(&mut scene).nearest(it.translation + Vec3::X * 26.0, 0.4).is_none())
    );
}

#[test]
fn a_saved_bake_serves_at_once_and_a_stale_or_damaged_one_does_no_harm() {
    let (mut scene, folder) = (level(30.0), tempfile::tempdir().unwrap());
    let wall = block(&mut scene, Vec3::Y, vec3(0.4, 2.0, 9.0));
    let (baked, file) = (polygons(&bake(&mut scene)), folder.path().join("level.scene.json"));
    scene.despawn(wall);
    scene.save(&file).unwrap();
    let mut loaded = level(1.0);
    loaded.load(&file).unwrap();
    loaded.end_frame();
    assert_eq!(polygons(loaded.resources.get::<Navigation>().unwrap().mesh().unwrap()), baked);
    assert_eq!(current(&mut loaded).path(Vec3::NEG_X * 5.0, Vec3::X * 5.0).unwrap().points.len(), 2);

    let (bytes, mut rng) = (loaded.encode("a.scene.json", None).unwrap(), fastrand::Rng::with_seed(5));
    let start = bytes.windows(7).position(|it| it == b"\"tiles\"").unwrap();
    let outcomes = (0..200).map(|_| {
        let mut bytes = bytes.clone();
        let index = std::iter::repeat_with(|| rng.usize(start..bytes.len()))
            .find(|&it| bytes[it].is_ascii_uppercase())
            .unwrap();
        bytes[index] = rng.uppercase() as u8;
        let outcome = loaded.load(Source::bytes("a.scene.json", bytes));
        loaded.end_frame();
        loaded.resources.get::<Navigation>().unwrap().mesh().map(|it| it.path(Vec3::splat(-14.0), Vec3::splat(14.0)));
        outcome.is_ok()
    });
    assert!((1..200).contains(&outcomes.filter(|&it| it).count()));
}

#[test]
fn surfaces_keep_to_their_size_their_layers_and_their_bounds_and_name_their_faults() {
    let mut scene = level(30.0);
    let mut errors = scene.events::<EntityError>().reader();
    [-8.1, 8.1].into_iter().for_each(|z| _ = block(&mut scene, vec3(0.0, 1.0, z), vec3(0.4, 2.0, 15.0)));
    let wide = scene.spawn((NavSurface::new(0.9, 2.5),));
    let passes = |scene: &mut Scene| {
        [0.2, 0.5].map(|it| {
            Navigation::bake(scene).mesh_for(it).unwrap().path(Vec3::NEG_X * 5.0, Vec3::X * 5.0).unwrap().is_complete
        })
    };
    assert_eq!(passes(&mut scene), [true, false]);
    let ghost = block(&mut scene, Vec3::Y, Vec3::splat(2.0));
    scene.add_component(ghost, Layers(2));
    assert_eq!(passes(&mut scene), [false, false]);
    let bounds = Aabb { min: Vec3::splat(-3.0), max: Vec3::splat(3.0) };
    scene.add_component(wide, NavSurface::new(0.2, 1.8).with(|it| (it.layers, it.bounds) = (Layers(1), Some(bounds))));
    assert!(passes(&mut scene)[0] && bake(&mut scene).polygons().flatten().all(|it| it.abs().max_element() <= 3.0));

    scene.add_component(wide, NavSurface::new(f32::NAN, 1.8));
    block(&mut scene, Vec3::NEG_Y * 9.0, vec3(1e5, 1.0, 1e5));
    scene.spawn((Name::new("lost"), Transform::IDENTITY, NavAgent::default().to(Vec3::NAN)));
    run(&mut scene, 5);
    let told: Vec<String> = errors.read().map(|it| it.message).collect();
    let has = |words: [&str; 2]| told.iter().any(|it| words.iter().all(|word| it.contains(word)));
    assert!(
        told.len() == 3 && has(["radius", "NaN"]) && has(["paths", "limit"]) && has(["lost", "destination"]),
        "{told:?}"
    );
}

#[test]
fn no_tile_is_lost_among_thousands_of_pillars() {
    let (mut scene, mut rng) = (level(200.0), fastrand::Rng::with_seed(6));
    let mut errors = scene.events::<EntityError>().reader();
    let mut place = || vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 190.0;
    for at in std::iter::repeat_with(&mut place).take(3000).chain([vec3(-1.0, 0.0, -2.52)]) {
        scene.spawn((Transform::from_translation(at), Collider::capsule(0.3, 1.2).at(Vec3::Y * 0.9)));
    }
    let (mesh, spatial) = (bake(&mut scene), scene.spatial());
    assert_eq!(errors.read().next(), None);
    for at in std::iter::repeat_with(place).take(20_000) {
        let is_within =
            |radius: f32| !spatial.overlaps(Capsule::sphere(at + Vec3::Y, radius), Layers::ALL.colliders()).is_empty();
        assert!(if mesh.nearest(at, 0.05).is_some() { !is_within(0.05) } else { is_within(0.95) }, "{at}");
    }
}
