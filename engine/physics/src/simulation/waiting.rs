//! Holds new bodies still until the colliders that came with them are there, so that nothing falls through a level that
//! is loading. A body waits for its own, and for all scenery that was spawned before the same step.

use rustc_hash::FxHashSet;
use scoria_engine::legion::Entity;
use scoria_engine::{Change, ChangeReader, Model, Prefab, Scene};

use super::bodies::{Bodies, BodyChanges};
use super::colliders::Colliders;
use crate::components::Collider;
use crate::space::Space;

/// Bodies that came together, and the scenery that came with them.
struct Group {
    bodies: Vec<Entity>,
    scenery: FxHashSet<Entity>,
}

pub(super) struct Waiting {
    readers: (ChangeReader<Model>, ChangeReader<Prefab>),
    /// Since the last step: the new bodies, and the new models and prefabs.
    bodies: Vec<Entity>,
    files: Vec<Entity>,
    /// The colliders that were on their way at the last step.
    earlier: FxHashSet<Entity>,
    groups: Vec<Group>,
}

impl Waiting {
    pub(super) fn new(scene: &mut Scene) -> Self {
        let (bodies, files, earlier, groups) = Default::default();
        Self { readers: (scene.change_reader(), scene.change_reader()), bodies, files, earlier, groups }
    }

    pub(super) fn note(&mut self, scene: &Scene, changes: &BodyChanges) {
        let (feed, (models, prefabs)) = (scene.change_feed(), &mut self.readers);
        self.bodies.extend(&changes.added);
        self.files.extend(models.read(feed).filter(|it| matches!(it, Change::Added(..))).map(|it| it.entity()));
        self.files.extend(prefabs.read(feed).filter(|it| matches!(it, Change::Added(..))).map(|it| it.entity()));
    }

    pub(super) fn hold(&mut self, scene: &Scene, space: &mut Space, bodies: &mut Bodies, colliders: &Colliders) {
        let (files, earlier) =
            (std::mem::take(&mut self.files), std::mem::replace(&mut self.earlier, colliders.arriving().collect()));
        let may_wait = !files.is_empty() || !self.earlier.is_empty();
        let new = std::mem::take(&mut self.bodies);
        if !new.is_empty() && may_wait {
            let scenery = files.into_iter().chain(self.earlier.difference(&earlier).copied());
            self.groups.push(Group {
                bodies: new,
                scenery: scenery.filter(|&it| bodies.around(scene, it).is_none()).collect(),
            });
        }
        if self.groups.is_empty() {
            return;
        }
        // What is on its way, and all above that.
        let arriving = scene.unplaced().into_iter().chain(self.earlier.iter().copied());
        let unfinished: FxHashSet<Entity> =
            arriving.flat_map(|it| scene.hierarchy().ancestors(it).chain([it])).collect();
        self.groups.retain_mut(|group| {
            group.scenery.retain(|it| unfinished.contains(it));
            group.bodies.retain(|&entity| {
                let Some(body) = bodies.get_mut(entity) else { return false };
                let has_shape =
                    body.is_character || scene.get::<Collider>(entity).is_some_and(|it| !it.shape.is_of_meshes());
                let is_held = (!group.scenery.is_empty() || (!has_shape && unfinished.contains(&entity)))
                    && !space.rapier.bodies[body.handle].is_fixed();
                if std::mem::replace(&mut body.is_held, is_held) != is_held {
                    body.enable(space);
                    let handle = body.handle;
                    bodies.list(handle);
                }
                is_held
            });
            !group.bodies.is_empty()
        });
    }
}
