//! An agent's place on the mesh, and its path from there.

use glam::Vec3;

use super::sidestep::Sidestep;
use crate::components::{AgentStatus, Crossing, NavAgent};
use crate::mesh::{NavMesh, Spot, Waypoint};

/// The steps between an agent's looks along its path, and the least between two searches for one destination.
const LOOK: u64 = 6;
const PATIENCE: u64 = 20;
/// The metres within which an agent that is off the mesh finds its way back.
const REACH: f32 = 3.0;
/// The seconds without headway after which it is held up.
const STALL: f32 = 2.0;

#[derive(Default)]
pub(super) struct Route {
    mesh: Option<NavMesh>,
    spot: Option<Spot>,
    /// What is left of its path, the last point first, each with the metres from it to the end.
    ahead: Vec<(Waypoint, f32)>,
    /// What that leads to, whether it gets there, and in which step it was found.
    destination: Option<Vec3>,
    is_complete: bool,
    searched: u64,
    /// The step since which it wants another.
    pub(super) asked: Option<u64>,
    /// Whether a wall has come between it and its next point, or the mesh is another.
    is_astray: bool,
    /// The metres that it had left when it last made headway, and the seconds since.
    headway: (f32, f32),
    pub(super) sidestep: Sidestep,
}

impl Route {
    /// Follows the agent to where it is now, and asks for a path if it needs one.
    pub(super) fn locate(&mut self, mesh: Option<&NavMesh>, agent: &NavAgent, at: Vec3, step: u64) {
        if self.mesh.as_ref().zip(mesh).is_none_or(|(known, mesh)| !known.is(mesh)) {
            (self.mesh, self.spot, self.is_astray) = (mesh.cloned(), None, true);
        }
        let Some(NavMesh { graph, .. }) = mesh.filter(|_| agent.crossing.is_none()) else { return };
        let is_near =
            |it: &Spot| (graph.point(*it) - at).abs().cmple(Vec3::new(0.0, 0.5, 0.0) + agent.radius.max(0.1)).all();
        let followed = self.spot.map(|it| graph.slide(it, at)).filter(is_near);
        self.spot = followed.or_else(|| graph.locate(at, REACH, |_| true));
        let is_due = step >= self.searched + PATIENCE;
        // One who chases something far away need not search for each of its steps.
        let is_stale = match (self.destination, agent.destination) {
            (Some(known), Some(wanted)) => {
                known != wanted && (is_due || known.distance(wanted) > 0.1 * at.distance(wanted))
            }
            (known, wanted) => known != wanted,
        };
        if agent.destination.is_none() {
            (self.destination, self.asked) = (None, None);
            self.ahead.clear();
        } else if self.spot.is_some()
            && agent.status() != AgentStatus::Arrived
            && (is_stale || (self.is_astray && is_due))
        {
            self.asked.get_or_insert(step);
        }
    }

    pub(super) fn search(&mut self, agent: &NavAgent, step: u64) {
        (self.destination, self.searched, self.asked, self.is_astray) = (agent.destination, step, None, false);
        let path = self.mesh.as_ref().and_then(|it| it.path_from(self.spot?, agent.destination?, false));
        self.is_complete = path.as_ref().is_some_and(|it| it.is_complete);
        self.ahead.clear();
        for point in path.into_iter().flat_map(|it| it.points.into_iter().skip(1).rev()) {
            self.ahead
                .push((point, self.ahead.last().map_or(0.0, |(next, left)| left + next.point.distance(point.point))));
        }
    }

    /// The velocity that the agent would like, and how far it has to go. It also sets its status, and starts crossings.
    pub(super) fn steer(&mut self, agent: &mut NavAgent, at: Vec3, seconds: f32, beat: u64) -> Option<(Vec3, f32)> {
        if agent.status() == AgentStatus::Arrived {
            self.ahead.clear();
            self.destination = None;
            return None;
        }
        agent.status =
            (if agent.destination.is_some() { AgentStatus::Moving } else { AgentStatus::Idle }, agent.destination);
        let graph = &self.mesh.as_ref()?.graph;
        let is_current = self.destination == agent.destination && agent.destination.is_some();
        let Some(spot) = self.spot.filter(|_| !(self.ahead.is_empty() && is_current)) else {
            agent.status.0 = AgentStatus::Blocked;
            return None;
        };
        let (stride, here) = (agent.speed * seconds, graph.point(spot));
        let apart = |it: &Waypoint| {
            if (it.point.y - here.y).abs() < 1.0 { (it.point - at).with_y(0.0).length() } else { it.point.distance(at) }
        };
        while let [.., (after, _), (next, _)] = self.ahead[..] {
            let is_passed = apart(&next) <= stride / 2.0
                || ((beat.is_multiple_of(LOOK) || apart(&next) < 1.0) && graph.sees(spot, after.point));
            match next.link {
                Some((_, kind)) if apart(&next) <= agent.radius.max(stride) => {
                    agent.crossing = Some(Crossing { kind, ends: [at, after.point], gone: 0.0 });
                    self.ahead.truncate(self.ahead.len() - 2);
                    return None;
                }
                None if is_passed => _ = self.ahead.pop(),
                _ => break,
            }
        }
        let (next, beyond) = *self.ahead.last()?;
        self.is_astray |= beat.is_multiple_of(LOOK) && !graph.sees(spot, next.point);
        let left = apart(&next) + beyond;
        self.headway = if (left - self.headway.0).abs() > agent.radius {
            (left, 0.0)
        } else {
            (self.headway.0, self.headway.1 + seconds)
        };
        if self.ahead.len() == 1 && left <= agent.stopping_distance.max(0.01) {
            agent.status.0 = if !is_current {
                AgentStatus::Moving
            } else if self.is_complete {
                AgentStatus::Arrived
            } else {
                AgentStatus::Blocked
            };
            return None;
        }
        let braking =
            (agent.acceleration * (left - agent.stopping_distance / 2.0).max(0.01)).sqrt().min(left / seconds);
        Some(((next.point - at).with_y(0.0).normalize_or_zero() * agent.speed.min(braking), left))
    }

    /// Whether nothing but its destination lies ahead.
    pub(super) fn is_on_last_stretch(&self) -> bool {
        self.ahead.len() == 1 && self.is_complete && !self.is_astray
    }

    pub(super) fn is_stalled(&self) -> bool {
        self.headway.1 > STALL
    }

    /// Where a move toward a point ends on the mesh. One who is off that goes back no faster than it walks.
    pub(super) fn walk(&mut self, at: Vec3, toward: Vec3) -> Vec3 {
        let (Some(mesh), Some(spot)) = (&self.mesh, &mut self.spot) else { return at };
        if toward == at {
            return at;
        }
        *spot = mesh.graph.slide(*spot, toward);
        let point = mesh.graph.point(*spot);
        at.with_y(point.y).move_towards(point, 1.5 * at.distance(toward))
    }

    /// After a link.
    pub(super) fn land(&mut self) {
        self.spot = None;
        self.destination.take_if(|_| self.ahead.is_empty());
    }

    pub(super) fn stretches(&self) -> Vec<[Vec3; 2]> {
        let here = self.mesh.as_ref().zip(self.spot).map(|(mesh, spot)| mesh.graph.point(spot));
        let points: Vec<Vec3> = self.ahead.iter().map(|it| it.0.point).chain(here).collect();
        points.windows(2).map(|it| [it[0], it[1]]).collect()
    }
}
