//! What a picture is made of: textures, materials, meshes, lights and cameras.

mod atmosphere;
mod camera;
mod cookie;
mod environment;
mod fingerprint;
mod light;
mod material;
mod mesh;
mod post_processing;
mod shader;
mod texture;
mod tint;

pub use atmosphere::{Atmosphere, Extinction};
pub use camera::{
    ActiveCamera, Blend, Camera, Displacement, EditorView, FirstPerson, Fly, Follow, Gaze, Mirror, Orbit, Projection,
    Shake, ThirdPerson, ToneMap, TopDown, Viewport,
};
pub use cookie::Cookie;
pub use environment::{Background, Environment, Fog, Sky};
pub(crate) use fingerprint::{Conditions, Fingerprint, Looks, Shapes, hash_numbers, hash_subject};
pub use light::{Light, LightKind};
pub use material::{AlphaMode, MapKind, Material};
pub use mesh::{
    Deformable, Lod, Mesh, MeshInstance, MeshPage, MeshPages, Meshlet, MeshletGroup, PagedLevel, Topology,
    VertexLayout, pack_direction, pack_tangent,
};
pub(crate) use mesh::{Gaps, Probes, Sheet, find_gaps, find_hulls, keep_apart, new_family};
pub use post_processing::{AntiAliasing, DepthOfField, Effects, Pass, Stage, Tracing};
pub use shader::{Parameter, Shader, ShaderInstance};
#[cfg(feature = "fbx")]
pub(crate) use texture::from_srgb;
pub use texture::{Encoding, Filter, Map, MipSamples, Sampler, Shape, Texture, Wrap};
pub(crate) use texture::{Import, Pixels, Purpose, encode_texel};
pub use tint::Tint;

use crate::ecs::Scene;
use crate::reflect::Trust;

pub(crate) fn plugin(scene: &mut Scene) {
    scene.resources.insert(Environment::default());
    scene.features.init::<EditorView>();
    scene.registry().add_own::<Camera>("Camera", Trust::Validated);
    scene
        .registry()
        .add_own::<MeshInstance>("MeshInstance", Trust::Plain)
        .starts_as(|| MeshInstance::new(Mesh::cuboid(glam::Vec3::ONE), Material::new([0.6; 3])))
        .add_own::<Light>("Light", Trust::Plain)
        .starts_as(|| Light::point(20.0))
        .describe("intensity", 0.0..=f64::INFINITY, "")
        .describe("range", 0.0..=f64::INFINITY, "m")
        .add_own::<Viewport>("Viewport", Trust::Validated)
        .add_own::<Effects>("Effects", Trust::Validated)
        .add_own::<Pass>("Pass", Trust::Validated)
        .add_own::<Orbit>("Orbit", Trust::Validated)
        .add_own::<Fly>("Fly", Trust::Validated)
        .add_own::<TopDown>("TopDown", Trust::Validated)
        .add_own::<Follow>("Follow", Trust::Validated)
        .add_own::<FirstPerson>("scoria.FirstPerson", Trust::Validated)
        .add_own::<ThirdPerson>("scoria.ThirdPerson", Trust::Validated)
        .add_own::<Shake>("Shake", Trust::Validated)
        .add_own::<Mirror>("Mirror", Trust::Validated);
    scene.feed.track_in_order::<Camera>("Camera");
    scene.feed.track_in_order::<MeshInstance>("MeshInstance");
    scene.feed.track_in_order::<Light>("Light");
    scene.feed.track_in_order::<Pass>("Pass");
}
