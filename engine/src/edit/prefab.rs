//! Making prefabs, and listing, reverting and applying overrides.

use std::path::{Path, PathBuf};

use glam::Vec3;
use legion::{Entity, IntoQuery};
use rustc_hash::FxHashMap;

use super::checkpoint::remember_assets;
use super::commands::Edit;
use super::refusal;
use super::snapshot::{Snapshot, wait};
use super::swaps::Swap;
use crate::asset::Handle;
use crate::base::{Error, Result};
use crate::ecs::{Name, Parent, Scene, Transform};
use crate::reflect::{Links, Reader, Registry, to_bytes};
use crate::serialize::{Prefab, PrefabInstances, SceneData};
use crate::spawn::{Group, NodeKey, Override, Patch};

/// One way in which a node differs from its model or prefab.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
pub struct Overridden {
    /// It may be gone.
    pub entity: Entity,
    /// Its names, as in `the node "house/door"`.
    pub node: String,
    /// A component and then fields, joined by `/`. It is empty for a node that was despawned or brought back.
    pub path: String,
}

impl Scene {
    /// Of all that a root has placed.
    #[doc(hidden)]
    pub fn overrides(&self, root: Entity) -> Result<Vec<Overridden>> {
        let (differences, mut all) = (self.differences(&[root], &|_| true).map_err(refusal)?, Vec::new());
        for (entity, edit) in differences.edited().filter_map(|it| Some((it, differences.of(it)?))) {
            let paths = edit.despawned.map(|_| "").into_iter().chain(edit.changes.paths());
            all.extend(paths.map(|it| Overridden { entity, node: edit.node.to_string(), path: it.to_owned() }));
        }
        Ok(all)
    }
}

/// A prefab's file.
struct FileSwap {
    handle: Handle<SceneData>,
    path: PathBuf,
    /// What it is to hold, and what it holds.
    contents: [Vec<u8>; 2],
    /// What the first of those was read as, once it has been. Other steps refer to the assets of that very reading.
    data: Option<SceneData>,
}

impl Swap for FileSwap {
    fn run(&mut self, scene: &mut Scene) -> Result<()> {
        if read(&self.path)? != self.contents[1] {
            return Err(Error::File { path: self.path.clone(), cause: "another program has changed it".into() });
        }
        let assets = scene.assets();
        let data =
            self.data.clone().map_or_else(|| assets.read_scene_as(&self.handle, self.contents[0].clone()), Ok)?;
        assets.write_unnoticed(self.handle.id(), &self.path, &self.contents[0])?;
        self.contents.reverse();
        self.data = Some(self.handle.read().clone());
        self.handle.reload_as(data);
        scene.place_all();
        Ok(())
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|why| Error::File { path: path.to_owned(), cause: why.to_string() })
}

