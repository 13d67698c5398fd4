//! Materials on the GPU. See `shaders/gpu_scene/material.glsl`.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine2, UVec2, Vec2, Vec3};
use half::f16;
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::{AlphaMode, Handle, Map, MapKind, Material, Parameter, Watcher, With, Wrap};
use scoria_vk::{BufferHandle, Device, Graph};

use super::custom::{Binding, Customs};
use super::streaming::Allowance;
use super::tally::InstanceTally;
use super::texture::Textures;
use crate::error::Result;
use crate::render::common::{FlagCounts, Heap, Resident, Table};
use crate::render::shaders::{self, MESH_ROLES, NONE, ROLE_FADED, ROLE_QUAD, SHAPE_FLAT, TEXEL_BINS};

/// Beside a material's possible roles.
const ON_DECALS: u32 = 1 << 31;
const ON_TERRAINS: u32 = 1 << 30;
/// How many pixels are taken to need all of a map whose pixels are not counted.
const UNCOUNTED_PIXELS: f32 = 20_000.0;

pub(crate) struct Materials {
    resident: Resident<Material, GpuMaterial>,
    /// By slot: the roles that it may have, by whether it is on meshes and on quads.
    possible_roles: Vec<u32>,
    records: Table<shaders::Material>,
    maps: Heap<shaders::Map>,
    parameters: Heap<u32>,
    pub(super) customs: Customs,
    pub(super) flags: FlagCounts,
    pub(crate) tally: InstanceTally,
    /// Of the textures of maps, which are not resident themselves while they are blank or another form is drawn.
    originals: Watcher,
    is_compressed: bool,
    stamps: u32,
}

/// The values of one material.
struct Values {
    slot: usize,
    /// The one that the GPU has, which keeps alive the textures and the shader that its record names.
    shown: Material,
    /// Its maps as they are drawn: see [`Map::drawn_texture`].
    drawn: Vec<(MapKind, Map)>,
    /// An edit, which waits until its shader's programs are ready.
    next: Option<Material>,
    /// If its maps have moved in this frame: from a UV to that which showed the same texel before.
    scroll: Option<Affine2>,
}

struct GpuMaterial {
    values: Values,
    /// The ids of those textures and shaders.
    needs: Vec<u64>,
    maps: Range<usize>,
    parameters: Range<usize>,
    flags: u32,
    streamed: Vec<StreamedMap>,
    /// Whether its pixels are counted. They are not where it is seen through, or lies on another surface.
    is_counted: bool,
}

struct StreamedMap {
    texture: u64,
    /// The logarithm of how many of its texels lie across a unit of the first UVs. None if it is not read by those.
    density: Option<f32>,
}

pub(crate) struct MaterialHandles {
    /// Whether any was written in this frame, and whether one that displaces was.
    pub(super) is_written: bool,
    pub(super) displace_anew: bool,
    /// The first and the count of the stamps that this frame gave, if any material has scrolled in it.
    pub(crate) scrolled_stamps: UVec2,
    pub(crate) records: BufferHandle<shaders::Material>,
    pub(crate) maps: BufferHandle<shaders::Map>,
    pub(crate) parameters: BufferHandle<u32>,
}

