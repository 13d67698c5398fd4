//! Models: whole files, placed under one entity.

mod data;
pub(crate) mod edits;
#[cfg(feature = "fbx")]
mod fbx;
mod gltf;
mod import;
mod instance;
mod pose;
mod saved_pose;
mod skeleton;
mod skin_pose;
mod staging;
mod stream;
mod subject;

use data::{Deformed, Part};
pub use data::{ModelData, Summary, Upload};
pub(crate) use edits::{
    Container, ContainerKind, Ledger, Listed, Step, Survey, container, each_asset, edited_files, follow,
    has_replaced_parts, successor,
};
pub(crate) use instance::{ModelInstance, ModelInstances};
pub(crate) use pose::Linked;
pub use pose::Pose;
pub(crate) use saved_pose::SavedPose;
use serde::{Deserialize, Serialize};
pub use skeleton::{Bone, BoneMap, Clip, Finger, Side};
pub(crate) use skeleton::{Field, Property, Recipe, Rig, Track, local, rotation, to_slots, toward};
pub use skin_pose::{SkinPose, SkinPoses};
pub use subject::Subject;

use crate::asset::Handle;
use crate::base::{Error, Result};
use crate::ecs::{Scene, Socket, UpdatePhase};
use crate::graphics::{Material, MeshInstance};
use crate::reflect::Trust;

/// Places a file's nodes under its entity, as child entities, once the file has loaded.
///
/// Joints are no entities: see [`Pose`](crate::Pose) and [`Socket`].
///
/// The entities are despawned with the component, and placed anew when its data or scene changes. They stay, with what
/// was done to them, when its variant or overrides change and when the file reloads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Model {
    /// What it shows.
    pub data: Handle<ModelData>,
    /// Which of the file's scenes; by default, the one that the file names.
    pub scene: Option<usize>,
    /// The name of a variant from `KHR_materials_variants`.
    pub variant: Option<String>,
    /// Materials to use in place of the file's of this name, or with no name of all. The last that matches wins.
    #[serde(default)]
    pub overrides: Vec<(Option<String>, Handle<Material>)>,
}

impl Model {
    /// Every model made from one handle shares its meshes, materials and textures.
    pub fn new(data: impl Into<Handle<ModelData>>) -> Self {
        Self { data: data.into(), scene: None, variant: None, overrides: Vec::new() }
    }

    /// With this scene of the file.
    pub fn with_scene(self, scene: usize) -> Self {
        Self { scene: Some(scene), ..self }
    }

    /// With this variant.
    pub fn with_variant(self, name: &str) -> Self {
        Self { variant: Some(name.to_owned()), ..self }
    }

    /// With one more override.
    pub fn with_override(mut self, name: Option<&str>, material: impl Into<Handle<Material>>) -> Self {
        self.overrides.push((name.map(str::to_owned), material.into()));
        self
    }

    /// Fails if the scene that it asks for is missing, or that or its variant is broken, in a file that has otherwise loaded.
    /// Such a scene is empty, and such a variant leaves out the materials that could not be read.
    pub fn check(&self) -> Result<()> {
        let data = self.data.read();
        if let Some(scene) = self.scene.filter(|&it| !data.scenes.is_empty() && it >= data.scenes.len()) {
            let path = self.data.origin().map(|it| it.0.path).unwrap_or_default();
            return Err(Error::File { path, cause: format!("it has no scene {scene}; it has {}", data.scenes.len()) });
        }
        let variant = data.variants.iter().position(|name| Some(name) == self.variant.as_ref());
        let parts = [self.scene.map(Part::Scene), variant.map(Part::Variant)];
        data.broken.iter().find(|it| parts.contains(&Some(it.0))).map_or(Ok(()), |it| Err(it.1.clone()))
    }

    /// How this model draws one of its file's primitives. `copies` replace the file's materials, and are sorted.
    pub(crate) fn instance(
        &self,
        data: &ModelData,
        primitive: usize,
        copies: &[(usize, Handle<Material>)],
    ) -> MeshInstance {
        let primitive = &data.primitives[primitive];
        let variant = self.variant.as_ref().and_then(|wanted| data.variants.iter().position(|name| name == wanted));
        let chosen =
            primitive.variants.iter().find(|(index, _)| Some(*index) == variant).map_or(primitive.material, |it| it.1);
        let own = &data.materials[chosen];
        let handle = copies.binary_search_by_key(&chosen, |it| it.0).map_or(&own.handle, |place| &copies[place].1);
        let matches = |name: &Option<String>| name.as_ref().is_none_or(|name| *name == own.name);
        MeshInstance::new(
            &primitive.mesh,
            self.overrides.iter().rfind(|(name, _)| matches(name)).map_or(handle, |it| &it.1),
        )
    }
}

crate::impl_with!(Model);
crate::impl_bundle!(Model);

pub(crate) fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Model>("Model", Trust::Plain).places_members().derived::<Deformed>().derived::<Linked>();
    // A pose is read as what will be laid over it, once its model has loaded.
    scene
        .registry()
        .add_hidden::<SavedPose, SavedPose>("Pose", Trust::Plain)
        .blank_if(|it| it.get_component().is_ok_and(SavedPose::is_empty))
        .add_hidden::<Pose, SavedPose>("Pose", Trust::Plain)
        .blank_if(|it| it.get_component().is_ok_and(|it| SavedPose::of(it).is_empty()));
    scene.feed.track::<Model>();
    scene.feed.track::<Socket>();
    scene.feed.track::<Deformed>();
    scene.add_spawner::<ModelInstances>();
    scene.add_update_step(UpdatePhase::Compare, skin_pose::compare);
    scene.add_update_step(UpdatePhase::Spawned, stream::end);
    scene.update.propagate = skin_pose::propagate;
}
