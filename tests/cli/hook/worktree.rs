//! What the hooks see of the worktree, held against Git itself.

use super::conversation::Conversation;
use super::*;
use proptest::prelude::*;
use proptest::{collection::vec, sample::select, test_runner::TestRunner};
use std::collections::BTreeSet;

/// Some of these leave the index's record of its tree valid, some spoil it, and some move HEAD away from it.
const STEPS: &[&str] = &[
    "echo more >> FILE",
    "echo more >> FILE && git add FILE",
    "echo more >> FILE && git add FILE && git write-tree",
    "echo more >> FILE && git add --intent-to-add FILE",
    "echo more >> FILE && git add --all && git commit -m More",
    "rm FILE",
    "git rm --cached FILE",
    "chmod +x FILE && git add FILE",
    "git reset --soft HEAD~",
    "git read-tree HEAD~",
    "git reset",
];

#[test]
fn the_snapshot_lists_the_files_that_git_status_does() {
    let step = (select(STEPS), select(&["src/counter.py", "src/new.py", "top.txt"][..]));
    let result = TestRunner::new(seeded(24)).run(&vec(step, 1..7), |steps| {
        let world = project();
        world.write(world.home.join(".gitconfig"), "[user]\nname = Owner\nemail = owner@example.com\n");
        for (step, file) in steps {
            // A step that does not apply fails, and changes nothing.
            run(world.program("sh").args(["-c", &step.replace("FILE", file)]), "");
            Conversation::new(&world, "claude").send("PreCompact", json!({}));
            let snapshot = world.read(".ultra/.runtime/compact-snapshot.md");
            let ours = snapshot.split("```").nth(1).unwrap();
            let gits = world.git(&["--no-optional-locks", "status", "--porcelain", "-uall", "--no-renames"]);
            prop_assert_eq!(paths(ours), paths(&gits));
        }
        Ok(())
    });
    result.unwrap();
}

fn paths(status: &str) -> BTreeSet<&str> {
    status.lines().filter_map(|line| line.split_whitespace().last()).collect()
}
