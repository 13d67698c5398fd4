//! Compiles a folder of GLSL to SPIR-V and writes the Rust side of everything the two languages share.
//!
//! GLSL holds the one definition. For `cull/test.comp.glsl` the generated file has a struct `CullTest`, with a
//! field for each member of the shader's `PARAMS` block, and a struct for each record that block reaches.
//! Offsets, access and the stages that use each member are read from the SPIR-V, so they cannot drift.

#![forbid(unsafe_code)]

mod compile;
mod reflect;
mod rust;

use std::error::Error;
use std::fs;
use std::path::Path;

use compile::Stage;
use rust::Bindings;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Compiles every `*.comp.glsl` and `*.draw.glsl` under `root` into `out`, and writes `out/shaders.rs`.
///
/// A draw shader is compiled twice, with `VERTEX` and then `FRAGMENT` defined.
pub fn build(root: &Path, out: &Path) -> Result<()> {
    let compiler = shaderc::Compiler::new()?;
    let mut bindings = Bindings::default();
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let path = entry?.into_path();
        let file = path.strip_prefix(root)?.to_string_lossy().replace('\\', "/");
        let Some(stem) = file.strip_suffix(".glsl") else { continue };
        let source = fs::read_to_string(&path)?;
        bindings.add_constants(&source);
        let (name, stages): (&str, &[Stage]) = match stem.split_once('.') {
            Some((name, "comp")) => (name, &[Stage::Compute]),
            Some((name, "draw")) => (name, &[Stage::Vertex, Stage::Fragment]),
            _ => continue,
        };
        let mut interfaces = Vec::new();
        for &stage in stages {
            let spirv = compile::compile(&compiler, root, &file, &source, stage)?;
            fs::write(out.join(rust::spirv_file(name, stage)), spirv.as_binary_u8())?;
            interfaces.push((stage, reflect::interface(spirv.as_binary()).map_err(|why| format!("{file}: {why}"))?));
        }
        bindings.add_shader(name, &interfaces).map_err(|why| format!("{file}: {why}"))?;
    }
    Ok(fs::write(out.join("shaders.rs"), bindings.finish())?)
}
