//! The hero, who runs, whirls a sword and casts bolts; and the camera's place behind them.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::{self, Art};
use crate::field::Field;
use crate::intent::Intent;
use crate::level::RADIUS;
use crate::sounds::{self, Sounds};
use crate::{HEROES, bolt, face, flat, raised};

pub(crate) const FULL_HEALTH: u32 = 100;
pub(crate) const REACH: f32 = 2.8;
/// In metres a second.
const SPEED: f32 = 5.5;
/// In steps, like the next two.
const SPIN: u32 = 24;
const BETWEEN_SPINS: u32 = 50;
const BETWEEN_BOLTS: u32 = 32;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Hero {
    pub(crate) health: u32,
    /// The way that the camera looks.
    pub(crate) ahead: Vec2,
    /// Steps since each.
    since_spin: u32,
    since_bolt: u32,
    since_hurt: u32,
    speed: f32,
    has_fallen: bool,
    sword: Option<Entity>,
}

/// What the camera follows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Tripod;

pub(crate) fn spawn(scene: &mut Scene, root: Entity, at: Vec3) {
    let (model, (blade, arc)) =
        scene.resources.get::<Art>().map(|it| (it.hero.clone(), it.sword.clone())).expect("it was made first");
    let animator = art::on_the_spot(Play::blend_1d("speed", [(0.0, "Idle"), (1.4, "Walk"), (4.2, "Run")]));
    let hero = scene.spawn((
        Parent(root),
        Transform::from_translation(at),
        model,
        animator,
        Interpolated::default(),
        CharacterController::new(0.35, 1.8)
            .with(|it| (it.takes_root_motion, it.collides_with) = (false, Layers::DEFAULT)),
        HEROES,
    ));
    let sword = Some(scene.spawn((Parent(hero), Socket::new("RightHand"), Transform::at(0.0, -0.7, 0.0), blade, arc)));
    let lantern = Light::point(3.5).with_color([0.55, 0.75, 1.0]).with_range(10.0);
    scene.spawn((Parent(hero), Transform::at(0.0, 3.2, 0.0), lantern));
    scene.add_component(
        hero,
        Hero { health: FULL_HEALTH, ahead: Vec2::NEG_Y, since_spin: BETWEEN_SPINS, sword, ..Hero::default() },
    );
}

#[system(for_each)]
#[write_component(Trail)]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
pub(crate) fn act(
    entity: &Entity,
    hero: &mut Hero,
    body: &mut CharacterController,
    transform: &mut Transform,
    animator: &mut Animator,
    parent: &Parent,
    world: &mut SubWorld,
    commands: &mut CommandBuffer,
    #[resource] intent: &Intent,
    #[resource] field: &mut Field,
    #[resource] art: &Art,
    #[resource] sounds: &Sounds,
) {
    hero.ahead = (hero.ahead + hero.ahead.perp() * intent.turn()).normalize();
    let way = hero.ahead * intent.walk().y + hero.ahead.perp() * intent.walk().x;
    let (place, at) = (transform.translation, flat(transform));
    // The standing stones are as far as the hero goes.
    let outwards = (at - field.beacon_at).normalize_or_zero() * f32::from(at.distance(field.beacon_at) > RADIUS);
    body.velocity = raised(way - outwards * way.dot(outwards).max(0.0), 0.0) * SPEED;
    let aim = field.target.map_or(place + raised(hero.ahead, 0.0), |it| it.place);
    face(transform, if way == Vec2::ZERO && intent.casts { vec2(aim.x, aim.z) - at } else { way });
    if hero.health == 0 && !std::mem::replace(&mut hero.has_fallen, true) {
        commands.add_component(*entity, Ragdoll::new(80.0));
    }
    hero.speed += (body.moved().with_y(0.0).length() - hero.speed) * 0.2;
    animator.set("speed", hero.speed).expect("the blend space has it");

    (hero.since_spin, hero.since_bolt, hero.since_hurt) =
        (hero.since_spin + 1, hero.since_bolt + 1, hero.since_hurt + 1);
    if intent.spins && hero.since_spin >= BETWEEN_SPINS {
        hero.since_spin = 0;
        sounds::play(commands, &sounds.whirl, place);
        animator.layer("sword").restart(Play::clip("Spin").with_repeat(Repeat::Once), 0.04);
    } else if hero.since_spin == SPIN {
        animator.layer("sword").stop(0.15);
    }
    if (SPIN / 4..SPIN).contains(&hero.since_spin) {
        field.strike(at, REACH);
    }
    if let Some(Ok(arc)) = hero.sword.map(|it| <&mut Trail>::query().get_mut(world, it)) {
        arc.paused = hero.since_spin >= SPIN;
    }
    if intent.casts && hero.since_bolt >= BETWEEN_BOLTS {
        hero.since_bolt = 0;
        bolt::cast(commands, art, parent.0, [place, aim], false);
    }
}

impl Hero {
    /// One who is left in peace heals.
    pub(crate) fn suffer(&mut self, harm: u32) {
        self.since_hurt *= u32::from(harm == 0);
        let healing = u32::from(self.health > 0 && self.since_hurt > 60 && self.since_hurt.is_multiple_of(8));
        self.health = (self.health + healing).saturating_sub(harm).min(FULL_HEALTH);
    }
}

#[system]
pub(crate) fn carry_camera(
    world: &mut SubWorld,
    heroes: &mut Query<(&Hero, &Transform)>,
    tripods: &mut Query<(&Tripod, &mut Transform)>,
    shakes: &mut Query<&mut Shake>,
    #[resource] field: &Field,
) {
    let Some((ahead, at)) = heroes.iter(world).map(|it| (it.0.ahead, it.1.translation)).next() else { return };
    tripods.for_each_mut(world, |(_, it)| *it = Transform::from_translation(at).looking_at(at + raised(ahead, 0.0)));
    shakes.for_each_mut(world, |it| it.trauma = (it.trauma + 0.08 * field.harm_to_hero as f32).min(0.7));
}
