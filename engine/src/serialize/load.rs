//! From files to entities. All of a file is decoded before the world is touched.

use std::any::Any;
use std::path::Path;

use legion::query::{FilterResult, LayoutFilter};
use legion::storage::{
    ArchetypeSource, ArchetypeWriter, ComponentSource, ComponentTypeId, EntityLayout, IntoComponentSource,
};
use legion::{Entity, World};
use rustc_hash::FxHashSet;

use super::data::{Batch, Decoded, Globals, SceneData, SceneFile};
use super::includes::Purpose;
use super::order::Orders;
use super::save::{History, KeptResources};
use crate::asset::{Context, Handle, Source, identity};
use crate::base::{Error, Result};
use crate::ecs::{Parent, Scene, UpdatePhase, Visibility, next_id};
use crate::graphics::Environment;
use crate::model::{Pose, SavedPose};
use crate::reflect::{Components, Ids, Registry};
use crate::spawn::{Override, Reports};

/// All that a saved scene would hold, taken from one scene to be given to another, as across threads.
pub struct Contents {
    world: World,
    history: History,
    environment: Environment,
}

impl Scene {
    /// Replaces the world, the environment, the time and the registered resources with a scene file's, of either form.
    /// Entities keep their ids. The models and images that it names go on loading: see
    /// [`load_status`](Self::load_status). If it fails, nothing has changed.
    pub fn load(&mut self, source: impl Into<Source>) -> Result<()> {
        let source = source.into();
        self.load_from(source.bytes.is_none(), source)
    }

    /// Loads a file with what [`draft`](Self::draft) gave, as if `path` held that.
    #[doc(hidden)]
    pub fn load_draft(&mut self, path: &Path, draft: &Path) -> Result<()> {
        let bytes =
            std::fs::read(draft).map_err(|why| Error::File { path: draft.to_owned(), cause: why.to_string() })?;
        self.load_from(true, Source::bytes(path, bytes))
    }

    fn load_from(&mut self, is_file: bool, Source { path, bytes }: Source) -> Result<()> {
        let assets = self.assets();
        let path = assets.resolve(&path);
        let (context, refuse) = (Context::new(&path, &|_| {}, assets.cook_cache()), |cause: String| Error::File {
            path: path.clone(),
            cause,
        });
        let bytes = bytes.map_or_else(|| context.read(&path).map(Into::into), Ok);
        let file = bytes.and_then(|it| SceneFile::read(&context, &it, &assets, Purpose::World)).map_err(refuse)?;
        let mut decoded = self.check(&file, &mut FxHashSet::default())?;
        let Globals { environment, resources, kept } = file.globals(&self.registry(), &mut decoded).map_err(refuse)?;

        self.forget_world();
        file.take_over(&assets);
        add_batches(&mut self.world, decoded.batches, None);
        let lineage = file.document.lineage();
        let mut history = History {
            ids: (Ids::default(), decoded.ids.last().map_or(0, |it| it.0).max(lineage.last_id)),
            lineages: is_file.then(|| (identity(&path), lineage)).into_iter().collect(),
            root: file.old_root(),
            is_subtree: file.document.environment.is_none(),
            pinned: None,
        };
        decoded.ids.into_iter().for_each(|(id, entity)| history.ids.0.insert(entity, id));
        *self.features.get_mut() = history;
        for (place, resource) in resources {
            let replace = self.registry().resources[place].replace;
            replace(&mut self.resources, resource);
        }
        *self.features.get_mut() = KeptResources(kept);
        *self.features.get_mut() = Orders::of(&file.document);
        self.features.get_mut::<Reports>().of_file = file.ledger.faults();
        *self.environment() = environment;
        self.set_elapsed(file.document.time.unwrap_or(0.0));
        Ok(())
    }

    /// Whether the file that it has loaded has no environment, as one of [`save_subtree`](Self::save_subtree) has none.
    #[doc(hidden)]
    pub fn was_subtree(&self) -> bool {
        self.features.get::<History>().is_subtree
    }

    /// Sets the clock, without any time passing.
    pub(crate) fn set_elapsed(&mut self, elapsed: f64) {
        self.update.elapsed = elapsed;
        let mut time = self.time();
        (time.elapsed, time.delta) = (elapsed, 0.0);
    }

    /// Leaves nothing of the entities, here or in a renderer.
    fn forget_world(&mut self) {
        self.world.clear();
        self.start_afresh();
    }

    /// Drops all that was derived from them.
    pub(crate) fn start_afresh(&mut self) {
        self.feed.reset();
        *self.features.get_mut::<Option<Orders>>() = None;
        *self.features.get_mut::<Reports>() = Reports::default();
        self.features.get_mut::<Reports>().is_due = true;
        self.run_phase(UpdatePhase::Cleared);
    }

