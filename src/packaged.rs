//! What a program knows of the package that it lies in, if `scoria package` has made one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct PackageInfo {
    pub name: String,
    pub version: String,
    /// From its folder.
    pub files: Vec<PathBuf>,
}

/// With its folder.
pub(crate) static PACKAGE: LazyLock<Option<(PackageInfo, PathBuf)>> = LazyLock::new(|| {
    let folder = std::env::current_exe().ok()?.canonicalize().ok()?.parent()?.to_owned();
    Some((PackageInfo::read(&folder)?, folder))
});

impl PackageInfo {
    pub const FILE: &str = "scoria-package.json";
    pub const ICON: &str = "icon.png";
    /// The variable of the environment that has [`App::run`](crate::App::run) compile shaders instead. It names the package's folder.
    pub const COOK_SHADERS: &str = "SCORIA_COOK_SHADERS";
    /// The file that the game then makes there at once. In the end it lists the shaders' files, as JSON.
    pub const COOKED_SHADERS: &str = ".shaders";

    /// Other JSON is the game's own.
    pub fn is_level(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".scene") || name.ends_with(".scene.json")
    }

    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(Self::FILE)).ok()?).ok()
    }
}

pub(crate) fn window_icon() -> Option<winit::window::Icon> {
    let image = image::open(PACKAGE.as_ref()?.1.join(PackageInfo::ICON)).ok()?.into_rgba8();
    let (width, height) = image.dimensions();
    winit::window::Icon::from_rgba(image.into_raw(), width, height).ok()
}
