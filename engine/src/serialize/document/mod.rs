//! What a scene file holds, and its binary form: a header, and then the document as MessagePack.

mod format1;
mod lineage;
mod order;
mod text;

use std::collections::BTreeMap;

use bytes::Bytes;
pub(crate) use lineage::Lineage;
pub(crate) use order::{Item, ROWS, Ranks, Sequence};
use rmpv::Value;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::asset::MAX_FILE_BYTES;
use crate::reflect::{Raw, Reader, Result, Writer, next_value};

/// Of the format. Components have versions of their own.
pub(super) const VERSION: u32 = 2;
/// Like PNG's, it shows damage by a transfer as text.
const MAGIC: &[u8; 8] = b"\x89SCN\r\n\x1a\n";
/// The magic, the version, the payload's CRC-32 and its length.
const HEADER: usize = 24;
/// JSON readers keep whole numbers exact up to here.
pub(super) const MOST_ID: u64 = 1 << 53;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Document<V = Bytes> {
    /// The one that it was read from.
    #[serde(skip)]
    pub(crate) format: u32,
    pub(crate) lineage: Option<Lineage>,
    /// A subtree has no time, environment or resources.
    pub(crate) time: Option<f64>,
    pub(crate) environment: Option<Raw>,
    /// By their labels. One that was registered and absent has no value.
    #[serde(default)]
    pub(crate) resources: BTreeMap<String, Option<Raw>>,
    /// Where the asset root was, from the file's folder, if the file lies outside it.
    pub(crate) root: Option<String>,
    pub(crate) assets: Vec<Raw>,
    #[serde(default)]
    pub(crate) edits: Vec<Raw>,
    #[serde(default)]
    pub(crate) order: BTreeMap<String, Sequence>,
    /// They and their rows are in the order in which queries meet them.
    pub(crate) tables: Vec<Table<V>>,
}

/// The entities that have the same components.
#[derive(Serialize, Deserialize)]
pub(crate) struct Table<V = Bytes> {
    pub(crate) ids: Vec<u64>,
    /// In the order of their names.
    pub(crate) columns: Vec<Column<V>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Column<V = Bytes> {
    pub(crate) name: String,
    pub(crate) version: u32,
    /// Format 1 has it.
    #[serde(default, skip_serializing, rename = "typed")]
    _typed: IgnoredAny,
    /// A MessagePack value for each entity.
    pub(crate) values: V,
}

impl<V> Column<V> {
    pub(crate) fn new(name: &str, version: u32, values: V) -> Self {
        Self { name: name.to_owned(), version, _typed: IgnoredAny, values }
    }
}

impl Column {
    /// It never ends, but fails past the last.
    pub(crate) fn values(&self) -> impl Iterator<Item = Result<Value>> {
        let mut bytes = &*self.values;
        std::iter::repeat_with(move || next_value(&mut bytes))
    }
}

impl Table {
    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|it| it.name == name)
    }

    /// One for each row: nil where it lacks the column, or that is damaged.
    pub(crate) fn values(&self, name: &str) -> impl Iterator<Item = Value> {
        let values = self.column(name).into_iter().flat_map(|it| it.values().map_while(|it| it.ok()));
        values.chain(std::iter::repeat(Value::Nil)).take(self.ids.len())
    }

    /// A row's id, and its name if it has one.
    pub(super) fn describe(&self, row: usize) -> String {
        let name = self.values("Name").nth(row);
        let name = name.as_ref().and_then(Value::as_str).map_or(String::new(), |it| format!(" ({it:?})"));
        format!("{}{name}", self.ids.get(row).unwrap_or(&0))
    }
}

impl<V> Table<V> {
    pub(crate) fn map(self, keep: impl Fn(V) -> Bytes) -> Table {
        let column = |it: Column<V>| Column::new(&it.name, it.version, keep(it.values));
        Table { ids: self.ids, columns: self.columns.into_iter().map(column).collect() }
    }
}

