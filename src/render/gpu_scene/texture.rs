//! Textures on the GPU, which shaders reach by their index in the bindless set.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::UVec2;
use rustc_hash::FxHashSet;
use scoria_engine::{Filter, Handle, Map, MipSamples, Parameter, Sampler, Shape, Texture, Wrap};
use scoria_vk::{
    BAND_ROWS, Depth, Device, Format, Graph, Image, ImageDesc, ImageHandle, SamplerAddressMode, SamplerDesc, Usage,
};

use super::streaming::{Allowance, MipStream, Residency, plan_mips};
use crate::error::{Error, Result};
use crate::render::common::Resident;
use crate::render::shaders;

pub(crate) struct Textures {
    /// Blank ones have no copy.
    resident: Resident<Texture, GpuTexture>,
    /// The ids of those that this frame draws into.
    canvases: Vec<u64>,
    parts: Vec<Part>,
    /// The ids of those that materials alone have asked for since the last update, and of those that others have.
    for_materials: FxHashSet<u64>,
    for_others: FxHashSet<u64>,
    allowance: Allowance,
    /// In bytes, if all were whole.
    content: u64,
    has_streams: bool,
    /// Whether any has an image to come, or may have to get one.
    is_unsettled: bool,
    plans: u64,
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
    /// If materials alone read it, and it can be streamed.
    stream: Option<MipStream>,
    id: u64,
    /// When it is whole.
    bytes: u64,
}

impl Textures {
    pub(crate) fn new() -> Self {
        let (canvases, parts, for_materials, for_others, allowance, content, has_streams, is_unsettled, plans) =
            Default::default();
        Self {
            resident: Resident::new(),
            canvases,
            parts,
            for_materials,
            for_others,
            allowance,
            content,
            has_streams,
            is_unsettled,
            plans,
        }
    }

    /// Has the next update upload all of a texture, unless the GPU has that.
    pub(crate) fn require(&mut self, texture: &Handle<Texture>) {
        let slot = self.resident.slot(texture);
        if let Some(old) = self.resident.copy(slot).take_if(|it| it.stream.is_some()) {
            self.content -= old.bytes;
            self.resident.mark_stale(slot);
        }
        if self.resident.copy(slot).is_none() {
            self.for_others.insert(texture.id());
        }
    }

    /// Likewise for a material's map, whose larger levels may be streamed.
    pub(super) fn require_streamed(&mut self, texture: &Handle<Texture>) {
        if !self.resident.contains(texture) {
            self.resident.slot(texture);
            self.for_materials.insert(texture.id());
        }
    }

