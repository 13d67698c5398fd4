use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use scoria::Picture;
use scoria::prelude::*;

pub(crate) const SIZE: [u32; 2] = [96, 64];

pub(crate) fn options() -> DeviceOptions {
    let mut options = DeviceOptions::default();
    options.validate = true;
    options
}

pub(crate) fn renderer() -> Renderer {
    Renderer::new(&options()).unwrap()
}

/// A camera 5 m up the Z axis, and nothing else.
pub(crate) fn stage() -> (Scene, Entity) {
    let mut scene = Scene::new();
    let camera = scene.spawn((Transform::at(0.0, 0.0, 5.0), Camera::default().with_tone_map(ToneMap::None)));
    (scene, camera)
}

pub(crate) fn sunlit_stage() -> (Scene, Entity) {
    let (mut scene, camera) = stage();
    scene.spawn((Transform::at(0.5, 0.4, 1.0).looking_at(Vec3::ZERO), Light::sun(2.5)));
    (scene, camera)
}

/// Turns `Mesh::plane` to face +Z, with V down.
pub(crate) fn upright() -> Transform {
    Transform::IDENTITY.with_rotation(Quat::from_rotation_x(std::f32::consts::FRAC_PI_2))
}

pub(crate) fn glowing(color: impl Into<Vec3>) -> Material {
    Material::new(Vec3::ZERO).with_metallic(1.0).with_emissive(color)
}

pub(crate) fn set<T: scoria::legion::storage::Component>(scene: &mut Scene, entity: Entity, component: T) {
    scene.world.entry(entity).unwrap().add_component(component);
}

pub(crate) fn edit<T: scoria::legion::storage::Component, R>(
    scene: &mut Scene,
    entity: Entity,
    change: impl FnOnce(&mut T) -> R,
) -> R {
    change(scene.world.entry(entity).unwrap().get_component_mut().unwrap())
}

/// Moves the clock on and updates.
pub(crate) fn pass(scene: &mut Scene, seconds: f64) {
    scene.time().advance(seconds);
    scene.update();
}

pub(crate) fn joint_place(scene: &mut Scene, entity: Entity, joint: &str) -> Vec3 {
    edit(scene, entity, |pose: &mut Pose| pose.world(joint).unwrap().translation.into())
}

#[track_caller]
pub(crate) fn assert_near(got: Vec3, wanted: Vec3, reach: f32) {
    assert!(got.distance(wanted) <= reach, "{got} is not {wanted}");
}

pub(crate) fn within(rng: &mut fastrand::Rng, reach: Vec3) -> Vec3 {
    (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

pub(crate) fn lit_pixels(picture: &Picture<u8>) -> usize {
    picture.pixels().iter().filter(|pixel| pixel[..3].iter().any(|&code| code > 12)).count()
}

/// How many pixels differ by more than `codes`.
pub(crate) fn differing(a: &[[u8; 4]], b: &[[u8; 4]], codes: u8) -> usize {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|(a, b)| (0..4).any(|i| a[i].abs_diff(b[i]) > codes)).count()
}

/// At most `pixels` may differ by more than `codes`, and the picture must show something.
#[track_caller]
pub(crate) fn assert_alike(got: &Picture<u8>, wanted: &Picture<u8>, codes: u8, pixels: usize) {
    assert!(lit_pixels(wanted) * 100 > wanted.pixels().len(), "the wanted picture is nearly empty");
    let wrong = differing(got.pixels(), wanted.pixels(), codes);
    assert!(wrong <= pixels, "{wrong} of {} pixels differ", wanted.pixels().len());
}

pub(crate) fn scoria() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scoria"));
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

/// `cargo test` builds the samples beside the program.
pub(crate) fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_BIN_EXE_scoria")).with_file_name("examples").join(name)
}

pub(crate) fn read_png(path: &Path) -> Vec<[u8; 4]> {
    image::open(path).unwrap().into_rgba8().pixels().map(|pixel| pixel.0).collect()
}

#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(60) {
        if let Some(value) = attempt() {
            return value;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting for {what}");
}

/// Once unused memory has had time to go.
pub(crate) fn memory_when_settled(renderer: &mut Renderer, scene: &mut Scene) -> u64 {
    (0..16).for_each(|_| _ = renderer.draw(scene, [8, 8]).unwrap());
    renderer.stats().unwrap().gpu_memory_bytes
}

pub(crate) fn matte() -> Material {
    Material::new(Vec3::splat(0.8)).with(|it| it.specular = 0.0)
}

pub(crate) fn floor(scene: &mut Scene, side: f32) -> Entity {
    scene.spawn((MeshInstance::new(Mesh::plane(Vec2::splat(side)), matte()),))
}

/// Shows `height` metres of the floor, with +X to the right and +Z down.
pub(crate) fn overhead(at: Vec3, height: f32) -> (Transform, Camera) {
    let mut camera = Camera::orthographic(height).with_tone_map(ToneMap::None);
    camera.shadow_distance = 2.0 * at.y;
    (Transform::from_translation(at).with_rotation(upright().rotation.inverse()), camera)
}

pub(crate) fn unlit(color: impl Into<Vec3>) -> Material {
    Material::new(color).with(|it| it.unlit = true)
}

pub(crate) fn rgb(picture: &Picture<f32>, x: u32, y: u32) -> Vec3 {
    Vec3::from_slice(&picture.pixel(x, y))
}
