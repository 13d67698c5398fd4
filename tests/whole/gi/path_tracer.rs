use std::f32::consts::PI;

use scoria::prelude::*;

use crate::cornell::{self, diffuse, wall};
use crate::figure::Figure;
use crate::support::*;

#[track_caller]
fn assert_ratio(got: f32, wanted: f32, slack: f32) {
    assert!((got / wanted - 1.0).abs() <= slack, "{got} is not {wanted}");
}

#[test]
fn closed_forms_hold_for_endless_bounces_a_sky_a_glowing_square_and_a_point() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    let glowing = diffuse([0.9; 3]).with_emissive([0.05; 3]).with(|it| it.double_sided = true);
    scene.spawn((MeshInstance::new(Mesh::cuboid(vec3(3.0, 2.0, 12.0)), glowing),));
    assert_ratio(mean_luminance(&traced(&mut renderer, (&mut scene, camera), [16; 2], 256)), 0.05 / (1.0 - 0.9), 0.015);

    // A spot of the floor, under a square that gives light from its front alone.
    let mut scene = Scene::new();
    let camera = scene.spawn(overhead(Vec3::Y * 0.5, 0.01));
    wall(&mut scene, Vec3::ZERO, Vec3::Y, 0.02, diffuse([0.6; 3]).with(|it| it.double_sided = true));
    let mut seen = |scene: &mut Scene| mean_luminance(&traced(&mut renderer, (scene, camera), [8; 2], 64));
    assert_eq!(seen(&mut scene), 0.0);
    scene.environment().ambient = Vec3::splat(0.5);
    assert_ratio(seen(&mut scene), 0.3, 0.002);
    let panel = wall(&mut scene, Vec3::Y, Vec3::NEG_Y, 2.0, diffuse(Vec3::ZERO).with_emissive([2.0; 3]));
    let share = 4.0 / PI * 0.5f32.sqrt() * 0.5f32.sqrt().atan();
    assert_ratio(seen(&mut scene), 0.6 * (2.0 * share + 0.5 * (1.0 - share)), 0.005);
    set(&mut scene, panel, Transform::at(0.0, 1.0, 0.0));
    assert_ratio(seen(&mut scene), 0.6 * 0.5 * (1.0 - share), 0.01);
    scene.environment().ambient = Vec3::ZERO;
    scene.spawn((Transform::at(0.0, 2.0, 0.0), Light::point(9.0)));
    scene.spawn((Transform::at(0.3, 0.4, 0.0), Light::point(1.0)));
    assert_ratio(seen(&mut scene), 0.6 / PI * 0.8 / 0.25, 0.02);

    // A bulb around the lower light lets it out, but a shade under that does not.
    let bulb = MeshInstance::new(Mesh::sphere(0.05), diffuse(Vec3::ZERO).with_emissive([1e-3; 3]));
    scene.spawn((Transform::at(0.3, 0.4, 0.0), bulb));
    assert_ratio(seen(&mut scene), 0.6 / PI * 0.8 / 0.25, 0.02);
    wall(&mut scene, vec3(0.15, 0.2, 0.0), Vec3::Y, 0.1, diffuse(Vec3::ZERO));
    assert!(seen(&mut scene) < 1e-3);
}

#[test]
fn no_single_sample_of_a_white_mirror_in_even_light_strays_at_any_angle() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    scene.environment().ambient = Vec3::ONE;
    set(&mut scene, camera, Camera::orthographic(1.3));
    scene
        .spawn((MeshInstance::new(Mesh::sphere(1.0), Material::new([1.0; 3]).with_metallic(1.0).with_roughness(0.0)),));
    let picture = traced(&mut renderer, (&mut scene, camera), [128; 2], 1);
    let strays = picture.pixels().iter().filter(|it| (it[1] - 1.0).abs() > 0.03).count();
    assert!(strays < 16, "{strays}");
}

