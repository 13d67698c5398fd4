//! Lights on the GPU. See `shaders/lighting/light/records.glsl`.

mod cookie;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytemuck::Zeroable;
use cookie::Cookies;
use glam::{Affine3A, Vec2, Vec3};
use half::f16;
use scoria_engine::{Atmosphere, Environment, Extinction, Layers, Light, LightKind, SceneChanges, Sky, pack_direction};
use scoria_vk::{BufferHandle, Device, Graph};

use super::Textures;
use crate::error::Result;
use crate::render::common::Table;
use crate::render::shaders::{
    self, HAS_AREA_LIGHTS, HAS_COOKIES, LIGHT_BAKED, LIGHT_RECTANGLE, LIGHT_SHAPES, LIGHT_SPHERE, LIGHT_TUBE, LightForm,
};

/// Stands for no range. Its square is still finite, and far beyond any distance that a frame can hold.
const UNBOUNDED: f32 = 1e18;

pub(crate) struct Lights {
    records: Table<shaders::Light>,
    /// By slot.
    suns: BTreeMap<usize, Sun>,
    /// The slots of those that have an area.
    areas: BTreeSet<usize>,
    cookies: Cookies,
    /// That which the suns shine through.
    air: Option<Extinction>,
    /// By slot, as far as the last light that casts shadows. The others give no light here.
    pub(crate) casting: Vec<shaders::Light>,
    /// Those of the lights that name none.
    default_layers: Layers,
    pub(crate) count: usize,
}

/// Above the air, and under it.
pub(super) struct Sun {
    pub(super) above: shaders::Light,
    pub(super) under: shaders::Light,
}

impl Lights {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            records: Table::new(device, "lights")?,
            suns: BTreeMap::new(),
            areas: BTreeSet::new(),
            cookies: Cookies::default(),
            air: None,
            casting: Vec::new(),
            default_layers: Layers::ALL,
            count: 0,
        })
    }

    /// Before textures are uploaded.
    pub(super) fn require(&mut self, changes: SceneChanges<'_>, textures: &mut Textures) {
        self.cookies.require(&changes.of(), textures);
    }

    pub(crate) fn update(
        &mut self,
        graph: &mut Graph,
        changes: SceneChanges<'_>,
        textures: &mut Textures,
        environment: &Environment,
    ) -> Result<BufferHandle<shaders::Light>> {
        let lights = changes.of::<Light>();
        let may_differ = std::mem::replace(&mut self.count, lights.count()) != lights.count() || lights.changed().0 > 0;
        let layers = if may_differ { changes.scene.default_light_layers() } else { self.default_layers };
        let atmosphere = if let Sky::Atmosphere(it) = &environment.sky { Some(it) } else { None };
        let air = atmosphere.map(Atmosphere::extinction);
        let is_outdated = self.cookies.locate(graph.device(), textures)?
            | (std::mem::replace(&mut self.default_layers, layers) != layers)
            | (std::mem::replace(&mut self.air, air) != air);
        let all = if is_outdated { lights.slots() } else { 0 };
        self.suns.split_off(&lights.slots());
        self.areas.split_off(&lights.slots());
        self.casting.truncate(lights.slots());
        let (count, touched) = lights.changed_or_moved();
        let (count, touched) = (count.max(all), (0..all).chain(touched.filter(|_| all == 0)));
        let records = touched.map(|slot| {
            let shown = lights.get(slot).map(|it| (it.0, it.1, if lights.names_layers(slot) { it.2 } else { layers }));
            let (mut light, casts) = (record(shown), shown.is_some_and(|it| it.0.casts_shadows));
            if !self.cookies.is_empty()
                && let Some((entity, (it, placed, _))) = lights.entity(slot).zip(shown).filter(|_| light.range > 0.0)
            {
                light = self.cookies.apply(entity, it.kind, placed, light);
            }
            if light.w == 0.0 && light.range > 0.0 {
                light.intensity *= atmosphere.map_or(Vec3::ONE, |it| it.transmittance(light.position));
                light = if light.intensity == Vec3::ZERO { Zeroable::zeroed() } else { light };
                self.suns.insert(slot, Sun { above: record(shown), under: light });
            } else if !self.suns.is_empty() {
                self.suns.remove(&slot);
            }
            if light.form.traits & LIGHT_SHAPES != 0 {
                self.areas.insert(slot);
            } else if !self.areas.is_empty() {
                self.areas.remove(&slot);
            }
            if casts && self.casting.len() <= slot {
                self.casting.resize(slot + 1, Zeroable::zeroed());
            }
            self.casting.get_mut(slot).into_iter().for_each(|it| *it = if casts { light } else { Zeroable::zeroed() });
            (slot, light)
        });
        self.records.update(graph, lights.slots(), count, records)
    }

    pub(super) fn switches(&self) -> u64 {
        (if self.areas.is_empty() { 0 } else { HAS_AREA_LIGHTS })
            | if self.cookies.is_empty() { 0 } else { HAS_COOKIES }
    }

    pub(super) fn brightest_sun(&self, form: fn(&Sun) -> shaders::Light) -> Option<(u32, shaders::Light)> {
        let shining = self.suns.iter().map(|(&slot, it)| (slot as u32, form(it))).filter(|it| it.1.range > 0.0);
        shining.max_by(|a, b| a.1.intensity.element_sum().total_cmp(&b.1.intensity.element_sum()))
    }
}

