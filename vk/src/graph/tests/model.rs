//! A hazard model that follows the Vulkan specification's rules step by step, and shares no logic with the planner.
//!
//! It keeps every access ever made to each piece of memory. A barrier extends the set of stages that are known to
//! run after an access, if its first scope meets that access or a stage already in the set (a dependency chain).

use std::collections::HashMap;

use ash::vk::{AccessFlags2 as Access, ImageLayout as Layout, PipelineStageFlags2 as Stage};

use crate::graph::plan::Plan;
use crate::resource::{Scope, Usage};

#[derive(Debug)]
struct Event {
    /// The frame and the resource through which the memory was touched, and the level.
    owner: (usize, usize, u32),
    scope: Scope,
    is_write: bool,
    is_atomic: bool,
    later_stages: Stage,
    available: bool,
    visible_to: Vec<Scope>,
}

impl Event {
    fn new(owner: (usize, usize, u32), scope: Scope, is_write: bool) -> Self {
        Event {
            owner,
            scope,
            is_write,
            is_atomic: false,
            later_stages: Stage::NONE,
            available: false,
            visible_to: Vec::new(),
        }
    }

    fn precedes(&self, stages: Stage) -> bool {
        (!self.scope.stages.is_empty() && stages.contains(self.scope.stages)) || self.later_stages.intersects(stages)
    }
}

#[derive(PartialEq, Eq, Hash, Clone, Copy)]
enum Memory {
    Slot(usize),
    Own(usize),
}

#[derive(Default)]
pub(super) struct Model {
    frame: usize,
    events: HashMap<Memory, Vec<Event>>,
    layouts: HashMap<(usize, usize, u32), Layout>,
}

impl Model {
    /// Runs a frame. Persistent resources have the same index in every frame.
    pub(super) fn run(&mut self, plan: &Plan) -> Result<(), String> {
        self.frame += 1;
        let frame = self.frame;
        let memory = |resource: usize| plan.resources[resource].slot.map_or(Memory::Own(resource), Memory::Slot);
        let owner =
            |resource: usize, level| (if plan.resources[resource].persistent { 0 } else { frame }, resource, level);
        // Levels of one image are apart; anything else in the same memory overlaps.
        let overlap = |a: (usize, usize, u32), b: (usize, usize, u32)| (a.0, a.1) != (b.0, b.1) || a.2 == b.2;

        for (passes, place) in plan.steps().flat_map(|passes| (0..passes.len()).map(move |place| (passes, place))) {
            let (index, pass, mut transitions) = (passes[place], &plan.passes[passes[place]], Vec::new());
            for barrier in plan.barriers_before(passes).iter().filter(|_| place == 0) {
                let step = barrier.transition;
                for this in barrier.levels.clone().map(|level| owner(barrier.resource, level)) {
                    let changes_layout = step.old_layout != step.new_layout;
                    let events = self.events.entry(memory(barrier.resource)).or_default();
                    for event in events.iter_mut().filter(|event| overlap(event.owner, this)) {
                        if event.precedes(step.from.stages) {
                            event.later_stages |= step.to.stages;
                            event.available |= step.from.access.contains(event.scope.access);
                            event.visible_to.extend(event.available.then_some(step.to));
                        } else if changes_layout && event.later_stages.is_empty() {
                            return Err(format!("pass {index}: a transition races with {event:?}"));
                        }
                        if changes_layout && event.is_write && !event.available {
                            return Err(format!("pass {index}: a transition overtakes {event:?}"));
                        }
                    }
                    let layout = self.layouts.entry(this).or_default();
                    if *layout != step.old_layout {
                        return Err(format!("pass {index}: the old layout is {layout:?}, not {:?}", step.old_layout));
                    }
                    *layout = step.new_layout;
                    if changes_layout {
                        let mut event = Event::new(this, Scope::default(), true);
                        (event.later_stages, event.available, event.visible_to) = (step.to.stages, true, vec![step.to]);
                        transitions.push((memory(barrier.resource), event));
                    }
                }
            }
            self.add(transitions, index)?;

            let mut made = Vec::new();
            for access in &plan.accesses[pass.accesses.clone()] {
                let resource = &plan.resources[access.resource];
                for (cell, usage) in access.cells.clone().flat_map(|cell| access.usage.iter().map(move |it| (cell, it)))
                {
                    let this = owner(access.resource, (cell - resource.cells.start) as u32);
                    if resource.is_image && self.layouts.get(&this).copied() != usage.layout() {
                        return Err(format!("pass {index}: {usage:?} in the wrong layout"));
                    }
                    let events = self.events.entry(memory(access.resource)).or_default();
                    if let Some(event) = events.iter().find(|it| overlap(it.owner, this) && conflicts(it, usage)) {
                        return Err(format!("pass {index}: {usage:?} races with {event:?}"));
                    }
                    let scope = if usage.writes() { usage.scope().writes_only() } else { usage.scope() };
                    let is_atomic = usage == Usage::COMPUTE_ATOMIC;
                    made.push((
                        memory(access.resource),
                        Event { is_atomic, ..Event::new(this, scope, usage.writes()) },
                    ));
                }
            }
            self.add(made, index)?;
        }
        Ok(())
    }

    /// A write that was safe stands in for all that came before it on the same level.
    fn add(&mut self, made: Vec<(Memory, Event)>, pass: usize) -> Result<(), String> {
        for (memory, event) in &made {
            let resource = |it: &Event| (it.owner.0, it.owner.1);
            if made.iter().any(|(other, it)| other == memory && resource(it) != resource(event)) {
                return Err(format!("pass {pass} uses two resources in the same memory"));
            }
            if event.is_write {
                self.events.entry(*memory).or_default().retain(|it| {
                    let is_peer = event.is_atomic && it.is_atomic && it.later_stages.is_empty();
                    (it.owner != event.owner || is_peer) && resource(it) == resource(event)
                });
            }
        }
        made.into_iter().for_each(|(memory, event)| self.events.entry(memory).or_default().push(event));
        Ok(())
    }
}

fn conflicts(earlier: &Event, usage: Usage) -> bool {
    let now = usage.scope();
    let ordered = earlier.later_stages.contains(now.stages);
    let sees = |scope: &Scope| scope.stages.contains(now.stages) && scope.access.contains(now.access);
    match earlier.is_write {
        true if earlier.is_atomic && usage == Usage::COMPUTE_ATOMIC => false,
        true => !ordered || (now.access != Access::NONE && !earlier.visible_to.iter().any(sees)),
        false => usage.writes() && !ordered,
    }
}
