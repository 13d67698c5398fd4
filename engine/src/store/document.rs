//! What a scene file holds, and its binary form: a header, and then the document as MessagePack.

use bytes::Bytes;
use rmpv::Value;
use serde::{Deserialize, Serialize};

use super::{Result, append, text};

/// Of the format. Components have versions of their own.
pub(super) const VERSION: u32 = 1;
/// Like PNG's, it shows damage by a transfer as text.
const MAGIC: &[u8; 8] = b"\x89SCN\r\n\x1a\n";
/// The magic, the version, the payload's CRC-32 and its length.
const HEADER: usize = 24;
/// JSON readers keep whole numbers exact up to here.
const MOST_ID: u64 = 1 << 53;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Document<V = Bytes> {
    /// A subtree has neither.
    pub(crate) time: Option<f64>,
    pub(crate) environment: Option<Value>,
    pub(crate) assets: Vec<Value>,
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
    /// Whether its own type wrote it all, so that one value shows the shape of the rest.
    pub(crate) typed: bool,
    /// A MessagePack value for each entity.
    pub(crate) values: V,
}

impl<V> Document<V> {
    pub(super) fn map(self, keep: impl Fn(V) -> Bytes) -> Document {
        let column = |Column { name, version, typed, values }| Column { name, version, typed, values: keep(values) };
        let table = |Table { ids, columns }| Table { ids, columns: columns.into_iter().map(column).collect() };
        let Self { time, environment, assets, tables } = self;
        Document { time, environment, assets, tables: tables.into_iter().map(table).collect() }
    }
}

impl Document {
    /// From either form.
    pub(super) fn read(bytes: &Bytes) -> Result<Self> {
        let document = if bytes.first() == MAGIC.first() { Self::from_binary(bytes) } else { text::read(bytes) }?;
        let twice =
            |table: &Table| table.columns.array_windows().find(|[a, b]| a.name >= b.name).map(|it| it[0].name.clone());
        if let Some((table, name)) = document.tables.iter().find_map(|it| Some((it, twice(it)?))) {
            return Err(format!("entity {}: it has {name:?} twice", table.ids.first().unwrap_or(&0)));
        }
        match document.tables.iter().flat_map(|it| &it.ids).find(|&&id| id > MOST_ID) {
            Some(id) => Err(format!("the id {id} is past the limit of {MOST_ID}")),
            None if document.time.is_some_and(|it| !it.is_finite()) => Err("its time is not finite".into()),
            None => Ok(document),
        }
    }

    pub(crate) fn write(&self, as_text: bool) -> Result<Vec<u8>> {
        if as_text {
            return text::write(self).map(String::into_bytes);
        }
        let columns =
            self.tables.iter().flat_map(|table| table.columns.iter().map(|it| it.values.len() + 9 * table.ids.len()));
        let mut bytes = Vec::with_capacity(columns.sum::<usize>() + 4096);
        bytes.resize(HEADER, 0);
        append(&mut bytes, self)?;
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
        let mut reader = rmp_serde::Deserializer::from_read_ref(payload);
        reader.set_max_depth(super::DEEPEST / 2);
        let document = Document::<&[u8]>::deserialize(&mut reader).map_err(|why| format!("it is damaged: {why}"))?;
        Ok(document.map(|it| bytes.slice_ref(it)))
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
