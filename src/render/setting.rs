//! What all the views of a frame share.

use bytemuck::Zeroable;
use scoria_engine::{Blend, Environment};
use scoria_vk::BufferHandle;

use super::pass::Ready;
use super::probe::ProbeHandles;
use super::scene::SceneHandles;
use super::shaders::{Backdrop, Counters, Fog, Surroundings};
use super::viewpoint::Viewpoint;

/// The scene, as all views share it.
pub(super) struct Setting {
    pub(super) tables: SceneHandles,
    /// Not exposed.
    pub(super) sky: (Surroundings, Backdrop),
    pub(super) probes: ProbeHandles,
    pub(super) passes: Vec<Ready>,
    pub(super) counters: BufferHandle<Counters>,
    pub(super) time: f64,
    pub(super) environment: Environment,
}

impl Setting {
    pub(super) fn exposed_sky(&self, exposure: f32) -> (Surroundings, Backdrop) {
        let (mut surroundings, mut backdrop) = self.sky;
        [&mut surroundings.ambient, &mut surroundings.scale, &mut backdrop.scale]
            .into_iter()
            .for_each(|it| *it *= exposure);
        (surroundings, backdrop)
    }

    /// The environment as one view sees it.
    pub(super) fn seen_by(&self, Viewpoint { view, viewport, .. }: &Viewpoint) -> (Surroundings, Backdrop, Fog) {
        let (surroundings, backdrop) = self.exposed_sky(view.exposure);
        let fog = self.environment.fog.filter(|it| it.density > 0.0).map_or(Fog::zeroed(), |it| Fog {
            color: it.color * view.exposure,
            density: it.density,
            altitude: view.eye.y - it.height,
            falloff: it.falloff,
            start: it.start,
        });
        (surroundings, if viewport.blend == Blend::Replace { backdrop } else { Backdrop::zeroed() }, fog)
    }
}
