//! The SPIR-V of users' GLSL: from the package that the game lies in, or else from shaderc.

use std::path::Path;

use scoria_engine::CookKey;

/// `scoria package` sets that. Nothing then calls shaderc, so the linker leaves it out.
const HAS_SHADERC: bool = option_env!("SCORIA_WITHOUT_SHADERC").is_none();
pub(crate) const WITHOUT_SHADERC: &str =
    "it was not compiled when the game was packaged. Set `shaderc = true` under [package.metadata.scoria]";

/// See [`scoria_glsl::recompile`].
pub(crate) struct Glsl<'a> {
    pub(crate) sources: &'a [(&'a str, &'a str)],
    pub(crate) program: &'a str,
    pub(crate) macros: &'a [&'a str],
}

impl Glsl<'_> {
    pub(crate) fn key(&self) -> CookKey {
        let all = self.sources.iter().map(|it| it.1).chain([self.program]).chain(self.macros.iter().copied());
        CookKey::new("SPIR-V", all.map(str::as_bytes))
    }

    /// Of each stage. While a game is packaged, it also goes into the folder `cooked`.
    pub(crate) fn spirv(&self, cooked: Option<&Path>) -> Result<Vec<Vec<u8>>, String> {
        let stages = self.key().shipped_parts().map_or_else(|| self.compile(), Ok)?;
        cooked.map(|it| self.key().ship_parts(it, &stages)).transpose().map_err(|why| why.to_string())?;
        Ok(stages)
    }

    fn compile(&self) -> Result<Vec<Vec<u8>>, String> {
        if !HAS_SHADERC {
            return Err(WITHOUT_SHADERC.into());
        }
        log::debug!("shaderc compiles {}", self.program);
        scoria_glsl::recompile(self.sources, self.program, self.macros).map_err(|why| why.to_string())
    }
}
