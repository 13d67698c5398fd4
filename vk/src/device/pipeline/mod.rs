//! Pipelines, which worker threads compile.
//!
//! A program's general pipeline reads its flags as it runs, so it draws what any specialised one would, more slowly. Once
//! all of those are precompiled, a frame never has to wait for the compiler: no shader stutter.

mod cache;
mod compiler;
mod program;

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::JoinHandle;

use ash::prelude::VkResult;
use ash::vk;
use compiler::{Compiler, Recipe};
use parking_lot::{Condvar, Mutex, MutexGuard};
pub(crate) use program::MOST_COLOR_TARGETS;
pub use program::{BlendDepthState, Code, Program, Recompiled, Spirv, Targets, Variant};
use rustc_hash::FxHashMap;

use super::bindless::Bindless;
use super::{Device, Garbage, Raw};
use crate::error::{Context, Result};
use crate::instance::Adapter;

/// The program's address, the id of any code in its place, the constant and the targets.
type Key = (usize, Option<u64>, Option<u64>, Targets);

/// In the order in which workers take them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Priority {
    /// A frame waits for it.
    Awaited,
    Precompile,
    /// A general pipeline draws meanwhile.
    Specialise,
}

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
        (std::ptr::from_ref(self.program).addr(), self.variant.code.as_ref().map(|it| it.id), constant, self.targets)
    }
}

impl Pipelines {
    pub(crate) fn new(raw: &Arc<Raw>, adapter: &Adapter, bindless: &Bindless) -> Result<Self> {
        let (compiler, (table, one_is_done)) = (Compiler::new(raw, adapter, bindless)?, Default::default());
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
        let table = &mut self.0.table.lock();
        let done = |is_general: bool| match table.all.get(&it.key(is_general)) {
            Some(&State::Done(outcome)) => Some((outcome, is_general)),
            _ => None,
        };
        let found = done(false).or_else(|| done(true).filter(|_| may_be_general));
        match found {
            Some((_, false)) => {}
            Some((_, true)) => self.request(table, it, false, Priority::Specialise),
            None => self.request(table, it, false, Priority::Awaited),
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

    fn request(&self, table: &mut Table, it: &PipelineUse, is_general: bool, priority: Priority) {
        let key = it.key(is_general);
        if table.all.get(&key).is_some_and(|state| !matches!(state, State::Queued(_, old) if *old > priority)) {
            return;
        }
        let stages = it.variant.code.as_ref().map(|it| it.stages.clone());
        let recipe = Recipe { program: it.program, stages, constant: key.2, targets: it.targets };
        table.all.insert(key, State::Queued(recipe, priority));
        table.queues[priority as usize].push_back(key);
        if table.running < self.0.most_workers(priority) {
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
    fn is_pending(&self, key: &Key) -> bool {
        matches!(self.all.get(key), Some(State::Queued(..) | State::Compiling))
    }
}

impl Shared {
    /// While a game runs, half of the cores are left to it.
    fn most_workers(&self, priority: Priority) -> usize {
        if priority == Priority::Specialise { self.cores.div_ceil(2) } else { self.cores }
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
        for priority in [Priority::Awaited, Priority::Precompile, Priority::Specialise] {
            while table.running <= self.most_workers(priority)
                && let Some(key) = table.queues[priority as usize].pop_front()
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
        let can_run = |it: &Program| !it.is_offline && (self.has_wide_atomics() || !it.needs_wide_atomics);
        let can_draw = |it: &Targets| has_msaa || it.samples != vk::SampleCountFlags::TYPE_4;
        let (table, none) = (&mut self.pipelines.0.table.lock(), [Targets::default()]);
        for &program in programs.iter().filter(|it| can_run(it)) {
            let all = if let Code::Draw { targets, .. } = program.code { targets } else { &none[..] };
            for targets in all.iter().map(|it| it.on_screen(screen)).filter(can_draw) {
                let it = PipelineUse::new(program, Variant::default(), targets);
                self.pipelines.request(table, &it, true, Priority::Precompile);
                table.precompiling.push(it.key(true));
                table.precompile_count += 1;
            }
        }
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

    fn forget_pipelines(&self, code: u64) {
        let Table { all, compiled, .. } = &mut *self.pipelines.0.table.lock();
        for (_, state) in all.extract_if(|key, _| key.1 == Some(code)) {
            if let State::Done(outcome) = state {
                *compiled -= 1;
                outcome.into_iter().for_each(|it| self.discard(Garbage::Pipeline(it)));
            }
        }
    }
}
