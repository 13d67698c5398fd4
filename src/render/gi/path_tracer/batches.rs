//! Splits tracing into dispatches that are too short for any driver to time out, by how long the last one took.

use scoria_vk::Graph;

use crate::error::Result;
use crate::render::shaders::{TRACE_THREADS, TraceBatch};

pub(super) const PASS: &str = "trace";
const MILLISECONDS: f64 = 50.0;
/// For a CPU that nobody watches. It has no timeout, and threads wait for the longest paths of their subgroup at the end of each.
const UNWATCHED_CPU_MILLISECONDS: f64 = 400.0;
/// The samples that a thread takes in one dispatch, at most.
const BATCH: u32 = 128;
/// The groups that keep a GPU busy, and a CPU. Samples are cut before a dispatch gets fewer.
const GPU_GROUPS: u32 = 2048;
const CPU_GROUPS: u32 = 16;
/// In groups times samples.
const LEAST_WORK: f64 = 32.0;
const MOST_WORK: f64 = 262_144.0;

pub(crate) struct BatchScheduler {
    /// With the first group and the samples of the round under way.
    next: TraceBatch,
    work: f64,
    /// That of the last dispatch.
    given: f64,
}

impl BatchScheduler {
    pub(crate) fn new(threads: usize, seed: u32) -> Self {
        let all_groups = threads.div_ceil(TRACE_THREADS as usize).max(1) as u32;
        let stride = [1021, 1019, 1013].into_iter().find(|it| !all_groups.is_multiple_of(*it)).unwrap_or(1);
        let next = TraceBatch {
            first_group: 0,
            group_count: 0,
            all_groups,
            stride,
            first_sample: 0,
            samples: 0,
            all_samples: 0,
            seed,
        };
        Self { next, work: 4.0 * LEAST_WORK, given: 0.0 }
    }

    /// Starts afresh at the same pace.
    pub(super) fn rewind(&mut self) {
        (self.next.first_group, self.next.first_sample) = (0, 0);
    }

    /// None once each thread has `wanted` samples. If someone watches, the first rounds are short.
    pub(crate) fn next(&mut self, graph: &mut Graph, wanted: u32, is_watched: bool) -> Result<Option<TraceBatch>> {
        let (next, is_software) = (&mut self.next, graph.device().is_software());
        if next.first_group == 0 {
            let batch = if is_watched { (next.first_sample / 2).clamp(1, BATCH) } else { BATCH };
            let busy = if is_software { CPU_GROUPS } else { GPU_GROUPS }.min(next.all_groups);
            let batch = batch.min((self.work as u32 / busy).max(1));
            (next.samples, next.all_samples) = (batch.min(wanted.saturating_sub(next.first_sample)), wanted);
        }
        if next.samples == 0 {
            return Ok(None);
        }
        graph.time_passes();
        let took: f64 = graph.pass_times(true)?.iter().filter(|it| it.name == PASS).map(|it| it.gpu_ms).sum();
        if took > 0.0 && self.given > 0.0 {
            let allowed = if is_software && !is_watched { UNWATCHED_CPU_MILLISECONDS } else { MILLISECONDS };
            self.work = (self.given * allowed / took).min(2.0 * self.work).clamp(LEAST_WORK, MOST_WORK);
        }
        next.group_count = ((self.work / f64::from(next.samples)) as u32).clamp(1, next.all_groups - next.first_group);
        let batch = *next;
        self.given = f64::from(batch.group_count * batch.samples);
        next.first_group = (batch.first_group + batch.group_count) % batch.all_groups;
        next.first_sample += if next.first_group == 0 { batch.samples } else { 0 };
        Ok(Some(batch))
    }

    /// The mean of the samples that threads have.
    pub(crate) fn done(&self) -> f32 {
        let TraceBatch { first_sample, samples, first_group, all_groups, .. } = self.next;
        first_sample as f32 + samples as f32 * first_group as f32 / all_groups as f32
    }

    /// The samples that all have.
    pub(super) fn whole(&self) -> u32 {
        self.next.first_sample
    }
}
