//! Scoria's Vulkan layer. It knows nothing of the world it draws.
//!
//! A [`Device`] owns [`Buffer`]s and [`Image`]s, which free themselves once the frames using them are done.
//! All GPU work goes through the [`Graph`], which derives every barrier.

mod adapter;
mod buffer;
mod device;
mod error;
mod faults;
mod graph;
mod hazard;
mod image;
mod instance;
mod surface;
mod swapchain;
mod usage;
mod validation;

pub use adapter::AdapterInfo;
pub use ash::vk::{Filter, Format, SamplerAddressMode};
pub use buffer::Buffer;
pub use device::pipeline::{Code, Mode, Program, Recompiled, Variant};
pub use device::sampler::SamplerDesc;
pub use device::{Device, Inventory};
pub use error::{Error, Result};
pub use faults::Faults;
pub use graph::{
    Binder, BufferHandle, Faces, Graph, ImageHandle, Indirect, Load, PassTime, Raster, Shader, Stages, Threads,
    Transfer,
};
pub use image::{Depth, Image, ImageDesc};
pub use instance::{Instance, Window};
pub use surface::Surface;
pub use swapchain::Swapchain;
pub use usage::Usage;
pub use validation::ValidationLog;
