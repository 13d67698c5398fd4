//! Compiles a folder of GLSL to SPIR-V and writes the Rust side of everything the two languages share.
//!
//! GLSL holds the one definition. For `vfx/decal/cull.comp.glsl` the generated file has a struct `DecalCull`, with a
//! field for each member of the shader's `PARAMS` block, and a struct for each record that block reaches.
//! Offsets, access and the stages that use each member are read from the SPIR-V, so they cannot drift.

#![forbid(unsafe_code)]

mod background;
mod compile;
mod dynamic;
mod number;
mod reflect;
mod rust;

use std::error::Error;
use std::fs;
use std::path::Path;

pub use background::{BackgroundGuard, in_background};
use compile::Stage;
pub use dynamic::{DynamicProgram, Parameter, reflect_dynamic};
use rayon::prelude::*;
pub use reflect::Access;
use rust::{Bindings, BuiltStage};
use shaderc::OptimizationLevel::{Performance, Zero};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// Compiles every `*.comp.glsl` and `*.draw.glsl` under `root` into `out`, and writes `out/shaders.rs`.
/// It also writes `out/sources.rs`, an array of each file's path and text, for [`recompile`].
///
/// A draw shader is compiled twice, with `VERTEX` and then `FRAGMENT` defined. `PROGRAMS` lists all, and `CUSTOMISABLE`
/// those with a line `FOR_EACH_USERS_SHADER(ROLES)`, each with those roles. `JOINING` lists those with a line
/// `JOINS_USERS_SHADERS`.
pub fn build(root: &Path, out: &Path) -> Result<()> {
    let (mut bindings, mut sources) = (Bindings::default(), Vec::new());
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let path = entry?.into_path();
        let file = path.strip_prefix(root)?.to_string_lossy().replace('\\', "/");
        if file.ends_with(".glsl") {
            sources.push((file, fs::read_to_string(&path)?));
        }
    }
    let numbered = number::number(&mut sources)?;
    sources.iter().for_each(|it| bindings.add_constants(&it.1));
    let read = |file: &str| sources.iter().find(|it| it.0 == file).map(|it| it.1.clone());
    let programs: Vec<_> = sources.iter().filter_map(|(file, _)| Some((file, Stage::of(file)?))).collect();
    let built: Vec<Result<Vec<BuiltStage>>> = programs
        .par_iter()
        .map(|&(file, (name, stages))| {
            let build = |&stage: &Stage| build_stage(&read, (file, name), stage, out);
            stages.iter().map(build).collect()
        })
        .collect();
    for ((file, (name, _)), stages) in programs.into_iter().zip(built) {
        bindings.add_shader(name, &read(file).unwrap_or_default(), &stages?).map_err(|why| format!("{file}: {why}"))?;
    }
    fs::write(out.join("sources.rs"), format!("{sources:?}"))?;
    Ok(fs::write(out.join("shaders.rs"), bindings.finish() + &numbered)?)
}

/// Writes the optimised SPIR-V into `out`, unless the unoptimised is what it was at the last build.
fn build_stage(
    read: &dyn Fn(&str) -> Option<String>,
    (file, name): (&str, &str),
    stage: Stage,
    out: &Path,
) -> Result<BuiltStage> {
    let compiler = shaderc::Compiler::new()?;
    let reflect = |spirv: &[u32]| reflect::interface(spirv).map_err(|why| format!("{file}: {why}"));
    let build = |name: &str, macros: &[&str]| -> Result<reflect::Interface> {
        // Reflection needs the names, which optimising strips. Without that, drivers take far longer to inline.
        let plain = compile::compile(&compiler, read, file, stage, (Zero, macros))?;
        let path = out.join(rust::spirv_file(name, stage));
        if !fs::read(path.with_extension("plain")).is_ok_and(|last| last == plain.as_binary_u8()) {
            fs::write(&path, compile::compile(&compiler, read, file, stage, (Performance, macros))?.as_binary_u8())?;
            fs::write(path.with_extension("plain"), plain.as_binary_u8())?;
        }
        Ok(reflect(plain.as_binary())?)
    };
    let mut interface = build(name, &[])?;
    if read(file).is_some_and(|it| rust::casts_rays(&it)) {
        interface.reads |= build(&rust::ray_query_form(name), &["RAY_QUERIES"])?.reads;
    }
    // Its forms for users' shaders go by the same interface, and may touch more.
    if read(file).is_some_and(|it| rust::users_roles(&it).is_some()) {
        let other = reflect(compile::compile(&compiler, read, file, stage, (Zero, &["USERS_SHADER"]))?.as_binary())?;
        interface.reads |= other.reads;
        interface.used.extend(other.used);
    }
    Ok(BuiltStage { stage, interface })
}

/// The SPIR-V of each stage of a program, from (path, text) pairs of which the first with a path counts.
/// `macros` are defined for it.
pub fn recompile(sources: &[(&str, &str)], program: &str, macros: &[&str]) -> Result<Vec<Vec<u8>>> {
    let compiler = shaderc::Compiler::new()?;
    let read = |file: &str| sources.iter().find(|(path, _)| *path == file).map(|(_, text)| (*text).to_owned());
    let stages_of = |path: &str| Stage::of(path).filter(|(name, _)| *name == program).map(|(_, stages)| stages);
    let (file, stages) =
        sources.iter().find_map(|(path, _)| Some((path, stages_of(path)?))).ok_or("there is no such program")?;
    stages
        .iter()
        .map(|&stage| Ok(compile::compile(&compiler, &read, file, stage, (Zero, macros))?.as_binary_u8().to_vec()))
        .collect()
}
