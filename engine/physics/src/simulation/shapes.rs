//! rapier's shapes, stretched as their entities are. Those of meshes are shared, and the slow ones built in the background.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, Weak};

use glam::{Mat3, Quat, Vec3};
use rapier3d::parry::shape::{Ball, Capsule, Cuboid, Cylinder, TriMeshFlags};
use rapier3d::parry::transformation::try_convex_hull;
use rapier3d::parry::transformation::vhacd::{VHACD, VHACDParameters};
use rapier3d::prelude::{Pose, SharedShape, Vector};
use rustc_hash::FxHashMap;
use scoria_engine::{Aabb, Handle, Mesh, Topology, in_background};

use crate::components::{Collider, ColliderShape};
use crate::facets::Geometry;
use crate::place::{Across, Stretch, check_size, pose};

/// A mesh with more triangles takes over a millisecond.
const QUICK: usize = 2000;
/// Of a hull. Each contact looks at all of them.
const MOST_CORNERS: usize = 512;

pub(super) type Built = Result<Geometry, String>;

/// A simple shape, and where it lies in its entity's unscaled space. An uneven scale makes a round one a hull.
pub(super) fn simple(collider: &Collider, stretch: Stretch) -> Result<(Geometry, Pose), String> {
    let stretch = stretch.matrix();
    let scale = Vec3::new(stretch.x_axis.x, stretch.y_axis.y, stretch.z_axis.z);
    let is_square = stretch.abs_diff_eq(Mat3::from_diagonal(scale), 1e-4 * scale.abs().max_element());
    let scale = scale.abs();
    let are_even = |a: f32, b: f32| is_square && (a - b).abs() <= 1e-3 * a;
    let is_even = are_even(scale.x, scale.y) && are_even(scale.x, scale.z);
    let hull_of = |points: Vec<Vector>| hull(points.into_iter().map(|it| stretch * it.across()).collect());
    let geometry: Geometry = match collider.shape {
        ColliderShape::Cuboid { size } if is_square => {
            SharedShape::new(Cuboid::new((size * scale / 2.0).across())).into()
        }
        ColliderShape::Cuboid { size } => hull_of(Cuboid::new((size / 2.0).across()).to_trimesh().0)?,
        ColliderShape::Sphere { radius } if is_even => SharedShape::ball(radius * scale.x).into(),
        ColliderShape::Sphere { radius } => hull_of(Ball::new(radius).to_trimesh(24, 12).0)?,
        ColliderShape::Capsule { ends: [a, b], radius } if is_even && a == b => {
            return Ok((
                SharedShape::ball(radius * scale.x).into(),
                pose(stretch * (collider.offset + a), Quat::IDENTITY),
            ));
        }
        ColliderShape::Capsule { ends: [a, b], radius } if is_even => {
            SharedShape::capsule((stretch * a).across(), (stretch * b).across(), radius * scale.x).into()
        }
        ColliderShape::Capsule { ends: [a, b], radius } => {
            hull_of(Capsule::new(a.across(), b.across(), radius).to_trimesh(24, 12).0)?
        }
        ColliderShape::Cylinder { radius, height } if are_even(scale.x, scale.z) => {
            SharedShape::cylinder(height * scale.y / 2.0, radius * scale.x).into()
        }
        ColliderShape::Cylinder { radius, height } => hull_of(Cylinder::new(height / 2.0, radius).to_trimesh(24).0)?,
        ColliderShape::Triangles | ColliderShape::Hull | ColliderShape::Decomposed => {
            unreachable!("those are made of meshes")
        }
    };
    let offset = pose(stretch * collider.offset, Quat::IDENTITY);
    check_size(&geometry.shape.compute_aabb(&offset)).map(|()| (geometry, offset))
}

