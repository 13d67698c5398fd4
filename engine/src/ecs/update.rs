//! An update, from top to bottom. It names no feature: each adds its steps to a phase.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::debug_draw::DebugDraw;
use super::scene::Scene;
use super::time::Time;

/// How deep what spawns may nest, and how deep constraints may, and still all settle in one update.
const SPAWN_ROUNDS: usize = 4096;
const CONSTRAINT_ROUNDS: usize = 8;

/// Where in [`Scene::update`] a step runs. See [`Scene::add_update_step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UpdatePhase {
    /// When time passes, before changes are looked for: path followers move. It runs again after each round of `Spawn`.
    Motion,
    /// Entities bring others: models, prefabs and path displays are placed. It may [repeat](Scene::repeat_phase).
    Spawn,
    /// Once, after that.
    Spawned,
    /// When time passes: clips play.
    Animation,
    /// Each time that world transforms have been computed.
    Transformed,
    /// Entities are moved to suit the world transforms of others, as onto the ground. It may [repeat](Scene::repeat_phase).
    Constraints,
    /// Everything is where it will be drawn.
    Last,
    /// Not in an update, but in [`Scene::run_fixed_step`], as physics is. A step may [refresh](Scene::refresh) the scene.
    FixedStep,
    /// Not in an update, but in [`Scene::end_frame`], as sound is. A step may [animate](Scene::animate) the scene.
    FrameEnd,
    /// Not in an update, but when a load has removed every entity.
    Cleared,
    /// Each time that the tables are about to take the world's components.
    #[doc(hidden)]
    Compare,
}

type Step = fn(&mut Scene);

/// A scene's steps, and the update that is under way.
pub(crate) struct Update {
    steps: [Vec<Step>; UpdatePhase::Compare as usize + 1],
    /// Computes world transforms.
    pub(crate) propagate: Step,
    repeats: bool,
    is_running: bool,
    /// None if no time passes.
    pub(crate) time: Option<Time>,
    /// The time of the last in which some did.
    pub(crate) elapsed: f64,
    /// How many bytes of new assets may be handed to a renderer.
    pub(crate) upload_budget: usize,
}

impl Default for Update {
    fn default() -> Self {
        let (steps, repeats, is_running, time, elapsed, upload_budget) = Default::default();
        Self {
            steps,
            propagate: |scene| scene.hierarchy.propagate(|_, _| None),
            repeats,
            is_running,
            time,
            elapsed,
            upload_budget,
        }
    }
}

impl Scene {
    /// Places new models, despawns orphans, plays animations and follows paths up to the [`Time`], and computes world transforms.
    pub fn update(&mut self) {
        let time = *self.time();
        self.update_to(Some(time), usize::MAX);
    }

    /// Waits for the files that are loading, and updates.
    #[doc(alias = "wait for assets")]
    pub fn settle(&mut self) {
        let (assets, mut started) = (self.assets(), None);
        // A scene file may name more.
        while started.replace(assets.started()) != Some(assets.started()) {
            assets.wait();
            self.update();
        }
    }

    /// As [`update`](Self::update), without placing models whose assets a renderer has yet to take. Between this and the next update, a
    /// game may read and overwrite each [`Pose`](crate::Pose).
    pub fn animate(&mut self) {
        let time = *self.time();
        self.update_to(Some(time), 0);
    }

    /// Makes the [`Hierarchy`](crate::Hierarchy) and [`Spatial`](crate::Spatial) current, as after a load or a step of physics. It is
    /// [`animate`](Self::animate) without the passing of time: clips and path followers stay where they are.
    pub fn refresh(&mut self) {
        self.update_to(None, 0);
    }

    /// Moves what goes by fixed steps, such as rigid bodies, on by the [`Time`]'s `delta`. An `App` calls it after its fixed systems.
    pub fn run_fixed_step(&mut self) {
        self.run_phase(UpdatePhase::FixedStep);
    }

    /// Has what follows the finished frame do so: sound, ragdolls and [`DebugDraw`]. An `App` calls it after its last systems.
    pub fn end_frame(&mut self) {
        self.run_phase(UpdatePhase::FrameEnd);
        DebugDraw::run(self);
    }

    /// Adds a function to every update, after those that its phase has. Unlike a system it runs without an `App`, and a
    /// frame may update several times: so it suits what is derived from components, as the engine's own features are.
    /// Within it, an update of the scene does nothing.
    pub fn add_update_step(&mut self, phase: UpdatePhase, step: fn(&mut Scene)) -> &mut Self {
        self.update.steps[phase as usize].push(step);
        self
    }

    /// For a step of [`Spawn`](UpdatePhase::Spawn) or [`Constraints`](UpdatePhase::Constraints) that has changed the
    /// world: this update takes the change, and runs the phase again.
    pub fn repeat_phase(&mut self) {
        self.update.repeats = true;
    }

    pub(crate) fn update_to(&mut self, time: Option<Time>, upload_budget: usize) {
        if !std::mem::replace(&mut self.update.is_running, true) {
            let outcome = catch_unwind(AssertUnwindSafe(|| self.run_phases(time, upload_budget)));
            self.update.is_running = false;
            outcome.unwrap_or_else(|cause| resume_unwind(cause));
        }
    }

    fn run_phases(&mut self, time: Option<Time>, upload_budget: usize) {
        let _span = tracing::info_span!("update").entered();
        (self.update.time, self.update.upload_budget) = (time, upload_budget);
        self.update.elapsed = time.map_or(self.update.elapsed, |it| it.elapsed);
        for _ in 0..SPAWN_ROUNDS {
            time.is_some().then(|| self.run_phase(UpdatePhase::Motion));
            self.track();
            let had_orphans = self.link();
            if !self.run_phase(UpdatePhase::Spawn) && !had_orphans {
                break;
            }
        }
        self.run_phase(UpdatePhase::Spawned);
        time.is_some().then(|| self.run_phase(UpdatePhase::Animation));
        self.propagate();
        for _ in 0..CONSTRAINT_ROUNDS {
            if !self.run_phase(UpdatePhase::Constraints) {
                break;
            }
            self.track();
            while self.link() {
                self.track();
            }
            self.propagate();
        }
        self.run_phase(UpdatePhase::Last);
    }

    /// True if it is to repeat.
    pub(crate) fn run_phase(&mut self, phase: UpdatePhase) -> bool {
        for index in 0..self.update.steps[phase as usize].len() {
            self.update.steps[phase as usize][index](self);
        }
        std::mem::take(&mut self.update.repeats)
    }

    /// Brings every copy up to date with the world.
    pub(crate) fn track(&mut self) {
        let _span = tracing::info_span!("find changes").entered();
        self.feed.poll(&self.world, &mut self.hierarchy);
        self.run_phase(UpdatePhase::Compare);
        self.feed.take(&self.world, &mut self.hierarchy);
    }

    /// Links nodes to their new parents, and despawns those whose parent is gone. False if there were none of those.
    fn link(&mut self) -> bool {
        let orphans = self.hierarchy.link(&self.world);
        orphans.iter().for_each(|&orphan| _ = self.world.remove(orphan));
        !orphans.is_empty()
    }

    fn propagate(&mut self) {
        let _span = tracing::info_span!("transforms").entered();
        (self.update.propagate)(self);
        self.feed.follow(&self.hierarchy);
        self.run_phase(UpdatePhase::Transformed);
    }
}
