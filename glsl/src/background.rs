//! The threads that compile while a game runs. They are not rayon's global ones, which its systems need.

use std::sync::{Arc, LazyLock, OnceLock, RwLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

static WORKERS: LazyLock<ThreadPool> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).div_ceil(2).max(2);
    // Compilers recurse deeply.
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
    builder.thread_name(|_| "scoria-glsl".into()).build().expect("threads can be started")
});

/// Each job holds it for reading.
static RUNNING: RwLock<()> = RwLock::new(());

/// Has a worker fill the result, unless that is dropped before its turn.
pub fn in_background<T: Send + Sync + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Arc<OnceLock<T>> {
    let result = Arc::new(OnceLock::new());
    let wanted = Arc::downgrade(&result);
    WORKERS.spawn(move || {
        let _running = RUNNING.read();
        if let Some(result) = wanted.upgrade() {
            result.get_or_init(job);
        }
    });
    result
}

/// Waits, as it is dropped, for the jobs that are running. A program that ended meanwhile would free shaderc's globals
/// under them.
pub struct BackgroundGuard;

impl Drop for BackgroundGuard {
    fn drop(&mut self) {
        drop(RUNNING.write());
    }
}
