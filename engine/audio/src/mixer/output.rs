//! kira's renderer, shared by the game's thread and the device's.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kira::backend::{Backend, Renderer};
use parking_lot::Mutex;

use crate::audio::CAPTURE_RATE;

/// A device that asks for nothing for so long is taken to be gone.
const PATIENCE: Duration = Duration::from_millis(750);

#[derive(Default)]
pub(super) struct Output {
    /// With the rate that it was last asked for.
    renderer: Mutex<Option<(Renderer, u32)>>,
    is_capturing: AtomicBool,
    /// When a device last asked for sound, or was about to.
    heartbeat: Mutex<Option<Instant>>,
}

impl Output {
    pub(super) fn set_capturing(&self, is_capturing: bool) {
        self.is_capturing.store(is_capturing, Ordering::Relaxed);
    }

    pub(super) fn is_capturing(&self) -> bool {
        self.is_capturing.load(Ordering::Relaxed)
    }

    pub(super) fn beat(&self) {
        self.heartbeat.try_lock().into_iter().for_each(|mut it| *it = Some(Instant::now()));
    }

    pub(super) fn is_pulled(&self) -> bool {
        self.is_capturing() || self.heartbeat.lock().is_some_and(|it| it.elapsed() < PATIENCE)
    }

    pub(super) fn render(&self, samples: &mut [f32], channels: u16, rate: u32) {
        let Some((renderer, known)) = &mut *self.renderer.lock() else { return };
        renderer.on_start_processing();
        if std::mem::replace(known, rate) != rate {
            renderer.on_change_sample_rate(rate);
        }
        renderer.process(samples, channels);
    }
}

/// A back end that only hands the renderer over.
pub(super) struct Pulled(Arc<Output>);

impl Backend for Pulled {
    type Settings = Arc<Output>;
    type Error = Infallible;

    fn setup(output: Arc<Output>, _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(output), CAPTURE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        *self.0.renderer.lock() = Some((renderer, CAPTURE_RATE));
        Ok(())
    }
}
