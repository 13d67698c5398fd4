//! Reads glTF 2.0.
//!
//! The `gltf` crate supplies the schema. Its own validation and readers panic on some input and refuse some good
//! files, so every index and range is checked here, where it is followed. Only what a scene uses is decoded.
//!
//! A fault spreads to whatever needs the broken element. The file is refused if it reaches the default scene; any other
//! scene, and a variant or a clip, keeps it as its own error.

mod animation;
mod file;
mod material;
mod mesh;
mod node;
mod pointer;
mod rig;
mod texture;
mod tree;

use std::borrow::Cow;
use std::sync::OnceLock;

use file::{Document, buffer, container};
use parking_lot::Mutex;

use super::data::{ModelData, Part, Tree, Upload};
use crate::asset::{Context, DecodeBudget};
use crate::base::Error;

/// The error is the cause; the caller adds the file.
type Result<T> = std::result::Result<T, String>;

const SUPPORTED: [&str; 26] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp_json_ld",
];

/// A parsed file with its buffers.
struct File<'a> {
    context: &'a Context<'a>,
    json: &'a [u8],
    document: Document,
    buffers: Vec<Result<Cow<'a, [u8]>>>,
    /// For each view that is compressed, once it has been needed.
    inflated: Vec<OnceLock<Result<Vec<u8>>>>,
    bytes_read: usize,
    budget: DecodeBudget,
    /// The images whose files are not there.
    missing: Mutex<Vec<Error>>,
}

impl File<'_> {
    /// Lets the rest be read after a part has failed, unless the whole file is past its limit.
    fn isolate<T>(&self, part: Result<T>) -> Result<Result<T>> {
        match part {
            Err(cause) if self.budget.is_overdrawn() => Err(cause),
            part => Ok(part),
        }
    }

    fn error(&self, cause: String) -> Error {
        Error::File { path: self.context.path.to_owned(), cause }
    }
}

pub(super) fn read(context: &Context<'_>, bytes: &[u8]) -> Result<ModelData> {
    let (json, chunk) = container::split(bytes)?;
    read_parts(context, json, chunk)
}

/// `chunk` is the first buffer, if that has no URI.
pub(super) fn read_parts(context: &Context<'_>, json: &[u8], chunk: Option<&[u8]>) -> Result<ModelData> {
    let _span = tracing::info_span!("read glTF", path = %context.path.display()).entered();
    let document = Document::parse(json)?;
    let unknown = |name: &&String| !SUPPORTED.contains(&name.as_str());
    if let Some(name) = document.extensions_required.iter().find(unknown) {
        return Err(format!("it requires the extension {name}, which is not supported"));
    }
    for name in document.extensions_used.iter().filter(unknown).collect::<std::collections::BTreeSet<_>>() {
        log::warn!("{}: the extension {name} is ignored", context.path.display());
    }

    let (buffers, buffer_bytes) = buffer::read_all(context, &document, chunk)?;
    let bytes_read = json.len() + chunk.map_or(0, <[u8]>::len) + buffer_bytes;
    let inflated = document.buffer_views.iter().map(|_| OnceLock::new()).collect();
    let file = File {
        context,
        json,
        document,
        buffers,
        inflated,
        bytes_read,
        budget: DecodeBudget::for_geometry(bytes_read),
        missing: Mutex::default(),
    };
    (context.report)(0.1);

    let default_scene = file.document.default_scene();
    let (everything, orders) = node::orders(&file)?;
    let needed = mesh::materials_in(&file, orders[default_scene].as_ref().map_err(String::clone)?);
    let (materials, textures) = material::read_all(&file, &needed)?;
    let (rig, roles) = animation::read(&file, &everything)?;
    let meshes = mesh::read_all(&file, &orders, &materials)?;

    let (mut scenes, mut broken) = (Vec::new(), Vec::new());
    for (index, order) in orders.into_iter().enumerate() {
        scenes.push(match file.isolate(order.and_then(|it| tree::read(&file, &it, &meshes, &rig, &roles)))? {
            Ok(tree) => tree,
            Err(cause) if index == default_scene => return Err(cause),
            Err(cause) => {
                broken.push((Part::Scene(index), file.error(format!("scene {index}: {cause}"))));
                let name = file.document.scenes[index].as_ref().map_or(String::new(), |it| it.name.clone());
                Tree { name, ..Tree::default() }
            }
        });
    }
    for (index, cause) in meshes.broken_variants {
        broken.push((Part::Variant(index), file.error(format!("variant {index}: {cause}"))));
    }
    let of_materials: Vec<Error> = materials.broken.into_values().map(|cause| file.error(cause)).collect();
    for why in broken.iter().map(|it| &it.1).chain(rig.clips.iter().filter_map(|it| it.error())).chain(&of_materials) {
        log::warn!("{why}. The rest of the file is read without it");
    }

    let (document, mut missing) = (file.document, file.missing.into_inner());
    missing.sort_by_cached_key(Error::to_string);
    let variants = document.extensions["KHR_materials_variants"]["variants"].as_array();
    Ok(ModelData {
        scenes: scenes.into(),
        default_scene,
        broken: broken.into(),
        missing_images: missing.into(),
        uploads: meshes
            .distinct
            .into_iter()
            .map(Upload::Mesh)
            .chain(textures.into_iter().map(Upload::Texture))
            .collect(),
        primitives: meshes.primitives.into(),
        materials: materials.all.into(),
        variants: variants.into_iter().flatten().map(|it| it["name"].as_str().unwrap_or_default().to_owned()).collect(),
        rig: rig.into(),
        extensions: document.extensions_used.into(),
        ..ModelData::default()
    })
}

trait Within<T> {
    /// Says in which element of the file the fault lies.
    fn within(self, kind: &str, index: usize) -> Result<T>;
}

impl<T, E: std::fmt::Display> Within<T> for std::result::Result<T, E> {
    fn within(self, kind: &str, index: usize) -> Result<T> {
        self.map_err(|cause| format!("{kind} {index}: {cause}"))
    }
}
