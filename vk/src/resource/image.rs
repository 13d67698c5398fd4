//! Images, with their views and their entries in the bindless set.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::hazard::History;
use super::usage::Usage;
use crate::device::{Block, Device, Garbage, Table};
use crate::error::{Context, Error, Result};

/// What an image has besides width and height.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Nothing.
    Flat,
    /// Four samples in each texel.
    Samples,
    /// This many layers.
    Layers(u32),
    /// Six faces. A single level is seen as six layers.
    Cube,
    /// This many slices, which halve with each level.
    Slices(u32),
}

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDesc {
    /// Its texel format.
    pub format: vk::Format,
    /// Width and height of the first level.
    pub size: [u32; 2],
    /// Mip levels.
    pub levels: u32,
    /// Its layers, faces or slices.
    pub depth: Depth,
}

impl ImageDesc {
    /// An image of one level.
    pub fn new(format: vk::Format, size: impl Into<[u32; 2]>) -> Self {
        Self { format, size: size.into(), levels: 1, depth: Depth::Flat }
    }

    /// The same, with every mip level down to one texel.
    pub fn with_mips(self) -> Self {
        Self { levels: self.size[0].max(self.size[1]).max(1).ilog2() + 1, ..self }
    }

    pub(crate) fn level_size(&self, level: u32) -> [u32; 2] {
        self.size.map(|side| (side >> level).max(1))
    }

    pub(crate) fn extent(&self, level: u32) -> vk::Extent3D {
        let ([width, height], depth) =
            (self.level_size(level), if let Depth::Slices(slices) = self.depth { slices } else { 1 });
        vk::Extent3D { width, height, depth: (depth >> level).max(1) }
    }

    pub(crate) fn layers(&self) -> u32 {
        match self.depth {
            Depth::Layers(layers) => layers,
            Depth::Cube => 6,
            Depth::Flat | Depth::Samples | Depth::Slices(_) => 1,
        }
    }

    pub(crate) fn samples(&self) -> vk::SampleCountFlags {
        if self.depth == Depth::Samples { vk::SampleCountFlags::TYPE_4 } else { vk::SampleCountFlags::TYPE_1 }
    }

    fn create_info(&self, usage: vk::ImageUsageFlags) -> vk::ImageCreateInfo<'static> {
        vk::ImageCreateInfo::default()
            .flags(if self.depth == Depth::Cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(if let Depth::Slices(_) = self.depth { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
            .format(self.format)
            .extent(self.extent(0))
            .mip_levels(self.levels)
            .array_layers(self.layers())
            .samples(self.samples())
            .usage(usage)
    }

    /// Of some rows of a level, from tightly packed texels at `offset`.
    pub(crate) fn copy_region(&self, offset: u64, level: u32, rows: Range<u32>) -> vk::BufferImageCopy {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(self.range(0..1).aspect_mask);
        vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(layers.mip_level(level).layer_count(self.layers()))
            .image_offset(vk::Offset3D::default().y(rows.start as i32))
            .image_extent(self.extent(level).height(rows.len() as u32))
    }

    pub(crate) fn range(&self, levels: Range<u32>) -> vk::ImageSubresourceRange {
        let depth = self.format == vk::Format::D32_SFLOAT;
        vk::ImageSubresourceRange::default()
            .aspect_mask(if depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR })
            .base_mip_level(levels.start)
            .level_count(levels.end - levels.start)
            .layer_count(self.layers())
    }
}

/// An image that lasts across frames.
pub struct Image(pub(crate) Arc<RawImage>);

impl Image {
    /// `usage` is every way in which passes will use it.
    pub fn new(device: &Arc<Device>, name: &'static str, desc: ImageDesc, usage: Usage) -> Result<Self> {
        let image = RawImage::unbound(device, name, desc, usage.image_usage())?;
        let block = Block::new(device, name, image.requirements(), MemoryLocation::GpuOnly, false)?;
        Ok(Self(image.bind(block)?))
    }

