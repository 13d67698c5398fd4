//! glTF's material, with its extensions.

use std::collections::BTreeMap;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::shader::ShaderInstance;
use super::texture::Map;
use crate::asset::Handle;
use crate::base::With;
use crate::reflect::{AssetKind, Links, PART_RANK, saved_asset};

/// How a surface answers light. Each map multiplies its factor. The fields mean what they do in glTF.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let brass = Material::new([0.9, 0.7, 0.3]).with_metallic(1.0).with_roughness(0.3);
/// let glass = Material::default().with_roughness(0.0).with(|it| it.transmission = 1.0);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Material {
    /// Linear RGB.
    pub base_color: Vec3,
    /// 0 for a dielectric, 1 for a metal.
    pub metallic: f32,
    /// From 0, a mirror, to 1.
    pub roughness: f32,
    /// Linear radiance that it gives off.
    pub emissive: Vec3,
    /// Scales the tilt of the normal map.
    pub normal_scale: f32,
    /// How far the occlusion map darkens ambient light.
    pub occlusion_strength: f32,
    /// Whether backs are drawn too.
    pub double_sided: bool,
    /// Coverage, from 0 to 1, which `alpha_mode` interprets. Lowering it fades a material that was made in code.
    pub alpha: f32,
    /// What alpha does. [`Auto`](AlphaMode::Auto) in code; a file that leaves it out means `Opaque`, as in glTF.
    #[serde(default = "opaque")]
    pub alpha_mode: AlphaMode,
    /// Whether it shows its base colour as it is, without light or exposure.
    pub unlit: bool,
    /// Whether lights are summed at its vertices, without highlights: cheaper where many lights meet large triangles.
    /// Glass and blended surfaces ignore it.
    pub vertex_lit: bool,
    /// The index of refraction, which also sets a dielectric's reflectance. 1.5 by default.
    pub ior: f32,
    /// Scales a dielectric's reflection. 1 by default.
    pub specular: f32,
    /// Tints a dielectric's reflection where it is seen head on.
    pub specular_color: Vec3,
    /// The strength of a clear layer on top.
    pub clearcoat: f32,
    /// That layer's roughness.
    pub clearcoat_roughness: f32,
    /// Scales the tilt of that layer's normal map.
    pub clearcoat_normal_scale: f32,
    /// The colour of fibres that catch light at grazing angles, as in velvet.
    pub sheen_color: Vec3,
    /// How far the fibres spread it.
    pub sheen_roughness: f32,
    /// The share of diffuse light that passes through instead, as in glass.
    pub transmission: f32,
    /// The share of diffuse light that leaves on the far side instead, as from a leaf or a lamp shade.
    #[doc(alias("translucency", "backlight"))]
    pub diffuse_transmission: f32,
    /// The colour of that light, in place of the base colour.
    pub diffuse_transmission_color: Vec3,
    /// How far light travels inside, in the mesh's units. Zero is a thin wall, which does not refract.
    pub thickness: f32,
    /// What white light becomes after `attenuation_distance` inside.
    pub attenuation_color: Vec3,
    /// In metres. Infinite by default.
    pub attenuation_distance: f32,
    /// How far refraction splits colours: 20 over the Abbe number.
    pub dispersion: f32,
    /// The strength of a thin film, as on a soap bubble.
    pub iridescence: f32,
    /// The film's index of refraction.
    pub iridescence_ior: f32,
    /// The film's thickness in nanometres, where its map is 0 and 1. Without a map, the second.
    pub iridescence_thickness: [f32; 2],
    /// How far highlights stretch, as on brushed metal.
    pub anisotropy: f32,
    /// The direction in which they stretch, in radians counter-clockwise from the tangent.
    pub anisotropy_rotation: f32,
    /// Its textures.
    pub maps: BTreeMap<MapKind, Map>,
    /// A user's shader, which runs after all the above and may change any of it.
    pub custom: Option<ShaderInstance>,
}

/// What a material's alpha does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "transparency")]
pub enum AlphaMode {
    /// Nothing.
    Opaque,
    /// The surface has holes where alpha is below this.
    Mask(f32),
    /// The surface is laid over what is behind it.
    Blend,
    /// Its light, times alpha, is added to what is behind it. It casts no shadow.
    Add,
    /// `Opaque`, but faded by the material's own `alpha`. That of maps and vertices does not count.
    Auto,
}

