//! Baked light in a scene, and whether it still fits.

use glam::Affine3A;
use legion::EntityStore;
use rustc_hash::FxHashSet;

use super::lightmap::Lightmap;
use super::probe::{ProbeVolume, ReflectionProbe};
use super::stale::Staleness;
use super::static_geometry::{StaticGeometry, StaticMesh};
use crate::animation::Animator;
use crate::asset::Watcher;
use crate::base::Aabb;
use crate::ecs::{Layers, NodeId, Scene, SlotReader, Static, Tracked};
use crate::graphics::{MeshInstance, Shapes};

#[derive(Default)]
pub(crate) struct Bakes {
    /// Of the instances.
    reader: SlotReader,
    /// Of the meshes that have lightmaps.
    watcher: Watcher,
    shapes: Shapes,
    /// Those whose mesh is not the one that was baked.
    misfits: FxHashSet<NodeId>,
    pub(crate) stale: Staleness,
}

/// The lightmap of each instance.
#[derive(Clone, Copy)]
pub struct Lightmaps<'a> {
    bakes: &'a Bakes,
    lightmaps: &'a Tracked<Lightmap>,
    instances: &'a Tracked<MeshInstance>,
}

impl<'a> Lightmaps<'a> {
    /// By the instance's slot. None if it has none that fits.
    pub fn get(&self, slot: usize) -> Option<&'a Lightmap> {
        let node = self.instances.node(slot)?;
        self.lightmaps.get(node).filter(|_| !self.bakes.misfits.contains(&node))
    }
}

/// An instance changes with its lightmap.
pub(super) fn compare(Scene { world, feed, features, .. }: &mut Scene) {
    let Bakes { misfits, stale, .. } = features.get_mut();
    feed.preview::<Lightmap>(world, |node, value, old| {
        if value != old {
            feed.of::<MeshInstance>().mark_changed([node]);
            misfits.remove(&node);
            value.is_some().then(|| stale.start_again(old.is_some()));
        }
    });
    feed.preview::<ProbeVolume>(world, |_, value, old| _ = (value != old).then(|| stale.start_again(true)));
    feed.preview::<ReflectionProbe>(world, |_, value, old| {
        (value.map(|it| &it.image) != old.map(|it| &it.image)).then(|| stale.start_again(true));
    });
}

impl Scene {
    /// As of the last update.
    #[doc(hidden)]
    pub fn static_geometry(&self) -> StaticGeometry {
        let layers = self.active_camera().map_or(Layers::ALL, |it| it.2);
        let meshes = self.static_meshes(layers);
        let boxes = meshes.iter().filter_map(|it| Some(it.instance.mesh.read().bounds()?.transformed(&it.placed)));
        let grounds =
            self.terrain_instances().iter().filter_map(|it| Some(it.heights.read().bounds()?.transformed(&it.placed)));
        let bounds = Aabb::around(boxes.chain(grounds).flat_map(|it| [it.min, it.max]));
        StaticGeometry { conditions: self.conditions(&meshes, layers).into(), bounds, meshes, layers }
    }

    /// The visible ones.
    #[doc(hidden)]
    pub fn probe_volumes(&self) -> impl Iterator<Item = (&ProbeVolume, &Affine3A, Layers)> {
        self.feed.of::<ProbeVolume>().shown(&self.hierarchy).map(|it| (it.1, it.2, it.3))
    }

    /// The visible ones.
    #[doc(hidden)]
    pub fn reflection_probes(&self) -> impl Iterator<Item = (&ReflectionProbe, &Affine3A, Layers)> {
        self.feed.of::<ReflectionProbe>().shown(&self.hierarchy).map(|it| (it.1, it.2, it.3))
    }

    /// As of the last update.
    #[doc(hidden)]
    pub fn lightmaps(&self) -> Lightmaps<'_> {
        Lightmaps { bakes: self.features.get(), lightmaps: self.feed.of(), instances: self.feed.of() }
    }

    pub(super) fn static_meshes(&self, wanted: Layers) -> Vec<StaticMesh> {
        let (instances, poses, mut shapes) = (self.feed.of::<MeshInstance>(), self.skin_poses(), Shapes::default());
        let still = |&(node, ref instance): &(NodeId, MeshInstance)| {
            let (slot, &placed) = (instances.slot(node)?, self.hierarchy.shown(node)?);
            let (entity, layers) = (self.hierarchy.entity(node), self.hierarchy.layers(node));
            let is_animated = self.world.entry_ref(entity).ok()?.get_component::<Static>().is_err()
                && self
                    .hierarchy
                    .ancestors(entity)
                    .any(|it| self.world.entry_ref(it).is_ok_and(|it| it.get_component::<Animator>().is_ok()));
            (layers.0 & wanted.0 != 0 && !is_animated && poses.of_node(node).is_none() && placed.is_finite()).then(
                || StaticMesh {
                    slot,
                    entity,
                    stamp: shapes.stamp(&instance.mesh, &placed),
                    instance: instance.clone(),
                    placed,
                    layers,
                },
            )
        };
        instances.iter().filter_map(still).collect()
    }

    /// Finds the lightmaps that do not fit their meshes.
    pub(super) fn check_lightmaps(&mut self) {
        let Bakes { reader, watcher, shapes, misfits, stale } = self.features.get_mut();
        let (instances, lightmaps) = (self.feed.of::<MeshInstance>(), self.feed.of::<Lightmap>());
        if !watcher.take().is_empty() | std::mem::take(&mut stale.is_cleared) {
            *shapes = Shapes::default();
            instances.mark_changed(lightmaps.iter().map(|it| it.0));
        }
        if lightmaps.is_empty() {
            return;
        }
        let (feed, mut faults) = (instances.read_with_moves(reader, &self.hierarchy), [0; 2]);
        for (slot, node) in feed.changed_or_moved().1.filter_map(|it| Some((it, instances.node(it)?))) {
            let Some((lightmap, instance)) = lightmaps.get(node).zip(feed.value(slot)) else { continue };
            watcher.watch(&instance.mesh);
            stale.note_material(instance.material.id());
            let stamp = shapes.stamp(&instance.mesh, feed.transform(slot));
            let fits = stamp.shape == lightmap.stamp.shape
                && lightmap.has_uvs()
                && lightmap.attributes.is_none_or(|it| it == shapes.attributes(&instance.mesh));
            _ = if fits { misfits.remove(&node) } else { misfits.insert(node) };
            faults[usize::from(fits)] += usize::from(!fits || !stamp.is_at(&lightmap.stamp));
        }
        stale.report("meshes have changed since their lightmaps were baked, and are drawn without", faults[0]);
        stale.report("meshes have moved since their lightmaps were baked", faults[1]);
    }
}
