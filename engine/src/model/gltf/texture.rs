//! Textures, their images and their samplers.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Affine2;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use rayon::prelude::*;
use serde::Deserialize;

use super::file::{extension, find, known, uri};
use super::{File, Result, Within};
use crate::asset::{DecodeBudget, Handle};
use crate::graphics::{Encoding, Filter, Import, Map, Sampler, Texture, Wrap};

/// A material's use of a texture.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reference {
    index: Index<json::Texture>,
    #[serde(default)]
    tex_coord: u32,
    extensions: Option<json::extensions::texture::Info>,
}

#[derive(Deserialize)]
struct Alternative {
    source: Index<json::Image>,
}

/// By image. None for one whose file is missing, where a map is better left out than replaced.
pub(super) struct Textures(BTreeMap<(usize, Encoding), Result<Option<Handle<Texture>>>>);

/// What materials ask of an image.
#[derive(Default)]
struct Demand {
    needed: bool,
    mips: bool,
    is_pixelated: bool,
}

impl Textures {
    /// Decodes the images that `references` lead to, in parallel. A fault in one that is needed is the file's.
    pub(super) fn read<'a>(
        file: &File<'_>,
        references: impl Iterator<Item = (&'a Reference, Encoding, bool)>,
    ) -> Result<Self> {
        let mut demands: BTreeMap<(usize, Encoding), Demand> = BTreeMap::new();
        for (reference, encoding, needed) in references {
            if let (Ok(Some(image)), Ok(sampler)) = (source(file, reference.index), sampler(file, reference.index)) {
                let demand = demands.entry((image, encoding)).or_default();
                demand.needed |= needed;
                demand.mips |= sampler.mips.is_some();
                demand.is_pixelated |= sampler.magnify == Filter::Nearest;
            }
        }
        let mut images: Vec<usize> = demands.keys().map(|it| it.0).collect();
        images.dedup();
        let budget = DecodeBudget::for_images(file.bytes_read);
        let encoded: BTreeMap<_, _> = images.into_par_iter().map(|it| (it, fetch(file, it, &budget))).collect();

        // All headers are held against the limit before any pixel is decoded, and what is needed has the first claim.
        let mut demands: Vec<_> = demands.into_iter().collect();
        demands.sort_by_key(|it| !it.1.needed);
        let mut admitted = Vec::new();
        for ((image, encoding), demand) in demands {
            let bytes = encoded[&image].as_ref().map_err(String::clone).and_then(|bytes| {
                bytes.iter().try_for_each(|it| budget.spend(Texture::decoded_bytes(it)?)).map(|()| bytes.as_deref())
            });
            match bytes.map_err(|cause| in_image(file, image, cause)) {
                Err(cause) if demand.needed => return Err(cause),
                bytes => admitted.push(((image, encoding), demand, bytes)),
            }
        }

        let (done, count) = (AtomicUsize::new(0), admitted.len());
        let decoded = admitted.into_par_iter().map(|((image, encoding), demand, bytes)| {
            let import = Import { encoding, mips: demand.mips, is_in_model: true, is_smooth: !demand.is_pixelated };
            let texture = bytes.and_then(|it| decode(file, it, import).map_err(|cause| in_image(file, image, cause)));
            (file.context.report)(0.1 + 0.3 * (done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / count as f32);
            match texture {
                Err(cause) if demand.needed => Err(cause),
                texture => Ok(((image, encoding), texture.map(|it| it.map(Handle::new)))),
            }
        });
        decoded.collect::<Result<_>>().map(Self)
    }

    pub(super) fn map(&self, file: &File<'_>, reference: &Reference, encoding: Encoding) -> Result<Option<Map>> {
        let (image, sampler) = (source(file, reference.index)?, sampler(file, reference.index)?);
        let Some(texture) = image.map_or(Ok(None), |image| self.0[&(image, encoding)].clone())? else {
            return Ok(None);
        };
        let mut map = Map { uv_set: reference.tex_coord, sampler, ..Map::new(texture) };
        if let Some(it) = reference.extensions.as_ref().and_then(|it| it.texture_transform.as_ref()) {
            // V points down, so a counter-clockwise turn is a negative angle.
            map.transform =
                Affine2::from_scale_angle_translation(it.scale.0.into(), -it.rotation.0, it.offset.0.into());
            map.uv_set = it.tex_coord.unwrap_or(map.uv_set);
        }
        Ok(Some(map))
    }
}

/// A cause, with the image's file if it has one that the cause does not name.
fn in_image(file: &File<'_>, index: usize, cause: String) -> String {
    let uri = file.document.images[index].as_ref().ok().and_then(|it| it.uri.as_deref());
    let name = uri.filter(|it| !it.contains(':') && !cause.contains(it)).map(percent_encoding::percent_decode_str);
    format!("image {index}: {}{cause}", name.map_or(String::new(), |it| format!("{}: ", it.decode_utf8_lossy())))
}

/// The image of a texture, preferring the compressed ones that extensions offer.
fn source(file: &File<'_>, index: Index<json::Texture>) -> Result<Option<usize>> {
    let texture = find(&file.document.textures, index, "texture")?;
    let others = texture.extensions.as_ref().map(|it| &it.others);
    let offered = |name: &str| extension::<Alternative>(others, name).map(|it| it.map(|it| it.source));
    // `gltf` marks a texture without a source by the greatest index.
    let plain = Some(texture.source).filter(|image| image.value() != u32::MAX as usize);
    let basis = offered("KHR_texture_basisu")?.filter(|_| cfg!(feature = "basis") || plain.is_none());
    let image = basis.or(offered("EXT_texture_webp")?).or(plain);
    image.map(|image| find(&file.document.images, image, "image").map(|_| image.value())).transpose()
}

/// The bytes of an image, unless its file is missing.
fn fetch<'a>(file: &'a File<'_>, index: usize, budget: &DecodeBudget) -> Result<Option<Cow<'a, [u8]>>> {
    let image = file.document.images[index].as_ref().map_err(String::clone)?;
    match (image.buffer_view, &image.uri) {
        (Some(view), _) => Ok(Some(file.view(view)?.0.into())),
        (None, Some(uri)) if uri::is_missing(file.context, uri) => {
            let why = file.error(format!("the image {uri} is missing"));
            log::warn!(target: "scoria::load", "{why}");
            file.missing.lock().push(why);
            Ok(None)
        }
        (None, Some(uri)) => {
            uri::fetch(file.context, uri).inspect(|it| budget.earn(it.len())).map(|it| Some(it.into()))
        }
        (None, None) => Err("it has neither a URI nor a buffer view".into()),
    }
}

fn decode(file: &File<'_>, bytes: Option<&[u8]>, import: Import) -> Result<Option<Texture>> {
    let Some(bytes) = bytes else { return Ok((import.encoding == Encoding::Srgb).then(Texture::placeholder)) };
    import.run(&file.context.cache, bytes).map(Some)
}

fn sampler(file: &File<'_>, texture: Index<json::Texture>) -> Result<Sampler> {
    let Some(index) = find(&file.document.textures, texture, "texture")?.sampler else { return Ok(Sampler::default()) };
    read_sampler(find(&file.document.samplers, index, "sampler")?).within("sampler", index.value())
}

fn read_sampler(sampler: &json::texture::Sampler) -> Result<Sampler> {
    use Filter::{Linear, Nearest};
    let magnify = match sampler.mag_filter.as_ref().map(|it| known(it, "magFilter")).transpose()? {
        Some(MagFilter::Nearest) => Nearest,
        Some(MagFilter::Linear) | None => Linear,
    };
    let (minify, mips) = match sampler.min_filter.as_ref().map(|it| known(it, "minFilter")).transpose()? {
        Some(MinFilter::Nearest) => (Nearest, None),
        Some(MinFilter::Linear) => (Linear, None),
        Some(MinFilter::NearestMipmapNearest) => (Nearest, Some(Nearest)),
        Some(MinFilter::LinearMipmapNearest) => (Linear, Some(Nearest)),
        Some(MinFilter::NearestMipmapLinear) => (Nearest, Some(Linear)),
        Some(MinFilter::LinearMipmapLinear) | None => (Linear, Some(Linear)),
    };
    let wrap = [known(&sampler.wrap_s, "wrapS")?, known(&sampler.wrap_t, "wrapT")?].map(|mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::ClampToEdge => Wrap::Clamp,
    });
    Ok(Sampler { magnify, minify, mips, wrap })
}
