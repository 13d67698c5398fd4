//! The host's time for each of 10,000 characters, whose graph blends two clips. Given a glTF file, it also measures
//! that, playing its first clip, for each skinned instance.

#[path = "../samples/support/mod.rs"]
mod support;
mod timing;

use scoria::prelude::*;
use support::figure::Figure;
use timing::Result;

const COUNT: u16 = 10_000;

/// In microseconds a frame.
fn host_time(mut scene: App) -> Result<f64> {
    scene.update();
    <&mut Light>::query().for_each_mut(&mut scene.world, |it| it.casts_shadows = false);
    scene.spawn((Transform::at(0.0, 8.0, 30.0).looking_at(Vec3::ZERO), Camera::default()));
    Ok(timing::compare([scene], [320, 180])?[0].host * 1e3)
}

fn main() -> Result {
    let (mut scene, mut rng, figure) = (App::new(""), fastrand::Rng::with_seed(1), Figure::default().load()?);
    support::add_floor(&mut scene, 200.0)?;
    let blend = Play::blend_1d("pace", [(0.0, "Walk"), (1.0, "Run")]);
    let graph = AnimationGraph::builder().parameter("pace", 0.0).state("moving", blend).build()?;
    for index in 0..COUNT {
        let mut animator = Animator::running(&graph);
        animator.set("pace", 0.1 + 0.8 * rng.f32())?;
        animator.seek(rng.f64());
        let place = (vec3(f32::from(index % 100), 0.0, f32::from(index / 100)) - vec3(50.0, 0.0, 50.0)) * 1.5;
        scene.spawn((Transform::from_translation(place), Model::new(&figure), animator));
    }
    let each = host_time(scene)? / f64::from(COUNT);
    println!("{COUNT} characters: {each:.2} µs each");

    for path in std::env::args().skip(1).filter(|it| it != "--bench") {
        let mut scene = App::new("");
        let data = scene.assets().model(&path).wait()?;
        scene.spawn((Model::new(data), Animator::playing(0)));
        scene.update();
        let skinned =
            <&MeshInstance>::query().iter(&scene.world).filter(|it| !it.mesh.read().deformable().is_rigid()).count();
        let theirs = host_time(scene)? / skinned as f64;
        println!("{path}: {skinned} characters: {theirs:.2} µs each; the ratio is {:.2}", each / theirs);
    }
    Ok(())
}
