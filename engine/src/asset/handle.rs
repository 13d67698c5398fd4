//! Shared ownership of meshes, materials, textures and models.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, ReentrantMutex, RwLock};

use super::Source;
use crate::base::{Error, Result};

/// A counted reference to an asset. Clones are equal. When the last one drops, the GPU's copy goes too.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let paint = Handle::new(Material::default());
/// let ball = MeshInstance::new(Mesh::sphere(0.5), paint.clone());
/// paint.edit(|it| it.metallic = 1.0);
/// assert_eq!(ball.material.read().metallic, 1.0);
/// ```
pub struct Handle<T>(Arc<Shared<T>>);

struct Shared<T> {
    id: u64,
    /// The lock is never held while a game's code runs.
    value: RwLock<Arc<T>>,
    /// Writers take turns.
    writing: ReentrantMutex<()>,
    watchers: Mutex<Vec<Weak<Inbox>>>,
    loading: Mutex<Loading>,
    loaded: Condvar,
    /// Where it was loaded from, and the way in which it was read.
    origin: OnceLock<(Source, u8)>,
    /// Whether it has been edited since it was loaded; and how often it has been either.
    edited: AtomicBool,
    revision: AtomicU64,
    version: AtomicU64,
    /// Whether it is what a load of its file gives.
    shared: AtomicBool,
}

/// An asset as it was.
pub(crate) struct Remembered<T> {
    pub(crate) value: Arc<T>,
    pub(crate) is_edited: bool,
    version: u64,
}

#[derive(Default)]
struct Loading {
    state: LoadState,
    /// The newest load. The result of an older one that ends later is dropped.
    ticket: u64,
    waiters: u32,
    /// Alive while a renderer is compiling it.
    compiling: Weak<()>,
}

/// How far an asset's file has been read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum LoadState {
    /// The share that is done, from 0 to 1. The asset is still empty; or it is a shader whose pipelines a renderer is
    /// still compiling.
    Loading(f32),
    /// Whole. So is every asset made in code.
    #[default]
    Ready,
    /// The asset is empty or a placeholder; or, if a reload failed, as it was before. A shader may also fail to compile.
    Failed(Error),
}

type Inbox = Mutex<Vec<u64>>;

/// For how long a reader on another thread is waited for, to save a copy.
const PATIENCE: Duration = Duration::from_millis(1);

