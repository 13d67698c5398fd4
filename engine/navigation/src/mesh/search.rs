//! The shortest path at any angle, after Polyanya (Cui, Harabor and Grastien, 2017). A* spreads cones of sight from polygon
//! to polygon. Each corner that one sees casts a cone of its own, into its shadow. Lengths are those seen from above.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec2;
use rustc_hash::FxHashMap;

use super::Links;
use super::graph::{Graph, NONE};
use super::spot::Spot;

/// Where a path can turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stop {
    Start,
    Corner(u32),
    /// Of a link, by its place in the mesh's list.
    Entry(u32),
    Exit(u32),
    Goal,
}

#[derive(Clone, Copy)]
struct Visit {
    at: DVec2,
    cost: f64,
    /// The stop before, and the polygon by which the way leaves that.
    from: (Stop, u32),
    is_settled: bool,
}

/// What a stop sees between two directions, which are less than half a turn apart.
#[derive(Clone, Copy)]
struct Cone {
    root: Stop,
    apex: DVec2,
    cost: f64,
    first_polygon: u32,
    /// None for all round.
    sides: Option<[DVec2; 2]>,
}

#[derive(Clone, Copy)]
enum Task {
    Stop(Stop),
    /// It enters a polygon.
    Cone(Cone, u32),
}

struct Search<'a> {
    graph: &'a Graph,
    links: &'a Links,
    goal: Spot,
    visits: FxHashMap<Stop, Visit>,
    tasks: Vec<Task>,
    /// The bits of each one's least total cost, which sort as the number does.
    open: BinaryHeap<(Reverse<u64>, u32)>,
}

/// One straight stretch, or the way over a link.
pub(super) struct Leg {
    pub(super) from: Spot,
    pub(super) to: (Stop, DVec2),
}

pub(super) fn shortest(graph: &Graph, links: &Links, start: Spot, goal: Spot) -> Option<Vec<Leg>> {
    let mut search =
        Search { graph, links, goal, visits: FxHashMap::default(), tasks: Vec::new(), open: BinaryHeap::new() };
    search.reach(Stop::Start, start.at, 0.0, (Stop::Start, NONE));
    while let Some((_, task)) = search.open.pop() {
        match search.tasks[task as usize] {
            Task::Cone(cone, polygon) => search.spread(cone, polygon),
            Task::Stop(Stop::Goal) => return Some(search.legs()),
            Task::Stop(stop) => search.settle(stop, start),
        }
    }
    None
}

