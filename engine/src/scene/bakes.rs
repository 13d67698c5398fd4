//! Baked light in a scene, and whether it still fits.

use glam::Affine3A;
use legion::{EntityStore, World};
use rustc_hash::FxHashSet;

use super::Scene;
use super::hierarchy::NodeId;
use super::rows::Rows;
use super::tracked::Tracked;
use crate::still::{Shapes, Stamp, Still};
use crate::{
    Aabb, Animator, Layers, Lightmap, LoadState, MeshInstance, ProbeVolume, ReflectionProbe, Static, Stills, Watcher,
};

#[derive(Default)]
pub(super) struct Bakes {
    pub(super) lightmaps: Tracked<Lightmap>,
    pub(super) volumes: Tracked<ProbeVolume>,
    pub(super) reflections: Tracked<ReflectionProbe>,
    /// Of the meshes that have lightmaps.
    watcher: Watcher,
    shapes: Shapes,
    /// Those whose mesh is not the one that was baked.
    misfits: FxHashSet<NodeId>,
    /// Since the last new lightmap: of another mesh, and of a move.
    warned: [bool; 2],
}

/// The lightmap of each instance.
#[derive(Clone, Copy)]
pub struct Lightmaps<'a> {
    bakes: &'a Bakes,
    instances: &'a Tracked<MeshInstance>,
}

impl<'a> Lightmaps<'a> {
    /// By the instance's slot. None if it has none that fits.
    pub fn get(&self, slot: usize) -> Option<&'a Lightmap> {
        let node = self.instances.node(slot)?;
        self.bakes.lightmaps.get(node).filter(|_| !self.bakes.misfits.contains(&node))
    }
}

impl Bakes {
    /// An instance changes with its lightmap.
    pub(super) fn track(&mut self, world: &World, rows: &Rows, instances: &mut Tracked<MeshInstance>) {
        self.lightmaps.visit(world, rows, |node, value, old| {
            if value != old {
                instances.mark_changed(node);
                self.misfits.remove(&node);
                self.warned = [false; 2];
            }
        });
        self.lightmaps.track(world, rows);
        self.volumes.track(world, rows);
        self.reflections.track(world, rows);
    }
}

impl Scene {
    /// As of the last update.
    #[doc(hidden)]
    pub fn stills(&self) -> Stills {
        let layers = self.active_camera().map_or(Layers::ALL, |it| it.2);
        let meshes = self.still_meshes(layers);
        let boxes = meshes.iter().filter_map(|it| Some(it.instance.mesh.read().bounds()?.transformed(&it.placed)));
        let grounds = self.footings.iter().filter_map(|it| Some(it.heights.read().bounds()?.transformed(&it.placed)));
        Stills { bounds: Aabb::around(boxes.chain(grounds).flat_map(|it| [it.min, it.max])), meshes, layers }
    }

    /// The visible ones.
    #[doc(hidden)]
    pub fn probe_volumes(&self) -> impl Iterator<Item = (&ProbeVolume, &Affine3A, Layers)> {
        self.bakes.volumes.shown(&self.hierarchy).map(|it| (it.1, it.2, it.3))
    }

    /// The visible ones.
    #[doc(hidden)]
    pub fn reflection_probes(&self) -> impl Iterator<Item = (&ReflectionProbe, &Affine3A, Layers)> {
        self.bakes.reflections.shown(&self.hierarchy).map(|it| (it.1, it.2, it.3))
    }

