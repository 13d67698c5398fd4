//! A thread for work that a frame should not wait for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, OnceLock};

type Job = Box<dyn FnOnce() + Send>;

/// Runs jobs in the order given. Its thread starts with the first.
pub(crate) struct Worker {
    name: &'static str,
    jobs: OnceLock<Sender<Job>>,
}

/// What a job is making. The job is skipped if this is dropped before its turn, and a panic of it is passed on here.
pub(crate) struct Pending<T>(Arc<OnceLock<Option<T>>>);

impl Worker {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, jobs: OnceLock::new() }
    }

    pub(crate) fn run(&self, job: impl FnOnce() + Send + 'static) {
        let jobs = self.jobs.get_or_init(|| {
            let (sender, jobs) = mpsc::channel::<Job>();
            let thread = std::thread::Builder::new().name(self.name.into());
            thread.spawn(|| jobs.into_iter().for_each(|job| job())).expect("threads can be started");
            sender
        });
        jobs.send(Box::new(job)).expect("the thread never ends");
    }

    pub(crate) fn start<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> T + Send + 'static) -> Pending<T> {
        let pending = Pending(Arc::default());
        let result = Arc::downgrade(&pending.0);
        self.run(move || {
            result
                .upgrade()
                .into_iter()
                .zip([make])
                .for_each(|(it, make)| _ = it.set(catch_unwind(AssertUnwindSafe(make)).ok()))
        });
        pending
    }
}

impl<T> Pending<T> {
    pub(crate) fn ready(value: T) -> Self {
        Self(Arc::new(OnceLock::from(Some(value))))
    }

    pub(crate) fn get(&self, waits: bool) -> Option<&T> {
        let outcome = if waits { self.0.wait() } else { self.0.get()? };
        Some(outcome.as_ref().expect("a worker's job has panicked"))
    }

    /// Likewise, but only once.
    pub(crate) fn take(&mut self, waits: bool) -> Option<T>
    where
        T: Clone,
    {
        self.get(waits)?;
        Arc::unwrap_or_clone(std::mem::take(&mut self.0)).into_inner().flatten()
    }
}
