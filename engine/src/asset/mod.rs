//! Assets: shared ownership, and loading them on worker threads.

mod cache;
mod decode_budget;
mod file;
mod handle;
mod loader;
mod reload;
mod root;
mod write;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use bytes::Bytes;
pub use cache::{Blob, CookCache, CookKey};
pub(crate) use cache::{EntryReader, EntryWriter};
pub(crate) use decode_budget::DecodeBudget;
pub(crate) use file::{Context, MAX_FILE_BYTES, anchored, identity, locate, normalised};
pub(crate) use handle::Remembered;
pub use handle::{Handle, LoadState, Watcher, WeakHandle};
pub use loader::{Asset, AssetFile, LoadError};
use parking_lot::Mutex;
use reload::Reloader;
pub use root::{identity_hash, save_folder};
use rustc_hash::FxHashMap;
pub use write::{check_writable, write_file};

use crate::base::{Error, Events};

/// Apart from the pool that runs systems, which a long load would otherwise hold up.
static WORKERS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| pool("load"));
/// For reads that may wait for those.
static WAITERS: LazyLock<rayon::ThreadPool> = LazyLock::new(|| pool("scene"));

/// On the threads that load.
#[doc(hidden)]
pub fn in_background(job: impl FnOnce() + Send + 'static) {
    WORKERS.spawn(job);
}

/// It leaves a core to the frame. A lower priority would starve it on a busy machine, even while it is awaited.
fn pool(name: &'static str) -> rayon::ThreadPool {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    rayon::ThreadPoolBuilder::new()
        .thread_name(move |index| format!("scoria-{name}-{index}"))
        .num_threads((cores - 1).max(2))
        .build()
        .expect("threads can be started")
}

/// Where an asset comes from. A path converts to one.
#[derive(Clone)]
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Option<Bytes>,
}

impl Source {
    /// Bytes in memory. `name` stands for the file in errors, and relative URIs start from it.
    pub fn bytes(name: impl Into<PathBuf>, bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self { path: name.into(), bytes: Some(Bytes::from_owner(bytes)) }
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().to_owned(), bytes: None }
    }
}

/// Loads files on worker threads. A resource of the [`Scene`](crate::Scene); clones share everything.
///
/// Each call returns a handle at once, to an empty asset that fills when the file is read. See [`Handle::state`] and
/// [`Handle::wait`]. A file that is already loaded or loading gives the same handle.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// let ship = scene.assets().model("ship.glb");
/// scene.spawn((Transform::IDENTITY, Model::new(ship.clone()))); // It appears once it is read.
/// if let Err(why) = ship.wait() {
///     eprintln!("{why}");
/// }
/// ```
#[derive(Clone, Default)]
pub struct Assets(Arc<Mutex<Library>>);

/// A read of a file has ended. Its `id` is that of the [`Handle`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named for what they hold")]
pub enum AssetEvent {
    /// For the first time.
    Loaded { id: u64, path: PathBuf },
    /// Again, as it has changed: hot reload.
    Reloaded { id: u64, path: PathBuf },
    /// Either has failed.
    Failed { id: u64, error: Error },
}

