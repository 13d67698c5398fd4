//! The frame graph.
//!
//! A frame is a list of passes, in the order written. Each call that binds a resource to a pass also declares the
//! access, so the two cannot disagree. On submission the graph drops passes whose results nothing uses
//! ([`plan`]), lets transient resources share memory ([`alias`]), puts independent passes into one step, derives barriers and layouts ([`hazard`](crate::resource::hazard)), and
//! records the commands ([`record`]). Every list is reused, so a steady frame allocates next to nothing; and one that repeats
//! a recent one takes over its plan.

mod acceleration;
mod export;
mod handle;
mod history;
mod params;
mod pass;
mod plan;
mod record;
#[cfg(test)]
mod tests;
mod transfer;

use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use acceleration::{AccelerationStructure, StructureHandle};
use handle::Backing;
pub use handle::{BufferHandle, ImageHandle};
pub use history::{HistoryHandles, HistoryImage};
use params::Params;
pub use params::{BLOCK_LIMIT, Binder, Shader, Stages};
pub use pass::{ComputePass, Dispatch, Faces, Indirect, Load, MOST_GROUPS, Raster};
use plan::{Plan, RecentPlans};
pub use record::PassTime;
use record::{Command, Flight, Transients};
pub use transfer::Transfer;

use crate::device::Device;
use crate::error::Result;
use crate::resource::{Acquired, SubresourceState, Swapchain, Usage};

const FRAMES_IN_FLIGHT: usize = 2;

/// Builds and submits frames, one at a time: [`begin`](Self::begin), add passes, [`submit`](Self::submit).
pub struct Graph {
    device: Arc<Device>,
    /// The first is the frame being built, or else the one submitted last.
    flights: [Flight; FRAMES_IN_FLIGHT],
    building: bool,
    may_be_general: bool,
    /// None if the frame waits for code that is being compiled; else how many programs it has gone without.
    put_off: Option<usize>,
    /// Tells this frame's handles from stale ones.
    serial: u64,
    plan: Plan,
    recent_plans: RecentPlans,
    /// What stands behind each of the plan's resources.
    backings: Vec<Backing>,
    commands: Vec<Command>,
    /// Those that it has built.
    new_blases: Vec<BufferHandle<u8>>,
    params: Params,
    transients: Transients,
    acquired: Option<Acquired>,
}

