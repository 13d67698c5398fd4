//! The path tracer's BVH: a TLAS over BLASes, in the compressed wide layout that obvhs builds. It is traversed in
//! `shaders/gi/bvh.glsl`.
//!
//! Entering an instance costs a ray more than a level of the BVH does. So only meshes that are large and shared have
//! BLASes of their own, and all the rest lie together in one.

use glam::{Affine3A, UVec2, Vec3, Vec3A};
use obvhs::aabb::Aabb;
use obvhs::bvh2::reinsertion::ReinsertionOptimizer;
use obvhs::cwbvh::bvh2_to_cwbvh::bvh2_to_cwbvh;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::render::gpu_scene::instance_transform;
use crate::render::shaders::{
    BLENDED, BVH_MAX_DEPTH, DISPLACED, MASKED, NONE, Object, Piece, SEE_THROUGH, SHADOWLESS, TERRAIN, TRANSMISSION,
    Triangle, WideNode,
};

/// A mesh whose instances have no more together is copied for each.
const FEW_TRIANGLES: u64 = 1024;
const MOST_TRIANGLES: u64 = 1 << 26;
/// Products of three lengths have to stay finite.
pub(super) const FARTHEST: f32 = 1e12;

/// Which triangles the CPU needs.
pub(super) struct Plan {
    /// By slot.
    pieces: Vec<Piece>,
    /// By mesh, and by slot too if that displaces it: its first triangle and its instances.
    shapes: FxHashMap<(u32, u32), (u32, u64)>,
    /// The first triangle of each shape, and a slot that has it.
    pub(super) runs: Vec<UVec2>,
    pub(super) triangles: u32,
}

#[derive(Default)]
pub(super) struct Bvh {
    pub(super) nodes: Vec<WideNode>,
    pub(super) triangles: Vec<Triangle>,
    pub(super) objects: Vec<Object>,
}

fn shape_of(slot: u32, piece: &Piece) -> (u32, u32) {
    (piece.mesh, if piece.flags & DISPLACED == 0 { NONE } else { slot })
}

/// Relative to the origin.
pub(super) fn placed(piece: &Piece, origin: Vec3) -> Affine3A {
    let it = piece.transform;
    Affine3A::from_cols(it.x.into(), it.y.into(), it.z.into(), (it.origin - origin).into())
}

/// Those that have an area, with fronts that are counter-clockwise.
pub(super) fn triangles(corners: &[[Vec3; 3]], placed: Affine3A, slot: u32) -> impl Iterator<Item = Triangle> {
    let order = if placed.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
    (0..).zip(corners).filter_map(move |(number, corners)| {
        let [corner, b, c] = order.map(|it| placed.transform_point3(corners[it]));
        let is_usable = [corner, b, c].iter().all(|it| it.abs().cmplt(Vec3::splat(FARTHEST)).all());
        let (edge_1, edge_2) = (b - corner, c - corner);
        (is_usable && edge_1.cross(edge_2) != Vec3::ZERO).then_some(Triangle {
            corner,
            edge_1,
            edge_2,
            slot,
            number,
            spare: 0,
        })
    })
}

fn too_many() -> Error {
    Error::Limit(
        "the triangles to be traced are past the limit of 67 million, with those of a shared mesh counted once".into(),
    )
}

impl Plan {
    pub(super) fn new(pieces: Vec<Piece>) -> Result<Self> {
        let (mut shapes, mut runs, mut total) = (FxHashMap::<(u32, u32), (u32, u64)>::default(), Vec::new(), 0);
        for (slot, piece) in (0..).zip(&pieces).filter(|it| it.1.mesh != NONE && it.1.flags & TERRAIN == 0) {
            let shape = shapes.entry(shape_of(slot, piece)).or_insert_with(|| {
                let first = total as u32;
                runs.push(UVec2::new(first, slot));
                total += u64::from(piece.triangles);
                (first, 0)
            });
            shape.1 += 1;
            if total > MOST_TRIANGLES {
                return Err(too_many());
            }
        }
        Ok(Self { pieces, shapes, runs, triangles: total as u32 })
    }

