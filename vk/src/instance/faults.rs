//! Failures on demand, to test what a program does about them.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use parking_lot::Mutex;

use super::adapter::{Adapter, Optional};
use crate::error::{Error, Result};

/// Makes a device fail as a real one may. Clones share everything, so one can be kept and used at any time.
#[derive(Clone, Debug, Default)]
pub struct Faults(Arc<Mutex<Plan>>);

#[derive(Debug, Default)]
struct Plan {
    allocation: Option<u32>,
    loss: Option<(u32, vk::Result)>,
    most_bytes: Option<u64>,
    allocations: usize,
    is_disguised: bool,
    is_minimal: bool,
    is_full: bool,
    failing_openings: u32,
    precompiles_offline: bool,
    compiles: Option<Vec<CompileRecord>>,
}

/// One pipeline that a driver has compiled. See [`Faults::log_compiles`].
#[derive(Debug)]
pub struct CompileRecord {
    /// The name of its program.
    pub program: &'static str,
    /// Whether it serves any scene.
    pub is_general: bool,
    /// Whether its code was compiled at run time.
    pub is_recompiled: bool,
    /// How long the driver took.
    pub time: Duration,
    /// Of each stage, by the driver's own names: registers, spills and the like.
    pub statistics: Vec<(String, u64)>,
}

impl Faults {
    /// After so many more allocations, one finds no memory.
    pub fn fail_allocation(&self, after: u32) {
        self.0.lock().allocation = Some(after);
    }

    /// After so many more waits, allocations, submissions and presentations, the device is lost.
    pub fn lose_device(&self, after: u32) {
        self.0.lock().loss = Some((after, vk::Result::ERROR_DEVICE_LOST));
    }

    /// Likewise the window's surface.
    pub fn lose_surface(&self, after: u32) {
        self.0.lock().loss = Some((after, vk::Result::ERROR_SURFACE_LOST_KHR));
    }

    /// Lowers the device's limit on one buffer or image.
    pub fn limit_allocations(&self, bytes: u64) {
        self.0.lock().most_bytes = Some(bytes);
    }

    /// Has a software device that is opened from now on run the code that a GPU would. Its one queue then serves as
    /// a transfer queue too.
    #[doc(hidden)]
    pub fn pass_for_gpu(&self) {
        self.0.lock().is_disguised = true;
    }

    /// Has one lack every feature that is optional.
    #[doc(hidden)]
    pub fn hide_optional_features(&self) {
        self.0.lock().is_minimal = true;
    }

    /// Has one note each pipeline that it compiles; and, `with_offline`, precompile those of bakes too.
    #[doc(hidden)]
    pub fn log_compiles(&self, with_offline: bool) {
        let plan = &mut *self.0.lock();
        (plan.compiles, plan.precompiles_offline) = (Some(Vec::new()), with_offline);
    }

    pub(crate) fn precompiles_offline(&self) -> bool {
        self.0.lock().precompiles_offline
    }

    /// Those since the last call.
    #[doc(hidden)]
    pub fn take_compiles(&self) -> Vec<CompileRecord> {
        self.0.lock().compiles.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(crate) fn note_compile(&self, record: impl FnOnce() -> CompileRecord) {
        if let Some(all) = &mut self.0.lock().compiles {
            all.push(record());
        }
    }

    /// From now on, the device's own memory has no room.
    pub fn fill_device_memory(&self) {
        self.0.lock().is_full = true;
    }

    /// The next so many attempts to open a device fail, as they do while a driver resets.
    pub fn fail_opening(&self, times: u32) {
        self.0.lock().failing_openings = times;
    }

    /// As a device is opened.
    pub(crate) fn disguise(&self, adapter: &mut Adapter) -> Result<()> {
        let plan = &mut *self.0.lock();
        if plan.failing_openings > 0 {
            plan.failing_openings -= 1;
            return Err(Error::Call { action: "open the device", result: vk::Result::ERROR_INITIALIZATION_FAILED });
        }
        if plan.is_disguised {
            adapter.properties.device_type = vk::PhysicalDeviceType::OTHER;
            adapter.transfer_family.get_or_insert(adapter.queue_family);
        }
        if plan.is_minimal {
            (adapter.optional, adapter.transfer_family) = (Optional::default(), None);
        }
        adapter.optional.statistics &= plan.compiles.is_some();
        Ok(())
    }

    pub(crate) fn is_device_memory_full(&self) -> bool {
        self.0.lock().is_full
    }

    /// Whether a failure is still to come.
    pub fn is_pending(&self) -> bool {
        let plan = self.0.lock();
        plan.allocation.is_some() || plan.loss.is_some() || plan.failing_openings > 0
    }

    /// How many allocations the devices that have it hold.
    pub fn allocations(&self) -> usize {
        self.0.lock().allocations
    }

    pub(crate) fn most_bytes(&self) -> u64 {
        self.0.lock().most_bytes.unwrap_or(u64::MAX)
    }

    pub(crate) fn count_allocations(&self, change: isize) {
        let plan = &mut *self.0.lock();
        plan.allocations = plan.allocations.saturating_add_signed(change);
    }

    pub(crate) fn denies_allocation(&self) -> bool {
        self.0.lock().allocation.take_if(is_due).is_some()
    }

    /// A point at which a loss may show.
    pub(crate) fn pass(&self, action: &'static str) -> Result<()> {
        self.0
            .lock()
            .loss
            .take_if(|it| is_due(&mut it.0))
            .map_or(Ok(()), |(_, result)| Err(Error::Call { action, result }))
    }
}

fn is_due(left: &mut u32) -> bool {
    std::mem::replace(left, left.wrapping_sub(1)) == 0
}
