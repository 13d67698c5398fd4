//! What holds for all sound.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use hound::WavWriter;
use scoria_engine::{Error, Result, check_writable};

use crate::sound::stereo_floats;

/// The frames a second of a capture.
pub(crate) const CAPTURE_RATE: u32 = 48_000;
/// A WAV file holds 4 GiB.
const MOST_CAPTURED: u32 = 3 * 3600 * CAPTURE_RATE;

/// A resource with the player's settings for sound, and where that goes. With nowhere to go, sources keep time in silence.
#[non_exhaustive]
pub struct Audio {
    /// Multiplies the amplitude of everything.
    pub volume: f32,
    /// The most sources that are heard at once, 64 by default. The quietest are dropped, and come back where they would be.
    pub max_voices: usize,
    /// In metres a second, for the Doppler effect. 343 by default.
    pub speed_of_sound: f32,
    pub(crate) wants_device: bool,
    pub(crate) voices: usize,
    pub(crate) capture: Option<Capture>,
}

pub(crate) struct Capture {
    path: PathBuf,
    /// Or why it has stopped.
    writer: std::result::Result<WavWriter<BufWriter<File>>, String>,
    /// The part of a frame that it is behind the clock.
    owed: f64,
}

impl Default for Audio {
    fn default() -> Self {
        Self { volume: 1.0, max_voices: 64, speed_of_sound: 343.0, wants_device: false, voices: 0, capture: None }
    }
}

impl Audio {
    /// Plays on the system's output from the first source on, and keeps trying while there is none. `App::run` calls it.
    pub fn open_device(&mut self) {
        self.wants_device = true;
    }

    /// Writes the mix to a WAV file, and not to a device: 48 kHz, stereo, floats, three hours at most. It goes by the
    /// game's clock, so it is the same however fast that is run.
    pub fn capture(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref().to_owned();
        self.stop_capture()?;
        check_writable(&path)?;
        let writer =
            WavWriter::create(&path, stereo_floats(CAPTURE_RATE)).map_err(|why| unwritten(&path, &why.to_string()))?;
        self.capture = Some(Capture { path, writer: Ok(writer), owed: 0.0 });
        Ok(())
    }

    /// Finishes that file, as the end of the program does, and says whether all of it was written.
    pub fn stop_capture(&mut self) -> Result<()> {
        let Some(Capture { path, writer, .. }) = self.capture.take() else { return Ok(()) };
        writer.and_then(|it| it.finalize().map_err(|why| why.to_string())).map_err(|why| unwritten(&path, &why))
    }

    /// How many sources were heard in the last frame.
    pub fn voices(&self) -> usize {
        self.voices
    }
}

impl Capture {
    /// Adds so many seconds, which `mix` fills.
    pub(crate) fn record(&mut self, seconds: f32, mix: impl FnOnce(&mut [f32])) {
        let frames = (self.owed + f64::from(seconds.min(60.0)) * f64::from(CAPTURE_RATE)).max(0.0);
        self.owed = frames - frames.round();
        let mut samples = vec![0.0; 2 * frames.round() as usize];
        mix(&mut samples);
        let Ok(writer) = &mut self.writer else { return };
        let outcome = match writer.duration() < MOST_CAPTURED {
            true => samples.into_iter().try_for_each(|it| writer.write_sample(it)).map_err(|why| why.to_string()),
            false => Err("it is past the limit of three hours".into()),
        };
        if let Err(why) = outcome {
            log::error!("{}", unwritten(&self.path, &why));
            self.writer = Err(why);
        }
    }
}

fn unwritten(path: &Path, why: &str) -> Error {
    Error::Asset(format!("{}: the capture cannot be written: {why}", path.display()))
}

scoria_engine::impl_debug!(Audio);
