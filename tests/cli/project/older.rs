//! Projects written by 0.26 and 3.0.

use super::*;

const INTENT: &str = ".ultra/changes/active/export/intent.md";

/// It opens as it is, and says the same after `migrate`.
fn assert_opens_unchanged(world: &World) {
    let before = snapshot(&world.project);
    let status = assert_route(world, "ultra-dev");
    let read = ["change", "task", "resume_note", "stale", "warnings"].map(|key| &status[key]);
    assert_eq!(json!(read), json!(["export", "export-1", "The header is written; the rows are next.", [], []]));
    assert_eq!(finding_codes(world), json!([]));
    assert_eq!(column(&ask(world, &["trace", "export.sh"])["tasks"], "id"), json!(["export-1"]));
    assert_holds(&world.project, &before);
    world.ubp(&["migrate"]).ok();
    world.commit("Migrate");
    assert_eq!(ask(world, &["status"]), status);
    assert_eq!(finding_codes(world), json!([]));
}

/// Completes the work and writes the report as the older tool would, with no content identity.
fn write_report(world: &World, schema: &str, task_ids: Value, also_excluded: &[&str]) {
    complete(world, "export-1");
    world.write(".ultra/evidence/export-1/run.log", "ok\n");
    let report = json!({
        "$schema": schema, "change_id": "export", "task_ids": task_ids, "git_commit": world.git(&["rev-parse", "HEAD"]),
        "intent_digest": sha256(world.read(INTENT)), "passed": true, "run_count": 1, "findings": [], "owner_disposition": [],
        "worktree": {"dirty": true, "diff_digest": reference_digest(world, also_excluded)},
    });
    world.write(REPORT, report.to_string());
}

#[test]
fn a_0_26_project_opens_unchanged() {
    let world = from_fixture("0.26");
    assert_opens_unchanged(&from_fixture("0.26"));
    let verdict = ask(&world, &["verify", "--change"]);
    let commands = json!([["sh export.sh | grep -x id,total"], ["sh -n export.sh", "test -s export.sh", "error"]]);
    assert_eq!(column(&verdict["criteria"], "status"), json!(["verified", "blocked"]));
    assert_eq!(column(&verdict["criteria"], "commands"), commands);
}

#[test]
fn a_0_26_blank_context_does_not_spoil_a_new_task() {
    let world = from_fixture("0.26");
    add_task(&world, "export-2", &["--acceptance", "AC-02"]);
    assert_eq!(ask(&world, &["task", "show", "export-2"])["acceptance_ids"], json!(["AC-02"]));
    world.ubp(&["check"]).ok();
}

#[test]
fn wrapped_risk_flags_are_shown_whole() {
    has(&ask(&from_fixture("0.26"), &["status"])["risks"], &["public file format", "personal data"]);
}

#[test]
fn a_0_26_report_is_judged_by_its_five_identities() {
    let world = from_fixture("0.26");
    write_report(&world, "ultra-test-report-v1", json!(["export-0", "export-1"]), &[]);
    assert_eq!(ask(&world, &["status"])["stale"], json!([]));
    append(&world, ".ultra/evidence/export-1/run.log", "more\n");
    has(&assert_route(&world, "ultra-test")["stale"], &["diff_digest"]);
    world.commit("Record the audit");
    has(&assert_route(&world, "ultra-test")["stale"], &["git_commit"]);
}

#[test]
fn a_3_0_project_opens_unchanged() {
    let world = from_fixture("3.0");
    assert_opens_unchanged(&from_fixture("3.0"));
    let verdict = ask(&world, &["verify", "--change"]);
    assert_eq!(column(&verdict["criteria"], "commands"), json!([["sh export.sh"], []]));
    assert_eq!(verdict["status"], "partial");
}

#[test]
fn a_3_0_north_star_is_accepted_by_its_status_and_pinned_by_the_intent() {
    let world = from_fixture("3.0");
    append(&world, NORTH_STAR, "\nRevised.\n");
    assert_route(&world, "ultra-change");
    world.replace(NORTH_STAR, "`accepted`", "`draft`");
    assert_route(&world, "ultra-research");
}

#[test]
fn a_3_0_report_is_judged_with_its_own_exclusions() {
    let world = from_fixture("3.0");
    write_report(
        &world,
        "ultra-test-report-v2",
        json!(["export-1"]),
        &["evidence/", "reviews/", ".runtime/", "progress/"],
    );
    append(&world, ".ultra/evidence/export-1/run.log", "more\n");
    assert_eq!(ask(&world, &["status"])["stale"], json!([]));
    world.ubp(&["verify", "--change"]).exits(2);
    assert_route(&world, "ultra-deliver");
    append(&world, "export.sh", "exit 0\n");
    has(&assert_route(&world, "ultra-test")["stale"], &["diff_digest"]);
}

#[test]
fn work_on_a_3_0_project_keeps_its_form() {
    let world = from_fixture("3.0");
    let (evidence, context) = (".ultra/evidence/export-1/evidence.json", ".ultra/contexts/task-export-1.md");
    let before = [evidence, context, LEDGER].map(|path| world.read(path));
    world.ubp(&["verify"]).ok();
    complete(&world, "export-1");
    assert_eq!(world.read(evidence), before[0]);
    assert!(world.read(context).starts_with(&before[1]));
    assert_eq!(world.read(LEDGER), before[2].replace("in_progress", "completed"));
    add_task(&world, "export-2", &[]);
    world.ubp(&["task", "start", "export-2"]).ok();
    assert!(!world.read(".ultra/contexts/task-export-2.md").contains("Status"));
}

#[test]
fn the_dimensions_of_3_0_evidence_are_read() {
    let world = from_fixture("3.0");
    world.ubp(&["verify"]).ok();
    assert_eq!(ask(&world, &["task", "done", "export-1", "--summary", "Done"])["warnings"], json!([]));
}
