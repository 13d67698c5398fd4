//! Materials on the GPU.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::UVec2;
use rustc_hash::FxHashSet;
use scoria_engine::{Filter, Handle, Map, Material, Sampler, Wrap};
use scoria_vk::{BufferHandle, Device, Graph, SamplerAddressMode, SamplerDesc};

use super::resident::Resident;
use super::table::Table;
use super::texture::Textures;
use crate::Result;
use crate::render::shaders;

const ANISOTROPY: u32 = 8;

pub(super) struct Materials {
    /// Each keeps the value that the GPU has, and with it the textures that its record names.
    resident: Resident<Material, Material>,
    records: Table<shaders::Material>,
    textures: Textures,
}

impl Materials {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { resident: Resident::new(), records: Table::new(device, "materials")?, textures: Textures::new() })
    }

    pub(super) fn slot(&mut self, material: &Handle<Material>) -> u32 {
        self.resident.slot(material) as u32
    }

    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<BufferHandle<shaders::Material>> {
        let mut slots = Vec::new();
        for (slot, material) in self.resident.take_stale(drop) {
            let material = self.resident.copy(slot).insert(material.read().clone());
            maps(material).for_each(|(_, map)| self.textures.require(&map.texture));
            slots.push(slot);
        }
        let uploaded: FxHashSet<u64> = self.textures.update(graph)?.iter().map(Handle::id).collect();
        if !uploaded.is_empty() {
            slots.extend(
                self.resident.find(|material| maps(material).any(|(_, map)| uploaded.contains(&map.texture.id()))),
            );
            slots.sort_unstable();
            slots.dedup();
        }

        let mut records = Vec::with_capacity(slots.len());
        for &slot in &slots {
            let material = self.resident.copy(slot).as_ref().expect("it was copied when it went stale");
            records.push(record(material, graph.device(), &mut self.textures)?);
        }
        self.records.update(graph, self.resident.slots(), slots.len(), slots.into_iter().zip(records))
    }
}

fn maps(material: &Material) -> impl Iterator<Item = (u32, &Map)> {
    let all = [
        (shaders::BASE_COLOR_MAP, &material.base_color_map),
        (shaders::METALLIC_ROUGHNESS_MAP, &material.metallic_roughness_map),
        (shaders::NORMAL_MAP, &material.normal_map),
        (shaders::OCCLUSION_MAP, &material.occlusion_map),
        (shaders::EMISSIVE_MAP, &material.emissive_map),
    ];
    all.into_iter().filter_map(|(index, map)| Some((index, map.as_ref()?)))
}

fn record(material: &Material, device: &Device, textures: &mut Textures) -> Result<shaders::Material> {
    let mut record = shaders::Material {
        flags: if material.double_sided { shaders::DOUBLE_SIDED } else { 0 },
        base_color: material.base_color,
        metallic: material.metallic,
        roughness: material.roughness,
        emissive: material.emissive,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        maps: [shaders::Map::zeroed(); shaders::MAPS as usize],
    };
    for (index, map) in maps(material) {
        record.flags |= 1 << index;
        let image = textures.image(&map.texture);
        let smooth = Sampler::default();
        let is_smooth =
            (map.sampler.magnify, map.sampler.minify, map.sampler.mips) == (smooth.magnify, smooth.minify, smooth.mips);
        record.maps[index as usize] = shaders::Map {
            image: image.texture_index(),
            most_taps: if is_smooth { ANISOTROPY } else { 1 },
            size: UVec2::from(image.desc().size).as_vec2(),
            filtering: device.sampler(sampler(map.sampler))?,
            uv_set: map.uv_set,
            u: map.transform.x_axis,
            v: map.transform.y_axis,
            offset: map.transform.translation,
        };
    }
    Ok(record)
}

fn sampler(sampler: Sampler) -> SamplerDesc {
    let filter = |filter: Filter| match filter {
        Filter::Nearest => scoria_vk::Filter::NEAREST,
        Filter::Linear => scoria_vk::Filter::LINEAR,
    };
    let wrap = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => SamplerAddressMode::REPEAT,
        Wrap::Mirror => SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Clamp => SamplerAddressMode::CLAMP_TO_EDGE,
    });
    SamplerDesc {
        magnify: filter(sampler.magnify),
        minify: filter(sampler.minify),
        mips: sampler.mips.map(filter),
        wrap,
    }
}
