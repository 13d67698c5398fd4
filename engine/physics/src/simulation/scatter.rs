//! Scattered copies. A forest has millions, so only the patches of it near something that moves have colliders.

use std::sync::Arc;

use glam::{Affine3A, IVec2, Mat3, UVec2, Vec2, Vec3, Vec3Swizzles};
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{ColliderHandle, Pose, QueryFilter, RigidBodyHandle};
use rustc_hash::FxHashMap;
use scoria_engine::legion::Entity;
use scoria_engine::{Aabb, Area, Cells, Handle, Layers, Mesh, Scatter, Scene, Terrain};

use super::bodies::Bodies;
use super::colliders::Recipe;
use super::faults::Faults;
use super::shapes::{self, Form, MeshShape, MeshShapes};
use crate::components::Collider;
use crate::facets::Geometry;
use crate::level::Solid;
use crate::place::{Across, Place, Stretch};
use crate::space::{Owner, Space};

/// About the metres along a patch's side.
const PATCH: f32 = 8.0;
/// The metres around a body in which copies are solid, besides its way in two steps.
const MARGIN: f32 = 4.0;
/// The steps between looks at which patches nothing is near.
const SWEEP: u64 = 120;
/// Copies whose sizes differ by less than this share a shape.
const SIZE_RATIO: f32 = 1.02;

/// What the copies follow from, with the revisions of the subject and the density map.
#[derive(Clone, PartialEq)]
struct Source {
    scatter: Scatter,
    terrain: Terrain,
    placed: Affine3A,
    revisions: [u64; 2],
}

struct Bed {
    source: Source,
    heights: u64,
    cells: Cells,
    /// The subject's meshes, if the collider is made of them.
    parts: Vec<(Handle<Mesh>, Affine3A)>,
    /// The furthest that a copy's shapes reach from its origin, in the terrain's space.
    radius: f32,
    /// By the logarithm of their size.
    sizes: FxHashMap<i32, Vec<(Geometry, Pose)>>,
    mesh_shapes: (MeshShapes, Vec<Arc<MeshShape>>),
    patches: FxHashMap<UVec2, Patch>,
}

struct Patch {
    colliders: Vec<ColliderHandle>,
    /// The last step in which something moved near it.
    used: u64,
}

struct Field {
    collider: Collider,
    owner: Owner,
    /// None while it has no terrain, or cannot be made.
    bed: Option<Bed>,
    failed: Option<Source>,
}

#[derive(Default)]
pub(crate) struct Scatters {
    fields: Vec<Field>,
    step: u64,
}

impl Scatters {
    /// Whether the entity is one.
    pub(super) fn set(&mut self, entity: Entity, found: Option<Recipe>, scene: &Scene, space: &mut Space) -> bool {
        let wanted = found.filter(|_| scene.get::<Scatter>(entity).is_some());
        let wanted = wanted.map(|it| (it.collider, Owner { body: None, is_copy: true, ..it.owner }));
        if let Some(index) = self.fields.iter().position(|it| it.owner.entity == entity) {
            if wanted == Some((self.fields[index].collider, self.fields[index].owner)) {
                return true;
            }
            self.fields.remove(index).bed.into_iter().for_each(|it| it.clear(space));
        }
        self.fields.extend(wanted.map(|(collider, owner)| Field { collider, owner, bed: None, failed: None }));
        wanted.is_some()
    }

    pub(super) fn follow_edits(&mut self, scene: &Scene, space: &mut Space, faults: &mut Faults) {
        for field in &mut self.fields {
            let source = source(scene, field.owner.entity);
            let is_current =
                field.bed.as_mut().is_some_and(|it| Some(&it.source) == source.as_ref() && it.follow_sculpting(space));
            if !is_current && (source.is_none() || source != field.failed) {
                field.bed.take().into_iter().for_each(|it| it.clear(space));
                let Some(source) = source else { continue };
                field.bed =
                    faults.note(scene, (field.owner.entity, "Collider"), Bed::new(source.clone(), &field.collider));
                field.bed.iter().for_each(|it| space.note_area(it.bounds(Area::whole(it.cells.size))));
                field.failed = field.bed.is_none().then_some(source);
            }
        }
    }

