//! Keeps a body of rapier's for each `RigidBody` and `CharacterController`.

use fixedbitset::FixedBitSet;
use glam::{Affine3A, Mat3, Quat, Vec3};
use rapier3d::prelude as rapier;
use rapier3d::prelude::{MassProperties, Pose, RigidBodyBuilder, RigidBodyHandle, RigidBodyType};
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::{Entity, EntityStore, IntoQuery};
use scoria_engine::{ChangeReader, NodeId, Scene, Socket, Transform, add_if_absent};

use super::faults::Faults;
use crate::character::CharacterController;
use crate::components::{BodyKind, RigidBody};
use crate::place::{Across, Place, are_alike, rotation};
use crate::space::Space;

pub(crate) struct Body {
    pub(crate) entity: Entity,
    pub(crate) handle: RigidBodyHandle,
    node: NodeId,
    /// As rapier has it.
    pub(super) known: RigidBody,
    pub(crate) is_character: bool,
    pub(super) kind: BodyKind,
    /// Its entity's world transform, when rapier last took or gave it.
    pub(super) placed: Affine3A,
    pub(super) stretch: Mat3,
    /// From rapier's rotation to that of its transform, which differs where that mirrors.
    pub(super) twist: Quat,
    pub(super) parent: Option<Entity>,
    /// The last step that listed it as moving.
    pub(super) stamp: u64,
    /// Whether its transform is unusable; whether it waits for colliders; and whether a ragdoll stands in for it.
    is_lost: bool,
    pub(super) is_held: bool,
    pub(crate) is_limp: bool,
}

/// What the scene did to bodies.
#[derive(Default)]
pub(crate) struct BodyChanges {
    pub(super) added: Vec<Entity>,
    /// Those whose colliders have to be made again, among them all that came or went.
    pub(super) reshaped: Vec<Entity>,
    pub(super) teleported: Vec<Entity>,
    removed: Vec<RigidBodyHandle>,
}

pub(crate) struct Bodies {
    readers: (ChangeReader<RigidBody>, ChangeReader<CharacterController>),
    /// By the index of each one's handle.
    pub(super) slots: Vec<Option<Body>>,
    by_entity: FxHashMap<Entity, usize>,
    /// Those that the step has to write: all that are awake, or were at its start.
    pub(super) moving: Vec<usize>,
    pub(super) stamp: u64,
    /// The dynamic ones that lie under another body.
    pub(super) nested: FxHashMap<usize, Entity>,
    unweighed: Vec<usize>,
    struck: Vec<usize>,
    /// Those that came asleep and have had no step, with where they lay.
    saved_sleepers: Vec<(Entity, Pose)>,
}

impl Body {
    pub(crate) fn enable(&self, space: &mut Space) {
        let (body, is_enabled) =
            (&mut space.rapier.bodies[self.handle], !(self.is_lost || self.is_held || self.is_limp));
        if body.is_enabled() != is_enabled {
            body.set_enabled(is_enabled);
            space.is_disturbed = true;
        }
    }

    pub(super) fn is_simulated(&self) -> bool {
        !self.is_lost && !self.is_held
    }
}

impl Bodies {
    pub(super) fn new(scene: &mut Scene) -> Self {
        let (slots, by_entity, moving, nested, unweighed, struck, saved_sleepers) = Default::default();
        let readers = (scene.change_reader(), scene.change_reader());
        Self { readers, slots, by_entity, moving, stamp: 1, nested, unweighed, struck, saved_sleepers }
    }

    pub(crate) fn get(&self, entity: Entity) -> Option<&Body> {
        self.slots[*self.by_entity.get(&entity)?].as_ref()
    }

    pub(crate) fn get_mut(&mut self, entity: Entity) -> Option<&mut Body> {
        self.slots[*self.by_entity.get(&entity)?].as_mut()
    }

    /// The nearest at or above an entity.
    pub(crate) fn around(&self, scene: &Scene, entity: Entity) -> Option<&Body> {
        self.get(entity).or_else(|| scene.hierarchy().ancestors(entity).find_map(|it| self.get(it)))
    }

    /// Has the step write one.
    pub(crate) fn list(&mut self, handle: RigidBodyHandle) {
        let slot = slot(handle);
        if self.slots[slot].as_mut().is_some_and(|it| std::mem::replace(&mut it.stamp, self.stamp) != self.stamp) {
            self.moving.push(slot);
        }
    }

    pub(super) fn movers(&self) -> impl Iterator<Item = &Body> {
        self.moving.iter().filter_map(|&it| self.slots[it].as_ref())
    }

