//! How far a scene's files have come.

use crate::asset::LoadState;
use crate::base::Error;
use crate::ecs::Scene;

/// See [`Scene::load_status`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadStatus {
    /// The files that are being read, and the models and prefabs that have yet to appear.
    pub pending: usize,
    /// Each model, prefab, sky, height map or other file that is in use and could not be read, but for textures.
    pub failures: Vec<Error>,
    /// Likewise each texture, which has a placeholder meanwhile.
    pub missing_textures: Vec<Error>,
    /// A line for each edit whose node, field or material is gone from its file. Saves keep such edits.
    pub lost_edits: Vec<String>,
    /// A line for each way in which a bake no longer fits its meshes, materials or lights.
    pub stale_bakes: Vec<String>,
}

impl LoadStatus {
    /// Whether everything has arrived or failed.
    pub fn is_done(&self) -> bool {
        self.pending == 0
    }

    /// Adds its failure, if it is one.
    pub(crate) fn note(&mut self, state: LoadState) {
        if let LoadState::Failed(why) = state {
            self.failures.push(why);
        }
    }
}

/// What other features add to it.
#[derive(Default)]
pub(crate) struct Reporters(pub(crate) Vec<fn(&Scene, &mut LoadStatus)>);
