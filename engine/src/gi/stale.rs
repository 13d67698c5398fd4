//! Finds the bakes that no longer fit the scene, and says so once.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};
use legion::Entity;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bakes::Bakes;
use super::lightmap::Lightmap;
use super::probe::{ProbeVolume, ReflectionProbe};
use super::static_geometry::StaticMesh;
use crate::asset::{Handle, LoadState, Watcher};
use crate::ecs::{Layers, Scene};
use crate::graphics::{Conditions, Cookie, Environment, Fingerprint, Light, MeshInstance, hash_subject};
use crate::model::Model;
use crate::outdoors::Impostor;
use crate::spawn::Spawners;

/// With more lights than this, those that change are looked at once in so many updates.
const FEW_LIGHTS: usize = 64;

#[derive(Default)]
pub(crate) struct Staleness {
    /// What has been said, by its cause.
    pub(crate) reports: BTreeMap<&'static str, String>,
    /// Whether bakes have come, or files reloaded, since meshes and materials were last looked at.
    pub(crate) is_due: bool,
    /// Whether any model has been placed since impostors were.
    has_new_models: bool,
    /// The [`Spawners`]' counts of placements and reloads, when they were last looked at.
    rounds: [u64; 2],
    /// Whether reports were dropped since lightmaps were last looked at.
    pub(super) is_cleared: bool,
    /// The ids of those materials.
    materials: FxHashSet<u64>,
    watcher: Watcher,
    /// The conditions of each bake, and where it lies.
    bakes: Vec<(Handle<Conditions>, Affine3A)>,
    updates: usize,
    /// The impostors and models that have been compared, and the models' revisions.
    compared: FxHashSet<[u64; 3]>,
}

impl Staleness {
    /// As a bake comes. What was said of one that it replaces does not hold of it.
    pub(super) fn start_again(&mut self, replaces: bool) {
        self.is_due = true;
        self.is_cleared |= replaces && !std::mem::take(&mut self.reports).is_empty();
    }

    /// Of a mesh that has a lightmap.
    pub(super) fn note_material(&mut self, material: u64) {
        self.is_due |= self.reports.is_empty() && !self.materials.contains(&material);
    }

    pub(crate) fn report(&mut self, cause: &'static str, count: usize) {
        if count > 0 && !self.reports.contains_key(cause) {
            let report = format!("a bake is stale: {count} {cause}. Bake again");
            log::warn!("{report}");
            self.reports.insert(cause, report);
        }
    }
}

/// Which of `present` are among `baked`, and how many of those are missing. `placed` takes a baked point to the world.
fn compare(baked: &[Fingerprint], present: &[Fingerprint], placed: impl Fn(Vec3) -> Vec3) -> (Vec<bool>, usize) {
    let (mut order, mut found): (Vec<usize>, _) = ((0..present.len()).collect(), vec![false; present.len()]);
    // Along a line that no row or grid of things is likely to lie across.
    let along = |it: &Fingerprint| it.point.dot(Vec3::new(0.48, 0.6, 0.64));
    order.sort_by(|&a, &b| {
        present[a].shape.cmp(&present[b].shape).then(along(&present[a]).total_cmp(&along(&present[b])))
    });
    let is_missing = |stamp: &&Fingerprint| {
        let stamp = Fingerprint { point: placed(stamp.point), ..**stamp };
        let before = |shift: f32| {
            order.partition_point(|&it| (present[it].shape, along(&present[it])) < (stamp.shape, along(&stamp) + shift))
        };
        let near = order.get(before(-stamp.slack())..before(stamp.slack())).unwrap_or_default();
        near.iter().filter(|&&it| stamp.is_at(&present[it])).map(|&it| found[it] = true).count() == 0
    };
    let missing = baked.iter().filter(is_missing).count();
    (found, missing)
}

impl Scene {
    /// Meshes and materials are looked at when a bake arrives, a file reloads or a material is edited; lights all along.
    pub(super) fn find_stale_bakes(&mut self) {
        let &Spawners { placements, reloads, .. } = self.features.get();
        let stale = &mut self.features.get_mut::<Bakes>().stale;
        let before = std::mem::replace(&mut stale.rounds, [placements, reloads]);
        stale.has_new_models |= before[0] != placements;
        stale.is_due |= before[1] != reloads;
        stale.updates += 1;
        stale.is_due |= !stale.watcher.take().is_empty();
        let has_light = !self.feed.of::<Lightmap>().is_empty()
            || !self.feed.of::<ProbeVolume>().is_empty()
            || !self.feed.of::<ReflectionProbe>().is_empty();
        if !has_light && self.feed.of::<Impostor>().is_empty() {
            stale.bakes.clear();
            return;
        } else if stale.is_due || (stale.has_new_models && !self.feed.of::<Impostor>().is_empty()) {
            if !self.unplaced().is_empty()
                || self.assets().states::<()>().iter().any(|it| matches!(it.0, LoadState::Loading(_)))
            {
                return;
            }
            self.features.get_mut::<Bakes>().stale.has_new_models = false;
            self.check_impostors();
            if std::mem::take(&mut self.features.get_mut::<Bakes>().stale.is_due) {
                self.features.get_mut::<Bakes>().stale.updates = 0;
                has_light.then(|| self.check_surfaces());
            }
        }
        if self.feed.of::<Light>().count() <= FEW_LIGHTS
            || self.features.get::<Bakes>().stale.updates.is_multiple_of(FEW_LIGHTS)
        {
            self.check_lights();
        }
    }

