//! Primitives become meshes, in parallel. Those that differ only in material share one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::{Affine3A, Vec2, Vec3, Vec4};
use gltf::json::accessor::Type;
use gltf::json::mesh::{Mode, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::file::{Paint, accessor, draco, extension, find, known};
use super::material::Materials;
use super::node::{self, Order};
use super::{File, Result, Within};
use crate::asset::{CookKey, EntryReader, EntryWriter, Handle};
use crate::graphics::{AlphaMode, MapKind, Mesh, Topology, find_hulls, keep_apart, new_family};
use crate::model::data::Primitive;

/// A file with fewer triangles is cooked too quickly to need an entry in the cache.
const LEAST_CACHED: usize = 8192;

pub(super) struct Meshes {
    pub(super) primitives: Vec<Primitive>,
    /// Into `primitives`, by the mesh's index.
    pub(super) ranges: FxHashMap<usize, Result<Range<usize>>>,
    pub(super) distinct: Vec<Handle<Mesh>>,
    /// The variants that lack a material, with the cause.
    pub(super) broken_variants: BTreeMap<usize, String>,
}

/// All that decides what mesh a primitive becomes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Geometry<'a> {
    attributes: &'a BTreeMap<Checked<Semantic>, Index<json::Accessor>>,
    indices: Option<Index<json::Accessor>>,
    mode: u32,
    /// The accessors of position, normal and tangent in each morph target.
    targets: Vec<[Option<Index<json::Accessor>>; 3]>,
    /// Likewise of UVs and colours, if any has them.
    paints: Vec<Paint>,
    draco: Option<draco::Compressed>,
    /// The UV set to make tangents for, if it has none.
    tangents: Option<u32>,
    blended: bool,
    /// Whether either side of a triangle hides what lies behind it.
    covers: bool,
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

fn meshes_in<'a>(file: &'a File<'_>, order: &'a Order) -> impl Iterator<Item = Index<json::Mesh>> {
    order.visits.iter().filter_map(|it| file.document.nodes[it.node].mesh)
}

/// The specification has a primitive without positions skipped.
fn drawn(mesh: &json::Mesh) -> impl Iterator<Item = (usize, &json::mesh::Primitive)> {
    mesh.primitives.iter().enumerate().filter(|it| it.1.attributes.contains_key(&Checked::Valid(Semantic::Positions)))
}

/// Those that a scene shows in no variant.
pub(super) fn materials_in(file: &File<'_>, order: &Order) -> FxHashSet<usize> {
    let used: FxHashSet<usize> = meshes_in(file, order).map(|it| it.value()).collect();
    let meshes = used.into_iter().filter_map(|index| file.document.meshes.get(index)).flatten();
    meshes.flat_map(drawn).filter_map(|it| Some(it.1.material?.value())).collect()
}

