//! Most frames declare what the one before did, and find their resources as that one did. They take over its plan.

use super::{Pass, Plan, Resource};
use crate::error::Result;
use crate::resource::{Scope, SubresourceState};

/// The plan of the frame before, with the states that it started from.
#[derive(Default)]
pub(in crate::graph) struct LastPlan {
    plan: Plan,
    cells: Vec<SubresourceState>,
    slots: Vec<Scope>,
    /// Whether the frame that is being built has been planned in full; and whether the one before was.
    is_complete: [bool; 2],
}

impl LastPlan {
    /// Keeps `plan`, and leaves an empty one in its place.
    pub(in crate::graph) fn keep(&mut self, plan: &mut Plan) {
        std::mem::swap(&mut self.plan, plan);
        plan.clear();
        self.is_complete = [false, self.is_complete[0]];
    }

    /// Its resources, if planning would come to the same again. `slots` is as for [`Plan::place_barriers`].
    pub(in crate::graph) fn repeated_by(&self, plan: &Plan, slots: &[Scope]) -> Option<&[Resource]> {
        // Names go by their addresses, so that their text is not read.
        let resource = |it: &Resource| (std::ptr::from_ref(it.name), it.is_image, it.persistent, it.cells.end);
        let pass = |it: &Pass| (std::ptr::from_ref(it.name), it.accesses.end, it.first_command);
        let is_same = self.is_complete[1]
            && (&self.plan.accesses, &self.cells, &self.slots[..]) == (&plan.accesses, &plan.cells, slots)
            && self.plan.resources.iter().map(resource).eq(plan.resources.iter().map(resource))
            && self.plan.passes.iter().map(pass).eq(plan.passes.iter().map(pass));
        is_same.then_some(&self.plan.resources)
    }

    /// In place of one that repeats it. The slots end as they began, as they did a frame ago.
    pub(in crate::graph) fn take_over(&mut self, plan: &mut Plan) {
        std::mem::swap(&mut self.plan, plan);
        self.is_complete[0] = true;
    }

    /// Places the barriers of a plan that is new, and notes what it started from.
    pub(in crate::graph) fn place_barriers(&mut self, plan: &mut Plan, slots: &mut [Scope]) -> Result<()> {
        self.cells.clone_from(&plan.cells);
        slots.clone_into(&mut self.slots);
        plan.place_barriers(slots)?;
        self.is_complete[0] = true;
        Ok(())
    }
}
