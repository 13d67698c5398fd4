//! What an instance shows, and to whom: levels of detail, draw distances and layers.

use scoria::prelude::*;

use crate::support::*;

#[test]
fn made_levels_save_triangles_and_stray_by_under_a_pixel() {
    let ((mut scene, _), mut renderer, mut rng) = (sunlit_stage(), renderer(), fastrand::Rng::with_seed(3));
    let torus = MeshInstance::new(Mesh::torus(1.0, 0.4).optimized(), glowing(Vec3::ONE));
    for _ in 0..40 {
        let at = within(&mut rng, vec3(25.0, 15.0, 20.0)) - Vec3::Z * 50.0;
        scene.spawn((Transform::from_translation(at).looking_at(within(&mut rng, Vec3::splat(99.0))), torus.clone()));
    }
    let [(simple, few), (full, many)] = [1.0, 0.0].map(|error| {
        renderer.settings.lod_error = error;
        (renderer.capture(&mut scene, [256, 192]).unwrap(), renderer.stats().unwrap().triangles_drawn)
    });
    assert!(few * 3 < many, "{few} of {many}");
    for (x, y) in (1..191).flat_map(|y| (1..255).map(move |x| (x, y))) {
        let mut near = (0..9).map(|at| full.pixel(x + at % 3 - 1, y + at / 3 - 1));
        assert!(near.any(|it| it == simple.pixel(x, y)), "{x}, {y}");
    }
}

#[test]
fn a_mesh_that_is_shaded_flat_has_levels_too_which_keep_its_seams() {
    let ball = Mesh::sphere(1.0);
    let positions: Vec<Vec3> = ball.indices().iter().map(|&it| ball.positions()[it as usize]).collect();
    let normals: Vec<Vec3> = positions.chunks(3).flat_map(|it| [(it[0] + it[1] + it[2]).normalize(); 3]).collect();
    let halves = normals.iter().map(|it| Vec2::splat(1e-3 * it.y.signum())).collect();
    let mesh = Mesh::new(positions, (0..normals.len() as u32).collect()).unwrap();
    let mesh = mesh.with_normals(normals).unwrap().with_uvs(halves).unwrap().optimized();
    assert!(mesh.lods().last().unwrap().indices.len() * 8 < mesh.indices().len());
    let uvs = mesh.uv_sets().next().unwrap();
    let mut triangles = mesh.lods().iter().flat_map(|it| it.indices.chunks(3));
    assert!(triangles.all(|corners| corners.iter().all(|&it| uvs[it as usize] == uvs[corners[0] as usize])));
}

#[test]
fn an_authored_level_takes_over_where_its_error_is_one_pixel() {
    let (mut scene, mut renderer) = (Scene::new(), renderer());
    scene.spawn((Camera::perspective(std::f32::consts::FRAC_PI_2),));
    let mesh = Mesh::sphere(0.5).with_lod(&Mesh::cuboid(Vec3::ONE), 0.25).unwrap();
    let thing = scene.spawn((MeshInstance::new(mesh, Material::default()).with_draw_distance(30.0),));
    // A metre covers 32 pixels at one metre, and the nearest point counts.
    for (distance, scale, triangles) in
        [(8.4, 1.0, 1024), (8.6, 1.0, 12), (16.9, 2.0, 1024), (29.9, 2.0, 12), (30.1, 2.0, 0)]
    {
        set(&mut scene, thing, Transform::at(0.0, 0.0, -distance).with_scale(Vec3::splat(scale)));
        renderer.draw(&mut scene, [64, 64]).unwrap();
        assert_eq!(renderer.stats().unwrap().triangles_drawn, triangles, "at {distance}");
    }
}

#[test]
fn cameras_and_lights_reach_the_layers_that_they_share() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let group = scene.spawn((Layers(2),));
    let ball = MeshInstance::new(Mesh::sphere(1.0), Material::new(Vec3::ONE).with(|it| it.specular = 0.0));
    scene.spawn((Transform::at(-1.5, 0.0, 0.0), ball.clone()));
    scene.spawn((Transform::at(1.5, 0.0, 0.0), ball, Parent(group)));
    scene.spawn((Light::sun(9.0).with_color(Vec3::X),));
    scene.spawn((Light::sun(9.0).with_color(Vec3::Y), Layers(2)));
    scene.spawn((Light::sun(9.0).with_color(Vec3::Z), Layers::ALL));
    let (none, left, right) = ([0, 0, 0, 255], [255, 0, 255, 255], [0, 255, 255, 255]);
    for (layers, wanted) in [(1, [left, none]), (2, [none, right]), (3, [left, right])] {
        set(&mut scene, camera, Layers(layers));
        let picture = renderer.capture(&mut scene, SIZE).unwrap();
        assert_eq!([picture.pixel(27, 32), picture.pixel(69, 32)], wanted);
    }
}

#[test]
fn a_camera_or_a_light_without_layers_has_those_that_no_other_has() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    scene.environment().background = Background::Color(Vec3::Z);
    scene.spawn((Layers(2), MeshInstance::new(Mesh::sphere(1.0), matte())));
    scene.spawn(Light::sun(9.0).with_color(Vec3::X));
    let mut middle = |scene: &mut Scene| renderer.capture(scene, SIZE).unwrap().pixel(48, 32);
    let (red, green, background) = ([255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]);
    assert_eq!(middle(&mut scene), red);
    let own_light = scene.spawn((Light::sun(9.0).with_color(Vec3::Y), Layers(2)));
    assert_eq!(middle(&mut scene), green);
    scene.despawn(own_light);
    let map = scene.spawn((Camera::default(), Layers(2), Visibility::Hidden));
    assert_eq!(middle(&mut scene), background);
    scene.despawn(map);
    assert_eq!(middle(&mut scene), red);
    set(&mut scene, camera, Layers::DEFAULT);
    assert_eq!(middle(&mut scene), background);
}

