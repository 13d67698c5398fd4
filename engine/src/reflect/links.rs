//! Handles and entities, which stand in data as `{"@": number}` and `{"#": id}`. A person may write the number alone,
//! and for what can be loaded from a file its path.

use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use legion::Entity;
use legion::serialize::{CustomEntitySerializer, set_entity_serializer};
use legion::world::Allocate;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::Result;
use super::any_asset::AnyAsset;
use super::asset_kind::{AssetKind, SavedAsset, typed};
use super::value::{AN_ASSET, ASSET, ENTITY, MARK};

/// What the numbers stand for.
#[derive(Default)]
pub struct Links {
    pub(crate) assets: Vec<Option<AnyAsset>>,
    numbers: FxHashMap<u64, usize>,
    pub(crate) entities: Entities,
    /// Those that the list does not have, from -1 down. In a file they are the ones that are gone.
    others: FxHashMap<i64, Entity>,
    other_numbers: FxHashMap<Entity, i64>,
    /// While a file is read.
    pub(crate) place: Option<Arc<dyn Locator>>,
    /// While one is written: what it calls a file.
    pub(crate) name_file: Option<Box<NameFile>>,
}

type NameFile = dyn Fn(&Path) -> Result<String> + Send + Sync;

/// Loads what the components of a file name by path.
pub(crate) trait Locator: Send + Sync {
    /// None for a kind that has no files of its own.
    fn named(&self, kind: &'static AssetKind, path: &str) -> Result<Option<AnyAsset>>;

    /// It loads nothing.
    fn locate(&self, path: &str) -> Result<PathBuf>;

    /// One of a game's own kind.
    fn named_custom(&self, kind: &str, path: &str) -> Result<AnyAsset>;
}

#[derive(Default)]
pub(crate) enum Entities {
    /// All are numbered as they come.
    #[default]
    Unlisted,
    Saving(Box<Saving>),
    /// In the order of their ids.
    Loading(Vec<(u64, Entity)>),
}

#[derive(Default)]
pub(crate) struct Saving {
    /// Of those that the file has.
    pub(crate) ids: Ids,
    /// Those from earlier saves and loads, and the highest so far.
    pub(crate) known: (Ids, u64),
    /// Those that the file has only if something refers to them; and those of them that it has gained.
    pub(crate) optional: FxHashSet<Entity>,
    pub(crate) wanted: Vec<Entity>,
    /// Those that live, and that the file cannot have.
    pub(crate) outside: FxHashSet<Entity>,
    /// If values are read back, the entity of each id that was written.
    pub(crate) written: Option<FxHashMap<u64, Entity>>,
}

impl Saving {
    /// Puts an entity in the file. One that has no id gets the next.
    pub(crate) fn add(&mut self, entity: Entity) -> u64 {
        let (known, last) = &mut self.known;
        let id = known.get(entity).unwrap_or_else(|| {
            *last += 1;
            known.insert(entity, *last);
            *last
        });
        self.ids.insert(entity, id);
        id
    }

    /// None for one that is gone.
    pub(crate) fn refer(&mut self, entity: Entity) -> Result<Option<u64>> {
        let id = match self.ids.get(entity) {
            Some(id) => id,
            None if self.optional.remove(&entity) => {
                self.wanted.push(entity);
                self.add(entity)
            }
            None if self.outside.contains(&entity) => {
                return Err("it refers to an entity that is not saved with it, such as one outside the subtree".into());
            }
            None => return Ok(None),
        };
        self.written.iter_mut().for_each(|it| _ = it.insert(id, entity));
        Ok(Some(id))
    }
}

/// The id of each entity that has one. legion numbers entities in blocks, so a lookup is seldom a cache miss.
#[derive(Clone, Default)]
pub(crate) struct Ids(FxHashMap<u64, [u64; 16]>);

impl Ids {
    pub(crate) fn get(&self, entity: Entity) -> Option<u64> {
        let bits = bits(entity);
        self.0.get(&(bits / 16))?[bits as usize % 16].checked_sub(1)
    }

