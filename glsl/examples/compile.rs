//! `compile SHADERS OUT` does what the engine's build script does. `scripts/crates` runs it.

use std::path::PathBuf;

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let [root, out] =
        [1, 2].map(|it| std::env::args_os().nth(it).map(PathBuf::from).ok_or("usage: compile SHADERS OUT"));
    scoria_glsl::build(&root?, &out?)
}
