//! Reads assets again when their files change.

use std::path::PathBuf;
use std::sync::{Weak, mpsc};
use std::time::Duration;

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{Library, WORKERS};

/// Editors save in several steps, so a change is left this long to settle.
const QUIET: Duration = Duration::from_millis(100);

pub(super) struct Reloader {
    watcher: RecommendedWatcher,
    folders: FxHashSet<PathBuf>,
}

impl Reloader {
    /// Its thread ends when it is dropped.
    pub(super) fn start(library: Weak<Mutex<Library>>) -> Option<Self> {
        let (sender, changes) = mpsc::channel::<PathBuf>();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            event
                .into_iter()
                .filter(|it| !it.kind.is_access())
                .flat_map(|it| it.paths)
                .for_each(|path| _ = sender.send(path));
        });
        let watcher = watcher.inspect_err(|why| log::warn!("files will not be reloaded: {why}")).ok()?;
        std::thread::spawn(move || {
            while let (Ok(first), Some(library)) = (changes.recv(), library.upgrade()) {
                std::thread::sleep(QUIET);
                let changed: FxHashSet<PathBuf> = changes.try_iter().chain([first]).collect();
                for entry in
                    library.lock().entries.values().filter(|it| it.files.iter().any(|file| changed.contains(file)))
                {
                    let load = entry.load.clone();
                    WORKERS.spawn(move || load());
                }
            }
        });
        Some(Self { watcher, folders: FxHashSet::default() })
    }

    /// Watches their folders, since many editors replace a file rather than write to it.
    pub(super) fn watch(&mut self, files: &[PathBuf]) {
        for folder in files.iter().filter_map(|file| file.parent()) {
            if !self.folders.contains(folder) && self.watcher.watch(folder, RecursiveMode::NonRecursive).is_ok() {
                self.folders.insert(folder.to_owned());
            }
        }
    }
}
