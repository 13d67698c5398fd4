//! GLSL to SPIR-V, through shaderc.

use std::cell::RefCell;
use std::collections::HashSet;

use shaderc::{
    CompilationArtifact, CompileOptions, Compiler, EnvVersion, OptimizationLevel, ResolvedInclude, ShaderKind,
    TargetEnv,
};

use crate::Result;

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Vertex,
    Fragment,
    Compute,
}

impl Stage {
    /// The name of the program in a file, and its stages, if it is one. Of its folders, only the innermost counts.
    pub(crate) fn of(file: &str) -> Option<(&str, &'static [Stage])> {
        let start = file.rmatch_indices('/').nth(1).map_or(0, |it| it.0 + 1);
        match file[start..].split_once('.')? {
            (name, "comp.glsl") => Some((name, &[Stage::Compute])),
            (name, "draw.glsl") => Some((name, &[Stage::Vertex, Stage::Fragment])),
            _ => None,
        }
    }

    /// The stage's macro in GLSL, and its flag in `scoria_vk::Stages`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Stage::Vertex => "VERTEX",
            Stage::Fragment => "FRAGMENT",
            Stage::Compute => "COMPUTE",
        }
    }
}

/// `read` gives the text of a file by its path under the shaders' folder. Each include is read once, so files need no guards.
pub(crate) fn compile(
    compiler: &Compiler,
    read: &dyn Fn(&str) -> Option<String>,
    file: &str,
    stage: Stage,
    (level, macros): (OptimizationLevel, &[&str]),
) -> Result<CompilationArtifact> {
    let included = RefCell::new(HashSet::new());
    let mut options = CompileOptions::new()?;
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_warnings_as_errors();
    options.set_optimization_level(level);
    [stage.name()].iter().chain(macros).for_each(|name| options.add_macro_definition(name, None));
    options.set_include_callback(|name, _, _, _| {
        let content = match included.borrow_mut().insert(name.to_owned()) {
            true => read(name).ok_or("there is no such file")?,
            false => String::new(),
        };
        Ok(ResolvedInclude { resolved_name: name.to_owned(), content })
    });
    let kind = match stage {
        Stage::Vertex => ShaderKind::Vertex,
        Stage::Fragment => ShaderKind::Fragment,
        Stage::Compute => ShaderKind::Compute,
    };
    Ok(compiler.compile_into_spirv(
        &read(file).ok_or("there is no such shader")?,
        kind,
        file,
        "main",
        Some(&options),
    )?)
}
