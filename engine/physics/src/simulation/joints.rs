//! Keeps one of rapier's joints for each `Joint`.

use std::f32::consts::PI;

use glam::{Affine3A, Quat, Vec3};
use rapier3d::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, Pose, RigidBodyBuilder, RigidBodyHandle,
    RopeJoint, SpringJoint,
};
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::Entity;
use scoria_engine::{Change, ChangeReader, Scene};

use super::bodies::{Bodies, BodyChanges};
use super::faults::Faults;
use crate::components::{Joint, JointKind, Motor};
use crate::place::{Across, Place, affine, pose};
use crate::space::Space;

/// So stiff a motor reaches its speed within a step, if it has the force.
const MOTOR_GAIN: f32 = 1e6;

struct Tie {
    known: Joint,
    handle: Option<ImpulseJointHandle>,
    /// Its anchor, and the entities of both bodies. It is made again when any of those is.
    ends: [Option<Entity>; 3],
    /// Says which of two came first.
    serial: u64,
}

pub(super) struct Joints {
    reader: ChangeReader<Joint>,
    ties: FxHashMap<Entity, Tie>,
    due: Vec<Entity>,
    /// Those whose anchors are not bodies, and so go without a word; and those that lack a body.
    loose: FxHashSet<Entity>,
    /// The body that stands for the world.
    ground: Option<RigidBodyHandle>,
    serial: u64,
}

impl Joints {
    pub(super) fn new(scene: &mut Scene) -> Self {
        let (ties, due, loose, ground, serial) = Default::default();
        Self { reader: scene.change_reader(), ties, due, loose, ground, serial }
    }

    pub(super) fn note(&mut self, scene: &Scene, changes: &BodyChanges) {
        self.due.extend(self.reader.read(scene.change_feed()).filter_map(|change| match change {
            Change::Moved(..) => None,
            Change::Changed(entity, joint) if self.ties.get(&entity).is_some_and(|it| it.known == *joint) => None,
            other => Some(other.entity()),
        }));
        let is_orphan = |entity: &&Entity| self.ties[*entity].ends[0].is_some_and(|it| !scene.world.contains(it));
        let mut stale: Vec<Entity> = self.loose.iter().filter(is_orphan).copied().collect();
        if !self.ties.is_empty() && changes.reshaped.len() + changes.teleported.len() > 0 {
            let changed: FxHashSet<Entity> = changes.reshaped.iter().chain(&changes.teleported).copied().collect();
            let is_stale =
                |tie: &Tie| tie.ends[1].is_none() || tie.ends.iter().flatten().any(|it| changed.contains(it));
            stale.extend(self.ties.iter().filter(|it| is_stale(it.1)).map(|it| *it.0));
        }
        stale.sort_unstable_by_key(|it| self.ties[it].serial);
        self.due.extend(stale);
    }

    pub(super) fn follow(&mut self, scene: &mut Scene, space: &mut Space, bodies: &Bodies, faults: &mut Faults) {
        for entity in std::mem::take(&mut self.due) {
            self.loose.remove(&entity);
            let old = self.ties.remove(&entity);
            old.as_ref().and_then(|it| it.handle).map(|it| space.rapier.remove_impulse_joint(it));
            space.is_disturbed = true;
            let Some(mut joint) = scene.get::<Joint>(entity).copied() else {
                faults.forget(entity, "Joint");
                continue;
            };
            joint.rest.take_if(|_| old.is_some_and(|it| it.known.anchor != joint.anchor));
            let body = bodies.around(scene, entity);
            let anchor = joint.anchor.or_else(|| body?.parent);
            let holder = anchor.and_then(|it| bodies.around(scene, it));
            let mut tie = Tie {
                known: joint,
                handle: None,
                ends: [anchor, body.map(|it| it.entity), holder.map(|it| it.entity)],
                serial: self.serial,
            };
            self.serial += 1;
            if anchor.is_none_or(|it| scene.world.contains(it)) {
                self.loose.extend((joint.anchor.is_some() && anchor != tie.ends[2]).then_some(entity));
                let made = faults.note(scene, (entity, "Joint"), make(&mut tie, entity, scene));
                if let (Some(data), Some(body)) = (made, body) {
                    let ground =
                        *self.ground.get_or_insert_with(|| space.rapier.insert_body(RigidBodyBuilder::fixed()));
                    let handles = [holder.map_or(ground, |it| it.handle), body.handle];
                    let is_calm = body.known.is_asleep
                        && space.rapier.bodies[body.handle].is_sleeping()
                        && joint.rest.is_some()
                        && joint.motor.is_none();
                    tie.handle = Some(space.rapier.impulse_joints.insert(handles[0], handles[1], data, !is_calm));
                    (tie.known != joint).then(|| scene.add_component(entity, tie.known));
                }
            }
            self.ties.insert(entity, tie);
        }
    }
}

