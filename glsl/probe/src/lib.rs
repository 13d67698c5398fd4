//! Its build script says how to install shaderc, if that is missing.
//!
//! It is a crate of its own since Cargo starts with what most others wait for. As a build dependency of `scoria-glsl` it runs
//! before shaderc-sys, whose own failure speaks only of CMake.
