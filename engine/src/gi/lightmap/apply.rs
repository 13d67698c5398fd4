//! Puts baked lightmaps into a scene.

use legion::IntoQuery;

use super::LightmapSettings;
use super::instance::InstanceLightmap;
use super::seams::stitch;
use crate::ecs::Scene;
use crate::graphics::{Light, Shapes};

/// Gives each entity its lightmap, and marks the lights that those hold.
pub fn apply_lightmaps(scene: &mut Scene, mut all_baked: Vec<InstanceLightmap>, settings: &LightmapSettings) {
    stitch(&mut all_baked);
    let (conditions, mut shapes) = (scene.static_geometry().conditions, Shapes::default());
    for baked in all_baked {
        let mut lightmap = baked.finish(settings.direct);
        (lightmap.attributes, lightmap.conditions) =
            (Some(shapes.attributes(&baked.static_mesh.instance.mesh)), Some(conditions.clone()));
        scene
            .world
            .entry(baked.static_mesh.entity)
            .into_iter()
            .zip([lightmap])
            .for_each(|(mut it, lightmap)| it.add_component(lightmap));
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
