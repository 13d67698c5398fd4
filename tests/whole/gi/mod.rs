//! The path tracer and bakes.

mod baking;
mod lightmaps;
mod live;
mod path_tracer;
mod probes;
mod stale_bakes;
