//! Ambient occlusion, reflections, fog, bloom, exposure, grading and lighting at vertices.

use std::f32::consts::PI;

use scoria::prelude::*;

use crate::support::*;

fn screen_of(scene: &Scene, size: [u32; 2], point: Vec3) -> [u32; 2] {
    let (camera, placed, _) = scene.active_camera().unwrap();
    camera.world_to_screen(&placed, size, point).unwrap().as_uvec2().into()
}

#[test]
fn ambient_occlusion_leaves_a_plane_open_matches_a_corner_and_spares_direct_light() {
    let ((mut scene, camera), mut renderer, size) = (stage(), renderer(), [320, 240]);
    set(&mut scene, camera, Transform::at(0.5, 3.0, 3.0).looking_at(Vec3::ZERO));
    set(&mut scene, camera, Effects::NONE.with(|it| it.occlusion_radius = 1.0));
    scene.environment().ambient = Vec3::splat(1.25);
    floor(&mut scene, 400.0);
    let open = renderer.capture_linear(&mut scene, size).unwrap();
    assert!(open.pixels().iter().all(|it| (it[0] - 1.0).abs() < 0.02));

    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(400.0)), matte())));
    let corner = renderer.capture_linear(&mut scene, size).unwrap();
    for distance in [0.05f32, 0.15, 0.3, 0.5, 0.7, 1.2] {
        // The wall hides a segment of the unit disc. The search fades out around 0.9 of its radius.
        let chord = (distance / 0.9).min(1.0);
        let wanted = 1.0 - (chord.acos() - chord * (1.0 - chord * chord).sqrt()) / PI;
        for point in [vec3(0.0, 0.0, distance), vec3(0.7, distance, 0.0)] {
            let [x, y] = screen_of(&scene, size, point);
            println!("{point}: {} for {wanted}", corner.pixel(x, y)[0]);
            assert!((corner.pixel(x, y)[0] / wanted - 1.0).abs() < 0.15);
        }
    }

    scene.environment().ambient = Vec3::ZERO;
    scene.spawn((Transform::at(0.0, 1.0, 1.0).looking_at(Vec3::ZERO), Light::sun(2.0)));
    let with = renderer.capture(&mut scene, size).unwrap();
    set(&mut scene, camera, Effects::NONE);
    assert_alike(&with, &renderer.capture(&mut scene, size).unwrap(), 0, 0);
}

#[test]
fn a_mirror_shows_what_is_on_screen_and_else_the_surroundings() {
    for lens in [Camera::default(), Camera::orthographic(5.0)] {
        let ((mut scene, camera), mut renderer, size) = (stage(), renderer(), [200, 150]);
        set(&mut scene, camera, Transform::at(0.0, 2.0, 5.0).looking_at(Vec3::ZERO));
        set(&mut scene, camera, lens);
        set(&mut scene, camera, Effects::NONE.with(|it| it.reflections = true));
        scene.environment().ambient = Vec3::Z;
        scene.spawn((MeshInstance::new(
            Mesh::plane(Vec2::splat(40.0)),
            Material::new(Vec3::ONE).with_metallic(1.0).with_roughness(0.0),
        ),));
        for (height, color) in [(0.5, Vec3::X), (1.2, Vec3::Y)] {
            scene.spawn((
                Transform::at(0.5, height, 0.0),
                MeshInstance::new(Mesh::cuboid(vec3(1.0, 0.6, 0.1)), unlit(color)),
            ));
        }
        let picture = renderer.capture_linear(&mut scene, size).unwrap();
        for (image, color) in
            [([0.5, -0.5], Vec3::X), ([0.5, -1.2], Vec3::Y), ([-0.3, -0.5], Vec3::Z), ([0.5, -1.8], Vec3::Z)]
        {
            let [x, y] = screen_of(&scene, size, vec3(image[0], image[1], 0.05));
            assert_near(rgb(&picture, x, y), color, 0.03);
        }
    }
}

