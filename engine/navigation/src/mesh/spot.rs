//! Places on the mesh: finding them, their heights, and moving between them in straight lines.

use glam::{DVec2, IVec2, Vec2, Vec3};

use super::graph::{Edge, Graph, NONE};
use super::tile::TILE_CELLS;

/// The cells by which a spot keeps inside its polygon.
const INSET: f64 = 1e-4;

/// A place within a polygon, and never on its outline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Spot {
    pub(super) polygon: u32,
    pub(super) at: DVec2,
}

impl Graph {
    pub(crate) fn point(&self, spot: Spot) -> Vec3 {
        self.to_world(spot.at, self.height(spot.polygon, spot.at))
    }

    pub(super) fn height(&self, polygon: u32, at: DVec2) -> f32 {
        let polygon = &self.polygons[polygon as usize];
        let ([low, high], tile) = (polygon.bounds.1, &self.tiles[polygon.tile as usize].0);
        let local = (at - IVec2::from(tile.at).as_dvec2() * f64::from(TILE_CELLS)).as_vec2();
        let triangles = tile.triangles.0[polygon.triangles.start as usize..polygon.triangles.end as usize]
            .iter()
            .filter(|_| high - low > 1e-4);
        let weighed = triangles.filter_map(|corners| {
            let [a, b, c] = corners.map(|it| Vec2::new(it[0], it[2]) - local);
            let weights = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
            let weights = weights / Some(weights.element_sum()).filter(|it| it.abs() > 1e-3)?;
            let inside = weights.max(Vec3::ZERO);
            Some((weights.min_element(), inside.dot(corners.map(|it| it[1]).into()) / inside.element_sum()))
        });
        weighed.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(low.midpoint(high), |it| it.1)
    }

    /// The nearest in a polygon, seen from above.
    pub(super) fn within(&self, polygon: u32, at: DVec2) -> Spot {
        let edges = self.edges_of(polygon);
        if edges.iter().all(|it| (it.to - it.from).perp_dot(at - it.from) > 1e-7) {
            return Spot { polygon, at };
        }
        let nearest = edges
            .iter()
            .map(|it| nearest_on(it, at))
            .min_by(|a, b| a.distance_squared(at).total_cmp(&b.distance_squared(at)));
        let middle = edges.iter().map(|it| it.from).sum::<DVec2>() / edges.len() as f64;
        Spot { polygon, at: nearest.unwrap_or(middle).move_towards(middle, INSET) }
    }

    /// The nearest within `reach` metres, on the islands that are admitted.
    pub(crate) fn locate(&self, point: Vec3, reach: f32, admits: impl Fn(u32) -> bool) -> Option<Spot> {
        let (at, side) = (Some(self.to_cells(point)).filter(|_| point.is_finite())?, f64::from(TILE_CELLS));
        let (mut best, mut least, own) = (None, f64::from(reach), (at / side).floor().as_ivec2());
        let mut search = |tile: usize, least: &mut f64| {
            let (tile, polygons) = &self.tiles[tile];
            let corner = IVec2::from(tile.at).as_dvec2() * side;
            for index in polygons
                .clone()
                .take_while(|_| at.clamp(corner, corner + side).distance(at) * self.cell <= f64::from(reach))
            {
                let polygon = &self.polygons[index as usize];
                let ([low, high], [bottom, top]) = polygon.bounds;
                let apart =
                    |place: DVec2, height: f32| ((place - at) * self.cell).extend((height - point.y).into()).length();
                if apart(at.clamp(low, high), point.y.clamp(bottom, top)) <= *least && admits(polygon.island) {
                    let spot = self.within(index, at);
                    let distance = apart(spot.at, self.height(index, spot.at));
                    (distance <= *least).then(|| (best, *least) = (Some(spot), distance));
                }
            }
        };
        let around = [4, 1, 3, 5, 7, 0, 2, 6, 8].map(|it| own.saturating_add(IVec2::new(it % 3 - 1, it / 3 - 1)));
        around.iter().filter_map(|it| self.tile_at.get(it)).for_each(|&it| search(it, &mut least));
        if least > side * self.cell {
            (0..self.tiles.len()).for_each(|it| search(it, &mut least));
        }
        best
    }

    /// Goes straight toward a place. It gives where it ends, and the wall that stopped it. `cross` is told of each polygon
    /// that it enters.
    pub(super) fn trace(&self, from: Spot, to: DVec2, mut cross: impl FnMut(Spot)) -> (Spot, Option<&Edge>) {
        let (way, mut polygon) = (to - from.at, from.polygon);
        for _ in 0..self.polygons.len() {
            let is_exit = |it: &&Edge| way.perp_dot(it.from - from.at) <= 0.0 && way.perp_dot(it.to - from.at) > 0.0;
            let exit = self.edges_of(polygon).iter().find(is_exit);
            let share = |it: &Edge| (it.to - it.from).perp_dot(it.from - from.at) / (it.to - it.from).perp_dot(way);
            let Some((exit, share)) = exit.map(|it| (it, share(it))).filter(|it| it.1 < 1.0) else { break };
            if exit.twin == NONE {
                return (self.within(polygon, from.at + way * share), Some(exit));
            }
            polygon = self.edge(exit.twin).polygon;
            cross(Spot { polygon, at: from.at + way * share });
        }
        (self.within(polygon, to), None)
    }

    /// Goes toward a point, seen from above, and along the walls that it meets.
    pub(crate) fn slide(&self, mut spot: Spot, toward: Vec3) -> Spot {
        let mut goal = self.to_cells(toward);
        for _ in 0..3 {
            let (reached, wall) = self.trace(spot, goal, |_| {});
            spot = reached;
            let Some(wall) = wall else { break };
            goal = spot.at + (goal - spot.at).project_onto(wall.to - wall.from);
        }
        spot
    }

    /// Whether a straight walk leads to a point, and not under or over it.
    pub(crate) fn sees(&self, from: Spot, point: Vec3) -> bool {
        let end = self.trace(from, self.to_cells(point), |_| {}).0;
        end.at.distance(self.to_cells(point)) < 0.25 && (self.point(end).y - point.y).abs() < self.surface.height / 2.0
    }
}

fn nearest_on(edge: &Edge, at: DVec2) -> DVec2 {
    edge.from.lerp(
        edge.to,
        ((at - edge.from).dot(edge.to - edge.from) / edge.from.distance_squared(edge.to)).clamp(0.0, 1.0),
    )
}
