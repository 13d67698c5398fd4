//! `scoria new` and `scoria package`. The game that is packaged is a stand-in, as a real one takes minutes to build.

use std::process::{Command, Output};

use super::*;
use crate::glb::Doc;

fn errors(run: &Output) -> String {
    String::from_utf8_lossy(&run.stderr).into_owned()
}

#[test]
fn a_new_game_has_any_name_and_replaces_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let game = folder.path().join("3 \"Café\" NAME");
    assert!(scoria().arg("new").arg(&game).status().unwrap().success());
    let run = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .current_dir(&game)
        .output()
        .unwrap();
    let package = &serde_json::from_slice::<serde_json::Value>(&run.stdout).unwrap()["packages"][0];
    assert!(
        package["name"] == "game-3-caf-name" && package["dependencies"][0]["path"] == env!("CARGO_MANIFEST_DIR"),
        "{package}"
    );
    assert!(std::fs::read_to_string(game.join("src/main.rs")).unwrap().contains(r#"App::new("3 \"Café\" NAME")"#));
    assert!(errors(&scoria().arg("new").arg(&game).output().unwrap()).contains("no empty folder"));
}

#[test]
fn a_package_has_the_program_its_assets_cooked_and_licences_and_replaces_only_its_own_files() {
    let folder = tempfile::tempdir().unwrap();
    let [game, helper, out] = ["my game", "helper", "out"].map(|it| folder.path().join(it));
    let write = |path: PathBuf, text: &str| {
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap()
    };
    assert!(scoria().arg("new").arg(&game).status().unwrap().success());
    let manifest = |name: &str, more: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"1.2.3\"\nedition = \"2024\"\n{more}")
    };
    write(game.join("Cargo.toml"), &manifest("tiny", "[dependencies]\nhelper.path = \"../helper\""));
    write(game.join("src/main.rs"), "fn main() { print!(\"{}\", helper::WORD) }");
    write(helper.join("Cargo.toml"), &manifest("helper", "license = \"Zlib\""));
    write(helper.join("src/lib.rs"), "pub const WORD: &str = \"ran\";");
    write(helper.join("vendor/COPYING"), "The helper's terms");
    write(helper.join("vendor/check_licenses.py"), "import fnmatch");
    write(game.join("assets/notes.json"), "[]");
    write(game.join("assets/hero.blend"), "");
    crate::asset::packed::plain_torus().save(game.join("assets"));
    let package =
        || scoria().arg("package").arg(&game).arg("-o").arg(&out).env_remove("CARGO_TARGET_DIR").output().unwrap();

    let run = package();
    assert!(run.status.success() && !errors(&run).contains("warn"), "{}", errors(&run));
    assert_eq!(Command::new(out.join("tiny")).output().unwrap().stdout, b"ran");
    let licences = std::fs::read_to_string(out.join("LICENSES.txt")).unwrap();
    assert!(licences.contains("helper 1.2.3: Zlib") && licences.contains("The helper's terms"), "{licences}");
    assert!(!licences.contains("fnmatch"));
    assert!(
        ["icon.png", "assets/notes.json", "assets/model.glb"].iter().all(|it| out.join(it).exists())
            && !out.join("assets/hero.blend").exists()
    );

    write(out.join("README.txt"), "mine");
    std::fs::remove_file(game.join("assets/notes.json")).unwrap();
    assert!(package().status.success() && out.join("README.txt").exists() && !out.join("assets/notes.json").exists());
    Doc::cube().save(&game);
    write(game.join("assets/stray.scene.json"), r#"{"scoria": 2, "entities": [{"Model": {"data": "../model.glb"}}]}"#);
    assert!(errors(&package()).contains("my game/assets/stray.scene.json") && out.join("tiny").exists());
    std::fs::remove_file(out.join("scoria-package.json")).unwrap();
    assert!(errors(&package()).contains("neither empty nor an earlier package"));
}

