use super::*;

/// `check` exits 2 with exactly one finding.
#[track_caller]
fn assert_finds(world: &World, code: &str, words: &[&str]) {
    let findings = &world.ubp(&["check", "--json"]).exits(2).json()["findings"];
    assert_eq!(column(findings, "code"), json!([code]), "{findings:#}");
    has(findings, words);
}

#[test]
fn a_sound_project_has_no_findings() {
    let world = initialised();
    open_change(&world, "c1", "true", &[]);
    world.write(
        of_change("c1", "contexts/task-t1.md"),
        World::with_project().read(CONTEXT).replace("in_progress", "pending"),
    );
    world.commit("Plan");
    assert_eq!(world.ubp(&["check"]).ok().stdout, "No findings.\n");
}

#[test]
fn a_cycle_is_given_with_its_chain_alone() {
    let world = World::with_project();
    for (id, after) in [("outside", "a"), ("a", "b"), ("b", "c"), ("c", "a")] {
        add_task(&world, id, &["--depends", after]);
    }
    assert_finds(&world, "dependency-cycle", &[": a -> b -> c -> a."]);
}

#[test]
fn each_broken_reference_is_named() {
    let world = World::with_project();
    world.write(world.root.join("outside.md"), "# Scope\n");
    for (path, from, to, code, word) in [
        (LEDGER, "#scope", "#absent", "broken-trace", "#absent"),
        (LEDGER, "specs/product.md", "specs/absent.md", "broken-trace", "absent.md"),
        (LEDGER, "specs/product.md", "../outside.md", "broken-trace", "outside.md"),
        (INTENT, "#scope", "#absent", "broken-trace", "AC-1"),
        (LEDGER, "\"dependencies\": []", "\"dependencies\": [\"ghost\"]", "unknown-dependency", "ghost"),
        (LEDGER, "\"c1\"", "\"c9\"", "unknown-change", "t1"),
        (CONTEXT, "`AC-1`", "`AC-1`, `AC-7`", "unknown-acceptance", "AC-7"),
        (CONTEXT, "`AC-1`", "none", "uncovered-acceptance", "AC-1"),
        (CONTEXT, "in_progress", "completed", "status-mismatch", "completed"),
        (
            CONTEXT,
            "## Resume",
            "## Trace\n\n**Hard Constraints**: `HC-1`, `HC-10`\n\n## Resume",
            "unknown-constraint",
            "HC-10",
        ),
    ] {
        let sound = world.read(path);
        world.replace(path, from, to);
        assert_finds(&world, code, &[word]);
        world.write(path, sound);
    }
}

#[test]
fn a_context_that_is_missing_or_outside_the_project_is_reported() {
    let world = World::with_project();
    add_task(&world, "t2", &[]);
    let outside = world.write(world.root.join("outside.md"), "# Task t2\n");
    for path in [json!("contexts/absent.md"), json!("../outside.md"), json!(outside), Value::Null] {
        edit_json(&world, LEDGER, |ledger| ledger["tasks"][1]["context_file"] = path);
        assert_finds(&world, "missing-context", &["t2"]);
    }
}

#[test]
fn a_task_id_used_twice_is_reported() {
    let world = World::with_project();
    add_task(&world, "t2", &[]);
    world.replace(LEDGER, "\"t2\"", "\"t1\"");
    assert_finds(&world, "duplicate-id", &["t1"]);
}

#[test]
fn a_change_in_two_states_is_reported() {
    let world = World::with_project();
    world.write(".ultra/changes/archive/c1/intent.md", world.read(INTENT));
    has(&world.ubp(&["check"]).exits(2).stdout, &["active/c1", "archive/c1"]);
}

#[test]
fn canonical_files_that_git_ignores_are_reported() {
    let world = World::with_project();
    world.write(".gitignore", ".ultra/\n");
    world.ubp(&["check"]).ok();
    add_task(&world, "t2", &[]);
    assert_finds(&world, "ignored-by-git", &[".ultra/contexts/task-t2.md"]);
}

#[test]
fn malformed_json_is_given_with_its_line_and_column() {
    let world = World::with_project();
    world.write(LEDGER, "{\n  \"tasks\": [\n    {\"id\": oops}\n  ]\n}\n");
    assert_finds(&world, "malformed-file", &[LEDGER, "line 3, column 12"]);
}

#[test]
fn malformed_evidence_is_reported() {
    let world = World::with_project();
    world.write(EVIDENCE, "{\n  \"commands\": oops\n}\n");
    assert_finds(&world, "malformed-file", &[EVIDENCE, "line 2"]);
}

#[test]
fn anchors_tell_non_ascii_headings_apart_and_skip_code() {
    let world = World::with_project();
    append(&world, PRODUCT, "\n## 计数规则\n\n### Requirement: Größe & Maß\n\n```sh\n# fenced\n```\n");
    for (anchor, resolves) in [("计数规则", true), ("requirement-größe-maß", true), ("其他", false), ("fenced", false)]
    {
        edit_json(&world, LEDGER, |ledger| ledger["tasks"][0]["trace_to"] = json!(format!("{PRODUCT}#{anchor}")));
        assert_eq!(finding_codes(&world), if resolves { json!([]) } else { json!(["broken-trace"]) }, "{anchor}");
    }
}
