use glam::{Quat, Vec2, vec3};

use super::*;

fn random(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| 2.0 * rng.f32() - 1.0))
}

#[test]
fn colliders_lie_where_their_meshes_are_drawn_under_any_scale_and_shear() {
    let (mut rng, size) = (fastrand::Rng::with_seed(1), vec3(1.0, 2.0, 0.6));
    let pairs = [
        (Mesh::cuboid(size), Collider::cuboid(size), 1e-3),
        (Mesh::sphere(0.7), Collider::sphere(0.7), 0.05),
        (Mesh::capsule(0.5, 1.0), Collider::capsule(0.5, 1.0), 0.05),
        (Mesh::cylinder(0.5, 1.5), Collider::cylinder(0.5, 1.5), 0.05),
        (Mesh::torus(0.3, 0.4), Collider::triangles(), 1e-3),
        (Mesh::cuboid(size), Collider::hull(), 1e-3),
    ];
    for (round, (mesh, collider, tolerance)) in pairs.iter().cycle().take(48).enumerate() {
        let mut scene = scene();
        let mut place = |is_even: bool| {
            let scale = if is_even { Vec3::splat(0.6 + rng.f32()) } else { 1.0 + 0.5 * random(&mut rng) };
            Transform {
                translation: random(&mut rng),
                rotation: Quat::from_scaled_axis(2.0 * random(&mut rng)),
                scale: scale * random(&mut rng).signum(),
            }
        };
        let parent = scene.spawn((place(round < 24),));
        (round % 12 < 6).then(|| scene.add_component(parent, RigidBody::kinematic()));
        let thing = scene.spawn((Parent(parent), place(round < 12), shown(mesh.clone()), *collider));
        run(&mut scene, 1);
        for _ in 0..2 {
            let (middle, spatial) = (at(&scene, thing), scene.spatial());
            for way in (0..20).map(|_| random(&mut rng).normalize()) {
                let [drawn, solid] = [Layers::ALL.into(), Layers::ALL.colliders()]
                    .map(|it| spatial.ray(middle - 9.0 * way, way, 99.0, it));
                assert_eq!(drawn.map(|it| it.entity), solid.map(|it| it.entity), "{round}");
                drawn
                    .zip(solid)
                    .into_iter()
                    .for_each(|(drawn, solid)| assert_near(solid.distance, drawn.distance, *tolerance));
            }
            drop(spatial);
            scene.get_mut::<Transform>(parent).unwrap().scale *= 1.1;
            scene.get_mut::<Transform>(thing).unwrap().translation += 0.3;
            run(&mut scene, 1);
        }
    }
}

#[test]
fn queries_find_colliders_before_any_step_and_leave_out_sensors_and_what_they_are_told_to() {
    let mut scene = scene();
    let (ground, crate_) = (floor(&mut scene), block(&mut scene, Vec3::Y, Vec3::ONE));
    scene.spawn((Transform::at(0.0, 3.0, 0.0), Collider::sphere(0.5).sensor()));
    let sheet = scene.spawn((
        Transform::at(5.0, 1.0, 0.0),
        shown(Mesh::plane(Vec2::ONE)),
        Collider::triangles(),
        Visibility::Hidden,
    ));
    let (spatial, all) = (scene.spatial(), Layers::ALL.colliders());
    let top = spatial.ray(Vec3::Y * 5.0, Vec3::NEG_Y, f32::INFINITY, all.clone()).unwrap();
    assert_eq!((top.entity, top.distance, top.normal), (crate_, 3.5, Vec3::Y));
    assert_eq!(spatial.ray(Vec3::Y * 5.0, Vec3::NEG_Y, 9.0, all.clone().without(crate_)).unwrap().entity, ground);
    assert!(
        spatial.ray(Vec3::Y * 5.0, Vec3::NEG_Y, 9.0, Layers::ALL).is_none()
            && spatial.ray(Vec3::Y * 5.0, Vec3::NEG_Y, 9.0, Layers(2).colliders()).is_none()
    );
    let swept = spatial.sweep(Capsule::sphere(vec3(-4.0, 1.0, 0.0), 0.25), Vec3::X, 9.0, all.clone()).unwrap();
    assert!(
        swept.point.abs_diff_eq(vec3(-0.5, 1.0, 0.0), 1e-2)
            && swept.normal.abs_diff_eq(Vec3::NEG_X, 1e-3)
            && (swept.distance - 3.25).abs() < 1e-3,
        "{swept:?}"
    );
    for (x, entity, y) in [(0.0, crate_, 1.6), (5.0, sheet, 1.1)] {
        let [hit] = spatial.overlaps(Capsule::sphere(vec3(x, y, 0.0), 0.25), all.clone())[..] else { panic!() };
        assert!(
            hit.entity == entity && (hit.distance - 0.15).abs() < 1e-3 && hit.normal.abs_diff_eq(Vec3::Y, 1e-3),
            "{hit:?}"
        );
    }
}

#[test]
fn a_decomposed_ring_keeps_its_hole_and_a_hull_does_not() {
    for (collider, has_hole) in
        [(Collider::triangles(), true), (Collider::decomposed(), true), (Collider::hull(), false)]
    {
        let mut scene = scene();
        floor(&mut scene);
        let ring = scene.spawn((Transform::at(0.0, 0.5, 0.0), RigidBody::dynamic(50.0), collider));
        scene.spawn((Parent(ring), shown(Mesh::torus(1.0, 0.3))));
        let marble = ball(&mut scene, Vec3::Y * 2.0, 0.2);
        run(&mut scene, 90);
        assert_near(at(&scene, ring).y, 0.3, 0.04);
        assert_near(at(&scene, marble).y, if has_hole { 0.2 } else { 0.8 }, 0.03);
    }
}

