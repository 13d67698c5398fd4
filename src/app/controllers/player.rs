//! Cameras in the first and the third person.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Capsule, Displacement, FirstPerson, Gaze, Scene, Side, ThirdPerson, Transform};

use crate::app::input::{Input, MouseButton};
use crate::app::window::{Cursor, Window};

/// The seconds in which a camera backs out by two thirds of the way.
const RECOVERY: f32 = 0.25;

pub(super) fn steer_first(scene: &mut Scene) {
    let cameras: Vec<(Entity, FirstPerson)> =
        <(Entity, &FirstPerson)>::query().iter(&scene.world).map(|it| (*it.0, *it.1)).collect();
    for (entity, mut camera) in cameras {
        let Some(eyes) = aim(scene, camera.target, camera.height, &mut camera.gaze) else { continue };
        scene.add_component(entity, camera);
        scene.get_mut::<Transform>(entity).into_iter().for_each(|it| *it = eyes);
    }
}

pub(super) fn steer_third(scene: &mut Scene) {
    let cameras: Vec<(Entity, ThirdPerson)> =
        <(Entity, &ThirdPerson)>::query().iter(&scene.world).map(|it| (*it.0, *it.1)).collect();
    for (entity, mut camera) in cameras {
        let Some(pivot) = aim(scene, camera.target, camera.height, &mut camera.gaze) else { continue };
        let arm = pivot.rotation * Vec3::new(camera.shoulder, 0.0, camera.distance);
        let drawn = camera.avoids.without(camera.target).without(entity);
        let filter = if camera.avoids_colliders { drawn.colliders() } else { drawn };
        let wall = scene.spatial().sweep(Capsule::sphere(pivot.translation, camera.radius), arm, arm.length(), filter);
        let needed = wall.map_or(0.0, |it| 1.0 - it.distance / arm.length());
        camera.retracted = needed + (camera.retracted - needed).max(0.0) * (-scene.time().delta / RECOVERY).exp();
        let translation = pivot.translation + arm * (1.0 - camera.retracted);
        scene.add_component(entity, camera);
        scene.get_mut::<Transform>(entity).into_iter().for_each(|it| *it = Transform { translation, ..pivot });
    }
}

/// Turns a gaze by the player's input, and puts it above its target as that stands in this frame.
fn aim(scene: &mut Scene, target: Entity, height: f32, gaze: &mut Gaze) -> Option<Transform> {
    scene.animate();
    let time = *scene.time();
    let (input, window) = (scene.resources.get::<Input>()?, scene.resources.get::<Window>()?);
    if !time.paused {
        let has_mouse = gaze.pad.is_none() && (input.held(MouseButton::Right) || window.cursor == Cursor::Grabbed);
        let pads = input.pads().filter(|&it| gaze.pad.is_none_or(|own| own == it));
        let stick: Vec2 = pads.map(|it| input.stick(it, Side::Right)).sum();
        let turn = if has_mouse { input.motion() * gaze.sensitivity } else { Vec2::ZERO }
            + stick * Vec2::new(1.0, -1.0) * gaze.stick_speed * time.delta;
        gaze.yaw = (gaze.yaw - turn.x) % TAU;
        gaze.pitch = (gaze.pitch - turn.y).max(gaze.pitch_limits[0]).min(gaze.pitch_limits[1]);
    }
    let origin = Vec3::from(scene.hierarchy().world_transform(target).filter(|it| it.is_finite())?.translation);
    let origin = origin + scene.get::<Displacement>(target).map_or(Vec3::ZERO, |it| it.0);
    Some(Transform::from_translation(origin + Vec3::Y * height).with_rotation(gaze.rotation()))
}
