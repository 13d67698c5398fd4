//! The system's output. A thread of its own opens it, and again whenever it is lost, so the game never waits for it.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{ErrorKind, FromSample, SampleFormat, SizedSample, Stream, StreamConfig};

use super::output::Output;

/// The seconds between tries, at first and at most.
const RETRY: [u64; 2] = [1, 8];

enum Signal {
    Lost(String),
    Close,
}

pub(super) struct Device(Sender<Signal>);

impl Device {
    pub(super) fn open(output: Arc<Output>) -> Self {
        // The first sounds wait for it, and so are heard from their start.
        output.beat();
        let (sender, signals) = channel();
        let own = sender.clone();
        let thread =
            std::thread::Builder::new().name("sound device".into()).spawn(move || keep_open(&output, &own, &signals));
        thread.err().into_iter().for_each(|why| log::warn!("there is no sound: {why}"));
        Self(sender)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        _ = self.0.send(Signal::Close);
    }
}

fn keep_open(output: &Arc<Output>, sender: &Sender<Signal>, signals: &Receiver<Signal>) {
    let (mut pause, mut has_told) = (RETRY[0], false);
    loop {
        // ALSA would print several lines at each try.
        #[cfg(target_os = "linux")]
        let _messages = alsa::Output::local_error_handler();
        let why = match start(output, sender) {
            Err(why) => why,
            Ok(_stream) => {
                let Ok(Signal::Lost(why)) = signals.recv() else { return };
                (pause, has_told) = (RETRY[0], false);
                why
            }
        };
        (!std::mem::replace(&mut has_told, true))
            .then(|| log::warn!("there is no sound until a device is back: {why}"));
        loop {
            match signals.recv_timeout(Duration::from_secs(pause)) {
                Ok(Signal::Lost(_)) => {}
                Err(RecvTimeoutError::Timeout) => break,
                Ok(Signal::Close) | Err(RecvTimeoutError::Disconnected) => return,
            }
        }
        pause = (2 * pause).min(RETRY[1]);
    }
}

fn start(output: &Arc<Output>, sender: &Sender<Signal>) -> Result<Stream, String> {
    let device = cpal::default_host().default_output_device().ok_or("the system has no output")?;
    let supported = device.default_output_config().map_err(|why| why.to_string())?;
    let build = match supported.sample_format() {
        SampleFormat::I16 => build::<i16>,
        SampleFormat::I24 => build::<cpal::I24>,
        SampleFormat::I32 => build::<i32>,
        SampleFormat::U16 => build::<u16>,
        _ => build::<f32>,
    };
    let stream = build(&device, supported.into(), output.clone(), sender.clone());
    stream.and_then(|it| it.play().map(|()| it)).map_err(|why| why.to_string())
}

fn build<T: SizedSample + FromSample<f32>>(
    device: &cpal::Device,
    config: StreamConfig,
    output: Arc<Output>,
    sender: Sender<Signal>,
) -> Result<Stream, cpal::Error> {
    let mut mix = Vec::new();
    let fill = move |samples: &mut [T], _: &cpal::OutputCallbackInfo| {
        output.beat();
        mix.clear();
        mix.resize(samples.len(), 0.0);
        (!output.is_capturing()).then(|| output.render(&mut mix, config.channels, config.sample_rate));
        samples.iter_mut().zip(&mix).for_each(|(to, &from)| *to = T::from_sample(from));
    };
    let fail = move |why: cpal::Error| {
        if !matches!(why.kind(), ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied) {
            _ = sender.send(Signal::Lost(why.to_string()));
        }
    };
    device.build_output_stream(config, fill, fail, None)
}
