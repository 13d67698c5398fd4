//! What every feature of the renderer builds on: settings, views, GPU tables, sorting and blurring.

mod blur;
mod clock;
mod compilation;
pub(crate) mod curve;
mod flags;
mod picture;
mod quality;
mod settings;
pub(crate) mod sort;
#[cfg(feature = "shaders")]
mod spirv;
mod stats;
mod table;
mod view;
mod work_list;
mod worker;

pub(crate) use blur::{bloom, blur, copy, paint};
pub(crate) use clock::Clock;
pub(crate) use compilation::{Built, Compilation, Compiled, Reloading};
pub(crate) use flags::FlagCounts;
pub use picture::Picture;
pub use quality::Quality;
pub use settings::{DebugView, DeviceOptions, PipelineProgress, Precompile, RenderSettings};
pub(crate) use sort::{Sorted, SparseKeys, sort, sort_counted, sort_sparse};
#[cfg(feature = "shaders")]
pub(crate) use spirv::{Glsl, WITHOUT_SHADERC};
pub(crate) use stats::new_counters;
pub use stats::{PassStats, Stats};
pub(crate) use table::{Heap, Ranges, Resident, Room, Table, scatter};
pub(crate) use view::{RenderView, ViewHistory, Views};
pub(crate) use work_list::new_work_list;
pub(crate) use worker::{Pending, Worker};
