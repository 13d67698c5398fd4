//! The folder that a game's assets lie in, and the one that its saves go to.

use std::path::{Path, PathBuf};

use super::Assets;
use super::file::{anchored, identity};
use crate::base::{Error, Result};

/// See [`Assets::root`].
pub(super) fn default_root() -> PathBuf {
    let named =
        ["SCORIA_ASSET_ROOT", "CARGO_MANIFEST_DIR"].into_iter().filter_map(std::env::var_os).find(|it| !it.is_empty());
    anchored(&named.map(PathBuf::from).or_else(program_folder).unwrap_or_else(|| ".".into()))
}

pub(super) fn program_folder() -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.canonicalize().ok()?.parent()?.to_owned())
}

/// Whether it names the working folder.
fn starts_here(path: &Path) -> bool {
    path.starts_with(".") || path.starts_with("..")
}

impl Assets {
    /// The folder in which relative paths are sought first, before the working folder. It is `SCORIA_ASSET_ROOT` if
    /// that is set, else the crate's folder under `cargo run`, else the program's own folder.
    pub fn root(&self) -> PathBuf {
        self.0.lock().root.get_or_insert_with(default_root).clone()
    }

    /// Chooses that folder, for what is loaded from now on.
    pub fn set_root(&self, folder: impl AsRef<Path>) {
        self.0.lock().root = Some(anchored(folder.as_ref()));
    }

    /// The file that a path means. One that neither place has is where its folder is, and else in the working folder.
    pub(crate) fn resolve(&self, path: &Path) -> PathBuf {
        let rooted = self.root().join(path);
        let has_folder = |it: &Path| anchored(it).parent().is_some_and(Path::exists);
        let is_rooted = match path.exists() {
            true => rooted.exists() && !starts_here(path),
            false => rooted.exists() || (!has_folder(path) && has_folder(&rooted)),
        };
        if is_rooted && rooted != anchored(path) { rooted } else { path.to_owned() }
    }

    /// The same from the top, for an editor that both reads and writes it.
    #[doc(hidden)]
    pub fn level_path(&self, path: &Path) -> PathBuf {
        anchored(&self.resolve(path))
    }

    /// The file that a save to a path replaces. It fails if that could be either of two.
    pub(crate) fn resolve_output(&self, path: &Path) -> Result<PathBuf> {
        let chosen = if starts_here(path) { path.to_owned() } else { self.resolve(path) };
        if path.exists() && identity(path) != identity(&chosen) {
            let cause = format!("cannot be written: {} has that name too. Give the whole path", chosen.display());
            return Err(Error::File { path: anchored(path), cause });
        }
        Ok(chosen)
    }
}

/// Makes and returns the folder for a game's saves, within the one that the platform has for a user's data:
/// `~/.local/share` on Linux, `%APPDATA%` on Windows, `~/Library/Application Support` on macOS.
///
/// ```no_run
/// # use scoria_engine::*;
/// Scene::new().save(save_folder("Nightfall")?.join("slot-1.scene"))?;
/// # Result::Ok(())
/// ```
pub fn save_folder(game: &str) -> Result<PathBuf> {
    let refuse = |path: PathBuf, cause: String| Error::File { path, cause };
    if Path::new(game).file_name().is_none_or(|it| it != game) {
        return Err(refuse(game.into(), "a game's name must be that of one folder".into()));
    }
    let data = dirs::data_dir().ok_or_else(|| refuse(game.into(), "this user has no folder for data".into()))?;
    let folder = data.join(game);
    std::fs::create_dir_all(&folder).map_err(|why| refuse(folder.clone(), format!("cannot be made: {why}")))?;
    Ok(folder)
}

/// It is the same for all paths of one file, and in every run.
#[doc(hidden)]
pub fn identity_hash(path: &Path) -> u64 {
    let (folder, name) = (identity(path.parent().unwrap_or(path)), path.file_name().unwrap_or_default());
    xxhash_rust::xxh3::xxh3_64(folder.join(name).as_os_str().as_encoded_bytes())
}