    pub(crate) fn insert(&mut self, entity: Entity, id: u64) {
        let bits = bits(entity);
        self.0.entry(bits / 16).or_default()[bits as usize % 16] = id + 1;
    }
}

/// An entity's number, which legion shows only to a hasher.
fn bits(entity: Entity) -> u64 {
    struct Catch(u64);
    impl Hasher for Catch {
        fn write(&mut self, bytes: &[u8]) {
            self.0 = u64::from_ne_bytes(bytes.try_into().expect("an entity is one word"));
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }
    let mut catch = Catch(0);
    entity.hash(&mut catch);
    catch.0
}

thread_local! {
    /// serde passes no context along.
    static CURRENT: RefCell<Option<Links>> = const { RefCell::new(None) };
}

pub(super) fn current<T>(work: impl FnOnce(&mut Links) -> Result<T>) -> Result<T> {
    CURRENT.with_borrow_mut(|links| work(links.as_mut().ok_or("a handle is saved and loaded only as part of a scene")?))
}

/// What loads a path, while a file is read. It is called outside [`current`], since a load may lend links of its own.
pub(super) fn locator() -> Option<Arc<dyn Locator>> {
    CURRENT.with_borrow(|links| links.as_ref()?.place.clone())
}

impl Links {
    /// Runs serde with these links.
    pub(crate) fn lend<R>(&mut self, run: impl FnOnce() -> R) -> R {
        /// Takes them back, even if a game's code panics.
        struct Loan<'a>(&'a mut Links, Option<Links>);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                *self.0 = CURRENT.replace(self.1.take()).unwrap_or_default();
            }
        }
        let outer = CURRENT.replace(Some(std::mem::take(self)));
        let _loan = Loan(self, outer);
        set_entity_serializer(&Numbering, run)
    }

    pub(super) fn number_asset(&mut self, identity: u64, asset: impl FnOnce() -> AnyAsset) -> u64 {
        *self.numbers.entry(identity).or_insert_with(|| {
            self.assets.push(Some(asset()));
            self.assets.len() - 1
        }) as u64
    }

    pub(super) fn number_entity(&mut self, entity: Entity) -> Result<i64> {
        if let Entities::Saving(saving) = &mut self.entities
            && let Some(id) = saving.refer(entity)?
        {
            return Ok(id.cast_signed());
        }
        let next = -1 - self.other_numbers.len() as i64;
        let number = *self.other_numbers.entry(entity).or_insert(next);
        self.others.insert(number, entity);
        Ok(number)
    }

    /// Of those that are neither saving nor loading.
    pub(crate) fn copy(&self) -> Self {
        let Self { assets, numbers, others, other_numbers, .. } = self;
        let (assets, numbers, others, other_numbers) =
            (assets.clone(), numbers.clone(), others.clone(), other_numbers.clone());
        Self { assets, numbers, others, other_numbers, ..Self::default() }
    }

    /// The entity that a value links to.
    #[doc(hidden)]
    pub fn entity_in(&self, link: &rmpv::Value) -> Option<Entity> {
        self.others.get(&link[ENTITY].as_i64()?).copied()
    }

    /// The kind of the asset that a value links to, and its file if it has one.
    #[doc(hidden)]
    pub fn asset_in(&self, link: &rmpv::Value) -> Option<(&'static str, Option<PathBuf>)> {
        self.asset(link[ASSET].as_u64()?).ok().map(|it| (it.kind.name, it.origin().map(|it| it.0.path)))
    }

    /// A link to an entity or an asset.
    #[doc(hidden)]
    pub fn link(&mut self, to: &impl Serialize) -> Option<rmpv::Value> {
        self.lend(|| super::value::to_value(to)).ok()
    }

    /// The entities that were written, and that no list has.
    pub(crate) fn unlisted(&self) -> impl Iterator<Item = Entity> {
        self.others.values().copied()
    }

    /// Makes the numbers that stand for the keys of `aliases` stand for their values. False if none does.
    pub(crate) fn redirect(&mut self, aliases: &FxHashMap<Entity, Entity>) -> bool {
        self.others.values_mut().filter_map(|it| aliases.get(it).map(|new| *it = *new)).count() > 0
    }

    /// While a save lends them.
    pub(crate) fn saving<T>(work: impl FnOnce(&mut Saving) -> T) -> T {
        CURRENT.with_borrow_mut(|links| match links.as_mut().map(|it| &mut it.entities) {
            Some(Entities::Saving(saving)) => work(saving),
            _ => unreachable!("a save is under way"),
        })
    }

    pub(crate) fn asset(&self, number: u64) -> Result<&AnyAsset> {
        self.assets
            .get(number as usize)
            .and_then(Option::as_ref)
            .ok_or_else(|| format!("there is no asset {number} that it could use"))
    }

    /// With no id, it is one that was gone when the file was saved, and is so now.
    pub(crate) fn entity(&mut self, id: Option<i64>) -> Result<Entity> {
        let gone = || Allocate::new().next().expect("legion never runs out of ids");
        let Some(number) = id else { return Ok(gone()) };
        let found = match (u64::try_from(number), &self.entities) {
            (Err(_), Entities::Loading(_)) => Some(*self.others.entry(number).or_insert_with(gone)),
            (Err(_), _) => self.others.get(&number).copied(),
            // Ids seldom have gaps.
            (Ok(id), Entities::Loading(all)) => {
                let guess =
                    all.first().and_then(|first| all.get(id.checked_sub(first.0)? as usize)).filter(|it| it.0 == id);
                guess.or_else(|| all.get(all.binary_search_by_key(&id, |it| it.0).ok()?)).map(|it| it.1)
            }
            (Ok(id), Entities::Saving(saving)) => saving.written.as_ref().and_then(|it| it.get(&id).copied()),
            (Ok(_), Entities::Unlisted) => None,
        };
        found.ok_or_else(|| format!("it refers to the entity {number}, which the file does not have"))
    }
}

/// What a link holds.
pub(super) enum Target {
    Marked(Option<i64>),
    /// Only a file may have these.
    Number(u64),
    Path(String),
}

