//! Handles and entities, which stand in data as `{"@": number}` and `{"#": id}`. A person may write the number alone,
//! and for what can be loaded from a file its path.

use std::cell::RefCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::PathBuf;

use legion::Entity;
use legion::serialize::{CustomEntitySerializer, set_entity_serializer};
use legion::world::Allocate;
use rustc_hash::FxHashMap;
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{Result, SceneData};
use crate::asset::locate;
use crate::{
    AnimationGraph, Assets, Encoding, Handle, HeightMap, ImpostorData, Material, Mesh, ModelData, Shader, SplatMap,
    Texture,
};

pub(super) const ASSET: &str = "@";
pub(super) const ENTITY: &str = "#";

/// What the numbers stand for.
#[derive(Default)]
pub struct Links {
    pub(crate) assets: Vec<Option<Asset>>,
    numbers: FxHashMap<u64, usize>,
    pub(crate) entities: Entities,
    /// While a file is read.
    pub(crate) place: Option<Place>,
}

pub(crate) enum Entities {
    /// Numbered as they come.
    Listed(Vec<Entity>),
    /// Those that are being saved, and any others that they name.
    Saving(Ids, Vec<Entity>),
    /// In the order of their ids.
    Loading(Vec<(u64, Entity)>),
}

/// What paths are relative to, and what loads them.
pub(crate) struct Place {
    pub(super) folder: PathBuf,
    pub(super) assets: Assets,
    /// The scenes that were read with the file.
    pub(super) includes: FxHashMap<PathBuf, Handle<SceneData>>,
}

/// The id of each entity that has one. legion numbers entities in blocks, so a lookup is seldom a cache miss.
#[derive(Default)]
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

impl Default for Entities {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

thread_local! {
    /// serde passes no context along.
    static CURRENT: RefCell<Option<Links>> = const { RefCell::new(None) };
}

pub(super) fn current<T>(work: impl FnOnce(&mut Links) -> Result<T>) -> Result<T> {
    CURRENT.with_borrow_mut(|links| work(links.as_mut().ok_or("a handle is saved and loaded only as part of a scene")?))
}

impl Links {
    /// The material that a number stands for.
    pub fn material(&self, number: usize) -> Option<&Handle<Material>> {
        if let Some(Asset::Material(it)) = self.assets.get(number)? { Some(it) } else { None }
    }

    /// Runs serde with these links.
    pub(crate) fn lend<R>(&mut self, run: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(Some(std::mem::take(self)));
        let result = set_entity_serializer(&Numbering, run);
        *self = CURRENT.replace(outer).expect("it was lent");
        result
    }

    pub(super) fn number_asset(&mut self, asset: Asset) -> u64 {
        *self.numbers.entry(asset.identity()).or_insert_with(|| {
            self.assets.push(Some(asset));
            self.assets.len() - 1
        }) as u64
    }

    /// None for one that is not saved.
    pub(super) fn number_entity(&mut self, entity: Entity) -> Option<u64> {
        match &mut self.entities {
            Entities::Listed(all) => {
                all.push(entity);
                Some(all.len() as u64 - 1)
            }
            Entities::Saving(ids, strays) => {
                let id = ids.get(entity);
                strays.extend(id.is_none().then_some(entity));
                id
            }
            Entities::Loading(_) => None,
        }
    }

    pub(super) fn asset(&self, number: u64) -> Result<&Asset> {
        self.assets
            .get(number as usize)
            .and_then(Option::as_ref)
            .ok_or_else(|| format!("there is no asset {number} that it could use"))
    }

    pub(super) fn entity(&self, id: u64) -> Result<Entity> {
        let found = match &self.entities {
            Entities::Listed(all) => all.get(id as usize).copied(),
            // Ids seldom have gaps.
            Entities::Loading(all) => {
                let guess =
                    all.first().and_then(|first| all.get(id.checked_sub(first.0)? as usize)).filter(|it| it.0 == id);
                guess.or_else(|| all.get(all.binary_search_by_key(&id, |it| it.0).ok()?)).map(|it| it.1)
            }
            Entities::Saving(..) => None,
        };
        found.ok_or_else(|| format!("it refers to the entity {id}, which the file does not have"))
    }
}

impl Place {
    pub(super) fn find(&self, path: &str) -> Result<PathBuf> {
        let path = path.replace('\\', "/");
        Ok(locate(&self.folder, &path)?.unwrap_or_else(|| self.folder.join(path)))
    }

