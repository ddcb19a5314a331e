use super::*;

fn audited() -> World {
    let world = World::with_project();
    complete(&world, "t1");
    audit(&world);
    world
}

#[test]
fn shows_one_screen_from_any_directory_and_changes_nothing() {
    let world = World::with_project();
    let before = snapshot(&world.root);
    let screen = run(world.command(&["status"]).current_dir(world.project.join("src")), "").ok().stdout;
    has(&screen, &["ultra-dev", "Change c1: Count", "0 of 1 tasks", "Task t1: Count", NOTE, "no host"]);
    assert!(screen.lines().count() <= 24 && snapshot(&world.root) == before);
}

#[test]
fn a_direction_that_still_needs_clarification_is_not_accepted() {
    let world = World::with_project();
    for direction in ["", "_(Not Yet Defined)_", "Perhaps teams, perhaps shops.\n\n[NEEDS CLARIFICATION]"] {
        world.write(NORTH_STAR, format!("# North Star\n\n## Project Direction\n\n{direction}\n"));
        assert_route(&world, "ultra-research");
    }
}

#[test]
fn several_active_changes_are_named_and_none_is_chosen() {
    let world = World::with_project();
    world.write(".ultra/changes/active/notes/todo.md", "No intent, so no Change.\n");
    assert_route(&world, "ultra-dev");
    world.write(".ultra/changes/active/c2/intent.md", world.read(INTENT));
    let status = assert_route(&world, Value::Null);
    has(&status["question"], &["c1", "c2"]);
    assert_eq!(status["change"], Value::Null);
    has(&ask(&world, &["check"])["warnings"], &["several-active-changes"]);
}

fn assert_decisions_route(route: &str, sections: &[&str]) {
    let world = World::with_project();
    let intent = world.read(INTENT);
    let is_misread = |section: &&&str| {
        world.write(INTENT, format!("{intent}\n## Unresolved Decisions\n\n{section}\n"));
        ask(&world, &["status"])["route"] != route
    };
    let misread: Vec<_> = sections.iter().filter(is_misread).collect();
    assert!(misread.is_empty(), "not routed to {route}: {misread:#?}");
}

#[test]
fn a_blocking_decision_goes_back_to_change() {
    let sections = [
        "- D-1: which store? Blocking. Owner decides.",
        "- D-1: which store keeps the counts when the\n  service restarts? Blocking. Owner decides.",
        "1. D-1: which store? Blocking. Owner decides.",
        "- D-1: which store? Blocking; no owner yet.",
    ];
    assert_decisions_route("ultra-change", &sections);
}

#[test]
fn a_decision_that_does_not_block_leaves_the_route_alone() {
    let sections = [
        "None",
        "- D-1: which colour? Non-blocking.",
        "- D-1: which colour? Blocking: no.",
        "- None blocking.",
        "- D-1: use blocking I/O? Non-blocking.",
    ];
    assert_decisions_route("ultra-dev", &sections);
}

#[test]
fn required_research_comes_before_planning_with_its_question() {
    let world = World::with_project();
    world.write(LEDGER, "[]");
    assert_route(&world, "ultra-plan");
    let section = "\n## Research Disposition\n\n- Disposition: required\n- Question: Which store?\n\
        - Selected lenses: 31\n- Existing evidence: none\n- Required exit evidence: a benchmark\n";
    append(&world, INTENT, section);
    has(&assert_route(&world, "ultra-research"), &["Which store?", "31", "a benchmark"]);
    world.write(".ultra/research/r1/31.md", "# Stores\n");
    world.replace(INTENT, "Existing evidence: none", "Existing evidence: `research/r1/31.md`");
    has(&assert_route(&world, "ultra-plan")["question"], &["a benchmark"]);
}

#[test]
fn the_current_task_is_the_first_that_is_ready_whatever_its_priority() {
    let world = World::with_project();
    add_task(&world, "waits", &["--depends", "urgent"]);
    add_task(&world, "ready", &["--priority", "P3", "--depends", "t1"]);
    add_task(&world, "urgent", &["--priority", "P0"]);
    assert_eq!(assert_route(&world, "ultra-dev")["task"], "t1");
    complete(&world, "t1");
    assert_eq!(assert_route(&world, "ultra-dev")["task"], "ready");
}

#[test]
fn several_tasks_in_progress_leave_no_current_one() {
    let world = World::with_project();
    add_task(&world, "t2", &[]);
    has(&ask(&world, &["task", "start", "t2"])["warnings"], &["t1"]);
    let status = ask(&world, &["status"]);
    assert_eq!(status["task"], Value::Null);
    has(&status["question"], &["t1", "t2"]);
    world.ubp(&["task", "note", "Whose?"]).fails(&["no current task"]);
}

#[test]
fn a_ledger_in_which_nothing_is_ready_goes_back_to_plan() {
    let world = World::with_project();
    complete(&world, "t1");
    add_task(&world, "t2", &["--depends", "ghost"]);
    has(&assert_route(&world, "ultra-plan")["warnings"], &["t2", "ghost"]);
}

#[test]
fn warns_of_a_stalled_task_a_dirty_tree_and_clustered_complexity() {
    let world = World::with_project();
    edit_json(&world, LEDGER, |ledger| ledger["tasks"][0]["started_at"] = json!("2020-01-01T00:00:00Z"));
    ["t2", "t3", "t4"].iter().for_each(|id| add_task(&world, id, &["--complexity", "7"]));
    let status = assert_route(&world, "ultra-dev");
    has(&status["warnings"], &["3 days", "Uncommitted"]);
    has(&status["risks"], &["t2", "t4", "complexity"]);
}

