//! Entities that bring others, as models, prefabs and path displays do, and what was done to those *members*.
//!
//! A feature that places members is a [`Spawner`]. A game's changes to one are found as [`differences`] from a fresh
//! placement, and kept as an [`Override`], which a load or a reload [applies](apply) again.

mod apply;
mod differences;
mod lost;
mod members;
mod node_keys;
mod patch;
mod spawner;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub use apply::add_if_absent;
pub(crate) use apply::{Idle, Inherited, Placer, Round, park, supply};
pub(crate) use differences::Differences;
use legion::{Entity, EntityStore, World};
pub(crate) use lost::Reports;
pub(crate) use node_keys::{NodeIndex, Traits, hash, hash_lengths, hash_text, plain};
pub(crate) use patch::{Patch, escape, fields};
use rmpv::Value;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
pub(crate) use spawner::{Group, Outcome, PlacedFile, Spawner, Spawners, Spawning};
pub use status::LoadStatus;
pub(crate) use status::Reporters;

use crate::ecs::{Scene, UpdatePhase};
use crate::reflect::{
    ComponentInfo, Kept, Links, Registry, Result, Trust, Unknown, Writer, as_mark, label, next_value, split_label,
    to_value,
};

/// Its name in files.
pub(crate) const OVERRIDE: &str = "$override";

const OF_PRIMITIVES: [&str; 2] = ["MeshInstance", "Lightmap"];

/// The longest array that serde takes for a type of fixed size.
const LONGEST_ARRAY: usize = 32;

/// On an entity that is to become a node of the model or the prefab on another. It stays while there is no such node.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Override {
    pub(crate) of: Entity,
    pub(crate) node: NodeKey,
    /// False brings back one that a prefab has despawned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) despawned: Option<bool>,
    /// Its paths start with the labels of components.
    #[serde(default, skip_serializing_if = "Patch::is_empty")]
    pub(crate) changes: Patch,
    /// If it changes how a primitive is drawn, that one's [material slot](Group::material_slot).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) slot: Option<String>,
    /// Each of a game's components that has changed fields, as its source had it. A migration needs a whole value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    was: BTreeMap<String, Unknown>,
}

/// See [`NodeIndex`](node_keys::NodeIndex).
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum NodeKey {
    Model(String),
    Prefab(String),
    /// A style of a path display, and a place among the copies of that.
    Copy(usize, usize),
    /// The place in its model, which is all that format 1 has.
    Index(usize),
}

/// On a node: the changes that found no place in it, each with whether it is the world's own. Those stay in its file.
#[derive(Clone, Default)]
pub(crate) struct Leftover(pub(crate) Vec<(Override, bool)>);

impl fmt::Display for NodeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(key) | Self::Prefab(key) => write!(f, "the node {:?}", plain(key)),
            Self::Copy(style, copy) => write!(f, "copy {copy} of style {style}"),
            Self::Index(index) => write!(f, "node {index}"),
        }
    }
}

/// An entity's saved components, as a map by their labels. Links must be lent.
pub(crate) fn components_of(
    world: &World,
    entity: Entity,
    kinds: &[&ComponentInfo],
    writer: &mut Writer,
) -> Result<()> {
    let Ok(entry) = world.entry_ref(entity) else { return writer.write(&BTreeMap::<(), ()>::new()) };
    let kept = entry.get_component::<Kept>().map_or(&[][..], |it| &it.0);
    _ = rmp::encode::write_map_len(&mut writer.bytes, (kinds.len() + kept.len()) as u32);
    for kind in kinds {
        match kind.version() {
            1 => writer.write(&kind.name),
            version => writer.write(&label(kind.name, version)),
        }?;
        kind.write(&entry, writer).map_err(|why| format!("{}: {why}", kind.name))?;
    }
    kept.iter().try_for_each(|it| writer.write(&label(&it.0, it.1)).and_then(|()| writer.write(&it.2)))
}

/// Replaces the references in an entity's saved components.
pub(crate) fn redirect(world: &mut World, entity: Entity, aliases: &FxHashMap<Entity, Entity>, registry: &Registry) {
    let Ok(entry) = world.entry_ref(entity) else { return };
    let (kinds, mut links, mut writer) =
        (registry.within(entry.archetype().layout()), Links::default(), Writer::default());
    if links.lend(|| components_of(world, entity, &kinds, &mut writer)).is_err() || !links.redirect(aliases) {
        return;
    }
    let whole = links.lend(|| Patch::between(&Value::Nil, &next_value(&mut &*writer.bytes)?));
    let mut changes = whole.unwrap_or_default();
    changes.set.retain(|_, it| it.has_entities());
    Override { changes, ..Override::new(entity, NodeKey::Index(0)) }.apply(world, entity, registry);
}