#[test]
fn a_slab_of_glass_passes_what_fresnel_and_beer_say() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    set(&mut scene, camera, Camera::orthographic(0.5));
    wall(&mut scene, Vec3::NEG_Z, Vec3::Z, 9.0, diffuse(Vec3::ZERO).with_emissive(Vec3::ONE));
    let glass = Material::new(Vec3::ONE).with_roughness(0.0).with(|it| {
        (it.transmission, it.thickness, it.attenuation_color, it.attenuation_distance) =
            (1.0, 9.0, Vec3::splat(0.5), 0.4)
    });
    scene.spawn((MeshInstance::new(Mesh::cuboid(vec3(4.0, 4.0, 0.4)), glass),));
    let wanted = 0.96 * 0.96 * 0.5 / (1.0 - 0.04 * 0.04 * 0.25);
    assert_ratio(mean_luminance(&traced(&mut renderer, (&mut scene, camera), [16; 2], 64)), wanted, 0.01);
}

#[test]
fn it_agrees_with_the_rasteriser_on_wrap_modes_base_colour_and_emission() {
    let (mut renderer, (mut scene, camera)) = (renderer(), sunlit_stage());
    set(&mut scene, camera, Camera::orthographic(3.0));
    for (row, wrap) in [scoria::Wrap::Repeat, scoria::Wrap::Mirror, scoria::Wrap::Clamp].into_iter().enumerate() {
        let mut map = stripes(&[[200, 90, 20], [20, 128, 20], [60, 60, 250], [0, 0, 0]]);
        (map.sampler.wrap, map.transform.matrix2.x_axis.x, map.transform.translation.x) = ([wrap; 2], 3.0, -1.0);
        let lit = matte().with_map(MapKind::BaseColor, map.clone());
        let glowing = diffuse(Vec3::ZERO).with_emissive([0.5, 2.0, 1.0]).with_map(MapKind::Emissive, map);
        for (y, material) in [(-1.25, lit), (-0.75, glowing)] {
            let place = Transform::at(0.0, y + row as f32, 0.0).with_rotation(upright().rotation);
            scene.spawn((place, MeshInstance::new(Mesh::plane(vec2(3.0, 0.5)), material)));
        }
    }
    let wanted = renderer.capture_linear(&mut scene, [48; 2]).unwrap();
    let got = traced(&mut renderer, (&mut scene, camera), [48; 2], 4);
    assert!(mean_luminance(&wanted) > 0.05);
    for (got, wanted) in got.pixels().iter().zip(wanted.pixels()) {
        assert_near(Vec3::from_slice(got), Vec3::from_slice(wanted), 0.004);
    }
}

#[test]
fn it_agrees_on_every_kind_of_material_under_a_sky_and_under_a_sun() {
    let plain = || Material::new([0.7, 0.4, 0.2]).with_roughness(0.5);
    let all = [
        plain(),
        plain().with_metallic(1.0),
        plain().with_metallic(1.0).with_roughness(0.3),
        plain().with(|it| (it.clearcoat, it.clearcoat_roughness) = (1.0, 0.3)),
        plain().with(|it| (it.sheen_color, it.sheen_roughness) = (Vec3::ONE, 0.6)),
        plain().with(|it| it.iridescence = 1.0),
        plain().with_metallic(1.0).with_roughness(0.4).with(|it| it.anisotropy = 0.5),
        plain().with(|it| (it.ior, it.specular_color) = (2.2, Vec3::Y)),
        plain().with(|it| it.unlit = true),
    ];
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    set(&mut scene, camera, Camera::orthographic(1.3));
    set(&mut scene, camera, Layers::DEFAULT);
    // Handles keep the features of all in use, so that one pipeline serves.
    let (mesh, all) = (Handle::new(Mesh::sphere(1.0)), all.map(Handle::new));
    all.iter().for_each(|it| _ = scene.spawn((MeshInstance::new(&mesh, it), Layers(2))));
    let (ball, sun) =
        (scene.spawn((Transform::IDENTITY,)), scene.spawn((Transform::at(1.0, 1.0, 2.0).looking_at(Vec3::ZERO),)));
    scene.environment().sky = Sky::Studio;
    // Under a sun, only the tracer has what a rough metal scatters more than once.
    for (sky, lux, slack) in [(1.0, 0.0, 0.08), (0.0, 3.0, 0.1)] {
        scene.environment().intensity = sky;
        set(&mut scene, sun, Light::sun(lux));
        for (index, material) in all.iter().enumerate() {
            set(&mut scene, ball, MeshInstance::new(&mesh, material));
            let wanted = mean_luminance(&renderer.capture_linear(&mut scene, [32; 2]).unwrap());
            let got = mean_luminance(&traced(&mut renderer, (&mut scene, camera), [32; 2], 32));
            assert!((got / wanted - 1.0).abs() < slack, "material {index} at {lux} lux: {got}, not {wanted}");
        }
    }
}

