//! Energy: under light that is the same from everywhere, a white surface vanishes.

use std::f32::consts::{PI, TAU};

use scoria::prelude::*;

use crate::support::*;

/// The radiance of a sphere in a white furnace, by the cosine of the view.
fn sphere(renderer: &mut Renderer, sky: &Sky, material: Material) -> Vec<(f32, f32)> {
    let mut scene = Scene::new();
    scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::orthographic(2.0)));
    scene.spawn((MeshInstance::new(Mesh::sphere(1.0), material),));
    scene.environment().sky = sky.clone();
    scene.environment().ambient = Vec3::splat(f32::from(*sky == Sky::None));
    let picture = renderer.capture_linear(&mut scene, [64, 64]).unwrap();
    let point = |x: u32| ((1.0 - ((x as f32 - 31.5) / 32.0).powi(2)).sqrt(), picture.pixel(x, 32)[1]);
    (32..63).map(point).collect()
}

#[test]
fn white_vanishes_at_every_roughness() {
    let mut renderer = renderer();
    let white = Sky::Image(Texture::from_linear([16, 8], &[Vec4::ONE; 128]).unwrap().into());
    let finishes: [fn(&mut Material); 6] = [
        |_| {},
        |it| it.metallic = 1.0,
        |it| it.metallic = 0.5,
        |it| it.clearcoat = 1.0,
        |it| (it.sheen_color, it.sheen_roughness) = (Vec3::ONE, it.roughness),
        |it| (it.metallic, it.anisotropy) = (1.0, 0.8),
    ];
    let mut worst = 0f32;
    for sky in [Sky::None, white] {
        for (index, finish) in finishes.into_iter().enumerate() {
            for roughness in (0..=10).map(|step| step as f32 / 10.0) {
                let material = Material::new(Vec3::ONE).with_roughness(roughness).with(finish);
                for (cosine, radiance) in sphere(&mut renderer, &sky, material) {
                    assert!((radiance - 1.0).abs() < 0.02, "finish {index}, {roughness}, {cosine}: {radiance}");
                    worst = worst.max((radiance - 1.0).abs());
                }
            }
        }
    }
    println!("the worst error is {worst}");
}

/// The BRDF times the cosine, over the hemisphere. It takes the cosines N.L, N.H and V.H.
fn integrate(n_dot_v: f32, brdf: impl Fn(f32, f32, f32) -> f32) -> f32 {
    let eye = vec3((1.0 - n_dot_v * n_dot_v).sqrt(), 0.0, n_dot_v);
    let term = |index: u32| {
        let (z, turn) = ((index as f32 + 0.5) / 20_000.0, (f64::from(index) * 0.618_034).fract() as f32 * TAU);
        let between = (eye + (Vec2::from_angle(turn) * (1.0 - z * z).sqrt()).extend(z)).normalize();
        brdf(z, between.z, between.dot(eye)) * z
    };
    (0..20_000).map(term).sum::<f32>() * TAU / 20_000.0
}

/// As `KHR_materials_sheen` has it.
fn sheen_lambda(cosine: f32, alpha: f32) -> f32 {
    let ends = [(21.5473, 25.3245), (3.82987, 3.32435), (0.19823, 0.16801), (-1.9776, -1.27393), (-4.32054, -4.85967)];
    let [a, b, c, d, e] = ends.map(|(rough, smooth): (f32, f32)| rough + (smooth - rough) * (1.0 - alpha).powi(2));
    let curve = |x: f32| a / (1.0 + b * x.abs().powf(c)) + d * x + e;
    if cosine < 0.5 { curve(cosine).exp() } else { (2.0 * curve(0.5) - curve(1.0 - cosine)).exp() }
}

/// A dark metal scatters little more than once, so it shows the fits of `albedo.glsl` nearly bare.
#[test]
fn dark_metal_and_sheen_reflect_what_their_integrals_say() {
    let mut renderer = renderer();
    for roughness in [0.4f32, 0.7, 1.0] {
        let alpha = roughness * roughness;
        let metal = Material::new(Vec3::splat(0.2)).with_metallic(1.0).with_roughness(roughness);
        for (v, got) in sphere(&mut renderer, &Sky::None, metal).into_iter().step_by(6) {
            let wanted = integrate(v, |l, h, v_dot_h| {
                let root = |cosine: f32| (alpha * alpha + (1.0 - alpha * alpha) * cosine * cosine).sqrt();
                let distribution = alpha * alpha / (PI * (h * h * (alpha * alpha - 1.0) + 1.0).powi(2));
                (0.2 + 0.8 * (1.0 - v_dot_h).powi(5)) * distribution * 0.5 / (l * root(v) + v * root(l))
            });
            assert!((got - wanted).abs() < 0.025, "metal {roughness}, {v}: {got} is not {wanted}");
        }
        let velvet = Material::new(Vec3::ZERO)
            .with(|it| (it.specular, it.sheen_color, it.sheen_roughness) = (0.0, Vec3::ONE, roughness));
        for (v, got) in sphere(&mut renderer, &Sky::None, velvet).into_iter().step_by(6) {
            let wanted = integrate(v, |l, h, _| {
                (2.0 + 1.0 / alpha) * (1.0 - h * h).max(0.0).powf(0.5 / alpha)
                    / TAU
                    / (4.0 * l * v * (1.0 + sheen_lambda(l, alpha) + sheen_lambda(v, alpha)))
            });
            assert!((got - wanted).abs() < 0.03, "sheen {roughness}, {v}: {got} is not {wanted}");
        }
    }
}

