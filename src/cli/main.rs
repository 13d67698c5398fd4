//! The `scoria` program.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod progress;
mod setup;
mod showcase;
#[cfg(feature = "spans")]
mod spans;

use std::io::Write;
use std::process::ExitCode;

use args::{Arguments, Command};
use clap::{CommandFactory, Parser};
use clap_complete::Generator;
use commands::{bake, convert, cook, doctor, headless, info, viewer};
use scoria::printable;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|why| exit_with_usage(&why));
    // A file that fails to load is reported once: as the command's error, or by the stage.
    let filter = env_logger::Env::default().default_filter_or("error,scoria=warn,scoria::load=off");
    env_logger::Builder::from_env(filter)
        .format(|out, it| writeln!(out, "{}: {}", it.level().as_str().to_lowercase(), printable(it.args())))
        .init();
    #[cfg(feature = "spans")]
    let _flush = match arguments.spans.as_deref().map(spans::record).transpose() {
        Ok(flush) => flush,
        Err(why) => return fail(why),
    };
    let command = arguments.command.unwrap_or(Command::View(arguments.view));
    if let Err(why) = command.outputs().into_iter().try_for_each(scoria::check_writable) {
        return fail(why.into());
    }
    let result = match command {
        Command::View(view) => viewer::view(&view),
        Command::Render(render) => headless::render(&render),
        Command::Trace(trace) => headless::trace(&trace),
        Command::Bench(bench) => headless::bench(&bench),
        Command::Info { file, json } => info::info(&file, json),
        Command::Convert(convert) => convert::convert(&convert),
        Command::Cook { paths, linear } => cook::cook(&paths, linear),
        Command::Bake(what) => bake::bake(&what),
        Command::Completions { shell } => {
            let mut command = Arguments::command().bin_name("scoria");
            command.build();
            shell.try_generate(&command, &mut std::io::stdout()).map_err(Into::into)
        }
        Command::Doctor { device, self_test } => doctor::doctor(device.as_deref(), self_test),
    };
    result.map_or_else(fail, |()| ExitCode::SUCCESS)
}

/// `clap` repeats what was typed, which may be a file's name that the shell filled in.
fn exit_with_usage(why: &clap::Error) -> ! {
    let is_harmless = |word: &str| printable(word) == word;
    if !why.use_stderr() || std::env::args_os().all(|it| is_harmless(&it.to_string_lossy())) {
        why.exit();
    }
    eprint!("{}", printable(why.render()));
    std::process::exit(why.exit_code())
}

fn fail(why: Box<dyn std::error::Error>) -> ExitCode {
    eprintln!("error: {}", printable(why));
    ExitCode::FAILURE
}
