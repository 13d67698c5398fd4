//! What a game or another crate adds, through the public API alone.

mod changes;
mod events;
#[cfg(feature = "shaders")]
#[path = "../../../samples/fireflies/src/lib.rs"]
#[expect(unreachable_pub, reason = "it is a library of its own")]
mod fireflies;
#[cfg(feature = "shaders")]
mod gpu_passes;
mod loaders;
#[cfg(feature = "shaders")]
mod plugin;
mod reflection;
mod schedule;