impl Edit<'_> {
    /// Saves entities, with all under them, to a new file, and places that in their stead. They stay the same entities, as
    /// its nodes. Undo leaves the file.
    pub fn make_prefab(&mut self, entities: &[Entity], path: &Path) -> Result<Entity> {
        if path.exists() {
            return Err(Error::File { path: path.to_owned(), cause: "there is a file of that name already".into() });
        }
        let stem = path.file_name().unwrap_or_default().to_string_lossy();
        let name = Name::new(stem.split('.').next().unwrap_or_default());
        let top = self.one_top(entities, &name)?;
        self.touch_trees(&[top])?;
        let (placed, parent) = (self.scene.get::<Transform>(top).copied(), self.scene.get::<Parent>(top).copied());
        self.scene.get_mut::<Transform>(top).into_iter().for_each(|it| *it = Transform::IDENTITY);
        self.scene.save_subtree(top, path)?;
        let handle = self.scene.assets().scene(path).wait()?;

        let old = Snapshot::of_trees(self.scene, &self.scene.trees([top]))?;
        let by_id: FxHashMap<u64, Entity> =
            old.own_entities().filter_map(|it| Some((self.scene.id(it)?, it))).collect();
        let roots = self.scene.roots_among(old.own_entities());
        let differences = self.scene.differences(&roots, &|_| true).map_err(refusal)?;
        let nested = differences.members().filter(|&it| self.scene.is_placed_member(it));
        let mut members: Vec<(Entity, Override)> =
            nested.filter_map(|it| differences.of(it).map(|edit| (it, Override::new(edit.of, edit.node)))).collect();
        self.scene.lift(&roots).map_err(refusal)?;
        old.entities().for_each(|it| _ = self.scene.despawn(it));

        let owner = self.spawn((name, placed.unwrap_or_default(), Prefab(handle.clone())));
        parent.map(|it| self.scene.add_component(owner, it));
        let file = handle.read().0.clone();
        for (node, id) in file.document.own_ids().enumerate() {
            members.extend(
                by_id.get(&id).map(|&it| (it, Override::new(owner, NodeKey::Prefab(file.members().key(node))))),
            );
        }
        let registry = self.scene.resources.get_or_default::<Registry>();
        members.into_iter().for_each(|(entity, edit)| wait(&mut self.scene.world, &registry, entity, edit));
        drop(registry);
        self.scene.place_all();
        Ok(owner)
    }

    /// The one that all the others lie under. Several are put under a new one.
    fn one_top(&mut self, entities: &[Entity], name: &Name) -> Result<Entity> {
        self.scene.place_all();
        let (tops, members) = (self.scene.tops(entities), self.scene.roots_of_members());
        self.scene.check_placed(&tops)?;
        match *tops {
            _ if tops.iter().any(|it| members.contains_key(it)) => {
                Err(refusal("a node of a model or a prefab cannot become a prefab. Duplicate it first"))
            }
            [] => Err(refusal("nothing is selected")),
            [only] => Ok(only),
            _ => {
                let places = tops.iter().filter_map(|&it| self.scene.hierarchy.world_transform(it));
                let middle = places.map(|it| Vec3::from(it.translation)).sum::<Vec3>() / tops.len() as f32;
                let group = self.spawn((name.clone(), Transform::from_translation(middle)));
                self.reparent(&tops, Some(group)).map(|()| group)
            }
        }
    }

    /// Makes nodes under a root as their source has them, in these ways.
    pub fn revert(&mut self, root: Entity, overrides: &[Overridden]) -> Result<()> {
        self.touch_trees(&[root])?;
        self.scene.lift(&[root]).map_err(refusal)?;
        for Overridden { entity, path, .. } in overrides {
            if let Some(edit) = self.scene.get_mut::<Override>(*entity) {
                edit.changes.set.remove(path);
                edit.changes.removed.remove(path);
                edit.despawned.take_if(|_| path.is_empty());
            }
        }
        self.scene.place_all();
        Ok(())
    }

    /// Writes them into the file of the root's prefab, so that all its placements have them.
    pub fn apply(&mut self, root: Entity, overrides: &[Overridden]) -> Result<()> {
        self.scene.place_all();
        let handle = self.scene.get::<Prefab>(root).map(|it| it.0.clone());
        let source = handle.as_ref().and_then(Handle::origin).filter(|it| it.0.bytes.is_none());
        let (Some(handle), Some((source, _))) = (handle, source) else {
            return Err(refusal("only a prefab's file can take overrides"));
        };
        // With assets of its own, since a load takes back what was done to the models that it shares.
        let (mut prefab, assets) = (Scene::new(), self.scene.assets());
        prefab.assets().set_root(assets.root());
        prefab.assets().set_cook_cache(assets.cook_cache());
        let old = read(&source.path)?;
        std::mem::swap(&mut *prefab.registry(), &mut *self.scene.registry());
        let loaded = prefab.load(&source.path).map(|()| prefab.settle());
        std::mem::swap(&mut *prefab.registry(), &mut *self.scene.registry());
        loaded?;
        let edits = translate(self.scene, root, overrides, &prefab)?;

        std::mem::swap(&mut *prefab.registry(), &mut *self.scene.registry());
        let new = change(&mut prefab, edits, &source.path, handle.read().0.document.environment.is_some());
        std::mem::swap(&mut *prefab.registry(), &mut *self.scene.registry());
        let (contents, mut placed) = ([new?, old], <(Entity, &Prefab)>::query());
        // An override of another placement ends if the file takes its value.
        let owners: Vec<Entity> =
            placed.iter(&self.scene.world).filter(|it| it.1.0 == handle).map(|it| *it.0).collect();
        self.touch_trees(&owners)?;
        self.revert(root, overrides)?;
        let mut swap = FileSwap { handle, path: source.path, contents, data: None };
        // Reading the file carries edits over to the models that it shares, and undo would not take that back.
        let assets = remember_assets(&self.scene.snapshot()?.links);
        swap.run(self.scene)?;
        assets.iter().filter(|it| it.0 != swap.handle.id()).for_each(|it| it.1());
        self.step.covered.clear();
        self.step.swaps.push(Box::new(swap));
        Ok(())
    }
}

