//! A 3D game engine: an archetype ECS feeding a GPU-driven Vulkan renderer.
//!
//! Fill a [`Scene`] with entities. Then let an [`App`] run your systems in a window, or drive a [`Renderer`] from a
//! loop of your own. [`prelude`] has all that most games need.
//!
//! ```no_run
//! use scoria::prelude::*;
//!
//! let mut app = App::new("Ball");
//! app.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::sphere(1.0), Material::new([0.8, 0.1, 0.1]))));
//! app.spawn((Transform::at(1.0, 2.0, 1.0).looking_at(Vec3::ZERO), Light::sun(3.0)));
//! app.spawn((Transform::at(0.0, 1.0, 5.0), Camera::default(), Orbit::around(Vec3::ZERO)));
//! app.run()?;
//! # scoria::Result::Ok(())
//! ```
//!
//! | For | Start at |
//! | --- | --- |
//! | Logic | [`system`], [`App::add_fixed_system`], [`Interpolated`], [`Time`] |
//! | Structure | [`App::add_plugin`], [`SystemStage`], [`Events`], [`State`], [`ChangeReader`], [`Asset`] |
//! | Controls | [`Input`], [`Actions`], [`Window`] |
//! | Files | [`Assets`], [`Model`], [`Scene::save`] |
//! | Looks | [`Material`], [`Light`], [`Environment`], [`Effects`] |
//! | Motion and effects | [`Animator`], [`Trail`], [`Emitter`], [`Decal`], [`Outline`] |
//! | The outdoors | [`Terrain`], [`Water`], [`Scatter`] |
//! | Gameplay | [`Timer`], [`Tween`], [`ThirdPerson`]; and with their features `RigidBody`, `AudioSource`, `NavAgent`, `Text` |

#![forbid(unsafe_code)]

mod app;
#[cfg(feature = "gui")]
mod editor;
mod error;
#[cfg(feature = "gui")]
mod gui;
mod logging;
mod packaged;
mod render;
mod terminal;

pub use app::{Actions, App, Button, Cursor, Input, Key, MouseButton, Pad, Rumble, Window, WindowEvent, plugins};
pub use error::{Error, Result};
pub use glam;
#[cfg(feature = "shaders")]
pub use render::{Argument, GpuBuffer, GpuFrame, GpuPass, GpuPasses, GpuView};
pub use render::{
    DebugView, DeviceOptions, PassStats, Picture, PipelineProgress, Precompile, Quality, RenderSettings, Renderer,
    Stats, devices,
};
#[cfg(feature = "audio")]
pub use scoria_audio::prelude::*;
#[cfg(feature = "text")]
#[doc(hidden)]
pub use scoria_engine::TextLayout;
pub use scoria_engine::prelude::*;
pub use scoria_engine::{
    Aabb, AlphaMode, AnimationEvent, AnimationGraph, AnimationLayer, Animator, AntiAliasing, Assets, Atmosphere,
    Background, Blend, Bone, BoneMap, Bundle, Camera, Capsule, Clip, ClipChoice, CommandBuffer, CookCache, Cookie,
    Curve, DepthOfField, Effects, Encoding, Environment, Error as SceneError, Extras, Filter, Finger, Fog,
    GraphBuilder, Handle, Hierarchy, Hit, ImpostorData, Layers, Light, LightKind, Lightmap, LoadState, Map, MapKind,
    Material, Mesh, MeshInstance, Model, ModelData, Name, Parameter, Parent, Pass, Plane, Play, Pose, Prefab,
    Projection, Registry, Repeat, RootMotion, Sampler, Scene, SceneData, Shader, ShaderInstance, Shape, Side, Sky,
    Socket, Source, Spatial, SpatialFilter, Stage, Static, StreamedPrefab, Subject, Texture, Time, Tint, ToneMap,
    Topology, Tracing, Transform, Transition, Unknown, Viewport, Visibility, With, Wrap, impl_bundle, legion,
};
pub use scoria_engine::{
    AnimatorEvent, Asset, AssetEvent, AssetFile, Change, ChangeFeed, ChangeReader, EventReader, Events, FieldInfo,
    IntoSystemConfig, LoadError, ReflectedValue, State, StateScoped, SystemConfig, SystemStage, UpdatePhase,
};
pub use scoria_engine::{DebugDraw, EntityError, FirstPerson, Gaze, ThirdPerson};
pub use scoria_engine::{Fly, Follow, Interpolated, LoadStatus, Mirror, Orbit, Shake, TopDown, save_folder};
#[doc(hidden)]
pub use scoria_engine::{Needs, note_component};
pub use scoria_macros::system;
#[cfg(feature = "navigation")]
pub use scoria_navigation::prelude::*;
#[cfg(feature = "physics")]
pub use scoria_physics::prelude::*;
pub use scoria_vk::{AdapterInfo, Error as GpuError, Faults};
pub use winit;
#[doc(hidden)]
pub use {
    app::Size, logging::start_logging, packaged::PackageInfo, scoria_engine::Contents, scoria_engine::UndoStack,
    scoria_engine::check_writable, scoria_engine::write_file, scoria_vk::CompileRecord, terminal::printable, tracing,
};
#[cfg(feature = "gui")]
pub use {egui, gui::Gui};