impl Document {
    /// From either form.
    pub(crate) fn read(bytes: &Bytes) -> Result<Self> {
        let document = if bytes.first() == MAGIC.first() { Self::from_binary(bytes) } else { text::read(bytes) }?;
        let twice =
            |table: &Table| table.columns.array_windows().find(|[a, b]| a.name >= b.name).map(|it| it[0].name.clone());
        if let Some((table, name)) = document.tables.iter().find_map(|it| Some((it, twice(it)?))) {
            return Err(format!("entity {}: it has {name:?} twice", table.ids.first().unwrap_or(&0)));
        }
        match document.tables.iter().flat_map(|it| &it.ids).find(|&&id| id > MOST_ID) {
            Some(id) => Err(format!("the id {id} is past the limit of {MOST_ID}")),
            None if document.time.is_some_and(|it| !it.is_finite()) => Err("its time is not finite".into()),
            None if document.format == 1 => format1::upgrade(document),
            None => Ok(document),
        }
    }

    pub(crate) fn write(&self, as_text: bool) -> Result<Vec<u8>> {
        if self.time.is_some_and(|it| !it.is_finite()) {
            return Err("its time is not finite".into());
        } else if self.tables.iter().flat_map(|it| &it.ids).any(|&id| id > MOST_ID) {
            return Err(format!("its ids have passed the limit of {MOST_ID}"));
        }
        let bytes = if as_text { text::write(self).map(String::into_bytes) } else { self.to_binary() }?;
        match bytes.len() as u64 > MAX_FILE_BYTES {
            true => Err(format!("its {} bytes are past the limit of 4 GiB", bytes.len())),
            false => Ok(bytes),
        }
    }

    fn to_binary(&self) -> Result<Vec<u8>> {
        let columns =
            self.tables.iter().flat_map(|table| table.columns.iter().map(|it| it.values.len() + 9 * table.ids.len()));
        let mut writer = Writer::default();
        writer.bytes.reserve(columns.sum::<usize>() + 4096);
        writer.bytes.resize(HEADER, 0);
        writer.write(self)?;
        let mut bytes = writer.bytes;
        let (sum, length) = (crc32fast::hash(&bytes[HEADER..]), (bytes.len() - HEADER) as u64);
        bytes[..HEADER]
            .copy_from_slice(&[&MAGIC[..], &VERSION.to_le_bytes(), &sum.to_le_bytes(), &length.to_le_bytes()].concat());
        Ok(bytes)
    }

    /// Its columns share the file's memory.
    fn from_binary(bytes: &Bytes) -> Result<Self> {
        if !bytes.iter().zip(MAGIC).all(|(a, b)| a == b) {
            return Err("it is not a scene, or its line ends have been changed".into());
        }
        let (header, payload) = bytes.split_first_chunk::<HEADER>().ok_or("it is truncated")?;
        let [version, sum, length] = [8..12, 12..16, 16..24]
            .map(|range| header[range].iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)));
        check_version(version)?;
        if (payload.len() as u64) < length {
            return Err(format!("it is truncated: it has {} of {length} bytes", payload.len()));
        } else if payload.len() as u64 > length || u64::from(crc32fast::hash(payload)) != sum {
            return Err("it is damaged: its checksum is wrong".into());
        }
        let Document::<&[u8]> { lineage, time, environment, resources, root, assets, edits, order, tables, .. } =
            Reader::new(payload).read().map_err(|why| format!("it is damaged: {why}"))?;
        let tables = tables.into_iter().map(|it| it.map(|it| bytes.slice_ref(it))).collect();
        Ok(Self { format: version as u32, lineage, time, environment, resources, root, assets, edits, order, tables })
    }
}

pub(super) fn check_version(version: u64) -> Result<()> {
    match version {
        0 => Err("there is no format 0".into()),
        _ if version > VERSION.into() => {
            Err(format!("its format, {version}, is newer than this program's, {VERSION}. Use a later release"))
        }
        _ => Ok(()),
    }
}
