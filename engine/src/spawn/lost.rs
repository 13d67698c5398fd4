//! Edits whose nodes, fields or materials are gone from their files.

use std::collections::BTreeSet;

use legion::world::EntryRef;
use legion::{Entity, EntityStore, IntoQuery, component};
use rustc_hash::FxHashSet;

use super::apply::{Idle, Inherited, Placer};
use super::spawner::Spawners;
use super::{Leftover, OVERRIDE, Override, components_of};
use crate::ecs::{Name, Parent, Scene};
use crate::reflect::{AnyAsset, Links, Registry, Trust, Writer};

#[derive(Default)]
pub(crate) struct Reports {
    logged: FxHashSet<String>,
    /// Those of the file that was loaded.
    pub(crate) of_file: Vec<String>,
    /// Whether a file has brought overrides since they were last looked at.
    pub(crate) is_due: bool,
}

impl Scene {
    /// Despawns what was done to nodes that are gone, with the children that they were given, and drops the changes to
    /// fields that are gone. Otherwise saves keep those, in case they come back. See [`load_status`](Self::load_status).
    pub fn discard_lost_edits(&mut self) {
        let mut own = <(Entity, &Override)>::query().filter(!component::<Inherited>());
        let lost: Vec<Entity> = own.iter(&self.world).filter(|it| self.is_lost(it.1)).map(|it| *it.0).collect();
        lost.into_iter().for_each(|it| _ = self.world.remove(it));
        <&mut Leftover>::query().for_each_mut(&mut self.world, |it| it.0.retain(|it| !it.1));
        self.features
            .get::<Spawners>()
            .all
            .iter()
            .for_each(|it| it.0(&self.features).discard_lost_edits(&mut self.world));
        self.features.get_mut::<Reports>().of_file.clear();
    }

    fn is_lost(&self, edit: &Override) -> bool {
        let is_away = |owner: EntryRef<'_>| self.spawners().any(|it| it.is_away(&owner, Placer::of(&edit.node)));
        self.is_unplaced(edit) && !self.world.entry_ref(edit.of).is_ok_and(is_away)
    }

    /// Whether its owner has placed all that it will for now. If that waits itself, it is the one to report.
    fn is_unplaced(&self, edit: &Override) -> bool {
        let Ok(owner) = self.world.entry_ref(edit.of) else { return false };
        let placer = Placer::of(&edit.node);
        let has_come = match self.file_of(placer) {
            Some(file) => file(&owner).is_none() || self.groups(edit.of).iter().any(|it| it.placer() == placer),
            None => self.hierarchy.node_of(edit.of).is_some(),
        };
        has_come && owner.get_component::<Override>().is_err()
    }

    fn file_of(&self, placer: Placer) -> Option<fn(&EntryRef<'_>) -> Option<AnyAsset>> {
        self.features.get::<Spawners>().files.iter().find(|it| it.0 == placer).map(|it| it.1)
    }

    /// The file that an owner places, or else its name.
    pub(crate) fn source_of(&self, owner: Entity, placer: Placer) -> String {
        let Ok(entry) = self.world.entry_ref(owner) else { return "an entity".into() };
        let origin = self.file_of(placer).and_then(|file| file(&entry)?.origin());
        let name = || entry.get_component::<Name>().map_or("an entity".into(), |it| format!("{:?}", it.as_str()));
        origin.map_or_else(name, |it| it.0.path.display().to_string())
    }

    pub(crate) fn lost_edits(&self) -> BTreeSet<String> {
        let mut all: BTreeSet<String> = self.features.get::<Reports>().of_file.iter().cloned().collect();
        self.spawners().for_each(|it| it.lost_edits(self, &mut all));
        let place = |edit: &Override| format!("{}: {}", self.source_of(edit.of, Placer::of(&edit.node)), edit.node);
        for edit in <&Override>::query().filter(!component::<Idle>()).iter(&self.world).filter(|it| self.is_lost(it)) {
            all.insert(format!("{} is gone. What was done to it is kept, and not applied", place(edit)));
        }
        for (edit, _) in <&Leftover>::query().iter(&self.world).flat_map(|it| &it.0) {
            let paths: Vec<&str> = edit.changes.paths().collect();
            all.insert(format!(
                "{} no longer fits the changes to {paths:?}. They are kept, and not applied",
                place(edit)
            ));
        }
        all
    }

    /// The entities that saved components and resources refer to, and the parents of the world's own.
    fn referred_to(&self) -> Vec<Entity> {
        let (registry, mut links) =
            (self.resources.get::<Registry>().expect("an update puts it back"), Links::default());
        let mut writer = Writer::default();
        links.lend(|| {
            Entity::query().filter(!component::<Idle>()).for_each_chunk(&self.world, |chunk| {
                let mut kinds = registry.within(chunk.archetype().layout());
                kinds.retain(|it| it.trust != Trust::Plain || it.name == OVERRIDE);
                for &entity in chunk.archetype().entities() {
                    _ = components_of(&self.world, entity, &kinds, &mut writer);
                    writer.bytes.clear();
                }
            });
            registry.resources.iter().for_each(|it| _ = (it.write)(&it.kind, &self.resources, &mut writer));
        });
        let mut own = <&Parent>::query().filter(!component::<Idle>() & !component::<Inherited>());
        links.unlisted().chain(own.iter(&self.world).map(|it| it.0)).collect()
    }

    /// Logs each once. Of the entities that a reload kept for nodes that are gone, it drops those that nothing refers to.
    pub(crate) fn report_lost(&mut self) {
        if !std::mem::take(&mut self.features.get_mut::<Reports>().is_due) {
            return;
        }
        let waiting = |entity: Entity| self.world.entry_ref(entity).ok()?.into_component::<Override>().ok();
        let is_in_vain = |edit: &Override| {
            std::iter::successors(Some(edit), |it| waiting(it.of)).take(self.world.len()).any(|it| self.is_unplaced(it))
        };
        let mut idle = <(Entity, &Override)>::query().filter(component::<Idle>());
        let gone: Vec<Entity> = idle.iter(&self.world).filter(|it| is_in_vain(it.1)).map(|it| *it.0).collect();
        let mut needed = FxHashSet::default();
        for target in (!gone.is_empty()).then(|| self.referred_to()).into_iter().flatten() {
            _ = std::iter::successors(Some(target), |&it| Some(waiting(it)?.of)).all(|it| needed.insert(it));
        }
        for entity in gone {
            match self.world.entry(entity).filter(|_| needed.contains(&entity)) {
                Some(mut entry) => entry.remove_component::<Idle>(),
                None => _ = self.world.remove(entity),
            }
        }
        for report in self.lost_edits() {
            if self.features.get_mut::<Reports>().logged.insert(report.clone()) {
                log::warn!(target: "scoria::edits", "{report}");
            }
        }
    }
}
