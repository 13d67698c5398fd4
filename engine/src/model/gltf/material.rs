//! Materials. Their extensions are many and alike, so they are read from plain JSON, by tables of paths.

use std::collections::BTreeMap;

use glam::Vec4;
use gltf::json::Value;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::file::from_value;
use super::texture::{Reference, Textures};
use super::{File, Result, Within};
use crate::asset::Handle;
use crate::base::With;
use crate::ecs::Extras;
use crate::graphics::{AlphaMode, Encoding, MapKind, Material, Texture};
use crate::model::data::NamedMaterial;
use crate::model::skeleton::{Field, Setter};

const GLOSSY: &str = "pbrSpecularGlossiness";
const TRANSLUCENT: &str = "diffuse_transmission";

/// A path is an extension without its `KHR_materials_`, or nothing for the material itself; and the keys within it.
type Path = (&'static str, &'static str);

const MAPS: [(MapKind, Encoding, Path); 19] = [
    (MapKind::BaseColor, Encoding::Srgb, ("", "/pbrMetallicRoughness/baseColorTexture")),
    (MapKind::MetallicRoughness, Encoding::Linear, ("", "/pbrMetallicRoughness/metallicRoughnessTexture")),
    (MapKind::Normal, Encoding::Linear, ("", "/normalTexture")),
    (MapKind::Occlusion, Encoding::Linear, ("", "/occlusionTexture")),
    (MapKind::Emissive, Encoding::Srgb, ("", "/emissiveTexture")),
    (MapKind::Specular, Encoding::Linear, ("specular", "/specularTexture")),
    (MapKind::SpecularColor, Encoding::Srgb, ("specular", "/specularColorTexture")),
    (MapKind::Clearcoat, Encoding::Linear, ("clearcoat", "/clearcoatTexture")),
    (MapKind::ClearcoatRoughness, Encoding::Linear, ("clearcoat", "/clearcoatRoughnessTexture")),
    (MapKind::ClearcoatNormal, Encoding::Linear, ("clearcoat", "/clearcoatNormalTexture")),
    (MapKind::SheenColor, Encoding::Srgb, ("sheen", "/sheenColorTexture")),
    (MapKind::SheenRoughness, Encoding::Linear, ("sheen", "/sheenRoughnessTexture")),
    (MapKind::Transmission, Encoding::Linear, ("transmission", "/transmissionTexture")),
    (MapKind::Thickness, Encoding::Linear, ("volume", "/thicknessTexture")),
    (MapKind::Iridescence, Encoding::Linear, ("iridescence", "/iridescenceTexture")),
    (MapKind::IridescenceThickness, Encoding::Linear, ("iridescence", "/iridescenceThicknessTexture")),
    (MapKind::Anisotropy, Encoding::Linear, ("anisotropy", "/anisotropyTexture")),
    (MapKind::DiffuseTransmission, Encoding::Linear, (TRANSLUCENT, "/diffuseTransmissionTexture")),
    (MapKind::DiffuseTransmissionColor, Encoding::Srgb, (TRANSLUCENT, "/diffuseTransmissionColorTexture")),
];

/// These take the place of the first two of [`MAPS`].
const GLOSSY_MAPS: [(MapKind, Encoding, Path); 3] = [
    (MapKind::BaseColor, Encoding::Srgb, (GLOSSY, "/diffuseTexture")),
    (MapKind::SpecularColor, Encoding::Srgb, (GLOSSY, "/specularGlossinessTexture")),
    (MapKind::Glossiness, Encoding::Srgb, (GLOSSY, "/specularGlossinessTexture")),
];

