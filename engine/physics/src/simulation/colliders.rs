//! Keeps rapier's colliders. An entity has one piece at most: its own simple shape, or its mesh under a `Collider`.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use glam::{Affine3A, Mat3};
use rapier3d::prelude::{ColliderHandle, Pose};
use rustc_hash::{FxHashMap, FxHashSet};
use scoria_engine::legion::Entity;
use scoria_engine::{Change, ChangeReader, MeshInstance, NodeId, Scatter, Scene, Terrain, Watcher};

use super::bodies::{Bodies, Body, BodyChanges};
use super::faults::Faults;
use super::scatter::Scatters;
use super::shapes::{self, Form, MeshShape, MeshShapes};
use super::terrain::Terrains;
use crate::character::CharacterController;
use crate::components::{BodyKind, Collider};
use crate::facets::Geometry;
use crate::place::{Place, Stretch, affine, are_alike};
use crate::space::{Owner, Space};

/// All that a collider is made from, but for where it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Recipe {
    pub(super) collider: Collider,
    pub(super) owner: Owner,
    pub(super) stretch: Stretch,
}

struct Piece {
    recipe: Recipe,
    /// In its body's space, or the world's.
    pose: Pose,
    /// With its mesh's id.
    mesh: Option<(u64, Arc<MeshShape>)>,
    /// With where the shape lies in the piece. None while that is being built, or if it cannot be.
    added: Option<(ColliderHandle, Pose)>,
}

pub(crate) struct Colliders {
    colliders: ChangeReader<Collider>,
    characters: ChangeReader<CharacterController>,
    meshes: ChangeReader<MeshInstance>,
    grounds: (ChangeReader<Terrain>, ChangeReader<Scatter>),
    /// Whether any collider has been made of meshes. Until then, those are not followed.
    reads_meshes: bool,
    edited_meshes: Watcher,
    pieces: FxHashMap<Entity, Piece>,
    /// The nodes of those that are on their body's own entity, and so go wherever that does.
    own_bodies: FixedBitSet,
    shapes: MeshShapes,
    /// The pieces whose shapes are being built.
    building: Vec<Entity>,
    terrains: Terrains,
    pub(crate) scatters: Scatters,
}

impl Colliders {
    pub(super) fn new(scene: &mut Scene) -> Self {
        let (reads_meshes, edited_meshes, pieces, own_bodies, shapes, building, terrains, scatters) =
            Default::default();
        Self {
            colliders: scene.change_reader(),
            characters: scene.change_reader(),
            meshes: scene.change_reader(),
            grounds: (scene.change_reader(), scene.change_reader()),
            reads_meshes,
            edited_meshes,
            pieces,
            own_bodies,
            shapes,
            building,
            terrains,
            scatters,
        }
    }

    /// The entities whose shapes or height maps are still to come.
    pub(crate) fn arriving(&self) -> impl Iterator<Item = Entity> {
        self.building.iter().copied().chain(self.terrains.loading())
    }

    pub(super) fn follow(
        &mut self,
        scene: &Scene,
        space: &mut Space,
        (bodies, changes): (&mut Bodies, &BodyChanges),
        faults: &mut Faults,
        waits_for_shapes: bool,
    ) {
        for entity in self.due(scene, changes) {
            let found = find(entity, scene, bodies);
            // A body has told of its own transform.
            let found = found.filter(|it| it.1.is_ok() || bodies.around(scene, entity).is_none_or(Body::is_simulated));
            let found = found.and_then(|(name, it)| match it {
                Ok(found) => Some(found),
                Err(why) => faults.note(scene, name, Err(why)),
            });
            if !scene.world.contains(entity) {
                ["Collider", "CharacterController"].into_iter().for_each(|it| faults.forget(entity, it));
            }
            self.terrains.set(entity, found.filter(|it| it.0.collider.shape.is_of_meshes()), scene, space);
            let is_scattered =
                self.scatters.set(entity, found.map(|it| it.0).filter(|it| it.owner.entity == entity), scene, space);
            self.set(entity, found.filter(|_| !is_scattered), scene, space, bodies, faults);
        }
        for entity in std::mem::take(&mut self.building) {
            self.add_mesh(entity, scene, space, bodies, faults, waits_for_shapes);
        }
        self.terrains.follow_edits(scene, space, bodies, faults);
        self.scatters.follow_edits(scene, space, faults);
    }