#[test]
fn a_rough_floor_takes_next_to_no_light_from_the_sky_beneath_it() {
    let mut renderer = renderer();
    for (roughness, height) in [0.3, 0.45, 0.6, 0.8].into_iter().flat_map(|it| [(it, 0.5), (it, 1.5), (it, 4.0)]) {
        let ((mut scene, camera), above) = (stage(), |it: u32| Vec3::splat(f32::from(it < 128 * 32)).extend(1.0));
        let sky = Texture::from_linear([128, 64], &(0..128 * 64).map(above).collect::<Vec<_>>()).unwrap();
        scene.environment().sky = Sky::Image(sky.into());
        set(&mut scene, camera, Transform::at(0.0, height, 5.0).looking_at(Vec3::ZERO));
        let metal = Material::new(Vec3::ONE).with_metallic(1.0).with_roughness(roughness);
        scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(9.0)), metal),));
        let got = renderer.capture_linear(&mut scene, SIZE).unwrap().pixel(48, 32)[0];
        assert!((got - 1.0).abs() < 0.1, "{roughness}, from {height} m up: {got}");
    }
}

/// A ball shows every angle. The sky is a warm glow from one side over a dim ground.
#[test]
fn every_layer_under_a_sky_is_near_the_path_tracers_at_every_angle_and_roughness() {
    let texel = |it: u32| {
        let (around, down) = ((it % 64) as f32 * TAU / 64.0, ((it / 64) as f32 + 0.5) * PI / 32.0);
        let way = vec3(around.cos() * down.sin(), down.cos(), around.sin() * down.sin());
        Vec3::splat(0.25 + 0.15 * way.y + 2.0 * way.dot(vec3(-0.6, 0.6, -0.5)).max(0.0).powi(4)).extend(1.0)
    };
    let sky = Sky::Image(Texture::from_linear([64, 32], &(0..64 * 32).map(texel).collect::<Vec<_>>()).unwrap().into());
    type Finish = fn(&mut Material);
    let finishes: [(&str, Finish); 7] = [
        ("dielectric", |it| it.base_color *= 0.2),
        ("metal", |it| it.metallic = 1.0),
        ("specular", |it| (it.base_color, it.ior) = (Vec3::ZERO, 2.4)),
        ("clear coat", |it| {
            (it.base_color, it.clearcoat, it.clearcoat_roughness) = (Vec3::splat(0.05), 1.0, it.roughness)
        }),
        ("sheen", |it| {
            (it.base_color, it.sheen_color, it.sheen_roughness) = (Vec3::splat(0.05), Vec3::ONE, it.roughness)
        }),
        ("iridescence", |it| (it.metallic, it.iridescence) = (1.0, 1.0)),
        ("anisotropy", |it| (it.metallic, it.anisotropy) = (1.0, 0.7)),
    ];
    let (mut renderer, mut worst) = (renderer(), Vec::new());
    for ((what, finish), roughness) in
        finishes.into_iter().flat_map(|it| [0.2, 0.5, 0.9].map(|roughness| (it, roughness)))
    {
        let mut scene = Scene::new();
        let camera = scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::orthographic(2.0)));
        scene
            .spawn((MeshInstance::new(Mesh::sphere(1.0), Material::default().with_roughness(roughness).with(finish)),));
        scene.environment().sky = sky.clone();
        let pictures = [
            rasterised(&mut renderer, (&mut scene, camera), [48; 2]),
            traced(&mut renderer, (&mut scene, camera), [48; 2], 48),
        ];
        // Three rings, from head on to grazing, each in eight parts.
        let [got, wanted] = pictures.map(|picture| {
            let mut sums = [0.0; 24];
            for (index, pixel) in picture.pixels().iter().enumerate() {
                let at = vec2((index % 48) as f32 - 23.5, (index / 48) as f32 - 23.5) / 24.0;
                if let Some(ring) = [0.5, 0.8, 0.95].iter().position(|it| at.length() < *it) {
                    sums[8 * ring + ((at.to_angle() / TAU + 0.5) * 7.999) as usize] += luminance(pixel);
                }
            }
            sums
        });
        let errors = [0, 8, 16].map(|ring| {
            (ring..ring + 8).map(|it| (got[it] - wanted[it]).abs()).sum::<f32>()
                / wanted[ring..ring + 8].iter().sum::<f32>()
        });
        println!("{what} at {roughness}: {errors:.2?}");
        let most = if what == "sheen" { 0.12 } else { 0.08 };
        worst.extend(errors.iter().any(|it| *it > most).then_some((what, roughness, errors)));
    }
    assert!(worst.is_empty(), "{worst:.2?}");
}

#[test]
fn a_leaf_passes_its_share_of_the_light_behind_it_as_the_path_tracer_has_it() {
    let ((mut scene, camera), mut renderer) = (stage(), renderer());
    let leaf = Material::new(Vec3::X).with(|it| {
        (it.diffuse_transmission, it.diffuse_transmission_color, it.specular, it.double_sided) =
            (0.6, vec3(0.0, 0.5, 1.0), 0.0, true)
    });
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(20.0)), leaf)));
    scene.spawn((Transform::at(0.0, 3.0, -4.0).looking_at(Vec3::ZERO), Light::sun(PI).with_shadows()));
    scene.environment().ambient = Vec3::splat(0.25);
    let wanted = vec3(0.4 * 0.25, 0.0, 0.0) + vec3(0.0, 0.5, 1.0) * 0.6 * (0.25 + 0.8);
    for picture in [
        rasterised(&mut renderer, (&mut scene, camera), [16; 2]),
        traced(&mut renderer, (&mut scene, camera), [16; 2], 64),
    ] {
        assert_near(picture.pixels().iter().map(|it| Vec3::from_slice(it)).sum::<Vec3>() / 256.0, wanted, 0.01);
    }
}
