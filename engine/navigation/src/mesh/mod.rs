//! The navigation mesh, and paths on it.

mod graph;
mod search;
mod spot;
mod tile;

use std::sync::Arc;

use glam::{DVec2, Vec3};
pub(crate) use graph::Graph;
use graph::NONE;
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::Entity;
use search::{Leg, Stop};
pub(crate) use spot::Spot;
pub(crate) use tile::{CELLS_IN_RADIUS, MOST_CORNERS, NO_CORNER, TILE_CELLS, Tile};

use crate::components::{LinkKind, NavLink};

/// The metres by which a link's end may miss the mesh.
const LINK_REACH: f32 = 1.0;
/// The cells by which a path keeps clear of a corner.
const CLEARANCE: f64 = 0.02;

/// Where walkers can go. A clone is cheap, and stays as it is when the level changes, so another thread can search it.
#[derive(Clone)]
pub struct NavMesh {
    pub(crate) graph: Arc<Graph>,
    /// None until they have been set.
    links: Option<Arc<Links>>,
}

/// The shortest way between two places, seen from above.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NavPath {
    /// From the start on: wherever it turns, or the ground bends.
    pub points: Vec<Waypoint>,
    /// False if the goal is on a part of the mesh that it cannot get to. It then ends as near as it can.
    pub is_complete: bool,
}

/// One point of a [`NavPath`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Waypoint {
    /// On the mesh.
    pub point: Vec3,
    /// The [`NavLink`] that leads from it to the next, with its kind.
    pub link: Option<(Entity, LinkKind)>,
}

