//! Tests of the whole engine. All that render do so under the validation layer, and fail without a device.

mod animation;
mod app;
mod cameras;
mod cli;
mod culling;
#[cfg(feature = "shaders")]
mod custom;
mod detail;
#[path = "../../samples/support/figure.rs"]
mod figure;
mod files;
mod furnace;
#[path = "../../samples/support/glb.rs"]
mod glb;
mod lifetime;
mod lighting;
mod loading;
mod materials;
mod mutation;
mod packed;
mod posing;
mod retargeting;
mod shadows;
mod skinning;
mod sky;
mod support;
mod textures;
mod translucent;
mod uploads;
#[cfg(target_os = "linux")]
mod window;
