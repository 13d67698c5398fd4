//! Completes Debian's and Ubuntu's shaderc.
//!
//! Their shared library does not link, and their "combined" archive leaves out glslang and SPIRV-Tools. With shaderc
//! from anywhere else there is nothing to do.

use std::env;
use std::path::Path;

/// In the order that a linker needs. Each release has some of them.
const PARTS: [&str; 8] = [
    "SPIRV",
    "glslang",
    "MachineIndependent",
    "GenericCodeGen",
    "OSDependent",
    "OGLCompiler",
    "SPIRV-Tools-opt",
    "SPIRV-Tools",
];

fn main() {
    let choices = ["SHADERC_LIB_DIR", "VULKAN_SDK"];
    choices.iter().for_each(|name| println!("cargo::rerun-if-env-changed={name}"));
    let system = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let folder = env::var(choices[0]).ok().or(env::var_os(choices[1]).is_none().then_some(system.clone()));
    let has = |name: &&str| Path::new(&system).join(format!("lib{name}.a")).exists();
    if folder.is_some_and(|folder| Path::new(&folder) == Path::new(&system)) && has(&"shaderc_combined") {
        // Not bundled, so that they come after shaderc on the linker's command line.
        PARTS.into_iter().filter(has).for_each(|name| println!("cargo::rustc-link-lib=static:-bundle={name}"));
        println!("cargo::rustc-link-lib=dylib=stdc++");
    }
}
