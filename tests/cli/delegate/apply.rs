//! Bringing a worker's changes in, and throwing them away.

use super::*;

/// Runs the delegation `id`, which edits one file and adds another.
fn finish(world: &World, id: &str) {
    worker(
        world,
        "codex",
        "echo 'count = 1' > src/counter.py; echo new > src/new",
        answer(&["src/counter.py", "src/new"]),
    );
    assert_finished(&result_of(world, &format!("--to codex --write src --id {id}")));
}

#[track_caller]
fn assert_no_trace(world: &World, id: &str) {
    assert_eq!(world.git(&["for-each-ref", "refs/ubp"]), "");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!file_of(world, id, "").exists());
}

#[test]
fn every_kind_of_change_arrives_whatever_the_git_settings() {
    let world = World::with_project();
    for name in ["gone", "moved", "script", "becomes-directory", "becomes-file/a"] {
        world.write(format!("src/{name}"), name);
    }
    world.commit("Add files");
    let settings =
        "[diff]\nnoprefix = true\nexternal = false\ncontext = 0\n[color]\nui = always\n[apply]\nwhitespace = error\n";
    world.write(world.home.join(".gitconfig"), settings);
    let code = r"cd src; rm -r gone becomes-*; mv moved 'a né w'; chmod +x script; ln -s script link; : > empty
        printf '\000\377' > binary; printf 'count = 1 \r\n' > counter.py
        mkdir becomes-directory; echo a > becomes-directory/a; echo b > becomes-file";
    let changed = "gone,moved,a né w,script,link,empty,binary,counter.py,becomes-directory,becomes-directory/a,becomes-file,becomes-file/a";
    let changed: Vec<String> = changed.split(',').map(|name| format!("src/{name}")).collect();
    worker(&world, "codex", code, with(answer(&[]), "changed_files", json!(changed)));
    assert_finished(&result_of(&world, "--to codex --write src --id d1"));

    world.write("notes.txt", "mine\n");
    let head = world.git(&["rev-parse", "HEAD"]);
    run(world.command(&["delegate", "apply", "d1"]).current_dir(world.project.join(".ultra/specs")), "").ok();
    assert_eq!(snapshot(&world.project.join("src")), snapshot(&world.project.join(".ultra/.runtime/worktrees/d1/src")));
    assert_eq!((world.read("notes.txt"), world.git(&["rev-parse", "HEAD"])), ("mine\n".into(), head));
    delegate(&world, "clean d1").ok();
    assert_no_trace(&world, "d1");
}

#[test]
fn a_conflict_is_named_and_changes_nothing() {
    let world = World::with_project();
    finish(&world, "d1");
    for path in ["src/counter.py", "src/new"] {
        world.write(path, "mine\n");
        let before = snapshot(&world.project.join("src"));
        delegate(&world, "apply d1").fails(&["nothing was changed", path]);
        assert_eq!(snapshot(&world.project.join("src")), before);
        delegate(&world, "clean d1").fails(&["never applied"]);
        world.git(&["stash", "--include-untracked"]);
    }
    delegate(&world, "apply d1").ok();
    assert_eq!(world.read("src/counter.py"), "count = 1\n");
}

#[test]
fn applying_twice_is_not_called_a_conflict() {
    let world = World::with_project();
    finish(&world, "d1");
    delegate(&world, "apply d1").ok();
    let again = delegate(&world, "apply d1").fails(&["already applied"]);
    lacks(&again.stderr, &["conflicts"]);
    assert_eq!(world.read("src/new"), "new\n");
}

#[test]
fn work_survives_deleting_the_runtime_directory() {
    let world = World::with_project();
    finish(&world, "d1");
    fs::remove_dir_all(world.project.join(".ultra/.runtime")).unwrap();
    world.git(&["gc", "--prune=now", "--quiet"]);
    delegate(&world, "clean d1").fails(&["never applied"]);
    delegate(&world, "run --to codex --id d1 Count").fails(&["has been used"]);
    assert_eq!(delegate(&world, "apply d1").ok().json()["changed_files"], json!(["src/counter.py", "src/new"]));
    assert_eq!(world.read("src/counter.py") + &world.read("src/new"), "count = 1\nnew\n");
    delegate(&world, "clean d1").ok();
    assert_no_trace(&world, "d1");
}

#[test]
fn clean_discards_work_only_when_forced() {
    let world = World::with_project();
    for verb in ["status", "wait", "cancel", "apply", "clean"] {
        delegate(&world, &format!("{verb} absent")).fails(&["absent"]);
    }
    worker(&world, "codex", "touch src/a outside", answer(&["src/a"]));
    assert_failed(&result_of(&world, "--to codex --write src --id rejected"), "unauthorized_write", "outside");
    delegate(&world, "apply rejected").fails(&["unauthorized_write"]);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    delegate(&world, "clean rejected").fails(&["--force"]);
    delegate(&world, "clean rejected --force").ok();
    assert_no_trace(&world, "rejected");

    finish(&world, "edited");
    delegate(&world, "apply edited").ok();
    world.write(".ultra/.runtime/worktrees/edited/src/new", "improved\n");
    delegate(&world, "clean edited").fails(&["after the run", "--force"]);
    delegate(&world, "clean edited --force").ok();
    assert_no_trace(&world, "edited");
}

#[test]
fn an_id_without_saved_work_is_free_again_after_deleting_the_runtime_directory() {
    let world = World::with_project();
    worker(&world, "codex", "", answer(&[]));
    assert_finished(&result_of(&world, "--to codex --id d1"));
    fs::remove_dir_all(world.project.join(".ultra/.runtime")).unwrap();
    assert_finished(&result_of(&world, "--to codex --id d1"));
    delegate(&world, "clean d1").ok();
    assert_no_trace(&world, "d1");
}
