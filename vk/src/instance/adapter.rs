//! Which physical devices qualify, and which to use.

use std::ffi::CStr;

use ash::{khr, vk};

use super::Instance;
use super::surface::Surface;
use crate::error::{Context, Error, Result};

/// What a physical device is, and what it lacks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AdapterInfo {
    /// The maker's name for it.
    pub name: String,
    /// "discrete GPU", "integrated GPU", "virtual GPU", "software" or "other".
    pub kind: &'static str,
    /// The newest Vulkan version it supports.
    pub api_version: String,
    /// The driver's name and version.
    pub driver: String,
    /// What the engine needs and this device lacks, by the Vulkan specification's names. Empty if it qualifies.
    pub missing: Vec<String>,
}

/// A band of a texture starts at a multiple of so many rows of blocks, as AMD's copy engine needs.
pub const BAND_ROWS: u32 = 16;

/// Best first.
const KINDS: [(vk::PhysicalDeviceType, &str); 4] = [
    (vk::PhysicalDeviceType::DISCRETE_GPU, "discrete GPU"),
    (vk::PhysicalDeviceType::INTEGRATED_GPU, "integrated GPU"),
    (vk::PhysicalDeviceType::VIRTUAL_GPU, "virtual GPU"),
    (vk::PhysicalDeviceType::CPU, "software"),
];

impl AdapterInfo {
    /// The index of the device that `wanted` names, by index or by part of its name; else of the best that qualifies.
    #[doc(hidden)]
    pub fn choose(adapters: &[AdapterInfo], wanted: Option<&str>) -> Result<usize> {
        if adapters.is_empty() {
            return Err(Error::NoDriver("no driver offers a device".into()));
        }
        let matches = |&index: &usize| match wanted.map(|text| (text, text.parse::<usize>())) {
            Some((_, Ok(number))) if number < adapters.len() => number == index,
            Some((text, _)) => adapters[index].name.to_lowercase().contains(&text.to_lowercase()),
            None => true,
        };
        let candidates: Vec<usize> = (0..adapters.len()).filter(matches).collect();
        if let (Some(wanted), []) = (wanted, candidates.as_slice()) {
            let names: Vec<String> = adapters.iter().enumerate().map(|(i, it)| format!("{i}: {}", it.name)).collect();
            return Err(Error::NoDevice(format!("none is named `{wanted}`. Choose from {}", names.join(", "))));
        }
        let rank = |&index: &usize| KINDS.iter().take_while(|(_, kind)| *kind != adapters[index].kind).count();
        candidates.iter().copied().filter(|&index| adapters[index].missing.is_empty()).min_by_key(rank).ok_or_else(
            || {
                let lacks =
                    |&index: &usize| format!("{} lacks {}", adapters[index].name, adapters[index].missing.join(", "));
                let faults: Vec<String> = candidates.iter().map(lacks).collect();
                Error::NoDevice(format!("{}. Update the driver, or use another GPU", faults.join("; ")))
            },
        )
    }
}

