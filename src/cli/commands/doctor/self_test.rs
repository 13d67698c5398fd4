//! `scoria doctor --self-test`: a report, fit for a bug tracker, on hardware that may never have run the engine.

use std::io::Write;
use std::time::Instant;

use scoria::Precompile;
use scoria::prelude::*;

use super::checks::{CHECKS, Check, clutter};
use crate::Result;

const TIMED_SIZE: [u32; 2] = [1280, 720];

pub(super) fn run(device: Option<&str>, out: &mut impl Write) -> Result {
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    writeln!(out, "\nSelf-test of Scoria {} on {os}, {arch}", env!("CARGO_PKG_VERSION"))?;
    let mut renderer = Renderer::new(&DeviceOptions::default().with(|it| it.device = device.map(String::from)))?;
    let mut failed = 0;
    for Check { name, limit, error } in CHECKS {
        renderer.settings = RenderSettings::default().with(|it| it.precompile = Precompile::Off);
        let outcome = error(&mut renderer);
        let passes = outcome.as_ref().is_ok_and(|error| *error <= limit);
        let found = outcome.map_or_else(scoria::printable, |error| {
            format!("off by {:.2}%, of {}% allowed", 100.0 * error, 100.0 * limit)
        });
        writeln!(out, "{:8}{name}: {found}", if passes { "ok" } else { "FAILED" })?;
        failed += usize::from(!passes);
    }
    time_passes(&mut renderer, out)?;
    match failed {
        0 => Ok(writeln!(out, "\nAll {} checks passed", CHECKS.len())?),
        _ => {
            Err(format!("{failed} of {} checks failed. Please paste all of the above into a bug report", CHECKS.len())
                .into())
        }
    }
}

fn time_passes(renderer: &mut Renderer, out: &mut impl Write) -> Result {
    let (mut scene, start) = (clutter(Effects::default()), Instant::now());
    renderer.settings = RenderSettings::default();
    renderer.draw(&mut scene, TIMED_SIZE)?;
    renderer.finish()?;
    writeln!(out, "\nThe first frame took {:.1} s, with compiling", start.elapsed().as_secs_f32())?;
    // That waits for specialised pipelines.
    renderer.capture(&mut scene, TIMED_SIZE)?;
    renderer.settings.time_passes = true;
    (0..3).try_for_each(|_| renderer.draw(&mut scene, TIMED_SIZE).map(drop))?;

    let (stats, mut times) = (renderer.stats()?, Vec::<(&str, f64)>::new());
    for pass in &stats.passes {
        match times.iter_mut().find(|it| it.0 == pass.name) {
            Some(known) => known.1 += pass.gpu_ms,
            None => times.push((pass.name, pass.gpu_ms)),
        }
    }
    times.sort_by(|a, b| b.1.total_cmp(&a.1));
    let ([width, height], total) = (TIMED_SIZE, times.iter().map(|it| it.1).sum::<f64>());
    writeln!(out, "A frame of {width}x{height} takes {total:.2} ms and {} MiB:", stats.gpu_memory_bytes >> 20)?;
    Ok(times.into_iter().try_for_each(|(name, ms)| writeln!(out, "{ms:10.3} ms  {name}"))?)
}
