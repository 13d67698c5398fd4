//! The triangles near a character, and its capsule's casts among them. All is measured from where it began the step, which
//! keeps it exact far from the origin.

use glam::Vec3;
use rapier3d::parry::query;
use rapier3d::prelude::{ColliderHandle, RigidBodyHandle};
use scoria_engine::{Aabb, Capsule, Layers, contact};

use super::CharacterController;
use crate::facets::{Facet, facets};
use crate::place::Across;
use crate::queries::{is_hollow, placed};
use crate::space::Space;

/// The gap that a cast leaves, so that the next slides past the seams of a flat surface.
const HOVER: f32 = 2e-4;
/// A way that closes on a surface by less than this counts as along it.
const GRAZING: f32 = 1e-3;

struct Near {
    facet: Facet,
    /// The places of the foot from which the capsule may touch it.
    bounds: Aabb,
    /// A ball around it.
    middle: Vec3,
    size: f32,
    collider: ColliderHandle,
    body: Option<RigidBodyHandle>,
    /// How deep it may be entered before the character gives way. Bodies rest a little inside what holds them.
    slack: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) distance: f32,
    pub(super) point: Vec3,
    pub(super) normal: Vec3,
    /// That of the flattest triangle there. At an edge it is another than `normal`.
    pub(super) face: Vec3,
    pub(super) collider: ColliderHandle,
}

pub(super) struct Surroundings {
    near: Vec<Near>,
    /// The ways out of the solids that it began inside.
    escapes: Vec<Vec3>,
    ends: [Vec3; 2],
    radius: f32,
    /// A body that casts pass through.
    pub(super) ignored: Option<RigidBodyHandle>,
}

impl Surroundings {
    /// `reach` holds every place that the foot may come to.
    pub(super) fn new(
        space: &Space,
        (own, layers): (RigidBodyHandle, Layers),
        character: &CharacterController,
        origin: Vec3,
        reach: Aabb,
    ) -> Self {
        let (ends, radius) = (character.ends(), character.radius);
        let local = Aabb { min: reach.min + ends[0] - radius, max: reach.max + ends[1] + radius };
        let (mut near, mut escapes) = (Vec::new(), Vec::new());
        let mut solids: Vec<_> = space.solids_in(Aabb { min: local.min + origin, max: local.max + origin }).collect();
        solids.sort_unstable_by_key(|it| it.0.into_raw_parts());
        for (handle, collider) in solids {
            let (owner, body) = (space.owner(handle), collider.parent());
            let collides = owner.layers.0 & character.collides_with.0 != 0
                && collider.collision_groups().filter.bits() & layers.0 != 0;
            if !collides || body == Some(own) || (owner.is_in_crowd && character.is_in_crowd) {
                continue;
            }
            let slack = if body.is_some_and(|it| space.rapier.bodies[it].is_dynamic()) {
                0.03
            } else {
                1e-3 + 2e-7 * origin.length()
            };
            let pose = collider.position().append_translation(-origin.across());
            let inside = [ends[0], ends[1]]
                .into_iter()
                .any(|it| !is_hollow(collider.shape()) && collider.shape().contains_point(&pose, it.across()));
            if inside {
                let (at, capsule) = placed(Capsule { ends, radius });
                let touch = query::contact(&pose, collider.shape(), &at, &capsule, 0.0).ok().flatten();
                escapes.extend(touch.map(|it| it.normal1.across() * -it.dist).filter(|it| it.is_finite()));
                continue;
            }
            facets(&**space.surface(handle), &pose, &local.across(), &mut |facet| {
                let ([a, b, c], margin) = (facet.corners, radius + facet.rounding + 1e-3);
                let bounds = Aabb { min: a.min(b).min(c) - ends[1] - margin, max: a.max(b).max(c) - ends[0] + margin };
                let middle = a.min(b).min(c).midpoint(a.max(b).max(c));
                near.push(Near {
                    facet,
                    bounds,
                    middle,
                    size: middle.distance(a.min(b).min(c)) + facet.rounding + 1e-3,
                    collider: handle,
                    body,
                    slack,
                });
            });
        }
        Self { near, escapes, ends, radius, ignored: None }
    }

