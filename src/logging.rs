//! The log: standard error, the last lines for the editor, and in a packaged game a file that a player can send.

use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Once};
use std::time::Instant;

use log::Level;
use parking_lot::Mutex;

use crate::packaged::PACKAGE;
use crate::terminal::printable;

const MOST_KEPT: usize = 256;
/// Past this many bytes, the file takes only what ends the game.
const LONGEST_FILE: u64 = 4 << 20;

static RECENT: Mutex<VecDeque<(Level, String)>> = Mutex::new(VecDeque::new());
/// The last of the gravest warnings and errors that the editor has not shown yet.
static UNSHOWN: Mutex<Option<(Level, String)>> = Mutex::new(None);

/// With when it was opened. Each line is written at once, so that a crash in a driver leaves those before it.
static FILE: LazyLock<Option<(File, Instant)>> = LazyLock::new(|| {
    let (package, _) = PACKAGE.as_ref()?;
    let folder = scoria_engine::save_folder(&package.name).ok()?;
    _ = std::fs::rename(folder.join("log.txt"), folder.join("log-previous.txt"));
    let mut file = File::create(folder.join("log.txt")).ok()?;
    let (engine, system, processor) = (env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
    writeln!(file, "{} {}, Scoria {engine}, {system} on {processor}", package.name, package.version).ok()?;
    Some((file, Instant::now()))
});

/// Unless the program has set a logger. `RUST_LOG` takes the place of `filter`.
#[doc(hidden)]
pub fn start_logging(filter: &str) {
    _ = env_logger::Builder::from_env(env_logger::Env::default().default_filter_or(filter))
        .format(|out, it| {
            note(it.level(), it.args());
            writeln!(out, "{}: {}", it.level().as_str().to_lowercase(), printable(it.args()))
        })
        .try_init();
    static HOOK: Once = Once::new();
    FILE.is_some().then(|| {
        HOOK.call_once(|| {
            let earlier = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                to_file(format_args!("{panic}\n{}", Backtrace::force_capture()));
                earlier(panic);
            }));
        });
    });
}

/// Keeps a line without printing it.
pub(crate) fn note(level: Level, text: impl Display) {
    let text = printable(text);
    if FILE.as_ref().is_some_and(|it| it.0.metadata().is_ok_and(|it| it.len() < LONGEST_FILE)) {
        to_file(format_args!("{}: {text}", level.as_str().to_lowercase()));
    }
    let (mut all, mut unshown) = (RECENT.lock(), UNSHOWN.lock());
    (level <= unshown.as_ref().map_or(Level::Warn, |it| it.0)).then(|| *unshown = Some((level, text.clone())));
    (all.len() == MOST_KEPT).then(|| all.pop_front());
    all.push_back((level, text));
}

pub(crate) fn to_file(text: impl Display) {
    if let Some((mut file, start)) = FILE.as_ref().map(|it| (&it.0, it.1)) {
        _ = file.write_all(format!("{:8.2} s  {}\n", start.elapsed().as_secs_f32(), printable(text)).as_bytes());
    }
}

#[cfg(feature = "gui")]
pub(crate) fn recent() -> Vec<(Level, String)> {
    RECENT.lock().iter().cloned().collect()
}

#[cfg(feature = "gui")]
pub(crate) fn take_unshown() -> Option<(Level, String)> {
    UNSHOWN.lock().take()
}
