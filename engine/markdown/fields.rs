//! Fields such as `**Status**: accepted`, with or without emphasis.

use crate::support::text;
use pulldown_cmark::{Event, Parser, Tag};
use std::ops::Range;

const LABEL_LIMIT: usize = 48;

pub struct Field<'a> {
    label: &'a str,
    /// It ends at the next field of its line, or at a `|`.
    pub value: Range<usize>,
    /// The value with any remark, up to the next ` | **Label**:` or the line's end.
    pub whole_value: Range<usize>,
    /// Whether it is bold or in a quote, as headers are.
    pub is_marked: bool,
    /// Whether its line only continues a paragraph of prose.
    pub is_in_prose: bool,
}

/// The fields called `name`, those in prose last. Code, comments and the middle of a sentence hold none.
pub fn fields<'a>(source: &'a str, name: &str) -> Vec<Field<'a>> {
    let opaque = opaque_ranges(source);
    let mut found = vec![];
    let mut start = 0;
    let mut is_in_prose = false;
    let mut was_in_paragraph = false;
    for whole_line in source.split_inclusive('\n') {
        let line = whole_line.trim_end();
        let content = without_marks(line);
        let content_start = start + line.len() - content.len();
        start += whole_line.len();
        if content.is_empty() || content.starts_with('#') || opaque.iter().any(|range| range.contains(&content_start)) {
            was_in_paragraph = false;
            continue;
        }
        let marks = &line[..line.len() - content.len()];
        let on_line = line_fields(content, content_start);
        if !was_in_paragraph || marks.contains(['-', '+', '*']) {
            is_in_prose = on_line.is_empty();
        }
        was_in_paragraph = true;
        for field in on_line.into_iter().filter(|field| field.label.eq_ignore_ascii_case(name)) {
            found.push(Field { is_marked: field.is_marked || marks.contains('>'), is_in_prose, ..field });
        }
    }
    found.sort_by_key(|field| field.is_in_prose);
    found
}

pub fn field<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    fields(source, name).first().map(|field| &source[field.value.clone()])
}

/// A field's value and the lines under it, up to the next bold label or heading.
pub fn field_block<'a>(source: &'a str, name: &str) -> &'a str {
    let rest = fields(source, name).first().map_or("", |field| &source[field.value.start..]);
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        let is_next = line.starts_with('#') || line.starts_with("**") || bold_label(without_marks(line)).is_some();
        if length > 0 && is_next {
            break;
        }
        length += line.len();
    }
    &rest[..length]
}

/// A field's value with the lines that it wraps onto, as one line.
pub fn field_paragraph(source: &str, name: &str) -> Option<String> {
    let first = field(source, name)?;
    let wrapped = field_block(source, name).lines().skip(1).map(|line| line.trim_start_matches(['>', ' ']).trim_end());
    let wrapped: Vec<&str> = wrapped.take_while(|line| !line.is_empty() && !line.starts_with("- [")).collect();
    Some(text::one_line(&format!("{first} {}", wrapped.join(" "))))
}

fn opaque_ranges(source: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = vec![];
    if !["```", "~~~", "<!--", "    "].iter().any(|mark| source.contains(mark)) {
        return ranges;
    }
    for (event, range) in Parser::new(source).into_offset_iter() {
        match event {
            Event::Start(Tag::CodeBlock(_)) => ranges.push(range),
            Event::Html(html) | Event::InlineHtml(html) => {
                if let Some(start) = html.find("<!--").map(|offset| range.start + offset) {
                    ranges.push(start..source[start..].find("-->").map_or(source.len(), |length| start + length));
                }
            }
            _ => {}
        }
    }
    ranges
}

/// `line` without the marks of quotes, lists and tables in front.
fn without_marks(line: &str) -> &str {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches(['>', '|', ' ', '\t']);
        match ["- ", "+ ", "* "].iter().find_map(|mark| rest.strip_prefix(mark)) {
            Some(item) => rest = item,
            None => return rest,
        }
    }
}

/// The fields of a line that starts with one. `offset` is where the line lies in its source.
fn line_fields(line: &str, offset: usize) -> Vec<Field<'_>> {
    let mut found = vec![];
    let mut rest = line;
    while let Some((label, after)) = label(rest) {
        let value = after.trim_start_matches([' ', '\t']);
        let start = offset + line.len() - value.len();
        let next_bold = value.match_indices("**").map(|(at, _)| at).find(|&at| bold_label(&value[at..]).is_some());
        let end = [value.find('|'), next_bold].into_iter().flatten().min().unwrap_or(value.len());
        let separators: &[char] =
            if Some(end) == next_bold { &[' ', '·', '•', ',', ';', '-', '—', '/'] } else { &[' '] };
        let next_cell = value.match_indices(" | ").map(|(at, _)| at).find(|&at| bold_label(&value[at + 3..]).is_some());
        found.push(Field {
            label,
            value: start..start + value[..end].trim_end_matches(separators).len(),
            whole_value: start..start + next_cell.unwrap_or(value.len()),
            is_marked: bold_label(rest).is_some(),
            is_in_prose: false,
        });
        rest = value[end..].trim_start_matches(['|', ' ']);
    }
    found
}

fn bold_label(text: &str) -> Option<(&str, &str)> {
    if text.starts_with("**") || text.starts_with("__") { label(text) } else { None }
}

/// The label that `text` starts with, and what follows its colon.
fn label(text: &str) -> Option<(&str, &str)> {
    let inner = text.trim_start_matches(['*', '_']);
    let emphasis = &text[..text.len() - inner.len()];
    let (name, after) = inner.split_once([':', '：'])?;
    let (name, after) = match name.trim_end().strip_suffix(emphasis) {
        Some(name) => (name, after),
        None => (name, after.strip_prefix(emphasis).unwrap_or(after)),
    };
    let is_name = name.starts_with(char::is_alphabetic)
        && name.len() <= LABEL_LIMIT
        && name.chars().all(|letter| letter.is_alphanumeric() || " -_/".contains(letter));
    is_name.then_some((name.trim_end(), after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_however_it_is_dressed() {
        for source in [
            "> **Status**: done | **Priority**: P1",
            "**Priority:** P1 · **Status:** done · **Size**: 2",
            "- owner: us\n- status: done",
            "_Status_： done",
            "| Priority: P1 | Status: done |",
            "> **Why**: a reason that\n> wraps\n> **Status**: done",
            "It adds a\nstatus: column.\n\nStatus: done",
        ] {
            assert_eq!(field(source, "Status"), Some("done"), "{source}");
        }
    }

    #[test]
    fn a_mention_is_not_a_field() {
        for source in [
            "Adds a **Status:** column.",
            "# Status: shown",
            "```\nStatus: done\n```",
            "<!--\nStatus: done\n-->",
            "`Status: done`",
            "Order status: done",
        ] {
            assert_eq!(field(source, "Status"), None, "{source}");
        }
    }
}