#[test]
fn a_body_is_made_of_its_children_and_a_mesh_that_is_edited_is_followed() {
    let mut scene = scene();
    let mesh = Handle::new(Mesh::cuboid(vec3(9.0, 1.0, 9.0)));
    scene.spawn((Transform::IDENTITY, MeshInstance::new(&mesh, Material::default()), Collider::triangles()));
    let table = scene.spawn((Transform::at(0.0, 3.0, 0.0), RigidBody::default()));
    let legs = [-1.0, 1.0]
        .map(|x| scene.spawn((Parent(table), Transform::at(x, -1.0, 0.0), Collider::cuboid(vec3(0.5, 1.0, 2.0)))));
    run(&mut scene, 200);
    assert_near(at(&scene, table).y, 2.0, 0.01);
    mesh.set(Mesh::cuboid(vec3(9.0, 0.2, 9.0)));
    run(&mut scene, 200);
    assert_near(at(&scene, table).y, 1.6, 0.01);
    legs.into_iter().for_each(|it| scene.get_mut::<Transform>(it).unwrap().translation.y = 0.0);
    run(&mut scene, 200);
    assert_near(at(&scene, table).y, 0.6, 0.01);
}

/// Of unit cubes, each 2 m further along X.
pub(crate) fn model(names: &[&str]) -> Vec<u8> {
    let cube = Mesh::cuboid(Vec3::ONE);
    let corners =
        cube.indices().iter().flat_map(|&it| cube.positions()[it as usize].to_array()).flat_map(f32::to_le_bytes);
    let nodes = names
        .iter()
        .enumerate()
        .map(|(index, name)| serde_json::json!({"name": name, "mesh": 0, "translation": [2 * index, 0, 0]}));
    let mut json = serde_json::json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": Vec::from_iter(0..names.len())}], "nodes": Vec::from_iter(nodes),
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}], "buffers": [{"byteLength": 432}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3", "min": [-0.5, -0.5, -0.5], "max": [0.5, 0.5, 0.5]}],
        "bufferViews": [{"buffer": 0, "byteLength": 432}],
    })
    .to_string();
    json += &" ".repeat(json.len().next_multiple_of(4) - json.len());
    let words = |all: &[usize]| all.iter().flat_map(|&it| (it as u32).to_le_bytes()).collect::<Vec<u8>>();
    [
        words(&[0x4654_6c67, 2, 460 + json.len(), json.len(), 0x4e4f_534a]),
        json.into_bytes(),
        words(&[432, 0x004e_4942]),
        corners.collect(),
    ]
    .concat()
}

#[test]
fn artists_mark_colliders_by_suffixes() {
    let names = ["Wall-col", "Rock_ConvCol.001", "Fence$colonly", "Tür-convcolonly", "Protocol", "col", "Crate-rigid"];
    let mut scene = scene();
    let data = scene.assets().model(Source::bytes("level.glb", model(&names)));
    let level = scene.spawn((Transform::IDENTITY, Model::new(data)));
    scene.settle();
    let found = |filter: SpatialFilter, scene: &mut Scene| {
        [0, 1, 2, 3, 4, 5, 6].map(|it| {
            u8::from(scene.spatial().ray(vec3(2.0 * it as f32, 5.0, 0.0), Vec3::NEG_Y, 9.0, filter.clone()).is_some())
        })
    };
    assert_eq!(found(Layers::ALL.colliders(), &mut scene), [1, 1, 1, 1, 0, 0, 1]);
    assert_eq!(found(Layers::ALL.into(), &mut scene), [1, 1, 0, 0, 1, 1, 1]);
    run(&mut scene, 60);
    assert_near(at(&scene, scene.find(level, "Crate-rigid").unwrap()).y, -G / 2.0, 0.05);
}

#[test]
fn bodies_wait_for_the_level_that_came_with_them_and_later_ones_do_not() {
    let mut scene = scene();
    let data = scene.assets().model(Source::bytes("level.glb", model(&["Floor"])));
    scene.spawn((Transform::IDENTITY, Model::new(&data), Collider::triangles()));
    let early = ball(&mut scene, Vec3::Y, 0.2);
    let walker = scene.spawn((Transform::at(0.3, 3.0, 0.3), CharacterController::new(0.1, 0.5)));
    body(&mut scene, early).apply_impulse(Vec3::Y * 2.0);
    // Only an update places a model.
    let step = |scene: &mut Scene| (0..60).for_each(|_| fixed_step(scene));
    step(&mut scene);
    let late = ball(&mut scene, Vec3::X * 5.0, 0.2);
    step(&mut scene);
    assert!(at(&scene, early) == Vec3::Y && at(&scene, walker).y == 3.0 && at(&scene, late).y < -4.0);
    scene.settle();
    run(&mut scene, 12);
    assert_near(at(&scene, early).y, 1.2, 0.01);
    run(&mut scene, 120);
    assert_near(at(&scene, early).y, 0.7, 0.01);
    assert_near(at(&scene, walker).y, 0.5, 0.01);
}

#[test]
fn debug_drawings_show_a_box_by_its_twelve_edges_and_a_joint() {
    let mut scene = scene();
    scene.spawn((Transform::IDENTITY, RigidBody::default(), Collider::cuboid(Vec3::ONE), Joint::fixed()));
    run(&mut scene, 1);
    assert!(scene.gizmos().take().is_empty());
    scene.debug_draw().set("colliders", true).unwrap();
    run(&mut scene, 1);
    let lines = scene.gizmos().take();
    assert!(lines.len() == 12 && lines.iter().all(|it| (it.0[0].distance(it.0[1]) - 1.0).abs() < 1e-3));
    scene.debug_draw().set("joints", true).unwrap();
    run(&mut scene, 1);
    assert!(scene.gizmos().take().len() > 12);
}
