//! Global illumination: live GI, the path tracer, and the bakes of lightmaps and probes.

mod baker;
mod bvh;
pub(crate) mod lightmap;
pub(crate) mod live;
pub(crate) mod path_tracer;
pub(crate) mod probe;

pub(crate) use baker::Baker;