#[test]
fn fog_matches_a_sum_along_the_ray() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let mut fog = Fog::new(Vec3::X, 0.3).with_height(-1.0, 0.7);
    fog.start = 1.5;
    scene.environment().fog = Some(fog);
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(40.0)), unlit(Vec3::Y))));
    for lens in [Camera::default(), Camera::orthographic(4.0)] {
        set(&mut scene, camera, lens);
        let picture = renderer.capture_linear(&mut scene, SIZE).unwrap();
        for (x, y) in [(48, 32), (3, 2), (80, 60)] {
            let (start, way) =
                lens.screen_to_ray(&scene.active_camera().unwrap().1, SIZE, vec2(x as f32, y as f32) + 0.5);
            let step = (-start.z / way.z - 1.5) / 1000.0;
            let depth: f32 = (0..1000)
                .map(|it| 0.3 * (-0.7 * (start.y + way.y * (1.5 + step * (it as f32 + 0.5)) + 1.0)).exp() * step)
                .sum();
            assert_near(rgb(&picture, x, y), Vec3::X.lerp(Vec3::Y, (-depth).exp()), 3e-3);
        }
    }
}

#[test]
fn bloom_spreads_light_and_makes_none() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    scene.spawn((MeshInstance::new(Mesh::sphere(0.2), glowing(Vec3::splat(50.0))),));
    let [plain, spread] = [0.0, 0.3].map(|bloom| {
        set(&mut scene, camera, Effects::NONE.with(|it| it.bloom = bloom));
        renderer.capture_linear(&mut scene, [128, 128]).unwrap()
    });
    let [before, after] = [&plain, &spread].map(|it| it.pixels().iter().map(|it| it[0]).sum::<f32>());
    assert!((after / before - 1.0).abs() < 0.02, "{before} and {after}");
    let falling: Vec<f32> = (72..100).map(|x| spread.pixel(x, 64)[0]).collect();
    assert!(plain.pixel(72, 64)[0] == 0.0 && falling[16] > 0.01 && falling.is_sorted_by(|a, b| a >= b), "{falling:?}");
}

#[test]
fn automatic_exposure_starts_right_and_adapts_alike_at_any_frame_rate() {
    let after_a_second = |frames: u32| {
        let ((mut scene, camera), mut renderer, wall) = (stage(), renderer(), Handle::new(glowing(Vec3::splat(20.0))));
        set(&mut scene, camera, Effects::NONE.with(|it| it.auto_exposure = Some(1.0)));
        scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(3.0)), &wall)));
        let mut shown = |scene: &mut Scene| renderer.capture_linear(scene, SIZE).unwrap().pixel(48, 32)[0];
        assert!((shown(&mut scene) / 0.3).log2().abs() < 0.15);
        wall.edit(|it| it.emissive /= 256.0);
        (0..frames).fold(0.0, |_, _| {
            pass(&mut scene, 1.0 / f64::from(frames));
            shown(&mut scene)
        })
    };
    for frames in [2, 20] {
        assert!(((after_a_second(frames) / 0.3).log2() + 8.0 / 1f32.exp()).abs() < 0.15);
    }
}

#[test]
fn a_lookup_table_regrades_the_picture() {
    let ((mut scene, camera), mut renderer) = (sunlit_stage(), renderer());
    scene.spawn((MeshInstance::new(Mesh::sphere(2.0), Material::new([0.9, 0.4, 0.1])),));
    let plain = renderer.capture(&mut scene, SIZE).unwrap();
    let texel = |at: u32| [at % 256 / 16, at % 16, at / 256, 15].map(|it| 17 * it as u8);
    let table = Texture::new([256, 16], Encoding::Srgb, (0..4096).flat_map(texel).collect()).unwrap();
    set(&mut scene, camera, Effects::NONE.with(|it| it.grading = Some(table.into())));
    let wanted: Vec<[u8; 4]> = plain.pixels().iter().map(|&[r, g, b, a]| [b, r, g, a]).collect();
    assert_eq!(differing(renderer.capture(&mut scene, SIZE).unwrap().pixels(), &wanted, 3), 0);
}

