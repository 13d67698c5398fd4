//! A 3D game engine: an archetype ECS feeding a GPU-driven Vulkan renderer.
//!
//! Fill a [`Scene`] with entities. Then let an [`App`] run your systems in a window, or drive a [`Renderer`] from a
//! loop of your own. [`prelude`] has all that most games need.

#![forbid(unsafe_code)]

mod app;
mod error;
mod file;
mod render;

pub use app::{App, Button, Cursor, Fly, Follow, Input, Key, Mirror, MouseButton, Orbit, Shake, Size, TopDown, Window};
pub use error::{Error, Result};
#[doc(hidden)]
pub use file::write_file;
pub use glam;
pub use render::{DebugView, DeviceOptions, PassStats, Picture, RenderSettings, Renderer, Stats, devices};
pub use scoria_engine::{
    Aabb, AlphaMode, AnimationEvent, AnimationGraph, AnimationLayer, Animator, AntiAliasing, Assets, Background, Blend,
    Bone, BoneMap, Camera, Clip, ClipChoice, Decal, Effects, Encoding, Environment, Error as SceneError, Extras,
    Filter, Finger, Fog, Frustum, GraphBuilder, Handle, Hierarchy, Layers, Light, LightKind, LoadState, Lod, Map,
    MapKind, Material, Mesh, MeshInstance, Model, ModelData, Name, Parameter, Parent, Pass, Plane, Play, Pose,
    Projection, Repeat, RootMotion, Sampler, Scene, Shader, ShaderInstance, Shape, Side, Sky, Socket, Source, Stage,
    Static, Summary, Texture, Time, ToneMap, Topology, Transform, Transition, Viewport, Visibility, Wrap, legion,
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
        AlphaMode, AnimationEvent, AnimationGraph, Animator, AntiAliasing, App, Assets, Background, Blend, Camera,
        Cursor, DebugView, Decal, DeviceOptions, Effects, Encoding, Environment, Fly, Fog, Follow, Handle, Hierarchy,
        Input, Key, Layers, Light, Map, MapKind, Material, Mesh, MeshInstance, Mirror, Model, ModelData, MouseButton,
        Name, Orbit, Parent, Pass, Play, Pose, Projection, RenderSettings, Renderer, Repeat, RootMotion, Scene, Shader,
        ShaderInstance, Shake, Sky, Socket, Stage, Static, Texture, Time, ToneMap, TopDown, Transform, Transition,
        Viewport, Visibility, Window, system,
    };
}

/// The examples in the README and the manual are compiled.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/guide.md"), include_str!("../docs/materials.md"), include_str!("../docs/animation.md"), include_str!("../docs/shadows.md"), include_str!("../docs/image.md"))]
struct Manual;
