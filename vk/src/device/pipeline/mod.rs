//! Pipelines, which worker threads compile.
//!
//! A program's general pipeline reads its flags as it runs, so it draws what any specialised one would, more slowly. Once
//! all of those are precompiled, a frame never has to wait for the compiler: no shader stutter.

mod cache;
mod compiler;
mod program;
mod recompiled;

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;

use ash::prelude::VkResult;
use ash::vk;
use compiler::{Compiler, Recipe};
use parking_lot::{Condvar, Mutex, MutexGuard};
pub(crate) use program::MOST_COLOR_TARGETS;
pub use program::{BlendDepthState, Code, Program, Targets, Variant};
pub use recompiled::Recompiled;
use rustc_hash::FxHashMap;

use super::bindless::Bindless;
use super::{Device, Raw};
use crate::error::{Context, Result};
use crate::instance::{Adapter, Faults};

/// The program's address, the id of any code in its place, the constant and the targets.
type Key = (usize, Option<u64>, Option<u64>, Targets);

fn key(program: &'static Program, code: Option<u64>, constant: Option<u64>, targets: Targets) -> Key {
    (std::ptr::from_ref(program).addr(), code, constant, targets)
}

/// In the order in which workers take them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Priority {
    /// A frame waits for it.
    Awaited,
    Precompile,
    /// Nothing needs it yet, or a general pipeline draws meanwhile.
    Background,
}

const PRIORITIES: [Priority; 3] = [Priority::Awaited, Priority::Precompile, Priority::Background];

enum State {
    Queued(Recipe, Priority),
    Compiling,
    Done(VkResult<vk::Pipeline>),
}

#[derive(Default)]
struct Table {
    all: FxHashMap<Key, State>,
    /// By priority. A key whose state is no longer queued is passed over.
    queues: [VecDeque<Key>; 3],
    /// Those that were asked for ahead, and how many there were. Some of the first may be done.
    precompiling: Vec<Key>,
    precompile_count: usize,
    /// None until precompiling begins. Until then, only what a frame waits for is compiled.
    has_msaa: Option<bool>,
    compiled: usize,
    /// Frames that have waited for the compiler.
    stalls: u64,
    running: usize,
    threads: Vec<JoinHandle<()>>,
}

struct Shared {
    compiler: Compiler,
    table: Mutex<Table>,
    one_is_done: Condvar,
    cores: usize,
}

pub(crate) struct Pipelines(Arc<Shared>);

/// What a draw or a dispatch runs.
pub(crate) struct PipelineUse {
    pub(crate) program: &'static Program,
    pub(crate) variant: Variant,
    pub(crate) targets: Targets,
    /// Null until it is [found](Pipelines::find).
    pub(crate) pipeline: vk::Pipeline,
    /// If so, it needs the variant's constant pushed.
    pub(crate) is_general: bool,
}

impl PipelineUse {
    pub(crate) fn new(program: &'static Program, variant: Variant, targets: Targets) -> Self {
        Self { program, variant, targets, pipeline: vk::Pipeline::null(), is_general: false }
    }

    /// A program that reads no flags has only the general pipeline.
    fn key(&self, is_general: bool) -> Key {
        let constant = (!is_general && self.program.reads != 0).then_some(self.variant.constant & self.program.reads);
        key(self.program, self.variant.code.as_ref().map(|it| it.id), constant, self.targets)
    }

    fn recipe(&self, is_general: bool) -> Recipe {
        let stages = self.variant.code.as_ref().map(|it| it.stages.clone());
        Recipe { program: self.program, stages, constant: self.key(is_general).2, targets: self.targets }
    }
}

