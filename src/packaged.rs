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

    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(Self::FILE)).ok()?).ok()
    }
}

pub(crate) fn window_icon() -> Option<winit::window::Icon> {
    let image = image::open(PACKAGE.as_ref()?.1.join(PackageInfo::ICON)).ok()?.into_rgba8();
    let (width, height) = image.dimensions();
    winit::window::Icon::from_rgba(image.into_raw(), width, height).ok()
}