impl Materials {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            resident: Resident::new(),
            possible_roles: Vec::new(),
            records: Table::new(device, "materials")?,
            maps: Heap::new(device, "maps")?,
            parameters: Heap::new(device, "parameters")?,
            customs: Customs::new(),
            flags: FlagCounts::default(),
            tally: InstanceTally::default(),
            originals: Watcher::default(),
            is_compressed: true,
            stamps: 0,
        })
    }

    /// One more than the highest.
    pub(super) fn slots(&self) -> usize {
        self.resident.slots()
    }

    /// For a surface that has no UVs of its own, as a terrain.
    pub(crate) fn slot(&mut self, material: &Handle<Material>) -> u32 {
        self.slot_for(material, MESH_ROLES | ON_TERRAINS)
    }

    /// For an instance with this tint. One that has any may fade.
    pub(crate) fn mesh_slot(&mut self, material: &Handle<Material>, tint: u32) -> u32 {
        self.slot_for(material, MESH_ROLES | if tint == NONE { 0 } else { ROLE_FADED })
    }

    /// For a particle or a sprite.
    pub(crate) fn quad_slot(&mut self, material: &Handle<Material>) -> u32 {
        self.slot_for(material, ROLE_QUAD)
    }

    /// For a decal, which does not run a user's shader.
    pub(crate) fn decal_slot(&mut self, material: &Handle<Material>) -> u32 {
        self.slot_for(material, ON_DECALS)
    }

    /// For a hidden mesh. If it has a user's shader, that is ready by the time it shows.
    pub(crate) fn preload(&mut self, material: &Handle<Material>, tint: u32) {
        if material.read().custom.is_some() {
            self.mesh_slot(material, tint);
        }
    }

    fn slot_for(&mut self, material: &Handle<Material>, roles: u32) -> u32 {
        let slot = self.resident.slot(material);
        if self.possible_roles.get(slot).is_none_or(|it| it & roles != roles) {
            self.possible_roles.resize(self.possible_roles.len().max(slot + 1), 0);
            self.possible_roles[slot] |= roles;
            self.resident.mark_stale(slot);
        }
        slot as u32
    }

    fn roles(&self, slot: usize, material: &Material) -> u32 {
        roles(flags(material)) & self.possible_roles[slot]
    }

    /// Whether meshes cannot be drawn with it until its shader has been compiled.
    pub(super) fn is_pending(&mut self, material: &Material) -> bool {
        self.customs.is_pending(material, roles(flags(material)) & MESH_ROLES)
    }

    /// What the record in a slot was written from.
    pub(super) fn shown(&mut self, slot: u32) -> Option<&Material> {
        self.resident.copy(slot as usize).as_ref().map(|it| &it.values.shown)
    }

    /// Those that are new or edited, or have a new use.
    fn take_edited(&mut self) -> Vec<Values> {
        let mut old = Vec::new();
        let edited = self.resident.take_stale(|it| old.push(it));
        old.extend(edited.iter().filter_map(|it| self.resident.copy(it.0).take()));
        let mut shown: FxHashMap<usize, Material> =
            old.into_iter().map(|it| self.release(it)).map(|it| (it.slot, it.shown)).collect();
        let values = |(slot, handle): (usize, Handle<Material>)| match (shown.remove(&slot), handle.read().clone()) {
            (Some(shown), next) => Values { slot, shown, drawn: Vec::new(), next: Some(next), scroll: None },
            (None, shown) => Values { slot, shown, drawn: Vec::new(), next: None, scroll: None },
        };
        let edited = edited.into_iter().map(values).collect();
        shown.into_keys().for_each(|dropped| self.possible_roles[dropped] = 0);
        edited
    }

    /// Also updates `textures`. A material is written again when it, its shader or one of its textures changes.
    pub(crate) fn update(
        &mut self,
        graph: &mut Graph,
        textures: &mut Textures,
        allowance: Allowance,
        is_compressed: bool,
    ) -> Result<MaterialHandles> {
        let mut stale = self.take_edited();
        if std::mem::replace(&mut self.is_compressed, is_compressed) != is_compressed {
            stale.extend(self.take_those(|_| true));
        }
        for Values { slot, shown, next, .. } in &stale {
            let newest = next.as_ref().unwrap_or(shown);
            if let Some(custom) = &newest.custom {
                self.customs.require(custom.shader(), self.roles(*slot, newest));
            }
        }
        let compiled = self.customs.update(graph);
        stale.extend(self.take_those_that_need([compiled, self.originals.take()].concat()));
        for Values { slot, shown, drawn, next, scroll } in &mut stale {
            if let Some(next) = next.take_if(|it| !self.customs.is_pending(it, self.roles(*slot, it))) {
                *scroll = scrolled(shown, &next);
                *shown = next;
            }
            let binding = self.customs.binding(shown, self.roles(*slot, shown));
            *drawn = self.drawn_maps(*slot, shown);
            let loaded = drawn.iter().filter(|it| it.1.texture.read().size() != [0; 2]);
            loaded.for_each(|it| textures.require_streamed(&it.1.texture));
            shader_images(&binding).for_each(|map| textures.require(&map.texture));
        }
        stale.extend(self.take_those_that_need(textures.update(graph, allowance)?));

        let (first_stamp, any_scrolls) = (self.stamps.wrapping_add(1), stale.iter().any(|it| it.scroll.is_some()));
        let records: Vec<_> = stale
            .into_iter()
            .map(|it| Ok((it.slot, self.hold(it, graph.device(), textures)?)))
            .collect::<Result<_>>()?;
        Ok(MaterialHandles {
            scrolled_stamps: UVec2::new(first_stamp, if any_scrolls { records.len() as u32 } else { 0 }),
            is_written: !records.is_empty(),
            displace_anew: records.iter().any(|it| it.1.flags & shaders::DISPLACED != 0),
            records: self.records.update(graph, self.resident.slots(), records.len(), records.into_iter())?,
            maps: self.maps.update(graph)?,
            parameters: self.parameters.update(graph)?,
        })
    }

    fn drawn_maps(&self, slot: usize, material: &Material) -> Vec<(MapKind, Map)> {
        let is_cut_out = material.is_cut_out() || self.possible_roles[slot] & ON_DECALS != 0;
        let drawn = |(&kind, map): (&MapKind, &Map)| {
            self.originals.watch(&map.texture);
            (kind, map.clone().with(|it| it.texture = map.drawn_texture(kind, is_cut_out, self.is_compressed)))
        };
        material.maps.iter().map(drawn).collect()
    }

    /// Tells textures which of their levels the pixels of a frame needed. See `shaders/gpu_scene/streaming/requests.glsl`.
    pub(super) fn want_mips(&self, histogram: &[u32], textures: &mut Textures) {
        let histogram = histogram.as_chunks::<{ TEXEL_BINS as usize }>().0;
        for (slot, it) in self.resident.copies() {
            let bins = histogram.get(slot).into_iter().flatten().zip(0..).filter(|it| *it.0 > 0);
            for map in it.streamed.iter().filter(|_| !it.is_counted || bins.clone().next().is_some()) {
                let Some(stream) = textures.stream(map.texture) else { continue };
                (!it.is_counted).then(|| stream.want(0, UNCOUNTED_PIXELS));
                for (&pixels, bin) in bins.clone() {
                    let density = map.density.filter(|_| bin + 1 < TEXEL_BINS);
                    stream.want(density.map_or(0, |it| (it - bin as f32) as usize), pixels as f32);
                }
            }
        }
    }

    fn take_those_that_need(&mut self, assets: Vec<u64>) -> Vec<Values> {
        if assets.is_empty() {
            return Vec::new();
        }
        let assets: FxHashSet<u64> = assets.into_iter().collect();
        self.take_those(|it| it.needs.iter().any(|id| assets.contains(id)))
    }

    fn take_those(&mut self, test: impl Fn(&GpuMaterial) -> bool) -> Vec<Values> {
        self.resident.take_copies(test).into_iter().map(|(_, it)| self.release(it)).collect()
    }

    fn release(&mut self, old: GpuMaterial) -> Values {
        self.maps.ranges.free(old.maps);
        self.parameters.ranges.free(old.parameters);
        self.flags.remove(old.flags);
        old.values
    }

    fn hold(&mut self, mut values: Values, device: &Device, textures: &mut Textures) -> Result<shaders::Material> {
        // What is drawn into has no other form.
        let originals = values.drawn.iter_mut().zip(values.shown.maps.values());
        originals.filter(|it| textures.is_canvas(&it.1.texture)).for_each(|(drawn, own)| drawn.1.clone_from(own));
        let (slot, material, drawn, mut streamed) = (values.slot, &values.shown, &values.drawn, Vec::new());
        let (mut record, mut maps, mut numbers) = (factors(material), Vec::new(), Vec::new());
        for &(kind, ref map) in drawn {
            let held = textures.record(device, map)?;
            record.flags |= if held.is_none() { shaders::INCOMPLETE } else { 0 };
            if let Some(mut held) = held.filter(|it| it.shape == SHAPE_FLAT) {
                record.flags |= shaders::MAPPED;
                record.map_mask |= 1 << kind as u32;
                let first = textures.stream(map.texture.id()).map(|it| it.first);
                streamed.extend(first.map(|_| StreamedMap::new(map)));
                if let Some(table) = minified(material, (kind, map), first.unwrap_or(0), textures) {
                    held.minified = numbers.len() as u32;
                    numbers.extend(table);
                }
                maps.push(held);
            }
        }
        let tables = numbers.len();
        let binding = self.customs.binding(material, self.roles(slot, material));
        match &binding {
            Binding::None => {}
            Binding::Pending => record.flags |= shaders::CUSTOM,
            Binding::Broken => {
                (record.base_color, record.metallic, record.emissive) = (Vec3::new(1.0, 0.0, 1.0), 0.0, Vec3::ZERO)
            }
            Binding::Shader { material_class, draw_class, roles, displacement, hash, values } => {
                (record.material_class, record.draw_class) = (*material_class, *draw_class);
                (record.roles, record.displacement, record.shader_hash) =
                    (*roles, *displacement, bytemuck::cast(*hash));
                record.flags |= shaders::CUSTOM | if *displacement > 0.0 { shaders::DISPLACED } else { 0 };
                textures.lay_out(device, values, &mut maps, &mut numbers)?;
            }
        }
        let parameters = self.parameters.insert(numbers)?;
        let minified = maps.iter_mut().take(record.map_mask.count_ones() as usize);
        minified.filter(|it| it.minified != NONE).for_each(|it| it.minified += parameters.start as u32);
        let maps = self.maps.insert(maps)?;
        (record.maps, record.parameters) = (maps.start as u32, (parameters.start + tables) as u32);
        if let Some(scroll) = values.scroll.take() {
            (record.scroll_u, record.scroll_v) = (scroll.x_axis - Vec2::X, scroll.y_axis - Vec2::Y);
            record.scroll_offset = scroll.translation;
        }
        self.stamps = self.stamps.wrapping_add(1);
        record.stamp = self.stamps;
        let images = || drawn.iter().map(|it| &it.1).chain(shader_images(&binding));
        record.flags |= if images().any(|it| textures.is_canvas(&it.texture)) { shaders::LIVE } else { 0 };
        let flags = record.flags;
        self.tally.set_flags(slot, flags);
        self.flags.add(flags);
        let needs = images()
            .chain(material.maps.values())
            .map(|map| map.texture.id())
            .chain([material].into_iter().chain(&values.next).flat_map(|it| &it.custom).map(|it| it.shader().id()))
            .collect();
        let is_counted = flags & (shaders::MASKED | shaders::BLENDED | shaders::TRANSMISSION) == 0
            && self.possible_roles[slot] & !MESH_ROLES == 0;
        *self.resident.copy(slot) = Some(GpuMaterial { values, needs, maps, parameters, flags, streamed, is_counted });
        Ok(record)
    }
}

