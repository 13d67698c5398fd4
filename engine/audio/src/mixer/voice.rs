//! One sound in the mix: resampled, panned, faded, and smoothed over wherever it would click.

use std::convert::Infallible;
use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use glam::Vec3;
use kira::info::Info;
use kira::sound::SoundData;
use kira::{Frame, interpolate_frame};
use parking_lot::Mutex;

use crate::sound::{Next, Reader, Sound};

/// The seconds of the shortest fade, and in which a jump of the wave is smoothed away.
const DECLICK: f32 = 0.008;
/// The longest that a change of gain or pitch takes.
const LONGEST_GLIDE: f32 = 0.1;

/// How a voice is to sound.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Target {
    pub(crate) gains: [f32; 2],
    pub(crate) speed: f32,
    pub(crate) is_looping: bool,
    pub(crate) is_mono: bool,
    /// The seconds in which it gets there.
    pub(crate) glide: f32,
}

impl Target {
    fn levels(&self) -> Vec3 {
        Vec3::new(self.gains[0], self.gains[1], self.speed)
    }
}

/// What the game's thread and the mixer's tell each other.
#[derive(Default)]
struct Shared {
    target: Option<Target>,
    /// The seconds in which it is to fade out.
    release: Option<f32>,
    seconds: f64,
    has_ended: bool,
}

/// The game's end of a voice. That stops when this is dropped.
pub(crate) struct Playing(Arc<Mutex<Shared>>);

impl Playing {
    pub(crate) fn steer(&self, target: Target) {
        self.0.lock().target = Some(target);
    }

    /// The seconds into its sound, and whether that has ended.
    pub(crate) fn progress(&self) -> (f64, bool) {
        let shared = self.0.lock();
        (shared.seconds, shared.has_ended)
    }

    pub(crate) fn fade_out(self, seconds: f32) {
        self.0.lock().release = Some(seconds);
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        self.0.lock().release.get_or_insert(0.0);
    }
}

pub(super) struct Voice {
    shared: Arc<Mutex<Shared>>,
    wave: Wave,
    /// Four frames in a row, and how far it is from the second to the third.
    window: [Frame; 4],
    fraction: f64,
    target: Target,
    /// Both gains and the speed, and the seconds in which they reach the target's.
    levels: Vec3,
    glide: f32,
    /// Each from 0 to 1, with its change a second: the game's fade, and the short one of a voice that joins late.
    fades: [(f32, f32); 2],
}

impl Voice {
    /// `fade` has its seconds, and how many of those have passed.
    pub(super) fn new(sound: &Sound, seconds: f64, target: Target, [fade, age]: [f32; 2], waits: bool) -> Self {
        let shared = Arc::new(Mutex::new(Shared { seconds, ..Shared::default() }));
        let seconds = if target.is_looping { seconds % sound.seconds() } else { seconds };
        let (last, step, offset, smoothing, is_seam, has_ended) = Default::default();
        let wave = Wave {
            reader: Reader::new(sound, seconds, waits),
            rate: sound.rate as f32,
            last,
            step,
            offset,
            smoothing,
            is_seam,
            has_ended,
            is_silent: true,
        };
        let own = if fade > age { (age / fade, fade.max(DECLICK).recip()) } else { (1.0, 0.0) };
        let fades = [own, (if seconds > 0.0 { 0.0 } else { 1.0 }, DECLICK.recip())];
        Self {
            shared,
            wave,
            window: [Frame::ZERO; 4],
            fraction: 3.0,
            target,
            levels: target.levels(),
            glide: 0.0,
            fades,
        }
    }
}

impl SoundData for Voice {
    type Error = Infallible;
    type Handle = Playing;

    fn into_sound(self) -> Result<(Box<dyn kira::sound::Sound>, Playing), Infallible> {
        let playing = Playing(self.shared.clone());
        Ok((Box::new(self), playing))
    }
}

