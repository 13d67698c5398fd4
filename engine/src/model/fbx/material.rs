//! Materials, from ufbx's one PBR view of Lambert, Phong, MTL and the modelling tools' own.

use glam::{Vec3, vec3};
use serde_json::{Value, json};
use ufbx::{Material, MaterialMap, Scene, ShaderType, Texture, WrapMode};

use super::document::Document;
use super::image::{Channel, Images, file_texture};
use super::{Result, number, vector};
use crate::asset::Context;
use crate::graphics::Encoding;

const REPEAT: u32 = 10497;
const CLAMP: u32 = 33071;

struct Materials<'a> {
    images: Images<'a>,
    document: &'a mut Document,
}

/// One for parts that have none, and then the file's.
pub(super) fn add_all<'a>(context: &'a Context<'a>, scene: &Scene, document: &'a mut Document) -> Result<()> {
    document.add(
        "materials",
        json!({ "pbrMetallicRoughness": { "baseColorFactor": [0.8, 0.8, 0.8, 1.0], "metallicFactor": 0 } }),
    );
    let mut materials = Materials { images: Images::new(context), document };
    for it in &scene.materials {
        let material = materials.convert(it).map_err(|why| format!("the material {:?}: {why}", &*it.element.name))?;
        materials.document.add("materials", material);
    }
    Ok(())
}

fn scalar(map: &MaterialMap, default: f32) -> f32 {
    if map.has_value { number(map.value_vec4.x) } else { default }
}

fn color(map: &MaterialMap, default: f32) -> Vec3 {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    if map.has_value { vector(ufbx::Vec3 { x, y, z }).max(Vec3::ZERO) } else { Vec3::splat(default) }
}

fn texture(map: &MaterialMap) -> Option<&Texture> {
    map.texture.as_deref().filter(|_| map.texture_enabled).map(file_texture)
}

/// A map takes the place of its colour.
fn tint(map: &MaterialMap, factor: &MaterialMap, default: f32) -> Vec3 {
    (if texture(map).is_some() { Vec3::ONE } else { color(map, default) }) * scalar(factor, 1.0)
}

fn is_classic(it: &Material) -> bool {
    matches!(it.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong)
}

/// Lambert, Phong and MTL's `Tr` keep it as transparency. Exporters disagree on which way that runs, and none means to hide a material.
fn opacity(it: &Material) -> f32 {
    if !is_classic(it) {
        let clear = it.element.props.find_prop("Tr").map(|it| number(it.value_vec4.x)).filter(|it| *it < 1.0);
        return scalar(&it.pbr.opacity, 1.0 - clear.unwrap_or(0.0)).clamp(0.0, 1.0);
    }
    let clear = scalar(&it.fbx.transparency_factor, 0.0) * color(&it.fbx.transparency_color, 1.0).element_sum() / 3.0;
    let stated = it.element.props.find_prop("Opacity").map(|it| number(it.value_vec4.x));
    Some(stated.unwrap_or(1.0 - clear)).filter(|it| *it > 0.0).unwrap_or(1.0).min(1.0)
}