impl StreamedMap {
    fn new(map: &Map) -> Self {
        let size = UVec2::from(map.texture.read().size()).as_vec2();
        let texels = (map.transform.x_axis * size).length().min((map.transform.y_axis * size).length());
        Self {
            texture: map.texture.id(),
            density: (map.uv_set == 0 && map.sampler.mips.is_some()).then(|| texels.log2()),
        }
    }
}

fn shader_images(binding: &Binding) -> impl Iterator<Item = &Map> {
    let values = if let Binding::Shader { values, .. } = binding { values.as_slice() } else { &[] };
    values.iter().filter_map(|it| if let Parameter::Image(map) = it { Some(map) } else { None })
}

/// From the first level that is there. See `shaders/shading/minified.glsl`.
fn minified(
    material: &Material,
    (kind, map): (MapKind, &Map),
    first: usize,
    textures: &mut Textures,
) -> Option<Vec<u32>> {
    let (levels, scale): (Vec<Vec2>, f32) = match (kind, material.alpha_mode) {
        (MapKind::BaseColor, AlphaMode::Mask(cutoff)) if cutoff > 0.0 && cutoff <= material.alpha => {
            (textures.mip_samples(map)?.coverage(cutoff / material.alpha).collect(), 1.0)
        }
        // Variances would underflow half floats.
        (MapKind::Normal | MapKind::ClearcoatNormal, _) => {
            (textures.mip_samples(map)?.normal_variance().collect(), 256.0)
        }
        _ => return None,
    };
    let pack = |it: Vec2| bytemuck::cast([it.x * scale, it.y].map(f16::from_f32));
    Some(
        (0..shaders::MINIFIED_LEVELS as usize)
            .map(|level| pack(levels[(first + level).min(levels.len() - 1)]))
            .collect(),
    )
}

