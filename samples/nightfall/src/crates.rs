//! Crates, which the sword and blasts throw. One in flight fells the foes that it meets.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::Art;
use crate::field::Field;
use crate::flat;
use crate::sounds::{self, Sounds};

pub(crate) const SIDE: f32 = 0.8;
const MASS: f32 = 18.0;
/// In metres a second.
const THROWN: f32 = 9.0;
const DEADLY: f32 = 4.5;

#[derive(Serialize, Deserialize)]
pub(crate) struct Crate;

pub(crate) fn stack(scene: &mut Scene, root: Entity, at: Vec3) {
    let planks = scene.resources.get::<Art>().expect("it was made first").planks.clone();
    let turn = Quat::from_rotation_y(at.x.atan2(at.z));
    for offset in [vec3(-0.55, 0.6, 0.0), vec3(0.55, 0.6, 0.1), vec3(0.0, 1.65, 0.0)] {
        let place = Transform::from_translation(at + turn * offset * SIDE).with_rotation(turn);
        let (body, shape) = (RigidBody::dynamic(MASS), Collider::cuboid(Vec3::splat(SIDE)));
        scene.spawn((Parent(root), place, Crate, planks.clone(), body, shape));
    }
}

#[system(for_each)]
#[filter(component::<Crate>())]
pub(crate) fn fly(body: &mut RigidBody, transform: &Transform, #[resource] field: &mut Field) {
    let at = flat(transform);
    if body.velocity.length() > DEADLY {
        field.fell(at, SIDE + 0.3);
    } else if let Some((centre, _)) = field.blows.iter().find(|it| it.0.distance(at) < it.1 + 0.5 * SIDE) {
        let way = crate::raised((at - *centre).normalize_or(Vec2::X), 0.45);
        body.apply_impulse_at(way * THROWN * MASS, transform.translation + Vec3::Y * 0.05);
    }
}

#[system]
pub(crate) fn clatter(
    commands: &mut CommandBuffer,
    #[state] contacts: &mut EventReader<Contact>,
    #[resource] sounds: &Sounds,
) {
    for contact in contacts.read().filter(|it| it.has_begun && it.speed > 2.0) {
        sounds::play(commands, &sounds.knock.clone().with_volume((contact.speed / DEADLY).min(1.5)), contact.point);
    }
}
