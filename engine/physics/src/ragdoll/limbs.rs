//! Fits bodies and joints to a humanoid skeleton. All is in the model's space.

use glam::{Affine3A, Quat, Vec3};
use scoria_engine::legion::Entity;
use scoria_engine::{Animator, Bone, Name, Parent, Pose, Scene, Side, Transform};

use super::{Limb, Ragdoll};
use crate::components::{Collider, ColliderShape, Joint, JointKind, Motor, RigidBody};
use crate::place::rotation;

/// The most metres a second that a limb takes from the animation. More than that is a cut.
const FASTEST: f32 = 30.0;
/// The newton metres of friction in a joint, for each kilogram of the body. Without it, limbs roll on and on.
const STIFFNESS: f32 = 0.01;

enum Socket {
    /// Radians of swing and of twist.
    Ball(f32, f32),
    /// It bends toward the front, or with -1 the back.
    Hinge(f32),
}

struct Part {
    bone: Bone,
    /// The place of the part that it hangs from.
    parent: Option<(usize, Socket)>,
    /// Where it ends, at rest.
    end: Vec3,
    radius: f32,
    /// Its share of the mass, after Winter's "Biomechanics and Motor Control of Human Movement".
    share: f32,
}

/// Each joint as it stands, and at rest.
fn globals(pose: &Pose) -> [Vec<Affine3A>; 2] {
    let mut all = [Vec::new(), Vec::new()];
    for (parent, now, rest) in pose.rows() {
        for (globals, local) in all.iter_mut().zip([now, rest]) {
            globals.push(parent.map_or(Affine3A::IDENTITY, |it| globals[it]) * local.to_affine());
        }
    }
    all
}

pub(super) fn in_world(scene: &Scene, model: Entity) -> Option<Vec<Affine3A>> {
    let placed = scene.hierarchy().world_transform(model)?;
    Some(globals(scene.get::<Pose>(model)?)[0].iter().map(|it| placed * *it).collect())
}

/// The parts, and the direction that the body faces.
fn parts(pose: &Pose, rest: &[Affine3A]) -> Result<(Vec<Part>, Vec3), String> {
    let at = |bone: Bone| {
        pose.row_of(bone)
            .map(|it| Vec3::from(rest[it].translation))
            .ok_or(format!("its model is no humanoid: it has no {bone}"))
    };
    let (hips, head) = (at(Bone::Hips)?, at(Bone::Head)?);
    let chest = if at(Bone::Chest).is_ok() { Bone::Chest } else { Bone::Spine };
    let (legs, up) =
        ([at(Bone::UpperLeg(Side::Left))?, at(Bone::UpperLeg(Side::Right))?], (head - hips).normalize_or(Vec3::Y));
    // The sizes go by the height of the head over the ankles, which is 1.5 m in an adult.
    let unit = head.distance(at(Bone::Foot(Side::Left))?) / 1.5;
    let neck = at(Bone::Neck).unwrap_or(head - up * 0.08 * unit);
    let mut all = vec![
        Part { bone: Bone::Hips, parent: None, end: at(chest)?, radius: 0.125 * unit, share: 0.25 },
        Part { bone: chest, parent: Some((0, Socket::Ball(0.45, 0.4))), end: neck, radius: 0.125 * unit, share: 0.25 },
        Part {
            bone: Bone::Head,
            parent: Some((1, Socket::Ball(0.6, 0.8))),
            end: head + up * 0.2 * unit,
            radius: 0.1 * unit,
            share: 0.08,
        },
    ];
    for side in [Side::Left, Side::Right] {
        let (elbow, hand, knee, foot) =
            (at(Bone::LowerArm(side))?, at(Bone::Hand(side))?, at(Bone::LowerLeg(side))?, at(Bone::Foot(side))?);
        let (first, beyond) =
            (all.len(), |from: Vec3, to: Vec3, by: f32| to + (to - from).normalize_or_zero() * by * unit);
        all.extend([
            Part {
                bone: Bone::UpperArm(side),
                parent: Some((1, Socket::Ball(1.2, 0.8))),
                end: elbow,
                radius: 0.05 * unit,
                share: 0.03,
            },
            Part {
                bone: Bone::LowerArm(side),
                parent: Some((first, Socket::Hinge(1.0))),
                end: beyond(elbow, hand, 0.12),
                radius: 0.045 * unit,
                share: 0.025,
            },
            Part {
                bone: Bone::UpperLeg(side),
                parent: Some((0, Socket::Ball(0.9, 0.4))),
                end: knee,
                radius: 0.075 * unit,
                share: 0.1,
            },
            Part {
                bone: Bone::LowerLeg(side),
                parent: Some((first + 2, Socket::Hinge(-1.0))),
                end: beyond(knee, foot, 0.05),
                radius: 0.06 * unit,
                share: 0.055,
            },
        ]);
    }
    all.iter().try_for_each(|it| at(it.bone).map(drop))?;
    Ok((all, (legs[0] - legs[1]).cross(up).normalize_or(Vec3::Z)))
}