/// What is flat is given a little thickness.
fn hull(mut points: Vec<Vec3>) -> Built {
    let bounds = Aabb::around(points.iter().copied())
        .filter(|_| points.iter().all(|it| it.is_finite()))
        .ok_or("it has no finite points")?;
    check_size(&bounds.across())?;
    let (first, size) = (points[0], bounds.half_size().length() * 2.0);
    let furthest = |by: &dyn Fn(Vec3) -> f32| {
        points.iter().map(|&it| it - first).max_by(|a, b| by(*a).total_cmp(&by(*b))).unwrap_or_default()
    };
    let along = furthest(&Vec3::length_squared);
    let face = along.cross(furthest(&|it| it.cross(along).length_squared()));
    let normal =
        face.try_normalize().filter(|_| face.length() > 1e-5 * size * size).ok_or("its points lie on one line")?;
    if furthest(&|it| it.dot(normal).abs()).dot(normal).abs() < 1e-3 * size {
        points = points.iter().flat_map(|&it| [1e-3, -1e-3].map(|side| it + normal * size * side)).collect();
    }
    let points: Vec<Vector> = points.into_iter().map(Across::across).collect();
    guarded(|| {
        let (mut corners, mut triangles) = try_convex_hull(&points).map_err(|why| why.to_string())?;
        if corners.len() > MOST_CORNERS {
            (corners, triangles) =
                try_convex_hull(&outermost(&corners, bounds.half_size().across())).map_err(|why| why.to_string())?;
        }
        let shape = SharedShape::convex_mesh(corners.clone(), &triangles).ok_or("it has no convex hull")?;
        Ok(Geometry { shape, surface: SharedShape::trimesh(corners, triangles).map_err(|why| why.to_string())? })
    })
}

/// The furthest in each of many directions, which are even once a box of this size is made a cube.
fn outermost(points: &[Vector], size: Vector) -> Vec<Vector> {
    let spiral = (0..MOST_CORNERS - 6).map(|index| {
        let (height, (sin, cos)) =
            ((2 * index + 1) as f32 / (MOST_CORNERS - 6) as f32 - 1.0, (index as f32 * 2.399_963).sin_cos());
        Vector::new(cos, 0.0, sin) * (1.0 - height * height).sqrt() + Vector::Y * height
    });
    let ways = spiral
        .chain(Vector::AXES)
        .chain(Vector::AXES.map(|it| -it))
        .map(|it| it / size.max(Vector::splat(1e-3 * size.length())));
    ways.filter_map(|way| points.iter().copied().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)))).collect()
}

fn compound(hulls: Vec<Geometry>) -> Built {
    let (mut corners, mut triangles) = (Vec::new(), Vec::new());
    for mesh in hulls.iter().filter_map(|it| it.surface.as_trimesh()) {
        triangles.extend(mesh.indices().iter().map(|it| it.map(|it| it + corners.len() as u32)));
        corners.extend(mesh.vertices());
    }
    let surface = SharedShape::trimesh(corners, triangles).map_err(|why| why.to_string())?;
    Ok(Geometry {
        shape: SharedShape::compound(hulls.into_iter().map(|it| (Pose::IDENTITY, it.shape)).collect()),
        surface,
    })
}

/// parry asserts on some degenerate input.
fn guarded<T>(build: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(build)).unwrap_or_else(|_| Err("its geometry is degenerate".into()))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Triangles,
    Hull,
    Decomposed,
}

impl Form {
    pub(super) fn new(collider: &Collider, is_dynamic: bool) -> Self {
        match collider.shape {
            ColliderShape::Triangles if !is_dynamic && !collider.is_sensor => Self::Triangles,
            ColliderShape::Hull => Self::Hull,
            _ => Self::Decomposed,
        }
    }
}

/// The points of each convex part of a mesh, which all its sizes share.
type Parts = OnceLock<Result<Vec<Vec<Vec3>>, String>>;

/// The shape of a mesh, once it has been built.
pub(super) struct MeshShape {
    pub(super) built: OnceLock<Built>,
    mesh: Handle<Mesh>,
    form: Form,
    stretch: Stretch,
    parts: Arc<Parts>,
}

