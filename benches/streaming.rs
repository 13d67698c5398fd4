//! Frame times while a model loads and appears. `cargo bench --bench streaming -- SCENE.glb MODEL.glb`

use std::error::Error;
use std::time::Instant;

use scoria::LoadState;
use scoria::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let [shown, loaded] = &paths[..] else { return Err("give the file to show and the file to load".into()) };
    let (mut scene, mut renderer) = (Scene::new(), Renderer::new(&DeviceOptions::default())?);
    renderer.settings.shadows = false;
    let data = scene.assets().model(shown).wait()?;
    scene.spawn((Model::new(data), Animator::playing(0)));
    let mut frame = |scene: &mut Scene| {
        let start = Instant::now();
        scene.time().advance(App::HEADLESS_STEP);
        renderer.draw(scene, [960, 540]).and_then(|_| renderer.finish()).map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let mut quiet = (0..41).map(|_| frame(&mut scene)).collect::<scoria::Result<Vec<f64>>>()?;
    let median = *quiet[10..].select_nth_unstable_by(15, f64::total_cmp).1;

    let (data, mut loading, mut arriving) = (scene.assets().model(loaded), Vec::new(), Vec::new());
    while matches!(data.state(), LoadState::Loading(_)) {
        loading.push(frame(&mut scene)?);
    }
    let model = scene.spawn((Model::new(data.wait()?),));
    while scene.model_node(model, 0).is_none() {
        arriving.push(frame(&mut scene)?);
    }
    println!("the median frame takes {median:.1} ms");
    let placing = arriving.split_off(arriving.len() - 1);
    for (stage, times) in [("is read", loading), ("is uploaded", arriving), ("is placed", placing)] {
        let (worst, slow) =
            (times.iter().copied().fold(0.0, f64::max), times.iter().filter(|&&it| it > 2.0 * median).count());
        println!(
            "{} while the model {stage}: {slow} take over twice that, and the worst {:.2} times",
            times.len(),
            worst / median
        );
    }
    Ok(())
}