    pub(super) fn follow_movers(&mut self, space: &mut Space, bodies: &Bodies, seconds: f32) {
        if self.fields.is_empty() {
            return;
        }
        self.step += 1;
        let reach = |handle: RigidBodyHandle| -> Option<Aabb> {
            let body = &space.rapier.bodies[handle];
            let bounds = body
                .colliders()
                .iter()
                .map(|&it| space.rapier.colliders[it].compute_aabb())
                .reduce(|a, b| a.merged(&b))?;
            (!body.is_fixed())
                .then(|| bounds.loosened(MARGIN + (body.linvel().length() * 2.0 * seconds).min(50.0)).across())
        };
        let movers: Vec<Aabb> = bodies.movers().filter_map(|it| reach(it.handle)).collect();
        for Field { collider, owner, bed, .. } in &mut self.fields {
            let Some(bed) = bed else { continue };
            for &bounds in &movers {
                let (near, side) = (bed.cells_near(bounds), bed.side());
                let patches = Area { min: near.min / side, max: (near.max + side - 1) / side };
                for at in patches.points().filter(|_| near.size().min_element() > 0) {
                    if !bed.patches.contains_key(&at) {
                        let solids = bed.solids(bed.cells_of(at), collider);
                        let colliders: Vec<ColliderHandle> =
                            solids.into_iter().map(|it| space.add(it.geometry, it.pose, collider, *owner)).collect();
                        colliders.iter().for_each(|&it| space.publish(it));
                        bed.patches.insert(at, Patch { colliders, used: 0 });
                    }
                    bed.patches.entry(at).and_modify(|it| it.used = self.step);
                }
            }
            if self.step.is_multiple_of(SWEEP) {
                // A sleeper that leans on a copy would wake if that went.
                let is_touched = |space: &Space, it: ColliderHandle| {
                    let mut near = space.rapier.intersect_aabb_conservative(
                        space.rapier.colliders[it].compute_aabb(),
                        QueryFilter::exclude_fixed(),
                    );
                    near.next().is_some()
                };
                let is_unused =
                    |it: &Patch| it.used + SWEEP <= self.step && !it.colliders.iter().any(|&it| is_touched(space, it));
                let unused: Vec<(UVec2, Patch)> = bed.patches.extract_if(|_, it| is_unused(it)).collect();
                unused.into_iter().flat_map(|it| it.1.colliders).for_each(|it| space.remove(it));
            }
        }
    }

    /// Those of every copy that may lie within some bounds.
    pub(crate) fn solids(&mut self, within: Aabb, layers: Layers) -> Vec<Solid> {
        let fields = self.fields.iter_mut().filter(|it| !it.collider.is_sensor && it.owner.layers.0 & layers.0 != 0);
        fields
            .filter_map(|Field { collider, bed, .. }| {
                bed.as_mut().map(|bed| bed.solids(bed.cells_near(within), collider))
            })
            .flatten()
            .collect()
    }
}

fn source(scene: &Scene, entity: Entity) -> Option<Source> {
    let scatter = scene.get::<Scatter>(entity)?.clone();
    let (terrain, placed) =
        (scene.get::<Terrain>(scatter.terrain)?.clone(), scene.hierarchy().world_transform(scatter.terrain)?);
    let revisions = [scatter.subject.revision(), scatter.density_map.as_ref().map_or(0, Handle::revision)];
    Some(Source { scatter, terrain, placed, revisions })
}

impl Bed {
    fn new(source: Source, collider: &Collider) -> Result<Self, String> {
        let Source { scatter, terrain, placed, .. } = &source;
        Place::new(placed)?;
        let map = terrain.heights.snapshot();
        let cells = Cells::new(scatter, terrain, &map).map_err(|why| why.to_string())?;
        let (parts, extent): (Vec<(Handle<Mesh>, Affine3A)>, Option<Aabb>) = if collider.shape.is_of_meshes() {
            let parts: Vec<(Handle<Mesh>, Affine3A)> =
                scatter.subject.parts().into_iter().map(|it| (it.0.mesh, it.1)).collect();
            let extent =
                parts.iter().filter_map(|it| Some(it.0.read().bounds()?.transformed(&it.1))).reduce(Aabb::union);
            (parts, extent)
        } else {
            let (Geometry { shape, .. }, offset) = shapes::simple(collider, Stretch::new(&Mat3::IDENTITY))?;
            (Vec::new(), Some(shape.compute_aabb(&offset).across()))
        };
        let radius = extent.map_or(0.0, |it| it.min.abs().max(it.max.abs()).length())
            * scatter.scales[0].abs().max(scatter.scales[1].abs());
        let (sizes, mesh_shapes, patches) = Default::default();
        Ok(Self { heights: map.edits().state(), source, cells, parts, radius, sizes, mesh_shapes, patches })
    }

