//! Scene files on the command line.

use std::path::Path;

use scoria::prelude::*;

use crate::Result;
use crate::args::has_extension;

pub(crate) fn is_scene(path: &Path) -> bool {
    has_extension(path, "scene") || has_extension(path, "json")
}

/// Loads it with all its models, and plays it on for `seconds`. Returns its cameras: its own by priority, then its models'.
pub(crate) fn load(scene: &mut Scene, path: &Path, seconds: f64) -> Result<Vec<(Name, Entity)>> {
    scene.load(path)?;
    let mut own = <(Entity, &Camera, Option<&Name>)>::query().filter(!component::<Viewport>());
    let mut own: Vec<(i32, Name, Entity)> =
        own.iter(&scene.world).map(|it| (it.1.priority, it.2.cloned().unwrap_or_default(), *it.0)).collect();
    scene.settle();
    let active = scene.active_cameras().next().map(|it| it.entity);
    own.sort_by_key(|it| (std::cmp::Reverse(it.0), Some(it.2) != active));
    let mut cameras: Vec<(Name, Entity)> = own.into_iter().map(|it| (it.1, it.2)).collect();
    for (&owner, model) in <(Entity, &Model)>::query().iter(&scene.world) {
        cameras.extend(
            model
                .data
                .read()
                .cameras(model.scene)
                .filter_map(|(name, node)| Some((Name::new(name), scene.model_node(owner, node)?))),
        );
    }
    scene.time().elapsed += seconds;
    scene.update();
    Ok(cameras)
}

pub(crate) fn convert(input: &Path, output: &Path) -> Result {
    Ok(open(input)?.save(std::path::absolute(output)?)?)
}

/// A model becomes one entity that names it, and plays its first clip.
pub(crate) fn open(input: &Path) -> Result<App> {
    let mut app = App::new("");
    if is_scene(input) {
        app.load(input)?;
    } else {
        let data = app.assets().model(input).wait()?;
        let (name, is_still) =
            (Name::new(input.file_stem().unwrap_or_default().to_string_lossy()), data.read().clips().is_empty());
        match is_still {
            true => app.spawn((name, Transform::IDENTITY, Model::new(data))),
            false => app.spawn((name, Transform::IDENTITY, Model::new(data), Animator::playing(0))),
        };
    }
    Ok(app)
}
