//! Reads FBX, and OBJ with MTL. ufbx parses them and brings them to glTF's axes and units. The result is laid out as a glTF file
//! in memory, so all that follows is shared with that format.

mod animation;
mod document;
mod image;
mod material;
mod mesh;
mod mtl;
mod obj;

use document::Document;
use glam::{DQuat, DVec3, Vec3};
use serde_json::{Value, json};
use ufbx::{CoordinateAxes, FileFormat, LightType, Node, ProjectionMode, Scene, WarningType};

use super::data::ModelData;
use super::gltf;
use crate::asset::Context;

type Result<T> = std::result::Result<T, String>;

pub(super) fn read(context: &Context<'_>, bytes: &[u8], is_obj: bool) -> Result<ModelData> {
    let (json, buffer) = {
        let scene = parse(context, bytes, is_obj)?;
        convert(context, &scene)?.finish()
    };
    gltf::read_parts(context, &json, Some(&buffer))
}

fn parse(context: &Context<'_>, bytes: &[u8], is_obj: bool) -> Result<ufbx::SceneRoot> {
    let _span = tracing::info_span!("read FBX", path = %context.path.display()).entered();
    let bytes = obj::text(bytes)?;
    let bytes: &[u8] = &if is_obj { obj::with_line_feeds(bytes) } else { bytes.into() };
    let (materials, axes) =
        (if is_obj { mtl::read(context, bytes)? } else { Vec::new() }, CoordinateAxes::right_handed_y_up());
    let memory_limit = (1 << 28) + 256 * bytes.len();
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: if is_obj { FileFormat::Obj } else { FileFormat::Fbx },
        obj_mtl_data: materials.into(),
        obj_axes: axes,
        obj_unit_meters: 1.0,
        target_axes: axes,
        target_camera_axes: axes,
        target_light_axes: axes,
        target_unit_meters: 1.0,
        space_conversion: ufbx::SpaceConversion::ModifyGeometry,
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        index_error_handling: ufbx::IndexErrorHandling::Clamp,
        generate_missing_normals: true,
        normalize_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..Default::default()
    };
    let format = if is_obj { "OBJ" } else { "FBX" };
    let scene = ufbx::load_memory(bytes, options);
    if is_obj && scene.as_ref().ok().is_none_or(|it| it.metadata.has_warning[WarningType::IndexClamped as usize]) {
        obj::check_lines(bytes)?;
    }
    let scene = scene.map_err(|why| format!("it is not valid {format}: {}", why.description))?;
    match is_obj && scene.meshes.is_empty() {
        true => Err("it has no faces, lines or points".into()),
        false => Ok(scene),
    }
}

/// Its nodes have ufbx's numbers.
fn convert(context: &Context<'_>, scene: &Scene) -> Result<Document> {
    let (mut document, mut meshes) = (Document::default(), mesh::Meshes::default());
    material::add_all(context, scene, &mut document)?;
    let numbers = |nodes: &ufbx::RefList<Node>| nodes.iter().map(|it| it.element.typed_id).collect::<Value>();
    for node in &scene.nodes {
        let ufbx::Transform { translation, rotation, scale } = node.local_transform;
        let mut entry = json!({
            "name": &*node.element.name,
            "translation": vector(translation),
            "rotation": quaternion(rotation),
            "scale": vector(scale),
            "children": if node.is_root { json!([]) } else { numbers(&node.children) },
        });
        meshes.add(node, &mut entry, &mut document);
        add_camera(node, &mut entry, &mut document);
        add_light(node, &mut entry, &mut document);
        if !node.visible && node.mesh.is_some() && node.children.is_empty() {
            entry["extensions"]["KHR_node_visibility"] = json!({ "visible": false });
        }
        document.add("nodes", entry);
    }
    document.add("scenes", json!({ "nodes": numbers(&scene.root_node.children) }));
    scene.anim_stacks.iter().try_for_each(|it| animation::add(scene, it, &mut document)).map(|()| document)
}

/// What is not finite becomes zero, as JSON has no form for it.
fn number(value: f64) -> f32 {
    Some(value as f32).filter(|it| it.is_finite()).unwrap_or(0.0)
}

fn vector(it: ufbx::Vec3) -> Vec3 {
    DVec3::new(it.x, it.y, it.z).to_array().map(number).into()
}

fn quaternion(it: ufbx::Quat) -> [f32; 4] {
    DQuat::from_xyzw(it.x, it.y, it.z, it.w).to_array().map(number)
}

fn add_camera(node: &Node, entry: &mut Value, document: &mut Document) {
    let Some(it) = &node.camera else { return };
    let near = number(it.near_plane).max(1e-3);
    let (far, half) = (number(it.far_plane).max(2.0 * near), number(it.orthographic_size.y / 2.0).max(1e-3));
    let camera = match it.projection_mode {
        ProjectionMode::Perspective => {
            let yfov = number(it.field_of_view_deg.y).clamp(0.1, 179.0).to_radians();
            json!({ "type": "perspective", "perspective": { "yfov": yfov, "znear": near } })
        }
        ProjectionMode::Orthographic => {
            json!({ "type": "orthographic", "orthographic": { "xmag": half, "ymag": half, "znear": near, "zfar": far } })
        }
    };
    entry["camera"] = document.add("cameras", camera).into();
}

/// FBX has no unit of light. Its usual 100 becomes one lux or candela.
fn add_light(node: &Node, entry: &mut Value, document: &mut Document) {
    let Some(it) = node.light.as_ref().filter(|it| it.cast_light) else { return };
    let mut light = json!({ "color": vector(it.color), "intensity": number(it.intensity).max(0.0), "type": "point" });
    if it.type_ == LightType::Directional {
        light["type"] = "directional".into();
    } else if it.type_ == LightType::Spot {
        let outer = number(it.outer_angle / 2.0).clamp(0.1, 90.0).to_radians();
        let inner = number(it.inner_angle / 2.0).to_radians().clamp(0.0, 0.99 * outer);
        light["type"] = "spot".into();
        light["spot"] = json!({ "innerConeAngle": inner, "outerConeAngle": outer });
    }
    entry["extensions"]["KHR_lights_punctual"] = json!({ "light": document.add_light(light) });
}