    /// Adds a copy of a scene file's entities, once that has loaded, and returns them. Those without a parent get
    /// `parent`. They are entities like any other, with new ids. If it fails, nothing has changed.
    pub fn spawn_scene(&mut self, data: &Handle<SceneData>, parent: Option<Entity>) -> Result<Vec<Entity>> {
        let file = data.clone().wait()?.read().0.clone();
        let decoded = self.check(&file, &mut FxHashSet::default())?;
        self.features.get_mut::<Reports>().of_file.extend(file.ledger.faults());
        self.features.get_mut::<Reports>().is_due = true;
        let entities = decoded.batches.iter().flat_map(|it| &it.0).copied().collect();
        add_batches(&mut self.world, decoded.batches, parent);
        Ok(entities)
    }

    /// The number by which files know an entity, from when it is first saved or loaded.
    pub fn id(&self, entity: Entity) -> Option<u64> {
        self.features.get::<History>().ids.0.get(entity).filter(|_| self.world.contains(entity))
    }

    /// Leaves it empty.
    #[doc(hidden)]
    pub fn take_contents(&mut self) -> Result<Contents> {
        self.catch_up();
        self.lift(&self.roots(|_| true)).map_err(|cause| Error::File { path: "the scene".into(), cause })?;
        let environment = self.environment().clone();
        let history = std::mem::take(self.features.get_mut::<History>());
        Ok(Contents { world: std::mem::take(&mut self.world), history, environment })
    }

    /// In place of its own.
    #[doc(hidden)]
    pub fn set_contents(&mut self, Contents { mut world, history, environment }: Contents) {
        self.forget_world();
        self.world.move_from(&mut world, &legion::any());
        (*self.features.get_mut(), *self.environment()) = (history, environment);
    }

    /// Decodes it, and tries all that it includes too.
    fn check(&mut self, file: &SceneFile, tried: &mut FxHashSet<u64>) -> Result<Decoded> {
        for included in &file.includes {
            if tried.insert(included.id()) {
                self.check(&included.read().0, tried)?;
            }
        }
        let registry = self.resources.get_or_default::<Registry>();
        let decoded = file.decode(&registry, || next_id(&mut self.ids));
        decoded.inspect(|_| file.check_names(&registry)).map_err(|cause| Error::File { path: file.path.clone(), cause })
    }
}

fn column<T: 'static>(columns: &[Box<dyn Components>]) -> Option<&Vec<T>> {
    columns.iter().find_map(|it| (&**it as &dyn Any).downcast_ref())
}

/// Those without a parent get `parent`. An entity that is there already gets the components that it lacks.
pub(crate) fn add_batches(world: &mut World, batches: Vec<Batch>, parent: Option<Entity>) {
    for (mut entities, mut columns) in batches {
        if let Some(overrides) = column::<Override>(&columns) {
            let parents: Vec<Parent> = overrides.iter().map(|it| Parent(it.of)).collect();
            let parked: [Box<dyn Components>; 2] =
                [Box::new(parents), Box::new(vec![Visibility::Hidden; entities.len()])];
            columns.retain(|it| parked.iter().all(|own| own.component() != it.component()));
            columns.extend(parked);
        } else if let Some(parent) = parent.filter(|_| column::<Parent>(&columns).is_none()) {
            columns.push(Box::new(vec![Parent(parent); entities.len()]));
        }
        if parent.is_some() && entities.iter().any(|&it| world.contains(it)) {
            let present: Vec<Option<Entity>> = entities.iter().map(|&it| world.contains(it).then_some(it)).collect();
            columns.iter_mut().for_each(|it| it.supply(world, &present));
            entities.retain(|&it| !world.contains(it));
        }
        // The archetype that they move to when their poses arrive keeps their place among the others.
        let posed = column::<SavedPose>(&columns).map(|_| {
            let others = columns.iter().filter(|it| it.component() != ComponentTypeId::of::<SavedPose>());
            others.map(|it| it.none()).chain([Box::new(Vec::<Pose>::new()) as Box<dyn Components>]).collect()
        });
        world.extend(Insertion((entities, columns)));
        posed.into_iter().for_each(|columns| _ = world.extend(Insertion((Vec::new(), columns))));
    }
}

struct Insertion(Batch);

struct Exactly(Vec<ComponentTypeId>);

impl LayoutFilter for Exactly {
    fn matches_layout(&self, components: &[ComponentTypeId]) -> FilterResult {
        FilterResult::Match(components.len() == self.0.len() && components.iter().all(|it| self.0.contains(it)))
    }
}

impl ArchetypeSource for Insertion {
    type Filter = Exactly;

    fn filter(&self) -> Exactly {
        Exactly(self.0.1.iter().map(|it| it.component()).collect())
    }

    fn layout(&mut self) -> EntityLayout {
        let mut layout = EntityLayout::default();
        self.0.1.iter().for_each(|it| it.register(&mut layout));
        layout
    }
}

/// It brings its own entities, which its components already refer to.
impl ComponentSource for Insertion {
    fn push_components(&mut self, archetype: &mut ArchetypeWriter<'_>, _: impl Iterator<Item = Entity>) {
        archetype.reserve(self.0.0.len());
        self.0.0.iter().for_each(|&it| archetype.push(it));
        self.0.1.drain(..).for_each(|mut it| it.move_to(archetype));
    }
}

impl IntoComponentSource for Insertion {
    type Source = Self;

    fn into(self) -> Self {
        self
    }
}
