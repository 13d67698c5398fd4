//! The BVH on the CPU, which `Spatial` walks for ray casts and sweeps. The path tracer has its own, on the GPU.

use std::time::Duration;

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use obvhs::aabb::Aabb as Bounds;
use obvhs::bvh2::Bvh2;

use super::bounds::Aabb;

/// Nothing is looked for further out, where sums of coordinates would overflow.
pub(crate) const FARTHEST: f32 = 1e15;

pub(crate) struct BoxCast {
    pub(crate) start: Vec3A,
    pub(crate) way: Vec3A,
    pub(crate) half_size: Vec3A,
}

impl BoxCast {
    /// A world transform, relative to its start.
    pub(crate) fn relative(&self, placed: &Affine3A) -> Affine3A {
        Affine3A { translation: placed.translation - self.start, ..*placed }
    }

    /// In the space of a mesh that is `placed` relative to its start. In one that is squashed flat it is everywhere.
    pub(crate) fn within(&self, placed: &Affine3A) -> Self {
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
    pub(crate) fn enters(&self, bounds: &Bounds, reach: f32) -> Option<f32> {
        let margin = self.half_size + 1e-6 * (bounds.min.abs() + bounds.max.abs() + self.start.abs()) + 1e-20;
        let [low, high] = [bounds.min - margin, bounds.max + margin].map(|it| (it - self.start) / self.way);
        let near = low.min(high).max_element().max(0.0);
        (near <= low.max(high).min_element().min(reach) && near.is_finite()).then_some(near)
    }

    /// Nearer boxes first.
    pub(crate) fn walk(&self, tree: &Bvh2, reach: &mut f32, leaf: &mut impl FnMut(usize, &mut f32)) {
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

/// None for a box that a tree cannot hold.
pub(crate) fn usable(Aabb { min, max }: Aabb) -> Option<Bounds> {
    (min.abs() + max.abs()).cmplt(Vec3::splat(FARTHEST)).all().then(|| Bounds::new(min.into(), max.into()))
}

/// Its leaves are the indices of the boxes.
pub(crate) fn tree(boxes: &[Bounds]) -> Bvh2 {
    if boxes.is_empty() {
        return Bvh2::default();
    }
    obvhs::bvh2::builder::build_bvh2(boxes, obvhs::BvhBuildParams::fast_build(), &mut Duration::default())
}

/// Visits the boxes that may touch one, for as long as `visit` returns true.
pub(crate) fn each_touching(tree: &Bvh2, bounds: Bounds, mut visit: impl FnMut(usize) -> bool) {
    if !tree.nodes.is_empty() {
        tree.aabb_traverse(bounds, |tree, node| {
            let node = &tree.nodes[node as usize];
            let mut own = tree.primitive_indices.iter().skip(node.first_index as usize).take(node.prim_count as usize);
            own.all(|&it| visit(it as usize))
        });
    }
}
