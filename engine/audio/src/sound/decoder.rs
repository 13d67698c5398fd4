//! From a file's bytes to stereo frames, with symphonia.

use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Cursor;
use std::sync::Arc;

use kira::Frame;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_MP3, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::{MediaSourceStream, MediaSourceStreamOptions};
use symphonia::core::meta::MetadataOptions;
use symphonia::core::units::Timestamp;

/// The frames that a seek decodes ahead of its goal, since a packet builds on those before it.
const LEAD_IN: u64 = 16_384;
/// MP3 files that were cut from others, or that end in a tag, have a few packets that do not decode.
const MP3_SLIPS: u32 = 4;

pub(super) struct Decoder {
    format: Box<dyn FormatReader>,
    codec: Box<dyn AudioDecoder>,
    track: u32,
    pub(super) rate: u32,
    /// The frames that the file says that it has, where that is exact.
    pub(super) promised: Option<u64>,
    /// How many more packets may fail.
    slips: u32,
    /// After a seek, the first frame that is wanted.
    goal: Option<i64>,
    samples: Vec<f32>,
}

impl Decoder {
    pub(super) fn new(bytes: Arc<[u8]>) -> Result<Self, String> {
        // symphonia multiplies a WAV file's count of channels without a check.
        let mut header = bytes.windows(12).take(4096).filter(|_| bytes.starts_with(b"RIFF"));
        if header.find(|it| it.starts_with(b"fmt ")).is_some_and(|it| it[11] != 0) {
            return Err("it is damaged: it names over 255 channels".into());
        }
        let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), MediaSourceStreamOptions::default());
        let format = symphonia::default::get_probe().probe(
            &Hint::new(),
            source,
            FormatOptions::default(),
            MetadataOptions::default(),
        );
        let format =
            format.map_err(|why| format!("it is no Ogg Vorbis, WAV, FLAC or MP3 file, or a damaged one: {why}"))?;
        let track = format.default_track(TrackType::Audio).ok_or("it has no sound track")?;
        let parameters = track.codec_params.as_ref().and_then(|it| it.audio()).ok_or("its sound track is damaged")?;
        if parameters.codec == CODEC_ID_OPUS {
            return Err("it is in Opus. Save it as Ogg Vorbis".into());
        }
        let codec = symphonia::default::get_codecs().make_audio_decoder(parameters, &AudioDecoderOptions::default());
        let codec = codec.map_err(|why| format!("its encoding cannot be read: {why}"))?;
        let (rate, is_mp3) = (parameters.sample_rate.ok_or("it has no sample rate")?, parameters.codec == CODEC_ID_MP3);
        // An MP3 file without LAME's tag has only an estimate.
        let promised = track.num_frames.filter(|_| !is_mp3 || track.delay.is_some());
        Ok(Self {
            track: track.id,
            format,
            codec,
            rate,
            promised,
            slips: if is_mp3 { MP3_SLIPS } else { 0 },
            goal: None,
            samples: Vec::new(),
        })
    }

    /// From its start. Where the file cannot seek, it decodes its way there.
    pub(super) fn seek(&mut self, frame: u64) {
        if frame > LEAD_IN {
            let to = SeekTo::Timestamp { ts: Timestamp::new((frame - LEAD_IN) as i64), track_id: self.track };
            self.format.seek(SeekMode::Accurate, to).into_iter().for_each(|_| self.codec.reset());
        }
        self.goal = (frame > 0).then_some(frame as i64);
    }

    /// Those of one packet. None at the end.
    pub(super) fn next(&mut self) -> Result<Option<Vec<Frame>>, String> {
        loop {
            let packet = match self.format.next_packet() {
                Ok(Some(packet)) if packet.track_id != self.track => continue,
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(None),
                // Whether that is too early is for `promised` to say.
                Err(Error::IoError(_)) if self.promised.is_some() || self.slips > 0 => return Ok(None),
                Err(Error::ResetRequired) => return Err("it is a chain of several sounds".into()),
                Err(why) => return Err(why.to_string()),
            };
            let buffer = match self.codec.decode(&packet) {
                Ok(buffer) => buffer,
                Err(_) if self.goal.is_some() => continue,
                Err(why) => {
                    self.slips = self.slips.checked_sub(1).ok_or(why.to_string())?;
                    continue;
                }
            };
            buffer.copy_to_vec_interleaved(&mut self.samples);
            let end = packet.pts.get() + (packet.trim_start.get() + packet.dur.get()) as i64;
            let early = self.goal.map_or(0, |it| (it - (end - buffer.frames() as i64)).max(0)) as usize;
            let frames: Vec<Frame> =
                self.samples.chunks_exact(buffer.spec().channels().count().max(1)).skip(early).map(downmix).collect();
            if !frames.is_empty() {
                self.goal = None;
                return Ok(Some(frames));
            }
        }
    }
}

/// After ITU-R BS.775: the centre and the surrounds at -3 dB, and no low-frequency channel.
fn downmix(channels: &[f32]) -> Frame {
    let (front, centre, surrounds) = match *channels {
        [mono] => return Frame::from_mono(mono),
        [left, right] => return Frame { left, right },
        [left, right, _, _] => ([left, right], 0.0, &channels[2..]),
        [left, right, centre] | [left, right, centre, _, _] => ([left, right], centre, &channels[3..]),
        [left, right, centre, ..] => ([left, right], centre, &channels[4..]),
        [] => return Frame::ZERO,
    };
    let [left, right] =
        [0, 1].map(|side| front[side] + FRAC_1_SQRT_2 * (centre + surrounds.iter().skip(side).step_by(2).sum::<f32>()));
    Frame { left, right }
}
