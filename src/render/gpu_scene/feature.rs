//! What a feature of the renderer provides. Each registers itself, so nothing lists them.

use std::any::{Any, TypeId};
use std::sync::Arc;

use scoria_engine::legion::Entity;
use scoria_engine::{SceneChanges, SceneReader};
use scoria_vk::{BufferHandle, Device, Graph};

use super::context::{FrameContext, UploadContext, WriteContext};
use super::handles::GpuSceneHandles;
use super::regions::Region;
use crate::error::Result;
use crate::render::common::Stats;
use crate::render::shaders::View;

/// It owns its tables, caches and counters. These steps run in every frame, also in one that only traces or bakes.
/// The passes that make a picture are called by name, in `frame/mod.rs` and `frame/view.rs`.
pub(crate) trait RenderFeature: Any + Send + Sync {
    /// It has `reader` watch the components that it mirrors.
    fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self>
    where
        Self: Sized;

    /// Takes what changed, and keeps its tables' handles for the frame. The assets that it names are uploaded next.
    fn upload(&mut self, _: &mut Graph, _: SceneChanges<'_>, _: &mut UploadContext<'_>) -> Result {
        Ok(())
    }

    /// Writes the instances that it has [reserved](UploadContext::reserve), now that the tables have room.
    fn write(&mut self, _: &mut Graph, _: SceneChanges<'_>, _: &mut WriteContext<'_>) -> Result {
        Ok(())
    }

    /// Adds the passes that run once a frame, before any view.
    fn prepare(&mut self, _: &mut FrameContext<'_>) -> Result {
        Ok(())
    }

    /// Adds those that run between a cull and its draws. A camera gives each instance's visibility, and a shadow map none.
    fn after_cull(&self, _: &mut Graph, _: &GpuSceneHandles, _: View, _: Option<&BufferHandle<u32>>) {}

    /// Adds each run of the instances that it has reserved, in order, with its length and its entity.
    fn owners(&self, _: &mut Vec<(Region, usize, Option<Entity>)>) {}

    /// Fills in its statistics, from the frame's counters.
    fn report(&self, _counters: &[u32], _: &mut Stats) {}
}

/// One of each, in the order of their steps. One is missing while it is lent out, to take a step.
pub(crate) struct RenderFeatures {
    all: Vec<Option<Box<dyn RenderFeature>>>,
    types: Vec<TypeId>,
}

/// See [`register_feature`].
pub(crate) struct Registration {
    module: &'static str,
    id: TypeId,
    after: &'static [TypeId],
    new: NewFeature,
}

type NewFeature = fn(&Arc<Device>, &mut SceneReader) -> Result<Box<dyn RenderFeature>>;

inventory::collect!(Registration);

/// Gives every renderer a feature, which takes each step after those that it names.
macro_rules! register_feature {
    ($feature:ty $(, after $earlier:ty)*) => {
        inventory::submit!($crate::render::gpu_scene::Registration::of::<$feature>(
            module_path!(),
            const { &[$(std::any::TypeId::of::<$earlier>()),*] },
        ));
    };
}
pub(crate) use register_feature;

impl Registration {
    pub(crate) const fn of<F: RenderFeature>(module: &'static str, after: &'static [TypeId]) -> Self {
        Self { module, id: TypeId::of::<F>(), after, new: |device, reader| Ok(Box::new(F::new(device, reader)?)) }
    }
}

impl RenderFeatures {
    /// Where they name no order, that of their modules' paths holds, since the linker's varies.
    pub(super) fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        let (mut left, mut all, mut types): (Vec<&Registration>, _, _) =
            (inventory::iter::<Registration>.into_iter().collect(), Vec::new(), Vec::new());
        left.sort_unstable_by_key(|it| it.module);
        while !left.is_empty() {
            let next = left.iter().position(|it| left.iter().all(|other| !it.after.contains(&other.id)));
            let next = left.remove(next.expect("no feature comes after itself"));
            all.push(Some((next.new)(device, reader)?));
            types.push(next.id);
        }
        Ok(Self { all, types })
    }

    pub(super) fn place<F: RenderFeature>(&self) -> usize {
        self.types.iter().position(|it| *it == TypeId::of::<F>()).expect("the feature is registered")
    }

    pub(crate) fn get<F: RenderFeature>(&self) -> &F {
        self.all[self.place::<F>()]
            .as_deref()
            .and_then(|it| (it as &dyn Any).downcast_ref())
            .expect("it is not lent out")
    }

    pub(crate) fn get_mut<F: RenderFeature>(&mut self) -> &mut F {
        let place = self.place::<F>();
        self.all[place].as_deref_mut().and_then(|it| (it as &mut dyn Any).downcast_mut()).expect("it is not lent out")
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn RenderFeature> {
        self.all.iter().flatten().map(|it| &**it)
    }

    /// See [`RenderFeature::after_cull`].
    pub(crate) fn after_cull(
        &self,
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        view: View,
        visibility: Option<&BufferHandle<u32>>,
    ) {
        self.iter().for_each(|it| it.after_cull(graph, gpu_scene, view, visibility));
    }

    /// Has each take a step with a context, in which it finds the others.
    pub(super) fn lend_each<C>(
        cx: &mut C,
        features: fn(&mut C) -> &mut Self,
        mut step: impl FnMut(&mut dyn RenderFeature, &mut C) -> Result,
    ) -> Result {
        (0..features(cx).all.len()).try_for_each(|place| Self::lend(cx, features, place, &mut step))
    }

    /// Likewise for one.
    pub(super) fn lend<C>(
        cx: &mut C,
        features: fn(&mut C) -> &mut Self,
        place: usize,
        step: impl FnOnce(&mut dyn RenderFeature, &mut C) -> Result,
    ) -> Result {
        let Some(mut it) = features(cx).all[place].take() else { return Ok(()) };
        let outcome = step(&mut *it, cx);
        features(cx).all[place] = Some(it);
        outcome
    }
}
