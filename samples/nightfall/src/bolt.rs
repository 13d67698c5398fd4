//! Bolts, which fly straight and burst.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::Art;
use crate::foe::{Field, RANGE};
use crate::{flat, standing_at};

const BLAST: f32 = 2.4;

#[derive(Serialize, Deserialize)]
pub(crate) struct Bolt {
    way: Vec2,
    flown: f32,
    is_hostile: bool,
}

pub(crate) fn spawn(commands: &mut CommandBuffer, art: &Art, root: Entity, at: Vec2, way: Vec2, is_hostile: bool) {
    let (bolt, (head, trail, light)) = (Bolt { way, flown: 0.0, is_hostile }, art.bolt(is_hostile));
    commands.push((
        Parent(root),
        standing_at(at),
        bolt,
        head,
        trail,
        light,
        Interpolated::default(),
        Grounded::new(1.3, 0.0),
    ));
}

#[system(for_each)]
pub(crate) fn fly(
    entity: &Entity,
    bolt: &mut Bolt,
    transform: &mut Transform,
    commands: &mut CommandBuffer,
    #[resource] field: &mut Field,
    #[resource] art: &Art,
    #[resource] time: &Time,
) {
    let step = if bolt.is_hostile { 8.0 } else { 17.0 } * time.delta;
    transform.translation += standing_at(bolt.way * step).translation;
    bolt.flown += step;
    let at = flat(transform);
    let hits = match bolt.is_hostile {
        true => at.distance(field.hero_at) < 0.6,
        false => field.foes.iter().any(|it| it.at.distance(at) < 0.7),
    };
    if hits || bolt.flown > RANGE + 2.0 {
        match bolt.is_hostile {
            true => field.harm_to_hero += if hits { 4 } else { 0 },
            false => field.strike(at, BLAST),
        }
        art.blast(commands, at, bolt.is_hostile, time.elapsed);
        commands.remove(*entity);
    }
}
