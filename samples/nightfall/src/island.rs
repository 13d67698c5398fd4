//! The island, with a clearing on its shore and the beacon in that.

use std::f32::consts::TAU;

use scoria::prelude::*;

use crate::art::{Art, Flame};
use crate::daylight::Sun;
use crate::hero::Tripod;
use crate::noise::ramp;
use crate::{land, standing_at, trees};

/// Of the clearing, whose middle is the world's origin. The sea is towards +Z.
pub(crate) const RADIUS: f32 = 38.0;
/// Of the beacon's foot.
pub(crate) const BEACON: f32 = 1.7;
const HEIGHT: f32 = 4.6;

pub(crate) fn build(scene: &mut Scene) -> scoria::Result {
    let (land, seawards) = (land::terrain()?, vec2(0.42, 0.9).normalize());
    let shore = (0..1000).map(|it| seawards * (1000 - it) as f32).find(|&it| land.height(it) > Some(0.0));
    let middle = shore.unwrap_or_default() - seawards * (RADIUS + 14.0);
    land.sculpt(middle, 2.2 * RADIUS, |height, weight| height + (HEIGHT - height) * ramp(0.0, 0.75, weight) * 0.9);
    land.paint(middle - seawards * 12.0, 1.5 * RADIUS, 1, 2.5);
    land.paint(middle, 7.0, 0, 1.5);
    let forest = land::forest_map(|at, share| {
        let distance = at.distance(middle);
        share.max(ramp(4.0 * RADIUS, 2.0 * RADIUS, distance)) * f32::from(distance > RADIUS + 5.0)
    })?;
    let turn = Quat::from_rotation_arc(vec3(seawards.x, 0.0, seawards.y), Vec3::Z);
    let ground =
        scene.spawn((Transform::from_translation(turn * -standing_at(middle).translation).with_rotation(turn), land));
    trees::plant(scene, ground, forest)?;
    scene.spawn((Water::default().with(|it| (it.wave_height, it.heading) = (0.45, -1.6)),));
    add_beacon(scene);

    scene.spawn((Transform::IDENTITY, Light::sun(0.0).with_shadows(), Sun));
    scene.environment().sky = Sky::Daylight;
    let tripod = scene.spawn((Transform::IDENTITY, Tripod, Interpolated::default(), Grounded::default()));
    scene.spawn((
        Transform::IDENTITY,
        Camera::perspective(0.85).with(|it| it.shadow_distance = 130.0),
        Effects::default().with(|it| it.bloom = 0.09),
        Follow::new(tripod, vec3(1.1, 3.7, 7.4), vec3(0.6, 1.9, -2.0)).with(|it| it.lag = 0.08),
        Shake::default(),
    ));
    Ok(())
}

fn add_beacon(scene: &mut Scene) {
    let stone = Handle::new(Material::new([0.3, 0.29, 0.27]).with_roughness(0.9));
    let foot = scene.spawn((Transform::IDENTITY, Grounded::default()));
    for (height, radius, thickness) in [(0.0, BEACON, 0.5), (0.3, 1.15, 0.4), (1.3, 0.42, 1.8), (2.25, 0.8, 0.22)] {
        scene.spawn((
            Parent(foot),
            Transform::at(0.0, height, 0.0),
            MeshInstance::new(Mesh::cylinder(radius, thickness), &stone),
        ));
    }
    let menhir = MeshInstance::new(Mesh::capsule(0.5, 1.0), &stone);
    for turn in (0..16u8).map(|it| f32::from(it) * TAU / 16.0) {
        let place = standing_at(Vec2::from_angle(turn) * (RADIUS + 1.5))
            .with_rotation(Quat::from_rotation_y(-turn) * Quat::from_rotation_x(0.12 * (7.0 * turn).sin()))
            .with_scale(vec3(1.0, 2.4 + 0.6 * (5.0 * turn).cos(), 1.8));
        scene.spawn((place, menhir.clone(), Grounded::new(0.7, 0.0)));
    }
    let fire = scene.resources.get::<Art>().expect("it was made first").fire.clone();
    fire.into_iter().for_each(|it| _ = scene.spawn((Parent(foot), Transform::at(0.0, 2.45, 0.0), Flame(it.rate), it)));
    let light = Light::point(0.0).with_color([1.0, 0.52, 0.2]).with_range(45.0);
    scene.spawn((Parent(foot), Transform::at(0.0, 4.2, 0.0), light, Flame(110.0)));
}
