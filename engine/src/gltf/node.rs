//! The node tree, with its cameras and lights.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use gltf::json::accessor::Type;
use gltf::json::extensions::scene::khr_lights_punctual as punctual;
use gltf::json::{self, Index};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::document::{Document, extension, find, known};
use super::mesh::Meshes;
use super::{File, Result, Within};
use crate::model::{Content, Node, Tree};
use crate::{Camera, Extras, Light, LightKind, Name, Projection, Transform};

pub(super) struct Visit {
    pub(super) node: usize,
    /// Its parent's place in the order.
    parent: Option<usize>,
}

/// The nodes of one scene, depth first.
pub(super) struct Order {
    name: String,
    pub(super) visits: Vec<Visit>,
}

#[derive(Deserialize)]
struct Instancing {
    attributes: std::collections::BTreeMap<String, Index<json::Accessor>>,
}

/// One for each scene. A file without scenes has one, of all its nodes.
pub(super) fn orders(file: &File<'_>) -> Result<Vec<Order>> {
    let document = &file.document;
    let nodes = &document.nodes;
    let children = |node: usize| nodes[node].children.iter().flatten().map(|child| child.value());
    let mut parents: Vec<Option<usize>> = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in node.children.iter().flatten() {
            find(nodes, child, "node").within("node", index)?;
            if let Some(other) = parents[child.value()].replace(index) {
                return Err(format!("node {child} has two parents, {other} and {index}, or is its own ancestor"));
            }
        }
    }
    let walk = |roots: &mut dyn DoubleEndedIterator<Item = usize>| {
        let (mut visits, mut seen) = (Vec::new(), FxHashSet::default());
        let mut stack: Vec<Visit> = roots.rev().map(|node| Visit { node, parent: None }).collect();
        while let Some(visit) = stack.pop() {
            if seen.insert(visit.node) {
                stack.extend(children(visit.node).rev().map(|node| Visit { node, parent: Some(visits.len()) }));
                visits.push(visit);
            }
        }
        (visits, seen)
    };
    // With one parent each, a node that no root reaches hangs from a cycle.
    let (everything, seen) = walk(&mut (0..nodes.len()).filter(|&node| parents[node].is_none()));
    if let Some(node) = (0..nodes.len()).find(|node| seen.len() < nodes.len() && !seen.contains(node)) {
        return Err(format!("node {node} or one of its ancestors is in a cycle"));
    }
    if document.scenes.is_empty() {
        return Ok(vec![Order { name: String::new(), visits: everything }]);
    }
    find(&document.scenes, document.scene.unwrap_or(Index::new(0)), "scene")?;
    let order = |scene: &super::document::Scene| {
        scene.nodes.iter().try_for_each(|&root| find(nodes, root, "node").map(drop))?;
        let visits = walk(&mut scene.nodes.iter().map(|root| root.value())).0;
        file.allowance.spend((visits.len() * size_of::<Node>()) as u64)?;
        Ok(Order { name: scene.name.clone(), visits })
    };
    document.scenes.iter().map(order).collect()
}

/// An entity holds one mesh, light or camera, so a node with several things gets a child for each further one.
pub(super) fn read_tree(file: &File<'_>, order: &Order, meshes: &Meshes, animated: &FxHashSet<usize>) -> Result<Tree> {
    let document = &file.document;
    let (mut nodes, mut places, mut cameras) = (Vec::with_capacity(order.visits.len()), Vec::new(), Vec::new());
    for visit in &order.visits {
        let (node, this) = (&document.nodes[visit.node], nodes.len());
        let mut add = || -> Result<()> {
            let camera = node.camera.map(|index| read_camera(document, index)).transpose()?;
            let light = node.extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref());
            let light = light.map(|it| read_light(document, it.light)).transpose()?;
            let primitives =
                node.mesh.map_or(0..0, |mesh| meshes.ranges[&mesh.value()].clone()).map(Content::Primitive);
            let others = node.extensions.as_ref().map(|it| &it.others);
            let copies = extension(others, "EXT_mesh_gpu_instancing")?.map(|it| read_copies(file, &it)).transpose()?;
            let further = primitives.len().saturating_mul(copies.as_ref().map_or(1, Vec::len)).saturating_sub(1);
            file.allowance.spend(further.saturating_mul(size_of::<Node>()) as u64)?;

            let direct = primitives.clone().filter(|_| copies.is_none());
            let mut contents = camera.map(Content::Camera).into_iter().chain(light.map(Content::Light)).chain(direct);
            nodes.push(Node {
                name: node.name.as_ref().map(Name::new).unwrap_or_default(),
                parent: visit.parent.map(|parent| places[parent]),
                transform: transform(node),
                content: contents.next(),
                extras: node.extras.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).map(Extras::new),
                hidden: extension::<json::Value>(others, "KHR_node_visibility")?
                    .is_some_and(|it| it["visible"] == false),
                animated: animated.get(&visit.node).copied(),
            });
            let child = |transform: Transform, content: Content| Node {
                parent: Some(this),
                transform,
                content: Some(content),
                ..Node::default()
            };
            nodes.extend(contents.map(|content| child(Transform::IDENTITY, content)));
            nodes.extend(
                copies.iter().flatten().flat_map(|&copy| primitives.clone().map(move |content| child(copy, content))),
            );
            Ok(())
        };
        add().within("node", visit.node)?;
        places.push(this);
        let camera_name =
            |camera: Index<json::Camera>| document.cameras[camera.value()].name.clone().or(node.name.clone());
        cameras.extend(node.camera.map(|camera| (camera, camera_name(camera).unwrap_or_default(), this)));
    }
    cameras.sort();
    Ok(Tree {
        name: order.name.clone(),
        nodes,
        cameras: cameras.into_iter().map(|(_, name, node)| (name, node)).collect(),
    })
}

