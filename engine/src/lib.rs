//! Scoria's world: components, assets, and the systems that find what changed. It knows nothing of Vulkan.

#![deny(unsafe_code)]

mod animation;
mod asset;
mod base;
mod ecs;
mod edit;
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
mod timing;
mod vfx;

pub use animation::*;
pub use asset::*;
pub use base::{Result, *};
pub use ecs::*;
pub use edit::*;
pub use gi::*;
pub use graphics::*;
pub use model::*;
pub use outdoors::*;
pub use overlay::*;
pub use reflect::*;
pub use serialize::*;
pub use spatial::*;
pub use spawn::*;
pub use timing::*;
pub use vfx::*;

pub use legion;
pub use rmpv::Value;

/// What games name of the features. Each subject's folder says which of its types those are.
pub mod prelude {
    pub use crate::gi::prelude::*;
    pub use crate::outdoors::prelude::*;
    pub use crate::overlay::prelude::*;
    pub use crate::timing::prelude::*;
    pub use crate::vfx::prelude::*;
}
