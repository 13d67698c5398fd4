//! Scenes, files and assertions that tests share.

#[cfg(target_os = "linux")]
pub(crate) mod desktop;
pub(crate) mod everything;
pub(crate) mod likeness;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use scoria::Picture;
use scoria::prelude::*;

pub(crate) const SIZE: [u32; 2] = [96, 64];

/// A software device runs the code that a GPU does, as that is what players get.
pub(crate) fn options() -> DeviceOptions {
    let options = DeviceOptions::default().with(|it| it.validate = true);
    options.faults.pass_for_gpu();
    options
}

pub(crate) fn renderer() -> Renderer {
    open_renderer(&options()).unwrap()
}

pub(crate) fn open_renderer(options: &DeviceOptions) -> scoria::Result<Renderer> {
    let mut renderer = Renderer::new(options)?;
    renderer.settings.precompile = scoria::Precompile::Off;
    Ok(renderer)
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
    assert!(scene.add_component(entity, component));
}

pub(crate) fn edit<T: scoria::legion::storage::Component, R>(
    scene: &mut Scene,
    entity: Entity,
    change: impl FnOnce(&mut T) -> R,
) -> R {
    change(scene.get_mut(entity).unwrap())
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

/// It is killed when it is dropped.
pub(crate) struct Process(pub(crate) std::process::Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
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
    while start.elapsed() < Duration::from_secs(600) {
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

/// Four metres of the XY plane, seen from +Z at 40 pixels a metre.
pub(crate) struct Chart {
    pub(crate) scene: Scene,
    pub(crate) renderer: Renderer,
    pub(crate) camera: Entity,
}

impl Chart {
    pub(crate) const SIZE: [u32; 2] = [160, 160];

    pub(crate) fn new() -> Self {
        let mut scene = Scene::new();
        let camera =
            scene.spawn((Transform::at(0.0, 0.0, 10.0), Camera::orthographic(4.0).with_tone_map(ToneMap::None)));
        Self { scene, renderer: renderer(), camera }
    }

    /// Draws a frame after these seconds.
    pub(crate) fn step(&mut self, seconds: f64) {
        self.scene.time().advance(seconds);
        self.renderer.draw(&mut self.scene, [8, 8]).unwrap();
    }

    /// Moves an entity from now on for these seconds. `at` takes the scene's time.
    pub(crate) fn drive(&mut self, entity: Entity, seconds: f64, rate: f64, at: impl Fn(f32) -> Transform) {
        for frame in 0..=(seconds * rate).round() as u32 {
            let step = if frame == 0 { 0.0 } else { 1.0 / rate };
            let place = at((self.scene.time().elapsed + step) as f32);
            set(&mut self.scene, entity, place);
            self.step(step);
        }
    }

    /// Each pixel's place and radiance.
    pub(crate) fn all(&mut self) -> Vec<(Vec2, Vec3)> {
        let picture = self.renderer.capture_linear(&mut self.scene, Self::SIZE).unwrap();
        let place = |it: u32| vec2((it % 160) as f32 - 79.5, 79.5 - (it / 160) as f32) / 40.0;
        (0..160 * 160).map(|it| (place(it), rgb(&picture, it % 160, it / 160))).collect()
    }

    /// The places of those that are not black.
    pub(crate) fn lit(&mut self) -> Vec<Vec2> {
        self.all().into_iter().filter(|it| it.1 != Vec3::ZERO).map(|it| it.0).collect()
    }

    /// What is `inside` must be lit, and the rest not, but within `slack` of the edge. `inside` is how far in a place is.
    #[track_caller]
    pub(crate) fn assert_shape(&mut self, slack: f32, inside: impl Fn(Vec2) -> f32) {
        let all = self.all();
        assert!(all.iter().filter(|it| inside(it.0) > slack).count() > 10, "the shape is empty");
        let wrong: Vec<_> = all
            .iter()
            .filter(|it| inside(it.0).abs() > slack && (inside(it.0) > 0.0) != (it.1.length() > 1e-6))
            .collect();
        assert!(wrong.is_empty(), "{} pixels are wrong, such as {:?}", wrong.len(), &wrong[..wrong.len().min(4)]);
    }
}

/// How far a point is inside a rectangle.
pub(crate) fn in_rectangle(at: Vec2, min: [f32; 2], max: [f32; 2]) -> f32 {
    (at - Vec2::from(min)).min(Vec2::from(max) - at).min_element()
}

/// Stripes along U, which are not blended.
pub(crate) fn stripes(colors: &[[u8; 3]]) -> Map {
    let texels = colors.iter().flat_map(|&[r, g, b]| [r, g, b, 255]).collect();
    let mut map = Map::new(Texture::new([colors.len() as u32, 1], Encoding::Srgb, texels).unwrap());
    (map.sampler.magnify, map.sampler.minify, map.sampler.mips) =
        (scoria::Filter::Nearest, scoria::Filter::Nearest, None);
    map
}

/// An I-beam, no point of which sees all the rest.
pub(crate) fn beam() -> Section {
    let half = [[0.5, -0.5], [0.5, -0.3], [0.1, -0.3], [0.1, 0.3], [0.5, 0.3], [0.5, 0.5]].map(Vec2::from);
    Section::Tube(half.into_iter().chain(half.into_iter().rev().map(|it| it * vec2(-1.0, 1.0))).collect())
}

/// Counts the surfaces along each line of sight, in 64ths.
pub(crate) fn counting() -> Material {
    Material::glow(Vec3::splat(1.0 / 64.0)).with(|it| it.double_sided = true)
}

/// Every line of sight that enters a closed surface leaves it again.
#[track_caller]
pub(crate) fn assert_watertight(chart: &mut Chart) {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..8 {
        set(
            &mut chart.scene,
            chart.camera,
            Transform::from_translation(within(&mut rng, Vec3::ONE).normalize() * 10.0).looking_at(Vec3::ZERO),
        );
        let counts: Vec<u32> =
            chart.all().iter().map(|it| (it.1.x * 64.0).round() as u32).filter(|&it| it > 0).collect();
        assert!(
            counts.len() > 300 && counts.iter().all(|it| it % 2 == 0),
            "{} of {} are odd",
            counts.iter().filter(|&it| it % 2 == 1).count(),
            counts.len()
        );
    }
}

pub(crate) fn luminance(pixel: &[f32; 4]) -> f32 {
    Vec3::from_slice(pixel).dot(vec3(0.2126, 0.7152, 0.0722))
}

pub(crate) fn mean_luminance(picture: &Picture<f32>) -> f32 {
    picture.pixels().iter().map(luminance).sum::<f32>() / picture.pixels().len() as f32
}

/// The summed error of luminance, over the summed luminance.
pub(crate) fn relative_error(got: &Picture<f32>, wanted: &Picture<f32>) -> f32 {
    let errors = got.pixels().iter().zip(wanted.pixels()).map(|(a, b)| (luminance(a) - luminance(b)).abs());
    errors.sum::<f32>() / wanted.pixels().iter().map(luminance).sum::<f32>()
}

/// Without the denoiser. The camera is left without effects.
pub(crate) fn traced(
    renderer: &mut Renderer,
    (scene, camera): (&mut Scene, Entity),
    size: [u32; 2],
    samples: u32,
) -> Picture<f32> {
    set(scene, camera, Effects::NONE.with(|it| it.tracing = Some(Tracing::new(samples).with(|it| it.denoise = false))));
    let picture = renderer.capture_linear(scene, size).unwrap();
    set(scene, camera, Effects::NONE);
    picture
}

/// With four samples a pixel, as traced pixels cover their squares too.
pub(crate) fn rasterised(
    renderer: &mut Renderer,
    (scene, camera): (&mut Scene, Entity),
    size: [u32; 2],
) -> Picture<f32> {
    set(scene, camera, Effects::NONE.with(|it| it.anti_aliasing = AntiAliasing::Msaa4));
    let picture = renderer.capture_linear(scene, size).unwrap();
    set(scene, camera, Effects::NONE);
    picture
}
