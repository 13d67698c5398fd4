//! A glTF file that is being put together.

use bytemuck::Pod;
use glam::Vec3;
use serde_json::{Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

#[derive(Default)]
pub(super) struct Document {
    json: Value,
    buffer: Vec<u8>,
}

fn push(list: &mut Value, item: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let items = list.as_array_mut().expect("it is a list");
    items.push(item);
    items.len() - 1
}

impl Document {
    /// Returns its index in the list.
    pub(super) fn add(&mut self, list: &str, item: Value) -> usize {
        push(&mut self.json[list], item)
    }

    pub(super) fn add_light(&mut self, light: Value) -> usize {
        push(&mut self.json["extensions"]["KHR_lights_punctual"]["lights"], light)
    }

    pub(super) fn view<T: Pod>(&mut self, values: &[T]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(values) });
        self.buffer.extend_from_slice(bytemuck::cast_slice(values));
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// An accessor of values that are each one, two, three, four or sixteen floats.
    pub(super) fn floats<T: Pod>(&mut self, values: &[T]) -> usize {
        let kind = match size_of::<T>() / 4 {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            count => format!("VEC{count}"),
        };
        let view = self.view(values);
        self.add(
            "accessors",
            json!({ "bufferView": view, "componentType": FLOAT, "type": kind, "count": values.len() }),
        )
    }

    pub(super) fn indices(&mut self, values: &[u32]) -> usize {
        let view = self.view(values);
        self.add(
            "accessors",
            json!({ "bufferView": view, "componentType": UNSIGNED_INT, "type": "SCALAR", "count": values.len() }),
        )
    }

    /// An accessor that stores only those that are not zero.
    pub(super) fn sparse(&mut self, all: impl ExactSizeIterator<Item = Vec3>) -> usize {
        let mut accessor = json!({ "componentType": FLOAT, "type": "VEC3", "count": all.len() });
        let (places, values): (Vec<u32>, Vec<Vec3>) = (0..).zip(all).filter(|it| it.1 != Vec3::ZERO).unzip();
        if !places.is_empty() {
            accessor["sparse"] = json!({
                "count": places.len(),
                "indices": { "bufferView": self.view(&places), "componentType": UNSIGNED_INT },
                "values": { "bufferView": self.view(&values) },
            });
        }
        self.add("accessors", accessor)
    }

    /// Its JSON and its buffer.
    pub(super) fn finish(mut self) -> (Vec<u8>, Vec<u8>) {
        self.json["asset"] = json!({ "version": "2.0" });
        self.add("buffers", json!({ "byteLength": self.buffer.len() }));
        (self.json.to_string().into_bytes(), self.buffer)
    }
}
