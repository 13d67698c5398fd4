//! `scoria new`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Result;

const MANIFEST: &str = r#"[package]
name = NAME
version = "0.1.0"
edition = "2024"

[dependencies]
scoria3d = { ENGINE, features = ["gui", "physics"] }
serde = { version = "1", features = ["derive"] }

# What `scoria package` puts beside the program.
[package.metadata.scoria]
assets = ["assets"]
icon = "icon.png"

# The engine is optimised once, and each edit of the game then builds in seconds.
[profile.dev]
opt-level = 1
debug = "line-tables-only"

[profile.dev.package."*"]
opt-level = 2
debug = false

# It is a workspace of its own, wherever it lies.
[workspace]
"#;

pub(crate) fn new(folder: &Path, engine: Option<&Path>) -> Result {
    let fail = |why: &dyn std::fmt::Display| format!("{}: {why}", folder.display());
    let is_taken = |it: std::fs::DirEntry| it.file_name() != ".git";
    if folder.is_file() || folder.read_dir().into_iter().flatten().flatten().any(is_taken) {
        return Err(fail(&"it is there already, and is no empty folder").into());
    }
    let title = std::path::absolute(folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let manifest =
        MANIFEST.replacen("ENGINE", &dependency(engine)?, 1).replacen("NAME", &quoted(&crate_name(&title)), 1);
    let main = include_str!("game.rs").replacen(r#""New game""#, &format!("{title:?}"), 1);
    let files = [
        ("Cargo.toml", manifest.as_str()),
        (".gitignore", "/target\n"),
        ("src/main.rs", main.as_str()),
        ("assets/level.scene.json", include_str!("level.scene.json")),
    ];
    for (name, text) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(|why| fail(&why))?;
        scoria::write_file(&path, text.as_bytes())?;
    }
    icon().save(folder.join("icon.png")).map_err(|why| fail(&why))?;
    println!(
        "Made {}. Run `cargo run` there: WASD walks, Space jumps, and in that debug build F1 opens the editor.",
        scoria::printable(folder.display())
    );
    Ok(())
}

/// A string of JSON is one of TOML too.
fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// One that Cargo takes for a package and its program.
fn crate_name(title: &str) -> String {
    let words: Vec<&str> = title.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    let name = words.join("-").to_ascii_lowercase();
    let is_reserved =
        ["build", "deps", "examples", "incremental", "scoria", "scoria3d", "serde", "test"].contains(&name.as_str());
    if name.starts_with(char::is_alphabetic) && !is_reserved {
        name
    } else {
        format!("game-{name}").trim_end_matches('-').to_owned()
    }
}

/// The engine that this program was built from.
fn dependency(chosen: Option<&Path>) -> Result<String> {
    let by_path = |folder: &Path| match folder.join("Cargo.toml").exists() {
        true => Ok(format!("path = {}", quoted(&std::path::absolute(folder)?.to_string_lossy()))),
        false => Err(format!("{}: it holds no Cargo.toml of the engine", folder.display()).into()),
    };
    let (source, built_in) = (installed_from().unwrap_or_default(), Path::new(env!("CARGO_MANIFEST_DIR")));
    // Cargo adds that file to a crate that it packages.
    let is_checkout = built_in.exists() && !built_in.join("Cargo.toml.orig").exists();
    match (chosen, source.strip_prefix("git+").and_then(|it| it.rsplit_once('#'))) {
        (Some(folder), _) => by_path(folder),
        (_, Some((address, commit))) => {
            Ok(format!("git = {}, rev = {}", quoted(address.split('?').next().unwrap_or(address)), quoted(commit)))
        }
        _ if is_checkout => by_path(built_in),
        _ => Ok(format!("version = {}", quoted(env!("CARGO_PKG_VERSION")))),
    }
}

/// As `cargo install` has noted it, such as `git+ADDRESS#COMMIT`.
fn installed_from() -> Option<String> {
    let root: PathBuf = std::env::current_exe().ok()?.parent()?.parent()?.into();
    let record: Value = serde_json::from_slice(&std::fs::read(root.join(".crates2.json")).ok()?).ok()?;
    let own = record["installs"].as_object()?.keys().find(|it| it.starts_with(concat!(env!("CARGO_PKG_NAME"), " ")))?;
    Some(own.split_once('(')?.1.strip_suffix(')')?.to_owned())
}

/// A cube, seen from a corner.
fn icon() -> image::RgbaImage {
    let large = image::RgbaImage::from_fn(1024, 1024, |x, y| {
        let [x, y] = [x, y].map(|it| (it as f32 - 511.5) / 480.0);
        let slope = x.abs() / 3f32.sqrt();
        let [r, g, b] = if -y > slope {
            [255, 176, 80]
        } else if x < 0.0 {
            [232, 108, 36]
        } else {
            [164, 58, 26]
        };
        [r, g, b, u8::from(slope < 0.5 && y.abs() + slope < 1.0) * u8::MAX].into()
    });
    image::imageops::thumbnail(&large, 256, 256)
}