/// By its first map, which is the one that shows most.
fn scrolled(old: &Material, new: &Material) -> Option<Affine2> {
    let (old, new) = (old.maps.values().next()?, new.maps.values().next()?);
    let (mut transform, repeats) = (new.transform, new.sampler.wrap.map(|it| f32::from(it == Wrap::Repeat)));
    transform.translation -= (new.transform.translation - old.transform.translation).round() * Vec2::from(repeats);
    let has_moved = old.texture == new.texture && old.uv_set == new.uv_set && old.transform != new.transform;
    Some(old.transform.inverse() * transform).filter(|it| has_moved && it.is_finite())
}

fn flags(it: &Material) -> u32 {
    let specular_maps = [MapKind::Glossiness, MapKind::Specular, MapKind::SpecularColor];
    let plain_specular = (it.ior, it.specular, it.specular_color) == (1.5, 1.0, Vec3::ONE)
        && !specular_maps.iter().any(|kind| it.maps.contains_key(kind));
    let blended = matches!(it.effective_alpha_mode(), AlphaMode::Blend | AlphaMode::Add);
    let uses = [
        (shaders::DOUBLE_SIDED, it.double_sided),
        (shaders::MASKED, matches!(it.alpha_mode, AlphaMode::Mask(_))),
        (shaders::BLENDED, blended),
        (shaders::ADDITIVE, it.alpha_mode == AlphaMode::Add),
        (shaders::UNLIT, it.unlit),
        (shaders::GLOWING, it.unlit || it.emissive != Vec3::ZERO),
        (
            shaders::VERTEX_LIT,
            it.vertex_lit && !it.unlit && !blended && it.transmission.max(it.diffuse_transmission) <= 0.0,
        ),
        (shaders::SPECULAR, !plain_specular),
        (shaders::CLEARCOAT, it.clearcoat > 0.0),
        (shaders::SHEEN, it.sheen_color.max_element() > 0.0),
        (shaders::TRANSMISSION, it.transmission > 0.0 && !it.unlit),
        (shaders::DIFFUSE_TRANSMISSION, it.diffuse_transmission > 0.0),
        (shaders::IRIDESCENT, it.iridescence > 0.0),
        (shaders::ANISOTROPIC, it.anisotropy > 0.0),
    ];
    uses.into_iter().map(|(flag, used)| if used { flag } else { 0 }).sum()
}

