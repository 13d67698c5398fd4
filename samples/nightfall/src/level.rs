//! The level: an island, a clearing on its shore, and the beacon within a ruined wall.
//!
//! It is a scene file, which the editor opens. A game with artists would ship that. Here the first start makes it, by the
//! commands that the editor runs for its menus, handles and brushes.

use std::f32::consts::TAU;
use std::path::Path;

use scoria::legion::EntityStore;
use scoria::prelude::*;
use scoria::{Aabb, SceneError, UndoStack};
use serde::{Deserialize, Serialize};

use crate::art::Art;
use crate::daylight::{self, Flame, Sun};
use crate::hero::Tripod;
use crate::masonry::Masonry;
use crate::noise::ramp;
use crate::sounds::Sounds;
use crate::{land, raised, trees};

/// Of the clearing, whose middle is the world's origin. The sea is towards +Z.
pub(crate) const RADIUS: f32 = 38.0;
/// Of the beacon's foot.
pub(crate) const BEACON: f32 = 1.7;
/// Of the wall, which has so many sides.
const WALL: f32 = 14.0;
const SIDES: u8 = 16;
const HEIGHT: f32 = 4.6;

/// A place that the rules look for.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Marker {
    /// Packs of foes come from here.
    #[default]
    Lair,
    /// A round starts with a stack of crates here.
    Crates,
    Hero,
    Beacon,
}

/// Those of one kind, from west to east.
pub(crate) fn places(world: &impl EntityStore, hierarchy: &Hierarchy, kind: Marker) -> Vec<Vec3> {
    let mut all = <(Entity, &Marker)>::query();
    let own = all.iter(world).filter(|it| *it.1 == kind);
    let mut places: Vec<Vec3> =
        own.filter_map(|it| Some(hierarchy.world_transform(*it.0)?.translation.into())).collect();
    places.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.z.total_cmp(&b.z)));
    places
}

struct Builder<'a> {
    scene: &'a mut Scene,
    undo: UndoStack,
    land: Terrain,
    /// From the terrain's space to the world's.
    ground: Transform,
    masonry: Masonry,
}

/// Builds it in an empty scene, and saves that.
pub(crate) fn make(scene: &mut Scene, path: &Path) -> scoria::Result {
    let (land, seawards) = (land::terrain()?, vec2(0.42, 0.9).normalize());
    let shore = (0..1000).map(|it| seawards * (1000 - it) as f32).find(|&it| land.height(it) > Some(0.0));
    let middle = shore.unwrap_or_default() - seawards * (RADIUS + 14.0);
    let turn = Quat::from_rotation_arc(raised(seawards, 0.0), Vec3::Z);
    let ground = Transform::from_translation(turn * -raised(middle, 0.0)).with_rotation(turn);
    let mut builder = Builder { scene, undo: UndoStack::default(), land, ground, masonry: Masonry::new()? };
    builder.add_island(middle, seawards)?;
    builder.add_beacon()?;
    builder.add_wall(&path.with_file_name("pillar.scene"))?;
    builder.add_markers()?;
    builder.add_view()?;
    builder.undo.commit(builder.scene);
    Navigation::bake(scene);
    Ok(scene.save(path)?)
}

