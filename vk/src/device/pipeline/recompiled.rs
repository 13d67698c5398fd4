//! Code that is compiled while a game runs, such as a user's shader.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::program::{Program, Targets};
use super::{Key, Priority, Recipe, State, Table, key};
use crate::device::{Device, Garbage};

/// A program's stages, compiled at run time. Its pipelines go with it.
pub struct Recompiled {
    device: Arc<Device>,
    pub(super) id: u64,
    /// A thread that compiles them must not hold the device, which waits for such threads when it is dropped.
    pub(super) stages: Arc<[Vec<u8>]>,
    pub(crate) group_size: Option<[u32; 3]>,
    /// Those that frames have run it with.
    pub(super) used: Mutex<Vec<Targets>>,
    /// The general pipelines without which it is not ready.
    awaited: Vec<Key>,
}

impl Recompiled {
    /// From the SPIR-V of each stage, in the order of [`Code`](super::Code). Its group size is the program's, unless one
    /// is given. If the device precompiles, it starts on the general pipelines.
    ///
    /// Code that `replaces` other code is ready as soon as it can do what that has done, so that an edit shows quickly.
    pub fn new(
        device: &Arc<Device>,
        program: &'static Program,
        (stages, group_size): (Vec<Vec<u8>>, Option<[u32; 3]>),
        replaces: Option<&Self>,
    ) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (id, stages) = (NEXT.fetch_add(1, Ordering::Relaxed), Arc::<[Vec<u8>]>::from(stages));
        let used: Vec<Targets> = replaces.map(|it| it.used.lock().clone()).unwrap_or_default();
        let urgent: &[Targets] = if replaces.is_some() { &used } else { program.targets() };
        let table = &mut device.pipelines.0.table.lock();
        for &targets in urgent.iter().chain(program.targets()) {
            let priority = if urgent.contains(&targets) { Priority::Precompile } else { Priority::Background };
            let recipe = || Recipe { program, stages: Some(stages.clone()), constant: None, targets };
            if !program.is_offline && (table.has_msaa != Some(false) || !targets.is_multisampled()) {
                device.pipelines.request(table, key(program, Some(id), None, targets), recipe, priority);
            }
        }
        let awaited = urgent.iter().map(|&targets| key(program, Some(id), None, targets)).collect();
        Arc::new(Self { device: device.clone(), id, stages, group_size, used: Mutex::new(used), awaited })
    }

    /// Whether a frame can use it and not wait for the driver, as far as the device precompiles. With `wait`, it
    /// returns once that is so.
    pub fn is_ready(&self, wait: bool) -> bool {
        let is_ready = |table: &Table| !table.precompiles() || !self.awaited.iter().any(|it| table.is_pending(it));
        let (shared, table) = (&self.device.pipelines.0, &mut self.device.pipelines.0.table.lock());
        shared.one_is_done.wait_while(table, |table| wait && !is_ready(table));
        is_ready(table)
    }
}

impl Drop for Recompiled {
    fn drop(&mut self) {
        let Table { all, queues, compiled, .. } = &mut *self.device.pipelines.0.table.lock();
        queues.iter_mut().for_each(|it| it.retain(|key| key.1 != Some(self.id)));
        for (_, state) in all.extract_if(|key, _| key.1 == Some(self.id)) {
            if let State::Done(outcome) = state {
                *compiled -= 1;
                outcome.into_iter().for_each(|it| self.device.discard(Garbage::Pipeline(it)));
            }
        }
    }
}
