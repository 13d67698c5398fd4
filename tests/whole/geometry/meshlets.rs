//! Large meshes are drawn as meshlets, which must look like the same triangles drawn whole.

use scoria::Picture;
use scoria::prelude::*;
use serde_json::json;

use crate::content::boulder;
use crate::glb::Doc;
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
fn quantised_meshes_that_meet_do_not_crack() {
    let ((mut scene, camera), mut renderer, whole) = (stage(), renderer(), boulder(64, 0.0));
    // They have different boxes, and so different grids.
    let (top, rest) = whole.indices().split_at(6 * 128 * 24);
    for indices in [top, rest] {
        let mesh = Mesh::new(whole.positions().to_vec(), indices.to_vec()).unwrap().optimized();
        assert!(mesh.pages().unwrap().layout.is_quantised());
        scene.spawn((Transform::IDENTITY, MeshInstance::new(mesh, unlit(Vec3::ONE).with(|it| it.double_sided = true))));
    }
    let vast = Mesh::new(whole.positions().iter().map(|it| it * 2000.0).collect(), whole.indices().to_vec()).unwrap();
    assert!(!vast.optimized().pages().unwrap().layout.is_quantised(), "its steps would swallow a poster on a wall");
    set(&mut scene, camera, Camera::perspective(0.01));
    for target in whole.positions()[129 * 24..][..128].iter().step_by(8) {
        set(&mut scene, camera, Transform::IDENTITY.looking_at(*target));
        assert_eq!(lit_pixels(&renderer.capture(&mut scene, [512, 512]).unwrap()), 512 * 512, "at {target}");
    }
}

/// A boulder that a morph target and a chain of joints bend far out of its box, and the same bent by hand.
fn bent_boulder() -> (Doc, Mesh) {
    let (mut doc, rest) = (Doc::new(), boulder(64, 0.0));
    let rest = Mesh::new(rest.positions().to_vec(), rest.indices().to_vec()).unwrap();
    let poses = [0.0, 1.0, 2.0, 3.0]
        .map(|it| Transform::at(0.3 * it * it, it, 0.0).with_rotation(Quat::from_rotation_z(0.3 * it)));
    for (joint, pose) in poses.iter().enumerate() {
        doc.root(json!({}));
        doc.clip("bend", joint, "translation", "STEP", &[0.0], &[pose.translation]);
        doc.clip("bend", joint, "rotation", "STEP", &[0.0], &[pose.rotation]);
    }
    let along: Vec<f32> = rest.positions().iter().map(|it| (1.5 * it.y + 1.5).clamp(0.0, 2.99)).collect();
    let owners: Vec<[u8; 4]> = along.iter().map(|&it| [it as u8, it as u8 + 1, 0, 0]).collect();
    let weights: Vec<[f32; 4]> = along.iter().map(|it| [1.0 - it.fract(), it.fract(), 0.0, 0.0]).collect();
    let offsets: Vec<Vec3> = rest.positions().iter().map(|it| Vec3::X * it.x.min(0.0) * it.x).collect();
    let attributes = json!({
        "POSITION": doc.floats(rest.positions()), "JOINTS_0": doc.accessor(&owners, "VEC4", 5121), "WEIGHTS_0": doc.floats(&weights),
    });
    let (indices, target) = (doc.accessor(rest.indices(), "SCALAR", 5125), json!({"POSITION": doc.floats(&offsets)}));
    doc.add(
        "meshes",
        json!({"primitives": [{"attributes": attributes, "indices": indices, "targets": [target]}], "weights": [-2]}),
    );
    doc.add("skins", json!({"joints": [0, 1, 2, 3]}));
    doc.root(json!({"mesh": 0, "skin": 0}));
    let bend = |((position, offset), along): ((&Vec3, &Vec3), &f32)| {
        let [from, to] =
            [0, 1].map(|it| poses[*along as usize + it].to_affine().transform_point3(position - 2.0 * offset));
        from.lerp(to, along.fract())
    };
    let bent = rest.positions().iter().zip(&offsets).zip(&along).map(bend).collect();
    (doc, Mesh::new(bent, rest.indices().to_vec()).unwrap())
}

