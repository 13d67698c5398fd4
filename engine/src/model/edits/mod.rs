//! What was done to the materials, meshes and other parts of a model or a scene file.
//!
//! A world edits the parts themselves, which all users of the file share. A prefab edits a copy of the file, and its
//! edits are *inherited*: they are part of what later edits are compared with.

mod parts;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
pub(crate) use parts::{Container, ContainerKind, Step, container, each_asset};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::data::ModelData;
use super::skeleton::{Bone, Rig};
use crate::asset::{Handle, identity};
use crate::graphics::Material;
use crate::reflect::{
    AnyAsset, CustomAsset, Links, Result, SavedAsset, Unknown, form_of, next_value, to_bytes, to_value,
};
use crate::spawn::Patch;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Change {
    /// Of a material.
    Fields(Patch),
    /// An asset's entry.
    Whole(Unknown),
    /// The roles of a model's joints that were corrected.
    Bones(Vec<(Bone, Option<String>)>),
    /// Of a file within a prefab: it was this one, and has its edits even if the prefab has since taken a copy.
    Shares(AnyAsset),
}

#[derive(Clone)]
pub(crate) struct Edit {
    /// With no steps, it is of the file itself.
    part: Vec<Step>,
    change: Change,
}

/// An edit as a scene file lists it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Listed {
    of: AnyAsset,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    part: Vec<Step>,
    change: Change,
}

impl Listed {
    pub(crate) fn sharing(of: &AnyAsset, part: Vec<Step>, shared: AnyAsset) -> Self {
        Self { of: of.clone(), part, change: Change::Shares(shared) }
    }
}

/// What a loaded file remembers, so that edits of its parts can be found.
pub(crate) struct Ledger(Mutex<Pages>, Maker);

/// Tells one reading of a file from all others.
#[derive(Clone, Copy, PartialEq)]
struct Maker(u64);

impl Default for Ledger {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(Mutex::default(), Maker(NEXT.fetch_add(1, Ordering::Relaxed)))
    }
}

#[derive(Default)]
struct Pages {
    /// Its materials by their ids, and its rig, as they were before the edits that are not inherited.
    originals: FxHashMap<u64, Material>,
    rig: Option<Arc<Rig>>,
    /// Each with the prefab that made it.
    inherited: Vec<(Maker, Edit)>,
    /// Those that found no part. They stay in the file.
    unapplied: Vec<Edit>,
    /// Assets that stand for its parts without being them, by their ids: those of an earlier load, and stand-ins for
    /// ones that are gone. Each has the version at which it does.
    former: FxHashMap<u64, (u64, Vec<Step>)>,
    faults: Vec<String>,
}

impl Ledger {
    pub(crate) fn note_original(&self, material: &Handle<Material>) {
        self.0.lock().originals.insert(material.id(), material.read().clone());
    }

    pub(crate) fn original(&self, material: &Handle<Material>) -> Material {
        self.0.lock().originals.get(&material.id()).cloned().unwrap_or_else(|| material.read().clone())
    }

    /// Each of some once.
    pub(crate) fn distinct<'a>(all: impl Iterator<Item = &'a Self>) -> impl Iterator<Item = &'a Self> {
        let mut seen = FxHashSet::default();
        all.filter(move |it| seen.insert(it.1.0))
    }

    /// What it names or edits, and could not find.
    pub(crate) fn faults(&self) -> Vec<String> {
        self.0.lock().faults.clone()
    }

    pub(crate) fn discard_unapplied(&self) {
        let mut pages = self.0.lock();
        (pages.unapplied, pages.faults) = Default::default();
    }

    pub(crate) fn report(&self, file: &AnyAsset, part: &[Step], consequence: &str) {
        let path = file.origin().map(|it| it.0.path).unwrap_or_default();
        let part: Vec<String> = part.iter().map(Step::to_string).collect();
        let part = if part.is_empty() { "a joint".into() } else { part.join(", ") };
        self.0.lock().faults.push(format!("{}: {part} is gone or has changed. {consequence}", path.display()));
    }

    pub(crate) fn stand_in(&self, asset: &AnyAsset, part: Vec<Step>) {
        self.0.lock().former.insert(asset.identity(), (asset.version(), part));
    }

    pub(crate) fn former(&self) -> FxHashMap<u64, (u64, Vec<Step>)> {
        self.0.lock().former.clone()
    }
}

