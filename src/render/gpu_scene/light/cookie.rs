//! The textures of lights. See `shaders/lighting/light/cookie.glsl`.

use glam::{Affine3A, Vec2, Vec3};
use rustc_hash::FxHashMap;
use scoria_engine::legion::Entity;
use scoria_engine::{Cookie, Handle, LightKind, Map, SlotChanges, Texture, Wrap, pack_direction};
use scoria_vk::Device;

use super::{pack_size, right_of};
use crate::error::Result;
use crate::render::gpu_scene::Textures;
use crate::render::shaders::{
    COOKIE_CUBE, COOKIE_PANORAMA, COOKIE_PROJECTED, COOKIE_SHIFT, COOKIE_TILED, IMAGE_SHIFT, Light, SAMPLER_SHIFT,
    SHAPE_CUBE, SHAPE_FLAT,
};

/// A wider cone reaches past its texture, whose edge is then repeated.
const WIDEST_PROJECTION: f32 = 1.4;
/// For each layout of a flat texture.
const WRAPS: [[Wrap; 2]; 3] = [[Wrap::Repeat; 2], [Wrap::Clamp; 2], [Wrap::Repeat, Wrap::Clamp]];

#[derive(Default)]
pub(super) struct Cookies {
    /// The id of each one's texture, and its size.
    of_entities: FxHashMap<Entity, (u64, f32)>,
    textures: FxHashMap<u64, (Handle<Texture>, Option<OnGpu>)>,
    is_changed: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct OnGpu {
    image: u32,
    is_cube: bool,
    scale: f32,
    /// For each of [`WRAPS`].
    samplers: [u32; 3],
}

impl Cookies {
    pub(super) fn is_empty(&self) -> bool {
        self.of_entities.is_empty()
    }

    /// Before textures are uploaded.
    pub(super) fn require(&mut self, cookies: &SlotChanges<'_, Cookie>, textures: &mut Textures) {
        self.is_changed = cookies.changed().0 > 0 || cookies.count() != self.of_entities.len();
        if self.is_changed {
            *self = Self { is_changed: true, ..Self::default() };
            for (entity, it) in (0..cookies.slots()).filter_map(|it| cookies.entity(it).zip(cookies.value(it))) {
                self.of_entities.insert(entity, (it.texture.id(), it.size));
                self.textures.insert(it.texture.id(), (it.texture.clone(), None));
            }
        }
        self.textures.values().for_each(|it| textures.require(&it.0));
    }

    /// After that. Returns whether any light's may have changed.
    pub(super) fn locate(&mut self, device: &Device, textures: &mut Textures) -> Result<bool> {
        for (texture, known) in self.textures.values_mut() {
            let mut record = |wrap: [Wrap; 2]| {
                let mut map = Map::new(&*texture);
                map.sampler.wrap = wrap;
                textures.record(device, &map)
            };
            let maps = [record(WRAPS[0])?, record(WRAPS[1])?, record(WRAPS[2])?];
            let found = maps[0].filter(|it| [SHAPE_FLAT, SHAPE_CUBE].contains(&it.shape)).map(|it| OnGpu {
                image: it.image,
                is_cube: it.shape == SHAPE_CUBE,
                scale: it.scale,
                samplers: maps.map(|it| it.map_or(0, |it| it.sampler_index)),
            });
            self.is_changed |= std::mem::replace(known, found) != found;
        }
        Ok(self.is_changed)
    }

    /// A light's record, with the cookie of its entity, if there is one.
    pub(super) fn apply(&self, entity: Entity, kind: LightKind, placed: &Affine3A, mut light: Light) -> Light {
        let found = self.of_entities.get(&entity).and_then(|&(id, size)| Some((self.textures[&id].1?, size)));
        let Some((OnGpu { image, is_cube, scale, samplers }, size)) = found else { return light };
        let right = right_of(light.direction, placed);
        light.form.right = pack_direction(right);
        let layout = match kind {
            LightKind::Sun if is_cube => return light,
            _ if is_cube => COOKIE_CUBE,
            LightKind::Sun => {
                let half = half::f16::from_f32(if size > 0.01 { 0.5 * size.min(1e5) } else { 0.005 }).to_f32();
                let origin = Vec3::from(placed.translation);
                let shift = Vec2::new(-origin.dot(right), origin.dot(right.cross(light.direction))) / (2.0 * half);
                light.form.half_size = pack_size([half; 2]);
                light.form.shift = bytemuck::cast(shift.fract_gl().to_array().map(|it| (it * 65535.0) as u16));
                COOKIE_TILED
            }
            LightKind::Spot { outer, .. } => {
                light.form.half_size = pack_size([outer.min(WIDEST_PROJECTION).tan(); 2]);
                COOKIE_PROJECTED
            }
            _ => COOKIE_PANORAMA,
        };
        let sampler = samplers[(layout - COOKIE_TILED) as usize % WRAPS.len()];
        light.form.traits |= layout << COOKIE_SHIFT | sampler << SAMPLER_SHIFT | image << IMAGE_SHIFT;
        light.intensity *= scale;
        light
    }
}