    pub(super) fn lightmaps(&self) -> Lightmaps<'_> {
        Lightmaps { bakes: &self.bakes, instances: &self.instances }
    }

    fn still_meshes(&self, wanted: Layers) -> Vec<Still> {
        let (feed, mut shapes) = (self.instances.feed(&self.hierarchy), Shapes::default());
        let still = |slot: usize| {
            let ((instance, &placed, layers), entity) = (feed.get(slot)?, feed.entity(slot)?);
            let is_animated = self.world.entry_ref(entity).ok()?.get_component::<Static>().is_err()
                && self
                    .hierarchy
                    .ancestors(entity)
                    .any(|it| self.world.entry_ref(it).is_ok_and(|it| it.get_component::<Animator>().is_ok()));
            (layers.0 & wanted.0 != 0 && !is_animated && self.postures().get(slot).is_none() && placed.is_finite())
                .then(|| Still {
                    slot,
                    entity,
                    stamp: shapes.stamp(&instance.mesh, &placed),
                    instance: instance.clone(),
                    placed,
                    layers,
                })
        };
        (0..feed.slots()).filter_map(still).collect()
    }

    /// Warns of what has changed since it was baked. Call it before the marks of instances are cleared.
    pub(super) fn check_bakes(&mut self) {
        self.check_lightmaps();
        if self.bakes.volumes.changed().next().is_none() {
            return;
        }
        let is_placed = |node: NodeId| !self.placements.entities(self.hierarchy.entity(node)).is_empty();
        if self.models.iter().all(|it| is_placed(it.0))
            && !self.prefabs.iter().any(|it| matches!(it.1.0.state(), LoadState::Loading(_)))
        {
            self.check_volumes();
            self.bakes.volumes.clear_marks();
        }
    }

    fn check_lightmaps(&mut self) {
        let Bakes { lightmaps, watcher, shapes, misfits, warned, .. } = &mut self.bakes;
        if !watcher.take().is_empty() {
            *shapes = Shapes::default();
            lightmaps.iter().for_each(|it| self.instances.mark_changed(it.0));
        }
        let (feed, mut faults) = (self.instances.feed(&self.hierarchy), [0; 2]);
        if lightmaps.iter().next().is_none() {
            return;
        }
        for (slot, node) in feed.changed_or_moved().1.filter_map(|it| Some((it, self.instances.node(it)?))) {
            let Some((lightmap, instance)) = lightmaps.get(node).zip(feed.value(slot)) else { continue };
            watcher.watch(&instance.mesh);
            let stamp = shapes.stamp(&instance.mesh, feed.transform(slot));
            let fits = stamp.shape == lightmap.stamp.shape && lightmap.has_uvs();
            _ = if fits { misfits.remove(&node) } else { misfits.insert(node) };
            faults[usize::from(fits)] += usize::from(!fits || !stamp.is_at(&lightmap.stamp));
        }
        let causes = [
            "have changed since their lightmaps were baked, and are drawn without",
            "have moved since their lightmaps were baked",
        ];
        for ((count, cause), warned) in faults.into_iter().zip(causes).zip(warned) {
            if count > 0 && !std::mem::replace(warned, true) {
                log::warn!("{count} meshes {cause}. Bake again");
            }
        }
    }

    fn check_volumes(&self) {
        let mut present: Vec<Stamp> = self.still_meshes(Layers::ALL).iter().map(|it| it.stamp).collect();
        present.sort_by(|a, b| a.shape.cmp(&b.shape).then(a.point.x.total_cmp(&b.point.x)));
        for (node, volume) in self.bakes.volumes.changed().filter_map(|it| it.1) {
            let is_missing = |stamp: &&Stamp| {
                let stamp = Stamp { point: self.hierarchy.world(*node).transform_point3(stamp.point), ..**stamp };
                let before = |shift: f32| {
                    present.partition_point(|it| (it.shape, it.point.x) < (stamp.shape, stamp.point.x + shift))
                };
                !present
                    .get(before(-stamp.slack())..before(stamp.slack()))
                    .is_some_and(|near| near.iter().any(|it| stamp.is_at(it)))
            };
            let count = volume.stamps().iter().filter(is_missing).count();
            if count > 0 {
                log::warn!("{count} meshes have changed, moved or gone since probes were baked among them. Bake again");
            }
        }
    }
}
