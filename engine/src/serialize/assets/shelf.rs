//! A save's list of assets. One is saved by its path if it is as its file has it, else as a part of a model or a scene
//! that the save has, else whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::stored::{File, Stored};
use crate::asset::{Assets, Source, anchored, identity};
use crate::base::Packed;
use crate::model::{Listed, Step, Survey};
use crate::reflect::{AnyAsset, AssetKind, CustomAsset, Links, Raw, Reader, Result, next_value, to_bytes, to_value};
use crate::serialize::data::SceneData;

pub(crate) struct Shelf {
    pub(crate) assets: Vec<Raw>,
    pub(crate) edits: Vec<Raw>,
    pub(crate) root: Option<String>,
}

/// The models and scenes that a save has, or that its prefabs share with it.
#[derive(Default)]
struct Files {
    /// Each with whether it has edits.
    outermost: Vec<(AnyAsset, bool)>,
    /// With those inside them.
    all: FxHashMap<u64, AnyAsset>,
    /// By their ids, whether they have edits.
    surveyed: FxHashMap<u64, bool>,
    /// By the ids of scenes, see [`File::copies`].
    copies: FxHashMap<u64, Vec<PathBuf>>,
    /// By the ids of assets: the file, the steps, and the only version at which it is that part, if there is one.
    parts: FxHashMap<u64, (AnyAsset, Vec<Step>, Option<u64>)>,
    edits: Vec<Raw>,
}

impl Shelf {
    /// Has `links` name files as a save to `target` does.
    pub(crate) fn name_files(links: &mut Links, target: &Path, assets: Assets) {
        let folder = anchored(target).parent().unwrap_or(Path::new("")).to_owned();
        links.name_file = Some(Box::new(move |path| path_from(&folder, &anchored(&assets.resolve(path)))));
    }

    /// All that has been numbered, and all that those use in turn, for a save to `target`. The first of `roots` that
    /// holds one of their files is the asset root.
    pub(crate) fn new(links: &mut Links, target: &Path, mut roots: impl Iterator<Item = PathBuf>) -> Result<Self> {
        let (folder, mut files) = (anchored(target).parent().unwrap_or(Path::new("")).to_owned(), Files::default());
        let (mut entries, mut paths) = (Vec::<Option<Raw>>::new(), Vec::<PathBuf>::new());
        let mut relative = |path: &Path| {
            paths.push(path.to_owned());
            path_from(&folder, path)
        };
        while entries.len() < links.assets.len() {
            let batch: Vec<AnyAsset> = links.assets[entries.len()..].iter().flatten().cloned().collect();
            batch.iter().filter(|it| it.kind.has_parts).try_for_each(|it| files.add(it, links).map(drop))?;
            for asset in batch {
                entries.push((!asset.kind.has_parts).then(|| files.store(&asset, links, &mut relative)).transpose()?);
            }
        }
        let target = identity(target);
        if files.all.values().filter_map(disk_path).any(|it| it == target) {
            return Err("what is saved includes that file, and would be lost with it. Save under another name".into());
        }
        let own = files.apart();
        let entry = |(entry, asset): (Option<Raw>, &AnyAsset)| {
            let (None, Some((Source { path, bytes }, _))) = (&entry, asset.origin()) else {
                return entry.ok_or_else(|| "a model or a scene that was not loaded cannot be saved".into());
            };
            let (bytes, own) = (bytes.map(|it| Packed(it.to_vec())), own.contains(&asset.identity()));
            let copies = files.copies.get(&asset.identity()).into_iter().flatten().map(|it| relative(it));
            let file = File { copies: copies.collect::<Result<_>>()?, path: relative(&path)?, bytes, own };
            to_value(&if is_scene(asset) { Stored::Scene(file) } else { Stored::Model(file) }).map(Raw)
        };
        let entries = entries.into_iter().zip(links.assets.iter().flatten()).map(entry).collect::<Result<_>>()?;
        let root = roots.find(|root| paths.iter().any(|it| it.starts_with(root)));
        let root = root.filter(|it| !folder.starts_with(it)).map(|it| path_from(&folder, &it)).transpose()?;
        Ok(Self { assets: entries, edits: files.edits, root })
    }
}

fn is_scene(asset: &AnyAsset) -> bool {
    asset.handle::<SceneData>().is_some()
}

fn disk_path(asset: &AnyAsset) -> Option<PathBuf> {
    asset.origin().filter(|it| it.0.bytes.is_none()).map(|it| identity(&it.0.path))
}

