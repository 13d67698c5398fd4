//! What light is baked from, and how a bake knows it again.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3};
use legion::Entity;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Aabb, Handle, Layers, Mesh, MeshInstance};

/// All that is visible on some layers, and that animation does not move.
pub struct Stills {
    /// In the order of their slots.
    pub meshes: Vec<Still>,
    /// With the terrains.
    pub bounds: Option<Aabb>,
    /// Those of the main camera.
    pub layers: Layers,
}

/// One mesh of those.
#[derive(Clone)]
pub struct Still {
    /// That of its instance.
    pub slot: usize,
    pub(crate) entity: Entity,
    pub(crate) instance: MeshInstance,
    pub(crate) placed: Affine3A,
    pub(crate) layers: Layers,
    pub(crate) stamp: Stamp,
}

/// A mesh in a place.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Stamp {
    /// A hash of its triangles, in any order.
    pub(crate) shape: [u32; 2],
    /// Where a point of it lies that any move, turn or scale is likely to shift.
    pub(crate) point: Vec3,
}

/// The shapes of meshes by their ids and revisions.
#[derive(Default)]
pub(crate) struct Shapes(FxHashMap<(u64, u64), [u32; 2]>);

impl Shapes {
    pub(crate) fn stamp(&mut self, handle: &Handle<Mesh>, placed: &Affine3A) -> Stamp {
        let mesh = handle.read();
        let shape = *self.0.entry((handle.id(), handle.revision())).or_insert_with(|| {
            let corner = |&vertex: &u32| xxh3_64(bytemuck::bytes_of(&mesh.positions()[vertex as usize]));
            let triangle =
                |corners: &[u32]| xxh3_64(&corners.iter().map(corner).fold(0, u64::wrapping_add).to_le_bytes());
            let sum = mesh.indices().chunks(3).map(triangle).fold(0, u64::wrapping_add);
            [sum as u32, (sum >> 32) as u32]
        });
        let point = mesh.bounds().map_or(Vec3::ZERO, |it| it.centre() + it.half_size() * Vec3::new(0.9, 0.7, 0.5));
        Stamp { shape, point: placed.transform_point3(point) }
    }
}

impl Stamp {
    /// How far rounding may shift its point.
    pub(crate) fn slack(&self) -> f32 {
        1e-4 + 1e-5 * self.point.length()
    }

    pub(crate) fn is_at(&self, other: &Stamp) -> bool {
        self.point.distance(other.point) <= self.slack()
    }
}
