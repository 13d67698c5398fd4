//! Live GI, against closed forms and the path tracer.

use scoria::Picture;
use scoria::prelude::*;
use serde_json::json;

use crate::cornell::{self, diffuse, wall};
use crate::figure::Figure;
use crate::glb::Doc;
use crate::support::*;

const SMALL: [u32; 2] = [40, 40];

fn live(scene: &mut Scene, camera: Entity) {
    set(scene, camera, Effects::NONE.with(|it| it.live_gi = true));
}

fn patient_renderer(ray_queries: bool) -> Renderer {
    let mut renderer = open_renderer(&options().with(|it| it.ray_queries = Some(ray_queries))).unwrap();
    renderer.settings.wait_for_streaming = true;
    renderer
}

fn after(frames: u32, renderer: &mut Renderer, scene: &mut Scene) -> Picture<f32> {
    (1..frames).for_each(|_| _ = renderer.draw(scene, SMALL).unwrap());
    renderer.capture_linear(scene, SMALL).unwrap()
}

/// Of each colour, summed over blocks of 5×5 pixels.
fn error(got: &Picture<f32>, wanted: &Picture<f32>) -> f32 {
    let block = |picture: &Picture<f32>, at: u32| -> Vec3 {
        (0..25).map(|it| rgb(picture, at % 8 * 5 + it % 5, at / 8 * 5 + it / 5)).sum()
    };
    let errors: f32 = (0..64).map(|at| (block(got, at) - block(wanted, at)).abs().element_sum()).sum();
    errors / (0..64).map(|at| block(wanted, at).element_sum()).sum::<f32>()
}

/// The error after so many frames.
fn error_after(frames: u32, renderer: &mut Renderer, scene: &mut Scene, camera: Entity) -> f32 {
    let got = after(frames, renderer, scene);
    let wanted = traced(&mut self::renderer(), (scene, camera), SMALL, 256);
    live(scene, camera);
    println!("{:.1}%", 100.0 * error(&got, &wanted));
    error(&got, &wanted)
}

fn block(scene: &mut Scene, min: [f32; 3], max: [f32; 3], material: Material) -> Entity {
    let (min, max) = (Vec3::from(min), Vec3::from(max));
    scene.spawn((Transform::from_translation(min.midpoint(max)), MeshInstance::new(Mesh::cuboid(max - min), material)))
}

fn a_glowing_room_sums_every_bounce_however_far_it_is_from_the_origin(ray_queries: bool) {
    let (mut renderer, mut scene, middle) =
        (patient_renderer(ray_queries), Scene::new(), vec3(20_000.0, 0.0, -9_000.0));
    let camera = scene.spawn((Transform::IDENTITY, Camera::default()));
    live(&mut scene, camera);
    for normal in Vec3::AXES.into_iter().flat_map(|it| [it, -it]) {
        wall(&mut scene, middle - 2.0 * normal, normal, 4.1, diffuse([0.7; 3]).with_emissive([0.12; 3]));
    }
    after(2, &mut renderer, &mut scene);
    set(&mut scene, camera, Transform::from_translation(middle));
    let got = mean_luminance(&after(64, &mut renderer, &mut scene));
    assert!((got / (0.12 / (1.0 - 0.7)) - 1.0).abs() < 0.05, "{got}");
}

fn a_cornell_box_is_close_to_the_traced_one_and_still_and_follows_its_light(ray_queries: bool) {
    let (mut renderer, mut scene) = (patient_renderer(ray_queries), Scene::new());
    cornell::add_box(&mut scene);
    let (spot, camera) = (cornell::add_spot(&mut scene), scene.spawn(cornell::front_view()));
    assert!(error_after(1, &mut renderer, &mut scene, camera) > 0.3);
    assert!(error_after(64, &mut renderer, &mut scene, camera) < 0.1);
    let [first, later] = [1, 7].map(|frames| after(frames, &mut renderer, &mut scene));
    assert!(relative_error(&later, &first) < 0.01, "{}", relative_error(&later, &first));
    set(&mut scene, spot, Transform::at(0.2, 1.4, 0.5).looking_at(vec3(-1.0, 1.2, 0.3)));
    assert!(error_after(30, &mut renderer, &mut scene, camera) < 0.12);
}

