//! An array that is in memory, or in a mapped file of the cook cache.

use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

/// A read of a mapped page maps its neighbours too, up to this many bytes.
#[cfg(unix)]
const LARGEST_PAGE: usize = 2 << 20;

/// Reads as a slice. One that is mapped takes no memory until it is read, and the system may take that back.
#[derive(Clone)]
pub struct Blob<T>(Store<T>);

#[derive(Clone)]
enum Store<T> {
    Owned(Vec<T>),
    /// The range of bytes is aligned for `T`.
    Mapped(Arc<Mapping>, Range<usize>),
}

/// A mapped file. Undoing that takes longer than the rest of a frame's work, so it is left to another thread.
pub(super) struct Mapping(Option<Mmap>);

impl From<Mmap> for Mapping {
    fn from(map: Mmap) -> Self {
        Self(Some(map))
    }
}

impl Deref for Mapping {
    type Target = Mmap;

    #[inline]
    fn deref(&self) -> &Mmap {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let map = self.0.take();
        crate::asset::in_background(move || drop(map));
    }
}

impl<T: Pod> Blob<T> {
    pub(super) fn mapped(file: Arc<Mapping>, bytes: Range<usize>) -> Self {
        Self(Store::Mapped(file, bytes))
    }

    pub(crate) fn to_mut(&mut self) -> &mut Vec<T> {
        if let Store::Mapped(..) = self.0 {
            self.0 = Store::Owned(self.to_vec());
        }
        let Store::Owned(values) = &mut self.0 else { unreachable!("it has just been copied") };
        values
    }

    pub(crate) fn into_vec(mut self) -> Vec<T> {
        std::mem::take(self.to_mut())
    }

    /// Gives back the memory that reading these elements took, if they are mapped.
    pub(crate) fn release(&self, elements: Range<usize>) {
        if let Store::Mapped(file, bytes) = &self.0 {
            let [start, end] = [elements.start, elements.end].map(|it| bytes.start + it * size_of::<T>());
            release(file, start..end);
        }
    }

    pub(crate) fn release_all(&self) {
        self.release(0..self.len());
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "advice on a mapping")]
pub(super) fn release(file: &Mmap, bytes: Range<usize>) {
    let (start, end) = (bytes.start.saturating_sub(LARGEST_PAGE), (bytes.end + LARGEST_PAGE).min(file.len()));
    // SAFETY: the mapping is shared and read-only, so its pages come back from the file as they were.
    _ = unsafe { file.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start) };
}

/// The system trims a process's mapped pages by itself.
#[cfg(not(unix))]
pub(super) fn release(_: &Mmap, _: Range<usize>) {}

impl<T: Pod> Deref for Blob<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Store::Owned(values) => values,
            Store::Mapped(file, bytes) => bytemuck::cast_slice(&file[bytes.clone()]),
        }
    }
}

impl<'a, T: Pod> IntoIterator for &'a Blob<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> Default for Blob<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Blob<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Store::Owned(values))
    }
}

impl<T> FromIterator<T> for Blob<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod + std::fmt::Debug> std::fmt::Debug for Blob<T> {
    fn fmt(&self, to: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(to)
    }
}