/// It also settles the joint's rest.
fn make(tie: &mut Tie, entity: Entity, scene: &Scene) -> Result<GenericJoint, String> {
    let (joint, [anchor, body, holder]) = (&mut tie.known, tie.ends);
    joint.check()?;
    if body.is_none() || body == holder {
        return Err(
            if body.is_none() { "there is no RigidBody at or above it" } else { "its anchor is its own body" }.into()
        );
    }
    let world = |it: Option<Entity>| it.and_then(|it| scene.hierarchy().world_transform(it)).unwrap_or_default();
    let unscaled = |it: Option<Entity>| Place::new(&world(it)).map(|it| it.pose);
    let (body, holder, base) = (unscaled(body)?, unscaled(holder)?, unscaled(anchor)?);
    let in_body: Affine3A = affine(&body.inverse()) * world(Some(entity));
    let axis = in_body.transform_vector3(joint.axis).normalize_or(Vec3::X);
    let frame = pose(in_body.transform_point3(joint.pivot), Quat::from_rotation_arc(Vec3::X, axis));
    let now = base.inv_mul(&body);
    let rest = *joint.rest.get_or_insert((now.translation.across(), now.rotation.across().normalize()));
    let held = match joint.kind {
        JointKind::Rope { from, .. } | JointKind::Spring { from, .. } => {
            Pose::from_translation(holder.inverse() * world(anchor).transform_point3(from).across())
        }
        _ => holder.inv_mul(&base) * pose(rest.0, rest.1) * frame,
    };
    Ok(*freedom(joint).set_local_frame1(held).set_local_frame2(frame).set_contacts_enabled(joint.collides))
}

fn freedom(joint: &Joint) -> GenericJoint {
    let (locked, axis) = match joint.kind {
        JointKind::Fixed => return GenericJoint::new(JointAxesMask::LOCKED_FIXED_AXES),
        JointKind::Rope { length, .. } => return RopeJoint::new(length).into(),
        JointKind::Spring { length, stiffness, damping, .. } => {
            return SpringJoint::new(length, stiffness, damping).into();
        }
        JointKind::Hinge => (JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX),
        JointKind::Slider => (JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX),
        JointKind::Ball { .. } => (JointAxesMask::LOCKED_SPHERICAL_AXES, JointAxis::AngX),
    };
    let mut data = GenericJoint::new(locked);
    if let JointKind::Ball { swing } = joint.kind
        && swing < PI
    {
        data.set_limits(JointAxis::AngY, [-swing, swing]).set_limits(JointAxis::AngZ, [-swing, swing]);
    }
    let most = if axis == JointAxis::AngX { 2.0 * PI } else { f32::MAX };
    joint.limits.map(|limits| data.set_limits(axis, limits.map(|it| it.clamp(-most, most))));
    joint.motor.map(|motor| match motor {
        Motor::Speed { speed, force } => {
            data.set_motor_velocity(axis, speed, MOTOR_GAIN).set_motor_max_force(axis, force.min(f32::MAX))
        }
        Motor::Position { target, stiffness, damping } => {
            data.set_motor_position(axis, target, stiffness, damping).set_motor_model(axis, MotorModel::ForceBased)
        }
    });
    data
}
