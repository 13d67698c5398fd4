//! Textures on the GPU, which shaders reach by their index in the bindless set.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::Zeroable;
use glam::UVec2;
use scoria_engine::{Filter, Handle, Map, MipSamples, Parameter, Sampler, Shape, Texture, Wrap};
use scoria_vk::{
    BAND_ROWS, Depth, Device, Format, Graph, Image, ImageDesc, ImageHandle, SamplerAddressMode, SamplerDesc, Usage,
};

use crate::error::{Error, Result};
use crate::render::common::Resident;
use crate::render::shaders;

const ANISOTROPY: u32 = 8;

pub(crate) struct Textures {
    /// Blank ones have no copy.
    resident: Resident<Texture, GpuTexture>,
    /// The ids of those that this frame draws into.
    canvases: Vec<u64>,
    parts: Vec<Part>,
}

/// A texture that arrives over several frames.
struct Part {
    texture: Handle<Texture>,
    revision: u64,
    image: Option<Image>,
    /// In bytes.
    sent: usize,
    wanted: usize,
}

struct GpuTexture {
    image: Image,
    scale: f32,
    is_canvas: bool,
    /// Once a material has needed them.
    samples: Option<MipSamples>,
}

impl Textures {
    pub(crate) fn new() -> Self {
        Self { resident: Resident::new(), canvases: Vec::new(), parts: Vec::new() }
    }

    /// Has the next update upload a texture, unless the GPU has it.
    pub(crate) fn require(&mut self, texture: &Handle<Texture>) {
        self.resident.slot(texture);
    }

    /// Has the next update get so many of its first bytes there, ahead of that.
    pub(super) fn begin(&mut self, texture: &Handle<Texture>, wanted: usize) {
        match self.parts.iter_mut().find(|it| it.texture == *texture) {
            Some(part) => part.wanted = part.wanted.max(wanted),
            None if self.resident.contains(texture) => {}
            None => self.parts.push(Part {
                texture: texture.clone(),
                revision: texture.revision(),
                image: None,
                sent: 0,
                wanted,
            }),
        }
    }

    /// As `require`, in a form that passes can write.
    pub(crate) fn require_canvas(&mut self, texture: &Handle<Texture>) {
        let slot = self.resident.slot(texture);
        if self.resident.copy(slot).take_if(|it| !it.is_canvas).is_some() {
            self.resident.mark_stale(slot);
        }
        self.canvases.push(texture.id());
    }

    pub(super) fn is_canvas(&mut self, texture: &Handle<Texture>) -> bool {
        let slot = self.resident.slot(texture);
        self.resident.copy(slot).as_ref().is_some_and(|it| it.is_canvas)
    }

    /// One that was required so before the last update, unless it is blank.
    pub(crate) fn canvas(&mut self, graph: &mut Graph, texture: &Handle<Texture>) -> Option<ImageHandle> {
        let slot = self.resident.slot(texture);
        self.resident.copy(slot).as_ref().filter(|it| it.is_canvas).map(|it| graph.import_image(&it.image))
    }