    fn along(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = &Near> {
        let (low, high) = (from.min(to), from.max(to));
        let is_near = move |it: &&Near| it.bounds.min.cmple(high).all() && it.bounds.max.cmpge(low).all();
        self.near.iter().filter(is_near).filter(|it| self.ignored.is_none() || it.body != self.ignored)
    }

    /// The first thing that it closes on. What it already touches does not hold it back from leaving.
    pub(super) fn cast(&self, from: Vec3, way: Vec3, reach: f32) -> Option<Touch> {
        let (ends, mut first) = (self.ends.map(|it| it + from), None::<Touch>);
        for Near { facet, collider, middle, size, .. } in self.along(from, from + way * reach) {
            // Most are too far from the capsule's way, or lie past what it has met.
            let reach = first.map_or(reach, |it| reach.min(it.distance + 1e-4));
            let nearest =
                middle.clamp(ends[0] + (way * reach).min(Vec3::ZERO), ends[1] + (way * reach).max(Vec3::ZERO));
            if nearest.distance(*middle) > self.radius + size {
                continue;
            }
            let met = contact::sweep(ends, self.radius + facet.rounding, way, facet.corners);
            let Some((distance, point, normal)) = met.filter(|it| it.0 <= reach && it.2.dot(way) < -GRAZING) else {
                continue;
            };
            let [a, b, c] = facet.corners;
            let face = (b - a).cross(c - a).try_normalize().map_or(normal, |it| it * it.y.signum());
            // A face whose underside is touched is no ground.
            let face = if face.dot(normal) > 0.0 { face } else { normal };
            let touch = Touch { distance, point: point + normal * facet.rounding, normal, face, collider: *collider };
            first = Some(match first {
                Some(other)
                    if (other.distance - distance).abs() < 1e-4 && other.point.distance_squared(touch.point) < 1e-5 =>
                {
                    Touch {
                        distance: distance.min(other.distance),
                        ..if other.face.y >= face.y { other } else { touch }
                    }
                }
                Some(other) if other.distance <= distance => other,
                _ => touch,
            });
        }
        first.map(|it| Touch { distance: (it.distance + HOVER / it.normal.dot(way).min(-0.05)).max(0.0), ..it })
    }

    /// Whether anything lies within `depth` under a point.
    pub(super) fn has_floor(&self, point: Vec3, depth: f32) -> bool {
        let is_hit = |it: &Near| {
            contact::sweep([point; 2], it.facet.rounding, Vec3::NEG_Y, it.facet.corners).is_some_and(|it| it.0 <= depth)
        };
        self.along(point, point - Vec3::Y * depth).any(is_hit)
    }

    /// The ways out of solids, once; and then the way out of the triangle that it is deepest in.
    pub(super) fn way_out(&mut self, from: Vec3) -> Option<Vec3> {
        if let Some(escape) = self.escapes.pop() {
            return Some(escape);
        }
        let ends = self.ends.map(|it| it + from);
        let is_near = |it: &&Near| it.middle.clamp(ends[0], ends[1]).distance(it.middle) <= self.radius + it.size;
        let entered = self.along(from, from).filter(is_near).filter_map(|Near { facet, slack, .. }| {
            let (gap, _, normal) = contact::nearest(ends, facet.corners);
            let depth = self.radius + facet.rounding - gap;
            (depth > *slack).then_some(normal * (depth + HOVER))
        });
        entered.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
    }

    /// How far it may have to go to leave the solids that it is in.
    pub(super) fn escape_distance(&self) -> f32 {
        self.escapes.iter().map(|it| it.length()).sum()
    }
}
