use std::path::Path;
use std::process::Command;

use scoria::prelude::*;
use serde_json::{Value, json};

use crate::glb::Doc;
use crate::support::*;

fn run(folder: impl AsRef<Path>, words: &str) -> Command {
    let mut command = scoria();
    command.current_dir(folder).args(words.split(' ').filter(|word| !word.is_empty()));
    command
}

#[track_caller]
fn succeeds(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn picture(folder: &Path, flags: &str) -> Vec<[u8; 4]> {
    succeeds(run(folder, &format!("render model.glb -o out.png --size 64x48 --validate {flags}")));
    read_png(&folder.join("out.png"))
}

#[test]
fn a_file_without_lights_or_camera_is_lit_and_framed() {
    let folder = tempfile::tempdir().unwrap();
    Doc::cube().save(&folder);
    let lit = picture(folder.path(), "--background transparent --stats stats.json --graph graph.json");
    let middle = lit[24 * 64 + 32];
    assert!(middle[0] > 150 && middle[1] < 100 && lit[..64].iter().chain(&lit[47 * 64..]).all(|it| it[3] == 0));
    assert!(lit.iter().filter(|it| it[3] == 255).count() > 1000);
    assert!(picture(folder.path(), "--env none").iter().all(|it| *it == [0, 0, 0, 255]));

    let read = |name: &str| serde_json::from_slice::<Value>(&std::fs::read(folder.path().join(name)).unwrap()).unwrap();
    assert_eq!(read("stats.json")["triangles_drawn"], 12);
    assert!(read("graph.json")["passes"].as_array().unwrap().iter().any(|pass| pass["name"] == "shade"));
}

#[test]
fn edges_are_smoothed_by_default_and_effects_and_shadows_follow_their_flags() {
    let (mut doc, folder) = (Doc::cube(), tempfile::tempdir().unwrap());
    doc.root(json!({"mesh": 0, "translation": [0, -0.6, 0], "scale": [3, 0.2, 3]}));
    doc.save(&folder);
    let show =
        |flags: &str| picture(folder.path(), &format!("--env daylight --eye 2,2,3 --background transparent {flags}"));
    let partial = |flags: &str| show(flags).iter().filter(|it| (40..215).contains(&it[3])).count();
    assert!(partial("") > 40 && partial("--aa msaa4") > 40 && partial("--aa none") == 0);
    let plain = show("--aa none");
    for flag in ["--no-shadows", "--ao", "--bloom"] {
        assert!(differing(&show(&format!("--aa none {flag}")), &plain, 1) > 10, "{flag}");
    }
    assert_eq!(show("--aa none --frames 2 --no-shadow-cache"), plain);
    assert_eq!(differing(&show("--aa none --shadow-distance 0.5"), &show("--aa none --no-shadows"), 1), 0);
    let refused = run(&folder, "render model.glb -o again.png --grading out.png").output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("out.png: a lookup table is"));
}

#[test]
fn exposure_follows_a_files_lights_and_exr_is_linear() {
    let folder = tempfile::tempdir().unwrap();
    let [noon, dusk] = [100_000.0, 0.02].map(|lux| {
        let mut doc = Doc::cube();
        doc.json["extensions"] =
            json!({"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": lux}]}});
        doc.root(json!({"extensions": {"KHR_lights_punctual": {"light": 0}}}));
        doc.save(&folder);
        picture(folder.path(), "")
    });
    assert!(differing(&noon, &dusk, 2) == 0 && (200..250).contains(&noon[24 * 64 + 32][0]));

    succeeds(run(&folder, "render model.glb -o out.EXR --size 9x9 --exposure 1000 --eye 0,0,9 --fov 1"));
    let red = image::open(folder.path().join("out.EXR")).unwrap().into_rgba32f().get_pixel(4, 4)[0];
    assert!((red - 20.0 * (0.96 * 0.8 + 0.01) / std::f32::consts::PI).abs() < 0.01, "{red}");
}

#[test]
fn time_frames_clip_and_camera_choose_what_is_shown() {
    let (mut doc, folder) = (Doc::cube(), tempfile::tempdir().unwrap());
    for (name, x) in [("Left", -1), ("Right", 1)] {
        let camera = doc
            .add("cameras", json!({"name": name, "type": "perspective", "perspective": {"yfov": 1.0, "znear": 0.1}}));
        doc.root(json!({"camera": camera, "translation": [x, 0, 4]}));
    }
    doc.clip("Slide", 0, "translation", "LINEAR", &[0.0, 0.2], &[Vec3::ZERO, Vec3::X * 4.0]);
    doc.save(&folder);
    let show = |flags: &str| picture(folder.path(), &format!("--aa none {flags}"));
    let (start, moved) = (show(""), show("--time 0.05"));
    assert!(differing(&start, &moved, 1) > 100);
    assert_eq!(differing(&show("--frames 4 --clip slide --camera 0"), &moved, 1), 0);
    assert_eq!(differing(&show("--time 0.05 --clip none --eye -1,0,4 --target -1,0,0 --fov 57.29578"), &start, 1), 0);
    assert_eq!(differing(&show("--time 0.1 --camera Right"), &start, 1), 0);

    let said =
        succeeds(run(&folder, "bench model.glb --aa none --warmup 1 --frames 3 --size 64x48 --validate -o out.png"));
    assert!(said.starts_with("measuring\nmeasured\n"));
    assert_eq!(differing(&read_png(&folder.path().join("out.png")), &moved, 1), 0);
}

