//! The node tree, with its cameras and lights.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use gltf::json::extensions::scene::khr_lights_punctual as punctual;
use gltf::json::{self, Index};

use super::document::{Document, find, known};
use super::mesh::Meshes;
use super::{Result, Within};
use crate::model::{Content, Node};
use crate::{Camera, Light, LightKind, Name, Projection, Transform};

/// The most entities that one model may become.
const MAX_NODES: usize = 1 << 24;

pub(super) struct Visit {
    pub(super) node: usize,
    pub(super) parent: Option<usize>,
}

/// The nodes of the default scene, depth first. A file without scenes shows all its nodes.
pub(super) fn order(document: &Document) -> Result<Vec<Visit>> {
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
        let (mut order, mut seen) = (Vec::new(), vec![false; nodes.len()]);
        let mut stack: Vec<Visit> = roots.rev().map(|node| Visit { node, parent: None }).collect();
        while let Some(visit) = stack.pop() {
            if !std::mem::replace(&mut seen[visit.node], true) {
                stack.extend(children(visit.node).rev().map(|node| Visit { node, parent: Some(visit.node) }));
                order.push(visit);
            }
        }
        (order, seen)
    };
    // With one parent each, a node that no root reaches hangs from a cycle.
    let (everything, seen) = walk(&mut (0..nodes.len()).filter(|&node| parents[node].is_none()));
    if let Some(node) = seen.iter().position(|seen| !seen) {
        return Err(format!("node {node} or one of its ancestors is in a cycle"));
    }
    if document.scenes.is_empty() {
        return Ok(everything);
    }
    let scene = find(&document.scenes, document.scene.unwrap_or(Index::new(0)), "scene")?;
    scene.nodes.iter().try_for_each(|&root| find(nodes, root, "node").map(drop))?;
    Ok(walk(&mut scene.nodes.iter().map(|root| root.value())).0)
}

/// The model's nodes, and the place among them of each node of the file.
///
/// An entity holds one mesh, light or camera, so a node with several things gets a child for each further one.
pub(super) fn read_all(
    document: &Document,
    order: &[Visit],
    meshes: &Meshes,
) -> Result<(Vec<Node>, Vec<Option<usize>>)> {
    let primitives = |node: &json::Node| node.mesh.map_or(&[][..], |mesh| &meshes[&mesh.value()]);
    let total: usize = order.iter().map(|visit| primitives(&document.nodes[visit.node]).len().max(1)).sum();
    if total > MAX_NODES {
        return Err(format!("its {total} nodes and placed primitives are past the limit of {MAX_NODES}"));
    }
    let (mut nodes, mut places) = (Vec::with_capacity(total), vec![None; document.nodes.len()]);
    for visit in order {
        let node = &document.nodes[visit.node];
        let camera = node.camera.map(|index| read_camera(document, index)).transpose().within("node", visit.node)?;
        let light = node.extensions.as_ref().and_then(|it| it.khr_lights_punctual.as_ref());
        let light = light.map(|it| read_light(document, it.light)).transpose().within("node", visit.node)?;
        let others = camera.map(Content::Camera).into_iter().chain(light.map(Content::Light));
        let mut contents = others.chain(primitives(node).iter().cloned().map(Content::Mesh));

        let name = node.name.as_ref().map(Name::new).unwrap_or_default();
        let (parent, this) = (visit.parent.and_then(|parent| places[parent]), Some(nodes.len()));
        places[visit.node] = this;
        nodes.push(Node { name, parent, transform: transform(node), content: contents.next(), animated: false });
        nodes.extend(contents.map(|content| Node {
            name: Name::default(),
            parent: this,
            transform: Transform::IDENTITY,
            content: Some(content),
            animated: false,
        }));
    }
    Ok((nodes, places))
}

/// The name and the place of each camera in the model, ordered by the cameras' indices.
pub(super) fn cameras(document: &Document, places: &[Option<usize>]) -> Vec<(String, usize)> {
    let placed = document.nodes.iter().zip(places).filter_map(|(node, place)| Some((node.camera?, (*place)?, node)));
    let mut placed: Vec<_> = placed.collect();
    placed.sort_by_key(|&(camera, ..)| camera);
    let name = |camera: Index<json::Camera>, node: &json::Node| {
        document.cameras[camera.value()].name.clone().or(node.name.clone())
    };
    placed.into_iter().map(|(camera, place, node)| (name(camera, node).unwrap_or_default(), place)).collect()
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
