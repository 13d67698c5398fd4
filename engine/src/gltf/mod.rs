//! Reads glTF 2.0.
//!
//! The `gltf` crate supplies the schema. Its own validation and readers panic on some input and refuse some good
//! files, so every index and range is checked here, where it is followed. Only what the default scene uses is read.

mod accessor;
mod animation;
mod container;
mod document;
mod material;
mod mesh;
mod node;
mod uri;

use std::borrow::Cow;
use std::path::Path;

use crate::{Error, ModelData};
use document::Document;

/// The error is the cause; [`load`] adds the file.
type Result<T> = std::result::Result<T, String>;

const SUPPORTED: [&str; 4] =
    ["KHR_lights_punctual", "KHR_materials_emissive_strength", "KHR_mesh_quantization", "KHR_texture_transform"];

/// A parsed file with its buffers.
struct File<'a> {
    path: &'a Path,
    document: Document,
    buffers: Vec<Cow<'a, [u8]>>,
}

pub(crate) fn load(path: &Path) -> crate::Result<ModelData> {
    let model = uri::read_file(path).and_then(|bytes| read(path, &bytes));
    model.map_err(|cause| Error::File { path: path.to_owned(), cause })
}

fn read(path: &Path, bytes: &[u8]) -> Result<ModelData> {
    let (json, mut embedded) = container::split(bytes)?;
    let document: Document = serde_json::from_slice(json).map_err(|why| match why.is_eof() {
        true => format!("the JSON is truncated: {why}"),
        false => format!("the JSON is not valid glTF 2.0: {why}"),
    })?;
    if !document.asset.version.starts_with("2.") {
        return Err(format!("it is glTF {}, and only version 2 is read", document.asset.version));
    }
    let unknown = |name: &&String| !SUPPORTED.contains(&name.as_str());
    if let Some(name) = document.extensions_required.iter().find(unknown) {
        return Err(format!("it requires the extension {name}, which is not supported"));
    }
    for name in document.extensions_used.iter().filter(unknown) {
        log::warn!("{}: the extension {name} is ignored", path.display());
    }

    let mut buffers = Vec::new();
    for (index, buffer) in document.buffers.iter().enumerate() {
        let bytes = match &buffer.uri {
            Some(uri) => uri::fetch(path, uri).map(Cow::Owned),
            None => embedded.take().map(Cow::Borrowed).ok_or_else(|| "it has no URI and no binary chunk".to_owned()),
        };
        let bytes = bytes.within("buffer", index)?;
        if (bytes.len() as u64) < buffer.byte_length.0 {
            return Err(format!(
                "buffer {index} is truncated: it has {} bytes of {}",
                bytes.len(),
                buffer.byte_length.0
            ));
        }
        buffers.push(bytes);
    }

    let file = File { path, document, buffers };
    let order = node::order(&file.document)?;
    let meshes = mesh::read_all(&file, &order)?;
    let (mut nodes, places) = node::read_all(&file.document, &order, &meshes)?;
    let clips = animation::read_all(&file, &places)?;
    clips.iter().flat_map(|clip| clip.nodes()).for_each(|node| nodes[node].animated = true);
    Ok(ModelData { nodes, clips: clips.into(), cameras: node::cameras(&file.document, &places) })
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
