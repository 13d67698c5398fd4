//! What a frame costs, in counts that do not depend on timing.

use scoria::Stats;
use scoria::prelude::*;

use crate::figure::Figure;
use crate::support::*;

/// Still props, swinging ones, lamps and characters, `count` of each, all in view.
fn busy_scene(count: usize) -> (Scene, Entity) {
    let (mut scene, camera) = sunlit_stage();
    let (mut rng, figure) = (fastrand::Rng::with_seed(1), Figure::default().load().unwrap());
    let cube = MeshInstance::new(Mesh::cuboid(Vec3::splat(0.3)), matte());
    let pivot = scene.spawn((Transform::IDENTITY,));
    set(&mut scene, camera, Transform::at(0.0, 0.0, 20.0));
    scene.spawn((Transform::at(0.0, 1.0, 1.0).looking_at(Vec3::ZERO), Light::sun(1.0).with_shadows()));
    for _ in 0..count {
        let mut place = || Transform::from_translation(within(&mut rng, Vec3::splat(4.0)));
        scene.spawn((place(), cube.clone(), Static));
        scene.spawn((place(), cube.clone(), Parent(pivot)));
        scene.spawn((place(), Light::point(1.0).with_range(1.0), Parent(pivot)));
        scene.spawn((place(), Model::new(&figure), Animator::playing("Run")));
    }
    (scene, pivot)
}

/// The figures of a warm frame, and the most heap allocations that one made.
fn warm_frame(count: usize) -> (Stats, u64) {
    let (mut renderer, (mut scene, pivot)) = (renderer(), busy_scene(count));
    renderer.settings.specks = Some(false);
    let mut frames = (0..36u8).map(|frame| {
        set(&mut scene, pivot, Transform::IDENTITY.with_rotation(Quat::from_rotation_y(0.01 * f32::from(frame))));
        scene.time().advance(1.0 / 60.0);
        let allocations = allocation_counter::measure(|| _ = renderer.draw(&mut scene, SIZE).unwrap()).count_total;
        (renderer.stats().unwrap(), allocations)
    });
    let (warm, mut most) = frames.nth(24).unwrap();
    for (stats, allocations) in frames {
        assert_eq!((stats.gpu_objects_made, stats.draw_calls), (warm.gpu_objects_made, warm.draw_calls));
        most = most.max(allocations);
    }
    (warm, most)
}

#[test]
fn a_warm_frame_makes_nothing_on_the_device_and_little_on_the_heap() {
    let [(few, few_allocations), (many, many_allocations)] = [20, 200].map(warm_frame);
    assert!(few_allocations.max(many_allocations) < 20, "{few_allocations}, {many_allocations}");
    assert_eq!((few.draw_calls, many.draw_calls), (9, 9));
    // A placement, a light, and a character's joints, mesh record and deformation, each with its slot; and two moving casters.
    let each = (many.uploaded_bytes - few.uploaded_bytes) / 180;
    assert!(each <= 52 + 76 + 17 * 52 + 96 + 68 + 2 * 8, "{each} bytes");
}

#[test]
fn a_plain_scene_pays_for_no_feature_and_draws_only_the_triangles_in_view() {
    let (mut renderer, (mut scene, _)) = (renderer(), sunlit_stage());
    renderer.settings.specks = Some(false);
    let cube = MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte());
    scene.spawn((Transform::IDENTITY.with_scale(vec3(50.0, 50.0, 1.0)), cube.clone()));
    for at in (0..999u16).map(|it| vec3(0.0, 0.0, 20.0 + f32::from(it))).flat_map(|it| [it, -it]) {
        scene.spawn((Transform::from_translation(at), cube.clone()));
    }
    (0..12).for_each(|_| _ = renderer.draw(&mut scene, SIZE).unwrap());
    let stats = renderer.stats().unwrap();
    let mut names: Vec<&str> = stats.passes.iter().map(|it| it.name.split([' ', ':']).next().unwrap()).collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names, ["HiZ", "cull", "download", "draw", "gather", "reset", "shade", "sort", "tone", "write"]);
    assert_eq!((stats.triangles_drawn, stats.draw_calls), (12, 7));
    // Each frame in flight has 1 MiB of staging memory.
    assert!(stats.gpu_memory_bytes < (2048 + 700) << 10, "{}", stats.gpu_memory_bytes);
    assert!(stats.passes.iter().all(|it| it.gpu_ms == 0.0));
    renderer.settings.time_passes = true;
    renderer.draw(&mut scene, SIZE).unwrap();
    assert!(renderer.stats().unwrap().passes.iter().any(|it| it.gpu_ms > 0.0));
}

#[cfg(feature = "spans")]
#[test]
fn the_program_writes_spans_for_its_systems_and_passes() {
    let folder = tempfile::tempdir().unwrap();
    let (model, spans) = (folder.path().join("cube.glb"), folder.path().join("spans.json"));
    std::fs::write(&model, crate::glb::Doc::cube().glb()).unwrap();
    let mut run = scoria();
    run.arg("bench").arg(model).args(["--size", "8x8", "--aa", "none", "--frames", "1", "--spans"]).arg(&spans);
    assert!(run.output().unwrap().status.success());
    let events: Vec<serde_json::Value> = serde_json::from_slice(&std::fs::read(spans).unwrap()).unwrap();
    let count = |name: &str, phase: &str| events.iter().filter(|it| it["name"] == name && it["ph"] == phase).count();
    for name in ["read glTF", "find changes", "upload changes", "record pass"] {
        assert!(count(name, "B") > 0 && count(name, "B") == count(name, "E"), "{name}");
    }
    assert!(events.iter().any(|it| it["args"]["pass.name"].as_str().is_some_and(|it| it.contains("shade"))));
}

#[test]
fn shadows_cost_no_pass_while_nothing_changes_and_their_atlas_outlasts_a_lamp_out_of_view() {
    let (mut renderer, (mut scene, camera)) = (renderer(), stage());
    let cube = scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::cuboid(Vec3::ONE), matte())));
    scene.spawn((Transform::at(1.0, 1.0, 1.0), Light::point(5.0).with_range(3.0).with_shadows()));
    let mut after = |scene: &mut Scene, frames: u32| {
        (0..frames).for_each(|_| _ = renderer.draw(scene, SIZE).unwrap());
        let stats = renderer.stats().unwrap();
        (stats.passes.iter().any(|it| it.name.starts_with("shadows")), stats.gpu_memory_bytes)
    };
    let (is_busy, memory) = after(&mut scene, 24);
    set(&mut scene, cube, Transform::at(0.1, 0.0, 0.0));
    assert_eq!([is_busy, after(&mut scene, 1).0, after(&mut scene, 24).0], [false, true, false]);
    set(&mut scene, camera, Transform::at(99.0, 0.0, 5.0));
    assert!(after(&mut scene, 24).1.abs_diff(memory) < 20_000);
}
