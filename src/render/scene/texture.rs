//! Textures on the GPU, which shaders reach by their index in the bindless set.

use std::borrow::Cow;

use glam::UVec2;
use scoria_engine::{Filter, Handle, Map, Sampler, Shape, Texture, Wrap};
use scoria_vk::{Depth, Device, Format, Graph, Image, ImageDesc, SamplerAddressMode, SamplerDesc, Usage};

use crate::render::resident::Resident;
use crate::render::shaders;
use crate::{Error, Result};

const ANISOTROPY: u32 = 8;

/// Each has its image and its scale, unless it is blank.
pub(super) struct Textures(Resident<Texture, (Image, f32)>);

impl Textures {
    pub(super) fn new() -> Self {
        Self(Resident::new())
    }

    /// Has the next update upload a texture, unless the GPU has it.
    pub(super) fn require(&mut self, texture: &Handle<Texture>) {
        self.0.slot(texture);
    }

    /// Uploads what is new or edited, and returns its ids. An edited texture gets a new index.
    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<Vec<u64>> {
        let stale = self.0.take_stale(drop);
        let (mut images, mut copies) = (Vec::new(), Vec::new());
        for (slot, texture) in &stale {
            let texture = texture.read();
            if texture.size() == [0; 2] {
                continue;
            }
            let usable = |texture: &Texture| graph.device().can_sample(describe(texture));
            let texture =
                if usable(&texture) { Cow::Borrowed(&*texture) } else { Cow::Owned(texture.clone().decompressed()) };
            if !usable(&texture) {
                return Err(Error::Limit("a texture is larger than the device allows. Use a smaller one"));
            }
            let image = Image::new(graph.device(), "texture", describe(&texture), Usage::SAMPLE | Usage::COPY_WRITE)?;
            let handle = images.push_mut(graph.import_image(&self.0.copy(*slot).insert((image, texture.scale())).0));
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
    pub(super) fn record(&mut self, device: &Device, map: &Map) -> Result<Option<shaders::Map>> {
        let slot = self.0.slot(&map.texture);
        let Some((image, scale)) = self.0.copy(slot) else { return Ok(None) };
        let filtering = sampler(map.sampler);
        Ok(Some(shaders::Map {
            image: image.texture_index(),
            shape: match image.desc().depth {
                Depth::Flat => shaders::SHAPE_FLAT,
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
