//! The foes, who find their way through the gates.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::{self, Art};
use crate::field::{Field, RANGE};
use crate::hero::Hero;
use crate::level::BEACON;
use crate::round::Outcome;
use crate::sounds::{self, Sounds};
use crate::{FOES, bolt, face, flat, is_in_sight, raised};

/// Within this they leave the beacon for the hero.
const SCENT: f32 = 9.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Foe {
    pub(crate) number: u32,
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

pub(crate) fn spawn(commands: &mut CommandBuffer, art: &Art, root: Entity, number: u32, at: Vec3) {
    let (foe, variety) = (Foe { number, rest: 0 }, (number % 7) as f32 / 7.0);
    let (clip, scale, speed) = match foe.kind() {
        Kind::Shambler => ("Walk", 0.95 + 0.2 * variety, 1.3),
        Kind::Runner => ("Run", 0.8, 2.8),
        Kind::Caster => ("Walk", 1.45, 1.4),
    };
    let animator = art::on_the_spot(Play::clip(clip).with_speed(0.85 + 0.25 * variety));
    let place = Transform::from_translation(at).with_scale(Vec3::splat(scale));
    // They face what they strike, so the rules turn them.
    let agent = NavAgent::new(speed).with(|it| (it.radius, it.turning_speed) = (0.4, 0.0));
    let body = Collider::capsule(0.3, 1.0).at(Vec3::Y * 0.8);
    let entity = commands.push((
        Parent(root),
        place,
        foe,
        art.foe.clone(),
        animator,
        agent,
        body,
        RigidBody::kinematic(),
        FOES,
        Interpolated::default(),
    ));
    commands.push((Parent(entity), Socket::new("Head"), Transform::at(0.0, 0.035, 0.1), art.eyes.clone()));
}

#[system(for_each)]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
pub(crate) fn act(
    foe: &mut Foe,
    agent: &mut NavAgent,
    transform: &mut Transform,
    animator: &mut Animator,
    parent: &Parent,
    commands: &mut CommandBuffer,
    #[resource] field: &mut Field,
    #[resource] spatial: &Spatial,
    #[resource] art: &Art,
) {
    let (at, kind) = (flat(transform), foe.kind());
    let hunts = at.distance(field.hero_at) < if kind == Kind::Caster { RANGE } else { SCENT }
        && is_in_sight(spatial, transform.translation, field.hero_place);
    let (reach, rest) = match kind {
        Kind::Shambler => (1.1, 70),
        Kind::Runner => (1.0, 50),
        Kind::Caster => (if hunts { 17.0 } else { 1.1 }, 150),
    };
    let (prey, girth) = if hunts { (field.hero_at, 0.0) } else { (field.beacon_at, BEACON) };
    let is_there = at.distance(prey) < reach + girth;
    // Each makes for a place of its own at the beacon's foot.
    let foot = field.beacon_place + raised(Vec2::from_angle(foe.number as f32 * 2.4), 0.0) * (BEACON + 0.6);
    agent.destination = (!is_there).then_some(if hunts { field.hero_place } else { foot });
    let velocity = vec2(agent.velocity().x, agent.velocity().z);
    face(transform, if is_there || velocity.length() < 0.3 { prey - at } else { velocity });

    foe.rest = foe.rest.saturating_sub(1);
    if is_there && foe.rest == 0 && field.outcome.is_none() {
        foe.rest = rest;
        animator.layer("blow").mask(&["Spine"], &[]).restart("Wave", 0.1);
        match (kind, hunts) {
            (Kind::Caster, true) => {
                bolt::cast(commands, art, parent.0, [transform.translation, field.hero_place], true)
            }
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
    #[resource] sounds: &Sounds,
) {
    heroes.for_each_mut(world, |it| it.suffer(if field.outcome.is_none() { field.harm_to_hero } else { 0 }));
    let mut target = field.target.map(|it| it.entity);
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
        let nearest = field.foes.iter().map(|it| it.at.distance(field.beacon_at)).fold(f32::INFINITY, f32::min);
        field.fell(field.beacon_at, nearest + 0.1);
    }
    for foe in field.foes.iter().filter(|it| it.is_struck) {
        commands.remove(foe.entity);
        art.scatter_sparks(commands, foe.at, vec3(1.0, 0.3, 0.06));
        sounds::play(commands, &sounds.fall, foe.place);
    }
}
