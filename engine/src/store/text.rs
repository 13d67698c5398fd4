//! The text form: JSON, with a line for each asset and for each component.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmpv::Value;
use serde::Deserialize;

use super::document::{VERSION, check_version};
use super::{Column, Document, Result, Table, next_value};

#[derive(Deserialize)]
struct Text {
    #[serde(rename = "scoria")]
    _version: u64,
    time: Option<f64>,
    environment: Option<Value>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Document> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err("it is UTF-16. Save it as UTF-8".into());
    }
    let parsed = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let mut top: Value =
        parsed.map_err(|why| format!("{}: {why}", if why.is_eof() { "it is truncated" } else { "it is not JSON" }))?;
    check_version(match &top["scoria"] {
        Value::Nil => Err("it is not a scene, which starts with \"scoria\": 1".into()),
        version => version
            .as_u64()
            .ok_or_else(|| format!("its format, {version}, must be written as a whole number, such as 1")),
    }?)?;
    let [assets, entities] = ["assets", "entities"].map(|name| take_list(&mut top, name));
    let known = ["scoria", "time", "environment", "assets", "entities"];
    if let Some(stray) =
        top.as_map().into_iter().flatten().filter_map(|it| it.0.as_str()).find(|it| !known.contains(it))
    {
        return Err(crate::names::unknown("field", stray, known).to_string());
    }
    let Text { time, environment, .. } = super::read(&top)?;

    let (entities, mut tables) = (entities?, BTreeMap::<Vec<&str>, Table<Vec<u8>>>::new());
    let mut last_id = entities.iter().filter_map(|it| it["id"].as_u64()).max().unwrap_or(0);
    for (index, entity) in entities.iter().enumerate() {
        let entries = entity.as_map().ok_or_else(|| format!("entry {index} of the entities is not an object"))?;
        last_id = last_id.saturating_add(entity["id"].is_nil().into());
        let id = if entity["id"].is_nil() { Some(last_id) } else { entity["id"].as_u64() };
        let id = id.ok_or_else(|| format!("the id {} is not a whole number", entity["id"]))?;
        let mut components: Vec<(&str, &Value)> =
            entries.iter().filter_map(|it| Some((it.0.as_str()?, &it.1))).filter(|it| it.0 != "id").collect();
        components.sort_by_key(|it| split(it.0));
        let column = |(key, _): &(&str, &Value)| Column {
            name: split(key).0.into(),
            version: split(key).1,
            typed: false,
            values: Vec::new(),
        };
        let table = tables.entry(components.iter().map(|it| it.0).collect());
        let table =
            table.or_insert_with(|| Table { ids: Vec::new(), columns: components.iter().map(column).collect() });
        table.ids.push(id);
        for (column, (_, value)) in table.columns.iter_mut().zip(components) {
            rmpv::encode::write_value(&mut column.values, value).map_err(|why| why.to_string())?;
        }
    }
    Ok(Document { time, environment, assets: assets?, tables: tables.into_values().collect() }.map(Into::into))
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

/// A component's name and version, which follows an `@` from 2 on.
fn split(key: &str) -> (&str, u32) {
    key.rsplit_once('@').and_then(|(name, version)| Some((name, version.parse().ok()?))).unwrap_or((key, 1))
}

pub(super) fn write(document: &Document) -> Result<String> {
    let mut parts = vec![format!("  \"scoria\": {VERSION}")];
    for (name, value) in [("time", document.time.map(Value::F64)), ("environment", document.environment.clone())] {
        parts.extend(value.map(|it| line(&format!("  \"{name}\": "), &it)).transpose()?);
    }
    let mut entities = Vec::new();
    for table in &document.tables {
        let mut columns: Vec<(String, &[u8])> = Vec::new();
        for it in &table.columns {
            let key = if it.version == 1 { it.name.clone() } else { format!("{}@{}", it.name, it.version) };
            columns.push((line("      ", &key.into())? + ": ", &it.values));
        }
        for &id in &table.ids {
            let mut text = format!("    {{\n      \"id\": {id}");
            for (start, values) in &mut columns {
                text = text
                    + ",\n"
                    + &line(start, &next_value(values)?)
                        .map_err(|why| format!("entity {id}: {}{why}", start.trim_start()))?;
            }
            entities.push((id, text + "\n    }"));
        }
    }
    entities.sort_unstable();
    let assets: Vec<String> = document.assets.iter().map(|it| line("    ", it)).collect::<Result<_>>()?;
    for (name, items) in [("assets", assets), ("entities", entities.into_iter().map(|it| it.1).collect())] {
        parts.extend((!items.is_empty()).then(|| format!("  \"{name}\": [\n{}\n  ]", items.join(",\n"))));
    }
    Ok(format!("{{\n{}\n}}\n", parts.join(",\n")))
}

/// What JSON lacks becomes text, which the reader takes back where the type asks for it.
fn line(start: &str, value: &Value) -> Result<String> {
    let json = |value: &Value| serde_json::to_string(value).map_err(|why| why.to_string());
    let entry = |(key, value): &(Value, Value)| match key {
        Value::String(_) => line(&(json(key)? + ": "), value),
        Value::Integer(_) => line(&format!("\"{key}\": "), value),
        _ => Err(format!("the key {key} is neither text nor a whole number, which JSON needs")),
    };
    Ok(match value {
        Value::Array(items) => {
            format!("{start}[{}]", items.iter().map(|it| line("", it)).collect::<Result<Vec<String>>>()?.join(", "))
        }
        Value::Map(entries) => {
            format!("{start}{{{}}}", entries.iter().map(entry).collect::<Result<Vec<String>>>()?.join(", "))
        }
        Value::Binary(bytes) => format!("{start}{{\"base64\": \"{}\"}}", STANDARD.encode(bytes)),
        _ if value.as_f64().is_some_and(|it| !it.is_finite()) => format!("{start}\"{value}\""),
        _ => format!("{start}{}", json(value)?),
    })
}

/// Those of a value that [`line`] made of bytes.
pub(super) fn bytes(value: &Value) -> Option<Result<Vec<u8>>> {
    Some(STANDARD.decode(value["base64"].as_str()?).map_err(|why| format!("it is not base64: {why}")))
}
