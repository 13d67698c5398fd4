//! Scoria's world: components, assets, and the systems that find what changed. It knows nothing of Vulkan.

#![deny(unsafe_code)]

mod animation;
mod asset;
mod base;
mod ecs;
mod gi;
mod graphics;
mod model;
mod outdoors;
mod overlay;
mod plugins;
mod reflect;
mod serialize;
mod spatial;
mod spawn;
mod vfx;

pub use animation::{
    AnimationEvent, AnimationGraph, AnimationLayer, Animator, AnimatorEvent, Audience, ClipChoice, GraphBuilder, Play,
    Repeat, RootMotion, Transition,
};
pub use asset::{
    Asset, AssetEvent, AssetFile, Assets, Handle, LoadError, LoadState, Source, Watcher, WeakHandle, check_writable,
    save_folder, write_file,
};
pub use base::{Aabb, Curve, Error, EventReader, Events, Frustum, Plane, Result, TypeMap, With, note_component};
pub use ecs::{
    Bundle, Change, ChangeFeed, ChangeReader, CommandBuffer, Extras, Hierarchy, Interpolated, IntoSystemConfig, Layers,
    Name, Needs, Parent, Scene, SceneChanges, SceneReader, SlotChanges, Socket, State, StateScoped, Static,
    SystemConfig, SystemStage, Systems, Time, Transform, UpdatePhase, Visibility,
};
pub use gi::{
    InstanceLightmap, Lightmap, LightmapSettings, Lightmaps, PROBE_WALLS, ProbeLayout, ProbePlan, ProbeSettings,
    ProbeVolume, ReflectionProbe, Sight, StaticGeometry, apply_lightmaps,
};
pub use graphics::{
    ActiveCamera, AlphaMode, AntiAliasing, Background, Blend, Camera, Deformable, Effects, Encoding, Environment,
    Filter, Fly, Fog, Follow, Light, LightKind, Lod, Map, MapKind, Material, Mesh, MeshInstance, Mirror, Orbit,
    Parameter, Pass, Projection, Sampler, Shader, ShaderInstance, Shake, Shape, Sky, Stage, Texture, ToneMap, TopDown,
    Topology, Tracing, Viewport, Wrap,
};
pub use model::{
    Bone, BoneMap, Clip, Finger, Model, ModelData, Pose, Side, SkinPose, SkinPoses, Subject, Summary, Upload,
};
pub use outdoors::{
    Area, CHUNK_CELLS, Grounded, HeightMap, Impostor, ImpostorData, ImpostorForm, ImpostorSettings, Scatter,
    ScatterPoints, SplatMap, Terrain, TerrainLayer, Water, bake_impostor,
};
pub use overlay::{Gizmos, Outline, Pen, Pick, PickRequest, Picker};
pub use reflect::{FieldInfo, Hint, Links, ReflectedValue, Registry, Unknown};
pub use serialize::{Contents, Prefab, SceneData, SceneSummary};
pub use spatial::{Capsule, Hit, Spatial, SpatialFilter};
pub use spawn::LoadStatus;
pub use vfx::{
    Burst, Decal, Emitter, Knot, Look, Origin, Path, PathDisplay, PathFollower, PathStyle, Requesting, Section, Sprite,
    Stroke, Template, Trail, TrailCommand,
};

pub use legion;
pub use rmpv::Value;
