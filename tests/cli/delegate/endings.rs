//! Every way for a run to end gives one truthful result.

use super::*;

#[test]
fn the_last_valid_answer_counts_and_nothing_less() {
    let world = World::with_project();
    let say = |message: String| {
        worker(&world, "codex", "", message);
        result_of(&world, "--to codex")
    };
    let blocked = with(with(answer(&[]), "status", json!("blocked")), "questions", json!(["Which {one}?"]));
    let result = say(format!("First {}, but then:\n```json\n{blocked:#}\n```\nThanks {{.", answer(&[])));
    assert_eq!((&result["status"], &result["questions"]), (&blocked["status"], &blocked["questions"]));
    let result = say(with(answer(&[]), "status", json!("failed")).to_string());
    assert!(result["status"] == "failed" && result["failure_type"].is_null(), "{result}");

    assert_failed(&say("All done!".into()), "missing_result", "All done!");
    for (key, value) in [
        ("status", json!("done")),
        ("status", json!("blocked")),
        ("summary", json!(" ")),
        ("evidence", json!([""])),
        ("questions", Value::Null),
        ("checks", json!([{"command": "make", "status": "ok"}])),
        ("changed_files", json!(["../a"])),
        ("changed_files", json!(["a", "a"])),
        ("extra", json!(1)),
    ] {
        assert_failed(&say(with(answer(&[]), key, value).to_string()), "invalid_result", "invalid");
    }
}

#[test]
fn a_good_answer_does_not_hide_a_bad_run() {
    let world = World::with_project();
    let own = "own=$(dirname \"$UBP_DELEGATE_INSTRUCTION_FILE\"); id=$(basename \"$own\")";
    let block_ref = "touch src/a; refs=$(git rev-parse --git-common-dir)/refs/ubp/delegations; mkdir -p \"$refs\"; touch \"$refs/$id.lock\"";
    for (code, declared, failure_type, cause) in [
        ("echo >> \"$own/worker-spec.json\"", &[][..], "worker_spec_changed", "worker-spec.json"),
        ("echo >> \"$own/instruction.md\"", &[], "instruction_changed", "instruction.md"),
        ("rm \"$UBP_DELEGATE_PERMISSION_FILE\"", &[], "permission_changed", "permission.json"),
        ("echo >> \"$own/result-schema.json\"; exit 1", &[], "output_schema_changed", "result-schema.json"),
        ("trap 'exit 3' EXIT", &[], "process_exit", "3"),
        ("touch src/a", &[], "changed_files_mismatch", "src/a"),
        ("", &["src/a"], "changed_files_mismatch", "src/a"),
        ("rm .git", &[], "inspection_failed", "could not be checked"),
        (block_ref, &["src/a"], "save_failed", "only in the worktree"),
        ("mkdir \"$own/stdout.log\"", &[], "supervisor_error", "stdout.log"),
    ] {
        worker(&world, "codex", &format!("{own}\n{code}"), answer(declared));
        assert_failed(&result_of(&world, "--to codex --write src"), failure_type, cause);
    }
    world.write(world.bin.join("codex"), "#!/absent/interpreter\n");
    assert_failed(&result_of(&world, "--to codex"), "spawn_error", "could not be started");
    assert_eq!(snapshot(&world.root.join("tmp")).len(), 0, "no scratch directory is left");
}

#[test]
fn a_killed_host_reports_the_signal_and_what_it_had_changed() {
    let world = World::with_project();
    world.stand_in("codex", "touch src/half; kill -KILL $$");
    let result = result_of(&world, "--to codex --write src");
    assert_eq!(
        json!([result["exit_code"], result["signal"], result["changed_files"]]),
        json!([null, "SIGKILL", ["src/half"]])
    );
    assert_failed(&result, "process_exit", "SIGKILL");
}