impl Materials<'_> {
    fn convert(&mut self, it: &Material) -> Result<Value> {
        let pbr = &it.pbr;
        let mut material = json!({
            "name": &*it.element.name,
            "doubleSided": it.features.double_sided.enabled,
            "pbrMetallicRoughness": {
                "metallicFactor": scalar(&pbr.metalness, 0.0).clamp(0.0, 1.0),
                "roughnessFactor": scalar(&pbr.roughness, 1.0).clamp(0.0, 1.0),
            },
        });
        self.add_color(it, &mut material)?;
        self.add_finish(it, &mut material["pbrMetallicRoughness"])?;
        let glow = tint(&pbr.emission_color, &pbr.emission_factor, 0.0);
        material["emissiveFactor"] = json!(glow / glow.max_element().max(1.0));
        material["extensions"]["KHR_materials_emissive_strength"] =
            json!({ "emissiveStrength": glow.max_element().max(1.0) });
        if !is_classic(it) && scalar(&pbr.coat_factor, 0.0) > 0.0 {
            let [weight, roughness] = [&pbr.coat_factor, &pbr.coat_roughness].map(|it| scalar(it, 0.0).clamp(0.0, 1.0));
            material["extensions"]["KHR_materials_clearcoat"] =
                json!({ "clearcoatFactor": weight, "clearcoatRoughnessFactor": roughness });
        }
        if !is_classic(it) && it.shader_type != ShaderType::WavefrontMtl && scalar(&pbr.transmission_factor, 0.0) > 0.0
        {
            material["extensions"]["KHR_materials_transmission"] =
                json!({ "transmissionFactor": scalar(&pbr.transmission_factor, 0.0).min(1.0) });
        }
        let mut normals = texture(&pbr.normal_map).or(texture(&it.fbx.bump));
        if let Some(bumps) = normals
            && !self.images.is_normal_map(bumps)?
        {
            normals = None;
        }
        let maps = [
            ("normalTexture", normals),
            ("emissiveTexture", texture(&pbr.emission_color)),
            ("occlusionTexture", texture(&pbr.ambient_occlusion)),
        ];
        for (key, map) in maps.into_iter().filter_map(|(key, it)| Some((key, it?))) {
            material[key] = self.plain(map)?;
        }
        Ok(material)
    }

    fn add_color(&mut self, it: &Material, material: &mut Value) -> Result<()> {
        let clear = [&it.fbx.transparency_color, &it.fbx.transparency_factor].into_iter().find_map(texture);
        let (base, mask) = (
            texture(&it.pbr.base_color),
            texture(&it.pbr.opacity).or(clear.filter(|_| is_classic(it) || it.shader_type == ShaderType::BlenderPhong)),
        );
        let channels = |mask| {
            [0, 1, 2, 3].map(|channel| {
                if channel == 3 { Some((mask, Channel::Opacity)) } else { Some((base?, Channel::Own(channel))) }
            })
        };
        let packed =
            mask.map(|it| self.images.pack(channels(it), Encoding::Srgb, self.document)).transpose()?.flatten();
        let (alpha, own) = (if packed.is_some() { 1.0 } else { opacity(it) }, &mut material["pbrMetallicRoughness"]);
        own["baseColorFactor"] = json!(tint(&it.pbr.base_color, &it.pbr.base_factor, 0.8).min(Vec3::ONE).extend(alpha));
        match (packed.zip(base.or(mask)), base) {
            (Some(((image, is_partial), like)), _) => {
                own["baseColorTexture"] = self.reference(image, like);
                material["alphaMode"] = if is_partial { "BLEND" } else { "MASK" }.into();
                material["doubleSided"] = true.into();
            }
            (None, Some(base)) => own["baseColorTexture"] = self.plain(base)?,
            (None, None) => {}
        }
        if alpha < 1.0 {
            material["alphaMode"] = "BLEND".into();
        }
        Ok(())
    }

    fn add_finish(&mut self, it: &Material, own: &mut Value) -> Result<()> {
        // ufbx passes a map of shininess on as one of roughness. Blender's are that, but others' run the other way.
        let is_shiny =
            is_classic(it) || (it.shader_type == ShaderType::WavefrontMtl && it.find_prop_texture("Pr").is_none());
        let rough =
            texture(&it.pbr.roughness).map(|it| (it, if is_shiny { Channel::Inverted } else { Channel::Own(1) }));
        let rough = rough.or(texture(&it.pbr.glossiness).map(|it| (it, Channel::Inverted)));
        let metal = texture(&it.pbr.metalness).map(|it| (it, Channel::Own(2)));
        let Some((like, _)) = rough.or(metal) else { return Ok(()) };
        if let Some((image, _)) = self.images.pack([None, rough, metal, None], Encoding::Linear, self.document)? {
            own["metallicRoughnessTexture"] = self.reference(image, like);
            let mapped =
                [("roughnessFactor", rough), ("metallicFactor", metal)].into_iter().filter(|it| it.1.is_some());
            mapped.for_each(|(key, _)| own[key] = 1.into());
        }
        Ok(())
    }

    fn plain(&mut self, texture: &Texture) -> Result<Value> {
        let image = self.images.add(texture, self.document)?;
        Ok(self.reference(image, texture))
    }

    /// To an image, wrapped and placed as a texture is.
    fn reference(&mut self, image: usize, like: &Texture) -> Value {
        // Those of MTL.
        let option = |name: &str| like.element.props.find_prop(name);
        let is_clamped =
            |mode: WrapMode| mode == WrapMode::Clamp || option("clamp").is_some_and(|it| it.value_str == "on");
        let [across, down] = [like.wrap_u, like.wrap_v].map(|it| if is_clamped(it) { CLAMP } else { REPEAT });
        let sampler = self.document.add("samplers", json!({ "wrapS": across, "wrapT": down }));
        let mut reference =
            json!({ "index": self.document.add("textures", json!({ "source": image, "sampler": sampler })) });
        let [offset, scale] =
            [("o", like.uv_transform.translation), ("s", like.uv_transform.scale)].map(|(name, own)| {
                option(name).map_or(vector(own), |it| vec3(number(it.value_vec4.x), number(it.value_vec4.y), 0.0))
            });
        // One that is left out is one.
        let scale = scale.map(|it| if it == 0.0 { 1.0 } else { it });
        if offset != Vec3::ZERO || scale != Vec3::ONE {
            // V runs the other way.
            let transform = json!({ "offset": [offset.x, 1.0 - scale.y - offset.y], "scale": [scale.x, scale.y] });
            reference["extensions"]["KHR_texture_transform"] = transform;
        }
        reference
    }
}