    /// One that is only [uploaded to](crate::Graph::upload_texture) and sampled.
    pub fn texture(device: &Arc<Device>, name: &'static str, desc: ImageDesc) -> Result<Self> {
        let (usage, families) = ((Usage::SAMPLE | Usage::COPY_WRITE).image_usage(), device.adapter.queue_families());
        let mut image = RawImage::shared(device, name, desc, usage, &families)?;
        image.takes_transfers = true;
        let block = Block::new(device, name, image.requirements(), MemoryLocation::GpuOnly, false)?;
        Ok(Self(image.bind(block)?))
    }

    /// Its shape.
    pub fn desc(&self) -> ImageDesc {
        self.0.desc
    }

    /// Its index in the bindless set. Shaders may use that once [`Graph::publish`](crate::Graph::publish) has run.
    pub fn texture_index(&self) -> u32 {
        self.0.views[0].texture.expect("the image was made without a sampling usage")
    }
}

pub(crate) struct View {
    pub(crate) raw: vk::ImageView,
    pub(crate) texture: Option<u32>,
    pub(crate) storage: Option<u32>,
}

pub(crate) struct RawImage {
    device: Arc<Device>,
    pub(crate) name: &'static str,
    pub(crate) raw: vk::Image,
    pub(crate) desc: ImageDesc,
    usage: vk::ImageUsageFlags,
    /// The whole image; then, if shaders write it, each level.
    views: Vec<View>,
    pub(crate) history: History,
    /// Whether a transfer queue may write it.
    pub(crate) takes_transfers: bool,
    /// False for a swapchain's images.
    owned: bool,
    _block: Option<Arc<Block>>,
}

impl Device {
    /// Whether an image of this shape can be copied to and sampled. Block formats are optional in Vulkan.
    pub fn can_sample(&self, desc: ImageDesc) -> bool {
        let info = desc.create_info((Usage::SAMPLE | Usage::COPY_WRITE).image_usage());
        let (instance, adapter) = (&self.raw.instance.raw, self.adapter.raw);
        // SAFETY: the adapter belongs to this instance.
        let most = unsafe {
            instance.get_physical_device_image_format_properties(
                adapter,
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                info.flags,
            )
        };
        most.is_ok_and(|most| {
            let (wanted, largest) = (info.extent, most.max_extent);
            wanted.width <= largest.width
                && wanted.height <= largest.height
                && wanted.depth <= largest.depth
                && info.array_layers <= most.max_array_layers
                && most.sample_counts.contains(info.samples)
        })
    }

    /// The longest side of an image that can be made and drawn to.
    pub fn longest_image_side(&self) -> u32 {
        let limits = &self.adapter.properties.limits;
        limits.max_image_dimension2_d.min(limits.max_framebuffer_width).min(limits.max_framebuffer_height)
    }

    /// Fails unless this size is within that. `what` names it in the error.
    pub fn check_image_size(&self, what: &str, [width, height]: [u32; 2]) -> Result<()> {
        let limit = self.longest_image_side();
        if width.min(height) > 0 && width.max(height) <= limit {
            return Ok(());
        }
        Err(Error::Limit {
            what: format!("a {what} size of {width}x{height}"),
            limit: format!("1x1 to {limit}x{limit}"),
        })
    }
}

impl RawImage {
    fn wrap(
        device: &Arc<Device>,
        name: &'static str,
        raw: vk::Image,
        desc: ImageDesc,
        usage: vk::ImageUsageFlags,
    ) -> Self {
        device.raw.name(raw, name);
        let history = History::new(desc.levels);
        Self {
            device: device.clone(),
            name,
            raw,
            desc,
            usage,
            views: Vec::new(),
            history,
            takes_transfers: false,
            owned: false,
            _block: None,
        }
    }

    pub(crate) fn of_swapchain(device: &Arc<Device>, raw: vk::Image, desc: ImageDesc) -> Result<Arc<Self>> {
        let mut image = Self::wrap(device, "window", raw, desc, vk::ImageUsageFlags::COLOR_ATTACHMENT);
        image.add_view(None)?;
        Ok(Arc::new(image))
    }

