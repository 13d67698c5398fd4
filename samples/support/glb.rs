//! Writes glTF files, for the samples, tests and benchmarks.

use std::path::{Path, PathBuf};

use scoria::prelude::*;
use serde_json::{Value, json};

pub(crate) struct Doc {
    pub(crate) json: Value,
    pub(crate) blob: Vec<u8>,
}

impl Doc {
    pub(crate) fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}), blob: Vec::new() }
    }

    /// A red cube, as node 0.
    pub(crate) fn cube() -> Self {
        let mut doc = Self::new();
        let material = doc.add(
            "materials",
            json!({"pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.1, 0.1, 1], "metallicFactor": 0}}),
        );
        let mesh = doc.mesh(&Mesh::cuboid(Vec3::ONE), material);
        doc.root(json!({"mesh": mesh}));
        doc
    }

    pub(crate) fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    pub(crate) fn root(&mut self, node: Value) -> usize {
        let index = self.add("nodes", node);
        push(&mut self.json["scenes"][0]["nodes"], index.into());
        index
    }

    pub(crate) fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.blob.len();
        self.blob.extend(bytes);
        self.blob.resize(self.blob.len().next_multiple_of(4), 0);
        self.add("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()}))
    }

    pub(crate) fn accessor<T: bytemuck::Pod>(&mut self, values: &[T], ty: &str, component: u32) -> usize {
        let view = self.view(bytemuck::cast_slice(values));
        self.add(
            "accessors",
            json!({"bufferView": view, "count": values.len(), "type": ty, "componentType": component}),
        )
    }

    pub(crate) fn floats<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        self.accessor(values, ["SCALAR", "VEC2", "VEC3", "VEC4"].get(size_of::<T>() / 4 - 1).unwrap_or(&"MAT4"), 5126)
    }

    /// Adds four accessors: positions, normals, UVs and indices.
    pub(crate) fn mesh(&mut self, mesh: &Mesh, material: usize) -> usize {
        let attributes = json!({
            "POSITION": self.floats(mesh.positions()),
            "NORMAL": self.floats(mesh.normals()),
            "TEXCOORD_0": self.floats(mesh.uv_sets().next().unwrap()),
        });
        let indices = self.accessor(mesh.indices(), "SCALAR", 5125);
        self.add(
            "meshes",
            json!({"primitives": [{"attributes": attributes, "indices": indices, "material": material}]}),
        )
    }

    pub(crate) fn clip<T: bytemuck::Pod>(
        &mut self,
        name: &str,
        node: usize,
        path: &str,
        how: &str,
        times: &[f32],
        values: &[T],
    ) {
        self.channel(name, json!({"node": node, "path": path}), how, times, values);
    }

    /// Adds to the last clip if it has this name, and else to a new one.
    pub(crate) fn channel<T: bytemuck::Pod>(
        &mut self,
        name: &str,
        target: Value,
        how: &str,
        times: &[f32],
        values: &[T],
    ) {
        let sampler = json!({"input": self.floats(times), "output": self.floats(values), "interpolation": how});
        let last = self.json["animations"].as_array().and_then(|it| it.len().checked_sub(1));
        let same = last.filter(|&last| self.json["animations"][last]["name"] == name);
        let index = same.unwrap_or_else(|| self.add("animations", json!({"name": name})));
        let clip = &mut self.json["animations"][index];
        let sampler = push(&mut clip["samplers"], sampler);
        push(&mut clip["channels"], json!({"sampler": sampler, "target": target}));
    }

    pub(crate) fn child(&mut self, parent: usize, node: Value) -> usize {
        let index = self.add("nodes", node);
        push(&mut self.json["nodes"][parent]["children"], index.into());
        index
    }

    pub(crate) fn text(&self, uri: Option<&str>) -> String {
        let mut json = self.json.clone();
        let buffer = &mut json["buffers"];
        if buffer.is_null() {
            *buffer = json!([{"byteLength": self.blob.len(), "uri": uri}]);
        }
        serde_json::to_string_pretty(&json).unwrap()
    }

    pub(crate) fn glb(&self) -> Vec<u8> {
        let mut text = self.text(None).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.blob.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.blob.len()), b"BIN\0", &self.blob].concat()
    }

    pub(crate) fn save(&self, folder: impl AsRef<Path>) -> PathBuf {
        let path = folder.as_ref().join("model.glb");
        std::fs::write(&path, self.glb()).unwrap();
        path
    }

    pub(crate) fn load(&self) -> Result<Handle<ModelData>, scoria::SceneError> {
        Assets::default().model(scoria::Source::bytes("model.glb", self.glb())).wait()
    }
}

fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}
