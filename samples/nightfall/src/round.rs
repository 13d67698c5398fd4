//! One attempt, from its start to its end. All that is saved lies under its entity.

use std::path::Path;

use fastrand::Rng;
use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::art::{Art, Fleeting};
use crate::daylight::SUNSET;
use crate::field::Field;
use crate::hero::{self, Hero};
use crate::level::{self, Marker};
use crate::sounds::Sounds;
use crate::{crates, foe};

pub(crate) const STEPS_A_SECOND: u32 = 60;
pub(crate) const LAST_STEP: u32 = 300 * STEPS_A_SECOND;
pub(crate) const FULL_BEACON: u32 = 600;
const MOST_FOES: usize = 400;

/// How a round has ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    /// The beacon has lasted.
    Won,
    /// It is out, or the hero has fallen.
    Lost,
}

/// How a round stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// Sixty to a second.
    pub step: u32,
    /// What is left of it.
    pub beacon: u32,
    /// Foes that have come.
    pub spawned: u32,
    /// Foes that have fallen.
    pub slain: u32,
    /// None while it goes on.
    pub outcome: Option<Outcome>,
    next_pack: u32,
    pub(crate) beacon_place: Vec3,
}

impl Round {
    pub(crate) fn share(&self) -> f32 {
        self.step as f32 / LAST_STEP as f32
    }
}

/// In place of any other.
pub(crate) fn start(scene: &mut Scene) -> crate::Result {
    scene.refresh();
    let [beacons, starts, stacks] =
        [Marker::Beacon, Marker::Hero, Marker::Crates].map(|it| level::places(&scene.world, scene.hierarchy(), it));
    let (&beacon_place, &hero_place) =
        beacons.first().zip(starts.first()).ok_or("the level needs a Marker for the beacon, and one for the hero")?;
    clear(scene, &[]);
    let round = Round { step: 0, beacon: FULL_BEACON, spawned: 0, slain: 0, outcome: None, next_pack: 0, beacon_place };
    let music = scene.resources.get::<Sounds>().expect("they were made first").music();
    let root = scene.spawn((round, music));
    hero::spawn(scene, root, hero_place);
    stacks.into_iter().for_each(|it| crates::stack(scene, root, it));
    Ok(())
}

pub(crate) fn save(scene: &mut Scene, path: &Path) -> crate::Result {
    let root = Entity::query().filter(component::<Round>()).iter(&scene.world).next().copied();
    Ok(scene.save_subtree(root.ok_or("no round has begun")?, path)?)
}

/// If it fails, the round goes on.
pub(crate) fn load(scene: &mut Scene, path: &Path) -> crate::Result {
    let file = scene.assets().scene(path);
    let loaded = scene.spawn_scene(&file, None)?;
    if !(loaded.iter().any(|&it| scene.get::<Round>(it).is_some())
        && loaded.iter().any(|&it| scene.get::<Hero>(it).is_some()))
    {
        loaded.into_iter().for_each(|it| _ = scene.despawn(it));
        return Err(format!("{} is no saved round", path.display()).into());
    }
    clear(scene, &loaded);
    Ok(())
}

fn clear(scene: &mut Scene, kept: &[Entity]) {
    let mut all = Entity::query().filter(component::<Round>() | component::<Fleeting>());
    let old: Vec<Entity> = all.iter(&scene.world).copied().filter(|it| !kept.contains(it)).collect();
    old.into_iter().for_each(|it| _ = scene.despawn(it));
    // What lay under those goes too.
    scene.update();
}

/// Foes come out of the woods in packs, ever larger and sooner, and by night from two sides.
#[system(for_each)]
#[read_component(Marker)]
#[expect(clippy::too_many_arguments, reason = "a system names all that it uses")]
pub(crate) fn advance(
    root: &Entity,
    round: &mut Round,
    world: &SubWorld,
    commands: &mut CommandBuffer,
    #[resource] field: &Field,
    #[resource] hierarchy: &Hierarchy,
    #[resource] navigation: &Navigation,
    #[resource] art: &Art,
) {
    if round.outcome.is_some() {
        return;
    }
    round.step += 1;
    round.slain += field.foes.iter().filter(|it| it.is_struck).count() as u32;
    round.beacon = round.beacon.saturating_sub(field.harm_to_beacon);
    if round.beacon == 0 || field.hero.health == 0 {
        round.outcome = Some(Outcome::Lost);
    } else if round.step == LAST_STEP {
        round.outcome = Some(Outcome::Won);
    } else if round.step >= round.next_pack && field.foes.len() < MOST_FOES {
        let mut rng = Rng::with_seed(round.step.into());
        let mut lairs = level::places(world, hierarchy, Marker::Lair);
        let Some(mesh) = navigation.mesh() else { return };
        rng.shuffle(&mut lairs);
        lairs.truncate(if round.share() < SUNSET { 1 } else { 2 });
        for &lair in lairs.iter().cycle().take((16 + 36 * round.step / LAST_STEP) as usize) {
            if let Some(at) = mesh.nearest(lair + vec3(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 14.0, 8.0) {
                foe::spawn(commands, art, *root, round.spawned, at);
                round.spawned += 1;
            }
        }
        round.next_pack = round.step + 7 * STEPS_A_SECOND - round.step / 110;
    }
}
