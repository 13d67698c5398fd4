//! Area lights, against closed forms and the path tracer.

use std::f32::consts::PI;

use scoria::Picture;
use scoria::prelude::*;

use crate::support::*;

const SMALL: [u32; 2] = [64, 48];

fn lights() -> [Light; 3] {
    [Light::sphere(6.0, 0.4), Light::tube(6.0, 2.0, 0.05), Light::rectangle(6.0, 1.6, 0.7)]
}

/// Over blocks of 2×2 pixels, which halves the noise of both.
fn error(got: &Picture<f32>, wanted: &Picture<f32>) -> f32 {
    let block = |it: &Picture<f32>, at: u32| -> f32 {
        (0..4).map(|part| luminance(&it.pixel(at % 32 * 2 + part % 2, at / 32 * 2 + part / 2))).sum()
    };
    (0..32 * 24).map(|at| (block(got, at) - block(wanted, at)).abs()).sum::<f32>()
        / (0..32 * 24).map(|at| block(wanted, at)).sum::<f32>()
}

#[test]
fn the_floor_under_each_gets_its_closed_form() {
    let (mut renderer, height) = (renderer(), 0.6f32);
    let side = |own: f32, other: f32| own / own.hypot(height) * (other / own.hypot(height)).atan();
    let tube = 6.0 / 2.0 * (1.0 / (1.0 + height * height) + (1.0 / height).atan() / height);
    let panel = 6.0 / (1.6 * 0.7) * 2.0 * (side(0.8, 0.35) + side(0.35, 0.8));
    for (light, lux) in lights().into_iter().zip([6.0 / (height * height), tube, panel]) {
        let mut scene = Scene::new();
        floor(&mut scene, 9.0);
        let camera = scene.spawn(overhead(Vec3::Y * 3.0, 0.01));
        scene.spawn((overhead(Vec3::Y * height, 1.0).0, light));
        let drawn = renderer.capture_linear(&mut scene, [4, 4]).unwrap();
        for got in [drawn, traced(&mut renderer, (&mut scene, camera), [4, 4], 1024)] {
            let ratio = mean_luminance(&got) / (0.8 * lux / PI);
            assert!((ratio - 1.0).abs() < 0.025, "{light:?}: {ratio}");
        }
    }
}

#[test]
fn highlights_match_the_path_tracers() {
    let metal = |roughness: f32| Material::new([0.9, 0.8, 0.6]).with_metallic(1.0).with_roughness(roughness);
    let materials = [
        metal(0.05),
        metal(0.25),
        metal(0.5),
        metal(0.9),
        Material::new(Vec3::splat(0.1)).with_roughness(0.3),
        metal(0.3).with(|it| it.anisotropy = 0.7),
        Material::new([0.2, 0.0, 0.0]).with(|it| (it.clearcoat, it.clearcoat_roughness) = (1.0, 0.15)),
    ];
    let (mut renderer, mut worst) = (renderer(), 0f32);
    for (light, (index, material)) in
        lights().into_iter().flat_map(|it| materials.iter().enumerate().map(move |m| (it, m)))
    {
        let mut scene = Scene::new();
        scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(20.0)), material.clone()),));
        let eye = Transform::at(0.3, [2.0, 0.7][index % 2], 3.0).looking_at(Vec3::ZERO);
        let camera = scene.spawn((eye, Camera::default()));
        // The rectangle reaches below the floor in every other picture.
        let place = Transform::at(0.0, [1.0, 0.45][index % 2], -1.3).looking_at(vec3(0.5, 0.0, 1.0));
        scene.spawn((place.with_rotation(place.rotation * Quat::from_rotation_z(0.3)), light));
        let got = rasterised(&mut renderer, (&mut scene, camera), [256, 192]);
        let wanted = traced(&mut renderer, (&mut scene, camera), SMALL, 256);
        let shrunk = |x: u32, y: u32| {
            (0..16).map(|it| luminance(&got.pixel(4 * x + it % 4, 4 * y + it / 4))).sum::<f32>() / 16.0
        };
        let errors: f32 =
            (0..64 * 48).map(|at| (shrunk(at % 64, at / 64) - luminance(&wanted.pixel(at % 64, at / 64))).abs()).sum();
        let error = errors / (mean_luminance(&wanted) * 64.0 * 48.0);
        println!("{:?}, material {index}: {:.1}%", light.kind, 100.0 * error);
        worst = worst.max(error);
    }
    assert!(worst < 0.05, "{worst}");
}

#[test]
fn a_leaf_lets_their_light_through() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let leaf = matte().with(|it| (it.diffuse_transmission, it.double_sided) = (0.6, true));
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), leaf)));
    scene.spawn((Transform::at(0.5, 0.0, -0.6).looking_at(Vec3::ZERO), Light::rectangle(3.0, 1.0, 2.0)));
    let got = rasterised(&mut renderer, (&mut scene, camera), SMALL);
    assert!(error(&got, &traced(&mut renderer, (&mut scene, camera), SMALL, 256)) < 0.03);
}

