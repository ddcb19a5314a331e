//! Task edits change the bytes that they must, and no others.

use super::*;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use regex_lite::Regex;

const MEMBERS: [&str; 7] = [
    r#""estimate": 1.50"#,
    r#""big": 12345678901234567890123"#,
    r#""escaped": "\u00e9\/\"status\": \"pending\"""#,
    r#""nested": {"status": "pending", "tasks": [ ]}"#,
    r#""名前" : "計数""#,
    r#"/* "status": "pending", */ "after_comment": null"#,
    r#""title": "Count""#,
];

const SECTIONS: [&str; 7] = [
    "## Context\n\nA hard break  \n\tand a tab.\n\n\n\n",
    "## Example\n\n```md\n## Resume Note\n\n> **Status**: pending\n## Completion\n```\n\n",
    "## 設計\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n---\n\n",
    "## Notes\n<!--\n## Resume Note\n-->\n\n",
    "## acceptance:\n\n* [x] Status: pending is shown\n\n",
    "## Resume Notes of others\n\n### Completion\n\n- **Summary**: theirs\n\n",
    "## Indented\n\n    ## Completion\n\n",
];

/// Each file with `@name@` where an edit belongs.
#[derive(Debug)]
struct Files {
    ledger: String,
    context: String,
    bom: &'static str,
    newline: &'static str,
}

fn ledger() -> impl Strategy<Value = String> {
    let members = subsequence(MEMBERS.to_vec(), 0..=MEMBERS.len()).prop_flat_map(|mut members| {
        members.extend([r#""id": 7"#, r#""status":  "@status@""#, r#""change_id": "c1""#]);
        members.push(r#""context_file": "contexts/task-t1.md""#);
        Just(members).prop_shuffle()
    });
    let frame = select(vec![
        ("[", "]"),
        ("{\"tasks\":[", "]}\n"),
        ("// Ours\n{ \"v\": 1e3,\n\"tasks\": [", "], \"z\": {} }\n\n"),
    ]);
    let neighbour = select(vec!["", "\"a remark\",", r#"{"id": "other", "status": "pending", "change_id": "c0"},"#]);
    (members, frame, neighbour, select(vec!["", " ", "\n  ", "\n\t\t", " // why\n    "]), select(vec!["", ","]))
        .prop_map(|(members, (open, close), neighbour, gap, comma)| {
            let row = members.join(&format!(",{gap}"));
            format!("{open}{gap}{neighbour}{gap}{{{gap}{row}{comma}{gap}}}{comma}{gap}{close}")
        })
}

fn context() -> impl Strategy<Value = String> {
    let sections = subsequence(SECTIONS.to_vec(), 0..=SECTIONS.len()).prop_flat_map(|mut sections| {
        sections.push("## resume note:\n\n@note@\n\n");
        sections.push("## Completion\n\n- **Completed**: @date@\n- Ours: kept  \n- **Commit**: @commit@\n- **Summary**: @summary@\n\n");
        Just(sections).prop_shuffle()
    });
    let header = select(vec![
        "> **Status**: @status@ | **Priority**: P1",
        "**Status:** @status@  ",
        "- Owner: us\n- status: @status@",
    ]);
    (header, sections, select(vec!["", "\n", "\n\n\n"])).prop_map(|(header, sections, end)| {
        format!("# Task 7: Count\n\n{header}\n\n{}## Last\n\nWords{end}", sections.concat())
    })
}

fn files() -> impl Strategy<Value = Files> {
    (ledger(), context(), select(vec!["", "\u{feff}"]), select(vec!["\n", "\r\n"]))
        .prop_map(|(ledger, context, bom, newline)| Files { ledger, context, bom, newline })
}

impl Files {
    fn render(&self, template: &str, values: &[(&str, &str)]) -> String {
        let text = format!("{}{}", self.bom, template.replace('\n', self.newline));
        values.iter().fold(text, |text, (name, value)| text.replace(&format!("@{name}@"), value))
    }
}

/// Whether `after` is `before` with one run of text put in, and at most one comma before that run.
fn only_inserts(before: &str, after: &str) -> bool {
    let shared = before.bytes().zip(after.bytes()).take_while(|(old, new)| old == new).count();
    let (old, new) = (&before.as_bytes()[shared..], &after.as_bytes()[shared..]);
    let new = new.strip_prefix(b",").unwrap_or(new);
    let shared = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    after.len() > before.len() && new.ends_with(&old[shared..])
}

#[test]
fn task_edits_keep_every_other_byte() {
    let world = World::with_project();
    let commit = format!("on top of {}", &world.git(&["rev-parse", "HEAD"])[..7]);
    let date = Regex::new(r"\d{4}-\d\d-\d\d").unwrap();
    let still_open = Regex::new(r"\r?\n- \*\*Still open\*\*: [^\r\n]*").unwrap();
    let context = || date.replace(&still_open.replace(&world.read(CONTEXT), ""), "@date@").into_owned();
    proptest!(seeded(48), |(files in files(), note in "[a-zé計][a-z *_|\"]{0,20}[a-z]")| {
        let mut values = [("status", "pending"), ("note", "Old"), ("date", "@date@"), ("commit", "None"), ("summary", "None")];
        world.write(LEDGER, files.render(&files.ledger, &values));
        world.write(CONTEXT, files.render(&files.context, &values));

        world.ubp(&["task", "note", &note, "--task", "7"]).ok();
        values[1].1 = &note;
        prop_assert_eq!(world.read(LEDGER), files.render(&files.ledger, &values));
        prop_assert_eq!(world.read(CONTEXT), files.render(&files.context, &values));

        complete(&world, "7");
        (values[0].1, values[3].1, values[4].1) = ("completed", &commit, "It works");
        prop_assert_eq!(world.read(LEDGER), files.render(&files.ledger, &values));
        prop_assert_eq!(context(), files.render(&files.context, &values));

        world.ubp(&["task", "start", "7"]).ok();
        values[0].1 = "in_progress";
        let started = world.read(LEDGER);
        prop_assert!(only_inserts(&files.render(&files.ledger, &values), &started), "{}", started);
        prop_assert_eq!(context(), files.render(&files.context, &values));

        add_task(&world, "added", &[]);
        let added = world.read(LEDGER);
        prop_assert!(only_inserts(&started, &added), "{}", added);
        prop_assert!(files.newline == "\n" || added.matches('\n').count() == added.matches("\r\n").count() || !started.contains('\n'));
        prop_assert_eq!(&ask(&world, &["task", "show", "added"])["status"], "pending");
    });
}
