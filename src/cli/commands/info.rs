//! `scoria info`.

use std::io::Write;
use std::path::Path;

use scoria::prelude::*;
use scoria::{Shape, printable};
use serde_json::{Value, json};

use crate::Result;
use crate::args::has_extension;

pub(crate) fn is_texture(path: &Path) -> bool {
    ["ktx2", "dds", "png", "jpg", "jpeg", "webp", "tga", "bmp", "hdr", "exr", "cube"]
        .iter()
        .any(|extension| has_extension(path, extension))
}

pub(crate) fn info(path: &Path, as_json: bool) -> Result {
    let facts = match is_texture(path) {
        true => describe(&Assets::default().texture(path, Encoding::Srgb).wait()?.read()),
        false if crate::setup::saved::is_scene(path) => {
            serde_json::to_value(Assets::default().scene(path).wait()?.read().summary())?
        }
        false => serde_json::to_value(Assets::default().model(path).wait()?.read().summary())?,
    };
    let mut out = std::io::stdout().lock();
    if as_json {
        return Ok(writeln!(out, "{}", printable(format_args!("{facts:#}")))?);
    }
    // Names are printed as JSON too, so that each keeps to its line.
    for (name, value) in facts.as_object().into_iter().flatten() {
        match value.as_array() {
            Some(items) => {
                writeln!(out, "{name}: {}", items.len())?;
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, item)| writeln!(out, "  {index} {}", printable(item)))?;
            }
            None => writeln!(out, "{name}: {}", printable(value))?,
        }
    }
    Ok(())
}

fn describe(texture: &Texture) -> Value {
    let shape = match texture.shape() {
        Shape::Array(_) => "array",
        Shape::Cube(_) => "cube",
        Shape::Volume(_) => "3D",
        _ => "2D",
    };
    json!({
        "width": texture.size()[0],
        "height": texture.size()[1],
        "shape": shape,
        "images": texture.shape().images(0),
        "levels": texture.levels().len(),
        "gpu_format": texture.format().1,
        "gpu_bytes": texture.levels().map(<[u8]>::len).sum::<usize>(),
    })
}
