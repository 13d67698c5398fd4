//! One file of the cook cache: arrays, then the small values that lead through them, their length, and a checksum.

use std::fs::File;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;
use xxhash_rust::xxh3::Xxh3Default;

use super::CookKey;
use super::blob::{Blob, Mapping, release};

/// Of every array.
const ALIGNMENT: usize = 16;
/// The length of the values, and the checksum.
const TRAILER: usize = 8 + 16;
const CHECKED_AT_ONCE: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct EntryWriter {
    arrays: Vec<u8>,
    values: Vec<u8>,
}

/// Gives back what was written, in the same order.
pub(crate) struct EntryReader {
    arrays: Arrays,
    next_array: usize,
    values: Vec<u8>,
    next_value: usize,
}

enum Arrays {
    Mapped(Arc<Mapping>),
    Owned(Vec<u8>),
}

impl EntryWriter {
    pub(crate) fn value<T: Pod>(&mut self, value: T) {
        self.values.extend_from_slice(bytemuck::bytes_of(&value));
    }

    pub(crate) fn count(&mut self, count: usize) {
        self.value(count as u64);
    }

    pub(crate) fn flag(&mut self, flag: bool) {
        self.value(u8::from(flag));
    }

    pub(crate) fn array<T: Pod>(&mut self, values: &[T]) {
        self.count(size_of_val(values));
        self.arrays.extend_from_slice(bytemuck::cast_slice(values));
        self.arrays.resize(self.arrays.len().next_multiple_of(ALIGNMENT), 0);
    }

    pub(super) fn into_file(self, key: CookKey) -> Vec<u8> {
        let (mut file, values) = (self.arrays, self.values);
        file.extend(values.iter().chain(&(values.len() as u64).to_le_bytes()));
        let mut hash = checksum(key);
        hash.update(&file);
        file.extend(hash.digest128().to_le_bytes());
        file
    }
}

fn checksum(key: CookKey) -> Xxh3Default {
    let mut hash = Xxh3Default::new();
    hash.update(&key.0.to_le_bytes());
    hash
}

fn values_of(file: &[u8]) -> Option<Vec<u8>> {
    let (rest, trailer) = file.split_last_chunk::<TRAILER>()?;
    let len = u64::from_le_bytes(*trailer.first_chunk()?);
    Some(rest[rest.len().checked_sub(len as usize)?..].to_vec())
}

impl EntryReader {
    /// None unless all of it is as it was written.
    #[expect(unsafe_code, reason = "it maps a file")]
    pub(super) fn open(file: &File, key: CookKey) -> Option<Self> {
        // SAFETY: an entry is only ever replaced whole or removed, and neither changes a file that is mapped.
        let map = unsafe { Mmap::map(file) }.ok()?;
        let ((checked, sum), mut hash) = (map.split_last_chunk()?, checksum(key));
        for (start, part) in (0..).step_by(CHECKED_AT_ONCE).zip(checked.chunks(CHECKED_AT_ONCE)) {
            hash.update(part);
            release(&map, start..start + part.len());
        }
        let values = (hash.digest128() == u128::from_le_bytes(*sum)).then(|| values_of(&map))??;
        release(&map, map.len() - values.len()..map.len());
        Some(Self { arrays: Arrays::Mapped(Arc::new(map.into())), next_array: 0, values, next_value: 0 })
    }

    /// Of one that could not be stored.
    pub(super) fn in_memory(file: Vec<u8>) -> Self {
        let values = values_of(&file).expect("it has just been written");
        Self { arrays: Arrays::Owned(file), next_array: 0, values, next_value: 0 }
    }

    pub(crate) fn value<T: Pod>(&mut self) -> T {
        self.next_value += size_of::<T>();
        bytemuck::pod_read_unaligned(&self.values[self.next_value - size_of::<T>()..self.next_value])
    }

    pub(crate) fn count(&mut self) -> usize {
        self.value::<u64>() as usize
    }

    pub(crate) fn flag(&mut self) -> bool {
        self.value::<u8>() != 0
    }

    pub(crate) fn array<T: Pod>(&mut self) -> Blob<T> {
        let bytes = self.next_array..self.next_array + self.count();
        self.next_array = bytes.end.next_multiple_of(ALIGNMENT);
        match &self.arrays {
            _ if bytes.is_empty() => Blob::default(),
            Arrays::Mapped(file) => Blob::mapped(file.clone(), bytes),
            Arrays::Owned(file) => bytemuck::pod_collect_to_vec(&file[bytes]).into(),
        }
    }
}
