//! The driver's pipeline cache, kept on disk between runs.
//!
//! The file is a 64-bit hash and then the driver's data. Drivers are known to crash on damaged data, so a file whose
//! hash is wrong is ignored. The cache only saves time: no failure to read or write it is an error.

use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use crate::device::Raw;
use crate::error::{Context, Result};
use crate::instance::Adapter;

pub(crate) struct PipelineCache {
    device: Arc<Raw>,
    pub(crate) raw: vk::PipelineCache,
    path: Option<PathBuf>,
    /// Of the data in the file.
    saved_hash: Mutex<[u8; 8]>,
}

impl PipelineCache {
    pub(crate) fn open(device: &Arc<Raw>, adapter: &Adapter) -> Result<Self> {
        let driver = u128::from_be_bytes(adapter.properties.pipeline_cache_uuid);
        let path = dirs::cache_dir().map(|dir| dir.join("scoria").join(format!("pipelines-{driver:032x}.bin")));
        let data = path.as_deref().and_then(load).unwrap_or_default();
        // SAFETY: the data is empty, or whole and from a driver with this cache's identity.
        let raw =
            unsafe { device.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(&data), None) };
        Ok(Self {
            device: device.clone(),
            raw: raw.to("create the pipeline cache")?,
            path,
            saved_hash: Mutex::new(hash(&data)),
        })
    }

    /// Unless the file has it all.
    pub(crate) fn save(&self) {
        let saved_hash = &mut *self.saved_hash.lock();
        // SAFETY: the cache is alive, and the driver synchronises its use.
        if let (Some(path), Ok(data)) = (&self.path, unsafe { self.device.get_pipeline_cache_data(self.raw) })
            && std::mem::replace(saved_hash, hash(&data)) != *saved_hash
            && let Err(why) = save(path, &data)
        {
            log::debug!("{}: {why}", path.display());
        }
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        // SAFETY: the threads that compile are done.
        unsafe { self.device.destroy_pipeline_cache(self.raw, None) };
    }
}

fn hash(data: &[u8]) -> [u8; 8] {
    rustc_hash::FxBuildHasher.hash_one(data).to_le_bytes()
}

fn load(path: &Path) -> Option<Vec<u8>> {
    let file = std::fs::read(path).ok()?;
    let (stored, data) = file.split_first_chunk()?;
    (*stored == hash(data)).then(|| data.to_vec())
}

fn save(path: &Path, data: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    file.write_all(&[&hash(data), data].concat())?;
    file.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_cache_loads_and_a_damaged_one_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/cache.bin");
        save(&path, b"pipelines").unwrap();
        assert_eq!(load(&path).unwrap(), b"pipelines");
        let whole = std::fs::read(&path).unwrap();
        for length in 0..whole.len() {
            std::fs::write(&path, &whole[..length]).unwrap();
            assert_eq!(load(&path), None);
        }
    }
}
