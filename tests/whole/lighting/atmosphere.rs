//! The physical sky and aerial perspective.

use std::f32::consts::PI;

use scoria::prelude::*;

use crate::support::*;

/// With a sun of one lux, so many degrees above -Z.
fn under(atmosphere: Atmosphere, degrees: f32) -> (Scene, Entity, Vec3) {
    let (mut scene, sun) = (Scene::new(), Quat::from_rotation_x(degrees.to_radians()) * Vec3::NEG_Z);
    scene.environment().sky = Sky::Atmosphere(atmosphere);
    scene.spawn((Transform::from_translation(sun).looking_at(Vec3::ZERO), Light::sun(1.0)));
    let camera = scene.spawn((Transform::IDENTITY, Camera::perspective(0.01)));
    (scene, camera, sun)
}

fn seen(renderer: &mut Renderer, (scene, camera): (&mut Scene, Entity), towards: Vec3) -> Vec3 {
    set(scene, camera, Transform::IDENTITY.looking_at(towards));
    rgb(&renderer.capture_linear(scene, [1, 1]).unwrap(), 0, 0)
}

const RAYLEIGH: Vec3 = vec3(5.802e-3, 13.558e-3, 33.1e-3);

/// Straight up, each part's optical depth is its density times its height.
#[test]
fn a_sun_loses_what_the_air_above_takes_and_sets() {
    let (air, ozone) = (Atmosphere::default(), vec3(0.65e-3, 1.881e-3, 0.085e-3));
    assert_near(air.transmittance(Vec3::Y), (-(RAYLEIGH * 8.0 + 0.02 * 1.2 + ozone * 15.0)).exp(), 2e-3);
    let mut renderer = renderer();
    for degrees in [60.0, 4.0, -3.0] {
        let (mut scene, camera, sun) = under(air.with(|it| it.distance_scale = 0.0), degrees);
        scene.environment().intensity = 0.0;
        crate::cornell::wall(&mut scene, -sun, sun, 1.0, matte());
        let got = seen(&mut renderer, (&mut scene, camera), -sun) * PI / 0.8;
        assert_near(got, air.transmittance(sun), 5e-3);
        assert!(if degrees < 0.0 { got == Vec3::ZERO } else { (got.x > 4.0 * got.z) == (degrees < 10.0) }, "{got}");
    }
}

/// In thin air, as red light finds it, nearly all has scattered once. That has a closed form for a flat planet.
#[test]
fn the_sky_has_the_radiance_of_single_scattering_and_a_little_more() {
    let air = Atmosphere::default().with(|it| (it.haze, it.ground, it.night) = (0.0, Vec3::ZERO, Vec3::ZERO));
    let (mut renderer, (mut scene, camera, sun)) = (renderer(), under(air, 50.0));
    for towards in [vec3(0.01, 1.0, 0.0), vec3(1.0, 0.8, 0.0), vec3(0.3, 0.5, 1.0)].map(Vec3::normalize) {
        let (depth, phase) = (RAYLEIGH.x * 8.0, 3.0 / (16.0 * PI) * (1.0 + towards.dot(sun).powi(2)));
        let once = phase * sun.y / (sun.y - towards.y) * ((-depth / sun.y).exp() - (-depth / towards.y).exp());
        let got = seen(&mut renderer, (&mut scene, camera), towards);
        assert!((0.99..1.15).contains(&(got.x / once)) && got.z > 3.0 * got.x, "{got}, {once}");
    }
}

#[test]
fn the_sky_reddens_and_darkens_into_night_and_lights_the_scene_as_traced() {
    let (mut renderer, air, mut last) = (renderer(), Atmosphere::default(), f32::INFINITY);
    for degrees in [40.0, 8.0, 0.5, -3.0, -6.0, -30.0] {
        let (mut scene, camera, _) = under(air, degrees);
        let [zenith, low] =
            [vec3(0.01, 1.0, 0.0), vec3(0.1, 0.03, -1.0)].map(|it| seen(&mut renderer, (&mut scene, camera), it));
        assert!(zenith.z > zenith.x && zenith.z < last, "{degrees}: {zenith}");
        assert!(degrees.abs() > 5.0 || low.x > 2.0 * low.z, "{degrees}: {low}");
        last = zenith.z;
        floor(&mut scene, 1.0);
        set(&mut scene, camera, overhead(Vec3::Y, 0.5).0);
        let drawn = renderer.capture_linear(&mut scene, [8, 8]).unwrap();
        let ratio = mean_luminance(&drawn) / mean_luminance(&traced(&mut renderer, (&mut scene, camera), [8, 8], 64));
        assert!((ratio - 1.0).abs() < 0.04, "{degrees}: {ratio}");
    }
    assert!((last / (0.5 * air.night.z) - 1.0).abs() < 0.05, "{last}");
}

#[test]
fn what_is_far_fades_towards_the_horizons_colour() {
    let (mut renderer, (mut scene, camera, _)) = (renderer(), under(Atmosphere::default(), 35.0));
    let horizon = seen(&mut renderer, (&mut scene, camera), vec3(1.0, 0.005, 0.0));
    let mut wall = |kilometres: f32, color: Vec3| {
        let it = crate::cornell::wall(&mut scene, Vec3::X * 1e3 * kilometres, Vec3::NEG_X, 5e3, unlit(color));
        let drawn = seen(&mut renderer, (&mut scene, camera), Vec3::X);
        scene.despawn(it);
        drawn
    };
    assert_near(wall(10.0, Vec3::ONE) - wall(10.0, Vec3::ZERO), (-(RAYLEIGH + 0.02) * 10.0).exp(), 5e-3);
    assert_near(wall(200.0, Vec3::ZERO) / horizon, Vec3::ONE, 0.25);
}
