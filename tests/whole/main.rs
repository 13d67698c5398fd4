//! Tests of the whole engine. All that render do so under the validation layer, and fail without a device.

mod app;
mod cameras;
mod cli;
mod culling;
mod files;
mod glb;
mod lifetime;
mod lighting;
mod materials;
mod support;
mod uploads;
#[cfg(target_os = "linux")]
mod window;
