//! Materials. Their extensions are many and alike, so they are read from plain JSON, by tables of paths.

use glam::{Vec3, Vec4};
use gltf::json::Value;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::texture::{Reference, Textures};
use super::{File, Result, Within};
use crate::model::NamedMaterial;
use crate::{AlphaMode, Encoding, Extras, Handle, MapKind, Material, Texture};

const GLOSSY: &str = "pbrSpecularGlossiness";

/// A path is an extension without its `KHR_materials_`, or nothing for the material itself; and the keys within it.
type Path = (&'static str, &'static str);

const MAPS: [(MapKind, Encoding, Path); 17] = [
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
];

/// These take the place of the first two of [`MAPS`].
const GLOSSY_MAPS: [(MapKind, Encoding, Path); 3] = [
    (MapKind::BaseColor, Encoding::Srgb, (GLOSSY, "/diffuseTexture")),
    (MapKind::SpecularColor, Encoding::Srgb, (GLOSSY, "/specularGlossinessTexture")),
    (MapKind::Glossiness, Encoding::Srgb, (GLOSSY, "/specularGlossinessTexture")),
];

/// The file's materials and then the default one, with their textures. Equal materials share a handle.
pub(super) fn read_all(file: &File<'_>) -> Result<(Vec<NamedMaterial>, Vec<Handle<Texture>>)> {
    let sources: Vec<Json<'_>> = file.document.materials.iter().chain([&Value::Null]).map(Json).collect();
    let references: Vec<_> = sources
        .iter()
        .enumerate()
        .map(|(index, it)| it.references().within("material", index))
        .collect::<Result<_>>()?;
    let textures = Textures::read(file, references.iter().flatten().map(|(_, encoding, it)| (it, *encoding)))?;

    let (mut materials, mut distinct) = (Vec::new(), FxHashMap::default());
    for (index, (source, references)) in sources.iter().zip(references).enumerate() {
        let mut material = source.factors().within("material", index)?;
        for (kind, encoding, reference) in references {
            material
                .maps
                .extend(textures.map(file, &reference, encoding).within("material", index)?.map(|map| (kind, map)));
        }
        materials.push(NamedMaterial {
            name: source.0["name"].as_str().unwrap_or_default().to_owned(),
            handle: distinct.entry(format!("{material:?}")).or_insert_with(|| Handle::new(material)).clone(),
            extras: source.0.get("extras").cloned().map(Extras::new),
        });
    }
    Ok((materials, textures.into_handles()))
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
        self.find(path).map(T::deserialize).transpose().map_err(|why| format!("{}{}: {why}", path.0, path.1))
    }

    fn references(&self) -> Result<Vec<(MapKind, Encoding, Reference)>> {
        let (own, skipped) = if self.find((GLOSSY, "")).is_some() { (&GLOSSY_MAPS[..], 2) } else { (&[][..], 0) };
        let read = |&(kind, encoding, path): &(MapKind, Encoding, Path)| {
            self.get(path).map(|it| Some((kind, encoding, it?))).transpose()
        };
        own.iter().chain(&MAPS[skipped..]).filter_map(read).collect()
    }

    fn factors(&self) -> Result<Material> {
        let mut it = Material::new(Vec3::ONE).with_metallic(1.0).with_roughness(1.0);
        let (mut cutoff, mut emissive_strength) = (0.5, 1.0);
        let [thinnest, thickest] = &mut it.iridescence_thickness;
        let numbers: [(&mut f32, Path); 22] = [
            (&mut it.metallic, ("", "/pbrMetallicRoughness/metallicFactor")),
            (&mut it.roughness, ("", "/pbrMetallicRoughness/roughnessFactor")),
            (&mut it.normal_scale, ("", "/normalTexture/scale")),
            (&mut it.occlusion_strength, ("", "/occlusionTexture/strength")),
            (&mut cutoff, ("", "/alphaCutoff")),
            (&mut emissive_strength, ("emissive_strength", "/emissiveStrength")),
            (&mut it.ior, ("ior", "/ior")),
            (&mut it.specular, ("specular", "/specularFactor")),
            (&mut it.clearcoat, ("clearcoat", "/clearcoatFactor")),
            (&mut it.clearcoat_roughness, ("clearcoat", "/clearcoatRoughnessFactor")),
            (&mut it.clearcoat_normal_scale, ("clearcoat", "/clearcoatNormalTexture/scale")),
            (&mut it.sheen_roughness, ("sheen", "/sheenRoughnessFactor")),
            (&mut it.transmission, ("transmission", "/transmissionFactor")),
            (&mut it.thickness, ("volume", "/thicknessFactor")),
            (&mut it.attenuation_distance, ("volume", "/attenuationDistance")),
            (&mut it.dispersion, ("dispersion", "/dispersion")),
            (&mut it.iridescence, ("iridescence", "/iridescenceFactor")),
            (&mut it.iridescence_ior, ("iridescence", "/iridescenceIor")),
            (thinnest, ("iridescence", "/iridescenceThicknessMinimum")),
            (thickest, ("iridescence", "/iridescenceThicknessMaximum")),
            (&mut it.anisotropy, ("anisotropy", "/anisotropyStrength")),
            (&mut it.anisotropy_rotation, ("anisotropy", "/anisotropyRotation")),
        ];
        for (field, path) in numbers {
            *field = self.get(path)?.unwrap_or(*field);
        }
        let colors: [(&mut Vec3, Path); 4] = [
            (&mut it.emissive, ("", "/emissiveFactor")),
            (&mut it.specular_color, ("specular", "/specularColorFactor")),
            (&mut it.sheen_color, ("sheen", "/sheenColorFactor")),
            (&mut it.attenuation_color, ("volume", "/attenuationColor")),
        ];
        for (field, path) in colors {
            *field = self.get::<[f32; 3]>(path)?.map_or(*field, Vec3::from);
        }

        let mut color = ("", "/pbrMetallicRoughness/baseColorFactor");
        if self.find((GLOSSY, "")).is_some() {
            // An index of refraction of zero reflects everything, which leaves reflectance to the specular colour.
            (color, it.metallic, it.ior) = ((GLOSSY, "/diffuseFactor"), 0.0, 0.0);
            it.roughness = 1.0 - self.get((GLOSSY, "/glossinessFactor"))?.unwrap_or(1.0);
            it.specular_color = self.get::<[f32; 3]>((GLOSSY, "/specularFactor"))?.map_or(Vec3::ONE, Vec3::from);
        }
        let color = self.get::<[f32; 4]>(color)?.map_or(Vec4::ONE, Vec4::from);
        (it.base_color, it.alpha, it.emissive) = (color.truncate(), color.w, it.emissive * emissive_strength);
        it.double_sided = self.get(("", "/doubleSided"))?.unwrap_or(false);
        it.unlit = self.find(("unlit", "")).is_some();
        it.alpha_mode = match self.get::<String>(("", "/alphaMode"))?.as_deref() {
            None | Some("OPAQUE") => AlphaMode::Opaque,
            Some("MASK") => AlphaMode::Mask(cutoff),
            Some("BLEND") => AlphaMode::Blend,
            Some(other) => return Err(format!("its alphaMode {other:?} is not one that glTF defines")),
        };
        Ok(it)
    }
}