#[derive(Default)]
pub(crate) struct Features {
    v10: vk::PhysicalDeviceFeatures,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

impl Features {
    /// The one list of what the engine needs, for both checking and enabling.
    fn needed(&mut self) -> [(&'static str, &mut vk::Bool32); 20] {
        let Self { v10, v12, v13 } = self;
        [
            ("multiDrawIndirect", &mut v10.multi_draw_indirect),
            ("drawIndirectFirstInstance", &mut v10.draw_indirect_first_instance),
            ("fragmentStoresAndAtomics", &mut v10.fragment_stores_and_atomics),
            ("depthClamp", &mut v10.depth_clamp),
            ("shaderClipDistance", &mut v10.shader_clip_distance),
            ("shaderStorageImageExtendedFormats", &mut v10.shader_storage_image_extended_formats),
            ("fullDrawIndexUint32", &mut v10.full_draw_index_uint32),
            ("shaderSampledImageArrayDynamicIndexing", &mut v10.shader_sampled_image_array_dynamic_indexing),
            ("shaderStorageImageArrayDynamicIndexing", &mut v10.shader_storage_image_array_dynamic_indexing),
            ("shaderStorageImageWriteWithoutFormat", &mut v10.shader_storage_image_write_without_format),
            ("runtimeDescriptorArray", &mut v12.runtime_descriptor_array),
            ("descriptorBindingPartiallyBound", &mut v12.descriptor_binding_partially_bound),
            (
                "descriptorBindingSampledImageUpdateAfterBind",
                &mut v12.descriptor_binding_sampled_image_update_after_bind,
            ),
            (
                "descriptorBindingStorageImageUpdateAfterBind",
                &mut v12.descriptor_binding_storage_image_update_after_bind,
            ),
            ("descriptorBindingUpdateUnusedWhilePending", &mut v12.descriptor_binding_update_unused_while_pending),
            ("shaderSampledImageArrayNonUniformIndexing", &mut v12.shader_sampled_image_array_non_uniform_indexing),
            ("scalarBlockLayout", &mut v12.scalar_block_layout),
            ("timelineSemaphore", &mut v12.timeline_semaphore),
            ("bufferDeviceAddress", &mut v12.buffer_device_address),
            ("synchronization2", &mut v13.synchronization2),
        ]
    }

    /// Calls `with` on a chain in which exactly the needed features are on, and those that the adapter has to spare.
    pub(crate) fn enabled<T>(adapter: &Adapter, with: impl FnOnce(&mut vk::PhysicalDeviceFeatures2<'_>) -> T) -> T {
        let mut features = Self::default();
        features.needed().into_iter().for_each(|(_, flag)| *flag = vk::TRUE);
        let Optional { wide_atomics, draw_count, anisotropy, full_indices, statistics, ray_queries, narrow_subgroups } =
            adapter.optional;
        features.v10 =
            features.v10.shader_int64(wide_atomics).sampler_anisotropy(anisotropy).full_draw_index_uint32(full_indices);
        features.v12 = features.v12.shader_buffer_int64_atomics(wide_atomics).draw_indirect_count(draw_count);
        // Vulkan 1.3 guarantees these.
        let mut v13 = features.v13.dynamic_rendering(true).maintenance4(true).subgroup_size_control(narrow_subgroups);
        let chain = vk::PhysicalDeviceFeatures2::default().features(features.v10);
        let mut tells =
            vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
        let chain = if statistics { chain.push_next(&mut tells) } else { chain };
        let mut builds = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default().acceleration_structure(true);
        let mut casts = vk::PhysicalDeviceRayQueryFeaturesKHR::default().ray_query(true);
        let chain = if ray_queries { chain.push_next(&mut builds).push_next(&mut casts) } else { chain };
        with(&mut chain.push_next(&mut features.v12).push_next(&mut v13))
    }
}

/// The features that are used where a device has them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Optional {
    pub(crate) wide_atomics: bool,
    pub(crate) draw_count: bool,
    pub(crate) anisotropy: bool,
    /// Indices may use all their 32 bits, and not 24.
    pub(crate) full_indices: bool,
    /// Of compiled shaders.
    pub(crate) statistics: bool,
    pub(crate) ray_queries: bool,
    /// Its subgroups are wider than 32 threads, and a compute shader may ask for those.
    pub(crate) narrow_subgroups: bool,
}

pub(crate) struct Adapter {
    pub(crate) raw: vk::PhysicalDevice,
    pub(crate) info: AdapterInfo,
    pub(crate) properties: vk::PhysicalDeviceProperties,
    pub(crate) max_allocation: u64,
    pub(crate) queue_family: u32,
    /// That of a copy engine, which works beside the rest of the GPU.
    pub(crate) transfer_family: Option<u32>,
    pub(crate) timestamp_bits: u32,
    pub(crate) optional: Optional,
    /// Whether it is layered over another API, as MoltenVK is over Metal.
    pub(crate) is_portability: bool,
}

impl Adapter {
    /// Those in use, each once.
    pub(crate) fn queue_families(&self) -> Vec<u32> {
        [self.queue_family].into_iter().chain(self.transfer_family.filter(|&it| it != self.queue_family)).collect()
    }