pub(super) fn read_all(file: &File<'_>, orders: &[Result<Order>], materials: &Materials) -> Result<Meshes> {
    let used: BTreeSet<_> = orders.iter().flatten().flat_map(|order| meshes_in(file, order)).collect();
    let (mut geometries, mut plans, mut broken_variants) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
    for index in used {
        let plan = |(place, primitive): (usize, _)| {
            let (mut geometry, mode, material, variants) = plan(file, primitive, materials, &mut broken_variants)?;
            let painted = file.document.painted_meshes.get(index.value()).map(|it| it.as_ref().map_err(String::clone));
            let paints = painted.transpose()?.and_then(|it| it.primitives[place].targets.clone());
            geometry.paints = paints.filter(|all| all.iter().any(|it| *it != Paint::default())).unwrap_or_default();
            let next = geometries.len();
            Ok((geometries.entry(geometry).or_insert((next, mode)).0, material, variants))
        };
        let planned = find(&file.document.meshes, index, "mesh")
            .and_then(|mesh| drawn(mesh).map(plan).collect::<Result<Vec<_>>>().within("mesh", index.value()));
        plans.push((index.value(), planned));
    }

    let mut geometries: Vec<_> = geometries.into_iter().collect();
    geometries.sort_by_key(|(_, (place, _))| *place);
    // Each counts where it is first placed.
    let (worlds, mut placed) = (first_placements(file, &orders[file.document.default_scene()]), BTreeMap::new());
    for (world, planned) in plans.iter().filter_map(|it| worlds.get(&it.0).zip(it.1.as_ref().ok())) {
        planned.iter().for_each(|it| _ = placed.entry(it.0).or_insert(*world));
    }
    let geometries: Vec<(Geometry<'_>, Mode)> = geometries.into_iter().map(|(it, (_, mode))| (it, mode)).collect();
    let (family, imported) = (new_family(), import(file, &geometries, placed)?);
    let decoded: Vec<Result<Handle<Mesh>>> = imported.into_iter().map(|it| Ok(it?.in_family(family).into())).collect();

    let (mut primitives, mut ranges) = (Vec::new(), FxHashMap::default());
    for (index, planned) in plans {
        let first = primitives.len();
        let range = planned.and_then(|planned| {
            for (place, material, variants) in planned {
                primitives.push(Primitive { mesh: decoded[place].clone().within("mesh", index)?, material, variants });
            }
            Ok(first..primitives.len())
        });
        ranges.insert(index, range);
    }
    Ok(Meshes { primitives, ranges, distinct: decoded.into_iter().flatten().collect(), broken_variants })
}

/// From the cook cache, if it has them.
fn import(
    file: &File<'_>,
    geometries: &[(Geometry<'_>, Mode)],
    placed: BTreeMap<usize, Affine3A>,
) -> Result<Vec<Result<Mesh>>> {
    // These also depend on which images there are.
    let options: Vec<[u32; 3]> = geometries
        .iter()
        .map(|it| [it.0.tangents.unwrap_or(u32::MAX), it.0.blended.into(), it.0.covers.into()])
        .collect();
    let buffers = file.buffers.iter().map(|it| it.as_deref().unwrap_or_default());
    let key = CookKey::new("meshes", [file.json, bytemuck::cast_slice(&options)].into_iter().chain(buffers));
    let read_entry = |mut entry: EntryReader| geometries.iter().map(|_| Ok(Mesh::read_entry(&mut entry))).collect();
    if let Some(entry) = file.context.cache.fetch(key) {
        return Ok(read_entry(entry));
    }
    let meshes = cook(file, geometries, placed)?;
    if meshes.iter().any(|it| it.is_err())
        || meshes.iter().flatten().map(|it| it.indices().len()).sum::<usize>() < 3 * LEAST_CACHED
    {
        return Ok(meshes);
    }
    let mut entry = EntryWriter::default();
    meshes.into_iter().flatten().for_each(|it| it.write_entry(&mut entry));
    Ok(read_entry(file.context.cache.store(key, entry)))
}

fn cook(
    file: &File<'_>,
    geometries: &[(Geometry<'_>, Mode)],
    placed: BTreeMap<usize, Affine3A>,
) -> Result<Vec<Result<Mesh>>> {
    let done = AtomicUsize::new(0);
    let advance = || {
        (file.context.report)(0.4 + 0.275 * (done.fetch_add(1, Ordering::Relaxed) + 1) as f32 / geometries.len() as f32)
    };
    let decode =
        |(geometry, mode): &(Geometry<'_>, Mode)| file.isolate(read(file, geometry, *mode)).inspect(|_| advance());
    let mut decoded: Vec<Result<Mesh>> = geometries.par_iter().map(decode).collect::<Result<_>>()?;
    let (places, meshes): (Vec<usize>, Vec<_>) =
        placed.into_iter().filter_map(|(place, world)| Some((place, (decoded[place].as_ref().ok()?, world)))).unzip();
    let hulls = find_hulls(&meshes, |index| geometries[places[index]].0.blended);
    keep_apart(&meshes).into_iter().for_each(|(index, mesh)| decoded[places[index]] = Ok(mesh));
    hulls.into_iter().for_each(|index| decoded[places[index]].iter_mut().for_each(Mesh::mark_as_hull));
    Ok(decoded.into_par_iter().map(|it| it.map(Mesh::with_pages).inspect(|_| advance())).collect())
}

/// By the index of the mesh, with no clip playing. A skin's vertices are where they were bound.
fn first_placements(file: &File<'_>, order: &Result<Order>) -> FxHashMap<usize, Affine3A> {
    let (mut worlds, mut found) = (Vec::<Affine3A>::new(), FxHashMap::default());
    for visit in order.iter().flat_map(|it| &it.visits) {
        let node = &file.document.nodes[visit.node];
        let world = visit.parent.map_or(Affine3A::IDENTITY, |it| worlds[it]) * node::transform(node).to_affine();
        worlds.push(world);
        node.mesh
            .iter()
            .for_each(|it| _ = found.entry(it.value()).or_insert(node.skin.map_or(world, |_| Affine3A::IDENTITY)));
    }
    found
}

type Plan<'a> = (Geometry<'a>, Mode, usize, Vec<(usize, usize)>);

fn plan<'a>(
    file: &File<'_>,
    primitive: &'a json::mesh::Primitive,
    materials: &Materials,
    broken_variants: &mut BTreeMap<usize, String>,
) -> Result<Plan<'a>> {
    let others = primitive.extensions.as_ref().map(|it| &it.others);
    let check = |index: usize| {
        find(&file.document.materials, Index::new(index as u32), "material")?;
        materials.broken.get(&index).cloned().map_or(Ok(index), Err)
    };
    let material = primitive.material.map_or(Ok(materials.all.len() - 1), |index| check(index.value()))?;
    let mut variants = Vec::new();
    for mapping in extension::<Variants>(others, "KHR_materials_variants")?.into_iter().flat_map(|it| it.mappings) {
        match check(mapping.material.value()) {
            Ok(material) => variants.extend(mapping.variants.into_iter().map(|variant| (variant, material))),
            Err(cause) => broken_variants.extend(mapping.variants.into_iter().map(|variant| (variant, cause.clone()))),
        }
    }

    let all = || variants.iter().map(|it| it.1).chain([material]).map(|index| materials.all[index].handle.read());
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
        paints: Vec::new(),
        draco: extension(others, "KHR_draco_mesh_compression")?,
        tangents,
        blended: all().any(|it| it.alpha_mode == AlphaMode::Blend),
        covers: all().all(|it| it.double_sided && it.alpha_mode != AlphaMode::Blend && it.transmission == 0.0),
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

    let text = |why: crate::base::Error| why.to_string();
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
    for it in &geometry.paints {
        let [first, second] = [it.texcoord_0, it.texcoord_1]
            .map(|it| it.map(|index| file.floats(index, &[Type::Vec2], [0.0; 2])).transpose());
        let colors = it.color_0.map(|index| file.floats(index, &[Type::Vec4, Type::Vec3], [0.0; 4])).transpose()?;
        mesh = mesh.with_paint([first?, second?], colors).map_err(text)?;
    }
    if let Some(uv_set) = geometry.tangents.filter(|_| mesh.tangents().is_empty()) {
        mesh = mesh.with_generated_tangents(uv_set);
    }
    Ok(if geometry.covers { mesh.with_duplicates_covered() } else { mesh }.optimize(geometry.blended))
}
