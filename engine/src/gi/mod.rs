//! Baked global illumination: lightmaps, light probes and reflection probes. The renderer traces their light.

mod bakes;
mod conditions;
mod lightmap;
mod probe;
mod stale;
mod static_geometry;

use bakes::Bakes;
pub use bakes::Lightmaps;
pub use lightmap::{InstanceLightmap, Lightmap, apply_lightmaps};
pub use prelude::*;
pub use probe::{PROBE_WALLS, ProbePlan, Sight};
pub use static_geometry::StaticGeometry;

use crate::ecs::{Scene, UpdatePhase, register_plugin};
use crate::reflect::Trust;
use crate::spawn::Reporters;

pub(crate) mod prelude {
    pub use super::lightmap::LightmapSettings;
    pub use super::probe::{ProbeLayout, ProbeSettings, ProbeVolume, ReflectionProbe};
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene
        .registry()
        .add_hidden::<Lightmap, Lightmap>("Lightmap", Trust::Plain)
        .add_hidden::<ProbeVolume, ProbeVolume>("ProbeVolume", Trust::Plain);
    scene.registry().add_own::<ReflectionProbe>("ReflectionProbe", Trust::Validated);
    scene.feed.track::<Lightmap>();
    scene.feed.track_in_order::<ProbeVolume>("ProbeVolume");
    scene.feed.track_in_order::<ReflectionProbe>("ReflectionProbe");
    scene.features.init::<Bakes>();
    scene.features.get_mut::<Reporters>().0.push(|scene, status| {
        status.stale_bakes.extend(scene.features.get::<Bakes>().stale.reports.values().cloned());
    });
    scene.add_update_step(UpdatePhase::Compare, bakes::compare);
    scene.add_update_step(UpdatePhase::Last, Scene::check_lightmaps);
    scene.add_update_step(UpdatePhase::Last, Scene::find_stale_bakes);
    scene.add_update_step(UpdatePhase::Cleared, |scene| scene.features.get_mut::<Bakes>().stale = Default::default());
}

impl Scene {
    /// Whether it had lightmaps or light probes at its last update.
    #[doc(hidden)]
    pub fn has_baked_light(&self) -> bool {
        self.feed.of::<Lightmap>().iter().next().is_some() || self.feed.of::<ProbeVolume>().iter().next().is_some()
    }
}
