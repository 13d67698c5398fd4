//! Primitives become meshes, in parallel. Those that differ only in material share one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{Vec2, Vec3, Vec4};
use gltf::json::accessor::Type;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::document::{extension, find, known};
use super::node::Order;
use super::{File, Result, Within, accessor, draco};
use crate::model::{NamedMaterial, Primitive};
use crate::{AlphaMode, Handle, MapKind, Mesh, Topology};

pub(super) struct Meshes {
    pub(super) primitives: Vec<Primitive>,
    /// Into `primitives`, by the mesh's index.
    pub(super) ranges: FxHashMap<usize, Range<usize>>,
    pub(super) distinct: Vec<Handle<Mesh>>,
}

/// All that decides what mesh a primitive becomes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Geometry<'a> {
    attributes: &'a BTreeMap<Checked<Semantic>, Index<json::Accessor>>,
    indices: Option<Index<json::Accessor>>,
    mode: u32,
    /// The accessors of position, normal and tangent in each morph target.
    targets: Vec<[Option<Index<json::Accessor>>; 3]>,
    draco: Option<draco::Compressed>,
    /// The UV set to make tangents for, if it has none.
    tangents: Option<u32>,
    blended: bool,
}

#[derive(Deserialize)]
struct Variants {
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
struct Mapping {
    material: Index<json::Value>,
    variants: Vec<usize>,
}

pub(super) fn read_all(file: &File<'_>, orders: &[Order], materials: &[NamedMaterial]) -> Result<Meshes> {
    let document = &file.document;
    let mut used = BTreeSet::new();
    for (node, mesh) in
        orders.iter().flat_map(|it| &it.visits).filter_map(|it| Some((it.node, document.nodes[it.node].mesh?)))
    {
        find(&document.meshes, mesh, "mesh").within("node", node)?;
        used.insert(mesh.value());
    }

    let (mut geometries, mut plans, mut ranges) = (BTreeMap::new(), Vec::new(), FxHashMap::default());
    for index in used {
        let first = plans.len();
        // The specification has a primitive without positions skipped.
        for primitive in document.meshes[index]
            .primitives
            .iter()
            .filter(|it| it.attributes.contains_key(&Checked::Valid(Semantic::Positions)))
        {
            let (geometry, mode, material, variants) = plan(file, primitive, materials).within("mesh", index)?;
            let next = geometries.len();
            plans.push((geometries.entry(geometry).or_insert((next, index, mode)).0, material, variants));
        }
        ranges.insert(index, first..plans.len());
    }

    let mut geometries: Vec<_> = geometries.into_iter().collect();
    geometries.sort_by_key(|(_, (place, ..))| *place);
    let done = AtomicUsize::new(0);
    let decode = |(geometry, (_, index, mode)): &(Geometry<'_>, (usize, usize, Mode))| {
        let mesh = read(file, geometry, *mode).within("mesh", *index)?;
        (file.context.report)(0.6 + 0.35 * (done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / geometries.len() as f32);
        Ok(Handle::new(mesh))
    };
    let distinct: Vec<Handle<Mesh>> = geometries.par_iter().map(decode).collect::<Result<_>>()?;
    let primitives = plans.into_iter().map(|(mesh, material, variants)| Primitive {
        mesh: distinct[mesh].clone(),
        material,
        variants,
    });
    Ok(Meshes { primitives: primitives.collect(), ranges, distinct })
}

type Plan<'a> = (Geometry<'a>, Mode, usize, Vec<(usize, usize)>);

fn plan<'a>(file: &File<'_>, primitive: &'a json::mesh::Primitive, materials: &[NamedMaterial]) -> Result<Plan<'a>> {
    let others = primitive.extensions.as_ref().map(|it| &it.others);
    let check = |index: usize| find(&file.document.materials, Index::new(index as u32), "material").map(|_| index);
    let material = primitive.material.map_or(Ok(materials.len() - 1), |index| check(index.value()))?;
    let mut variants = Vec::new();
    for mapping in extension::<Variants>(others, "KHR_materials_variants")?.into_iter().flat_map(|it| it.mappings) {
        let material = check(mapping.material.value())?;
        variants.extend(mapping.variants.into_iter().map(|variant| (variant, material)));
    }

    let all = || variants.iter().map(|it| it.1).chain([material]).map(|index| materials[index].handle.read());
    let tangent_maps = [MapKind::Normal, MapKind::ClearcoatNormal, MapKind::Anisotropy];
    let tangents = all().find_map(|it| {
        tangent_maps.iter().find_map(|kind| Some(it.maps.get(kind)?.uv_set)).or((it.anisotropy > 0.0).then_some(0))
    });
    let mode = known(&primitive.mode, "mode")?;
    let geometry = Geometry {
        attributes: &primitive.attributes,
        indices: primitive.indices,
        mode: mode.as_gl_enum(),
        targets: primitive.targets.iter().flatten().map(|it| [it.positions, it.normals, it.tangents]).collect(),
        draco: extension(others, "KHR_draco_mesh_compression")?,
        tangents,
        blended: all().any(|it| it.alpha_mode == AlphaMode::Blend),
    };
    Ok((geometry, mode, material, variants))
}

/// Reads attributes from a primitive's Draco data, or else from its accessors.
struct Attributes<'a> {
    file: &'a File<'a>,
    geometry: &'a Geometry<'a>,
    draco: Option<draco::Decoded>,
}

