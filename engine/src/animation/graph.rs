//! State machines as data, checked when they are built and shared between characters.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::play::Play;
use crate::base::{Error, Result, unknown};
use crate::ecs::Name;

/// States that each play something, and the transitions between them. Clones share everything.
#[derive(Clone, Debug)]
#[doc(alias = "state machine")]
pub struct AnimationGraph(pub(crate) Arc<Graph>);

#[derive(Debug)]
pub(crate) struct Graph {
    pub(super) parameters: Vec<Parameter>,
    pub(super) states: Vec<(Name, Play)>,
    /// Those from any state, and those from each.
    any: Vec<Edge>,
    edges: Vec<Vec<Edge>>,
    /// What those were made from.
    transitions: Vec<Transition>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub(crate) name: Name,
    /// A trigger is 1 from when it is pulled until a transition takes it or it lapses.
    pub(crate) value: f32,
    #[serde(default)]
    pub(super) trigger: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(super) to: usize,
    conditions: Vec<(usize, Test)>,
    pub(super) exit: Option<f32>,
    pub(super) fade: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Test {
    Above(f32),
    Below(f32),
    Pulled,
}

/// A way from one state to another, which is taken once all its conditions hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transition {
    from: Option<Name>,
    to: Name,
    #[serde(default)]
    conditions: Vec<(Name, Test)>,
    exit: Option<f32>,
    fade: f32,
}

impl Transition {
    /// From one state. Of a state's transitions, the first that was added wins.
    pub fn new(from: &str, to: &str) -> Self {
        Self { from: Some(Name::new(from)), ..Self::from_any(to) }
    }

    /// From every other state, and on a trigger from `to` as well. These win over a state's own.
    pub fn from_any(to: &str) -> Self {
        Self { from: None, to: Name::new(to), conditions: Vec::new(), exit: None, fade: 0.2 }
    }

    /// While a parameter is above a value. For a flag, that is 0.5.
    pub fn when_above(self, parameter: &str, value: f32) -> Self {
        self.when(parameter, Test::Above(value))
    }

    /// While a parameter is below a value.
    pub fn when_below(self, parameter: &str, value: f32) -> Self {
        self.when(parameter, Test::Below(value))
    }

    /// When a trigger has just been pulled, which this uses up. With an exit time, the trigger is held until then.
    pub fn on(self, trigger: &str) -> Self {
        self.when(trigger, Test::Pulled)
    }

    /// At an exit time, in cycles since the state began: 1 is its end. A state that repeats has one in every later
    /// cycle too.
    pub fn after(self, cycles: f32) -> Self {
        Self { exit: Some(cycles), ..self }
    }

    /// Cross-fading over these seconds, in place of 0.2.
    pub fn with_fade(self, fade: f32) -> Self {
        Self { fade, ..self }
    }

    fn when(mut self, parameter: &str, test: Test) -> Self {
        self.conditions.push((Name::new(parameter), test));
        self
    }
}

/// The parts of an [`AnimationGraph`], in any order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GraphBuilder {
    parameters: Vec<Parameter>,
    states: Vec<(Name, Play)>,
    transitions: Vec<Transition>,
}

impl GraphBuilder {
    /// With a number or a flag, and the value that it starts at.
    pub fn parameter(mut self, name: &str, value: f32) -> Self {
        self.parameters.push(Parameter { name: Name::new(name), value, trigger: false });
        self
    }

    /// With a trigger.
    pub fn trigger(mut self, name: &str) -> Self {
        self.parameters.push(Parameter { name: Name::new(name), value: 0.0, trigger: true });
        self
    }

    /// With a state. The graph starts in the first.
    pub fn state(mut self, name: &str, play: impl Into<Play>) -> Self {
        self.states.push((Name::new(name), play.into()));
        self
    }

    /// With a transition.
    pub fn transition(mut self, transition: Transition) -> Self {
        self.transitions.push(transition);
        self
    }

    /// Fails on a name that is unknown or given twice, a bad blend space, a transition that nothing holds back, or a
    /// state that cannot be reached. Clips are looked up once a character runs the graph.
    pub fn build(self) -> Result<AnimationGraph> {
        let states: Vec<&str> = self.states.iter().map(|it| it.0.as_str()).collect();
        let parameters: Vec<&str> = self.parameters.iter().map(|it| it.name.as_str()).collect();
        for names in [&states, &parameters] {
            let mut seen = rustc_hash::FxHashSet::default();
            if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
                return Err(Error::Animation(format!("the graph defines {name:?} twice")));
            }
        }
        for (_, play) in &self.states {
            play.motion.check()?;
            play.motion
                .parameters
                .iter()
                .try_for_each(|name| find(&self.parameters, name.as_str(), false).map(drop))?;
        }