    pub(super) fn scene(&self, path: PathBuf) -> Handle<SceneData> {
        self.includes.get(&path).cloned().unwrap_or_else(|| self.assets.scene(path))
    }
}

/// What a link holds, under its key or alone.
enum Target {
    Number(u64),
    Path(String),
    Nothing,
}

struct Key(&'static str);

impl<'de> Visitor<'de> for Key {
    type Value = Target;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0 == ASSET { "an asset's number or path" } else { "an entity's id" })
    }

    fn visit_u64<E>(self, number: u64) -> std::result::Result<Target, E> {
        Ok(Target::Number(number))
    }

    fn visit_str<E>(self, path: &str) -> std::result::Result<Target, E> {
        Ok(Target::Path(path.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> std::result::Result<Target, A::Error> {
        match map.next_entry::<&str, Option<u64>>()? {
            Some((key, number)) if key == self.0 => Ok(number.map_or(Target::Nothing, Target::Number)),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}

macro_rules! assets {
    ($($variant:ident($ty:ty) $(from |$place:ident, $path:ident| $load:expr)?;)*) => {
        #[derive(Clone)]
        pub(crate) enum Asset {
            $($variant($ty),)*
        }

        $(impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                let number = current(|it| Ok(it.number_asset(Asset::$variant(self.clone())))).map_err(ser::Error::custom)?;
                to.collect_map([(ASSET, number)])
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                let (target, kind) = (from.deserialize_any(Key(ASSET))?, stringify!($variant));
                let find = |links: &mut Links| match (target, &links.place) {
                    (Target::Number(number), _) => match links.asset(number)? {
                        Asset::$variant(it) => Ok(it.clone()),
                        _ => Err(format!("the asset {number} is no {kind}")),
                    },
                    $((Target::Path(path), Some($place)) => $place.find(&path).map(|$path| $load),)?
                    _ => Err(format!("expected the number of a {kind} among the assets")),
                };
                current(find).map_err(de::Error::custom)
            }
        })*
    };
}

assets! {
    Mesh(Handle<Mesh>);
    Material(Handle<Material>);
    Texture(Handle<Texture>) from |place, path| place.assets.texture(path, Encoding::Srgb);
    Shader(Handle<Shader>);
    Model(Handle<ModelData>) from |place, path| place.assets.model(path);
    Scene(Handle<SceneData>) from |place, path| place.scene(path);
    Graph(AnimationGraph);
    HeightMap(Handle<HeightMap>) from |place, path| place.assets.height_map(path);
    SplatMap(Handle<SplatMap>) from |place, path| place.assets.splat_map(path);
    Impostor(Handle<ImpostorData>);
}

impl Asset {
    fn identity(&self) -> u64 {
        match self {
            Self::Mesh(it) => it.id(),
            Self::Material(it) => it.id(),
            Self::Texture(it) => it.id(),
            Self::Shader(it) => it.id(),
            Self::Model(it) => it.id(),
            Self::Scene(it) => it.id(),
            Self::HeightMap(it) => it.id(),
            Self::SplatMap(it) => it.id(),
            Self::Impostor(it) => it.id(),
            Self::Graph(it) => !it.address(),
        }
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
        to.collect_map([(ENTITY, current(|it| Ok(it.number_entity(self.0))).map_err(ser::Error::custom)?)])
    }
}

impl<'de> Deserialize<'de> for EntityLink {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        match from.deserialize_any(Key(ENTITY))? {
            Target::Number(id) => current(|it| it.entity(id)).map(Self).map_err(de::Error::custom),
            // It was gone when the file was saved, and is so now.
            Target::Nothing => Ok(Self(Allocate::new().next().expect("legion never runs out of ids"))),
            Target::Path(text) => Err(de::Error::invalid_type(de::Unexpected::Str(&text), &Key(ENTITY))),
        }
    }
}
