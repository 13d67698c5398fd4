//! Ray casts, sweeps and overlaps on the host.
//!
//! One tree holds the boxes of all instances, and is edited as they move. Each mesh gets a tree of its own when a query
//! first reaches it, and a posed one is skinned then. Every query is a capsule that travels: a ray has no size, and an
//! overlap goes nowhere. Boxes are tested in the mesh's space and triangles in the world's, so any scale is exact.

mod contact;

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use legion::Entity;
use obvhs::aabb::Aabb as Bounds;
use obvhs::bvh2::Bvh2;
use rustc_hash::FxHashMap;

use super::footing::Footing;
use crate::{Aabb, Feed, Handle, Hit, Layers, Mesh, MeshInstance, Postures, Topology, Watcher};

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

/// Answers questions about the triangles of the visible meshes, as they were posed in the last update, and of terrains
/// at full detail. Both sides count; alpha, displacement and scattered copies do not. Each query takes the layers that it looks at.
///
/// It is kept up to date from the first call of [`Scene::spatial`](crate::Scene::spatial) on, and is then a resource.
/// An `App` makes that call when it is given a system that reads it.
#[derive(Default)]
pub struct Spatial {
    tree: Bvh2,
    /// By the slots of instances.
    solids: Vec<Option<Solid>>,
    /// By the ids of meshes.
    rigid: FxHashMap<u64, Weak<Body>>,
    watcher: Watcher,
    pub(crate) footings: Vec<Footing>,
}

struct Solid {
    entity: Entity,
    layers: Layers,
    placed: Affine3A,
    body: Arc<Body>,
}

struct Body {
    mesh: Handle<Mesh>,
    pose: Option<Stance>,
    /// A posed one has no tree, as it lasts for one frame.
    built: OnceLock<(Vec<[Vec3; 3]>, Option<Bvh2>)>,
}

/// Joints and morph weights.
type Stance = (Vec<Affine3A>, Vec<(usize, f32)>);

/// A box that travels.
struct Probe {
    start: Vec3A,
    way: Vec3A,
    half_size: Vec3A,
}

impl Spatial {
    /// The first surface along a ray, within `reach`.
    pub fn ray(&self, start: Vec3, direction: Vec3, reach: f32, layers: Layers) -> Option<Hit> {
        self.sweep(Capsule::sphere(start, 0.0), direction, reach, layers)
    }

    /// What a shape first touches on its way. What it overlaps already stops it at once, unless it is moving away.
    pub fn sweep(&self, shape: Capsule, direction: Vec3, mut reach: f32, layers: Layers) -> Option<Hit> {
        let (way, middle, mut first) = (direction.try_normalize()?, shape.ends[0].midpoint(shape.ends[1]), None);
        let ends = shape.ends.map(|it| it - middle);
        self.visit(shape, way, &mut reach, layers, |entity, triangle, reach| {
            if let Some((distance, point, normal)) =
                contact::sweep(ends, shape.radius, way, triangle).filter(|it| it.0 <= *reach)
            {
                (*reach, first) = (distance, Some(Hit { entity, point: middle + point, normal, distance }));
            }
        });
        first
    }

    /// The entities whose surface a shape touches, each once and with its nearest point. `distance` is how deep that lies.
    pub fn overlaps(&self, shape: Capsule, layers: Layers) -> Vec<Hit> {
        let (middle, mut hits) = (shape.ends[0].midpoint(shape.ends[1]), Vec::<Hit>::new());
        self.visit(shape, Vec3::ZERO, &mut 0.0, layers, |entity, triangle, _| {
            let (gap, point, normal) = contact::nearest(shape.ends.map(|it| it - middle), triangle);
            let hit = Hit { entity, point: middle + point, normal, distance: shape.radius - gap };
            match hits.last_mut().filter(|it| it.entity == entity) {
                Some(known) if hit.distance > known.distance => *known = hit,
                None if hit.distance >= 0.0 => hits.push(hit),
                _ => {}
            }
        });
        hits
    }

