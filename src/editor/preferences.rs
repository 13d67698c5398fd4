//! What a user has set, which is kept from one run to the next.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::dock::Dock;
use super::view::Tools;

#[derive(Default)]
pub(super) struct Preferences {
    pub(super) dock: Dock,
    pub(super) tools: Tools,
    /// None until the file has been read.
    stored: Option<Stored>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    dock: Dock,
    tools: Tools,
}

/// Where the editor keeps its own files.
pub(super) fn folder() -> scoria_engine::Result<PathBuf> {
    scoria_engine::save_folder("scoria")
}

fn path() -> Option<PathBuf> {
    Some(folder().ok()?.join("editor.json"))
}

impl Preferences {
    pub(super) fn load_once(&mut self) {
        if self.stored.is_none() {
            let read = || serde_json::from_slice(&std::fs::read(path()?).ok()?).ok();
            let stored: Stored = read().unwrap_or_default();
            *self = Self { dock: stored.dock.clone(), tools: stored.tools.clone(), stored: Some(stored) };
        }
    }

    /// They are a convenience, so a failure is passed over.
    pub(super) fn save_if_changed(&mut self) {
        let now = Stored { dock: self.dock.clone(), tools: self.tools.clone() };
        if self.stored.as_ref() != Some(&now) {
            _ = path().zip(serde_json::to_vec_pretty(&now).ok()).map(|(path, text)| std::fs::write(path, text));
            self.stored = Some(now);
        }
    }
}
