//! Ragdolls. The limbs are bodies under the model's entity, so a save holds them as it does any others.

mod limbs;

use glam::{Affine3A, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Animator, Bone, Displacement, Interpolated, Layers, Pose, Scene, Transform, UpdatePhase};
use serde::{Deserialize, Serialize};

use crate::character::CharacterController;
use crate::components::RigidBody;
use crate::place::rotation;
use crate::simulation::Simulation;

/// Makes the humanoid `Model` on or under its entity go limp, from the pose and the motion that it has. A
/// [`CharacterController`](crate::CharacterController) rests meanwhile.
///
/// Remove it to give the model back to its animator. The entity is then moved to where the body lay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias = "PhysicalBone3D")]
pub struct Ragdoll {
    /// Of the whole body, in kilograms.
    pub mass: f32,
    /// The seconds in which physics takes over from what is playing. 0.15 by default.
    pub blend: f32,
    /// Newton seconds that strike its trunk as it goes limp.
    pub impulse: Vec3,
    /// The seconds since it did.
    age: f32,
    /// The joints at that time, which those without a limb keep to.
    held: Vec<Transform>,
    limbs: Vec<(Bone, Entity)>,
}

/// Marks a limb, which goes when its ragdoll does.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Limb {
    ragdoll: Entity,
    /// Of the hips: whether the animator is to apply its root motion again afterwards.
    resumes_root_motion: Option<bool>,
}

/// Of each ragdoll that is new, where its joints were in the world a frame ago. None if it cannot be made.
#[derive(Default)]
struct Newcomers(FxHashMap<Entity, Option<Vec<Affine3A>>>);

/// The characters that rest.
#[derive(Default)]
struct Resting(FxHashSet<Entity>);

impl Default for Ragdoll {
    fn default() -> Self {
        Self::new(70.0)
    }
}

impl Ragdoll {
    /// Of so many kilograms.
    pub fn new(mass: f32) -> Self {
        Self { mass, blend: 0.15, impulse: Vec3::ZERO, age: 0.0, held: Vec::new(), limbs: Vec::new() }
    }

    /// With this impulse.
    pub fn with_impulse(self, impulse: Vec3) -> Self {
        Self { impulse, ..self }
    }

    /// The entity with the [`RigidBody`] of a bone, from two frames after it was added. The hips, the chest or else the
    /// spine, the head, and both halves of each arm and leg have one.
    pub fn limb(&self, bone: Bone) -> Option<Entity> {
        self.limbs.iter().find(|it| it.0 == bone).map(|it| it.1)
    }
}

scoria_engine::impl_with!(Ragdoll);
scoria_engine::impl_bundle!(Ragdoll);

pub(crate) fn add(scene: &mut Scene) {
    scene.registry().add::<Ragdoll>("scoria.Ragdoll").describe("mass", 1e-3..=f64::INFINITY, "kg").describe(
        "blend",
        0.0..=f64::INFINITY,
        "s",
    );
    scene.registry().add::<Limb>("scoria.RagdollLimb").unlisted().transient::<Displacement>();
    scene.add_state(Newcomers::default());
    scene.add_state(Resting::default());
    scene.add_update_step(UpdatePhase::FrameEnd, |scene| {
        if scene.may_have::<Ragdoll>() {
            drop_limbs(scene);
            let all: Vec<Entity> = <(Entity, &Ragdoll)>::query().iter(&scene.world).map(|it| *it.0).collect();
            (!all.is_empty()).then(|| scene.animate());
            scene.with_state(|new: &mut Newcomers, scene| {
                new.0.retain(|&it, _| scene.get::<Ragdoll>(it).is_some_and(|it| it.limbs.is_empty()));
                all.iter().for_each(|&it| _ = follow(it, scene, new));
            });
            rest_characters(&all, scene);
        }
    });
}

/// Of the solver, for a body. With the usual count, an arm that lies under the trunk trembles and never sleeps.
pub(crate) fn more_iterations(scene: &Scene, body: Entity) -> usize {
    if scene.get::<Limb>(body).is_some() { 8 } else { 0 }
}

/// The entity with the pose.
fn model_of(entity: Entity, scene: &Scene) -> Option<Entity> {
    std::iter::once(entity).chain(scene.hierarchy().descendants(entity)).find(|&it| scene.get::<Pose>(it).is_some())
}

fn follow(entity: Entity, scene: &mut Scene, new: &mut Newcomers) -> Option<()> {
    let time = *scene.time();
    let model = model_of(entity, scene);
    if !scene.get::<Ragdoll>(entity)?.limbs.is_empty() {
        let ragdoll = scene.get_mut::<Ragdoll>(entity)?;
        ragdoll.age = (ragdoll.age + if time.paused { 0.0 } else { time.delta }).min(ragdoll.blend.max(0.0) + 1.0);
        displace(entity, scene);
        return write_pose(entity, model?, scene);
    }
    let outcome = match (model, new.0.get(&entity)) {
        (_, Some(None)) => return None,
        (None, _) if !scene.unplaced().is_empty() => return None,
        (None, _) => Err("there is no Model with a skeleton on or under it".into()),
        (Some(model), None) => {
            new.0.insert(entity, Some(limbs::in_world(scene, model)?));
            return None;
        }
        (Some(_), Some(_)) if time.paused || time.delta <= 0.0 => return None,
        (Some(model), Some(Some(before))) => limbs::spawn(scene, [entity, model], before, time.delta),
    };
    if let Err(why) = outcome {
        scene.report_error(entity, &format!("its Ragdoll is left out: {why}"));
        new.0.insert(entity, None);
    }
    Some(())
}

