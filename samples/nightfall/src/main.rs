//! The program: a window, or pictures of a game that plays by itself.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use nightfall::{Pilot, Recording, Result};
use scoria::prelude::*;

/// Keep the beacon alight for five minutes. Escape shows the controls, and F1 the editor.
#[derive(Parser)]
struct Arguments {
    /// Play back a recording
    #[arg(long, value_name = "FILE", conflicts_with = "autopilot")]
    replay: Option<PathBuf>,
    /// Let a script play
    #[arg(long)]
    autopilot: bool,
    /// Write the input of a round to this file when it ends
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Where the level, the save and the bindings are kept [default: nightfall in the user's data folder]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// Write a sheet of pictures, three to a row, without a window
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// The seconds at which those are taken
    #[arg(long, value_delimiter = ',', default_value = "1", requires = "output")]
    at: Vec<f64>,
    /// The width of the window, or of each picture
    #[arg(long, default_value_t = 1280, value_parser = clap::value_parser!(u32).range(16..=8192))]
    width: u32,
    /// The preset of effects. `high` has live global illumination
    #[arg(long, default_value = "auto")]
    quality: Quality,
    /// Fail on any message from the Vulkan validation layer
    #[arg(long)]
    validate: bool,
}

/// Trails, particles, TAA and live GI need frames before the one that is kept.
const RUN_UP: f64 = 0.7;

fn main() -> ExitCode {
    run(Arguments::parse())
        .inspect_err(|why| eprintln!("error: {why}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(arguments: Arguments) -> Result {
    let pilot = match &arguments.replay {
        Some(path) => Pilot::replaying(Recording::load(path)?),
        None if arguments.autopilot => Pilot::scripted(),
        None => Pilot::default(),
    };
    let folder = arguments.folder.map_or_else(|| scoria::save_folder("nightfall"), Ok)?;
    let mut app = nightfall::game(pilot.recording_to(arguments.record), &folder)?;
    (app.device.validate, app.window().size) = (arguments.validate, [arguments.width, arguments.width * 9 / 16]);
    app.render_settings().quality = Some(arguments.quality);
    match arguments.output {
        Some(path) => Ok(sheet(app, &arguments.at)?.save(&path).map_err(|why| format!("{}: {why}", path.display()))?),
        None => Ok(app.run()?),
    }
}

fn sheet(mut app: App, seconds: &[f64]) -> Result<image::RgbaImage> {
    let (size @ [width, height], count) = (app.window().size, seconds.len() as u32);
    let (mut sheet, mut renderer) =
        (image::RgbaImage::new(width * count.min(3), height * count.div_ceil(3)), Renderer::new(&app.device)?);
    for (index, &second) in (0..).zip(seconds) {
        while app.time().elapsed < second - RUN_UP {
            app.step(6.0 * App::HEADLESS_STEP);
            app.update();
        }
        while app.time().elapsed < second {
            renderer.draw(&mut app, size)?;
            app.step(2.0 * App::HEADLESS_STEP);
        }
        let pixels = renderer.capture(&mut app, size)?.pixels().as_flattened().to_vec();
        let picture = image::RgbaImage::from_raw(width, height, pixels).expect("it has that size");
        image::imageops::replace(&mut sheet, &picture, (index % 3 * width).into(), (index / 3 * height).into());
    }
    Ok(renderer.close().map(|()| sheet)?)
}
