//! Hashes of meshes, materials and lights, by which a bake is found to be stale.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::material::{MapKind, Material};
use super::mesh::{Mesh, MeshInstance};
use crate::asset::Handle;
use crate::base::Packed;
use crate::reflect::{AssetKind, saved_asset};
use crate::spawn::hash;

/// What light was baked under. The lightmaps of one bake share it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Conditions {
    pub(crate) meshes: Packed<Fingerprint>,
    /// Each at the point of its mesh.
    pub(crate) materials: Packed<Fingerprint>,
    pub(crate) lamps: Packed<Fingerprint>,
    /// Their points are their directions.
    pub(crate) suns: Packed<Fingerprint>,
    pub(crate) sky: u64,
}

/// A mesh in a place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Fingerprint {
    /// A hash of its triangles, in any order.
    pub(crate) shape: [u32; 2],
    /// Where a point of it lies that any move, turn or scale is likely to shift.
    pub(crate) point: Vec3,
}

/// Hashes of meshes by their ids and revisions.
#[derive(Default)]
pub(crate) struct Shapes {
    shapes: FxHashMap<(u64, u64), [u32; 2]>,
    attributes: FxHashMap<(u64, u64), u64>,
}

/// Over a mesh's triangles, in any order.
fn hash_triangles(mesh: &Mesh, corner: impl Fn(usize) -> u64) -> u64 {
    let triangle = |corners: &[u32]| corners.iter().map(|&it| corner(it as usize)).fold(0, u64::wrapping_add);
    mesh.indices().chunks(3).map(|it| xxh3_64(&triangle(it).to_le_bytes())).fold(0, u64::wrapping_add)
}

impl Shapes {
    pub(crate) fn shape(&mut self, handle: &Handle<Mesh>) -> [u32; 2] {
        *self.shapes.entry((handle.id(), handle.revision())).or_insert_with(|| {
            let mesh = handle.read();
            let sum = hash_triangles(&mesh, |vertex| xxh3_64(bytemuck::bytes_of(&mesh.positions()[vertex])));
            [sum as u32, (sum >> 32) as u32]
        })
    }

    /// A hash of its normals, UVs and colours, of which a lightmap's mesh has copies.
    pub(crate) fn attributes(&mut self, handle: &Handle<Mesh>) -> u64 {
        *self.attributes.entry((handle.id(), handle.revision())).or_insert_with(|| {
            let mesh = handle.read();
            let corner = |vertex: usize| {
                let uvs = mesh.uv_sets().map(|it| bytemuck::bytes_of(&it[vertex]));
                let rest = [
                    mesh.normals().get(vertex).map(bytemuck::bytes_of),
                    mesh.colors().get(vertex).map(bytemuck::bytes_of),
                ];
                uvs.chain(rest.into_iter().flatten()).fold(0, |seed, it| xxh3_64_with_seed(it, seed))
            };
            hash(&[hash_triangles(&mesh, corner)])
        })
    }

    pub(crate) fn stamp(&mut self, handle: &Handle<Mesh>, placed: &Affine3A) -> Fingerprint {
        let point =
            handle.read().bounds().map_or(Vec3::ZERO, |it| it.centre() + it.half_size() * Vec3::new(0.9, 0.7, 0.5));
        Fingerprint { shape: self.shape(handle), point: placed.transform_point3(point) }
    }
}

impl Fingerprint {
    /// How far rounding may shift its point.
    pub(crate) fn slack(&self) -> f32 {
        1e-4 + 1e-5 * self.point.length()
    }

    pub(crate) fn is_at(&self, other: &Fingerprint) -> bool {
        self.point.distance(other.point) <= self.slack()
    }
}

/// A hash of the meshes and materials that an impostor is baked of, in any order.
pub(crate) fn hash_subject<'a>(instances: impl Iterator<Item = &'a MeshInstance>) -> u64 {
    let (mut shapes, mut looks) = (Shapes::default(), Looks::default());
    let each = instances.map(|it| hash(&[bytemuck::cast(shapes.shape(&it.mesh)), looks.of(&it.material)]));
    hash(&[each.fold(0, u64::wrapping_add)])
}

pub(crate) fn hash_numbers(numbers: &[f32]) -> u64 {
    xxh3_64(bytemuck::cast_slice(numbers))
}

/// Hashes of what materials do to light, by their ids.
#[derive(Default)]
pub(crate) struct Looks(FxHashMap<u64, u64>);

impl Looks {
    pub(crate) fn of(&mut self, handle: &Handle<Material>) -> u64 {
        *self.0.entry(handle.id()).or_insert_with(|| {
            let it = handle.read();
            let factors =
                [it.metallic, it.roughness, it.alpha, it.transmission, it.double_sided.into(), it.unlit.into()];
            let [base, glow] = [MapKind::BaseColor, MapKind::Emissive]
                .map(|kind| it.maps.get(&kind).map_or(0, |map| map.texture.read().fingerprint()));
            let colors = [it.base_color.to_array(), it.emissive.to_array()];
            hash(&[hash_numbers(colors.as_flattened()), hash_numbers(&factors), base, glow])
        })
    }
}

saved_asset!(Handle<Conditions>, AssetKind::part::<Conditions>("Conditions"));
