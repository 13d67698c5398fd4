//! Scoria's Vulkan layer. It knows nothing of the world it draws.
//!
//! A [`Device`] owns [`Buffer`]s and [`Image`]s, which free themselves once the frames using them are done.
//! All GPU work goes through the [`Graph`], which derives every barrier.

mod adapter;
mod bindless;
mod buffer;
mod device;
mod error;
mod faults;
mod graph;
mod image;
mod instance;
mod memory;
mod pipeline;
mod pipeline_cache;
mod sampler;
mod surface;
mod swapchain;
mod validation;

pub use adapter::AdapterInfo;
pub use ash::vk::{Filter, Format, SamplerAddressMode};
pub use buffer::Buffer;
pub use device::{Device, Inventory};
pub use error::{Error, Result};
pub use faults::Faults;
pub use graph::{
    Binder, BufferHandle, Faces, Graph, ImageHandle, Indirect, Load, PassTime, Raster, Shader, Stages, Threads,
    Transfer, Usage,
};
pub use image::{Depth, Image, ImageDesc};
pub use instance::Instance;
pub use pipeline::{Code, Mode, Program, Recompiled, Variant};
pub use sampler::SamplerDesc;
pub use surface::{Surface, Window};
pub use swapchain::Swapchain;
pub use validation::ValidationLog;