fn path_from(folder: &Path, path: &Path) -> Result<String> {
    let path = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
    let text = path.to_str().ok_or_else(|| format!("the path {} is not UTF-8", path.display()))?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Writes an asset's entry, and fails if that would not load.
fn checked<T>(
    asset: &AnyAsset,
    links: &mut Links,
    write: impl FnOnce() -> Result<Vec<u8>>,
    read: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<Raw> {
    let entry = links.lend(|| {
        let bytes = write()?;
        read(&bytes).map_err(|why| format!("it would not load back: {why}"))?;
        next_value(&mut bytes.as_slice())
    });
    entry.map(Raw).map_err(|why| format!("a {} that it uses: {why}", asset.kind.name))
}

impl Files {
    /// Lists its edits, which numbers the assets that those use. False if it has none.
    fn add(&mut self, file: &AnyAsset, links: &mut Links) -> Result<bool> {
        if let Some(&known) = self.surveyed.get(&file.identity()) {
            return Ok(known);
        }
        // What a scene includes is known only then.
        is_scene(file).then(|| file.settle());
        let survey = Survey::of(file)?;
        let (mut edits, has_edits): (Vec<Listed>, _) = (survey.listed(file).collect(), survey.has_edits());
        self.surveyed.insert(file.identity(), has_edits);
        self.outermost.push((file.clone(), has_edits));
        self.all.insert(file.identity(), file.clone());
        if let Some(scene) = file.handle::<SceneData>().filter(|_| has_edits) {
            self.copies
                .insert(file.identity(), scene.read().0.lent.iter().filter_map(|it| survey.path_of(it)).collect());
        }
        for (steps, part) in survey.parts {
            if let Some(it) = part.get::<CustomAsset>() {
                it.file()?;
            }
            self.all.extend(part.kind.has_parts.then(|| (part.identity(), part.clone())));
            self.parts.entry(part.identity()).or_insert((file.clone(), steps, None));
        }
        for (id, (version, steps)) in survey.former {
            self.parts.entry(id).or_insert((file.clone(), steps, Some(version)));
        }
        for (steps, shared) in survey.shared {
            self.add(&shared, links)?.then(|| edits.push(Listed::sharing(file, steps, shared)));
        }
        edits.iter().try_for_each(|it| links.lend(|| to_value(it)).map(|it| self.edits.push(Raw(it))))?;
        Ok(has_edits)
    }

    fn store(
        &self,
        asset: &AnyAsset,
        links: &mut Links,
        relative: &mut impl FnMut(&Path) -> Result<String>,
    ) -> Result<Raw> {
        let AssetKind { name, whole, file, stand_in, .. } = asset.kind;
        let unchanged = asset.origin().filter(|it| it.0.bytes.is_none() && !asset.is_edited());
        let part = self.parts.get(&asset.identity()).filter(|it| it.2.is_none_or(|it| it == asset.version()));
        let stored = if let Some(custom) = asset.get::<CustomAsset>() {
            let (kind, Source { path, bytes }) = custom.file()?;
            let (path, bytes) = (relative(&path)?, bytes.map(|it| Packed(it.to_vec())));
            Stored::Custom { kind: kind.into(), file: File { path, bytes, ..File::default() } }
        } else if let Some((form, (source, _))) = file.as_ref().zip(unchanged) {
            let path = relative(&source.path)?;
            return checked(asset, links, || (form.write)(asset, path), form.check);
        } else if let Some((of, steps, _)) = part.filter(|_| stand_in.is_some()) {
            Stored::Part { of: of.clone(), kind: (*name).into(), part: steps.clone() }
        } else {
            return checked(
                asset,
                links,
                || asset.write_whole(),
                whole.as_ref().expect("every other kind has one").read,
            );
        };
        checked(
            asset,
            links,
            || to_bytes(&stored),
            |it| Reader::new(it).read::<Stored>().map_err(|why| why.to_string()),
        )
    }

    /// Those that must not become one with another load of their file, as their edits would then be that one's too.
    fn apart(&self) -> FxHashSet<u64> {
        let (mut own, mut models) = (FxHashSet::default(), FxHashMap::<PathBuf, Vec<&(AnyAsset, bool)>>::default());
        let (scenes, others): (Vec<_>, Vec<_>) = self.outermost.iter().partition(|it| is_scene(&it.0));
        for model in others {
            disk_path(&model.0).into_iter().for_each(|path| models.entry(path).or_default().push(model));
        }
        for mut loads in models.into_values().filter(|it| it.iter().any(|it| it.1)) {
            loads.sort_by_key(|it| !it.0.is_shared());
            own.extend(loads[1..].iter().map(|it| it.0.identity()));
        }
        let (mut paths, mut contents) = (FxHashSet::default(), FxHashSet::default());
        let is_another =
            |it: &&AnyAsset| it.handle::<SceneData>().is_some_and(|it| contents.insert(Arc::as_ptr(&it.read().0)));
        let mut loads = self.all.values().filter(is_another).filter_map(disk_path);
        if scenes.iter().any(|it| it.1) && !loads.all(|it| paths.insert(it)) {
            own.extend(scenes.iter().map(|it| it.0.identity()));
        }
        own
    }
}
