//! Runs the animators, and carries the poses that changed over to the entities of their models.

mod active_clip;
mod clock;
mod layer;
pub(crate) mod mix;

pub(crate) use active_clip::Step;
pub(crate) use clock::{Clock, MOST_CYCLES};
pub use layer::AnimationLayer;
use legion::{Entity, IntoQuery, Query, World, component, maybe_changed};
use mix::WORTH_A_THREAD;
use rayon::prelude::*;

use super::animator::Animator;
use super::events::{AnimatorEvent, Audience};
use crate::base::Events;
use crate::ecs::{Scene, Time, Transform, Visibility};
use crate::model::{Field, Linked, Model, ModelInstance, ModelInstances, Pose, Property, local};

/// Queries are kept, since each remembers the archetypes that it matches.
pub(crate) struct Playback {
    find_edits: Box<FindEdits>,
    animated: Query<(&'static mut Animator, &'static mut Pose)>,
    animators: Query<(Entity, &'static Animator)>,
    listened: Query<&'static mut Animator>,
    senders: Query<(Entity, &'static mut Animator)>,
    carried: Query<(&'static Animator, &'static Pose, &'static mut Transform)>,
    poses: Query<(&'static mut Pose, Option<&'static Animator>)>,
    links: Query<(&'static mut Linked, &'static mut Transform)>,
    /// The slots of the models whose pose changed in this update.
    posed: Vec<usize>,
}

/// Lists the links whose transform something else wrote since the last call. Without a list it only catches up.
type FindEdits = dyn FnMut(&mut World, Option<&mut Vec<(Linked, Transform)>>) + Send + Sync;

impl Default for Playback {
    fn default() -> Self {
        let filter = maybe_changed::<Transform>() & component::<Linked>();
        let mut query = <(&mut Linked, &Transform)>::query().filter(filter);
        let find_edits = Box::new(move |world: &mut World, edits: Option<&mut Vec<(Linked, Transform)>>| match edits {
            None => query.for_each_chunk_mut(world, |_| {}),
            Some(edits) => query.for_each_mut(world, |(link, now)| {
                if link.last != *now {
                    edits.push((*link, *now));
                    link.last = *now;
                }
            }),
        });
        let (animated, animators, listened, senders, carried, poses, links, posed) = Default::default();
        Self { find_edits, animated, animators, listened, senders, carried, poses, links, posed }
    }
}

impl Scene {
    /// Has [`Animator::events`] give what an audience has not had yet, until the next call.
    #[doc(hidden)]
    pub fn deliver_events(&mut self, audience: Option<Audience>) {
        self.features.get_mut::<Playback>().listened.for_each_mut(&mut self.world, |it| it.deliver_events(audience));
    }

    /// After a fixed step, so that triggers count in their order however many steps a frame has.
    #[doc(hidden)]
    pub fn take_triggers(&mut self) {
        self.features
            .get_mut::<Playback>()
            .animated
            .for_each_mut(&mut self.world, |(animator, pose)| animator.take_triggers(pose));
        send_events(self);
    }
}

pub(super) fn play(scene: &mut Scene) {
    let Some(time) = scene.update.time else { return };
    if scene.with_state(|it: &mut Playback, scene| it.run(&mut scene.world, scene.features.get_mut(), &time)) {
        scene.track();
        scene.mark_posed();
    }
    send_events(scene);
}

/// Tells each pose where its model is.
pub(super) fn place_poses(Scene { world, feed, features, hierarchy, .. }: &mut Scene) {
    let models = feed.of::<Model>();
    if !hierarchy.moved.is_empty() {
        features.get_mut::<Playback>().poses.for_each_mut(world, |(pose, _)| {
            pose.origin = models.node(pose.placement).map_or(pose.origin, |node| *hierarchy.world(node));
        });
    }
}

fn send_events(Scene { world, resources, features, .. }: &mut Scene) {
    if let Some(mut events) = resources.get_mut::<Events<AnimatorEvent>>().filter(|it| it.has_readers()) {
        features.get_mut::<Playback>().senders.for_each_mut(world, |(&entity, animator)| {
            animator.take_unsent().iter().for_each(|it| events.send(AnimatorEvent { entity, event: it.clone() }));
        });
    }
}

impl Playback {
    /// Advances every animator to the scene's time, and shows the poses that differ. False if none does.
    fn run(&mut self, world: &mut World, model_instances: &mut ModelInstances, time: &Time) -> bool {
        let _span = tracing::info_span!("animation").entered();
        for slot in self.posed.drain(..) {
            model_instances.all[slot].iter_mut().flat_map(|it| &mut it.shown).for_each(|it| it.fresh = false);
        }
        self.add_poses(world, model_instances);
        self.adopt_edits(world, model_instances);
        let carried = self.advance(world, time);
        self.poses.for_each_mut(world, |(pose, animator)| {
            if pose.animated && animator.is_none() {
                pose.rest();
            }
            let placement = model_instances.all.get_mut(pose.placement).and_then(Option::as_mut);
            if std::mem::take(&mut pose.changed)
                && placement.and_then(|it| it.shown.as_mut()).is_some_and(|shown| shown.take(pose))
            {
                self.posed.push(pose.placement);
            }
        });
        if self.posed.is_empty() {
            return carried;
        }
        self.links.for_each_mut(world, |(link, transform)| {
            if let Some(shown) = model_instances
                .shown(link.placement as usize)
                .filter(|it| it.fresh && (link.row as usize) < it.rig.rows.len())
            {
                link.last = local(&shown.values, link.row as usize);
                *transform = link.last;
            }
        });
        (self.find_edits)(world, None);
        self.posed
            .iter()
            .for_each(|&slot| model_instances.all[slot].iter_mut().for_each(|it| it.set_properties(world)));
        true
    }

    /// A model with nothing to pose has no pose, but its animator needs one to learn that its clip is missing.
    fn add_poses(&mut self, world: &mut World, model_instances: &ModelInstances) {
        let mut missing = Vec::new();
        self.animators.for_each_chunk(world, |chunk| {
            if !chunk.archetype().layout().has_component::<Pose>() {
                missing.extend(chunk.into_iter().filter_map(|(&owner, _)| {
                    let slot = *model_instances.by_owner.get(&owner)?;
                    Some((owner, Pose::new(model_instances.shown(slot)?.rig.clone(), slot)))
                }));
            }
        });
        missing.into_iter().for_each(|(owner, pose)| _ = world.entry(owner).map(|mut it| it.add_component(pose)));
    }

    fn adopt_edits(&mut self, world: &mut World, model_instances: &ModelInstances) {
        let mut edits = Vec::new();
        (self.find_edits)(world, Some(&mut edits));
        for (link, now) in edits {
            let owner = model_instances.all.get(link.placement as usize).and_then(Option::as_ref).map(|it| it.owner);
            if let Some(mut owner) = owner.and_then(|owner| world.entry(owner))
                && let Ok(pose) = owner.get_component_mut::<Pose>()
            {
                pose.adopt(link.row as usize, &link.last, &now);
            }
        }
    }

    /// True if root motion moved an entity.
    fn advance(&mut self, world: &mut World, time: &Time) -> bool {
        let mut any = false;
        self.animated.for_each_chunk_mut(world, |chunk| {
            let (animators, poses) = chunk.into_components();

            let each = WORTH_A_THREAD.div_ceil(poses.first().map_or(0, |it| it.values.len()) + 16);
            let update = |(animators, poses): (&mut [Animator], &mut [Pose])| {
                animators.iter_mut().zip(poses).fold(false, |any, (animator, pose)| any | animator.update(time, pose))
            };
            any |= match poses.len() >= 2 * each {
                true => animators.par_chunks_mut(each).zip(poses.par_chunks_mut(each)).map(update).max() == Some(true),
                false => update((animators, poses)),
            };
        });
        if any {
            self.carried.for_each_mut(world, |(animator, _, transform)| animator.carry(transform));
        }
        any
    }
}

impl ModelInstance {
    /// Writes the animated properties of materials, lights, cameras and nodes that have changed.
    fn set_properties(&mut self, world: &mut World) {
        let Some(shown) = self.shown.as_mut().filter(|it| !it.rig.properties.is_empty()) else { return };
        let (first, values) = (shown.rig.morph_slots().end, &shown.values);
        let differs = |it: &Property| it.slots().any(|slot| values[slot] != shown.properties[slot - first]);
        let of_materials = &shown.rig.properties[..shown.rig.properties.partition_point(Property::is_of_material)];
        for (own, (_, material)) in of_materials.chunk_by(|a, b| a.owner == b.owner).zip(&self.materials) {
            if own.iter().any(differs) {
                material.edit_in_place(|material| own.iter().for_each(|it| it.paint(material, values)));
            }
        }
        for &(property, node) in &shown.targets {
            let property = &shown.rig.properties[property];
            let Some(mut entry) = differs(property).then(|| world.entry(self.entities[node])).flatten() else {
                continue;
            };
            let value = values[property.slot];
            match property.field {
                Field::Light(set) => _ = entry.get_component_mut().map(|light| set(light, value)),
                Field::Camera(set) => _ = entry.get_component_mut().map(|camera| set(camera, value)),
                _ => entry.add_component(if value.x >= 0.5 { Visibility::Visible } else { Visibility::Hidden }),
            }
        }
        shown.properties.copy_from_slice(&values[first..]);
    }
}
