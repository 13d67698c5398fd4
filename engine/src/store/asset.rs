//! A file's list of assets: by path if they came from a file and are as it has them, and otherwise whole.

use std::path::Path;

use rmpv::Value;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::links::{Asset, Links, Place, current};
use super::{Result, read, to_bytes, to_value};
use crate::packed::Packed;
use crate::{
    Encoding, GraphBuilder, Handle, HeightMap, ImpostorData, Material, Mesh, Shader, Source, SplatMap, Texture,
};

#[derive(Serialize, Deserialize)]
enum Stored {
    Mesh(Mesh),
    Texture(Texture),
    Image { path: String, encoding: Encoding },
    Model(File),
    Scene(File),
    Shader(Shader),
    ShaderFile { path: String, declared: Shader },
    Material(Box<Material>),
    Graph(GraphBuilder),
    HeightMap(HeightMap),
    HeightFile { path: String },
    SplatMap(SplatMap),
    SplatFile { path: String },
    Impostor(ImpostorData),
}

/// With its bytes if it was loaded from memory. The path then only says where the files that it names lie.
#[derive(Serialize, Deserialize)]
struct File {
    path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bytes: Option<Packed<u8>>,
}

/// All that has been numbered, and all that those use in turn.
pub(crate) fn store_assets(links: &mut Links, folder: &Path) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    while let Some(asset) = links.assets.get(all.len()).cloned().flatten() {
        let stored = store(asset, folder)?;
        all.push(links.lend(|| to_value(&stored))?);
    }
    Ok(all)
}

fn store(asset: Asset, folder: &Path) -> Result<Stored> {
    let relative = |source: &Source| {
        let path = pathdiff::diff_paths(&source.path, folder).unwrap_or_else(|| source.path.clone());
        let text = path.to_str().ok_or_else(|| format!("the path {} is not UTF-8", path.display()))?;
        Ok::<_, String>(text.replace(std::path::MAIN_SEPARATOR, "/"))
    };
    let file = |source: Option<Source>| {
        let source = source.ok_or("a model or a scene that was not loaded cannot be saved")?;
        Ok::<_, String>(File { path: relative(&source)?, bytes: source.bytes.map(|it| Packed(it.to_vec())) })
    };
    Ok(match asset {
        Asset::Mesh(it) => Stored::Mesh(it.read().clone()),
        Asset::Material(it) => Stored::Material(it.read().clone().into()),
        Asset::Graph(it) => Stored::Graph(it.definition()),
        Asset::Model(it) => Stored::Model(file(it.origin().map(|it| it.0))?),
        Asset::Scene(it) => Stored::Scene(file(it.origin().map(|it| it.0))?),
        Asset::Impostor(it) => Stored::Impostor(it.read().clone()),
        Asset::HeightMap(it) => match unchanged_file(&it) {
            Some((source, _)) => Stored::HeightFile { path: relative(&source)? },
            None => Stored::HeightMap(it.settled().clone()),
        },
        Asset::SplatMap(it) => match unchanged_file(&it) {
            Some((source, _)) => Stored::SplatFile { path: relative(&source)? },
            None => Stored::SplatMap(it.settled().clone()),
        },
        Asset::Texture(it) => match unchanged_file(&it) {
            Some((source, way)) => {
                let encoding = if way == Encoding::Linear as u8 { Encoding::Linear } else { Encoding::Srgb };
                Stored::Image { path: relative(&source)?, encoding }
            }
            None => Stored::Texture(it.settled().clone()),
        },
        Asset::Shader(it) => match unchanged_file(&it) {
            Some((source, _)) => {
                Stored::ShaderFile { path: relative(&source)?, declared: it.read().clone().with_code("", "") }
            }
            None => Stored::Shader(it.settled().clone()),
        },
    })
}

fn unchanged_file<T>(asset: &Handle<T>) -> Option<(Source, u8)> {
    asset.origin().filter(|origin| origin.0.bytes.is_none() && !asset.is_edited())
}

/// A hash of some data, and of the contents of the meshes, materials, textures and shaders that it uses.
pub(crate) fn digest(data: &impl Serialize) -> Result<u128> {
    let (mut links, mut hash, mut next) = (Links::default(), Xxh3Default::new(), 0);
    hash.update(&links.lend(|| to_bytes(data))?);
    while let Some(asset) = links.assets.get(next).cloned().flatten() {
        let whole = match asset {
            Asset::Texture(it) => Stored::Texture(it.settled().clone()),
            Asset::Shader(it) => Stored::Shader(it.settled().clone()),
            other => store(other, Path::new(""))?,
        };
        hash.update(&links.lend(|| to_bytes(&whole))?);
        next += 1;
    }
    Ok(hash.digest128())
}

/// The path of an entry that is a scene in a file of its own.
pub(super) fn scene_path(stored: &Value) -> Option<&str> {
    stored["Scene"]["path"].as_str().filter(|_| stored["Scene"]["bytes"].is_nil())
}

/// Whatever their order in the list, those that others use are made first.
pub(super) fn load_assets(links: &mut Links, all: &[Value]) -> Result<()> {
    let rank = |number: &usize| match all[*number].as_map().and_then(|it| it.first()?.0.as_str()) {
        Some("Shader" | "ShaderFile") => 1,
        Some("Material" | "Graph") => 2,
        _ => 0,
    };
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(rank);
    links.assets = vec![None; all.len()];
    for number in order {
        let asset = links.lend(|| {
            let stored = read(&all[number])?;
            current(|it| load(stored, it.place.as_ref().expect("a file is being read")))
        });
        links.assets[number] = Some(asset.map_err(|why| format!("asset {number}: {why}"))?);
    }
    Ok(())
}

fn load(stored: Stored, place: &Place) -> Result<Asset> {
    let source =
        |File { path, bytes }| place.find(&path).map(|path| Source { path, bytes: bytes.map(|it| it.0.into()) });
    Ok(match stored {
        Stored::Mesh(it) => Asset::Mesh(it.into()),
        Stored::Texture(it) => Asset::Texture(it.into()),
        Stored::Shader(it) => Asset::Shader(it.into()),
        Stored::Material(it) => Asset::Material(Handle::new(*it)),
        Stored::Graph(it) => Asset::Graph(it.build().map_err(|why| why.to_string())?),
        Stored::Image { path, encoding } => Asset::Texture(place.assets.texture(place.find(&path)?, encoding)),
        Stored::ShaderFile { path, declared } => Asset::Shader(place.assets.shader(place.find(&path)?, declared)),
        Stored::HeightMap(it) => Asset::HeightMap(it.into()),
        Stored::HeightFile { path } => Asset::HeightMap(place.assets.height_map(place.find(&path)?)),
        Stored::SplatMap(it) => Asset::SplatMap(it.into()),
        Stored::SplatFile { path } => Asset::SplatMap(place.assets.splat_map(place.find(&path)?)),
        Stored::Impostor(it) => Asset::Impostor(it.into()),
        Stored::Model(file) => Asset::Model(place.assets.model(source(file)?)),
        Stored::Scene(File { path, bytes: None }) => Asset::Scene(place.scene(place.find(&path)?)),
        Stored::Scene(file) => Asset::Scene(place.assets.scene(source(file)?)),
    })
}