    /// Calls `meet` with the triangles near the shape's way, relative to its middle. That may shorten the reach.
    fn visit(
        &self,
        shape: Capsule,
        way: Vec3,
        reach: &mut f32,
        layers: Layers,
        mut meet: impl FnMut(Entity, [Vec3; 3], &mut f32),
    ) {
        let [a, b] = shape.ends.map(Vec3A::from);
        let probe = Probe { start: a.midpoint(b), way: way.into(), half_size: (a - b).abs() * 0.5 + shape.radius };
        if !((probe.start + probe.half_size).is_finite() && shape.radius >= 0.0) {
            return;
        }
        for Footing { entity, heights, placed, .. } in self.footings.iter().filter(|it| it.layers.0 & layers.0 != 0) {
            let placed = Affine3A { translation: placed.translation - probe.start, ..*placed };
            let own = probe.within(&placed);
            let enters = |it: Aabb, reach: f32| own.enters(&Bounds::new(it.min.into(), it.max.into()), reach);
            heights.read().walk(reach, enters, &mut |triangle, reach| {
                meet(*entity, triangle.map(|it| placed.transform_point3(it)), reach)
            });
        }
        probe.walk(&self.tree, reach, &mut |slot, reach| {
            let Some(solid) = self.solids[slot].as_ref().filter(|it| it.layers.0 & layers.0 != 0) else { return };
            let placed = Affine3A { translation: solid.placed.translation - probe.start, ..solid.placed };
            let (own, (triangles, tree)) = (probe.within(&placed), solid.body.built());
            let mut each = |index: usize, reach: &mut f32| {
                if own.enters(&Bounds::from_points(&triangles[index].map(Vec3A::from)), *reach).is_some() {
                    meet(solid.entity, triangles[index].map(|it| placed.transform_point3(it)), reach);
                }
            };
            match tree {
                Some(tree) => own.walk(tree, reach, &mut each),
                None => (0..triangles.len()).for_each(|index| each(index, reach)),
            }
        });
    }

