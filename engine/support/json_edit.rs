//! Edits to JSON text that leave every other byte alone.
//!
//! Each edit splices the text at positions from the parser, and `remove` undoes `insert` exactly.
//! A syntax tree that reformats around an edit could not promise that.

use super::json::{TOLERATED, malformed};
use super::text::{BOM, line_start, newline, without_bom};
use anyhow::{Context, Result};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, parse_to_ast};
use serde::Serialize;
use serde_json::Value;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// Replaces the value at `path`.
pub fn replace(text: &str, path: &[Step], value: &Value) -> Result<String> {
    let Outline { span, .. } = outline(text, path)?;
    let rendered = if text.trim_end().contains('\n') {
        render(text, value, indent_at(text, span.start))
    } else {
        value.to_string()
    };
    Ok([&text[..span.start], &rendered, &text[span.end..]].concat())
}

/// Gives the object at `path` the member `key`, in place if it has one.
pub fn set(text: &str, path: &[Step], key: &str, value: &Value) -> Result<String> {
    replace(text, &[path, &[Step::Key(key)]].concat(), value).or_else(|_| insert(text, path, Some(key), value))
}

/// Turns the `old` value at `path` into `new`, replacing as little as it can.
pub fn update(text: String, path: &[Step], old: &Value, new: &Value) -> Result<String> {
    let child = |text: String, step, key, old: Option<&Value>, new| match old {
        Some(old) => update(text, &[path, &[step]].concat(), old, new),
        None => insert(&text, path, key, new),
    };
    match (old, new) {
        _ if old == new => Ok(text),
        (Value::Object(old), Value::Object(new)) if old.keys().all(|key| new.contains_key(key)) => {
            new.iter().try_fold(text, |text, (key, new)| child(text, Step::Key(key), Some(key), old.get(key), new))
        }
        (Value::Array(old), Value::Array(new)) if old.len() <= new.len() => new
            .iter()
            .enumerate()
            .try_fold(text, |text, (index, new)| child(text, Step::Index(index), None, old.get(index), new)),
        _ => replace(&text, path, new),
    }
}

/// The value at `path` as it is written; at the top, with what surrounds it.
pub fn source<'a>(text: &'a str, path: &[Step]) -> Option<&'a str> {
    let span = outline(text, path).ok()?.span;
    Some(if path.is_empty() { text } else { &text[span] })
}

pub fn has_comment(text: &str, path: &[Step]) -> bool {
    let without = jsonc_parser::ParseOptions { allow_comments: false, ..TOLERATED };
    source(text, path)
        .is_some_and(|source| parse_to_ast(without_bom(source), &CollectOptions::default(), &without).is_err())
}

/// Whether the container at `path` is exactly `{}` or `[]`, which `insert` spreads over lines.
pub fn is_tight(text: &str, path: &[Step]) -> bool {
    outline(text, path).is_ok_and(|outline| outline.span.len() == 2)
}

/// Whether the container at `path` holds nothing, not even a comment.
pub fn is_blank(text: &str, path: &[Step]) -> bool {
    outline(text, path).is_ok_and(|Outline { span, .. }| text[span.start + 1..span.end - 1].trim().is_empty())
}

/// Appends to the container at `path`: a member if there is a `key`, else an element.
pub fn insert(text: &str, path: &[Step], key: Option<&str>, value: &Value) -> Result<String> {
    let Outline { span, children } = outline(text, path)?;
    let (line_end, outer) = (newline(text), indent_at(text, span.start));
    let name = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
    let Some(last) = children.last() else {
        let indent = format!("{outer}{}", indent_unit(text));
        let closing = if span.len() == 2 { format!("{line_end}{outer}") } else { String::new() };
        let (head, tail) = text.split_at(span.start + 1);
        return Ok(format!("{head}{line_end}{indent}{name}{}{closing}{tail}", render(text, value, &indent)));
    };
    let comma = comma_after(text, last.end);
    let end = comma.map_or(last.end, |comma| comma + 1);
    let (at, child) = if text[span.start..last.start].contains('\n') {
        let indent = indent_at(text, last.start);
        (end_of_line_comment(text, end), format!("{line_end}{indent}{name}{}", render(text, value, indent)))
    } else {
        (end, format!(" {name}{value}"))
    };
    let (before, after) = if comma.is_some() { ("", ",") } else { (",", "") };
    Ok([&text[..end], before, &text[end..at], &child, after, &text[at..]].concat())
}

