//! The Node installer's flags.

use super::setup::*;
use crate::support::*;

#[test]
fn they_install_in_the_project_by_default_and_diagnose_and_uninstall() {
    let world = world();
    warm(&world.state_path(""));
    world.run("--opencode --claude --opencode").ok();
    assert_eq!(names(&world.project), [".claude", ".opencode"]);
    assert_empty(&world.home);
    assert_eq!(world.run("--json -d --opencode -l").ok().json()["status"], "healthy");
    world.run("--all -g").ok();
    let document = world.run("--all --global --doctor --json").exits(2).json();
    assert_eq!(document["reports"].as_array().unwrap().len(), 5);
    world.run("--claude --opencode --uninstall").ok();
    assert_empty(&world.project);
    assert!(world.at(CLAUDE_TREE).exists());
    world.run("-u -g --all").ok();
    assert_empty(&world.home);
}

#[test]
fn every_spelling_of_config_dir_names_the_whole_path() {
    let world = world();
    for (flag, directory) in [
        ("--config-dir=a=b", world.project.join("a=b")),
        ("--config-dir ~/kimi", world.at("kimi")),
        ("--config-dir=~/other", world.at("other")),
        ("-c ../beside", world.root.join("beside")),
    ] {
        warm(&directory.join(".ubp"));
        world.run(&format!("--kimi {flag}")).ok();
        assert!(directory.join("plugins/installed.json").is_file(), "{flag}");
        world.run(&format!("--kimi {flag} --doctor")).ok();
        world.run(&format!("--kimi {flag} --uninstall")).ok();
        assert!(!directory.join("plugins").exists(), "{flag}");
    }
}

#[test]
fn bad_usage_is_refused_before_anything_is_touched() {
    let world = World::new();
    for line in [
        "--claude --frobnicate",
        "--claude -x",
        "--claude stray",
        "--global",
        "--claude --global --local",
        "--claude --doctor --uninstall",
        "--claude --json",
        "--claude --config-dir",
        "--claude --config-dir=",
        "--claude --config-dir --global",
        "--claude --config-dir --uninstall elsewhere",
        "--kimi",
        "--all",
    ] {
        let ran = world.run(line);
        assert!(ran.code == 1 && !ran.stderr.is_empty(), "{line}: {ran:#?}");
        assert_empty(&world.home);
        assert_empty(&world.project);
    }
}

#[test]
fn help_and_version_only_print_and_version_wins() {
    let world = World::new();
    assert!(world.run("--claude -h").ok().stdout.contains("uninstall"));
    for line in ["-v", "--claude --help --version"] {
        assert_eq!(world.run(line).ok().stdout.trim(), concat!("ubp ", env!("CARGO_PKG_VERSION")));
    }
    assert_empty(&world.project);
}