impl ModelData {
    /// Takes the place of the data that `old` has, with the edits of that.
    pub(crate) fn succeed(self, old: &Handle<Self>) -> Self {
        self.materials.iter().for_each(|it| self.ledger.note_original(&it.handle));
        self.ledger.0.lock().rig = Some(self.rig.clone());
        carry(old, self)
    }
}

/// Follows steps as far as they lead. It gives the innermost file, the steps within that, and the part if there is one.
pub(crate) fn follow<'a>(
    file: &AnyAsset,
    steps: &'a [Step],
) -> (Option<Arc<dyn Container>>, &'a [Step], Option<AnyAsset>) {
    let (mut file, mut steps) = (file.clone(), steps);
    loop {
        file.settle();
        let container = container(&file);
        match container.as_ref().and_then(|it| it.part(steps)) {
            Some((inner, rest)) if inner.kind.has_parts => (file, steps) = (inner, rest),
            Some((part, [])) => return (container, steps, Some(part)),
            _ => return (container, steps, steps.is_empty().then_some(file)),
        }
    }
}

/// The part that took an asset's place when one of some files was read again, and the innermost file that it lies in.
pub(crate) fn successor(id: u64, mut files: impl Iterator<Item = AnyAsset>) -> Option<(Arc<dyn Container>, AnyAsset)> {
    files.find_map(|file| {
        let steps = container(&file)?.ledger().0.lock().former.get(&id)?.1.clone();
        let (within, _, part) = follow(&file, &steps);
        within.zip(part.filter(|it| it.identity() != id))
    })
}

/// Makes a world's edit. `reader` is the ledger of the file that has it.
pub(crate) fn apply(Listed { of, part, change }: Listed, reader: &Ledger) {
    make(&of, &of, &Edit { part, change }, None, reader);
}

/// Makes a prefab's.
pub(crate) fn inherit(Listed { of, part, change }: Listed, reader: &Ledger) {
    make(&of, &of, &Edit { part, change }, Some(reader.1), reader);
}

/// `named` is the file as reports name it. An edit that is inherited has a maker.
fn make(file: &AnyAsset, named: &AnyAsset, edit: &Edit, maker: Option<Maker>, reader: &Ledger) {
    let (container, steps, part) = follow(file, &edit.part);
    if let Change::Shares(shared) = &edit.change {
        let path = |it: &AnyAsset| it.origin().map(|it| identity(&it.0.path));
        let Some(copy) = part.filter(|it| it.identity() != shared.identity() && path(it) == path(shared)) else {
            return;
        };
        return Survey::of(shared)
            .unwrap_or_default()
            .edits
            .iter()
            .for_each(|it| make(&copy, &copy, &it.1, maker, reader));
    }
    let leftover = part.as_ref().map_or(Ok(Some(edit.change.clone())), |it| edit.change.make(it));
    let leftover = leftover.unwrap_or_else(|_| Some(edit.change.clone()));
    if leftover.is_some() {
        reader.report(named, &edit.part, "Its edit is kept, and not applied");
    }
    let Some(ledger) = container.as_ref().map(|it| it.ledger()) else { return };
    let Some(maker) = maker else {
        return ledger.0.lock().unapplied.extend(leftover.map(|change| Edit { part: steps.to_vec(), change }));
    };
    part.iter().filter_map(AnyAsset::get).for_each(|material| ledger.note_original(material));
    if let Some(model) = part.as_ref().and_then(AnyAsset::handle::<ModelData>) {
        ledger.0.lock().rig = Some(model.read().rig.clone());
    }
    part.iter().filter(|it| !it.is_shared()).for_each(|it| it.mark_unedited());
    ledger.0.lock().inherited.push((maker, Edit { part: steps.to_vec(), change: edit.change.clone() }));
}