    pub(crate) fn is_software(&self) -> bool {
        self.properties.device_type == vk::PhysicalDeviceType::CPU
    }
}

impl Instance {
    /// Describes every physical device, in the order that indices refer to.
    pub fn adapters(&self) -> Result<Vec<AdapterInfo>> {
        Ok(self.examine_all(None)?.into_iter().map(|adapter| adapter.info).collect())
    }

    pub(crate) fn choose_adapter(&self, wanted: Option<&str>, surface: Option<&Surface>) -> Result<Adapter> {
        let mut adapters = self.examine_all(surface)?;
        let infos: Vec<AdapterInfo> = adapters.iter().map(|adapter| adapter.info.clone()).collect();
        Ok(adapters.swap_remove(AdapterInfo::choose(&infos, wanted)?))
    }

    fn examine_all(&self, surface: Option<&Surface>) -> Result<Vec<Adapter>> {
        // SAFETY: the instance is alive.
        let devices = unsafe { self.raw.enumerate_physical_devices() }.map_err(|why| Error::NoDriver(why.to_string()));
        devices?.into_iter().map(|raw| self.examine(raw, surface)).collect()
    }

    fn examine(&self, raw: vk::PhysicalDevice, surface: Option<&Surface>) -> Result<Adapter> {
        // SAFETY: `raw` belongs to this instance.
        let (properties, families, extensions) = unsafe {
            (
                self.raw.get_physical_device_properties(raw),
                self.raw.get_physical_device_queue_family_properties(raw),
                self.raw.enumerate_device_extension_properties(raw).to("list a device's extensions")?,
            )
        };
        let (mut missing, mut features) = (Vec::<String>::new(), Features::default());
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Properties::default();
        if properties.api_version < vk::API_VERSION_1_3 {
            missing.push("Vulkan 1.3".into());
        } else {
            let mut chain =
                vk::PhysicalDeviceFeatures2::default().push_next(&mut features.v12).push_next(&mut features.v13);
            let mut more =
                vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
            // SAFETY: the device's version has all these structures.
            unsafe {
                self.raw.get_physical_device_features2(raw, &mut chain);
                self.raw.get_physical_device_properties2(raw, &mut more);
            }
            features.v10 = chain.features;
            missing.extend(features.needed().iter().filter(|(_, flag)| **flag == 0).map(|(name, _)| (*name).into()));
            for operations in [vk::SubgroupFeatureFlags::BALLOT, vk::SubgroupFeatureFlags::SHUFFLE] {
                let is_missing = !v11.subgroup_supported_operations.contains(operations);
                missing.extend(is_missing.then(|| format!("VK_SUBGROUP_FEATURE_{operations:?}_BIT")));
            }
        }
        // Vulkan guarantees the other formats in use, but lets a device draw depth in 24 bits alone.
        // SAFETY: `raw` belongs to this instance.
        let depth = unsafe { self.raw.get_physical_device_format_properties(raw, vk::Format::D32_SFLOAT) };
        if !depth.optimal_tiling_features.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT) {
            missing.push("VK_FORMAT_D32_SFLOAT as an attachment".into());
        }

