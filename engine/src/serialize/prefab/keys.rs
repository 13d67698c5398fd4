//! The entities of a prefab as nodes with keys.
//!
//! A key ends in `@id.lineage`. While the file has that [`Lineage`](crate::serialize::document::lineage::Lineage), the id alone counts.

use std::collections::BTreeMap;

use rmpv::Value;
use rustc_hash::FxHashMap;

use crate::ecs::{Name, Transform};
use crate::reflect::{ENTITY, read};
use crate::serialize::data::SceneFile;
use crate::spawn::{NodeIndex, OVERRIDE, Traits, hash, hash_text};

/// Its nodes are the file's rows, table by table, that are not overrides.
#[derive(Default)]
pub(crate) struct Members {
    index: NodeIndex,
    lineage: u64,
    ids: Vec<u64>,
    /// For each row that is an override: the node whose model or prefab it reaches into, and the keys that lead on.
    anchors: FxHashMap<u64, (usize, String)>,
    nodes: FxHashMap<u64, usize>,
}

fn id(link: &Value) -> Option<u64> {
    link.as_u64().or(link[ENTITY].as_u64())
}

impl SceneFile {
    pub(crate) fn members(&self) -> &Members {
        self.members.get_or_init(|| Members::new(self))
    }
}

impl Members {
    fn new(file: &SceneFile) -> Self {
        let (stubs, own): (Vec<_>, Vec<_>) = file.document.tables.iter().partition(|it| it.column(OVERRIDE).is_some());
        let ids: Vec<u64> = own.iter().flat_map(|it| &it.ids).copied().collect();
        let nodes: FxHashMap<u64, usize> = ids.iter().copied().zip(0..).collect();
        let mut steps = BTreeMap::new();
        for table in stubs {
            for (&stub, value) in table.ids.iter().zip(table.values(OVERRIDE)) {
                let key = value["node"].as_map().and_then(|it| it.first()).and_then(|it| it.1.as_str());
                steps.insert(stub, (id(&value["of"]), crate::spawn::plain(key.unwrap_or_default())));
            }
        }
        let anchor = |stub: u64| {
            let (mut at, mut path) = (stub, String::new());
            // Files nest no deeper, and a damaged one may have a cycle.
            for _ in 0..=crate::serialize::includes::DEEPEST_INCLUDE {
                let Some((of, key)) = steps.get(&at) else { break };
                (at, path) = ((*of)?, format!("{key}/{path}"));
            }
            Some((stub, (*nodes.get(&at)?, path)))
        };
        let anchors: FxHashMap<u64, (usize, String)> = steps.keys().copied().filter_map(anchor).collect();

        let mut all = Vec::with_capacity(nodes.len());
        for table in own {
            // A pose comes and goes with its model.
            let names = table.columns.iter().filter(|it| it.name != "Pose").map(|it| hash_text(&it.name));
            let kind = hash(&names.collect::<Vec<u64>>());
            let rows = table.values("Name").zip(table.values("Parent")).zip(table.values("Transform"));
            all.extend(rows.map(|((name, parent), transform)| Traits {
                name: Name::new(name.as_str().unwrap_or_default()),
                parent: id(&parent).and_then(|it| nodes.get(&it).or(anchors.get(&it).map(|it| &it.0))).copied(),
                local: read::<Transform>(&transform).unwrap_or_default().to_affine(),
                kind,
                detail: 0,
            }));
        }
        Self { index: NodeIndex::new(all), lineage: file.document.lineage().hash, ids, anchors, nodes }
    }

    pub(crate) fn key(&self, node: usize) -> String {
        format!("{}@{}.{:x}", self.index.key(node), self.ids[node], self.lineage)
    }

    pub(crate) fn find(&self, key: &str) -> Option<usize> {
        let parts = key.rsplit_once('@').and_then(|(names, rest)| {
            let (id, lineage) = rest.split_once('.')?;
            Some((names, id.parse::<u64>().ok()?, u64::from_str_radix(lineage, 16).ok()?))
        });
        match parts {
            Some((_, id, lineage)) if lineage == self.lineage => self.nodes.get(&id).copied(),
            _ => self.index.find(parts.map_or(key, |it| it.0)),
        }
    }

    /// The node of a row; or for an override the one that it lies under, and the way from that.
    pub(crate) fn anchor(&self, id: u64) -> Option<(usize, &str)> {
        self.nodes.get(&id).map(|&it| (it, "")).or_else(|| self.anchors.get(&id).map(|it| (it.0, it.1.as_str())))
    }
}
