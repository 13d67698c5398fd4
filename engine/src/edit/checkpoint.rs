//! A level as it was before it was played.

use super::linked::linked_assets;
use super::refusal;
use super::snapshot::Snapshot;
use crate::base::Result;
use crate::ecs::{Scene, Time};
use crate::graphics::Environment;
use crate::reflect::{Links, Registry, Restore, Writer, to_bytes};
use crate::serialize::{History, KeptResources};

/// All that a save would hold. Unlike a load, going back to it keeps each `Entity` and each `Handle`.
#[doc(hidden)]
pub struct Checkpoint {
    entities: Snapshot,
    /// By their places in the registry, with the links of `entities`.
    resources: Vec<Option<Vec<u8>>>,
    assets: Vec<(u64, Restore)>,
    environment: Environment,
    time: Time,
    history: (History, KeptResources),
}

impl Scene {
    #[doc(hidden)]
    pub fn checkpoint(&mut self) -> Result<Checkpoint> {
        let (mut entities, environment) = (self.snapshot()?, self.environment().clone());
        let time = *self.time();
        let registry = self.resources.get::<Registry>().expect("an update puts it back");
        let resources = registry.resources.iter().map(|it| {
            let mut writer = Writer::default();
            let is_there = (it.write)(&it.kind, &self.resources, &mut writer);
            Ok(is_there.map_err(|why| refusal(format!("resource {}: {why}", it.kind.name)))?.then_some(writer.bytes))
        });
        let resources = entities.links.lend(|| resources.collect::<Result<_>>())?;
        entities.links.lend(|| to_bytes(&environment)).map_err(refusal)?;
        let history = (self.features.get::<History>().clone(), self.features.get::<KeptResources>().clone());
        Ok(Checkpoint { assets: remember_assets(&entities.links), entities, resources, environment, time, history })
    }

    /// What runs beside the components, such as physics, particles and sound, starts afresh as after a load.
    #[doc(hidden)]
    pub fn go_back(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let Checkpoint { entities, resources, assets, environment, time, history } = checkpoint;
        self.set_elapsed(time.elapsed);
        self.time().paused = time.paused;
        assets.iter().for_each(|it| it.1());
        self.place_all();
        entities.replace(&Snapshot::of_members(self), self)?;
        for (place, bytes) in resources.iter().enumerate() {
            let registry = self.resources.get_or_default::<Registry>();
            let (kind, replace) = (&registry.resources[place].kind, registry.resources[place].replace);
            let decoded =
                entities.links.lend(|| bytes.as_ref().map(|it| kind.decode(kind.version(), it, 1)).transpose());
            drop(registry);
            replace(&mut self.resources, decoded.map_err(|it| refusal(it.1))?);
        }
        *self.environment() = environment.clone();
        *self.features.get_mut() = history.0.clone();
        *self.features.get_mut() = history.1.clone();
        self.start_afresh();
        self.arrange_pinned();
        self.place_all();
        Ok(())
    }
}

/// Those that are linked to, and all in them, by their ids.
pub(super) fn remember_assets(links: &Links) -> Vec<(u64, Restore)> {
    linked_assets(links).iter().filter_map(|it| Some((it.identity(), it.remember()?))).collect()
}

crate::impl_debug!(Checkpoint);
