//! Which of an intent's unresolved decisions block the work, however they are laid out or worded.

mod wording;

use super::ids::is_id;
use crate::markdown::{self, Document, Heading, HtmlHeading, Kind, Row, Table, slug};
use crate::support::text;
use wording::{blocks, has_block_word, is_marker, starts_with_no, unstruck};

const SECTION_STATES: [&str; 5] = ["Unresolved", "Open", "Pending", "Outstanding", "Blocking"];
const SECTION_SUBJECTS: [&str; 2] = ["decision", "question"];
const SETTLED: [&str; 3] = ["resolved", "settled", "decided"];
/// In a Blocking column, any other sign means yes.
const SIGNS_FOR_NO: &str = "-–—−/[]❌✗✘✖☐⬜⚪🟢➖ \u{fe0f}";

/// A heading, a paragraph, an item or a row.
struct Entry {
    /// Below 0 for a heading, 0 for a paragraph, and above for what either can introduce.
    depth: isize,
    text: String,
}

pub fn blocking(intent: &Document) -> Vec<String> {
    let mut found = vec![];
    let mut read_up_to = 0;
    let bold = bold_lines(intent);
    let mut headings: Vec<&Heading> = intent.headings().iter().chain(&bold).collect();
    headings.sort_by_key(|heading| heading.range.start);
    for heading in headings {
        let Some(state) = section_state(heading).filter(|_| heading.range.start >= read_up_to) else { continue };
        let body = intent.body_of(heading, |_| true);
        read_up_to = body.end;
        collect(&entries(&intent.plain()[body]), blocks(state, None), &mut found);
    }
    found
}

/// Lines that are bold throughout, which people write for a heading of the lowest rank.
fn bold_lines(intent: &Document) -> Vec<Heading> {
    let mut found = vec![];
    let mut start = 0;
    for line in intent.plain().split_inclusive('\n') {
        let range = start..start + line.len();
        start = range.end;
        let title = line.trim_end().trim_end_matches(':');
        if let Some(words) = title.strip_prefix("**").and_then(|rest| rest.strip_suffix("**")) {
            found.push(Heading { level: 6, title: title.into(), words: words.into(), is_underlined: false, range });
        }
    }
    found
}

fn section_state(heading: &Heading) -> Option<&'static str> {
    let words = heading.words.to_lowercase();
    let subject = SECTION_SUBJECTS.iter().find(|subject| words.contains(**subject))?;
    let is_called =
        |state: &&str| ["", "s"].iter().any(|plural| heading.is_called(&format!("{state} {subject}{plural}")));
    SECTION_STATES.into_iter().find(is_called)
}

fn entries(section: &str) -> Vec<Entry> {
    let lines: Vec<&str> = section.lines().collect();
    let heading = |level: usize, text: String| Entry { depth: level as isize - 7, text };
    let mut entries = vec![];
    for block in markdown::blocks(section, 0) {
        let depth = block.depth as isize;
        let inside = |text: String| Entry { depth: depth + 1, text };
        match block.kind {
            Kind::Heading(text) => {
                let marks = lines[block.line].chars().skip_while(|&mark| mark != '#').take_while(|&mark| mark == '#');
                entries.push(heading(marks.count().min(6), text.words()));
            }
            Kind::Item { is_ticked: true, .. } => entries.push(Entry { depth, text: "Resolved".into() }),
            Kind::Item { text, .. } => entries.push(Entry { depth, text: text.words() }),
            Kind::Paragraph(text) if depth > 0 => entries.push(inside(text.words())),
            Kind::Paragraph(text) => entries.extend(paragraph_entries(&text.words())),
            Kind::Table(table) => entries.extend(table.rows.iter().map(|row| inside(row_text(&table, row)))),
            Kind::Code { text, .. } | Kind::Html(text) => {
                entries.extend(text.lines().map(|line| match HtmlHeading::at_start(line.trim()) {
                    Some(html) if html.length == line.trim().len() => heading(html.level, html.words),
                    _ => inside(line.into()),
                }));
            }
        }
    }
    entries
}

