//! Each animation stack becomes a clip. ufbx bakes its layers, pivots and curves to linear keys.

use bytemuck::Pod;
use serde_json::{Value, json};
use ufbx::{AnimStack, BakedAnim, BakedVec3, Node, Scene};

use super::document::Document;
use super::{Result, mesh, number, quaternion, vector};

/// A curve that is not linear is sampled so many times a second.
const RATE: f64 = 60.0;
/// In seconds. It bounds the keys that baking makes.
const LONGEST: f64 = 3600.0;

#[derive(Default)]
struct Clip {
    channels: Vec<Value>,
    samplers: Vec<Value>,
}

impl Clip {
    /// A key's value is several floats only in a channel of weights.
    fn add<T: Pod>(&mut self, (node, path): (u32, &str), times: &[f64], values: &[T], document: &mut Document) {
        // Keys before the stack's start hold its first pose.
        let first = times.partition_point(|it| *it <= 0.0).saturating_sub(1);
        let (kept, width) = (times[first..].iter().map(|it| number(it.max(0.0))), values.len() / times.len().max(1));
        if width > 0 {
            let (input, output) =
                (document.floats(&kept.collect::<Vec<f32>>()), document.floats(&values[first * width..]));
            self.channels.push(json!({ "sampler": self.samplers.len(), "target": { "node": node, "path": path } }));
            self.samplers.push(json!({ "input": input, "output": output }));
        }
    }
}

pub(super) fn add(scene: &Scene, stack: &AnimStack, document: &mut Document) -> Result<()> {
    let name = &*stack.element.name;
    if stack.time_end - stack.time_begin > LONGEST {
        return Err(format!("its animation {name:?} is past the limit of {LONGEST} seconds"));
    }
    let options = ufbx::BakeOpts {
        trim_start_time: true,
        resample_rate: RATE,
        key_reduction_enabled: true,
        ..Default::default()
    };
    let baked = ufbx::bake_anim(scene, &stack.anim, options)
        .map_err(|why| format!("its animation {name:?}: {}", why.description))?;
    let mut clip = Clip::default();
    for it in baked.nodes.iter().filter(|it| !scene.nodes[it.typed_id as usize].is_root) {
        for (path, keys) in [("translation", &it.translation_keys), ("scale", &it.scale_keys)] {
            let (times, values): (Vec<f64>, Vec<_>) = keys.iter().map(|it| (it.time, vector(it.value))).unzip();
            clip.add((it.typed_id, path), &times, &values, document);
        }
        let (times, values): (Vec<f64>, Vec<_>) =
            it.rotation_keys.iter().map(|it| (it.time, quaternion(it.value))).unzip();
        clip.add((it.typed_id, "rotation"), &times, &values, document);
    }
    for node in &scene.nodes {
        let (times, weights) = weights(node, &baked);
        clip.add((node.element.typed_id, "weights"), &times, &weights, document);
    }
    if !clip.channels.is_empty() {
        document.add("animations", json!({ "name": name, "channels": clip.channels, "samplers": clip.samplers }));
    }
    Ok(())
}

/// The times at which any of a node's blend shapes has a key, and all their weights at each.
fn weights(node: &Node, baked: &BakedAnim) -> (Vec<f64>, Vec<f32>) {
    let keys_of = |id: u32| {
        let props = baked.elements.iter().filter(move |it| it.element_id == id).flat_map(|it| &it.props);
        props.filter(|it| it.name == "DeformPercent").map(|it| &*it.keys).next().unwrap_or_default()
    };
    let channels = node.mesh.iter().flat_map(|it| mesh::channels(it));
    let curves: Vec<(&[BakedVec3], f64)> = channels.map(|it| (keys_of(it.element.element_id), it.weight)).collect();
    let mut times: Vec<f64> = curves.iter().flat_map(|it| it.0).map(|it| it.time).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let at = |time: f64, (keys, at_rest): (&[BakedVec3], f64)| match keys
        .split_at(keys.partition_point(|it| it.time <= time))
    {
        ([], []) => at_rest,
        ([.., only], []) | ([], [only, ..]) => only.value.x / 100.0,
        ([.., from], [to, ..]) => {
            (from.value.x + (to.value.x - from.value.x) * (time - from.time) / (to.time - from.time)) / 100.0
        }
    };
    let weights = times.iter().flat_map(|&time| curves.iter().map(move |&it| number(at(time, it)))).collect();
    (times, weights)
}
