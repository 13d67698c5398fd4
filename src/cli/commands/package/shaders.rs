//! Has a game compile its own shaders into its package, and tells whether it may still need shaderc.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use scoria::PackageInfo;
use walkdir::{DirEntry, WalkDir};

use super::cargo::{Built, Game};
use crate::Result;
use crate::args::has_extension;

/// For the game to come to `App::run`.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(50);
const EXTENSIONS: [&str; 4] = ["glsl", "comp", "frag", "vert"];
/// With these, code can make shaders that no one run of it shows.
const MAKERS: [&str; 2] = ["with_code", "with_define"];

/// True if the game can do without shaderc.
pub(super) fn compile(game: &Game, built: &Built, package: &Path) -> Result<bool> {
    let need = match run(game, &built.program, package)? {
        Some(compiled) => left_out(&compiled, package).or_else(|| maker(game, built)),
        None => Some("it does not come to `App::run` without arguments, so none was compiled ahead".into()),
    };
    if let (Some(why), None) = (&need, game.shaderc) {
        log::warn!("the game keeps shaderc, since {why}. See `shaderc` under [package.metadata.scoria]");
    }
    Ok(!game.shaderc.unwrap_or(need.is_some()))
}

/// The files of the shaders that it has compiled, unless it never began.
fn run(game: &Game, program: &Path, package: &Path) -> Result<Option<Vec<PathBuf>>> {
    let (report, start) = (package.join(PackageInfo::COOKED_SHADERS), Instant::now());
    let mut command = Command::new(program);
    command.env(PackageInfo::COOK_SHADERS, package).env("SCORIA_ASSET_ROOT", package).current_dir(&game.folder);
    let started = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
    let mut child = started.map_err(|why| format!("{}: cannot be run: {why}", program.display()))?;
    while child.try_wait()?.is_none() {
        if start.elapsed() > PATIENCE && !report.exists() {
            child.kill()?;
        }
        std::thread::sleep(POLL);
    }
    let Ok(list) = std::fs::read(&report) else { return Ok(None) };
    std::fs::remove_file(&report)?;
    let failed = |_| format!("{}: it was run to compile its shaders, and failed as told above", game.program);
    Ok(Some(serde_json::from_slice(&list).map_err(failed)?))
}

fn left_out(compiled: &[PathBuf], package: &Path) -> Option<String> {
    let real = |it: &Path| it.canonicalize().ok();
    let compiled: Vec<PathBuf> = compiled.iter().filter_map(|it| real(it)).collect();
    let is_shader = |it: &PathBuf| EXTENSIONS.iter().any(|kind| has_extension(it, kind));
    let file = files(package).filter(is_shader).find(|it| real(it).is_none_or(|it| !compiled.contains(&it)))?;
    Some(format!("neither its first frame nor a scene has {}", file.strip_prefix(package).ok()?.display()))
}

/// In the game or in a plugin.
fn maker(game: &Game, built: &Built) -> Option<String> {
    let plugins = built.packages.iter().filter(|it| it.uses_engine()).filter_map(|it| it.manifest_path.parent());
    plugins.chain([&*game.folder]).flat_map(files).filter(|it| has_extension(it, "rs")).find_map(|file| {
        let text = std::fs::read_to_string(&file).ok()?;
        Some(format!("{} calls `{}`", file.display(), MAKERS.iter().find(|it| text.contains(*it))?))
    })
}

/// Without those that Cargo has built.
fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    entries.filter_entry(|it| !it.path().join("CACHEDIR.TAG").exists()).flatten().map(DirEntry::into_path)
}