impl Search<'_> {
    fn push(&mut self, total: f64, task: Task) {
        self.open.push((Reverse(total.to_bits()), self.tasks.len() as u32));
        self.tasks.push(task);
    }

    fn reach(&mut self, stop: Stop, at: DVec2, cost: f64, from: (Stop, u32)) {
        if self.visits.get(&stop).is_none_or(|it| !it.is_settled && cost < it.cost - 1e-9) {
            self.visits.insert(stop, Visit { at, cost, from, is_settled: false });
            self.push(cost + at.distance(self.goal.at), Task::Stop(stop));
        }
    }

    fn settle(&mut self, stop: Stop, start: Spot) {
        let Some(visit) = self.visits.get_mut(&stop).filter(|it| !it.is_settled) else { return };
        visit.is_settled = true;
        let (Visit { at, cost, from, .. }, graph) = (*visit, self.graph);
        let cone =
            |first_polygon: u32, sides: Option<[DVec2; 2]>| Cone { root: stop, apex: at, cost, first_polygon, sides };
        match stop {
            Stop::Start | Stop::Goal => self.spread(cone(start.polygon, None), start.polygon),
            Stop::Entry(index) => {
                let link = &self.links.all[index as usize];
                self.reach(Stop::Exit(index), link.ends[1].at, cost + link.cost, (stop, link.ends[0].polygon));
            }
            Stop::Exit(index) => {
                let polygon = self.links.all[index as usize].ends[1].polygon;
                self.spread(cone(polygon, None), polygon);
            }
            Stop::Corner(corner) => {
                let walls = graph.corners[corner as usize].walls;
                if let Some(sides) =
                    shadow(at - self.visits[&from.0].at, walls.map(|it| graph.edge(it).to - graph.edge(it).from))
                {
                    graph
                        .fan(walls[0])
                        .map(|it| graph.edge(it).polygon)
                        .for_each(|it| self.spread(cone(it, Some(sides)), it));
                }
            }
        }
    }

    /// Reaches the stops of a polygon that a cone sees, and passes it on through the far edges.
    fn spread(&mut self, cone: Cone, polygon: u32) {
        let (graph, links, Cone { apex, cost, sides, .. }) = (self.graph, self.links, cone);
        let see = |search: &mut Self, stop: Stop, at: DVec2| {
            let way = at - apex;
            if sides.is_none_or(|[right, left]| right.perp_dot(way) >= -1e-9 && way.perp_dot(left) >= -1e-9)
                && stop != cone.root
            {
                search.reach(stop, at, cost + way.length(), (cone.root, cone.first_polygon));
            }
        };
        if polygon == self.goal.polygon {
            see(self, Stop::Goal, self.goal.at);
        }
        for &link in links.by_polygon.get(&polygon).into_iter().flatten() {
            see(self, Stop::Entry(link), links.all[link as usize].ends[0].at);
        }
        for edge in graph.edges_of(polygon) {
            let (from, to) = (edge.from - apex, edge.to - apex);
            if edge.corner != NONE
                && shadow(
                    from,
                    graph.corners[edge.corner as usize].walls.map(|it| graph.edge(it).to - graph.edge(it).from),
                )
                .is_some()
            {
                see(self, Stop::Corner(edge.corner), edge.from);
            }
            if edge.twin == NONE || from.perp_dot(to) <= 0.0 {
                continue;
            }
            let (mut seen, mut shares) = ([from, to], [0.0, 1.0]);
            if let Some([right, left]) = sides {
                let ([a, b], [c, d]) =
                    ([from, to].map(|it| right.perp_dot(it)), [from, to].map(|it| it.perp_dot(left)));
                if (a <= 0.0 && b <= 0.0)
                    || (c <= 0.0 && d <= 0.0)
                    || (a > 0.0 && b < 0.0 && c <= 0.0)
                    || (d > 0.0 && c < 0.0 && b <= 0.0)
                {
                    continue;
                }
                (a < 0.0).then(|| (seen[0], shares[0]) = (right, a / (a - b)));
                (d < 0.0).then(|| (seen[1], shares[1]) = (left, c / (c - d)));
                if shares[0] >= shares[1] || seen[0].perp_dot(seen[1]) <= 0.0 {
                    continue;
                }
            }
            let onward = Task::Cone(Cone { sides: Some(seen), ..cone }, graph.edge(edge.twin).polygon);
            self.push(cost + least_through(shares.map(|it| from.lerp(to, it)), self.goal.at - apex), onward);
        }
    }

    fn legs(&self) -> Vec<Leg> {
        let stops =
            std::iter::successors(Some(Stop::Goal), |it| Some(self.visits[it].from.0).filter(|it| *it != Stop::Start));
        let leg = |stop: Stop| {
            let Visit { at, from: (before, polygon), .. } = self.visits[&stop];
            Leg { from: Spot { polygon, at: self.visits[&before].at }, to: (stop, at) }
        };
        let mut legs: Vec<Leg> = stops.map(leg).collect();
        legs.reverse();
        legs
    }
}

/// The sides of what a corner hides from one who comes along `way`. `walls` has the directions of the wall that ends there
/// and of the one that begins. None if it hides nothing that a taut path could turn into.
fn shadow(way: DVec2, [ending, beginning]: [DVec2; 2]) -> Option<[DVec2; 2]> {
    let [before, after] = [-ending, beginning].map(|it| way.perp_dot(it));
    match () {
        () if before > 0.0 && after >= 0.0 => Some([way, -ending]),
        () if after < 0.0 && before <= 0.0 => Some([beginning, way]),
        () => None,
    }
}

/// The least length from the origin, through a window, to a goal.
fn least_through([right, left]: [DVec2; 2], goal: DVec2) -> f64 {
    let normal = (left - right).perp().normalize_or_zero();
    let goal = goal - 2.0 * normal * normal.dot(goal - right).max(0.0);
    match right.perp_dot(goal) >= 0.0 && goal.perp_dot(left) >= 0.0 {
        true => goal.length(),
        false => (right.length() + right.distance(goal)).min(left.length() + left.distance(goal)),
    }
}