    /// `touched` are the slots that were changed, moved or posed.
    pub(crate) fn follow(
        &mut self,
        instances: &Feed<'_, MeshInstance>,
        postures: Postures<'_>,
        touched: impl Iterator<Item = usize>,
    ) {
        let edited: Vec<u64> = self.watcher.take();
        edited.iter().for_each(|id| _ = self.rigid.remove(id));
        let (known, slots) = (self.solids.len(), instances.slots());
        let outdated = |&slot: &usize| {
            self.solids[slot].as_ref().is_some_and(|it| edited.binary_search(&it.body.mesh.id()).is_ok())
        };
        let outdated: Vec<usize> = (0..known).take_while(|_| !edited.is_empty()).filter(outdated).collect();
        self.solids.resize_with(known.max(slots), || None);
        for slot in
            touched.filter(|&it| it < known.min(slots)).chain(outdated).chain(known.min(slots)..known.max(slots))
        {
            let now = (slot < slots).then(|| self.solid(instances, postures, slot)).flatten();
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

    fn solid(
        &mut self,
        instances: &Feed<'_, MeshInstance>,
        postures: Postures<'_>,
        slot: usize,
    ) -> Option<(Solid, Bounds)> {
        let ((MeshInstance { mesh: handle, .. }, &placed, layers), entity) =
            (instances.get(slot)?, instances.entity(slot)?);
        let (mesh, mut palette) = (handle.read(), Vec::new());
        let body = |pose: Option<Stance>| Arc::new(Body { mesh: handle.clone(), pose, built: OnceLock::new() });
        let shared = self.rigid.entry(handle.id()).or_insert_with(|| {
            self.watcher.watch(handle);
            Weak::new()
        });
        let (bounds, body) = match postures.get(slot) {
            Some(posture) => {
                (posture.apply(&mesh, &mut palette), body(Some((palette, posture.weights(&mesh).collect()))))
            }
            None => {
                let body = shared.upgrade().unwrap_or_else(|| body(None));
                *shared = Arc::downgrade(&body);
                (mesh.bounds(), body)
            }
        };
        // One without a place is kept too, at the origin, so that an edit of its mesh is noticed.
        let bounds = bounds
            .map(|it| it.transformed(&placed))
            .filter(|it| (it.min.abs() + it.max.abs()).cmplt(Vec3::splat(1e15)).all());
        let layers = if bounds.is_some() { layers } else { Layers(0) };
        let bounds = bounds.map_or(Bounds::from_point(Vec3A::ZERO), |it| Bounds::new(it.min.into(), it.max.into()));
        Some((Solid { entity, layers, placed, body }, bounds))
    }
}

impl Body {
    fn built(&self) -> &(Vec<[Vec3; 3]>, Option<Bvh2>) {
        self.built.get_or_init(|| {
            let mesh = self.mesh.read();
            let posed = self.pose.as_ref().map(|(palette, weights)| mesh.posed(palette, weights));
            let positions = posed.as_deref().unwrap_or(mesh.positions());
            let indices = if mesh.topology() == Topology::Triangles { mesh.indices() } else { &[] };
            let triangles =
                indices.as_chunks().0.iter().map(|it: &[u32; 3]| it.map(|vertex| positions[vertex as usize]));
            let triangles: Vec<[Vec3; 3]> =
                triangles.filter(|it| it.iter().all(|it| it.abs().cmplt(Vec3::splat(1e15)).all())).collect();
            let tree = (posed.is_none() && !triangles.is_empty()).then(|| {
                let boxes: Vec<Bounds> = triangles.iter().map(|it| Bounds::from_points(&it.map(Vec3A::from))).collect();
                obvhs::bvh2::builder::build_bvh2(&boxes, obvhs::BvhBuildParams::fast_build(), &mut Duration::default())
            });
            (triangles, tree)
        })
    }
}

impl Probe {
    /// In the space of a mesh that is `placed` relative to its start. In one that is squashed flat it is everywhere.
    fn within(&self, placed: &Affine3A) -> Self {
        let inverse = placed.inverse();
        match inverse.is_finite() {
            true => Self {
                start: inverse.translation,
                way: inverse.matrix3 * self.way,
                half_size: Mat3A::abs(&inverse.matrix3) * self.half_size,
            },
            false => Self { start: Vec3A::ZERO, way: Vec3A::ZERO, half_size: Vec3A::INFINITY },
        }
    }

    /// How far it has gone when it first touches a box. The margin covers rounding.
    fn enters(&self, bounds: &Bounds, reach: f32) -> Option<f32> {
        let margin = self.half_size + 1e-6 * (bounds.min.abs() + bounds.max.abs() + self.start.abs()) + 1e-20;
        let [low, high] = [bounds.min - margin, bounds.max + margin].map(|it| (it - self.start) / self.way);
        let near = low.min(high).max_element().max(0.0);
        (near <= low.max(high).min_element().min(reach) && near.is_finite()).then_some(near)
    }

    /// Nearer boxes first.
    fn walk(&self, tree: &Bvh2, reach: &mut f32, leaf: &mut impl FnMut(usize, &mut f32)) {
        let enter = |index: u32, reach: f32| Some((self.enters(tree.nodes.get(index as usize)?.aabb(), reach)?, index));
        let mut open: Vec<(f32, u32)> = enter(0, *reach).into_iter().collect();
        while let Some((distance, index)) = open.pop() {
            let node = &tree.nodes[index as usize];
            if distance > *reach {
                continue;
            }
            let own = tree.primitive_indices.iter().skip(node.first_index as usize).take(node.prim_count as usize);
            own.for_each(|&it| leaf(it as usize, reach));
            if !node.is_leaf() {
                let [left, right] = [0, 1].map(|side| enter(node.first_index + side, *reach));
                open.extend(if left < right { [right, left] } else { [left, right] }.into_iter().flatten());
            }
        }
    }
}
