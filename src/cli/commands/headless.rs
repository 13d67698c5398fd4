//! `scoria render`, `scoria trace` and `scoria bench`.

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use scoria::prelude::*;
use scoria::{Picture, Precompile, Stats, write_file};

use crate::args::{Bench, Render, Reports, Setup, Smoothing, Trace, has_extension};
use crate::setup::{self, effects, exposure};
use crate::{Result, progress};

const TIMED_FRAMES: u32 = 9;
/// In which live GI settles.
const GI_FRAMES: u32 = 96;

pub(crate) fn render(arguments: &Render) -> Result {
    render_to(&arguments.output, arguments.frames, &arguments.reports, &arguments.setup)
}

pub(crate) fn render_to(path: &Path, frames: Option<u32>, reports: &Reports, setup: &Setup) -> Result {
    let mut run = Run::start(setup, reports)?;
    if setup.file.is_none() {
        run.lead_in()?;
    }
    run.draw(frames.map_or(0, |it| it - 1))?;
    run.step_and_load();
    let quality = setup.quality.map(|it| it.on(run.renderer.device()));
    let scale = setup.render_scale.min(if quality == Some(Quality::Low) { 0.75 } else { 1.0 });
    let for_taa = if setup.aa == Smoothing::Taa || quality.is_some() { (16.0 / scale.powi(2)) as u32 } else { 1 };
    let has_gi = matches!(quality, Some(Quality::High | Quality::Ultra))
        || run.app.active_cameras().any(|it| it.effects.live_gi);
    let for_gi = if has_gi { GI_FRAMES } else { 1 };
    let settling = if frames.is_none() { for_taa.max(for_gi) } else { 1 };
    (1..settling).try_for_each(|_| run.renderer.draw(&mut run.app, run.size).map(drop))?;
    let picture = run.capture(path)?;
    let reports = run.report(reports)?;
    run.finish(reports, Some((path, picture)))
}

pub(crate) fn trace(Trace { output, sampling, denoise, reports, setup }: &Trace) -> Result {
    let mut run = Run::start(setup, reports)?;
    if setup.file.is_none() {
        run.lead_in()?;
    }
    run.step_and_load();
    effects::trace(&mut run.app, Some(sampling.apply(Tracing::default()).with(|it| it.denoise = *denoise)));
    run.renderer.converge(&mut run.app, run.size, progress::bar("tracing"))?;
    let (picture, reports) = (run.capture(output)?, run.report(reports)?);
    run.finish(reports, Some((output, picture)))
}

pub(crate) fn bench(arguments: &Bench) -> Result {
    let (mut run, mut out) = (Run::start(&arguments.setup, &arguments.reports)?, std::io::stdout());
    // It draws as a game does, after a loading screen.
    run.renderer.settings.precompile = Precompile::Auto;
    run.draw(arguments.warmup.min(1))?;
    run.renderer.settings.wait_for_streaming = false;
    run.draw(arguments.warmup.saturating_sub(1))?;
    run.renderer.finish()?;
    writeln!(out, "measuring")?;
    let start = Instant::now();
    run.draw(arguments.frames)?;
    run.renderer.finish()?;
    let elapsed = start.elapsed();
    writeln!(out, "measured")?;

    writeln!(
        out,
        "{:.2} ms a frame on {}",
        elapsed.as_secs_f64() * 1e3 / f64::from(arguments.frames),
        run.renderer.device().name
    )?;
    print_stats(&mut out, &run.renderer.stats()?)?;
    let reports = run.report(&arguments.reports)?;
    let picture =
        arguments.output.as_deref().map(|path| run.capture(path).map(|picture| (path, picture))).transpose()?;
    print_passes(&mut out, &mut run, arguments.frames.min(TIMED_FRAMES))?;
    run.finish(reports, picture)
}

fn print_stats(out: &mut impl Write, stats: &Stats) -> std::io::Result<()> {
    let Stats {
        instances_drawn, instances_total, triangles_drawn, lights_visible, lights_total, uploaded_bytes, ..
    } = stats;
    writeln!(out, "last frame: {instances_drawn} of {instances_total} instances, {triangles_drawn} triangles,")?;
    writeln!(out, "{lights_visible} of {lights_total} lights, {uploaded_bytes} bytes uploaded")
}