/// Invariant 25.
#[test]
fn fine_meshes_lit_at_their_vertices_look_as_they_do_lit_at_pixels() {
    let ((mut scene, camera), mut rng) = (stage(), fastrand::Rng::with_seed(9));
    let positions = (0..61 * 61).map(|it| vec3((it % 61) as f32 - 30.0, (it / 61) as f32 - 30.0, 0.0) * 0.1).collect();
    let indices =
        (0..60 * 61).filter(|it| it % 61 < 60).flat_map(|it| [it, it + 1, it + 61, it + 1, it + 62, it + 61]).collect();
    let material = Handle::new(matte().with(|it| it.double_sided = true));
    let grid = MeshInstance::new(
        Mesh::new(positions, indices).unwrap().with_normals(vec![Vec3::Z; 61 * 61]).unwrap(),
        &material,
    );
    scene.spawn((Transform::at(-3.0, 0.0, 0.0), grid.clone()));
    scene.spawn((Transform::at(3.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(PI)), grid));
    let light = |_| {
        (
            Transform::from_translation(within(&mut rng, vec3(7.0, 4.0, 0.0)) + Vec3::Z * 0.8),
            Light::point(0.3).with_range(1.6),
        )
    };
    scene.world.extend((0..120).map(light));
    let (mut renderer, size) = (renderer(), [330, 140]);
    let at_pixels = renderer.capture(&mut scene, size).unwrap();
    material.edit(|it| it.vertex_lit = true);
    let at_vertices = renderer.capture(&mut scene, size).unwrap();
    assert!(differing(at_vertices.pixels(), at_pixels.pixels(), 0) > 1000);
    assert_alike(&at_vertices, &at_pixels, 8, 40);

    // From close by, most vertices and their lights lie outside the picture.
    set(&mut scene, camera, Transform::at(-1.0, 0.0, 0.15));
    let binned = renderer.capture(&mut scene, size).unwrap();
    renderer.settings.binning = false;
    assert_alike(&binned, &renderer.capture(&mut scene, size).unwrap(), 1, 0);
}

/// Invariant 26.
#[test]
fn the_heat_map_counts_the_lights_that_shading_visits_and_takes_no_more_memory() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(40.0)), matte())));
    for (x, count) in [(-2.0, 3), (2.0, 15)] {
        scene.world.extend((0..count).map(|_| (Transform::at(x, 0.0, 0.3), Light::point(1.0).with_range(0.9))));
    }
    let lit = renderer.capture_linear(&mut scene, SIZE).unwrap();
    renderer.settings.debug_view = DebugView::LightHeat;
    let heat = renderer.capture_linear(&mut scene, SIZE).unwrap();
    for (x, y) in (0..96).flat_map(|x| (0..64).map(move |y| (x, y))).filter(|&(x, y)| lit.pixel(x, y)[0] > 0.0) {
        assert_near(rgb(&heat, x, y), if x < 48 { Vec3::Z } else { Vec3::Y }, 1e-3);
    }
    assert_eq!(rgb(&heat, 48, 32), Vec3::ZERO);
    assert_eq!(memory_when_settled(&mut renderer, &mut scene), memory_when_settled(&mut renderer, &mut scene));
}

/// From 720 rows on, the search is made at half size.
#[test]
fn occlusion_at_half_size_looks_like_that_at_full_size() {
    let mut renderer = renderer();
    let [full, half] = [718, 720].map(|rows| {
        let (mut scene, effects) = (Scene::new(), Effects::NONE.with(|it| it.occlusion_radius = 0.5));
        scene.environment().ambient = Vec3::ONE;
        scene.spawn((
            Transform::at(3.0, 4.0, 5.0).looking_at(Vec3::ZERO),
            Camera::orthographic(rows as f32 / 120.0),
            effects,
        ));
        floor(&mut scene, 40.0);
        (-3..3).for_each(|z| {
            _ = scene.spawn((
                Transform::at(0.0, 0.4, z as f32 * 1.2),
                MeshInstance::new(Mesh::cuboid(Vec3::splat(0.8)), matte()),
            ))
        });
        let picture = renderer.capture_linear(&mut scene, [200, rows]).unwrap();
        picture.pixels()[(rows as usize - 718) * 100..][..718 * 200].iter().map(luminance).collect::<Vec<f32>>()
    });
    let (darkening, error): (f32, f32) =
        (full.iter().map(|it| 0.8 - it).sum(), full.iter().zip(&half).map(|(a, b)| (a - b).abs()).sum());
    assert!(darkening > 1000.0 && error < 0.15 * darkening && full != half, "{error} of {darkening}");
}