impl Attributes<'_> {
    fn get<T: From<[f32; N]> + Clone, const N: usize>(
        &self,
        semantic: Semantic,
        types: &[Type],
    ) -> Result<Option<Vec<T>>> {
        let semantic = Checked::Valid(semantic);
        let Some(&index) = self.geometry.attributes.get(&semantic) else { return Ok(None) };
        let Some((components, values)) = self.draco.as_ref().and_then(|it| it.attributes.get(&semantic.to_string()))
        else {
            return self.file.floats(index, types, [1.0; N]).map(Some);
        };
        let normalize = accessor::normalizer(find(&self.file.document.accessors, index, "accessor")?)?;
        let vertex =
            |values: &[f32]| T::from(std::array::from_fn(|i| values.get(i).map_or(1.0, |&value| normalize(value))));
        Ok(Some(values.chunks(*components).map(vertex).collect()))
    }
}

fn read(file: &File<'_>, geometry: &Geometry<'_>, mode: Mode) -> Result<Mesh> {
    let mut source =
        Attributes { file, geometry, draco: geometry.draco.as_ref().map(|it| it.decode(file)).transpose()? };
    let positions: Vec<Vec3> = source.get(Semantic::Positions, &[Type::Vec3])?.unwrap_or_default();
    let (mode, mut corners) = match (&mut source.draco, geometry.indices) {
        (Some(draco), _) => (Mode::Triangles, std::mem::take(&mut draco.indices)),
        (None, Some(indices)) => (mode, file.indices(indices)?),
        (None, None) => (mode, (0..positions.len() as u32).collect()),
    };
    let (topology, indices) = match mode {
        Mode::Points => (Topology::Points, corners),
        Mode::Lines | Mode::Triangles => {
            let topology = if mode == Mode::Lines { Topology::Lines } else { Topology::Triangles };
            corners.truncate(corners.len() - corners.len() % topology as usize);
            (topology, corners)
        }
        Mode::LineStrip | Mode::LineLoop => {
            corners.extend(corners.first().copied().filter(|_| mode == Mode::LineLoop));
            (Topology::Lines, corners.windows(2).flatten().copied().collect())
        }
        Mode::TriangleStrip => (
            Topology::Triangles,
            corners.windows(3).enumerate().flat_map(|(i, it)| [it[0], it[1 + i % 2], it[2 - i % 2]]).collect(),
        ),
        Mode::TriangleFan => {
            (Topology::Triangles, corners.windows(3).flat_map(|it| [it[1], it[2], corners[0]]).collect())
        }
    };

    let text = |why: crate::Error| why.to_string();
    let mut mesh = Mesh::from_topology(topology, positions, indices).map_err(text)?;
    if let Some(normals) = source.get(Semantic::Normals, &[Type::Vec3])? {
        mesh = mesh.with_normals(normals).map_err(text)?;
        // The specification has tangents ignored where there are no normals.
        if let Some(tangents) = source.get::<Vec4, 4>(Semantic::Tangents, &[Type::Vec4, Type::Vec3])? {
            mesh = mesh.with_tangents(tangents).map_err(text)?;
        }
    }
    for uvs in (0..).map_while(|set| source.get::<Vec2, 2>(Semantic::TexCoords(set), &[Type::Vec2]).transpose()) {
        mesh = mesh.with_uvs(uvs?).map_err(text)?;
    }
    if let Some(colors) = source.get::<Vec4, 4>(Semantic::Colors(0), &[Type::Vec4, Type::Vec3])? {
        mesh = mesh.with_colors(colors).map_err(text)?;
    }
    let mut sets = Vec::new();
    while let Some(joints) = source.get(Semantic::Joints(sets.len() as u32), &[Type::Vec4])? {
        let weights = source.get(Semantic::Weights(sets.len() as u32), &[Type::Vec4])?;
        sets.push([joints, weights.ok_or_else(|| format!("it has JOINTS_{} without weights", sets.len()))?]);
    }
    mesh = mesh.with_influences(sets).map_err(text)?;
    for target in &geometry.targets {
        let [positions, normals, tangents] =
            target.map(|it| it.map(|index| file.floats(index, &[Type::Vec3, Type::Vec4], [0.0; 3])).transpose());
        mesh = mesh.with_morph([positions?, normals?, tangents?]).map_err(text)?;
    }
    if let Some(uv_set) = geometry.tangents.filter(|_| mesh.tangents().is_empty()) {
        mesh = mesh.with_generated_tangents(uv_set);
    }
    Ok(mesh.optimize(geometry.blended))
}
