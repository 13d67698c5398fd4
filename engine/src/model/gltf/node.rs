//! The order of nodes, and each one's transform, camera and light.

use glam::{Mat3, Mat4, Quat, Vec3, Vec4};
use gltf::json::extensions::scene::khr_lights_punctual as punctual;
use gltf::json::{self, Index};
use rustc_hash::FxHashSet;

use super::file::{Document, Scene, find, from_value, known, nth};
use super::{File, Result, Within};
use crate::ecs::Transform;
use crate::graphics::{Camera, Light, LightKind, Projection};
use crate::model::data::Node;

#[derive(Clone)]
pub(super) struct Visit {
    pub(super) node: usize,
    /// Its parent's place in the order.
    pub(super) parent: Option<usize>,
}

/// The nodes of one scene, depth first.
pub(super) struct Order {
    pub(super) name: String,
    pub(super) visits: Vec<Visit>,
}

/// All nodes, and an order for each scene whose nodes are sound. A file without scenes has one, of all its nodes.
pub(super) fn orders(file: &File<'_>) -> Result<(Vec<Visit>, Vec<Result<Order>>)> {
    let document = &file.document;
    let (nodes, mut broken) = (&document.nodes, document.broken_nodes.clone());
    let children = |node: usize| nodes[node].children.iter().flatten().map(|child| child.value());
    let mut parents: Vec<Option<usize>> = vec![None; nodes.len()];
    for (index, child) in (0..nodes.len()).flat_map(|index| children(index).map(move |child| (index, child))) {
        if let Err(cause) = nth(nodes, child, "node").within("node", index) {
            broken.insert(index, cause);
        } else if let Some(other) = parents[child].replace(index) {
            broken.insert(child, format!("node {child} has two parents, {other} and {index}, or is its own ancestor"));
        }
    }
    let walk = |roots: &mut dyn DoubleEndedIterator<Item = usize>| {
        let (mut visits, mut seen) = (Vec::new(), FxHashSet::default());
        let mut stack: Vec<Visit> = roots.rev().map(|node| Visit { node, parent: None }).collect();
        while let Some(visit) = stack.pop() {
            if seen.insert(visit.node) {
                let known = children(visit.node).filter(|&child| child < nodes.len());
                stack.extend(known.rev().map(|node| Visit { node, parent: Some(visits.len()) }));
                visits.push(visit);
            }
        }
        (visits, seen)
    };
    // With one parent each, a node that no root reaches hangs from a cycle.
    let (mut everything, seen) = walk(&mut (0..nodes.len()).filter(|&node| parents[node].is_none()));
    for node in (0..nodes.len()).filter(|node| seen.len() < nodes.len() && !seen.contains(node)) {
        broken.entry(node).or_insert_with(|| format!("node {node} or one of its ancestors is in a cycle"));
        everything.push(Visit { node, parent: None });
    }
    let sound = |name: String, visits: Vec<Visit>| match visits.iter().find_map(|it| broken.get(&it.node)) {
        Some(cause) => Err(cause.clone()),
        None => Ok(Order { name, visits }),
    };
    if document.scenes.is_empty() {
        return Ok((everything.clone(), vec![sound(String::new(), everything)]));
    }
    find(&document.scenes, document.scene.unwrap_or(Index::new(0)), "scene")?;
    let order = |scene: &Result<Scene>| {
        let scene = scene.as_ref().map_err(String::clone)?;
        scene.nodes.iter().try_for_each(|root| nth(nodes, root.value(), "node").map(drop))?;
        let visits = walk(&mut scene.nodes.iter().map(|root| root.value())).0;
        file.budget.spend((visits.len() * size_of::<Node>()) as u64)?;
        sound(scene.name.clone(), visits)
    };
    Ok((everything, document.scenes.iter().map(|it| file.isolate(order(it))).collect::<Result<_>>()?))
}

pub(super) fn is_hidden(node: &json::Node) -> bool {
    let visibility = node.extensions.as_ref().and_then(|it| it.others.get("KHR_node_visibility"));
    visibility.is_some_and(|it| it["visible"] == false)
}

pub(super) fn transform(node: &json::Node) -> Transform {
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

pub(super) fn read_camera(document: &Document, index: Index<json::Camera>) -> Result<Camera> {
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
    let projection = projection.ok_or("it has no lens of its type").within("camera", index.value())?;
    projection.check().within("camera", index.value())?;
    Ok(Camera { priority: -1, ..Camera::new(projection) })
}

pub(super) fn read_light(document: &Document, index: Index<punctual::Light>) -> Result<Light> {
    let lights = document.extensions["KHR_lights_punctual"]["lights"].as_array().map_or(&[][..], Vec::as_slice);
    let light: punctual::Light = from_value(nth(lights, index.value(), "light")?).within("light", index.value())?;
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
    Ok(Light::new(kind, light.intensity).with_color(light.color).with_range(range).with_shadows())
}
