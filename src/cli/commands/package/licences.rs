//! The licences of what a game links.

use std::collections::BTreeMap;
use std::path::PathBuf;

use walkdir::WalkDir;

use super::cargo::Package;
use crate::args::has_extension;

/// In the names of the files that hold one. The last two are those of fonts.
const NAMES: [&str; 8] = ["license", "licence", "copying", "copyright", "notice", "unlicense", "ofl.", "ufl."];
/// Such a file is code that deals with licences.
const CODE: [&str; 7] = ["rs", "py", "sh", "js", "c", "cpp", "h"];

/// A list, and then each text once, with the crates that have it. Those of the C and C++ in a crate are among them.
pub(super) fn gather(packages: &[Package], libraries: &[PathBuf]) -> String {
    let mut text = "This program holds Rust's standard library (MIT OR Apache-2.0), and the following.\n\n".to_owned();
    let mut holders = BTreeMap::<String, Vec<&str>>::new();
    for it in packages {
        let facts = [it.license.clone(), Some(it.authors.join(", ")), it.repository.clone()];
        let facts: Vec<String> = facts.into_iter().flatten().filter(|it| !it.is_empty()).collect();
        text += &format!("{} {}: {}\n", it.name, it.version, facts.join("; "));
        let files =
            WalkDir::new(it.manifest_path.parent().unwrap_or(&it.manifest_path)).max_depth(4).sort_by_file_name();
        let is_own = |it: &walkdir::DirEntry| {
            it.depth() == 0 || !["Cargo.toml", "CACHEDIR.TAG"].iter().any(|name| it.path().join(name).exists())
        };
        for file in files.into_iter().filter_entry(is_own).flatten() {
            let name = file.file_name().to_string_lossy().to_lowercase();
            let is_licence =
                NAMES.iter().any(|it| name.contains(it)) && !CODE.iter().any(|it| has_extension(file.path(), it));
            if let Some(bytes) = is_licence.then(|| std::fs::read(file.path()).ok()).flatten() {
                holders.entry(String::from_utf8_lossy(&bytes).trim().replace("\r\n", "\n")).or_default().push(&it.name);
            }
        }
    }
    for name in libraries.iter().filter_map(|it| it.file_name()) {
        log::warn!("{} is in the package, and LICENSES.txt only names it: add its licence", name.display());
        text += &format!("{}\n", name.display());
    }
    let mut all: Vec<(Vec<&str>, String)> = holders.into_iter().map(|it| (it.1, it.0)).collect();
    all.sort();
    for (mut names, licence) in all {
        names.dedup();
        text += &format!("\n{}\n{}\n\n{licence}\n", "-".repeat(78), names.join(", "));
    }
    text
}
