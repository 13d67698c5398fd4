//! Meshes, with their skins and blend shapes.

use glam::{Mat4, Vec2, Vec3, Vec4};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use ufbx::{BlendChannel, Matrix, Mesh, MeshPart, Node, SkinDeformer};

use super::document::Document;
use super::{number, vector};
use crate::graphics::from_srgb;

const UV_SETS: usize = 2;
const MOST_INFLUENCES: usize = 8;

#[derive(Default)]
pub(super) struct Meshes {
    /// Without materials, by the mesh's number. Each has the number of its part.
    primitives: FxHashMap<u32, Vec<(usize, Value)>>,
}

/// Each is a morph target.
pub(super) fn channels(mesh: &Mesh) -> impl Iterator<Item = &BlendChannel> {
    mesh.blend_deformers.into_iter().flat_map(|it| &it.channels)
}

fn skin_of(mesh: &Mesh) -> Option<&SkinDeformer> {
    mesh.skin_deformers.into_iter().find(|it| !it.clusters.is_empty())
}

impl Meshes {
    /// Gives a node's entry its mesh and its skin.
    pub(super) fn add(&mut self, node: &Node, entry: &mut Value, document: &mut Document) {
        let Some(mesh) = &node.mesh else { return };
        let shared = self.primitives.entry(mesh.element.typed_id).or_insert_with(|| {
            let parts = mesh.material_parts.iter().flat_map(|part| [4, 1, 0].map(|mode| (part, mode)));
            parts
                .filter_map(|(part, mode)| Some((part.index as usize, primitive(mesh, part, mode, document)?)))
                .collect()
        });
        let with_material = |(part, primitive): &(usize, Value)| {
            let (mut primitive, material) = (primitive.clone(), node.materials.get(*part));
            // The first is for parts that have none.
            primitive["material"] = material.map_or(0, |it| it.element.typed_id + 1).into();
            // Beside a map, vertex colours are mostly masks for a shader.
            if material.is_some_and(|it| it.pbr.base_color.texture.is_some()) {
                primitive["attributes"].as_object_mut().map(|it| it.remove("COLOR_0"));
            }
            primitive
        };
        let primitives: Vec<Value> = shared.iter().map(with_material).collect();
        if primitives.is_empty() {
            return;
        }
        let mut own = json!({ "name": &*mesh.element.name, "primitives": primitives });
        if channels(mesh).next().is_some() {
            own["weights"] = channels(mesh).map(|it| number(it.weight)).collect();
            own["extras"]["targetNames"] = channels(mesh).map(|it| &*it.element.name).collect();
        }
        entry["mesh"] = document.add("meshes", own).into();
        if let Some(skin) = skin_of(mesh) {
            entry["skin"] = add_skin(node, skin, document).into();
        }
    }
}

/// A vertex that no bone moves follows its node, which is then the last joint.
fn add_skin(node: &Node, skin: &SkinDeformer, document: &mut Document) -> usize {
    let bones = skin.clusters.iter().map(|it| (it.bone_node.as_deref().unwrap_or(node), matrix(&it.geometry_to_bone)));
    let has_loose = skin.vertices.iter().any(|it| it.num_weights == 0);
    let joints = bones.chain(has_loose.then_some((node, Mat4::IDENTITY)));
    let (joints, matrices): (Vec<u32>, Vec<Mat4>) =
        joints.map(|(bone, matrix)| (bone.element.typed_id, matrix)).unzip();
    let skin = json!({ "joints": joints, "inverseBindMatrices": document.floats(&matrices) });
    document.add("skins", skin)
}

fn matrix(it: &Matrix) -> Mat4 {
    let columns = [
        [it.m00, it.m10, it.m20, 0.0],
        [it.m01, it.m11, it.m21, 0.0],
        [it.m02, it.m12, it.m22, 0.0],
        [it.m03, it.m13, it.m23, 1.0],
    ];
    Mat4::from_cols_array_2d(&columns.map(|column| column.map(number)))
}

/// The corners of a part's triangles, lines or points, by glTF's number for the mode.
fn corners(mesh: &Mesh, part: &MeshPart, mode: u32) -> Vec<u32> {
    let (mut corners, mut triangles) = (Vec::new(), vec![0; 3 * mesh.max_face_triangles]);
    for face in part.face_indices.iter().map(|&it| mesh.faces[it as usize]) {
        match (mode, face.num_indices) {
            (4, 3..) => {
                let count = mesh.triangulate_face(&mut triangles, face) as usize;
                corners.extend_from_slice(&triangles[..3 * count]);
            }
            (1, 2) | (0, 1) => corners.extend(face.index_begin..face.index_begin + face.num_indices),
            _ => {}
        }
    }
    corners
}