/// `before` has the joints in the world, `seconds` ago.
pub(super) fn spawn(
    scene: &mut Scene,
    [entity, model]: [Entity; 2],
    before: &[Affine3A],
    seconds: f32,
) -> Result<(), String> {
    let (Some(pose), Some(mut ragdoll)) = (scene.get::<Pose>(model), scene.get::<Ragdoll>(entity).cloned()) else {
        return Ok(());
    };
    if !(ragdoll.mass > 0.0 && ragdoll.mass.is_finite() && ragdoll.impulse.is_finite()) {
        return Err(format!("its mass is {} and its impulse {}", ragdoll.mass, ragdoll.impulse));
    }
    let ([now, rest], placed) = (globals(pose), scene.hierarchy().world_transform(model).unwrap_or_default());
    let (parts, front) = parts(pose, &rest)?;
    let rows: Vec<usize> = parts.iter().filter_map(|it| pose.row_of(it.bone)).collect();
    ragdoll.held = pose.rows().map(|it| it.1).collect();
    let parents: Vec<Option<usize>> = pose.rows().map(|it| it.0).collect();
    let rests: Vec<Quat> = pose.rows().map(|it| it.2.rotation).collect();
    let turn = |globals: &[Affine3A], row: usize, own: Quat| {
        (parents[row].map_or(Quat::IDENTITY, |it| rotation(&globals[it])) * own).normalize()
    };
    let frames: Vec<[Transform; 2]> = rows
        .iter()
        .map(|&row| {
            [(&now, ragdoll.held[row].rotation), (&rest, rests[row])].map(|(all, own)| {
                Transform::from_translation(all[row].translation.into()).with_rotation(turn(all, row, own))
            })
        })
        .collect();
    let applied = scene.get::<Animator>(model).and_then(Animator::applies_root_motion).unwrap_or(false);
    scene.get_mut::<Animator>(model).into_iter().for_each(|it| it.apply_root_motion(false));

    for (index, (part, &[frame, at_rest])) in parts.iter().zip(&frames).enumerate() {
        let along = at_rest.rotation.inverse() * (part.end - at_rest.translation);
        // The caps of limbs end at their joints, and the trunk's fill out the seat.
        let inset = along.normalize_or_zero() * part.radius.min(along.length() / 2.0);
        let ends = [if index == 0 { Vec3::ZERO } else { inset }, along - inset];
        let collider =
            Collider { friction: 0.8, ..Collider::new(ColliderShape::Capsule { ends, radius: part.radius }) };
        let mut body =
            RigidBody { damping: 0.05, angular_damping: 2.0, ..RigidBody::dynamic(ragdoll.mass * part.share) };
        if let Some(earlier) = before.get(rows[index]) {
            let here = placed * now[rows[index]];
            let (middle, turned) = (
                placed.transform_point3(frame.to_affine().transform_point3(along / 2.0)),
                rotation(&here) * rotation(earlier).inverse(),
            );
            let velocity = (middle - (*earlier * here.inverse()).transform_point3(middle)) / seconds;
            if velocity.length() < FASTEST {
                (body.velocity, body.angular_velocity) =
                    (velocity, ((turned * turned.w.signum()).to_scaled_axis() / seconds).clamp_length_max(FASTEST));
            }
        }
        body.velocity += if index < 2 { ragdoll.impulse / (2.0 * body.mass) } else { Vec3::ZERO };
        let marker = Limb { ragdoll: entity, resumes_root_motion: (index == 0).then_some(applied) };
        let limb =
            scene.spawn((Name::new(format!("Ragdoll {}", part.bone)), Parent(model), frame, body, collider, marker));
        if let Some((parent, socket)) = &part.parent {
            let mut joint = joint(socket, [frame, at_rest], frames[*parent], along.normalize_or(Vec3::Y), front)
                .to(ragdoll.limbs[*parent].1);
            joint.rest.iter_mut().for_each(|it| it.0 *= placed.matrix3.determinant().cbrt());
            scene.add_component(limb, joint.with_motor(Motor::Speed { speed: 0.0, force: STIFFNESS * ragdoll.mass }));
        }
        ragdoll.limbs.push((part.bone, limb));
    }
    scene.add_component(entity, ragdoll);
    Ok(())
}

/// Its limits go by the rest pose, and are moved to take in the one that is playing, so that nothing snaps.
fn joint(socket: &Socket, own: [Transform; 2], parent: [Transform; 2], along: Vec3, front: Vec3) -> Joint {
    let [now, rest] = [0, 1].map(|it| parent[it].rotation.inverse() * own[it].rotation);
    let (mut joint, centre) = match *socket {
        Socket::Ball(swing, twist) => {
            let least = rest.angle_between(now) / 2.0 + 0.1;
            let joint = Joint { kind: JointKind::Ball { swing: swing.max(least) }, axis: along, ..Joint::default() };
            (joint.with_limits(-twist.max(least), twist.max(least)), rest.slerp(now, 0.5))
        }
        Socket::Hinge(toward) => {
            let axis = along
                .cross(own[1].rotation.inverse() * front * toward)
                .try_normalize()
                .unwrap_or_else(|| along.any_orthonormal_vector());
            let bend = rest.inverse() * now;
            let angle = 2.0 * (bend.xyz().dot(axis) * bend.w.signum()).atan2(bend.w.abs());
            (
                Joint::hinge(Vec3::ZERO, axis).with_limits(angle.min(0.0), angle.max(2.3)),
                now * Quat::from_axis_angle(axis, -angle),
            )
        }
    };
    joint.rest =
        Some((parent[0].rotation.inverse() * (own[0].translation - parent[0].translation), centre.normalize()));
    joint
}
