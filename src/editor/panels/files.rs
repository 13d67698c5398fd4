//! The files that the editor can use.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::editor::theme::{self, Icon};

/// A search looks at no more than this many.
const MOST_SEARCHED: usize = 50_000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Folder,
    Scene,
    Model,
    Image,
    Sky,
    Sound,
    Font,
    /// Perhaps one of the game's own.
    Other,
}

impl FileKind {
    /// By its name.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        Some(match name.rsplit_once('.')? {
            (_, "scene") => Self::Scene,
            (stem, "json") if stem.ends_with(".scene") => Self::Scene,
            (_, "gltf" | "glb" | "fbx" | "obj") => Self::Model,
            (_, "png" | "jpg" | "jpeg" | "webp" | "tga" | "dds" | "ktx2") => Self::Image,
            (_, "hdr" | "exr") => Self::Sky,
            (_, "ogg" | "wav" | "flac" | "mp3") => Self::Sound,
            (_, "ttf" | "otf" | "ttc") => Self::Font,
            (_, "bin" | "mtl" | "rs" | "toml" | "lock" | "md" | "blend" | "blend1") => return None,
            _ => Self::Other,
        })
    }

    pub(crate) fn icon(self) -> Icon {
        match self {
            Self::Folder => ("📁", theme::MEMBER),
            Self::Scene => theme::icon("Prefab"),
            Self::Model => theme::icon("Model"),
            Self::Image | Self::Sky => theme::icon("Sprite"),
            Self::Sound => theme::icon("AudioSource"),
            Self::Font => theme::icon("Text"),
            Self::Other => ("🗋", egui::Color32::GRAY),
        }
    }
}

/// What a folder holds, folders first; or all under it whose names have `search` in them.
pub(crate) fn list(folder: &Path, search: &str) -> Vec<(PathBuf, FileKind)> {
    let (search, lowered) =
        (search.to_lowercase(), |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase());
    // Cargo marks its target folder so.
    let is_shown = |it: &DirEntry| {
        !(lowered(it.path()).starts_with('.') || (it.file_type().is_dir() && it.path().join("CACHEDIR.TAG").exists()))
    };
    let entries =
        WalkDir::new(folder).min_depth(1).max_depth(if search.is_empty() { 1 } else { 16 }).follow_links(true);
    let entries = entries.into_iter().filter_entry(is_shown).take(MOST_SEARCHED).flatten();
    let kind = |it: &DirEntry| if it.file_type().is_dir() { Some(FileKind::Folder) } else { FileKind::of(it.path()) };
    let mut all: Vec<(PathBuf, FileKind)> = entries
        .filter(|it| lowered(it.path()).contains(&search))
        .filter_map(|it| kind(&it).map(|kind| (it.into_path(), kind)))
        .collect();
    all.sort_by_cached_key(|it| (it.1 != FileKind::Folder, lowered(&it.0)));
    all
}
