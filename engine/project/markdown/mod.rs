//! Sections, fields and tables of Markdown as people and models write it.

mod fields;
mod tables;

pub use fields::{field, field_block, field_paragraph, field_range, keyword, next_field};
pub use tables::{Cell, Row, table_rows};

use crate::support::text::{self, without_bom};
use pulldown_cmark::{Event, Parser, Tag};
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
            // One in a quote or a list belongs to that.
            text[offset..line.start].rsplit('\n').next().filter(|lead| lead.trim().is_empty())?;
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

    /// A section with content and no placeholder at all.
    pub fn fully_settled(&self, names: &[&str]) -> Option<String> {
        self.settled(names).filter(|_| !is_placeholder(&self.section(names)))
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

    /// The number of a line in this section that was meant to start the next one, such as `next`, but is swallowed
    /// by an open fence or HTML block, or is underlined instead of marked.
    pub fn hidden_heading(&self, name: &str, next: &str) -> Option<usize> {
        let body = self.body(&[name])?;
        let lines: Vec<&str> = self.text[body.clone()].lines().map(str::trim_end).collect();
        let fences = |lines: &[&str]| lines.iter().filter(|line| is_fence(line)).count();
        let is_rule = |line: &str| line.len() > 2 && ['-', '='].iter().any(|&mark| line.trim_matches(mark).is_empty());
        let has_text = |lines: &[&str]| lines.iter().any(|line| !line.is_empty());
        let is_heading = |&index: &usize| {
            let (before, line, after) = (&lines[..index], lines[index], &lines[index + 1..]);
            let is_quoted = || fences(before) % 2 == 1 && fences(after) > 0;
            let is_underlined = || {
                let stands_apart = !line.is_empty() && before.last() == Some(&"") && has_text(before);
                stands_apart && after.split_first().is_some_and(|(rule, rest)| is_rule(rule) && has_text(rest))
            };
            line.strip_prefix("## ") == Some(next) || (line.starts_with("## ") || is_underlined()) && !is_quoted()
        };
        Some((0..lines.len()).find(is_heading)? + self.text[..body.start].lines().count() + 1)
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

/// Whether `line` opens or closes a block of code.
pub fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|mark| line.trim_start().starts_with(mark))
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
    let probe = Document::new(format!("## start\n\n{prose}\n\n## end\n"));
    if probe.headings.iter().filter(|heading| heading.level <= 2).map(|heading| &*heading.title).eq(["start", "end"])
        && probe.hidden_heading("start", "Completion").is_none()
        && !prose.contains("<!--")
        && !prose.contains("<<<<<<< ")
    {
        return prose.into();
    }
    let escape = |line: &str| {
        let opens_block = ["#", "```", "~~~", "<", "---", "==="].iter().any(|mark| line.trim_start().starts_with(mark));
        if opens_block { format!("\\{}", line.trim_start()) } else { line.replace("<!--", "\\<!--") }
    };
    prose.lines().map(escape).collect::<Vec<_>>().join("\n")
}

/// The text of each outermost list item, on one line.
pub fn list_items(source: &str) -> Vec<String> {
    let mut end = 0;
    let items = Parser::new(source).into_offset_iter().filter(|(event, range)| {
        matches!(event, Event::Start(Tag::Item))
            && range.start >= end
            && std::mem::replace(&mut end, range.end) <= range.start
    });
    items
        .map(|(_, range)| {
            text::one_line(source[range].trim_start().split_once(char::is_whitespace).unwrap_or_default().1)
        })
        .collect()
}

pub fn code_spans(source: &str) -> Vec<String> {
    Parser::new(source)
        .filter_map(|event| if let Event::Code(code) = event { Some(code.trim().to_owned()) } else { None })
        .collect()
}

/// Ids such as `AC-1` or `HC-02`, in either case. A range such as `AC-1..AC-3` or `AC-1 to AC-3` names each one in it.
pub fn ids(source: &str, prefix: &str) -> Vec<String> {
    let (upper, mut ids, mut end) = (source.to_ascii_uppercase(), Vec::<String>::new(), 0);
    let is_inside = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
    let number = |id: &str| id[prefix.len()..].parse::<u8>().ok();
    for (start, _) in upper.match_indices(prefix) {
        let id = upper[start..].split(|letter| !is_inside(letter)).next().unwrap_or_default();
        if upper[..start].ends_with(is_inside) || !id[prefix.len()..].starts_with(|digit: char| digit.is_ascii_digit())
        {
            continue;
        }
        let is_range =
            matches!(upper[end..start].trim_matches(['`', ' ']), ".." | "..." | "…" | "–" | "TO" | "THROUGH");
        if let Some((first, last)) = ids.last().filter(|_| is_range).and_then(|first| number(first).zip(number(id))) {
            ids.extend((first..last).skip(1).map(|between| format!("{prefix}{between}")));
        }
        end = start + id.len();
        ids.push(source[start..end].into());
    }
    ids
}

/// An id in the form under which `AC-01` and `ac-1` are the same.
pub fn id_key(id: &str) -> String {
    id.rsplit_once('-')
        .map_or(id.into(), |(prefix, number)| format!("{prefix}-{}", number.trim_start_matches('0')))
        .to_uppercase()
}

impl super::Project {
    pub fn document(&self, path: &str) -> anyhow::Result<Option<Document>> {
        Ok(self.text(path)?.map(Document::new))
    }
}

/// `text` with every ticked box empty again.
pub fn unticked(text: &str) -> String {
    text.replace("[x]", "[ ]").replace("[X]", "[ ]")
}
