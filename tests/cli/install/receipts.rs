//! Receipts, including those of earlier releases, which every later one must read.

use super::setup::*;
use crate::support::*;
use serde_json::Value;
use std::path::Path;

/// Rebuilds the machine of `tests/fixtures/install/format-1`, with `rename` applied to its text.
fn format_1(rename: impl Fn(String) -> String) -> World {
    let mut world = World::new();
    (world.home, world.state) = (world.root.join("home"), Some(world.root.join("state")));
    let directory = repository_file("tests/fixtures/install/format-1");
    let hashes = regex_lite::Regex::new("[0-9a-f]{64}").unwrap();
    let fixture =
        |name: &str| rename(world.read(directory.join(name)).replace("{{ROOT}}", world.root.to_str().unwrap()));
    // The skills of that day are not kept. A file holds its recorded hash instead, so the receipts get the hash of that.
    let rehashed =
        |name: &str| hashes.replace_all(&fixture(name), |hash: &regex_lite::Captures| sha256(&hash[0])).into_owned();

    for name in names(&directory.join("receipts")) {
        let name = format!("receipts/{name}");
        let receipt: Value = serde_json::from_str(&fixture(&name)).unwrap();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let place = |at: &Value| Path::new(&text(&receipt["roots"][text(&at["root"])])).join(text(&at["path"]));
        let claim = &receipt["claims"][0];
        for tree in claim["trees"].as_array().unwrap() {
            for (file, hash) in tree["files"].as_object().unwrap() {
                world.write(place(&tree["at"]).join(file), text(hash));
            }
        }
        for file in claim["files"].as_array().unwrap() {
            world.write(place(&file["at"]), text(&file["sha256"]));
        }
        let (host, scope) = (text(&receipt["host"]), text(&receipt["scope"]).to_lowercase());
        let anchor = sha256(text(&receipt["roots"][if scope == "local" { "project" } else { "config" }]));
        world.write(world.state_path(&format!("installs/{host}-{scope}-{}.json", &anchor[..12])), rehashed(&name));
    }
    for (name, path) in [
        ("made-directories", "state/installs/made-directories"),
        ("codex-global-hooks.json", "home/.codex/hooks.json"),
        ("kimi-installed.json", "home/.kimi-code/plugins/installed.json"),
        ("claude-local-settings.json", "project/.claude/settings.local.json"),
        ("ubp-claude.receipt", "project/.claude/ubp-claude.receipt"),
    ] {
        world.write(world.root.join(path), rehashed(name));
    }
    world
}

#[track_caller]
fn assert_uninstalls(world: &World) {
    world.run("uninstall").ok();
    world.run("uninstall --local").ok();
    assert_eq!(names(&world.home), [".codex"]);
    assert_eq!(names(&world.at(".codex")), ["hooks.json"]);
    assert_eq!(world.read(world.at(CODEX_HOOKS)), OWN_HOOKS);
    assert_empty(&world.project);
    assert_eq!(names(&world.state_path("")), [""; 0]);
}

#[test]
fn format_1_receipts_uninstall() {
    assert_uninstalls(&format_1(|text| text));
}

#[test]
fn format_1_receipts_update() {
    let world = format_1(|text| text);
    warm(&world.state_path(""));
    world.run("update").ok();
    assert_eq!(world.diagnose("--host kimi")["status"], "healthy");
    assert_uninstalls(&world);
}

#[test]
fn a_format_1_project_copy_uninstalls_on_its_own() {
    let world = format_1(|text| text);
    std::fs::remove_dir_all(world.state_path("")).unwrap();
    world.run("uninstall --local").ok();
    assert_empty(&world.project);
}

#[test]
fn a_receipt_is_enough_when_its_adapter_is_gone() {
    let world = format_1(|text| text.replace("\"host\": \"kimi\"", "\"host\": \"gone\""));
    world.run("uninstall --host gone").ok();
    assert!(!world.at(".kimi-code").exists());
    assert_uninstalls(&world);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let world = world();
    world.run("install --host claude").ok();
    world.replace(world.receipt("claude"), "\"format\": 1", "\"format\": 999");
    let before = snapshot(&world.home);
    for line in ["install --host claude", "update", "uninstall"] {
        world.run(line).fails(&["999", "upgrade"]);
    }
    assert_holds(&world.home, &before);
    assert!(world.state_path("bin/ubp").exists());
}

#[test]
fn a_damaged_receipt_is_a_finding_and_does_not_block_other_hosts() {
    let world = world();
    world.run("install --host claude --host kimi").ok();
    world.write(world.receipt("kimi"), "");
    world.run("uninstall --host claude").ok();
    assert_eq!(world.diagnose("--host kimi")["status"], "broken");
}

#[test]
fn after_the_state_is_lost_installing_again_adopts_what_is_there() {
    let world = world();
    world.run("install --host codex").ok();
    let installed = snapshot(&world.home);
    std::fs::remove_dir_all(world.state_path("")).unwrap();
    world.run("install --host codex").ok();
    assert_holds(&world.home, &installed);
    world.run("uninstall").ok();
    assert_nowhere(&world.home, "ultra");
    assert_nowhere(&world.home, "hook --host");
}