impl NavPath {
    /// In metres.
    pub fn length(&self) -> f32 {
        self.points.windows(2).map(|it| it[0].point.distance(it[1].point)).sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PlacedLink {
    pub(crate) entity: Entity,
    pub(crate) ends: [Vec3; 2],
    pub(crate) link: NavLink,
}

/// One direction of a link.
struct Link {
    name: (Entity, LinkKind),
    ends: [Spot; 2],
    /// In cells.
    cost: f64,
}

#[derive(Default)]
struct Links {
    all: Vec<Link>,
    /// Those that begin in each polygon, and the islands that they lead to from each.
    by_polygon: FxHashMap<u32, Vec<u32>>,
    by_island: FxHashMap<u32, Vec<u32>>,
}

impl NavMesh {
    /// From the point of the mesh that is nearest to each. None if the mesh is empty, or either is not finite.
    pub fn path(&self, from: Vec3, to: Vec3) -> Option<NavPath> {
        self.path_from(self.graph.locate(from, f32::INFINITY, |_| true)?, to, true)
    }

    /// Its point that is nearest to another, within `reach` metres.
    pub fn nearest(&self, point: Vec3, reach: f32) -> Option<Vec3> {
        self.graph.locate(point, reach, |_| true).map(|it| self.graph.point(it))
    }

    /// The corners of each of its convex polygons.
    pub fn polygons(&self) -> impl Iterator<Item = Vec<Vec3>> {
        let corners = |it: usize| {
            self.graph.edges_of(it as u32).iter().map(|it| self.graph.to_world(it.from, it.height)).collect()
        };
        (0..self.graph.polygons.len()).map(corners)
    }

    /// That of its surface.
    pub fn radius(&self) -> f32 {
        self.graph.surface.radius
    }

    pub(crate) fn new(graph: Graph) -> Self {
        Self { graph: Arc::new(graph), links: None }
    }

    /// Whether both have the same polygons and links.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.graph, &other.graph)
            && self.links.as_ref().map(Arc::as_ptr) == other.links.as_ref().map(Arc::as_ptr)
    }

    pub(crate) fn has_links(&self) -> bool {
        self.links.is_some()
    }

    pub(crate) fn set_links(&mut self, placed: &[PlacedLink]) {
        let (graph, mut links) = (&self.graph, Links::default());
        for PlacedLink { entity, ends, link } in placed {
            let [Some(from), Some(to)] = ends.map(|it| graph.locate(it, LINK_REACH + self.radius(), |_| true)) else {
                continue;
            };
            let cost = f64::from(graph.point(from).distance(graph.point(to)) * link.cost.min(1e9)) / graph.cell;
            for ends in [[from, to], [to, from]].into_iter().take(1 + usize::from(link.is_two_way)) {
                links.by_polygon.entry(ends[0].polygon).or_default().push(links.all.len() as u32);
                links.by_island.entry(self.island(ends[0])).or_default().push(self.island(ends[1]));
                links.all.push(Link { name: (*entity, link.kind), ends, cost });
            }
        }
        self.links = Some(Arc::new(links));
    }

    fn island(&self, spot: Spot) -> u32 {
        self.graph.polygons[spot.polygon as usize].island
    }

    /// Unless it `follows_ground`, it has only the points where it turns.
    pub(crate) fn path_from(&self, start: Spot, to: Vec3, follows_ground: bool) -> Option<NavPath> {
        let (graph, links) = (&*self.graph, self.links.as_ref()?);
        let (mut reached, mut open) = (FxHashSet::default(), vec![self.island(start)]);
        while let Some(island) = open.pop() {
            reached.insert(island).then(|| open.extend(links.by_island.get(&island).into_iter().flatten()));
        }
        let wanted = graph.locate(to, f32::INFINITY, |_| true)?;
        let is_complete = reached.contains(&self.island(wanted));
        let goal = if is_complete { wanted } else { graph.locate(to, f32::INFINITY, |it| reached.contains(&it))? };
        let mut points = vec![Waypoint { point: graph.point(start), link: None }];
        for Leg { from, to: (stop, at) } in search::shortest(graph, links, start, goal)? {
            let point = match stop {
                Stop::Corner(corner) => self.beside(corner),
                Stop::Entry(link) => graph.point(links.all[link as usize].ends[0]),
                Stop::Exit(link) => graph.point(links.all[link as usize].ends[1]),
                Stop::Start | Stop::Goal => graph.point(goal),
            };
            match stop {
                Stop::Exit(link) => points.last_mut()?.link = Some(links.all[link as usize].name),
                _ if follows_ground => self.add_bends(from, at, point, &mut points),
                _ => {}
            }
            points.push(Waypoint { point, link: None });
        }
        Some(NavPath { points, is_complete })
    }

    /// A point just clear of a corner.
    fn beside(&self, corner: u32) -> Vec3 {
        let [ending, beginning] = self.graph.corners[corner as usize].walls.map(|it| self.graph.edge(it));
        let outward =
            ((ending.to - ending.from).normalize() - (beginning.to - beginning.from).normalize()).normalize_or_zero();
        self.graph.to_world(beginning.from + outward * CLEARANCE, self.graph.height(beginning.polygon, beginning.from))
    }

    /// Adds the points that keep a straight stretch within a cell of the ground.
    fn add_bends(&self, from: Spot, to: DVec2, end: Vec3, points: &mut Vec<Waypoint>) {
        // It may begin on a corner of its first polygon.
        let (graph, mut crossed) = (&self.graph, vec![self.graph.within(from.polygon, from.at.move_towards(to, 1e-2))]);
        let last = graph.trace(crossed[0], to, |it| crossed.push(it)).0;
        crossed.push(last);
        let samples = crossed.windows(2).flat_map(|it| {
            let count = (it[0].at.distance(it[1].at) / 4.0).ceil().max(1.0);
            (0..count as u32)
                .map(move |step| graph.point(Spot { at: it[0].at.lerp(it[1].at, f64::from(step) / count), ..it[0] }))
        });
        let profile: Vec<Vec3> = samples.chain([end]).collect();
        simplify(&profile, graph.cell as f32, points);
    }

    /// Each edge once, in pieces that follow the ground, and whether it is a wall.
    pub(crate) fn edges_near(&self, point: Vec3, reach: f32) -> impl Iterator<Item = ([Vec3; 2], bool)> {
        let graph = &self.graph;
        let all = (0..graph.edges.len() as u32).filter(|&it| it < graph.edge(it).twin);
        let near =
            all.map(|it| graph.edge(it)).filter(move |it| graph.to_world(it.from, it.height).distance(point) < reach);
        near.flat_map(move |edge| {
            let [low, high] = graph.polygons[edge.polygon as usize].bounds.1;
            let count = if high - low < 0.01 { 1.0 } else { (edge.from.distance(edge.to) / 4.0).ceil() };
            let at = move |step: u32| {
                graph.point(Spot { polygon: edge.polygon, at: edge.from.lerp(edge.to, f64::from(step) / count) })
            };
            (0..count as u32).map(move |it| ([at(it), at(it + 1)], edge.twin == NONE))
        })
    }

    pub(crate) fn link_ends(&self) -> impl Iterator<Item = [Vec3; 2]> {
        self.links.iter().flat_map(|it| &it.all).map(|it| it.ends.map(|it| self.graph.point(it)))
    }
}

/// Adds those between the ends that matter, by Douglas and Peucker's method.
fn simplify(profile: &[Vec3], tolerance: f32, points: &mut Vec<Waypoint>) {
    let [first, inner @ .., last] = profile else { return };
    let span = (*last - *first).with_y(0.0).length().max(1e-6);
    let error = |it: &Vec3| (it.y - first.y - (last.y - first.y) * (*it - *first).with_y(0.0).length() / span).abs();
    if let Some((index, &point)) =
        inner.iter().enumerate().max_by(|a, b| error(a.1).total_cmp(&error(b.1))).filter(|it| error(it.1) > tolerance)
    {
        simplify(&profile[..=index + 1], tolerance, points);
        points.push(Waypoint { point, link: None });
        simplify(&profile[index + 1..], tolerance, points);
    }
}

scoria_engine::impl_debug!(NavMesh);
