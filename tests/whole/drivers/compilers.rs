//! What the compilers of RADV and NVK make of the engine. No GPU runs it, so nothing here looks at a picture.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use scoria::Precompile;
use scoria::prelude::*;

use super::on;
use crate::app::stutter::{bring_shaders_in, canvas_stage, draw_smoothly, numbered_material, turn_features_on};
use crate::support::*;

fn logging(with_offline: bool, precompile: Precompile) -> (Renderer, scoria::Faults) {
    let options = DeviceOptions::default();
    options.faults.log_compiles(with_offline);
    let mut renderer = Renderer::new(&options).unwrap();
    renderer.settings.precompile = precompile;
    (renderer, options.faults)
}

/// By the innermost folder and the stem of each file.
fn all_programs() -> BTreeSet<String> {
    let name = |file: walkdir::DirEntry| {
        let (stem, kind) = file.file_name().to_str()?.split_once('.')?;
        (kind != "glsl").then(|| format!("{}/{stem}", file.path().parent().unwrap().file_name().unwrap().display()))
    };
    walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders"))
        .into_iter()
        .flatten()
        .filter_map(name)
        .collect()
}

fn compiles_every_program_and_no_frame_waits() {
    let ((mut renderer, faults), (mut scene, camera, _canvas)) = (logging(true, Precompile::Auto), canvas_stage());
    draw_smoothly(&mut renderer, &mut scene, "the first frame");
    let compiled = faults.take_compiles();
    assert_eq!(compiled.iter().map(|it| it.program.to_owned()).collect::<BTreeSet<_>>(), all_programs());
    println!("{} pipelines in {:.1?}", compiled.len(), compiled.iter().map(|it| it.time).sum::<Duration>());

    let mut longest = Duration::ZERO;
    let mut frame = |scene: &mut Scene, what: &str| {
        let (start, is_done) = (Instant::now(), draw_smoothly(&mut renderer, scene, what));
        longest = longest.max(start.elapsed());
        is_done
    };
    turn_features_on(&mut scene, camera, false, |scene, what| assert!(frame(scene, what), "{what}"));
    bring_shaders_in(&mut scene, &mut frame);
    println!("the longest frame, with all its other work: {longest:.1?}");
    scene.remove_component::<Viewport>(camera);
    for quality in [Quality::Low, Quality::Ultra, Quality::Medium, Quality::High] {
        renderer.settings.quality = Some(quality);
        draw_smoothly(&mut renderer, &mut scene, "a preset");
    }
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn radv_compiles_every_program_and_no_frame_waits_for_it() {
    on("radv", compiles_every_program_and_no_frame_waits);
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn nvk_compiles_every_program_and_no_frame_waits_for_it() {
    on("nvk", compiles_every_program_and_no_frame_waits);
}

/// An opaque, a masked and a blended ball under a sun, at 1080p with the usual effects. Registers and spills
/// go by the driver's names for its statistics.
fn typical_frame_stays_within(registers: (&str, u64), spills: &[&str]) {
    let ((mut renderer, faults), (mut scene, camera)) = (logging(false, Precompile::Off), stage());
    set(&mut scene, camera, Effects::default().with(|it| it.reflections = true));
    scene.environment().sky = Sky::Studio;
    scene.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
    for mode in [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend] {
        let maps =
            [MapKind::BaseColor, MapKind::Normal, MapKind::Occlusion].map(|it| (it, stripes(&[[128, 128, 255]])));
        scene.spawn((MeshInstance::new(
            Mesh::sphere(1.0),
            Material::default().with(|it| (it.alpha_mode, it.maps) = (mode, maps.into())),
        ),));
    }
    (0..12).for_each(|_| _ = renderer.draw(&mut scene, [1920, 1080]).unwrap());
    let (graph, compiled) =
        (serde_json::from_str::<serde_json::Value>(&renderer.graph_json()).unwrap(), faults.take_compiles());
    let waiting = graph["passes"].as_array().unwrap().iter().filter(|it| it["barriers"][0].is_object());
    let barriers = waiting.map(|it| it["step"].as_u64().unwrap()).collect::<BTreeSet<_>>().len();
    let most = |name: &str| {
        let all = compiled
            .iter()
            .flat_map(|it| it.statistics.iter().filter(|it| it.0 == name).map(|count| (count.1, it.program)));
        all.max().unwrap_or_else(|| panic!("no `{name}` among {:?}", compiled[0].statistics))
    };
    let mib = renderer.stats().unwrap().gpu_memory_bytes >> 20;
    println!("{barriers} barriers, {mib} MiB, {:?} registers", most(registers.0));
    assert!(barriers <= 50 && mib <= 400 && most(registers.0).0 <= registers.1);
    spills.iter().for_each(|name| assert_eq!(most(name).0, 0, "{name}: {}", most(name).1));

    // Terrain has a pipeline of its own, so that of meshes is as it was.
    scene.spawn((Terrain::new(HeightMap::from_fn([9, 9], |at| at.x.sin()).unwrap(), 1.0, 1.0),));
    renderer.draw(&mut scene, [1920, 1080]).unwrap();
    let of_shading = |all: &[scoria::CompileRecord]| {
        let shading = all.iter().filter(|it| it.program == "visibility/shade");
        shading
            .flat_map(|it| it.statistics.iter().filter(|it| it.0 == registers.0).map(|it| it.1))
            .collect::<BTreeSet<_>>()
    };
    let (before, after) = (of_shading(&compiled), of_shading(&faults.take_compiles()));
    println!("shading takes {before:?} registers, and with terrain {after:?}");
    assert!(after.first().unwrap() <= &registers.1);
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn on_radv_a_typical_frame_stays_within_its_budgets() {
    on("radv", || typical_frame_stays_within(("VGPRs", 128), &["Spilled VGPRs", "Spilled SGPRs"]));
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn on_radv_the_high_preset_with_every_kind_of_light_spills_nothing_and_adds_little_memory() {
    on("radv", || {
        for ray_queries in [false, true] {
            let options = DeviceOptions::default().with(|it| it.ray_queries = Some(ray_queries));
            options.faults.log_compiles(false);
            let (mut renderer, (mut scene, camera)) = (open_renderer(&options).unwrap(), stage());
            set(&mut scene, camera, Effects::default());
            scene.environment().sky = Sky::Daylight;
            scene.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
            let lamp = scene.spawn((Transform::at(0.0, 2.0, 0.0), Light::point(3.0).with_shadows()));
            for mode in [AlphaMode::Opaque, AlphaMode::Mask(0.5), AlphaMode::Blend] {
                let material = Material::default().with_map(MapKind::BaseColor, stripes(&[[99; 3]]));
                scene.spawn((MeshInstance::new(Mesh::sphere(1.0), material.with(|it| it.alpha_mode = mode)),));
            }
            let mib = |renderer: &mut Renderer, scene: &mut Scene| {
                (0..20).for_each(|_| _ = renderer.draw(scene, [1920, 1080]).unwrap());
                renderer.stats().unwrap().gpu_memory_bytes >> 20
            };
            let before = mib(&mut renderer, &mut scene);
            renderer.settings.quality = Some(Quality::High);
            scene.environment().sky = Sky::Atmosphere(Atmosphere::default());
            scene.environment().fog = Some(Fog::volumetric(0.02));
            scene.spawn((Transform::IDENTITY, FogVolume::default()));
            set(&mut scene, lamp, Light::rectangle(3.0, 1.0, 1.0).with_shadows());
            set(&mut scene, lamp, Cookie::new(stripes(&[[255; 3]]).texture));
            let (added, compiled) = (mib(&mut renderer, &mut scene) - before, options.faults.take_compiles());
            let counts =
                || compiled.iter().flat_map(|it| it.statistics.iter().map(|count| (it.program, &*count.0, count.1)));
            println!(
                "{added} MiB more; {:?}",
                counts()
                    .filter(|it| it.1 == "VGPRs" && it.2 > 64 || it.1 == "Scratch size" && it.2 > 0)
                    .collect::<Vec<_>>()
            );
            assert_eq!(counts().filter(|it| it.1.starts_with("Spilled") && it.2 > 0).collect::<Vec<_>>(), []);
            assert!(added <= 150);
        }
    });
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn on_nvk_a_typical_frame_stays_within_its_budgets() {
    on("nvk", || typical_frame_stays_within(("Number of GPRs", 200), &[]));
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn the_self_test_fails_every_check_on_a_driver_that_draws_nothing() {
    let output =
        super::debian_13("radv", env!("CARGO_BIN_EXE_scoria")).args(["doctor", "--self-test"]).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(!output.status.success() && report.matches("FAILED").count() == 13 && report.contains("RADV"), "{report}");
}

#[test]
#[ignore = "it needs Debian 13's drivers"]
fn of_fifty_shaders_one_that_is_edited_is_compiled_alone() {
    on("radv", || {
        let ((mut renderer, faults), (mut scene, _)) = (logging(false, Precompile::Auto), stage());
        scene.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0).with_shadows()));
        let materials: Vec<Material> = (0..50).map(numbered_material).collect();
        materials.iter().for_each(|it| _ = scene.spawn((MeshInstance::new(Mesh::sphere(1.0), it.clone()),)));
        let until_quiet = |renderer: &mut Renderer, scene: &mut Scene| {
            let mut all = Vec::new();
            eventually("the compiler to rest", || {
                renderer.draw(scene, [64, 64]).unwrap();
                std::thread::sleep(Duration::from_secs(2));
                let new = faults.take_compiles();
                let is_quiet = new.is_empty();
                all.extend(new);
                is_quiet.then_some(())
            });
            all
        };
        let at_first = until_quiet(&mut renderer, &mut scene).iter().filter(|it| it.is_recompiled).count();

        for (kind, material) in ["opaque", "masked", "blended", "displaced", "glass"].into_iter().zip(&materials) {
            material
                .custom
                .as_ref()
                .unwrap()
                .shader()
                .edit(|it| *it = it.clone().with_code("edited", &it.code().1.replace("0.37", "0.38")));
            let start = Instant::now();
            eventually("the edit", || draw_smoothly(&mut renderer, &mut scene, kind).then_some(()));
            let (wall, until_shown) = (start.elapsed(), faults.take_compiles());
            let later = until_quiet(&mut renderer, &mut scene);
            let [shown, rest] = [&until_shown, &later].map(|it| it.iter().map(|it| it.time).sum::<Duration>());
            println!(
                "{kind}: shown after {wall:.2?}, of which the driver took {shown:.2?}; then {rest:.2?} in the background"
            );
            let all: Vec<_> = until_shown.iter().chain(&later).collect();
            println!("    {:.2?}", all.iter().map(|it| (it.program, it.is_general, it.time)).collect::<Vec<_>>());
            assert!(
                !all.is_empty() && all.iter().all(|it| it.is_recompiled) && all.len() * 20 < at_first,
                "{kind}: {all:?}"
            );
        }
    });
}
