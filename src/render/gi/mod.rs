//! Global illumination: the path tracer, and the bakes of lightmaps and probes.

mod baker;
mod bvh;
pub(crate) mod lightmap;
pub(crate) mod path_tracer;
pub(crate) mod probe;

pub(crate) use baker::Baker;
