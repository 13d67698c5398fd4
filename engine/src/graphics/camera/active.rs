//! Which cameras are drawn, and which passes.

use glam::Affine3A;
use legion::{Entity, EntityStore};

use super::Camera;
use super::viewport::Viewport;
use crate::ecs::{Layers, Scene};
use crate::graphics::post_processing::{Effects, Pass};

/// A camera that is drawn, with all that goes with it.
#[derive(Clone)]
pub struct ActiveCamera {
    /// Its entity.
    pub entity: Entity,
    /// Itself.
    pub camera: Camera,
    /// Its world transform.
    pub placed: Affine3A,
    /// What it sees.
    pub layers: Layers,
    /// None for the main camera.
    pub viewport: Option<Viewport>,
    /// Its effects.
    pub effects: Effects,
    /// Whether those are a component of its own.
    pub has_effects: bool,
}

/// What an editor shows of a scene. It is no entity, so it is never saved.
#[doc(hidden)]
#[derive(Default)]
pub struct EditorView {
    /// It is drawn in place of the cameras that draw into the picture.
    pub camera: Option<ActiveCamera>,
    /// They get an outline.
    pub selection: Vec<Entity>,
    /// Seconds by which particles and trails go, while the level's own clock stands still.
    pub preview_time: Option<f64>,
}

impl Scene {
    #[doc(hidden)]
    pub fn editor_view(&mut self) -> &mut EditorView {
        self.features.get_mut()
    }

    /// The main camera, its world transform and its layers, as of the last update.
    pub fn active_camera(&self) -> Option<(Camera, Affine3A, Layers)> {
        self.features
            .get::<EditorView>()
            .camera
            .clone()
            .or_else(|| self.main_camera())
            .map(|it| (it.camera, it.placed, it.layers))
    }

    /// The main camera, and then those with a viewport.
    #[doc(hidden)]
    pub fn active_cameras(&self) -> impl Iterator<Item = ActiveCamera> {
        let editors = &self.features.get::<EditorView>().camera;
        let is_drawn =
            |it: &ActiveCamera| it.viewport.as_ref().is_some_and(|it| editors.is_none() || it.target.is_some());
        editors.clone().or_else(|| self.main_camera()).into_iter().chain(self.visible_cameras().filter(is_drawn))
    }

    /// The visible ones, with their layers.
    #[doc(hidden)]
    pub fn passes(&self) -> impl Iterator<Item = (&Pass, Layers)> {
        self.feed.of::<Pass>().shown(&self.hierarchy).map(|(_, pass, _, layers)| (pass, layers))
    }

    /// The scene's own. Of equals, the first wins.
    #[doc(hidden)]
    pub fn main_camera(&self) -> Option<ActiveCamera> {
        self.visible_cameras().filter(|it| it.viewport.is_none()).min_by_key(|it| std::cmp::Reverse(it.camera.priority))
    }

    fn visible_cameras(&self) -> impl Iterator<Item = ActiveCamera> {
        let default_layers = self.feed.of::<Camera>().default_layers(&self.hierarchy);
        self.feed.of::<Camera>().shown(&self.hierarchy).map(move |(entity, &camera, &placed, layers)| {
            let names_layers = self.hierarchy.node_of(entity).is_some_and(|it| self.hierarchy.names_layers(it));
            let layers = if names_layers { layers } else { default_layers };
            let entry = self.world.entry_ref(entity).ok();
            let viewport = entry.as_ref().and_then(|it| it.get_component().ok()).cloned();
            let own = entry.as_ref().and_then(|it| it.get_component().ok()).cloned();
            let (has_effects, effects) = (own.is_some(), own.unwrap_or(Effects::NONE));
            ActiveCamera { entity, camera, placed, layers, viewport, effects, has_effects }
        })
    }
}
