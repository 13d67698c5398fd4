//! The steps that were made, and those that were undone.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

use legion::Entity;

use super::commands::Edit;
use super::swaps::{Scope, Swap};
use crate::base::Result;
use crate::ecs::Scene;

/// Earlier ones are forgotten.
const MOST_STEPS: usize = 4096;

/// On what is being dragged. It gives those an archetype of their own, so that no other entity is compared meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Touched;

/// Undo and redo of one level. It starts afresh when the scene loads another.
#[doc(hidden)]
#[derive(Default)]
pub struct UndoStack {
    done: VecDeque<Step>,
    undone: Vec<Step>,
    /// The one that a gesture is still adding to.
    open: Option<Step>,
    /// The state before the first of `done`.
    base: u64,
    revision: u64,
    structure: u64,
}

pub(super) struct Step {
    label: String,
    id: u64,
    pub(super) swaps: Vec<Box<dyn Swap>>,
    /// Of the last swaps, as far back as they can be run in any order.
    pub(super) covered: Vec<Scope>,
    pub(super) touched: Vec<Entity>,
}

impl UndoStack {
    /// Makes changes. They join the open step if that has this label, until [`commit`](Self::commit). If `change` fails,
    /// the whole step is taken back.
    pub fn edit<R>(
        &mut self,
        scene: &mut Scene,
        label: &str,
        change: impl FnOnce(&mut Edit<'_>) -> Result<R>,
    ) -> Result<R> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        self.follow(scene);
        self.open.as_ref().is_some_and(|it| it.label != label).then(|| self.commit(scene));
        let step = self.open.get_or_insert_with(|| {
            let (id, (swaps, covered, touched)) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), Default::default());
            Step { label: label.to_owned(), id, swaps, covered, touched }
        });
        let mut edit = Edit { scene, step, is_structural: false };
        let outcome = change(&mut edit);
        self.structure += u64::from(edit.is_structural);
        self.revision += 1;
        outcome.or_else(|why| self.cancel(scene).and(Err(why)))
    }

    /// Ends the open step.
    pub fn commit(&mut self, scene: &mut Scene) {
        if let Some(step) = self.close(scene).filter(|it| !it.swaps.is_empty()) {
            self.undone.clear();
            self.done.push_back(step);
            let is_full = self.done.len() > MOST_STEPS;
            self.base = self.done.pop_front_if(|_| is_full).map_or(self.base, |it| it.id);
        }
    }

    /// Takes the open step back.
    pub fn cancel(&mut self, scene: &mut Scene) -> Result<()> {
        self.close(scene).map_or(Ok(()), |mut step| self.run(&mut step, scene, true))
    }

    /// False if there is nothing to undo. If it fails, nothing has changed.
    pub fn undo(&mut self, scene: &mut Scene) -> Result<bool> {
        self.follow(scene);
        self.commit(scene);
        let Some(mut step) = self.done.pop_back() else { return Ok(false) };
        let outcome = self.run(&mut step, scene, true);
        if outcome.is_ok() {
            self.undone.push(step)
        } else {
            self.done.push_back(step)
        }
        outcome.map(|()| true)
    }

    /// Likewise.
    pub fn redo(&mut self, scene: &mut Scene) -> Result<bool> {
        self.follow(scene);
        self.commit(scene);
        let Some(mut step) = self.undone.pop() else { return Ok(false) };
        let outcome = self.run(&mut step, scene, false);
        if outcome.is_ok() {
            self.done.push_back(step)
        } else {
            self.undone.push(step)
        }
        outcome.map(|()| true)
    }

    /// Of the steps that can be undone, oldest first; and of those that can be redone, next first.
    pub fn labels(&self) -> (impl DoubleEndedIterator<Item = &str>, impl Iterator<Item = &str>) {
        (self.made().map(|it| it.label.as_str()), self.undone.iter().rev().map(|it| it.label.as_str()))
    }

    /// A number for the state of the level, which comes back when undo or redo brings that back.
    pub fn state(&self) -> u64 {
        self.made().next_back().map_or(self.base, |it| it.id)
    }

    /// One that grows at each change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// One that grows when entities or components may have come or gone, or have other names or parents.
    pub fn structure(&self) -> u64 {
        self.structure
    }

    /// Whether a step is still being added to.
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Starts on the level that the scene has now, if that is another.
    pub fn follow(&mut self, scene: &mut Scene) {
        if scene.pin_order() {
            *self = Self { revision: self.revision + 1, structure: self.structure + 1, ..Self::default() };
        }
    }

    fn made(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.done.iter().chain(self.open.as_ref().filter(|it| !it.swaps.is_empty()))
    }

    fn close(&mut self, scene: &mut Scene) -> Option<Step> {
        let mut step = self.open.take()?;
        step.covered = Vec::new();
        std::mem::take(&mut step.touched).into_iter().for_each(|it| _ = scene.remove_component::<Touched>(it));
        Some(step)
    }

    fn run(&mut self, step: &mut Step, scene: &mut Scene, is_backwards: bool) -> Result<()> {
        (self.revision, self.structure) = (self.revision + 1, self.structure + 1);
        let mut swaps: Vec<&mut Box<dyn Swap>> = step.swaps.iter_mut().collect();
        is_backwards.then(|| swaps.reverse());
        let failure = swaps.iter_mut().enumerate().find_map(|(index, it)| Some((index, it.run(scene).err()?)));
        swaps[..failure.as_ref().map_or(0, |it| it.0)].iter_mut().rev().try_for_each(|it| it.run(scene))?;
        scene.place_all();
        failure.map_or(Ok(()), |it| Err(it.1))
    }
}

crate::impl_debug!(UndoStack);