/// The ground is fifty times as bright beyond the walls, and runs on under them.
fn a_room_with_a_small_window_takes_no_light_through_its_walls(ray_queries: bool) {
    let (mut renderer, mut scene, pale) = (patient_renderer(ray_queries), Scene::new(), || diffuse([0.7; 3]));
    block(&mut scene, [-9.0, -0.1, -9.0], [9.0, 0.0, 9.0], pale());
    block(&mut scene, [-1.95, 2.3, -1.95], [1.95, 2.4, 1.95], pale());
    for [low, high] in [[-1.95, -1.85], [1.85, 1.95]] {
        block(&mut scene, [-1.95, 0.0, low], [1.95, 2.3, high], pale());
    }
    block(&mut scene, [-1.95, 0.0, -1.85], [-1.85, 2.3, 1.85], pale());
    for [low, high] in [
        [[0.0, -1.85], [1.0, 1.85]],
        [[1.7, -1.85], [2.3, 1.85]],
        [[1.0, -1.85], [1.7, 0.8]],
        [[1.0, 1.5], [1.7, 1.85]],
    ] {
        block(&mut scene, [1.85, low[0], low[1]], [1.95, high[0], high[1]], pale());
    }
    scene.environment().ambient = Vec3::splat(4.0);
    let camera =
        scene.spawn((Transform::at(0.5, 1.3, 1.6).looking_at(vec3(-0.8, 0.6, -1.8)), Camera::perspective(1.2)));
    live(&mut scene, camera);
    assert!(error_after(96, &mut renderer, &mut scene, camera) < 0.12);

    // What is seen through is lit as it is where it stands: in the room, and then outside before its window.
    let veil = pale().with(|it| (it.alpha_mode, it.alpha) = (AlphaMode::Blend, 0.9));
    wall(&mut scene, vec3(0.0, 1.1, 0.6), Vec3::Z, 0.8, veil.clone());
    assert!(error_after(24, &mut renderer, &mut scene, camera) < 0.3);
    wall(&mut scene, vec3(4.0, 1.35, 1.15), Vec3::X, 0.5, veil);
    set(&mut scene, camera, Transform::at(7.0, 1.35, 1.15).looking_at(vec3(0.0, 1.35, 1.15)));
    set(&mut scene, camera, Camera::perspective(0.08));
    assert!(error_after(30, &mut renderer, &mut scene, camera) < 0.15);
}

/// Under an even sky, a black ball hides (radius / distance)² of it from the point of the floor below.
fn rays_meet_instances_as_they_come_move_change_and_go(ray_queries: bool) {
    let (mut renderer, mut scene) = (patient_renderer(ray_queries), Scene::new());
    floor(&mut scene, 40.0);
    scene.environment().ambient = Vec3::ONE;
    let camera = scene.spawn(overhead(Vec3::Y * 0.2, 0.1));
    set(&mut scene, camera, Layers(1));
    live(&mut scene, camera);
    let (mesh, black) = (Handle::new(Mesh::sphere(1.0)), Handle::new(diffuse(Vec3::ZERO)));
    // Enough for a tree of still ones.
    let crowd: Vec<Entity> = (0..40)
        .map(|it| scene.spawn((Transform::at(it as f32, -9.0, 0.0), MeshInstance::new(&mesh, &black))))
        .collect();
    let mut expect = |scene: &mut Scene, hidden: f32, what: &str| {
        let got = mean_luminance(&after(24, &mut renderer, scene)) / 0.8;
        assert!((got - (1.0 - hidden)).abs() < 0.04, "{what}: {got}");
    };
    expect(&mut scene, 0.0, "at first");
    set(&mut scene, crowd[7], Transform::at(0.0, 1.4, 0.0));
    expect(&mut scene, 1.0 / 1.96, "moved");
    mesh.edit(|it| *it = Mesh::sphere(0.7));
    expect(&mut scene, 0.25, "edited");
    set(&mut scene, crowd[7], Layers(8));
    expect(&mut scene, 0.0, "on another layer");
    let ball =
        scene.spawn((Transform::at(0.0, 2.0, 0.0).with_scale(vec3(-2.0, 2.0, 2.0)), MeshInstance::new(&mesh, &black)));
    expect(&mut scene, 0.49, "spawned");
    black.edit(|it| (it.alpha_mode, it.alpha) = (AlphaMode::Blend, 0.3));
    expect(&mut scene, 0.49 * (1.0 - 0.7 * 0.7), "blended");
    crowd.into_iter().chain([ball]).for_each(|it| _ = scene.despawn(it));
    expect(&mut scene, 0.0, "despawned");
    let disc = MeshInstance::new(Mesh::sphere(1.0), diffuse(Vec3::ZERO));
    scene.spawn((Transform::at(0.0, 1.0, 0.0).with_scale(vec3(1.0, 0.0, 1.0)), disc));
    expect(&mut scene, 0.5, "flattened");
}

