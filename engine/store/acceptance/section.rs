//! Finding the section, and whatever looks like a check outside it.

use super::criterion::Acceptance;
use super::reader::{Owner, Reader, SHELLS, leading_id};
use super::{label, table};
use crate::markdown::{self, Block, Document, Heading, Inline, Kind, slug};
use std::ops::Range;

pub const NAMES: &[&str] = &["Acceptance Criteria", "Acceptance"];

pub fn read(file: &str, document: &Document, owner: Owner) -> Acceptance {
    let mut acceptance = Acceptance { file: file.into(), line: 1, ..Acceptance::default() };
    let blocks_in =
        |range: Range<usize>| markdown::blocks(&document.plain()[range.clone()], document.line_number(range.start));
    let sections = sections(document);
    let main = sections.iter().position(|(heading, _)| is_named(heading));
    let main = main.or(sections.iter().position(|(heading, _)| speaks_of_acceptance(heading)));
    for (index, (heading, body)) in sections.iter().enumerate() {
        let line = document.line_number(heading.range.start);
        let blocks = blocks_in(body.clone());
        if Some(index) == main {
            acceptance.line = line;
            Reader::new(owner, &mut acceptance).read(&blocks);
        } else if is_named(heading)
            || blocks
                .iter()
                .any(|block| may_be_check(block, owner == Owner::Change || heading.is_called("Verification")))
        {
            acceptance.object(
                line,
                "This is a second section of acceptance, which is not run. Move what it holds into the first.",
            );
        }
    }
    // A stray heading or an open fence can cut a section short.
    let starts = [0].into_iter().chain(sections.iter().map(|(_, body)| body.end));
    let ends = sections.iter().map(|(heading, _)| heading.range.start).chain([document.plain().len()]);
    for (start, end) in starts.zip(ends).filter(|(start, end)| document.plain()[*start..*end].contains(['`', '|'])) {
        let start = start.max(document.plain().len() - document.plain().trim_start_matches('\n').len()).min(end);
        let blocks = blocks_in(start..end);
        for block in blocks.iter().filter(|block| is_stray_criterion(block, owner, document)) {
            acceptance
                .object(block.line, "This criterion is outside the Acceptance section, and is not run. Move it there.");
        }
    }
    acceptance.problems.sort_by_key(|problem| problem.line);
    acceptance
}

fn is_named(heading: &Heading) -> bool {
    NAMES.iter().any(|name| heading.is_called(name))
}

fn speaks_of_acceptance(heading: &Heading) -> bool {
    slug(&heading.words).contains("acceptance") || heading.words.contains("验收")
}

/// The headings that may hold acceptance, each with its body. None lies in another.
fn sections(document: &Document) -> Vec<(&Heading, Range<usize>)> {
    let mut found: Vec<(&Heading, Range<usize>)> = vec![];
    for heading in document.headings() {
        let is_title = heading.level == 1 && heading.range == document.headings()[0].range;
        let is_wanted =
            is_named(heading) || !is_title && (speaks_of_acceptance(heading) || heading.is_called("Verification"));
        if is_wanted && found.last().is_none_or(|(_, body)| body.end <= heading.range.start) {
            // Among headings that are marked, an underlined one may be a line of the section above a rule.
            let can_end = |next: &Heading| {
                heading.is_underlined || !next.is_underlined || slug(&next.words).split('-').count() <= 3
            };
            found.push((heading, document.body_of(heading, can_end)));
        }
    }
    found
}

fn may_be_check(block: &Block, any_code_counts: bool) -> bool {
    let has_code = |inline: &&Inline| inline.code().next().is_some();
    match &block.kind {
        Kind::Code { language, .. } => any_code_counts && SHELLS.contains(&language.as_str()),
        _ if any_code_counts => block.inlines().iter().any(has_code),
        Kind::Table(table) => table::has_criteria(table),
        _ => block.inlines().into_iter().filter_map(label::find).any(|labelled| !labelled.commands.is_empty()),
    }
}

/// These sections tell what was run, or what to run in trouble, and promise nothing.
fn is_narrative(document: &Document, line: usize) -> bool {
    let names = ["Resume Note", "Completion", "Change Log", "Definition of Drift", "Recovery"];
    let mut bodies = names.into_iter().filter_map(|name| document.body(&[name]));
    bodies.any(|body| (document.line_number(body.start)..=document.line_number(body.end)).contains(&line))
}

fn is_stray_criterion(block: &Block, owner: Owner, document: &Document) -> bool {
    match &block.kind {
        Kind::Table(table) => {
            let column = table.columns.iter().position(|column| slug(column).starts_with("verif"));
            let has_command = |row: &markdown::Row| {
                column.and_then(|column| row.cells.get(column)).is_some_and(|cell| cell.code().next().is_some())
            };
            table::has_criteria(table) && !table.rows.is_empty()
                || owner == Owner::Change && table.rows.iter().any(has_command)
        }
        Kind::Paragraph(text) | Kind::Item { text, .. } | Kind::Heading(text) => {
            let is_row = text.with_backticks().lines().any(|line| line.starts_with("| AC-") && line.contains('`'));
            let says_verify = text.prose().any(|words| words.to_ascii_lowercase().contains("verify:"));
            let has_id = owner == Owner::Change && leading_id(&text.words()).is_some();
            is_row
                || label::find(text).is_some_and(|labelled| {
                    has_id || says_verify && !labelled.commands.is_empty() && !is_narrative(document, block.line)
                })
        }
        _ => false,
    }
}