        let state = |name: &Name| {
            states
                .iter()
                .position(|it| *it == name.as_str())
                .ok_or_else(|| unknown("state", name.as_str(), states.clone()))
        };
        let (mut any, mut edges) = (Vec::new(), vec![Vec::new(); states.len()]);
        for Transition { from, to, conditions, exit, fade } in &self.transitions {
            let fault = |why: &str| Err(Error::Animation(format!("a transition to {:?} {why}", to.as_str())));
            if conditions.is_empty() && exit.is_none() {
                return fault("has no condition, trigger or exit time");
            }
            if !exit.iter().chain([fade]).all(|it| (0.0..f32::INFINITY).contains(it)) {
                return fault("has a fade or exit time that is negative or not finite");
            }
            let bind = |(name, test): &(Name, Test)| {
                Ok((find(&self.parameters, name.as_str(), *test == Test::Pulled)?, *test))
            };
            let conditions = conditions.iter().map(bind).collect::<Result<_>>()?;
            let list = from.as_ref().map(state).transpose()?.map_or(&mut any, |from| &mut edges[from]);
            list.push(Edge { to: state(to)?, conditions, exit: *exit, fade: *fade });
        }

        let (mut reached, mut open) = (vec![false; states.len()], vec![0]);
        if states.is_empty() {
            return Err(Error::Animation("the graph has no state".into()));
        }
        open.extend(any.iter().map(|it| it.to));
        while let Some(state) = open.pop() {
            if !std::mem::replace(&mut reached[state], true) {
                open.extend(edges[state].iter().map(|it| it.to));
            }
        }
        match reached.iter().position(|it| !it) {
            Some(lost) => Err(Error::Animation(format!("no transition leads to the state {:?}", states[lost]))),
            None => Ok(AnimationGraph(Arc::new(Graph {
                parameters: self.parameters,
                states: self.states,
                any,
                edges,
                transitions: self.transitions,
            }))),
        }
    }
}

impl AnimationGraph {
    /// An empty one to add to.
    pub fn builder() -> GraphBuilder {
        GraphBuilder::default()
    }

    pub(crate) fn definition(&self) -> GraphBuilder {
        GraphBuilder {
            parameters: self.0.parameters.clone(),
            states: self.0.states.clone(),
            transitions: self.0.transitions.clone(),
        }
    }
}

impl Graph {
    /// The transitions from a state whose conditions hold, the strongest first.
    pub(super) fn open<'a>(&'a self, state: usize, parameters: &[Parameter]) -> impl Iterator<Item = &'a Edge> {
        let any = self.any.iter().filter(move |it| it.to != state || it.triggers().next().is_some());
        let holds = |&(parameter, test): &(usize, Test)| match test {
            Test::Above(value) => parameters[parameter].value > value,
            Test::Below(value) => parameters[parameter].value < value,
            Test::Pulled => parameters[parameter].value != 0.0,
        };
        any.chain(&self.edges[state]).filter(move |it| it.conditions.iter().all(holds))
    }

    /// Releases each trigger that no open transition from the state is going to take.
    pub(super) fn lapse(&self, state: usize, parameters: &mut [Parameter]) {
        for index in 0..parameters.len() {
            let is_pulled = parameters[index].trigger && parameters[index].value != 0.0;
            if is_pulled && !self.open(state, parameters).flat_map(Edge::triggers).any(|it| it == index) {
                parameters[index].value = 0.0;
            }
        }
    }
}

impl Edge {
    pub(super) fn triggers(&self) -> impl Iterator<Item = usize> {
        self.conditions.iter().filter(|it| it.1 == Test::Pulled).map(|it| it.0)
    }
}

fn find(parameters: &[Parameter], name: &str, trigger: bool) -> Result<usize> {
    let found = parameters.iter().position(|it| it.trigger == trigger && it.name.as_str() == name);
    found.ok_or_else(|| missing(parameters.iter(), name, trigger))
}

pub(super) fn missing<'a>(parameters: impl Iterator<Item = &'a Parameter>, name: &str, trigger: bool) -> Error {
    let names = parameters.filter(|it| it.trigger == trigger).map(|it| it.name.as_str());
    unknown(if trigger { "trigger" } else { "parameter" }, name, names)
}
