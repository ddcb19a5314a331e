//! What `migrate` makes of the rows of the Claude harness's ledger.

use super::*;

#[test]
fn migrate_carries_every_criterion_and_drops_a_cancelled_task() {
    let world = World::new();
    let rows = json!([
        {"id": 1, "title": "Old", "status": "cancelled"},
        {"id": 2, "title": "Export CSV", "status": "pending", "description": "Export",
         "acceptance_criteria": ["Export CSV", {"description": "p95 ms", "max": 200}],
         "subtasks": [{"title": "Header", "acceptance_criteria": ["Has names"]}]},
    ]);
    world.write(".ultra/tasks/tasks.json", json!({"tasks": rows}).to_string());
    world.ubp(&["migrate"]).ok();
    has(
        &world.read(".ultra/changes/active/migrated/contexts/task-2.md"),
        &["## Context\n\nExport\n", "- [ ] Export CSV\n- [ ] p95 ms; max: 200\n- [ ] Header: Has names\n"],
    );
    let cancelled = &world.read_json(".ultra/changes/active/migrated/tasks.json")["tasks"][0];
    assert_eq!(cancelled["status"], "dropped");
    has(&cancelled["dropped_because"], &["cancelled"]);
}
