//! Ray casts, sweeps and overlaps on the CPU.
//!
//! One tree holds the boxes of all instances, and is edited as they move. Terrains and scatters have trees of their own.
//! Every query is a capsule that travels: a ray has no size, and an overlap goes nowhere. Boxes are tested in the mesh's
//! space and triangles in the world's, so any scale is exact.

mod body;
mod bounds;
mod colliders;
#[doc(hidden)]
pub mod contact;
mod copies;
mod filter;
mod hit;
mod layering;

use std::ops::Deref;
use std::sync::Arc;

use body::{Bodies, Body};
use colliders::Registered;
pub use colliders::{Admits, ColliderQueries};
use copies::Beds;
use filter::Lineage;
pub use filter::SpatialFilter;
use glam::{Affine3A, Vec3, Vec3A};
pub use hit::Hit;
pub use layering::Layering;
use legion::Entity;
use obvhs::aabb::Aabb as Bounds;
use obvhs::bvh2::Bvh2;
use rustc_hash::FxHashMap;

use crate::base::{Aabb, BoxCast, bvh};
use crate::ecs::{Layers, NodeId, Scene, SlotReader, UpdatePhase, register_plugin};
use crate::graphics::MeshInstance;
use crate::outdoors::TerrainInstances;

/// The points within `radius` of a line between two ends. With equal ends it is a sphere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    /// In the world.
    pub ends: [Vec3; 2],
    /// In metres.
    pub radius: f32,
}

impl Capsule {
    /// A sphere.
    pub fn sphere(centre: Vec3, radius: f32) -> Self {
        Self { ends: [centre; 2], radius }
    }
}

/// Answers questions about the triangles of the visible meshes, of scattered copies, and of terrains at full detail. Both
/// sides count; alpha and displacement do not. Each query takes the [`Layers`] that it looks at, or a [`SpatialFilter`].
/// That may ask for [colliders](SpatialFilter::colliders) instead.
///
/// A system finds all where it was when its step began, and characters as they were last posed.
///
/// It is kept up to date from the first call of [`Scene::spatial`] on, and is then a resource.
/// An `App` makes that call when it is given a system that reads it.
#[derive(Default)]
pub struct Spatial {
    tree: Bvh2,
    /// By the slots of instances.
    solids: Vec<Option<Solid>>,
    bodies: Bodies,
    terrain_instances: Arc<TerrainInstances>,
    beds: Beds,
    colliders: Registered,
    lineage: Lineage,
    reader: SlotReader,
}

struct Solid {
    entity: Entity,
    node: NodeId,
    layers: Layers,
    placed: Affine3A,
    body: Arc<Body>,
}

impl Spatial {
    /// The first surface along a ray, within `reach`.
    #[doc(alias = "raycast")]
    pub fn ray(&self, start: Vec3, direction: Vec3, reach: f32, filter: impl Into<SpatialFilter>) -> Option<Hit> {
        self.sweep(Capsule::sphere(start, 0.0), direction, reach, filter)
    }

    /// What a shape first touches on its way. What it overlaps already stops it at once, unless it is moving away.
    #[doc(alias("shape cast", "shapecast"))]
    pub fn sweep(&self, shape: Capsule, direction: Vec3, reach: f32, filter: impl Into<SpatialFilter>) -> Option<Hit> {
        self.first_touched(shape, direction, reach, &filter.into())
    }

    /// The entities whose surface a shape touches, each once and with its nearest point. `distance` is how deep that lies.
    pub fn overlaps(&self, shape: Capsule, filter: impl Into<SpatialFilter>) -> Vec<Hit> {
        self.all_touched(shape, &filter.into())
    }

    /// It is not generic, so that a game does not compile it again.
    fn first_touched(&self, shape: Capsule, direction: Vec3, mut reach: f32, filter: &SpatialFilter) -> Option<Hit> {
        let (way, middle, mut first) = (direction.try_normalize()?, shape.ends[0].midpoint(shape.ends[1]), None);
        if filter.wants_colliders {
            return self.colliders.asked(shape)?.sweep(shape, way, reach, &self.admits(filter));
        }
        let ends = shape.ends.map(|it| it - middle);
        self.visit(shape, way, &mut reach, filter, |entity, triangle, reach| {
            if let Some((distance, point, normal)) =
                contact::sweep(ends, shape.radius, way, triangle).filter(|it| it.0 <= *reach)
            {
                (*reach, first) = (distance, Some(Hit { entity, point: middle + point, normal, distance }));
            }
        });
        first
    }

    fn all_touched(&self, shape: Capsule, filter: &SpatialFilter) -> Vec<Hit> {
        let (middle, mut hits, mut places) =
            (shape.ends[0].midpoint(shape.ends[1]), Vec::<Hit>::new(), FxHashMap::default());
        let mut keep_deepest = |hit: Hit| {
            if hit.distance >= 0.0 {
                let place = *places.entry(hit.entity).or_insert(hits.len());
                match hits.get_mut(place) {
                    None => hits.push(hit),
                    Some(known) if hit.distance > known.distance => *known = hit,
                    Some(_) => {}
                }
            }
        };
        if filter.wants_colliders {
            self.colliders
                .asked(shape)
                .iter()
                .for_each(|it| it.overlaps(shape, &self.admits(filter), &mut keep_deepest));
        } else {
            self.visit(shape, Vec3::ZERO, &mut 0.0, filter, |entity, triangle, _| {
                let (gap, point, normal) = contact::nearest(shape.ends.map(|it| it - middle), triangle);
                keep_deepest(Hit { entity, point: middle + point, normal, distance: shape.radius - gap });
            });
        }
        hits
    }