pub(super) struct Key(pub(super) &'static str);

impl<'de> Visitor<'de> for Key {
    type Value = Target;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0 == ASSET { AN_ASSET } else { "an entity's id" })
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Target, E> {
        Ok(Target::Number(number))
    }

    fn visit_str<E>(self, path: &str) -> std::result::Result<Target, E> {
        Ok(Target::Path(path.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Target, A::Error> {
        match map.next_entry::<&str, Option<i64>>()? {
            Some((key, number)) if key == self.0 => Ok(Target::Marked(number)),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}

impl Links {
    /// The number in a link that is no path.
    pub(super) fn number_in(&self, target: Target, kind: &str) -> Result<u64> {
        match (target, &self.place) {
            (Target::Marked(Some(number)), _) => Ok(number.cast_unsigned()),
            (Target::Number(number), Some(_)) => Ok(number),
            _ => Err(format!("expected the number of a {kind} among the assets")),
        }
    }

    fn find_asset<A: SavedAsset>(&self, target: Target) -> Result<A> {
        let kind = A::kind();
        if let (Target::Marked(None), None) = (&target, &self.place) {
            let blank = kind.stand_in.filter(|_| kind.whole.is_some()).map(|it| typed::<A>(&it()).clone());
            return blank.ok_or_else(|| needs_file(kind.name));
        }
        let number = self.number_in(target, kind.name)?;
        self.asset(number)?.get().cloned().ok_or_else(|| format!("the asset {number} is no {}", kind.name))
    }

    /// Writes a link to an asset, with the links that are lent.
    pub(crate) fn write<S: Serializer>(asset: &impl SavedAsset, to: S) -> std::result::Result<S::Ok, S::Error> {
        write_link(asset.identity(), || AnyAsset::new(asset.clone()), to)
    }

    /// Likewise reads one.
    pub(crate) fn read<'de, A: SavedAsset, D: Deserializer<'de>>(from: D) -> std::result::Result<A, D::Error> {
        let target = from.deserialize_any(Key(ASSET))?;
        if let Target::Path(path) = &target
            && let Some(place) = locator()
            && let Some(asset) = place.named(A::kind(), path).map_err(de::Error::custom)?
        {
            return Ok(typed::<A>(&asset).clone());
        }
        current(|it| it.find_asset(target)).map_err(de::Error::custom)
    }
}

/// Of an asset that cannot be [made up](super::value::blank).
pub(super) fn needs_file(kind: &str) -> String {
    format!("its {kind} has to come from a file")
}

fn write_link<S: Serializer>(
    identity: u64,
    asset: impl FnOnce() -> AnyAsset,
    to: S,
) -> std::result::Result<S::Ok, S::Error> {
    let number = current(|it| Ok(it.number_asset(identity, asset))).map_err(ser::Error::custom)?;
    to.serialize_newtype_variant(MARK, 0, ASSET, &number)
}

impl Serialize for AnyAsset {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        write_link(self.identity(), || self.clone(), to)
    }
}

impl<'de> Deserialize<'de> for AnyAsset {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let number = match from.deserialize_any(Key(ASSET))? {
            Target::Marked(Some(number)) => number.cast_unsigned(),
            Target::Number(number) => number,
            _ => return Err(de::Error::custom("expected the number of an asset")),
        };
        current(|it| it.asset(number).cloned()).map_err(de::Error::custom)
    }
}

/// For serde's `with`: the path of a file that is not loaded, which a scene file has relative to itself.
pub(crate) mod file_path {
    use super::{CURRENT, Deserialize, Deserializer, Path, PathBuf, Serialize, Serializer, de, ser};

    pub(crate) fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        match CURRENT.with_borrow(|links| Some(links.as_ref()?.name_file.as_ref()?(path))) {
            Some(name) => name.map_err(ser::Error::custom)?.serialize(to),
            None => path.serialize(to),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        let name = String::deserialize(from)?;
        let found = super::locator().map(|it| it.locate(&name));
        found
            .unwrap_or_else(|| if name.is_empty() { Err(super::needs_file("path")) } else { Ok(name.into()) })
            .map_err(de::Error::custom)
    }
}

struct Numbering;

struct EntityLink(Entity);

impl CustomEntitySerializer for Numbering {
    type SerializedID = EntityLink;

    fn to_serialized(&self, entity: Entity) -> EntityLink {
        EntityLink(entity)
    }

    fn from_serialized(&self, link: EntityLink) -> Entity {
        link.0
    }
}

impl Serialize for EntityLink {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        let number = current(|it| it.number_entity(self.0)).map_err(ser::Error::custom)?;
        to.serialize_newtype_variant(MARK, 1, ENTITY, &number)
    }
}

impl<'de> Deserialize<'de> for EntityLink {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let target = from.deserialize_any(Key(ENTITY))?;
        let find = |links: &mut Links| match target {
            Target::Marked(id) => links.entity(id),
            Target::Number(id) if links.place.is_some() => links.entity(Some(id.try_into().unwrap_or(i64::MAX))),
            Target::Number(id) => Err(format!("write the entity {id} as {{\"#\": {id}}}")),
            Target::Path(text) => Err(format!("expected an entity's id, not {text:?}")),
        };
        current(find).map(Self).map_err(de::Error::custom)
    }
}
