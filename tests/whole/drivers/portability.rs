//! Devices that have less than lavapipe, and Metal.

use std::path::Path;
use std::process::Command;

use scoria::Precompile;
use scoria::prelude::*;

use super::{again_with, cache, debian_13};
use crate::app::stutter::{canvas_stage, numbered_material, turn_features_on};
use crate::support::*;

#[test]
#[ignore = "it needs Debian 13's SPIRV-Cross"]
fn spirv_cross_converts_every_shader_to_metal() {
    let files = Path::new(env!("OUT_DIR")).read_dir().unwrap().map(|it| it.unwrap().path());
    let (mut count, mut refused) = (0, Vec::new());
    // MoltenVK has no ray queries.
    for file in files.filter(|it| it.extension().unwrap() == "spv" && !it.to_string_lossy().contains(".rays.")) {
        let flags = [
            "--msl",
            "--msl-version",
            "30000",
            "--msl-argument-buffers",
            "--msl-argument-buffer-tier",
            "1",
            "--msl-device-argument-buffer",
            "0",
        ];
        let output = debian_13("lavapipe", "spirv-cross").arg(&file).args(flags).output().unwrap();
        let why = String::from_utf8_lossy(&output.stderr);
        refused.extend((!output.status.success()).then(|| format!("{}: {why}", file.file_name().unwrap().display())));
        count += 1;
    }
    // Those three need 64-bit atomics, which MoltenVK does not offer, so it is never given them.
    refused
        .retain(|it| !["draw", "cards", "meshlets"].iter().any(|own| it.starts_with(&format!("soft_raster.{own}."))));
    assert!(count > 100 && refused.is_empty(), "{refused:#?}");
}

/// Runs a program on the driver that tests use, wrapped in `least_limits.c`.
fn with_least_limits(program: &std::ffi::OsStr, folder: &Path) -> Command {
    assert!(debian_13("lavapipe", "/bin/true").status().unwrap().success(), "that unpacks Vulkan's headers");
    let (library, manifest) = (folder.join("least_limits.so"), folder.join("least_limits.json"));
    let mut compiler = Command::new("cc");
    compiler
        .args(["-shared", "-fPIC", "-idirafter"])
        .arg(cache().join("debian-13/usr/include"))
        .arg("-o")
        .arg(&library);
    assert!(
        compiler
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/whole/drivers/least_limits.c"))
            .status()
            .unwrap()
            .success()
    );
    let icd =
        serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
    std::fs::write(&manifest, icd.to_string()).unwrap();
    let mut command = Command::new(program);
    command.env("VK_DRIVER_FILES", manifest).env("WRAPPED_DRIVER", "libvulkan_lvp.so");
    command
}

#[test]
#[ignore = "it needs Debian 13's headers"]
fn every_feature_runs_within_the_least_limits_and_with_no_optional_feature() {
    let folder = tempfile::tempdir().unwrap();
    again_with(
        |program| with_least_limits(program, folder.path()),
        || {
            let ((mut scene, camera, _canvas), options) = (canvas_stage(), options());
            options.faults.hide_optional_features();
            let mut renderer = open_renderer(&options).unwrap();
            let why = renderer.capture(&mut scene, [4097, 1]).unwrap_err().to_string();
            assert!(why.contains("4096"), "the limits hold: {why}");

            // The layer checks each pipeline against them as it is made.
            renderer.settings.precompile = Precompile::Wait;
            turn_features_on(&mut scene, camera, true, |_, _| {});
            (0..5).for_each(|it| _ = scene.spawn((MeshInstance::new(Mesh::sphere(1.1), numbered_material(it)),)));
            // These want more shadow maps than the largest image holds.
            for place in (0..16).map(|it| Transform::at(it as f32 * 0.1, 1.0, 4.0).looking_at(Vec3::ZERO)) {
                scene.spawn((place, Light::spot(1.0, 0.8, 0.9).with_shadows()));
            }
            scene.spawn((Transform::at(1.0, 1.0, 1.0).looking_at(Vec3::ZERO), Light::sun(1.0).with_shadows()));
            set(&mut scene, camera, Viewport::default());
            renderer.draw(&mut scene, [1024, 768]).unwrap();
            assert_eq!(
                renderer.stats().unwrap().lights_shadowed,
                16 + 3,
                "with the sun, and the spot and the tube from before"
            );
            renderer.close().unwrap();
        },
    );
}