impl MeshShape {
    /// It waits if another thread is at it.
    pub(super) fn build(&self) -> &Built {
        self.built.get_or_init(|| {
            let (mesh, stretch) = (self.mesh.snapshot(), self.stretch.matrix());
            let stretched = |points: &[Vec3]| points.iter().map(|&it| stretch * it).collect::<Vec<Vec3>>();
            let built = match self.form {
                Form::Triangles => triangles(&mesh, stretch).and_then(|(points, triangles)| {
                    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES;
                    guarded(|| {
                        SharedShape::trimesh_with_flags(points, triangles, flags)
                            .map(Geometry::from)
                            .map_err(|why| why.to_string())
                    })
                }),
                Form::Hull => hull(stretched(mesh.positions())),
                Form::Decomposed => self.parts.get_or_init(|| decompose(&mesh)).clone().and_then(|parts| {
                    let hulls: Vec<Geometry> = parts.iter().filter_map(|it| hull(stretched(it)).ok()).collect();
                    if hulls.len() > 1 { compound(hulls) } else { hull(stretched(mesh.positions())) }
                }),
            };
            built.map_err(|why| format!("of its mesh, {why}"))
        })
    }

    fn is_quick(&self) -> bool {
        match self.form {
            Form::Decomposed => self.parts.get().is_some(),
            _ => self.mesh.read().indices().len() <= 3 * QUICK,
        }
    }
}

fn triangles(mesh: &Mesh, stretch: Mat3) -> Result<(Vec<Vector>, Vec<[u32; 3]>), String> {
    let points: Vec<Vector> = mesh.positions().iter().map(|&it| (stretch * it).across()).collect();
    let has_area = |it: &[u32; 3]| {
        let [a, b, c] = it.map(|it| points[it as usize]);
        (b - a).cross(c - a).length_squared().is_normal()
    };
    let is_mirrored = stretch.determinant() < 0.0;
    let wound =
        mesh.indices().as_chunks::<3>().0.iter().map(|&[a, b, c]| if is_mirrored { [a, c, b] } else { [a, b, c] });
    let triangles: Vec<[u32; 3]> = wound.filter(has_area).collect();
    if triangles.is_empty() {
        return Err("no triangle has an area".into());
    }
    check_size(&rapier3d::parry::bounding_volume::Aabb::from_points(points.iter().copied()))?;
    Ok((points, triangles))
}

/// By V-HACD (Mamou, 2016).
fn decompose(mesh: &Mesh) -> Result<Vec<Vec<Vec3>>, String> {
    let (points, triangles) = triangles(mesh, Mat3::IDENTITY)?;
    let parameters = VHACDParameters { max_convex_hulls: 32, ..VHACDParameters::default() };
    let parts = guarded(|| {
        Ok(VHACD::decompose(&parameters, &points, &triangles, true)
            .compute_primitive_intersections(&points, &triangles))
    });
    // Where it fails, as it may for what is flat, the hull serves.
    Ok(parts.unwrap_or_default().into_iter().map(|it| it.into_iter().map(Across::across).collect()).collect())
}

/// A mesh's id and revision.
type Version = (u64, u64);

#[derive(Default)]
pub(super) struct MeshShapes {
    shapes: FxHashMap<(Version, Form, Stretch), Weak<MeshShape>>,
    parts: FxHashMap<Version, Weak<Parts>>,
    /// How many there were when the unused were last dropped.
    swept: usize,
}

impl MeshShapes {
    /// None for a mesh that is empty, or is not of triangles.
    pub(super) fn get(&mut self, mesh: &Handle<Mesh>, form: Form, stretch: Stretch) -> Option<Arc<MeshShape>> {
        Some(mesh.read()).filter(|it| it.topology() == Topology::Triangles && !it.indices().is_empty())?;
        let version = (mesh.id(), mesh.revision());
        if let Some(known) = self.shapes.get(&(version, form, stretch)).and_then(Weak::upgrade) {
            return Some(known);
        }
        if self.shapes.len() > 2 * self.swept + 64 {
            self.shapes.retain(|_, it| it.strong_count() > 0);
            self.parts.retain(|_, it| it.strong_count() > 0);
            self.swept = self.shapes.len();
        }
        let parts = self.parts.get(&version).and_then(Weak::upgrade).unwrap_or_default();
        self.parts.insert(version, Arc::downgrade(&parts));
        let shape = Arc::new(MeshShape { built: OnceLock::new(), mesh: mesh.clone(), form, stretch, parts });
        let weak = Arc::downgrade(&shape);
        self.shapes.insert((version, form, stretch), weak.clone());
        if shape.is_quick() {
            shape.build();
        } else {
            in_background(move || weak.upgrade().iter().for_each(|it| _ = it.build()));
        }
        Some(shape)
    }
}
