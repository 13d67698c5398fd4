//! `scoria edit`.

use std::path::Path;

use scoria::prelude::*;

use crate::Result;
use crate::args::Edit;

pub(crate) fn edit(it: &Edit) -> Result {
    let (mut app, file) = (App::new("Scoria"), std::path::absolute(&it.file)?);
    let folder = file.parent().unwrap_or(&file);
    if std::env::var_os("SCORIA_ASSET_ROOT").is_none() {
        app.assets().set_root(folder.ancestors().find(|it| it.join("Cargo.toml").exists()).unwrap_or(folder));
    }
    check(&mut app, &file)?;
    (app.device.device, app.device.validate) = (it.device.clone(), it.validate);
    it.size.iter().for_each(|size| app.window().size = size.0);
    app.render_settings().quality = Some(it.quality);
    app.add_editor(true, file);
    Ok(app.run()?)
}

/// So that a level that cannot be opened is the command's error.
fn check(app: &mut App, file: &Path) -> Result {
    match crate::setup::saved::is_scene(file) {
        true if file.exists() => Ok(app.load(file)?),
        true => Ok(scoria::check_writable(file)?),
        false => Err(format!(
            "{}: a level's name ends in .scene.json or .scene. `scoria convert` makes one of a model",
            file.display()
        )
        .into()),
    }
}