fn primitive(mesh: &Mesh, part: &MeshPart, mode: u32, document: &mut Document) -> Option<Value> {
    let corners = Some(corners(mesh, part, mode)).filter(|it| !it.is_empty())?;
    let (has_normals, uv_sets) = (mesh.vertex_normal.exists && mode == 4, mesh.uv_sets.len().min(UV_SETS));
    let normal = |corner: usize| if has_normals { vector(mesh.vertex_normal[corner]) } else { Vec3::ZERO };
    // V runs up the image.
    let uv = |set: usize, corner: usize| {
        let uv = mesh.uv_sets.get(set).filter(|it| it.vertex_uv.exists).map(|it| it.vertex_uv[corner]);
        uv.map_or(Vec2::ZERO, |it| Vec2::new(number(it.x), number(1.0 - it.y)))
    };
    let color = |corner: usize| {
        let color = mesh.vertex_color.exists.then(|| mesh.vertex_color[corner]);
        color
            .map_or(Vec4::ONE, |it| Vec3::from([it.x, it.y, it.z].map(|it| from_srgb(number(it)))).extend(number(it.w)))
    };

    // Corners that agree in everything become one vertex.
    let (mut places, mut kept) = (FxHashMap::default(), Vec::new());
    let place = |corner: usize| {
        let values = [normal(corner).extend(0.0), Vec4::from((uv(0, corner), uv(1, corner))), color(corner)];
        *places.entry((mesh.vertex_indices[corner], bytemuck::cast::<_, [u32; 12]>(values))).or_insert_with(|| {
            kept.push(corner);
            kept.len() as u32 - 1
        })
    };
    let indices: Vec<u32> = corners.into_iter().map(|it| it as usize).map(place).collect();
    let vertices: Vec<usize> = kept.iter().map(|&it| mesh.vertex_indices[it] as usize).collect();

    let positions: Vec<Vec3> = vertices.iter().map(|&it| vector(mesh.vertices[it])).collect();
    let mut attributes = json!({ "POSITION": document.floats(&positions) });
    if has_normals {
        attributes["NORMAL"] = document.floats(&kept.iter().map(|&it| normal(it)).collect::<Vec<_>>()).into();
    }
    for set in 0..uv_sets {
        attributes[format!("TEXCOORD_{set}")] =
            document.floats(&kept.iter().map(|&it| uv(set, it)).collect::<Vec<_>>()).into();
    }
    if mesh.vertex_color.exists {
        attributes["COLOR_0"] = document.floats(&kept.iter().map(|&it| color(it)).collect::<Vec<_>>()).into();
    }
    skin_of(mesh).iter().for_each(|it| add_influences(it, &vertices, &mut attributes, document));
    let targets: Vec<Value> = channels(mesh).map(|it| target(it, &vertices, document)).collect();
    Some(json!({ "attributes": attributes, "indices": document.indices(&indices), "mode": mode, "targets": targets }))
}

/// ufbx has each vertex's strongest first.
fn add_influences(skin: &SkinDeformer, vertices: &[usize], attributes: &mut Value, document: &mut Document) {
    for set in 0..skin.max_weights_per_vertex.clamp(1, MOST_INFLUENCES).div_ceil(4) {
        let four = |&vertex: &usize| {
            let own = skin
                .vertices
                .get(vertex)
                .map(|it| &(*skin.weights)[it.weight_begin as usize..][..it.num_weights as usize]);
            let pulls = [0, 1, 2, 3].map(|it| own.unwrap_or_default().get(4 * set + it));
            let joints = pulls.map(|it| it.map_or(skin.clusters.len() as f32, |it| it.cluster_index as f32));
            (joints, pulls.map(|it| it.map_or(0.0, |it| number(it.weight))))
        };
        let (joints, weights): (Vec<[f32; 4]>, Vec<[f32; 4]>) = vertices.iter().map(four).unzip();
        attributes[format!("JOINTS_{set}")] = document.floats(&joints).into();
        attributes[format!("WEIGHTS_{set}")] = document.floats(&weights).into();
    }
}

/// Of a channel with shapes in between, the last counts.
fn target(channel: &BlendChannel, vertices: &[usize], document: &mut Document) -> Value {
    let shape = channel.target_shape.as_deref();
    let places: Vec<usize> = vertices
        .iter()
        .map(|&it| shape.map_or(u32::MAX, |shape| ufbx::get_blend_shape_offset_index(shape, it)) as usize)
        .collect();
    let mut add = |offsets: &[ufbx::Vec3]| {
        document.sparse(places.iter().map(|&it| offsets.get(it).map_or(Vec3::ZERO, |it| vector(*it))))
    };
    let mut target = json!({ "POSITION": add(shape.map_or(&[], |it| &it.position_offsets)) });
    if let Some(shape) = shape.filter(|it| !it.normal_offsets.is_empty()) {
        target["NORMAL"] = add(&shape.normal_offsets).into();
    }
    target
}