    pub(super) fn conditions(&self, meshes: &[StaticMesh], layers: Layers) -> Conditions {
        let cookies: FxHashMap<Entity, &Cookie> =
            self.feed.of::<Cookie>().shown(&self.hierarchy).map(|it| (it.0, it.1)).collect();
        let lights = self.feed.of::<Light>().shown(&self.hierarchy).filter(|it| it.3.0 & layers.0 != 0);
        let lights = lights.map(|it| (it.1, it.2, cookies.get(&it.0).copied()));
        let environment = self.resources.get::<Environment>().map(|it| it.clone()).unwrap_or_default();
        Conditions::new(meshes, lights, &environment)
    }

    fn check_surfaces(&mut self) {
        let static_geometry = self.static_meshes(Layers::ALL);
        let now = self.conditions(&static_geometry, Layers::ALL);
        let (mut bakes, mut seen, mut of_meshes) = (Vec::new(), FxHashSet::default(), 0);
        let members = self.roots_of_members();
        let mut count_meshes = |baked: &[Fingerprint], placed: &Affine3A| {
            let (found, missing) = compare(baked, &now.meshes.0, |it| placed.transform_point3(it));
            // A mesh that is new to a model that was baked has come with an export.
            let model = |it: &StaticMesh| self.hierarchy.owner(self.feed.of::<MeshInstance>().node(it.slot)?);
            let baked_models: FxHashSet<_> =
                static_geometry.iter().zip(&found).filter(|it| *it.1).filter_map(|it| model(it.0)).collect();
            let is_new = |it: &(&StaticMesh, &bool)| {
                !it.1 && members.contains_key(&it.0.entity) && model(it.0).is_some_and(|it| baked_models.contains(&it))
            };
            of_meshes += missing.max(static_geometry.iter().zip(&found).filter(is_new).count());
            missing
        };
        let volumes = self
            .feed
            .of::<ProbeVolume>()
            .iter()
            .map(|(node, it)| (it.conditions.clone(), it.stamps(), *self.hierarchy.world(*node)));
        let reflections = self.feed.of::<ReflectionProbe>().iter().filter_map(|(node, it)| {
            let conditions = Conditions::clone(it.image.read().conditions.as_deref()?);
            Some((Some(Handle::new(conditions)), &[][..], *self.hierarchy.world(*node)))
        });
        let lightmaps = self
            .feed
            .of::<Lightmap>()
            .iter()
            .filter_map(|it| it.1.conditions.as_ref())
            .filter(|it| seen.insert(it.id()));
        let mut of_materials = 0;
        let lightmaps = lightmaps.map(|it| (Some(it.clone()), &[][..], Affine3A::IDENTITY));
        for (conditions, stamps, placed) in volumes.chain(reflections).chain(lightmaps) {
            let Some(handle) = conditions else {
                count_meshes(stamps, &placed);
                continue;
            };
            let baked = handle.read();
            let gone = count_meshes(&baked.meshes.0, &placed);
            of_materials +=
                compare(&baked.materials.0, &now.materials.0, |it| placed.transform_point3(it)).1.saturating_sub(gone);
            bakes.push((handle.clone(), placed));
        }
        let stale = &mut self.features.get_mut::<Bakes>().stale;
        stale.bakes = bakes;
        stale.report("meshes have changed, moved, come or gone since light was baked among them", of_meshes);
        stale.report("meshes' materials have changed since light was baked among them", of_materials);
        // One report is enough, so a material that is edited every frame is not looked at every frame.
        (stale.watcher, stale.materials) = Default::default();
        if stale.reports.is_empty() {
            let baked = static_geometry.iter().filter(|it| stale.materials.insert(it.instance.material.id()));
            baked.for_each(|it| _ = stale.watcher.watch(&it.instance.material));
        }
    }

    fn check_lights(&mut self) {
        const CAUSES: [&str; 2] =
            ["lights have changed, moved or gone since they were baked", "bakes were made under another sky"];
        let stale = &self.features.get::<Bakes>().stale;
        if stale.bakes.is_empty() || CAUSES.iter().any(|it| stale.reports.contains_key(it)) {
            return;
        }
        let (now, mut counts) = (self.conditions(&[], Layers::ALL), [0; 2]);
        for (baked, placed) in &stale.bakes {
            let baked = baked.read();
            counts[0] += compare(&baked.lamps.0, &now.lamps.0, |it| placed.transform_point3(it)).1;
            counts[0] += compare(&baked.suns.0, &now.suns.0, |it| placed.transform_vector3(it).normalize_or_zero()).1;
            counts[1] += usize::from(baked.sky != now.sky);
        }
        CAUSES
            .into_iter()
            .zip(counts)
            .for_each(|(cause, count)| self.features.get_mut::<Bakes>().stale.report(cause, count));
    }

    /// Those that stand in for a model.
    fn check_impostors(&mut self) {
        let mut count = 0;
        for (node, impostor) in self.feed.of::<Impostor>().iter() {
            let Some((model, baked)) = self.feed.of::<Model>().get(*node).zip(impostor.data.read().subject) else {
                continue;
            };
            if self.features.get_mut::<Bakes>().stale.compared.insert([
                impostor.data.id(),
                model.data.id(),
                model.data.revision(),
            ]) {
                let meshes = self.hierarchy.subtree_except(*node, |it| self.hierarchy.shown(it).is_none());
                count +=
                    usize::from(hash_subject(meshes.filter_map(|it| self.feed.of::<MeshInstance>().get(it))) != baked);
            }
        }
        self.features
            .get_mut::<Bakes>()
            .stale
            .report("impostors are of other meshes or materials than their models have", count);
    }
}