impl Pipelines {
    pub(crate) fn new(raw: &Arc<Raw>, adapter: &Adapter, bindless: &Bindless, faults: &Faults) -> Result<Self> {
        let (compiler, (table, one_is_done)) = (Compiler::new(raw, adapter, bindless, faults)?, Default::default());
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Self(Arc::new(Shared { compiler, table, one_is_done, cores })))
    }

    pub(crate) fn layout(&self) -> vk::PipelineLayout {
        self.0.compiler.layout
    }

    pub(crate) fn params_layout(&self) -> vk::DescriptorSetLayout {
        self.0.compiler.params_layout
    }

    pub(crate) fn count(&self) -> usize {
        self.0.table.lock().compiled
    }

    /// Gives it a pipeline and returns true, if one is ready. Has the specialised one compiled, if that is not.
    pub(crate) fn find(&self, it: &mut PipelineUse, may_be_general: bool) -> Result<bool> {
        if let Some(mut used) = it.variant.code.as_ref().map(|it| it.used.lock())
            && !used.contains(&it.targets)
        {
            used.push(it.targets);
        }
        let table = &mut self.0.table.lock();
        let done = |is_general: bool| match table.all.get(&it.key(is_general)) {
            Some(&State::Done(outcome)) => Some((outcome, is_general)),
            _ => None,
        };
        let found = done(false).or_else(|| done(true).filter(|_| may_be_general));
        match found {
            Some((_, false)) => {}
            Some((_, true)) => self.request(table, it.key(false), || it.recipe(false), Priority::Background),
            None => self.request(table, it.key(false), || it.recipe(false), Priority::Awaited),
        }
        let Some((outcome, is_general)) = found else { return Ok(false) };
        (it.pipeline, it.is_general) = (outcome.to("compile a pipeline")?, is_general);
        Ok(true)
    }

    /// Until all of these that were not found can be.
    pub(crate) fn wait<'a>(&self, uses: impl Iterator<Item = &'a PipelineUse>) {
        let _span = tracing::info_span!("wait for pipelines").entered();
        let table = &mut self.0.table.lock();
        table.stalls += 1;
        for key in uses.filter(|it| it.pipeline == vk::Pipeline::null()).map(|it| it.key(false)) {
            self.0.one_is_done.wait_while(table, |table| table.is_pending(&key));
        }
    }

    fn request(&self, table: &mut Table, key: Key, recipe: impl FnOnce() -> Recipe, priority: Priority) {
        if table.all.get(&key).is_none_or(|state| matches!(state, State::Queued(_, old) if *old > priority)) {
            table.all.insert(key, State::Queued(recipe(), priority));
            table.queues[priority as usize].push_back(key);
            self.add_worker(table, priority);
        }
    }

    /// Unless there are enough.
    fn add_worker(&self, table: &mut Table, priority: Priority) {
        if table.running < self.0.most_workers(table, priority) {
            let (shared, builder) = (self.0.clone(), std::thread::Builder::new().name("scoria-pipeline".into()));
            table.running += 1;
            table.threads.retain(|it| !it.is_finished());
            // Compilers recurse deeply.
            table
                .threads
                .push(builder.stack_size(8 << 20).spawn(move || shared.work()).expect("threads can be started"));
        }
    }
}

impl Table {
    fn precompiles(&self) -> bool {
        self.has_msaa.is_some()
    }

    /// Of those that a frame waits for, the largest comes first, so that it is not left to compile alone at the end.
    fn pop(&mut self, priority: Priority) -> Option<Key> {
        let queue = &mut self.queues[priority as usize];
        let bytes = |index: &usize| match self.all.get(&queue[*index]) {
            Some(State::Queued(recipe, _)) => recipe.program.code.bytes(),
            _ => 0,
        };
        let index = if priority == Priority::Awaited { (0..queue.len()).max_by_key(bytes)? } else { 0 };
        queue.remove(index)
    }

    fn is_pending(&self, key: &Key) -> bool {
        matches!(self.all.get(key), Some(State::Queued(..) | State::Compiling))
    }
}

