//! Asking what a pixel shows.

use std::sync::{Arc, OnceLock};

use glam::Vec2;
use parking_lot::Mutex;

use crate::ecs::{Scene, register_plugin};
use crate::spatial::Hit;

/// A resource of the [`Scene`](crate::Scene), which asks the renderer what it draws at a pixel: meshes as they are posed,
/// masked and displaced, trails and paths. Particles, sprites and what is additive are passed over.
#[derive(Default)]
pub struct Picker(Mutex<Vec<PickRequest>>);

/// An answer to come, two frames later at most, so that no frame waits for it. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Pick(Arc<OnceLock<Option<Hit>>>);

/// A renderer's end of a [`Pick`]. If it is dropped unanswered, nothing was hit.
pub struct PickRequest {
    /// From the top left of the picture.
    pub pixel: Vec2,
    pick: Pick,
}

impl Picker {
    /// Asks about a pixel of the next frame, such as the one under the cursor.
    pub fn at(&self, pixel: Vec2) -> Pick {
        let pick = Pick::default();
        self.0.lock().push(PickRequest { pixel, pick: pick.clone() });
        pick
    }

    /// Removes and returns the open questions.
    #[doc(hidden)]
    pub fn take(&self) -> Vec<PickRequest> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Pick {
    /// Whether the answer has come.
    pub fn is_ready(&self) -> bool {
        self.0.get().is_some()
    }

    /// None until then, and for the background.
    pub fn hit(&self) -> Option<Hit> {
        *self.0.get()?
    }
}

impl PickRequest {
    /// Only the first answer counts.
    pub fn answer(&self, hit: Option<Hit>) {
        _ = self.pick.0.set(hit);
    }
}

impl Drop for PickRequest {
    fn drop(&mut self) {
        self.answer(None);
    }
}

crate::impl_debug!(Picker);

impl Scene {
    /// Asks what a pixel shows.
    pub fn picker(&mut self) -> impl std::ops::Deref<Target = Picker> {
        self.resources.get_or_default::<Picker>()
    }
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.resources.insert(Picker::default());
}
