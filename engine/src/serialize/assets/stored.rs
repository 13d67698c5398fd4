//! An entry in a file's list of assets, and the asset that it loads as.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::place::Place;
use crate::animation::GraphBuilder;
use crate::asset::{Handle, Source};
use crate::base::Packed;
use crate::graphics::{Conditions, Encoding, Material, Mesh, Shader, Texture};
use crate::model::{Container, Ledger, Step, follow};
use crate::outdoors::{HeightMap, ImpostorData, SplatMap};
use crate::reflect::{AnyAsset, AssetKind, Links, Raw, Result, read, to_bytes};
use crate::serialize::data::SceneData;

#[derive(Serialize, Deserialize)]
pub(crate) enum Stored {
    Mesh(Mesh),
    Texture(Texture),
    Image {
        path: String,
        encoding: Encoding,
    },
    Model(File),
    Scene(File),
    Shader(Shader),
    ShaderFile {
        path: String,
        declared: Shader,
    },
    Material(Box<Material>),
    Graph(GraphBuilder),
    HeightMap(HeightMap),
    HeightFile {
        path: String,
    },
    SplatMap(SplatMap),
    SplatFile {
        path: String,
    },
    Impostor(ImpostorData),
    Conditions(Conditions),
    /// A game's own.
    Custom {
        kind: String,
        file: File,
    },
    /// One that a model or a scene holds.
    Part {
        of: AnyAsset,
        kind: AssetKind,
        part: Vec<Step>,
    },
}

/// With its bytes if it was loaded from memory. The path then only says where the files that it names lie.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) bytes: Option<Packed<u8>>,
    /// Whether it is loaded apart from other uses of the file, whose edits differ.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) own: bool,
    /// The models of which a scene has copies of its own, as a file that once included it had edited them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) copies: Vec<String>,
}

/// With all its contents.
pub(crate) fn whole(asset: &AnyAsset) -> Result<Stored> {
    Ok(match asset {
        AnyAsset::Mesh(it) => Stored::Mesh(it.read().clone()),
        AnyAsset::Material(it) => Stored::Material(it.read().clone().into()),
        AnyAsset::Graph(it) => Stored::Graph(it.definition()),
        AnyAsset::Impostor(it) => Stored::Impostor(it.read().clone()),
        AnyAsset::Conditions(it) => Stored::Conditions(it.read().clone()),
        AnyAsset::HeightMap(it) => Stored::HeightMap(it.settled().clone()),
        AnyAsset::SplatMap(it) => Stored::SplatMap(it.settled().clone()),
        AnyAsset::Texture(it) => Stored::Texture(it.settled().clone()),
        AnyAsset::Shader(it) => Stored::Shader(it.settled().clone()),
        AnyAsset::Custom(it) => {
            return Err(it.file().err().unwrap_or("a game's asset is saved only by its path".into()));
        }
        AnyAsset::Model(_) | AnyAsset::Scene(_) => {
            return Err("a model or a scene that was not loaded cannot be saved".into());
        }
    })
}

/// A hash of some data, and of the contents of the meshes, materials, textures and shaders that it uses.
pub(crate) fn digest(data: &impl Serialize) -> Result<u128> {
    let (mut links, mut hash, mut next) = (Links::default(), Xxh3Default::new(), 0);
    hash.update(&links.lend(|| to_bytes(data))?);
    while let Some(asset) = links.assets.get(next).cloned().flatten() {
        hash.update(&links.lend(|| to_bytes(&whole(&asset)?))?);
        next += 1;
    }
    Ok(hash.digest128())
}

/// Whatever their order in the list, those that others use are made first. `included` have been read already.
pub(crate) fn load_assets(
    links: &mut Links,
    all: &[Raw],
    mut included: FxHashMap<usize, Handle<SceneData>>,
    ledger: &Ledger,
) -> Result<()> {
    let rank = |number: &usize| match all[*number].0.as_map().and_then(|it| it.first()?.0.as_str()) {
        Some("Part") => 1,
        Some("Shader" | "ShaderFile") => 2,
        Some("Material" | "Graph") => 3,
        _ => 0,
    };
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(rank);
    links.assets = vec![None; all.len()];
    let place = links.place.clone().expect("a file is being read");
    for number in order {
        let asset = match included.remove(&number) {
            Some(scene) => Ok(AnyAsset::Scene(scene)),
            None => links.lend(|| read(&all[number].0)).and_then(|it| load(it, &place, ledger)),
        };
        links.assets[number] = Some(asset.map_err(|why| format!("asset {number}: {why}"))?);
    }
    Ok(())
}

fn load(stored: Stored, place: &Place, ledger: &Ledger) -> Result<AnyAsset> {
    let source =
        |File { path, bytes, .. }| place.find(&path).map(|path| Source { path, bytes: bytes.map(|it| it.0.into()) });
    let shared = |kind: AssetKind, path: &str, encoding: Encoding| {
        place.find(path).map(|path| place.load(kind, &path, encoding).expect("that kind has files"))
    };
    Ok(match stored {
        Stored::Mesh(it) => AnyAsset::Mesh(it.into()),
        Stored::Texture(it) => AnyAsset::Texture(it.into()),
        Stored::Shader(it) => AnyAsset::Shader(it.into()),
        Stored::Material(it) => {
            let material = Handle::new(*it);
            ledger.note_original(&material);
            AnyAsset::Material(material)
        }
        Stored::Graph(it) => AnyAsset::Graph(it.build().map_err(|why| why.to_string())?),
        Stored::HeightMap(it) => AnyAsset::HeightMap(it.into()),
        Stored::SplatMap(it) => AnyAsset::SplatMap(it.into()),
        Stored::Impostor(it) => AnyAsset::Impostor(it.into()),
        Stored::Conditions(it) => AnyAsset::Conditions(it.into()),
        Stored::ShaderFile { path, declared } => AnyAsset::Shader(place.assets.shader(place.find(&path)?, declared)),
        Stored::Image { path, encoding } => shared(AssetKind::Texture, &path, encoding)?,
        Stored::HeightFile { path } => shared(AssetKind::HeightMap, &path, Encoding::Linear)?,
        Stored::SplatFile { path } => shared(AssetKind::SplatMap, &path, Encoding::Linear)?,
        Stored::Model(File { path, bytes: None, own: false, .. }) => shared(AssetKind::Model, &path, Encoding::Linear)?,
        Stored::Model(file) => AnyAsset::Model(place.assets.model_copy(source(file)?)),
        Stored::Scene(file) => AnyAsset::Scene(place.assets.scene(source(file)?)),
        Stored::Custom { kind, file } => AnyAsset::Custom(place.custom(kind, source(file)?)),
        Stored::Part { of, kind, part } => match follow(&of, &part).2.filter(|it| it.kind() == kind) {
            Some(found) => found,
            None => {
                let empty = AnyAsset::empty(kind)?;
                ledger.report(&of, &part, "What used it goes without");
                Container::of(&of).ok_or("only a model or a scene has parts")?.ledger().stand_in(&empty, part);
                empty
            }
        },
    })
}