/// With its default, which counts its components, and what it does.
type Factor = (Path, &'static [f32], Setter<Material>);

const EMISSIVE: [Factor; 2] = [
    (("", "/emissiveFactor"), &[0.0; 3], |it, to| it.emissive = to.truncate()),
    (("emissive_strength", "/emissiveStrength"), &[1.0], |it, to| it.emissive *= to.x),
];

const FACTORS: [Factor; 27] = [
    (("", "/pbrMetallicRoughness/baseColorFactor"), &[1.0; 4], |it, to| {
        (it.base_color, it.alpha) = (to.truncate(), to.w)
    }),
    (("", "/pbrMetallicRoughness/metallicFactor"), &[1.0], |it, to| it.metallic = to.x),
    (("", "/pbrMetallicRoughness/roughnessFactor"), &[1.0], |it, to| it.roughness = to.x),
    (("", "/normalTexture/scale"), &[1.0], |it, to| it.normal_scale = to.x),
    (("", "/occlusionTexture/strength"), &[1.0], |it, to| it.occlusion_strength = to.x),
    (("", "/alphaCutoff"), &[0.5], |it, to| {
        if let AlphaMode::Mask(cutoff) = &mut it.alpha_mode {
            *cutoff = to.x
        }
    }),
    (("ior", "/ior"), &[1.5], |it, to| it.ior = to.x),
    (("specular", "/specularFactor"), &[1.0], |it, to| it.specular = to.x),
    (("specular", "/specularColorFactor"), &[1.0; 3], |it, to| it.specular_color = to.truncate()),
    (("clearcoat", "/clearcoatFactor"), &[0.0], |it, to| it.clearcoat = to.x),
    (("clearcoat", "/clearcoatRoughnessFactor"), &[0.0], |it, to| it.clearcoat_roughness = to.x),
    (("clearcoat", "/clearcoatNormalTexture/scale"), &[1.0], |it, to| it.clearcoat_normal_scale = to.x),
    (("sheen", "/sheenColorFactor"), &[0.0; 3], |it, to| it.sheen_color = to.truncate()),
    (("sheen", "/sheenRoughnessFactor"), &[0.0], |it, to| it.sheen_roughness = to.x),
    (("transmission", "/transmissionFactor"), &[0.0], |it, to| it.transmission = to.x),
    (("volume", "/thicknessFactor"), &[0.0], |it, to| it.thickness = to.x),
    (("volume", "/attenuationColor"), &[1.0; 3], |it, to| it.attenuation_color = to.truncate()),
    (("volume", "/attenuationDistance"), &[f32::INFINITY], |it, to| it.attenuation_distance = to.x),
    (("dispersion", "/dispersion"), &[0.0], |it, to| it.dispersion = to.x),
    (("iridescence", "/iridescenceFactor"), &[0.0], |it, to| it.iridescence = to.x),
    (("iridescence", "/iridescenceIor"), &[1.3], |it, to| it.iridescence_ior = to.x),
    (("iridescence", "/iridescenceThicknessMinimum"), &[100.0], |it, to| it.iridescence_thickness[0] = to.x),
    (("iridescence", "/iridescenceThicknessMaximum"), &[400.0], |it, to| it.iridescence_thickness[1] = to.x),
    (("anisotropy", "/anisotropyStrength"), &[0.0], |it, to| it.anisotropy = to.x),
    (("anisotropy", "/anisotropyRotation"), &[0.0], |it, to| it.anisotropy_rotation = to.x),
    ((TRANSLUCENT, "/diffuseTransmissionFactor"), &[0.0], |it, to| it.diffuse_transmission = to.x),
    ((TRANSLUCENT, "/diffuseTransmissionColorFactor"), &[1.0; 3], |it, to| {
        it.diffuse_transmission_color = to.truncate()
    }),
];

/// These are applied over [`FACTORS`]. An index of refraction of zero reflects everything, which leaves reflectance
/// to the specular colour.
const GLOSSY_FACTORS: [Factor; 3] = [
    ((GLOSSY, "/diffuseFactor"), &[1.0; 4], FACTORS[0].2),
    ((GLOSSY, "/glossinessFactor"), &[1.0], |it, to| it.roughness = 1.0 - to.x),
    ((GLOSSY, "/specularFactor"), &[1.0; 3], |it, to| {
        (it.specular_color, it.metallic, it.ior) = (to.truncate(), 0.0, 0.0)
    }),
];

/// A field, with the pointer and the value at rest of each of its slots.
type Slots = (Field, Vec<(String, Vec4)>);

/// What a JSON pointer within a material animates.
pub(super) fn field(material: &Value, pointer: &str) -> Result<Option<Slots>> {
    let spelled = |(extension, keys): Path| match extension {
        "" => keys.to_owned(),
        _ => format!("/extensions/KHR_materials_{extension}{keys}"),
    };
    let own = |factor: &Factor| (spelled(factor.0), factor.1);
    let factors = FACTORS.iter().chain(&GLOSSY_FACTORS).map(|it| (Field::Factor(it.2), vec![own(it)]));
    let uvs = MAPS.iter().chain(&GLOSSY_MAPS).map(|&(kind, _, path)| {
        let parts: [(&str, &[f32]); 3] = [("offset", &[0.0; 2]), ("rotation", &[0.0]), ("scale", &[1.0; 2])];
        (
            Field::Uvs(kind),
            parts.map(|it| (format!("{}/extensions/KHR_texture_transform/{}", spelled(path), it.0), it.1)).into(),
        )
    });
    let mut fields = factors.chain([(Field::Emissive, EMISSIVE.iter().map(own).collect())]).chain(uvs);
    let Some((field, parts)) = fields.find(|it| it.1.iter().any(|part| part.0 == pointer)) else { return Ok(None) };
    // Emission is a fallback for viewers that lack unlit materials.
    if matches!(field, Field::Emissive) && Json(material).is_unlit() {
        return Ok(None);
    }
    let at_rest =
        |(pointer, default): (String, &[f32])| numbers(material.pointer(&pointer), default).map(|it| (pointer, it));
    Ok(Some((field, parts.into_iter().map(at_rest).collect::<Result<_>>()?)))
}

/// One number, or an array as long as `default`.
fn numbers(value: Option<&Value>, default: &[f32]) -> Result<Vec4> {
    let read = |value: &Value| {
        if default.len() == 1 { f32::deserialize(value).map(|it| vec![it]) } else { Vec::deserialize(value) }
    };
    match value.map_or(Ok(default.to_vec()), read).map_err(|why| why.to_string())? {
        numbers if numbers.len() != default.len() => {
            Err(format!("it has {} numbers, not {}", numbers.len(), default.len()))
        }
        numbers => Ok(Vec4::from_array(std::array::from_fn(|it| numbers.get(it).copied().unwrap_or(0.0)))),
    }
}

pub(super) struct Materials {
    /// The file's, and then the default one.
    pub(super) all: Vec<NamedMaterial>,
    /// Why some could not be read. They keep their places, with default values.
    pub(super) broken: BTreeMap<usize, String>,
}

/// With their textures, as those are drawn. Equal materials of one name share a handle. A fault in one that is `needed` is the file's.
pub(super) fn read_all(file: &File<'_>, needed: &FxHashSet<usize>) -> Result<(Materials, Vec<Handle<Texture>>)> {
    let default = Ok(Value::Null);
    let sources = || file.document.materials.iter().chain([&default]).map(|it| it.as_ref().map(Json));
    let references: Vec<Result<_>> = sources().map(|it| it.map_err(String::clone)?.references()).collect();
    let uses = references.iter().enumerate().flat_map(|(index, all)| {
        all.iter().flatten().map(move |(_, encoding, it)| (it, *encoding, needed.contains(&index)))
    });
    let textures = Textures::read(file, uses)?;

    let (mut all, mut broken, mut distinct) = (Vec::new(), BTreeMap::new(), FxHashMap::default());
    for (index, (source, references)) in sources().zip(references).enumerate() {
        let source = source.unwrap_or(Json(&Value::Null));
        let material = references.and_then(|references| {
            let mut material = source.factors()?;
            for (kind, encoding, reference) in references {
                material.maps.extend(textures.map(file, &reference, encoding)?.map(|map| (kind, map)));
            }
            Ok(material)
        });
        let material = match material.within("material", index) {
            Err(cause) if needed.contains(&index) => return Err(cause),
            material => material.map_err(|cause| broken.insert(index, cause)).unwrap_or_default(),
        };
        let name = source.0["name"].as_str().unwrap_or_default();
        all.push(NamedMaterial {
            name: name.to_owned(),
            handle: distinct.entry((name, format!("{material:?}"))).or_insert_with(|| Handle::new(material)).clone(),
            extras: source.0.get("extras").cloned().map(Extras::new),
        });
    }
    let cut_out = all.iter().map(|it| it.handle.read()).filter(|it| it.is_cut_out());
    let cut_out = cut_out.filter_map(|it| Some(it.maps.get(&MapKind::BaseColor)?.texture.clone()));
    // Each once, as a thread that waited for its own cutout would never go on.
    cut_out.map(|it| (it.id(), it)).collect::<FxHashMap<_, _>>().par_iter().for_each(|it| _ = it.1.read().cutout());
    let drawn = |material: &NamedMaterial| {
        let it = material.handle.read();
        it.maps.iter().map(|(&kind, map)| map.drawn_texture(kind, it.is_cut_out(), true)).collect::<Vec<_>>()
    };
    let (mut drawn, mut seen): (Vec<Handle<Texture>>, _) = (all.iter().flat_map(drawn).collect(), FxHashSet::default());
    drawn.retain(|it| seen.insert(it.id()));
    Ok((Materials { all, broken }, drawn))
}

struct Json<'a>(&'a Value);

