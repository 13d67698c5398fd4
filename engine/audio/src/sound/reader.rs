//! A sound's frames, one by one, for the thread that mixes.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, TryRecvError, sync_channel};

use kira::Frame;

use super::decoder::Decoder;
use super::{Data, Sound};

/// A stream is decoded so many chunks ahead, of so many frames or more.
const CHUNKS: usize = 12;
const CHUNK: usize = 4096;

pub(crate) enum Next {
    Frame(Frame),
    /// After it, the sound starts over.
    End,
    /// The stream has fallen behind.
    Late,
}

pub(crate) struct Reader {
    source: Source,
    /// The frame that comes next.
    pub(crate) position: u64,
}

enum Source {
    Decoded(Arc<[Frame]>),
    /// An empty chunk marks the end.
    Stream {
        chunks: Receiver<Vec<Frame>>,
        chunk: std::vec::IntoIter<Frame>,
        waits: bool,
    },
}

impl Reader {
    /// One that `waits` is never late.
    pub(crate) fn new(sound: &Sound, seconds: f64, waits: bool) -> Self {
        let position = ((seconds * f64::from(sound.rate)).round() as u64).min(sound.frames);
        let source = match sound.data.clone() {
            Data::Decoded(frames) => Source::Decoded(frames),
            Data::Encoded(bytes) => {
                let (sender, chunks) = sync_channel(CHUNKS);
                let thread = std::thread::Builder::new()
                    .name("sound stream".into())
                    .spawn(move || stream(&bytes, position, &sender));
                thread.err().into_iter().for_each(|why| log::error!("a sound cannot be streamed: {why}"));
                Source::Stream { chunks, chunk: Vec::new().into_iter(), waits }
            }
        };
        Self { source, position }
    }

    pub(crate) fn next(&mut self) -> Next {
        let frame = match &mut self.source {
            Source::Decoded(frames) => frames.get(self.position as usize).copied(),
            Source::Stream { chunk, .. } if chunk.len() > 0 => chunk.next(),
            Source::Stream { chunks, chunk, waits } => {
                *chunk =
                    match if *waits { chunks.recv().or(Err(TryRecvError::Disconnected)) } else { chunks.try_recv() } {
                        Err(TryRecvError::Empty) => return Next::Late,
                        received => received.unwrap_or_default().into_iter(),
                    };
                chunk.next()
            }
        };
        self.position = if frame.is_some() { self.position + 1 } else { 0 };
        frame.map_or(Next::End, Next::Frame)
    }
}

/// Round and round, until nobody listens.
fn stream(bytes: &Arc<[u8]>, mut position: u64, chunks: &SyncSender<Vec<Frame>>) -> Option<()> {
    loop {
        let (mut decoder, mut chunk) = (Decoder::new(bytes.clone()).ok()?, Vec::new());
        decoder.seek(std::mem::take(&mut position));
        while let Ok(Some(frames)) = decoder.next() {
            chunk.extend(frames);
            if chunk.len() >= CHUNK {
                chunks.send(std::mem::take(&mut chunk)).ok()?;
            }
        }
        if !chunk.is_empty() {
            chunks.send(chunk).ok()?;
        }
        chunks.send(Vec::new()).ok()?;
    }
}
