//! One row of the ledger, however people and older tools wrote it.

use super::{Status, Task};
use crate::project::stored_path;
use crate::support::{disk, json};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(from = "json::Object<Row>")]
pub struct FromRow(pub Task);

/// The members of a row that we read, of whatever type they were written in.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    id: Value,
    title: Value,
    status: Value,
    dependencies: Value,
    context_file: Value,
    trace_to: Value,
    #[serde(deserialize_with = "present")]
    change_id: Option<Value>,
    change_ref: Value,
    complexity: Value,
    started_at: Value,
    started_from: Value,
}

/// Tells a null from a missing member.
fn present<'de, Source: serde::Deserializer<'de>>(source: Source) -> Result<Option<Value>, Source::Error> {
    Value::deserialize(source).map(Some)
}

/// Ids are strings, but numbers occur.
pub fn id_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn one_or_many(value: &Value) -> Vec<String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(id_text).collect()
}

impl From<json::Object<Row>> for FromRow {
    fn from(json::Object(row): json::Object<Row>) -> FromRow {
        let from_older_reference = || {
            let path = stored_path(row.change_ref.as_str()?)?;
            Some(path.strip_prefix(".ultra/changes/active/")?.strip_suffix("/intent.md")?.to_owned())
        };
        FromRow(Task {
            id: id_text(&row.id).unwrap_or_default(),
            title: json::text(&row.title).into(),
            status: Status::parse(json::text(&row.status)),
            dependencies: one_or_many(&row.dependencies),
            context_file: row.context_file.as_str().and_then(stored_path).filter(|path| disk::is_plain_relative(path)),
            trace_to: one_or_many(&row.trace_to),
            change_id: row.change_id.as_ref().map_or_else(from_older_reference, id_text),
            complexity: id_text(&row.complexity).and_then(|number| number.parse().ok()),
            started_at: row.started_at.as_str().map(Into::into),
            started_from: row.started_from.as_str().map(Into::into),
            row: 0,
        })
    }
}
