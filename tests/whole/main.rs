//! Tests of the whole engine. All that render do so under the validation layer, and fail without a device.

mod animation;
mod app;
mod asset;
#[path = "../../samples/support/content.rs"]
mod content;
#[path = "../../samples/support/cornell.rs"]
mod cornell;
#[cfg(all(target_os = "linux", target_arch = "x86_64", feature = "shaders"))]
mod drivers;
mod editor;
mod extending;
#[path = "../../samples/support/figure.rs"]
mod figure;
mod gameplay;
mod geometry;
mod gi;
#[path = "../../samples/support/glb.rs"]
mod glb;
mod lighting;
mod outdoors;
mod overlay;
mod post;
mod serialize;
mod support;
mod vfx;
