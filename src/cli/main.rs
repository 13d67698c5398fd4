//! The `scoria` program.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod progress;
mod setup;
mod showcase;
#[cfg(feature = "spans")]
mod spans;

use std::process::ExitCode;

use args::{Arguments, Command};
use clap::{CommandFactory, Parser};
use clap_complete::Generator;
use commands::{bake, convert, cook, doctor, headless, info, new, package, viewer};
use scoria::printable;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|why| exit_with_usage(&why));
    // A file that fails to load is reported once: as the command's error, or by the stage.
    let is_editing = matches!(arguments.command, Some(Command::Edit(_)));
    scoria::start_logging(if is_editing { "error,scoria=warn" } else { "error,scoria=warn,scoria::load=off" });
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
        #[cfg(feature = "gui")]
        Command::Edit(edit) => commands::edit::edit(&edit),
        #[cfg(not(feature = "gui"))]
        Command::Edit(_) => Err("this program was built without the editor. Install it with `--features gui`".into()),
        Command::New { folder, engine } => new::new(&folder, engine.as_deref()),
        Command::Package { folder, output } => package::package(&folder, &output),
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
    // As after `scoria info FILE | head`.
    if why.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == std::io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {}", printable(why));
    ExitCode::FAILURE
}
