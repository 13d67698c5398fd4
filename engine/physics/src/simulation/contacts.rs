//! Turns rapier's collision events into `Contact`s: one for each pair of entities, however many shapes those have.

use glam::Vec3;
use parking_lot::Mutex;
use rapier3d::prelude::{
    ColliderHandle, ColliderSet, CollisionEvent, ContactPair, EventHandler, RigidBodySet, SoftBodySet,
    SoftBodyTearEvent, Vector,
};
use rustc_hash::FxHashMap;
use scoria_engine::Events;
use scoria_engine::legion::Entity;

use crate::components::Contact;
use crate::place::Across;
use crate::space::Space;

/// A point, a normal and a speed.
type Impact = (Vec3, Vec3, f32);

#[derive(Default)]
pub(super) struct Contacts {
    heard: Mutex<Vec<(CollisionEvent, Impact)>>,
    /// For each two shapes that touch, how that began.
    shapes: FxHashMap<[ColliderHandle; 2], Contact>,
    /// How many shapes of each two entities touch, under either order of those.
    counts: FxHashMap<[Entity; 2], u32>,
}

impl Contacts {
    pub(super) fn send(&mut self, space: &Space, events: &mut Events<Contact>) {
        let heard = self.heard.get_mut();
        // Threads hear them in any order. With beginnings first, what rolls from one tile onto the next goes on touching.
        heard.sort_by_key(|(it, _)| (it.stopped(), it.collider1().into_raw_parts(), it.collider2().into_raw_parts()));
        for (event, (point, normal, speed)) in heard.drain(..) {
            let handles = [event.collider1(), event.collider2()];
            let contact = if event.started() {
                let owners = handles.map(|it| space.owner(it));
                let (colliders, bodies) =
                    (owners.map(|it| it.entity), owners.map(|it| it.body.map_or(it.entity, |it| it.0)));
                let contact =
                    Contact { colliders, bodies, has_begun: true, is_sensor: event.sensor(), point, normal, speed };
                self.shapes.insert(handles, contact).is_none().then_some(contact)
            } else {
                let begun = self.shapes.remove(&handles).or_else(|| self.shapes.remove(&[handles[1], handles[0]]));
                begun.map(|it| Contact { has_begun: false, point: Vec3::ZERO, normal: Vec3::ZERO, speed: 0.0, ..it })
            };
            let Some(contact @ Contact { colliders: [a, b], .. }) = contact else { continue };
            let key = if self.counts.contains_key(&[b, a]) { [b, a] } else { [a, b] };
            let before = self.counts.remove(&key).unwrap_or(0);
            let after = if contact.has_begun { before + 1 } else { before - 1 };
            self.counts.extend((after > 0).then_some((key, after)));
            (before.min(after) == 0).then(|| events.send(contact));
        }
    }
}

impl EventHandler for Contacts {
    fn handle_collision_event(
        &self,
        bodies: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let impact = pair.filter(|_| event.started()).and_then(|pair| {
            let (manifold, contact) = pair.find_deepest_contact()?;
            let first = colliders[pair.collider1].position() * manifold.subshape_pos1().copied().unwrap_or_default();
            let (point, normal) = (first * contact.local_p1, first.rotation * manifold.local_n1);
            let [a, b] = [pair.collider1, pair.collider2]
                .map(|it| colliders[it].parent().map_or(Vector::ZERO, |it| bodies[it].velocity_at_point(point)));
            let sign = if pair.collider1 == event.collider1() { 1.0 } else { -1.0 };
            Some((point.across(), normal.across() * sign, (a - b).dot(normal).max(0.0)))
        });
        self.heard.lock().push((event, impact.unwrap_or_default()));
    }

    fn handle_contact_force_event(&self, _: f32, _: &RigidBodySet, _: &ColliderSet, _: &ContactPair, _: f32) {}

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
