//! Scoria's world: components, assets, and the systems that find what changed. It knows nothing of Vulkan.

#![forbid(unsafe_code)]

mod animation;
mod asset;
mod bounds;
mod camera;
mod decal;
mod effects;
mod environment;
mod error;
mod frustum;
mod gltf;
mod light;
mod material;
mod mesh;
mod model;
mod scene;
mod shader;
mod texture;
mod time;
mod transform;
mod viewport;

pub use animation::{
    AnimationEvent, AnimationGraph, AnimationLayer, Animator, Bone, BoneMap, Clip, ClipChoice, Finger, GraphBuilder,
    Play, Pose, Repeat, RootMotion, Side, Transition,
};
pub use asset::{Assets, Handle, LoadState, Source, Watcher, WeakHandle};
pub use bounds::Aabb;
pub use camera::{Camera, Projection, ToneMap};
pub use decal::Decal;
pub use effects::{AntiAliasing, Effects, Pass, Stage};
pub use environment::{Background, Environment, Fog, Sky};
pub use error::{Error, Result};
pub use frustum::{Frustum, Plane};
pub use legion;
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Filter, Map, MapKind, Material, Sampler, Wrap};
pub use mesh::{Deformable, Lod, Mesh, MeshInstance, Topology};
pub use model::{Model, ModelData, Summary, Upload};
pub use scene::{
    Changes, Cursor, Extras, Feed, Hierarchy, Layers, Name, Parent, Posture, Postures, Scene, Shot, Socket, Static,
    Visibility,
};
pub use shader::{Parameter, Shader, ShaderInstance};
pub use texture::{Encoding, Shape, Texture};
pub use time::Time;
pub use transform::Transform;
pub use viewport::{Blend, Viewport};
