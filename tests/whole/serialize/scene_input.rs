//! Scenes that people write, that are damaged, and that the command line is given.

use scoria::Source;
use scoria::prelude::*;

use super::saving::{FORMS, opened, text};
use crate::support::everything::{describe, toy};
use crate::support::*;

const TYPED: &str = r#"{
  "scoria": 1,
  "entities": [
    {"id": 7, "Name": "post", "Transform": {"translation": [1, 2, 3]}},
    {"Name": "lamp", "Parent": 7, "Light": {"kind": "Point", "range": 20}},
    {"Name": "eye", "Camera": {}}
  ]
}"#;

#[test]
fn a_typed_scene_has_defaults_for_the_rest_however_it_was_saved() {
    let mut wanted = Scene::new();
    let post = wanted.spawn((Name::new("post"), Transform::at(1.0, 2.0, 3.0)));
    wanted.spawn((Name::new("lamp"), Parent(post), Light::point(1.0).with_range(20.0)));
    wanted.spawn((Name::new("eye"), Camera::default()));
    for file in [TYPED.into(), format!("\u{feff}{}\r\n", TYPED.replace('\n', "\r\n"))] {
        assert_eq!(describe(&mut opened("A.SCENE.JSON", file)), describe(&mut wanted));
    }
}

#[test]
fn a_typed_scene_may_name_a_model_that_is_already_loaded_and_edited() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), Scene::new());
    let (model, path) = (toy().save(&folder), folder.path().join(FORMS[0]));
    let file = serde_json::json!({"scoria": 2, "entities": [{"Model": {"data": model.file_name().unwrap().to_str()}}]});
    std::fs::write(&path, file.to_string()).unwrap();
    for _ in 0..3 {
        scene.load(&path).unwrap();
        scene.settle();
        let meshes: Vec<MeshInstance> = <&MeshInstance>::query().iter(&scene.world).cloned().collect();
        assert!(meshes.len() == 3 && meshes[0].material.read().roughness != 0.125);
        meshes[0].material.edit(|it| it.roughness = 0.125);
    }
}

#[test]
fn a_reader_of_info_that_leaves_early_is_no_error() {
    let (folder, (reader, writer)) = (tempfile::tempdir().unwrap(), std::io::pipe().unwrap());
    drop(reader);
    let run = scoria().arg("info").arg(toy().save(&folder)).stdout(writer).output().unwrap();
    assert!(run.status.success() && run.stderr.is_empty(), "{run:?}");
}

#[test]
fn a_typed_burst_needs_only_its_count() {
    assert_eq!(serde_json::from_str::<Burst>(r#"{"count": 5}"#).unwrap(), Burst::new(5));
}

#[test]
fn the_command_line_reads_any_json_as_a_scene() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("level.JSON"), TYPED).unwrap();
    assert!(scoria().args(["convert", "level.JSON", "out.scene"]).current_dir(&folder).status().unwrap().success());
    let converted = std::fs::read(folder.path().join("out.scene")).unwrap();
    assert_eq!(describe(&mut opened("out.scene", converted)), describe(&mut opened("level.json", TYPED)));
}