#[test]
fn without_a_display_the_showcase_goes_to_a_file() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(run(&folder, "--size 160x90 --validate"));
    assert!(read_png(&folder.path().join("showcase.png")).iter().filter(|it| it[0] > 150).count() > 1000);
    assert!(succeeds(run(&folder, "doctor")).contains("would be used"));
    let report = succeeds(run(&folder, "doctor --self-test"));
    assert!(report.contains("All 13 checks passed") && report.contains("ms  shade"), "{report}");
}

#[test]
fn a_failure_is_one_message_and_leaves_the_old_picture() {
    let folder = tempfile::tempdir().unwrap();
    Doc::cube().save(&folder);
    std::fs::write(folder.path().join("out.png"), "old").unwrap();
    let (render, nowhere) = ("render model.glb -o out.png", folder.path().join("nowhere"));
    let cases = [
        ("render gone.glb -o out.png".to_owned(), None, "gone.glb"),
        ("render model.glb -o nowhere/out.png".to_owned(), None, "nowhere/out.png"),
        ("view model.glb".to_owned(), None, "scoria render"),
        (format!("{render} --size 99999x10"), None, "99999x10 is past the device's limit"),
        (format!("{render} --clip Run"), None, "model.glb: it has no clip `Run`"),
        (format!("{render} --camera 3"), None, "no camera `3`"),
        (format!("{render} --device abacus"), None, "`abacus`"),
        (format!("{render} --stats nowhere/stats.json"), None, "stats.json"),
        (format!("{render} --validate"), Some("VK_LAYER_PATH"), "validation layer is missing"),
        (render.to_owned(), Some("VK_DRIVER_FILES"), "no Vulkan driver"),
        ("doctor".to_owned(), Some("VK_DRIVER_FILES"), "no Vulkan driver"),
    ];
    for (words, variable, cause) in cases {
        let output = run(&folder, &words).envs(variable.map(|name| (name, &nowhere))).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && said.lines().count() == 1 && said.contains(cause),
            "{words}: {said}"
        );
    }
    for flags in ["--size 0x4", "--frames 0", "--exposure nan", "--eye 1,2", "--graph out.txt", "--colour"] {
        assert_eq!(run(&folder, &format!("{render} {flags}")).output().unwrap().status.code(), Some(2), "{flags}");
    }
    assert_eq!(std::fs::read(folder.path().join("out.png")).unwrap(), b"old");
}

#[test]
fn textures_convert_and_info_says_what_files_hold() {
    let folder = tempfile::tempdir().unwrap();
    let original = image::RgbaImage::from_fn(30, 18, |x, y| [(x * 4) as u8, (x * 2 + y) as u8, 99, 255].into());
    original.save(folder.path().join("Dégradé.webp")).unwrap();
    for words in ["Dégradé.webp bc7.KTX2", "bc7.KTX2 float.exr", "float.exr bc6.ktx2", "bc6.ktx2 back.png"] {
        succeeds(run(&folder, &format!("convert {words}")));
    }
    assert_eq!(differing(&read_png(&folder.path().join("back.png")), original.as_chunks().0, 8), 0);

    Doc::cube().save(&folder);
    let info = |name: &str| {
        let mut command = run(&folder, &format!("info {name} --json"));
        command.env("VK_DRIVER_FILES", "nowhere");
        serde_json::from_str::<Value>(&succeeds(command)).unwrap()
    };
    let (texture, model) = (info("bc7.KTX2"), info("model.glb"));
    assert_eq!(json!([texture["gpu_format"], texture["levels"], model["triangles"]]), json!(["BC7_SRGB_BLOCK", 5, 12]));
}

#[test]
fn six_faces_make_a_sky() {
    let folder = tempfile::tempdir().unwrap();
    Doc::cube().save(&folder);
    for face in 0..6 {
        image::RgbImage::from_pixel(8, 8, [40 * face; 3].into())
            .save(folder.path().join(format!("{face}.png")))
            .unwrap();
    }
    let faces: String = (0..6).map(|face| format!(" --env {face}.png")).collect();
    assert_eq!(
        picture(folder.path(), &format!("--tonemap none --eye 9,0,0 --target 99,0,0{faces}"))[0],
        [0, 0, 0, 255]
    );
    assert_eq!(picture(folder.path(), &format!("--tonemap none --eye 0,0,9{faces}"))[0], [200, 200, 200, 255]);
}

