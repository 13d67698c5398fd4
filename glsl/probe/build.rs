//! Looks for shaderc where shaderc-sys does.

use std::env::{self, consts};
use std::path::Path;
use std::process::Command;

const ADVICE: &str = "\
Scoria needs shaderc when it is built from a checkout or from git, or with the feature `shaders`. Install it, and build again:
    Debian, Ubuntu:  sudo apt install libshaderc-dev glslang-dev spirv-tools
    Fedora:          sudo dnf install libshaderc-devel libshaderc-static
    Arch:            sudo pacman -S shaderc
    macOS, Windows:  install the Vulkan SDK, which sets VULKAN_SDK
If it lies elsewhere, set SHADERC_LIB_DIR to its folder.";

fn main() {
    let choices = ["SHADERC_LIB_DIR", "VULKAN_SDK", "DOCS_RS"];
    choices.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    let is_chosen = choices.iter().any(|it| env::var_os(it).is_some());
    if !(is_chosen || is_installed() || can_be_built()) {
        ADVICE.lines().for_each(|it| println!("cargo::error={it}"));
    }
}

fn is_installed() -> bool {
    let debian = format!("/usr/lib/{}-linux-gnu", consts::ARCH);
    let shared = |name: &str| format!("{}{name}{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    let files = ["libshaderc_combined.a".to_owned(), shared("shaderc"), shared("shaderc_shared")];
    let has_it = |folder: &&str| files.iter().any(|it| Path::new(folder).join(it).exists());
    [&debian, "/usr/lib64", "/usr/lib", "/usr/local/lib"].iter().any(has_it) || succeeds("pkg-config", "shaderc")
}

fn can_be_built() -> bool {
    let has = |program: &str| succeeds(program, "--version");
    has("cmake") && has("git") && (has("python3") || has("python"))
}

fn succeeds(program: &str, argument: &str) -> bool {
    Command::new(program).arg(argument).output().is_ok_and(|it| it.status.success())
}
