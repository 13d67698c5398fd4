//! The text form: JSON, with a line for each asset and for each component.

use std::collections::BTreeMap;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmpv::Value;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::lineage::Lineage;
use super::order::{Item, ROWS, Sequence};
use super::{Column, Document, Table, VERSION, check_version};
use crate::reflect::{BYTES, MAP, Raw, Result, TEXT, as_mark, label, next_value, split_label, to_value};
use crate::spawn::OVERRIDE;

/// The levels to which a line may nest. serde_json reads 128, and a line lies a few deep itself.
const DEEPEST: usize = 120;

#[derive(Deserialize)]
struct Text {
    #[serde(rename = "scoria")]
    _version: u64,
    lineage: Option<Lineage>,
    time: Option<f64>,
    environment: Option<Raw>,
    #[serde(default)]
    resources: BTreeMap<String, Option<Raw>>,
    root: Option<String>,
    #[serde(default)]
    order: BTreeMap<String, Sequence>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Document> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err("it is UTF-16. Save it as UTF-8".into());
    }
    let parsed = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let mut top: Value =
        parsed.map_err(|why| format!("{}: {why}", if why.is_eof() { "it is truncated" } else { "it is not JSON" }))?;
    let format = match &top["scoria"] {
        Value::Nil => Err(format!("it is not a scene, which starts with \"scoria\": {VERSION}")),
        version => version
            .as_u64()
            .ok_or_else(|| format!("its format, {version}, must be written as a whole number, such as {VERSION}")),
    }?;
    check_version(format)?;
    if format > 1 {
        unmark(&mut top)?;
    }
    let [assets, edits, entities] = ["assets", "edits", "entities"].map(|name| take_list(&mut top, name));
    let known =
        ["scoria", "lineage", "time", "environment", "resources", "root", "assets", "edits", "entities", "order"];
    if let Some(stray) =
        top.as_map().into_iter().flatten().filter_map(|it| it.0.as_str()).find(|it| !known.contains(it))
    {
        return Err(crate::base::unknown("field", stray, known).to_string());
    }
    let Text { lineage, time, environment, resources, root, mut order, .. } = crate::reflect::read(&top)?;
    let tables =
        tables(&entities?, format, lineage.map_or(0, |it| it.last_id), &order.remove(ROWS).unwrap_or_default())?;
    let [assets, edits] = [assets?, edits?].map(|it| it.into_iter().map(Raw).collect());
    Ok(Document { format: format as u32, lineage, time, environment, resources, root, assets, edits, order, tables })
}

fn tables(entities: &[Value], format: u64, last_id: u64, order: &Sequence) -> Result<Vec<Table>> {
    let (mut last_id, mut rows) =
        (entities.iter().filter_map(|it| it["id"].as_u64()).fold(last_id, u64::max), Vec::new());
    for (index, entity) in entities.iter().enumerate() {
        let entries = entity.as_map().ok_or_else(|| format!("entry {index} of the entities is not an object"))?;
        last_id = last_id.saturating_add(entity["id"].is_nil().into());
        let id = if entity["id"].is_nil() { Some(last_id) } else { entity["id"].as_u64() };
        let id = id.ok_or_else(|| format!("the id {} is not a whole number", entity["id"]))?;
        rows.push((id, entries, !entity[OVERRIDE].is_nil()));
    }
    if format > 1 {
        let ranks = order.ranks();
        rows.sort_by_cached_key(|it| (it.2, ranks.of(Item::Entity(it.0)).unwrap_or((usize::MAX, 0))));
    }
    let (mut tables, mut places) = (Vec::<Table<Vec<u8>>>::new(), FxHashMap::<Vec<&str>, usize>::default());
    for (id, entries, _) in rows {
        let mut components: Vec<(&str, &Value)> =
            entries.iter().filter_map(|it| Some((it.0.as_str()?, &it.1))).filter(|it| it.0 != "id").collect();
        components.sort_by_key(|it| split_label(it.0));
        let place = *places.entry(components.iter().map(|it| it.0).collect()).or_insert_with(|| {
            let column = |(name, version): (&str, u32)| Column::new(name, version, Vec::new());
            let columns = components.iter().map(|it| column(split_label(it.0))).collect();
            tables.push(Table { ids: Vec::new(), columns });
            tables.len() - 1
        });
        tables[place].ids.push(id);
        for (column, (_, value)) in tables[place].columns.iter_mut().zip(components) {
            rmpv::encode::write_value(&mut column.values, value).map_err(|why| why.to_string())?;
        }
    }
    Ok(tables.into_iter().map(|it| it.map(Into::into)).collect())
}

fn take_list(top: &mut Value, name: &str) -> Result<Vec<Value>> {
    let Value::Map(entries) = top else { return Ok(Vec::new()) };
    let mut lists = entries.extract_if(.., |it| it.0.as_str() == Some(name));
    match (lists.next(), lists.next()) {
        (None, _) => Ok(Vec::new()),
        (Some((_, Value::Array(items))), None) => Ok(items),
        _ => Err(format!("{name:?} must be one list")),
    }
}

fn not_finite(text: &str) -> Option<f64> {
    matches!(text, "inf" | "-inf" | "NaN").then(|| text.parse().ok())?
}

