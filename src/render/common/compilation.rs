//! A user's GLSL on its way to pipelines, which takes no time on the frame's thread: shaderc first, and then the driver.

use std::sync::{Arc, OnceLock};

use scoria_engine::{Handle, Shader};
#[cfg(feature = "shaders")]
use scoria_glsl::in_background;
use scoria_vk::{Graph, Program, Recompiled};

/// What shaderc has made, and whatever else the job has found out.
pub(crate) struct Built<T> {
    pub(crate) stages: Vec<Vec<u8>>,
    /// Unless it is the program's own.
    pub(crate) group_size: Option<[u32; 3]>,
    pub(crate) found: T,
}

/// One program.
pub(crate) struct Compilation<T = ()> {
    pub(crate) program: &'static Program,
    stage: Stage<T>,
}

enum Stage<T> {
    /// With the code that it is to replace.
    Source(Arc<OnceLock<Result<Built<T>, String>>>, Option<Arc<Recompiled>>),
    Pipelines(Compiled<T>),
}

#[derive(Clone)]
pub(crate) struct Compiled<T> {
    pub(crate) code: Arc<Recompiled>,
    pub(crate) found: T,
}

/// Without shaderc, a job only says so.
#[cfg(not(feature = "shaders"))]
fn in_background<T>(job: impl FnOnce() -> T) -> Arc<OnceLock<T>> {
    Arc::new(job().into())
}

impl<T: Clone + Send + Sync + 'static> Compilation<T> {
    pub(crate) fn start(
        program: &'static Program,
        replaces: Option<&Arc<Recompiled>>,
        job: impl FnOnce() -> Result<Built<T>, String> + Send + 'static,
    ) -> Self {
        Self { program, stage: Stage::Source(in_background(job), replaces.cloned()) }
    }

    /// Hands the SPIR-V to the driver, if there is any yet. In a frame that waits, there is.
    pub(crate) fn advance(&mut self, graph: &Graph) -> Result<(), String> {
        if let Stage::Source(built, replaces) = &self.stage
            && let Some(built) = if graph.waits_for_programs() { Some(built.wait()) } else { built.get() }
        {
            let Built { stages, group_size, found } = built.as_ref().map_err(String::clone)?;
            let code =
                Recompiled::new(graph.device(), self.program, (stages.clone(), *group_size), replaces.as_deref());
            self.stage = Stage::Pipelines(Compiled { code, found: found.clone() });
        }
        Ok(())
    }

    /// Its pipelines may not be ready.
    pub(crate) fn compiled(&self) -> Option<&Compiled<T>> {
        if let Stage::Pipelines(compiled) = &self.stage { Some(compiled) } else { None }
    }

    /// If it is not, the frame is noted to go without it.
    pub(crate) fn is_ready(&self, graph: &mut Graph) -> bool {
        let is_ready = self.compiled().is_some_and(|it| it.code.is_ready(graph.waits_for_programs()));
        if !is_ready {
            graph.put_off_program();
        }
        is_ready
    }
}

/// A program whose last good form runs until an edit is ready.
pub(crate) struct Reloading<T> {
    pub(crate) current: Option<Compiled<T>>,
    next: Option<Compilation<T>>,
    /// Until its first form is ready: see [`Handle::compiling`].
    compiling: Option<Arc<()>>,
}

impl<T: Clone + Send + Sync + 'static> Reloading<T> {
    pub(crate) fn new(shader: &Handle<Shader>) -> Self {
        Self { current: None, next: None, compiling: Some(shader.compiling()) }
    }

    pub(crate) fn start(
        &mut self,
        program: &'static Program,
        job: impl FnOnce() -> Result<Built<T>, String> + Send + 'static,
    ) {
        self.next = Some(Compilation::start(program, self.current.as_ref().map(|it| &it.code), job));
    }

    /// Once an edit has been taken on or has failed, it says which.
    pub(crate) fn advance(&mut self, graph: &mut Graph) -> Option<Result<(), String>> {
        let next = self.next.as_mut()?;
        let outcome = next.advance(graph);
        if outcome.is_ok() && !next.is_ready(graph) {
            return None;
        }
        self.current = self.next.take()?.compiled().cloned().or(self.current.take());
        self.compiling = None;
        Some(outcome)
    }
}
