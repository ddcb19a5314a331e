//! Edits to TOML text, with values given as JSON.

use crate::support::json_edit::Step;
use crate::support::text::{self, BOM};
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use std::ops::Range;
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

/// Cuts the entry's own text out, so that comments and line ends around it stay as they are.
pub fn remove(text: &str, path: &[Step]) -> Result<String> {
    let body = text::without_bom(text);
    let document = toml_edit::Document::parse(body)?;
    let (last, parent) = path.split_last().context("the whole document cannot be removed")?;
    let table = parent.iter().try_fold(document.as_item(), child).context("the entry to edit is missing")?;
    let item = child(table, last).context("the entry to edit is missing")?;
    let mut cuts = vec![];
    sections(item, body, &mut cuts);
    if let Some(value) = item.as_value().and_then(toml_edit::Value::span) {
        let key = if let Step::Key(key) = last {
            table.as_table_like().and_then(|table| table.key(key)?.span())
        } else {
            None
        };
        let entry = key.map_or(value.start, |key| key.start)..value.end;
        cuts.push(if table.is_value() { with_comma(body, entry) } else { lines(body, entry) });
    }
    cuts.sort_by_key(|cut| std::cmp::Reverse(cut.start));
    let mut edited = body.to_owned();
    for cut in cuts {
        edited.replace_range(cut, "");
    }
    if !body.ends_with('\n') {
        edited.truncate(without_line_end(&edited).len());
    }
    Ok(format!("{}{edited}", &text[..text.len() - body.len()]))
}

fn child<'a>(item: &'a Item, step: &Step) -> Option<&'a Item> {
    match *step {
        Step::Key(key) => item.get(key),
        Step::Index(index) => item.get(index),
    }
}

/// The lines of every `[section]` in `item`, each with the blank line above it.
fn sections(item: &Item, text: &str, cuts: &mut Vec<Range<usize>>) {
    for table in item.as_table().into_iter().chain(item.as_array_of_tables().into_iter().flatten()) {
        let last_value = table.get_values().iter().filter_map(|(_, value)| value.span()).map(|span| span.end).max();
        if let Some(header) = table.span().filter(|_| !table.is_implicit() || last_value.is_some()) {
            let cut = lines(text, header.start..last_value.unwrap_or(header.end));
            let above = without_line_end(&text[..cut.start]);
            let start = if above.ends_with('\n') { above.len() } else { cut.start };
            cuts.push(start..cut.end);
        }
        table
            .iter()
            .filter(|(_, inner)| !inner.as_table().is_some_and(Table::is_dotted))
            .for_each(|(_, inner)| sections(inner, text, cuts));
    }
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}

/// The whole lines that `span` touches.
fn lines(text: &str, span: Range<usize>) -> Range<usize> {
    text::line_start(text, span.start)..text[span.end..].find('\n').map_or(text.len(), |end| span.end + end + 1)
}

/// An element of an array or inline table with one of its commas, or its whole line if it has that to itself.
fn with_comma(text: &str, span: Range<usize>) -> Range<usize> {
    let line = lines(text, span.clone());
    let before = text[line.start..span.start].trim_end();
    let after = text[span.end..line.end].trim_start();
    if before.is_empty() && matches!(after.trim_end(), "" | ",") {
        return line;
    }
    match (before.strip_suffix(','), after.strip_prefix(',')) {
        (Some(kept), _) => line.start + kept.len()..span.end,
        (None, Some(rest)) => span.start..line.end - rest.trim_start_matches(' ').len(),
        (None, None) => span,
    }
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
