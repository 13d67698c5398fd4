//! Brings a document of format 1 to format 2.
//!
//! There, a changed node of a model is an entity with a `ModelNode` and the components that differ, and the model's
//! entity lists its `RemovedNodes`. Both become overrides, which know their nodes by index until the model is placed.

use rmpv::Value;

use super::{Column, Document, Table};
use crate::reflect::{Result, label};
use crate::spawn::{OVERRIDE, escape};

pub(crate) fn upgrade(mut document: Document) -> Result<Document> {
    document.tables.sort_by_cached_key(|it| it.ids.iter().min().copied());
    let mut last_id = document.tables.iter().flat_map(|it| &it.ids).copied().max().unwrap_or(0);
    let mut overrides: Vec<(u64, Value)> = Vec::new();
    for table in &mut document.tables {
        for (row, removed) in table.values("RemovedNodes").enumerate().filter(|it| !it.1.is_nil()) {
            let indices = removed.as_array().ok_or_else(|| format!("entity {}: RemovedNodes", table.describe(row)))?;
            for index in indices {
                last_id += 1;
                overrides.push((last_id, stub(table.ids[row].into(), index, ("despawned", true.into()))));
            }
        }
        table.columns.retain(|it| it.name != "RemovedNodes");
    }
    for table in document.tables.extract_if(.., |it| it.column("ModelNode").is_some()) {
        let others = table.columns.iter().filter(|it| it.name != "ModelNode");
        let mut others: Vec<_> = others.map(|it| (escape(&label(&it.name, it.version)), it.values())).collect();
        for (&id, node) in table.ids.iter().zip(table.values("ModelNode")) {
            let next = |(path, values): &mut (String, _)| {
                Ok((path.as_str().into(), Iterator::next(values).unwrap_or(Ok(Value::Nil))?))
            };
            let set = Value::Map(others.iter_mut().map(next).collect::<Result<_>>()?);
            overrides.push((id, stub(node["of"].clone(), &node["index"], ("changes", map([("set", set)])))));
        }
    }
    if !overrides.is_empty() {
        let values: Vec<u8> = overrides.iter().flat_map(|it| crate::reflect::value_bytes(&it.1)).collect();
        let columns = vec![Column::new(OVERRIDE, 1, values.into())];
        document.tables.push(Table { ids: overrides.iter().map(|it| it.0).collect(), columns });
    }
    Ok(document)
}

fn stub(of: Value, index: &Value, more: (&str, Value)) -> Value {
    map([("of", of), ("node", map([("Index", index.clone())])), more])
}

fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.map(|it| (it.0.into(), it.1)).into())
}
