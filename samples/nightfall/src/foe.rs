//! The foes, and what they and the hero do to each other in one step.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::{self, Art};
use crate::hero::Hero;
use crate::island::BEACON;
use crate::round::{Outcome, Round};
use crate::{bolt, flat, standing_at, walk};

/// The hero aims no further.
pub(crate) const RANGE: f32 = 24.0;
/// Within this they leave the beacon for the hero.
const SCENT: f32 = 9.0;
const ELBOW_ROOM: f32 = 1.25;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Foe {
    number: u32,
    /// Steps until it can strike again.
    rest: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Shambler,
    Runner,
    Caster,
}

impl Foe {
    fn kind(self) -> Kind {
        match self.number % 16 {
            0 => Kind::Caster,
            5 | 11 => Kind::Runner,
            _ => Kind::Shambler,
        }
    }
}

/// A foe at the start of the step.
pub(crate) struct Standing {
    entity: Entity,
    number: u32,
    pub(crate) at: Vec2,
    pub(crate) is_struck: bool,
}

/// Where all stood at the start of the step, and what has befallen them since.
#[derive(Default)]
pub(crate) struct Field {
    /// By their numbers.
    pub(crate) foes: Vec<Standing>,
    pub(crate) hero: Hero,
    pub(crate) hero_at: Vec2,
    pub(crate) outcome: Option<Outcome>,
    pub(crate) step: u32,
    pub(crate) harm_to_hero: u32,
    pub(crate) harm_to_beacon: u32,
}

impl Field {
    /// The nearest foe before the camera.
    pub(crate) fn target(&self) -> Option<&Standing> {
        let offset = |it: &Standing| it.at - self.hero_at;
        let ahead = self.foes.iter().filter(|it| (0.0..RANGE).contains(&offset(it).length()));
        let ahead = ahead.filter(|it| offset(it).dot(self.hero.ahead) > 0.75 * offset(it).length());
        ahead.min_by(|a, b| offset(a).length().total_cmp(&offset(b).length()))
    }

    pub(crate) fn strike(&mut self, at: Vec2, reach: f32) {
        self.foes.iter_mut().for_each(|it| it.is_struck |= it.at.distance(at) < reach);
    }
}

pub(crate) fn spawn(commands: &mut CommandBuffer, art: &Art, root: Entity, number: u32, at: Vec2) {
    let (foe, variety) = (Foe { number, rest: 0 }, (number % 7) as f32 / 7.0);
    let (clip, scale) = match foe.kind() {
        Kind::Shambler => ("Walk", 0.95 + 0.2 * variety),
        Kind::Runner => ("Run", 0.8),
        Kind::Caster => ("Walk", 1.45),
    };
    let animator = art::on_the_spot(Play::clip(clip).with_speed(0.8 + 0.25 * variety));
    let place = standing_at(at).with_scale(Vec3::splat(scale));
    let entity = commands.push((
        Parent(root),
        place,
        foe,
        art.foe.clone(),
        animator,
        Interpolated::default(),
        Grounded::default(),
    ));
    commands.push((Parent(entity), Socket::new("Head"), Transform::at(0.0, 0.035, 0.1), art.eyes.clone()));
}

#[system]
pub(crate) fn muster(
    world: &SubWorld,
    foes: &mut Query<(Entity, &Foe, &Transform)>,
    heroes: &mut Query<(&Hero, &Transform)>,
    rounds: &mut Query<&Round>,
    #[resource] field: &mut Field,
) {
    field.foes.clear();
    field.foes.extend(foes.iter(world).map(|(&entity, foe, it)| Standing {
        entity,
        number: foe.number,
        at: flat(it),
        is_struck: false,
    }));
    field.foes.sort_unstable_by_key(|it| it.number);
    heroes.for_each(world, |(hero, it)| (field.hero, field.hero_at) = (*hero, flat(it)));
    rounds.for_each(world, |it| (field.outcome, field.step) = (it.outcome, it.step));
    (field.harm_to_hero, field.harm_to_beacon) = (0, 0);
}

#[system(for_each)]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
pub(crate) fn act(
    foe: &mut Foe,
    transform: &mut Transform,
    animator: &mut Animator,
    parent: &Parent,
    commands: &mut CommandBuffer,
    #[resource] field: &mut Field,
    #[resource] art: &Art,
    #[resource] time: &Time,
) {
    let (at, kind) = (flat(transform), foe.kind());
    let hunts = at.distance(field.hero_at) < if kind == Kind::Caster { RANGE } else { SCENT };
    let (goal, girth) = if hunts { (field.hero_at, 0.0) } else { (Vec2::ZERO, BEACON) };
    let (speed, reach, rest) = match kind {
        Kind::Shambler => (1.15, 1.1, 70),
        Kind::Runner => (2.6, 1.0, 50),
        Kind::Caster => (1.3, if hunts { 17.0 } else { 1.1 }, 150),
    };
    let (way, is_there) = ((goal - at).normalize_or_zero(), at.distance(goal) < reach + girth);
    let near = field.foes.iter().filter(|it| it.at.distance_squared(at) < ELBOW_ROOM * ELBOW_ROOM);
    let shove: Vec2 = near.map(|it| (at - it.at).normalize_or_zero() * (ELBOW_ROOM - at.distance(it.at))).sum();
    let velocity = way * if is_there { 0.0 } else { speed } + 2.5 * shove;
    walk(transform, (at + velocity * time.delta).clamp_length_min(BEACON + 0.3), way);

    foe.rest = foe.rest.saturating_sub(1);
    if is_there && foe.rest == 0 && field.outcome.is_none() {
        foe.rest = rest;
        animator.layer("blow").mask(&["Spine"], &[]).restart("Wave", 0.1);
        match (kind, hunts) {
            (Kind::Caster, true) => bolt::spawn(commands, art, parent.0, at + way, way, true),
            (_, true) => field.harm_to_hero += 3,
            (_, false) => field.harm_to_beacon += 1,
        }
    } else if foe.rest == rest / 2 {
        animator.layer("blow").stop(0.2);
    }
}

/// Carries out what has befallen them, and outlines the hero's target.
#[system]
pub(crate) fn settle(
    world: &mut SubWorld,
    heroes: &mut Query<&mut Hero>,
    outlined: &mut Query<(Entity, &Foe, &Outline)>,
    commands: &mut CommandBuffer,
    #[resource] field: &mut Field,
    #[resource] art: &Art,
) {
    heroes.for_each_mut(world, |it| it.suffer(if field.outcome.is_none() { field.harm_to_hero } else { 0 }));
    let mut target = field.target().map(|it| it.entity);
    for (&entity, ..) in outlined.iter(world) {
        if target.take_if(|it| *it == entity).is_none() {
            commands.remove_component::<Outline>(entity);
        }
    }
    target
        .into_iter()
        .for_each(|it| commands.add_component(it, Outline::new([1.0, 0.75, 0.1], 2.0).with(|it| it.hidden = 0.5)));
    if field.outcome == Some(Outcome::Won) {
        // The beacon's light spreads.
        let nearest = field.foes.iter().map(|it| it.at.length()).fold(f32::INFINITY, f32::min);
        field.strike(Vec2::ZERO, nearest + 0.1);
    }
    for foe in field.foes.iter().filter(|it| it.is_struck) {
        commands.remove(foe.entity);
        art.scatter_sparks(commands, foe.at, vec3(1.0, 0.3, 0.06));
    }
}
