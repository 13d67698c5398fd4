//! Water: its optics against closed forms, its waves, its fog and its memory.

use scoria::prelude::*;

use super::terrain::{flat, rough};
use crate::support::*;

/// Flat, clear and without foam.
fn still() -> Water {
    Water::default().with(|it| {
        (it.wave_height, it.foam, it.roughness, it.color, it.absorption) = (0.0, 0.0, 0.0, Vec3::ZERO, Vec3::ZERO)
    })
}

fn bed(scene: &mut Scene, depth: f32, material: Material) {
    scene.spawn((Transform::at(0.0, -depth, 0.0), MeshInstance::new(Mesh::plane(Vec2::splat(4000.0)), material)));
}

/// The middle pixel, seen from this angle off the vertical.
fn seen(scene: &mut Scene, camera: Entity, degrees: f32) -> Vec3 {
    set(
        scene,
        camera,
        Transform::from_translation((Vec3::Y * 20.0).rotate_x(degrees.to_radians())).looking_at(Vec3::ZERO),
    );
    rgb(&renderer().capture_linear(scene, [33, 33]).unwrap(), 16, 16)
}

#[test]
fn it_reflects_the_sky_by_fresnel_and_passes_the_rest() {
    let (mut scene, camera) = stage();
    scene.spawn((still(),));
    bed(&mut scene, 2.0, unlit(Vec3::Y));
    scene.environment().ambient = Vec3::X;
    for degrees in [0f32, 50.0, 70.0, 80.0] {
        let schlick = 0.0204 + 0.9796 * (1.0 - degrees.to_radians().cos()).powi(5);
        assert_near(seen(&mut scene, camera, degrees), vec3(schlick, 1.0 - schlick, 0.0), 0.002 + 0.04 * schlick);
    }
}

#[test]
fn its_colour_follows_its_depth_from_above_and_below() {
    let absorption = vec3(0.5, 0.1, 0.02);
    for depth in [0.5, 3.0, 400.0] {
        let (mut scene, camera) = stage();
        let water = scene.spawn((still().with(|it| it.absorption = absorption),));
        bed(&mut scene, depth, unlit(Vec3::ONE));
        let through = (-2.0 * depth * absorption).exp();
        assert_near(seen(&mut scene, camera, 0.0), through * 0.98, 0.004);
        set(&mut scene, water, Transform::at(0.0, 21.0, 0.0));
        assert_near(seen(&mut scene, camera, 0.0), (-(2.0 * depth + 41.0) * absorption).exp(), 0.01);

        set(&mut scene, water, Transform::IDENTITY);
        edit(&mut scene, water, |it: &mut Water| it.color = Vec3::splat(0.2));
        scene.environment().ambient = Vec3::ONE;
        assert_near(seen(&mut scene, camera, 0.0), (through + 0.2 * (1.0 - through)) * 0.98 + 0.02, 0.005);
    }
}

#[test]
fn it_mirrors_what_is_on_screen_and_bends_what_is_under_it() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let (eye, size) = (Transform::at(0.0, 1.0, 12.0).looking_at(Vec3::ZERO), [160, 120]);
    set(&mut scene, camera, eye);
    let water = scene.spawn((still(),));
    scene.spawn((Transform::at(1.0, 2.0, 0.0), MeshInstance::new(Mesh::cuboid(Vec3::ONE), unlit(Vec3::X))));
    let picture = renderer.capture_linear(&mut scene, size).unwrap();
    let at = |point: Vec3| Camera::default().world_to_screen(&eye.to_affine(), size, point).unwrap().as_uvec2();
    let red = |point: Vec3| rgb(&picture, at(point).x, at(point).y).x;
    let schlick = 0.02 + 0.98 * (1.0 - 3.0 / 11.5f32.hypot(3.0)).powi(5);
    assert!(
        (red(vec3(1.0, -2.0, 0.5)) - schlick).abs() < 0.03
            && red(vec3(-1.0, -2.0, 0.5)) + red(vec3(1.0, -1.0, 0.5)) == 0.0
    );

    let mut map = stripes(&[[255; 3], [0; 3]]);
    map.transform = scoria::glam::Affine2::from_scale(Vec2::splat(4000.0));
    bed(&mut scene, 3.0, unlit(Vec3::ONE).with_map(MapKind::BaseColor, map));
    set(&mut scene, camera, Transform::at(0.0, 9.0, 1.0).looking_at(Vec3::ZERO));
    let calm = renderer.capture(&mut scene, size).unwrap();
    edit(&mut scene, water, |it: &mut Water| it.wave_height = 0.5);
    assert!(differing(renderer.capture(&mut scene, size).unwrap().pixels(), calm.pixels(), 100) > 1000);
}

