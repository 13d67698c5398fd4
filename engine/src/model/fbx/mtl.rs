//! Finds the material libraries of an OBJ file.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Result;
use super::obj::{names, text};
use crate::asset::{Context, locate};

/// Stands for a space in the name of a map's file.
pub(super) const SPACE: &str = "\u{1f}";

/// ufbx knows them only in this case.
const KEYWORDS: &str = "newmtl Ka Kd Ks Ke Ns Ni Tr Tf Pr Pm Ps Pc Pcr d bump norm disp";

/// All of them, one after another. One that is missing gets a warning, and so does a material that none has.
pub(super) fn read(context: &Context<'_>, obj: &[u8]) -> Result<Vec<u8>> {
    let (mut all, model) = (Vec::new(), context.path.display());
    for line in names(obj, "mtllib").into_iter().map(|it| it.replace('\\', "/")) {
        let paths = find(context.path, line.trim_matches('"'))?;
        if paths.is_empty() {
            log::warn!("{model}: the material library {line} is missing");
            // So that it is read again if that appears.
            _ = context.read(&context.path.with_file_name(&line));
        }
        for path in paths {
            let bytes = context.read(&path).and_then(|it| Ok(if it.is_empty() { it } else { text(&it)?.to_vec() }));
            let bytes = bytes.map_err(|why| format!("{line}: {why}"))?;
            all.extend(
                String::from_utf8_lossy(&bytes).split(['\r', '\n']).map(|it| join_file_name(&with_known_case(it))),
            );
        }
    }
    let (used, mut defined) = (names(obj, "usemtl"), FxHashSet::default());
    let by_lower_case: FxHashMap<String, &String> = used.iter().map(|it| (it.to_lowercase(), it)).collect();
    let as_written = names(all.join("\n").as_bytes(), "newmtl");
    for line in &mut all {
        let Some(name) = line.strip_prefix("newmtl").map(|it| it.trim().to_owned()) else { continue };
        let is_free = |it: &&&String| used.binary_search(&name).is_err() && as_written.binary_search(it).is_err();
        let name = by_lower_case.get(&name.to_lowercase()).filter(is_free).map_or(name.clone(), |it| it.to_string());
        // ufbx refuses an empty one.
        *line = format!("newmtl {}", if name.is_empty() { "unnamed" } else { &name });
        defined.insert(name);
    }
    for name in used.iter().filter(|it| !all.is_empty() && !it.is_empty() && !defined.contains(*it)) {
        log::warn!("{model}: no library has the material {name:?}");
    }
    Ok(all.join("\n").into_bytes())
}

fn with_known_case(line: &str) -> String {
    let (keyword, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    let keyword = keyword.to_ascii_lowercase();
    let (prefix, name) = keyword.strip_prefix("map_").map_or(("", &*keyword), |it| ("map_", it));
    let known = KEYWORDS.split(' ').find(|it| it.eq_ignore_ascii_case(name));
    known.map_or(line.into(), |it| format!("{prefix}{it} {rest}"))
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
