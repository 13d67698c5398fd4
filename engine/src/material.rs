//! glTF's metallic-roughness material.

use glam::{Affine2, Vec3};

use crate::{Handle, Texture};

/// How a surface answers light. Each map multiplies its factor.
#[derive(Clone, Debug, PartialEq)]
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
    /// Colour.
    pub base_color_map: Option<Map>,
    /// Roughness in green and metalness in blue.
    pub metallic_roughness_map: Option<Map>,
    /// Tangent-space normals, with green up.
    pub normal_map: Option<Map>,
    /// Occlusion in red.
    pub occlusion_map: Option<Map>,
    /// Colour.
    pub emissive_map: Option<Map>,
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
            base_color_map: None,
            metallic_roughness_map: None,
            normal_map: None,
            occlusion_map: None,
            emissive_map: None,
        }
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

    /// With this colour map.
    pub fn with_base_color_map(self, map: Map) -> Self {
        Self { base_color_map: Some(map), ..self }
    }
}

/// A texture, and how it is laid on a surface.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Map {
    /// The texels.
    pub texture: Handle<Texture>,
    /// Filtering and wrapping.
    pub sampler: Sampler,
    /// Which of the mesh's UV sets to use. Where the mesh lacks it, UVs are zero.
    pub uv_set: u32,
    /// Applied to the UVs.
    pub transform: Affine2,
}

impl Map {
    /// Smooth and repeating, on the first UV set.
    pub fn new(texture: impl Into<Handle<Texture>>) -> Self {
        Self { texture: texture.into(), sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}

/// How a texture is filtered and wrapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sampler {
    /// When a texel covers several pixels.
    pub magnify: Filter,
    /// When a pixel covers several texels.
    pub minify: Filter,
    /// Between mip levels, or `None` to use only the first. With all three linear, filtering is anisotropic.
    pub mips: Option<Filter>,
    /// Along U and V.
    pub wrap: [Wrap; 2],
}

impl Default for Sampler {
    fn default() -> Self {
        Self { magnify: Filter::Linear, minify: Filter::Linear, mips: Some(Filter::Linear), wrap: [Wrap::Repeat; 2] }
    }
}

/// How neighbouring texels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest is taken.
    Nearest,
    /// They are blended.
    Linear,
}

/// What lies past a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The texture again.
    Repeat,
    /// Its mirror image.
    Mirror,
    /// Its edge.
    Clamp,
}
