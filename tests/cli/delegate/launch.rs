//! The two forms of `delegate run`, what they refuse, and the files they leave.

use super::*;
use std::os::unix::fs::PermissionsExt;

const ENVELOPE: &str = "run --to codex --instruction .ultra/.runtime/delegations/d1/instruction.md \
    --permission .ultra/.runtime/delegations/d1/permission.json --worktree .ultra/.runtime/worktrees/d1";
const BY_DIRECTORY: &str = "--delegation .ultra/.runtime/delegations/d1";

fn permission(roots: &[&str]) -> Value {
    json!({"$schema": "ultra-delegation-permission-v1", "writable_roots": roots, "external_effects": []})
}

fn with_envelope() -> World {
    let world = World::with_project();
    world.git(&["worktree", "add", "--detach", ".ultra/.runtime/worktrees/d1"]);
    world.write(file_of(&world, "d1", "instruction.md"), "Count twice.\n");
    world.write(file_of(&world, "d1", "permission.json"), permission(&["./src/", "src"]).to_string());
    let code = "cat \"$UBP_DELEGATE_INSTRUCTION_FILE\" > \"$UBP_DELEGATE_WORKTREE/src/b\"; touch src/a";
    worker(&world, "codex", code, answer(&["src/b", "src/a"]));
    world
}

#[test]
fn an_envelope_gives_a_receipt_and_one_result_that_match_its_files() {
    let world = with_envelope();
    assert_eq!(delegate(&world, &format!("status {BY_DIRECTORY}")).ok().json()["status"], "not_started");
    delegate(&world, &format!("wait {BY_DIRECTORY}")).fails(&["not running"]);
    delegate(&world, &format!("cancel {BY_DIRECTORY}")).fails(&["never started"]);

    let receipt = delegate(&world, &format!("{ENVELOPE} --timeout 90.5")).ok().json();
    let waited = delegate(&world, &format!("wait {BY_DIRECTORY}")).ok();
    let (result, head) = (waited.json(), world.git(&["rev-parse", "HEAD"]));
    assert_finished(&result);
    assert_eq!(waited.stdout.lines().count(), 1);
    assert_eq!(receipt, world.read_json(file_of(&world, "d1", "receipt.json")));
    assert_eq!(result, world.read_json(receipt["result_file"].as_str().unwrap()));
    for (object, expected) in [
        (&receipt, json!({"$schema": "ultra-delegation-receipt-v1", "status": "started", "timeout_ms": 90_500})),
        (&result, json!({"changed_files": ["src/a", "src/b"], "final_head": head, "exit_code": 0, "signal": null})),
    ] {
        let shared = json!({"delegation_id": "d1", "host": "codex", "base_head": head, "read_only": false});
        for (key, value) in expected.as_object().unwrap().iter().chain(shared.as_object().unwrap()) {
            assert_eq!(object.get(key), Some(value), "{key}");
        }
        for (key, name) in [
            ("instruction_digest", "instruction.md"),
            ("permission_digest", "permission.json"),
            ("output_schema_digest", "result-schema.json"),
        ] {
            assert_eq!(object[key], sha256(world.read(file_of(&world, "d1", name))));
        }
    }
    for name in ["result-schema.json", "worker-spec.json", "result.json"] {
        assert_eq!(file_of(&world, "d1", name).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{name}");
    }
    assert_eq!(world.read(".ultra/.runtime/worktrees/d1/src/b"), "Count twice.\n");
    assert_eq!(world.git(&["status", "--porcelain"]), "", "nothing is merged");
    assert_eq!(delegate(&world, "cancel d1").ok().json(), json!({"status": "already_terminal", "result": result}));
    delegate(&world, ENVELOPE).fails(&["has been used"]);
}

#[test]
fn a_bad_envelope_is_refused_and_leaves_the_id_free() {
    let world = with_envelope();
    let path = file_of(&world, "d1", "permission.json");
    for (granted, cause) in [
        (with(permission(&[]), "$schema", json!("other")), "$schema"),
        (with(permission(&[]), "readable_roots", json!([])), "readable_roots"),
        (with(permission(&[]), "external_effects", json!(["push"])), "external_effects"),
        (permission(&[".ultra/specs"]), "never writes"),
        (permission(&["src/../.ultra"]), "never writes"),
        (permission(&[".."]), "`..`"),
        (permission(&["/tmp"]), "`/tmp`"),
        (permission(&["absent"]), "`absent`"),
        (permission(&["src/counter.py"]), "directory"),
    ] {
        world.write(&path, granted.to_string());
        delegate(&world, ENVELOPE).fails(&[cause]);
    }
    world.write(&path, permission(&["src"]).to_string());
    world.write(world.root.join("instruction.md"), "Count.\n");
    for (from, to, cause) in [
        ("codex", "nobody", "nobody"),
        ("worktrees/d1", "worktrees/d1/src", "top of a Git worktree"),
        (".ultra/.runtime/worktrees/d1", ".", "inside the project"),
        (".ultra/.runtime/delegations/d1/instruction.md", "../instruction.md", "inside the project"),
        (".runtime/delegations/d1/instruction.md", "north-star.md", "one directory"),
    ] {
        delegate(&world, &ENVELOPE.replace(from, to)).fails(&[cause]);
    }
    for flag in ["--timeout=0", "--timeout=86401", "--timeout=NaN", "--to=codex", "--model=", "--unknown"] {
        delegate(&world, &format!("{ENVELOPE} {flag}")).exits(1);
    }
    let stray = world.write(".ultra/.runtime/worktrees/d1/stray", "");
    delegate(&world, ENVELOPE).fails(&["not clean", "stray"]);
    fs::remove_file(stray).unwrap();
    assert_finished(&delegate(&world, &format!("{ENVELOPE} --wait")).ok().json());
}

#[test]
fn one_line_makes_the_worktree_and_says_what_is_not_in_it() {
    let world = World::with_project();
    let host = worker(&world, "codex", "test ! -e notes.txt && cp src/counter.py docs/copy", answer(&["docs/copy"]));
    let elsewhere = world.root.join("elsewhere");
    fs::rename(host, &elsewhere).unwrap();
    world.write("notes.txt", "");
    let start = |id: &str, root: &str| {
        let mut command =
            world.command(&["delegate", "run", "--to", "codex", "--wait", "--id", id, "--write", root, "Copy"]);
        run(command.env("UBP_DELEGATE_CODEX_BIN", &elsewhere), "")
    };
    for (id, root, cause) in
        [("d1", ".ultra", ".ultra"), ("d1", ".git", ".git"), ("d1", "..", "outside"), ("../up", "docs", "../up")]
    {
        start(id, root).fails(&[cause]);
    }
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);

    let ran = start("d1", "docs").ok();
    assert_finished(&ran.json());
    has(&ran.stderr, &["Uncommitted", "notes.txt", "ubp delegate apply d1"]);
    assert!(world.git(&["worktree", "list"]).contains("worktrees/d1"));
    start("d1", "docs").fails(&["has been used"]);
    assert_finished(&delegate(&world, "status d1").ok().json());
}

