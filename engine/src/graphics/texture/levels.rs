//! The texels of a texture, by mip level.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use crate::asset::Blob;

type Decode = Box<dyn FnOnce() -> Vec<Blob<u8>> + Send>;

/// Largest first.
#[derive(Clone)]
pub(super) enum Levels {
    Ready(Vec<Blob<u8>>),
    /// So many, of a texture that is drawn in its compressed form. They are decoded when they are first read.
    Deferred(usize, Arc<LazyLock<Vec<Blob<u8>>, Decode>>),
}

impl Levels {
    pub(super) fn deferred(count: usize, decode: impl FnOnce() -> Self + Send + 'static) -> Self {
        Self::Deferred(count, Arc::new(LazyLock::new(Box::new(|| decode().into_blobs()))))
    }

    /// It decodes nothing.
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Ready(levels) => levels.len(),
            Self::Deferred(count, _) => *count,
        }
    }

    fn into_blobs(self) -> Vec<Blob<u8>> {
        if let Self::Ready(levels) = self { levels } else { self.to_vec() }
    }

    pub(super) fn into_vecs(self) -> Vec<Vec<u8>> {
        self.into_blobs().into_iter().map(Blob::into_vec).collect()
    }
}

impl Deref for Levels {
    type Target = [Blob<u8>];

    fn deref(&self) -> &[Blob<u8>] {
        match self {
            Self::Ready(levels) => levels,
            Self::Deferred(_, levels) => LazyLock::force(levels).as_slice(),
        }
    }
}

impl<L: Into<Blob<u8>>> FromIterator<L> for Levels {
    fn from_iter<I: IntoIterator<Item = L>>(levels: I) -> Self {
        Self::Ready(levels.into_iter().map(Into::into).collect())
    }
}

impl From<Vec<Vec<u8>>> for Levels {
    fn from(levels: Vec<Vec<u8>>) -> Self {
        levels.into_iter().collect()
    }
}