impl Shared {
    /// While a game runs, half of the cores are left to it.
    fn most_workers(&self, table: &Table, priority: Priority) -> usize {
        match priority {
            Priority::Awaited => self.cores,
            _ if !table.precompiles() => 0,
            Priority::Precompile if !table.precompiling.is_empty() => self.cores,
            _ => self.cores.div_ceil(2),
        }
    }

    /// Until nothing is left for this thread.
    fn work(&self) {
        let table = &mut self.table.lock();
        while let Some((key, recipe)) = self.next(table) {
            let outcome = MutexGuard::unlocked(table, || self.compiler.compile(&recipe));
            if let Some(state) = table.all.get_mut(&key) {
                *state = State::Done(outcome);
                table.compiled += 1;
            } else if let Ok(pipeline) = outcome {
                // SAFETY: its code was dropped meanwhile, so no frame has used it.
                unsafe { self.compiler.raw.destroy_pipeline(self.compiler.raw.unnamed(pipeline), None) };
            }
            self.one_is_done.notify_all();
        }
        table.running -= 1;
        if table.running == 0 {
            // Now, since the program may never end in order.
            MutexGuard::unlocked(table, || self.compiler.cache.save());
        }
    }

    fn next(&self, table: &mut Table) -> Option<(Key, Recipe)> {
        for priority in PRIORITIES {
            while table.running <= self.most_workers(table, priority)
                && let Some(key) = table.pop(priority)
            {
                if let Some(state @ State::Queued(..)) = table.all.get_mut(&key)
                    && let State::Queued(recipe, _) = std::mem::replace(state, State::Compiling)
                {
                    return Some((key, recipe));
                }
            }
        }
        None
    }
}

impl Drop for Pipelines {
    fn drop(&mut self) {
        let mut table = self.0.table.lock();
        let (threads, all) = (std::mem::take(&mut table.threads), std::mem::take(&mut table.all));
        drop(table);
        threads.into_iter().for_each(|it| _ = it.join());
        for state in all.into_values() {
            if let State::Done(Ok(pipeline)) = state {
                // SAFETY: the device is idle when its parts are dropped.
                unsafe { self.0.compiler.raw.destroy_pipeline(pipeline, None) };
            }
        }
    }
}

impl Device {
    /// Starts to compile, on all cores, every general pipeline that frames on this device could use.
    pub fn precompile(&self, programs: &[&'static Program], screen: vk::Format, has_msaa: bool) {
        let can_run = |it: &Program| {
            (!it.is_offline || self.faults.precompiles_offline()) && (self.has_wide_atomics() || !it.needs_wide_atomics)
        };
        let table = &mut *self.pipelines.0.table.lock();
        for &program in programs.iter().filter(|it| can_run(it)) {
            for targets in program.targets().iter().map(|it| it.on_screen(screen)) {
                let it = PipelineUse::new(program, Variant::default(), targets);
                self.pipelines.request(table, it.key(true), || it.recipe(true), Priority::Precompile);
            }
        }
        table.all.retain(|key, _| has_msaa || !key.3.is_multisampled());
        table.precompiling.extend(&table.queues[Priority::Precompile as usize]);
        (table.precompile_count, table.has_msaa) = (table.precompiling.len(), Some(has_msaa));
        (0..self.pipelines.0.cores).for_each(|_| self.pipelines.add_worker(table, Priority::Precompile));
    }

    /// The share of those that is done. With `wait`, it returns once all are.
    pub fn precompiled(&self, wait: bool) -> f32 {
        let (shared, table) = (&self.pipelines.0, &mut self.pipelines.0.table.lock());
        shared.one_is_done.wait_while(table, |table| {
            let mut left = std::mem::take(&mut table.precompiling);
            left.retain(|it| table.is_pending(it));
            table.precompiling = left;
            wait && !table.precompiling.is_empty()
        });
        1.0 - table.precompiling.len() as f32 / table.precompile_count.max(1) as f32
    }

    /// How many frames have waited for the compiler.
    pub fn pipeline_stalls(&self) -> u64 {
        self.pipelines.0.table.lock().stalls
    }
}
