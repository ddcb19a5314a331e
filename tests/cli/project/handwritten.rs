//! Files as people and models really write them.

use super::*;

const FILES: [&str; 6] = [LEDGER, CONTEXT, INTENT, NORTH_STAR, PRODUCT, ".ultra/project-brief.md"];

fn reading(world: &World) -> Value {
    let mut status = ask(world, &["status"]);
    status["warnings"].as_array_mut().unwrap().retain(|warning| !warning.to_string().contains("Uncommitted"));
    let more = [&["check"][..], &["task", "show"], &["verify", "status"]].map(|command| {
        let ran = world.ubp(&[&["--json"], command].concat());
        ran.stdout + &ran.stderr
    });
    json!([status, more])
}

/// Each replacement, made alone, leaves what the commands say as it was.
#[track_caller]
fn assert_read_alike(replacements: &[(&str, &str, &str)]) {
    let world = World::with_project();
    let clean = reading(&world);
    let is_misread = |(path, from, to): &&(&str, &str, &str)| {
        let original = world.read(path);
        world.replace(path, from, to);
        let read = reading(&world);
        world.write(path, original);
        read != clean
    };
    let misread: Vec<_> = replacements.iter().filter(is_misread).collect();
    assert!(misread.is_empty(), "misread: {misread:#?}");
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let world = World::with_project();
    let clean = reading(&world);
    for path in FILES {
        world.write(path, format!("\u{feff}{}", world.read(path).replace('\n', "\r\n")));
    }
    assert_eq!(reading(&world), clean);
}

#[test]
fn headings_are_found_however_they_are_spelled() {
    assert_read_alike(&[
        (CONTEXT, "## Acceptance Criteria", "## Acceptance"),
        (CONTEXT, "## Acceptance Criteria", "## ACCEPTANCE CRITERIA:"),
        (CONTEXT, "## Resume Note\n\n", "##  **Resume note** ##  \n"),
        (INTENT, "## Acceptance", "## acceptance criteria:"),
        (NORTH_STAR, "## Project Direction", "## Project direction:"),
        (CONTEXT, "## Resume Note", "## 设计\n\n```md\n## Resume Note\n\nAn example.\n```\n\n## Resume Note"),
        (INTENT, "| ID |", "~~~text\n## Not a heading\n~~~\n\n| ID |"),
    ]);
}

#[test]
fn fields_and_tables_are_read_however_they_are_dressed() {
    assert_read_alike(&[
        (CONTEXT, "**Status**: in_progress", "**Status:** `In Progress`"),
        (CONTEXT, "`AC-1`", "AC-1."),
        (CONTEXT, "- [ ]", "* [x]"),
        (INTENT, "> **Status**: accepted", "Status: Accepted (by the owner)"),
        (INTENT, "| ID | Criterion |", "| **Id** | criterion |"),
        (INTENT, "| AC-1 |", "| `AC-1` |"),
        (INTENT, "|---|---|---|---|", "| :-- | :-: | --- | --: |"),
    ]);
}

#[test]
fn acceptance_ids_may_follow_on_the_next_line() {
    assert_read_alike(&[(CONTEXT, "IDs**: `AC-1`", "IDs**:\n`AC-1`")]);
}

#[test]
fn a_comment_above_the_header_is_not_the_header() {
    let comment = "<!-- Status: draft until the owner agrees -->\n\n> **Status**";
    assert_read_alike(&[(INTENT, "> **Status**", comment), (CONTEXT, "> **Status**", comment)]);
}

#[test]
fn ledgers_are_read_however_they_are_typed() {
    assert_read_alike(&[
        (LEDGER, "in_progress", "in-progress"),
        (LEDGER, "in_progress", "In Progress"),
        (LEDGER, "}\n  ]", "}, // the only one\n  ],"),
        (LEDGER, "\"tasks\": [", "\"owner\": 1, \"tasks\": [null, \"a remark\","),
        (LEDGER, "\"dependencies\": []", "\"dependencies\": null"),
        (LEDGER, "\"complexity\": 2", "\"complexity\": \"2\""),
        (LEDGER, ".ultra/contexts/", "./contexts/"),
        (LEDGER, ".ultra/contexts/", ".ultra\\\\contexts\\\\"),
        (LEDGER, "\"change_id\": \"c1\"", "\"change_ref\": \"changes/active/c1/intent.md\""),
    ]);
}

#[test]
fn numeric_ids_match_their_strings() {
    let world = World::with_project();
    add_task(&world, "2", &[]);
    edit_json(&world, LEDGER, |ledger| {
        (ledger["tasks"][0]["id"], ledger["tasks"][1]["dependencies"]) = (json!(1), json!([1]));
    });
    complete(&world, "1");
    assert_eq!(assert_route(&world, "ultra-dev")["task"], "2");
    assert_eq!(world.read_json(LEDGER)["tasks"][0]["id"], 1);
    world.ubp(&["check"]).ok();
}

const CONFLICT: &str = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n";

#[test]
fn a_broken_file_is_named_with_its_cause_and_never_rewritten() {
    let world = World::with_project();
    for path in [LEDGER, CONTEXT, INTENT, NORTH_STAR] {
        let sound = world.read(path);
        for (damage, cause) in [(CONFLICT.as_bytes(), "merge conflict"), (b"caf\xe9\n", "UTF-8")] {
            world.write(path, [sound.as_bytes(), damage].concat());
            let words = [path, cause, &format!("line {}", sound.lines().count() + 1)];
            has(&assert_route(&world, Value::Null), &words);
            has(&world.ubp(&["check"]).exits(2).stdout, &words);
            if [LEDGER, CONTEXT].contains(&path) {
                let before = snapshot(&world.project);
                world.ubp(&["task", "done", "t1", "--summary", "Done"]).fails(&words);
                assert_holds(&world.project, &before);
            }
        }
        world.write(path, sound);
    }
}

#[test]
fn a_conflict_quoted_in_a_fence_is_only_an_example() {
    assert_read_alike(&[(CONTEXT, "## Resume Note", &format!("## Example\n\n```\n{CONFLICT}```\n\n## Resume Note"))]);
}

#[test]
fn hooks_tell_the_model_of_a_broken_file_once() {
    let world = World::with_project();
    append(&world, LEDGER, CONFLICT);
    let payload = json!({
        "hook_event_name": "PostToolUse", "session_id": "s1", "cwd": world.project, "tool_name": "Write",
        "tool_input": {"file_path": world.project.join("src/counter.py"), "content": "count = 0\n"}, "tool_response": {},
    });
    let hook = || world.hook("claude", &payload.to_string()).ok().stdout;
    has(&hook(), &[LEDGER, "merge conflict"]);
    assert!(!hook().contains("merge conflict"));
}

#[test]
fn an_array_in_the_ledger_is_not_a_task() {
    let world = World::with_project();
    let (task, digest) =
        (world.read_json(LEDGER)["tasks"][0].clone(), ask(&world, &["digest"])["content_digest"].clone());
    for ledger in [json!({"tasks": [["t1", "Old", "completed"], task]}), json!([task, []]), json!([task, [{"id": 2}]])]
    {
        world.write(LEDGER, ledger.to_string());
        assert_eq!(ask(&world, &["status"])["task"], "t1", "{ledger}");
        assert_eq!(ask(&world, &["digest"])["content_digest"], digest, "{ledger}");
    }
}
