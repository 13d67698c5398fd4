use glam::{Quat, Vec2, Vec3Swizzles, vec3};

use super::*;

fn hills(points: [u32; 2]) -> Terrain {
    let height = |at: Vec2| (at.x * 91.0).sin() * (at.y * 57.0).cos() * 0.5 + 0.5;
    Terrain::new(HeightMap::from_fn(points, height).unwrap(), 0.5, 3.0)
}

#[test]
fn a_terrain_is_solid_where_it_is_drawn_through_sculpting_holes_and_mirrors() {
    let mut rng = fastrand::Rng::with_seed(2);
    for scale in [vec3(1.5, 0.7, 1.0), vec3(-1.0, 1.0, 1.0)] {
        let (mut scene, terrain) = (scene(), hills([300, 140]));
        let place = Transform::at(3.0, -2.0, 1.0).with_rotation(Quat::from_rotation_y(0.3)).with_scale(scale);
        scene.spawn((place, terrain.clone(), Collider::triangles()));
        for _ in 0..4 {
            run(&mut scene, 1);
            let (spatial, mut holes) = (scene.spatial(), 0);
            for _ in 0..500 {
                let from = vec3(rng.f32() * 60.0 - 30.0, 50.0, rng.f32() * 40.0 - 20.0);
                let [drawn, solid] =
                    [Layers::ALL.into(), Layers::ALL.colliders()].map(|it| spatial.ray(from, Vec3::NEG_Y, 99.0, it));
                assert_near(solid.map_or(0.0, |it| it.distance), drawn.map_or(0.0, |it| it.distance), 2e-3);
                holes += usize::from(drawn.is_none());
            }
            assert!(holes < 200);
            terrain.sculpt(Vec2::new(-11.0, rng.f32() * 9.0), 12.0, |height, weight| height + 2.0 * weight);
            terrain.set_hole(Vec2::new(rng.f32() * 20.0, 0.0), 4.0, true);
        }
    }
}

#[test]
fn ground_that_is_raised_lifts_what_lies_on_it_and_ground_that_is_lowered_drops_it() {
    let (mut scene, terrain) = (scene(), Terrain::new(HeightMap::from_fn([65; 2], |_| 0.0).unwrap(), 1.0, 1.0));
    scene.spawn((Transform::IDENTITY, terrain.clone(), Collider::triangles()));
    let crate_ = scene.spawn((Transform::at(0.0, 0.3, 0.0), RigidBody::default(), Collider::cuboid(Vec3::splat(0.5))));
    let walker = scene.spawn((Transform::at(2.0, 0.0, 0.0), CharacterController::default()));
    for height in [0.0, 4.0, -2.0] {
        terrain.sculpt(Vec2::ZERO, 20.0, |_, _| height);
        run(&mut scene, 240);
        assert_near(at(&scene, crate_).y, height + 0.25, 0.02);
        assert_near(at(&scene, walker).y, height, 0.01);
    }
}

#[test]
fn scattered_copies_are_solid_near_what_moves_and_only_there() {
    for collider in [Collider::cylinder(0.4, 6.0), Collider::hull()] {
        let (mut scene, terrain) = (scene(), Terrain::new(HeightMap::from_fn([257; 2], |_| 0.0).unwrap(), 2.0, 1.0));
        let land = scene.spawn((Transform::IDENTITY, terrain.clone(), Collider::triangles()));
        let scatter = Scatter::new(land, shown(Mesh::cylinder(0.4, 6.0)), 0.05).with(|it| it.scales = [1.0, 2.0]);
        let (trees, forest) = (scatter.places(&terrain).unwrap(), scene.spawn((scatter, collider)));
        let walker = scene.spawn((Transform::IDENTITY, CharacterController::default()));
        let is_solid = |scene: &mut Scene, tree: &Transform| {
            scene
                .spatial()
                .ray(tree.translation + Vec3::Y * 20.0, Vec3::NEG_Y, 30.0, Layers::ALL.colliders())
                .unwrap()
                .entity
                == forest
        };
        let chosen = [trees[300], trees[5000], trees[9000]];
        for tree in chosen {
            scene.get_mut::<Transform>(walker).unwrap().translation = tree.translation - Vec3::X * 1.5;
            scene.get_mut::<CharacterController>(walker).unwrap().velocity = Vec3::X * 0.4;
            let gaps = (0..300).map(|_| (run(&mut scene, 1), (at(&scene, walker) - tree.translation).xz().length()).1);
            assert_near(gaps.fold(9.0, f32::min), 0.3 + 0.4 * tree.scale.x, 0.02);
            assert_eq!(chosen.map(|it| is_solid(&mut scene, &it)), chosen.map(|it| it == tree));
        }
    }
}