impl<T> Handle<T> {
    /// Shares an asset.
    pub fn new(value: T) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let (watchers, loading, loaded, origin, edited, revision, version, shared) = Default::default();
        Self(Arc::new(Shared {
            id,
            value: RwLock::new(Arc::new(value)),
            writing: ReentrantMutex::new(()),
            watchers,
            loading,
            loaded,
            origin,
            edited,
            revision,
            version,
            shared,
        }))
    }

    /// The asset as it is now. Later edits neither show in the result nor wait for it.
    pub fn read(&self) -> impl Deref<Target = T> {
        self.snapshot()
    }

    /// The same, for keeping or for another thread.
    #[doc(hidden)]
    pub fn snapshot(&self) -> Arc<T> {
        self.0.value.read().clone()
    }

    /// Replaces the asset for all that use it, from the next frame on.
    pub fn set(&self, new: T) {
        let _turn = self.0.writing.lock();
        self.0.publish(new, true);
    }

    /// Likewise changes it. `change` is given a copy, so it may read the asset, and finds it as it was.
    pub fn edit<R>(&self, change: impl FnOnce(&mut T) -> R) -> R
    where
        T: Clone,
    {
        let _turn = self.0.writing.lock();
        let mut copy = T::clone(&self.read());
        let outcome = change(&mut copy);
        self.0.publish(copy, true);
        outcome
    }

    /// For [`put_back`](Self::put_back).
    pub(crate) fn remember(&self) -> Remembered<T> {
        let _turn = self.0.writing.lock();
        Remembered { value: self.snapshot(), is_edited: self.is_edited(), version: self.version() }
    }

    /// Makes it as it was, in all that a save goes by.
    pub(crate) fn put_back(&self, old: &Remembered<T>) {
        let _turn = self.0.writing.lock();
        if self.version() != old.version {
            self.0.publish(old.value.clone(), old.is_edited);
            self.0.version.store(old.version, Ordering::Relaxed);
        }
    }

    /// The [`revision`](Self::revision) at which it first held what it holds.
    pub(crate) fn version(&self) -> u64 {
        self.0.version.load(Ordering::Relaxed)
    }

    /// The same for a small change of a large asset, which must not read it. It is copied only if a reader holds on to it.
    pub(crate) fn edit_in_place(&self, change: impl FnOnce(&mut T))
    where
        T: Clone,
    {
        let (_turn, mut value, start) = (self.0.writing.lock(), self.0.value.write(), Instant::now());
        while Arc::strong_count(&value) > 1 && start.elapsed() < PATIENCE {
            std::thread::yield_now();
        }
        self.0.edited.store(true, Ordering::Relaxed);
        self.0.notify();
        change(Arc::make_mut(&mut value));
    }

    /// A number that no other asset has had in this process.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// A number that grows whenever it is edited or its file is read.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        self.0.revision.load(Ordering::Relaxed)
    }

    /// How far its file has been read.
    pub fn state(&self) -> LoadState {
        match &*self.0.loading.lock() {
            Loading { state: LoadState::Ready, compiling, .. } if compiling.strong_count() > 0 => {
                LoadState::Loading(0.5)
            }
            loading => loading.state.clone(),
        }
    }

    /// Its state is `Loading` for as long as the result lives.
    #[doc(hidden)]
    pub fn compiling(&self) -> Arc<()> {
        let compiling = &mut self.0.loading.lock().compiling;
        let token = compiling.upgrade().unwrap_or_default();
        *compiling = Arc::downgrade(&token);
        token
    }

    /// Blocks until its file has been read. A failure that nobody waits for is logged as a warning.
    pub fn wait(self) -> Result<Self> {
        let mut loading = self.0.loading.lock();
        loading.waiters += 1;
        self.0.loaded.wait_while(&mut loading, |it| matches!(it.state, LoadState::Loading(_)));
        loading.waiters -= 1;
        if let LoadState::Failed(why) = &loading.state {
            return Err(why.clone());
        }
        drop(loading);
        Ok(self)
    }

    /// Says whether a renderer could use the asset as it is now.
    #[doc(hidden)]
    pub fn judge(&self, verdict: Result<()>) {
        let state =
            verdict.inspect_err(|why| log::error!("{why}")).map_or_else(LoadState::Failed, |()| LoadState::Ready);
        self.0.loading.lock().state = state;
    }

    pub(crate) fn origin(&self) -> Option<(Source, u8)> {
        self.0.origin.get().cloned()
    }

    pub(crate) fn set_origin(&self, source: &Source, way: u8) {
        _ = self.0.origin.set((Source { path: super::file::anchored(&source.path), ..source.clone() }, way));
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.0.edited.load(Ordering::Relaxed)
    }

    /// From now on, what it holds counts as what was loaded.
    pub(crate) fn mark_unedited(&self) {
        self.0.edited.store(false, Ordering::Relaxed);
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.0.shared.load(Ordering::Relaxed)
    }

    pub(super) fn set_shared(&self, shared: bool) {
        self.0.shared.store(shared, Ordering::Relaxed);
    }

    /// Borrows it once its file has been read, or has failed.
    pub(crate) fn settled(&self) -> impl Deref<Target = T> {
        self.settle();
        self.read()
    }

    /// A reference that does not keep it alive.
    #[doc(hidden)]
    pub fn downgrade(&self) -> WeakHandle<T> {
        WeakHandle(Arc::downgrade(&self.0))
    }

    pub(crate) fn settle(&self) {
        self.0.loaded.wait_while(&mut self.0.loading.lock(), |it| matches!(it.state, LoadState::Loading(_)));
    }

    pub(super) fn report_start(&self) {
        self.0.loading.lock().state = LoadState::Loading(0.0);
    }

    pub(super) fn report(&self, share: f32) {
        if let LoadState::Loading(done) = &mut self.0.loading.lock().state {
            *done = done.max(share);
        }
    }

    pub(super) fn take_ticket(&self) -> u64 {
        let mut loading = self.0.loading.lock();
        loading.ticket += 1;
        loading.ticket
    }

    /// As if its file had just given this.
    pub(crate) fn reload_as(&self, new: T) {
        self.finish(self.take_ticket(), Ok(new), || None, || {});
    }

    /// `stand_in` is what the asset becomes if its first load fails. `announce` is called before any waiter goes on.
    pub(super) fn finish(&self, ticket: u64, result: Result<T>, stand_in: fn() -> Option<T>, announce: impl FnOnce()) {
        let _turn = self.0.writing.lock();
        let mut loading = self.0.loading.lock();
        if loading.ticket != ticket {
            return;
        }
        loading.state = match result {
            Ok(new) => {
                self.0.publish(new, false);
                LoadState::Ready
            }
            Err(why) => {
                let first = matches!(loading.state, LoadState::Loading(_));
                if let Some(stand_in) = first.then(stand_in).flatten() {
                    self.0.publish(stand_in, false);
                }
                if loading.waiters == 0 {
                    log::warn!(target: if first { "scoria::load" } else { "scoria::reload" }, "{why}");
                }
                LoadState::Failed(why)
            }
        };
        announce();
        self.0.loaded.notify_all();
    }
}

impl<T> Shared<T> {
    fn publish(&self, new: impl Into<Arc<T>>, is_edit: bool) {
        let mut value = self.value.write();
        self.edited.store(is_edit, Ordering::Relaxed);
        self.notify();
        let _old = std::mem::replace(&mut *value, new.into());
        drop(value);
    }

    fn notify(&self) {
        self.version.store(self.revision.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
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

    pub(super) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

/// Tells whoever keeps copies of assets which were edited or dropped, so that the rest need no visit.
#[derive(Default)]
pub struct Watcher(Arc<Inbox>);

impl Watcher {
    /// Starts to watch an asset.
    pub fn watch<T>(&self, handle: &Handle<T>) -> WeakHandle<T> {
        let mut watchers = handle.0.watchers.lock();
        watchers.retain(|inbox| inbox.strong_count() > 0 && inbox.as_ptr() != Arc::as_ptr(&self.0));
        watchers.push(Arc::downgrade(&self.0));
        handle.downgrade()
    }

    /// The ids of the assets that were edited or dropped since the last call, each once.
    pub fn take(&self) -> Vec<u64> {
        let mut ids = std::mem::take(&mut *self.0.lock());
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}
