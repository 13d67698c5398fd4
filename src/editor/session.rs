//! What all panels share: the undo stack, the selection, and an index of the world.

use std::collections::VecDeque;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::Entity;
use scoria_engine::{Edit, Handle, Name, Registry, Scene, SceneData, UndoStack};

use super::actions::Action;
use super::theme::{self, Icon};
use crate::logging;

/// How often the index follows a world that something else changes.
const REFRESH: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Session {
    pub(super) undo: UndoStack,
    pub(super) selection: Selection,
    /// By each entity that a model or a prefab has placed, the outermost of those.
    pub(super) roots: FxHashMap<Entity, Entity>,
    /// It grows when that was made anew. What lists entities is then stale too.
    pub(super) generation: u64,
    /// The structure and the count of entities at that time, and when that was.
    indexed: Option<((u64, usize), Instant)>,
    /// The last message, and whether it is an error.
    pub(super) status: Option<(String, bool)>,
    /// The level's file, and whether it is being played.
    pub(super) level: PathBuf,
    pub(super) is_playing: bool,
    requests: VecDeque<Action>,
}

/// The last is the one whose values show.
#[derive(Default)]
pub(super) struct Selection {
    all: Vec<Entity>,
    set: FxHashSet<Entity>,
    /// Whether the tree is still to scroll to it.
    pub(super) is_new: bool,
}

impl Selection {
    pub(super) fn all(&self) -> &[Entity] {
        &self.all
    }

    pub(super) fn last(&self) -> Option<Entity> {
        self.all.last().copied()
    }

    pub(super) fn has(&self, entity: Entity) -> bool {
        self.set.contains(&entity)
    }

    pub(super) fn replace(&mut self, entities: impl IntoIterator<Item = Entity>) {
        *self = Self::default();
        self.extend(entities);
    }

    pub(super) fn extend(&mut self, entities: impl IntoIterator<Item = Entity>) {
        self.all.extend(entities.into_iter().filter(|&it| self.set.insert(it)));
        self.is_new = true;
    }

    pub(super) fn toggle(&mut self, entity: Entity) {
        if self.set.remove(&entity) { self.all.retain(|&it| it != entity) } else { self.extend([entity]) }
    }
}

impl Session {
    /// As [`UndoStack::edit`]. A failure is shown.
    pub(super) fn edit<R>(
        &mut self,
        scene: &mut Scene,
        label: &str,
        change: impl FnOnce(&mut Edit<'_>) -> scoria_engine::Result<R>,
    ) -> Option<R> {
        self.status = None;
        self.undo.edit(scene, label, change).inspect_err(|why| self.fail(why)).ok()
    }

    /// Likewise as a step of its own.
    pub(super) fn command<R>(
        &mut self,
        scene: &mut Scene,
        label: &str,
        change: impl FnOnce(&mut Edit<'_>) -> scoria_engine::Result<R>,
    ) -> Option<R> {
        self.undo.commit(scene);
        self.edit(scene, label, change).inspect(|_| self.undo.commit(scene))
    }

    /// Stop could not take back what is written to a file. It says so if the level is being played.
    pub(super) fn may_write(&mut self) -> bool {
        self.is_playing.then(|| self.fail("stop the game first: what happens in it is no part of the level")).is_none()
    }

    /// A scene file, unless the level could then not be saved or opened.
    pub(super) fn prefab(&mut self, path: &Path, scene: &mut Scene) -> Option<Handle<SceneData>> {
        let prefab = scene.assets().scene(path).wait().inspect_err(|why| self.fail(why)).ok()?;
        let is_cycle = prefab.read().has_file(&scene.assets().level_path(&self.level));
        is_cycle.then(|| self.fail(format_args!("{}: it is this level, or places it", path.display())));
        (!is_cycle).then_some(prefab)
    }

    pub(super) fn say(&mut self, text: impl Display) {
        logging::note(log::Level::Info, &text);
        self.status = Some((text.to_string(), false));
    }

    pub(super) fn fail(&mut self, why: impl Display) {
        log::error!("{why}");
        self.status = Some((why.to_string(), true));
    }

    /// It is done after the panels.
    pub(super) fn request(&mut self, action: Action) {
        self.requests.push_back(action);
    }

    pub(super) fn next_request(&mut self) -> Option<Action> {
        self.requests.pop_front()
    }

    /// Makes the index anew when entities have come or gone, so that other frames cost nothing for each entity.
    pub(super) fn follow(&mut self, scene: &mut Scene, is_running: bool) {
        logging::take_unshown().into_iter().for_each(|it| self.status = Some((it.1, it.0 == log::Level::Error)));
        (!is_running).then(|| self.undo.follow(scene));
        let key = (self.undo.structure(), scene.world.len());
        let is_due = |(known, at): ((u64, usize), Instant)| match known.0 == key.0 {
            true => (is_running || known != key) && at.elapsed() > if is_running { REFRESH } else { REFRESH / 10 },
            false => true,
        };
        if self.indexed.is_none_or(is_due) {
            scene.refresh();
            self.roots = scene.roots_of_members();
            (self.indexed, self.generation) = (Some(((key.0, scene.world.len()), Instant::now())), self.generation + 1);
            let Selection { all, set, .. } = &mut self.selection;
            all.retain(|it| scene.world.contains(*it) || !set.remove(it));
        }
    }

    /// For another world.
    pub(super) fn forget_index(&mut self) {
        self.indexed = None;
    }

    /// The entity that a click on one means.
    pub(super) fn root_of(&self, entity: Entity) -> Entity {
        *self.roots.get(&entity).unwrap_or(&entity)
    }
}

/// The component that best says what an entity is.
fn kind(scene: &Scene, entity: Entity) -> Option<&'static str> {
    scene.resources.get::<Registry>()?.label(&scene.world, entity)
}

/// Its name, or else what it is.
pub(super) fn label(scene: &Scene, entity: Entity) -> String {
    let name = scene.get::<Name>(entity).map(Name::as_str).filter(|it| !it.is_empty());
    name.or_else(|| kind(scene, entity)).unwrap_or("Entity").to_owned()
}

pub(super) fn icon(scene: &Scene, entity: Entity) -> Icon {
    theme::icon(kind(scene, entity).unwrap_or_default())
}
