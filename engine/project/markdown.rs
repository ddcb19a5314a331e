//! Sections, fields and tables of Markdown as people and models write it.

use crate::support::text::{self, without_bom};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use std::ops::Range;

pub struct Document {
    pub text: String,
    pub headings: Vec<Heading>,
}

pub struct Heading {
    pub level: usize,
    pub title: String,
    /// The heading's own line.
    line: Range<usize>,
}

impl Document {
    pub fn new(text: String) -> Document {
        let offset = text.len() - without_bom(&text).len();
        let headings = Parser::new(&text[offset..]).into_offset_iter().filter_map(|(event, range)| {
            let Event::Start(Tag::Heading { level, .. }) = event else { return None };
            let line = range.start + offset..range.end + offset;
            // Text above a `---` rule would count as a heading too, and older files end sections that way.
            let title = text[line.clone()].trim().strip_prefix('#')?.trim_matches(['#', ' ', '\t']).into();
            Some(Heading { level: level as usize, title, line })
        });
        Document { headings: headings.collect(), text }
    }

    /// The first `##` heading with one of `names`, the earlier names preferred.
    fn find(&self, names: &[&str]) -> Option<usize> {
        let is_called = |heading: &Heading, name: &str| {
            heading.level == 2 && heading.title.trim_matches(['*', '_', ':', '：', ' ']).eq_ignore_ascii_case(name)
        };
        names.iter().find_map(|name| self.headings.iter().position(|heading| is_called(heading, name)))
    }

    pub fn body(&self, names: &[&str]) -> Option<Range<usize>> {
        let index = self.find(names)?;
        let next = self.headings[index + 1..].iter().find(|heading| heading.level <= 2);
        Some(self.headings[index].line.end..next.map_or(self.text.len(), |heading| heading.line.start))
    }

    /// A section's text without comments; empty if it is absent.
    pub fn section(&self, names: &[&str]) -> String {
        self.body(names).map(|body| clean(&self.text[body])).unwrap_or_default()
    }

    /// A section without its placeholder lines, if anything is left.
    pub fn settled(&self, names: &[&str]) -> Option<String> {
        let section = self.section(names);
        let lines: Vec<&str> = section.lines().filter(|line| !is_placeholder(line)).collect();
        Some(lines.join("\n").trim().to_owned()).filter(|rest| rest.contains(char::is_alphanumeric))
    }

    /// What comes before the first `##` heading.
    pub fn preamble(&self) -> &str {
        &self.text[..self
            .headings
            .iter()
            .find(|heading| heading.level == 2)
            .map_or(self.text.len(), |heading| heading.line.start)]
    }

    /// The text with this section's body replaced. A missing section goes before `before`, or at the end.
    pub fn with_section(&self, name: &str, body: &str, before: &[&str]) -> String {
        let (range, heading) = match self.body(&[name]) {
            Some(range) => (range, String::new()),
            None => {
                let at = self.find(before).map_or(self.text.len(), |index| self.headings[index].line.start);
                (at..at, format!("{}## {name}\n", if at == self.text.len() { "\n" } else { "" }))
            }
        };
        let (head, tail) = (&self.text[..range.start], &self.text[range.end..]);
        let unended = if head.ends_with('\n') || head.is_empty() { "" } else { "\n" };
        let middle = format!(
            "{unended}{heading}\n{}\n{}",
            body.trim().replace("\r\n", "\n"),
            if tail.is_empty() { "" } else { "\n" }
        );
        [head, &middle.replace('\n', text::newline(&self.text)), tail].concat()
    }

    /// The text with the heading called one of `names` renamed to the first of them.
    pub fn with_heading(&self, names: &[&str]) -> String {
        let Some(line) = self.find(names).map(|index| &self.headings[index].line) else { return self.text.clone() };
        format!("{}## {}{}{}", &self.text[..line.start], names[0], text::newline(&self.text), &self.text[line.end..])
    }

    /// The [`anchor_key`] of every heading.
    pub fn anchors(&self) -> std::collections::HashSet<String> {
        self.headings.iter().map(|heading| anchor_key(&heading.title)).filter(|key| !key.is_empty()).collect()
    }
}

pub fn is_placeholder(line: &str) -> bool {
    let lower = line.to_lowercase();
    ["[needs clarification", "[needs research", "not yet defined", "_(not started)_", "_(none)_"]
        .iter()
        .any(|marker| lower.contains(marker))
}

