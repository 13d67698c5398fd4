//! A game's own compute passes and draws, with buffers of its own. Their GLSL is compiled at run time.

mod buffer;
mod program;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use buffer::{Argument, GpuBuffer};
use bytemuck::bytes_of;
use parking_lot::Mutex;
use program::GamePrograms;
pub(super) use program::cook_program;
use scoria_engine::{Blend, Handle, Layers, Scene, SceneReader, Shader};
use scoria_vk::{BlendDepthState, Device, Dispatch, Graph, ImageHandle, Load, MOST_GROUPS};

use super::common::RenderView;
use super::gpu_scene::{FrameContext, RenderFeature, ViewContext, register_feature};
use super::post::blend_state;
use crate::error::{Error, Result};

/// A game's own work on the GPU. Add it to [`GpuPasses`]. The frame graph derives its barriers.
///
/// The manual's page on extending the engine has a whole example.
#[doc(alias("compute shader", "render graph node", "RenderFeature", "CompositorEffect"))]
pub trait GpuPass: Send + Sync + 'static {
    /// Those that it runs. It is first called in the frame in which all of them have loaded and compiled, or failed to.
    fn shaders(&self) -> &[Handle<Shader>];

    /// Once a frame, after the scene's update and before any camera.
    fn compute(&mut self, _frame: &mut GpuFrame<'_>) -> Result {
        Ok(())
    }

    /// For each camera, after transparent surfaces and before anti-aliasing.
    fn draw(&mut self, _view: &mut GpuView<'_>) -> Result {
        Ok(())
    }
}

type Make = Arc<dyn Fn(&mut Scene) -> Box<dyn GpuPass> + Send + Sync>;

/// A resource that lists a scene's [`GpuPass`]es, in the order in which they run.
#[derive(Clone, Default)]
pub struct GpuPasses(Vec<(u64, Make)>);

impl GpuPasses {
    /// Each renderer calls `make` before its first frame, and again if its device is lost, as the buffers are then.
    pub fn add<P: GpuPass>(&mut self, make: impl Fn(&mut Scene) -> P + Send + Sync + 'static) -> &mut Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        self.0.push((NEXT.fetch_add(1, Ordering::Relaxed), Arc::new(move |scene| Box::new(make(scene)))));
        self
    }
}

/// The frame, to a [`GpuPass`].
pub struct GpuFrame<'a> {
    /// As of its last update.
    pub scene: &'a Scene,
    graph: &'a mut Graph,
    programs: &'a mut GamePrograms,
}

impl GpuFrame<'_> {
    /// Runs a compute shader with at least so many threads across, down and deep. `name` is for the statistics.
    ///
    /// Nothing runs while a shader that [`GpuPass::shaders`] left out is loading. If it does not compile or fit its arguments, that is logged once, and is
    /// the handle's state.
    pub fn dispatch<'b>(
        &mut self,
        name: &'static str,
        shader: &Handle<Shader>,
        threads: [u32; 3],
        arguments: impl IntoIterator<Item = Argument<'b>>,
    ) -> Result {
        let Some(bound) = self.programs.bind::<false>(self.graph, shader, arguments.into_iter().collect(), &[])? else {
            return Ok(());
        };
        let threads = match threads {
            [count, 1, 1] if bound.group_size()[1..] == [1, 1] => Dispatch::Row(count),
            size if size.iter().zip(bound.group_size()).all(|(size, group)| size.div_ceil(group) <= MOST_GROUPS) => {
                Dispatch::Volume(size)
            }
            size => {
                return Err(Error::Limit(format!(
                    "{name}: {size:?} threads are past the limit of 65,535 groups each way"
                )));
            }
        };
        self.graph.compute(name, threads, bound);
        Ok(())
    }

    /// Likewise, with as many work groups across, down and deep as the first record of `groups` says when it runs.
    pub fn dispatch_indirect<'b>(
        &mut self,
        name: &'static str,
        shader: &Handle<Shader>,
        groups: &mut GpuBuffer<[u32; 3]>,
        arguments: impl IntoIterator<Item = Argument<'b>>,
    ) -> Result {
        if !groups.is_empty()
            && let Some(bound) =
                self.programs.bind::<false>(self.graph, shader, arguments.into_iter().collect(), &[])?
        {
            let groups = groups.upload(self.graph)?;
            self.graph.compute_indirect(name, (&groups.cast(), 0), bound);
        }
        Ok(())
    }
}