/// Removes the child at `path`. With `tighten`, a container left blank becomes `{}` or `[]` again.
pub fn remove(text: &str, path: &[Step], tighten: bool) -> Result<String> {
    let (_, parent) = path.split_last().context("the whole document cannot be removed")?;
    let value = outline(text, path)?.span;
    let Outline { span, children } = outline(text, parent)?;
    let index = children.iter().position(|child| child.end == value.end).context("the entry is not in its parent")?;
    let child = &children[index];
    // The line break before the child may be what ends a comment.
    let previous_end = index.checked_sub(1).map(|previous| children[previous].end);
    let gap_start = previous_end.map_or(span.start + 1, |end| comma_after(text, end).map_or(end, |comma| comma + 1));
    let ends_comment = skip_trivia(&text[gap_start..child.start]).1
        && !text[child.end..].trim_start_matches([',', ' ', '\t']).starts_with(['\r', '\n']);
    let leading = text[..child.start].trim_end_matches([' ', '\t']);
    let start = match leading.strip_suffix('\n') {
        Some(_) if ends_comment => child.start,
        Some(line) => line.strip_suffix('\r').filter(|_| newline(text) == "\r\n").unwrap_or(line).len(),
        None => leading.len(),
    };
    let comma = comma_after(text, child.end).or_else(|| comma_after(text, children[index.checked_sub(1)?].end));
    let mut cuts: Vec<Range<usize>> = comma.map(|comma| comma..comma + 1).into_iter().collect();
    cuts.push(start..child.end);
    if tighten
        && [&text[span.start + 1..child.start], &text[child.end..span.end - 1]].iter().all(|gap| gap.trim().is_empty())
    {
        return Ok([&text[..span.start + 1], &text[span.end - 1..]].concat());
    }
    cuts.sort_by_key(|cut| cut.start);
    let (mut edited, mut kept_from) = (String::new(), 0);
    for cut in cuts {
        edited.push_str(&text[kept_from..cut.start]);
        kept_from = cut.end;
    }
    Ok(edited + &text[kept_from..])
}

struct Outline {
    span: Range<usize>,
    /// A member's range starts at its name.
    children: Vec<Range<usize>>,
}

fn outline(text: &str, path: &[Step]) -> Result<Outline> {
    let offset = if text.starts_with(BOM) { BOM.len() } else { 0 };
    let document = parse_to_ast(&text[offset..], &CollectOptions::default(), &TOLERATED).map_err(malformed)?;
    let node = path.iter().fold(document.value.as_ref(), |node, step| match (node?, step) {
        // Of members with one name, readers take the last.
        (Node::Object(object), Step::Key(key)) => {
            object.properties.iter().rfind(|member| member.name.as_str() == *key).map(|member| &member.value)
        }
        (Node::Array(array), Step::Index(index)) => array.elements.get(*index),
        _ => None,
    });
    let node = node.context("the entry to edit is missing")?;
    let shift = |range: jsonc_parser::common::Range| range.start + offset..range.end + offset;
    let children = match node {
        Node::Object(object) => object.properties.iter().map(|member| shift(member.range())).collect(),
        Node::Array(array) => array.elements.iter().map(|element| shift(element.range())).collect(),
        _ => vec![],
    };
    Ok(Outline { span: shift(node.range()), children })
}

/// The position of the comma that follows a value, past any comments.
fn comma_after(text: &str, value_end: usize) -> Option<usize> {
    let (rest, _) = skip_trivia(&text[value_end..]);
    rest.starts_with(',').then(|| text.len() - rest.len())
}

/// What follows the leading blanks and comments, and whether the last of those comments runs to its line's end.
fn skip_trivia(text: &str) -> (&str, bool) {
    let (mut rest, mut ends_in_line_comment) = (text.trim_start(), false);
    while let Some((_, closing)) = [("//", "\n"), ("/*", "*/")].into_iter().find(|pair| rest.starts_with(pair.0)) {
        (rest, ends_in_line_comment) =
            (rest[2..].split_once(closing).unwrap_or_default().1.trim_start(), closing == "\n");
    }
    (rest, ends_in_line_comment)
}

/// Past a `//` comment on the same line, so that the comment stays with the value it describes.
fn end_of_line_comment(text: &str, from: usize) -> usize {
    let line = text[from..].lines().next().unwrap_or_default();
    if line.trim_start().starts_with("//") { from + line.len() } else { from }
}

fn indent_at(text: &str, position: usize) -> &str {
    let line = &text[line_start(text, position)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn indent_unit(text: &str) -> &str {
    text.lines().map(|line| indent_at(line, 0)).find(|indent| !indent.is_empty()).unwrap_or("  ")
}

fn render(text: &str, value: &Value, indent: &str) -> String {
    let mut bytes = vec![];
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent_unit(text).as_bytes());
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter)).expect("a Value serialises");
    String::from_utf8_lossy(&bytes).replace('\n', &format!("{}{indent}", newline(text)))
}
