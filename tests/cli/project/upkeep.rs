//! Which tasks are ready, dropped or someone else's.

use super::*;

fn ready(world: &World) -> Vec<String> {
    let tasks = ask(world, &["task", "list"]);
    let ready = tasks.as_array().unwrap().iter().filter(|task| task["ready"] == true);
    ready.map(|task| task["id"].as_str().unwrap().into()).collect()
}

#[test]
fn a_dropped_task_keeps_its_row_and_holds_nothing_up() {
    let world = initialised();
    open_change(&world, "c1", "true", &[]);
    add_task(&world, "t2", &["--depends", "t1", "--acceptance", "AC-1"]);
    assert_eq!(ready(&world), ["t1"]);
    has(&world.ubp(&["task", "drop", "t1", "--reason", "Done elsewhere"]).ok().stdout, &["t2"]);
    assert_eq!(ready(&world), ["t2"]);
    has(&world.read(of_change("c1", "tasks.json")), &["dropped", "Done elsewhere"]);
    complete(&world, "t2");
    assert_route(&world, "ultra-test");
}

#[test]
fn a_task_that_another_worktree_has_started_is_not_offered() {
    let world = initialised();
    open_change(&world, "c1", "true", &[]);
    add_task(&world, "t2", &[]);
    world.commit("Plan");
    world.git(&["worktree", "add", "../other"]);
    run(world.command(&["task", "start", "t1"]).current_dir(world.root.join("other")), "").ok();
    assert_eq!(ready(&world), ["t2"]);
    assert_eq!(ask(&world, &["status"])["task"], "t2");
    run(world.command(&["change", "abandon", "--reason", "Moved"]).current_dir(world.root.join("other")), "").ok();
    has(&world.ubp(&["task", "drop", "t1", "--reason", "Theirs"]).ok().stdout, &["already started"]);
}

#[test]
fn a_task_of_an_ended_change_cannot_start_and_satisfies_a_dependency_only_if_finished() {
    let world = initialised();
    open_change(&world, "first", "true", &[]);
    add_task(&world, "left", &[]);
    complete(&world, "t1");
    world.ubp(&["change", "abandon", "--reason", "Too costly"]).ok();
    open_change(&world, "second", "true", &[]);
    world.ubp(&["task", "start", "first/left"]).fails(&["first"]);
    add_task(&world, "t2", &["--depends", "first/t1"]);
    add_task(&world, "t3", &["--depends", "first/left"]);
    assert_eq!(ready(&world), ["t1", "t2"]);
}

#[test]
fn show_gives_the_words_and_the_command_of_each_criterion() {
    let shown = World::with_project().ubp(&["task", "show"]).ok().stdout;
    has(&shown, &["AC-1", "A counter exists", "test -f src/counter.py"]);
}