#[test]
fn the_host_knows_the_height_of_the_drawn_waves_far_away_and_late() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let (sea, middle) = (
        still().with(|it| (it.wave_height, it.absorption, it.heading) = (1.5, Vec3::splat(0.1), 1.0)),
        vec3(9000.0, 0.0, -7000.0),
    );
    scene.spawn((sea.clone(), Transform::from_translation(middle)));
    scene.spawn((
        Transform::from_translation(middle - Vec3::Y * 3.0),
        MeshInstance::new(Mesh::plane(Vec2::splat(99.0)), unlit(Vec3::ONE)),
    ));
    let (eye, lens) = overhead(middle + Vec3::Y * 20.0, 32.0);
    set(&mut scene, camera, eye);
    set(&mut scene, camera, lens);
    for time in [0.0, 1.3, 900_000.0] {
        scene.time().elapsed = time;
        let (picture, mut range) = (renderer.capture_linear(&mut scene, [128; 2]).unwrap(), Vec2::ZERO);
        // The light that is left tells the depth.
        for (x, y) in (0..128 * 128).map(|it| (it % 128, it / 128)) {
            let drawn = (rgb(&picture, x, y).x / 0.98).ln() / -0.2 - 3.0;
            let wanted = sea.height(vec2(middle.x, middle.z) + (vec2(x as f32, y as f32) - 63.5) / 4.0, time);
            assert!((drawn - wanted).abs() < 0.06, "{drawn} is not {wanted} at {x} {y}");
            range = vec2(range.x.min(wanted), range.y.max(wanted));
        }
        assert!((1.0..2.2).contains(&(range.y - range.x)), "{range}");
    }
}

#[test]
fn lights_glint_on_it_as_on_a_mesh_and_a_lake_ends_at_its_rim() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    set(&mut scene, camera, Transform::at(0.0, 3.0, 9.0).looking_at(Vec3::ZERO));
    scene.spawn((Transform::at(0.0, 0.4, -1.0).looking_at(Vec3::ZERO), Light::sun(1.0)));
    (0..40).for_each(|it| {
        _ = scene.spawn((
            Transform::at(it as f32 / 4.0 - 5.0, 0.6, (it % 7) as f32 - 4.0),
            Light::point(3.0).with_range(3.0),
        ))
    });
    let (size, color, place) =
        (vec2(9.0, 5.0), vec3(0.1, 0.2, 0.3), Transform::at(1.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(0.5)));
    let lake = scene.spawn((
        place,
        still().with(|it| (it.size, it.color, it.absorption, it.roughness) = (size, color, Vec3::ONE, 0.3)),
    ));
    let got = renderer.capture(&mut scene, [160, 120]).unwrap();
    scene.despawn(lake);
    scene.spawn((
        place,
        MeshInstance::new(Mesh::plane(size), Material::new(color).with_roughness(0.3).with(|it| it.ior = 1.333)),
    ));
    assert_alike(&got, &renderer.capture(&mut scene, [160, 120]).unwrap(), 2, 4);
}

#[test]
fn foam_lies_along_the_shore_alone() {
    let mut scene = Scene::new();
    scene.spawn(overhead(Vec3::Y * 30.0, 16.0));
    scene.environment().ambient = Vec3::ONE;
    let beach = Terrain::new(HeightMap::from_fn([33, 33], |at| 0.2 * (16.0 - at.x)).unwrap(), 1.0, 1.0);
    scene.spawn((
        beach.with_layers([TerrainLayer::new(matte().with(|it| it.base_color = Vec3::ZERO), 1.0)], SplatMap::default()),
    ));
    scene.spawn((still().with(|it| it.foam = 0.6),));
    let picture = renderer().capture_linear(&mut scene, [160; 2]).unwrap();
    let mean = |x: u32| (0..160).map(|y| rgb(&picture, x, y).x).sum::<f32>() / 160.0;
    assert!(
        mean(78) == 0.0 && mean(80) < 0.5 * mean(83) && mean(83) > 0.3 && mean(111) < 0.025,
        "{:?}",
        [78, 80, 83, 111].map(mean)
    );
}