impl Graph {
    /// A graph with no frame begun.
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            flights: [Flight::new(device)?, Flight::new(device)?],
            building: false,
            may_be_general: false,
            put_off: None,
            serial: 0,
            plan: Plan::default(),
            recent_plans: RecentPlans::default(),
            backings: Vec::new(),
            commands: Vec::new(),
            new_blases: Vec::new(),
            params: Params::default(),
            transients: Transients::default(),
            acquired: None,
        })
    }

    /// The device that it submits to.
    pub fn device(&self) -> &Arc<Device> {
        &self.device
    }

    /// Starts a frame, waiting until the one before last is done. A frame begun and not submitted is forgotten.
    pub fn begin(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.building, true) {
            self.flights.rotate_left(1);
        }
        self.serial = handle::next_serial();
        (self.may_be_general, self.put_off) = (false, None);
        self.recent_plans.keep(&mut self.plan);
        self.backings.clear();
        self.commands.clear();
        self.new_blases.clear();
        self.params.clear();
        self.flights[0].reuse()
    }

    /// The window's next image, or none while it cannot be drawn to. Given one, the frame must end in
    /// [`present`](Self::present).
    pub fn acquire(&mut self, swapchain: &mut Swapchain, size: [u32; 2], vsync: bool) -> Result<Option<ImageHandle>> {
        let Some(acquired) = swapchain.acquire(size, vsync, self.flights[0].image_ready)? else { return Ok(None) };
        acquired.image.history.reset(SubresourceState::inheriting(Usage::COLOR.scope().without_access()));
        let handle = self.import_raw_image(&acquired.image);
        self.acquired = Some(acquired);
        Ok(Some(handle))
    }

    /// Submits the frame and shows `image`, which came from [`acquire`](Self::acquire). `just_before` is called only
    /// if it is about to be shown.
    pub fn present(&mut self, swapchain: &mut Swapchain, image: ImageHandle, just_before: &dyn Fn()) -> Result<()> {
        self.plan.add_pass("present", self.commands.len());
        self.use_image(&image, Usage::PRESENT);
        let submitted = self.submit();
        let acquired = self.acquired.take().expect("`present` follows `acquire`");
        submitted.and_then(|()| swapchain.present(&acquired, just_before))
    }

    /// Sends the frame to the GPU. With validation on, this fails if the layer has said anything.
    pub fn submit(&mut self) -> Result<()> {
        self.prepare()?;
        self.execute()
    }

    /// How often the passes of this frame so far write something that outlasts it.
    pub fn lasting_writes(&self) -> usize {
        self.plan.accesses.iter().filter(|it| it.usage.writes() && self.plan.resources[it.resource].persistent).count()
    }

    /// Bytes that the host wrote for the last frame: uploads and shader parameters.
    pub fn uploaded_bytes(&self) -> u64 {
        self.flights[0].staging.written + self.flights[0].uploads.as_ref().map_or(0, |it| it.staging.written)
    }

    /// The draw calls of the last frame. One may draw any number of indirect commands.
    pub fn draw_calls(&self) -> usize {
        let live = record::live_commands(&self.plan, self.commands.len()).flat_map(|range| &self.commands[range]);
        live.filter(|it| matches!(it, Command::Triangles(_) | Command::Indirect { .. })).count()
    }

    /// Has the frame being built measure its passes, if the queue has a clock. That keeps them from overlapping.
    pub fn time_passes(&mut self) {
        self.flights[0].is_timed = true;
    }

    /// Lets the frame being built use general pipelines while specialised ones are compiled, and not wait for those.
    pub fn allow_general_pipelines(&mut self) {
        self.may_be_general = true;
    }

    /// Lets it go without code that is being compiled at run time.
    pub fn allow_putting_off(&mut self) {
        self.put_off = Some(0);
    }

    /// Whether it must wait for such code instead.
    pub fn waits_for_programs(&self) -> bool {
        self.put_off.is_none()
    }

    /// Notes that it goes without one program.
    pub fn put_off_program(&mut self) {
        self.put_off.iter_mut().for_each(|it| *it += 1);
    }

    /// How many the last frame did.
    pub fn programs_put_off(&self) -> usize {
        self.put_off.unwrap_or(0)
    }

    /// Waits for the last frame, or the one before that, and gives the time of each of its passes.
    pub fn pass_times(&self, before_last: bool) -> Result<Vec<PassTime>> {
        self.flights[usize::from(self.building || before_last)].pass_times()
    }

    fn prepare(&mut self) -> Result<()> {
        let _span = tracing::info_span!("plan frame").entered();
        assert!(self.building, "`submit` follows `begin`");
        let is_repeated = self.transients.provide_again(&mut self.recent_plans, &mut self.plan, &mut self.backings);
        if !is_repeated {
            self.plan.prune()?;
        }
        let has_pipelines = self.find_pipelines()?;
        if !is_repeated {
            self.transients.provide(&self.device, &mut self.recent_plans, &mut self.plan, &mut self.backings)?;
            self.plan.schedule(self.transients.slots.len());
            self.recent_plans.place_barriers(&mut self.plan, &mut self.transients.slots)?;
        }
        if !has_pipelines {
            let live = record::live_commands(&self.plan, self.commands.len()).flat_map(|range| &self.commands[range]);
            self.device
                .pipelines
                .wait(live.filter_map(|it| if let Command::Bind { used, .. } = it { Some(used) } else { None }));
            assert!(self.find_pipelines()?, "they were waited for");
            // Compilers and loaders have freed much by now, into heaps of their own threads that no frame reuses.
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            // SAFETY: glibc takes its own locks.
            unsafe {
                libc::malloc_trim(0);
            }
        }
        Ok(())
    }

    /// Whether all are ready. The others are then being compiled, side by side.
    fn find_pipelines(&mut self) -> Result<bool> {
        let mut has_all = true;
        for range in record::live_commands(&self.plan, self.commands.len()) {
            for command in &mut self.commands[range] {
                if let Command::Bind { used, .. } = command {
                    has_all &= self.device.pipelines.find(used, self.may_be_general)?;
                }
            }
        }
        Ok(has_all)
    }

    fn execute(&mut self) -> Result<()> {
        let _span = tracing::info_span!("submit frame").entered();
        self.record()?;
        self.device.faults.pass("submit a frame")?;
        let frame = {
            let queue = self.device.queue.lock();
            let frame = self.device.submitted.load(Ordering::Acquire) + 1;
            self.flights[0].submit(*queue, frame, self.acquired.as_ref().map(|acquired| acquired.drawn))?;
            self.device.submitted.store(frame, Ordering::Release);
            frame
        };
        self.building = false;
        for (resource, backing) in self.plan.resources.iter().zip(self.backings.drain(..)) {
            if let Some(history) = backing.history().filter(|_| resource.persistent) {
                history.remember(frame, &self.plan.cells[resource.cells.clone()]);
            }
        }
        self.device.raw.instance.log.check()
    }
}
