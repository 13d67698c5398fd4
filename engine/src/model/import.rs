//! Loads a model, by the reader of its file's format.

use std::sync::Arc;

use super::data::ModelData;
#[cfg(feature = "fbx")]
use super::fbx::read as read_fbx;
use super::gltf;
use crate::asset::{Assets, Context, Handle, Reading, Source};

impl Assets {
    /// A `.gltf`, `.glb`, `.fbx` or `.obj` file.
    pub fn model(&self, source: impl Into<Source>) -> Handle<ModelData> {
        self.load_with(source.into(), 0, Reading { keeps_edits: true, ..Reading::new(Arc::new(read_over)) })
    }

    /// One that shares nothing with other loads of the file.
    pub(crate) fn model_copy(&self, source: Source) -> Handle<ModelData> {
        self.load_into(source, ModelData::default(), Arc::new(read_over))
    }
}

fn read_over(context: &Context<'_>, bytes: &bytes::Bytes, old: &Handle<ModelData>) -> Result<ModelData, String> {
    let is = |extension: &str| context.path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    let data = match is("obj") || is("fbx") || bytes.starts_with(b"Kaydara FBX") {
        true => read_fbx(context, bytes, is("obj")),
        false => gltf::read(context, bytes),
    };
    data.map(|it| it.succeed(old))
}

#[cfg(not(feature = "fbx"))]
fn read_fbx(_: &Context<'_>, _: &[u8], _: bool) -> Result<ModelData, String> {
    Err("it is FBX or OBJ, and Scoria was built without the feature `fbx`".into())
}