#[test]
fn terrain_and_water_take_fog_as_a_mesh_does() {
    let ((mut scene, camera), mut renderer) = (sunlit_stage(), renderer());
    set(&mut scene, camera, Transform::at(0.0, 12.0, 40.0).looking_at(Vec3::ZERO));
    scene.environment().ambient = Vec3::splat(0.2);
    let mut picture = |scene: &mut Scene, entities: &[Entity]| {
        scene.environment().fog = None;
        let clear = renderer.capture(scene, SIZE).unwrap();
        scene.environment().fog = Some(Fog::new([0.9, 0.5, 0.2], 0.03).with_height(0.0, 0.1));
        let foggy = renderer.capture(scene, SIZE).unwrap();
        assert!(differing(clear.pixels(), foggy.pixels(), 30) > 5000);
        entities.iter().for_each(|&it| _ = scene.despawn(it));
        foggy
    };
    let mut plane = |scene: &mut Scene, material: Material| {
        let it = scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(400.0)), material),));
        picture(scene, &[it])
    };
    let (material, color) = (Material::new([0.1, 0.5, 0.2]), vec3(0.0, 0.1, 0.3));
    let watery = Material::new(color).with_roughness(0.0).with(|it| it.ior = 1.333);
    let wanted = [
        plane(&mut scene, material.clone()),
        plane(&mut scene, watery.clone()),
        plane(&mut scene, watery.with(|it| it.base_color = Vec3::ZERO)),
    ];

    let land =
        scene.spawn((flat([41, 41], 10.0).with_layers([TerrainLayer::new(material, 1.0)], SplatMap::default()),));
    assert_alike(&picture(&mut scene, &[land]), &wanted[0], 1, 2);
    let lake = still().with(|it| it.size = Vec2::splat(400.0));
    let deep = scene.spawn((lake.clone().with(|it| (it.color, it.absorption) = (color, Vec3::ONE)),));
    assert_alike(&picture(&mut scene, &[deep]), &wanted[1], 1, 2);
    // What shows through is not fogged a second time.
    let all = [
        scene.spawn((lake,)),
        scene.spawn((
            Transform::at(0.0, -3.0, 0.0),
            MeshInstance::new(Mesh::plane(Vec2::splat(400.0)), unlit(Vec3::ZERO)),
        )),
    ];
    let got = picture(&mut scene, &all);
    assert_eq!(differing(&got.pixels()[96 * 26..], &wanted[2].pixels()[96 * 26..], 2), 0);
}

#[test]
fn adding_water_and_terrain_again_and_again_leaves_gpu_memory_flat() {
    let ((mut scene, _), mut renderer) = (sunlit_stage(), renderer());
    let empty = memory_when_settled(&mut renderer, &mut scene);
    let mut land = scene.spawn((rough([200, 200]),));
    let held: Vec<(u64, usize)> = (0..20)
        .map(|round| {
            if round % 4 == 3 {
                scene.despawn(land);
                land = scene.spawn((rough([200, 200]),));
            }
            set(&mut scene, land, Water::default());
            let held = (memory_when_settled(&mut renderer, &mut scene), renderer.stats().unwrap().gpu_objects);
            scene.world.entry(land).unwrap().remove_component::<Water>();
            renderer.draw(&mut scene, [8, 8]).unwrap();
            held
        })
        .collect();
    assert!(held.iter().all(|it| it.0 <= held[0].0 + held[0].0 / 20 && it.1 <= held[3].1), "{held:?}");
    scene.despawn(land);
    assert_eq!(memory_when_settled(&mut renderer, &mut scene), empty);
}

#[test]
fn what_is_blended_or_glass_shows_under_it_as_an_opaque_thing_at_that_depth_does() {
    let absorption = vec3(0.5, 0.1, 0.02);
    // From above, and from within.
    for level in [0.0, 22.0] {
        let shown = |sheet: Option<Material>| {
            let (mut scene, camera) = stage();
            scene.environment().ambient = Vec3::splat(0.5);
            scene.spawn((
                Transform::at(0.0, level, 0.0),
                still().with(|it| (it.absorption, it.color) = (absorption, Vec3::splat(0.2))),
            ));
            bed(&mut scene, 4.0, unlit(Vec3::Y));
            sheet.into_iter().for_each(|it| bed(&mut scene, 1.0, it));
            seen(&mut scene, camera, 0.0)
        };
        let (bare, [solid, black]) = (shown(None), [Vec3::ONE, Vec3::ZERO].map(|it| shown(Some(unlit(it)))));
        assert!(solid.distance(bare) > 0.1);
        assert_near(shown(Some(unlit(Vec3::ONE).with(|it| it.alpha = 0.6))), bare.lerp(solid, 0.6), 0.005);
        let tinted = crate::lighting::transparency::glass(Vec3::splat(0.5)).with(|it| it.specular = 0.0);
        assert_near(shown(Some(tinted)), bare.lerp(black, 0.5), 0.005);
    }
}
