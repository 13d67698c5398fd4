//! Decides which entities a scene becomes.
//!
//! An entity holds one mesh, light or camera, so a node with several things gets a child for each further one. A joint
//! gets an entity only for what it holds, and what hangs from it follows it through a socket.

use glam::{Quat, Vec4};
use gltf::json::accessor::Type;
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::file::{extension, find};
use super::mesh::Meshes;
use super::node::{Order, is_hidden, read_camera, read_light, transform};
use super::rig::{Role, is_bare};
use super::{File, Result, Within};
use crate::ecs::{Extras, Name, Socket, Transform};
use crate::model::data::{Content, Deformed, Node, Tree};
use crate::model::skeleton::{Field, Rig};

#[derive(Deserialize)]
struct Instancing {
    attributes: std::collections::BTreeMap<String, Index<json::Accessor>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Owner {
    Node(usize),
    Light(usize),
    Camera(usize),
}

pub(super) fn read(file: &File<'_>, order: &Order, meshes: &Meshes, rig: &Rig, roles: &[Role]) -> Result<Tree> {
    let mut moved: FxHashMap<Owner, Vec<usize>> = FxHashMap::default();
    for (index, property) in rig.properties.iter().enumerate() {
        let owner = match property.field {
            Field::Visible => Owner::Node,
            Field::Light(_) => Owner::Light,
            Field::Camera(_) => Owner::Camera,
            _ => continue,
        };
        moved.entry(owner(property.owner)).or_default().push(index);
    }
    let socket = |role: &Role| {
        role.row.filter(|_| role.inner).map(|row| Socket { joint: rig.rows[row as usize].name.clone(), row: Some(row) })
    };

    let (mut nodes, mut cameras, mut properties) = (Vec::with_capacity(order.visits.len()), Vec::new(), Vec::new());
    // For each visit, the nearest entity at or above it.
    let mut places: Vec<Option<usize>> = Vec::new();
    for visit in &order.visits {
        let (node, role, this) = (&file.document.nodes[visit.node], &roles[visit.node], nodes.len());
        let parent = visit.parent.and_then(|parent| places[parent]);
        if role.inner && is_bare(node) {
            places.push(parent);
            continue;
        }
        places.push(Some(this));
        nodes.push(Node {
            name: node.name.as_ref().map(Name::new).unwrap_or_default(),
            parent,
            transform: if role.inner { Transform::IDENTITY } else { transform(node) },
            extras: node.extras.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).map(Extras::new),
            hidden: is_hidden(node),
            row: role.row.filter(|_| !role.inner),
            socket: socket(role).or_else(|| socket(&roles[order.visits[visit.parent?].node])),
            ..Node::default()
        });
        add_contents(file, node, role, meshes, rig, &mut nodes).within("node", visit.node)?;

        let owners = [
            Some((Owner::Node(visit.node), this)),
            node.camera.map(|camera| (Owner::Camera(camera.value()), this)),
            light_of(node).map(|light| (Owner::Light(light.value()), this + usize::from(node.camera.is_some()))),
        ];
        for (owner, holder) in owners.into_iter().flatten() {
            properties.extend(moved.get(&owner).into_iter().flatten().map(|&property| (property, holder)));
        }
        let camera_name = |camera: Index<json::Camera>| {
            file.document.cameras[camera.value()].as_ref().ok()?.name.clone().or(node.name.clone())
        };
        cameras.extend(node.camera.map(|camera| (camera, camera_name(camera).unwrap_or_default(), this)));
    }
    cameras.sort();
    let cameras = cameras.into_iter().map(|(_, name, node)| (name, node)).collect();
    Ok(Tree { name: order.name.clone(), nodes, cameras, properties })
}

fn light_of(node: &json::Node) -> Option<Index<json::extensions::scene::khr_lights_punctual::Light>> {
    Some(node.extensions.as_ref()?.khr_lights_punctual.as_ref()?.light)
}