fn read_copies(file: &File<'_>, instancing: &Instancing) -> Result<Vec<Transform>> {
    let read = |name: &str, ty: Type| {
        instancing.attributes.get(name).map(|&it| file.floats::<Vec4, 4>(it, &[ty], [0.0; 4])).transpose()
    };
    let parts = [read("TRANSLATION", Type::Vec3)?, read("ROTATION", Type::Vec4)?, read("SCALE", Type::Vec3)?];
    let count = parts.iter().flatten().map(Vec::len).max().unwrap_or(0);
    if parts.iter().flatten().any(|part| part.len() != count) {
        return Err("the accessors of its instances differ in count".into());
    }
    file.allowance.spend((count * size_of::<Transform>()) as u64)?;
    let value = |part: usize, index: usize, default: Vec4| parts[part].as_ref().map_or(default, |values| values[index]);
    let copy = |index: usize| Transform {
        translation: value(0, index, Vec4::ZERO).truncate(),
        rotation: Quat::from_vec4(value(1, index, Vec4::W).normalize_or(Vec4::W)),
        scale: value(2, index, Vec4::ONE).truncate(),
    };
    Ok((0..count).map(copy).collect())
}

fn transform(node: &json::Node) -> Transform {
    let Some(matrix) = node.matrix.as_ref().map(Mat4::from_cols_array) else {
        return Transform {
            translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
            rotation: Quat::from_vec4(node.rotation.map_or(Vec4::W, |it| Vec4::from(it.0).normalize_or(Vec4::W))),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        };
    };
    // glTF requires that it decomposes. An axis may be squashed to nothing, and is then found from the others.
    let axes = [0, 1, 2].map(|axis| matrix.col(axis).truncate());
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| axes[b].length_squared().total_cmp(&axes[a].length_squared()));
    let mut unit = [Vec3::ZERO; 3];
    unit[order[0]] = axes[order[0]].normalize_or(Vec3::AXES[order[0]]);
    unit[order[1]] =
        axes[order[1]].reject_from_normalized(unit[order[0]]).normalize_or(unit[order[0]].any_orthonormal_vector());
    unit[order[2]] = unit[(order[2] + 1) % 3].cross(unit[(order[2] + 2) % 3]);
    Transform {
        translation: matrix.w_axis.truncate(),
        rotation: Quat::from_mat3(&Mat3::from_cols(unit[0], unit[1], unit[2])).normalize(),
        scale: Vec3::from([0, 1, 2].map(|axis| axes[axis].dot(unit[axis]))),
    }
}

fn read_camera(document: &Document, index: Index<json::Camera>) -> Result<Camera> {
    let camera = find(&document.cameras, index, "camera")?;
    let projection = match known(&camera.type_, "type").within("camera", index.value())? {
        json::camera::Type::Perspective => camera.perspective.as_ref().map(|it| Projection::Perspective {
            fov_y: it.yfov,
            near: it.znear,
            far: it.zfar.unwrap_or(f32::INFINITY),
        }),
        json::camera::Type::Orthographic => camera.orthographic.as_ref().map(|it| Projection::Orthographic {
            height: 2.0 * it.ymag.abs(),
            near: it.znear,
            far: it.zfar,
        }),
    };
    let projection = projection
        .filter(Projection::is_valid)
        .ok_or_else(|| format!("the lens of camera {index} is missing or sees nothing"))?;
    Ok(Camera { priority: -1, ..Camera::new(projection) })
}

fn read_light(document: &Document, index: Index<punctual::Light>) -> Result<Light> {
    let lights = document.extensions.khr_lights_punctual.as_ref().map_or(&[][..], |it| &it.lights);
    let light = find(lights, index, "light")?;
    let kind = match known(&light.type_, "type").within("light", index.value())? {
        punctual::Type::Directional => LightKind::Sun,
        punctual::Type::Point => LightKind::Point,
        punctual::Type::Spot => {
            let angles = light.spot.as_ref().map(|it| (it.inner_cone_angle, it.outer_cone_angle));
            let (inner, outer) = angles.unwrap_or((0.0, std::f32::consts::FRAC_PI_4));
            LightKind::Spot { inner, outer }
        }
    };
    // Older exporters write a range of zero for none.
    let range = light.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY);
    Ok(Light::new(kind, light.intensity).with_color(light.color).with_range(range))
}
