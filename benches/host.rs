//! The host's systems, with criterion. Those that draw count the CPU time of the calling thread, so not the driver's.

#[path = "../samples/support/mod.rs"]
#[expect(dead_code, reason = "it needs only the figure")]
mod support;

use std::time::Duration;

use criterion::{Bencher, Criterion, criterion_group, criterion_main};
use scoria::legion::World;
use scoria::prelude::*;
use support::figure::Figure;

const SIZE: [u32; 2] = [16, 16];

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn on_this_thread(bencher: &mut Bencher<'_>, mut frame: impl FnMut()) {
    bencher.iter_custom(|frames: u64| {
        let start = thread_time();
        (0..frames).for_each(|_| frame());
        thread_time() - start
    });
}

fn cube() -> MeshInstance {
    MeshInstance::new(Mesh::cuboid(Vec3::ONE), Material::default())
}

fn place(index: u32) -> Transform {
    Transform::at((index % 316) as f32 * 3.0, 0.0, (index / 316) as f32 * -3.0)
}

fn stage() -> (Scene, Renderer) {
    let mut scene = Scene::new();
    scene.spawn((Transform::at(0.0, 2.0, 5.0), Camera::default()));
    (scene, Renderer::new(&DeviceOptions::default()).expect("there is a device"))
}

fn still(criterion: &mut Criterion) {
    let ((mut scene, mut renderer), cube) = (stage(), cube());
    scene.world.extend((0..100_000).map(|index| (place(index), cube.clone(), Static)));
    criterion.bench_function("100,000 still: update", |it| it.iter(|| scene.update()));
    criterion.bench_function("100,000 still: draw", |it| {
        on_this_thread(it, || _ = renderer.draw(&mut scene, SIZE).expect("it draws"))
    });
}

fn moving(criterion: &mut Criterion) {
    let ((mut scene, mut renderer), cube) = (stage(), cube());
    for pivot in 0..1000 {
        let pivot = Parent(scene.spawn((place(100 * pivot),)));
        scene.world.extend((0..100).map(|index| (place(index), cube.clone(), pivot)));
    }
    let mut pivots = <&mut Transform>::query().filter(!component::<MeshInstance>() & !component::<Camera>());
    let mut turn = |scene: &mut Scene| {
        pivots
            .for_each_mut(&mut scene.world, |it| it.rotation = (it.rotation * Quat::from_rotation_y(0.01)).normalize())
    };
    criterion.bench_function("100,000 moving: update", |it| {
        it.iter(|| {
            turn(&mut scene);
            scene.update();
        });
    });
    criterion.bench_function("100,000 moving: draw", |it| {
        on_this_thread(it, || {
            turn(&mut scene);
            renderer.draw(&mut scene, SIZE).expect("it draws");
        });
    });
}

fn characters(criterion: &mut Criterion) {
    let (mut scene, figure) = (Scene::new(), Figure::default().load().expect("it is generated"));
    scene.world.extend((0..1000).map(|index| (place(index), Model::new(&figure), Animator::playing("Run"))));
    criterion.bench_function("1,000 characters: update", |it| {
        it.iter(|| {
            scene.time().advance(1.0 / 60.0);
            scene.update();
        });
    });
}

/// Each frame despawns 10,000 entities, and spawns as many.
fn churn(criterion: &mut Criterion) {
    let ((mut scene, mut renderer), mut bare, cube) = (stage(), World::default(), cube());
    let mut alive: Vec<Entity> = Vec::new();
    criterion.bench_function("10,000 come and go: bare legion", |it| {
        on_this_thread(it, || {
            alive.drain(..).for_each(|it| _ = bare.remove(it));
            alive.extend(bare.extend((0..10_000).map(|index| (place(index), cube.clone()))));
        });
    });
    criterion.bench_function("10,000 come and go: draw", |it| {
        on_this_thread(it, || {
            alive.drain(..).for_each(|it| _ = scene.despawn(it));
            alive.extend(scene.world.extend((0..10_000).map(|index| (place(index), cube.clone()))));
            renderer.draw(&mut scene, SIZE).expect("it draws");
        });
    });
}

criterion_group! {
    name = host;
    config = Criterion::default().sample_size(20).warm_up_time(Duration::from_secs(1)).measurement_time(Duration::from_secs(1));
    targets = still, moving, characters, churn
}
criterion_main!(host);