    pub(super) fn weigh_again(&mut self, handle: RigidBodyHandle) {
        self.unweighed.push(slot(handle));
    }

    pub(super) fn follow(&mut self, scene: &mut Scene, space: &mut Space, faults: &mut Faults) -> BodyChanges {
        let (mut changes, mut due, mut checked) = (BodyChanges::default(), Vec::new(), FixedBitSet::new());
        // The feed cannot tell when a game sets again the value that a step has since overwritten.
        let mut components = <&RigidBody>::query();
        for body in self.moving.iter().filter_map(|&it| self.slots[it].as_ref()) {
            let is_same = components.get(&scene.world, body.entity).is_ok_and(|it| *it == body.known);
            match is_same && body.parent.is_none() && *scene.hierarchy().world(body.node) == body.placed {
                true => checked.grow_and_insert(body.node as usize),
                false => due.push(body.entity),
            }
        }
        due.extend(
            self.readers
                .0
                .read_but(scene.change_feed(), |node, _| checked.contains(node as usize))
                .map(|it| it.entity()),
        );
        due.extend(self.readers.1.read(scene.change_feed()).map(|it| it.entity()));
        let mut seen = FxHashSet::default();
        due.retain(|&it| seen.insert(it));
        due.into_iter().for_each(|entity| self.take(entity, scene, space, faults, &mut changes));
        if !changes.reshaped.is_empty() {
            let under = changes.reshaped.iter().flat_map(|&it| scene.hierarchy().descendants(it));
            let under: Vec<usize> = under.filter_map(|it| self.by_entity.get(&it).copied()).collect();
            under.into_iter().for_each(|slot| self.find_carrier(slot, scene));
        }
        changes
    }

    /// Makes rapier's body what the entity says.
    fn take(
        &mut self,
        entity: Entity,
        scene: &mut Scene,
        space: &mut Space,
        faults: &mut Faults,
        changes: &mut BodyChanges,
    ) {
        let entry = scene.world.entry_ref(entity).ok();
        let is_character = entry.as_ref().is_some_and(|it| it.get_component::<CharacterController>().is_ok());
        let is_socketed = entry.as_ref().is_some_and(|it| it.get_component::<Socket>().is_ok());
        let own = entry.as_ref().and_then(|it| it.get_component::<RigidBody>().ok().cloned());
        let Some(mut wanted) = is_character.then(RigidBody::kinematic).or(own) else {
            return self.remove(entity, faults, changes);
        };
        let mended = wanted.mend();
        if !mended.is_empty() {
            mended.iter().for_each(|it| scene.report_error(entity, it));
            scene.add_component(entity, wanted.clone());
        }
        let kind = if is_socketed && wanted.kind == BodyKind::Dynamic { BodyKind::Kinematic } else { wanted.kind };
        let is_new = !self.by_entity.contains_key(&entity);
        if is_new {
            scene.world.entry(entity).iter_mut().for_each(|it| add_if_absent(it, Transform::IDENTITY));
            self.insert(entity, scene.hierarchy().node_of(entity).unwrap_or_default(), scene, space);
            changes.added.push(entity);
        }
        let slot = self.by_entity[&entity];
        let body = self.slots[slot].as_mut().expect("it is listed");
        let is_other_kind = is_new || (body.kind, body.is_character) != (kind, is_character);
        if is_other_kind {
            space.rapier.bodies[body.handle].colliders().to_vec().into_iter().for_each(|it| space.note_change(it));
            (body.kind, body.is_character) = (kind, is_character);
        }
        let is_changed = is_other_kind || wanted != body.known;
        if is_changed {
            configure(&mut space.rapier.bodies[body.handle], kind, &wanted);
            if (wanted.mass, wanted.centre_of_mass) != (body.known.mass, body.known.centre_of_mass) || is_new {
                self.unweighed.push(slot);
            }
            self.struck.extend((!wanted.impulses.is_empty()).then_some(slot));
            body.known = wanted;
        }
        let (stretch, was_lost) = (body.stretch, body.is_lost);
        let has_moved = place(body, is_new, scene, space, faults);
        if is_other_kind
            || body.is_lost != was_lost
            || !are_alike(&Affine3A::from_mat3(stretch), &Affine3A::from_mat3(body.stretch), 0.0)
        {
            changes.reshaped.push(entity);
        } else if has_moved && kind != BodyKind::Kinematic {
            changes.teleported.push(entity);
        }
        let (handle, sleeps_on) = (body.handle, is_new && body.known.is_asleep && body.known.impulses.is_empty());
        if is_changed || has_moved {
            if sleeps_on {
                space.rapier.bodies[handle].sleep();
                self.saved_sleepers.push((entity, *space.rapier.bodies[handle].position()));
            } else {
                space.rapier.bodies[handle].wake_up(true);
                self.saved_sleepers.retain(|it| it.0 != entity);
            }
            space.is_disturbed = true;
            self.list(handle);
        }
        self.find_carrier(slot, scene);
    }

