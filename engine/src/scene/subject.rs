//! Lays a subject out, in a scene of its own.

use glam::Affine3A;

use super::Scene;
use crate::{MeshInstance, Subject};

impl Subject {
    /// Each visible mesh, and where it lies.
    #[doc(hidden)]
    pub fn parts(&self) -> Vec<(MeshInstance, Affine3A)> {
        self.staged().shown_meshes().map(|(instance, &placed, _)| (instance.clone(), placed)).collect()
    }

    /// Alone at the origin.
    pub(crate) fn staged(&self) -> Scene {
        let mut scene = Scene::new();
        match self {
            Self::Model(model) => _ = scene.spawn((model.clone(),)),
            Self::Meshes(all) => all.iter().for_each(|it| _ = scene.spawn((it.clone(),))),
        }
        scene.update();
        scene
    }
}