    /// The entities whose pieces may have changed.
    fn due(&mut self, scene: &Scene, changes: &BodyChanges) -> Vec<Entity> {
        let (feed, pieces) = (scene.change_feed(), &self.pieces);
        let (mut tops, mut due) = (changes.reshaped.clone(), Vec::new());
        let is_carried = |node: NodeId, has_only_moved: bool| has_only_moved && self.own_bodies.contains(node as usize);
        for change in self.colliders.read_but(feed, is_carried) {
            match change {
                Change::Moved(entity, _) => due.push(entity),
                Change::Added(entity, it) | Change::Changed(entity, it) => {
                    self.reads_meshes |= it.shape.is_of_meshes();
                    tops.push(entity);
                }
                other => tops.push(other.entity()),
            }
        }
        due.extend(self.characters.read(feed).filter(|it| matches!(it, Change::Changed(..))).map(|it| it.entity()));
        if self.reads_meshes {
            due.extend(self.meshes.read_but(feed, is_carried).map(|it| it.entity()));
            let edited: FxHashSet<u64> = self.edited_meshes.take().into_iter().collect();
            if !edited.is_empty() {
                let mut users: Vec<_> =
                    pieces.iter().filter(|it| it.1.mesh.as_ref().is_some_and(|it| edited.contains(&it.0))).collect();
                users.sort_unstable_by_key(|it| it.1.recipe.owner.node);
                due.extend(users.into_iter().map(|it| *it.0));
            }
        }
        due.extend(self.grounds.0.read(feed).map(|it| it.entity()));
        due.extend(self.grounds.1.read(feed).map(|it| it.entity()));
        let mut seen = FxHashSet::default();
        for top in tops {
            if seen.insert(top) {
                due.push(top);
                due.extend(scene.hierarchy().descendants(top).filter(|&it| seen.insert(it)));
            }
        }
        due
    }

    fn set(
        &mut self,
        entity: Entity,
        found: Option<(Recipe, Pose)>,
        scene: &Scene,
        space: &mut Space,
        bodies: &mut Bodies,
        faults: &mut Faults,
    ) {
        let mut mesh = None;
        let found = found.filter(|(recipe, _)| {
            if recipe.collider.shape.is_of_meshes() {
                let is_dynamic =
                    recipe.owner.body.and_then(|it| bodies.get(it.0)).is_some_and(|it| it.kind == BodyKind::Dynamic);
                mesh = scene.get::<MeshInstance>(entity).and_then(|MeshInstance { mesh, .. }| {
                    Some((mesh.id(), self.shapes.get(mesh, Form::new(&recipe.collider, is_dynamic), recipe.stretch)?))
                });
                return mesh.is_some();
            }
            recipe.owner.entity == entity
        });
        let shape_of = |it: &Option<(u64, Arc<MeshShape>)>| it.as_ref().map(|it| Arc::as_ptr(&it.1));
        if let (Some((recipe, pose)), Some(piece)) = (found, self.pieces.get_mut(&entity))
            && (piece.recipe, shape_of(&piece.mesh)) == (recipe, shape_of(&mesh))
        {
            let distance = scene.hierarchy().world_transform(entity).map_or(0.0, |it| it.translation.length());
            if !are_alike(
                &affine(&piece.pose),
                &affine(&pose),
                if recipe.owner.body.is_some() { distance } else { 0.0 },
            ) {
                piece.pose = pose;
                if let Some((handle, offset)) = piece.added {
                    space.place(handle, pose * offset);
                    space.publish(handle);
                    recipe.owner.body.iter().for_each(|it| bodies.weigh_again(it.1));
                }
            }
            return;
        }
        let old = self.pieces.remove(&entity);
        old.iter().for_each(|it| self.own_bodies.remove(it.recipe.owner.node as usize));
        if let Some(Piece { recipe, added: Some((handle, _)), .. }) = old {
            space.remove(handle);
            recipe.owner.body.iter().for_each(|it| bodies.weigh_again(it.1));
        }
        let Some((recipe, pose)) = found else { return };
        self.own_bodies.grow(recipe.owner.node as usize + 1);
        self.own_bodies.set(recipe.owner.node as usize, recipe.owner.body.is_some_and(|it| it.0 == entity));
        let mut piece = Piece { recipe, pose, mesh, added: None };
        match scene.get::<MeshInstance>(entity).filter(|_| piece.mesh.is_some()) {
            Some(instance) => {
                self.edited_meshes.watch(&instance.mesh);
                self.building.push(entity);
            }
            None => {
                let shape = faults.note(scene, (entity, "Collider"), shapes::simple(&recipe.collider, recipe.stretch));
                shape.into_iter().for_each(|it| piece.add(it, space, bodies));
            }
        }
        self.pieces.insert(entity, piece);
    }

