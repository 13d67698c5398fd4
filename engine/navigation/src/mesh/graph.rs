//! The tiles' polygons, joined edge to edge. Level places count cells, so those of corners are whole and exact.

use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, IVec2, Vec3};
use rustc_hash::FxHashMap;
use union_find::{QuickUnionUf, UnionBySize, UnionFind};

use super::tile::{CELLS_IN_RADIUS, NO_CORNER, TILE_CELLS, Tile};
use crate::components::NavSurface;

pub(super) const NONE: u32 = u32::MAX;

/// A half-edge. Its polygon lies on the side where `perp_dot` is positive.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: DVec2,
    pub(super) to: DVec2,
    /// That of `from`.
    pub(super) height: f32,
    pub(super) polygon: u32,
    /// The same edge of the polygon beyond, unless it is a wall.
    pub(super) twin: u32,
    /// The one at `from`, if paths can turn there.
    pub(super) corner: u32,
}

pub(super) struct Polygon {
    pub(super) edges: Range<u32>,
    /// Its tile, and its triangles in that.
    pub(super) tile: u32,
    pub(super) triangles: Range<u32>,
    /// The least and the greatest place, and height.
    pub(super) bounds: ([DVec2; 2], [f32; 2]),
    /// The same for all that can be walked between.
    pub(super) island: u32,
}

/// Where two walls meet and jut into the mesh.
pub(super) struct Corner {
    /// The wall that ends there, and the one that begins.
    pub(super) walls: [u32; 2],
}

pub(crate) struct Graph {
    /// The metres of a cell.
    pub(super) cell: f64,
    pub(super) surface: NavSurface,
    pub(super) edges: Vec<Edge>,
    pub(super) polygons: Vec<Polygon>,
    pub(super) corners: Vec<Corner>,
    /// Each with its polygons.
    pub(super) tiles: Vec<(Arc<Tile>, Range<u32>)>,
    pub(super) tile_at: FxHashMap<IVec2, usize>,
}

/// A place and its height.
type Point = (DVec2, f32);