/// Lines that each start with an id are decisions of their own.
fn paragraph_entries(paragraph: &str) -> Vec<Entry> {
    let lines: Vec<&str> = paragraph.lines().collect();
    lines.chunk_by(|_, next| !starts_with_id(next)).map(|lines| Entry { depth: 0, text: lines.join(" ") }).collect()
}

fn starts_with_id(text: &str) -> bool {
    text.split([' ', ':']).next().is_some_and(is_id)
}

fn row_text(table: &Table, row: &Row) -> String {
    let cells: Vec<String> =
        table.columns.iter().zip(&row.cells).map(|(column, cell)| cell_text(column, cell.words())).collect();
    // Only in a table of names and values does a cell answer the one before it.
    let is_field = cells.len() == 2 && is_marker(&cells[0]) && !has_block_word(&table.columns[0]);
    cells.join(if is_field && starts_with_no(&cells[1]) { ": " } else { "; " })
}

/// An answer in a Blocking column becomes the marker that it stands for.
fn cell_text(column: &str, cell: String) -> String {
    if !has_block_word(column) {
        return cell;
    }
    let answer = unstruck(&cell);
    let is_no = starts_with_no(&answer) || answer.chars().all(|sign| SIGNS_FOR_NO.contains(sign));
    let is_column_inverted = blocks(column, None) == Some(false);
    let marker = if is_no == is_column_inverted { "blocking" } else { "non-blocking" };
    match (has_block_word(&answer), is_no) {
        (false, _) => marker.into(),
        (true, true) => format!("{marker}; {cell}"),
        (true, false) => cell,
    }
}

/// `inherited` is what a heading or an introducing line above these entries said.
fn collect(mut entries: &[Entry], inherited: Option<bool>, found: &mut Vec<String>) {
    while let [own, rest @ ..] = entries {
        let (below, later) = rest.split_at(rest.iter().take_while(|other| other.depth > own.depth).count());
        entries = later;
        if is_settled(&own.text) {
            continue;
        }
        if matches!(&*slug(&own.text), "none" | "n-a" | "无") {
            collect(below, inherited, found);
        } else if is_group_title(own, below) {
            collect(below, blocks(&own.text, inherited), found);
        } else {
            let whole: Vec<&str> = [own].into_iter().chain(below).map(|entry| entry.text.as_str()).collect();
            let whole = text::one_line(&whole.join("; "));
            if blocks(&whole, inherited) == Some(true) {
                found.push(whole);
            }
        }
    }
}

/// Whether `own` only introduces decisions, and is not one itself.
fn is_group_title(own: &Entry, below: &[Entry]) -> bool {
    if is_marker(&own.text) {
        return own.depth < 0 || !below.is_empty();
    }
    let is_decision =
        starts_with_id(&own.text) || own.text.contains(['?', '？']) || blocks(&own.text, None) == Some(true);
    own.depth <= 0 && !below.is_empty() && !is_decision
}