impl Override {
    pub(crate) fn new(of: Entity, node: NodeKey) -> Self {
        Self { of, node, despawned: None, changes: Patch::default(), slot: None, was: BTreeMap::new() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.despawned.is_none() && self.changes.is_empty()
    }

    /// The names of the components that it changes.
    pub(crate) fn components(&self) -> BTreeSet<String> {
        self.changes.split().keys().map(|it| split_label(it).0.to_owned()).collect()
    }

    /// Takes the differences between two results of [`components_of`]. Their links must be lent.
    pub(crate) fn record(&mut self, source: &Value, now: &Value, registry: &Registry) -> Result<()> {
        self.changes = Patch::between(source, now)?;
        // A blank component may be absent, and then has no fields that a path could find.
        for name in registry.kinds.iter().filter(|it| it.is_blank.is_some()).map(|it| it.name) {
            let is_field = |path: &str| path.strip_prefix(name).is_some_and(|it| it.starts_with('/'));
            if self.changes.paths().any(is_field) {
                self.changes.set.retain(|path, _| !is_field(path));
                self.changes.removed.retain(|path| !is_field(path));
                self.changes.set.insert(name.into(), Unknown::keep(now[name].clone())?);
            }
        }
        for (label, patch) in self.changes.split() {
            if registry.find(split_label(&label).0).is_none_or(|it| it.trust == Trust::Game)
                && patch.paths().any(|it| it.contains('/'))
            {
                let mut whole = source[label.as_str()].clone();
                shorten(&mut whole, &now[label.as_str()]);
                self.was.insert(label, Unknown::keep(whole)?.without_entities());
            }
        }
        Ok(())
    }

    /// Whether it has changes that belong to a primitive, and not to its node.
    pub(crate) fn changes_primitive(&self) -> bool {
        self.components().iter().any(|it| OF_PRIMITIVES.contains(&it.as_str()))
    }

    /// Takes those out.
    pub(crate) fn split_off_primitive(&mut self) -> Self {
        let mut taken = Self::new(self.of, self.node.clone());
        for (label, patch) in std::mem::take(&mut self.changes).split() {
            let to = if OF_PRIMITIVES.contains(&split_label(&label).0) { &mut taken } else { &mut *self };
            to.changes.underlay(patch);
        }
        self.slot = None;
        taken
    }

    /// Adds the changes of another, where it has none of its own.
    pub(crate) fn underlay(&mut self, other: Self) {
        self.changes.underlay(other.changes);
        self.slot = self.slot.take().or(other.slot);
        other.was.into_iter().for_each(|(label, value)| _ = self.was.entry(label).or_insert(value));
    }

    /// Checks one that was just read, and brings its components to their present versions. The file's links must be lent.
    pub(super) fn upgrade(&mut self, registry: &Registry) -> Result<()> {
        for (old_label, patch) in std::mem::take(&mut self.changes).split() {
            let (name, version) = split_label(&old_label);
            let upgraded = match registry.find(name) {
                Some(kind) => self.upgrade_one(kind, version, patch).map_err(|why| format!("{name}: {why}"))?,
                None => patch,
            };
            self.changes.underlay(upgraded);
        }
        Ok(())
    }

    fn upgrade_one(&mut self, kind: &ComponentInfo, version: u32, patch: Patch) -> Result<Patch> {
        let (old_label, new_label) = (label(kind.name, version), label(kind.name, kind.version()));
        let (mut links, wrap) = (Links::default(), |label: &str, value: Value| Value::Map(vec![(label.into(), value)]));
        let migrated = |value: &Value| {
            let (component, mut writer) = (kind.decode_one(version, value)?, Writer::default());
            Ok::<_, String>(move || component.write_last(&mut writer).and_then(|()| next_value(&mut &*writer.bytes)))
        };
        if let Some(whole) = patch.set.get(&escape(&old_label)).filter(|_| patch.paths().count() == 1) {
            // It is read with the file's links, as a person may have typed a path or a bare id in it.
            let mut write = migrated(&whole.value)?;
            return links.lend(|| Patch::between(&Value::Nil, &wrap(&new_label, write()?)));
        } else if version == kind.version() {
            return Ok(patch);
        } else if version > kind.version() {
            return kind.decode_one(version, &Value::Nil).map(|_| patch);
        } else if patch.removed.contains(&escape(&old_label)) {
            return Ok(Patch { removed: [escape(&new_label)].into(), ..Patch::default() });
        }
        let Some(was) = self.was.get(&old_label) else { return Ok(patch) };
        // Both the value before the changes and the one after are migrated, and then compared again.
        let both = links.lend(|| {
            let before = to_value(was)?;
            let mut after = wrap(&old_label, before.clone());
            patch.apply(&mut after)?;
            let (before, after) = (migrated(&before)?()?, migrated(&after[old_label.as_str()])?()?);
            let patch = Patch::between(&wrap(&new_label, before.clone()), &wrap(&new_label, after))?;
            Ok::<_, String>((patch, Unknown::keep(before)?))
        });
        let Ok((upgraded, was)) = both else { return Ok(patch) };
        self.was.remove(&old_label);
        self.was.insert(new_label, was);
        Ok(upgraded)
    }

    /// Changes an entity, and returns the changes that found no place in it.
    pub(crate) fn apply(&self, world: &mut World, entity: Entity, registry: &Registry) -> Self {
        let mut leftover = Self::new(self.of, self.node.clone());
        for (label, patch) in self.changes.split() {
            let rest = Links::default().lend(|| apply_one(world, entity, registry, &label, &patch)).unwrap_or(patch);
            leftover.was.extend(self.was.get(&label).filter(|_| !rest.is_empty()).map(|it| (label, it.clone())));
            leftover.changes.underlay(rest);
        }
        leftover
    }
}

fn apply_one(world: &mut World, entity: Entity, registry: &Registry, label: &str, patch: &Patch) -> Result<Patch> {
    let (name, version) = split_label(label);
    let entry = world.entry_ref(entity).map_err(|why| why.to_string())?;
    let mut kinds = registry.within(entry.archetype().layout());
    kinds.retain(|it| it.name == name);
    let mut writer = Writer::default();
    components_of(world, entity, &kinds, &mut writer)?;
    let mut components = next_value(&mut &*writer.bytes)?;
    let leftover = patch.apply(&mut components)?;
    let value = components.as_map().into_iter().flatten().find(|it| it.0.as_str() == Some(label)).map(|it| &it.1);
    let mut entry = world.entry(entity).expect("it was just read");
    match (registry.find(name), value) {
        (Some(kind), Some(value)) => kind.decode_one(version, value)?.put(&mut entry),
        (Some(_), None) if leftover.is_empty() => kinds.iter().for_each(|it| (it.remove)(&mut entry)),
        (None, _) if value.is_some() || leftover.is_empty() => {
            let mut kept = entry.get_component::<Kept>().cloned().unwrap_or_default();
            kept.0.retain(|it| it.0 != name || (value.is_none() && it.1 != version));
            kept.0.extend(value.cloned().map(Unknown::keep).transpose()?.map(|it| (name.to_owned(), version, it)));
            entry.add_component(kept);
        }
        _ => {}
    }
    Ok(leftover)
}

/// Empties the long lists and strings that are the same in `other`, so that a file's size follows what changed.
fn shorten(value: &mut Value, other: &Value) {
    let is_same = value == other;
    match value {
        Value::Array(items) if is_same && items.len() > LONGEST_ARRAY => items.clear(),
        Value::Binary(bytes) if is_same && bytes.len() > 8 * LONGEST_ARRAY => bytes.clear(),
        Value::String(text) if is_same && text.as_bytes().len() > 8 * LONGEST_ARRAY => *text = "".into(),
        Value::Map(entries) if is_same && entries.len() > 4 * LONGEST_ARRAY => entries.clear(),
        Value::Map(entries) if as_mark(other).is_none() => {
            let others: BTreeMap<&str, &Value> =
                other.as_map().into_iter().flatten().filter_map(|it| Some((it.0.as_str()?, &it.1))).collect();
            for (key, value) in entries {
                key.as_str().and_then(|it| others.get(it)).into_iter().for_each(|other| shorten(value, other));
            }
        }
        _ => {}
    }
}

pub(crate) fn plugin(scene: &mut Scene) {
    scene.registry().add_hidden::<Override, Override>(OVERRIDE, Trust::Plain);
    // What these hold is saved in other ways, or is made anew.
    scene.registry().derived::<Kept>().derived::<Leftover>().transient::<Inherited>().transient::<Idle>();
    scene.features.init::<Spawners>();
    scene.features.init::<Reporters>();
    scene.features.init::<Reports>();
    scene.add_update_step(UpdatePhase::Spawn, Scene::place_members);
    scene.add_update_step(UpdatePhase::Spawned, Scene::report_lost);
}