/// All that a material with these flags may have.
fn roles(flags: u32) -> u32 {
    let has = [
        (shaders::ROLE_OPAQUE | ROLE_FADED, flags & (shaders::TRANSMISSION | shaders::BLENDED) == 0),
        (shaders::ROLE_GLASS, flags & shaders::TRANSMISSION != 0),
        (shaders::ROLE_BLENDED, flags & shaders::BLENDED != 0),
        (shaders::ROLE_MASKED, flags & shaders::MASKED != 0),
        (shaders::ROLE_VERTEX_LIT, flags & shaders::VERTEX_LIT != 0),
        (shaders::ROLE_DISPLACED | ROLE_QUAD, true),
    ];
    has.into_iter().map(|(role, has)| if has { role } else { 0 }).sum()
}

/// The record of a material, as if it had no maps and no shader.
fn factors(it: &Material) -> shaders::Material {
    shaders::Material {
        flags: flags(it),
        base_color: it.base_color,
        alpha: it.alpha,
        metallic: it.metallic,
        roughness: it.roughness,
        emissive: it.emissive,
        normal_scale: it.normal_scale,
        occlusion_strength: it.occlusion_strength,
        cutoff: match it.alpha_mode {
            AlphaMode::Mask(cutoff) => cutoff,
            AlphaMode::Auto => it.alpha.clamp(0.0, 1.0),
            _ => 0.0,
        },
        ior: it.ior,
        specular: it.specular,
        specular_color: it.specular_color,
        clearcoat: it.clearcoat,
        clearcoat_roughness: it.clearcoat_roughness,
        clearcoat_normal_scale: it.clearcoat_normal_scale,
        sheen_color: it.sheen_color,
        sheen_roughness: it.sheen_roughness,
        transmission: it.transmission,
        diffuse_transmission: it.diffuse_transmission,
        diffuse_transmission_color: it.diffuse_transmission_color,
        thickness: it.thickness,
        absorption: -it.attenuation_color.max(Vec3::splat(1e-9)).ln() / it.attenuation_distance.max(1e-9),
        dispersion: it.dispersion,
        iridescence: it.iridescence,
        iridescence_ior: it.iridescence_ior,
        iridescence_thickness: it.iridescence_thickness.into(),
        anisotropy: it.anisotropy,
        anisotropy_direction: Vec2::from_angle(it.anisotropy_rotation),
        ..Zeroable::zeroed()
    }
}