/// Overrides of a level, as changes of the entities of a scene that has loaded their prefab. Each is `of` its entity.
fn translate(level: &Scene, root: Entity, overrides: &[Overridden], prefab: &Scene) -> Result<Vec<Override>> {
    let (aliases, differences) =
        (counterparts(level, root, prefab), level.differences(&[root], &|_| true).map_err(refusal)?);
    let one = |Overridden { entity, node, path }: &Overridden| {
        let (Some(mut edit), Some(&counterpart)) = (differences.of(*entity), aliases.get(entity)) else {
            return Err(refusal(format!("{node} is not in the prefab's file")));
        };
        edit.changes.set.retain(|it, _| it == path);
        edit.changes.removed.retain(|it| it == path);
        let mut links = Links::default();
        let bytes = links.lend(|| to_bytes(&edit.changes)).map_err(refusal)?;
        if links.unlisted().any(|it| level.world.contains(it) && !aliases.contains_key(&it)) {
            return Err(refusal(format!("{path} of {node} refers to an entity outside the prefab")));
        }
        links.redirect(&aliases);
        let mut new = Override::new(counterpart, edit.node);
        new.changes = links.lend(|| Reader::new(&bytes).read::<Patch>()).map_err(|why| refusal(why.to_string()))?;
        new.despawned = edit.despawned.filter(|_| path.is_empty());
        Ok(new)
    };
    overrides.iter().map(one).collect()
}

/// By each member under a root, the entity of a scene that has loaded the root's prefab.
fn counterparts(level: &Scene, root: Entity, prefab: &Scene) -> FxHashMap<Entity, Entity> {
    let by_id: FxHashMap<u64, Entity> =
        prefab.all_entities().into_iter().filter_map(|it| Some((prefab.id(it)?, it))).collect();
    let instance = level.features.get::<PrefabInstances>().of(root);
    let ids =
        instance.iter().flat_map(|it| it.entities.iter().zip(it.file.iter().flat_map(|it| it.document.own_ids())));
    let mut open: Vec<(Entity, Entity)> = ids.filter_map(|(&member, id)| Some((member, *by_id.get(&id)?))).collect();
    let mut all = FxHashMap::default();
    while let Some((ours, theirs)) = open.pop() {
        all.insert(ours, theirs);
        for (a, b) in level.groups(ours).into_iter().zip(prefab.groups(theirs)) {
            let key = |group: &dyn Group, index: usize| to_bytes(&group.key(index));
            let pairs = a.members().iter().copied().zip(b.members().iter().copied()).enumerate();
            open.extend(pairs.filter(|it| key(a, it.0) == key(b, it.0)).map(|it| it.1));
        }
    }
    all
}

/// The bytes of the file afterwards. One that was a subtree stays one, if it can.
fn change(prefab: &mut Scene, edits: Vec<Override>, path: &Path, is_whole: bool) -> Result<Vec<u8>> {
    prefab.pin_order();
    for edit in edits {
        if !edit.apply(&mut prefab.world, edit.of, &prefab.resources.get_or_default::<Registry>()).is_empty() {
            return Err(refusal(format!("{} has no place for that change", edit.node)));
        }
        (edit.despawned == Some(true)).then(|| prefab.despawn(edit.of));
    }
    prefab.settle();
    match *prefab.tops(&prefab.all_entities()) {
        [only] if !is_whole => prefab.encode(path, Some(only)),
        _ => prefab.encode(path, None),
    }
}
