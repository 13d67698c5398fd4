//! A bar on the terminal, with the time that is left.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: f32 = 10_000.0;

/// It takes the share that is done, and goes when it is dropped.
pub(crate) fn bar(doing: &'static str) -> impl Fn(f32) {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is fixed");
    let bar =
        ProgressBar::new(STEPS as u64).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear);
    move |done| bar.set_position((done * STEPS) as u64)
}
