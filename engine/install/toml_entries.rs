//! Edits to TOML text, with values given as JSON.

use crate::support::json_edit::Step;
use crate::support::text::{self, BOM};
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

pub fn insert(text: &str, path: &[Step], key: Option<&str>, value: &Value) -> Result<String> {
    edit(text, path, |parent| {
        let value = convert(value)?;
        match (parent, key) {
            (Item::Table(table), Some(key)) => drop(table.insert(key, as_sections(value))),
            (Item::Value(toml_edit::Value::InlineTable(table)), Some(key)) => drop(table.insert(key, value)),
            (Item::ArrayOfTables(tables), None) => tables.push(as_table(value)?),
            (Item::Value(toml_edit::Value::Array(array)), None) => array.push(value),
            _ => bail!("the entry's parent is not a table or array; correct it"),
        }
        Ok(())
    })
}

pub fn replace(text: &str, path: &[Step], value: &Value) -> Result<String> {
    let (last, parent) = path.split_last().context("the whole document cannot be replaced")?;
    edit(text, parent, |parent| {
        let value = convert(value)?;
        match (parent, *last) {
            (Item::ArrayOfTables(tables), Step::Index(index)) => {
                let table = tables.get_mut(index).context("the entry to edit is missing")?;
                table.clear();
                table.extend(as_table(value)?);
            }
            (Item::Value(toml_edit::Value::Array(array)), Step::Index(index)) => drop(array.replace(index, value)),
            (parent, Step::Key(key)) => {
                parent[key] = if parent[key].is_value() { Item::Value(value) } else { as_sections(value) }
            }
            _ => bail!("the entry to edit is missing"),
        }
        Ok(())
    })
}

pub fn remove(text: &str, path: &[Step]) -> Result<String> {
    let (last, parent) = path.split_last().context("the whole document cannot be removed")?;
    // The library counts the comments above an entry as part of it, but they may be the user's.
    let mut comments = String::new();
    let edited = edit(text, parent, |parent| {
        let removed = match (parent, *last) {
            (Item::ArrayOfTables(tables), Step::Index(index)) => Some(Item::Table(tables.remove(index))),
            (Item::Value(toml_edit::Value::Array(array)), Step::Index(index)) => Some(Item::Value(array.remove(index))),
            (parent, Step::Key(key)) => parent.as_table_like_mut().and_then(|table| table.remove(key)),
            _ => None,
        };
        let prefix = removed.as_ref().and_then(Item::as_table).and_then(|table| table.decor().prefix()?.as_str());
        comments = prefix.filter(|prefix| prefix.contains('#')).unwrap_or_default().into();
        Ok(())
    })?;
    let cut = edited.bytes().zip(text.bytes()).take_while(|(after, before)| after == before).count();
    let line_start = edited[..edited.floor_char_boundary(cut)].rfind('\n').map_or(0, |end| end + 1);
    Ok([&edited[..line_start], &comments.replace('\n', text::newline(text)), &edited[line_start..]].concat())
}

fn edit(text: &str, path: &[Step], change: impl FnOnce(&mut Item) -> Result<()>) -> Result<String> {
    let body = text::without_bom(text);
    // The library writes neither a BOM nor CRLF, and always ends with a newline.
    let render = |document: &DocumentMut| {
        let mut rendered = document.to_string().replace("\r\n", "\n");
        if !body.is_empty() && !body.ends_with('\n') && rendered.ends_with('\n') {
            rendered.pop();
        }
        format!("{}{}", if text.starts_with(BOM) { BOM } else { "" }, rendered.replace('\n', text::newline(text)))
    };
    let mut document: DocumentMut = body.replace("\r\n", "\n").parse()?;
    ensure!(
        render(&document) == text,
        "an edit would change its layout; give it one kind of line end and keep dotted keys of one table together"
    );
    let item = path.iter().try_fold(document.as_item_mut(), |item, step| match *step {
        Step::Key(key) => item.get_mut(key),
        Step::Index(index) => item.get_mut(index),
    });
    change(item.context("the entry to edit is missing")?)?;
    Ok(render(&document))
}

fn convert(value: &Value) -> Result<toml_edit::Value> {
    value.serialize(toml_edit::ser::ValueSerializer::new()).context("the adapter's value cannot be written as TOML")
}

fn as_table(value: toml_edit::Value) -> Result<Table> {
    Item::Value(value).into_table().ok().context("the adapter's value is not a table")
}

/// Tables become `[sections]` and lists of them `[[sections]]`, so that the user can add to them.
fn as_sections(value: toml_edit::Value) -> Item {
    match Item::Value(value).into_table() {
        Ok(inline) => {
            let mut table: Table = inline
                .into_iter()
                .filter_map(|(key, item)| Some((key, as_sections(item.into_value().ok()?))))
                .collect();
            table.set_implicit(!table.is_empty());
            Item::Table(table)
        }
        Err(other) => other.into_array_of_tables().map_or_else(|item| item, Item::ArrayOfTables),
    }
}
