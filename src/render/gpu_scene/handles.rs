//! The GPU scene's tables, in the frame being built.

use std::sync::Arc;

use scoria_engine::Aabb;
use scoria_vk::{BufferHandle, Graph, Recompiled, Shader, Variant};

use super::custom::{ClassVariant, UsersPrograms};
use super::instance_group::InstanceGroupHandles;
use super::material::MaterialHandles;
use super::mesh::MeshHandles;
use super::quads::QuadHandles;
use super::regions::{Region, RegionStarts};
use super::skinning::DeformHandles;
use super::streaming::FeedbackHandles;
use crate::render::common::Clock;
use crate::render::shaders::{self, CLASS_MESH, GpuSceneBuffers, Instance, InstanceTransform, MeshLod};

pub(crate) struct GpuSceneHandles {
    /// Whether any has changed since the frame before.
    pub(crate) is_changed: bool,
    /// Whether instances may have changed besides those that the change feed names, as with a mesh, a material or a terrain.
    pub(crate) is_changed_widely: bool,
    pub(crate) instances: BufferHandle<Instance>,
    pub(crate) transforms: BufferHandle<InstanceTransform>,
    /// Those of the frame before, if motion was asked for. An instance that is new or changed has its present one.
    pub(crate) previous_transforms: BufferHandle<InstanceTransform>,
    /// For the slots that have no entry in those.
    pub(crate) rigid_motions: Option<BufferHandle<shaders::RigidMotion>>,
    pub(crate) motion: bool,
    pub(crate) instance_groups: InstanceGroupHandles,
    pub(crate) deformations: DeformHandles,
    pub(crate) meshes: MeshHandles,
    pub(crate) materials: MaterialHandles,
    pub(crate) feedback: FeedbackHandles,
    pub(crate) lights: BufferHandle<shaders::Light>,
    pub(crate) instance_slots: u32,
    /// At most so many instances are blended or faded, and so many are glass.
    pub(crate) most_blended: u32,
    pub(crate) most_glass: u32,
    pub(crate) tints: BufferHandle<shaders::Tint>,
    /// Around those that features have [included](super::UploadContext::include).
    pub(crate) reserved_bounds: Option<Aabb>,
    /// Whether any instance goes at a distance from the eye.
    pub(crate) has_draw_distances: bool,
    pub(super) regions: RegionStarts,
    /// The records of the two kinds of mesh that have no vertices. Their features write them.
    pub(crate) terrains: BufferHandle<shaders::Terrain>,
    pub(crate) impostors: BufferHandle<shaders::Impostor>,
    pub(crate) quads: QuadHandles,
    pub(crate) light_slots: u32,
    /// The shader flags that are in use, and the switches that are on.
    pub(crate) flags: u64,
    /// Whether anything besides blended materials is drawn over the opaque surfaces.
    pub(crate) is_drawn_over: bool,
    pub(super) programs: Arc<UsersPrograms>,
    /// The brightest, with its slot: as it lights the scene, and before an atmosphere dims it.
    pub(crate) sun: Option<(u32, shaders::Light)>,
    pub(crate) sun_above_air: Option<(u32, shaders::Light)>,
    pub(crate) clock: Clock,
}

impl GpuSceneHandles {
    pub(crate) fn buffers(&self) -> GpuSceneBuffers<'_> {
        let Self { instances, transforms, meshes: MeshHandles { records: meshes, lods, geometry, .. }, .. } = self;
        let MaterialHandles { records: materials, maps, parameters, .. } = &self.materials;
        let (terrains, impostors, first_impostor) = (&self.terrains, &self.impostors, self.first(Region::StandIns));
        GpuSceneBuffers {
            instances,
            transforms,
            meshes,
            lods,
            materials,
            maps,
            parameters,
            tints: &self.tints,
            geometry,
            terrains,
            impostors,
            first_impostor,
        }
    }

    pub(crate) fn geometry(&self) -> &BufferHandle<u32> {
        &self.meshes.geometry
    }

    /// The slot at which a region starts.
    pub(crate) fn first(&self, region: Region) -> u32 {
        self.regions[region as usize]
    }

    pub(crate) fn lods(&self) -> &BufferHandle<MeshLod> {
        &self.meshes.lods
    }

    pub(crate) fn lod_slots(&self) -> u32 {
        self.meshes.lod_slots as u32
    }

    /// Any of some flags, or of some switches.
    pub(crate) fn uses(&self, any: impl Into<u64>) -> bool {
        self.flags & any.into() != 0
    }

    pub(crate) fn set_switch(&mut self, switch: u64, is_on: bool) {
        self.flags = self.flags & !switch | if is_on { switch } else { 0 };
    }

    /// A shader, with only the features that the scene uses.
    pub(crate) fn specialise<S: Shader>(&self, shader: S) -> (S, Variant) {
        (shader, Variant { constant: self.flags, code: None })
    }

    /// Likewise, with every user's shader in it: a ray may meet any. The frame must be one that waits, or have seen that it is
    /// [ready](Self::is_joined).
    pub(crate) fn specialise_joined<S: Shader>(&self, graph: &mut Graph, shader: S) -> (S, Variant) {
        (shader, Variant { constant: self.flags, code: self.programs.joined(graph, S::program(), !0).flatten() })
    }

    /// If it is not, it is compiled in the background.
    pub(crate) fn is_joined<S: Shader>(&self, graph: &mut Graph) -> bool {
        self.programs.joined(graph, S::program(), !0).is_some()
    }

    /// The code of a shader with all the users' shaders in it that have any of these roles, once that is ready.
    pub(crate) fn joined_code<S: Shader>(&self, graph: &mut Graph, roles: u32) -> Option<Arc<Recompiled>> {
        self.programs.joined(graph, S::program(), roles).flatten()
    }

    /// The forms of a shader for the users' shaders that have any of these roles.
    pub(crate) fn users_variants<S: Shader>(&self, roles: u32) -> impl Iterator<Item = ClassVariant> {
        self.programs.variants(S::program(), roles, self.flags)
    }

    /// The engine's own form, and then those.
    pub(crate) fn variants<S: Shader>(&self, roles: u32) -> impl Iterator<Item = ClassVariant> {
        let own = ClassVariant {
            material_class: CLASS_MESH,
            draw_class: 0,
            variant: Variant { constant: self.flags, code: None },
        };
        [own].into_iter().chain(self.users_variants::<S>(roles))
    }

    /// The highest draw class among them.
    pub(crate) fn last_draw_class<S: Shader>(&self, roles: u32) -> u32 {
        self.users_variants::<S>(roles).map(|it| it.draw_class).max().unwrap_or(0)
    }
}