#[test]
fn it_sees_and_is_shadowed_by_instances_poses_masks_terrain_and_scattered_copies_far_from_the_origin() {
    let (mut renderer, mut scene, mut rng) = (renderer(), Scene::new(), fastrand::Rng::with_seed(2));
    let root = scene.spawn((Transform::at(3000.0, 0.0, -2000.0),));
    let camera =
        scene.spawn((Parent(root), Transform::at(0.0, 5.0, 7.0).looking_at(Vec3::Y), Camera::perspective(0.7)));
    scene.spawn((Transform::at(1.0, 1.5, 0.4).looking_at(Vec3::ZERO), Light::sun(300.0).with_shadows()));
    // So dark that nothing bounces.
    let dark = |shade: f32| diffuse(Vec3::splat(0.01 * shade));
    let heights = HeightMap::from_fn([70, 50], |at| (at.x * 0.2).sin() * (at.y * 0.3).cos()).unwrap();
    let terrain = Terrain::new(heights, 0.2, 0.3).with(|it| it.layers = vec![TerrainLayer::new(dark(0.5), 1.0)]);
    terrain.set_hole(vec2(-3.0, 1.0), 0.8, true);
    let ground = scene.spawn((Parent(root), terrain));
    scene.spawn((Scatter::new(ground, MeshInstance::new(Mesh::cone(0.2, 0.9), dark(1.5)), 0.3),));
    let (torus, material) = (Handle::new(Mesh::torus(0.5, 0.15)), Handle::new(dark(1.0)));
    for side in [1.0, -1.0].repeat(4) {
        let place =
            Transform::from_translation(within(&mut rng, vec3(3.0, 0.5, 2.0)) + Vec3::Y * 1.3).looking_at(Vec3::ZERO);
        scene.spawn((Parent(root), place.with_scale(vec3(side, 1.5, 0.8)), MeshInstance::new(&torus, &material)));
    }
    let mut holes = Map::new(Texture::new([2, 1], Encoding::Srgb, vec![255, 255, 255, 255, 255, 255, 255, 0]).unwrap());
    holes.transform.matrix2.x_axis.x = 2.0;
    let masked = dark(2.0).with_map(MapKind::BaseColor, holes).with(|it| it.alpha_mode = AlphaMode::Mask(0.5));
    scene.spawn((Parent(root), Transform::at(2.0, 2.0, 2.0), MeshInstance::new(Mesh::plane(Vec2::splat(2.0)), masked)));
    let runner = Model::new(Figure::default().load().unwrap()).with_override(None, &material);
    scene.spawn((
        Parent(root),
        Transform::at(0.0, 0.3, 2.5).with_scale(Vec3::splat(2.0)),
        runner,
        Animator::playing("Run"),
    ));
    renderer.settings.lod_error = 0.0;
    for seconds in [0.0, 0.3] {
        scene.time().advance(seconds);
        let got = traced(&mut renderer, (&mut scene, camera), [160, 120], 16);
        let error = relative_error(&got, &rasterised(&mut renderer, (&mut scene, camera), [160, 120]));
        println!("error {error}");
        assert!(error < 0.06, "{error}");
    }
}

