//! Textures, their images and their samplers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::Affine2;
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use rayon::prelude::*;
use serde::Deserialize;

use super::document::{extension, find, known};
use super::{File, Result, Within, uri};
use crate::asset::Allowance;
use crate::{Encoding, Filter, Handle, Map, Sampler, Shape, Texture, Wrap};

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
pub(super) struct Textures(BTreeMap<(usize, Encoding), Option<Handle<Texture>>>);

impl Textures {
    /// Decodes the images that `references` lead to, in parallel.
    pub(super) fn read<'a>(
        file: &File<'_>,
        references: impl Iterator<Item = (&'a Reference, Encoding)>,
    ) -> Result<Self> {
        let mut images = BTreeSet::new();
        for (reference, encoding) in references {
            images.extend(source(file, reference.index)?.map(|image| (image, encoding)));
        }
        let (allowance, done) = (Allowance::for_images(file.bytes_read), AtomicUsize::new(0));
        let decode = |&(image, encoding): &(usize, Encoding)| {
            let texture = read_image(file, image, encoding, &allowance).within("image", image)?;
            (file.context.report)(0.1 + 0.5 * (done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / images.len() as f32);
            Ok(((image, encoding), texture.map(Handle::new)))
        };
        images.par_iter().map(decode).collect::<Result<_>>().map(Self)
    }

    pub(super) fn map(&self, file: &File<'_>, reference: &Reference, encoding: Encoding) -> Result<Option<Map>> {
        let Some(texture) = source(file, reference.index)?.and_then(|image| self.0[&(image, encoding)].as_ref()) else {
            return Ok(None);
        };
        let mut map = Map { uv_set: reference.tex_coord, ..Map::new(texture) };
        if let Some(index) = file.document.textures[reference.index.value()].sampler {
            map.sampler =
                read_sampler(find(&file.document.samplers, index, "sampler")?).within("sampler", index.value())?;
        }
        if let Some(it) = reference.extensions.as_ref().and_then(|it| it.texture_transform.as_ref()) {
            // V points down, so a counter-clockwise turn is a negative angle.
            map.transform =
                Affine2::from_scale_angle_translation(it.scale.0.into(), -it.rotation.0, it.offset.0.into());
            map.uv_set = it.tex_coord.unwrap_or(map.uv_set);
        }
        Ok(Some(map))
    }

    pub(super) fn into_handles(self) -> Vec<Handle<Texture>> {
        self.0.into_values().flatten().collect()
    }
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

fn read_image(file: &File<'_>, index: usize, encoding: Encoding, allowance: &Allowance) -> Result<Option<Texture>> {
    let image = &file.document.images[index];
    let texture = match (image.buffer_view, &image.uri) {
        (Some(view), _) => Texture::decode_within(file.view(view)?.0, encoding, allowance)?,
        (None, Some(uri)) if uri::is_missing(file.context, uri) => {
            log::warn!("{}: the image {uri} is missing", file.context.path.display());
            return Ok((encoding == Encoding::Srgb).then(Texture::placeholder));
        }
        (None, Some(uri)) => {
            let bytes = uri::fetch(file.context, uri)?;
            allowance.earn(bytes.len());
            Texture::decode_within(&bytes, encoding, allowance)?
        }
        (None, None) => return Err("it has neither a URI nor a buffer view".into()),
    };
    Ok(Some(if texture.shape() == Shape::Flat { texture } else { texture.first_image(usize::MAX) }))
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