#[test]
fn a_mesh_that_is_simplified_in_pieces_stays_closed() {
    const SIDE: u32 = 200;
    let angle = |step: u32| (step % SIDE) as f32 * std::f32::consts::TAU / SIDE as f32;
    let positions = (0..SIDE * SIDE).map(|it| (Vec3::X.rotate_z(angle(it)) + Vec3::X * 3.0).rotate_y(angle(it / SIDE)));
    let quad = |at: u32| {
        [(0, 0), (0, 1), (1, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| (at + x) % SIDE + (at / SIDE + y) % SIDE * SIDE)
    };
    let mesh = Mesh::new(positions.collect(), (0..SIDE * SIDE).flat_map(quad).collect()).unwrap().optimized();
    assert!(mesh.lods().len() > 7 && mesh.lods()[1].error < 0.01);
    for lod in mesh.lods() {
        let edges: std::collections::HashSet<_> =
            lod.indices.chunks(3).flat_map(|it| [(it[0], it[1]), (it[1], it[2]), (it[2], it[0])]).collect();
        assert!(edges.iter().all(|&(from, to)| edges.contains(&(to, from))));
    }
}

#[test]
fn the_open_border_of_a_tile_stays_until_the_tile_is_a_few_pixels() {
    const SIDE: u32 = 33;
    let point = |it: u32| vec2((it % SIDE) as f32, (it / SIDE) as f32);
    let positions = (0..SIDE * SIDE).map(point).map(|it| it.extend((it.x * 0.2).sin() * (it.y * 0.3).cos()));
    let quads = (0..SIDE * (SIDE - 1)).filter(|it| it % SIDE != SIDE - 1);
    let indices = quads.flat_map(|it| [it, it + 1, it + SIDE, it + SIDE, it + 1, it + SIDE + 1]);
    let mesh = Mesh::new(positions.collect(), indices.collect()).unwrap().optimized();
    let (near, far): (Vec<_>, Vec<_>) = mesh.lods().iter().partition(|it| it.error < 8.0);
    for lod in &near {
        let on_border = |it: &&u32| (mesh.positions()[**it as usize].truncate() - 16.0).abs().max_element() == 16.0;
        assert_eq!(lod.indices.iter().filter(on_border).collect::<std::collections::HashSet<_>>().len(), 128);
    }
    assert!(near.last().unwrap().indices.len() < 3 * 200 && far.last().unwrap().indices.len() < 3 * 20);
}

#[test]
fn a_crown_of_cards_keeps_its_area_and_its_bounds_at_every_level() {
    let mut rng = fastrand::Rng::with_seed(5);
    let card = |_| {
        let place = Transform::from_translation(within(&mut rng, Vec3::splat(3.0))).looking_at(Vec3::ZERO);
        let size = 0.01 + 0.02 * rng.f32();
        [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::X + Vec3::Y].map(|it| place.translation + place.rotation * it * size)
    };
    let indices = (0..8000).flat_map(|card| [0, 1, 2, 2, 1, 3].map(|it| 4 * card + it));
    let plain = Mesh::new((0..8000).flat_map(card).collect(), indices.collect()).unwrap();
    let mesh = plain.clone().optimized();
    let area = |indices: &[u32]| {
        let corners = indices.as_chunks::<3>().0.iter().map(|it| it.map(|vertex| mesh.positions()[vertex as usize]));
        corners.map(|[a, b, c]| (b - a).cross(c - a).length()).sum::<f32>()
    };
    assert!(mesh.bounds() == plain.bounds() && mesh.lods().last().unwrap().indices.len() < 3 * 40);
    for lod in mesh.lods().iter().filter(|it| it.indices.len() > 6 * 100) {
        assert!((area(&lod.indices) / area(mesh.indices()) - 1.0).abs() < 0.12, "at {}", lod.error);
    }
}

#[test]
fn a_seam_whose_sides_differ_by_rounding_is_no_border() {
    let ball = Mesh::sphere(1.0);
    let [exact, nudged] = [0.0, 2e-7].map(|by| {
        let positions = ball.positions().iter().zip(ball.uv_sets().next().unwrap()).map(|(it, uv)| *it + by * uv.x);
        let mesh = Mesh::new(positions.collect(), ball.indices().to_vec()).unwrap().optimized();
        mesh.lods().iter().map(|it| (it.indices.len(), it.error)).collect::<Vec<_>>()
    });
    assert!(exact.len() > 4 && exact == nudged, "{exact:?} and {nudged:?}");
}

#[test]
fn parts_of_many_sizes_do_not_swell_to_the_size_of_their_mesh() {
    let mut rng = fastrand::Rng::with_seed(2);
    let card = |_| {
        let (middle, side) = (within(&mut rng, Vec3::splat(5.0)), 0.02 * 20f32.powf(rng.f32()));
        [Vec3::ZERO, Vec3::X, Vec3::Y].map(|it| middle + it * side)
    };
    let mesh = Mesh::new((0..2000).flat_map(card).collect(), (0..6000).collect()).unwrap().optimized();
    let coarsest = mesh.lods().last().unwrap().indices.as_chunks::<3>().0;
    let widths = coarsest.iter().map(|it| mesh.positions()[it[0] as usize].distance(mesh.positions()[it[1] as usize]));
    let widest = widths.fold(0.0, f32::max);
    assert!(coarsest.len() < 200 && (0.5..2.2).contains(&widest), "{} triangles, {widest} m", coarsest.len());
}