/// Around an area light. Zero for any other.
#[inline]
pub(crate) fn radius_of(light: &shaders::Light) -> f32 {
    if light.form.traits & LIGHT_SHAPES == 0 { 0.0 } else { half_size(light).length() }
}

/// From the middle of such a light to its end.
pub(crate) fn longer_axis(light: &shaders::Light) -> Vec3 {
    if radius_of(light) == 0.0 {
        return Vec3::ZERO;
    }
    let square = Vec2::from(bytemuck::cast::<_, [i16; 2]>(light.form.right).map(f32::from)) / 32767.0;
    let (height, size) = (1.0 - square.abs().element_sum(), half_size(light));
    let right = (square - square.signum() * (-height).max(0.0)).extend(height).normalize();
    if size.x >= size.y { right * size.x } else { right.cross(light.direction) * size.y }
}

fn half_size(light: &shaders::Light) -> Vec2 {
    bytemuck::cast::<_, [f16; 2]>(light.form.half_size).map(f16::to_f32).into()
}

/// Within what half floats hold well. NaN becomes the least.
fn pack_size(half_size: [f32; 2]) -> u32 {
    bytemuck::cast(half_size.map(|it| f16::from_f32(if it > 1e-4 { it.min(6e4) } else { 1e-4 })))
}

/// The X axis of a light.
fn right_of(direction: Vec3, placed: &Affine3A) -> Vec3 {
    direction.cross(placed.y_axis.into()).normalize_or(direction.any_orthonormal_vector())
}

/// Out of line, so that the records of point lights stay in registers.
#[inline(never)]
fn area_form(traits: u32, half_size: [f32; 2], direction: Vec3, placed: &Affine3A) -> LightForm {
    LightForm { traits, right: pack_direction(right_of(direction, placed)), half_size: pack_size(half_size), shift: 0 }
}

/// A hidden light, or one whose numbers are not finite, gets a record that gives no light.
#[inline(always)]
fn record(shown: Option<(&Light, &Affine3A, Layers)>) -> shaders::Light {
    let Some((light, placed, layers)) = shown else { return shaders::Light::zeroed() };
    let direction = -Vec3::from(placed.z_axis).normalize_or(Vec3::Z);
    let traits = if light.baked { LIGHT_BAKED } else { 0 };
    let mut record = shaders::Light {
        position: placed.translation.into(),
        w: 1.0,
        intensity: light.color * light.intensity,
        range: light.range.clamp(0.0, UNBOUNDED),
        direction,
        cone: Vec2::Y,
        layers: layers.0,
        form: LightForm { traits, ..Zeroable::zeroed() },
    };
    let area = |shape: u32, half_size: [f32; 2]| area_form(traits | shape, half_size, direction, placed);
    match light.kind {
        LightKind::Sun => (record.position, record.w, record.range) = (-direction, 0.0, UNBOUNDED),
        LightKind::Spot { inner, outer } => {
            // The least width of the fade is the one in the extension's own example.
            let fade = inner.cos() - outer.cos();
            record.cone = Vec2::new(1.0, -outer.cos()) / fade.clamp(0.001, 2.0);
        }
        LightKind::Sphere { radius } => record.form = area(LIGHT_SPHERE, [radius; 2]),
        LightKind::Tube { length, radius } => record.form = area(LIGHT_TUBE, [0.5 * length, radius]),
        LightKind::Rectangle { width, height } => {
            (record.form, record.cone) = (area(LIGHT_RECTANGLE, [0.5 * width, 0.5 * height]), Vec2::X);
        }
        _ => {}
    }
    let usable = placed.is_finite() && record.intensity.is_finite() && record.cone.is_finite() && record.range > 0.0;
    if usable && record.intensity != Vec3::ZERO { record } else { shaders::Light::zeroed() }
}
