//! Models: whole files, placed under one entity.

use std::sync::Arc;

use serde::Serialize;

use crate::{Camera, Clip, Extras, Handle, Light, Material, Mesh, MeshInstance, Name, Texture, Transform};

/// Places a file's nodes under its entity, as child entities, once the file has loaded.
///
/// They are despawned with the component, and placed anew when its data or scene changes or the file reloads.
/// A change of variant or overrides keeps them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// What it shows.
    pub data: Handle<ModelData>,
    /// Which of the file's scenes; by default, the one that the file names.
    pub scene: Option<usize>,
    /// The name of a variant from `KHR_materials_variants`.
    pub variant: Option<String>,
    /// Materials to use in place of the file's of this name, or with no name of all. The last that matches wins.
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

    /// How this model draws one of its file's primitives.
    pub(crate) fn instance(&self, data: &ModelData, primitive: &Primitive) -> MeshInstance {
        let variant = self.variant.as_ref().and_then(|wanted| data.variants.iter().position(|name| name == wanted));
        let chosen =
            primitive.variants.iter().find(|(index, _)| Some(*index) == variant).map_or(primitive.material, |it| it.1);
        let own = &data.materials[chosen];
        let matches = |name: &Option<String>| name.as_ref().is_none_or(|name| *name == own.name);
        MeshInstance::new(
            &primitive.mesh,
            self.overrides.iter().rfind(|(name, _)| matches(name)).map_or(&own.handle, |it| &it.1),
        )
    }
}

/// The contents of a glTF file. See [`Assets::model`](crate::Assets::model).
#[derive(Default)]
pub struct ModelData {
    pub(crate) scenes: Vec<Tree>,
    pub(crate) default_scene: usize,
    pub(crate) primitives: Vec<Primitive>,
    /// The file's, and then the default one.
    pub(crate) materials: Vec<NamedMaterial>,
    pub(crate) variants: Vec<String>,
    pub(crate) clips: Arc<[Clip]>,
    /// All that goes to the GPU, each once.
    pub(crate) uploads: Vec<Upload>,
    pub(crate) extensions: Vec<String>,
}

impl ModelData {
    /// Its animations, in the file's order.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The names of its material variants.
    pub fn variants(&self) -> &[String] {
        &self.variants
    }

    /// The first material of this name, with its `extras`. Editing it changes every model that uses it.
    pub fn material(&self, name: &str) -> Option<(&Handle<Material>, Option<&Extras>)> {
        self.materials.iter().find(|it| it.name == name).map(|it| (&it.handle, it.extras.as_ref()))
    }

    /// The cameras of one scene, in the file's order: each one's name, else its node's, and the node's number for
    /// [`Scene::model_node`](crate::Scene::model_node).
    pub fn cameras(&self, scene: Option<usize>) -> impl Iterator<Item = (&str, usize)> {
        self.tree(scene).into_iter().flat_map(|tree| &tree.cameras).map(|(name, node)| (name.as_str(), *node))
    }

    /// What it holds. Counts are those of the default scene.
    pub fn summary(&self) -> Summary {
        let nodes = self.tree(None).map_or(&[][..], |tree| &tree.nodes);
        let contents = || nodes.iter().filter_map(|node| node.content.as_ref());
        let meshes = || {
            contents().filter_map(|it| {
                if let Content::Primitive(index) = it { Some(self.primitives[*index].mesh.read()) } else { None }
            })
        };
        let textures = self
            .uploads
            .iter()
            .filter_map(|it| if let Upload::Texture(texture) = it { Some(texture.read()) } else { None });
        Summary {
            scenes: self.scenes.iter().map(|tree| tree.name.clone()).collect(),
            nodes: nodes.len(),
            instances: meshes().count(),
            triangles: meshes()
                .filter(|mesh| mesh.topology() == crate::Topology::Triangles)
                .map(|mesh| mesh.indices().len() / 3)
                .sum(),
            meshes: self.uploads.iter().filter(|it| matches!(it, Upload::Mesh(_))).count(),
            lights: contents().filter(|it| matches!(it, Content::Light(_))).count(),
            cameras: self.cameras(None).map(|(name, _)| name.to_owned()).collect(),
            materials: self.materials.iter().rev().skip(1).rev().map(|it| it.name.clone()).collect(),
            textures: textures.map(|it| format!("{}x{} {}", it.size()[0], it.size()[1], it.format().1)).collect(),
            variants: self.variants.clone(),
            clips: self.clips.iter().map(|clip| (clip.name().to_owned(), clip.duration())).collect(),
            extensions: self.extensions.clone(),
        }
    }

    pub(crate) fn tree(&self, scene: Option<usize>) -> Option<&Tree> {
        self.scenes.get(scene.unwrap_or(self.default_scene))
    }
}

/// What a model holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Their names.
    pub scenes: Vec<String>,
    /// The entities that it becomes.
    pub nodes: usize,
    /// Those that draw a mesh.
    pub instances: usize,
    /// Over all instances, at full detail.
    pub triangles: usize,
    /// Distinct pieces of geometry.
    pub meshes: usize,
    /// Placed lights.
    pub lights: usize,
    /// Their names.
    pub cameras: Vec<String>,
    /// Their names.
    pub materials: Vec<String>,
    /// Their sizes and formats.
    pub textures: Vec<String>,
    /// Their names.
    pub variants: Vec<String>,
    /// Their names and seconds.
    pub clips: Vec<(String, f32)>,
    /// Those that the file says it uses.
    pub extensions: Vec<String>,
}

/// An asset that a renderer should take on before anything uses it.
#[derive(Clone)]
pub enum Upload {
    /// A mesh.
    Mesh(Handle<Mesh>),
    /// A texture.
    Texture(Handle<Texture>),
}

impl Upload {
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Mesh(mesh) => mesh.read().bytes(),
            Self::Texture(texture) => texture.read().levels().map(<[u8]>::len).sum(),
        }
    }
}

/// One scene of the file.
pub(crate) struct Tree {
    pub(crate) name: String,
    /// Parents come before their children.
    pub(crate) nodes: Vec<Node>,
    /// Each camera's name and node.
    pub(crate) cameras: Vec<(String, usize)>,
}

/// What becomes one entity.
#[derive(Default)]
pub(crate) struct Node {
    pub(crate) name: Name,
    pub(crate) parent: Option<usize>,
    pub(crate) transform: Transform,
    pub(crate) content: Option<Content>,
    pub(crate) extras: Option<Extras>,
    pub(crate) hidden: bool,
    /// Its index in the file, if a clip writes its transform.
    pub(crate) animated: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Primitive(usize),
    Light(Light),
    Camera(Camera),
}

pub(crate) struct Primitive {
    pub(crate) mesh: Handle<Mesh>,
    pub(crate) material: usize,
    /// The material that it has in each variant that changes it.
    pub(crate) variants: Vec<(usize, usize)>,
}

pub(crate) struct NamedMaterial {
    pub(crate) name: String,
    pub(crate) handle: Handle<Material>,
    pub(crate) extras: Option<Extras>,
}
