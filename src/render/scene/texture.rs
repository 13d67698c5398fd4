//! Textures on the GPU, which shaders reach by their index in the bindless set.

use std::borrow::Cow;

use bytemuck::Zeroable;
use glam::UVec2;
use scoria_engine::{Filter, Handle, Map, Parameter, Sampler, Shape, Texture, Wrap};
use scoria_vk::{Depth, Device, Format, Graph, Image, ImageDesc, ImageHandle, SamplerAddressMode, SamplerDesc, Usage};

use crate::render::resident::Resident;
use crate::render::shaders;
use crate::{Error, Result};

const ANISOTROPY: u32 = 8;

pub(in crate::render) struct Textures {
    /// Blank ones have no copy.
    resident: Resident<Texture, Holding>,
    /// The ids of those that this frame draws into.
    canvases: Vec<u64>,
}

struct Holding {
    image: Image,
    scale: f32,
    is_canvas: bool,
}

impl Textures {
    pub(super) fn new() -> Self {
        Self { resident: Resident::new(), canvases: Vec::new() }
    }

    /// Has the next update upload a texture, unless the GPU has it.
    pub(in crate::render) fn require(&mut self, texture: &Handle<Texture>) {
        self.resident.slot(texture);
    }

    /// The same, in a form that passes can write.
    pub(in crate::render) fn require_canvas(&mut self, texture: &Handle<Texture>) {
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
    pub(in crate::render) fn canvas(&mut self, graph: &mut Graph, texture: &Handle<Texture>) -> Option<ImageHandle> {
        let slot = self.resident.slot(texture);
        self.resident.copy(slot).as_ref().filter(|it| it.is_canvas).map(|it| graph.import_image(&it.image))
    }

    /// Adds a shader's values to its maps and its numbers. Their textures were required before the last update.
    pub(in crate::render) fn lay_out<'a>(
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
    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<Vec<u64>> {
        let (stale, canvases) = (self.resident.take_stale(drop), std::mem::take(&mut self.canvases));
        let (mut images, mut copies) = (Vec::new(), Vec::new());
        for (slot, texture) in &stale {
            let (is_canvas, texture) = (canvases.contains(&texture.id()), texture.read());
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
                return Err(Error::Limit("a texture is larger than the device allows. Use a smaller one"));
            }
            let image = Image::new(
                graph.device(),
                "texture",
                describe(&texture),
                Usage::SAMPLE | Usage::COPY_WRITE | if is_canvas { Usage::COMPUTE_WRITE } else { Usage::empty() },
            )?;
            let handle = images.push_mut(graph.import_image(
                &self.resident.copy(*slot).insert(Holding { image, scale: texture.scale(), is_canvas }).image,
            ));
            for (level, texels) in (0..).zip(texture.levels()) {
                copies.push((graph.upload("texels", texels.len(), texels.iter().copied())?, handle.level(level)));
            }
        }
        if !images.is_empty() {
            let mut pass = graph.transfer("upload textures");
            copies.iter_mut().for_each(|(texels, level)| _ = pass.copy_to_image(texels, level));
            graph.publish(&images);
        }
        Ok(stale.iter().map(|(_, texture)| texture.id()).collect())
    }

    /// The record of a map whose texture was required before the last update, unless that is blank.
    pub(in crate::render) fn record(&mut self, device: &Device, map: &Map) -> Result<Option<shaders::Map>> {
        let slot = self.resident.slot(&map.texture);
        let Some(Holding { image, scale, .. }) = self.resident.copy(slot) else { return Ok(None) };
        let filtering = sampler(map.sampler);
        Ok(Some(shaders::Map {
            image: image.texture_index(),
            shape: match image.desc().depth {
                Depth::Flat | Depth::Samples => shaders::SHAPE_FLAT,
                Depth::Layers(_) => shaders::SHAPE_ARRAY,
                Depth::Cube => shaders::SHAPE_CUBE,
                Depth::Slices(_) => shaders::SHAPE_VOLUME,
            },
            filtering: device.sampler(filtering)?,
            most_taps: if filtering == SamplerDesc::smooth(filtering.wrap) { ANISOTROPY } else { 1 },
            size: UVec2::from(image.desc().size).as_vec2(),
            scale: *scale,
            uv_set: map.uv_set,
            u: map.transform.x_axis,
            v: map.transform.y_axis,
            offset: map.transform.translation,
        }))
    }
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
