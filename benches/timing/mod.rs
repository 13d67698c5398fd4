//! Times frames. Host time is CPU time, as Linux reports it, of the threads that there were before the driver's.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use scoria::prelude::*;

const FRAMES: u32 = 30;

/// The milliseconds of a frame, on the host and on the clock, after ten to warm up.
pub(crate) fn frame_times(scene: &mut Scene, size: [u32; 2]) -> Result<[f64; 2], Box<dyn Error>> {
    scene.update();
    let threads = std::fs::read_dir("/proc/self/task")?.map(|it| Ok(it?.path().join("schedstat")));
    let (threads, start) = (threads.collect::<std::io::Result<Vec<PathBuf>>>()?, Instant::now());
    let nanoseconds = |path: &PathBuf| std::fs::read_to_string(path).ok()?.split(' ').next()?.parse::<f64>().ok();
    let mut renderer = Renderer::new(&DeviceOptions::default())?;
    let mut run = |frames: u32| {
        (0..frames).try_for_each(|_| {
            scene.time().advance(App::HEADLESS_STEP);
            renderer.draw(scene, size).map(drop)
        })?;
        renderer
            .finish()
            .map(|()| [threads.iter().filter_map(nanoseconds).sum::<f64>() / 1e6, start.elapsed().as_secs_f64() * 1e3])
    };
    let (before, after) = (run(10)?, run(FRAMES)?);
    Ok([0, 1].map(|it| (after[it] - before[it]) / f64::from(FRAMES)))
}