fn a_posed_character_and_a_terrain_shade_and_bounce(ray_queries: bool) {
    let (mut renderer, mut scene) = (patient_renderer(ray_queries), Scene::new());
    scene.environment().ambient = Vec3::ONE;
    let ground = floor(&mut scene, 20.0);
    // It lies on its back, just above the eye.
    let lying = Transform::at(0.0, 0.3, 0.9).with_rotation(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2));
    let figure = Figure { color: Vec3::ZERO, ..Figure::default() }.load().unwrap();
    let walker = scene.spawn((lying, Model::new(figure), Animator::playing("Walk")));
    pass(&mut scene, 0.3);
    let camera = scene.spawn(overhead(Vec3::Y * 0.02, 1.0));
    let flat = error_after(1, &mut renderer, &mut scene, camera);
    assert!(flat > 0.1 && error_after(32, &mut renderer, &mut scene, camera) < 0.3 * flat);

    [ground, walker].into_iter().for_each(|it| _ = scene.despawn(it));
    let valley = HeightMap::from_fn([33; 2], |at| (at.x / 16.0 - 1.0).abs()).unwrap();
    scene.spawn((Terrain::new(valley, 1.0, 24.0),));
    scene.spawn((Transform::at(1.0, 2.0, 0.2).looking_at(Vec3::ZERO), Light::sun(2.0).with_shadows()));
    scene.despawn(camera);
    let camera = scene.spawn(overhead(Vec3::Y * 30.0, 16.0));
    let flat = error_after(1, &mut renderer, &mut scene, camera);
    assert!(flat > 0.08 && error_after(32, &mut renderer, &mut scene, camera) < 0.4 * flat);
}

fn a_mesh_that_a_morph_has_shrunk_is_not_shaded_by_its_rest_shape(ray_queries: bool) {
    let (mut renderer, (mut scene, camera), mut doc) = (patient_renderer(ray_queries), stage(), Doc::cube());
    let inwards: Vec<Vec3> = Mesh::cuboid(Vec3::ONE).positions().iter().map(|it| -0.4 * *it).collect();
    let offsets = doc.floats(&inwards);
    doc.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": offsets}]);
    doc.json["meshes"][0]["weights"] = json!([1.0]);
    scene.spawn((Model::new(doc.load().unwrap()),));
    scene.environment().ambient = Vec3::ONE;
    let plain = after(1, &mut renderer, &mut scene);
    live(&mut scene, camera);
    assert!(mean_luminance(&plain) > 0.0 && relative_error(&after(4, &mut renderer, &mut scene), &plain) < 0.05);
}

fn a_mirror_shows_a_lit_wall_behind_the_camera(ray_queries: bool) {
    let (mut renderer, (mut scene, camera)) = (patient_renderer(ray_queries), stage());
    wall(&mut scene, Vec3::ZERO, Vec3::Z, 9.0, Material::new(Vec3::ONE).with_metallic(1.0).with_roughness(0.0));
    wall(&mut scene, vec3(-2.0, 0.0, 6.0), Vec3::NEG_Z, 6.0, diffuse([0.9, 0.3, 0.1]));
    scene.spawn((Transform::at(-4.0, 0.0, 4.5).looking_at(vec3(-3.0, 0.0, 6.0)), Light::spot(30.0, 1.0, 1.2)));
    set(&mut scene, camera, Effects::NONE.with(|it| (it.live_gi, it.reflections) = (true, true)));
    assert!(error_after(16, &mut renderer, &mut scene, camera) < 0.15);
}

