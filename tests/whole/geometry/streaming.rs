//! Mesh pages and mip levels come and go within their budgets.

use scoria::prelude::*;
use scoria::{CookCache, Source};

use crate::content::{boulder, painted, photograph};
use crate::support::*;

const VIEW: [u32; 2] = [256, 256];
const COUNT: usize = 12;
const BUDGETS: [u64; 2] = [400 << 10, 1200 << 10];

/// A row of different boulders, each with a texture of its own.
fn row(cache: &tempfile::TempDir) -> (Scene, Entity) {
    let (mut scene, camera) = stage();
    scene.assets().set_cook_cache(CookCache::default().with(|it| it.folder = Some(cache.path().into())));
    for index in 0..COUNT {
        let file = painted(&boulder(48, index as f32), &photograph(512, index as f32)).glb();
        let model = scene.assets().model(Source::bytes(format!("{index}.glb"), file));
        scene.spawn((Transform::at(20.0 * index as f32, 0.0, 0.0), Model::new(model)));
    }
    scene.settle();
    (scene, camera)
}

fn visit((scene, camera): &mut (Scene, Entity), index: usize) {
    set(scene, *camera, Transform::at(20.0 * index as f32, 0.0, 2.5));
}

fn frugal() -> Renderer {
    let mut renderer = renderer();
    [renderer.settings.texture_budget, renderer.settings.geometry_budget] = BUDGETS.map(Some);
    renderer
}

#[test]
fn small_budgets_hold_and_change_no_picture() {
    let cache = tempfile::tempdir().unwrap();
    let ([mut tight, mut ample], mut renderers) = ([row(&cache), row(&cache)], [frugal(), renderer()]);
    let mut memory = Vec::new();
    for index in (0..COUNT).cycle().take(2 * COUNT) {
        [&mut tight, &mut ample].into_iter().for_each(|it| visit(it, index));
        let got = renderers[0].capture(&mut tight.0, VIEW).unwrap();
        assert_alike(&got, &renderers[1].capture(&mut ample.0, VIEW).unwrap(), 2, 0);
        let [used, whole] = renderers.each_mut().map(|it| it.stats().unwrap());
        assert!(used.texture_bytes <= BUDGETS[0] && used.geometry_bytes <= BUDGETS[1], "{used:?}");
        assert!(whole.texture_bytes > 4 * BUDGETS[0] && whole.geometry_bytes > 4 * BUDGETS[1], "{whole:?}");
        memory.push(used.gpu_memory_bytes);
    }
    let (first, second) = memory.split_at(COUNT);
    assert!(second.iter().max().unwrap() <= &(first.iter().max().unwrap() + (1 << 20)), "{memory:?}");
}

#[test]
fn after_a_cut_nothing_is_missing_and_all_is_sharp_within_thirty_frames() {
    let cache = tempfile::tempdir().unwrap();
    let (mut scene, mut renderer) = (row(&cache), frugal());
    renderer.capture(&mut scene.0, VIEW).unwrap();
    visit(&mut scene, 7);
    let mut frames = Vec::new();
    for _ in 0..30 {
        renderer.draw(&mut scene.0, VIEW).unwrap();
        frames.push(renderer.stats().unwrap());
        // As long as a frame at 60 Hz, for the thread that reads.
        std::thread::sleep(std::time::Duration::from_millis(16));
    }
    renderer.capture(&mut scene.0, VIEW).unwrap();
    let (sharp, last) = (renderer.stats().unwrap(), &frames[29]);
    assert!((1..sharp.triangles_drawn / 2).contains(&frames[0].triangles_drawn), "{:?}", frames[0]);
    assert!(frames.iter().any(|it| it.streaming_bytes > 0) && last.streaming_bytes == 0);
    assert_eq!((last.triangles_drawn, last.texture_bytes), (sharp.triangles_drawn, sharp.texture_bytes));
}

#[test]
fn with_no_budget_at_all_a_coarse_version_is_still_there() {
    let cache = tempfile::tempdir().unwrap();
    let (mut scene, mut starved) = (row(&cache), renderer());
    [starved.settings.texture_budget, starved.settings.geometry_budget] = [Some(0); 2];
    visit(&mut scene, 3);
    let [coarse, fine] = [starved, renderer()].map(|mut it| lit_pixels(&it.capture(&mut scene.0, VIEW).unwrap()));
    assert!(coarse.abs_diff(fine) * 6 < fine, "{coarse} pixels for {fine}");
}