        let offers = |name: &CStr| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let has_swapchain = offers(khr::swapchain::NAME);
        let presents = |family: u32| {
            surface.is_none_or(|surface| {
                // SAFETY: the surface and the device belong to this instance, and the family exists.
                has_swapchain
                    && unsafe { surface.calls.get_physical_device_surface_support(raw, family, surface.raw) }
                        == Ok(true)
            })
        };
        let abilities = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let only_copies = |it: &vk::QueueFamilyProperties| {
            it.queue_flags & !(vk::QueueFlags::SPARSE_BINDING | vk::QueueFlags::PROTECTED) == vk::QueueFlags::TRANSFER
                && BAND_ROWS.is_multiple_of(it.min_image_transfer_granularity.height)
        };
        let transfer_family = families.iter().position(only_copies).map(|it| it as u32);
        let queue = (0..).zip(families).find(|(index, it)| it.queue_flags.contains(abilities) && presents(*index));
        if queue.is_none() {
            missing.push(format!("a queue that draws{}", if surface.is_some() { " to this window" } else { "" }));
        }

        let text = |name: Option<&CStr>| name.unwrap_or_default().to_string_lossy().into_owned();
        let version = properties.api_version;
        let info = AdapterInfo {
            name: text(properties.device_name_as_c_str().ok()),
            kind: KINDS.iter().find(|(kind, _)| *kind == properties.device_type).map_or("other", |(_, name)| name),
            api_version: format!("{}.{}", vk::api_version_major(version), vk::api_version_minor(version)),
            driver: format!("{} {}", text(v12.driver_name_as_c_str().ok()), text(v12.driver_info_as_c_str().ok())),
            missing,
        };
        let (queue_family, timestamp_bits) = queue.map_or((0, 0), |(index, it)| (index, it.timestamp_valid_bits));
        Ok(Adapter {
            raw,
            info,
            properties,
            max_allocation: v11.max_memory_allocation_size,
            queue_family,
            transfer_family,
            timestamp_bits,
            optional: Optional {
                statistics: offers(khr::pipeline_executable_properties::NAME),
                // Each extension guarantees its feature.
                ray_queries: offers(khr::ray_query::NAME) && offers(khr::acceleration_structure::NAME),
                narrow_subgroups: (v13.min_subgroup_size..v11.subgroup_size).contains(&32)
                    && v13.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE),
                wide_atomics: features.v10.shader_int64 & features.v12.shader_buffer_int64_atomics == vk::TRUE,
                full_indices: features.v10.full_draw_index_uint32 == vk::TRUE,
                draw_count: features.v12.draw_indirect_count == vk::TRUE,
                // Lavapipe takes the axis from neighbouring threads, which in compute may show anything.
                anisotropy: features.v10.sampler_anisotropy == vk::TRUE
                    && properties.device_type != vk::PhysicalDeviceType::CPU,
            },
            is_portability: offers(khr::portability_subset::NAME),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn adapters() -> Vec<AdapterInfo> {
        let adapter = |name: &str, kind, missing: &[&str]| AdapterInfo {
            name: name.into(),
            kind,
            missing: missing.iter().map(|it| it.to_string()).collect(),
            ..Default::default()
        };
        vec![
            adapter("llvmpipe", "software", &[]),
            adapter("Old Card 680", "discrete GPU", &["bufferDeviceAddress"]),
            adapter("Built-in", "integrated GPU", &[]),
        ]
    }

    #[test]
    fn the_best_device_that_qualifies_is_chosen() {
        assert_eq!(AdapterInfo::choose(&adapters(), None).unwrap(), 2);
    }

    #[test]
    fn a_device_is_found_by_index_or_by_name_in_any_case() {
        assert_eq!(AdapterInfo::choose(&adapters(), Some("0")).unwrap(), 0);
        assert_eq!(AdapterInfo::choose(&adapters(), Some("LLVM")).unwrap(), 0);
    }

    #[test]
    fn a_refusal_names_the_missing_feature_or_the_choices() {
        let refusal = |wanted| AdapterInfo::choose(&adapters(), Some(wanted)).unwrap_err().to_string();
        assert!(refusal("680").contains("Old Card 680 lacks bufferDeviceAddress"));
        assert!(refusal("7").contains("2: Built-in"));
    }
}