/// Gives what `node` holds to the last of `nodes`, or to new children of that.
fn add_contents(
    file: &File<'_>,
    node: &json::Node,
    role: &Role,
    meshes: &Meshes,
    rig: &Rig,
    nodes: &mut Vec<Node>,
) -> Result<()> {
    let camera = node.camera.map(|index| read_camera(&file.document, index)).transpose()?;
    let light = light_of(node).map(|index| read_light(&file.document, index)).transpose()?;
    let primitives = node.mesh.map_or(Ok(0..0), |mesh| meshes.ranges[&mesh.value()].clone())?;
    let instancing = extension(node.extensions.as_ref().map(|it| &it.others), "EXT_mesh_gpu_instancing")?;
    let copies =
        instancing.filter(|it: &Instancing| !it.attributes.is_empty()).map(|it| read_copies(file, &it)).transpose()?;
    let further = primitives.len().saturating_mul(copies.as_ref().map_or(1, Vec::len)).saturating_sub(1);
    file.budget.spend(further.saturating_mul(size_of::<Node>()) as u64)?;

    let mut contents: Vec<Content> = camera.map(Content::Camera).into_iter().chain(light.map(Content::Light)).collect();
    let first_mesh = contents.len();
    for index in primitives {
        contents
            .push(Content::Primitive(index, deformed(file, node, role, &meshes.primitives[index].mesh.read(), rig)?));
    }
    let copied = contents.split_off(if copies.is_some() { first_mesh } else { contents.len() });

    // A skinned mesh lies in the model's space. It takes its node's entity only if nothing else needs the node's place.
    let is_skinned = |it: &Content| matches!(it, Content::Primitive(_, Some(Deformed { skin: Some(_), .. })));
    let alone =
        node.children.iter().flatten().next().is_none() && role.row.is_none() && contents.iter().all(is_skinned);
    let (this, mut contents) = (nodes.len() - 1, contents.into_iter().peekable());
    nodes[this].content = contents.next_if(|it| alone || !is_skinned(it));
    if nodes[this].content.as_ref().is_some_and(is_skinned) {
        (nodes[this].transform, nodes[this].socket) = (Transform::IDENTITY, None);
    }
    let child = |transform: Transform, content: Content| Node {
        parent: Some(this),
        transform,
        content: Some(content),
        ..Node::default()
    };
    nodes.extend(contents.map(|content| Node { is_further: true, ..child(Transform::IDENTITY, content) }));
    nodes.extend(copies.iter().flatten().flat_map(|&copy| copied.iter().map(move |&content| child(copy, content))));
    Ok(())
}

fn deformed(
    file: &File<'_>,
    node: &json::Node,
    role: &Role,
    mesh: &crate::graphics::Mesh,
    rig: &Rig,
) -> Result<Option<Deformed>> {
    let parts = mesh.deformable();
    if let Some(index) = node.skin {
        role.broken_skin.clone().map_or(Ok(()), Err)?;
        file.budget.spend(parts.joints.len() as u64)?;
        let count = rig.skins[index.value()].rows.len();
        if let Some(joint) = parts.joints.iter().find(|&&joint| usize::from(joint) >= count) {
            return Err(format!("its mesh names the joint {joint}, which is out of range: skin {index} has {count}"));
        }
    }
    let skin = node.skin.filter(|_| !parts.joints.is_empty()).map(|it| it.value() as u32);
    let weights = [role.weights.start, role.weights.end];
    Ok((skin.is_some() || !parts.morphs.is_empty()).then_some(Deformed { placement: 0, skin, weights }))
}

fn read_copies(file: &File<'_>, instancing: &Instancing) -> Result<Vec<Transform>> {
    let read = |name: &str, ty: Type| {
        instancing.attributes.get(name).map(|&it| file.floats::<Vec4, 4>(it, &[ty], [0.0; 4])).transpose()
    };
    let parts = [read("TRANSLATION", Type::Vec3)?, read("ROTATION", Type::Vec4)?, read("SCALE", Type::Vec3)?];
    // All three are optional, and then an attribute of the application's own says how many there are.
    let count = match (parts.iter().flatten().next(), instancing.attributes.values().next()) {
        (None, Some(&custom)) => find(&file.document.accessors, custom, "accessor")?.count.0 as usize,
        (first, _) => first.map_or(0, Vec::len),
    };
    if parts.iter().flatten().any(|part| part.len() != count) {
        return Err("the accessors of its instances differ in count".into());
    }
    file.budget.spend(count.saturating_mul(size_of::<Transform>()) as u64)?;
    let value = |part: usize, index: usize, default: Vec4| parts[part].as_ref().map_or(default, |values| values[index]);
    let copy = |index: usize| Transform {
        translation: value(0, index, Vec4::ZERO).truncate(),
        rotation: Quat::from_vec4(value(1, index, Vec4::W).normalize_or(Vec4::W)),
        scale: value(2, index, Vec4::ONE).truncate(),
    };
    Ok((0..count).map(copy).collect())
}
