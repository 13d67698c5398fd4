//! Scoria's world: components, assets, and the systems that find what changed. It knows nothing of Vulkan.

#![deny(unsafe_code)]

mod animation;
mod asset;
mod bounds;
mod camera;
mod common;
mod curve;
mod decal;
mod effects;
mod environment;
mod error;
mod frustum;
mod gizmo;
mod gltf;
mod impostor;
mod light;
mod lightmap;
mod material;
mod mesh;
mod model;
mod outline;
mod particle;
mod path;
mod pick;
mod probe;
mod scatter;
mod scene;
mod shader;
mod spatial;
mod still;
mod store;
mod subject;
mod terrain;
mod texture;
mod time;
mod trail;
mod transform;
mod viewport;
mod water;

pub use animation::{
    AnimationEvent, AnimationGraph, AnimationLayer, Animator, Bone, BoneMap, Clip, ClipChoice, Finger, GraphBuilder,
    Play, Pose, Repeat, RootMotion, Side, Transition,
};
pub use asset::{Assets, Handle, LoadState, Source, Watcher, WeakHandle, write_file};
pub use bounds::Aabb;
pub use camera::{Camera, Projection, ToneMap};
pub use common::With;
pub use curve::Curve;
pub use decal::Decal;
pub use effects::{AntiAliasing, Effects, Pass, Stage, Tracing};
pub use environment::{Background, Environment, Fog, Sky};
pub use error::{Error, Result};
pub use frustum::{Frustum, Plane};
pub use gizmo::{Gizmos, Pen};
pub use impostor::{Impostor, ImpostorData, ImpostorForm, ImpostorSettings, bake_impostor};
pub use legion;
pub use light::{Light, LightKind};
pub use lightmap::{Lightmap, LightmapSettings, Sheet, apply_lightmaps};
pub use material::{AlphaMode, Filter, Map, MapKind, Material, Sampler, Wrap};
pub use mesh::{Deformable, Lod, Mesh, MeshInstance, Topology};
pub use model::{Model, ModelData, Summary, Upload};
pub use outline::Outline;
pub use particle::{Burst, Emitter, Origin, Sprite};
pub use path::{Knot, Look, Path, PathDisplay, PathFollower, PathStyle};
pub use pick::{Hit, Pick, Picker, Question};
pub use probe::{PROBE_WALLS, ProbeLayout, ProbePlan, ProbeSettings, ProbeVolume, ReflectionProbe, Sight};
pub use scatter::{Scatter, Sowing};
pub use scene::{
    Changes, Contents, Cursor, Extras, Feed, Hierarchy, Layers, Name, Parent, Posture, Postures, Prefab, Scene, Shot,
    Socket, Static, Visibility,
};
pub use shader::{Parameter, Shader, ShaderInstance};
pub use spatial::{Capsule, Spatial};
pub use still::Stills;
pub use store::{Fields, Hint, Links, Registry, SceneData, SceneSummary, Unknown, Value};
pub use subject::Subject;
pub use terrain::{Area, CHUNK_CELLS, Grounded, HeightMap, SplatMap, Terrain, TerrainLayer};
pub use texture::{Encoding, Shape, Texture};
pub use time::Time;
pub use trail::{Cue, Section, Stroke, Template, Trail};
pub use transform::Transform;
pub use viewport::{Blend, Viewport};
pub use water::Water;