#[test]
fn penumbras_match_the_path_tracers() {
    let mut renderer = renderer();
    for light in lights() {
        let mut scene = Scene::new();
        floor(&mut scene, 12.0);
        let black = Material::new(Vec3::ZERO).with(|it| it.specular = 0.0);
        for (place, size) in [(vec3(-0.6, 1.0, 0.0), vec3(1.0, 0.02, 1.0)), (vec3(1.0, 0.5, 0.3), vec3(0.4, 1.0, 0.4))]
        {
            scene.spawn((Transform::from_translation(place), MeshInstance::new(Mesh::cuboid(size), black.clone())));
        }
        scene.spawn((Transform::at(0.2, 0.3, 1.2), MeshInstance::new(Mesh::sphere(0.3), black)));
        let camera =
            scene.spawn((Transform::at(0.0, 3.0, 3.5).looking_at(vec3(0.0, 0.0, 0.6)), Camera::perspective(0.7)));
        let lamp = scene.spawn((Transform::at(0.0, 2.4, -1.0).looking_at(Vec3::ZERO), light.with_shadows()));
        let wanted = traced(&mut renderer, (&mut scene, camera), SMALL, 256);
        let soft = error(&rasterised(&mut renderer, (&mut scene, camera), SMALL), &wanted);
        set(&mut scene, lamp, light);
        let none = error(&rasterised(&mut renderer, (&mut scene, camera), SMALL), &wanted);
        println!("{:?}: {:.1}%, and {:.1}% without shadows", light.kind, 100.0 * soft, 100.0 * none);
        assert!(soft < 0.05 && none > 5.0 * soft, "{light:?}: {soft}, {none}");
    }
}

#[test]
fn their_light_bounces_live() {
    let (mut renderer, mut scene) = (renderer(), Scene::new());
    crate::cornell::add_box(&mut scene);
    let camera = scene.spawn(crate::cornell::front_view());
    scene.spawn((
        Transform::at(0.0, 1.7, 0.3).looking_at(vec3(-1.0, 0.0, 0.0)),
        Light::rectangle(3.0, 0.6, 0.3).with_shadows(),
    ));
    let wanted = traced(&mut renderer, (&mut scene, camera), SMALL, 128);
    set(&mut scene, camera, Effects::NONE.with(|it| it.live_gi = true));
    (0..48).for_each(|_| _ = renderer.draw(&mut scene, SMALL).unwrap());
    let error = error(&renderer.capture_linear(&mut scene, SMALL).unwrap(), &wanted);
    assert!(error < 0.12, "{error}");
}

#[test]
fn one_of_no_size_is_a_point_light() {
    let ((mut scene, _), mut renderer) = (stage(), renderer());
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), Material::default())));
    let lamp = scene.spawn((Transform::at(1.0, 0.5, 2.0), Light::point(5.0)));
    let wanted = renderer.capture_linear(&mut scene, SMALL).unwrap();
    for radius in [0.01, 0.0, -1.0, f32::NAN] {
        set(&mut scene, lamp, Light::sphere(5.0, radius));
        let error = relative_error(&renderer.capture_linear(&mut scene, SMALL).unwrap(), &wanted);
        assert!(error < 0.01, "{radius}: {error}");
    }
}

#[test]
fn what_is_close_to_one_neither_puts_it_out_nor_lets_it_through_a_wall() {
    let mut renderer = renderer();
    let cases = [
        (Light::tube(6.0, 3.0, 0.02), Vec3::ZERO, Vec3::splat(0.06)),
        (Light::tube(6.0, 3.0, 0.02), Vec3::ZERO, vec3(0.1, 1.0, 0.1)),
        (Light::rectangle(6.0, 2.0, 1.0), Vec3::NEG_Y * 0.3, Vec3::splat(0.3)),
        (Light::sphere(6.0, 0.3), Vec3::NEG_Y * 0.45, vec3(0.5, 0.02, 0.15)),
    ];
    for (light, offset, size) in cases {
        let (mut scene, place) = (Scene::new(), overhead(Vec3::Y * 3.0, 1.0).0);
        floor(&mut scene, 12.0);
        scene.spawn((place, light.with_shadows()));
        scene.spawn((
            Transform::from_translation(place.translation + offset),
            MeshInstance::new(Mesh::cuboid(size), matte()),
        ));
        scene.spawn((Transform::at(0.0, 0.6, 0.0), MeshInstance::new(Mesh::cuboid(vec3(3.0, 0.1, 3.0)), matte())));
        scene.spawn(overhead(Vec3::Y * 0.3, 8.0));
        let picture = renderer.capture_linear(&mut scene, [16, 16]).unwrap();
        let [under, beside] = [rgb(&picture, 8, 8).x, rgb(&picture, 8, 15).x];
        assert!(under < 2e-3 && beside > 0.02, "{light:?}: {under}, {beside}");
    }
}
