//! Where the terrains lie, and keeping entities on them.

use glam::{Affine3A, Quat, Vec3, Vec3Swizzles};
use legion::Entity;

use super::Scene;
use crate::{Handle, HeightMap, Layers, Transform};

/// How deep grounded entities may be nested, and still all settle in one update.
pub(super) const ROUNDS: usize = 8;

/// A visible terrain.
#[derive(Clone, PartialEq)]
pub(crate) struct Footing {
    pub(crate) entity: Entity,
    pub(crate) layers: Layers,
    pub(crate) heights: Handle<HeightMap>,
    /// From its grid to the world.
    pub(crate) placed: Affine3A,
    revision: u64,
}

impl Footing {
    /// The point of the ground that lies along its own up from a point, and the normal there.
    fn under(&self, point: Vec3) -> Option<(Vec3, Vec3)> {
        let inverse = self.placed.inverse();
        let at = inverse.transform_point3(point);
        let (height, slope) = self.heights.read().surface(at.xz())?;
        let normal = (inverse.matrix3.transpose() * Vec3::new(-slope.x, 1.0, -slope.y)).try_normalize()?;
        Some((point + Vec3::from(self.placed.y_axis) * (height - at.y), normal))
    }
}

impl Scene {
    /// Follows the terrains, and puts on them what has moved or may have lost its ground. False if that changed nothing.
    pub(super) fn ground(&mut self) -> bool {
        let now = self.terrains.shown(&self.hierarchy).map(|(entity, terrain, &world, layers)| {
            let (placed, heights) = (world * terrain.grid(terrain.heights.read().size()), terrain.heights.clone());
            Footing { entity, layers, placed, revision: heights.revision(), heights }
        });
        let now: Vec<Footing> = now.collect();
        if now != self.footings {
            self.footings = now;
            self.grounded.mark_all();
        }
        self.grounded.follow(&self.hierarchy);
        let (feed, mut any) = (self.grounded.feed(&self.hierarchy), false);
        for slot in feed.changed_or_moved().1 {
            let Some((entity, grounded)) = feed.entity(slot).zip(feed.value(slot)) else { continue };
            let (world, here) = (feed.transform(slot), Vec3::from(feed.transform(slot).translation));
            let is_carried = |it: Entity| it == entity || self.hierarchy.ancestors(it).any(|it| it == entity);
            let grounds = self.footings.iter().filter(|it| !is_carried(it.entity)).filter_map(|it| it.under(here));
            let Some((point, normal)) = grounds.max_by(|a, b| a.0.y.total_cmp(&b.0.y)) else { continue };
            let way = Vec3::Y * (point.y + grounded.offset - here.y);
            let up = Vec3::from(world.y_axis).normalize_or(Vec3::Y);
            let wanted =
                if grounded.lean > 0.0 { Vec3::Y.lerp(normal, grounded.lean.min(1.0)).normalize() } else { up };
            // Rounding must not move it for ever, or its shadow would never be cached.
            if way.y.abs() <= 1e-5 + 1e-6 * here.y.abs() && up.distance(wanted) < 2e-3 {
                continue;
            }
            let parent = self.hierarchy.ancestors(entity).next().and_then(|it| self.hierarchy.world_transform(it));
            let (inward, Some(mut entry)) = (parent.unwrap_or_default().matrix3.inverse(), self.world.entry(entity))
            else {
                continue;
            };
            let mut own: Transform = entry.get_component().copied().unwrap_or_default();
            let [up, wanted] = [up, wanted].map(|it| (inward * it).normalize_or(Vec3::Y));
            own.translation += inward * way;
            if grounded.lean > 0.0 {
                own.rotation = (Quat::from_rotation_arc(up, wanted) * own.rotation).normalize();
            }
            if own.translation.is_finite() {
                entry.add_component(own);
                any = true;
            }
        }
        self.grounded.clear_marks();
        any
    }
}
