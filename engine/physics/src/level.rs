//! The fixed colliders, as navigation bakes them.

use glam::Vec3;
use rapier3d::prelude::Pose;
use scoria_engine::{Aabb, Layers, Scene};

use crate::facets::{Geometry, triangles};
use crate::place::Across;
use crate::queries::is_hollow;
use crate::simulation::Simulation;

/// A shape where it stands, for any thread.
pub struct Solid {
    pub(crate) geometry: Geometry,
    pub(crate) pose: Pose,
}

impl Solid {
    /// None for triangles and terrains, which have no inside.
    pub fn volume(&self) -> Option<Aabb> {
        (!is_hollow(&*self.geometry.shape)).then(|| self.geometry.shape.compute_aabb(&self.pose).across())
    }

    /// For one that has a volume.
    pub fn contains(&self, point: Vec3) -> bool {
        self.geometry.shape.contains_point(&self.pose, point.across())
    }

    /// Those that may lie within some bounds.
    pub fn triangles(&self, within: Aabb, meet: &mut dyn FnMut([Vec3; 3])) {
        triangles(&*self.geometry.surface, &self.pose, &within.across(), meet);
    }
}

/// The colliders that do not move, with every scattered copy.
pub struct Level<'a>(&'a mut Simulation);

impl Level<'_> {
    /// Lends it.
    pub fn with<R>(scene: &mut Scene, work: impl FnOnce(&mut Level<'_>) -> R) -> R {
        scene.with_state(|simulation: &mut Simulation, _| work(&mut Level(simulation)))
    }

    /// Brings it up to date without a step, and waits for shapes that are being built.
    pub fn settle(scene: &mut Scene) {
        scene.with_state(|simulation: &mut Simulation, scene| simulation.settle(scene));
    }

    /// Whether models, terrains or shapes are still to come.
    pub fn is_arriving(scene: &mut Scene) -> bool {
        !scene.unplaced().is_empty() || Level::with(scene, |it| it.0.colliders.arriving().next().is_some())
    }

    /// Where it has changed since this was last asked. The first time, that is nowhere.
    pub fn take_changes(&mut self) -> Vec<Aabb> {
        self.0.space.write().changed.replace(Vec::new()).unwrap_or_default()
    }

    /// The bounds of each collider, but for scattered copies.
    pub fn bounds(&self, layers: Layers) -> Vec<Aabb> {
        let space = self.0.space.read();
        let scenery = space
            .rapier
            .colliders
            .iter()
            .filter(|it| space.is_scenery(it.0) && space.owner(it.0).layers.0 & layers.0 != 0);
        scenery.map(|it| it.1.compute_aabb().across()).collect()
    }

    /// Those that may lie within some bounds.
    pub fn solids(&mut self, within: Aabb, layers: Layers) -> Vec<Solid> {
        let mut solids = self.0.colliders.scatters.solids(within, layers);
        let space = self.0.space.read();
        let scenery =
            space.solids_in(within).filter(|it| space.is_scenery(it.0) && space.owner(it.0).layers.0 & layers.0 != 0);
        solids.extend(scenery.map(|(handle, it)| Solid {
            geometry: Geometry { shape: it.shared_shape().clone(), surface: space.surface(handle).clone() },
            pose: *it.position(),
        }));
        solids
    }
}

scoria_engine::impl_debug!(Level<'_> Solid);