fn is_settled(entry: &str) -> bool {
    let left = unstruck(entry);
    if left == entry {
        return SETTLED.contains(&&*slug(entry));
    }
    let says_settled = left.split(wording::CLAUSE_ENDS).any(|clause| SETTLED.contains(&&*slug(clause)));
    (says_settled || slug(&left).is_empty()) && blocks(&left, None) != Some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocking_in(section: &str) -> Vec<String> {
        blocking(&Document::new(format!("# Change\n\n## Unresolved Decisions\n\n{section}\n")))
    }

    #[test]
    fn the_section_is_read_once_under_any_of_its_names() {
        for (heading, count) in [
            ("## Unresolved Decision", 1),
            ("<h2>Unresolved Decisions</h2>", 1),
            ("**Unresolved Decisions**", 1),
            ("## Open questions (2)", 1),
            ("## Open Decisions\n### Open Questions", 1),
            ("## Blocking Decisions\n- Which queue?", 2),
            ("## Resolved Decisions", 0),
        ] {
            let intent = Document::new(format!("# Change\n\n{heading}\n- D-1: store? Blocking.\n"));
            assert_eq!(blocking(&intent).len(), count, "{heading}");
        }
    }

    #[test]
    fn a_blocking_column_is_read_by_its_own_cell() {
        let count = |cell: &str| {
            blocking_in(&format!("| ID | Question | Blocking | Resolved |\n|-|-|-|-|\n| D-1 | Store? | {cell} | No |"))
                .len()
        };
        for cell in ["Yes", "blocking", "🔴", "✅", "?", "t2", "No owner yet", "No, but blocks release", "~~No~~ Yes"]
        {
            assert_eq!(count(cell), 1, "{cell}");
        }
        for cell in ["", "—", "❌", "No (cosmetic)", "No, later", "no - cosmetic", "N/A", "non-blocking", "~~Yes~~ No"]
        {
            assert_eq!(count(cell), 0, "{cell}");
        }
    }

    #[test]
    fn a_blocking_decision_blocks_however_it_is_written() {
        for section in [
            "- D-1: which store keeps the\n  counts? **Blocking**; no owner yet.",
            "- D-1: use non-blocking I/O? Blocking.",
            "- D-1: which store? Blocking for t2, not blocking for t1.",
            "- D-1: which store? This blocks t2.",
            "1. [BLOCKER] which store?",
            "- D-1: which store? It must be decided before planning.",
            "- D-1: which store?\n  - Blocking: yes",
            "- D-1：用哪个库？阻塞",
            "D-1: which colour? Non-blocking.\nD-2: which store? Blocking.",
            "### Blocking\n\n- Which store?\n\n### Non-blocking\n\n- Which colour?",
            "Blocking:\n\n- Which store?",
            "### D-1: which store?\n\nBlocking. The owner decides.",
            "| ID | Question | Blocking? |\n|-|-|-|\n| D-1 | Which colour? | No |\n| D-2 | Which store? | Yes |",
            "| ID | Question | Kind |\n|-|-|-|\n| D-1 | Which store? | blocking |",
            "| ID | Question | Kind | Owner |\n|-|-|-|-|\n| D-1 | Store? | blocking | none |",
            "### Blocking\n\n#### Storage\n\n- Which store?\n\n### Later\n\n- Which colour?",
            "<h3>Blocking</h3>\n\n- Which store?",
            "### Blocking (owner: Ann)\n\n- Which store?",
            "### Blocking\n\n- Use non-blocking I/O?",
            "### Non-blocking\n\n- Which store? This blocks t2.",
            "### Phase 1\n\n- Which colour? Non-blocking.\n- Which store? Must be decided first.",
            "None\n\n- D-1: which store? Blocking.",
            "- ~~Postgres~~ or SQLite? Blocking, ask ~~Ann~~",
        ] {
            let found = blocking_in(section);
            assert!(found.len() == 1 && !found[0].contains("colour"), "{section}: {found:?}");
        }
    }

    #[test]
    fn any_other_does_not() {
        for section in [
            "None",
            "- None blocking.",
            "No blocking decisions remain.",
            "- D-1: which colour? Owner decides.",
            "- D-1: which colour? Blocking: no.",
            "- D-1: which colour? It doesn't block the work.",
            "- D-1: use blocking I/O? Non-blocking.",
            "- [x] D-1: which store? Blocking.",
            "### Blocking\n\nNone.\n\n### Not blocking\n\n- Which colour?",
            "| ID | Question | Blocking |\n|-|-|-|\n| D-1 | Which colour? | - |",
            "| Field | Value |\n|-|-|\n| Question | Which colour? |\n| Blocking | No |",
            "### Non-blocking\n\n- Should we block disposable emails?\n- Use blocking I/O?\n- Whether to block bots",
            "### Blocking\n\n- ~~Which store?~~ Resolved: SQLite",
            "- D-1: store? ~~Blocking~~ Resolved: SQLite",
        ] {
            assert_eq!(blocking_in(section), [""; 0], "{section}");
        }
    }
}
