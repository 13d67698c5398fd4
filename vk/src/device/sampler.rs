//! Samplers, made on first use and kept for the device's life: only a few hundred can exist.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::bindless::Table;
use super::{Device, Raw};
use crate::error::{Context, Result};

/// How a texture is filtered and wrapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerDesc {
    /// When a texel covers several pixels.
    pub magnify: vk::Filter,
    /// When a pixel covers several texels.
    pub minify: vk::Filter,
    /// Between mip levels, or `None` for the first level only.
    pub mips: Option<vk::Filter>,
    /// Along U, and along V and W.
    pub wrap: [vk::SamplerAddressMode; 2],
    /// The most taps of anisotropic filtering, where the device has that: from 1 to 16.
    pub anisotropy: u32,
}

impl SamplerDesc {
    /// Linear throughout.
    pub fn smooth(wrap: [vk::SamplerAddressMode; 2]) -> Self {
        Self {
            magnify: vk::Filter::LINEAR,
            minify: vk::Filter::LINEAR,
            mips: Some(vk::Filter::LINEAR),
            wrap,
            anisotropy: 1,
        }
    }
}

pub(crate) struct Samplers {
    raw: Arc<Raw>,
    made: Mutex<FxHashMap<SamplerDesc, (vk::Sampler, u32)>>,
}

impl Samplers {
    pub(crate) fn new(raw: &Arc<Raw>) -> Self {
        Self { raw: raw.clone(), made: Mutex::default() }
    }
}

impl Device {
    /// The sampler's index in the bindless set.
    pub fn sampler(&self, desc: SamplerDesc) -> Result<u32> {
        let mut made = self.samplers.made.lock();
        let vacancy = match made.entry(desc) {
            Entry::Occupied(entry) => return Ok(entry.get().1),
            Entry::Vacant(entry) => entry,
        };
        let blend_mips = desc.mips == Some(vk::Filter::LINEAR);
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(desc.magnify)
            .min_filter(desc.minify)
            .mipmap_mode(if blend_mips { vk::SamplerMipmapMode::LINEAR } else { vk::SamplerMipmapMode::NEAREST })
            // The specification's way to keep both filters while staying on the first level.
            .max_lod(if desc.mips.is_some() { vk::LOD_CLAMP_NONE } else { 0.25 })
            .anisotropy_enable(desc.anisotropy > 1 && self.adapter.optional.anisotropy)
            .max_anisotropy(desc.anisotropy as f32)
            .address_mode_u(desc.wrap[0])
            .address_mode_v(desc.wrap[1])
            .address_mode_w(desc.wrap[1]);
        // SAFETY: only anisotropy needs a feature, which guarantees 16 taps.
        let sampler = unsafe { self.raw.create_sampler(&info, None) }.to("create a sampler")?;
        let index = self.bindless.insert(Table::Samplers, vk::DescriptorImageInfo::default().sampler(sampler))?;
        Ok(vacancy.insert((sampler, index)).1)
    }
}

impl Drop for Samplers {
    fn drop(&mut self) {
        for (sampler, _) in self.made.get_mut().values() {
            // SAFETY: the device is idle when its parts are dropped.
            unsafe { self.raw.destroy_sampler(*sampler, None) };
        }
    }
}
