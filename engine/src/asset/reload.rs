//! Reads assets again when their files change.
//!
//! The system watches a folder, not its path, so a watch ends when its folder is deleted or moved away. Paths are
//! therefore polled for the folder that is at them, which also finds those that did not exist at first.

use std::path::{Path, PathBuf};
use std::sync::Weak;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Assets, Entry, Library, WORKERS, identity, write_file};
use crate::base::Result;

/// Editors save in several steps, so a change is left this long to settle.
const QUIET: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_millis(500);

pub(super) struct Reloader {
    watcher: RecommendedWatcher,
    /// What is watched at each path, if anything is.
    folders: FxHashMap<PathBuf, Option<Stamp>>,
}

/// Tells a folder from an earlier one at its path.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    created: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl Stamp {
    fn of(folder: &Path) -> Option<Self> {
        let metadata = folder.metadata().ok()?;
        Some(Self {
            created: metadata.created().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
        })
    }
}

impl Reloader {
    /// Its thread ends when it is dropped.
    pub(super) fn start(library: Weak<Mutex<Library>>) -> Option<Self> {
        let (sender, changes) = mpsc::channel::<Event>();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            event.into_iter().filter(|it| !it.kind.is_access()).for_each(|it| _ = sender.send(it));
        });
        let watcher = watcher.inspect_err(|why| log::warn!("files will not be reloaded: {why}")).ok()?;
        std::thread::spawn(move || {
            loop {
                let first = changes.recv_timeout(POLL).inspect(|_| std::thread::sleep(QUIET));
                match (first, library.upgrade()) {
                    (Err(RecvTimeoutError::Disconnected), _) | (_, None) => return,
                    (first, Some(library)) => {
                        let events: Vec<Event> = first.into_iter().chain(changes.try_iter()).collect();
                        reload(&mut library.lock(), &events);
                    }
                }
            }
        });
        Some(Self { watcher, folders: FxHashMap::default() })
    }

    /// Watches their folders, since many editors replace a file rather than write to it.
    pub(super) fn watch(&mut self, files: &[PathBuf]) {
        for folder in files.iter().filter_map(|file| file.parent()) {
            if !self.folders.contains_key(folder) {
                self.folders.insert(folder.to_owned(), begin(&mut self.watcher, folder));
            }
        }
    }

    /// Moves each watch to the folder that is now at its path, and returns the paths that have a new one.
    fn renew(&mut self, events: &[Event]) -> FxHashSet<PathBuf> {
        // A new folder may get the old one's inode, where the file system keeps no time of creation.
        let leaves = |it: &&Event| matches!(it.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let left: FxHashSet<&PathBuf> = events.iter().filter(leaves).flat_map(|it| &it.paths).collect();
        let mut renewed = FxHashSet::default();
        for (folder, stamp) in &mut self.folders {
            if left.contains(folder) || *stamp != Stamp::of(folder) {
                _ = self.watcher.unwatch(folder);
                *stamp = begin(&mut self.watcher, folder);
                renewed.extend(stamp.map(|_| folder.clone()));
            }
        }
        renewed
    }
}

impl Assets {
    /// Writes the file of the asset with this id, which is not read again for that.
    pub(crate) fn write_unnoticed(&self, id: u64, path: &Path, bytes: &[u8]) -> Result<()> {
        let mut library = self.0.lock();
        write_file(path, bytes)?;
        let own = library.entries.values_mut().filter(|it| it.id == id);
        own.for_each(|it| it.own_write = modified(path).map(|at| (identity(path), at)));
        Ok(())
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

fn begin(watcher: &mut RecommendedWatcher, folder: &Path) -> Option<Stamp> {
    Stamp::of(folder).filter(|_| watcher.watch(folder, RecursiveMode::NonRecursive).is_ok())
}

fn reload(Library { entries, reloader, .. }: &mut Library, events: &[Event]) {
    let renewed = reloader.as_mut().map(|it| it.renew(events)).unwrap_or_default();
    if events.is_empty() && renewed.is_empty() {
        return;
    }
    let changed: FxHashSet<&PathBuf> = events.iter().flat_map(|it| &it.paths).collect();
    // What was written into a new folder before its watch began has caused no event.
    let is_stale = |file: &PathBuf| {
        changed.contains(file) || (file.parent().is_some_and(|folder| renewed.contains(folder)) && file.exists())
    };
    let is_own = |entry: &Entry, file: &Path| {
        entry.own_write.as_ref().is_some_and(|it| it.0 == file && Some(it.1) == modified(file))
    };
    for entry in entries.values().filter(|entry| entry.files.iter().any(|it| is_stale(it) && !is_own(entry, it))) {
        let load = entry.load.clone();
        WORKERS.spawn(move || load());
    }
}
