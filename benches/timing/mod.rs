//! Times frames. Host time is CPU time, as Linux reports it, of the threads that there were before the driver's.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use scoria::Stats;
use scoria::prelude::*;

pub(crate) type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const WARM_UP: u32 = 10;
const FRAMES: u32 = 30;

/// The milliseconds of a frame, on the host and on the clock; and the last frame's figures.
#[allow(dead_code, reason = "no benchmark reads them all")]
pub(crate) struct Timing {
    pub(crate) host: f64,
    pub(crate) frame: f64,

    pub(crate) stats: Stats,
}

/// Runs the apps in turn, five times over, and gives the medians of each.
pub(crate) fn compare<const N: usize>(mut apps: [App; N], size: [u32; 2]) -> Result<[Timing; N]> {
    let mut runs = [(); N].map(|()| Vec::new());
    for which in (0..5 * N).map(|run| run % N) {
        runs[which].push(run(&mut apps[which], size)?);
    }
    Ok(runs.map(|mut runs| {
        let host = runs.select_nth_unstable_by(2, |a, b| a.host.total_cmp(&b.host)).1.host;
        runs.sort_by(|a, b| a.frame.total_cmp(&b.frame));
        Timing { host, ..runs.swap_remove(2) }
    }))
}

fn run(app: &mut App, size: [u32; 2]) -> Result<Timing> {
    app.step(App::HEADLESS_STEP);
    let threads = std::fs::read_dir("/proc/self/task")?.map(|it| Ok(it?.path().join("schedstat")));
    let (threads, start) = (threads.collect::<std::io::Result<Vec<PathBuf>>>()?, Instant::now());
    let nanoseconds = |path: &PathBuf| std::fs::read_to_string(path).ok()?.split(' ').next()?.parse::<f64>().ok();
    let mut renderer = Renderer::new(&DeviceOptions::default())?;
    renderer.settings = app.render_settings().clone();
    let mut draw = |frames: u32| {
        (0..frames).try_for_each(|_| {
            app.step(App::HEADLESS_STEP);
            renderer.draw(app, size).map(drop)
        })?;
        renderer
            .finish()
            .map(|()| [threads.iter().filter_map(nanoseconds).sum::<f64>() / 1e6, start.elapsed().as_secs_f64() * 1e3])
    };
    let (before, after) = (draw(WARM_UP)?, draw(FRAMES)?);
    let [host, frame] = [0, 1].map(|it| (after[it] - before[it]) / f64::from(FRAMES));
    Ok(Timing { host, frame, stats: renderer.stats()? })
}
