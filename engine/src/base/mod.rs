//! Small things that know nothing of entities: errors, boxes, frustums, curves and the BVH.

mod bounds;
pub(crate) mod bvh;
mod curve;
mod debug;
pub(crate) mod defaults;
mod error;
mod event;
mod frustum;
mod names;
mod packed;
mod type_map;
mod type_names;
mod with;

pub use bounds::Aabb;
pub(crate) use bvh::{BoxCast, FARTHEST};
pub use curve::Curve;
pub use error::{Error, Result};
pub use event::{EventReader, Events};
pub use frustum::{Frustum, Plane};
pub(crate) use names::unknown;
pub use packed::Packed;
pub use type_map::TypeMap;
pub(crate) use type_names::component_name;
pub use type_names::note_component;
pub use with::With;
