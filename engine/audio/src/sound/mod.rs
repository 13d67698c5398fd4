//! Sounds as assets.

mod decoder;
mod reader;

use std::io::Cursor;
use std::sync::Arc;

use decoder::Decoder;
use hound::{SampleFormat, WavSpec, WavWriter};
use kira::Frame;
pub(crate) use reader::{Next, Reader};
use scoria_engine::{Asset, AssetFile, Error, LoadError, Result};

/// A sound with more frames is kept as its file, and decoded as it plays. That is 11 seconds at 48 kHz, in 4 MiB.
const MOST_DECODED: usize = 1 << 19;
const MOST_HOURS: u64 = 4;
const RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;

/// An Ogg Vorbis, WAV, FLAC or MP3 file: `assets.load::<Sound>("shot.ogg")`. More than two channels are mixed down.
#[derive(Clone)]
#[doc(alias("AudioClip", "AudioStream"))]
pub struct Sound {
    pub(crate) rate: u32,
    frames: u64,
    /// Its greatest amplitude.
    pub(crate) level: f32,
    data: Data,
}

#[derive(Clone)]
enum Data {
    Decoded(Arc<[Frame]>),
    Encoded(Arc<[u8]>),
}

impl Default for Sound {
    fn default() -> Self {
        Self { rate: 48_000, frames: 0, level: 0.0, data: Data::Decoded(Arc::default()) }
    }
}

impl Sound {
    /// Of so many frames a second, each with a left and a right sample from -1 to 1.
    pub fn new(rate: u32, frames: impl IntoIterator<Item = [f32; 2]>) -> Result<Self> {
        let frames: Arc<[Frame]> = frames.into_iter().map(|[left, right]| Frame { left, right }).collect();
        let level = check_rate(rate)
            .and_then(|()| level(&frames))
            .map_err(|why| Error::Asset(format!("a sound cannot be made: {why}")))?;
        Ok(Self { rate, frames: frames.len() as u64, level, data: Data::Decoded(frames) })
    }

    /// In mono at 48 kHz, of a function from seconds to a sample.
    pub fn from_fn(seconds: f32, mut sample: impl FnMut(f32) -> f32) -> Result<Self> {
        if !(0.0..=3600.0).contains(&seconds) {
            return Err(Error::Asset(format!("a sound cannot be made of {seconds} seconds: the limit is an hour")));
        }
        Self::new(
            48_000,
            (0..(f64::from(seconds) * 48e3).round() as u32).map(|it| [sample((f64::from(it) / 48e3) as f32); 2]),
        )
    }

    /// How long it is.
    pub fn seconds(&self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    /// Whether it is kept as its file, and decoded as it plays, as a long one is.
    pub fn is_streamed(&self) -> bool {
        matches!(self.data, Data::Encoded(_))
    }
}

impl Asset for Sound {
    const NAME: &str = "Sound";

    /// All of it is decoded once, so that damage shows now, and not in the middle of the game.
    fn load(file: &AssetFile<'_>) -> std::result::Result<Self, LoadError> {
        let bytes: Arc<[u8]> = file.bytes().into();
        let mut decoder = Decoder::new(bytes.clone())?;
        let (rate, mut kept, mut frames, mut loudest) = (decoder.rate, Vec::new(), 0, 0f32);
        check_rate(rate)?;
        while let Some(chunk) =
            decoder.next().map_err(|why| format!("it is damaged at {:.1} s: {why}", frames as f64 / f64::from(rate)))?
        {
            (frames, loudest) = (frames + chunk.len() as u64, loudest.max(level(&chunk)?));
            if frames > MOST_HOURS * 3600 * u64::from(rate) {
                return Err(format!("it is past the limit of {MOST_HOURS} hours").into());
            }
            kept.extend(chunk.into_iter().take_while(|_| frames <= MOST_DECODED as u64));
            decoder.promised.into_iter().for_each(|it| file.report(frames as f32 / it.max(1) as f32));
        }
        if let Some(promised) = decoder.promised.filter(|&it| it > frames) {
            let [has, should] = [frames, promised].map(|it| it as f64 / f64::from(rate));
            return Err(format!("it is cut short or damaged: it has {has:.2} s of {should:.2} s").into());
        }
        if frames == 0 && decoder.promised != Some(0) {
            return Err("it has no samples".into());
        }
        let data = if frames > MOST_DECODED as u64 { Data::Encoded(bytes) } else { Data::Decoded(kept.into()) };
        Ok(Self { rate, frames, level: loudest, data })
    }

    fn to_file(&self) -> Option<Vec<u8>> {
        let frames = match &self.data {
            Data::Decoded(frames) => frames,
            Data::Encoded(bytes) => return Some(bytes.to_vec()),
        };
        let mut file = Cursor::new(Vec::new());
        let mut writer = WavWriter::new(&mut file, stereo_floats(self.rate)).ok()?;
        frames.iter().flat_map(|it| [it.left, it.right]).try_for_each(|it| writer.write_sample(it)).ok()?;
        writer.finalize().ok().map(|()| file.into_inner())
    }
}

pub(crate) fn stereo_floats(sample_rate: u32) -> WavSpec {
    WavSpec { channels: 2, sample_rate, bits_per_sample: 32, sample_format: SampleFormat::Float }
}

fn check_rate(rate: u32) -> std::result::Result<(), String> {
    RATES.contains(&rate).then_some(()).ok_or(format!(
        "its rate of {rate} Hz is not from {} to {}",
        RATES.start(),
        RATES.end()
    ))
}

fn level(frames: &[Frame]) -> std::result::Result<f32, String> {
    let mut samples = frames.iter().flat_map(|it| [it.left, it.right]);
    samples.try_fold(0f32, |most, it| {
        if it.abs() <= 1e6 { Ok(most.max(it.abs())) } else { Err(format!("it has a sample of {it}")) }
    })
}

scoria_engine::impl_debug!(Sound);