scoria_engine::impl_with!(DeviceOptions RenderSettings);
scoria_engine::impl_debug!(App Picture<f32> Picture<u8> Renderer);
#[cfg(feature = "gui")]
scoria_engine::impl_debug!(Gui);

/// What most games need: `use scoria::prelude::*`.
pub mod prelude {
    pub use glam::{Quat, Vec2, Vec3, Vec4, vec2, vec3};
    #[cfg(feature = "audio")]
    pub use scoria_audio::prelude::*;
    pub use scoria_engine::prelude::*;
    #[cfg(feature = "navigation")]
    pub use scoria_navigation::prelude::*;
    #[cfg(feature = "physics")]
    pub use scoria_physics::prelude::*;

    pub use crate::legion::world::SubWorld;
    pub use crate::legion::{Entity, EntityStore, IntoQuery, Query, component};
    pub use crate::{
        Actions, AlphaMode, AnimationEvent, AnimationGraph, Animator, AntiAliasing, App, Assets, Atmosphere,
        Background, Blend, Button, Camera, Capsule, CommandBuffer, Cookie, Cursor, Curve, DebugView, DepthOfField,
        DeviceOptions, Effects, Encoding, Environment, Fly, Fog, Follow, Handle, Hierarchy, Input, Interpolated, Key,
        Layers, Light, Map, MapKind, Material, Mesh, MeshInstance, Mirror, Model, ModelData, MouseButton, Name, Orbit,
        Pad, Parent, Pass, Play, Pose, Prefab, Projection, Quality, RenderSettings, Renderer, Repeat, RootMotion,
        Scene, Shader, ShaderInstance, Shake, Side, Sky, Socket, Spatial, Stage, Static, StreamedPrefab, Texture, Time,
        Tint, ToneMap, TopDown, Tracing, Transform, Transition, Viewport, Visibility, Window, With, system,
    };
    pub use crate::{
        Change, ChangeFeed, ChangeReader, EventReader, Events, IntoSystemConfig, State, StateScoped, SystemStage,
    };
    pub use crate::{FirstPerson, Rumble, ThirdPerson};
    #[cfg(feature = "gui")]
    pub use crate::{Gui, egui};
}

/// The examples in the README and the manual are compiled.
#[cfg(doctest)]
#[doc = concat!(include_str!("../README.md"), include_str!("../docs/tutorial.md"), include_str!("../docs/guide.md"), include_str!("../docs/materials.md"), include_str!("../docs/animation.md"), include_str!("../docs/shadows.md"), include_str!("../docs/image.md"), include_str!("../docs/effects.md"), include_str!("../docs/tools.md"), include_str!("../docs/scenes.md"), include_str!("../docs/outdoors.md"), include_str!("../docs/baking.md"), include_str!("../docs/global-illumination.md"), include_str!("../docs/lights.md"), include_str!("../docs/air.md"), include_str!("../docs/extending.md"), include_str!("../docs/faults.md"), include_str!("../docs/formats.md"), include_str!("../docs/streaming.md"), include_str!("../docs/gameplay.md"))]
#[cfg_attr(feature = "physics", doc = include_str!("../docs/physics.md"))]
#[cfg_attr(feature = "navigation", doc = include_str!("../docs/navigation.md"))]
#[cfg_attr(feature = "audio", doc = include_str!("../docs/sound.md"))]
#[cfg_attr(feature = "text", doc = include_str!("../docs/text.md"))]
#[cfg_attr(feature = "gui", doc = include_str!("../docs/editor.md"))]
struct Manual;
