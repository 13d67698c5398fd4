//! One warning for each of the mistakes that leave a new game's picture empty or black.

use glam::Vec3;
use scoria_engine::legion::{Entity, IntoQuery, component};
use scoria_engine::{
    Follow, Light, Lightmap, LoadState, MeshInstance, Model, Name, Parent, PathFollower, Prefab, ProbeVolume, Scene,
    Sky, Transform,
};

#[derive(Default)]
pub(crate) struct Advice {
    has_looked: bool,
    has_told_of_transforms: bool,
    has_told_of_followers: bool,
}

impl Advice {
    /// After a frame.
    pub(super) fn give(&mut self, scene: &mut Scene) {
        let is_adrift = !component::<Transform>() & !component::<Parent>() & !component::<PathFollower>();
        let mut adrift = <(Entity, Option<&Name>)>::query().filter(component::<MeshInstance>() & is_adrift);
        if let Some((entity, name)) = adrift.iter(&scene.world).next().filter(|_| !self.has_told_of_transforms) {
            let name = name.map_or_else(|| format!("{entity:?}"), |it| format!("`{}`", it.as_str()));
            log::warn!(
                "the mesh of {name} has no `Transform`, so it stands at the origin and no system moves it. Give it one"
            );
            self.has_told_of_transforms = true;
        }
        let mut stuck =
            Entity::query().filter(component::<Follow>() & (!component::<Transform>() | component::<Parent>()));
        if !self.has_told_of_followers && scene.may_have::<Follow>() && stuck.iter(&scene.world).next().is_some() {
            log::warn!("a `Follow` needs a `Transform` beside it, and no `Parent`");
            self.has_told_of_followers = true;
        }
        // A file may bring the camera or the light.
        if self.has_looked || <&MeshInstance>::query().iter(&scene.world).next().is_none() || is_loading(scene) {
            return;
        }
        self.has_looked = true;
        if scene.active_cameras().next().is_none() {
            log::warn!("there is no camera, so only the background shows. Spawn a `Transform` with a `Camera`");
        } else if is_dark(scene) {
            let remedy = match scene.environment().sky {
                Sky::Daylight => "`Sky::Daylight` needs a sun: spawn a directional `Light`",
                _ => "Spawn a `Light`, or give the `Environment` a sky",
            };
            log::warn!("there is no light, so meshes are black. {remedy}");
        }
    }
}

fn is_loading(scene: &Scene) -> bool {
    let is_to_come = |(&entity, model): (&Entity, &Model)| {
        !matches!(model.data.state(), LoadState::Failed(_)) && scene.model_node(entity, 0).is_none()
    };
    <(Entity, &Model)>::query().iter(&scene.world).any(is_to_come)
        || <&Prefab>::query().iter(&scene.world).any(|it| matches!(it.0.state(), LoadState::Loading(_)))
}

fn is_dark(scene: &mut Scene) -> bool {
    let environment = scene.environment().clone();
    let mut lights =
        Entity::query().filter(component::<Light>() | component::<Lightmap>() | component::<ProbeVolume>());
    let needs_light = |it: &MeshInstance| {
        let material = it.material.read();
        !material.unlit && material.emissive == Vec3::ZERO && material.custom.is_none()
    };
    matches!(environment.sky, Sky::None | Sky::Daylight)
        && environment.ambient == Vec3::ZERO
        && lights.iter(&scene.world).next().is_none()
        && <&MeshInstance>::query().iter(&scene.world).all(needs_light)
}