/// The walls are behind the camera, and differ from left to right, so the diffuse light is no guide.
fn fog_takes_the_light_of_every_direction(ray_queries: bool) {
    let (mut scene, camera) = stage();
    live(&mut scene, camera);
    set(&mut scene, camera, Transform::IDENTITY);
    // It fills the half of all directions that lies behind the eye.
    block(&mut scene, [-900.0, -900.0, 1.0], [900.0, 900.0, 2.0], diffuse([0.0; 3]).with_emissive([1.0; 3]));
    let mist = FogVolume::cuboid(0.2).with(|it| (it.anisotropy, it.fade, it.albedo) = (0.0, 0.0, Vec3::ONE));
    scene.spawn((Transform::at(0.0, 0.0, -4.0).with_scale(vec3(40.0, 40.0, 2.0)), mist));
    let got = rgb(&after(16, &mut patient_renderer(ray_queries), &mut scene), 20, 20).x;
    assert!((got / (0.5 * (1.0 - (-0.4f32).exp())) - 1.0).abs() < 0.06, "{got}");
}

fn with_msaa_a_far_surface_takes_no_light_from_the_edge_of_a_near_one(ray_queries: bool) {
    let (mut scene, camera) = stage();
    set(&mut scene, camera, Transform::IDENTITY.with_rotation(Quat::from_rotation_z(0.3)));
    set(&mut scene, camera, Effects::NONE.with(|it| (it.live_gi, it.anti_aliasing) = (true, AntiAliasing::Msaa4)));
    block(&mut scene, [-1.0, -1.0, 0.1], [1.0, 1.0, 0.2], diffuse([0.0; 3]).with_emissive([1.0; 3]));
    block(&mut scene, [-0.2, -0.2, -1.1], [0.2, 0.2, -1.0], diffuse([0.0; 3]));
    block(&mut scene, [-60.0, -60.0, -31.0], [60.0, 60.0, -30.0], diffuse([1.0; 3]));
    let got = after(24, &mut patient_renderer(ray_queries), &mut scene);
    // The near block gets half of the panel's radiance, and the wall a seven-hundredth.
    let brightest = got.pixels().iter().map(|it| it[1]).fold(0.0, f32::max);
    assert!(brightest > 0.0 && brightest < 0.05, "{brightest}");
}

fn metal_of_any_roughness_reflects_what_is_off_screen(ray_queries: bool) {
    for roughness in [0.27, 0.45, 0.7] {
        let (mut renderer, (mut scene, camera)) = (patient_renderer(ray_queries), stage());
        wall(
            &mut scene,
            Vec3::ZERO,
            Vec3::Z,
            9.0,
            Material::new(Vec3::ONE).with_metallic(1.0).with_roughness(roughness),
        );
        wall(&mut scene, vec3(-4.0, 0.0, 6.0), Vec3::NEG_Z, 8.0, glowing([0.9, 0.1, 0.1]));
        wall(&mut scene, vec3(4.0, 0.0, 6.0), Vec3::NEG_Z, 8.0, glowing([0.1, 0.1, 0.9]));
        set(&mut scene, camera, Effects::NONE.with(|it| (it.live_gi, it.reflections) = (true, true)));
        assert!(error_after(24, &mut renderer, &mut scene, camera) < 0.12, "{roughness}");
    }
}

