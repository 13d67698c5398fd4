//! `scoria bake`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use scoria::prelude::*;

use crate::Result;
use crate::arguments::path_ending;

const STEPS: f32 = 1000.0;

#[derive(Subcommand)]
pub(crate) enum Bake {
    /// Pictures of a model that stand in for it where it looks small
    Impostor(ImpostorBake),
}

#[derive(Args)]
pub(crate) struct ImpostorBake {
    /// A .gltf or .glb file
    file: PathBuf,
    /// The scene to write: the model with its impostor
    #[arg(short, long, value_name = "OUT.scene|OUT.scene.json", value_parser = |text: &str| path_ending(text, &["scene", "json"]))]
    output: PathBuf,
    /// What it is made of
    #[arg(long, value_enum, default_value = "sphere", ignore_case = true)]
    form: Form,
    /// The model is seen from N×N directions, from 2 to 32
    #[arg(long, value_name = "N", default_value_t = ImpostorSettings::default().views)]
    views: u32,
    /// The texels across the model, and so the pixels at which it takes over: a power of two from 8 to 256
    #[arg(long, value_name = "N", default_value_t = ImpostorSettings::default().side)]
    side: u32,
    /// Neither read nor write the cache of bakes
    #[arg(long)]
    no_cache: bool,
    /// A device's index, or part of its name
    #[arg(long, value_name = "NAME|INDEX")]
    device: Option<String>,
    /// Fail on any message from the Vulkan validation layer
    #[arg(long)]
    validate: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// Pictures from all round
    Sphere,
    /// Pictures from level and above
    Hemisphere,
    /// A volume
    Voxels,
}

pub(crate) fn bake(Bake::Impostor(it): &Bake) -> Result {
    let (mut scene, mut options) = (Scene::new(), DeviceOptions::default());
    (options.device, options.validate) = (it.device.clone(), it.validate);
    let form = match it.form {
        Form::Sphere => ImpostorForm::Sphere,
        Form::Hemisphere => ImpostorForm::Hemisphere,
        Form::Voxels => ImpostorForm::Voxels,
    };
    let mut settings =
        ImpostorSettings::default().with(|own| (own.form, own.views, own.side) = (form, it.views, it.side));
    settings.cache.take_if(|_| it.no_cache);

    let (model, mut renderer) = (scene.assets().model(&it.file).wait()?, Renderer::new(&options)?);
    let style = ProgressStyle::with_template("baking {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::new(STEPS as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    let baked = renderer.bake_impostor(&model, &settings, |done| bar.set_position((done * STEPS) as u64));
    let impostor = Impostor::new(baked.map_err(|why| format!("{}: {why}", it.file.display()))?);
    renderer.close()?;
    let name = Name::new(it.file.file_stem().unwrap_or_default().to_string_lossy());
    scene.spawn((name, Transform::IDENTITY, Model::new(model), impostor));
    Ok(scene.save(&it.output)?)
}
