//! The poses as they are drawn: where they put sockets, and what they do to meshes.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};

use super::Model;
use super::data::Deformed;
use super::instance::ModelInstances;
use super::pose::Pose;
use super::skeleton::{Rig, Skin};
use crate::base::Aabb;
use crate::ecs::{NodeId, Scene, Socket, Tracked};
use crate::graphics::{Mesh, MeshInstance};

/// The scene's copy of a model's [`Pose`], as of the last update.
pub(crate) struct Shown {
    pub(crate) rig: Arc<Rig>,
    pub(crate) values: Vec<Vec4>,
    /// Each skeletal row in the model's space.
    globals: Vec<Affine3A>,
    /// The slots of the properties, as they were last written; and the model's nodes that they are written to.
    pub(crate) properties: Vec<Vec4>,
    pub(crate) targets: Vec<(usize, usize)>,
    /// Whether the last update changed it.
    pub(crate) fresh: bool,
}

impl Shown {
    pub(crate) fn new(rig: Arc<Rig>, targets: &[(usize, usize)]) -> Self {
        let (properties, mut globals) = (rig.rest[rig.morph_slots().end..].to_vec(), Vec::new());
        rig.place(&rig.rest, &mut globals);
        Self { values: rig.rest.to_vec(), rig, globals, properties, targets: targets.to_vec(), fresh: false }
    }

    /// False if the pose belongs to another model, as one that was moved between entities may.
    pub(crate) fn take(&mut self, pose: &Pose) -> bool {
        self.fresh = Arc::ptr_eq(&self.rig, &pose.rig);
        if self.fresh {
            self.values.copy_from_slice(&pose.values);
            self.rig.place(&self.values, &mut self.globals);
        }
        self.fresh
    }

    /// Where a socket lies in the model.
    pub(crate) fn joint(&self, socket: &Socket) -> Option<Affine3A> {
        let joints = &self.rig.rows[..self.rig.skeletal];
        let known =
            socket.row.map(|row| row as usize).filter(|&row| joints.get(row).is_some_and(|it| it.name == socket.joint));
        let row = known.or_else(|| self.rig.joint(socket.joint()).inspect_err(|why| self.rig.warn(why)).ok())?;
        Some(self.globals[row])
    }
}

/// What poses do to a scene's instances.
#[derive(Clone, Copy)]
pub struct SkinPoses<'a> {
    pub(crate) instances: &'a Tracked<MeshInstance>,
    pub(crate) deformed: &'a Tracked<Deformed>,
    pub(crate) model_instances: &'a ModelInstances,
}

impl<'a> SkinPoses<'a> {
    /// That of an instance's slot. None if it is rigid.
    pub fn get(&self, slot: usize) -> Option<SkinPose<'a>> {
        self.of_node(self.instances.node(slot)?)
    }

    pub(crate) fn of_node(&self, node: NodeId) -> Option<SkinPose<'a>> {
        let &Deformed { placement, skin, weights: [from, to] } = self.deformed.get(node)?;
        let shown = self.model_instances.shown(placement as usize)?;
        let skin = skin.and_then(|skin| shown.rig.skins.get(skin as usize));
        Some(SkinPose { skin, globals: &shown.globals, weights: shown.values.get(from as usize..to as usize)? })
    }
}

/// What a pose does to one instance.
pub struct SkinPose<'a> {
    skin: Option<&'a Skin>,
    globals: &'a [Affine3A],
    weights: &'a [Vec4],
}

impl SkinPose<'_> {
    /// Where a skinned instance lies in its model. One whose joints mirror it is placed mirrored and has that taken
    /// out of its palette, so that its triangles are wound as those of any mirrored instance.
    pub(crate) fn space(&self) -> Option<Affine3A> {
        self.skin.map(
            |skin| if skin.mirrored { Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0)) } else { Affine3A::IDENTITY },
        )
    }

    /// Fills `palette` with a matrix for each joint that moves the mesh, unless it has no skin. Returns its bounds.
    pub fn apply(&self, mesh: &Mesh, palette: &mut Vec<Affine3A>) -> Option<Aabb> {
        palette.clear();
        if let Some((skin, space)) = self.skin.zip(self.space()) {
            let matrix = |joint: usize| Some(self.globals[*skin.rows.get(joint)? as usize] * skin.inverse_binds[joint]);
            palette.extend(mesh.deformable().joints.iter().map(|&it| matrix(it.into()).unwrap_or_default()));
            palette.iter_mut().take_while(|_| skin.mirrored).for_each(|it| *it = space * *it);
        }
        mesh.posed_bounds(palette, self.weights(mesh))
    }

    /// The mesh's morph targets that count, with their weights.
    pub fn weights(&self, mesh: &Mesh) -> impl Iterator<Item = (usize, f32)> {
        let weights = self.weights.iter().map(|it| it.x).take(mesh.deformable().morphs.len());
        weights.enumerate().filter(|(_, weight)| *weight != 0.0 && weight.is_finite())
    }
}

impl Scene {
    /// How poses deform instances, as of the last update.
    #[doc(hidden)]
    pub fn skin_poses(&self) -> SkinPoses<'_> {
        SkinPoses { instances: self.feed.of(), deformed: self.feed.of(), model_instances: self.features.get() }
    }

    pub(crate) fn shown_meshes(&self) -> impl Iterator<Item = (&MeshInstance, &Affine3A, Option<SkinPose<'_>>)> {
        let poses = self.skin_poses();
        poses
            .instances
            .iter()
            .filter_map(move |(node, it)| Some((it, self.hierarchy.shown(*node)?, poses.of_node(*node))))
    }

    /// Marks the sockets and the meshes of the models whose pose has just changed.
    pub(crate) fn mark_posed(&mut self) {
        let (model_instances, models) = (self.features.get::<ModelInstances>(), self.feed.of::<Model>());
        let fresh = |slot: usize| model_instances.shown(slot).is_some_and(|it| it.fresh);
        for &(node, _) in self.feed.of::<Socket>().iter() {
            if self.hierarchy.owner(node).and_then(|owner| models.slot(owner)).is_some_and(fresh) {
                self.hierarchy.touch(node);
            }
        }
        let posed = self.feed.of::<Deformed>().iter().filter(|it| fresh(it.1.placement as usize));
        self.feed.of::<MeshInstance>().mark_posed(posed.map(|it| it.0));
    }
}

/// Tells the hierarchy which nodes own sockets and skins, and which sockets have changed.
pub(super) fn compare(Scene { world, feed, hierarchy, .. }: &mut Scene) {
    feed.preview::<Model>(world, |node, value, _| hierarchy.set_owner(node, value.is_some()));
    feed.preview::<Socket>(world, |node, value, old| _ = (value != old).then(|| hierarchy.touch(node)));
}

/// Sockets and skinned meshes take their place from their model's pose, and not from their parent.
pub(super) fn propagate(Scene { feed, features, hierarchy, .. }: &mut Scene) {
    let poses = SkinPoses { instances: feed.of(), deformed: feed.of(), model_instances: features.get() };
    let (sockets, models) = (feed.of::<Socket>(), feed.of::<Model>());
    match sockets.is_empty() && poses.deformed.is_empty() {
        true => hierarchy.propagate(|_, _| None),
        false => hierarchy.propagate(|node: NodeId, owner: NodeId| match sockets.get(node) {
            Some(socket) => poses.model_instances.shown(models.slot(owner)?)?.joint(socket),
            None => poses.of_node(node)?.space(),
        }),
    }
}
