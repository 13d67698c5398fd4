//! Takes the [`Conditions`] of a bake from the scene.

use glam::{Affine3A, Vec3};

use super::static_geometry::StaticMesh;
use crate::base::Packed;
use crate::graphics::{Conditions, Cookie, Environment, Fingerprint, Light, LightKind, Looks, Sky, hash_numbers};
use crate::spawn::hash;

impl Conditions {
    pub(crate) fn new<'a>(
        meshes: &[StaticMesh],
        lights: impl Iterator<Item = (&'a Light, &'a Affine3A, Option<&'a Cookie>)>,
        environment: &Environment,
    ) -> Self {
        let mut looks = Looks::default();
        let materials = meshes.iter().map(|it| stamp(looks.of(&it.instance.material), it.stamp.point)).collect();
        let (mut lamps, mut suns) = (Vec::new(), Vec::new());
        for (light, placed, cookie) in lights {
            let (ahead, place) = (-Vec3::from(placed.z_axis).normalize_or_zero(), Vec3::from(placed.translation));
            let shine = |[inner, outer]: [f32; 2]| {
                let own = hash_numbers(&[
                    light.color.x,
                    light.color.y,
                    light.color.z,
                    light.intensity,
                    light.range,
                    inner,
                    outer,
                ]);
                cookie.map_or(own, |it| hash(&[own, it.texture.read().fingerprint(), it.size.to_bits().into()]))
            };
            // A turn about any axis shifts it.
            let corner = place + ahead + 0.5 * Vec3::from(placed.x_axis).normalize_or_zero();
            match light.kind {
                LightKind::Point if cookie.is_some() => lamps.push(stamp(shine([0.0; 2]), corner)),
                LightKind::Sphere { radius } => lamps.push(stamp(shine([-1.0, radius]), place)),
                LightKind::Tube { length, radius } => lamps.push(stamp(shine([-length, radius]), corner)),
                LightKind::Rectangle { width, height } => lamps.push(stamp(shine([width, -height]), corner)),
                LightKind::Sun => suns.push(stamp(shine([0.0; 2]), ahead)),
                LightKind::Point => lamps.push(stamp(shine([0.0; 2]), place)),
                LightKind::Spot { inner, outer } => lamps.push(stamp(shine([inner, outer]), place + ahead)),
            }
        }
        let meshes = Packed(meshes.iter().map(|it| it.stamp).collect());
        Self { meshes, materials: Packed(materials), lamps: Packed(lamps), suns: Packed(suns), sky: sky(environment) }
    }

    /// The same with another origin.
    pub(crate) fn seen_from(mut self, eye: Vec3) -> Self {
        for stamps in [&mut self.meshes, &mut self.materials, &mut self.lamps] {
            stamps.0.iter_mut().for_each(|it| it.point -= eye);
        }
        self
    }
}

fn stamp(hash: u64, point: Vec3) -> Fingerprint {
    Fingerprint { shape: [hash as u32, (hash >> 32) as u32], point }
}

fn sky(environment: &Environment) -> u64 {
    let kind = match &environment.sky {
        Sky::None => 0,
        Sky::Studio => 1,
        Sky::Daylight => 2,
        Sky::Image(image) => image.read().fingerprint(),
        Sky::Atmosphere(it) => hash_numbers(
            [it.ground.extend(it.haze), it.night.extend(it.altitude)].map(|it| it.to_array()).as_flattened(),
        ),
    };
    hash(&[kind, hash_numbers(&environment.ambient.extend(environment.intensity).to_array())])
}
