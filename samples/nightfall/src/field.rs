//! Where all stood at the start of a step, and what has befallen them since.

use scoria::prelude::*;

use crate::foe::Foe;
use crate::hero::Hero;
use crate::round::{Outcome, Round};
use crate::{flat, is_in_sight};

/// The hero aims no further.
pub(crate) const RANGE: f32 = 24.0;

/// A foe.
#[derive(Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) entity: Entity,
    number: u32,
    pub(crate) place: Vec3,
    pub(crate) at: Vec2,
    pub(crate) is_struck: bool,
}

#[derive(Default)]
pub(crate) struct Field {
    /// By their numbers.
    pub(crate) foes: Vec<Standing>,
    /// The nearest before the camera that no wall hides.
    pub(crate) target: Option<Standing>,
    pub(crate) hero: Hero,
    pub(crate) hero_place: Vec3,
    pub(crate) hero_at: Vec2,
    pub(crate) beacon_place: Vec3,
    pub(crate) beacon_at: Vec2,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) step: u32,
    /// The place and the reach of each.
    pub(crate) blows: Vec<(Vec2, f32)>,
    pub(crate) harm_to_hero: u32,
    pub(crate) harm_to_beacon: u32,
}

impl Field {
    pub(crate) fn fell(&mut self, at: Vec2, reach: f32) {
        self.foes.iter_mut().for_each(|it| it.is_struck |= it.at.distance(at) < reach);
    }

    /// It throws crates too.
    pub(crate) fn strike(&mut self, at: Vec2, reach: f32) {
        self.fell(at, reach);
        self.blows.push((at, reach));
    }

    fn aim(&self, spatial: &Spatial) -> Option<Standing> {
        let distance = |it: &Standing| it.at.distance(self.hero_at);
        let is_ahead = |it: &&Standing| (it.at - self.hero_at).dot(self.hero.ahead) > 0.75 * distance(it);
        let mut ahead: Vec<&Standing> = self.foes.iter().filter(is_ahead).filter(|it| distance(it) < RANGE).collect();
        ahead.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        ahead.into_iter().find(|it| is_in_sight(spatial, self.hero_place, it.place)).copied()
    }
}

#[system]
pub(crate) fn muster(
    world: &SubWorld,
    foes: &mut Query<(Entity, &Foe, &Transform)>,
    heroes: &mut Query<(&Hero, &Transform)>,
    rounds: &mut Query<&Round>,
    #[resource] field: &mut Field,
    #[resource] spatial: &Spatial,
) {
    field.foes.clear();
    field.foes.extend(foes.iter(world).map(|(&entity, foe, it)| Standing {
        entity,
        number: foe.number,
        place: it.translation,
        at: flat(it),
        is_struck: false,
    }));
    field.foes.sort_unstable_by_key(|it| it.number);
    heroes.for_each(world, |(hero, it)| {
        (field.hero, field.hero_place, field.hero_at) = (*hero, it.translation, flat(it))
    });
    for round in rounds.iter(world) {
        (field.outcome, field.step) = (round.outcome, round.step);
        (field.beacon_place, field.beacon_at) = (round.beacon_place, vec2(round.beacon_place.x, round.beacon_place.z));
    }
    field.target = field.aim(spatial);
    field.blows.clear();
    (field.harm_to_hero, field.harm_to_beacon) = (0, 0);
}
