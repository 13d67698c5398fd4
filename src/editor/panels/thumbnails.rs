//! Small pictures of files. A thread draws those that are in view, with a renderer that it keeps only while it has work.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;
use scoria_engine::{
    Assets, Background, Camera, Encoding, Handle, Light, Map, MapKind, Material, Mesh, MeshInstance, Model, Prefab,
    Scene, Sky, Texture, ToneMap, Transform,
};

use super::files::FileKind;
use crate::error::Result;
use crate::render::{DeviceOptions, Precompile, Renderer};

/// It is drawn at twice the size that it is shown, in place of anti-aliasing.
const SIDE: u32 = 128;
const IDLE: Duration = Duration::from_secs(5);
const MOST_KEPT: usize = 1024;

type Job = (PathBuf, FileKind, Sender<Option<Texture>>);

#[derive(Default)]
pub(super) struct Thumbnails {
    /// With when its file was written. One that cannot be read has no picture.
    known: FxHashMap<PathBuf, (Option<SystemTime>, Option<Handle<Texture>>)>,
    asked: Option<(PathBuf, Option<SystemTime>, Receiver<Option<Texture>>)>,
    worker: Option<(Sender<Job>, JoinHandle<()>)>,
}

fn written(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

impl Thumbnails {
    pub(super) fn get(&self, path: &Path) -> Option<&Handle<Texture>> {
        self.known.get(path)?.1.as_ref()
    }

    pub(super) fn drop_stale(&mut self) {
        self.known.retain(|path, it| it.0 == written(path));
    }

    /// One is asked for at a time, so that it is always one that is in view.
    pub(super) fn follow(&mut self, wanted: &[(PathBuf, FileKind)], assets: &Assets, device: &DeviceOptions) {
        if let Some((path, at, answer)) = self.asked.take() {
            match answer.try_recv() {
                Err(std::sync::mpsc::TryRecvError::Empty) => return self.asked = Some((path, at, answer)),
                picture => _ = self.known.insert(path, (at, picture.ok().flatten().map(Handle::new))),
            }
            (self.known.len() > MOST_KEPT).then(|| self.known.retain(|path, _| wanted.iter().any(|it| it.0 == *path)));
        }
        let has_picture =
            |kind: FileKind| matches!(kind, FileKind::Model | FileKind::Scene | FileKind::Image | FileKind::Sky);
        if let Some((path, kind)) = wanted.iter().find(|it| has_picture(it.1) && !self.known.contains_key(&it.0)) {
            let (reply, answer) = channel();
            let start = || {
                let ((sender, jobs), assets, device) = (channel(), assets.clone(), device.clone());
                (sender, std::thread::spawn(move || work(&jobs, &assets, &device)))
            };
            _ = self.worker.get_or_insert_with(start).0.send((path.clone(), *kind, reply));
            self.asked = Some((path.clone(), written(path), answer));
        }
    }
}

/// A driver must not be unloaded while a thread is in it.
impl Drop for Thumbnails {
    fn drop(&mut self) {
        self.worker.take().map(|it| it.1).into_iter().for_each(|thread| _ = thread.join());
    }
}

fn work(jobs: &Receiver<Job>, assets: &Assets, device: &DeviceOptions) {
    while let Ok(first) = jobs.recv() {
        let mut renderer = Renderer::new(device).ok();
        for (path, kind, reply) in [first].into_iter().chain(std::iter::from_fn(|| jobs.recv_timeout(IDLE).ok())) {
            _ = reply.send(renderer.as_mut().and_then(|it| draw(it, &path, kind, assets).ok()));
        }
        _ = renderer.map(Renderer::close);
    }
}

/// With assets of its own, so that what the level has done to a model does not show.
fn draw(renderer: &mut Renderer, path: &Path, kind: FileKind, levels: &Assets) -> Result<Texture> {
    let (mut scene, mut camera) = (Scene::new(), Camera::perspective(0.5));
    let assets = scene.assets();
    assets.set_root(levels.root());
    assets.set_cook_cache(levels.cook_cache());
    let subject = match kind {
        FileKind::Model => scene.spawn((Transform::IDENTITY, Model::new(assets.model(path).wait()?))),
        FileKind::Scene => scene.spawn((Transform::IDENTITY, Prefab(assets.scene(path).wait()?))),
        _ => {
            let texture = assets.texture(path, Encoding::Srgb).wait()?;
            let size = Vec2::from(texture.read().size().map(|it| it as f32));
            let mut material = Material::new([1.0; 3]).with_map(MapKind::BaseColor, Map::new(texture));
            (material.unlit, camera) = (true, Camera::orthographic(1.0).with_tone_map(ToneMap::None));
            let upright = Transform::IDENTITY.with_rotation(glam::Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
            scene.spawn((upright, MeshInstance::new(Mesh::plane(size / size.max_element()), material)))
        }
    };
    scene.settle();
    let bounds = scene.bounds(subject).ok_or(scoria_engine::Error::NoEntity)?;
    let (middle, radius) = (bounds.centre(), bounds.half_size().length().max(1e-3));
    let from =
        if matches!(kind, FileKind::Model | FileKind::Scene) { Vec3::new(0.6, 0.5, 1.0).normalize() } else { Vec3::Z };
    if let scoria_engine::Projection::Perspective { near, .. } = &mut camera.projection {
        *near = 0.1 * radius;
    }
    camera.priority = i32::MAX;
    scene.spawn((Transform::from_translation(middle + from * 3.7 * radius).looking_at(middle), camera));
    scene.spawn((Transform::at(1.0, 2.0, 2.0).looking_at(Vec3::ZERO), Light::sun(1.5)));
    (scene.environment().sky, scene.environment().background) = (Sky::Studio, Background::Color(Vec3::splat(0.045)));
    (renderer.settings.precompile, renderer.settings.shadows) = (Precompile::Off, false);
    let picture = renderer.capture(&mut scene, [SIDE; 2])?;
    Ok(Texture::new([SIDE; 2], Encoding::Srgb, picture.pixels().as_flattened().to_vec())?)
}