/// One camera's picture, to a [`GpuPass`].
pub struct GpuView<'a> {
    /// Those that the camera sees.
    pub layers: Layers,
    graph: &'a mut Graph,
    programs: &'a mut GamePrograms,
    view: &'a RenderView,
    targets: [&'a mut ImageHandle; 2],
}

impl GpuView<'_> {
    /// Draws both faces of `vertices / 3` triangles, under the depth test. Only [`Blend::Replace`] writes depth.
    ///
    /// The shader is compiled twice, with `VERTEX` and with `FRAGMENT` defined, and writes premultiplied radiance times
    /// `exposure`. Besides its arguments it may name `mat4 clip_from_relative`, which takes positions less `eye`;
    /// `vec3 eye`, `right` and `up`; `float exposure`; and `uvec2 size`. Failures are as for [`GpuFrame::dispatch`].
    pub fn draw<'b>(
        &mut self,
        name: &'static str,
        shader: &Handle<Shader>,
        vertices: u32,
        blend: Blend,
        arguments: impl IntoIterator<Item = Argument<'b>>,
    ) -> Result {
        let view = &self.view.view;
        let given = [
            ("clip_from_relative", bytes_of(&view.clip_from_relative)),
            ("eye", bytes_of(&view.eye)),
            ("right", bytes_of(&view.right)),
            ("up", bytes_of(&view.up)),
            ("exposure", bytes_of(&view.exposure)),
            ("size", bytes_of(&view.size)),
        ];
        if let Some(bound) = self.programs.bind::<true>(self.graph, shader, arguments.into_iter().collect(), &given)? {
            let mode = blend_state(blend).unwrap_or(BlendDepthState::Nearest);
            let [color, depth] = self.targets.each_mut().map(|it| Some((&mut **it, Load::Keep)));
            self.graph.raster(name, color, depth).mode(mode).shader(bound).triangles(0..vertices);
        }
        Ok(())
    }
}

/// Those that one renderer has made. Views share the features, and these change as they draw.
pub(crate) struct RunningPasses(Mutex<Running>);

#[derive(Default)]
struct Running {
    all: Vec<Made>,
    programs: GamePrograms,
}

struct Made {
    id: u64,
    pass: Box<dyn GpuPass>,
    has_started: bool,
}

register_feature!(RunningPasses);

impl RenderFeature for RunningPasses {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(Mutex::default()))
    }
}

impl RunningPasses {
    /// Makes those that are new to the scene's list, and drops those that have left it.
    pub(crate) fn follow(&mut self, scene: &mut Scene) {
        let all = &mut self.0.get_mut().all;
        let listed = scene.resources.get::<GpuPasses>();
        let wanted = listed.as_ref().map_or(&[][..], |it| &it.0);
        all.retain(|own| wanted.iter().any(|it| it.0 == own.id));
        let new: Vec<(u64, Make)> = wanted.iter().filter(|it| all.iter().all(|own| own.id != it.0)).cloned().collect();
        drop(listed);
        if !new.is_empty() {
            all.extend(new.into_iter().map(|(id, make)| Made { id, pass: make(scene), has_started: false }));
            // They may have begun to track a component.
            scene.refresh();
        }
    }

    pub(crate) fn compute(&mut self, FrameContext { graph, scene, gpu_scene, .. }: &mut FrameContext<'_>) -> Result {
        let Running { all, programs } = self.0.get_mut();
        programs.sweep();
        gpu_scene.is_drawn_over |= !all.is_empty();
        for it in all.iter_mut().filter(|it| !it.has_started) {
            it.has_started = it.pass.shaders().iter().filter(|shader| !programs.is_settled(graph, shader)).count() == 0;
        }
        let mut started = all.iter_mut().filter(|it| it.has_started);
        started.try_for_each(|it| it.pass.compute(&mut GpuFrame { scene, graph, programs }))
    }
}

pub(crate) fn draw(cx: &mut ViewContext<'_>, color: &mut ImageHandle, depth: &mut ImageHandle) -> Result {
    let (Running { all, programs }, view) = (&mut *cx.features.get::<RunningPasses>().0.lock(), cx.camera);
    let mut target =
        GpuView { layers: Layers(view.view.layers), graph: cx.graph, programs, view, targets: [color, depth] };
    all.iter_mut().filter(|it| it.has_started && view.sees).try_for_each(|it| it.pass.draw(&mut target))
}

scoria_engine::impl_debug!(GpuPasses GpuFrame<'_> GpuView<'_>);