impl Json<'_> {
    fn find(&self, (extension, keys): Path) -> Option<&Value> {
        let owner = if extension.is_empty() {
            self.0
        } else {
            self.0.get("extensions")?.get(format!("KHR_materials_{extension}"))?
        };
        owner.pointer(keys)
    }

    fn get<T: DeserializeOwned>(&self, path: Path) -> Result<Option<T>> {
        self.find(path).map(from_value).transpose().map_err(|why| format!("{}{}: {why}", path.0, path.1))
    }

    fn is_unlit(&self) -> bool {
        self.find(("unlit", "")).is_some()
    }

    /// An unlit material has its colour from the core properties, unless there are none.
    fn is_glossy(&self) -> bool {
        self.find((GLOSSY, "")).is_some() && !(self.is_unlit() && self.find(("", "/pbrMetallicRoughness")).is_some())
    }

    fn references(&self) -> Result<Vec<(MapKind, Encoding, Reference)>> {
        let (own, skipped) = if self.is_glossy() { (&GLOSSY_MAPS[..], 2) } else { (&[][..], 0) };
        let read = |&(kind, encoding, path): &(MapKind, Encoding, Path)| {
            self.get(path).map(|it| Some((kind, encoding, it?))).transpose()
        };
        let shown = own.iter().chain(&MAPS[skipped..]).filter(|it| it.0 == MapKind::BaseColor || !self.is_unlit());
        shown.filter_map(read).collect()
    }

    fn factors(&self) -> Result<Material> {
        let double_sided = self.get(("", "/doubleSided"))?.unwrap_or(false);
        let mut it = Material::default().with(|it| it.double_sided = double_sided);
        it.unlit = self.is_unlit();
        it.alpha_mode = match self.get::<String>(("", "/alphaMode"))?.as_deref() {
            None | Some("OPAQUE") => AlphaMode::Opaque,
            Some("MASK") => AlphaMode::Mask(0.0),
            Some("BLEND") => AlphaMode::Blend,
            Some(other) => return Err(format!("its alphaMode {other:?} is not one that glTF defines")),
        };
        let glossy = GLOSSY_FACTORS.iter().filter(|_| self.is_glossy());
        for &(path, default, set) in FACTORS.iter().chain(&EMISSIVE).chain(glossy) {
            set(&mut it, numbers(self.find(path), default).map_err(|why| format!("{}{}: {why}", path.0, path.1))?);
        }
        if it.unlit {
            // The rest is a fallback for viewers that lack the extension.
            let Material { base_color, alpha, alpha_mode, .. } = it;
            it = Material { base_color, alpha, alpha_mode, double_sided, unlit: true, ..Material::default() };
        }
        Ok(it)
    }
}
