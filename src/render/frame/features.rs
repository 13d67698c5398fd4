//! The renderer's features, in the order in which they take each step.

#[cfg(feature = "shaders")]
use crate::render::gpu_pass;
use crate::render::gpu_scene::{NewFeature, listed};
use crate::render::{gi, lighting, outdoors, overlay, post, vfx};

pub(crate) const FEATURES: &[NewFeature] = &[
    listed::<post::custom_pass::CustomPasses>(),
    listed::<lighting::sky::SkyLight>(),
    listed::<lighting::fog::HeightFog>(),
    listed::<lighting::shadow::Shadows>(),
    listed::<vfx::trail::Strokes>(),
    listed::<vfx::particle::Particles>(),
    listed::<vfx::decal::Decals>(),
    listed::<outdoors::water::Waters>(),
    listed::<outdoors::terrain::Terrains>(),
    listed::<outdoors::impostor::Impostors>(),
    listed::<outdoors::scatter::Scatters>(),
    listed::<gi::lightmap::Lightmaps>(),
    listed::<gi::probe::ProbeCache>(),
    listed::<overlay::outline::Outlines>(),
    listed::<overlay::gizmo::GizmoBuffer>(),
    listed::<overlay::pick::Picks>(),
    #[cfg(feature = "gui")]
    listed::<overlay::gui::GuiTextures>(),
    #[cfg(feature = "shaders")]
    listed::<gpu_pass::RunningPasses>(),
];
