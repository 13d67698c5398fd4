//! Bolts, which fly straight and burst.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::Art;
use crate::field::{Field, RANGE};
use crate::sounds::{self, Sounds};
use crate::{CHEST, flat};

const BLAST: f32 = 2.4;

#[derive(Serialize, Deserialize)]
pub(crate) struct Bolt {
    way: Vec3,
    flown: f32,
    is_hostile: bool,
}

/// From one who stands at `from`, towards one at `to`.
pub(crate) fn cast(commands: &mut CommandBuffer, art: &Art, root: Entity, [from, to]: [Vec3; 2], is_hostile: bool) {
    let (way, (head, trail, light)) = ((to - from).normalize_or(Vec3::X), art.bolt(is_hostile));
    let (place, bolt) = (Transform::from_translation(from + Vec3::Y * CHEST), Bolt { way, flown: 0.0, is_hostile });
    commands.push((Parent(root), place, bolt, head, trail, light, Interpolated::default()));
}

#[system(for_each)]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
pub(crate) fn fly(
    entity: &Entity,
    bolt: &mut Bolt,
    transform: &mut Transform,
    commands: &mut CommandBuffer,
    #[resource] field: &mut Field,
    #[resource] spatial: &Spatial,
    #[resource] art: &Art,
    #[resource] sounds: &Sounds,
    #[resource] time: &Time,
) {
    if bolt.flown == 0.0 {
        sounds::play(commands, &sounds.bolt, transform.translation);
    }
    let step = if bolt.is_hostile { 8.0 } else { 17.0 } * time.delta;
    let obstacle = spatial.ray(transform.translation, bolt.way, step + 0.3, Layers::DEFAULT.colliders());
    transform.translation += bolt.way * step;
    bolt.flown += step;
    let at = flat(transform);
    let hits = match bolt.is_hostile {
        true => at.distance(field.hero_at) < 0.6,
        false => field.foes.iter().any(|it| it.at.distance(at) < 0.7),
    };
    if hits || obstacle.is_some() || bolt.flown > RANGE + 2.0 {
        match bolt.is_hostile {
            true => field.harm_to_hero += if hits { 4 } else { 0 },
            false => field.strike(at, BLAST),
        }
        art.blast(commands, at, bolt.is_hostile, time.elapsed);
        sounds::play(commands, &sounds.blast, transform.translation);
        commands.remove(*entity);
    }
}
