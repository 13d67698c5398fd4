//! Frame times while a model loads and appears. `cargo bench --bench streaming -- SCENE.glb MODEL.glb`

use std::error::Error;
use std::time::Instant;

use scoria::LoadState;
use scoria::prelude::*;

/// Times are in milliseconds.
struct Frame {
    /// Until the GPU is done, and until the frame's thread is.
    whole: f64,
    host: f64,
    has_built_pipelines: bool,
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let [shown, loaded] = &paths[..] else { return Err("give the file to show and the file to load".into()) };
    let (mut scene, mut renderer) = (Scene::new(), Renderer::new(&DeviceOptions::default())?);
    renderer.settings.shadows = false;
    let data = scene.assets().model(shown).wait()?;
    scene.spawn((Model::new(data), Animator::playing(0)));
    let mut frame = |scene: &mut Scene| {
        let (stalls, start) = (renderer.stats()?.pipeline_stalls, Instant::now());
        scene.time().advance(App::HEADLESS_STEP);
        let host = renderer.draw(scene, [960, 540]).map(|_| start.elapsed().as_secs_f64() * 1e3)?;
        let has_built_pipelines = renderer.stats()?.pipeline_stalls > stalls;
        scoria::Result::Ok(Frame { whole: start.elapsed().as_secs_f64() * 1e3, host, has_built_pipelines })
    };
    let mut quiet = (0..41).map(|_| frame(&mut scene).map(|it| it.whole)).collect::<scoria::Result<Vec<f64>>>()?;
    let median = *quiet[10..].select_nth_unstable_by(15, f64::total_cmp).1;

    let (data, mut loading, mut arriving) = (scene.assets().model(loaded), Vec::new(), Vec::new());
    while matches!(data.state(), LoadState::Loading(_)) {
        loading.push(frame(&mut scene)?);
    }
    let model = scene.spawn((Model::new(data.wait()?),));
    while scene.model_node(model, 0).is_none() {
        arriving.push(frame(&mut scene)?);
    }
    let mut after = (0..21).map(|_| frame(&mut scene)).collect::<scoria::Result<Vec<Frame>>>()?;
    let later = after[10..].select_nth_unstable_by(5, |a, b| a.whole.total_cmp(&b.whole)).1.whole;
    println!("the median frame takes {median:.1} ms, and {later:.1} once the model is there");
    let (building, arriving): (Vec<Frame>, Vec<Frame>) = arriving.into_iter().partition(|it| it.has_built_pipelines);
    for (stage, frames) in
        [("it is read", loading), ("it is uploaded and placed", arriving), ("pipelines are built", building)]
    {
        let [whole, host] = frames.iter().fold([0f64; 2], |worst, it| [worst[0].max(it.whole), worst[1].max(it.host)]);
        let slow = frames.iter().filter(|it| it.whole > 2.0 * median).count();
        println!(
            "{} while {stage}: {slow} take over twice that, and the worst {:.2} times; the frame's thread at most {host:.1} ms",
            frames.len(),
            whole / median
        );
    }
    Ok(())
}
