//! The entries that lie beside a packaged game.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use super::{CookCache, CookKey, EntryReader, EntryWriter};
use crate::asset::root::program_folder;
use crate::asset::write_file;
use crate::base::Result;

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| Some(program_folder()?.join(CookCache::SHIPPED)).filter(|it| it.is_dir()));

impl CookCache {
    /// The folder beside a packaged game that has its assets cooked. It is read first, and never written.
    #[doc(hidden)]
    pub const SHIPPED: &str = "cooked";
}

impl CookKey {
    pub(super) fn shipped(self) -> Option<EntryReader> {
        EntryReader::open(&File::open(FOLDER.as_ref()?.join(self.file_name())).ok()?, self)
    }

    /// Writes an entry of some compressed byte strings into the folder of a package.
    pub fn ship_parts(self, folder: &Path, parts: &[Vec<u8>]) -> Result<()> {
        let mut entry = EntryWriter::default();
        entry.count(parts.len());
        for part in parts {
            entry.array(&read_all(DeflateEncoder::new(&part[..], Compression::default())).expect("it is in memory"));
        }
        write_file(&folder.join(self.file_name()), &entry.into_file(self))
    }

    /// Gives those back, if this program lies in that package.
    pub fn shipped_parts(self) -> Option<Vec<Vec<u8>>> {
        let mut entry = self.shipped()?;
        (0..entry.count()).map(|_| read_all(DeflateDecoder::new(&*entry.array::<u8>()))).collect()
    }
}

fn read_all(mut from: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    from.read_to_end(&mut bytes).ok().map(|_| bytes)
}
