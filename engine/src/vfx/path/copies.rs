//! Moves entities along paths, and keeps the child entities that path displays repeat.

use legion::{Entity, IntoQuery, Query, World};
use rustc_hash::FxHashMap;

use super::display::{Look, PathDisplay};
use super::follower::PathFollower;
use crate::ecs::{Parent, Scene, Transform, next_id};
use crate::graphics::MeshInstance;
use crate::spawn::{Group, NodeKey, Outcome, Placer, Round, Spawner, Spawning, supply};

/// On a copy: its display's entity, its style, and its place among the copies of that.
#[derive(Clone, Copy)]
pub(crate) struct Copied(Entity, usize, usize);

/// The copies of one style.
pub(crate) struct Row {
    pub(crate) owner: Entity,
    pub(crate) style: usize,
    look: Look,
    pub(crate) entities: Vec<Entity>,
    places: Vec<Transform>,
}

impl Row {
    /// `members` as [`Round::place`] has them.
    pub(crate) fn build(&self, round: &mut Round<'_>, members: Vec<Option<Entity>>) -> Vec<Entity> {
        let find = |key: &NodeKey, _: Option<&str>| if let NodeKey::Copy(_, copy) = key { Some(*copy) } else { None };
        round.place((self.owner, Placer::Path(self.style)), members, find, |round, entities| {
            entities.iter().enumerate().for_each(|(copy, &entity)| self.spawn(round.world, entity, copy));
        })
    }

    fn spawn(&self, world: &mut World, entity: Entity, copy: usize) {
        let (place, parent, mark) = (self.places[copy], Parent(self.owner), Copied(self.owner, self.style, copy));
        match &self.look {
            Look::Meshes(mesh, _) => supply!(world, entity, place, parent, mark, mesh.clone()),
            Look::Models(model, _) => supply!(world, entity, place, parent, mark, model.clone()),
            _ => {}
        }
    }
}

#[derive(Default)]
pub(crate) struct Routes {
    followers: Query<(&'static mut PathFollower, &'static mut Transform)>,
    /// By the display's entity: what it was, and the copies of each style.
    displays: FxHashMap<Entity, (PathDisplay, Vec<Row>)>,
    time: f64,
}

impl Routes {
    pub(crate) fn advance(&mut self, world: &mut World, now: f64) {
        self.followers.for_each_mut(world, |(follower, transform)| follower.advance(now, transform));
    }
}

impl Group for Row {
    fn owner(&self) -> Entity {
        self.owner
    }

    fn placer(&self) -> Placer {
        Placer::Path(self.style)
    }

    fn members(&self) -> &[Entity] {
        &self.entities
    }

    fn key(&self, member: usize) -> NodeKey {
        NodeKey::Copy(self.style, member)
    }

    fn rebuild(&self, round: &mut Round<'_>) {
        self.build(round, self.entities.iter().copied().map(Some).collect());
    }
}

impl Spawner for Routes {
    fn owners(&self, scene: &Scene) -> Vec<Entity> {
        scene.feed.of::<PathDisplay>().iter().map(|it| scene.hierarchy.entity(it.0)).collect()
    }

    fn groups<'a>(&'a self, owner: Entity, all: &mut Vec<&'a dyn Group>) {
        let rows = self.displays.get(&owner).into_iter().flat_map(|it| &it.1);
        all.extend(rows.filter(|it| !it.entities.is_empty()).map(|it| it as &dyn Group));
    }

    fn release(&mut self, _: &mut World, owner: Entity, _: bool) {
        self.displays.remove(&owner);
    }

    fn place(
        &mut self,
        Spawning { feed, hierarchy, update }: Spawning<'_>,
        round: &mut Round<'_>,
        outcome: &mut Outcome,
    ) {
        let (displays, now) = (feed.of::<PathDisplay>(), update.elapsed);
        let (ticked, mut any) = (std::mem::replace(&mut self.time, now) != now, false);
        let has_copies =
            |it: &PathDisplay| it.styles.iter().any(|it| matches!(it.look, Look::Meshes(..) | Look::Models(..)));
        let wanted =
            |owner: &Entity| hierarchy.node_of(*owner).and_then(|node| displays.get(node)).is_some_and(has_copies);
        for (_, (_, rows)) in self.displays.extract_if(|owner, _| !wanted(owner)) {
            rows.iter().flat_map(|it| &it.entities).for_each(|&it| any |= round.world.remove(it));
        }
        for (node, display) in displays.iter().filter(|it| has_copies(&it.1)) {
            let owner = hierarchy.entity(*node);
            let (last, rows) = self.displays.entry(owner).or_default();
            if last == display && !(ticked && display.styles.iter().any(|it| it.speed != 0.0)) {
                continue;
            }
            last.clone_from(display);
            let kept =
                rows.iter().zip(&display.styles).take_while(|(row, style)| is_same(&row.look, &style.look)).count();
            rows.drain(kept..).flat_map(|it| it.entities).for_each(|it| any |= round.world.remove(it));
            rows.extend(display.styles.iter().enumerate().skip(kept).map(|(style, it)| Row {
                owner,
                style,
                look: it.look.clone(),
                entities: Vec::new(),
                places: Vec::new(),
            }));
            for (row, style) in rows.iter_mut().zip(&display.styles) {
                let mut places = style.copies(&display.path, now);
                places.retain(|it| it.translation.is_finite() && it.rotation.is_finite());
                any |= row.places != places;
                row.entities.drain(places.len().min(row.entities.len())..).for_each(|it| _ = round.world.remove(it));
                row.places = places;
                if row.entities.is_empty() && !row.places.is_empty() {
                    row.entities = row.build(round, vec![None; row.places.len()]);
                }
                for copy in row.entities.len()..row.places.len() {
                    let entity = *row.entities.push_mut(next_id(round.ids));
                    row.spawn(round.world, entity, copy);
                }
            }
        }
        if any {
            <(&Copied, &mut Transform)>::query().for_each_mut(
                round.world,
                |(&Copied(owner, style, copy), transform)| {
                    *transform = *self
                        .displays
                        .get(&owner)
                        .and_then(|it| it.1.get(style)?.places.get(copy))
                        .unwrap_or(transform);
                },
            );
        }
        outcome.has_changed |= any;
    }
}

/// Whether the copies of one would serve for the other.
fn is_same(a: &Look, b: &Look) -> bool {
    match (a, b) {
        // NaN would differ from itself for ever.
        (Look::Meshes(a, _), Look::Meshes(b, _)) => {
            let parts = |it: &MeshInstance| {
                (it.mesh.id(), it.material.id(), it.draw_distance.to_bits(), it.casts_shadows, it.receives_shadows)
            };
            parts(a) == parts(b)
        }
        (Look::Models(a, _), Look::Models(b, _)) => a == b,
        _ => !matches!(a, Look::Meshes(..) | Look::Models(..)) && !matches!(b, Look::Meshes(..) | Look::Models(..)),
    }
}
