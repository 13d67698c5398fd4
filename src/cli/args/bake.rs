//! The arguments of `scoria bake`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use scoria::ImpostorSettings;
use scoria::glam::Vec3;

use super::{Sampling, Setup, path_ending, positive, vector};

#[derive(Subcommand)]
pub(crate) enum Bake {
    /// Pictures of a model that stand in for it where it looks small
    Impostor(ImpostorBake),
    /// Bounced light at points of space, for all that comes near
    Probes(ProbeBake),
    /// Light on the surfaces that stand still
    Lightmap(LightmapBake),
    /// Where characters can walk
    #[cfg(feature = "navigation")]
    Navigation(NavigationBake),
}

impl Bake {
    pub(crate) fn output(&self) -> &Path {
        match self {
            Self::Impostor(it) => &it.output,
            Self::Probes(it) => &it.light.output,
            Self::Lightmap(it) => &it.light.output,
            #[cfg(feature = "navigation")]
            Self::Navigation(it) => &it.output,
        }
    }
}

#[derive(Args)]
#[command(mut_arg("file", |it| it.required(true).help("A .gltf, .glb, .scene or .scene.json file")))]
pub(crate) struct LightBake {
    /// The scene to write: what `render` would show with the same flags, and its light
    #[arg(short, long, value_name = "OUT.scene|OUT.scene.json", value_parser = |text: &str| path_ending(text, &["scene", "json"]))]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    pub(crate) sampling: Sampling,
    #[command(flatten)]
    pub(crate) setup: Setup,
}

#[derive(Args)]
pub(crate) struct ProbeBake {
    /// A regular grid, in place of tetrahedra that are denser near surfaces
    #[arg(long)]
    pub(crate) grid: bool,
    /// Between probes [default: such that a grid has about 2,000]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    pub(crate) spacing: Option<f32>,
    /// Also bake a reflection there, for the room around it. It may be given many times
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = vector)]
    pub(crate) reflection: Vec<Vec3>,
    #[command(flatten)]
    pub(crate) light: LightBake,
}

#[derive(Args)]
pub(crate) struct LightmapBake {
    /// Texels to the metre [default: such that about 200,000 cover the scene]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub(crate) density: Option<f32>,
    /// Bake what comes straight from lights too
    #[arg(long)]
    pub(crate) direct: bool,
    /// Unwrap meshes that have a second set of UVs too
    #[arg(long)]
    pub(crate) unwrap: bool,
    /// Keep the noise
    #[arg(long)]
    pub(crate) no_denoise: bool,
    #[command(flatten)]
    pub(crate) light: LightBake,
}

#[cfg(feature = "navigation")]
#[derive(Args)]
pub(crate) struct NavigationBake {
    /// A model or a scene. If it has no colliders, its meshes and terrains are made solid
    pub(crate) file: PathBuf,
    /// The scene to write: the level with its navigation mesh
    #[arg(short, long, value_name = "OUT.scene|OUT.scene.json", value_parser = |text: &str| path_ending(text, &["scene", "json"]))]
    pub(crate) output: PathBuf,
    /// The walkers' radius [default: that of the scene's surfaces, or 0.3]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    pub(crate) radius: Option<f32>,
    /// Their height [default: likewise, or 1.8]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    pub(crate) height: Option<f32>,
}

#[derive(Args)]
pub(crate) struct ImpostorBake {
    /// A .gltf or .glb file
    pub(crate) file: PathBuf,
    /// The scene to write: the model with its impostor
    #[arg(short, long, value_name = "OUT.scene|OUT.scene.json", value_parser = |text: &str| path_ending(text, &["scene", "json"]))]
    pub(crate) output: PathBuf,
    /// What it is made of
    #[arg(long, value_enum, default_value = "sphere", ignore_case = true)]
    pub(crate) form: Form,
    /// The model is seen from N×N directions, from 2 to 32
    #[arg(long, value_name = "N", default_value_t = ImpostorSettings::default().views)]
    pub(crate) views: u32,
    /// The texels across the model, and so the pixels at which it takes over: a power of two from 8 to 256
    #[arg(long, value_name = "N", default_value_t = ImpostorSettings::default().side)]
    pub(crate) side: u32,
    /// Neither read nor write the cache of bakes
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// A device's index, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    pub(crate) device: Option<String>,
    /// Fail on any message from the Vulkan validation layer
    #[arg(long)]
    pub(crate) validate: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Form {
    /// Pictures from all round
    Sphere,
    /// Pictures from level and above
    Hemisphere,
    /// A volume
    Voxels,
}
