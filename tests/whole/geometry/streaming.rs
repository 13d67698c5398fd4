//! Mesh pages and mip levels come and go within their budgets.

use std::time::{Duration, Instant};

use scoria::prelude::*;
use scoria::{CookCache, Source, Stats};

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
    let (mut frames, start) = (Vec::<Stats>::new(), Instant::now());
    while frames.len() < 30 {
        renderer.draw(&mut scene.0, VIEW).unwrap();
        let (stats, bytes) = (renderer.stats().unwrap(), |it: &Stats| (it.streaming_bytes, it.geometry_bytes));
        // How soon the thread that reads gets a core is up to the machine, so frames that only wait for it do not count.
        if stats.streaming_bytes == 0 || frames.last().is_none_or(|last| bytes(last) != bytes(&stats)) {
            frames.push(stats);
        }
        assert!(start.elapsed() < Duration::from_secs(120), "nothing arrives: {frames:#?}");
    }
    renderer.capture(&mut scene.0, VIEW).unwrap();
    let (sharp, last) = (renderer.stats().unwrap(), &frames[29]);
    assert!((1..sharp.triangles_drawn / 2).contains(&frames[0].triangles_drawn), "{:?}", frames[0]);
    assert!(frames[20..].iter().all(|it| it.streaming_bytes == 0), "{frames:#?}");
    assert_eq!((last.triangles_drawn, last.texture_bytes), (sharp.triangles_drawn, sharp.texture_bytes));
}

#[test]
fn with_room_to_spare_a_cut_shows_no_mesh_at_its_coarsest() {
    let cache = tempfile::tempdir().unwrap();
    let [coarsest, first] = [0, 16 << 20].map(|budget| {
        let (mut scene, mut renderer) = (row(&cache), renderer());
        renderer.settings.geometry_budget = Some(budget);
        renderer.capture(&mut scene.0, VIEW).unwrap();
        visit(&mut scene, 7);
        renderer.draw(&mut scene.0, VIEW).unwrap();
        renderer.stats().unwrap()
    });
    assert!(first.triangles_drawn > 2 * coarsest.triangles_drawn && first.geometry_bytes < 4 << 20, "{first:?}");
}

#[test]
fn what_a_frame_may_not_upload_is_counted_as_still_to_come() {
    let cache = tempfile::tempdir().unwrap();
    let (mut scene, mut renderer) = (row(&cache), frugal());
    renderer.capture(&mut scene.0, VIEW).unwrap();
    visit(&mut scene, 7);
    renderer.settings.upload_budget = 1 << 10;
    (0..5).for_each(|_| _ = renderer.draw(&mut scene.0, VIEW).unwrap());
    assert!(renderer.stats().unwrap().streaming_bytes > 64 << 10);
    renderer.capture(&mut scene.0, VIEW).unwrap();
    assert_eq!(renderer.stats().unwrap().streaming_bytes, 0);
}

/// One mesh, and two renderers of it: with a budget, and with room for all.
fn lone(mesh: Mesh, budget: u64) -> ((Scene, Entity), [Renderer; 2]) {
    let (mut scene, mut tight) = (stage(), renderer());
    scene.0.spawn((Transform::IDENTITY, MeshInstance::new(mesh, unlit(Vec3::ONE))));
    tight.settings.geometry_budget = Some(budget);
    (scene, [tight, renderer()])
}

#[test]
fn a_receding_mesh_keeps_its_level_until_the_next_is_there() {
    let ((mut scene, camera), [mut tight, mut ample]) = lone(boulder(30, 0.0).optimized(), 400 << 10);
    let mut counts = Vec::new();
    for step in 0..24 {
        set(&mut scene, camera, Transform::at(0.0, 0.0, 1.6 * 1.1f32.powi(step)));
        ample.capture(&mut scene, VIEW).unwrap();
        tight.draw(&mut scene, VIEW).unwrap();
        let [got, wanted] = [&mut tight, &mut ample].map(|it| it.stats().unwrap().triangles_drawn);
        assert!(step == 0 || got >= wanted, "{got} triangles for {wanted}");
        tight.capture(&mut scene, VIEW).unwrap();
        counts.push(wanted);
    }
    assert!(counts[0] > 3 * counts[23], "{counts:?}");
}

#[test]
fn a_level_that_does_not_fit_gives_way_to_one_that_does() {
    let ((mut scene, camera), mut renderers) = lone(boulder(30, 0.0).optimized(), 90 << 10);
    set(&mut scene, camera, Transform::at(0.0, 0.0, 2.5));
    let [got, wanted] = renderers.each_mut().map(|it| {
        it.settings.lod_error = 0.0;
        it.capture(&mut scene, VIEW).and_then(|_| it.stats()).unwrap().triangles_drawn
    });
    assert!((wanted / 5..wanted).contains(&got), "{got} triangles for {wanted}");
}

