//! Which of an intent's unresolved decisions block the work, however they are laid out or worded.

use crate::markdown::{self, Kind, Row, Table, slug};
use crate::support::text;

const BLOCK_WORDS: [&str; 7] = ["block", "blocks", "blocked", "blocker", "blockers", "blocking", "showstopper"];
const DENIALS: [&str; 9] = ["no", "not", "non", "none", "nothing", "never", "t", "longer", "without"];
const NO: [&str; 9] = ["no", "n", "false", "none", "nothing", "n-a", "not", "否", ""];
/// Words that may stand beside a marker without making it part of a sentence.
const FILLERS: [&str; 12] =
    ["a", "is", "it", "this", "yes", "true", "does", "doesn", "isn", "status", "decisions", "questions"];
const WAITS: [&str; 10] = [
    "decided-before",
    "settled-before",
    "resolved-before",
    "answered-before",
    "needed-before",
    "required-before",
    "decide-before",
    "cannot-start",
    "cannot-proceed",
    "can-t-start",
];

pub fn blocking(section: &str) -> Vec<String> {
    // Each entry has its depth, and a heading or an introducing line lies above every list.
    let mut entries: Vec<(isize, String)> = vec![];
    for block in markdown::blocks(section, 1) {
        let depth = block.depth as isize;
        match block.kind {
            Kind::Heading(words) => entries.push((-1, words.words())),
            Kind::Item { is_ticked: true, .. } => entries.push((depth, "Resolved".into())),
            Kind::Item { text, .. } => entries.push((depth, text.words())),
            Kind::Paragraph(text) if depth > 0 => entries.push((depth + 1, text.words())),
            Kind::Paragraph(text) => entries.extend(paragraph_entries(&text.words()).map(|entry| (0, entry))),
            Kind::Table(table) => entries.extend(table.rows.iter().map(|row| (depth + 1, row_text(&table, row)))),
            Kind::Code { text, .. } | Kind::Html(text) => {
                entries.extend(text.lines().map(|line| (depth + 1, line.into())))
            }
        }
    }
    let mut found = vec![];
    collect(&entries, None, &mut found);
    found
}

/// Lines that each start with an id are decisions of their own.
fn paragraph_entries(paragraph: &str) -> impl Iterator<Item = String> {
    let starts_decision = |line: &str| line.split([' ', ':']).next().is_some_and(super::ids::is_id);
    let lines: Vec<&str> = paragraph.lines().collect();
    let entries: Vec<String> = lines.chunk_by(|_, next| !starts_decision(next)).map(|lines| lines.join(" ")).collect();
    entries.into_iter()
}

fn row_text(table: &Table, row: &Row) -> String {
    let cell = |(column, cell): (&String, &markdown::Inline)| {
        let words = cell.words();
        if !has_block_word(&slug(column)) || has_block_word(&slug(&words)) {
            return words;
        }
        let is_ticked = words.contains(['✅', '✓', '✔']);
        if NO.contains(&&*slug(&words)) && !is_ticked { "non-blocking".into() } else { "blocking".into() }
    };
    table.columns.iter().zip(&row.cells).map(cell).collect::<Vec<_>>().join("; ")
}

/// `inherited` is what a heading or an introducing line above these entries said.
fn collect(mut entries: &[(isize, String)], inherited: Option<bool>, found: &mut Vec<String>) {
    while let [(depth, own), rest @ ..] = entries {
        let (below, later) = rest.split_at(rest.iter().take_while(|(other, _)| other > depth).count());
        entries = later;
        let words = slug(own);
        let is_only_marker = words
            .split('-')
            .all(|word| BLOCK_WORDS.contains(&word) || DENIALS.contains(&word) || FILLERS.contains(&word));
        if is_settled(own) {
            continue;
        } else if !below.is_empty() && is_only_marker {
            collect(below, verdict(own).or(inherited), found);
        } else if *depth <= 0
            && !below.is_empty()
            && verdict(own).is_none()
            && !words.contains(|letter: char| letter.is_ascii_digit())
        {
            collect(below, inherited, found);
        } else if !(*depth < 0 && is_only_marker) {
            let whole: Vec<&str> =
                [own].into_iter().chain(below.iter().map(|(_, more)| more)).map(String::as_str).collect();
            let whole = text::one_line(&whole.join("; "));
            if verdict(&whole).or(inherited) == Some(true) {
                found.push(whole);
            }
        }
    }
}

fn is_settled(entry: &str) -> bool {
    let entry = entry.trim();
    matches!(&*slug(entry), "none" | "n-a" | "resolved" | "settled" | "无")
        || entry.starts_with("~~") && entry.ends_with("~~")
}

fn has_block_word(words: &str) -> bool {
    words.split('-').any(|word| BLOCK_WORDS.contains(&word) || word == "nonblocking") || words.contains("阻塞")
}

/// Whether `entry` says that it blocks; none if it does not say. A marker on its own outranks a word in a sentence,
/// as in "use blocking I/O? Non-blocking."
fn verdict(entry: &str) -> Option<bool> {
    let mut entry = entry.to_lowercase().replace("nonblocking", "non-blocking");
    for (chinese, english) in [("非阻塞", ";non-blocking;"), ("不阻塞", ";non-blocking;"), ("阻塞", ";blocking;")]
    {
        entry = entry.replace(chinese, english);
    }
    let entry = entry.replace(" - ", ";");
    let clauses: Vec<String> = entry
        .split(|letter| ".;,?!:=|()[]—–。；，？：".contains(letter))
        .map(slug)
        .filter(|clause| !clause.is_empty())
        .collect();
    let mut markers = vec![];
    let mut mentions = vec![];
    for (index, clause) in clauses.iter().enumerate() {
        let words: Vec<&str> = clause.split('-').collect();
        let is_answered_no = clauses.get(index + 1).is_some_and(|next| NO.contains(&next.as_str()));
        let is_marker =
            words.iter().all(|word| BLOCK_WORDS.contains(word) || DENIALS.contains(word) || FILLERS.contains(word));
        for (position, _) in words.iter().enumerate().filter(|(_, word)| BLOCK_WORDS.contains(word)) {
            let is_denied = words[position.saturating_sub(3)..position].iter().any(|word| DENIALS.contains(word))
                || words.get(position + 1).is_some_and(|next| matches!(*next, "nothing" | "no" | "none"));
            if is_marker {
                markers.push(!is_denied && !is_answered_no);
            } else {
                mentions.push(!is_denied);
            }
        }
        if WAITS.iter().any(|phrase| clause.contains(phrase)) {
            mentions.push(!clause.contains("not-be-") && !clause.contains("not-needed"));
        }
    }
    let said = if markers.is_empty() { mentions } else { markers };
    (!said.is_empty()).then(|| said.contains(&true))
}

#[cfg(test)]
mod tests {
    use super::*;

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
        ] {
            let found = blocking(section);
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
        ] {
            assert_eq!(blocking(section), [""; 0], "{section}");
        }
    }
}