impl Change {
    /// Returns what found no place.
    fn make(&self, part: &AnyAsset) -> Result<Option<Self>> {
        part.settle();
        Links::default().lend(|| match self {
            Self::Fields(patch) if let Some(material) = part.handle::<Material>() => {
                Ok(Some(patch.change(material)?).filter(|it| !it.is_empty()).map(Self::Fields))
            }
            Self::Bones(roles) if let Some(model) = part.handle::<ModelData>() => {
                let mut missing = roles.clone();
                model.edit(|it| missing.retain(|(bone, joint)| it.set_bone(*bone, joint.as_deref()).is_err()));
                Ok((!missing.is_empty()).then_some(Self::Bones(missing)))
            }
            Self::Whole(entry)
                if form_of(&entry.value) == Some(part.kind.name)
                    && let Some(replace) = part.kind.whole.as_ref().and_then(|it| it.replace) =>
            {
                replace(part, &to_bytes(entry)?).map(|()| None)
            }
            _ => Ok(Some(self.clone())),
        })
    }

    /// None if it is as it was.
    fn of(part: &AnyAsset, ledger: &Ledger) -> Result<Option<Self>> {
        Links::default().lend(|| match part {
            _ if !part.is_edited() => Ok(None),
            _ if let Some(it) = part.get() => {
                let patch = Patch::between(&to_value(&ledger.original(it))?, &to_value(&*it.read())?)?;
                Ok((!patch.is_empty()).then_some(Self::Fields(patch)))
            }
            _ => Unknown::keep(next_value(&mut &*part.write_whole()?)?).map(|it| Some(Self::Whole(it))),
        })
    }

    fn of_bones(data: &ModelData) -> Option<Self> {
        let original = data.ledger.0.lock().rig.clone().filter(|it| !Arc::ptr_eq(it, &data.rig))?;
        let (old, new) = (original.bones(), data.bones());
        let dropped = old.iter().filter(|it| new.get(it.0).is_none()).map(|it| (it.0, None));
        let set = new.iter().filter(|it| old.get(it.0) != Some(it.1)).map(|it| (it.0, Some(it.1.to_owned())));
        Some(dropped.chain(set).collect::<Vec<_>>()).filter(|it| !it.is_empty()).map(Self::Bones)
    }
}

/// All that lies in a file, at any depth.
#[derive(Default)]
pub(crate) struct Survey {
    /// Those that its own reading does not make. One that a prefab further out made has that maker.
    edits: Vec<(Option<Maker>, Edit)>,
    pub(crate) parts: Vec<(Vec<Step>, AnyAsset)>,
    pub(crate) former: Vec<(u64, (u64, Vec<Step>))>,
    /// The models and scenes that it shares with other files. They have surveys of their own.
    pub(crate) shared: Vec<(Vec<Step>, AnyAsset)>,
    seen: FxHashSet<u64>,
    /// The files on the way.
    within: Vec<Maker>,
}

impl Survey {
    pub(crate) fn of(file: &AnyAsset) -> Result<Self> {
        let mut survey = Self::default();
        survey.add(file, &[]).map(|()| survey)
    }

    fn add(&mut self, file: &AnyAsset, way: &[Step]) -> Result<()> {
        let Some(container) = container(file) else { return Ok(()) };
        let (ledger, under) = (container.ledger(), |steps: &[Step]| [way, steps].concat());
        let moved = |edit: &Edit| Edit { part: under(&edit.part), change: edit.change.clone() };
        self.within.push(ledger.1);
        {
            let pages = ledger.0.lock();
            let from_outside = pages.inherited.iter().filter(|it| !self.within.contains(&it.0));
            self.edits.extend(from_outside.map(|it| (Some(it.0), moved(&it.1))));
            self.edits.extend(pages.unapplied.iter().map(|it| (None, moved(it))));
        }
        self.former.extend(ledger.former().into_iter().map(|(id, (version, steps))| (id, (version, under(&steps)))));
        if let Some(model) = file.handle::<ModelData>() {
            self.edits
                .extend(Change::of_bones(&model.read()).map(|change| (None, Edit { part: way.to_vec(), change })));
        }
        for (steps, part) in container.parts() {
            match part {
                _ if !self.seen.insert(part.identity()) => continue,
                _ if part.kind.has_parts && part.is_shared() => self.shared.push((under(&steps), part.clone())),
                _ if part.kind.has_parts => self.add(&part, &under(&steps))?,
                // It follows its own file, and a save refuses one that was edited.
                _ if part.get::<CustomAsset>().is_some() => {}
                _ if container.has_borrowed(&part) => continue,
                _ => self
                    .edits
                    .extend(Change::of(&part, ledger)?.map(|change| (None, Edit { part: under(&steps), change }))),
            }
            self.parts.push((under(&steps), part));
        }
        self.within.pop();
        Ok(())
    }