#[test]
fn a_bad_scene_is_refused_by_cause_and_the_world_stays() {
    let (folder, mut app) = (tempfile::tempdir().unwrap(), opened(FORMS[0], TYPED));
    let (before, binary) = (text(&mut app), app.encode(FORMS[1], None).unwrap());
    let with = |old: &str, new: &str| TYPED.replace(old, new).into_bytes();
    let with_byte = |at: usize, byte: u8| [&binary[..at], &[byte], &binary[at + 1..]].concat();
    std::fs::write(folder.path().join("b.scene.json"), with("\"Camera\": {}", "\"Prefab\": \"a.scene.json\"")).unwrap();
    std::fs::write(folder.path().join("c.scene.json"), with("range", "rang")).unwrap();
    let cases: [(Vec<u8>, &[&str]); 18] = [
        (with("7, \"Name", "7 \"Name"), &["line 4 column 14"]),
        (with("range", "rnage"), &["entity 8 (\"lamp\")", "Light", "rnage", "\"range\""]),
        (with("20", "\"far\""), &["entity 8", "Light", "in range"]),
        (with("Point", "Piont"), &["Light", "\"Point\""]),
        (with("entities", "entitys"), &["\"entities\""]),
        (with("\"Parent\": 7", "\"Parent\": 70"), &["entity 8", "Parent", "the entity 70"]),
        (with("\"Name\": \"eye\"", "\"id\": 7"), &["two entities have the id 7"]),
        (with("\"Camera\": {}", "\"Prefab\": \"b.scene.json\""), &["b.scene.json", "includes itself"]),
        (with("\"Camera\": {}", "\"Prefab\": \"c.scene.json\""), &["c.scene.json", "rang"]),
        (with("\"scoria\": 1", "\"scoria\": 3"), &["newer"]),
        (with("\"scoria\": 1", "\"scoria\": 1.0"), &["whole number"]),
        (with("{}", &"[".repeat(100_000)), &["recursion limit"]),
        (TYPED[..90].into(), &["truncated"]),
        (Vec::new(), &["truncated"]),
        (with_byte(8, 3), &["newer"]),
        (with_byte(60, !binary[60]), &["checksum"]),
        (binary[..binary.len() - 1].into(), &["truncated"]),
        (binary[..9].into(), &["truncated"]),
    ];
    for (bytes, words) in cases {
        std::fs::write(folder.path().join(FORMS[0]), bytes).unwrap();
        let said = app.load(folder.path().join(FORMS[0])).unwrap_err().to_string();
        assert!(said.contains(".scene.json") && words.iter().all(|it| said.contains(it)), "{said} lacks {words:?}");
        assert_eq!(text(&mut app), before);
    }
    assert!(app.load(Source::bytes("a.json", b"{\"asset\": {}}".to_vec())).is_err());
}

/// Its pixels, and what it said.
fn render(path: &std::path::Path) -> (Vec<[u8; 4]>, String) {
    let out = path.with_file_name("out.png");
    let flags = ["--validate", "--size", "96x64", "--aa", "none", "--time", "0.7", "-o"];
    let run = scoria().arg("render").arg(path).args(flags).arg(&out).output().unwrap();
    let said = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success(), "{said}");
    (read_png(&out), said)
}

#[test]
fn a_model_that_is_converted_from_form_to_form_renders_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let mut last = toy().save(&folder);
    let wanted = render(&last).0;
    for name in ["a.scene.json", "b.scene", "C.Scene.JSON"] {
        let next = folder.path().join(name);
        assert!(scoria().arg("convert").arg(&last).arg(&next).status().unwrap().success());
        assert!(render(&next).0 == wanted, "{name}");
        let info = scoria().arg("info").arg(&next).output().unwrap().stdout;
        assert!(String::from_utf8(info).unwrap().contains("Animator"));
        last = next;
    }
    assert_eq!(std::fs::read(last).unwrap(), std::fs::read(folder.path().join("a.scene.json")).unwrap());
}

#[test]
fn a_style_or_a_component_from_a_later_program_is_warned_of_and_the_rest_is_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let (path, (mut scene, _)) = (folder.path().join(FORMS[0]), stage());
    let line = PathStyle::new(Look::Line(Stroke::new(Section::polygon(4), glowing(Vec3::ONE))));
    scene.spawn((PathDisplay::new(Path::catmull_rom([Vec3::NEG_X, Vec3::X, Vec3::Y]), [line]),));
    scene.save(&path).unwrap();
    let wanted = render(&path).0;
    let later = text(&mut scene).replace("\"styles\": [", "\"styles\": [{\"look\": {\"Sparkle\": 3}}, ");
    std::fs::write(&path, later.replace("\"id\": 1,", "\"id\": 1, \"Lihgt\": 1,")).unwrap();
    let (got, said) = render(&path);
    assert!(got == wanted && got.iter().any(|it| *it != got[0]));
    assert!(said.contains("Sparkle") && said.contains("Lihgt") && said.contains("\"Light\""), "{said}");
}
