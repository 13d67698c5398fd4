//! The command line that samples share.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Parser;

use super::App;
use crate::error::Result;
use crate::render::Quality;

/// A picture's width and height, which parses from text such as `1280x720`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub [u32; 2]);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let side = |text: &str| text.trim().parse().ok().filter(|&side: &u32| side > 0);
        let sides = text.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
        sides.map(Self).ok_or("expected WIDTHxHEIGHT, such as 1280x720, with neither zero")
    }
}

/// Opens a window, or with -o renders without one.
#[derive(Parser)]
struct Arguments {
    /// Write the last frame to this PNG file, without a window
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Frames to run, 1/60 s apart
    #[arg(long, default_value_t = 1, requires = "output", value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Width and height in pixels
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// A preset of effects [default: the program's own; else, in a window, auto]
    #[arg(long, ignore_case = true)]
    quality: Option<Quality>,
    /// Fail on any message from the Vulkan validation layer
    #[arg(long)]
    validate: bool,
}

impl App {
    /// [`run`](Self::run)s in a window; or, if the command line has `-o OUT.png`, [`capture`](Self::capture)s to that.
    ///
    /// It also takes `--frames N`, `--size WxH`, `--quality` and `--validate`, and exits with status 2 on anything else.
    /// A window gets [`Quality::Auto`], unless the program has set another.
    pub fn run_from_args(mut self) -> Result<()> {
        let arguments = Arguments::parse();
        self.device.validate |= arguments.validate;
        let size = arguments.size.map_or(self.window().size, |size| size.0);
        self.window().size = size;
        let quality = arguments.quality.or(self.render_settings().quality);
        self.render_settings().quality = quality.or(arguments.output.is_none().then_some(Quality::Auto));
        match arguments.output {
            Some(path) => self.capture(size, arguments.frames)?.save_png(path),
            None => self.run(),
        }
    }
}
