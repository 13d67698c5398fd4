//! `scoria cook`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use scoria::prelude::*;
use scoria::{CookCache, LoadState, PackageInfo, SceneError, printable};
use walkdir::WalkDir;

use super::info::is_texture;
use crate::args::has_extension;
use crate::setup::saved::is_scene;
use crate::{Result, progress};

const POLL: Duration = Duration::from_millis(20);

/// One that fails does not keep the others from being cooked.
pub(crate) fn cook(paths: &[PathBuf], linear: bool) -> Result {
    let folder = Assets::default().cook_cache().folder.ok_or("there is no folder for the user's cache")?;
    let probe = folder.join(format!("probe-{}", std::process::id()));
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(&probe, []))
        .map(|()| _ = std::fs::remove_file(&probe))
        .map_err(|why| format!("{}: cannot be written: {why}", folder.display()))?;

    let (mut files, mut failures, mut index) = (find_files(paths)?, 0, 0);
    if files.is_empty() {
        return Err(format!("{}: it holds no model or scene", paths[0].display()).into());
    }
    let bar = progress::bar("cooking");
    while let Some(file) = files.get(index) {
        index += 1;
        match cook_file(file, linear, &CookCache::default(), |done| {
            bar((index as f32 - 1.0 + done) / files.len() as f32)
        }) {
            Err(why) if files.len() == 1 => return Err(why),
            Err(why) => {
                log::warn!("{why}");
                failures += 1;
            }
            Ok((parts, missing)) => {
                missing.iter().for_each(|why| log::warn!("{why}"));
                parts.into_iter().for_each(|it| _ = (!files.contains(&it)).then(|| files.push(it)));
            }
        }
    }
    drop(bar);
    if failures > 0 {
        return Err(format!("{failures} of {} files could not be read", files.len()).into());
    }
    println!(
        "cooked {} into {}",
        if files.len() == 1 { "1 file".into() } else { format!("{} files", files.len()) },
        printable(folder.display())
    );
    Ok(())
}

/// Every model and scene in a folder. It fails on any file that one of those lacks.
pub(super) fn cook_for_package(folder: &Path, cache: &CookCache) -> Result {
    let (mut files, bar) = (find_files(&[folder.to_owned()])?, progress::bar("cooking"));
    files.retain(|it| !is_scene(it) || PackageInfo::is_level(it));
    for (index, file) in files.iter().enumerate() {
        let (parts, missing) = cook_file(file, false, cache, |done| bar((index as f32 + done) / files.len() as f32))?;
        let lacking = parts.iter().filter(|it| !it.exists()).map(|it| format!("{} is missing", it.display()));
        if let Some(why) = missing.iter().map(SceneError::to_string).chain(lacking).next() {
            return Err(format!("{}: {why}", file.display()).into());
        }
    }
    Ok(())
}

fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, is_model) =
        (Vec::new(), |path: &Path| ["gltf", "glb", "fbx", "obj"].iter().any(|it| has_extension(path, it)));
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|it| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b"."))
        {
            files.extend(Some(entry?.into_path()).filter(|it| it.is_file() && (is_model(it) || is_scene(it))));
        }
    }
    Ok(files)
}

/// With assets of its own, so that it is dropped before the next. Returns the files of its streamed parts, and why any image is missing.
fn cook_file(
    path: &Path,
    linear: bool,
    cache: &CookCache,
    report: impl Fn(f32),
) -> Result<(Vec<PathBuf>, Vec<SceneError>)> {
    fn finish<T>(handle: Handle<T>, report: impl Fn(f32)) -> Result<Handle<T>> {
        while let LoadState::Loading(done) = handle.state() {
            report(done);
            std::thread::sleep(POLL);
        }
        Ok(handle.wait()?)
    }
    let mut scene = Scene::new();
    scene.add_plugin(scoria::plugins).assets().set_cook_cache(cache.clone());
    if is_texture(path) {
        finish(scene.assets().texture(path, if linear { Encoding::Linear } else { Encoding::Srgb }), report)?;
    } else if has_extension(path, "mtl") {
        return Err(format!("{}: it holds only materials. Name the OBJ file that uses it", path.display()).into());
    } else if is_scene(path) {
        scene.load(path)?;
    } else {
        let model = finish(scene.assets().model(path), report)?;
        scene.spawn((Model::new(model),));
    }
    scene.settle();
    let status = scene.load_status();
    match status.failures.first() {
        Some(why) => Err(format!("{}: {why}", path.display()).into()),
        None => Ok((
            <&StreamedPrefab>::query().iter(&scene.world).map(|it| it.file.clone()).collect(),
            status.missing_textures,
        )),
    }
}