    /// None unless the asset of this id is among its parts.
    pub(crate) fn path_of(&self, id: &u64) -> Option<PathBuf> {
        Some(self.parts.iter().find(|it| it.1.identity() == *id)?.1.origin()?.0.path)
    }

    pub(crate) fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    pub(crate) fn listed(&self, file: &AnyAsset) -> impl Iterator<Item = Listed> {
        self.edits.iter().map(|(_, it)| Listed { of: file.clone(), part: it.part.clone(), change: it.change.clone() })
    }
}

/// Gives a file that was read again the edits of what it replaces.
pub(crate) fn carry<T: Clone>(old: &Handle<T>, new: T) -> T
where
    Handle<T>: SavedAsset,
{
    let (old, handle) = (AnyAsset::new(old.clone()), Handle::new(new));
    let (survey, new) = (Survey::of(&old).unwrap_or_default(), AnyAsset::new(handle.clone()));
    if let Some(container) = container(&new) {
        let shares = survey.shared.into_iter().map(|(part, it)| (None, Edit { part, change: Change::Shares(it) }));
        let edits = survey.edits.into_iter().chain(shares);
        edits.for_each(|(maker, edit)| make(&new, &old, &edit, maker, container.ledger()));
        let replaced = survey.parts.into_iter().map(|(steps, part)| (part.identity(), (part.version(), steps)));
        container.ledger().0.lock().former.extend(survey.former.into_iter().chain(replaced));
    }
    T::clone(&handle.read())
}

/// Whether a model has edits that cannot be taken back without reading it again.
pub(crate) fn has_replaced_parts(model: &AnyAsset) -> bool {
    Survey::of(model).is_ok_and(|it| it.edits.iter().any(|it| matches!(it.1.change, Change::Whole(_))))
}

/// Of a file and those that it shares, the ones that have edits.
pub(crate) fn edited_files(file: AnyAsset) -> Vec<AnyAsset> {
    let (mut open, mut seen, mut edited) = (vec![file], FxHashSet::default(), Vec::new());
    while let Some(file) = open.pop() {
        if seen.insert(file.identity()) {
            let survey = Survey::of(&file);
            // Only an edit can make it fail.
            edited.extend(survey.as_ref().ok().is_none_or(Survey::has_edits).then_some(file));
            open.extend(survey.into_iter().flat_map(|it| it.shared).map(|it| it.1));
        }
    }
    edited
}

/// Takes back what a world did to the shared models among some assets, and among those of their prefabs.
pub(crate) fn revert(mut open: Vec<AnyAsset>) {
    let mut seen = FxHashSet::default();
    while let Some(asset) = open.pop() {
        let Some(container) = container(&asset).filter(|_| seen.insert(asset.identity())) else { continue };
        open.extend(container.assets());
        if let Some(handle) = asset.handle::<ModelData>().filter(|it| it.is_shared()) {
            let data = handle.read().clone();
            for material in data.materials.iter().map(|it| &it.handle).filter(|it| it.is_edited()) {
                material.set(data.ledger.original(material));
            }
            data.ledger.discard_unapplied();
            let rig = data.ledger.0.lock().rig.clone().filter(|it| !Arc::ptr_eq(it, &data.rig));
            rig.into_iter().for_each(|rig| handle.edit(|it| it.rig = rig));
        }
    }
}
