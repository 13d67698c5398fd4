//! Large meshes are drawn as meshlets, which must look like the same triangles drawn whole.

use scoria::Picture;
use scoria::prelude::*;

use crate::content::boulder;
use crate::support::*;

const WIDE: [u32; 2] = [256, 192];

#[test]
fn no_crack_opens_between_levels_or_between_the_two_rasterisers() {
    let ((mut scene, camera), mut renderer, mut rng) = (stage(), renderer(), fastrand::Rng::with_seed(5));
    let cave = MeshInstance::new(boulder(128, 0.0).optimized(), unlit(Vec3::ONE).with(|it| it.double_sided = true));
    scene.spawn((Transform::IDENTITY.with_scale(vec3(10.0, 10.0, 60.0)), cave));
    let mut counts = Vec::new();
    for error in [0.25, 1.0, 4.0].repeat(4) {
        renderer.settings.lod_error = error;
        let eye = Transform::from_translation(within(&mut rng, vec3(4.0, 4.0, 25.0)));
        set(&mut scene, camera, eye.looking_at(within(&mut rng, vec3(10.0, 10.0, 90.0))));
        assert_eq!(lit_pixels(&renderer.capture(&mut scene, WIDE).unwrap()), 256 * 192, "at an error of {error}");
        counts.push(renderer.stats().unwrap().triangles_drawn);
    }
    assert!(counts.iter().sum::<u64>() < 12 * 65_536 / 3, "{counts:?}");
}

#[test]
fn ten_times_the_triangles_cost_little_more_and_stray_by_under_a_pixel() {
    let mut renderer = renderer();
    let mut shoot = |mesh: Mesh| {
        let (mut scene, _) = stage();
        scene.spawn((Transform::at(0.3, -0.2, 1.0), MeshInstance::new(mesh, unlit(Vec3::ONE))));
        (renderer.capture(&mut scene, WIDE).unwrap(), renderer.stats().unwrap().triangles_drawn)
    };
    let [(_, few), (simple, more)] = [100, 316].map(|rings| shoot(boulder(rings, 0.0).optimized()));
    let (full, all) = shoot(boulder(316, 0.0));
    assert!(10 * more <= 13 * few && 20 * more < all, "{few}, {more} and {all}");
    for (x, y) in (1..191).flat_map(|y| (1..255).map(move |x| (x, y))) {
        assert!((0..9).any(|at| full.pixel(x + at % 3 - 1, y + at / 3 - 1) == simple.pixel(x, y)), "{x}, {y}");
    }
}

/// Boulders that hide and shadow each other. Some are mirrored, masked or two-sided.
fn field(mesh: Mesh, count: usize) -> (Scene, Entity) {
    let ((mut scene, camera), mut rng, mesh) = (sunlit_stage(), fastrand::Rng::with_seed(8), Handle::new(mesh));
    let holes = Texture::new([2, 1], Encoding::Srgb, vec![255, 200, 90, 255, 255, 200, 90, 0]).unwrap();
    let masked = matte().with(|it| {
        it.maps.insert(MapKind::BaseColor, Map::new(holes));
        (it.alpha_mode, it.double_sided) = (AlphaMode::Mask(0.5), true);
    });
    let materials = [matte(), masked, Material::new(vec3(0.2, 0.4, 0.9))].map(Handle::new);
    for index in 0..count {
        let place = Transform::from_translation(within(&mut rng, vec3(5.0, 3.0, 6.0)) - 6.0 * Vec3::Z);
        let scale = vec3(if index % 4 == 0 { -1.0 } else { 1.0 }, 0.6 + rng.f32(), 1.0);
        scene.spawn((place.with_scale(scale), MeshInstance::new(mesh.clone(), materials[index % 3].clone())));
    }
    (scene, camera)
}

fn walk(renderer: &mut Renderer, (scene, camera): &mut (Scene, Entity)) -> Vec<(Picture<u8>, u64)> {
    let frame = |step: u8| {
        set(
            scene,
            *camera,
            Transform::at(f32::from(step) - 2.0, 0.5, 5.0 - f32::from(step)).looking_at(-6.0 * Vec3::Z),
        );
        (renderer.capture(scene, WIDE).unwrap(), renderer.stats().unwrap().triangles_drawn)
    };
    (0..5).map(frame).collect()
}

#[test]
fn culling_meshlets_changes_no_pixel() {
    let (mut scene, mut renderer) = (field(boulder(64, 1.0).optimized(), 30), renderer());
    let culled = walk(&mut renderer, &mut scene);
    renderer.settings.culling = false;
    for ((got, few), (wanted, many)) in culled.iter().zip(walk(&mut renderer, &mut scene)) {
        assert_alike(got, &wanted, 1, 0);
        assert!(*few < many, "{few} of {many}");
    }
}

#[test]
fn at_full_detail_they_draw_what_the_whole_mesh_does_even_past_the_room_of_their_lists() {
    let mut renderer = renderer();
    let wanted = renderer.capture(&mut field(boulder(128, 1.0), 80).0, [512, 384]).unwrap();
    let mut scene = field(boulder(128, 1.0).optimized(), 80).0;
    for (in_compute, samples) in [(Some(false), 60), (None, 200)] {
        let mut renderer = self::renderer();
        (renderer.settings.lod_error, renderer.settings.specks) = (0.0, in_compute);
        assert_alike(&renderer.capture(&mut scene, [512, 384]).unwrap(), &wanted, 12, samples);
    }
}

#[test]
fn a_ray_meets_the_same_triangle_in_whatever_order_a_mesh_has_them() {
    let (mesh, mut rng) = (boulder(160, 2.0), fastrand::Rng::with_seed(2));
    let mut triangles = mesh.indices().as_chunks::<3>().0.to_vec();
    rng.shuffle(&mut triangles);
    let shuffled = Mesh::new(mesh.positions().to_vec(), triangles.concat()).unwrap();
    // Straight down through a vertex of the upper half, which nothing overhangs.
    let targets: Vec<Vec3> = mesh.positions().iter().copied().filter(|it| it.y > 0.9).step_by(97).collect();
    assert!(targets.len() > 20);
    for mesh in [mesh, shuffled] {
        let mut scene = Scene::new();
        scene.spawn((Transform::IDENTITY, MeshInstance::new(mesh, matte())));
        for target in &targets {
            let hit = scene.spatial().ray(vec3(target.x + 1e-5, 3.0, target.z + 1e-5), -Vec3::Y, 9.0, Layers::ALL);
            assert_near(hit.unwrap().point, *target, 1e-3);
        }
    }
}
