mod area_lights;
mod atmosphere;
mod cookies;
#[cfg(feature = "shaders")]
mod custom;
mod furnace;
mod materials;
mod minified;
mod shadows;
mod sky;
mod tint;
pub(crate) mod transparency;
mod volumetric_fog;

use std::f32::consts::PI;

use scoria::LightKind;
use scoria::prelude::*;

use crate::support::*;

const ALBEDO: Vec3 = vec3(0.8, 0.6, 0.4);

fn wall(material: Material) -> Scene {
    let (mut scene, _) = stage();
    scene.spawn((upright(), MeshInstance::new(Mesh::plane(Vec2::splat(40.0)), material)));
    scene
}

/// glTF 2.0, appendix B, as written there.
fn brdf(material: &Material, l: Vec3, v: Vec3) -> Vec3 {
    let (h, a2) = ((l + v).normalize(), material.roughness.powi(4));
    let d = a2 / (PI * (h.z * h.z * (a2 - 1.0) + 1.0).powi(2));
    let visibility = 0.5 / (v.z * (a2 + (1.0 - a2) * l.z * l.z).sqrt() + l.z * (a2 + (1.0 - a2) * v.z * v.z).sqrt());
    let fresnel = |f0: Vec3| f0 + (1.0 - f0) * (1.0 - v.dot(h)).powi(5);
    let coat = fresnel(Vec3::splat(0.04));
    let dielectric = (1.0 - coat) * material.base_color / PI + coat * d * visibility;
    dielectric.lerp(fresnel(material.base_color) * d * visibility, material.metallic)
}

/// KHR_lights_punctual, as written there.
fn incident(light: &Light, at: &Transform, point: Vec3) -> (Vec3, Vec3) {
    let (l, distance) = (at.translation - point).normalize_and_length();
    let falloff = (1.0 - (distance / light.range).powi(4)).clamp(0.0, 1.0) / (distance * distance);
    let (l, share) = match light.kind {
        LightKind::Sun => (-at.forward(), 1.0),
        LightKind::Point => (l, falloff),
        LightKind::Spot { inner, outer } => {
            (l, falloff * ((at.forward().dot(-l) - outer.cos()) / (inner.cos() - outer.cos())).clamp(0.0, 1.0).powi(2))
        }
        other => panic!("{other:?} has no test"),
    };
    (l, light.color * light.intensity * share)
}

/// Invariant 6.
#[test]
fn every_kind_of_light_is_binned_and_matches_the_formulas() {
    let aimed = |from: Vec3| Transform::from_translation(from).looking_at(vec3(0.5, -0.3, 0.0));
    let lights = [
        (Light::sun(2.0).with_color([1.0, 0.8, 0.6]), aimed(vec3(-2.0, 3.0, 4.0))),
        (Light::point(6.0).with_range(2.5), Transform::at(-1.0, 0.5, 1.2)),
        (Light::point(9000.0), Transform::at(20.0, 10.0, 90.0)),
        (Light::spot(20.0, 0.2, 0.5).with_range(30.0), aimed(vec3(-1.0, 1.0, 3.0))),
        (Light::spot(60.0, 1.0, 1.5).with_range(9.0), aimed(vec3(2.0, 1.0, 7.0))),
        (Light::spot(30.0, 0.0, 0.3), aimed(vec3(1.0, 0.0, 3.0))),
    ];
    let mut renderer = renderer();
    for (index, (light, at)) in lights.into_iter().cycle().take(12).enumerate() {
        let material =
            Material::new(ALBEDO).with_metallic([0.0, 0.5, 1.0][index % 3]).with_roughness(0.3 + 0.06 * index as f32);
        let mut scene = wall(material.clone());
        scene.spawn((light, at.with_scale(Vec3::splat(0.1))));
        // Out of sight, but enough that lights are binned.
        scene.world.extend((0..40).map(|_| (Transform::at(0.0, 90.0, 0.0), Light::point(1.0).with_range(1.0))));
        let picture = renderer.capture_linear(&mut scene, SIZE).unwrap();
        let stats = renderer.stats().unwrap();
        assert!(stats.passes.iter().any(|pass| pass.name == "light binning: tiles"));
        assert_eq!((stats.lights_total, stats.lights_visible), (41, 1));

        let mut brightest = 0f32;
        for (x, y) in (0..SIZE[0]).flat_map(|x| (0..SIZE[1]).map(move |y| (x, y))) {
            let point = vec3(x as f32 - 47.5, 31.5 - y as f32, 0.0) / 32.0 * 5.0 * 25f32.to_radians().tan();
            let (l, arriving) = incident(&light, &at, point);
            let wanted = brdf(&material, l, (Vec3::Z * 5.0 - point).normalize()) * arriving * l.z;
            let got = Vec4::from(picture.pixel(x, y)).truncate();
            assert!(
                (got - wanted).abs().cmple(wanted * 0.005 + 1e-4).all(),
                "{light:?} at {x}, {y}: {got}, not {wanted}"
            );
            brightest = brightest.max(wanted.max_element());
        }
        assert!(brightest > 0.1);
    }
}

