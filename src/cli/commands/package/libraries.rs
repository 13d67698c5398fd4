//! The shared libraries that a program needs and a player's machine may lack, such as shaderc.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// Beside the program.
pub(super) const FOLDER: &str = "lib";
/// They have it look there, for the libraries of its libraries too.
pub(super) const LINK_ARGUMENTS: &[&str] =
    if cfg!(target_os = "linux") { &["-C", "link-arg=-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib"] } else { &[] };

/// Every desktop has these, and its drivers need its own.
const SYSTEMS: [&str; 11] =
    ["libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++", "libasound", "libudev", "libcap", "libz"];

/// Only Linux is looked into: elsewhere the engine links none.
pub(super) fn needed(program: &Path) -> Result<Vec<PathBuf>> {
    if !cfg!(target_os = "linux") {
        return Ok(Vec::new());
    }
    let listed = Command::new("ldd").arg(program).output().map_err(|why| format!("ldd cannot be run: {why}"))?;
    let text = String::from_utf8_lossy(&listed.stdout);
    let own = text.lines().filter_map(|it| it.trim().split_once(" => "));
    let found = |(name, place): (&str, &str)| match place.rsplit_once(" (") {
        Some((path, _)) => Ok(path.into()),
        None => Err(format!("the game needs {name}, which is not found. Put its folder in LD_LIBRARY_PATH").into()),
    };
    own.filter(|it| !it.0.contains("ld-linux") && !SYSTEMS.contains(&it.0.split('.').next().unwrap_or_default()))
        .map(found)
        .collect()
}
