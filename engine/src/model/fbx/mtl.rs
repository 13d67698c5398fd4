//! Finds the material libraries of an OBJ file.

use std::path::{Path, PathBuf};

use super::Result;
use crate::asset::{Context, locate};

/// Stands for a space in the name of a map's file.
pub(super) const SPACE: &str = "\u{1f}";

/// Without a byte order mark.
pub(super) fn text(bytes: &[u8]) -> Result<&[u8]> {
    match bytes {
        [] => Err("it is empty".into()),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err("it is UTF-16 text; save it as UTF-8".into()),
        _ => Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)),
    }
}

/// All of them, one after another. One that is missing gets a warning.
pub(super) fn read(context: &Context<'_>, obj: &[u8]) -> Result<Vec<u8>> {
    let lines = obj.split(|&it| it == b'\n').filter_map(|it| it.trim_ascii().strip_prefix(b"mtllib"));
    let mut lines: Vec<String> = lines.map(|it| String::from_utf8_lossy(it.trim_ascii()).replace('\\', "/")).collect();
    lines.sort();
    lines.dedup();
    let mut all = Vec::new();
    for line in lines {
        let paths = find(context.path, line.trim_matches('"'))?;
        if paths.is_empty() {
            log::warn!("{}: the material library {line} is missing", context.path.display());
            // So that it is read again if that appears.
            _ = context.read(&context.path.with_file_name(&line));
        }
        for path in paths {
            let bytes = context.read(&path).and_then(|it| Ok(if it.is_empty() { it } else { text(&it)?.to_vec() }));
            let bytes = bytes.map_err(|why| format!("{line}: {why}"))?;
            all.extend(String::from_utf8_lossy(&bytes).lines().flat_map(|it| (join_file_name(it) + "\n").into_bytes()));
        }
    }
    Ok(all)
}

/// After an option, ufbx would take the first words of a map's file for more values. Quotes around that go.
fn join_file_name(line: &str) -> String {
    let (mut rest, mut previous) = (line.trim(), "");
    let keyword = rest.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    if !keyword.starts_with("map_") && !["bump", "norm", "disp", "refl"].contains(&keyword.as_str()) {
        return line.into();
    }
    while let Some((word, after)) = rest.split_once(char::is_whitespace) {
        let is_value = word.parse::<f32>().is_ok() && !previous.eq_ignore_ascii_case(&keyword);
        if !(previous.is_empty()
            || previous.starts_with('-') && previous.parse::<f32>().is_err()
            || word.starts_with('-')
            || is_value)
        {
            break;
        }
        (rest, previous) = (after.trim_start(), word);
    }
    line.trim().strip_suffix(rest).unwrap_or_default().to_owned() + &rest.trim_matches('"').replace(' ', SPACE)
}

/// A line names one file with spaces in its name, or several. Files are often moved, or renamed with their model.
fn find(model: &Path, line: &str) -> Result<Vec<PathBuf>> {
    let (folder, namesake) = (model.parent().unwrap_or(Path::new("")), model.with_extension("mtl"));
    let namesake = namesake.file_name().unwrap_or_default().to_string_lossy();
    let readings = [vec![line], line.split_whitespace().collect(), line.rsplit('/').take(1).collect(), vec![&namesake]];
    for names in readings {
        let found: Vec<Option<PathBuf>> = names.into_iter().map(|it| locate(folder, it)).collect::<Result<_>>()?;
        let files: Vec<PathBuf> = found.into_iter().flatten().filter(|it| it.is_file()).collect();
        if !files.is_empty() {
            return Ok(files);
        }
    }
    Ok(Vec::new())
}