impl kira::sound::Sound for Voice {
    fn on_start_processing(&mut self) {
        let Some(mut shared) = self.shared.try_lock() else { return };
        if let Some(target) = shared.target.take() {
            (self.target, self.glide) = (target, target.glide.clamp(DECLICK, LONGEST_GLIDE));
        }
        match shared.release.take() {
            Some(seconds) if seconds > DECLICK => self.fades[0].1 = -seconds.recip(),
            Some(_) => self.fades[1].1 = -DECLICK.recip(),
            None => {}
        }
    }

    fn process(&mut self, out: &mut [Frame], dt: f64, _: &Info<'_>) {
        for frame in out {
            while self.fraction >= 1.0 {
                self.window = [self.window[1], self.window[2], self.window[3], self.wave.next(self.target.is_looping)];
                self.fraction -= 1.0;
            }
            let [before, now, next, later] = self.window;
            let sample = interpolate_frame(before, now, next, later, self.fraction as f32);
            let sample = if self.target.is_mono { sample.as_mono() } else { sample };
            if self.glide > 0.0 {
                self.levels = self.levels.lerp(self.target.levels(), (dt as f32 / self.glide).min(1.0));
                self.glide -= dt as f32;
            }
            self.fades.iter_mut().for_each(|(share, pace)| *share = (*share + *pace * dt as f32).clamp(0.0, 1.0));
            // A cross-fade keeps its power, and the short fade has no corner.
            let [own, short] = self.fades.map(|it| if it.0 < 1.0 { (it.0 * FRAC_PI_2).sin() } else { 1.0 });
            *frame = Frame::new(sample.left * self.levels.x, sample.right * self.levels.y) * (own * short * short);
            self.fraction += f64::from(self.levels.z) * f64::from(self.wave.rate) * dt;
        }
        if let Some(mut shared) = if self.wave.has_ended { Some(self.shared.lock()) } else { self.shared.try_lock() } {
            (shared.seconds, shared.has_ended) =
                (self.wave.reader.position as f64 / f64::from(self.wave.rate), self.wave.has_ended);
        }
    }

    fn finished(&self) -> bool {
        let has_died_away =
            self.wave.has_ended && self.wave.smoothing <= 0.0 && self.window.iter().all(|it| *it == Frame::ZERO);
        has_died_away || self.fades.iter().any(|&(share, pace)| share == 0.0 && pace < 0.0)
    }
}

/// A sound's frames, with an offset that takes up each jump and dies away: at its start, its loop, its end and any gap.
struct Wave {
    reader: Reader,
    rate: f32,
    last: Frame,
    /// About the greatest change from one frame to the next, of late.
    step: f32,
    offset: Frame,
    /// The share of the offset's time that is left.
    smoothing: f32,
    is_seam: bool,
    is_silent: bool,
    has_ended: bool,
}

impl Wave {
    fn next(&mut self, is_looping: bool) -> Frame {
        let mut next = if self.has_ended { Next::Late } else { self.reader.next() };
        if let Next::End = next {
            (self.is_seam, self.has_ended) = (true, !is_looping);
            next = if is_looping { self.reader.next() } else { Next::Late };
        }
        let frame = if let Next::Frame(frame) = next { Some(frame) } else { None };
        let is_seam = std::mem::take(&mut self.is_seam)
            | (std::mem::replace(&mut self.is_silent, frame.is_none()) != frame.is_none());
        self.smoothing = (self.smoothing - (DECLICK * self.rate).recip()).max(0.0);
        let own = frame.unwrap_or(Frame::ZERO);
        let mut smooth =
            if self.smoothing > 0.0 { own + self.offset * (0.5 - 0.5 * (self.smoothing * PI).cos()) } else { own };
        let size = |it: Frame| it.left.abs().max(it.right.abs());
        // A loop that was made seamless is left as it is.
        if is_seam && size(smooth - self.last) > 1.5 * self.step {
            (self.offset, self.smoothing, smooth) = (self.last - own, 1.0, self.last);
        }
        self.step = (self.step * 0.999).max(size(smooth - self.last)).max(1e-9);
        self.last = smooth;
        smooth
    }
}
