//! Users' passes. Each is compiled into a program of its own. See `shaders/post/custom_pass/run.comp.glsl`.

use std::collections::BTreeMap;
use std::sync::Arc;

use scoria_engine::{Error, Layers, Parameter, Pass, SceneChanges, SceneReader, Shader, Stage, WeakHandle};
use scoria_vk::{Device, Dispatch, Format, Graph, ImageDesc, ImageHandle, Shader as _, Variant};

use super::PostChain;
use crate::error::Result;
use crate::render::common::{Built, Compiled, Reloading, Resident, copy, paint};
use crate::render::geometry::GBuffer;
use crate::render::gpu_scene::{
    FrameContext, RenderFeature, Textures, UploadContext, ViewContext, compile_pass, register_feature,
};
use crate::render::shaders::{CustomPassRun, PassValues, View};

pub(crate) struct CustomPasses {
    /// A shader's copy is its slot.
    resident: Resident<Shader, usize>,
    programs: BTreeMap<usize, (WeakHandle<Shader>, Reloading<Arc<Form>>)>,
    /// In order.
    ready: Vec<Ready>,
}

/// What a program was compiled from.
struct Form {
    shader: Shader,
    /// Whether it writes where it likes, over a copy of the colour.
    computes: bool,
}

/// A pass that can run in this frame.
struct Ready {
    pass: Pass,
    layers: Layers,
    compiled: Compiled<Arc<Form>>,
}

register_feature!(CustomPasses);

impl RenderFeature for CustomPasses {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Pass>();
        Ok(Self { resident: Resident::new(), programs: BTreeMap::new(), ready: Vec::new() })
    }

    /// Compiles what is new or edited, and requires the passes' textures.
    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let (scene, textures) = (changes.scene, &mut *cx.textures);
        self.ready.clear();
        let passes = changes.of::<Pass>();
        let even_if_hidden = (0..passes.slots()).filter_map(|slot| passes.value(slot));
        even_if_hidden.for_each(|pass| _ = self.resident.slot(pass.shader.shader()));
        let mut gone = Vec::new();
        let stale = self.resident.take_stale(|slot| gone.push(slot));
        self.programs.retain(|slot, _| !gone.contains(slot) || stale.iter().any(|it| it.0 == *slot));
        for (slot, handle) in stale {
            *self.resident.copy(slot) = Some(slot);
            let shader = handle.read().clone();
            let (_, program) =
                self.programs.entry(slot).or_insert_with(|| (handle.downgrade(), Reloading::new(&handle)));
            if shader.code() != ("", "") {
                program.start(CustomPassRun::program(), move || {
                    let (stages, computes) = compile_pass(&shader, None)?;
                    Ok(Built { stages, group_size: None, found: Arc::new(Form { shader, computes }) })
                });
            }
        }
        for (handle, program) in self.programs.values_mut() {
            if let Some((verdict, handle)) = program.advance(graph).and_then(|it| Some((it, handle.upgrade()?))) {
                handle.judge(verdict.map_err(Error::Shader));
            }
        }
        let ready = |(pass, layers): (&Pass, Layers)| {
            let compiled = self.programs.get(&self.resident.slot(pass.shader.shader()))?.1.current.clone()?;
            Some(Ready { pass: pass.clone(), layers, compiled })
        };
        let mut all: Vec<Ready> = scene.passes().filter_map(ready).collect();
        all.sort_by_key(|it| it.pass.order);
        for it in &all {
            if let Stage::Texture(canvas) = &it.pass.stage {
                textures.require_canvas(canvas);
            }
            for value in it.pass.shader.values_for(&it.compiled.found.shader) {
                if let Parameter::Image(map) = value {
                    textures.require(&map.texture);
                }
            }
        }
        cx.wants_motion |= all.iter().any(|it| it.reads("motion_at"));
        self.ready = all;
        Ok(())
    }
}

/// Runs a camera's passes of one stage.
pub(crate) fn run(cx: &mut ViewContext<'_>, stage: &Stage, color: &mut ImageHandle, gbuffer: &GBuffer) -> Result {
    let view = cx.camera.view;
    for it in cx.features.get::<CustomPasses>().ready.iter().filter(|it| it.applies(stage, &view)) {
        *color = it.run(cx.graph, cx.textures, color, (view, Some(gbuffer)), cx.sampler_index)?;
    }
    Ok(())
}

/// Likewise those that come after the tone map.
pub(crate) fn run_on_display(cx: &mut ViewContext<'_>, chain: &mut PostChain, gbuffer: &GBuffer) -> Result {
    if !cx.features.get::<CustomPasses>().ready.iter().any(|it| it.applies(&Stage::Display, &cx.camera.view)) {
        return Ok(());
    }
    let color = chain.flatten(cx)?;
    run(cx, &Stage::Display, color, gbuffer)
}

/// Runs those that work on a render target. Only the clock of `view` counts.
pub(crate) fn run_on_canvases(frame: &mut FrameContext<'_>, view: View) -> Result {
    let FrameContext { ref mut graph, ref mut textures, ref features, sampler_index, .. } = *frame;
    for it in &features.get::<CustomPasses>().ready {
        if let Stage::Texture(texture) = &it.pass.stage
            && let Some(canvas) = textures.canvas(graph, texture)
        {
            let result = it.run(graph, textures, &canvas.level(0), (view, None), sampler_index)?;
            paint(graph, &result, &canvas, sampler_index);
        }
    }
    Ok(())
}

impl Ready {
    fn applies(&self, stage: &Stage, view: &View) -> bool {
        self.pass.stage == *stage && self.layers.0 & view.layers != 0
    }

    fn reads(&self, function: &str) -> bool {
        self.compiled.found.shader.code().1.contains(function)
    }

    /// Returns the new colour. On a texture there are no `gbuffer`.
    fn run(
        &self,
        graph: &mut Graph,
        textures: &mut Textures,
        color: &ImageHandle,
        (view, gbuffer): (View, Option<&GBuffer>),
        sampler_index: u32,
    ) -> Result<ImageHandle> {
        let (Form { shader, computes }, code, size) = (&*self.compiled.found, &self.compiled.code, color.size());
        let (mut maps, mut numbers) = (Vec::new(), Vec::new());
        textures.lay_out(graph.device(), self.pass.shader.values_for(shader), &mut maps, &mut numbers)?;
        let (maps, parameters) =
            (graph.upload("pass maps", maps.len(), maps)?, graph.upload("pass numbers", numbers.len(), numbers)?);
        let mut result = graph.image("pass result", ImageDesc::new(Format::R16G16B16A16_SFLOAT, size));
        if *computes {
            copy(graph, color, &mut result);
        }
        let shader = CustomPassRun {
            values: PassValues { maps: &maps, parameters: &parameters },
            view,
            color,
            depth: gbuffer.map_or(color, |it| &it.depth),
            normals: gbuffer.filter(|_| self.reads("normal_at")).map_or(color, |it| &it.normals),
            motion: gbuffer.filter(|_| self.reads("motion_at")).map_or(color, |it| &it.motion),
            result: &mut result,
            size: size.into(),
            sampler_index,
            has_view: gbuffer.is_some().into(),
        };
        graph.compute("user's pass", Dispatch::Grid(size), (shader, Variant { constant: 0, code: Some(code.clone()) }));
        Ok(result)
    }
}