/// Pictures from near and far, with shadows, and the triangles drawn in each.
fn close_ups(renderer: &mut Renderer, spawn: impl Fn(&mut Scene)) -> Vec<(Picture<u8>, u64)> {
    let (mut scene, camera) = stage();
    spawn(&mut scene);
    scene.spawn((Transform::at(0.0, 0.0, -3.0), MeshInstance::new(Mesh::cuboid(vec3(30.0, 30.0, 0.1)), matte())));
    scene.spawn((Transform::at(-0.3, 0.4, 1.0).looking_at(Vec3::ZERO), Light::sun(2.0).with_shadows()));
    let frame = |eye: Vec3| {
        set(&mut scene, camera, Transform::from_translation(eye));
        (renderer.capture(&mut scene, WIDE).unwrap(), renderer.stats().unwrap().triangles_drawn)
    };
    [vec3(2.6, 4.0, 1.7), vec3(-2.8, 0.3, 1.7), vec3(1.0, 1.0, 9.0), vec3(1.0, 1.0, 20.0)].map(frame).into()
}

/// `spawn` adds a boulder that has meshlets, and `whole` is the same without.
fn assert_culled_part_by_part(spawn: impl Fn(&mut Scene), whole: MeshInstance) {
    let mut renderer = renderer();
    let simple = close_ups(&mut renderer, &spawn);
    renderer.settings.culling = false;
    simple.iter().zip(close_ups(&mut renderer, &spawn)).for_each(|(got, wanted)| assert_alike(&got.0, &wanted.0, 1, 0));
    (renderer.settings.culling, renderer.settings.lod_error) = (true, 0.0);
    let (full, wanted) =
        (close_ups(&mut renderer, &spawn), close_ups(&mut renderer, |it| _ = it.spawn((whole.clone(),))));
    full.iter().zip(&wanted).for_each(|(got, wanted)| assert_alike(&got.0, &wanted.0, 12, 40));
    simple.iter().zip(&wanted).for_each(|(got, wanted)| assert_alike(&got.0, &wanted.0, 60, 600));
    let counts = [&simple, &full, &wanted].map(|all| all.iter().map(|it| it.1).collect::<Vec<_>>());
    assert!(3 * full[0].1 < 2 * wanted[0].1 && 2 * simple[3].1 < full[3].1, "{counts:?}");
}

#[test]
fn a_skinned_and_morphed_mesh_is_culled_meshlet_by_meshlet() {
    let ((doc, bent), material) = (bent_boulder(), Handle::new(matte()));
    let model = Model::new(doc.load().unwrap()).with_override(None, &material);
    let spawn = |scene: &mut Scene| _ = scene.spawn((model.clone(), Animator::playing("bend")));
    assert_culled_part_by_part(spawn, MeshInstance::new(bent, material));
}

#[cfg(feature = "shaders")]
#[test]
fn so_is_one_that_a_shader_displaces() {
    let code = "vec3 displace(Vertex at) { return vec3(0.35 * at.local_position.y, 0, 0); }";
    let shader = Handle::new(Shader::default().with_code("lean", code).with_displacement(2.0));
    let custom = ShaderInstance::new(shader.clone());
    let (material, mesh) = (Handle::new(matte().with(|it| it.custom = Some(custom))), boulder(64, 0.0));
    let mesh = Mesh::new(mesh.positions().iter().map(|it| it * vec3(1.0, 5.0, 1.0)).collect(), mesh.indices().to_vec())
        .unwrap();
    let [clustered, whole] = [mesh.clone().optimized(), mesh].map(|it| MeshInstance::new(it, material.clone()));
    assert_culled_part_by_part(|it| _ = it.spawn((clustered.clone(),)), whole);
    assert!(matches!(shader.state(), scoria::LoadState::Ready), "{:?}", shader.state());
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
