use super::*;

#[test]
fn new_writes_a_draft_with_every_heading() {
    let world = World::new();
    world.ubp(&["init"]).ok();
    world.ubp(&["change", "new", "c1", "--title", "Fill {{profile}}\nin", "--profile", "major"]).ok();
    let intent = world.read(INTENT);
    assert!(intent.starts_with("# Change c1: Fill {{profile}} in\n\n> **Status**: draft\n> **Profile**: major\n"));
    let headings: Vec<&str> = intent.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    let expected = "Outcome, Acceptance, Non-goals, Public Seams, Reconciliation, Research Disposition, \
        Planning Posture, Recovery, Unresolved Decisions";
    assert_eq!(headings.join(", "), expected);
}

#[test]
fn new_refuses_a_second_active_change_a_taken_id_and_a_path() {
    let world = World::with_project();
    let new = |id| world.ubp(&["change", "new", id, "--title", "Next"]);
    new("c2").fails(&["c1", "active"]);
    world.ubp(&["change", "abandon", "--reason", "Not needed"]).ok();
    new("c1").fails(&["abandoned/c1"]);
    new("../c2").fails(&["../c2"]);
    new("2.0_next-1").ok();
}

#[test]
fn archive_needs_completed_tasks_and_a_delivery_and_only_moves_files() {
    let world = World::with_project();
    world.ubp(&["change", "archive"]).fails(&["t1"]);
    complete(&world, "t1");
    world.ubp(&["change", "archive"]).fails(&["delivery.md"]);
    world.write(".ultra/changes/active/c1/delivery.md", "# Delivery: c1\n");
    world.write(".ultra/changes/active/c1/notes/sketch.txt", "Kept\n");
    audit(&world);
    let before = (snapshot(&world.project.join(".ultra/changes/active")), world.read(LEDGER));
    world.ubp(&["change", "archive"]).ok();
    assert!((snapshot(&world.project.join(".ultra/changes/archive")), world.read(LEDGER)) == before);
    world.ubp(&["change", "archive"]).fails(&["no active Change"]);
}

#[test]
fn abandon_appends_the_closure_and_leaves_the_tasks_as_history() {
    let world = World::with_project();
    let (intent, ledger) = (world.read(INTENT), world.read(LEDGER));
    world.ubp(&["change", "abandon", "--reason", "Too\ncostly", "--successor", "c2"]).ok();
    let closed = world.read(".ultra/changes/abandoned/c1/intent.md");
    let parts =
        ["## Abandonment", "- Date: 2", "- Owner decision:", "- Reason: Too costly", "- Recovery or successor: c2"];
    has(closed.strip_prefix(&intent).unwrap(), &parts);
    assert_eq!(world.read(LEDGER), ledger);
    world.ubp(&["change", "new", "c2", "--title", "Next"]).ok();
    assert_eq!(assert_route(&world, "ultra-change")["task"], Value::Null);
    world.ubp(&["check"]).ok();
}

#[test]
fn a_new_change_does_not_inherit_the_last_audit() {
    let world = World::with_project();
    complete(&world, "t1");
    audit(&world);
    let (old_report, intent) = (world.read(REPORT), world.read(INTENT));
    world.write(".ultra/changes/active/c1/delivery.md", "# Delivery: c1\n");
    world.ubp(&["change", "archive"]).ok();
    world.ubp(&["change", "new", "c2", "--title", "Next"]).ok();
    assert_eq!(world.read(REPORT), old_report);

    world.write(of_change("c2", "intent.md"), intent);
    add_task(&world, "t2", &["--acceptance", "AC-1"]);
    complete(&world, "t2");
    world.ubp(&["verify", "--change"]).ok();
    world.ubp(&["verify", "report"]).ok();
    has(&assert_route(&world, "ultra-test")["evidence"], &["has not covered"]);

    let own_report = of_change("c2", "test-report.json");
    world.write(&own_report, &old_report);
    world.ubp(&["verify", "report"]).fails(&[&own_report, "`c1`", "`change_id` to `c2`"]);
    assert_eq!(world.read(own_report), old_report);
}

#[test]
fn a_shared_audit_that_was_never_stamped_stays_with_the_change_that_ends() {
    let world = World::with_project();
    world.write(REPORT, json!({"change_id": null, "residual_risks": ["Clock skew"]}).to_string());
    world.ubp(&["change", "abandon", "--reason", "Not needed"]).ok();
    world.ubp(&["change", "new", "c2", "--title", "Next"]).ok();
    assert_eq!(world.read_json(REPORT), json!({"change_id": "c1", "residual_risks": ["Clock skew"]}));
    assert_eq!(world.read_json(of_change("c2", "test-report.json"))["residual_risks"], json!([]));
}

#[test]
fn work_committed_before_the_intent_belongs_to_the_change() {
    let world = World::with_project();
    let intent = world.read(INTENT);
    world.ubp(&["change", "abandon", "--reason", "Not needed"]).ok();
    world.write("src/earlier.py", "def earlier():\n    pass\n");
    world.commit("Abandon");
    world.write(".ultra/changes/active/c2/intent.md", intent);
    add_task(&world, "t2", &[]);
    world.ubp(&["task", "start", "t2"]).ok();
    world.write("src/counter.py", "def orphan():\n    pass\n");
    world.git(&["commit", "--message", "Code alone", "src/counter.py"]);
    for _ in ["before the intent is committed", "and after"] {
        assert_eq!(ask(&world, &["review", "start", "--change"])["diff_files"], json!(["src/counter.py"]));
        let findings = ask(&world, &["check"])["findings"].to_string();
        assert!(findings.contains("`orphan`") && !findings.contains("`earlier`"), "{findings}");
        world.commit("The records");
    }
}

#[test]
fn an_accepted_change_needs_a_criterion() {
    let world = World::new();
    world.ubp(&["init"]).ok();
    world.ubp(&["change", "new", "c1", "--title", "Empty"]).ok();
    assert_eq!(finding_codes(&world), json!([]));
    world.replace(INTENT, ": draft", ": accepted");
    assert_eq!(finding_codes(&world), json!(["no-acceptance"]));
}
