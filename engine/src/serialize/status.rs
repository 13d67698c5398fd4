//! Gathers the [`LoadStatus`].

use crate::asset::LoadState;
use crate::base::Error;
use crate::ecs::Scene;
use crate::graphics::{Sky, Texture};
use crate::spawn::{LoadStatus, Reporters};

impl Scene {
    /// Whether the models, prefabs and images that a [`load`](Self::load) or the game asked for have arrived, and what
    /// failed. It never waits, so a loading screen can ask every frame. Models are placed by an [`update`](Self::update),
    /// which each frame that is drawn makes.
    pub fn load_status(&mut self) -> LoadStatus {
        let mut status = LoadStatus { pending: self.unplaced().len(), ..LoadStatus::default() };
        for (state, is_texture) in self.assets().states::<Texture>() {
            match state {
                LoadState::Loading(_) => status.pending += 1,
                LoadState::Failed(why) if is_texture => status.missing_textures.push(why),
                state => status.note(state),
            }
        }
        // A handle that failed is no longer the loader's once its file is asked for again.
        if let Sky::Image(image) = &self.environment().sky {
            status.note(image.state());
        }
        self.spawners().for_each(|it| it.report(&mut status));
        self.features.get::<Reporters>().0.iter().for_each(|report| report(self, &mut status));
        let LoadStatus { failures, missing_textures, .. } = &mut status;
        failures.sort_by_cached_key(Error::to_string);
        failures.dedup_by_key(|it| it.to_string());
        missing_textures.retain(|it| failures.binary_search_by_key(&it.to_string(), Error::to_string).is_err());
        missing_textures.sort_by_cached_key(Error::to_string);
        missing_textures.dedup_by_key(|it| it.to_string());
        LoadStatus { lost_edits: self.lost_edits().into_iter().collect(), ..status }
    }

    /// The models and prefabs that are still to be placed.
    #[doc(hidden)]
    pub fn unplaced(&self) -> Vec<legion::Entity> {
        self.spawners().flat_map(|it| it.unplaced(self)).collect()
    }
}