    /// Adds a shader's values to its maps and its numbers. Their textures were required before the last update.
    pub(crate) fn lay_out<'a>(
        &mut self,
        device: &Device,
        values: impl IntoIterator<Item = &'a Parameter>,
        maps: &mut Vec<shaders::Map>,
        numbers: &mut Vec<u32>,
    ) -> Result<()> {
        for value in values {
            match value {
                Parameter::Image(map) => maps.push(
                    self.record(device, map)?.unwrap_or(shaders::Map { shape: shaders::NONE, ..Zeroable::zeroed() }),
                ),
                number => numbers.extend(number.words()),
            }
        }
        Ok(())
    }

    /// Uploads what is new or edited, and returns its ids. An edited texture gets a new index.
    pub(crate) fn update(&mut self, graph: &mut Graph) -> Result<Vec<u64>> {
        let (stale, canvases) = (self.resident.take_stale(drop), std::mem::take(&mut self.canvases));
        let (mut images, mut parts) = (Vec::new(), std::mem::take(&mut self.parts));
        for (slot, handle) in &stale {
            let (is_canvas, texture) = (canvases.contains(&handle.id()), handle.read());
            if texture.size() == [0; 2] {
                continue;
            }
            let usable = |texture: &Texture| graph.device().can_sample(describe(texture));
            let texture = match () {
                () if is_canvas => Cow::Owned(Texture::from_linear(texture.size(), &texture.to_linear())?),
                () if usable(&texture) => Cow::Borrowed(&*texture),
                () => Cow::Owned(texture.clone().decompressed()),
            };
            if !usable(&texture) {
                return Err(Error::Limit("a texture is larger than the device allows. Use a smaller one".into()));
            }
            let begun = parts.extract_if(.., |it| it.texture == *handle).next();
            let (image, sent) = match begun.filter(|it| !is_canvas && it.revision == handle.revision()) {
                Some(Part { image: Some(image), sent, .. }) => (image, sent),
                _ => (new_image(graph, &texture, is_canvas)?, 0),
            };
            send(graph, &texture, &image, sent..usize::MAX)?;
            images.push(graph.import_image(&image));
            *self.resident.copy(*slot) = Some(GpuTexture { image, scale: texture.scale(), is_canvas, samples: None });
        }
        if !images.is_empty() {
            graph.publish(&images);
        }
        // Those that are not asked for again have been given up.
        for mut part in parts.into_iter().filter(|it| it.wanted > it.sent) {
            let texture = part.texture.read();
            if part.revision == part.texture.revision() && graph.device().can_sample(describe(&texture)) {
                let image = part.image.take().map_or_else(|| new_image(graph, &texture, false), Ok)?;
                send(graph, &texture, &image, part.sent..part.wanted)?;
                drop(texture);
                self.parts.push(Part { image: Some(image), sent: part.wanted, ..part });
            }
        }
        Ok(stale.iter().map(|(_, texture)| texture.id()).collect())
    }

    /// Of a map that has a record, unless it has no mips or is drawn into.
    pub(super) fn mip_samples(&mut self, map: &Map) -> Option<&MipSamples> {
        let slot = self.resident.slot(&map.texture);
        let held = self.resident.copy(slot).as_mut().filter(|it| !it.is_canvas && map.sampler.mips.is_some())?;
        let texture = map.texture.read();
        (texture.levels().len() > 1).then(|| &*held.samples.get_or_insert_with(|| MipSamples::of(&texture)))
    }

    /// The record of a map whose texture was required before the last update, unless that is blank.
    pub(crate) fn record(&mut self, device: &Device, map: &Map) -> Result<Option<shaders::Map>> {
        let slot = self.resident.slot(&map.texture);
        let Some(GpuTexture { image, scale, .. }) = self.resident.copy(slot) else { return Ok(None) };
        let sampler = sampler(map.sampler);
        Ok(Some(shaders::Map {
            image: image.texture_index(),
            shape: match image.desc().depth {
                Depth::Flat | Depth::Samples => shaders::SHAPE_FLAT,
                Depth::Layers(_) => shaders::SHAPE_ARRAY,
                Depth::Cube => shaders::SHAPE_CUBE,
                Depth::Slices(_) => shaders::SHAPE_VOLUME,
            },
            sampler_index: device.sampler(sampler)?,
            most_taps: sampler.anisotropy,
            size: UVec2::from(image.desc().size).as_vec2(),
            scale: *scale,
            minified: shaders::NONE,
            uv_set: map.uv_set,
            u: map.transform.x_axis,
            v: map.transform.y_axis,
            offset: map.transform.translation,
        }))
    }
}

fn new_image(graph: &Graph, texture: &Texture, is_canvas: bool) -> Result<Image> {
    let (device, desc) = (graph.device(), describe(texture));
    Ok(match is_canvas {
        true => Image::new(device, "texture", desc, Usage::SAMPLE | Usage::COPY_WRITE | Usage::COMPUTE_WRITE)?,
        false => Image::texture(device, "texture", desc)?,
    })
}

fn send(graph: &mut Graph, texture: &Texture, image: &Image, bytes: Range<usize>) -> Result {
    Ok(graph.upload_texture(image, texture.bands(bytes, BAND_ROWS as usize))?)
}

/// Of several cubes, the first is used.
fn describe(texture: &Texture) -> ImageDesc {
    let depth = match texture.shape() {
        Shape::Array(layers) => Depth::Layers(layers),
        Shape::Cube(_) => Depth::Cube,
        Shape::Volume(slices) => Depth::Slices(slices),
        _ => Depth::Flat,
    };
    ImageDesc {
        format: Format::from_raw(texture.format().0 as i32),
        size: texture.size(),
        levels: texture.levels().len() as u32,
        depth,
    }
}

fn sampler(sampler: Sampler) -> SamplerDesc {
    let filter = |filter: Filter| match filter {
        Filter::Nearest => scoria_vk::Filter::NEAREST,
        _ => scoria_vk::Filter::LINEAR,
    };
    let wrap = sampler.wrap.map(|wrap| match wrap {
        Wrap::Mirror => SamplerAddressMode::MIRRORED_REPEAT,
        Wrap::Clamp => SamplerAddressMode::CLAMP_TO_EDGE,
        _ => SamplerAddressMode::REPEAT,
    });
    let desc = SamplerDesc {
        magnify: filter(sampler.magnify),
        minify: filter(sampler.minify),
        mips: sampler.mips.map(filter),
        wrap,
        anisotropy: 1,
    };
    SamplerDesc { anisotropy: if desc == SamplerDesc::smooth(wrap) { ANISOTROPY } else { 1 }, ..desc }
}