    /// Has the next update get so many of its first bytes there, ahead of that.
    pub(super) fn begin(&mut self, texture: &Handle<Texture>, wanted: usize) {
        match self.parts.iter_mut().find(|it| it.texture == *texture) {
            Some(part) => part.wanted = part.wanted.max(wanted),
            None if self.resident.contains(texture) => {}
            None if texture.read().is_streamed()
                && !self.allowance.keeps_whole(self.content + bytes_of(&texture.read())) => {}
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
        if let Some(old) = self.resident.copy(slot).take_if(|it| !it.is_canvas) {
            self.content -= old.bytes;
            self.resident.mark_stale(slot);
        }
        self.canvases.push(texture.id());
    }

    pub(super) fn is_canvas(&mut self, texture: &Handle<Texture>) -> bool {
        self.resident.find(texture.id()).is_some_and(|it| it.is_canvas)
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

    /// Uploads what is new, edited or streamed, and returns its ids. Each gets a new index.
    pub(crate) fn update(&mut self, graph: &mut Graph, allowance: Allowance) -> Result<Vec<u64>> {
        let (mut for_materials, for_others) =
            (std::mem::take(&mut self.for_materials), std::mem::take(&mut self.for_others));
        let stale = self.resident.take_stale(|old| {
            self.content -= old.bytes;
            for_materials.extend(old.stream.map(|_| old.id));
        });
        let stale: Vec<_> = stale.into_iter().map(|(slot, it)| (slot, it.snapshot(), it)).collect();
        self.content += stale.iter().map(|it| bytes_of(&it.1)).sum::<u64>();
        let was_streaming = self.is_streaming();
        self.allowance = allowance;
        let keeps_whole = allowance.residency == Residency::Whole || allowance.keeps_whole(self.content);
        self.is_unsettled |= keeps_whole && (was_streaming || !stale.is_empty());
        let (mut images, mut parts, canvases) =
            (Vec::new(), std::mem::take(&mut self.parts), std::mem::take(&mut self.canvases));
        for (slot, whole, handle) in stale.iter().filter(|it| it.1.size() != [0; 2]) {
            let (id, is_canvas) = (handle.id(), canvases.contains(&handle.id()));
            let may_stream = for_materials.contains(&id) && !for_others.contains(&id) && !is_canvas;
            let is_as_it_is =
                is_sampled_as_it_is(graph.device(), whole, may_stream && allowance.keeps_whole(self.content));
            let mut stream = MipStream::new(whole, is_as_it_is).filter(|_| may_stream);
            let begun = parts.extract_if(.., |it| it.texture == *handle).next();
            let begun = begun
                .filter(|it| !is_canvas && it.revision == handle.revision())
                .and_then(|it| Some((it.image?, it.sent)));
            // Decompressing it is left to the streaming thread, as that takes as long as a frame.
            let may_hitch = !allowance.is_offline && allowance.residency != Residency::Whole && !is_as_it_is;
            let texture = match &mut stream {
                _ if is_canvas => Cow::Owned(Texture::from_linear(whole.size(), &whole.to_linear())?),
                Some(stream) if (!keeps_whole || may_hitch) && begun.is_none() => {
                    Cow::Owned(stream.take_now(stream.tail))
                }
                _ => Cow::Borrowed(&**whole),
            };
            let image = upload(graph, texture, is_as_it_is || is_canvas, begun, is_canvas)?;
            release(whole, allowance);
            images.push(graph.import_image(&image));
            self.has_streams |= stream.is_some();
            let (scale, bytes) = (if is_canvas { 1.0 } else { whole.scale() }, bytes_of(whole));
            *self.resident.copy(*slot) = Some(GpuTexture { image, scale, is_canvas, samples: None, stream, id, bytes });
        }
        let mut changed: Vec<u64> = stale.iter().map(|it| it.2.id()).collect();
        if std::mem::take(&mut self.is_unsettled) {
            let mut spent = (0, 0);
            for GpuTexture { image, stream, id, .. } in self.resident.copies_mut() {
                let Some(stream) = stream else { continue };
                keeps_whole.then(|| stream.aim(0));
                let new = match allowance.residency == Residency::Whole && stream.first > 0 {
                    true => {
                        let levels = stream.take_now(0);
                        release(&stream.texture, allowance);
                        Some(upload(graph, Cow::Owned(levels), stream.is_as_it_is, None, false)?)
                    }
                    false => stream.advance(graph, allowance, &mut spent)?,
                };
                if let Some(new) = new {
                    images.push(graph.import_image(&new));
                    changed.push(*id);
                    *image = new;
                }
                self.is_unsettled |= stream.coming_bytes() > 0;
            }
        }
        if !images.is_empty() {
            graph.publish(&images);
        }
        // Those that are not asked for again have been given up.
        for mut part in parts.into_iter().filter(|it| it.wanted > it.sent) {
            let texture = part.texture.read();
            if part.revision == part.texture.revision() && is_sampled_as_it_is(graph.device(), &texture, true) {
                let image = part.image.take().map_or_else(|| new_image(graph, &texture, false), Ok)?;
                send(graph, &texture, &image, part.sent..part.wanted)?;
                drop(texture);
                self.parts.push(Part { image: Some(image), sent: part.wanted, ..part });
            }
        }
        Ok(changed)
    }

    /// Whether only the levels that frames need are there.
    pub(super) fn is_streaming(&self) -> bool {
        self.has_streams && !self.allowance.keeps_whole(self.content)
    }

    /// Unless it is not streamed.
    pub(super) fn stream(&mut self, id: u64) -> Option<&mut MipStream> {
        self.resident.find(id)?.stream.as_mut()
    }

    /// Once materials have said what they want.
    pub(super) fn plan_mips(&mut self) {
        let fixed: u64 = self.resident.copies().filter(|it| it.1.stream.is_none()).map(|it| it.1.bytes).sum();
        let mut streams: Vec<&mut MipStream> = self.resident.copies_mut().filter_map(|it| it.stream.as_mut()).collect();
        self.plans += 1;
        plan_mips(
            &mut streams,
            self.allowance.budget.saturating_sub(fixed),
            self.plans,
            self.allowance.feedback_step().pow(2),
        );
        self.is_unsettled |= streams.iter().any(|it| it.coming_bytes() > 0);
    }

    /// Those that are there, and those that are coming.
    pub(super) fn bytes(&self) -> [u64; 2] {
        let own = |it: &GpuTexture| {
            it.stream.as_ref().map_or([it.bytes, 0], |it| [it.bytes_from(it.first), it.coming_bytes()])
        };
        self.resident.copies().map(|it| own(it.1)).fold([0; 2], |sum, it| [sum[0] + it[0], sum[1] + it[1]])
    }

    /// Of a map that has a record, unless it has no mips or is drawn into.
    pub(super) fn mip_samples(&mut self, map: &Map) -> Option<&MipSamples> {
        let held = self.resident.find(map.texture.id()).filter(|it| !it.is_canvas && map.sampler.mips.is_some())?;
        let texture = map.texture.read();
        (texture.level_bytes().len() > 1).then(|| &*held.samples.get_or_insert_with(|| MipSamples::of(&texture)))
    }

    /// The record of a map whose texture was required before the last update, unless that is blank.
    pub(crate) fn record(&mut self, device: &Device, map: &Map) -> Result<Option<shaders::Map>> {
        let Some(GpuTexture { image, scale, .. }) = self.resident.find(map.texture.id()) else { return Ok(None) };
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

fn release(texture: &Arc<Texture>, allowance: Allowance) {
    let texture = texture.clone();
    allowance.release(move || texture.release());
}

fn bytes_of(texture: &Texture) -> u64 {
    texture.level_bytes().sum::<usize>() as u64
}

/// Otherwise it is decompressed. A software device decodes a block for every texel that it reads, which is slow for BC7. So it is
/// for BC3, whose masks are read in every layer of foliage; but that stays compressed unless there is `room_to_spare`.
fn is_sampled_as_it_is(device: &Device, texture: &Texture, room_to_spare: bool) -> bool {
    let desc = describe(texture);
    let is_slow = match desc.format {
        Format::BC7_SRGB_BLOCK | Format::BC7_UNORM_BLOCK => true,
        Format::BC3_SRGB_BLOCK | Format::BC3_UNORM_BLOCK => room_to_spare,
        _ => false,
    };
    device.can_sample(desc) && !(device.is_software() && is_slow)
}

/// Into a new image, or into one that has so many of its first bytes.
fn upload(
    graph: &mut Graph,
    texture: Cow<'_, Texture>,
    is_as_it_is: bool,
    begun: Option<(Image, usize)>,
    is_canvas: bool,
) -> Result<Image> {
    let texture = if is_as_it_is { texture } else { Cow::Owned(texture.into_owned().decompressed()) };
    if !graph.device().can_sample(describe(&texture)) {
        return Err(Error::Limit("a texture is larger than the device allows. Use a smaller one".into()));
    }
    let (image, sent) = begun.map_or_else(|| new_image(graph, &texture, is_canvas).map(|it| (it, 0)), Ok)?;
    send(graph, &texture, &image, sent..usize::MAX).map(|()| image)
}

pub(super) fn new_image(graph: &Graph, texture: &Texture, is_canvas: bool) -> Result<Image> {
    let (device, desc) = (graph.device(), describe(texture));
    Ok(match is_canvas {
        true => Image::new(device, "texture", desc, Usage::SAMPLE | Usage::COPY_WRITE | Usage::COMPUTE_WRITE)?,
        false => Image::texture(device, "texture", desc)?,
    })
}

pub(super) fn send(graph: &mut Graph, texture: &Texture, image: &Image, bytes: Range<usize>) -> Result {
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
        levels: texture.level_bytes().len() as u32,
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
    SamplerDesc { anisotropy: if desc == SamplerDesc::smooth(wrap) { shaders::MOST_ANISOTROPY } else { 1 }, ..desc }
}