#[test]
fn completions_name_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = String::from_utf8(scoria().args(["completions", shell]).output().unwrap().stdout).unwrap();
        assert!(script.contains("lightmap") && script.contains("no-culling"), "{shell}");
    }
}

#[test]
fn a_picture_converts_to_a_jpeg() {
    let folder = tempfile::tempdir().unwrap();
    let picture = image::RgbaImage::from_fn(24, 16, |x, y| [8 * x as u8, 12 * y as u8, 90, 255].into());
    picture.save(folder.path().join("in.png")).unwrap();
    assert!(scoria().args(["convert", "in.png", "out.JPG"]).current_dir(&folder).status().unwrap().success());
    assert_eq!(differing(&read_png(&folder.path().join("out.JPG")), picture.as_chunks().0, 8), 0);
}

/// The exit status, and all that was printed.
fn outcome(folder: impl AsRef<Path>, words: &str) -> (i32, String) {
    let output = run(folder, words).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_flat_model_is_framed_from_its_face_and_a_vast_ground_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let red = |mesh: Mesh, rotation: Quat, ground: f32| {
        let mut doc = Doc::new();
        for color in [[1, 0, 0, 1], [0, 1, 0, 1]] {
            let material =
                json!({"pbrMetallicRoughness": {"baseColorFactor": color}, "extensions": {"KHR_materials_unlit": {}}});
            doc.add("materials", material);
        }
        let meshes = [doc.mesh(&mesh, 0), doc.mesh(&Mesh::plane(Vec2::splat(ground.max(1.0))), 1)];
        doc.root(json!({"mesh": meshes[0], "rotation": rotation}));
        if ground > 0.0 {
            doc.root(json!({"mesh": meshes[1], "translation": [90, -0.5, 0]}));
        }
        doc.save(&folder);
        picture(folder.path(), "--aa none --env none").iter().filter(|it| it[0] > 200).count()
    };
    let turned = |degrees: f32| Quat::from_rotation_y(degrees.to_radians()) * upright().rotation;
    let (sheet, slab) = (|| Mesh::plane(Vec2::ONE), || Mesh::cuboid(vec3(1.0, 0.04, 1.0)));
    let wanted = red(sheet(), turned(0.0), 0.0);
    let cases = [
        red(sheet(), turned(90.0), 0.0),
        red(sheet(), turned(-100.0), 0.0),
        red(sheet(), turned(180.0), 0.0),
        red(sheet(), Quat::IDENTITY, 0.0),
        red(slab(), turned(85.0), 0.0),
        red(sheet(), turned(90.0), 1000.0),
        red(Mesh::cuboid(Vec3::ONE), Quat::IDENTITY, 1000.0),
    ];
    assert!(wanted > 1000 && cases.iter().all(|it| 4 * it > 3 * wanted), "{wanted} {cases:?}");

    let mut doc = Doc::cube();
    doc.save(&folder);
    let wanted = picture(folder.path(), "--aa none");
    doc.root(json!({"mesh": 0, "translation": [500, 0, 0], "scale": [0, 0, 0]}));
    doc.save(&folder);
    assert_eq!(differing(&picture(folder.path(), "--aa none"), &wanted, 2), 0, "what has no size is left out too");
}

#[test]
fn all_clips_play_at_once_and_a_broken_one_fails_only_when_it_is_chosen() {
    let (mut doc, mut posed, folder) = (Doc::cube(), Doc::cube(), tempfile::tempdir().unwrap());
    for (name, to, seconds) in [("left", Vec3::NEG_X, 1.0), ("up", Vec3::Y, 2.0), ("right", Vec3::X, 0.4)] {
        let node = doc.root(json!({"mesh": 0}));
        doc.clip(name, node, "translation", "LINEAR", &[0.0, seconds], &[Vec3::ZERO, 4.0 * to]);
        posed.root(json!({"mesh": 0, "translation": 4.0 * to * (0.5 / seconds).fract()}));
    }
    let show = |doc: &Doc, flags: &str| {
        doc.save(&folder);
        picture(folder.path(), &format!("--aa none --eye 0,0,9 --target 0,0,0 --time 0.5 {flags}"))
    };
    let wanted = show(&posed, "--clip all");
    assert_eq!(differing(&show(&doc, "--clip all"), &wanted, 2), 0);
    doc.clip("short", 0, "scale", "LINEAR", &[0.0, 1.0], &[Vec3::ONE]);
    doc.add("scenes", json!({"nodes": [70]}));
    assert!(differing(&show(&doc, ""), &wanted, 2) > 20);
    for (flag, cause) in [("--clip short", "animation 3"), ("--clip all", "animation 3"), ("--scene 1", "scene 1")] {
        let (status, said) = outcome(&folder, &format!("render model.glb -o out.png {flag}"));
        assert!(status == 1 && said.contains(&format!("error: model.glb: {cause}")), "{said}");
    }
}