    fn insert(&mut self, entity: Entity, node: NodeId, scene: &Scene, space: &mut Space) {
        let body =
            RigidBodyBuilder::dynamic().additional_solver_iterations(crate::ragdoll::more_iterations(scene, entity));
        let handle = space.rapier.insert_body(body.allow_fast_rotation(true));
        let (known, is_character, kind, placed, stretch, twist, parent, stamp, is_lost, is_held, is_limp) =
            Default::default();
        self.slots.resize_with(self.slots.len().max(slot(handle) + 1), || None);
        self.slots[slot(handle)] = Some(Body {
            entity,
            handle,
            node,
            known,
            is_character,
            kind,
            placed,
            stretch,
            twist,
            parent,
            stamp,
            is_lost,
            is_held,
            is_limp,
        });
        self.by_entity.insert(entity, slot(handle));
    }

    fn remove(&mut self, entity: Entity, faults: &mut Faults, changes: &mut BodyChanges) {
        let Some(slot) = self.by_entity.remove(&entity) else { return };
        self.nested.remove(&slot);
        faults.forget(entity, "RigidBody");
        changes.removed.extend(self.slots[slot].take().map(|it| it.handle));
        changes.reshaped.push(entity);
    }

    fn find_carrier(&mut self, slot: usize, scene: &Scene) {
        let parent = self.slots[slot].as_ref().filter(|it| it.kind == BodyKind::Dynamic).and_then(|it| it.parent);
        match parent.and_then(|it| self.around(scene, it)).map(|it| it.entity) {
            Some(carrier) => _ = self.nested.insert(slot, carrier),
            None => _ = self.nested.remove(&slot),
        }
    }

    /// Once their colliders are current.
    pub(super) fn finish(&mut self, space: &mut Space, changes: &BodyChanges) {
        if !changes.removed.is_empty() {
            changes.removed.iter().for_each(|&it| _ = space.rapier.remove_body(it));
            self.moving.retain(|&it| self.slots[it].is_some());
            space.is_disturbed = true;
        }
        self.unweighed.sort_unstable();
        self.unweighed.dedup();
        for body in self.unweighed.drain(..).filter_map(|it| self.slots[it].as_ref()) {
            let mass = weigh(body, space);
            let rapier::PhysicsWorld { bodies, colliders, .. } = &mut space.rapier;
            bodies[body.handle].set_additional_mass_properties(mass, false);
            bodies[body.handle].recompute_mass_properties_from_colliders(colliders);
        }
    }

    /// Those of a body that is held wait with it.
    pub(super) fn apply_impulses(&mut self, space: &mut Space) {
        self.struck.retain(|&slot| {
            let Some(body) = self.slots[slot].as_mut() else { return false };
            let target = &mut space.rapier.bodies[body.handle];
            let is_simulated = body.is_simulated();
            body.known.impulses.extract_if(.., |_| is_simulated).for_each(|(impulse, point)| match point {
                Some(point) => target.apply_impulse_at_point(impulse.across(), point.across(), true),
                None => target.apply_impulse(impulse.across(), true),
            });
            !is_simulated
        });
    }

    /// rapier wakes a body whose contacts are new, as all are after a load. Those that this hardly moved sleep on.
    pub(super) fn calm_saved_sleepers(&mut self, space: &mut Space) {
        for (entity, pose) in std::mem::take(&mut self.saved_sleepers) {
            let Some(body) = self.get(entity) else { continue };
            let state = &mut space.rapier.bodies[body.handle];
            let is_borne = state
                .colliders()
                .iter()
                .any(|&it| space.rapier.narrow_phase.contact_pairs_with(it).any(|it| it.has_any_active_contact()));
            let is_tied = space.rapier.impulse_joints.attached_joints(body.handle).next().is_some();
            if !body.is_simulated() {
                self.saved_sleepers.push((entity, pose));
            } else if (is_borne || is_tied) && state.translation().distance(pose.translation) < 0.01 {
                state.sleep();
            }
        }
    }

