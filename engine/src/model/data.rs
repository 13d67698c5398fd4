//! The contents of a model's file.

use std::sync::{Arc, OnceLock};

use serde::Serialize;

use super::edits::Ledger;
use super::skeleton::{Bone, BoneMap, Clip, Rig, is_made_up};
use crate::asset::Handle;
use crate::base::{Error, Result};
use crate::ecs::{Extras, Name, Socket, Transform};
use crate::graphics::{Camera, Light, Material, Mesh, Texture};
use crate::reflect::{AssetKind, saved_asset};
use crate::spawn::{NodeIndex, Traits, hash, hash_lengths, hash_text};

/// The contents of a glTF, FBX or OBJ file. See [`Assets::model`](crate::Assets::model).
#[derive(Clone, Default)]
pub struct ModelData {
    pub(crate) scenes: Arc<[Tree]>,
    pub(crate) default_scene: usize,
    pub(crate) broken: Arc<[(Part, Error)]>,
    pub(crate) missing_images: Arc<[Error]>,
    pub(crate) primitives: Arc<[Primitive]>,
    /// The file's, and then the default one.
    pub(crate) materials: Arc<[NamedMaterial]>,
    pub(crate) variants: Arc<[String]>,
    pub(crate) rig: Arc<Rig>,
    /// All that goes to the GPU, each once.
    pub(crate) uploads: Arc<[Upload]>,
    pub(crate) extensions: Arc<[String]>,
    pub(crate) ledger: Arc<Ledger>,
    /// For each scene.
    pub(crate) keys: Arc<OnceLock<Vec<NodeIndex>>>,
}

impl ModelData {
    /// Its animations, in the file's order.
    pub fn clips(&self) -> &[Clip] {
        &self.rig.clips
    }

    /// Which of its joints has each humanoid role.
    pub fn bones(&self) -> &BoneMap {
        self.rig.bones()
    }

    /// Corrects that, through [`Handle::edit`]. None leaves the role unfilled.
    pub fn set_bone(&mut self, bone: Bone, joint: Option<&str>) -> Result<()> {
        self.rig.with_bone(bone, joint).map(|rig| self.rig = Arc::new(rig))
    }

    /// The names of its material variants.
    pub fn variants(&self) -> &[String] {
        &self.variants
    }

    /// The first material of this name, with its `extras`. Editing it changes every model that uses it; but of
    /// one that a clip moves, each model takes a copy when it is placed.
    pub fn material(&self, name: &str) -> Option<(&Handle<Material>, Option<&Extras>)> {
        self.materials.iter().find(|it| it.name == name).map(|it| (&it.handle, it.extras.as_ref()))
    }

    /// The cameras of one scene, in the file's order: each one's name, else its node's, and the node's number for
    /// [`Scene::model_node`](crate::Scene::model_node).
    pub fn cameras(&self, scene: Option<usize>) -> impl Iterator<Item = (&str, usize)> {
        self.tree(scene).into_iter().flat_map(|tree| &tree.cameras).map(|(name, node)| (name.as_str(), *node))
    }