#[cfg(all(target_os = "linux", feature = "shaders"))]
#[test]
fn a_package_has_its_shaders_compiled_and_keeps_shaderc_only_if_it_may_need_it() {
    let folder = tempfile::tempdir().unwrap();
    let [game, glsl, out] = ["game", "glsl", "out"].map(|it| folder.path().join(it));
    let write = |path: PathBuf, text: &str| {
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap()
    };
    let manifest = |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2024\"\n");
    write(glsl.join("Cargo.toml"), &(manifest("scoria-glsl") + "[dependencies]\nshaderc.path = \"../shaderc\""));
    write(folder.path().join("shaderc/Cargo.toml"), &manifest("shaderc"));
    write(folder.path().join("shaderc/src/lib.rs"), "");
    write(glsl.join("src/lib.rs"), "");
    write(game.join("Cargo.toml"), &(manifest("tiny") + "[dependencies]\nscoria-glsl.path = \"../glsl\""));
    // It hands over to a game that is built already.
    let main = r#"fn main() {
        match std::env::args().len() {
            1 => assert!(std::process::Command::new(REAL).status().unwrap().success()),
            _ => print!("{}", option_env!("SCORIA_WITHOUT_SHADERC").is_none()),
        }
    }"#;
    write(game.join("src/main.rs"), &main.replace("REAL", &format!("{:?}", sample("shaded_game"))));
    let paint = "void surface(inout Surface it, Point at) { it.emissive = parameters.tint; }";
    write(game.join("assets/paint.glsl"), paint);
    write(game.join("assets/invert.glsl"), "vec4 pass(Pixel at) { return vec4(1.0 - color_at(at.uv).rgb, 1.0); }");
    write(
        game.join("assets/idle.glsl"),
        "layout(local_size_x = 1) in; PARAMS { float unused; } params; void main() {}",
    );
    let (mut second, blue) = (Scene::new(), paint.replace("parameters.tint", "vec3(0.0, 0.0, 1.0)"));
    let custom = ShaderInstance::new(Shader::default().with_code("blue", &blue));
    let material = Material::new(Vec3::ZERO).with(|it| it.custom = Some(custom));
    second.spawn((Transform::at(2.0, 0.0, 0.0), Sprite::new(material, Vec2::ONE)));
    second.save(game.join("assets/second.scene")).unwrap();
    let package =
        || scoria().arg("package").arg(&game).arg("-o").arg(&out).env_remove("CARGO_TARGET_DIR").output().unwrap();
    let has_shaderc = || {
        let has = Command::new(out.join("tiny")).arg("?").output().unwrap().stdout == b"true";
        assert_eq!(std::fs::read_to_string(out.join("LICENSES.txt")).unwrap().contains("shaderc"), has);
        has
    };

    let run = package();
    assert!(run.status.success() && !errors(&run).contains("warn") && !has_shaderc(), "{}", errors(&run));
    std::fs::copy(sample("shaded_game"), out.join("real")).unwrap();
    let [(plain, compiled), (packaged, ahead)] = [sample("shaded_game"), out.join("real")].map(|program| {
        let (mut command, picture) = (Command::new(program), folder.path().join("out.png"));
        command.arg(&picture).env("SCORIA_ASSET_ROOT", &out).env("XDG_DATA_HOME", folder.path().join("data"));
        // Another thread's fork may still hold the copy open.
        let run = eventually("the run", || command.env("RUST_LOG", "scoria=debug").output().ok());
        assert!(run.status.success(), "{}", errors(&run));
        (read_png(&picture), errors(&run))
    });
    assert!(compiled.contains("shaderc compiles") && !ahead.contains("shaderc compiles"), "{ahead}");
    assert_eq!(differing(&plain, &packaged, 1), 0);
    assert!(
        [[255, 0, 255, 255], [255, 255, 0, 255]]
            .iter()
            .all(|it| differing(&plain, &vec![*it; plain.len()], 8) < plain.len())
    );

    write(game.join("assets/paint.glsl"), "void surface(inout Surface it, Point at) { odd; }");
    assert!(errors(&package()).contains("paint.glsl:1"));
    write(game.join("assets/paint.glsl"), paint);
    write(game.join("assets/later.GLSL"), paint);
    assert!(errors(&package()).contains("assets/later.GLSL") && has_shaderc());
}

#[cfg(target_os = "linux")]
#[test]
fn a_packaged_game_finds_its_files_from_anywhere_and_leaves_a_log_of_its_failure() {
    let folder = tempfile::tempdir().unwrap();
    let game = folder.path().join("game");
    assert!(scoria().arg("new").arg(&game).status().unwrap().success());
    std::fs::copy(sample("new_game"), game.join("game")).unwrap();
    std::fs::write(game.join("scoria-package.json"), r#"{"name": "game", "version": "2.0.0", "files": []}"#).unwrap();
    let run = || {
        let mut command = Command::new(game.join("game"));
        command.args(["--size", "64x36", "--validate", "-o", "out.png"]).current_dir(&folder);
        // Another thread's fork may still hold the copy open.
        eventually("the run", || {
            command.env_remove("CARGO_MANIFEST_DIR").env("XDG_DATA_HOME", folder.path().join("data")).output().ok()
        })
    };
    let (first, log) =
        (run(), |name: &str| std::fs::read_to_string(folder.path().join("data/game").join(name)).unwrap());
    assert!(first.status.success() && first.stderr.is_empty(), "{}", errors(&first));
    std::fs::write(game.join("assets/level.scene.json"), "{").unwrap();
    assert!(!run().status.success());
    assert!(log("log-previous.txt").contains("drawing on") && log("log.txt").starts_with("game 2.0.0"));
    assert!(log("log.txt").contains("level.scene.json"), "{}", log("log.txt"));
}
