//! A mesh in a scene file. What is read is checked as what is made in code is.

use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Lod, Mesh, Topology};
use crate::asset::Handle;
use crate::base::{Error, Packed, Result};
use crate::reflect::{AssetKind, saved_asset};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stored {
    topology: Topology,
    positions: Packed<Vec3>,
    indices: Packed<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covered: Option<usize>,
    normals: Packed<Vec3>,
    tangents: Packed<Vec4>,
    uv_sets: Vec<Packed<Vec2>>,
    colors: Packed<Vec4>,
    /// Each error, with its indices.
    lods: Vec<(f32, Packed<u32>)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_hierarchy: bool,
    joints: Vec<u16>,
    influences: Packed<[u16; 2]>,
    /// For each target, its vertices and their offsets.
    morphs: Vec<StoredMorph>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paints: Vec<StoredMorph>,
}

type StoredMorph = (Packed<u32>, Packed<[Vec3; 3]>);

impl From<Mesh> for Stored {
    fn from(it: Mesh) -> Self {
        let [morphs, paints] = [it.deformable.morphs, it.deformable.paints].map(|all| {
            all.into_iter()
                .map(|it| it.into_iter().unzip())
                .map(|(vertices, offsets)| (Packed(vertices), Packed(offsets)))
                .collect()
        });
        Self {
            topology: it.topology,
            positions: Packed(it.positions.into_vec()),
            indices: Packed(it.indices.into_vec()),
            covered: Some(it.covered).filter(|it| *it > 0),
            normals: Packed(it.normals.into_vec()),
            tangents: Packed(it.tangents.into_vec()),
            uv_sets: it.uv_sets.into_iter().map(|it| Packed(it.into_vec())).collect(),
            colors: Packed(it.colors.into_vec()),
            lods: it.lods.into_iter().map(|it| (it.error, Packed(it.indices.into_vec()))).collect(),
            has_hierarchy: it.has_hierarchy,
            morphs,
            paints,
            joints: it.deformable.joints,
            influences: Packed(it.deformable.influences),
        }
    }
}

impl TryFrom<Stored> for Mesh {
    type Error = Error;

    fn try_from(it: Stored) -> Result<Self> {
        let mut mesh = it
            .uv_sets
            .into_iter()
            .try_fold(Mesh::from_topology(it.topology, it.positions.0, it.indices.0)?, |mesh, uvs| {
                mesh.with_uvs(uvs.0)
            })?;
        let count = mesh.positions.len();
        let fits = |indices: &[u32]| indices.iter().all(|&it| (it as usize) < count);
        let whole = |own: &[[u16; 2]]| {
            own.iter().map(|it| u64::from(it[1])).sum::<u64>() == u64::from(u16::MAX)
                && own.iter().all(|own| usize::from(own[0]) < it.joints.len())
        };
        let width = it.influences.0.len() / count.max(1);
        mesh.covered = it.covered.unwrap_or(0);
        let checks = [
            (
                "covered triangles",
                it.covered
                    .is_none_or(|it| it % 3 == 0 && it < mesh.indices.len() && mesh.topology == Topology::Triangles),
            ),
            (
                "normals, tangents or colours",
                [it.normals.0.len(), it.tangents.0.len(), it.colors.0.len()].iter().all(|len| [0, count].contains(len)),
            ),
            (
                "levels of detail",
                it.lods
                    .iter()
                    .all(|lod| it.topology == Topology::Triangles && lod.1.0.len() % 3 == 0 && fits(&lod.1.0)),
            ),
            (
                "influences",
                it.influences.0.len() == width * count
                    && (width == 0) == it.joints.is_empty()
                    && it.influences.0.chunks(width.max(1)).all(whole),
            ),
            (
                "morph targets",
                [0, it.morphs.len()].contains(&it.paints.len())
                    && it.morphs.iter().chain(&it.paints).all(|(vertices, offsets)| {
                        vertices.0.len() == offsets.0.len()
                            && fits(&vertices.0)
                            && vertices.0.is_sorted_by(|a, b| a < b)
                    }),
            ),
        ];
        if let Some((what, _)) = checks.into_iter().find(|it| !it.1) {
            return Err(Error::Asset(format!("its {what} do not fit its {count} vertices")));
        }
        (mesh.normals, mesh.tangents, mesh.colors) = (it.normals.0.into(), it.tangents.0.into(), it.colors.0.into());
        mesh.has_hierarchy = it.has_hierarchy;
        mesh.lods = it.lods.into_iter().map(|(error, indices)| Lod { indices: indices.0.into(), error }).collect();
        (mesh.deformable.joints, mesh.deformable.influences) = (it.joints, it.influences.0);
        [mesh.deformable.morphs, mesh.deformable.paints] = [it.morphs, it.paints].map(|all| {
            all.into_iter().map(|(vertices, offsets)| vertices.0.into_iter().zip(offsets.0).collect()).collect()
        });
        Ok(mesh.with_pages())
    }
}

saved_asset!(Handle<Mesh>, AssetKind::part::<Mesh>("Mesh"));
