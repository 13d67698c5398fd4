//! Imports run one way: within each list here, a module names only those before it.

use std::path::{Path, PathBuf};

use syn::visit_mut::{self, VisitMut};
use syn::{ItemMod, ItemUse, UseTree, parse_quote};

/// A crate's folder, a module within it, and that one's modules from the lowest up.
const LAYERS: [(&str, &str, &str); 5] = [
    (
        "engine/src",
        "",
        "base asset reflect ecs spawn graphics model serialize animation timing vfx outdoors gi spatial overlay edit plugins",
    ),
    ("vk/src", "", "error instance device resource graph"),
    ("src", "", "terminal packaged logging error gui render app editor cli"),
    (
        "src",
        "render",
        "shaders common gpu_scene geometry lighting vfx outdoors transparency gi post overlay gpu_pass cook frame bake",
    ),
    ("src/cli", "", "progress spans args showcase setup commands"),
];

/// Every path that a file names outside its tests.
#[derive(Default)]
struct Named(Vec<Vec<String>>);

impl Named {
    fn add_tree(&mut self, mut path: Vec<String>, tree: &UseTree) {
        match tree {
            UseTree::Path(it) => self.add_tree([path, vec![it.ident.to_string()]].concat(), &it.tree),
            UseTree::Group(it) => it.items.iter().for_each(|it| self.add_tree(path.clone(), it)),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.push(ident.to_string());
                self.0.push(path);
            }
            UseTree::Glob(_) => self.0.push(path),
        }
    }
}

impl VisitMut for Named {
    fn visit_item_use_mut(&mut self, item: &mut ItemUse) {
        self.add_tree(Vec::new(), &item.tree);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        self.0.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_item_mod_mut(&mut self, item: &mut ItemMod) {
        if !item.attrs.contains(&parse_quote!(#[cfg(test)])) {
            let first = self.0.len();
            visit_mut::visit_item_mod_mut(self, item);
            // Within a module that is written inline, the first `super` is the file.
            self.0[first..].iter_mut().filter(|it| it.len() > 1 && it[0] == "super").for_each(|it| _ = it.remove(0));
        }
    }
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        _ if path.file_stem().unwrap() == "tests" => Vec::new(),
        Ok(entries) => entries.flat_map(|it| sources(it.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "rs").then_some(path)),
    }
}

/// From the crate's root. None for a path that starts with a name that is in scope.
fn absolute(module: &[String], path: &[String]) -> Option<Vec<String>> {
    match path.iter().take_while(|it| *it == "super").count() {
        0 => (path[0] == "crate").then(|| path[1..].to_vec()),
        ups => Some([&module[..module.len() - ups], &path[ups..]].concat()),
    }
}

#[test]
fn imports_run_one_way() {
    let mut faults = Vec::new();
    for (folder, within, order) in LAYERS {
        let (root, depth) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), usize::from(!within.is_empty()));
        let rank = |name: &str| order.split(' ').position(|it| it == name);
        for file in sources(root.join(within)) {
            let relative = file.strip_prefix(&root).unwrap().with_extension("");
            let module: Vec<String> = relative
                .iter()
                .map(|it| it.to_str().unwrap().into())
                .filter(|it| !["mod", "lib", "main"].contains(&String::as_str(it)))
                .collect();
            let Some(own) = module.get(depth).filter(|it| *it != "cli") else { continue };
            let own =
                rank(own).unwrap_or_else(|| panic!("give {own} its place among the modules of {folder}/{within}"));
            let mut named = Named::default();
            named.visit_file_mut(&mut syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
            for path in named.0.iter().filter_map(|it| absolute(&module, it)) {
                let is_above = path.get(depth).is_some_and(|it| match rank(it) {
                    Some(rank) => rank > own,
                    // What the root exports could come from any of them, so only the last may name that.
                    None => own + 1 < order.split(' ').count() && !it.starts_with("impl_") && it != "Result",
                });
                if is_above && (depth == 0 || path[0] == within) {
                    faults.push(format!("{} names {}", file.display(), path.join("::")));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
