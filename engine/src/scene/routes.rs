//! Moves entities along paths, and keeps the child entities that path displays repeat.

use legion::world::Allocate;
use legion::{Entity, IntoQuery, Query, World};
use rustc_hash::FxHashMap;

use super::tracked::Tracked;
use super::{Hierarchy, next_id};
use crate::{Look, MeshInstance, Parent, PathDisplay, PathFollower, Transform};

/// On a copy: its display's entity, its style, and its place among the copies of that.
#[derive(Clone, Copy)]
pub(crate) struct Copied(Entity, usize, usize);

struct Row {
    look: Look,
    entities: Vec<Entity>,
    places: Vec<Transform>,
}

#[derive(Default)]
pub(super) struct Routes {
    followers: Query<(&'static mut PathFollower, &'static mut Transform)>,
    /// By the display's entity: what it was, and the copies of each style.
    displays: FxHashMap<Entity, (PathDisplay, Vec<Row>)>,
    time: f64,
}

impl Routes {
    pub(super) fn advance(&mut self, world: &mut World, now: f64) {
        self.followers.for_each_mut(world, |(follower, transform)| follower.advance(now, transform));
    }

    pub(super) fn copies(&self) -> impl Iterator<Item = Entity> {
        self.displays.values().flat_map(|it| &it.1).flat_map(|it| &it.entities).copied()
    }

    /// False if nothing had to be done.
    pub(super) fn repeat(
        &mut self,
        displays: &Tracked<PathDisplay>,
        hierarchy: &Hierarchy,
        world: &mut World,
        ids: &mut Allocate,
        now: f64,
    ) -> bool {
        let (ticked, mut any) = (std::mem::replace(&mut self.time, now) != now, false);
        let has_copies =
            |it: &PathDisplay| it.styles.iter().any(|it| matches!(it.look, Look::Meshes(..) | Look::Models(..)));
        let wanted =
            |owner: &Entity| hierarchy.node_of(*owner).and_then(|node| displays.get(node)).is_some_and(has_copies);
        for (_, (_, rows)) in self.displays.extract_if(|owner, _| !wanted(owner)) {
            rows.iter().flat_map(|it| &it.entities).for_each(|&it| any |= world.remove(it));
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
            rows.drain(kept..).flat_map(|it| it.entities).for_each(|it| any |= world.remove(it));
            rows.extend(display.styles[kept..].iter().map(|it| Row {
                look: it.look.clone(),
                entities: Vec::new(),
                places: Vec::new(),
            }));
            for (index, (row, style)) in rows.iter_mut().zip(&display.styles).enumerate() {
                let mut places = style.copies(&display.path, now);
                places.retain(|it| it.translation.is_finite() && it.rotation.is_finite());
                any |= row.places != places;
                row.entities.drain(places.len().min(row.entities.len())..).for_each(|it| _ = world.remove(it));
                for (copy, &place) in places.iter().enumerate().skip(row.entities.len()) {
                    let (entity, mark) = (*row.entities.push_mut(next_id(ids)), Copied(owner, index, copy));
                    match &row.look {
                        Look::Meshes(mesh, _) => world.push_with_id(entity, (place, Parent(owner), mark, mesh.clone())),
                        Look::Models(model, _) => {
                            world.push_with_id(entity, (place, Parent(owner), mark, model.clone()))
                        }
                        _ => {}
                    }
                }
                row.places = places;
            }
        }
        if any {
            <(&Copied, &mut Transform)>::query().for_each_mut(world, |(&Copied(owner, style, copy), transform)| {
                *transform =
                    *self.displays.get(&owner).and_then(|it| it.1.get(style)?.places.get(copy)).unwrap_or(transform);
            });
        }
        any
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