impl Graph {
    pub(crate) fn new<'a>(tiles: impl Iterator<Item = &'a Arc<Tile>>, surface: &NavSurface) -> Self {
        let (edges, polygons, corners, all, tile_at) = Default::default();
        let cell = f64::from(surface.radius / f32::from(CELLS_IN_RADIUS));
        let mut this = Self { cell, surface: *surface, edges, polygons, corners, tiles: all, tile_at };
        let outlines: Vec<Vec<Point>> = tiles.flat_map(|it| this.add_tile(it)).collect();
        // An edge on a tile's rim is cut wherever one of the tile beyond ends, so that each piece has one twin.
        let mut cuts: FxHashMap<(bool, i64, i64), Vec<Point>> = FxHashMap::default();
        let sides = |outline: &'_ [Point]| {
            (0..outline.len()).map(|it| [outline[it], outline[(it + 1) % outline.len()]]).collect::<Vec<[Point; 2]>>()
        };
        for ends in outlines.iter().flat_map(|it| sides(it)) {
            rim(ends).into_iter().for_each(|rim| cuts.entry(rim).or_default().extend(ends));
        }
        for (index, outline) in outlines.iter().enumerate() {
            let first = this.edges.len() as u32;
            for ends @ [from, to] in sides(outline) {
                let share = |it: &Point| (it.0 - from.0).dot(to.0 - from.0) / from.0.distance_squared(to.0);
                let mut points: Vec<Point> = rim(ends)
                    .iter()
                    .flat_map(|it| &cuts[it])
                    .filter(|it| share(it) > 0.0 && share(it) < 1.0)
                    .copied()
                    .collect();
                points.iter_mut().for_each(|it| it.1 = from.1 + (to.1 - from.1) * share(it) as f32);
                points.extend(ends);
                points.sort_by(|a, b| share(a).total_cmp(&share(b)));
                points.dedup_by_key(|it| it.0);
                let piece = |it: &[Point]| Edge {
                    from: it[0].0,
                    to: it[1].0,
                    height: it[0].1,
                    polygon: index as u32,
                    twin: NONE,
                    corner: NONE,
                };
                this.edges.extend(points.windows(2).map(piece));
            }
            this.polygons[index].edges = first..this.edges.len() as u32;
        }
        this.join();
        this.find_corners();
        this
    }

    /// Gives the outlines of its polygons.
    fn add_tile(&mut self, tile: &Arc<Tile>) -> Vec<Vec<Point>> {
        let (origin, first) = (IVec2::from(tile.at).as_dvec2() * f64::from(TILE_CELLS), self.polygons.len() as u32);
        let point = |[x, y, z]: [f32; 3]| (origin + DVec2::new(x.into(), z.into()).round(), y);
        let (mut outlines, mut next) = (Vec::new(), 0);
        for (corners, &count) in tile.polygons.0.iter().zip(&tile.triangle_counts.0) {
            let triangles = next..next + count;
            next += count;
            let mut outline: Vec<Point> = corners
                .iter()
                .take_while(|&&it| it != NO_CORNER)
                .map(|&it| point(tile.corners.0[usize::from(it)]))
                .collect();
            outline.reverse();
            outline.dedup_by_key(|it| it.0);
            outline.truncate(
                outline.len() - usize::from(outline.len() > 1 && outline[0].0 == outline[outline.len() - 1].0),
            );
            let turns = (0..outline.len()).flat_map(|it| outline.iter().map(move |other| (it, other.0)));
            let mut turns = turns.map(|(it, other)| {
                (outline[(it + 1) % outline.len()].0 - outline[it].0).perp_dot(other - outline[it].0)
            });
            if turns.clone().all(|it| it >= 0.0) && turns.any(|it| it > 0.0) {
                let places =
                    outline.iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], it| [low.min(it.0), high.max(it.0)]);
                let detail =
                    tile.triangles.0[triangles.start as usize..triangles.end as usize].iter().flatten().map(|it| it[1]);
                let heights = detail
                    .chain(outline.iter().map(|it| it.1))
                    .fold([f32::MAX, f32::MIN], |[low, high], it| [low.min(it), high.max(it)]);
                self.polygons.push(Polygon {
                    edges: 0..0,
                    tile: self.tiles.len() as u32,
                    triangles,
                    bounds: (places, heights),
                    island: 0,
                });
                outlines.push(outline);
            }
        }
        self.tile_at.insert(tile.at.into(), self.tiles.len());
        self.tiles.push((tile.clone(), first..self.polygons.len() as u32));
        outlines
    }

    /// Pairs the edges that run opposite ways between the same places, at about one height, and numbers the islands.
    fn join(&mut self) {
        let key = |from: DVec2, to: DVec2| [from, to].map(|it| it.as_i64vec2());
        let mut open: FxHashMap<_, Vec<u32>> = FxHashMap::default();
        let mut islands = QuickUnionUf::<UnionBySize>::new(self.polygons.len());
        for index in 0..self.edges.len() as u32 {
            let Edge { from, to, polygon, .. } = self.edges[index as usize];
            let gap = |other: u32| {
                let [own, beyond] = [index, other].map(|it| [it, self.next(it)].map(|it| self.edge(it).height));
                let straight = (own[0] - beyond[1]).abs().max((own[1] - beyond[0]).abs());
                // On uneven ground, the heights of the detail agree where the straight edges do not.
                let middle = |edge: u32| self.height(self.edge(edge).polygon, from.midpoint(to));
                if straight < 0.01 { straight } else { straight.min((middle(index) - middle(other)).abs()) }
            };
            let candidates = open.get(&key(to, from)).into_iter().flatten().filter(|&&it| self.edge(it).twin == NONE);
            let nearest = candidates.map(|&it| (it, gap(it))).min_by(|a, b| a.1.total_cmp(&b.1));
            match nearest
                .filter(|it| it.1 <= (self.surface.step_height + self.surface.radius).min(0.6 * self.surface.height))
            {
                Some((twin, _)) => {
                    (self.edges[index as usize].twin, self.edges[twin as usize].twin) = (twin, index);
                    islands.union(polygon as usize, self.edge(twin).polygon as usize);
                }
                None => open.entry(key(from, to)).or_default().push(index),
            }
        }
        self.polygons.iter_mut().enumerate().for_each(|(index, it)| it.island = islands.find(index) as u32);
    }

    fn find_corners(&mut self) {
        for wall in (0..self.edges.len() as u32).filter(|&it| self.edge(it).twin == NONE).collect::<Vec<u32>>() {
            let fan: Vec<u32> = self.fan(wall).collect();
            let onward = fan[fan.len() - 1];
            let [before, after] = [wall, onward].map(|it| self.edge(it).to - self.edge(it).from);
            if before.perp_dot(after) < 0.0 || (before.perp_dot(after) == 0.0 && before.dot(after) < 0.0) {
                fan.into_iter().for_each(|it| self.edges[it as usize].corner = self.corners.len() as u32);
                self.corners.push(Corner { walls: [wall, onward] });
            }
        }
    }

    /// The edges that leave the end of a wall, one for each polygon there. The last is the next wall.
    pub(super) fn fan(&self, wall: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self.next(wall)), |&it| {
            Some(self.edge(it).twin).filter(|&it| it != NONE).map(|it| self.next(it))
        })
    }

    pub(super) fn edge(&self, edge: u32) -> &Edge {
        &self.edges[edge as usize]
    }

    pub(super) fn edges_of(&self, polygon: u32) -> &[Edge] {
        let edges = &self.polygons[polygon as usize].edges;
        &self.edges[edges.start as usize..edges.end as usize]
    }

    /// The one after it round its polygon.
    pub(super) fn next(&self, edge: u32) -> u32 {
        let edges = &self.polygons[self.edge(edge).polygon as usize].edges;
        if edge + 1 < edges.end { edge + 1 } else { edges.start }
    }

    pub(super) fn to_cells(&self, point: Vec3) -> DVec2 {
        DVec2::new(point.x.into(), point.z.into()) / self.cell
    }

    pub(super) fn to_world(&self, at: DVec2, height: f32) -> Vec3 {
        Vec3::new((at.x * self.cell) as f32, height, (at.y * self.cell) as f32)
    }
}

/// Which side of a tile an edge lies along, if any.
fn rim([(from, _), (to, _)]: [Point; 2]) -> Option<(bool, i64, i64)> {
    let side = f64::from(TILE_CELLS);
    let axis = (0..2).find(|&it| from[it] == to[it] && from[it] % side == 0.0)?;
    Some((axis == 0, from[axis] as i64, (from.midpoint(to)[1 - axis] / side).floor() as i64))
}
