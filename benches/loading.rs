//! How the time and the peak memory of a load grow with the file, in nodes and in vertices.
//! Each load is a process of its own, whose peak Linux reports.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../samples/support/glb.rs"]
mod glb;

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use glb::Doc;
use scoria::prelude::*;
use serde_json::json;

/// A tree in which each node has four children and a cube.
fn with_nodes(count: u32) -> Doc {
    let mut doc = Doc::cube();
    let node = |index: u32| {
        let children: Vec<u32> = (4 * index + 1..count.min(4 * index + 5)).collect();
        json!({"name": format!("node {index}"), "mesh": 0, "translation": [index % 7, 1, index % 5], "children": children})
    };
    doc.json["nodes"] = (0..count).map(node).collect();
    doc
}

/// Hills, on a grid 200 wide.
fn with_vertices(count: u32) -> Doc {
    let uvs: Vec<Vec2> = (0..count).map(|index| vec2((index % 200) as f32, (index / 200) as f32) * 0.1).collect();
    let positions = uvs.iter().map(|it| vec3(it.x, it.x.sin() * it.y.sin(), it.y)).collect();
    let normals =
        uvs.iter().map(|it| vec3(-it.x.cos() * it.y.sin(), 1.0, -it.x.sin() * it.y.cos()).normalize()).collect();
    let indices =
        (0..count - 200).filter(|at| at % 200 < 199).flat_map(|at| [at, at + 200, at + 1, at + 1, at + 200, at + 201]);
    let mesh = Mesh::new(positions, indices.collect()).and_then(|it| it.with_normals(normals)?.with_uvs(uvs));
    let mut doc = Doc::cube();
    doc.json["nodes"][0]["mesh"] = doc.mesh(&mesh.expect("the grid is whole"), 0).into();
    doc
}

/// Prints the milliseconds until the model is placed, and the MiB by which the peak grew.
fn load(path: &str) -> Result<(), Box<dyn Error>> {
    let peak = || -> Result<f64, Box<dyn Error>> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        Ok(status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).ok_or("no peak")?.parse::<f64>()?
            / 1024.0)
    };
    let (mut scene, before, start) = (Scene::new(), peak()?, Instant::now());
    let data = scene.assets().model(path).wait()?;
    scene.spawn((Model::new(data),));
    scene.update();
    println!("[{}, {}]", start.elapsed().as_secs_f64() * 1e3, peak()? - before);
    Ok(())
}

fn measure(path: &Path) -> Result<Vec2, Box<dyn Error>> {
    let output = Command::new(std::env::current_exe()?).arg("load").arg(path).output()?;
    Ok(serde_json::from_slice::<[f32; 2]>(&output.stdout)?.into())
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, word, path] = &std::env::args().collect::<Vec<_>>()[..]
        && word == "load"
    {
        return load(path);
    }
    for (name, make, count) in [("nodes", with_nodes as fn(u32) -> Doc, 50_000), ("vertices", with_vertices, 100_000)] {
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        let paths = [make(count).save(&folders[0]), make(10 * count).save(&folders[1])];
        let [mut small, mut large] = [Vec2::MAX; 2];
        for _ in 0..7 {
            (small, large) = (small.min(measure(&paths[0])?), large.min(measure(&paths[1])?));
        }
        println!("{count} {name}: {small:.0} [ms, MiB]; ten times as many: {large:.0}; growth: {:.1}", large / small);
    }
    Ok(())
}