#[test]
fn a_wall_of_few_triangles_keeps_its_shape_while_dense_meshes_lose_detail() {
    let ((mut scene, camera), mut renderers) = (stage(), [renderer(), renderer()]);
    set(&mut scene, camera, Transform::at(0.0, 0.0, 2.0));
    set(&mut scene, camera, Camera::perspective(60f32.to_radians()));
    scene.spawn((Transform::at(1.0, 1.0, 2.0).looking_at(Vec3::ZERO), Light::sun(3.0)));
    // Pyramids, in more triangles than they need. With fewer than that, they are gone.
    let fold = |it: u32| ((it as f32 / 4.0) % 2.0 - 1.0).abs();
    let point = |[x, y]: [u32; 2]| vec3(x as f32 / 8.0 - 2.0, y as f32 / 8.0 - 2.0, fold(x).min(fold(y)) - 2.0);
    let cells = (0..33 * 32).filter(|it| it % 33 < 32).flat_map(|it| [it, it + 1, it + 34, it, it + 34, it + 33]);
    let wall = Mesh::new((0..33 * 33).map(|it| point([it % 33, it / 33])).collect(), cells.collect()).unwrap();
    scene.spawn((Transform::IDENTITY, MeshInstance::new(wall.optimized(), Material::default())));
    for index in (0..6).map(|it| it as f32) {
        let place = Transform::at(0.4 * index - 1.0, -0.6, 0.0).with_scale(Vec3::splat(0.3));
        scene.spawn((place, MeshInstance::new(boulder(48, index).optimized(), Material::default())));
    }
    renderers[0].settings.geometry_budget = Some(1 << 20);
    let [(got, few), (wanted, many)] = renderers
        .each_mut()
        .map(|it| (it.capture(&mut scene, [1024; 2]).unwrap(), it.stats().unwrap().triangles_drawn));
    assert!(few < many, "{few} triangles for {many}");
    assert_eq!(differing(&got.pixels()[..1 << 19], &wanted.pixels()[..1 << 19], 2), 0);
}

#[test]
fn a_whole_level_of_meshlets_needs_no_room_for_the_coarser_ones() {
    // The two finest take 523 KB, and all 690.
    const BUDGET: u64 = 600 << 10;
    let ((mut scene, camera), mut renderers) = lone(boulder(64, 0.0).optimized_in_order(), BUDGET);
    set(&mut scene, camera, Transform::at(0.0, 0.0, 2.5));
    let [(got, used), (wanted, whole)] = renderers.each_mut().map(|it| {
        it.settings.lod_error = 0.0;
        (it.capture(&mut scene, VIEW).unwrap(), it.stats().unwrap())
    });
    assert_eq!(used.triangles_drawn, whole.triangles_drawn);
    assert_alike(&got, &wanted, 0, 0);
    assert!(used.geometry_bytes <= BUDGET && whole.geometry_bytes > 2 * BUDGET, "{used:?} and {whole:?}");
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

#[test]
fn with_no_budget_at_all_a_mesh_of_many_parts_keeps_them() {
    let (post, mut positions, mut indices) = (Mesh::cylinder(0.4, 0.8), Vec::new(), Vec::new());
    for index in 0..24 {
        let (first, offset) = (positions.len() as u32, vec3((index % 6) as f32 - 2.5, (index / 6) as f32 - 1.5, 0.0));
        indices.extend(post.indices().iter().map(|it| first + it));
        positions.extend(post.positions().iter().map(|it| *it + 1.2 * offset));
    }
    let mesh = Mesh::new(positions, indices).unwrap().optimized();
    let coarsest = Mesh::new(mesh.positions().to_vec(), mesh.lods().last().unwrap().indices.to_vec()).unwrap();
    let [[starved, whole], [_, least]] = [mesh, coarsest].map(|mesh| {
        let ((mut scene, camera), renderers) = lone(mesh, 0);
        set(&mut scene, camera, Transform::at(0.0, 0.0, 9.0));
        renderers.map(|mut it| lit_pixels(&it.capture(&mut scene, VIEW).unwrap()))
    });
    assert!(
        starved * 100 > whole * 85 && least * 2 < whole,
        "{starved} pixels for {whole}, and {least} at its coarsest"
    );
}

#[test]
fn a_still_view_of_more_than_fits_stops_uploading() {
    let (cache, mut scene, mut renderer) = (tempfile::tempdir().unwrap(), Scene::new(), renderer());
    scene.assets().set_cook_cache(CookCache::default().with(|it| it.folder = Some(cache.path().into())));
    scene.spawn(overhead(Vec3::Y * 20.0, 256.0));
    // A pile of cards, of which each shows a column of one pixel.
    for index in 0..8 {
        let file = painted(&Mesh::plane(Vec2::splat(200.0)), &photograph(256, index as f32)).glb();
        let model = scene.assets().model(Source::bytes(format!("{index}.glb"), file));
        scene.spawn((Transform::at(index as f32, index as f32, 0.0), Model::new(model)));
    }
    scene.settle();
    renderer.settings.texture_budget = Some(160 << 10);
    let mut frame = || {
        renderer.draw(&mut scene, VIEW).unwrap();
        renderer.stats().unwrap()
    };
    (0..20).for_each(|_| _ = frame());
    let settled = eventually("streaming", || Some(frame()).filter(|it| it.streaming_bytes == 0));
    assert!(settled.texture_bytes > 120 << 10, "{settled:?}");
    for stats in (0..32).map(|_| frame()) {
        assert_eq!((stats.streaming_bytes, stats.texture_bytes), (0, settled.texture_bytes));
    }
}
