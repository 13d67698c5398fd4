//! Writing a file without risking the one that it replaces.

use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::{Error, Result};

/// Replaces a file in one step, and waits until the disk has it. If that fails, an earlier file stays as it was.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A link is written through; a device or a pipe, such as standard output, cannot be replaced.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if path.metadata().is_ok_and(|it| !it.is_file()) {
            return std::fs::write(path, bytes);
        }
        let mut file = AtomicWriteFile::open(real)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().map_err(|why| Error::File { path: path.to_owned(), cause: format!("cannot be written: {why}") })
}
