//! Moving over from the Node installer.

use super::node_installer::{self as old, CODEX_REGISTRATION, MARKETPLACE};
use super::setup::*;
use crate::support::*;
use serde_json::json;
use std::fs;

fn old_codex(world: &World) {
    old::codex(world, &world.home, &world.at(".codex"));
}

fn all_five() -> World {
    let world = world();
    fs::create_dir(world.at(".config")).unwrap();
    world.write(world.at(".codex/config.toml"), "model = \"mine\"\n");
    old::claude(&world, &world.at(".claude"));
    old_codex(&world);
    old::grok(&world, &world.at(".grok"));
    old::kimi(&world, &world.at(".kimi-code"));
    old::opencode(&world, &world.at(".config/opencode"));
    world
}

/// Only the user's and the hosts' own files are left, and they no longer name the plugin.
#[track_caller]
fn assert_all_five_are_gone(world: &World) {
    let left: Vec<String> = snapshot(&world.home).keys().map(|path| path.display().to_string()).collect();
    let grok = [".grok", ".grok/config.toml", ".grok/installed-plugins", ".grok/installed-plugins/registry.json"];
    assert_eq!(left, [&[".codex", ".codex/config.toml", ".config"][..], &grok].concat());
    assert_nowhere(&world.home, "ultra-builder-pro");
}

#[test]
fn every_host_is_taken_over_with_its_old_hooks_gone_and_later_uninstalls_cleanly() {
    let world = all_five();
    let before = snapshot(&world.home);
    world.run("install --all --dry-run").ok();
    assert_holds(&world.home, &before);
    let said = world.run("install --all").ok().stdout;
    assert!(said.matches("ultra-builder-pro-cli").count() == 5 && said.contains("/hooks"), "{said}");
    for trace in ["python3", "import sys", "The old skill", "0.26.2", "installed_at", "ultra-builder-pro@"] {
        assert_nowhere(&world.home, trace);
    }
    assert_eq!(names(&world.state_path("kept")), ["opencode"], "only its files have no recorded hash");
    for host in HOSTS {
        let report = world.diagnose(&format!("--host {host}"));
        assert!(codes(&report).iter().all(|code| *code == "hooks-untrusted"), "{report:#}");
    }
    world.run("uninstall").ok();
    assert_all_five_are_gone(&world);
}

#[test]
fn uninstall_removes_an_old_install_without_installing_first() {
    let world = all_five();
    provide_cache(&world.state_path(""));
    // Another install keeps the compiled adapters for all five.
    world.run("install --host opencode --local").ok();
    world.run("--all --global --uninstall").ok();
    assert_all_five_are_gone(&world);
}

#[test]
fn old_project_installs_are_taken_over() {
    let world = world();
    old::claude(&world, &world.project.join(".claude"));
    old::opencode(&world, &world.project.join(".opencode"));
    world.run("install --local --host claude --host opencode").ok();
    assert_nowhere(&world.project, "python3");
    world.run("uninstall --local").ok();
    assert_empty(&world.project);
}

#[test]
fn an_old_install_in_a_config_dir_is_taken_over() {
    let world = world();
    let [codex, grok] = ["codex", "grok"].map(|host| world.project.join(host));
    old::codex(&world, &codex, &codex);
    old::grok(&world, &grok);
    [&codex, &grok].iter().for_each(|root| warm(&root.join(".ubp")));
    world.run("--codex --grok --config-dir .").ok();
    assert!(!codex.join("plugins/ultra-builder-pro").exists() && !codex.join(MARKETPLACE).exists());
    assert!(!grok.join(".ubp/plugin-sources").exists());
    assert_empty(&world.home);
}

#[test]
fn edits_are_set_aside_and_added_files_stay() {
    let world = world();
    old::claude(&world, &world.at(".claude"));
    world.write(world.at(CLAUDE_SKILLS).join("ultra-dev/SKILL.md"), "My edit.\n");
    world.write(world.at(CLAUDE_TREE).join("hooks/__pycache__/_common.pyc"), "Compiled.");
    let added = world.write(world.at(CLAUDE_TREE).join("notes.md"), "My notes.\n");
    let said = world.run("install --host claude").ok().stdout;
    let kept = holding(&world.state_path("kept"), "My edit.");
    assert!(kept.len() == 1 && said.contains(kept[0].to_str().unwrap()), "{said}");
    assert_eq!(world.read(added), "My notes.\n");
    assert_eq!(names(&world.at(CLAUDE_TREE).join("hooks")), ["hooks.json"]);
}

