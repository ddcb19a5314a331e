use super::*;

/// Runs the commands at once, each split at its spaces.
fn together(world: &World, commands: impl IntoIterator<Item = String>) -> Vec<Ran> {
    std::thread::scope(|scope| {
        let start = |command: String| scope.spawn(move || world.ubp_line(&command));
        let threads: Vec<_> = commands.into_iter().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[track_caller]
fn all_succeed(world: &World, commands: impl IntoIterator<Item = String>) {
    together(world, commands).into_iter().for_each(|ran| drop(ran.ok()));
}

#[test]
fn concurrent_task_edits_all_land_and_readers_see_whole_files() {
    let world = World::with_project();
    all_succeed(&world, (0..12).map(|number| format!("task add n{number} --title More --trace {PRODUCT}")));
    let edits = |number| {
        [
            format!("task done n{number} --summary Done"),
            format!("task note Note{number} --task n{number}"),
            "task show t1".into(),
        ]
    };
    all_succeed(&world, (0..12).flat_map(edits));
    let status = ask(&world, &["status"]);
    assert_eq!((&status["tasks"]["total"], &status["tasks"]["completed"]), (&json!(13), &json!(12)));
    for number in 0..12 {
        let context = world.read(format!(".ultra/contexts/task-n{number}.md"));
        has(&context, &["**Status**: completed", &format!("\nNote{number}\n"), "**Summary**: Done"]);
    }
    assert_eq!(world.git(&["ls-files", "--others"]).lines().count(), 12);
}

#[test]
fn of_rival_writers_exactly_one_wins() {
    let world = World::with_project();
    let winners = |runs: Vec<Ran>| runs.iter().filter(|ran| ran.code == 0).count();
    assert_eq!(
        winners(together(&world, (0..6).map(|title| format!("task add t2 --title {title} --trace {PRODUCT}")))),
        1
    );
    assert_eq!(winners(together(&world, (0..6).map(|reason| format!("change abandon --reason {reason}")))), 1);
    assert_eq!(winners(together(&world, (0..6).map(|number| format!("change new n{number} --title Next")))), 1);
    world.ubp(&["check"]).ok();
}

#[test]
fn concurrent_evidence_writers_lose_nothing() {
    let world = World::with_project();
    let names = ["tests_written", "persistence_real", "feature_flags_audit", "vertical_slice"];
    let judgments = names.map(|name| format!("verify dimension {name} --status satisfied --rationale Seen"));
    all_succeed(&world, judgments.into_iter().chain(["verify".into(), "verify".into()]));
    let evidence = world.read_json(EVIDENCE);
    let statuses: Vec<_> = evidence["dimensions"].as_object().unwrap().values().map(|value| &value["status"]).collect();
    assert_eq!(statuses, ["satisfied"; 6]);
    assert_eq!(column(&evidence["commands"], "exit_code"), json!([0]));
}

#[test]
fn another_writers_unfinished_file_does_not_make_evidence_stale() {
    let world = World::with_project();
    world.ubp(&["verify"]).ok();
    world.write(".ultra/.ubp-tmp-4242", "{\"tasks\": [");
    assert_eq!(ask(&world, &["verify", "status"])["status"], "verified");
}
