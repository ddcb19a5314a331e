//! Project scope: clones, moves, and files in a project that anyone may have written.

use super::hooks::push_through;
use super::setup::*;
use crate::support::*;
use serde_json::json;
use std::fs;

const LOCAL_HOSTS: [&str; 4] = ["claude", "codex", "grok", "opencode"];
const INSTALL_ALL: &str = "install --local --host claude --host codex --host grok --host opencode";

/// A teammate's machine, with a clone of what `author` has in the project.
fn clone_of(author: &World) -> World {
    author.git(&["init", "-b", "main"]);
    author.commit("Install");
    let teammate = world();
    teammate.git(&["clone", author.project.to_str().unwrap(), "."]);
    teammate
}

#[test]
fn a_project_install_stays_in_the_project_and_names_no_path_of_this_machine() {
    let world = world();
    world.run("install --host codex").ok();
    world.write(".ultra/tasks.json", "{}");
    let (home, project) = (snapshot(&world.home), snapshot(&world.project));
    world.run(INSTALL_ALL).ok();
    assert_eq!(names(&world.project), [".claude", ".codex", ".grok", ".opencode", ".ultra"]);
    assert_nowhere(&world.project, world.root.to_str().unwrap());
    world.run("uninstall --local").ok();
    world.run("uninstall --local --host codex").ok();
    assert_holds(&world.project, &project);
    assert_holds(&world.home, &home);
}

#[test]
fn a_scope_that_cannot_work_is_refused_before_any_host_is_touched() {
    let world = world();
    world.run("install --host claude --host kimi --local").fails(&["Kimi", "--global"]);
    run(world.prepare("install --host claude --local").current_dir(&world.home), "").fails(&["--global"]);
    assert_empty(&world.project);
    assert_empty(&world.home);
}

#[test]
fn a_clone_is_silent_until_the_command_that_doctor_names_completes_it() {
    let author = world();
    author.run(INSTALL_ALL).ok();
    let teammate = clone_of(&author);
    for host in LOCAL_HOSTS {
        let ran = push_through(&teammate, host, true).ok();
        assert_eq!(ran.stdout + &ran.stderr, "");
    }
    warm(&teammate.state_path(""));
    for host in LOCAL_HOSTS {
        let report = teammate.diagnose(&format!("--host {host}"));
        assert_eq!(codes(&report), ["incomplete-here"]);
        follow_fix(&teammate, &report, &teammate.project);
    }
    assert_eq!(teammate.diagnose("--host opencode")["status"], "healthy");
    assert_eq!(teammate.git(&["status", "--porcelain"]), "");
}

#[test]
fn uninstall_in_a_clone_removes_all_of_it() {
    let author = world();
    author.run(INSTALL_ALL).ok();
    let teammate = clone_of(&author);
    teammate.run("uninstall --local").ok();
    assert_eq!(names(&teammate.project), [".git"]);
}

#[test]
fn uninstall_in_a_completed_clone_removes_all_of_it() {
    let author = world();
    author.run("install --host opencode --local").ok();
    let teammate = clone_of(&author);
    teammate.run("install --host opencode --local").ok();
    teammate.run("uninstall --local").ok();
    assert_eq!(names(&teammate.project), [".git"]);
}

/// Claude Code has Git ignore this file, so each teammate has their own.
fn clone_with_own_settings(settings: &str) -> World {
    let author = world();
    author.write(".gitignore", "settings.local.json\n");
    author.run("install --host claude --local").ok();
    let teammate = clone_of(&author);
    teammate.write(".claude/settings.local.json", settings);
    teammate.run("install --host claude --local").ok();
    teammate
}

#[test]
fn a_teammates_own_settings_are_restored() {
    let settings = "{\n  \"model\": \"opus\",\n  \"hooks\": {}\n}\n";
    let teammate = clone_with_own_settings(settings);
    teammate.run("uninstall --local").ok();
    assert_eq!(teammate.read(".claude/settings.local.json"), settings);
}

#[test]
fn a_teammates_own_settings_do_not_change_committed_files() {
    let teammate = clone_with_own_settings("{\"hooks\": {\"Stop\": []}}\n");
    assert_eq!(teammate.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_moved_project_is_not_broken_and_can_be_uninstalled() {
    let mut world = world();
    world.run("install --host opencode --local").ok();
    fs::rename(&world.project, world.root.join("moved")).unwrap();
    world.project = world.root.join("moved");
    assert_ne!(world.diagnose("")["status"], "broken");
    world.run("uninstall --local").ok();
    assert_empty(&world.project);
    assert!(!world.state_path("bin/ubp").exists());
}

#[test]
fn update_reaches_other_projects() {
    let world = world();
    world.run("install --host opencode --local").ok();
    let fresh = snapshot(&world.project);
    fs::remove_dir_all(world.project.join(".opencode/skills")).unwrap();
    run(world.prepare("update").current_dir(&world.home), "").ok();
    assert_holds(&world.project, &fresh);
}

#[test]
fn a_projects_receipt_reaches_nothing_outside_the_project() {
    let author = world();
    author.run("install --host claude --local").ok();
    let world = clone_of(&author);
    let private = world.write(world.at(".claude/private.txt"), "Private.\n");
    link(&world.at(".claude"), &world.project.join(CLAUDE_TREE).join("out"));
    let (home, receipt) = (snapshot(&world.home), world.read_json(".claude/ubp-claude.receipt"));
    for (root, path) in [
        ("config", "private.txt"),
        ("project", "../owner's hôme/.claude/private.txt"),
        ("project", private.to_str().unwrap()),
        ("project", ".claude/skills/ultra-builder-pro/out/private.txt"),
        ("project", ".git/HEAD"),
    ] {
        let mut edited = receipt.clone();
        edited["claim"]["files"] = json!([{"at": {"root": root, "path": path}, "sha256": sha256("Private.\n")}]);
        world.write(".claude/ubp-claude.receipt", edited.to_string());
        for verb in ["install", "uninstall"] {
            world.run(&format!("{verb} --host claude --local")).fails(&["ubp-claude.receipt"]);
            assert_holds(&world.home, &home);
        }
    }
}

#[test]
fn a_host_directory_that_links_out_of_the_project_is_refused() {
    let world = world();
    link(&world.home, &world.project.join(".claude"));
    world.run("install --host claude --local").fails(&["link"]);
    assert_empty(&world.home);
}

#[test]
fn a_link_where_staging_happens_is_not_followed_out_of_the_project() {
    let world = world();
    world.write(world.at("1"), "Private.\n");
    link(&world.home, &world.project.join(".ubp-staging-claude"));
    let before = snapshot(&world.home);
    world.run("install --host claude --local").ok();
    assert_holds(&world.home, &before);
}