    fn clear(self, space: &mut Space) {
        space.note_area(self.bounds(Area::whole(self.cells.size)));
        self.patches.into_values().flat_map(|it| it.colliders).for_each(|it| space.remove(it));
    }

    /// Drops the patches on ground that has changed. False if all of it has.
    fn follow_sculpting(&mut self, space: &mut Space) -> bool {
        let map = self.source.terrain.heights.snapshot();
        let Some(edited) = map.edits().since(std::mem::replace(&mut self.heights, map.edits().state())) else {
            return false;
        };
        for points in edited {
            let [low, high] =
                [points.min.as_vec2() - 1.0, points.max.as_vec2()].map(|it| it * self.source.terrain.spacing);
            let (cells, side) = (self.cells_between(low, high), self.side());
            space.note_area(self.bounds(cells));
            let is_edited =
                |at: &UVec2| (at * side).cmplt(cells.max).all() && (at * side + side).cmpgt(cells.min).all();
            let dropped: Vec<(UVec2, Patch)> = self.patches.extract_if(|at, _| is_edited(at)).collect();
            dropped.into_iter().flat_map(|it| it.1.colliders).for_each(|it| space.remove(it));
        }
        true
    }

    /// The cells in a metre.
    fn pitch(&self) -> f32 {
        self.source.scatter.density.max(0.0).sqrt()
    }

    /// The cells along a patch's side.
    fn side(&self) -> u32 {
        ((PATCH * self.pitch()) as u32).clamp(1, 16)
    }

    fn cells_of(&self, patch: UVec2) -> Area {
        Area { min: patch * self.side(), max: ((patch + 1) * self.side()).min(self.cells.size) }
    }

    /// By metres from the terrain's first corner.
    fn cells_between(&self, low: Vec2, high: Vec2) -> Area {
        let [min, max] = [(low * self.pitch()).floor(), (high * self.pitch()).floor() + 1.0];
        let [min, max] = [min, max].map(|it| it.as_ivec2().max(IVec2::ZERO).as_uvec2().min(self.cells.size));
        Area { min, max: max.max(min) }
    }

    fn cells_near(&self, bounds: Aabb) -> Area {
        let (local, corner) = (bounds.transformed(&self.source.placed.inverse()), self.source.terrain.size() / 2.0);
        self.cells_between(local.min.xz() + corner - self.radius, local.max.xz() + corner + self.radius)
    }

    /// Of the copies in some cells, at any height.
    fn bounds(&self, cells: Area) -> Aabb {
        let at = |cell: UVec2| cell.as_vec2() / self.pitch().max(1e-6) - self.source.terrain.size() / 2.0;
        let (low, high) = (at(cells.min) - self.radius, at(cells.max) + self.radius);
        Aabb { min: Vec3::new(low.x, -1e5, low.y), max: Vec3::new(high.x, 1e5, high.y) }
            .transformed(&self.source.placed)
    }

    fn solids(&mut self, cells: Area, collider: &Collider) -> Vec<Solid> {
        let (map, mut solids) = (self.source.terrain.heights.snapshot(), Vec::new());
        for cell in cells.points() {
            let Source { scatter, terrain, placed, .. } = &self.source;
            let copy = self.cells.place(scatter, terrain, &map, cell.y * self.cells.size.x + cell.x);
            let Some(place) = copy.and_then(|it| Place::new(&(*placed * it.to_affine())).ok()) else { continue };
            let size = place.stretch.determinant().cbrt();
            let step = size.abs().log(SIZE_RATIO).round() as i32;
            let shapes = self.sizes.entry(step).or_insert_with(|| {
                let scale = Mat3::IDENTITY * SIZE_RATIO.powi(step).copysign(size);
                if !collider.shape.is_of_meshes() {
                    return shapes::simple(collider, Stretch::new(&scale)).into_iter().collect();
                }
                let part = |(mesh, placed): &(Handle<Mesh>, Affine3A)| {
                    let place = Place::new(&(Affine3A::from_mat3(scale) * *placed)).ok()?;
                    let shape =
                        self.mesh_shapes.0.get(mesh, Form::new(collider, false), Stretch::new(&place.stretch))?;
                    self.mesh_shapes.1.push(shape.clone());
                    Some((shape.build().clone().ok()?, place.pose))
                };
                self.parts.iter().filter_map(part).collect()
            });
            solids.extend(
                shapes.iter().map(|(geometry, offset)| Solid { geometry: geometry.clone(), pose: place.pose * offset }),
            );
        }
        solids
    }
}
