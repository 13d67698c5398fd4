//! Volumetric fog, against the closed forms of single scattering and the path tracer.

use std::f32::consts::PI;

use scoria::Picture;
use scoria::prelude::*;

use crate::support::*;

const SMALL: [u32; 2] = [48, 32];

fn phase(g: f32, cosine: f32) -> f32 {
    (1.0 - g * g) / (4.0 * PI * (1.0 + g * g - 2.0 * g * cosine).powf(1.5))
}

fn black() -> Material {
    Material::new(Vec3::ZERO).with(|it| it.specular = 0.0)
}

/// The summed error of the red channel, for the rasteriser and the tracer. `wanted` takes a line of sight.
fn errors(scene: &mut Scene, camera: Entity, wanted: impl Fn(Vec3, Vec3) -> f32) -> [f32; 2] {
    let mut renderer = renderer();
    let (lens, placed) = (*scene.get::<Camera>(camera).unwrap(), scene.get::<Transform>(camera).unwrap().to_affine());
    let error = |picture: Picture<f32>| {
        let block = |at: u32| -> Vec2 {
            let pixel = |part: u32| {
                let (x, y) = (at % 12 * 4 + part % 4, at / 12 * 4 + part / 4);
                let (start, sight) = lens.screen_to_ray(&placed, SMALL, vec2(x as f32, y as f32) + 0.5);
                vec2(rgb(&picture, x, y).x, wanted(start, sight))
            };
            (0..16).map(pixel).sum()
        };
        let sums: Vec2 = (0..96).map(block).map(|it| vec2((it.x - it.y).abs(), it.y)).sum();
        sums.x / sums.y
    };
    let errors =
        [renderer.capture_linear(scene, SMALL).unwrap(), traced(&mut renderer, (scene, camera), SMALL, 256)].map(error);
    println!("{:.1}%, and {:.1}% traced", 100.0 * errors[0], 100.0 * errors[1]);
    errors
}

fn assert_close(errors: [f32; 2]) {
    assert!(errors.iter().all(|&it| it < 0.05), "{errors:?}");
}

#[test]
fn a_sun_lights_even_fog_before_a_wall_and_before_the_sky() {
    let ((mut scene, camera), sun) = (stage(), vec3(0.6, 0.3, -1.0).normalize());
    scene.spawn((Transform::from_translation(sun).looking_at(Vec3::ZERO), Light::sun(4.0)));
    scene.environment().fog = Some(Fog::volumetric(0.07).with(|it| (it.albedo.x, it.color.x) = (0.8, 0.1)));
    let light = |sight: Vec3| 0.1 + 0.8 * 4.0 * phase(0.5, sight.dot(sun));
    assert_close(errors(&mut scene, camera, |_, sight| light(sight)));
    // It casts no shadow.
    let wall = MeshInstance::new(Mesh::plane(Vec2::splat(99.0)), black()).with(|it| it.casts_shadows = false);
    scene.spawn((upright(), wall));
    assert_close(errors(&mut scene, camera, |_, sight| light(sight) * (1.0 - (0.07 * 5.0 / sight.z).exp())));
}

/// The airlight integral, with both ways dimmed.
#[test]
fn a_lamp_has_its_halo_in_fog_that_thins_upwards() {
    let ((mut scene, camera), lamp) = (stage(), vec3(0.5, 0.3, 0.0));
    scene.spawn((Transform::from_translation(lamp), Light::point(30.0)));
    scene.environment().fog = Some(Fog::volumetric(0.1).with_height(0.0, 0.2).with(|it| it.anisotropy = 0.2));
    let density = |at: Vec3| 0.1 * (-0.2 * at.y).exp();
    let depth = |from: Vec3, to: Vec3| {
        (density(from) + 4.0 * density(from.midpoint(to)) + density(to)) / 6.0 * from.distance(to)
    };
    assert_close(errors(&mut scene, camera, |start, sight| {
        let at = |step: u32| start + sight * (step as f32 + 0.5) * 0.02;
        let scattered = |at: Vec3| {
            let lit = 30.0 / at.distance_squared(lamp) * phase(0.2, sight.dot((lamp - at).normalize()));
            lit * density(at) * (-depth(start, at) - depth(at, lamp)).exp() * 0.02
        };
        (0..1500).map(at).map(scattered).sum()
    }));
}

#[test]
fn a_roof_cuts_its_shadow_out_of_the_fog_with_and_without_perspective() {
    let (mut scene, camera) = stage();
    scene.spawn((overhead(Vec3::Y, 1.0).0, Light::sun(9.0).with_shadows()));
    scene.spawn((Transform::at(0.0, 9.0, 1.0), MeshInstance::new(Mesh::cuboid(vec3(90.0, 0.1, 4.0)), black())));
    scene.spawn((
        Transform { translation: Vec3::Z * -4.0, ..upright() },
        MeshInstance::new(Mesh::plane(Vec2::splat(17.0)), black()),
    ));
    scene.environment().fog = Some(Fog::volumetric(0.1).with(|it| it.anisotropy = 0.0));
    for lens in [Camera::default(), Camera::orthographic(5.0)] {
        set(&mut scene, camera, lens);
        assert_close(errors(&mut scene, camera, |_, sight| {
            let clear = |depth: f32| (0.1 * depth / sight.z).exp();
            9.0 / (4.0 * PI) * (1.0 - clear(2.0) + clear(6.0) - clear(9.0))
        }));
    }
}