/// Takes back what [`json`] made of the values that JSON lacks.
fn unmark(value: &mut Value) -> Result<()> {
    match as_mark(value) {
        Some((TEXT, text)) => *value = text.clone(),
        Some((BYTES, text)) => {
            let bytes = STANDARD.decode(text.as_str().ok_or("base64 must be a string")?);
            *value = Value::Binary(bytes.map_err(|why| format!("it is not base64: {why}"))?);
        }
        Some((MAP, _)) => {
            let malformed = || format!("{MAP} must be a list of pairs");
            let Value::Map(entries) = value else { return Err(malformed()) };
            let Some((_, Value::Array(pairs))) = entries.pop() else { return Err(malformed()) };
            for mut pair in pairs {
                unmark(&mut pair)?;
                let pair = Vec::<Value>::try_from(pair).ok().and_then(|it| <[Value; 2]>::try_from(it).ok());
                entries.push(pair.ok_or_else(malformed)?.into());
            }
        }
        _ => match value {
            Value::Array(items) => items.iter_mut().try_for_each(unmark)?,
            Value::Map(entries) => entries.iter_mut().try_for_each(|it| unmark(&mut it.1))?,
            Value::String(text) if let Some(number) = text.as_str().and_then(not_finite) => *value = number.into(),
            _ => {}
        },
    }
    Ok(())
}

pub(crate) fn write(document: &Document) -> Result<String> {
    let mut parts = vec![format!("  \"scoria\": {VERSION}")];
    let singles = [
        ("lineage", document.lineage.map(|it| String::from(it).into())),
        ("time", document.time.map(Value::F64)),
        ("environment", document.environment.clone().map(|it| it.0)),
        ("root", document.root.as_deref().map(Value::from)),
    ];
    for (name, value) in singles {
        parts.extend(value.map(|it| line(&format!("  \"{name}\": "), &it)).transpose()?);
    }
    let mut order = document.order.clone();
    if !document.own_ids().is_sorted() {
        order.insert(ROWS.into(), document.own_ids().map(Item::Entity).collect());
    }
    let list = |all: &[Raw]| all.iter().map(|it| line("    ", &it.0)).collect::<Result<Vec<String>>>();
    let object = |map: Value| {
        let entry = |(key, value): &(Value, Value)| {
            line(&format!("    {}: ", quoted(key.as_str().unwrap_or_default())), value)
                .map_err(|why| format!("{key}: {why}"))
        };
        map.as_map().into_iter().flatten().map(entry).collect::<Result<Vec<String>>>()
    };
    let groups = [
        ("resources", ['{', '}'], object(to_value(&document.resources)?)?),
        ("assets", ['[', ']'], list(&document.assets)?),
        ("edits", ['[', ']'], list(&document.edits)?),
        ("entities", ['[', ']'], entities(document)?),
        ("order", ['{', '}'], object(to_value(&order)?)?),
    ];
    for (name, [open, close], lines) in groups.into_iter().filter(|it| !it.2.is_empty()) {
        parts.push(format!("  \"{name}\": {open}\n{}\n  {close}", lines.join(",\n")));
    }
    Ok(format!("{{\n{}\n}}\n", parts.join(",\n")))
}

/// In the order of their ids.
fn entities(document: &Document) -> Result<Vec<String>> {
    let mut entities = Vec::new();
    for table in &document.tables {
        let start = |it: &Column| format!(",\n      {}: ", quoted(&label(&it.name, it.version)));
        let mut columns: Vec<(String, &[u8])> = table.columns.iter().map(|it| (start(it), &*it.values)).collect();
        for (row, &id) in table.ids.iter().enumerate() {
            let mut text = format!("    {{\n      \"id\": {id}");
            for ((start, values), column) in columns.iter_mut().zip(&table.columns) {
                text += start;
                json(&mut text, &next_value(values)?, 0)
                    .map_err(|why| format!("entity {}: {}: {why}", table.describe(row), column.name))?;
            }
            entities.push((id, text + "\n    }"));
        }
    }
    entities.sort_unstable();
    Ok(entities.into_iter().map(|it| it.1).collect())
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn line(start: &str, value: &Value) -> Result<String> {
    let mut text = start.to_owned();
    json(&mut text, value, 0).map(|()| text)
}

/// What JSON lacks becomes a mark or a string.
fn json(text: &mut String, value: &Value, depth: usize) -> Result<()> {
    if depth > DEEPEST {
        return Err(format!("it nests past the limit of {DEEPEST} levels that text has. Save it as a .scene"));
    }
    let separator = |index: usize| if index == 0 { "" } else { ", " };
    match value {
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                *text += separator(index);
                json(text, item, depth + 1)?;
            }
            text.push(']');
        }
        Value::Map(entries) if entries.iter().all(|it| it.0.is_str()) => {
            text.push('{');
            for (index, (key, value)) in entries.iter().enumerate() {
                _ = write!(text, "{}{}: ", separator(index), quoted(key.as_str().unwrap_or_default()));
                json(text, value, depth + 1)?;
            }
            text.push('}');
        }
        Value::Map(entries) => {
            let pairs = entries.iter().cloned().map(|it| Value::Array(vec![it.0, it.1])).collect();
            json(text, &Value::Map(vec![(MAP.into(), pairs)]), depth)?;
        }
        Value::Binary(bytes) => _ = write!(text, "{{\"{BYTES}\": \"{}\"}}", STANDARD.encode(bytes)),
        Value::String(_) if value.as_str().and_then(not_finite).is_some() => {
            _ = write!(text, "{{\"{TEXT}\": {value}}}")
        }
        _ if value.as_f64().is_some_and(|it| !it.is_finite()) => _ = write!(text, "\"{value}\""),
        _ => {
            let digits = serde_json::to_string(value).map_err(|why| why.to_string())?;
            // It is read as an `f64` first, and the second rounding could go the other way.
            match *value {
                Value::F32(it) if digits.parse::<f64>().is_ok_and(|read| read as f32 != it) => {
                    json(text, &Value::F64(it.into()), depth)?;
                }
                _ => *text += &digits,
            }
        }
    }
    Ok(())
}
