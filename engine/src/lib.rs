//! Scoria's world: components, assets, and the systems that find what changed. It knows nothing of Vulkan.

#![forbid(unsafe_code)]

mod animation;
mod asset;
mod bounds;
mod camera;
mod environment;
mod error;
mod frustum;
mod gltf;
mod light;
mod material;
mod mesh;
mod model;
mod scene;
mod texture;
mod time;
mod transform;

pub use animation::{Animator, Clip, ClipChoice};
pub use asset::{Handle, Watcher, WeakHandle};
pub use bounds::Aabb;
pub use camera::{Camera, Projection, ToneMap};
pub use environment::{Background, Environment};
pub use error::{Error, Result};
pub use frustum::{Frustum, Plane};
pub use legion;
pub use light::{Light, LightKind};
pub use material::{Filter, Map, Material, Sampler, Wrap};
pub use mesh::{Mesh, MeshInstance};
pub use model::{Model, ModelData};
pub use scene::{Changes, Cursor, Feed, Hierarchy, Name, Parent, Scene, Static, Visibility};
pub use texture::{Encoding, Texture};
pub use time::Time;
pub use transform::Transform;
