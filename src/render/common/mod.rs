//! What every feature of the renderer builds on: settings, views, GPU tables, sorting and blurring.

pub(crate) mod blur;
mod clock;
pub(crate) mod curve;
mod flags;
mod picture;
mod settings;
pub(crate) mod sort;
mod stats;
pub(crate) mod table;
pub(crate) mod view;

pub(crate) use blur::{bloom, blur, copy, paint};
pub(crate) use clock::Clock;
pub(crate) use flags::Features;
pub use picture::Picture;
pub use settings::{DebugView, DeviceOptions, RenderSettings};
pub(crate) use sort::{Sorted, sort, sort_counted, sort_sparse};
pub(crate) use stats::new_counters;
pub use stats::{PassStats, Stats};
pub(crate) use table::heap::{Heap, Ranges};
pub(crate) use table::resident::Resident;
pub(crate) use table::{Room, Table, scatter};
pub(crate) use view::RenderView;