    /// Each slot that rays may meet, with its triangles. A chunk of terrain has none.
    pub(super) fn pieces<'a>(
        &'a self,
        corners: &'a [[Vec3; 3]],
    ) -> impl Iterator<Item = (u32, &'a Piece, &'a [[Vec3; 3]])> {
        (0..).zip(&self.pieces).filter(|it| it.1.mesh != NONE).map(|(slot, piece)| {
            let shape = self.shapes.get(&shape_of(slot, piece));
            (slot, piece, shape.map_or(&[][..], |it| &corners[it.0 as usize..][..piece.triangles as usize]))
        })
    }

    pub(super) fn build(&self, corners: &[[Vec3; 3]], origin: Vec3) -> Result<Bvh> {
        let (mut bvh, mut loose, mut objects) = (Bvh::default(), Vec::new(), Vec::<(Object, Aabb)>::new());
        let (mut roots, mut depth) = (FxHashMap::<(u32, u32), Option<(u32, Aabb)>>::default(), 0);
        // The root of all takes this place in the end.
        bvh.nodes.push(bytemuck::Zeroable::zeroed());
        for (slot, piece, own) in self.pieces(corners) {
            let (placed, key) = (placed(piece, origin), shape_of(slot, piece));
            let slot =
                slot | if piece.flags & (MASKED | BLENDED | TRANSMISSION | SHADOWLESS) == 0 { 0 } else { SEE_THROUGH };
            let uses = self.shapes.get(&key).map_or(0, |it| it.1);
            let is_shared = uses > 1 && uses * own.len() as u64 > FEW_TRIANGLES;
            let inner = match () {
                () if !placed.inverse().is_finite() || (uses > 0 && !is_shared) => {
                    loose.extend(triangles(own, placed, slot));
                    None
                }
                () if is_shared => *roots.entry(key).or_insert_with(|| {
                    bvh.add_triangles(triangles(own, Affine3A::IDENTITY, NONE).collect(), &mut depth)
                }),
                () => Some((
                    NONE,
                    Aabb::new((piece.centre - piece.half_size).into(), (piece.centre + piece.half_size).into()),
                )),
            };
            if let Some((root, bounds)) = inner {
                let bounds =
                    scoria_engine::Aabb { min: bounds.min.into(), max: bounds.max.into() }.transformed(&placed);
                let object = Object { inverse: instance_transform(&placed.inverse()), root, slot };
                objects.extend(
                    ((bounds.min.abs() + bounds.max.abs()).element_sum() < FARTHEST)
                        .then(|| (object, padded([bounds.min, bounds.max]))),
                );
            }
            if (loose.len() + bvh.triangles.len()) as u64 > MOST_TRIANGLES {
                return Err(too_many());
            }
        }

        let mut top = bvh.add_triangles(loose, &mut depth);
        if !objects.is_empty() {
            objects.extend(top.map(|(root, bounds)| {
                (Object { inverse: instance_transform(&Affine3A::IDENTITY), root, slot: NONE }, bounds)
            }));
            let (root, order, upper) = bvh.add_nodes(&objects.iter().map(|it| it.1).collect::<Vec<Aabb>>(), 0, 1);
            bvh.objects = order.iter().map(|&it| objects[it as usize].0).collect();
            (top, depth) = (Some((root, Aabb::default())), depth + upper + 1);
        }
        if let Some((root, _)) = top {
            bvh.nodes[0] = bvh.nodes[root as usize];
        }
        match depth <= BVH_MAX_DEPTH {
            true => Ok(bvh),
            false => {
                Err(Error::Limit("the scene cannot be traced, as too many of its triangles lie in one place".into()))
            }
        }
    }
}

/// With room for the rounding of a ray's tests.
pub(super) fn padded<const N: usize>(points: [Vec3; N]) -> Aabb {
    let (min, max) = points.iter().fold((points[0], points[0]), |(min, max), &it| (min.min(it), max.max(it)));
    let slack = 2e-6 * min.abs().max(max.abs()).max_element();
    Aabb::new((min - slack).into(), (max + slack).into())
}

impl Bvh {
    /// Returns their root and their bounds, unless there are none. `depth` becomes at least that of their tree.
    pub(super) fn add_triangles(&mut self, all: Vec<Triangle>, depth: &mut u32) -> Option<(u32, Aabb)> {
        let boxes: Vec<Aabb> =
            all.iter().map(|it| padded([it.corner, it.corner + it.edge_1, it.corner + it.edge_2])).collect();
        let bounds = boxes.iter().copied().reduce(|a, b| a.union(&b))?;
        let (root, order, own) = self.add_nodes(&boxes, self.triangles.len() as u32, 3);
        self.triangles.extend(order.iter().map(|&it| all[it as usize]));
        *depth = own.max(*depth);
        Some((root, bounds))
    }

    /// Returns the root, the order that the items are to have from `first_leaf` on, and the depth.
    pub(super) fn add_nodes(&mut self, boxes: &[Aabb], first_leaf: u32, leaf_size: u32) -> (u32, Vec<u32>, u32) {
        // Equal boxes would be joined one at a time, into a chain. So each grows by a hair, to a side of its own.
        let mut rng = fastrand::Rng::with_seed(0);
        let grow = |it: &Aabb| {
            let (hair, fraction) = (1e-3 * (it.max - it.min), Vec3A::new(rng.f32(), rng.f32(), rng.f32()));
            Aabb::new(it.min - hair * fraction, it.max + hair * (1.0 - fraction))
        };
        let (boxes, items): (Vec<Aabb>, _) = (boxes.iter().map(grow).collect(), (0..boxes.len() as u32).collect());
        let mut binary = PlocBuilder::with_capacity(boxes.len()).build(
            PlocSearchDistance::Medium,
            &boxes,
            items,
            SortPrecision::U64,
            3,
        );
        ReinsertionOptimizer::default().run(&mut binary, 0.05, None);
        let (wide, root) = (bvh2_to_cwbvh(&binary, leaf_size, true, false), self.nodes.len() as u32);
        // Children come after their parents.
        let mut depths = vec![1; wide.nodes.len()];
        for (index, &node) in wide.nodes.iter().enumerate() {
            let below = depths[index] + 1;
            (0..node.imask.count_ones()).for_each(|child| depths[(node.child_base_idx + child) as usize] = below);
            let node: WideNode = bytemuck::cast(node);
            self.nodes.push(WideNode {
                first_child: node.first_child + root,
                first_leaf: node.first_leaf + first_leaf,
                ..node
            });
        }
        (root, wide.primitive_indices, depths.into_iter().max().unwrap_or(0))
    }
}
