//! Flies through a streamed world of ten times the budgets, and casts a first ray into a large mesh. `cargo bench --bench world`

#[path = "../samples/support/content.rs"]
mod content;
#[path = "../samples/support/glb.rs"]
#[allow(dead_code, reason = "it is shared with the tests")]
mod glb;

use std::error::Error;
use std::time::Instant;

use content::{boulder, painted, photograph};
use scoria::CookCache;
use scoria::prelude::*;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const PARTS: u32 = 40;
const SPACING: f32 = 30.0;
/// In metres a frame.
const SPEED: f32 = 1.5;
/// A tenth of the world's textures, and of its meshes.
const BUDGETS: [u64; 2] = [2_800_000, 28_000_000];

/// The first number after a word in one of Linux's files.
fn reported(file: &str, word: &str) -> Result<f64> {
    let text = std::fs::read_to_string(file)?;
    let mut after = text.split_once(word).ok_or("it is not reported")?.1.split_whitespace();
    Ok(after.next().unwrap_or_default().parse()?)
}

fn main() -> Result {
    let (folder, mut scene) = (tempfile::tempdir()?, Scene::new());
    let cache = CookCache::default().with(|it| it.folder = Some(folder.path().join("cache")));
    scene.assets().set_cook_cache(cache.clone());
    for index in 0..PARTS {
        let [model, file] = ["glb", "scene"].map(|it| folder.path().join(format!("{index}.{it}")));
        std::fs::write(&model, painted(&boulder(128, index as f32), &photograph(1024, index as f32)).glb())?;
        let mut part = Scene::new();
        part.assets().set_cook_cache(cache.clone());
        let model = Model::new(part.assets().model(model).wait()?);
        part.spawn((Transform::IDENTITY.with_scale(Vec3::splat(6.0)), model));
        part.save(&file)?;
        let side = if index % 2 == 0 { 9.0 } else { -9.0 };
        scene.spawn((Transform::at(side, 0.0, -SPACING * index as f32), StreamedPrefab::new(file, 4.0 * SPACING)));
    }
    let (camera, mut renderer) =
        (scene.spawn((Transform::IDENTITY, Camera::default())), Renderer::new(&DeviceOptions::default())?);
    [renderer.settings.texture_budget, renderer.settings.geometry_budget] = BUDGETS.map(Some);
    scene.settle();
    renderer.capture(&mut scene, [960, 540])?;

    let (mut times, mut memory) = (Vec::new(), Vec::new());
    let frames = ((PARTS - 4) as f32 * SPACING / SPEED) as usize;
    // It then hovers for as long, which shows how much of the spread is the machine's.
    for frame in 0..2 * frames {
        scene.add_component(camera, Transform::at(0.0, 0.0, -SPEED * frame.min(frames) as f32));
        scene.time().advance(App::HEADLESS_STEP);
        let before = reported("/proc/thread-self/schedstat", "")?;
        renderer.draw(&mut scene, [960, 540])?;
        // Linux brings a thread's time up to date when it sleeps.
        renderer.finish()?;
        times.push((reported("/proc/thread-self/schedstat", "")? - before) / 1e6);
        memory.push([
            renderer.stats()?.gpu_memory_bytes as f64 / 1048576.0,
            reported("/proc/self/status", "VmRSS:")? / 1024.0,
        ]);
    }
    for (what, times) in ["flying", "hovering"].into_iter().zip(times.chunks_mut(frames).map(|it| &mut it[10..])) {
        times.sort_by(f64::total_cmp);
        let (median, worst, count) = (times[times.len() / 2], times[times.len() - 1], times.len());
        let slow = times.iter().filter(|&&it| it > 2.0 * median).count();
        println!(
            "{what}, the frame's thread: median {median:.2} ms, worst {worst:.2} ms; {slow} of {count} frames over twice the median"
        );
    }
    for quarter in memory[..frames].chunks(frames.div_ceil(4)) {
        let [gpu, all] = [0, 1].map(|kind| quarter.iter().map(|it| it[kind]).fold(0.0, f64::max));
        println!("a quarter of the way: at most {gpu:.0} MiB on the GPU, {all:.0} in all");
    }

    let mut scene = Scene::new();
    scene.spawn((Transform::IDENTITY, MeshInstance::new(boulder(1120, 0.0), Material::default())));
    let start = Instant::now();
    scene.spatial().ray(vec3(0.1, 0.2, 5.0), -Vec3::Z, 9.0, Layers::ALL).ok_or("the ray misses")?;
    println!("the first ray into 5 million triangles: {:.0} ms", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
