//! An upper tree over instances.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use scoria_engine::Aabb;

use crate::render::gi::bvh::{Bvh, FARTHEST, padded};
use crate::render::gpu_scene::instance_transform;
use crate::render::shaders::{BVH_MAX_DEPTH, Object, WideNode};

/// One part of an instance.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub(super) slot: usize,
    pub(super) placed: Affine3A,
    pub(super) root: u32,
    /// In its mesh's space.
    pub(super) bounds: Aabb,
}

/// Its indices count from its own first node and object.
#[derive(Clone, Default)]
pub(super) struct Tlas {
    pub(super) nodes: Vec<WideNode>,
    pub(super) objects: Vec<Object>,
    /// Their places, in the order of their instances' slots.
    pub(super) by_slot: Vec<usize>,
}

pub(super) fn greatest_scale(placed: &Affine3A) -> f32 {
    placed.x_axis.length().max(placed.y_axis.length()).max(placed.z_axis.length())
}

/// An axis that is scaled to nothing gets a hair's length, so that a ray can be brought into its space.
fn with_volume(Mat3A { x_axis: x, y_axis: y, z_axis: z }: Mat3A) -> Mat3A {
    let kept =
        |own: Vec3A, across: Vec3A| if own == Vec3A::ZERO { 1e-4 * across / across.length().sqrt() } else { own };
    Mat3A::from_cols(kept(x, y.cross(z)), kept(y, z.cross(x)), kept(z, x.cross(y)))
}

impl Tlas {
    /// For ray queries it has no nodes, since the device builds those.
    pub(super) fn new(leaves: &[Leaf], origin: Vec3, for_ray_queries: bool) -> Self {
        let object = |it: &Leaf| {
            let placed = Affine3A {
                translation: it.placed.translation - Vec3A::from(origin),
                matrix3: with_volume(it.placed.matrix3),
            };
            let (Aabb { min, max }, inverse) = (it.bounds.transformed(&placed), placed.inverse());
            let object = Object { inverse: instance_transform(&inverse), root: it.root, slot: it.slot as u32 };
            (inverse.is_finite() && (min.abs() + max.abs()).element_sum() < FARTHEST)
                .then(|| (object, padded([min, max])))
        };
        let (objects, boxes): (Vec<Object>, Vec<_>) = leaves.iter().filter_map(object).unzip();
        if objects.is_empty() {
            return Self::default();
        }
        let mut bvh = Bvh::default();
        let (_, order, depth) =
            if for_ray_queries { (0, (0..boxes.len() as u32).collect(), 0) } else { bvh.add_nodes(&boxes, 0, 1) };
        if depth + 2 > BVH_MAX_DEPTH / 2 {
            log::warn!("live GI leaves out instances, as too many lie in one place");
            return Self::default();
        }
        let objects: Vec<Object> = order.iter().map(|&it| objects[it as usize]).collect();
        let mut by_slot: Vec<usize> = (0..objects.len()).collect();
        by_slot.sort_by_key(|&it| objects[it].slot);
        Self { nodes: bvh.nodes, objects, by_slot }
    }
}
