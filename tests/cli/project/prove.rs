//! `verify --prove`.

use super::*;

fn proof_of(test: &str) -> (World, Value) {
    let world = initialised();
    open_change(&world, "c1", "sh tests/count.sh", &[]);
    world.write("tests/count.sh", test);
    world.write("src/counter.py", "count = 1\n");
    let verdict = world.ubp(&["verify", "--prove", "--json"]).ok().json();
    (world, verdict["criteria"][0]["proof"].clone())
}

#[test]
fn a_test_that_fails_on_the_base_is_proven_and_that_run_is_kept() {
    let (world, proof) = proof_of("cat src/counter.py; grep -q 'count = 1' src/counter.py\n");
    has(&proof, &["\"proven\""]);
    assert_eq!(holding(&world.project.join(".ultra/changes"), "count = 0").len(), 1);
    assert_eq!(world.read("src/counter.py"), "count = 1\n");
    assert_eq!(world.git(&["worktree", "list"]).lines().count(), 1);
    assert_empty(&world.root.join("tmp"));
}

#[test]
fn a_test_that_passes_on_the_base_is_unproven_and_does_not_fail() {
    has(&proof_of("grep -q count src/counter.py\n").1, &["\"unproven\""]);
}

#[test]
fn a_test_that_fails_in_the_control_proves_nothing() {
    has(
        &proof_of("test -d ../project/.ultra -a \"$(basename \"$PWD\")\" = project -a -d ../bin\n").1,
        &["\"inconclusive\""],
    );
}

#[test]
fn a_base_without_the_runners_manifest_proves_nothing() {
    let world = initialised();
    world.stand_in("npm", "test -f package.json");
    open_change(&world, "c1", "npm test", &[]);
    world.write("package.json", "{}\n");
    has(&ask(&world, &["verify", "--prove"])["criteria"][0]["proof"], &["inconclusive", "no package.json"]);
}
