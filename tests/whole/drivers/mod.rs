//! Other drivers, compilers and window systems, from Debian 13's packages. These tests are ignored unless they are asked
//! for, as they download those: `./scripts/test --test whole -- --ignored`.

mod compilers;
mod portability;
mod wayland;

use std::ffi::OsStr;
use std::process::Command;

/// See `scripts/debian-13`.
fn debian_13(driver: &str, program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/debian-13"));
    command.arg(driver).arg(program).env("SCORIA_CACHE", cache());
    command
}

fn cache() -> std::path::PathBuf {
    let home = || std::path::Path::new(&std::env::var_os("HOME").unwrap()).join(".cache");
    std::env::var_os("XDG_CACHE_HOME").map_or_else(home, Into::into).join("scoria")
}

/// Runs the test that calls it again, in a process that `command` starts from this program, and there calls `body`. That
/// process has no pipeline cache.
fn again_with(command: impl FnOnce(&OsStr) -> Command, body: impl FnOnce()) {
    if std::env::var_os("IS_AGAIN").is_some() {
        return body();
    }
    let (name, cache) = (std::thread::current().name().unwrap().to_owned(), tempfile::tempdir().unwrap());
    let mut command = command(std::env::current_exe().unwrap().as_os_str());
    command
        .args(["--exact", &name, "--ignored", "--nocapture"])
        .env("IS_AGAIN", "")
        .env("XDG_CACHE_HOME", cache.path());
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains(" 1 passed"), "{text}");
    println!("{text}");
}

fn on(driver: &str, body: impl FnOnce()) {
    again_with(|program| debian_13(driver, program), body);
}
