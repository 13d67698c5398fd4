//! Turns each [`Model`] into entities, and poses them.

use std::sync::Arc;

use legion::storage::Component;
use legion::world::Allocate;
use legion::{Entity, IntoQuery, World};
use rustc_hash::FxHashMap;

use super::tracked::Tracked;
use super::{Hierarchy, Parent, Static, next_id};
use crate::model::{Content, Node};
use crate::{Animator, Clip, Model, Transform};

/// On the entities whose transform a clip writes. They are iterated, never looked up.
struct Animated {
    placement: usize,
    node: usize,
    rest: Transform,
}

struct Placement {
    owner: Entity,
    entities: Vec<Entity>,
    clips: Arc<[Clip]>,
    /// The clip and the time in it that the entities show, and that they should show.
    shown: Option<(usize, f32)>,
    wanted: Option<(usize, f32)>,
    /// The scene's time when its animator last advanced.
    clock: Option<f64>,
    warned: bool,
}

#[derive(Default)]
pub(super) struct Placements {
    /// By the slot of the model.
    all: Vec<Option<Placement>>,
    by_owner: FxHashMap<Entity, usize>,
    /// The slots that show a clip.
    posed: Vec<usize>,
}

impl Placements {
    /// One for each node of the model on `owner`.
    pub(super) fn entities(&self, owner: Entity) -> &[Entity] {
        self.by_owner.get(&owner).and_then(|&slot| self.all[slot].as_ref()).map_or(&[], |it| &it.entities)
    }

    /// Despawns the entities of models that went and spawns those of models that came. False if there were none.
    pub(super) fn follow(
        &mut self,
        models: &mut Tracked<Model>,
        hierarchy: &Hierarchy,
        world: &mut World,
        ids: &mut Allocate,
    ) -> bool {
        let mut any = false;
        for (slot, _) in models.changed() {
            any = true;
            self.all.resize_with(self.all.len().max(slot + 1), || None);
            if let Some(old) = self.all[slot].take() {
                self.by_owner.remove(&old.owner);
                old.entities.into_iter().for_each(|entity| _ = world.remove(entity));
            }
        }
        for (slot, (node, model)) in models.changed().filter_map(|(slot, it)| Some((slot, it?))) {
            let (owner, data) = (hierarchy.entity(*node), model.data.read());
            let entities: Vec<Entity> = data.nodes.iter().map(|_| next_id(ids)).collect();
            for (index, (node, &entity)) in data.nodes.iter().zip(&entities).enumerate() {
                let parent = Parent(node.parent.map_or(owner, |parent| entities[parent]));
                match node.animated {
                    true => spawn(
                        world,
                        entity,
                        node,
                        parent,
                        Animated { placement: slot, node: index, rest: node.transform },
                    ),
                    false => spawn(world, entity, node, parent, Static),
                }
            }
            let clips = data.clips.clone();
            self.all[slot] =
                Some(Placement { owner, entities, clips, shown: None, wanted: None, clock: None, warned: false });
            self.by_owner.insert(owner, slot);
        }
        models.clear_marks();
        any
    }

    /// Advances every animator to the scene's time, and writes the poses that differ. False if none does.
    pub(super) fn animate(&mut self, world: &mut World, now: f64) -> bool {
        if self.by_owner.is_empty() {
            return false;
        }
        // These rest unless an animator is found for them below.
        for &slot in &self.posed {
            self.all[slot].iter_mut().for_each(|placement| placement.wanted = None);
        }
        <(Entity, &mut Animator)>::query().for_each_mut(world, |(owner, animator)| {
            if let Some((slot, Some(placement))) = self.by_owner.get(owner).map(|&slot| (slot, &mut self.all[slot])) {
                placement.follow(animator, now);
                self.posed.extend(placement.shown.is_none().then_some(slot));
            }
        });

        let any = self.posed.iter().filter_map(|&slot| self.all[slot].as_ref()).any(|it| it.wanted != it.shown);
        if any {
            <(&Animated, &mut Transform)>::query().for_each_mut(world, |(animated, transform)| {
                self.all.get(animated.placement).into_iter().flatten().for_each(|it| it.pose(animated, transform));
            });
        }
        self.posed.retain(|&slot| {
            self.all[slot].as_mut().is_some_and(|placement| {
                placement.shown = placement.wanted;
                placement.clock.take_if(|_| placement.shown.is_none());
                placement.shown.is_some()
            })
        });
        any
    }
}

impl Placement {
    fn follow(&mut self, animator: &mut Animator, now: f64) {
        animator.time += (now - self.clock.replace(now).unwrap_or(now)) * f64::from(animator.speed);
        self.wanted = animator.clip.find(&self.clips).map(|clip| (clip, animator.time_in(&self.clips[clip])));
        if !std::mem::replace(&mut self.warned, self.wanted.is_none()) && self.warned {
            let names: Vec<&str> = self.clips.iter().map(Clip::name).collect();
            log::warn!("the model has no clip {:?}; it has {names:?}", animator.clip);
        }
    }

    fn pose(&self, animated: &Animated, transform: &mut Transform) {
        if self.wanted.map(|(clip, _)| clip) != self.shown.map(|(clip, _)| clip) {
            *transform = animated.rest;
        }
        if let Some((clip, time)) = self.wanted {
            self.clips[clip].pose(animated.node, time, transform);
        }
    }
}

fn spawn(world: &mut World, entity: Entity, node: &Node, parent: Parent, marker: impl Component) {
    let (transform, name) = (node.transform, node.name.clone());
    match node.content.clone() {
        None => world.push_with_id(entity, (transform, parent, name, marker)),
        Some(Content::Mesh(mesh)) => world.push_with_id(entity, (transform, parent, name, marker, mesh)),
        Some(Content::Light(light)) => world.push_with_id(entity, (transform, parent, name, marker, light)),
        Some(Content::Camera(camera)) => world.push_with_id(entity, (transform, parent, name, marker, camera)),
    }
}
