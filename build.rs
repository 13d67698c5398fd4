//! Compiles `shaders/` and generates its Rust bindings.

use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=shaders");
    let out = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    match scoria_glsl::build(Path::new("shaders"), Path::new(&out)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("{why}");
            ExitCode::FAILURE
        }
    }
}
