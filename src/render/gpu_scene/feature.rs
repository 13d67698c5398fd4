//! What a feature that has tables on the GPU provides. [`features`](crate::render::frame::features) lists them.

use std::any::Any;
use std::sync::Arc;

use scoria_engine::legion::Entity;
use scoria_engine::{SceneChanges, SceneReader};
use scoria_vk::{BufferHandle, Device, Graph};

use super::GpuSceneHandles;
use super::material::Materials;
use super::mesh::Meshes;
use crate::error::Result;
use crate::render::common::{Clock, Stats};
use crate::render::shaders::{Counters, View};

/// It owns its tables and its counters. The frame calls its passes by name, but for those of the steps here.
pub(crate) trait RenderFeature: Any + Send + Sync {
    /// It has `reader` watch the components that it mirrors.
    fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self>
    where
        Self: Sized;

    /// Takes what changed, and keeps its tables' handles for the frame. The assets that it names are uploaded next.
    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, shared: &mut Shared<'_>) -> Result<()>;

    /// Adds the passes that run once a frame, before any view.
    fn simulate(&self, _: &mut Graph, _: &GpuSceneHandles, _: &mut BufferHandle<Counters>) {}

    /// Adds those that run between a cull and its draws. A camera gives each instance's visibility, and a shadow map none.
    fn after_cull(&self, _: &mut Graph, _: &GpuSceneHandles, _: View, _: Option<&BufferHandle<u32>>) {}

    /// Adds the entity of each instance that it has [reserved](Shared::reserve).
    fn owners(&self, _: &mut Vec<Option<Entity>>) {}

    /// Fills in its statistics.
    fn report(&self, _: &Counters, _: &mut Stats) {}
}

/// The parts of the GPU scene that features add to.
pub(crate) struct Shared<'a> {
    pub(crate) meshes: &'a mut Meshes,
    pub(crate) materials: &'a mut Materials,
    pub(crate) clock: Clock,
    /// The shader flags that they need in this frame.
    pub(crate) flags: u32,
    pub(super) reserved: usize,
}

impl Shared<'_> {
    /// Makes room for instances, each with a mesh record, that the feature's own passes write. It returns the first's
    /// distance from [`GpuSceneHandles::first_reserved`].
    pub(crate) fn reserve(&mut self, count: usize) -> u32 {
        self.reserved += count;
        (self.reserved - count) as u32
    }
}

/// One of each, in the order of their steps.
pub(crate) struct RenderFeatures(Box<[Box<dyn RenderFeature>]>);

impl RenderFeatures {
    pub(crate) fn new<const N: usize>(all: [Box<dyn RenderFeature>; N]) -> Self {
        Self(all.into())
    }

    pub(crate) fn get<F: RenderFeature>(&self) -> &F {
        self.iter().find_map(|it| (it as &dyn Any).downcast_ref()).expect("the feature is in the list")
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn RenderFeature> {
        self.0.iter().map(|it| &**it)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn RenderFeature>> {
        self.0.iter_mut()
    }
}
