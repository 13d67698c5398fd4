//! A 3D game engine: an archetype ECS feeding a GPU-driven Vulkan renderer.
//!
//! Fill a [`Scene`] with entities. Then let an [`App`] run your systems in a window, or drive a [`Renderer`] from a
//! loop of your own. [`prelude`] has all that most games need.

#![forbid(unsafe_code)]

mod app;
mod error;
mod file;
mod render;

pub use app::{App, Button, Cursor, Input, Key, MouseButton, Orbit, Size, Window};
pub use error::{Error, Result};
#[doc(hidden)]
pub use file::write_file;
pub use glam;
pub use render::{DebugView, DeviceOptions, PassStats, Picture, RenderSettings, Renderer, Stats, devices};
pub use scoria_engine::{
    Aabb, AlphaMode, AnimationEvent, AnimationGraph, AnimationLayer, Animator, Assets, Background, Bone, BoneMap,
    Camera, Clip, ClipChoice, CustomSurface, Encoding, Environment, Error as SceneError, Extras, Filter, Finger,
    Frustum, GraphBuilder, Handle, Hierarchy, Layers, Light, LightKind, LoadState, Lod, Map, MapKind, Material, Mesh,
    MeshInstance, Model, ModelData, Name, Parameter, Parent, Plane, Play, Pose, Projection, Repeat, RootMotion,
    Sampler, Scene, Shape, Side, Sky, Socket, Source, Static, Summary, SurfaceShader, Texture, Time, ToneMap, Topology,
    Transform, Transition, Visibility, Wrap, legion,
};
pub use scoria_macros::system;
pub use scoria_vk::{AdapterInfo, Error as GpuError};
pub use winit;

/// What most games need: `use scoria::prelude::*`.
pub mod prelude {
    pub use glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3};

    pub use crate::legion::systems::CommandBuffer;
    pub use crate::legion::world::SubWorld;
    pub use crate::legion::{Entity, EntityStore, IntoQuery, Query, component};
    pub use crate::{
        AlphaMode, AnimationEvent, AnimationGraph, Animator, App, Assets, Background, Camera, Cursor, CustomSurface,
        DebugView, DeviceOptions, Encoding, Environment, Handle, Hierarchy, Input, Key, Layers, Light, Map, MapKind,
        Material, Mesh, MeshInstance, Model, ModelData, MouseButton, Name, Orbit, Parent, Play, Pose, Projection,
        RenderSettings, Renderer, Repeat, RootMotion, Scene, Sky, Socket, Static, SurfaceShader, Texture, Time,
        ToneMap, Transform, Transition, Visibility, Window, system,
    };
}

/// The examples in the README and the manual are compiled.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/guide.md"), include_str!("../docs/materials.md"), include_str!("../docs/animation.md"))]
struct Manual;
