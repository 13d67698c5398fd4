//! The frames that bake impostors, probes and lightmaps.

use glam::Vec3;
use scoria_engine::{
    Handle, ImpostorData, ImpostorSettings, LightmapSettings, ProbeSettings, ProbeVolume, Scene, Subject, Texture,
    Tracing,
};

use super::Renderer;
use super::gi::{Baker, lightmap, probe};
use super::gpu_scene::GpuScene;
use super::outdoors::impostor;
use crate::error::Result;

/// Light is baked from all that is visible on the main camera's layers, but for trails and what animation moves. Each
/// bake waits for the files that are loading, and calls `progress` with the share that is done.
impl Renderer {
    /// Bakes an [`Impostor`](crate::Impostor) of a model at rest, or takes it from the cache on disk. It waits for the
    /// model's file, and calls `progress` with the share that is done.
    pub fn bake_impostor(
        &mut self,
        subject: impl Into<Subject>,
        settings: &ImpostorSettings,
        progress: impl Fn(f32),
    ) -> Result<Handle<ImpostorData>> {
        let subject = subject.into();
        self.attempt(&mut Scene::new(), |session, _| {
            let gpu_scene = GpuScene::new(session.graph.device())?;
            impostor::bake::bake(&mut session.graph, gpu_scene, &subject, settings, &progress)
        })
        .map(Handle::new)
    }

    /// Places probes and bakes the light that the rasteriser lacks: all that has bounced, the sky's, and that of what glows.
    pub fn bake_probes(
        &mut self,
        scene: &mut Scene,
        settings: &ProbeSettings,
        progress: impl Fn(f32),
    ) -> Result<ProbeVolume> {
        self.bake(scene, settings.tracing, &progress, |baker| probe::bake::volume(baker, settings))
    }

    /// Traces what is seen from a place, as a cube for a [`ReflectionProbe`](crate::ReflectionProbe).
    pub fn bake_reflection(
        &mut self,
        scene: &mut Scene,
        from: Vec3,
        tracing: Tracing,
        progress: impl Fn(f32),
    ) -> Result<Texture> {
        self.bake(scene, tracing, &progress, |baker| probe::bake::reflection(baker, from))
    }

    /// Gives each of those meshes a [`Lightmap`](crate::Lightmap). If it fails, the scene keeps those that it had.
    pub fn bake_lightmaps(
        &mut self,
        scene: &mut Scene,
        settings: &LightmapSettings,
        progress: impl Fn(f32),
    ) -> Result<()> {
        let all_baked = self.bake(scene, settings.tracing, &progress, |baker| lightmap::bake::bake(baker, settings))?;
        scoria_engine::apply_lightmaps(scene, all_baked, settings);
        Ok(())
    }

    fn bake<T>(
        &mut self,
        scene: &mut Scene,
        tracing: Tracing,
        report: &dyn Fn(f32),
        work: impl Fn(&mut Baker<'_>) -> Result<T>,
    ) -> Result<T> {
        scene.settle();
        let is_cancelled = self.cancels_bake.clone();
        self.attempt_unseen(scene, |session, job| {
            work(&mut Baker::new(&mut session.graph, &mut session.gpu_scene, job.scene, tracing, report, &is_cancelled))
        })
    }
}