#[test]
fn a_key_reaches_the_host_and_no_file() {
    let world = World::with_project();
    let message = with(answer(&["src/a"]), "summary", json!(format!("Used {KEY}.")));
    let start = |id: &str| {
        let mut command =
            world.command(&["delegate", "run", "--to", "codex", "--wait", "--id", id, "--write", "src", "Count"]);
        let ran = run(command.env("OPENAI_API_KEY", KEY), "").ok();
        assert!(!format!("{ran:?}").contains(KEY), "{ran:?}");
        ran.json()
    };
    worker(&world, "codex", "test -n \"$OPENAI_API_KEY\" && touch src/a; env >&2", message);
    assert_finished(&start("good"));
    world.stand_in("codex", "echo \"rejected $OPENAI_API_KEY\" >&2; exit 1");
    assert_failed(&start("bad"), "process_exit", "rejected");
    assert!(!world.git(&["show", "refs/ubp/delegations/good"]).contains(KEY));
    for directory in [&world.project, &world.home, &world.root.join("tmp")] {
        assert_nowhere(directory, KEY);
    }
}

#[test]
fn runs_started_together_each_get_their_own_id_and_result() {
    let world = World::with_project();
    worker(&world, "codex", "", answer(&[]));
    assert_finished(&result_of(&world, "--to codex"));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_finished(&result_of(&world, "--to codex")));
        }
    });
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 8);
}