/// The character that a ragdoll is part of, or else its own entity.
fn whole(entity: Entity, scene: &Scene) -> Entity {
    let mut lineage = std::iter::once(entity).chain(scene.hierarchy().ancestors(entity));
    lineage.find(|&it| scene.get::<CharacterController>(it).is_some()).unwrap_or(entity)
}

/// Tells cameras where the hips are. Their height counts only when they have left that of a body on the ground.
fn displace(entity: Entity, scene: &mut Scene) -> Option<bool> {
    let (whole, hips) = (whole(entity, scene), scene.get::<Ragdoll>(entity)?.limb(Bone::Hips)?);
    let way = Vec3::from(
        scene.hierarchy().world_transform(hips)?.translation - scene.hierarchy().world_transform(whole)?.translation,
    );
    Some(scene.add_component(whole, Displacement(way.with_y(way.y - way.y.clamp(0.0, 2.0)))))
}

fn write_pose(entity: Entity, model: Entity, scene: &mut Scene) -> Option<()> {
    let (ragdoll, pose) = (scene.get::<Ragdoll>(entity)?, scene.get::<Pose>(model)?);
    let share = if ragdoll.age < ragdoll.blend { ragdoll.age / ragdoll.blend } else { 1.0 };
    let share = share * share * (3.0 - 2.0 * share);
    let placed = |&(bone, limb): &(Bone, Entity)| Some((pose.row_of(bone)?, bone, *scene.get::<Transform>(limb)?));
    let limbs: Vec<(usize, Bone, Transform)> = ragdoll.limbs.iter().filter_map(placed).collect();
    let (mut globals, mut changed) = (Vec::<Affine3A>::new(), Vec::new());
    for (row, (parent, playing, _)) in pose.rows().enumerate() {
        let (above, mut limp) =
            (parent.map_or(Affine3A::IDENTITY, |it| globals[it]), *ragdoll.held.get(row).unwrap_or(&playing));
        if let Some((_, bone, limb)) = limbs.iter().find(|it| it.0 == row) {
            limp.rotation = (rotation(&above).inverse() * limb.rotation).normalize();
            limp.translation =
                if *bone == Bone::Hips { above.inverse().transform_point3(limb.translation) } else { limp.translation };
        }
        globals.push(above * limp.to_affine());
        if share < 1.0 {
            limp.translation = playing.translation.lerp(limp.translation, share);
            limp.rotation = playing.rotation.slerp(limp.rotation, share);
        }
        changed.extend((limp != playing).then_some((row, limp)));
    }
    if !changed.is_empty() {
        let pose = scene.get_mut::<Pose>(model)?;
        changed.iter().for_each(|(row, limp)| pose.write(*row, limp));
    }
    Some(())
}

/// Despawns those whose ragdoll was removed, and moves its entity to where the hips lay.
fn drop_limbs(scene: &mut Scene) {
    let is_kept = |(limb, of): &(&Entity, &Limb)| {
        scene.get::<Ragdoll>(of.ragdoll).is_some_and(|it| it.limbs.iter().any(|it| it.1 == **limb))
    };
    let dropped: Vec<(Entity, Limb)> =
        <(Entity, &Limb)>::query().iter(&scene.world).filter(|it| !is_kept(it)).map(|it| (*it.0, *it.1)).collect();
    for (limb, Limb { ragdoll, resumes_root_motion }) in dropped {
        let (hierarchy, ragdoll) = (scene.hierarchy(), whole(ragdoll, scene));
        let (model, hips) = (hierarchy.ancestors(limb).next(), hierarchy.world_transform(limb));
        let above =
            hierarchy.ancestors(ragdoll).next().and_then(|it| hierarchy.world_transform(it)).unwrap_or_default();
        scene.despawn(limb);
        let (Some(resumes), Some(hips)) = (resumes_root_motion, hips.map(|it| Vec3::from(it.translation))) else {
            continue;
        };
        model.and_then(|it| scene.get_mut::<Animator>(it)).into_iter().for_each(|it| it.apply_root_motion(resumes));
        scene.remove_component::<Displacement>(ragdoll);
        let below = scene.spatial().ray(hips, Vec3::NEG_Y, 1.0, Layers::ALL.without(ragdoll).colliders());
        let foot = above.inverse().transform_point3(below.map_or(hips, |it| it.point));
        scene.get_mut::<Transform>(ragdoll).into_iter().for_each(|it| it.translation = foot);
        scene.get_mut::<Interpolated>(ragdoll).into_iter().for_each(Interpolated::cut);
    }
}

/// Takes the capsules of those with limbs out of the simulation, and puts the others back.
fn rest_characters(ragdolls: &[Entity], scene: &mut Scene) {
    let limp = ragdolls.iter().filter(|&&it| scene.get::<Ragdoll>(it).is_some_and(|it| !it.limbs.is_empty()));
    let now: FxHashSet<Entity> = limp.flat_map(|&it| scene.hierarchy().ancestors(it).chain([it])).collect();
    let before = scene.with_state(|resting: &mut Resting, _| std::mem::replace(&mut resting.0, now.clone()));
    scene.with_state(|simulation: &mut Simulation, scene| {
        for &entity in before.union(&now) {
            let stands_in = |is_character: bool| {
                is_character || (ragdolls.contains(&entity) && scene.get::<RigidBody>(entity).is_some())
            };
            if let Some(body) = simulation.bodies.get_mut(entity) {
                body.is_limp = now.contains(&entity) && stands_in(body.is_character);
                body.enable(&mut simulation.space.write());
            }
        }
    });
}
