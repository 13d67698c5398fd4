//! Materials and their textures.

use std::collections::BTreeSet;

use glam::{Affine2, Vec3, Vec4};
use gltf::json::texture::{MagFilter, MinFilter, WrappingMode};
use gltf::json::{self, Index};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::document::{find, known};
use super::{File, Result, Within, uri};
use crate::{Encoding, Filter, Handle, Map, Material, Sampler, Texture, Wrap};

pub(super) struct Materials {
    by_index: FxHashMap<usize, Handle<Material>>,
    default: Handle<Material>,
}

/// What glTF's three kinds of reference to a texture have in common.
struct Reference {
    texture: Index<json::Texture>,
    uv_set: u32,
    transform: Option<json::extensions::texture::TextureTransform>,
    encoding: Encoding,
}

type Textures = FxHashMap<(usize, Encoding), Handle<Texture>>;

impl Materials {
    /// Reads the materials in `used`, decoding their images in parallel.
    pub(super) fn read(file: &File<'_>, used: impl Iterator<Item = Index<json::Material>>) -> Result<Self> {
        let document = &file.document;
        let (mut materials, mut images) = (Vec::new(), BTreeSet::new());
        for index in used.collect::<BTreeSet<_>>() {
            let material = find(&document.materials, index, "material")?;
            let references = references(material).within("material", index.value())?;
            for reference in references.iter().flatten() {
                let texture =
                    find(&document.textures, reference.texture, "texture").within("material", index.value())?;
                images.extend(source(texture).map(|image| (image, reference.encoding)));
            }
            materials.push((index.value(), material, references));
        }
        let decode = |(image, encoding): (Index<json::Image>, Encoding)| {
            Ok(((image.value(), encoding), Handle::new(read_image(file, image, encoding)?)))
        };
        let textures: Textures = images.into_par_iter().map(decode).collect::<Result<_>>()?;

        let mut by_index = FxHashMap::default();
        for (index, material, references) in materials {
            let mut maps = [const { None }; 5];
            for (map, reference) in maps.iter_mut().zip(references) {
                *map =
                    reference.map(|it| read_map(file, it, &textures)).transpose().within("material", index)?.flatten();
            }
            by_index.insert(index, Handle::new(convert(material, maps)));
        }
        Ok(Self { by_index, default: Handle::new(convert(&json::Material::default(), Default::default())) })
    }

    pub(super) fn get(&self, index: Option<Index<json::Material>>) -> &Handle<Material> {
        index.map_or(&self.default, |index| &self.by_index[&index.value()])
    }
}

/// `maps` is in the order of [`references`].
fn convert(material: &json::Material, maps: [Option<Map>; 5]) -> Material {
    let pbr = &material.pbr_metallic_roughness;
    let strength = material.extensions.as_ref().and_then(|it| it.emissive_strength.as_ref());
    let [base_color_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map] = maps;
    Material {
        base_color: Vec4::from(pbr.base_color_factor.0).truncate(),
        metallic: pbr.metallic_factor.0,
        roughness: pbr.roughness_factor.0,
        emissive: Vec3::from(material.emissive_factor.0) * strength.map_or(1.0, |it| it.emissive_strength.0),
        normal_scale: material.normal_texture.as_ref().map_or(1.0, |it| it.scale),
        occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |it| it.strength.0),
        double_sided: material.double_sided,
        base_color_map,
        metallic_roughness_map,
        normal_map,
        occlusion_map,
        emissive_map,
    }
}

fn references(material: &json::Material) -> Result<[Option<Reference>; 5]> {
    let plain = |info: &Option<json::texture::Info>, encoding: Encoding| {
        let info = info.as_ref()?;
        let transform = info.extensions.as_ref().and_then(|it| it.texture_transform.clone());
        Some(Reference { texture: info.index, uv_set: info.tex_coord, transform, encoding })
    };
    // `gltf` leaves the transform of these two kinds as raw JSON.
    let raw =
        |texture: Index<json::Texture>, uv_set: u32, extensions: Option<&serde_json::Map<String, json::Value>>| {
            let transform =
                extensions.and_then(|it| it.get("KHR_texture_transform")).map(Deserialize::deserialize).transpose();
            transform
                .map(|transform| Reference { texture, uv_set, transform, encoding: Encoding::Linear })
                .map_err(|why| why.to_string())
        };
    let (pbr, normal, occlusion) =
        (&material.pbr_metallic_roughness, &material.normal_texture, &material.occlusion_texture);
    Ok([
        plain(&pbr.base_color_texture, Encoding::Srgb),
        plain(&pbr.metallic_roughness_texture, Encoding::Linear),
        normal
            .as_ref()
            .map(|it| raw(it.index, it.tex_coord, it.extensions.as_ref().map(|it| &it.others)))
            .transpose()?,
        occlusion
            .as_ref()
            .map(|it| raw(it.index, it.tex_coord, it.extensions.as_ref().map(|it| &it.others)))
            .transpose()?,
        plain(&material.emissive_texture, Encoding::Srgb),
    ])
}

/// `gltf` marks a texture without a source by the greatest index.
fn source(texture: &json::Texture) -> Option<Index<json::Image>> {
    Some(texture.source).filter(|image| image.value() != u32::MAX as usize)
}

fn read_map(file: &File<'_>, reference: Reference, textures: &Textures) -> Result<Option<Map>> {
    let texture = &file.document.textures[reference.texture.value()];
    let Some(image) = source(texture) else { return Ok(None) };
    let mut map = Map { uv_set: reference.uv_set, ..Map::new(&textures[&(image.value(), reference.encoding)]) };
    if let Some(index) = texture.sampler {
        map.sampler =
            read_sampler(find(&file.document.samplers, index, "sampler")?).within("sampler", index.value())?;
    }
    if let Some(transform) = reference.transform {
        // V points down, so a counter-clockwise turn is a negative angle.
        map.transform = Affine2::from_scale_angle_translation(
            transform.scale.0.into(),
            -transform.rotation.0,
            transform.offset.0.into(),
        );
        map.uv_set = transform.tex_coord.unwrap_or(map.uv_set);
    }
    Ok(Some(map))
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

fn read_image(file: &File<'_>, index: Index<json::Image>, encoding: Encoding) -> Result<Texture> {
    let image = find(&file.document.images, index, "image")?;
    let decode = |bytes: &[u8]| Texture::decode(bytes, encoding).map_err(|why| why.to_string());
    let texture = match (image.buffer_view, &image.uri) {
        (Some(view), _) => file.view(view).and_then(|(bytes, _)| decode(bytes)),
        (None, Some(uri)) => uri::fetch(file.path, uri).and_then(|bytes| decode(&bytes)),
        (None, None) => Err("it has neither a URI nor a buffer view".into()),
    };
    texture.within("image", index.value())
}