#[test]
fn a_failing_report_is_routed_by_the_owners_dispositions() {
    let world = audited();
    let rule = |dispositions: Value| {
        edit_json(&world, REPORT, |report| {
            report["passed"] = json!(false);
            report["findings"] = json!([{"id": "F-1", "summary": "Slow"}, {"id": "F-2", "summary": "Unwired"}]);
            report["owner_disposition"] = dispositions;
        })
    };
    let accepted = json!({"finding": "F-1", "decision": "accept-risk"});
    rule(json!([accepted]));
    has(&assert_route(&world, Value::Null)["question"], &["F-2"]);
    rule(json!(["The owner said to ship it."]));
    has(&assert_route(&world, Value::Null)["question"], &["owner_disposition"]);
    for (decision, route) in
        [("fix", "dev"), ("research", "research"), ("change-scope", "change"), ("accept-risk", "deliver")]
    {
        rule(json!([accepted, {"finding": "F-2", "decision": decision}]));
        assert_route(&world, format!("ultra-{route}"));
    }
}

#[test]
fn a_passing_report_does_not_outrank_a_ruling_or_a_serious_finding() {
    let world = audited();
    let report = |severity: &str, dispositions: Value| {
        edit_json(&world, REPORT, |report| {
            report["findings"] = json!([{"id": "F-1", "severity": severity}, {"id": "F-2", "severity": "P3"}]);
            report["owner_disposition"] = dispositions;
        })
    };
    report("P2", json!([]));
    assert_route(&world, "ultra-deliver");
    report("P2", json!([{"finding": "F-2", "decision": "fix"}]));
    assert_route(&world, "ultra-dev");
    report("P1", json!([{"finding": "F-1", "decision": "accept-risk"}]));
    assert_route(&world, "ultra-deliver");
    for unclear in [json!([{"finding": "F-1", "decision": "pending"}]), json!(["F-2 is fine"]), json!("Ship it")] {
        report("p0 (critical)", unclear);
        assert_route(&world, Value::Null);
    }
    report("P1", json!([{"finding": "F-1", "decision": "fix"}]));
    edit_json(&world, REPORT, |report| report["findings"][0]["status"] = json!("Resolved"));
    assert_route(&world, "ultra-deliver");
    report("P1", json!([]));
    has(&assert_route(&world, Value::Null)["question"], &["F-1"]);
    world.ubp(&["verify", "report"]);
    assert_eq!(world.read_json(REPORT)["passed"], false);
}

#[test]
fn a_report_goes_stale_with_the_intent_or_the_task_list() {
    let world = audited();
    append(&world, INTENT, "\n## Non-goals\n\n- Charts\n");
    has(&assert_route(&world, "ultra-test")["stale"], &["intent_digest"]);
    audit(&world);
    add_task(&world, "t2", &[]);
    complete(&world, "t2");
    has(&assert_route(&world, "ultra-test")["stale"], &["task_ids"]);
}

#[test]
fn typing_passed_into_a_report_of_a_failed_command_does_not_lead_to_delivery() {
    let world = World::with_project();
    set_criteria(&world, &["`false`"]);
    complete(&world, "t1");
    world.ubp(&["verify"]).exits(2);
    world.ubp(&["verify", "report"]).ok();
    edit_json(&world, REPORT, |report| report["passed"] = json!(true));
    assert_ne!(ask(&world, &["status"])["route"], "ultra-deliver");
}

fn distil(world: &World) {
    let hash = world.git(&["hash-object", PRODUCT]);
    let table = format!("| Spec | Hash | State |\n|---|---|---|\n| `{PRODUCT}` | `{hash}` | current |\n");
    world.write(".ultra/specs/research-distillate.md", format!("# Distillate\n\n## Source Revisions\n\n{table}"));
}

#[test]
fn the_distillate_goes_stale_with_its_spec() {
    let world = World::with_project();
    distil(&world);
    assert_eq!(ask(&world, &["status"])["stale"], json!([]));
    append(&world, PRODUCT, "More.\n");
    has(&ask(&world, &["status"])["stale"], &["research-distillate.md", "product.md"]);
}

#[test]
fn the_distillate_is_fresh_in_a_checkout_with_converted_line_endings() {
    let world = World::with_project();
    world.git(&["config", "core.autocrlf", "true"]);
    world.replace(PRODUCT, "\n", "\r\n");
    distil(&world);
    assert_eq!(ask(&world, &["status"])["stale"], json!([]));
}

#[test]
fn project_text_cannot_steer_the_terminal() {
    let world = World::with_project();
    world.replace(CONTEXT, NOTE, "\u{1b}[2JCleared");
    let screen = world.ubp(&["status"]).ok().stdout;
    assert!(screen.contains("Cleared") && !screen.contains('\u{1b}'), "{screen:?}");
}

#[test]
fn a_chain_of_ten_thousand_tasks_is_read() {
    let world = World::with_project();
    write_chain(&world, 10_000);
    let status = assert_route(&world, "ultra-dev");
    assert_eq!((&status["task"], &status["tasks"]["longest_chain"]), (&json!("t1"), &json!(10_000)));
}
