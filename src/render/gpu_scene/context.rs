//! What features are given in each step of a frame.

use std::any::Any;

use scoria_engine::legion::Entity;
use scoria_engine::{Aabb, Environment, Handle, Mesh, Scene};
use scoria_vk::{BufferHandle, Graph, ImageHandle};

use super::feature::{RenderFeature, RenderFeatures};
use super::handles::GpuSceneHandles;
use super::instance_group::InstanceGroups;
use super::material::Materials;
use super::mesh::Meshes;
use super::quads::QuadHandles;
use super::regions::{Owners, Region, Regions};
use super::streaming::Feedback;
use super::texture::Textures;
use crate::error::Result;
use crate::render::common::{Clock, RenderSettings, RenderView, ViewHistory, new_counters};
use crate::render::shaders::RigidMotion;
use crate::render::shaders::{self, Light};

/// For [`RenderFeature::upload`]: the parts of the GPU scene that features add to.
pub(crate) struct UploadContext<'a> {
    pub(crate) meshes: &'a mut Meshes,
    pub(crate) materials: &'a mut Materials,
    pub(crate) textures: &'a mut Textures,
    pub(crate) features: &'a mut RenderFeatures,
    pub(crate) tints: &'a BufferHandle<shaders::Tint>,
    pub(crate) environment: &'a Environment,
    pub(crate) clock: Clock,
    /// The shader flags and switches that they need in this frame.
    pub(crate) flags: u64,
    /// Whether anything reads motion vectors, and whether a reserved instance may have moved.
    pub(crate) wants_motion: bool,
    pub(crate) has_moved: bool,
    pub(crate) quads: Option<QuadHandles>,
    /// See [`include`](Self::include).
    pub(super) bounds: Option<Aabb>,
    /// For instances that have changed, in the order of their slots: the mesh to draw instead, and its lightmap's texels.
    pub(crate) substitutes: Vec<(usize, Handle<Mesh>, u32)>,
    pub(super) regions: &'a mut Regions,
}

impl UploadContext<'_> {
    /// Makes room for instances that the feature writes itself. It returns the first's place in the region.
    pub(crate) fn reserve(&mut self, region: Region, count: usize) -> u32 {
        self.regions.reserve(region, count)
    }

    /// Notes where reserved instances lie, if they may be far from all entities.
    pub(crate) fn include(&mut self, bounds: Aabb) {
        self.bounds = Some(self.bounds.map_or(bounds, |it| it.union(bounds)));
    }

    pub(crate) fn switch_on(&mut self, flags: impl Into<u64>, is_on: bool) {
        self.flags |= if is_on { flags.into() } else { 0 };
    }
}

/// For [`RenderFeature::write`].
pub(crate) struct WriteContext<'a> {
    pub(crate) gpu_scene: &'a mut GpuSceneHandles,
    pub(crate) textures: &'a mut Textures,
    pub(crate) instance_groups: &'a mut InstanceGroups,
    /// In the order of their slots.
    pub(crate) deformations: &'a super::skinning::Deformations,
    pub(crate) rigid_motions: &'a mut Vec<RigidMotion>,
    pub(super) features: &'a mut RenderFeatures,
}

/// A frame whose tables are up to date.
pub(crate) struct FrameContext<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) scene: &'a mut Scene,
    pub(crate) settings: &'a RenderSettings,
    pub(crate) cameras: &'a [RenderView],
    pub(crate) gpu_scene: GpuSceneHandles,
    pub(crate) textures: &'a mut Textures,
    pub(crate) features: &'a mut RenderFeatures,
    pub(crate) feedback: &'a mut Feedback,
    pub(crate) owners: &'a Owners,
    /// By slot, as far as the last light that casts shadows. The others give no light here.
    pub(crate) casting_lights: &'a [Light],
    pub(crate) counters: BufferHandle<u32>,
    /// Of one that is smooth, and clamps.
    pub(crate) sampler_index: u32,
}

/// One camera's picture in such a frame.
pub(crate) struct ViewContext<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) settings: &'a RenderSettings,
    pub(crate) camera: &'a RenderView,
    pub(crate) history: &'a mut ViewHistory,
    pub(crate) gpu_scene: &'a GpuSceneHandles,
    pub(crate) textures: &'a mut Textures,
    pub(crate) features: &'a RenderFeatures,
    /// Only the main camera's reach the statistics.
    pub(crate) counters: BufferHandle<u32>,
    pub(crate) sampler_index: u32,
}

impl FrameContext<'_> {
    /// Has one feature take a step of its own.
    pub(crate) fn step<F: RenderFeature>(&mut self, step: impl FnOnce(&mut F, &mut Self) -> Result) -> Result {
        let place = self.features.place::<F>();
        RenderFeatures::lend(
            self,
            |it| it.features,
            place,
            |it, frame| (it as &mut dyn Any).downcast_mut().map_or(Ok(()), |it| step(it, frame)),
        )
    }

    pub(crate) fn view<'a>(&'a mut self, camera: &'a RenderView, history: &'a mut ViewHistory) -> ViewContext<'a> {
        let counters = if camera.is_main { self.counters.alias() } else { new_counters(self.graph) };
        let Self { graph, settings, gpu_scene, textures, features, sampler_index, .. } = self;
        ViewContext {
            graph,
            settings,
            camera,
            history,
            gpu_scene,
            textures,
            features,
            counters,
            sampler_index: *sampler_index,
        }
    }

    /// For the slots that features have reserved: the first of each run that one entity has, in order.
    pub(crate) fn reserved_owners(&self) -> Vec<(usize, Option<Entity>)> {
        let (mut runs, mut next) = (Vec::new(), self.gpu_scene.regions);
        self.features.iter().for_each(|it| it.owners(&mut runs));
        runs.sort_by_key(|it| it.0);
        let place = |(region, len, owner): (Region, usize, Option<Entity>)| {
            next[region as usize] += len as u32;
            (next[region as usize] as usize - len, owner)
        };
        runs.into_iter().map(place).collect()
    }
}

impl ViewContext<'_> {
    /// What the tiles of lights, decals and probes are fitted to. Without it, nothing is culled or binned.
    pub(crate) fn binning_depth<'b>(&self, depth: &'b ImageHandle) -> Option<&'b ImageHandle> {
        self.settings.binning.then_some(depth)
    }
}
