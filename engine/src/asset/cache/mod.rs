//! The cook cache: what importing has made of files, kept on disk under a hash of all that went into it.
//!
//! It only saves time and memory, so no failure to read or write it is an error. An entry is written aside and renamed into
//! place, and is checked whole before it is used. It is then mapped, and so outlasts its removal by another program.

mod blob;
mod entry;
mod shipped;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use blob::Blob;
pub(crate) use entry::{EntryReader, EntryWriter};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Assets, write_file};

/// It goes up whenever the same input would be cooked or stored otherwise.
const VERSION: u32 = 7;
const EXTENSION: &str = "cooked";
/// An entry's time is brought up to date when it is used, if it is this old.
const FRESH: Duration = Duration::from_secs(60);
/// The folder is measured again once this share of the limit has been written.
const SLACK: u64 = 16;

/// Where compressed textures and meshlets are kept between runs. See [`Assets::set_cook_cache`].
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("import cache", "derived data cache", "asset processor"))]
#[non_exhaustive]
pub struct CookCache {
    /// By default `scoria/cooked` in the user's cache. With none, every load cooks, and keeps the result in memory.
    pub folder: Option<PathBuf>,
    /// In bytes: 16 GiB by default. Past it, the entries that have gone unused for longest are removed.
    pub limit: u64,
}

impl Default for CookCache {
    fn default() -> Self {
        Self { folder: dirs::cache_dir().map(|it| it.join("scoria").join("cooked")), limit: 16 << 30 }
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct CookKey(u128);

impl CookKey {
    /// Of a kind of work, and all that decides its result.
    pub fn new<'a>(kind: &str, inputs: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hash = Xxh3Default::new();
        let mut add = |part: &[u8]| [&(part.len() as u64).to_le_bytes(), part].iter().for_each(|it| hash.update(it));
        add(format!("{kind} {} {VERSION} {}", env!("CARGO_PKG_VERSION"), cfg!(target_endian = "big")).as_bytes());
        inputs.into_iter().for_each(add);
        Self(hash.digest128())
    }

    fn file_name(self) -> String {
        format!("{:032x}.{EXTENSION}", self.0)
    }

    /// That of further work on the same input.
    pub(crate) fn then(self, kind: &str) -> Self {
        Self::new(kind, [&self.0.to_le_bytes()[..]])
    }
}

impl CookCache {
    fn path(&self, key: CookKey) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(key.file_name()))
    }

    pub(crate) fn fetch(&self, key: CookKey) -> Option<EntryReader> {
        key.shipped().or_else(|| self.fetch_own(key))
    }

    fn fetch_own(&self, key: CookKey) -> Option<EntryReader> {
        let path = self.path(key)?;
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        if metadata.modified().is_ok_and(|it| it.elapsed().is_ok_and(|age| age > FRESH)) {
            _ = File::options().write(true).open(&path).and_then(|it| it.set_modified(SystemTime::now()));
        }
        EntryReader::open(&File::open(&path).ok()?, key)
    }

    /// What it returns is mapped, unless the entry could not be written.
    pub(crate) fn store(&self, key: CookKey, entry: EntryWriter) -> EntryReader {
        let file = entry.into_file(key);
        let stored = self.path(key).filter(|_| file.len() as u64 <= self.limit).and_then(|path| {
            std::fs::create_dir_all(path.parent()?).ok()?;
            self.make_room(path.parent()?, file.len() as u64);
            write_file(&path, &file).inspect_err(|why| log::debug!("{why}")).ok()?;
            self.fetch(key)
        });
        stored.unwrap_or_else(|| EntryReader::in_memory(file))
    }

    /// The entry of a key, which `cook` writes if there is none.
    pub(crate) fn fetch_or_cook<E>(
        &self,
        key: CookKey,
        cook: impl FnOnce(&mut EntryWriter) -> Result<(), E>,
    ) -> Result<EntryReader, E> {
        if let Some(entry) = self.fetch(key) {
            return Ok(entry);
        }
        let mut entry = EntryWriter::default();
        cook(&mut entry).map(|()| self.store(key, entry))
    }

    fn make_room(&self, folder: &Path, bytes: u64) {
        /// For each folder, what may be written before it is measured again.
        static ROOM: Mutex<Option<FxHashMap<PathBuf, u64>>> = Mutex::new(None);
        let mut all = ROOM.lock();
        let room = all.get_or_insert_default().entry(folder.to_owned()).or_default();
        if *room < bytes {
            *room = bytes.max(self.limit / SLACK);
            trim(folder, self.limit - *room);
        }
        *room -= bytes;
    }
}

/// Keeps the newest entries that fit. What a killed program left half written has an entry's name within its own.
fn trim(folder: &Path, mut room: u64) {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let own = files.filter(|it| it.file_name().to_string_lossy().split('.').skip(1).any(|part| part == EXTENSION));
    let dated = own.filter_map(|it| it.metadata().and_then(|data| Ok((data.modified()?, data.len(), it.path()))).ok());
    let mut entries: Vec<(SystemTime, u64, PathBuf)> = dated.collect();
    entries.sort_unstable();
    for (_, len, path) in entries.into_iter().rev() {
        room = room.checked_sub(len).unwrap_or_else(|| {
            _ = std::fs::remove_file(path);
            0
        });
    }
}

impl Assets {
    /// For the files that are read from now on.
    pub fn set_cook_cache(&self, cache: CookCache) {
        self.0.lock().cache = cache;
    }

    /// The one in use.
    pub fn cook_cache(&self) -> CookCache {
        self.0.lock().cache.clone()
    }
}

crate::impl_with!(CookCache);