    pub(crate) fn unbound(
        device: &Arc<Device>,
        name: &'static str,
        desc: ImageDesc,
        usage: vk::ImageUsageFlags,
    ) -> Result<Self> {
        Self::shared(device, name, desc, usage, &[])
    }

    /// Likewise, for all these queue families at once.
    fn shared(
        device: &Arc<Device>,
        name: &'static str,
        desc: ImageDesc,
        usage: vk::ImageUsageFlags,
        families: &[u32],
    ) -> Result<Self> {
        device.check_image_size(name, desc.size)?;
        let sharing = if families.len() > 1 { vk::SharingMode::CONCURRENT } else { vk::SharingMode::EXCLUSIVE };
        let info = desc.create_info(usage).sharing_mode(sharing).queue_family_indices(families);
        // SAFETY: the size is within the limit, and callers ask `can_sample` about any but the required formats.
        let raw = unsafe { device.raw.create_image(&info, None) }.to("create an image")?;
        let mut image = Self::wrap(device, name, raw, desc, usage);
        image.owned = true;
        Ok(image)
    }

    pub(crate) fn requirements(&self) -> vk::MemoryRequirements {
        // SAFETY: the image is alive.
        unsafe { self.device.raw.get_image_memory_requirements(self.raw) }
    }

    pub(crate) fn bind(mut self, block: Arc<Block>) -> Result<Arc<Self>> {
        let memory = &block.allocation;
        // SAFETY: the block meets this image's requirements, and is held as long as the image.
        unsafe { self.device.raw.bind_image_memory(self.raw, memory.memory(), memory.offset()) }
            .to("bind an image's memory")?;
        self._block = Some(block);
        let copies = vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        if !copies.contains(self.usage) {
            self.add_view(None)?;
        }
        if self.usage.contains(vk::ImageUsageFlags::STORAGE) {
            (0..self.desc.levels).try_for_each(|level| self.add_view(Some(level)))?;
        }
        Ok(Arc::new(self))
    }

    /// The view of one level, or of all.
    pub(crate) fn view(&self, level: Option<u32>) -> &View {
        &self.views[level.filter(|_| self.views.len() > 1).map_or(0, |level| level as usize + 1)]
    }

    fn add_view(&mut self, level: Option<u32>) -> Result<()> {
        let levels = level.map_or(0..self.desc.levels, |level| level..level + 1);
        let kind = match (self.desc.depth, level) {
            (Depth::Flat | Depth::Samples, _) => vk::ImageViewType::TYPE_2D,
            (Depth::Cube, None) => vk::ImageViewType::CUBE,
            (Depth::Cube | Depth::Layers(_), _) => vk::ImageViewType::TYPE_2D_ARRAY,
            (Depth::Slices(_), _) => vk::ImageViewType::TYPE_3D,
        };
        let info = vk::ImageViewCreateInfo::default().image(self.raw).view_type(kind);
        let info = info.format(self.desc.format).subresource_range(self.desc.range(levels));
        // SAFETY: the image has memory, and these levels.
        let raw = unsafe { self.device.raw.create_image_view(&info, None) }.to("create an image view")?;
        let view = self.views.push_mut(View { raw, texture: None, storage: None });
        let describe =
            |layout: vk::ImageLayout| vk::DescriptorImageInfo::default().image_view(raw).image_layout(layout);
        let set = &self.device.bindless;
        if self.usage.contains(vk::ImageUsageFlags::SAMPLED) {
            view.texture = Some(set.insert(Table::Textures, describe(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL))?);
        }
        if level.is_some() {
            view.storage = Some(set.insert(Table::Storages, describe(vk::ImageLayout::GENERAL))?);
        }
        Ok(())
    }
}

impl Drop for RawImage {
    fn drop(&mut self) {
        for view in &self.views {
            let descriptors = [(Table::Textures, view.texture), (Table::Storages, view.storage)];
            for (table, index) in descriptors.into_iter().filter_map(|(table, index)| Some((table, index?))) {
                self.device.discard(Garbage::Descriptor(table, index));
            }
            self.device.discard(Garbage::View(view.raw));
        }
        if self.owned {
            self.device.discard(Garbage::Image(self.raw));
        }
    }
}
