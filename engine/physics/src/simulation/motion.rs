//! Writes what a step moved to the scene. Only bodies that are awake have `Interpolated`, which also keeps them in another
//! archetype than the sleepers: so no update looks at those.

use glam::{Affine3A, Mat3, Vec3};
use rapier3d::prelude::RigidBodyType;
use scoria_engine::legion::{Entity, IntoQuery};
use scoria_engine::{Interpolated, Scene, Transform};

use super::bodies::{Bodies, Body};
use crate::components::{BodyKind, RigidBody};
use crate::place::{Across, affine, rotation};
use crate::space::Space;

impl Bodies {
    pub(super) fn write_motion(&mut self, scene: &mut Scene, space: &Space) {
        space.rapier.islands.active_bodies().for_each(|it| self.list(it));
        let is_carried = |carrier: Entity| self.get(carrier).is_some_and(|it| it.stamp == self.stamp);
        let mut carried: Vec<usize> = self.nested.iter().filter(|it| is_carried(*it.1)).map(|it| *it.0).collect();
        carried.sort_unstable();
        carried.into_iter().for_each(|it| self.list(self.slots[it].as_ref().expect("it is listed").handle));
        // Each is worked out before any is written, since that changes what those under it go by.
        let spaces: Vec<Affine3A> =
            self.movers().filter_map(|it| Some(self.space_of(it.parent?, scene, space))).collect();
        let mut spaces = spaces.into_iter();

        let (listed, mut woken, mut calmed) = (std::mem::take(&mut self.moving), Vec::new(), Vec::new());
        self.stamp += 1;
        let mut components = <(&mut Transform, Option<&mut RigidBody>, Option<&Interpolated>)>::query();
        for slot in listed {
            let body = self.slots[slot].as_mut().expect("it is listed");
            let above = body.parent.and_then(|_| spaces.next());
            let state = &space.rapier.bodies[body.handle];
            let Some((transform, component, interpolated)) =
                components.get_mut(&mut scene.world, body.entity).ok().filter(|_| body.is_simulated())
            else {
                continue;
            };
            let (before, is_awake) = (*transform, !state.is_sleeping() && !state.is_fixed() && state.is_enabled());
            let is_moved = is_moved_by_steps(body, space);
            if is_moved {
                write_place(body, transform, above, space);
            }
            if let Some(component) = component.filter(|_| !body.is_character) {
                if body.kind == BodyKind::Dynamic {
                    (body.known.velocity, body.known.angular_velocity) =
                        (state.linvel().across(), state.angvel().across());
                    body.known.is_asleep = !is_awake;
                }
                component.clone_from(&body.known);
            }
            // What sleeps under a body that moves is still written, and has to be smoothed as that is.
            let is_smoothed =
                is_awake || body.is_character || (*transform != before && self.nested.contains_key(&slot));
            match (is_moved, is_smoothed, interpolated) {
                (true, true, None) => woken.push((body.entity, before)),
                (true, false, Some(_)) => calmed.push(body.entity),
                _ => {}
            }
            if is_awake || *transform != before {
                body.stamp = self.stamp;
                self.moving.push(slot);
            }
        }
        for (entity, before) in woken {
            let mut interpolated = Interpolated::default();
            interpolated.start_from(&before);
            scene.add_component(entity, interpolated);
        }
        calmed.into_iter().for_each(|it| _ = scene.remove_component::<Interpolated>(it));
    }

    /// The world transform that an entity has once the bodies above it have been written.
    fn space_of(&self, entity: Entity, scene: &Scene, space: &Space) -> Affine3A {
        let placed = scene.hierarchy().world_transform(entity).unwrap_or_default();
        let lineage = std::iter::once(entity).chain(scene.hierarchy().ancestors(entity));
        match lineage.filter_map(|it| self.get(it)).find(|it| it.is_simulated() && is_moved_by_steps(it, space)) {
            Some(carrier) if carrier.stamp == self.stamp => {
                let now = affine(space.rapier.bodies[carrier.handle].position()) * Affine3A::from_mat3(carrier.stretch);
                if carrier.entity == entity { now } else { now * (carrier.placed.inverse() * placed) }
            }
            _ => placed,
        }
    }
}

fn is_moved_by_steps(body: &Body, space: &Space) -> bool {
    let kind = space.rapier.bodies[body.handle].body_type();
    body.is_character || matches!(kind, RigidBodyType::Dynamic | RigidBodyType::KinematicVelocityBased)
}

fn write_place(body: &mut Body, transform: &mut Transform, above: Option<Affine3A>, space: &Space) {
    let pose = space.rapier.bodies[body.handle].position();
    let (mut translation, mut turn) = (pose.translation.across(), pose.rotation.across() * body.twist);
    if let Some(above) = above.filter(|it| it.matrix3.determinant().is_normal()) {
        translation = Mat3::from(above.matrix3.inverse()) * (translation - Vec3::from(above.translation));
        turn = rotation(&above).inverse() * turn;
    }
    transform.translation = translation;
    // Rounding alone must not turn a character that stands still.
    if !(body.is_character && turn.dot(transform.rotation).abs() > 1.0 - 2e-7) {
        transform.rotation = turn.normalize();
    }
    body.placed = above.map_or(transform.to_affine(), |it| it * transform.to_affine());
}