pub fn slug(title: &str) -> String {
    title
        .to_lowercase()
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

/// Letters and digits only, on which the slugs of every older tool agree.
pub fn anchor_key(anchor: &str) -> String {
    slug(anchor).replace('-', "")
}

/// Without HTML comments, carriage returns and a closing rule.
pub fn clean(source: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    if source.contains("<!--") {
        for (event, range) in Parser::new(source).into_offset_iter() {
            let opening = matches!(event, Event::Html(_) | Event::InlineHtml(_))
                .then(|| source[range.clone()].find("<!--"))
                .flatten();
            if let Some(start) = opening.map(|offset| range.start + offset).filter(|&start| start >= from) {
                kept.push_str(&source[from..start]);
                from = source[start..].find("-->").map_or(source.len(), |length| start + length + 3);
            }
        }
    }
    let kept = (kept + &source[from..]).replace("\r\n", "\n").replace("\n\n\n\n", "\n\n");
    kept.trim().strip_suffix("\n---").unwrap_or(&kept).trim().into()
}

/// `prose` made safe to put in a section: it can open no heading, fence or comment that outlasts it.
pub fn as_text(prose: &str) -> String {
    let probe = Document::new(format!("{prose}\n\n## end\n"));
    if probe.headings.iter().filter(|heading| heading.level <= 2).map(|heading| &*heading.title).eq(["end"])
        && !prose.contains("<!--")
        && !prose.contains("<<<<<<< ")
    {
        return prose.into();
    }
    let escape = |line: &str| {
        let opens_block = ["#", "```", "~~~", "<"].iter().any(|mark| line.trim_start().starts_with(mark));
        if opens_block { format!("\\{}", line.trim_start()) } else { line.replace("<!--", "\\<!--") }
    };
    prose.lines().map(escape).collect::<Vec<_>>().join("\n")
}

/// Where the value of `Name: value` lies, with or without emphasis. It ends at a `|` or the line's end.
pub fn field_range(source: &str, name: &str) -> Option<Range<usize>> {
    source.to_ascii_lowercase().match_indices(&name.to_ascii_lowercase()).find_map(|(start, _)| {
        let before = source[..start].trim_end_matches(['*', ' ', '\t']);
        let rest = source[start + name.len()..].trim_start_matches('*').strip_prefix(':')?;
        let value = rest.trim_start_matches('*').trim_start_matches([' ', '\t']);
        let length = value.split(['|', '\n']).next()?.trim_end().len();
        let starts_field = before.is_empty() || before.ends_with(['\n', '>', '|', '-', '\u{feff}']);
        starts_field.then(|| source.len() - value.len()..source.len() - value.len() + length)
    })
}

pub fn field<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    field_range(source, name).map(|range| &source[range])
}

/// A field that holds one keyword, in lowercase with `_` between words.
pub fn keyword(value: &str) -> String {
    slug(value).replace('-', "_")
}

/// A field's value and the lines under it, up to the next bold label or heading.
pub fn field_block<'a>(source: &'a str, name: &str) -> &'a str {
    let rest = field_range(source, name).map_or("", |range| &source[range.start..]);
    &rest[..["\n**", "\n#"].iter().filter_map(|end| rest.find(end)).min().unwrap_or(rest.len())]
}

pub fn code_spans(source: &str) -> Vec<String> {
    Parser::new(source)
        .filter_map(|event| if let Event::Code(code) = event { Some(code.trim().to_owned()) } else { None })
        .collect()
}

/// Ids such as `AC-1` or `HC-02`.
pub fn ids(source: &str, prefix: &str) -> Vec<String> {
    let words = source.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    let is_id = |word: &&str| {
        word.strip_prefix(prefix).is_some_and(|number| number.starts_with(|digit: char| digit.is_ascii_digit()))
    };
    words.filter(is_id).map(Into::into).collect()
}

/// An id in the form under which `AC-01` and `ac-1` are the same.
pub fn id_key(id: &str) -> String {
    id.rsplit_once('-')
        .map_or(id.into(), |(prefix, number)| format!("{prefix}-{}", number.trim_start_matches('0')))
        .to_uppercase()
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub code: Vec<String>,
    /// The text outside code spans.
    pub prose: String,
}

/// A table row, by lowercase column name.
pub struct Row(Vec<(String, Cell)>);

impl Row {
    pub fn cell(&self, names: &[&str]) -> Cell {
        names
            .iter()
            .find_map(|name| self.0.iter().find(|(column, _)| column == name))
            .map(|(_, cell)| cell.clone())
            .unwrap_or_default()
    }

    pub fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.0.iter().map(|(_, cell)| cell)
    }
}

pub fn table_rows(source: &str) -> Vec<Row> {
    let source = escape_pipes_in_code(source);
    let (mut rows, mut columns, mut cells) = (vec![], Vec::<String>::new(), Vec::<Cell>::new());
    for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
        match (event, cells.last_mut()) {
            (Event::Start(Tag::TableCell), _) => cells.push(Cell::default()),
            (Event::Text(words), Some(cell)) => {
                cell.text.push_str(&words);
                cell.prose.push_str(&words);
            }
            (Event::Code(code), Some(cell)) => {
                cell.text.push_str(&code);
                cell.code.push(code.trim().into());
            }
            (Event::End(TagEnd::TableHead), _) => {
                columns = cells.drain(..).map(|cell| cell.text.trim().to_lowercase()).collect()
            }
            (Event::End(TagEnd::TableRow), _) => rows.push(Row(columns.iter().cloned().zip(cells.drain(..)).collect())),
            _ => {}
        }
    }
    rows
}

/// A pipe in a cell's command would end the cell, and few writers escape it.
fn escape_pipes_in_code(source: &str) -> String {
    let escape = |line: &str| {
        let is_balanced_row = line.trim_start().starts_with('|') && line.matches('`').count().is_multiple_of(2);
        let parts = line.split('`').enumerate().map(|(index, part)| {
            if is_balanced_row && index % 2 == 1 { part.replace("\\|", "|").replace('|', "\\|") } else { part.into() }
        });
        parts.collect::<Vec<_>>().join("`")
    };
    source.lines().map(escape).collect::<Vec<_>>().join("\n")
}

impl super::Project {
    pub fn document(&self, path: &str) -> anyhow::Result<Option<Document>> {
        Ok(self.text(path)?.map(Document::new))
    }
}
