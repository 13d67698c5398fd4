//! Answers `Spatial` when it is asked about colliders.

use std::sync::Arc;

use glam::Vec3;
use parking_lot::RwLock;
use rapier3d::parry::query::{self, Ray, ShapeCastOptions};
use rapier3d::parry::shape::{self, Shape};
use rapier3d::prelude::{Collider, ColliderHandle, Pose, QueryFilter};
use scoria_engine::{Aabb, Admits, Capsule, ColliderQueries, Hit, contact};

use crate::facets::facets;
use crate::place::Across;
use crate::space::Space;

pub(crate) struct Queries(pub(crate) Arc<RwLock<Space>>);

impl ColliderQueries for Queries {
    fn sweep(&self, capsule: Capsule, way: Vec3, reach: f32, admits: Admits<'_>) -> Option<Hit> {
        let (space, (pose, shape)) = (self.0.read(), placed(capsule));
        let is_wanted = |handle: ColliderHandle, it: &Collider| {
            space.is_solid(it) && admits(space.owner(handle).layers, space.owner(handle).node)
        };
        let (filter, reach) = (QueryFilter::default().predicate(&is_wanted), reach.min(f32::MAX));
        let (handle, point, normal, distance) = if capsule.radius == 0.0 && capsule.ends[0] == capsule.ends[1] {
            let ray = Ray::new(pose.translation, way.across());
            let (handle, hit) = space.rapier.cast_ray_and_get_normal(&ray, reach, true, filter)?;
            (handle, ray.point_at(hit.time_of_impact), hit.normal, hit.time_of_impact)
        } else {
            let options =
                ShapeCastOptions { stop_at_penetration: false, ..ShapeCastOptions::with_max_time_of_impact(reach) };
            let (handle, hit) = space.rapier.cast_shape(&pose, way.across(), &shape, options, filter)?;
            (handle, hit.witness1, hit.normal1, hit.time_of_impact)
        };
        let normal = normal.across().normalize_or(-way);
        Some(Hit::new(space.owner(handle).entity, point.across(), normal * -normal.dot(way).signum(), distance))
    }

    fn overlaps(&self, capsule: Capsule, admits: Admits<'_>, meet: &mut dyn FnMut(Hit)) {
        let (space, (pose, shape)) = (self.0.read(), placed(capsule));
        let bounds: Aabb = shape.compute_aabb(&pose).across();
        for (handle, collider) in space.solids_in(bounds) {
            let owner = space.owner(handle);
            if !admits(owner.layers, owner.node) {
                continue;
            }
            if !is_hollow(collider.shape()) {
                let touch = query::contact(collider.position(), collider.shape(), &pose, &shape, 0.0).ok().flatten();
                touch
                    .into_iter()
                    .for_each(|it| meet(Hit::new(owner.entity, it.point1.across(), it.normal1.across(), -it.dist)));
                continue;
            }
            facets(collider.shape(), collider.position(), &bounds.across(), &mut |facet| {
                let (gap, point, normal) = contact::nearest(capsule.ends, facet.corners);
                meet(Hit::new(owner.entity, point, normal, capsule.radius - gap));
            });
        }
    }
}

/// Whether it is a surface, with no inside.
pub(crate) fn is_hollow(shape: &dyn Shape) -> bool {
    shape.as_trimesh().is_some() || shape.as_heightfield().is_some()
}

pub(crate) fn placed(Capsule { ends, radius }: Capsule) -> (Pose, shape::Capsule) {
    let middle = ends[0].midpoint(ends[1]);
    (
        Pose::from_translation(middle.across()),
        shape::Capsule::new((ends[0] - middle).across(), (ends[1] - middle).across(), radius),
    )
}
