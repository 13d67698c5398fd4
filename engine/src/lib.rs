//! Scoria's world: components, assets, and the systems that find what changed. It knows nothing of Vulkan.

#![deny(unsafe_code)]

mod animation;
mod asset;
mod base;
mod ecs;
mod gi;
mod graphics;
mod model;
mod outdoors;
mod overlay;
mod plugins;
mod reflect;
mod serialize;
mod spatial;
mod spawn;
mod vfx;

pub use animation::*;
pub use asset::*;
pub use base::{Result, *};
pub use ecs::*;
pub use gi::*;
pub use graphics::*;
pub use model::*;
pub use outdoors::*;
pub use overlay::*;
pub use reflect::*;
pub use serialize::*;
pub use spatial::*;
pub use spawn::*;
pub use vfx::*;

pub use legion;
pub use rmpv::Value;