/// A file, and what it is read as: a type, and a way of that type's own numbering.
type Key = (PathBuf, u8, &'static str);

#[derive(Default)]
struct Library {
    entries: FxHashMap<Key, Entry>,
    /// Dead entries are swept out when there are this many.
    sweep_at: usize,
    /// How many loads have been asked for.
    started: u64,
    reloader: Option<Reloader>,
    root: Option<PathBuf>,
    cache: CookCache,
    events: Events<AssetEvent>,
}

struct Entry {
    id: u64,
    handle: Arc<dyn AnyHandle>,
    load: Arc<dyn Fn() + Send + Sync>,
    /// Every file that was tried since its last load that succeeded, and by that one.
    files: Vec<PathBuf>,
    /// See [`Assets::write_unnoticed`].
    own_write: Option<(PathBuf, SystemTime)>,
}

type Read<T> = dyn Fn(&Context<'_>, &Bytes, &Handle<T>) -> Result<T, String> + Send + Sync;

/// How one kind of file is read.
pub(crate) struct Reading<T> {
    pub(crate) read: Arc<Read<T>>,
    /// What the asset becomes if it cannot be read.
    pub(crate) stand_in: fn() -> Option<T>,
    /// Whether it may wait for other files.
    pub(crate) may_wait: bool,
    /// Whether it keeps what was done to the asset. If not, one that was edited is not read again.
    pub(crate) keeps_edits: bool,
}

impl<T> Reading<T> {
    pub(crate) fn new(read: Arc<Read<T>>) -> Self {
        Self { read, stand_in: || None, may_wait: false, keeps_edits: false }
    }
}

/// A `WeakHandle` of some type.
trait AnyHandle: Any + Send + Sync {
    fn is_alive(&self) -> bool;
    fn state(&self) -> Option<LoadState>;
    fn settle(&self);
    fn unshare(&self);
}

impl<T: Send + Sync + 'static> AnyHandle for WeakHandle<T> {
    fn is_alive(&self) -> bool {
        self.is_alive()
    }

    fn state(&self) -> Option<LoadState> {
        self.upgrade().map(|it| it.state())
    }

    fn settle(&self) {
        self.upgrade().iter().for_each(Handle::settle);
    }

    fn unshare(&self) {
        self.upgrade().iter().for_each(|it| it.set_shared(false));
    }
}

fn shared_key<T>(path: &Path, way: u8) -> Key {
    (file::identity(path), way, std::any::type_name::<T>())
}

/// The key of an asset that no other load gives.
fn own_key<T>(handle: &Handle<T>, way: u8) -> Key {
    (handle.id().to_string().into(), way, "")
}

impl Assets {
    /// Blocks until every file that was asked for has been read, or has failed.
    pub fn wait(&self) {
        self.handles().iter().for_each(|it| it.settle());
    }

    /// Of each asset that is in use, with whether it is a `T`.
    pub(crate) fn states<T: 'static>(&self) -> Vec<(LoadState, bool)> {
        self.handles().iter().filter_map(|it| Some((it.state()?, (&**it as &dyn Any).is::<WeakHandle<T>>()))).collect()
    }

    /// Those of a type that are in use.
    pub(crate) fn all<T: 'static>(&self) -> Vec<Handle<T>> {
        self.handles().iter().filter_map(|it| (&**it as &dyn Any).downcast_ref::<WeakHandle<T>>()?.upgrade()).collect()
    }

    fn handles(&self) -> Vec<Arc<dyn AnyHandle>> {
        self.0.lock().entries.values().map(|entry| entry.handle.clone()).collect()
    }

    pub(crate) fn events(&self) -> Events<AssetEvent> {
        self.0.lock().events.clone()
    }

    /// The next load of this asset's file reads it again.
    pub(crate) fn forget(&self, id: u64) {
        let forgotten: Vec<(Key, Entry)> = self.0.lock().entries.extract_if(|_, it| it.id == id).collect();
        forgotten.iter().for_each(|it| it.1.handle.unshare());
    }

    pub(crate) fn started(&self) -> u64 {
        self.0.lock().started
    }

    /// Whether assets are read again when their files change. An app with a window switches it on.
    #[doc(alias = "hot reload")]
    pub fn reload_on_change(&self, on: bool) {
        let mut library = self.0.lock();
        let Library { entries, reloader, .. } = &mut *library;
        *reloader = on.then(|| reloader.take().or_else(|| Reloader::start(Arc::downgrade(&self.0)))).flatten();
        reloader.iter_mut().for_each(|reloader| entries.values().for_each(|entry| reloader.watch(&entry.files)));
    }

    /// Gives the library again later, without keeping it alive; or a new one, once it has gone.
    pub(crate) fn later(&self) -> impl Fn() -> Self + use<> {
        let library = Arc::downgrade(&self.0);
        move || library.upgrade().map(Self).unwrap_or_default()
    }

    pub(crate) fn load_by<T: Default + Send + Sync + 'static>(
        &self,
        source: Source,
        read: impl Fn(&Context<'_>, &Bytes) -> Result<T, String> + Send + Sync + 'static,
    ) -> Handle<T> {
        self.load_as(source, 0, || None, Arc::new(move |context, bytes, _| read(context, bytes)))
    }

    /// Into an asset that is never shared, and that `read` sees as it was.
    pub(crate) fn load_into<T: Send + Sync + 'static>(
        &self,
        source: Source,
        first: T,
        read: Arc<Read<T>>,
    ) -> Handle<T> {
        let handle = Handle::new(first);
        self.start(
            own_key(&handle, 0),
            self.resolved(source),
            &handle,
            Reading { keeps_edits: true, ..Reading::new(read) },
        );
        handle
    }

    /// `stand_in` is what the asset becomes if it cannot be read.
    pub(crate) fn load_as<T: Default + Send + Sync + 'static>(
        &self,
        source: Source,
        way: u8,
        stand_in: fn() -> Option<T>,
        read: Arc<Read<T>>,
    ) -> Handle<T> {
        self.load_with(source, way, Reading { stand_in, ..Reading::new(read) })
    }

    pub(crate) fn load_with<T: Default + Send + Sync + 'static>(
        &self,
        source: Source,
        way: u8,
        reading: Reading<T>,
    ) -> Handle<T> {
        let (handle, source) = (Handle::new(T::default()), self.resolved(source));
        let key = match source.bytes {
            Some(_) => own_key(&handle, way),
            None => shared_key::<T>(&source.path, way),
        };
        // Two threads that ask for one file get one handle.
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock();
        match self.find::<T>(&key) {
            Some(known) if !matches!(known.state(), LoadState::Failed(_)) => return known,
            // A file that failed is tried again.
            failed => failed.iter().for_each(|it| it.set_shared(false)),
        }
        handle.set_shared(source.bytes.is_none());
        self.start(key, source, &handle, reading);
        handle
    }

    fn find<T: 'static>(&self, key: &Key) -> Option<Handle<T>> {
        (&*self.0.lock().entries.get(key)?.handle as &dyn Any).downcast_ref::<WeakHandle<T>>()?.upgrade()
    }

    /// What a load of an asset's file would give, if that is in use.
    pub(crate) fn namesake<T: 'static>(&self, handle: &Handle<T>) -> Option<Handle<T>> {
        handle.origin().and_then(|(source, way)| self.find(&shared_key::<T>(&source.path, way)))
    }

    /// Reloads from now on an asset that was read elsewhere, from these files. Loads of its file give it if it `is_shared`.
    pub(crate) fn adopt<T: Send + Sync + 'static>(
        &self,
        handle: &Handle<T>,
        is_shared: bool,
        files: Vec<PathBuf>,
        reading: Reading<T>,
    ) {
        let Some((source, way)) = handle.origin() else { return };
        let key = if is_shared { shared_key::<T>(&source.path, way) } else { own_key(handle, way) };
        self.enter(key, source, handle, reading, files);
    }

    fn resolved(&self, source: Source) -> Source {
        Source { path: self.resolve(&source.path), ..source }
    }

    fn start<T: Send + Sync + 'static>(&self, key: Key, source: Source, handle: &Handle<T>, reading: Reading<T>) {
        handle.report_start();
        let load = self.enter(key, source, handle, reading, Vec::new());
        WORKERS.spawn(move || load());
    }

    /// Returns what reads it.
    fn enter<T: Send + Sync + 'static>(
        &self,
        key: Key,
        source: Source,
        handle: &Handle<T>,
        Reading { read, stand_in, may_wait, keeps_edits }: Reading<T>,
        files: Vec<PathBuf>,
    ) -> Arc<dyn Fn() + Send + Sync> {
        handle.set_origin(&source, key.1);
        let (library, weak, job_key) = (Arc::downgrade(&self.0), handle.downgrade(), key.clone());
        let events = self.events();
        let load = move || {
            let Some(handle) = weak.upgrade() else { return };
            if !keeps_edits && handle.is_edited() && !matches!(handle.state(), LoadState::Loading(_)) {
                let path = source.path.display();
                return log::warn!("{path}: it has changed, but is not read again: the game has edited what it held");
            }
            let ticket = handle.take_ticket();
            let report = |share: f32| handle.report(share);
            let cache = library.upgrade().map(|it| it.lock().cache.clone()).unwrap_or_default();
            let context = Context::new(&source.path, &report, cache);
            let attempt = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match &source.bytes {
                Some(bytes) => read(&context, bytes, &handle),
                None => read(&context, &context.read(&source.path)?.into(), &handle),
            }));
            let result = attempt.unwrap_or_else(|panic| {
                let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                Err(format!("its loader panicked: {}", said.unwrap_or("no message")))
            });
            if let Some(library) = library.upgrade() {
                let Library { entries, reloader, .. } = &mut *library.lock();
                let files = context.into_files();
                reloader.iter_mut().for_each(|reloader| reloader.watch(&files));
                if let Some(entry) = entries.get_mut(&job_key) {
                    // A load that failed has not come to all the files that the asset is made of.
                    entry.files.retain(|it| result.is_err() && !files.contains(it));
                    entry.files.extend(files);
                }
            }
            let (result, id, path) = (
                result.map_err(|cause| Error::File { path: source.path.clone(), cause }),
                handle.id(),
                source.path.clone(),
            );
            let event = match (&result, handle.state()) {
                (Err(error), _) => AssetEvent::Failed { id, error: error.clone() },
                (Ok(_), LoadState::Loading(_)) => AssetEvent::Loaded { id, path },
                (Ok(_), _) => AssetEvent::Reloaded { id, path },
            };
            handle.finish(ticket, result, stand_in, || events.clone().send(event));
        };
        let mut load: Arc<dyn Fn() + Send + Sync> = Arc::new(load);
        if may_wait {
            let job = load;
            load = Arc::new(move || {
                let job = job.clone();
                WAITERS.spawn(move || job());
            });
        }

        let mut library = self.0.lock();
        library.started += 1;
        if library.entries.len() >= library.sweep_at {
            library.entries.retain(|_, entry| entry.handle.is_alive());
            library.sweep_at = 2 * library.entries.len();
        }
        library.reloader.iter_mut().for_each(|reloader| reloader.watch(&files));
        let entry =
            Entry { id: handle.id(), handle: Arc::new(handle.downgrade()), load: load.clone(), files, own_write: None };
        library.entries.insert(key, entry);
        load
    }
}

crate::impl_debug!(Assets Source);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_a_loader_is_the_error_of_its_asset_alone() {
        let assets = Assets::default();
        let load = |read: Arc<Read<u8>>| assets.load_as(Source::bytes("odd.bin", [7]), 0, || None, read).wait();
        assert_eq!(
            load(Arc::new(|_, _, _| panic!("odd"))).unwrap_err().to_string(),
            "odd.bin: its loader panicked: odd"
        );
        assert_eq!(*load(Arc::new(|_, bytes, _| Ok(bytes[0]))).unwrap().read(), 7);
    }
}
