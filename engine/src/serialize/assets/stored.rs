//! An entry in a file's list of assets, and the asset that it loads as.

use rmpv::Value;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::place::Place;
use crate::asset::{Handle, Source};
use crate::base::{Packed, unknown};
use crate::model::{Ledger, Step, container, follow};
use crate::reflect::{AnyAsset, AssetKind, Links, PART_RANK, Raw, Result, form_of, read, value_bytes};
use crate::serialize::data::SceneData;

/// The entries that name other files with parts, or such parts, or a game's files. Each [`AssetKind`] has the rest.
#[derive(Serialize, Deserialize)]
pub(crate) enum Stored {
    Model(File),
    Scene(File),
    /// A game's own.
    Custom {
        kind: String,
        file: File,
    },
    /// One that a model or a scene holds.
    Part {
        of: AnyAsset,
        kind: String,
        part: Vec<Step>,
    },
}

const STORED_FORMS: [&str; 4] = ["Model", "Scene", "Custom", "Part"];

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

/// Whatever their order in the list, those that others use are made first. `included` have been read already.
pub(crate) fn load_assets(
    links: &mut Links,
    place: &Place,
    all: &[Raw],
    mut included: FxHashMap<usize, Handle<SceneData>>,
    ledger: &Ledger,
) -> Result<()> {
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_cached_key(|&number| match form_of(&all[number].0) {
        Some("Part") => PART_RANK,
        form => form.and_then(kind_of).map_or(0, |it| it.rank),
    });
    links.assets = vec![None; all.len()];
    for number in order {
        let asset = match included.remove(&number) {
            Some(scene) => Ok(AnyAsset::new(scene)),
            None => links.lend(|| load(&all[number].0, place, ledger)),
        };
        links.assets[number] = Some(asset.map_err(|why| format!("asset {number}: {why}"))?);
    }
    Ok(())
}

fn kind_of(form: &str) -> Option<&'static AssetKind> {
    AssetKind::all().find(|it| it.forms().any(|it| it == form))
}

fn load(entry: &Value, place: &Place, ledger: &Ledger) -> Result<AnyAsset> {
    let form = form_of(entry).ok_or("expected a map with one key, which names the kind of asset")?;
    match kind_of(form) {
        Some(AssetKind { file: Some(file), .. }) if file.name == form => place.open(file, &value_bytes(entry)),
        Some(AssetKind { whole: Some(whole), .. }) => {
            let asset = (whole.read)(&value_bytes(entry))?;
            asset.get().into_iter().for_each(|material| ledger.note_original(material));
            Ok(asset)
        }
        _ if STORED_FORMS.contains(&form) => load_stored(read(entry)?, place, ledger),
        _ => Err(unknown("kind", form, AssetKind::all().flat_map(AssetKind::forms).chain(STORED_FORMS)).to_string()),
    }
}

fn load_stored(stored: Stored, place: &Place, ledger: &Ledger) -> Result<AnyAsset> {
    let source =
        |File { path, bytes, .. }| place.find(&path).map(|path| Source { path, bytes: bytes.map(|it| it.0.into()) });
    Ok(match stored {
        Stored::Model(File { path, bytes: None, own: false, .. }) => place.model(&path)?,
        Stored::Model(file) => AnyAsset::new(place.assets.model_copy(source(file)?)),
        Stored::Scene(file) => AnyAsset::new(place.assets.scene(source(file)?)),
        Stored::Custom { kind, file } => place.custom(kind, source(file)?),
        Stored::Part { of, kind, part } => match follow(&of, &part).2.filter(|it| it.kind.name == kind) {
            Some(found) => found,
            None => {
                let stand_in = AssetKind::all().find(|it| it.name == kind).and_then(|it| it.stand_in);
                let empty = stand_in.ok_or_else(|| format!("a {kind:?} is never part of a file"))?();
                ledger.report(&of, &part, "What used it goes without");
                container(&of).ok_or("only a model or a scene has parts")?.ledger().stand_in(&empty, part);
                empty
            }
        },
    })
}