fn lamplit(rng: &mut fastrand::Rng, offset: Vec3, lamps: usize, brightness: f32) -> (Scene, Entity) {
    let (mut scene, camera) = stage();
    // On a grid that 32-bit floats still hold 10 km out, so that both scenes are the same scene.
    let at = |rng: &mut fastrand::Rng| {
        Transform::from_translation((within(rng, vec3(8.0, 3.0, 8.0)) * 64.0).round() / 64.0 + offset)
    };
    set(&mut scene, camera, Transform::at(2.0, 3.0, 9.0).looking_at(Vec3::ZERO).with_scale(Vec3::ONE));
    <&mut Transform>::query().iter_mut(&mut scene.world).for_each(|it| it.translation += offset);
    set(&mut scene, camera, Camera::default().with_exposure(1.0 / brightness));
    scene.spawn((
        Transform::from_translation(offset - Vec3::Y * 3.0),
        MeshInstance::new(Mesh::plane(Vec2::splat(60.0)), Material::default()),
    ));
    let ball = MeshInstance::new(
        Mesh::sphere(0.7),
        Material::new(ALBEDO).with_roughness(0.15).with_emissive(Vec3::X * 0.1 * brightness),
    );
    scene.world.extend((0..60).map(|_| (at(rng), ball.clone())));
    for index in 0..lamps {
        let (outer, candela) = (0.1 + 1.4 * rng.f32(), brightness * 400.0 / lamps as f32);
        let light = if index % 2 == 0 { Light::point(candela) } else { Light::spot(3.0 * candela, 0.7 * outer, outer) };
        let light = light.with_color(within(rng, Vec3::ONE).abs()).with_range(0.5 + 6.0 * rng.f32());
        scene.spawn((at(rng).with_rotation(Quat::from_scaled_axis(within(rng, Vec3::splat(3.0)))), light));
    }
    scene.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(brightness)));
    scene.environment().ambient = Vec3::splat(0.05 * brightness);
    (scene, camera)
}

#[test]
fn binning_changes_no_pixel() {
    let (mut rng, mut fast, mut plain) = (fastrand::Rng::with_seed(5), renderer(), renderer());
    plain.settings.binning = false;
    // 6,000 lights in no order overflow the pool of tile lists.
    for (lamps, size) in [(300, [333, 187]), (6000, [67, 131])] {
        let (mut scene, camera) = lamplit(&mut rng, Vec3::ZERO, lamps, 1.0);
        for lens in [Camera::perspective(1.2), Camera::orthographic(9.0)] {
            set(&mut scene, camera, lens);
            assert_alike(&fast.capture(&mut scene, size).unwrap(), &plain.capture(&mut scene, size).unwrap(), 0, 0);
        }
    }
}

#[test]
fn a_hundred_thousand_lights_on_one_spot_add_up() {
    let (mut renderer, material) = (renderer(), Material::new(ALBEDO));
    let [one, many] = [1, 100_000].map(|count| {
        let mut scene = wall(material.clone());
        let light = Light::point(10.0 / count as f32).with_range(20.0);
        scene.world.extend((0..count).map(|_| (Transform::at(0.0, 0.0, 2.0), light)));
        renderer.capture(&mut scene, [12, 9]).unwrap()
    });
    assert_alike(&many, &one, 1, 0);
}

#[test]
fn the_heat_map_counts_the_lights_of_each_tile() {
    let (mut scene, mut renderer) = (wall(Material::default()), renderer());
    for (x, count) in [(-2.0, 3), (2.0, 15)] {
        scene.world.extend((0..count).map(|_| (Transform::at(x, 0.0, 0.2), Light::point(1.0).with_range(0.5))));
    }
    // Nearer the camera than the wall, so only a test against depth leaves these out.
    scene.world.extend((0..50).map(|_| (Transform::at(0.0, 0.0, 3.0), Light::point(1.0).with_range(0.5))));
    renderer.settings.debug_view = DebugView::LightHeat;
    let picture = renderer.capture(&mut scene, SIZE).unwrap();
    assert_eq!([20, 48, 75].map(|x| picture.pixel(x, 32)), [[0, 0, 255, 255], [0, 0, 0, 255], [0, 255, 0, 255]]);
}

#[test]
fn a_scene_looks_the_same_far_from_the_origin_and_under_the_noon_sun() {
    let mut renderer = renderer();
    let mut picture = |offset: Vec3, brightness: f32| {
        renderer.capture(&mut lamplit(&mut fastrand::Rng::with_seed(6), offset, 100, brightness).0, [320, 200]).unwrap()
    };
    let wanted = picture(Vec3::ZERO, 1.0);
    assert_alike(&picture(vec3(8000.0, -1000.0, -6000.0), 1.0), &wanted, 0, 0);
    assert_alike(&picture(Vec3::ZERO, 100_000.0), &wanted, 1, 0);
}

#[test]
fn nan_in_a_transform_or_a_light_harms_nothing_else() {
    let ((mut scene, _), mut renderer) = (lamplit(&mut fastrand::Rng::with_seed(7), Vec3::ZERO, 100, 1.0), renderer());
    let wanted = renderer.capture(&mut scene, SIZE).unwrap();
    let ball = MeshInstance::new(Mesh::sphere(1.0), Material::default());
    for bad in [f32::NAN, f32::INFINITY] {
        let turned = Transform::IDENTITY.with_rotation(Quat::from_xyzw(bad, 0.0, 0.0, 1.0));
        for transform in [Transform::at(bad, 0.0, 0.0), Transform::IDENTITY.with_scale(Vec3::splat(bad)), turned] {
            let parent = scene.spawn((transform, ball.clone(), Light::point(50.0)));
            scene.spawn((Parent(parent), ball.clone(), Light::sun(1.0)));
        }
        for light in [
            Light::point(bad),
            Light::sun(1.0).with_color([bad; 3]),
            Light::spot(9.0, bad, 0.5),
            Light::spot(9.0, 0.1, bad),
        ] {
            scene.spawn((light,));
        }
    }
    scene.spawn((Light::point(50.0).with_range(f32::NAN),));
    for _ in 0..2 {
        assert_alike(&renderer.capture(&mut scene, SIZE).unwrap(), &wanted, 0, 0);
    }
}