    /// What it holds. Counts are those of the default scene.
    #[doc(hidden)]
    pub fn summary(&self) -> Summary {
        let nodes = self.tree(None).map_or(&[][..], |tree| &tree.nodes);
        let contents = || nodes.iter().filter_map(|node| node.content.as_ref());
        let meshes = || {
            contents().filter_map(|it| {
                if let Content::Primitive(index, _) = it { Some(self.primitives[*index].mesh.read()) } else { None }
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
                .filter(|mesh| mesh.topology() == crate::graphics::Topology::Triangles)
                .map(|mesh| mesh.indices().len() / 3)
                .sum(),
            meshes: self.uploads.iter().filter(|it| matches!(it, Upload::Mesh(_))).count(),
            lights: contents().filter(|it| matches!(it, Content::Light(_))).count(),
            cameras: self.cameras(None).map(|(name, _)| name.to_owned()).collect(),
            materials: self.materials.iter().rev().skip(1).rev().map(|it| it.name.clone()).collect(),
            textures: textures.map(|it| format!("{}x{} {}", it.size()[0], it.size()[1], it.format().1)).collect(),
            variants: self.variants.to_vec(),
            clips: self.clips().iter().map(|clip| (clip.name().to_owned(), clip.duration())).collect(),
            joints: self.rig.skins.iter().flat_map(|skin| &skin.rows).collect::<rustc_hash::FxHashSet<_>>().len(),
            bones: self.bones().iter().map(|(bone, joint)| (bone.to_string(), joint.to_owned())).collect(),
            morph_targets: self.rig.morphs.len(),
            extensions: self.extensions.to_vec(),
            warnings: self.missing_images.iter().map(Error::to_string).collect(),
        }
    }

    pub(crate) fn tree(&self, scene: Option<usize>) -> Option<&Tree> {
        self.scenes.get(scene.unwrap_or(self.default_scene))
    }

    /// Of the nodes of a scene that it has.
    pub(crate) fn keys(&self, scene: Option<usize>) -> &NodeIndex {
        let index = |tree: &Tree| NodeIndex::new(tree.nodes.iter().map(|it| self.traits(it)).collect());
        &self.keys.get_or_init(|| self.scenes.iter().map(index).collect())[scene.unwrap_or(self.default_scene)]
    }

    /// The primitives that are one named node in the file, each with its material's name.
    fn slots(&self, scene: Option<usize>, node: usize) -> impl Iterator<Item = (usize, &str)> {
        let nodes = self.tree(scene).map_or(&[][..], |it| &it.nodes);
        let head = nodes[node].parent.filter(|_| nodes[node].is_further).unwrap_or(node);
        let family = (head..nodes.len()).take_while(move |&it| it == head || nodes[it].is_further);
        family.filter(move |_| !nodes[head].name.as_str().is_empty()).filter_map(|it| match nodes[it].content? {
            Content::Primitive(index, _) => Some((it, self.materials[self.primitives[index].material].name.as_str())),
            _ => None,
        })
    }

    /// For one of several primitives of a named node, its material's name. An export may put those in another order.
    pub(crate) fn slot(&self, scene: Option<usize>, node: usize) -> Option<String> {
        self.slots(scene, node).nth(1)?;
        self.slots(scene, node).find(|it| it.0 == node).map(|it| it.1.to_owned())
    }

    /// The node of a key; or the only one of its primitives that is in a slot.
    pub(crate) fn find(&self, scene: Option<usize>, key: &str, slot: Option<&str>) -> Option<usize> {
        let keys = self.tree(scene).map(|_| self.keys(scene))?;
        let Some(slot) = slot else { return keys.find(key) };
        let head = key.rsplit_once('/').filter(|it| it.1.starts_with('#')).map_or(key, |it| it.0);
        let mut all = self.slots(scene, keys.find(head)?).filter(|it| it.1 == slot);
        Some(all.next()?.0).filter(|_| all.next().is_none())
    }

    fn traits(&self, node: &Node) -> Traits {
        let (content, material, detail) = match node.content {
            None => (0, "", 0),
            Some(Content::Light(_)) => (1, "", 0),
            Some(Content::Camera(_)) => (2, "", 0),
            Some(Content::Primitive(index, _)) => {
                let primitive = &self.primitives[index];
                (3, self.materials[primitive.material].name.as_str(), shape(&primitive.mesh.read()))
            }
        };
        let joint = node.socket.as_ref().map(Socket::joint).filter(|it| !is_made_up(it)).unwrap_or_default();
        let (name, local) = (node.name.clone(), node.transform.to_affine());
        let kind = hash(&[content, hash_text(material), hash_text(joint), node.is_further.into()]);
        Traits { name, parent: node.parent, local, kind, detail }
    }
}

/// A hash of a mesh's size and place.
fn shape(mesh: &Mesh) -> u64 {
    let corners = mesh.bounds().map(|it| [it.min.to_array(), it.max.to_array()]).unwrap_or_default();
    hash(&[mesh.indices().len() as u64, hash_lengths(corners.as_flattened())])
}

/// What a model holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Their names.
    pub scenes: Vec<String>,
    /// One for each image that is missing.
    pub warnings: Vec<String>,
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
    /// Over all skins.
    pub joints: usize,
    /// Each humanoid role that is filled, and its joint's name.
    pub bones: Vec<(String, String)>,
    /// Over all nodes.
    pub morph_targets: usize,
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
    /// So many of the first bytes of a texture that is too large for one frame.
    Part(Handle<Texture>, usize),
    /// Meshes of about this many bytes are to come in later frames: those that are whole, and those in pages.
    Room([usize; 2]),
}

impl Upload {
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Mesh(mesh) => mesh.read().bytes(),
            Self::Texture(texture) => texture.read().level_bytes().sum(),
            Self::Part(..) | Self::Room(_) => 0,
        }
    }
}

/// What may be broken while the rest of its file is read, by its index.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Scene(usize),
    Variant(usize),
}

/// One scene of the file.
#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) name: String,
    /// Parents come before their children.
    pub(crate) nodes: Vec<Node>,
    /// Each camera's name and node.
    pub(crate) cameras: Vec<(String, usize)>,
    /// Properties of the rig, each with a node whose light, camera or visibility it is.
    pub(crate) properties: Vec<(usize, usize)>,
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
    /// Whether it only holds one more of its parent's things. Those follow their parent in the list.
    pub(crate) is_further: bool,
    /// The row of the rig that its transform is.
    pub(crate) row: Option<u32>,
    pub(crate) socket: Option<Socket>,
}

/// On the entities whose mesh a pose acts on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Deformed {
    /// The slot of the model, once it is placed.
    pub(crate) placement: u32,
    pub(crate) skin: Option<u32>,
    /// The slots of its morph weights, from and to.
    pub(crate) weights: [u32; 2],
}

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Primitive(usize, Option<Deformed>),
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

crate::impl_debug!(ModelData);

saved_asset!(Handle<ModelData>, AssetKind::container::<ModelData>("Model"));