#[test]
fn volumes_scatter_the_sky_and_hide_what_is_behind_them() {
    let (mut scene, camera) = stage();
    (scene.environment().ambient, scene.environment().background) =
        (Vec3::splat(2.0), Background::Color(Vec3::splat(0.1)));
    let hard = |it: FogVolume| it.with(|it| (it.fade, it.albedo) = (0.0, Vec3::splat(0.5)));
    let ball = scene.spawn((Transform::IDENTITY.with_scale(Vec3::splat(4.0)), hard(FogVolume::ellipsoid(0.5))));
    set(&mut scene, camera, Layers::DEFAULT);
    // These are binned, and none of them shows.
    scene.world.extend((0..40).map(|it| (Transform::at(it as f32, 0.0, 9.0), FogVolume::cuboid(9.0))));
    scene.spawn((Transform::IDENTITY, FogVolume::cuboid(9.0), Layers(4)));
    scene.spawn((Transform::IDENTITY.with_scale(Vec3::ZERO), FogVolume::cuboid(9.0)));
    scene.spawn((Transform::IDENTITY, FogVolume::cuboid(f32::NAN)));
    let seen = |metres: f32| 1.0 - 0.9 * (-0.5 * metres).exp();
    assert_close(errors(&mut scene, camera, |start, sight| {
        seen(2.0 * (4.0 - start.cross(sight).length_squared()).max(0.0).sqrt())
    }));

    // From within a slab.
    set(&mut scene, ball, Transform::at(0.0, 0.0, 5.0).with_scale(vec3(99.0, 99.0, 3.0)));
    set(&mut scene, ball, hard(FogVolume::cuboid(0.5)));
    assert_close(errors(&mut scene, camera, |_, sight| seen(-1.5 / sight.z)));
}

#[test]
fn a_spot_with_a_cookie_and_a_shadow_shows_as_traced_also_before_glass() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let place = Transform::at(-2.0, 2.5, 0.0).looking_at(Vec3::ZERO);
    scene.spawn((
        place,
        Light::spot(200.0, 0.4, 0.6).with_shadows(),
        Cookie::new(stripes(&[[255, 99, 9], [9, 99, 255]]).texture),
    ));
    scene.spawn((Transform::at(-0.8, 1.0, 0.0), MeshInstance::new(Mesh::sphere(0.4), black())));
    let pane = black().with(|it| (it.alpha_mode, it.alpha) = (AlphaMode::Blend, 0.6));
    scene.spawn((
        Transform { translation: vec3(1.5, -1.0, 0.0), ..upright() },
        MeshInstance::new(Mesh::plane(Vec2::splat(2.0)), pane),
    ));
    scene.spawn((Transform::at(0.5, -0.5, 0.0).with_scale(Vec3::splat(3.0)), FogVolume::ellipsoid(0.3)));
    scene.environment().fog = Some(Fog::volumetric(0.04));
    let wanted = traced(&mut renderer, (&mut scene, camera), SMALL, 1024);
    let got = renderer.capture_linear(&mut scene, SMALL).unwrap();
    let error = relative_error(&got, &wanted);
    assert!(error < 0.12 && (mean_luminance(&got) / mean_luminance(&wanted) - 1.0).abs() < 0.05, "{error}");
}

#[test]
fn no_sunlit_fog_shows_through_the_walls_of_a_closed_room_and_live_gi_keeps_the_sky_out() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    for normal in Vec3::AXES.into_iter().flat_map(|it| [it, -it]) {
        let size = Vec3::splat(14.2) - 14.1 * normal.abs();
        scene.spawn((Transform::from_translation(normal * 7.0), MeshInstance::new(Mesh::cuboid(size), matte())));
    }
    scene.spawn((Transform::at(0.2, 1.0, -0.5).looking_at(Vec3::ZERO), Light::sun(100.0).with_shadows()));
    scene.environment().fog = Some(Fog::volumetric(0.05));
    let dark = mean_luminance(&renderer.capture_linear(&mut scene, SMALL).unwrap());
    assert!(dark < 2e-3, "{dark}");
    scene.environment().ambient = Vec3::ONE;
    set(&mut scene, camera, Effects::NONE.with(|it| it.live_gi = true));
    let dark = mean_luminance(&renderer.capture_linear(&mut scene, SMALL).unwrap());
    assert!(dark < 0.01, "{dark}");
}

#[test]
fn a_thin_sheet_of_mist_on_the_ground_has_no_rings_or_holes() {
    let ((mut scene, camera), mut renderer, size) = (stage(), renderer(), [64, 192]);
    let place = Transform::at(0.0, 2.0, 0.0).looking_at(vec3(0.0, 0.0, -6.0));
    (scene.environment().ambient, renderer.settings.fog_rows) = (Vec3::ONE, 20);
    set(&mut scene, camera, place);
    scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(400.0)), black()),));
    scene.spawn((
        Transform::at(0.0, 0.25, 0.0).with_scale(vec3(400.0, 0.5, 400.0)),
        FogVolume::cuboid(0.3).with(|it| it.fade = 0.0),
    ));
    let picture = renderer.capture_linear(&mut scene, size).unwrap();
    for row in 0..size[1] {
        let sight = Camera::default().screen_to_ray(&place.to_affine(), size, vec2(32.5, row as f32 + 0.5)).1;
        let (got, wanted) = (rgb(&picture, 32, row).x, 1.0 - (0.15 / sight.y).exp());
        assert!(sight.y > -0.015 || (got / wanted - 1.0).abs() < 0.02, "row {row}: {got}, not {wanted}");
    }
}
