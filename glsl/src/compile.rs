//! GLSL to SPIR-V, through shaderc.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

use shaderc::{CompilationArtifact, CompileOptions, Compiler, EnvVersion, ResolvedInclude, ShaderKind, TargetEnv};

use crate::Result;

#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Vertex,
    Fragment,
    Compute,
}

impl Stage {
    /// The stage's macro in GLSL, and its flag in `scoria_vk::Stages`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Stage::Vertex => "VERTEX",
            Stage::Fragment => "FRAGMENT",
            Stage::Compute => "COMPUTE",
        }
    }
}

/// Includes are named from `root`, and each is read once, so files need no guards.
///
/// The result is not optimised: drivers do that themselves, and reflection and debuggers need the names.
pub(crate) fn compile(
    compiler: &Compiler,
    root: &Path,
    file: &str,
    source: &str,
    stage: Stage,
) -> Result<CompilationArtifact> {
    let included = RefCell::new(HashSet::new());
    let mut options = CompileOptions::new()?;
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_warnings_as_errors();
    options.add_macro_definition(stage.name(), None);
    options.set_include_callback(|name, _, _, _| {
        let content = match included.borrow_mut().insert(name.to_owned()) {
            true => fs::read_to_string(root.join(name)).map_err(|why| why.to_string())?,
            false => String::new(),
        };
        Ok(ResolvedInclude { resolved_name: name.to_owned(), content })
    });
    let kind = match stage {
        Stage::Vertex => ShaderKind::Vertex,
        Stage::Fragment => ShaderKind::Fragment,
        Stage::Compute => ShaderKind::Compute,
    };
    Ok(compiler.compile_into_spirv(source, kind, file, "main", Some(&options))?)
}
