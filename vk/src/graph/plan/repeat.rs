//! Most frames declare what a recent one did, and find their resources as that one did. They take over its plan.

use super::{Pass, Plan, Resource};
use crate::error::Result;
use crate::resource::{Scope, SubresourceState};

/// A game's frames take turns among a few shapes, as uploads and shadow updates come and go.
const KEPT: usize = 12;

#[derive(Default)]
pub(in crate::graph) struct RecentPlans {
    /// The latest is last.
    kept: Vec<Kept>,
    /// That of the frame that is being built. Its `plan` is a spare.
    current: Kept,
    /// Whether that frame has been planned in full.
    is_complete: bool,
}

/// A plan with the states that it started from.
#[derive(Default)]
struct Kept {
    plan: Plan,
    cells: Vec<SubresourceState>,
    /// Before it, and after.
    slots: [Vec<Scope>; 2],
}

impl Kept {
    fn is_repeated_by(&self, plan: &Plan, slots: &[Scope]) -> bool {
        // Names go by their addresses, so that their text is not read.
        let resource = |it: &Resource| (std::ptr::from_ref(it.name), it.is_image, it.persistent, it.cells.end);
        let pass = |it: &Pass| (std::ptr::from_ref(it.name), it.accesses.end, it.first_command);
        self.plan.accesses.len() == plan.accesses.len()
            && (&self.slots[0][..], &self.cells, &self.plan.accesses) == (slots, &plan.cells, &plan.accesses)
            && self.plan.resources.iter().map(resource).eq(plan.resources.iter().map(resource))
            && self.plan.passes.iter().map(pass).eq(plan.passes.iter().map(pass))
    }
}

impl RecentPlans {
    /// Keeps `plan`, and leaves an empty one in its place.
    pub(in crate::graph) fn keep(&mut self, plan: &mut Plan) {
        if std::mem::take(&mut self.is_complete) {
            std::mem::swap(&mut self.current.plan, plan);
            let next = if self.kept.len() < KEPT { Kept::default() } else { self.kept.remove(0) };
            self.kept.push(std::mem::replace(&mut self.current, next));
        }
        plan.clear();
    }

    /// Replaces `plan` with one that planning would come to again, if there is one and `provide` finds its transients.
    /// `slots` is as for [`Plan::place_barriers`].
    pub(in crate::graph) fn take_over(
        &mut self,
        plan: &mut Plan,
        slots: &mut [Scope],
        mut provide: impl FnMut(&[Resource]) -> bool,
    ) -> bool {
        let found = self.kept.iter().rposition(|it| it.is_repeated_by(plan, slots) && provide(&it.plan.resources));
        let Some(found) = found else { return false };
        self.current = self.kept.remove(found);
        std::mem::swap(&mut self.current.plan, plan);
        slots.copy_from_slice(&self.current.slots[1]);
        self.is_complete = true;
        true
    }

    /// Places the barriers of a plan that is new, and notes what it started from.
    pub(in crate::graph) fn place_barriers(&mut self, plan: &mut Plan, slots: &mut [Scope]) -> Result<()> {
        self.current.cells.clone_from(&plan.cells);
        slots.clone_into(&mut self.current.slots[0]);
        plan.place_barriers(slots)?;
        slots.clone_into(&mut self.current.slots[1]);
        self.is_complete = true;
        Ok(())
    }

    /// For when transients have been made anew.
    pub(in crate::graph) fn forget(&mut self) {
        self.kept.clear();
    }
}