fn scattered_copies_hide_the_sky_around_the_eye_wherever_that_goes(ray_queries: bool) {
    let (mut renderer, mut scene) = (patient_renderer(ray_queries), Scene::new());
    scene.environment().ambient = Vec3::ONE;
    let ground = scene.spawn((Terrain::new(HeightMap::from_fn([9; 2], |_| 0.0).unwrap(), 40.0, 1.0),));
    let crown = MeshInstance::new(Mesh::cuboid(vec3(0.5, 6.0, 0.5)), diffuse([0.1, 0.3, 0.1]));
    let forest = scene.spawn((Scatter::new(ground, crown, 0.3),));
    let camera = scene.spawn(overhead(Vec3::Y * 0.02, 4.0));
    for place in [Vec3::ZERO, vec3(120.0, 0.0, -90.0)] {
        set(&mut scene, camera, overhead(place + Vec3::Y * 4.0, 4.0).0);
        live(&mut scene, camera);
        assert!(error_after(32, &mut renderer, &mut scene, camera) < 0.12);
        // That moves the slots of the copies.
        scene.world.extend(
            (0..300)
                .map(|_| (Transform::at(0.0, -99.0, 0.0), MeshInstance::new(Mesh::cuboid(Vec3::ONE), unlit(Vec3::X)))),
        );
        assert!(error_after(4, &mut renderer, &mut scene, camera) < 0.12);
    }
    scene.despawn(forest);
    assert!(error_after(30, &mut renderer, &mut scene, camera) < 0.12);
}

fn still_objects_cost_no_uploads_and_all_is_freed_once_it_is_off(ray_queries: bool) {
    let uploads = [1, 2000].map(|count| {
        let (mut renderer, (mut scene, camera)) = (patient_renderer(ray_queries), sunlit_stage());
        let (ball, mut rng) = (MeshInstance::new(Mesh::sphere(0.1), matte()), fastrand::Rng::with_seed(1));
        (0..count)
            .for_each(|_| _ = scene.spawn((Transform::from_translation(within(&mut rng, Vec3::ONE)), ball.clone())));
        let (mover, plain) = (scene.spawn((Transform::IDENTITY, ball)), memory_when_settled(&mut renderer, &mut scene));
        live(&mut scene, camera);
        for step in 0..6 {
            set(&mut scene, mover, Transform::at(0.1 * step as f32, 0.0, 0.0));
            renderer.draw(&mut scene, [8, 8]).unwrap();
        }
        let uploaded = renderer.stats().unwrap().uploaded_bytes;
        set(&mut scene, camera, Effects::NONE);
        assert_eq!(memory_when_settled(&mut renderer, &mut scene), plain);
        uploaded
    });
    assert!(uploads[1] < uploads[0] + 1000, "{uploads:?}");
}

macro_rules! with_and_without_ray_queries {
    ($($test:ident)*) => {
        mod in_compute {
            $(#[test] fn $test() { super::$test(false) })*
        }
        mod by_ray_queries {
            $(#[test] fn $test() { super::$test(true) })*
        }
    };
}

with_and_without_ray_queries! {
    a_glowing_room_sums_every_bounce_however_far_it_is_from_the_origin
    a_cornell_box_is_close_to_the_traced_one_and_still_and_follows_its_light
    a_room_with_a_small_window_takes_no_light_through_its_walls
    rays_meet_instances_as_they_come_move_change_and_go
    a_posed_character_and_a_terrain_shade_and_bounce
    a_mesh_that_a_morph_has_shrunk_is_not_shaded_by_its_rest_shape
    a_mirror_shows_a_lit_wall_behind_the_camera
    fog_takes_the_light_of_every_direction
    with_msaa_a_far_surface_takes_no_light_from_the_edge_of_a_near_one
    metal_of_any_roughness_reflects_what_is_off_screen
    scattered_copies_hide_the_sky_around_the_eye_wherever_that_goes
    still_objects_cost_no_uploads_and_all_is_freed_once_it_is_off
}

#[test]
fn only_ray_queries_build_acceleration_structures_and_only_when_something_has_changed() {
    for ray_queries in [false, true] {
        let (mut renderer, (mut scene, camera)) = (patient_renderer(ray_queries), stage());
        live(&mut scene, camera);
        let cube = block(&mut scene, [0.0; 3], [1.0; 3], matte());
        let mut builds = |scene: &mut Scene| {
            renderer.draw(scene, SMALL).unwrap();
            ["build BLASes", "build TLAS"].map(|it| renderer.graph_json().contains(it))
        };
        assert_eq!([builds(&mut scene), builds(&mut scene)], [[ray_queries; 2], [false; 2]]);
        set(&mut scene, cube, Transform::at(1.0, 0.0, 0.0));
        assert_eq!(builds(&mut scene), [false, ray_queries]);
    }
}