#[test]
fn thousands_of_lights_and_a_small_sun_in_the_sky_need_few_samples() {
    let (mut renderer, mut scene, mut rng) = (renderer(), Scene::new(), fastrand::Rng::with_seed(1));
    let camera = scene.spawn(overhead(Vec3::Y * 9.0, 30.0));
    floor(&mut scene, 40.0);
    let lights: Vec<Entity> = (0..3000)
        .map(|_| {
            scene.spawn((
                Transform::from_translation(within(&mut rng, vec3(20.0, 0.2, 20.0)) + Vec3::Y),
                Light::point(rng.f32()).with_range(3.0),
            ))
        })
        .collect();
    let mut error = |scene: &mut Scene| {
        let got = traced(&mut renderer, (scene, camera), [64; 2], 64);
        relative_error(&got, &renderer.capture_linear(scene, [64; 2]).unwrap())
    };
    let among_lights = error(&mut scene);
    lights.into_iter().for_each(|it| _ = scene.despawn(it));
    let texel = |index: usize| if index == 40 * 256 + 77 { Vec4::splat(2e4) } else { Vec4::splat(0.1) };
    scene.environment().sky =
        Sky::Image(Texture::from_linear([256, 128], &(0..256 * 128).map(texel).collect::<Vec<_>>()).unwrap().into());
    let under_sky = error(&mut scene);
    assert!(among_lights < 0.06 && under_sky < 0.06, "{among_lights}, {under_sky}");
}

#[test]
fn a_seed_fixes_the_picture_however_it_is_split_and_any_change_starts_it_afresh() {
    let (mut renderer, mut scene) = (renderer(), Scene::new());
    cornell::add_box(&mut scene);
    let (spot, camera) = (cornell::add_spot(&mut scene), scene.spawn(cornell::front_view()));
    let with = |tracing: Tracing| Effects::NONE.with(|it| it.tracing = Some(tracing));
    let noisy = Tracing::new(24).with(|it| it.denoise = false);
    let whole = traced(&mut renderer, (&mut scene, camera), SIZE, 24);

    let mut watched = self::renderer();
    set(&mut scene, camera, with(noisy));
    (0..9).for_each(|_| _ = watched.draw(&mut scene, SIZE).unwrap());
    assert!(watched.stats().unwrap().passes.iter().any(|it| it.name == "trace"));
    assert!(watched.capture_linear(&mut scene, SIZE).unwrap() == whole);
    watched.draw(&mut scene, SIZE).unwrap();
    assert!(watched.stats().unwrap().passes.iter().all(|it| it.name != "trace"));

    let changes: [&dyn Fn(&mut Scene); 4] = [
        &|scene| edit(scene, spot, |it: &mut Light| it.intensity *= 0.5),
        &|scene| edit(scene, camera, |it: &mut Transform| it.translation.x = 0.2),
        &|scene| scene.environment().ambient = Vec3::X,
        &|scene| set(scene, camera, with(noisy.with(|it| it.seed = 1))),
    ];
    let mut last = whole;
    for change in changes {
        change(&mut scene);
        let got = watched.capture_linear(&mut scene, SIZE).unwrap();
        assert!(got != last && relative_error(&got, &renderer.capture_linear(&mut scene, SIZE).unwrap()) < 0.002);
        last = got;
    }
}

