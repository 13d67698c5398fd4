//! What reaches the listener of a source: distance, panning and the Doppler effect.

use std::f32::consts::FRAC_PI_4;

use glam::{Affine3A, Vec3};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Pen, Scene};

use crate::components::{AudioListener, AudioSource};

/// Within so many metres, a source spreads to both ears, so that one which passes through the head does not jump.
const HEAD: f32 = 0.25;

/// Where something is, and how it has moved since the frame before.
#[derive(Clone, Copy, Default)]
pub(crate) struct Track {
    /// False for an entity that is nowhere, having neither a transform nor a parent.
    pub(crate) is_placed: bool,
    at: Option<Vec3>,
    velocity: Vec3,
}

impl Track {
    /// A move at over half the speed of sound is taken for a cut.
    pub(crate) fn follow(&mut self, placed: Option<Affine3A>, seconds: f32, speed_of_sound: f32) {
        self.is_placed = placed.is_some();
        let at = placed.map(|it| Vec3::from(it.translation)).filter(|it| it.is_finite());
        if let (Some(before), Some(at), true) = (std::mem::replace(&mut self.at, at), at, seconds > 0.0) {
            self.velocity =
                Some((at - before) / seconds).filter(|it| it.length() < speed_of_sound / 2.0).unwrap_or(self.velocity);
        }
    }
}

#[derive(Default)]
pub(crate) struct Listener {
    track: Track,
    right: Vec3,
    speed_of_sound: f32,
}

fn listener(scene: &Scene) -> Affine3A {
    let own =
        <(Entity, &AudioListener)>::query().iter(&scene.world).find_map(|it| scene.hierarchy().world_transform(*it.0));
    own.or_else(|| Some(scene.active_camera()?.1)).unwrap_or_default()
}

impl Listener {
    pub(crate) fn follow(&mut self, scene: &Scene, seconds: f32, speed_of_sound: f32) {
        let placed = listener(scene);
        self.speed_of_sound = if speed_of_sound > 0.0 { speed_of_sound.min(1e9) } else { 1e9 };
        self.track.follow(Some(placed), seconds, self.speed_of_sound);
        self.right = Vec3::from(placed.x_axis).normalize_or(Vec3::X);
    }

    /// The gain of each ear, and what multiplies the pitch.
    pub(crate) fn hear(&self, source: &AudioSource, track: &Track) -> ([f32; 2], f32) {
        if !(source.is_spatial && track.is_placed) {
            return ([source.volume; 2], 1.0);
        }
        let way = track.at.zip(self.track.at).map(|(source, own)| source - own).filter(|it| it.length().is_finite());
        let Some((way, distance)) = way.map(|it| (it, it.length())) else { return ([0.0; 2], 1.0) };
        let edge = (5.0 - 5.0 * distance / source.range.max(1e-6)).clamp(0.0, 1.0);
        let gain = source.volume * edge * if distance > source.near { source.near / distance } else { 1.0 };
        let toward = way / distance.max(HEAD);
        let (right, left) = ((toward.dot(self.right).clamp(-1.0, 1.0) + 1.0) * FRAC_PI_4).sin_cos();
        let speed =
            |track: &Track| (track.velocity.dot(toward) * source.doppler / self.speed_of_sound).clamp(-0.75, 0.75);
        ([left, right].map(|it| it.max(0.0) * gain), (1.0 + speed(&self.track)) / (1.0 + speed(track)))
    }
}

/// The debug drawing `"sounds"`.
pub(crate) fn draw(scene: &mut Scene) {
    let mut sources = <(Entity, &AudioSource)>::query();
    let spatial = sources.iter(&scene.world).filter(|it| it.1.is_spatial);
    let placed = |(&entity, it): (&Entity, &AudioSource)| {
        Some((scene.hierarchy().world_transform(entity)?.translation.into(), [it.near, it.range], it.is_playing))
    };
    let all: Vec<(Vec3, [f32; 2], bool)> = spatial.filter_map(placed).collect();
    for (at, radii, is_playing) in all {
        for (radius, brightness) in radii.into_iter().zip([1.0, 0.25]).filter(|it| it.0.is_finite()) {
            scene.gizmos().sphere(
                at,
                radius,
                Pen::new(if is_playing { Vec3::new(0.1, 0.8, 1.0) } else { Vec3::splat(0.3) } * brightness),
            );
        }
    }
}