    /// Or lists it again, if its shape is not ready.
    fn add_mesh(
        &mut self,
        entity: Entity,
        scene: &Scene,
        space: &mut Space,
        bodies: &mut Bodies,
        faults: &mut Faults,
        waits: bool,
    ) {
        let Some(piece) = self.pieces.get_mut(&entity).filter(|it| it.added.is_none()) else { return };
        let Some((_, shape)) = &piece.mesh else { return };
        let Some(built) = waits.then(|| shape.build()).or(shape.built.get()) else { return self.building.push(entity) };
        if let Some(shape) = faults.note(scene, (entity, "Collider"), built.clone()) {
            piece.add((shape, Pose::IDENTITY), space, bodies);
        }
    }
}

impl Piece {
    fn add(&mut self, (shape, offset): (Geometry, Pose), space: &mut Space, bodies: &mut Bodies) {
        let handle = space.add(shape, self.pose * offset, &self.recipe.collider, self.recipe.owner);
        space.publish(handle);
        self.added = Some((handle, offset));
        self.recipe.owner.body.iter().for_each(|it| bodies.weigh_again(it.1));
    }
}

/// An entity and its component's name, with what that makes.
type Found = ((Entity, &'static str), Result<(Recipe, Pose), String>);

/// The collider that an entity lies under, as it would be on that entity, and where in its body.
fn find(entity: Entity, scene: &Scene, bodies: &Bodies) -> Option<Found> {
    let hierarchy = scene.hierarchy();
    let (node, placed) = (hierarchy.node_of(entity)?, hierarchy.world_transform(entity)?);
    let mut lineage = std::iter::once(entity).chain(hierarchy.ancestors(entity));
    let source = lineage.find(|&it| scene.get::<Collider>(it).is_some() || bodies.get(it).is_some())?;
    let character = scene.get::<CharacterController>(source);
    let (name, collider) = match character {
        Some(it) => ("CharacterController", it.collider()),
        None => ("Collider", scene.get::<Collider>(source).map(|it| it.check().map(|()| *it))?),
    };
    let collider = match collider {
        Ok(it) if source != entity && !it.shape.is_of_meshes() => return None,
        Ok(it) => it,
        Err(why) => return (source == entity).then_some(((source, name), Err(why))),
    };
    let body = bodies.around(scene, source);
    let relative = match body {
        Some(body) if body.entity == entity && character.is_some() => Affine3A::IDENTITY,
        Some(body) if body.entity == entity => Affine3A::from_mat3(body.stretch),
        Some(body) => {
            let carrier = hierarchy.world_transform(body.entity)?;
            let unturn = body.stretch * Mat3::from(carrier.matrix3.inverse());
            Affine3A::from_mat3_translation(
                unturn * Mat3::from(placed.matrix3),
                unturn * glam::Vec3::from(placed.translation - carrier.translation),
            )
        }
        None => placed,
    };
    let owner = Owner {
        entity: source,
        node,
        layers: hierarchy.layers(node),
        body: body.map(|it| (it.entity, it.handle)),
        is_in_crowd: character.is_some_and(|it| it.is_in_crowd),
        is_copy: false,
    };
    let made =
        Place::new(&relative).map(|it| (Recipe { collider, owner, stretch: Stretch::new(&it.stretch) }, it.pose));
    Some(((source, name), made))
}
