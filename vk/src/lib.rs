//! Scoria's Vulkan layer. It knows nothing of the world it draws.
//!
//! A [`Device`] owns [`Buffer`]s and [`Image`]s, which free themselves once the frames using them are done.
//! All GPU work goes through the [`Graph`], which derives every barrier.

mod device;
mod error;
mod graph;
mod instance;
mod resource;

pub use ash::vk::{Filter, Format, SamplerAddressMode};
pub use device::{BlendDepthState, Code, Device, Inventory, Program, Recompiled, SamplerDesc, Targets, Variant};
pub use error::{Error, Result};
pub use graph::{
    AccelerationStructure, BLOCK_LIMIT, Binder, BufferHandle, ComputePass, Dispatch, Faces, Graph, HistoryHandles,
    HistoryImage, ImageHandle, Indirect, Load, MOST_GROUPS, PassTime, Raster, Shader, Stages, StructureHandle,
    Transfer,
};
pub use instance::{AdapterInfo, BAND_ROWS, CompileRecord, Faults, Instance, Surface, ValidationLog, Window};
pub use resource::{Buffer, Depth, Image, ImageDesc, Swapchain, Usage};
