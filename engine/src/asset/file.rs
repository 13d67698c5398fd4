//! What a reader of one asset may ask of the world: files, and somewhere to report progress.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;
use unicode_normalization::UnicodeNormalization;

use super::CookCache;

/// All that a GLB header can count.
pub(crate) const MAX_FILE_BYTES: u64 = u32::MAX as u64;

pub(crate) struct Context<'a> {
    /// The file being read.
    pub(crate) path: &'a Path,
    /// Takes the share of the work that is done.
    pub(crate) report: &'a (dyn Fn(f32) + Sync),
    pub(crate) cache: CookCache,
    files: Mutex<Vec<PathBuf>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(path: &'a Path, report: &'a (dyn Fn(f32) + Sync), cache: CookCache) -> Self {
        Self { path, report, cache, files: Mutex::default() }
    }

    /// Reads a regular file: a device or a pipe could never end.
    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        self.files.lock().push(identity(path));
        let metadata = std::fs::metadata(path).map_err(|why| match path.is_relative() {
            true => format!("{why}, from the folder {}", identity(Path::new(".")).display()),
            false => why.to_string(),
        })?;
        if !metadata.is_file() {
            return Err("it is not a regular file".into());
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(format!("its {} bytes are past the limit of 4 GiB", metadata.len()));
        }
        let bytes = std::fs::read(path).map_err(|why| why.to_string())?;
        match bytes.starts_with(b"version https://git-lfs") {
            true => Err("it is a Git LFS pointer, not the file itself. Run `git lfs pull`".into()),
            false => Ok(bytes),
        }
    }

    pub(super) fn into_files(self) -> Vec<PathBuf> {
        self.files.into_inner()
    }
}

/// One name for a file, however it was reached.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// Absolute, and still by way of its symbolic links, unless a `..` leads out of one.
pub(crate) fn anchored(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let plain = normalised(&path);
    match path.parent().zip(path.file_name()).filter(|_| plain != path) {
        Some((folder, name)) if folder.exists() && identity(folder) != identity(&normalised(folder)) => {
            identity(folder).join(name)
        }
        _ => plain,
    }
}

/// An absolute path with each `..` taking away the name before it.
pub(crate) fn normalised(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    path.components().for_each(|it| if it == Component::ParentDir { _ = plain.pop() } else { plain.push(it) });
    plain
}

/// Finds a path as Windows and macOS would, where letter case and the composition of accents do not count.
pub(crate) fn locate(folder: &Path, relative: &str) -> Result<Option<PathBuf>, String> {
    let folded = |name: &OsStr| name.to_string_lossy().to_lowercase().nfc().collect::<String>();
    let mut path = Path::new(".").join(folder);
    for part in Path::new(relative).components() {
        let exact = path.join(part);
        path = match part {
            Component::Normal(name) if !exact.exists() => {
                let entries = std::fs::read_dir(&path).into_iter().flatten().flatten();
                let mut alike = entries.filter(|entry| folded(&entry.file_name()) == folded(name));
                match (alike.next(), alike.next()) {
                    (Some(only), None) => only.path(),
                    (None, _) => return Ok(None),
                    _ => return Err(format!("{relative}: several names differ from it only in letter case")),
                }
            }
            _ => exact,
        };
    }
    Ok(Some(path))
}
