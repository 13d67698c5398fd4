//! Compares the public API with `api.txt`. After a change that is meant, `UPDATE_EXPECT=1` rewrites that.
//!
//! It reads the source, since rustdoc's JSON is unstable and leaves out what is re-exported from another crate.

use std::collections::BTreeMap;
use std::path::Path;

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Fields, ImplItem, Item, Type, UseTree, Visibility, parse_quote};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// What can never have more fields or variants.
const CLOSED: [&str; 12] = [
    "Aabb",
    "AudioListener",
    "Capsule",
    "Gravity",
    "Layers",
    "Parent",
    "Plane",
    "Prefab",
    "Side",
    "StateScoped",
    "Static",
    "Transform",
];

fn is_hidden(attributes: &[Attribute]) -> bool {
    attributes.contains(&parse_quote!(#[doc(hidden)]))
}

fn is_shown(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && !is_hidden(attributes)
}

/// Takes out whatever a program cannot depend on.
struct Outside;

impl VisitMut for Outside {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|it| ["cfg", "derive", "non_exhaustive", "from"].iter().any(|name| it.path().is_ident(name)));
    }

    fn visit_item_struct_mut(&mut self, item: &mut syn::ItemStruct) {
        let shown = item.fields.iter().filter(|it| is_shown(&it.vis, &it.attrs));
        if shown.clone().count() < item.fields.len() {
            item.fields = Fields::Named(parse_quote!({ #(#shown,)* private: _ }));
        }
        visit_mut::visit_item_struct_mut(self, item);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        item.variants = item.variants.iter().filter(|it| !is_hidden(&it.attrs)).cloned().collect();
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.items.retain(|it| match it {
            ImplItem::Fn(it) => is_shown(&it.vis, &it.attrs),
            ImplItem::Const(it) => is_shown(&it.vis, &it.attrs),
            _ => true,
        });
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.clear();
    }

    fn visit_impl_item_const_mut(&mut self, constant: &mut syn::ImplItemConst) {
        constant.expr = parse_quote!(_);
        visit_mut::visit_impl_item_const_mut(self, constant);
    }

    fn visit_receiver_mut(&mut self, receiver: &mut syn::Receiver) {
        receiver.mutability.take_if(|_| receiver.reference.is_none());
    }
}

fn items_in(file: &Path) -> Vec<Item> {
    syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap().items
}

/// The type or function that an item defines or implements something for.
fn subject(item: &Item) -> Option<String> {
    let (name, visibility) = match item {
        Item::Struct(it) => (&it.ident, &it.vis),
        Item::Enum(it) => (&it.ident, &it.vis),
        Item::Type(it) => (&it.ident, &it.vis),
        Item::Trait(it) => (&it.ident, &it.vis),
        Item::Fn(it) => (&it.sig.ident, &it.vis),
        Item::Impl(it) if !is_hidden(&it.attrs) => {
            let Type::Path(own) = &*it.self_ty else { return None };
            return Some(own.path.segments.last()?.ident.to_string());
        }
        // The macros that write public items.
        Item::Macro(it) if it.mac.path.is_ident("parameters") => return Some("Parameter".into()),
        Item::Macro(it) if it.mac.path.segments.iter().any(|it| it.ident == "impl_with") => return Some("With".into()),
        _ => return None,
    };
    matches!(visibility, Visibility::Public(_)).then(|| name.to_string())
}

/// What the `prelude` modules of a crate and of its folders export, which is what a glob stands for.
fn in_preludes(folder: &'static str) -> Vec<(&'static str, String)> {
    let entries = Path::new(ROOT).join(folder).read_dir().unwrap().map(|it| it.unwrap().path());
    let folders =
        entries.map(|it| if it.ends_with("lib.rs") && folder != "engine/src" { it } else { it.join("mod.rs") });
    let mut all = Vec::new();
    for item in folders.filter(|it| it.exists()).flat_map(|it| items_in(&it)) {
        let Item::Mod(syn::ItemMod { ident, content: Some((_, items)), .. }) = item else { continue };
        for item in items.iter().filter(|_| ident == "prelude") {
            let Item::Use(it) = item else { panic!("a prelude only exports") };
            exports(&it.tree, Some(folder), &mut all);
        }
    }
    all
}

/// Adds the folder and the own name of each.
fn exports(tree: &UseTree, folder: Option<&'static str>, all: &mut Vec<(&'static str, String)>) {
    match tree {
        UseTree::Path(it) => {
            let own = match it.ident.to_string().as_str() {
                "scoria_engine" => "engine/src",
                "scoria_audio" => "engine/audio/src",
                "scoria_navigation" => "engine/navigation/src",
                "scoria_physics" => "engine/physics/src",
                "scoria_vk" => "vk/src",
                "app" => "src/app",
                "render" => "src/render",
                "error" => "src/error.rs",
                "gui" => "src/gui.rs",
                _ => "",
            };
            exports(&it.tree, folder.or(Some(own)), all);
        }
        UseTree::Group(it) => it.items.iter().for_each(|it| exports(it, folder, all)),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            all.extend(folder.filter(|it| !it.is_empty()).map(|it| (it, ident.to_string())));
        }
        UseTree::Glob(_) => all.extend(in_preludes(folder.unwrap())),
    }
}

#[test]
fn the_public_api_is_that_of_the_snapshot() {
    let (mut items, mut names) = (items_in(&Path::new(ROOT).join("src/lib.rs")), Vec::new());
    items.retain(|it| match it {
        Item::Use(it) => is_shown(&it.vis, &it.attrs).then(|| exports(&it.tree, None, &mut names)).is_some(),
        Item::Mod(it) => is_shown(&it.vis, &it.attrs),
        _ => matches!(it, Item::Macro(_)),
    });
    let mut found = BTreeMap::<(String, bool, &str), Vec<Item>>::new();
    let crates = ["engine/src", "engine/audio/src", "engine/navigation/src", "engine/physics/src", "vk/src"];
    for folder in crates.into_iter().chain(["src/app", "src/editor", "src/render", "src/error.rs", "src/gui.rs"]) {
        let files = walkdir::WalkDir::new(Path::new(ROOT).join(folder)).into_iter().map(Result::unwrap);
        for item in files.filter(|it| it.file_type().is_file()).flat_map(|it| items_in(it.path())) {
            if let Some(name) = subject(&item).filter(|it| names.contains(&(folder, it.clone()))) {
                found.entry((name, matches!(item, Item::Impl(_)), folder)).or_default().push(item);
            }
        }
    }
    let text = |mut item: Item| {
        Outside.visit_item_mut(&mut item);
        let is_empty = matches!(&item, Item::Impl(it) if it.items.is_empty() && it.trait_.is_none());
        let file = syn::File { shebang: None, attrs: Vec::new(), items: vec![item] };
        if is_empty { String::new() } else { prettyplease::unparse(&file).replace(" {}\n", ";\n") }
    };
    let mut snapshot: String = items.into_iter().map(text).collect();
    for ((name, is_impl, _), items) in found {
        // Moving code between files changes nothing.
        let mut texts: Vec<String> = items.into_iter().map(text).collect();
        texts.sort();
        // These are conversions from private forms, for serde.
        texts.retain(|it| !it.contains("From<Stored") && !it.contains("From<Definition>"));
        let can_grow =
            |it: &String| it.contains("non_exhaustive") || it.contains("private: _") || !it.contains("derive");
        assert!(is_impl || texts.iter().all(can_grow) || CLOSED.contains(&name.as_str()), "{name} has no room to grow");
        snapshot += &format!("{}{}", if is_impl { "" } else { "\n" }, texts.concat());
    }
    expect_test::expect_file![Path::new(ROOT).join("tests/api.txt")].assert_eq(&snapshot);
}
