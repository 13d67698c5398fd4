//! The run of a game that `scoria package` asks for. Only the game can say how its shaders are declared.

use std::path::Path;

use scoria_engine::{CookCache, Error, Shader, write_file};
use walkdir::WalkDir;

use super::App;
use crate::error::Result;
use crate::packaged::PackageInfo;
use crate::render::cook_shaders;

impl App {
    /// Compiles those that it has after one frame, and those of the package's scenes.
    pub(super) fn cook_shaders(mut self, package: &Path) -> Result {
        let (report, cooked) = (package.join(PackageInfo::COOKED_SHADERS), package.join(CookCache::SHIPPED));
        write_file(&report, &[])?;
        self.assets().wait();
        self.try_step(0.0)?;
        let mut shaders = self.settled_shaders();
        let files = WalkDir::new(package).sort_by_file_name().into_iter().flatten();
        for level in files.filter(|it| PackageInfo::is_level(it.path())) {
            self.load(level.path())?;
            shaders.extend(self.settled_shaders());
        }
        _ = std::fs::create_dir_all(&cooked);
        cook_shaders(&shaders, &cooked).map_err(Error::Shader)?;
        let names: serde_json::Value = shaders.iter().map(|it| it.code().0).collect();
        Ok(write_file(&report, names.to_string().as_bytes())?)
    }

    fn settled_shaders(&mut self) -> Vec<Shader> {
        self.settle();
        self.shaders()
    }
}
