//! Broken payloads and broken project files never break the host.

use super::conversation::{Conversation, heard};
use super::*;

#[test]
fn a_broken_payload_is_silent_and_doctor_finds_it() {
    let world = World::with_project();
    world.ubp(&["install", "--host", "claude"]).ok();
    let deep = "[".repeat(100_000);
    let mistyped = r#"{"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": 7, "cwd": "/\u0000"}"#;
    for payload in ["", "{", r#"{"password": "hunter2hunter2", "#, &deep, mistyped] {
        assert_eq!(heard("claude", &world.hook("claude", payload)), "");
    }
    let report = world.ubp(&["doctor", "--host", "claude", "--json"]).stdout;
    has(&report, &["hook-failures", "4 hook call"]);
    lacks(&report, &["hunter2"]);
}

#[test]
fn a_payload_that_is_no_event_gets_no_answer() {
    let world = project();
    for host in HOSTS.into_iter().chain(["no-such-host"]) {
        for payload in ["", "null", "[]", "7", "{}"] {
            assert_eq!(heard(host, &world.hook(host, payload)), "", "{host}: {payload}");
        }
    }
}

#[test]
fn a_file_that_cannot_be_used_is_named_once_and_the_guard_holds() {
    let world = project();
    let ledger = world.read(LEDGER);
    let utf16: Vec<u8> = format!("\u{feff}{ledger}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let conflict = format!("<<<<<<< HEAD\n{ledger}=======\n{ledger}>>>>>>> other\n");
    add_second_task(&world, "in_progress");
    let two_active = world.read(LEDGER);
    let latin1 = b"## Acceptance Criteria\n\n- caf\xe9\n".to_vec();
    for (path, bytes) in [(LEDGER, utf16), (LEDGER, conflict.into()), (LEDGER, two_active.into()), (CONTEXT, latin1)] {
        world.write(LEDGER, &ledger);
        world.write(path, bytes);
        let conversation = Conversation::new(&world, "claude");
        let said = conversation.start();
        has(&said, &[GOAL]);
        assert_eq!(said.matches(path).count(), 1, "{said}");
        assert_eq!(conversation.edit("a.txt", "", "a\n"), "");
        has(&conversation.command(FORCE_PUSH), &["DENY"]);
    }
}

#[test]
fn a_slip_in_the_ledger_is_never_passed_over_in_silence() {
    let world = project();
    let ledger = world.read(LEDGER);
    let comma = ledger.replace("\n  ]", ",\n  ]");
    for text in
        [format!("\u{feff}{ledger}"), ledger.replace('\n', "\r\n"), comma, ledger.replace("in_progress", "in-progress")]
    {
        world.write(LEDGER, &text);
        let said = Conversation::new(&world, "claude").start();
        assert!(said.contains(CRITERION) || said.contains(LEDGER), "{text}: {said}");
    }
}

#[test]
fn a_mended_ledger_is_used_at_once() {
    let world = project();
    let ledger = world.read(LEDGER);
    world.write(LEDGER, "{");
    let conversation = Conversation::begun(&world, "claude");
    world.write(LEDGER, ledger);
    has(&conversation.prompt(), &[CRITERION, NOTE]);
}

#[test]
fn ten_thousand_tasks_with_unknown_keys_add_nothing_to_the_briefing() {
    let world = project();
    let plain = Conversation::new(&world, "claude").start();
    let mut ledger = world.read_json(LEDGER);
    let finished = |number| json!({"id": format!("old{number}"), "title": "Old", "status": "completed", "change_id": "c1", "colour": "red"});
    ledger["tasks"].as_array_mut().unwrap().extend((0..10_000).map(finished));
    world.write(LEDGER, ledger.to_string());
    assert_eq!(Conversation::new(&world, "claude").start(), plain);
}

#[test]
fn hooks_work_without_git_on_the_path_or_a_usable_state() {
    let mut world = World::with_project();
    world.state = Some(world.write(world.root.join("a-file"), "").join("state"));
    let payload =
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": world.project, "tool_name": "Bash"});
    for (command, expected) in [("git push -f", "DENY"), ("ls", "Branch: main")] {
        let mut payload = payload.clone();
        payload["tool_input"] = json!({"command": command});
        let ran = run(world.command(&["hook", "--host", "claude"]).env_remove("PATH"), &payload.to_string());
        has(&heard("claude", &ran), &[expected]);
    }
}