    /// rapier stops and switches off a body whose numbers overflow.
    pub(super) fn release_quarantined(&mut self, scene: &Scene, space: &mut Space) {
        for handle in space.rapier.quarantine().bodies().to_vec() {
            let Some(body) = &self.slots[slot(handle)] else { continue };
            scene.report_error(
                body.entity,
                "its RigidBody was stopped: a force, a joint or a mass is too great to simulate",
            );
            space.rapier.bodies[handle].reset_forces(false);
            space.rapier.bodies[handle].reset_torques(false);
            body.enable(space);
            self.list(handle);
        }
    }
}

pub(super) fn slot(handle: RigidBodyHandle) -> usize {
    handle.into_raw_parts().0 as usize
}

fn configure(body: &mut rapier::RigidBody, kind: BodyKind, like: &RigidBody) {
    let is_driven = like.velocity != Vec3::ZERO || like.angular_velocity != Vec3::ZERO;
    let kind = match kind {
        BodyKind::Dynamic => RigidBodyType::Dynamic,
        BodyKind::Kinematic if is_driven => RigidBodyType::KinematicVelocityBased,
        BodyKind::Kinematic => RigidBodyType::KinematicPositionBased,
        BodyKind::Fixed => RigidBodyType::Fixed,
    };
    body.set_body_type(kind, false);
    body.set_linvel(like.velocity.across(), false);
    body.set_angvel(like.angular_velocity.across(), false);
    body.set_linear_damping(like.damping);
    body.set_angular_damping(like.angular_damping);
    body.set_gravity_scale(like.gravity_scale, false);
    body.enable_ccd(like.ccd);
    let [x, y, z] = like.locked_rotation.map(|it| !it);
    body.set_enabled_rotations(x, y, z, false);
    body.reset_forces(false);
    body.reset_torques(false);
    body.add_force(like.force.across(), false);
    body.add_torque(like.torque.across(), false);
}

/// Moves rapier's body to its entity. False if it was there.
fn place(body: &mut Body, is_new: bool, scene: &Scene, space: &mut Space, faults: &mut Faults) -> bool {
    let (hierarchy, entity) = (scene.hierarchy(), body.entity);
    let (placed, parent) = (hierarchy.world_transform(entity).unwrap_or_default(), hierarchy.ancestors(entity).next());
    // Only what lies under another has been through other rounding than the hierarchy's.
    let is_there =
        placed == body.placed || (parent.is_some() && are_alike(&placed, &body.placed, placed.translation.length()));
    if std::mem::replace(&mut body.parent, parent) == parent && is_there && !is_new {
        return false;
    }
    body.placed = placed;
    let place = faults.note(scene, (entity, "RigidBody"), Place::new(&placed));
    let was_lost = std::mem::replace(&mut body.is_lost, place.is_none());
    body.enable(space);
    let Some(Place { pose, stretch }) = place else { return true };
    let above = parent.and_then(|it| hierarchy.world_transform(it)).map_or(Quat::IDENTITY, |it| rotation(&it));
    let own = scene.get::<Transform>(entity).map_or(Quat::IDENTITY, |it| it.rotation);
    (body.stretch, body.twist) = (stretch, (pose.rotation.across().inverse() * above * own).normalize());
    let follows = space.rapier.bodies[body.handle].body_type() == RigidBodyType::KinematicPositionBased;
    match follows && !(is_new || was_lost || body.is_character) {
        true => space.rapier.bodies[body.handle].set_next_kinematic_position(pose),
        false => {
            space.teleport(body.handle, pose);
            space.publish_body(body.handle);
        }
    }
    true
}

fn weigh(body: &Body, space: &Space) -> MassProperties {
    let colliders = space.rapier.bodies[body.handle].colliders().iter().map(|&it| &space.rapier.colliders[it]);
    let solid = colliders.filter(|it| !it.is_sensor() && body.kind == BodyKind::Dynamic);
    let parts = solid.filter_map(|it| Some(it.shape().mass_properties(1.0).transform_by(it.position_wrt_parent()?)));
    let whole = parts
        .reduce(|sum, it| sum + it)
        .filter(|it| it.mass().is_normal() && it.principal_inertia().min_element().is_normal());
    let mut whole = whole.unwrap_or_else(|| MassProperties::from_ball(1.0, 0.5));
    whole.set_mass(body.known.mass, true);
    whole.local_com = body.known.centre_of_mass.map_or(whole.local_com, |it| (body.stretch * it).across());
    whole
}