#[test]
fn the_denoiser_halves_the_error_and_keeps_the_light() {
    let (mut renderer, mut scene) = (renderer(), Scene::new());
    cornell::add_box(&mut scene);
    wall(&mut scene, Vec3::Y * 1.9, Vec3::Y, 0.6, diffuse(Vec3::ZERO).with_emissive([40.0; 3]));
    let camera = scene.spawn((Transform::at(0.0, 0.7, 2.8), Camera::perspective(0.5)));
    let [truth, noisy] = [768, 8].map(|samples| traced(&mut renderer, (&mut scene, camera), [48; 2], samples));
    set(&mut scene, camera, Effects::NONE.with(|it| it.tracing = Some(Tracing::new(8))));
    let smooth = renderer.capture_linear(&mut scene, [48; 2]).unwrap();
    let errors = [&noisy, &smooth].map(|it| relative_error(it, &truth));
    assert!(errors[1] < 0.5 * errors[0], "{errors:?}");
    assert_ratio(mean_luminance(&smooth), mean_luminance(&noisy), 0.02);
}

#[test]
fn degenerate_and_repeated_triangles_and_an_empty_scene_give_no_nan() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    scene.environment().ambient = Vec3::ONE;
    assert_eq!(mean_luminance(&traced(&mut renderer, (&mut scene, camera), [8; 2], 2)), 0.0);
    let points = vec![vec3(-9.0, -9.0, 0.0), vec3(9.0, -9.0, 0.0), vec3(0.0, 9.0, 0.0), Vec3::NAN, Vec3::splat(1e30)];
    let indices = [[0, 1, 2].repeat(3000), vec![0, 0, 0, 0, 1, 1, 0, 1, 3, 0, 1, 4]].concat();
    let mesh = Handle::new(Mesh::new(points, indices).unwrap());
    for scale in [Vec3::ONE, Vec3::ZERO, vec3(1.0, 0.0, 1.0), Vec3::NAN] {
        scene.spawn((
            Transform::IDENTITY.with_scale(scale),
            MeshInstance::new(&mesh, diffuse([0.5; 3]).with_emissive([0.25; 3])),
        ));
    }
    assert_ratio(mean_luminance(&traced(&mut renderer, (&mut scene, camera), [8; 2], 2)), 0.75, 0.01);
}

#[cfg(feature = "shaders")]
#[test]
fn it_runs_the_shaders_of_users() {
    let (mut renderer, (mut scene, camera)) = (renderer(), sunlit_stage());
    let shader = Shader::default()
        .with_code("s.glsl", "void surface(inout Surface it, Point at) { it.base_color = vec3(at.uv, 0.0); }");
    wall(&mut scene, Vec3::ZERO, Vec3::Z, 9.0, matte().with(|it| it.custom = Some(ShaderInstance::new(shader))));
    let got = traced(&mut renderer, (&mut scene, camera), [32; 2], 4);
    assert!(
        got.pixel(9, 9)[2] == 0.0
            && relative_error(&got, &renderer.capture_linear(&mut scene, [32; 2]).unwrap()) < 0.01
    );
}

/// The choice among them is then in proportion to what each gives, so no sample differs from another.
#[test]
fn one_sample_is_enough_for_a_matt_floor_under_eighty_lamps() {
    let (mut renderer, mut scene, mut rng) = (renderer(), Scene::new(), fastrand::Rng::with_seed(3));
    floor(&mut scene, 30.0);
    let camera = scene.spawn(overhead(Vec3::Y * 9.0, 4.0));
    for index in 0..80 {
        let place =
            Transform::from_translation(within(&mut rng, vec3(6.0, 1.0, 6.0)) + Vec3::Y * 2.5).looking_at(Vec3::ZERO);
        scene.spawn((
            place,
            if index % 2 == 0 { Light::point(1.0) } else { Light::spot(3.0, 0.0, 0.5) }.with_range(7.0),
        ));
    }
    let error = relative_error(
        &traced(&mut renderer, (&mut scene, camera), SIZE, 1),
        &renderer.capture_linear(&mut scene, SIZE).unwrap(),
    );
    assert!(error < 0.02, "{error}");
}