/// What a map of a [`Material`] stands for, and the channels that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum MapKind {
    /// RGB, and alpha in A.
    BaseColor,
    /// Roughness in G and metalness in B.
    MetallicRoughness,
    /// Tangent-space normals in RGB, with green up.
    Normal,
    /// R.
    Occlusion,
    /// RGB.
    Emissive,
    /// A, which multiplies one minus the roughness.
    Glossiness,
    /// A.
    Specular,
    /// RGB.
    SpecularColor,
    /// R.
    Clearcoat,
    /// G.
    ClearcoatRoughness,
    /// As `Normal`.
    ClearcoatNormal,
    /// RGB.
    SheenColor,
    /// A.
    SheenRoughness,
    /// R.
    Transmission,
    /// G.
    Thickness,
    /// R.
    Iridescence,
    /// G.
    IridescenceThickness,
    /// The direction in RG and the strength in B.
    Anisotropy,
    /// A.
    DiffuseTransmission,
    /// RGB.
    DiffuseTransmissionColor,
}

impl Default for Material {
    fn default() -> Self {
        Self::new(Vec3::splat(0.8))
    }
}

impl Material {
    /// A dielectric of this linear colour, with roughness 0.5.
    pub fn new(base_color: impl Into<Vec3>) -> Self {
        Self {
            base_color: base_color.into(),
            metallic: 0.0,
            roughness: 0.5,
            emissive: Vec3::ZERO,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            double_sided: false,
            alpha: 1.0,
            alpha_mode: AlphaMode::Auto,
            unlit: false,
            vertex_lit: false,
            ior: 1.5,
            specular: 1.0,
            specular_color: Vec3::ONE,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            transmission: 0.0,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            thickness: 0.0,
            attenuation_color: Vec3::ONE,
            attenuation_distance: f32::INFINITY,
            dispersion: 0.0,
            iridescence: 0.0,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            maps: BTreeMap::new(),
            custom: None,
        }
    }

    /// Unlit and additive, as for sparks and streaks of light. The colour may be brighter than 1.
    pub fn glow(color: impl Into<Vec3>) -> Self {
        Self { unlit: true, alpha_mode: AlphaMode::Add, ..Self::new(color) }
    }

    /// The mode in which it is drawn, which is never [`AlphaMode::Auto`].
    pub fn effective_alpha_mode(&self) -> AlphaMode {
        match self.alpha_mode {
            AlphaMode::Auto if self.alpha < 1.0 => AlphaMode::Blend,
            AlphaMode::Auto => AlphaMode::Opaque,
            mode => mode,
        }
    }

    /// Whether the alpha of its base colour map makes any of it clear.
    #[doc(hidden)]
    pub fn is_cut_out(&self) -> bool {
        matches!(self.alpha_mode, AlphaMode::Mask(_) | AlphaMode::Blend | AlphaMode::Add)
    }

    /// With this metalness.
    pub fn with_metallic(self, metallic: f32) -> Self {
        Self { metallic, ..self }
    }

    /// With this roughness.
    pub fn with_roughness(self, roughness: f32) -> Self {
        Self { roughness, ..self }
    }

    /// Giving off this radiance.
    pub fn with_emissive(self, emissive: impl Into<Vec3>) -> Self {
        Self { emissive: emissive.into(), ..self }
    }

    /// With this map.
    pub fn with_map(self, kind: MapKind, map: Map) -> Self {
        self.with(|it| _ = it.maps.insert(kind, map))
    }
}

fn opaque() -> AlphaMode {
    AlphaMode::Opaque
}

crate::impl_with!(Material);

// Its shader may have textures.
saved_asset!(Handle<Material>, AssetKind::part::<Material>("Material").with_rank(PART_RANK + 2));

impl Links {
    /// The material that a value links to.
    pub fn material_in(&self, link: &rmpv::Value) -> Option<&Handle<Material>> {
        self.asset(link[crate::reflect::ASSET].as_u64()?).ok()?.get()
    }
}