/// Each pass's median over further frames. Passes of one name are added up.
fn print_passes(out: &mut impl Write, run: &mut Run, frames: u32) -> Result {
    let mut passes: Vec<(&str, Vec<f64>)> = Vec::new();
    run.renderer.settings.time_passes = true;
    for frame in 0..frames as usize {
        run.draw(1)?;
        for pass in run.renderer.stats()?.passes {
            let index = passes.iter().position(|it| it.0 == pass.name).unwrap_or_else(|| {
                passes.push((pass.name, vec![0.0; frames as usize]));
                passes.len() - 1
            });
            passes[index].1[frame] += pass.gpu_ms;
        }
    }
    for (name, mut times) in passes {
        times.sort_by(f64::total_cmp);
        writeln!(out, "{:9.3} ms  {name}", times[times.len() / 2])?;
    }
    Ok(())
}

enum Captured {
    Png(Picture<u8>),
    Exr(Picture<f32>),
}

struct Run {
    app: App,
    renderer: Renderer,
    size: [u32; 2],
}

impl Run {
    fn start(setup: &Setup, reports: &Reports) -> Result<Self> {
        // The device opens while the file loads.
        let (stage, renderer) = std::thread::scope(|scope| {
            let opening = scope.spawn(|| Renderer::new(&setup::device_options(setup)));
            (setup::build(setup, Assets::default()), opening.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
        });
        let (mut stage, mut renderer) = (stage?.whole(setup)?, renderer?);
        let wanted = stage.app.render_settings().clone();
        (renderer.settings.geometry_budget, renderer.settings.texture_budget) =
            (wanted.geometry_budget, wanted.texture_budget);
        if stage.needs_metering {
            exposure::meter(&mut stage, &mut renderer)?;
        }
        renderer.settings = wanted;
        (renderer.settings.upload_budget, renderer.settings.precompile) = (usize::MAX, Precompile::Off);
        renderer.settings.wait_for_streaming = true;
        renderer.settings.time_passes = reports.stats.is_some();
        Ok(Self { app: stage.app, renderer, size: setup.size.0 })
    }

    /// The camera may have come near parts of a streamed world.
    fn step_and_load(&mut self) {
        self.app.step(App::HEADLESS_STEP);
        if <&StreamedPrefab>::query().iter(&self.app.world).next().is_some() {
            self.app.settle();
        }
    }

    /// Plays the time before the first frame, coarsely, so that the showcase's trails have grown by then.
    fn lead_in(&mut self) -> Result {
        const STEP: f64 = 0.2;
        const STEPS: u8 = 8;
        self.app.time().elapsed -= STEP * f64::from(STEPS - 1) + App::HEADLESS_STEP;
        (0..STEPS).try_for_each(|_| {
            self.app.step(STEP);
            self.renderer.draw(&mut self.app, [1, 1]).map(drop)
        })?;
        Ok(())
    }

    fn draw(&mut self, frames: u32) -> Result {
        for _ in 0..frames {
            self.app.step(App::HEADLESS_STEP);
            self.renderer.draw(&mut self.app, self.size)?;
        }
        Ok(())
    }

    fn capture(&mut self, path: &Path) -> Result<Captured> {
        Ok(match has_extension(path, "exr") {
            true => Captured::Exr(self.renderer.capture_linear(&mut self.app, self.size)?),
            false => Captured::Png(self.renderer.capture(&mut self.app, self.size)?),
        })
    }

    fn report<'a>(&self, wanted: &'a Reports) -> Result<Vec<(&'a Path, String)>> {
        let mut reports = Vec::new();
        if let Some(path) = wanted.stats.as_deref() {
            reports.push((path, serde_json::to_string_pretty(&self.renderer.stats()?)? + "\n"));
        }
        if let Some(path) = wanted.graph.as_deref() {
            reports.push((
                path,
                if has_extension(path, "dot") { self.renderer.graph_dot() } else { self.renderer.graph_json() },
            ));
        }
        Ok(reports)
    }

    /// Nothing is written until the device has closed without complaint, and the picture comes last.
    fn finish(self, reports: Vec<(&Path, String)>, picture: Option<(&Path, Captured)>) -> Result {
        self.renderer.close()?;
        reports.iter().try_for_each(|(path, text)| write_file(path, text.as_bytes()))?;
        match picture {
            Some((path, Captured::Png(picture))) => picture.save_png(path)?,
            Some((path, Captured::Exr(picture))) => picture.save_exr(path)?,
            None => {}
        }
        Ok(())
    }
}
