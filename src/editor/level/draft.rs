//! Autosave. A draft is the whole level with what is unsaved, kept in the user's data folder until that is saved or given up.
//! The level's own file is written only by a save.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use scoria_engine::{Result, identity_hash, write_file};

use crate::editor::preferences;

/// From a change to its draft. It is longer for a large level, so that drafts take at most a hundredth of the time.
const DELAY: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
/// Editors that have one level open.
const MOST_EDITORS: u32 = 64;

pub(super) struct Drafts {
    /// The draft's path, and a locked file beside it that keeps other editors off. None if there is nowhere to write.
    slot: Option<(PathBuf, File)>,
    /// The revision of the last.
    written: Option<u64>,
    due: Option<Instant>,
    delay: Duration,
    writer: Option<JoinHandle<Result<()>>>,
    has_complained: bool,
    /// Why none can be kept, until that has been shown.
    pub(super) complaint: Option<String>,
}

impl Drafts {
    /// If it `takes_over`, that is a draft which no running editor holds, if there is one. Otherwise those are left alone.
    pub(super) fn of(level: &Path, takes_over: bool) -> Self {
        let folder =
            preferences::folder().map(|it| it.join("drafts")).ok().filter(|it| std::fs::create_dir_all(it).is_ok());
        let name = identity_hash(level);
        let paths: Vec<PathBuf> = folder
            .iter()
            .flat_map(|it| (0..MOST_EDITORS).map(move |slot| it.join(format!("{name:016x}-{slot}.scene"))))
            .collect();
        let lock = |path: &PathBuf| {
            File::create(path.with_extension("lock"))
                .ok()
                .filter(|it| it.try_lock().is_ok())
                .map(|it| (path.clone(), it))
        };
        let slot = paths
            .iter()
            .filter(|it| takes_over && it.exists())
            .chain(paths.iter().filter(|it| !it.exists()))
            .find_map(lock);
        let complaint = slot.is_none().then(|| "the user's data folder cannot be written".into());
        Self { slot, written: None, due: None, delay: DELAY[0], writer: None, has_complained: false, complaint }
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.slot.as_ref().map(|it| it.0.as_path())
    }

    pub(super) fn has_written(&self) -> bool {
        self.written.is_some()
    }

    pub(super) fn keep(&mut self, revision: u64, is_urgent: bool, encode: impl FnOnce() -> Result<Vec<u8>>) {
        let is_writing = self.writer.as_ref().is_some_and(|it| !it.is_finished());
        (is_urgent || !is_writing).then(|| self.finish());
        let Some(path) = self.path().map(Path::to_owned).filter(|_| self.written != Some(revision)) else { return };
        let start = Instant::now();
        if is_urgent || (!is_writing && *self.due.get_or_insert(start + self.delay) <= start) {
            let bytes = encode();
            (self.written, self.due, self.delay) =
                (Some(revision), None, (100 * start.elapsed()).clamp(DELAY[0], DELAY[1]));
            self.writer = Some(std::thread::spawn(move || write_file(&path, &bytes?)));
        }
    }

    pub(super) fn discard(&mut self) {
        self.finish();
        self.path().into_iter().for_each(|it| _ = std::fs::remove_file(it));
        (self.written, self.due) = (None, None);
    }

    fn finish(&mut self) {
        let Some(outcome) = self.writer.take().and_then(|it| it.join().ok()) else { return };
        if let (false, Err(why)) = (std::mem::replace(&mut self.has_complained, outcome.is_err()), outcome) {
            self.complaint = Some(why.to_string());
        }
    }
}

impl Drop for Drafts {
    fn drop(&mut self) {
        self.finish();
    }
}
