//! Primitives become meshes. Those that differ only in material share one.

use std::collections::hash_map::Entry;

use glam::{Vec2, Vec3, Vec4};
use gltf::json::accessor::Type;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use rustc_hash::FxHashMap;

use super::document::{find, known};
use super::material::Materials;
use super::node::Visit;
use super::{File, Result, Within};
use crate::{Handle, Mesh, MeshInstance};

/// The primitives of each mesh that the scene uses, by the mesh's index.
pub(super) type Meshes = FxHashMap<usize, Vec<MeshInstance>>;

pub(super) fn read_all(file: &File<'_>, order: &[Visit]) -> Result<Meshes> {
    let document = &file.document;
    let mut used = std::collections::BTreeMap::new();
    for (node, index) in order.iter().filter_map(|visit| Some((visit.node, document.nodes[visit.node].mesh?))) {
        used.insert(index.value(), find(&document.meshes, index, "mesh").within("node", node)?);
    }
    let materials =
        Materials::read(file, used.values().flat_map(|mesh| &mesh.primitives).filter_map(|it| it.material))?;

    let mut shared: FxHashMap<_, Option<Handle<Mesh>>> = FxHashMap::default();
    let mut meshes = Meshes::default();
    for (index, mesh) in used {
        let mut instances = Vec::new();
        for primitive in &mesh.primitives {
            let mode = known(&primitive.mode, "mode").within("mesh", index)?;
            let geometry = match shared.entry((&primitive.attributes, primitive.indices, mode.as_gl_enum())) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(read(file, primitive, mode).within("mesh", index)?.map(Handle::new))
                }
            };
            instances.extend(geometry.as_ref().map(|mesh| MeshInstance::new(mesh, materials.get(primitive.material))));
        }
        meshes.insert(index, instances);
    }
    Ok(meshes)
}

/// None for a primitive that has nothing to draw.
fn read(file: &File<'_>, primitive: &Primitive, mode: Mode) -> Result<Option<Mesh>> {
    let attribute = |semantic: Semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
    let Some(positions) = attribute(Semantic::Positions) else { return Ok(None) };
    let positions: Vec<Vec3> = file.floats(positions, &[Type::Vec3], [0.0; 3])?;
    let mut corners = match primitive.indices {
        Some(indices) => file.indices(indices)?,
        None => (0..positions.len() as u32).collect(),
    };

    let indices = match mode {
        Mode::Triangles => {
            corners.truncate(corners.len() / 3 * 3);
            corners
        }
        Mode::TriangleStrip => {
            corners.windows(3).enumerate().flat_map(|(i, it)| [it[0], it[1 + i % 2], it[2 - i % 2]]).collect()
        }
        Mode::TriangleFan => corners.windows(3).flat_map(|it| [it[1], it[2], corners[0]]).collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => {
            log::warn!("{}: points and lines are not drawn", file.path.display());
            return Ok(None);
        }
    };

    let text = |why: crate::Error| why.to_string();
    let mut mesh = Mesh::new(positions, indices).map_err(text)?;
    if let Some(normals) = attribute(Semantic::Normals) {
        mesh = mesh.with_normals(file.floats(normals, &[Type::Vec3], [0.0; 3])?).map_err(text)?;
        // The specification has tangents ignored where there are no normals.
        if let Some(tangents) = attribute(Semantic::Tangents) {
            mesh = mesh
                .with_tangents(file.floats::<Vec4, 4>(tangents, &[Type::Vec4, Type::Vec3], [1.0; 4])?)
                .map_err(text)?;
        }
    }
    for uvs in (0..).map_while(|set| attribute(Semantic::TexCoords(set))) {
        mesh = mesh.with_uvs(file.floats::<Vec2, 2>(uvs, &[Type::Vec2], [0.0; 2])?).map_err(text)?;
    }
    if let Some(colors) = attribute(Semantic::Colors(0)) {
        mesh = mesh.with_colors(file.floats::<Vec4, 4>(colors, &[Type::Vec4, Type::Vec3], [1.0; 4])?).map_err(text)?;
    }
    Ok(Some(mesh))
}
