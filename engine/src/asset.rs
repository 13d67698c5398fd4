//! Shared ownership of meshes, materials, textures and models.

use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

/// A counted reference to an asset. Clones are equal. When the last one drops, the GPU's copy goes too.
pub struct Handle<T>(Arc<Shared<T>>);

struct Shared<T> {
    id: u64,
    value: RwLock<T>,
    watchers: Mutex<Vec<Weak<Inbox>>>,
}

type Inbox = Mutex<Vec<u64>>;

impl<T> Handle<T> {
    /// Shares an asset.
    pub fn new(value: T) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self(Arc::new(Shared { id, value: RwLock::new(value), watchers: Mutex::default() }))
    }

    /// Borrows the asset. An [`edit`](Self::edit) waits until the borrow ends.
    pub fn read(&self) -> impl Deref<Target = T> {
        self.0.value.read()
    }

    /// Changes the asset for all that use it, from the next frame on.
    pub fn edit<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let mut value = self.0.value.write();
        self.0.notify();
        change(&mut value)
    }

    /// A number that no other asset has had in this process.
    pub fn id(&self) -> u64 {
        self.0.id
    }
}

impl<T> Shared<T> {
    fn notify(&self) {
        self.watchers.lock().iter().filter_map(Weak::upgrade).for_each(|inbox| inbox.lock().push(self.id));
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        self.notify();
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Handle<T> {}

impl<T> std::fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Handle").field(&self.0.id).finish()
    }
}

impl<T> From<T> for Handle<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> From<&Handle<T>> for Handle<T> {
    fn from(handle: &Handle<T>) -> Self {
        handle.clone()
    }
}

/// A reference that does not keep its asset alive.
pub struct WeakHandle<T>(Weak<Shared<T>>);

impl<T> WeakHandle<T> {
    /// The asset, if it is still alive.
    pub fn upgrade(&self) -> Option<Handle<T>> {
        self.0.upgrade().map(Handle)
    }
}

/// Tells whoever keeps copies of assets which were edited or dropped, so that the rest need no visit.
#[derive(Default)]
pub struct Watcher(Arc<Inbox>);

impl Watcher {
    /// Starts to watch an asset.
    pub fn watch<T>(&self, handle: &Handle<T>) -> WeakHandle<T> {
        let mut watchers = handle.0.watchers.lock();
        watchers.retain(|inbox| inbox.strong_count() > 0);
        watchers.push(Arc::downgrade(&self.0));
        WeakHandle(Arc::downgrade(&handle.0))
    }

    /// The ids of the assets that were edited or dropped since the last call, each once.
    pub fn take(&self) -> Vec<u64> {
        let mut ids = std::mem::take(&mut *self.0.lock());
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