#[test]
fn a_scenes_missing_texture_is_named_and_a_blind_lens_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let render = |projection: Projection, flags: &str| {
        let mut scene = Scene::new();
        let map = Map::new(scene.assets().texture(folder.path().join("bricks.png"), Encoding::Srgb));
        scene.spawn((MeshInstance::new(Mesh::sphere(1.0), matte().with_map(MapKind::BaseColor, map)),));
        scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::new(projection)));
        scene.save(folder.path().join("level.scene.json")).unwrap();
        outcome(&folder, &format!("render level.scene.json -o out.png --size 8x8 --aa none {flags}"))
    };
    let lenses = [
        (Projection::Perspective { fov_y: 60.0, near: 0.1, far: 9.0 }, "radians, not degrees"),
        (Projection::Perspective { fov_y: 1.0, near: 0.0, far: 9.0 }, "near plane"),
        (Projection::Orthographic { height: 2.0, near: 9.0, far: 1.0 }, "far plane"),
    ];
    for (lens, advice) in lenses {
        let (status, said) = render(lens, "");
        assert!(status == 1 && said.starts_with("error: level.scene.json: ") && said.contains(advice), "{said}");
    }
    let (status, said) = render(lenses[0].0, "--camera auto");
    assert!(status == 0 && said.starts_with("warn: "), "{said}");
    assert_eq!(said.matches("bricks.png").count(), 1, "{said}");
}

#[test]
fn no_control_code_in_a_file_or_a_name_reaches_the_terminal() {
    let (mut doc, folder, name) = (Doc::cube(), tempfile::tempdir().unwrap(), "hall\x1b[31m\u{9b}31m\x7f\r\u{202e}");
    (doc.json["scenes"][0]["name"], doc.json["extensionsUsed"]) = (json!(name), json!([name]));
    doc.save(&folder);
    let commands = [
        "info model.glb".to_owned(),
        "info model.glb --json".to_owned(),
        "render model.glb -o out.png --scene 4".to_owned(),
        format!("info {name}"),
        format!("info model.glb {name}"),
    ];
    for words in commands {
        let (_, said) = outcome(&folder, &words);
        let is_harmless = |it: char| it == '\n' || (it.is_ascii() && !it.is_control());
        assert!(said.contains("hall") && said.chars().all(is_harmless), "{said:?}");
    }
    let facts: Value = serde_json::from_str(&succeeds(run(&folder, "info model.glb --json"))).unwrap();
    assert_eq!(facts["scenes"][0], name);
}

#[test]
fn a_read_only_file_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    Doc::cube().save(&folder);
    for name in ["kept.png", "kept.json"] {
        let path = folder.path().join(name);
        std::fs::write(&path, "old").unwrap();
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(&path, permissions).unwrap();
    }
    let commands = [
        "render model.glb --stats new.json -o kept.png",
        "trace model.glb -o new.png --stats kept.json",
        "convert model.glb kept.json",
        "bake probes model.glb -o kept.json",
    ];
    for words in commands {
        let (status, said) = outcome(&folder, words);
        assert!(status == 1 && said.starts_with("error: kept.") && said.contains("read-only"), "{said}");
    }
    assert!(Scene::new().save(folder.path().join("kept.json")).unwrap_err().to_string().contains("read-only"));
    assert!(["kept.png", "kept.json"].iter().all(|it| std::fs::read(folder.path().join(it)).unwrap() == b"old"));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn a_scene_that_lacks_its_sky_model_or_height_map_fails_every_command_that_draws() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("dusk.hdr", json!({"environment": {"sky": {"Image": "dusk.hdr"}}})),
        ("hut.glb", json!({"entities": [{"Model": {"data": "hut.glb"}}]})),
        ("hut.glb", json!({"entities": [{"Prefab": "1.scene.json"}]})),
        ("hills.png", json!({"entities": [{"Terrain": {"heights": "hills.png"}}]})),
    ];
    for (index, (missing, mut scene)) in cases.into_iter().enumerate() {
        scene["scoria"] = json!(2);
        std::fs::write(folder.path().join(format!("{index}.scene.json")), scene.to_string()).unwrap();
        for command in ["render -o out.png", "trace -o out.png", "bake probes -o out.scene"] {
            let (status, said) = outcome(&folder, &format!("{command} {index}.scene.json --size 8x8"));
            assert!(status == 1 && said.matches(missing).count() == 1, "{command}: {said}");
        }
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}
