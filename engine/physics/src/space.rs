//! rapier's world, with the entity of each collider. The simulation writes it, and queries read it.

use rapier3d::prelude as rapier;
use rapier3d::prelude::{
    ActiveCollisionTypes, ActiveEvents, CoefficientCombineRule, ColliderBuilder, ColliderHandle, Group,
    InteractionGroups, InteractionTestMode, PhysicsWorld, Pose, RigidBodyHandle, SharedShape,
};
use scoria_engine::legion::Entity;
use scoria_engine::{Aabb, Layers, NodeId};

use crate::components::Collider;
use crate::facets::Geometry;
use crate::place::Across;

/// Whose a collider is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Owner {
    /// The one with the component.
    pub(crate) entity: Entity,
    /// That of what gives it its shape.
    pub(crate) node: NodeId,
    pub(crate) layers: Layers,
    pub(crate) body: Option<(Entity, RigidBodyHandle)>,
    /// Whether it is the capsule of a character that navigation keeps apart from others.
    pub(crate) is_in_crowd: bool,
    /// Whether it is a scattered copy, which is here only while something is near.
    pub(crate) is_copy: bool,
}

#[derive(Default)]
pub(crate) struct Space {
    pub(crate) rapier: PhysicsWorld,
    /// By the index of each collider's handle, with its surface.
    owners: Vec<Option<(Owner, SharedShape)>>,
    reports_contacts: bool,
    /// Whether rapier has to step, even if everything sleeps.
    pub(crate) is_disturbed: bool,
    /// Where fixed colliders have come, gone or moved. None until navigation asks.
    pub(crate) changed: Option<Vec<Aabb>>,
}

impl Space {
    /// `pose` is in the body's space, if it has one.
    pub(crate) fn add(
        &mut self,
        Geometry { shape, surface }: Geometry,
        pose: Pose,
        like: &Collider,
        owner: Owner,
    ) -> ColliderHandle {
        let [memberships, filter] = [owner.layers, like.collides_with].map(|it| Group::from_bits_retain(it.0));
        let sensed = ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED;
        let collider = ColliderBuilder::new(shape)
            .position(pose)
            .density(0.0)
            .friction(like.friction)
            .restitution(like.restitution)
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .sensor(like.is_sensor)
            .active_collision_types(if like.is_sensor { sensed } else { ActiveCollisionTypes::default() })
            .active_events(self.events())
            .collision_groups(InteractionGroups::new(memberships, filter, InteractionTestMode::And));
        let handle = self.rapier.insert_collider(collider, owner.body.map(|it| it.1));
        let index = handle.into_raw_parts().0 as usize;
        self.owners.resize(self.owners.len().max(index + 1), None);
        self.owners[index] = Some((owner, surface));
        self.note_change(handle);
        handle
    }

    pub(crate) fn remove(&mut self, handle: ColliderHandle) {
        self.note_change(handle);
        self.rapier.remove_collider(handle);
        self.owners[handle.into_raw_parts().0 as usize] = None;
    }

    /// Moves one, in its body's space if it has one.
    pub(crate) fn place(&mut self, handle: ColliderHandle, pose: Pose) {
        self.note_change(handle);
        let PhysicsWorld { colliders, bodies, .. } = &mut self.rapier;
        let collider = &mut colliders[handle];
        match collider.parent() {
            Some(body) => {
                collider.set_position_wrt_parent(pose);
                collider.set_position(bodies[body].position() * pose);
            }
            None => collider.set_position(pose),
        }
        self.note_change(handle);
    }

    /// Moves a body without giving it a velocity.
    pub(crate) fn teleport(&mut self, body: RigidBodyHandle, pose: Pose) {
        self.rapier.bodies[body].set_position(pose, true);
        for index in 0..self.rapier.bodies[body].colliders().len() {
            let handle = self.rapier.bodies[body].colliders()[index];
            self.place(handle, self.rapier.colliders[handle].position_wrt_parent().copied().unwrap_or_default());
        }
        self.is_disturbed = true;
    }

    /// Has queries find a collider where it is now, without a step.
    pub(crate) fn publish(&mut self, handle: ColliderHandle) {
        let PhysicsWorld { colliders, broad_phase, integration_parameters, .. } = &mut self.rapier;
        if let Some(collider) = colliders.get(handle).filter(|it| it.is_enabled()) {
            broad_phase.set_aabb(integration_parameters, handle, collider.compute_aabb());
        }
    }

    pub(crate) fn publish_body(&mut self, body: RigidBodyHandle) {
        for index in 0..self.rapier.bodies[body].colliders().len() {
            self.publish(self.rapier.bodies[body].colliders()[index]);
        }
    }

    pub(crate) fn owner(&self, handle: ColliderHandle) -> &Owner {
        &self.entry(handle).0
    }

    pub(crate) fn surface(&self, handle: ColliderHandle) -> &SharedShape {
        &self.entry(handle).1
    }

    fn entry(&self, handle: ColliderHandle) -> &(Owner, SharedShape) {
        self.owners[handle.into_raw_parts().0 as usize].as_ref().expect("each collider was added here")
    }

    /// Those whose bounds may meet these, without sensors.
    pub(crate) fn solids_in(&self, bounds: Aabb) -> impl Iterator<Item = (ColliderHandle, &rapier::Collider)> {
        let near = self.rapier.intersect_aabb_conservative(bounds.across(), rapier::QueryFilter::default());
        near.filter(|it| self.is_solid(it.1))
    }

    pub(crate) fn is_solid(&self, collider: &rapier::Collider) -> bool {
        !collider.is_sensor()
            && collider.is_enabled()
            && collider.parent().is_none_or(|it| self.rapier.bodies[it].is_enabled())
    }

    /// Whether it is part of the level that navigation is baked from.
    pub(crate) fn is_scenery(&self, handle: ColliderHandle) -> bool {
        self.rapier.colliders.get(handle).is_some_and(|it| {
            !it.is_sensor()
                && !self.owner(handle).is_copy
                && it.parent().is_none_or(|it| self.rapier.bodies[it].is_fixed())
        })
    }

    pub(crate) fn note_change(&mut self, handle: ColliderHandle) {
        self.is_disturbed = true;
        if self.changed.is_some() && self.is_scenery(handle) {
            self.note_area(self.rapier.colliders[handle].compute_aabb().across());
        }
    }

    pub(crate) fn note_area(&mut self, bounds: Aabb) {
        let Some(changed) = &mut self.changed else { return };
        changed.push(bounds);
        // Nobody is reading them.
        if changed.len() > 1 << 16 {
            *changed = changed.iter().copied().reduce(Aabb::union).into_iter().collect();
        }
    }

    /// rapier is spared its events while nobody reads them.
    pub(crate) fn report_contacts(&mut self, is_wanted: bool) {
        if std::mem::replace(&mut self.reports_contacts, is_wanted) != is_wanted {
            let events = self.events();
            self.rapier.colliders.iter_mut().for_each(|it| it.1.set_active_events(events));
        }
    }

    fn events(&self) -> ActiveEvents {
        if self.reports_contacts { ActiveEvents::COLLISION_EVENTS } else { ActiveEvents::empty() }
    }
}
