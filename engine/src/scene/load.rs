//! From files to entities. All of a file is decoded before the world is touched.

use legion::query::{FilterResult, LayoutFilter};
use legion::storage::{
    ArchetypeSource, ArchetypeWriter, ComponentSource, ComponentTypeId, EntityLayout, IntoComponentSource,
};
use legion::{Entity, World};
use rustc_hash::FxHashSet;

use super::{Scene, next_id};
use crate::asset::Context;
use crate::store::{Batch, Decoded, Ids};
use crate::{Environment, Error, Handle, Parent, Registry, Result, SceneData, Source};

/// All that a saved scene would hold, taken from one scene to be given to another, as across threads.
pub struct Contents {
    world: World,
    ids: (Ids, u64),
    environment: Environment,
}

impl Scene {
    /// Replaces the world, the environment and the time with a scene file's, of either form. Entities keep their ids.
    /// The models and images that it names go on loading. If it fails, nothing has changed.
    pub fn load(&mut self, source: impl Into<Source>) -> Result<()> {
        let (Source { path, bytes }, assets) = (source.into(), self.assets());
        let context = Context::new(&path, &|_| {});
        let bytes = bytes.map_or_else(|| context.read(&path).map(Into::into), Ok);
        let data = bytes.and_then(|it| SceneData::read(&context, &it, &assets));
        let data = data.map_err(|cause| Error::File { path: path.clone(), cause })?;
        let Decoded { batches, ids, environment } = self.check(&data, &mut FxHashSet::default())?;

        self.world.clear();
        self.add_batches(batches, None);
        self.saved_ids = (Ids::default(), ids.last().map_or(0, |it| it.0));
        ids.into_iter().for_each(|(id, entity)| self.saved_ids.0.insert(entity, id));
        *self.environment() = environment.unwrap_or_default();
        self.updated_at = data.document.time.unwrap_or(0.0);
        let mut time = self.resources.get_mut_or_default::<crate::Time>();
        (time.elapsed, time.delta) = (self.updated_at, 0.0);
        Ok(())
    }

    /// Adds a copy of a scene file's entities, once that has loaded, and returns them. Those without a parent get
    /// `parent`. They are entities like any other, with new ids. If it fails, nothing has changed.
    pub fn spawn_scene(&mut self, data: &Handle<SceneData>, parent: Option<Entity>) -> Result<Vec<Entity>> {
        let decoded = self.check(&data.clone().wait()?.read(), &mut FxHashSet::default())?;
        Ok(self.add_batches(decoded.batches, parent))
    }

    /// The number by which files know an entity, from when it is first saved or loaded.
    pub fn id(&self, entity: Entity) -> Option<u64> {
        self.saved_ids.0.get(entity).filter(|_| self.world.contains(entity))
    }

    /// The components that files and the inspector know.
    pub fn registry(&mut self) -> impl std::ops::DerefMut<Target = Registry> {
        self.resources.get_mut_or_default::<Registry>()
    }

    /// Leaves it empty.
    #[doc(hidden)]
    pub fn take_contents(&mut self) -> Contents {
        let (parts, unsaved) = self.derived();
        let mut kept: FxHashSet<Entity> = FxHashSet::default();
        for (&entity, _) in parts.iter().filter(|it| it.1.is_edited && !unsaved.contains(it.0)) {
            kept.extend([entity].into_iter().chain(self.hierarchy.ancestors(entity)));
        }
        for (entity, part) in parts {
            match self.world.entry(entity).filter(|_| kept.contains(&entity)) {
                Some(mut entry) => entry.add_component(part.node),
                None => _ = self.world.remove(entity),
            }
        }
        unsaved.into_iter().for_each(|it| _ = self.world.remove(it));
        let environment = self.environment().clone();
        Contents { world: std::mem::take(&mut self.world), ids: std::mem::take(&mut self.saved_ids), environment }
    }

    /// In place of its own.
    #[doc(hidden)]
    pub fn set_contents(&mut self, Contents { mut world, ids, environment }: Contents) {
        self.world.clear();
        self.world.move_from(&mut world, &legion::any());
        (self.saved_ids, *self.environment()) = (ids, environment);
    }

    pub(super) fn decode(&mut self, data: &SceneData) -> Result<Decoded> {
        let assets = self.assets();
        let decoded = data.decode(&self.resources.get_or_default::<Registry>(), &assets, || next_id(&mut self.ids));
        decoded.map_err(|cause| Error::File { path: data.path.clone(), cause })
    }

    /// Decodes it, and tries all that it includes too.
    fn check(&mut self, data: &SceneData, tried: &mut FxHashSet<u64>) -> Result<Decoded> {
        for included in data.includes.values() {
            if tried.insert(included.id()) {
                self.check(&included.read(), tried)?;
            }
        }
        self.decode(data).inspect(|_| data.check_names(&self.registry()))
    }

    pub(super) fn add_batches(&mut self, batches: Vec<Batch>, parent: Option<Entity>) -> Vec<Entity> {
        let mut all = Vec::new();
        for (entities, mut columns) in batches {
            if let Some(parent) =
                parent.filter(|_| columns.iter().all(|it| it.component() != ComponentTypeId::of::<Parent>()))
            {
                columns.push(Box::new(vec![Parent(parent); entities.len()]));
            }
            all.extend_from_slice(self.world.extend(Insertion((entities, columns))));
        }
        all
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