    fn admits(&self, filter: &SpatialFilter) -> impl Fn(Layers, NodeId) -> bool {
        |layers, node| filter.admits(layers, node, &self.lineage)
    }

    /// Calls `meet` with the triangles near the shape's way, relative to its middle. That may shorten the reach.
    fn visit(
        &self,
        shape: Capsule,
        way: Vec3,
        reach: &mut f32,
        filter: &SpatialFilter,
        mut meet: impl FnMut(Entity, [Vec3; 3], &mut f32),
    ) {
        let [a, b] = shape.ends.map(Vec3A::from);
        let cast = BoxCast { start: a.midpoint(b), way: way.into(), half_size: (a - b).abs() * 0.5 + shape.radius };
        if !((cast.start + cast.half_size).is_finite() && shape.radius >= 0.0) {
            return;
        }
        let admits = self.admits(filter);
        self.terrain_instances.walk(&cast, reach, |terrain_instance, reach| {
            if admits(terrain_instance.layers, terrain_instance.node) {
                let placed = cast.relative(&terrain_instance.placed);
                let own = cast.within(&placed);
                let enters = |it: Aabb, reach: f32| own.enters(&Bounds::new(it.min.into(), it.max.into()), reach);
                terrain_instance.heights.read().walk(reach, enters, &mut |triangle, reach| {
                    meet(terrain_instance.entity, triangle.map(|it| placed.transform_point3(it)), reach)
                });
            }
        });
        cast.walk(&self.tree, reach, &mut |slot, reach| {
            let Some(it) = self.solids[slot].as_ref().filter(|it| admits(it.layers, it.node)) else { return };
            it.body.walk(&cast, &cast.relative(&it.placed), reach, &mut |triangle, reach| {
                meet(it.entity, triangle, reach)
            });
        });
        self.beds.walk(&cast, reach, |bed, reach| {
            if admits(bed.site.layers, bed.site.node) {
                bed.walk(&cast, reach, &mut |triangle, reach| meet(bed.site.entity, triangle, reach));
            }
        });
    }

    fn follow(&mut self, scene: &Scene) {
        let changes = scene.feed.of::<MeshInstance>().read_with_moves(&mut self.reader, &scene.hierarchy);
        let mut touched: Vec<usize> = changes.changed_or_moved().1.chain(changes.posed()).collect();
        touched.sort_unstable();
        touched.dedup();
        let edited = self.bodies.take_edited();
        self.colliders.clone_from(scene.features.get());
        self.terrain_instances.clone_from(scene.terrain_instances());
        self.beds.follow((scene.feed.of(), scene.feed.of()), &scene.hierarchy, &mut self.bodies, &edited);
        let (known, slots) = (self.solids.len(), scene.feed.of::<MeshInstance>().slots());
        let outdated = |&slot: &usize| self.solids[slot].as_ref().is_some_and(|it| it.body.is_among(&edited));
        let outdated: Vec<usize> = (0..known).take_while(|_| !edited.is_empty()).filter(outdated).collect();
        self.solids.resize_with(known.max(slots), || None);
        for slot in touched
            .into_iter()
            .filter(|&it| it < known.min(slots))
            .chain(outdated)
            .chain(known.min(slots)..known.max(slots))
        {
            let now = self.solid(scene, slot);
            match (self.solids[slot].is_some(), &now) {
                (true, Some((_, bounds))) => _ = self.tree.move_primitive(*bounds, slot as u32),
                (false, Some((_, bounds))) => _ = self.tree.insert_primitive(*bounds, slot as u32),
                (true, None) => self.tree.remove_primitive(slot as u32),
                (false, None) => {}
            }
            self.solids[slot] = now.map(|it| it.0);
        }
        self.solids.truncate(slots);
    }

    fn solid(&mut self, scene: &Scene, slot: usize) -> Option<(Solid, Bounds)> {
        let (node, hierarchy) = (scene.feed.of::<MeshInstance>().node(slot)?, &scene.hierarchy);
        let (MeshInstance { mesh: handle, .. }, &placed) =
            (scene.feed.of::<MeshInstance>().get(node)?, hierarchy.shown(node)?);
        let (mesh, mut palette) = (handle.read(), Vec::new());
        let (bounds, pose) = match scene.skin_poses().of_node(node) {
            Some(skin_pose) => {
                (skin_pose.apply(&mesh, &mut palette), Some((palette, skin_pose.weights(&mesh).collect())))
            }
            None => (mesh.bounds(), None),
        };
        // One without a place is kept too, at the origin, so that an edit of its mesh is noticed.
        let bounds = bounds.and_then(|it| bvh::usable(it.transformed(&placed)));
        let layers = if bounds.is_some() { hierarchy.layers(node) } else { Layers(0) };
        let solid = Solid { entity: hierarchy.entity(node), node, layers, placed, body: self.bodies.get(handle, pose) };
        Some((solid, bounds.unwrap_or(Bounds::from_point(Vec3A::ZERO))))
    }
}

impl Scene {
    /// Ray casts, sweeps and overlaps, on the world as it is now: this [refreshes](Self::refresh) the scene first.
    pub fn spatial(&mut self) -> impl Deref<Target = Spatial> {
        self.resources.get_or_default::<Spatial>();
        self.refresh();
        self.resources.get_or_default::<Spatial>()
    }
}

crate::impl_debug!(Spatial);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.features.init::<Registered>();
    scene.add_update_step(UpdatePhase::Transformed, |scene| {
        scene.resources.get_mut::<Spatial>().iter_mut().for_each(|it| it.lineage.follow(&scene.hierarchy))
    });
    scene.add_update_step(UpdatePhase::Last, |scene| {
        scene.resources.get_mut::<Spatial>().iter_mut().for_each(|it| it.follow(scene))
    });
}
