//! The physical sky's tables, each made again when what it depends on changes. See `shaders/lighting/atmosphere`.

use bytemuck::{Zeroable, bytes_of};
use glam::{UVec2, Vec2, Vec3};
use scoria_engine::{Atmosphere, Extinction};
use scoria_vk::{Dispatch, Format, Graph, Image, ImageDesc, Usage};

use crate::error::Result;
use crate::render::shaders::{
    Aerial, Air, AtmosphereScattering, AtmosphereSkyView, Light, SCATTERING_SIZE, SKY_ATMOSPHERE, SkySource, TABLE_LUX,
};

const SKY_VIEW_SIZE: UVec2 = UVec2::new(96, 128);

pub(super) struct AirTables {
    /// The air and the radiance at night, which both are for; and the height of the sun that the second is for.
    of: (Air, Vec3),
    scattering: Image,
    sky_view: Image,
    sun_height: f32,
}

fn air(atmosphere: &Atmosphere) -> Air {
    let Extinction { rayleigh, mie, ozone, kilometres: [radius, air, dust, layer, depth], altitude } =
        atmosphere.extinction();
    let (scale_heights, ozone_layer) = (Vec2::new(air, dust), Vec2::new(layer, depth));
    Air { rayleigh, mie, ozone, radius, scale_heights, ozone_layer, altitude, ground: atmosphere.ground.map(share) }
}

/// NaN becomes zero.
fn share(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

impl AirTables {
    /// Other air gets new images, so that equal [sources](Self::source) are equal skies.
    pub(super) fn of(
        graph: &mut Graph,
        atmosphere: &Atmosphere,
        sun_height: f32,
        kept: Option<Self>,
        sampler_index: u32,
    ) -> Result<Self> {
        let of @ (air, night) = (air(atmosphere), atmosphere.night.map(share));
        let tables = match kept.filter(|it| bytes_of(&it.of.0) == bytes_of(&air) && it.of.1 == night) {
            Some(kept) if kept.sun_height == sun_height => return Ok(kept),
            Some(kept) => Self { sun_height, ..kept },
            None => {
                let desc = |size: UVec2| ImageDesc::new(Format::R16G16B16A16_SFLOAT, size);
                let image =
                    |size: UVec2| Image::new(graph.device(), "air", desc(size), Usage::SAMPLE | Usage::COMPUTE_WRITE);
                let (scattering, sky_view) = (image(UVec2::splat(SCATTERING_SIZE))?, image(SKY_VIEW_SIZE)?);
                let table = &mut graph.import_image(&scattering);
                graph.compute(
                    "air: multiple scattering",
                    Dispatch::Grid([SCATTERING_SIZE; 2]),
                    AtmosphereScattering { air, table },
                );
                Self { of, scattering, sky_view, sun_height }
            }
        };
        let (scattering, table) = (&graph.import_image(&tables.scattering), &mut graph.import_image(&tables.sky_view));
        let shader =
            AtmosphereSkyView { air, scattering, sampler_index, table, size: SKY_VIEW_SIZE, sun_height, night };
        graph.compute("air: sky view", Dispatch::Grid(SKY_VIEW_SIZE.into()), shader);
        graph.publish([scattering, &*table]);
        Ok(tables)
    }

    /// With the radiance of its unit, for each lux.
    pub(super) fn source(&self, sun: Vec3, sampler_index: u32) -> (SkySource, f32) {
        let image = self.sky_view.texture_index();
        (SkySource { kind: SKY_ATMOSPHERE, image, sampler_index, sun, ..Zeroable::zeroed() }, 1.0 / TABLE_LUX as f32)
    }

    /// For an eye at the world's origin, and not exposed. `sun` is as it is above the air.
    pub(super) fn aerial(&self, atmosphere: &Atmosphere, sun: &Light, sampler_index: u32) -> Aerial {
        let ((air, night), per_metre) = (self.of, 1e-3 * atmosphere.distance_scale.min(1e6));
        Aerial {
            rayleigh: air.rayleigh * per_metre,
            mie: air.mie * per_metre,
            falloffs: 1e-3 / air.scale_heights,
            altitude: 1e3 * air.altitude,
            sun: sun.position,
            above: sun.intensity,
            under: sun.intensity * atmosphere.transmittance(sun.position),
            night: 1.5 * night * sun.intensity,
            scattering: self.scattering.texture_index(),
            sampler_index,
        }
    }
}
