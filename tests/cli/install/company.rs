//! A project's install among the user's own hooks, branches and line ends.

use super::setup::*;
use crate::support::*;
use serde_json::json;

const SETTINGS: &str = ".claude/settings.local.json";
const INSTALL: &str = "install --host claude --local";

fn installed() -> World {
    let world = world();
    world.git(&["init", "-b", "main"]);
    world.commit("Start");
    world.run(INSTALL).ok();
    world
}

#[test]
fn a_hook_put_into_our_group_stays_in_force_and_ours_is_never_doubled() {
    let mine = json!({"type": "command", "command": "lint.sh"});
    for (position, is_outdated) in [(0, false), (1, false), (0, true), (1, true)] {
        let world = installed();
        let registered = world.read(SETTINGS).matches("hook --host").count();
        let mut settings = world.read_json(SETTINGS);
        settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().insert(position, mine.clone());
        world.write(SETTINGS, format!("{settings:#}\n"));
        if is_outdated {
            for path in [SETTINGS.into(), ".claude/ubp-claude.receipt".into(), world.receipt("claude-local")] {
                world.replace(path, "Monitor|", "");
            }
        }
        world.run("update").ok();
        assert_eq!(world.read(SETTINGS).matches("hook --host").count(), registered);
        has(&world.read(SETTINGS), &["lint.sh", "Monitor|"]);

        world.run("uninstall --host claude --local").ok();
        lacks(&world.read(SETTINGS), &["hook --host"]);
        assert_eq!(world.read_json(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"], json!([mine]));
    }
}

#[test]
fn a_comment_inside_our_entry_is_set_aside() {
    let world = installed();
    world.write(SETTINGS, world.read(SETTINGS).replacen("\"timeout\"", "// my reason\n\"timeout\"", 1));
    world.run("uninstall --host claude --local").ok();
    assert_eq!(holding(&world.state_path("kept"), "// my reason").len(), 1);
}

#[test]
fn update_leaves_a_branch_without_the_install_alone() {
    let world = installed();
    world.git(&["checkout", "-b", "trial"]);
    world.commit("Install");
    world.git(&["checkout", "main"]);
    has(&world.run("update").ok().stderr, &["Skipped", "install --host claude --local"]);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn line_ends_that_git_converted_are_not_edits() {
    let world = installed();
    world.commit("Install");
    world.git(&["config", "core.autocrlf", "true"]);
    std::fs::remove_dir_all(world.project.join(".claude")).unwrap();
    world.git(&["checkout", "--", "."]);
    has(&world.read(SETTINGS), &["\r\n"]);
    world.run("uninstall --host claude --local").ok();
    assert!(!world.state_path("kept").exists() && !world.project.join(SETTINGS).exists());
}
