//! A 3D game engine: an archetype ECS feeding a GPU-driven Vulkan renderer.
//!
//! Fill a [`Scene`] with entities. Then let an [`App`] run your systems in a window, or drive a [`Renderer`] from a
//! loop of your own. [`prelude`] has all that most games need.

#![forbid(unsafe_code)]

mod app;
mod error;

mod render;

pub use app::{
    App, Button, Cursor, Fly, Follow, Input, Key, Mirror, MouseButton, Orbit, Pad, Shake, Size, TopDown, Window,
};
pub use error::{Error, Result};
pub use glam;
pub use render::{DebugView, DeviceOptions, PassStats, Picture, RenderSettings, Renderer, Stats, devices};
pub use scoria_engine::{
    Aabb, AlphaMode, AnimationEvent, AnimationGraph, AnimationLayer, Animator, AntiAliasing, Assets, Background, Blend,
    Bone, BoneMap, Burst, Camera, Capsule, Clip, ClipChoice, Curve, Decal, Effects, Emitter, Encoding, Environment,
    Error as SceneError, Extras, Filter, Finger, Fog, Frustum, Gizmos, GraphBuilder, Grounded, Handle, HeightMap,
    Hierarchy, Hit, Impostor, ImpostorData, ImpostorForm, ImpostorSettings, Layers, Light, LightKind, Lightmap,
    LightmapSettings, LoadState, Lod, Look, Map, MapKind, Material, Mesh, MeshInstance, Model, ModelData, Name, Origin,
    Outline, Parameter, Parent, Pass, Path, PathDisplay, PathFollower, PathStyle, Pen, Pick, Picker, Plane, Play, Pose,
    Prefab, ProbeLayout, ProbeSettings, ProbeVolume, Projection, ReflectionProbe, Registry, Repeat, RootMotion,
    Sampler, Scatter, Scene, SceneData, SceneSummary, Section, Shader, ShaderInstance, Shape, Side, Sky, Socket,
    Source, Spatial, SplatMap, Sprite, Stage, Static, Stroke, Subject, Summary, Terrain, TerrainLayer, Texture, Time,
    ToneMap, Topology, Tracing, Trail, Transform, Transition, Unknown, Viewport, Visibility, Water, Wrap, legion,
};
#[doc(hidden)]
pub use scoria_engine::{Contents, write_file};
pub use scoria_macros::system;
pub use scoria_vk::{AdapterInfo, Error as GpuError, Faults};
#[cfg(feature = "gui")]
pub use {app::Gui, egui};
pub use {tracing, winit};

/// What most games need: `use scoria::prelude::*`.
pub mod prelude {
    pub use glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3};

    pub use crate::legion::systems::CommandBuffer;
    pub use crate::legion::world::SubWorld;
    pub use crate::legion::{Entity, EntityStore, IntoQuery, Query, component};
    pub use crate::{
        AlphaMode, AnimationEvent, AnimationGraph, Animator, AntiAliasing, App, Assets, Background, Blend, Burst,
        Camera, Capsule, Cursor, Curve, DebugView, Decal, DeviceOptions, Effects, Emitter, Encoding, Environment, Fly,
        Fog, Follow, Gizmos, Grounded, Handle, HeightMap, Hierarchy, Impostor, ImpostorForm, ImpostorSettings, Input,
        Key, Layers, Light, LightmapSettings, Look, Map, MapKind, Material, Mesh, MeshInstance, Mirror, Model,
        ModelData, MouseButton, Name, Orbit, Origin, Outline, Pad, Parent, Pass, Path, PathDisplay, PathFollower,
        PathStyle, Pen, Pick, Picker, Play, Pose, Prefab, ProbeLayout, ProbeSettings, ProbeVolume, Projection,
        ReflectionProbe, RenderSettings, Renderer, Repeat, RootMotion, Scatter, Scene, Section, Shader, ShaderInstance,
        Shake, Sky, Socket, Spatial, SplatMap, Sprite, Stage, Static, Stroke, Terrain, TerrainLayer, Texture, Time,
        ToneMap, TopDown, Tracing, Trail, Transform, Transition, Viewport, Visibility, Water, Window, system,
    };
    #[cfg(feature = "gui")]
    pub use crate::{Gui, egui};
}

/// The examples in the README and the manual are compiled.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/guide.md"), include_str!("../docs/materials.md"), include_str!("../docs/animation.md"), include_str!("../docs/shadows.md"), include_str!("../docs/image.md"), include_str!("../docs/effects.md"), include_str!("../docs/tools.md"), include_str!("../docs/scenes.md"), include_str!("../docs/outdoors.md"), include_str!("../docs/baking.md"))]
struct Manual;