#[test]
fn an_empty_marker_is_accepted_and_another_tools_is_not() {
    let world = world();
    old::claude(&world, &world.at(".claude"));
    let marker = world.write(world.at(CLAUDE_TREE).join(".ubp-managed"), r#"{"source": "other"}"#);
    let before = snapshot(&world.home);
    world.run("install --host claude").fails(&[CLAUDE_TREE]);
    assert_holds(&world.home, &before);
    world.write(marker, "{}");
    world.run("install --host claude").ok();
}

#[test]
fn debris_of_interrupted_runs_is_cleared_and_an_edit_in_a_backup_is_kept() {
    let world = world();
    for name in ["ultra-builder-pro.ubp-backup-0a1b", ".ultra-builder-pro-staging-0a1b"] {
        old::tree(&world, &world.at(".claude/skills").join(name), "claude", &json!({}));
    }
    world.write(world.at(".claude/skills/ultra-builder-pro.ubp-backup-0a1b/notes.md"), "My notes.\n");
    world.run("install --host claude").ok();
    assert_eq!(names(&world.at(".claude/skills")), ["ultra-builder-pro"]);
    assert_eq!(holding(&world.state_path("kept"), "My notes.").len(), 1);
}

#[test]
fn codexs_commented_and_linked_config_loses_only_the_registration() {
    let head = "# Mine\nmodel   = 'mine' # Why\n\n[features]\nhooks = true\n\n[projects.'C:\\Users\\me']\ntrust_level = \"trusted\"\n";
    let tail = "\n# Another\n[plugins.\"other@personal\"]\nenabled = true # Keep\n";
    for (start, tail, line_end) in [("", "", "\n"), ("", tail, "\n"), ("\u{feff}", tail, "\r\n")] {
        let world = world();
        let real = world.write(world.at("dotfiles/codex.toml"), "");
        link(&real, &world.at(".codex/config.toml"));
        old_codex(&world);
        let text = |middle: &str| [start, head, middle, tail].concat().replace('\n', line_end);
        set_mode(&world.write(&real, text("")), 0o600);
        let expected = snapshot(&world.at("dotfiles"));
        world.write(&real, text(CODEX_REGISTRATION));
        for line in ["install --host codex", "uninstall"] {
            world.run(line).ok();
            assert_holds(&world.at("dotfiles"), &expected);
            assert!(world.at(".codex/config.toml").is_symlink());
        }
    }
}

#[test]
fn a_config_with_mixed_line_ends_does_not_block_the_takeover() {
    let world = world();
    let path = world.write(world.at(".codex/config.toml"), "# Mine\r\nmodel = \"mine\"\r\n");
    old_codex(&world);
    world.run("install --host codex").ok();
    assert_eq!(world.read(path), "# Mine\r\nmodel = \"mine\"\r\n");
}

#[test]
fn a_config_that_only_the_old_install_needed_goes_with_it() {
    let world = world();
    old_codex(&world);
    world.run("install --host codex").ok();
    world.run("uninstall").ok();
    assert_empty(&world.home);
}

#[test]
fn a_malformed_config_stops_the_takeover_by_name_and_line() {
    let world = world();
    world.write(world.at(".codex/config.toml"), "# Mine\nmodel = oops\n");
    old_codex(&world);
    let before = snapshot(&world.home);
    world.run("install --host codex").fails(&["config.toml", "line 2"]);
    assert_holds(&world.home, &before);
}

#[test]
fn comments_in_groks_list_of_plugins_survive() {
    let world = world();
    old::grok(&world, &world.at(".grok"));
    let list = |ours: &str| format!("[plugins]\nenabled = [\n  \"mine\", # Why\n{ours}  \"other\",\n]\n");
    let path = world.write(world.at(".grok/config.toml"), list("  \"ultra-builder-pro\",\n"));
    world.run("install --host grok").ok();
    assert_eq!(world.read(path), list(""));
}

#[test]
fn other_plugins_stay_in_the_marketplace() {
    let world = world();
    old_codex(&world);
    world.replace(world.at(MARKETPLACE), "\"plugins\": [", "\"plugins\": [{\"name\": \"mine\"},");
    world.run("install --host codex").ok();
    assert_eq!(world.read_json(world.at(MARKETPLACE)), json!({"name": "personal", "plugins": [{"name": "mine"}]}));
}

#[test]
fn a_marketplace_that_the_user_renamed_stays() {
    let world = world();
    old_codex(&world);
    world.replace(world.at(MARKETPLACE), "\"personal\"", "\"team\"");
    world.run("install --host codex").ok();
    assert_eq!(world.read_json(world.at(MARKETPLACE)), json!({"name": "team", "plugins": []}));
}

#[test]
fn what_the_user_added_to_an_inherited_registry_stays() {
    let world = world();
    old::kimi(&world, &world.at(".kimi-code"));
    world.run("install --host kimi").ok();
    world.replace(world.at(KIMI_REGISTRY), "\"version\": 1,", "\"version\": 1, \"mine\": true,");
    world.run("uninstall").ok();
    assert_eq!(world.read_json(world.at(KIMI_REGISTRY))["mine"], true);
}

#[test]
fn a_plugin_that_the_user_switched_off_is_taken_over_switched_off() {
    let world = world();
    old::kimi(&world, &world.at(".kimi-code"));
    world.replace(world.at(KIMI_REGISTRY), "\"enabled\": true", "\"enabled\": false");
    world.run("install --host kimi").ok();
    assert_eq!(world.read_json(world.at(KIMI_REGISTRY))["plugins"][0]["enabled"], false);
}

#[test]
fn opencodes_retired_items_go() {
    let world = world();
    let root = world.at(".config/opencode");
    old::opencode(&world, &root);
    old::opencode_skill(&world, &root, "ultra-retired");
    world.write(root.join("commands/ultra-dev.md"), "Run it.\n<!-- ultra-builder-pro:managed -->\n");
    world.write(root.join("opencode.json"), r#"{"mcp": {"mine": {}, "ultra-builder-pro": {"type": "local"}}}"#);
    world.run("install --host opencode").ok();
    let left = ["skills/ultra-retired", "commands/ultra-dev.md"].map(|path| root.join(path).exists());
    assert_eq!((left, world.read_json(root.join("opencode.json"))), ([false; 2], json!({"mcp": {"mine": {}}})));
}

#[test]
fn unmarked_neighbours_are_left_alone() {
    let world = world();
    for file in [
        ".claude/.ultra-template/tasks.json",
        ".claude/commands/ultra-dev.md",
        ".claude/hooks/guard.py",
        ".config/opencode/skills/open-ultracode/SKILL.md",
        ".config/opencode/skills/ultra-dev/SKILL.md",
        ".config/opencode/commands/ultracode.md",
    ] {
        world.write(world.at(file), "Not the installer's.\n");
    }
    let before = snapshot(&world.home);
    world.run("install --host claude --host opencode").ok();
    world.run("uninstall").ok();
    assert_holds(&world.home, &before);
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build has fault points")]
fn a_takeover_killed_at_any_step_is_finished_by_the_next_run() {
    for step in 1.. {
        let world = world();
        world.write(world.at(".codex/config.toml"), "model = \"mine\"\n");
        let before = snapshot(&world.home);
        old_codex(&world);
        if run(world.prepare("install --host codex").env("UBP_TEST_KILL_AT", step.to_string()), "").code == 0 {
            assert!(step > 1, "it was never killed");
            break;
        }
        let has_old_hooks = world.read(world.at(".codex/config.toml")).contains(CODEX_REGISTRATION);
        assert!(!(has_old_hooks && world.at(CODEX_HOOKS).exists()), "both are registered at step {step}");
        world.run("install --host codex").ok();
        assert_eq!(holding(&world.home, "python3").len(), 0, "step {step}");
        world.run("uninstall").ok();
        assert_holds(&world.home, &before);
    }
}