impl Builder<'_> {
    /// On the ground, with its +Z away from the beacon.
    fn place(&self, bearing: f32, distance: f32) -> Transform {
        let at = (Vec3::Z * distance).rotate_y(bearing);
        let own = self.ground.rotation.inverse() * (at - self.ground.translation);
        let height = self.land.height(vec2(own.x, own.z)).unwrap_or(HEIGHT);
        Transform::from_translation(at.with_y(height)).with_rotation(Quat::from_rotation_y(bearing))
    }

    fn add(&mut self, components: impl scoria::Bundle) -> Result<Entity, SceneError> {
        self.undo.edit(self.scene, "Add", |edit| Ok(edit.spawn(components)))
    }

    fn add_island(&mut self, middle: Vec2, seawards: Vec2) -> scoria::Result {
        let ground = self.add((Name::new("Island"), self.ground, self.land.clone(), Collider::triangles()))?;
        self.undo.edit(self.scene, "Clear the ground", |edit| {
            let flatten = |height: f32, weight: f32| height + (HEIGHT - height) * ramp(0.0, 0.75, weight) * 0.9;
            edit.sculpt(&self.land, middle, 2.2 * RADIUS, flatten);
            edit.paint(&self.land, middle - seawards * 12.0, 1.5 * RADIUS, 1, 2.5)?;
            edit.paint(&self.land, middle, 7.0, 0, 1.5)?;
            edit.set_environment(Environment::default().with(|it| it.sky = Sky::Daylight))
        })?;
        let forest = land::forest_map(|at, share| {
            let distance = at.distance(middle);
            share.max(ramp(4.0 * RADIUS, 2.0 * RADIUS, distance)) * f32::from(distance > RADIUS + 5.0)
        })?;
        for wood in trees::woods(ground, forest)? {
            self.add((Name::new("Trees"), wood))?;
        }
        self.add((Name::new("Sea"), Water::default().with(|it| (it.wave_height, it.heading) = (0.45, -1.6))))?;
        let bounds = Aabb::around([vec3(-62.0, 0.0, -62.0), vec3(62.0, 60.0, RADIUS + 6.0)]);
        self.add((Name::new("Navigation"), NavSurface::new(0.4, 1.8).with(|it| it.bounds = bounds)))?;

        let (stones, menhir) = (self.add((Name::new("Standing stones"), Transform::IDENTITY))?, self.masonry.menhir()?);
        for turn in (0..16u8).map(|it| f32::from(it) * TAU / 16.0) {
            let mut place = self.place(turn, RADIUS + 1.5).with_scale(vec3(1.0, 1.0 + 0.25 * (5.0 * turn).cos(), 1.0));
            place.rotation *= Quat::from_rotation_z(0.12 * (7.0 * turn).sin());
            self.add((Name::new("Stone"), Parent(stones), place, menhir.clone(), Collider::hull()))?;
        }
        Ok(())
    }

    /// A fire on top of an entity, where `size` is 1 for the beacon's.
    fn add_fire(&mut self, parent: Entity, height: f32, size: f32, candela: f32) -> scoria::Result {
        let fire = self.scene.resources.get::<Art>().expect("it was made first").fire.clone();
        for (name, emitter) in ["Flames", "Embers"].into_iter().zip(fire) {
            let (place, flame) = (Transform::at(0.0, height, 0.0), Flame(emitter.rate * size));
            self.add((Name::new(name), Parent(parent), place.with_scale(Vec3::splat(size)), flame, emitter))?;
        }
        let light = Light::point(candela).with_color([1.0, 0.52, 0.2]).with_range(45.0 * size);
        let place = Transform::at(0.0, height + 1.75 * size, 0.0);
        self.add((Name::new("Firelight"), Parent(parent), place, light, Flame(candela)))?;
        Ok(())
    }

    fn add_beacon(&mut self) -> scoria::Result {
        let crackle = self.scene.resources.get::<Sounds>().expect("they were made first").fire.clone();
        let (place, tower) = (self.place(0.0, 0.0), self.masonry.beacon(BEACON)?);
        let beacon =
            self.add((Name::new("Beacon"), Marker::Beacon, place, tower, Collider::cylinder(BEACON, 4.6), crackle))?;
        self.add_fire(beacon, 2.45, 1.0, 110.0)
    }

    /// Every fourth side is a gate, between two placements of one prefab.
    fn add_wall(&mut self, prefab: &Path) -> scoria::Result {
        let (step, wall) = (TAU / f32::from(SIDES), self.add((Name::new("Wall"), Transform::IDENTITY))?);
        let size = vec3(2.0 * WALL * (0.5 * step).tan(), 1.5, 0.8);
        let kinds = [1, 2, 3].map(|seed| self.masonry.wall(size, seed));
        let (kinds, mut posts) = (kinds.into_iter().collect::<scoria::Result<Vec<MeshInstance>>>()?, Vec::new());
        for side in 0..SIDES {
            let bearing = step * f32::from(side);
            if side % 4 == 2 {
                posts.extend([-0.5, 0.5].map(|it| self.place(bearing + it * step, WALL / (0.5 * step).cos())));
            } else {
                let (place, stones) = (self.place(bearing, WALL), kinds[usize::from(side) % 3].clone());
                let collider = Collider::cuboid(size.with_y(2.0 * size.y));
                self.add((Name::new("Stretch"), Parent(wall), place, stones, collider))?;
            }
        }
        let pillar = if prefab.exists() {
            let file = self.scene.assets().scene(prefab);
            self.add((Name::new("pillar"), Parent(wall), Prefab(file)))?
        } else {
            let (stones, collider) = (self.masonry.pillar()?, Collider::cuboid(vec3(1.2, 4.2, 1.2)));
            let pillar = self.add((Name::new("Pillar"), Parent(wall), Transform::IDENTITY, stones, collider))?;
            self.add_fire(pillar, 2.2, 0.35, 9.0)?;
            self.undo.edit(self.scene, "Make a prefab", |edit| edit.make_prefab(&[pillar], prefab))?
        };
        let (copied, mut pillars) = (self.scene.copy(&[pillar])?, vec![pillar]);
        Ok(self.undo.edit(self.scene, "Duplicate", |edit| {
            while pillars.len() < posts.len() {
                pillars.extend(edit.paste(&copied)?);
            }
            edit.set(pillars.into_iter().zip(posts))
        })?)
    }

    fn add_markers(&mut self) -> scoria::Result {
        let lairs = (0..7u8).map(|it| ("Lair", Marker::Lair, 1.55 + 0.53 * f32::from(it), RADIUS + 12.0));
        let crates = [1.15, 2.0, 2.75, 3.55, 4.3, 5.15].map(|it| ("Crates", Marker::Crates, it, WALL - 4.0));
        for (name, marker, bearing, distance) in lairs.chain(crates).chain([("Start", Marker::Hero, 0.56, 7.1)]) {
            self.add((Name::new(name), self.place(bearing, distance), marker))?;
        }
        Ok(())
    }

    fn add_view(&mut self) -> scoria::Result {
        let (place, light) = daylight::sun(0.0);
        self.add((Name::new("Sun"), place, light, Sun))?;
        let tripod = self.add((Name::new("Tripod"), self.place(0.0, 6.0), Tripod, Interpolated::default()))?;
        self.add((
            Name::new("Camera"),
            Transform::at(1.1, HEIGHT + 3.7, 13.4).looking_at(Vec3::Y * (HEIGHT + 1.9)),
            Camera::perspective(0.85).with(|it| it.shadow_distance = 130.0),
            Effects::default().with(|it| it.bloom = 0.09),
            Follow::new(tripod, vec3(1.1, 3.7, 7.4), vec3(0.6, 1.9, -2.0)).with(|it| it.lag = 0.08),
            Shake::default(),
        ))?;
        Ok(())
    }
}
