//! `scoria package`. The folder is made aside, and takes its place only when it is whole.

mod cargo;
mod libraries;
mod licences;
mod shaders;

use std::path::{Component, Path, PathBuf};

use cargo::Game;
use scoria::{CookCache, PackageInfo, With, printable};
use walkdir::WalkDir;

use super::cook;
use crate::Result;

/// What only artists' tools read.
const SOURCES: [&str; 5] = ["blend", "blend1", "psd", "kra", "xcf"];

pub(crate) fn package(folder: &Path, output: &Path) -> Result {
    let (game, output) = (Game::read(folder)?, std::path::absolute(output)?);
    let earlier = earlier_files(&output)?;
    if game.assets.iter().any(|it| output.starts_with(game.folder.join(it))) {
        return Err(format!("{}: it lies among the game's assets", output.display()).into());
    }
    // It is deeper than the game's own folder, so that a path which leads out of that finds nothing.
    let scratch = output.join(".making");
    let aside = scratch.join("a/b/c");
    _ = std::fs::remove_dir_all(&scratch);
    let outcome = fill(&game, &aside).and_then(|files| {
        earlier.iter().for_each(|it| _ = std::fs::remove_file(output.join(it)));
        files.iter().try_for_each(|it| put(&aside.join(it), &output.join(it), |from, to| std::fs::rename(from, to)))
    });
    _ = std::fs::remove_dir_all(&scratch);
    outcome.inspect_err(|_| _ = std::fs::remove_dir(&output))?;
    println!("packaged {} into {}", printable(&game.program), printable(output.display()));
    Ok(())
}

/// Those that an earlier package put there, which are all that may be replaced.
fn earlier_files(output: &Path) -> Result<Vec<PathBuf>> {
    let is_empty = output.read_dir().map_or(!output.exists(), |it| it.flatten().all(|it| it.file_name() == ".making"));
    match PackageInfo::read(output) {
        Some(earlier) => Ok(earlier.files.into_iter().filter(|it| stays_inside(it)).collect()),
        None if is_empty => Ok(Vec::new()),
        None => {
            Err(format!("{}: it is there already, and is neither empty nor an earlier package", output.display())
                .into())
        }
    }
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
}

/// Returns the files. The assets come first, as a fault in those shows long before a build ends.
fn fill(game: &Game, to: &Path) -> Result<Vec<PathBuf>> {
    std::fs::create_dir_all(to).map_err(|why| format!("{}: cannot be written: {why}", to.display()))?;
    game.assets.iter().try_for_each(|it| copy_assets(game, it, to))?;
    let cache = CookCache::default().with(|it| (it.folder, it.limit) = (Some(to.join(CookCache::SHIPPED)), u64::MAX));
    // The game's own components are unknown here, and are no fault.
    let level = log::max_level();
    log::set_max_level(log::LevelFilter::Off);
    let cooked = cook::cook_for_package(to, &cache);
    log::set_max_level(level);
    cooked.map_err(|why| {
        let why = why.to_string().replace(&*to.to_string_lossy(), &game.folder.to_string_lossy());
        format!(
            "{why}. A package has only the files in {:?}: see `assets` under [package.metadata.scoria]",
            game.assets
        )
    })?;
    if let Some(icon) = game.icon.as_ref().map(|it| game.folder.join(it)) {
        let image = image::open(&icon).map_err(|why| format!("{}: {why}", icon.display()))?;
        image.thumbnail(256, 256).into_rgba8().save(to.join(PackageInfo::ICON))?;
    }
    let mut built = game.build(true)?;
    if built.packages.iter().any(|it| it.name == "scoria-glsl") && shaders::compile(game, &built, to)? {
        built = game.build(false)?;
    }
    put(&built.program, &to.join(built.program.file_name().unwrap_or_default()), copy)?;
    let libraries = libraries::needed(&built.program)?;
    for library in &libraries {
        put(library, &to.join(libraries::FOLDER).join(library.file_name().unwrap_or_default()), copy)?;
    }
    scoria::write_file(&to.join("LICENSES.txt"), licences::gather(&built.packages, &libraries).as_bytes())?;

    let all = WalkDir::new(to).sort_by_file_name().into_iter().flatten().filter(|it| it.file_type().is_file());
    let mut files: Vec<PathBuf> = all.filter_map(|it| Some(it.path().strip_prefix(to).ok()?.to_owned())).collect();
    // It goes into place first, so that a package that was cut short can be made again.
    files.insert(0, PackageInfo::FILE.into());
    let info = PackageInfo { name: game.program.clone(), version: game.version.clone(), files };
    scoria::write_file(&to.join(PackageInfo::FILE), &serde_json::to_vec_pretty(&info)?)?;
    Ok(info.files)
}

fn copy_assets(game: &Game, relative: &Path, to: &Path) -> Result {
    if !stays_inside(relative) {
        return Err(format!("{}: assets must lie within the game's folder", relative.display()).into());
    }
    let is_wanted = |it: &walkdir::DirEntry| {
        let is_hidden = it.file_name().as_encoded_bytes().starts_with(b".") || it.path().join("CACHEDIR.TAG").exists();
        it.depth() == 0 || !(is_hidden || SOURCES.iter().any(|kind| crate::args::has_extension(it.path(), kind)))
    };
    for entry in WalkDir::new(game.folder.join(relative)).follow_links(true).into_iter().filter_entry(is_wanted) {
        let path = entry?.into_path();
        if path.is_file() {
            put(&path, &to.join(path.strip_prefix(&game.folder)?), copy)?;
        }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    std::fs::copy(from, to).map(drop)
}

fn put(from: &Path, to: &Path, how: fn(&Path, &Path) -> std::io::Result<()>) -> Result {
    let done = std::fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| how(from, to));
    Ok(done.map_err(|why| format!("{} cannot be put at {}: {why}", from.display(), to.display()))?)
}
