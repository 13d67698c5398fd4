//! The assets inside a scene file, and keys for them that hold when it is written again.

use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Container, ContainerKind, Ledger, Step, each_asset};
use crate::reflect::{AnyAsset, value_bytes};
use crate::serialize::data::{SceneData, SceneFile};

/// Which fields of a prefab's entities use which of its assets.
#[derive(Default)]
pub(crate) struct Uses {
    /// The number of the asset at each node and path.
    all: FxHashMap<(usize, String), usize>,
    /// The first use of each.
    first: Vec<(Step, AnyAsset)>,
    unused: Vec<(Step, AnyAsset)>,
}

inventory::submit!(ContainerKind(|asset| Some(asset.handle::<SceneData>()?.read().0.clone())));

impl Container for SceneFile {
    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn used(&self) -> Vec<(Step, AnyAsset)> {
        self.uses().first.clone()
    }

    fn unused(&self) -> Vec<(Step, AnyAsset)> {
        let named = self.named().into_iter().map(|((kind, path), asset)| (Step::Path(kind.into(), path), asset));
        self.uses().unused.iter().cloned().chain(named).collect()
    }

    fn find(&self, step: &Step) -> Option<AnyAsset> {
        let Step::Entity(key, path, entry) = step else {
            return self.unused().into_iter().find(|it| it.0 == *step).map(|it| it.1);
        };
        let used = self.members().find(key).and_then(|node| self.uses().all.get(&(node, path.clone())).copied());
        let alike = || {
            let mut all = self.document.assets.iter().enumerate().filter(|it| hash_entry(&it.1.0) == *entry);
            Some(all.next()?.0).filter(|_| all.next().is_none())
        };
        Some(self.assets[used.or_else(alike)?].clone())
    }

    fn has_borrowed(&self, asset: &AnyAsset) -> bool {
        self.borrowed.contains(&asset.identity())
    }

    fn assets(&self) -> Vec<AnyAsset> {
        self.assets.iter().cloned().chain(self.named().into_iter().map(|it| it.1)).collect()
    }
}

impl SceneFile {
    fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| Uses::new(self))
    }

    /// What it names by path, in the order of those.
    fn named(&self) -> Vec<((&'static str, String), AnyAsset)> {
        let mut named: Vec<_> = self.place.iter().flat_map(|it| it.named.lock().clone()).collect();
        named.sort_by(|a, b| a.0.1.cmp(&b.0.1));
        named
    }
}

impl Uses {
    fn new(file: &SceneFile) -> Self {
        let (mut uses, mut seen) = (Self::default(), FxHashSet::default());
        for table in file.document.tables.iter().filter(|_| !file.assets.is_empty()) {
            for column in table.columns.iter().filter(|it| it.values.windows(3).any(|it| it == b"\x81\xa1@")) {
                for (&id, value) in table.ids.iter().zip(column.values().map_while(|it| it.ok())) {
                    let Some((node, way)) = file.members().anchor(id) else { continue };
                    each_asset(&value, &mut format!("{way}{}", column.name), &mut |path, number| {
                        let Some(asset) = file.assets.get(number as usize) else { return };
                        // Two overrides may share a way, if their nodes share a name.
                        let known = *uses.all.entry((node, path.to_owned())).or_insert(number as usize);
                        if known == number as usize && seen.insert(number) {
                            let step = Step::Entity(
                                file.members().key(node),
                                path.to_owned(),
                                hash_entry(&file.document.assets[number as usize].0),
                            );
                            uses.first.push((step, asset.clone()));
                        }
                    });
                }
            }
        }
        let entries = file.document.assets.iter().zip(&file.assets).zip(0..).filter(|it| !seen.contains(&it.1));
        let mut equals = FxHashMap::<String, usize>::default();
        for ((entry, asset), _) in entries {
            let hash = hash_entry(&entry.0);
            let key = match *equals.entry(hash.clone()).and_modify(|it| *it += 1).or_insert(1) {
                1 => hash,
                place => format!("{hash}#{place}"),
            };
            uses.unused.push((Step::Entry(key), asset.clone()));
        }
        uses
    }
}

fn hash_entry(entry: &Value) -> String {
    format!("{:x}", xxh3_64(&value_bytes(entry)) >> 16)
}
