//! Puts baked lightmaps into a scene.

use legion::IntoQuery;

use crate::lightmap::stitch;
use crate::{Light, LightmapSettings, Scene, Sheet};

/// Gives each sheet's entity its lightmap, and marks the lights that those hold.
pub fn apply_lightmaps(scene: &mut Scene, mut sheets: Vec<Sheet>, settings: &LightmapSettings) {
    stitch(&mut sheets);
    for sheet in sheets {
        scene
            .world
            .entry(sheet.still.entity)
            .into_iter()
            .for_each(|mut it| it.add_component(sheet.finish(settings.direct)));
    }
    if settings.direct {
        let mut lights = <(legion::Entity, &Light)>::query();
        let shown: Vec<(legion::Entity, bool)> =
            lights.iter(&scene.world).map(|it| (*it.0, scene.hierarchy().is_visible(*it.0))).collect();
        for (entity, is_shown) in shown {
            <&mut Light>::query().get_mut(&mut scene.world, entity).into_iter().for_each(|it| it.baked = is_shown);
        }
    }
}
