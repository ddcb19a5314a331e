//! Files that hold the user's entries beside ours.

use super::setup::*;
use crate::support::*;
use serde_json::json;

#[test]
fn settings_that_need_no_entry_are_never_touched() {
    let world = world();
    let files = [
        (".claude/settings.json", "// Mine\n{\"model\": \"opus\",}\n"),
        (".claude/CLAUDE.md", "My instructions.\n"),
        (
            ".codex/config.toml",
            "# Mine\n[features]\nhooks = true\n\n[projects.'C:\\Users\\me']\ntrust_level = \"trusted\"\n",
        ),
        (".config/opencode/opencode.json", "\u{feff}// Mine\r\n{}\r\n"),
        (".config/opencode/opencode.jsonc", ""),
        (".grok/config.toml", "[plugins]\nenabled = [\"mine\"]\n"),
    ];
    for (file, text) in files {
        world.write(world.at(file), text);
    }
    for line in ["install --all", "install --all", "uninstall --all"] {
        world.run(line).ok();
        files.iter().for_each(|(file, text)| assert_eq!(world.read(world.at(file)), *text));
    }
}

#[test]
fn a_linked_private_file_keeps_its_link_mode_comments_and_line_ends() {
    let world = world();
    let text = format!("\u{feff}// Mine\n{OWN_HOOKS}").replace('\n', "\r\n");
    let real = world.write(world.at("dotfiles/hooks.json"), &text);
    set_mode(&real, 0o600);
    link("../dotfiles/hooks.json".as_ref(), &world.at(CODEX_HOOKS));
    let before = snapshot(&world.home);
    world.run("install --host codex").ok();
    let edited = world.read(&real);
    assert!(edited.starts_with("\u{feff}// Mine\r\n") && edited.contains("hook --host codex"), "{edited}");
    assert!(!edited.replace("\r\n", "").contains('\n'));
    assert!(world.at(CODEX_HOOKS).is_symlink());
    assert_eq!(snapshot(&world.at("dotfiles")).into_values().map(|file| file.0).collect::<Vec<_>>(), [0o100_600]);
    world.run("uninstall").ok();
    assert_holds(&world.home, &before);
}

#[test]
fn a_file_without_a_value_is_accepted_and_restored() {
    let world = world();
    for text in ["", "\n", " \t", "\u{feff}", "// Later", "// Later\r\n", "/* Later */", "{}", "{}\n"] {
        world.write(world.at(CODEX_HOOKS), text);
        world.run("install --host codex").ok();
        assert_eq!(world.read(world.at(CODEX_HOOKS)).matches("hook --host codex").count(), 8, "{text:?}");
        world.run("uninstall").ok();
        assert_eq!(world.read(world.at(CODEX_HOOKS)), text);
    }
}

#[test]
fn a_file_that_cannot_be_edited_is_refused_by_name_and_line() {
    let world = world();
    let cases: [(&[u8], &str); 6] = [
        (b"{\n  \"hooks\": {\n    \"Stop\": [oops]\n  }\n}\n", "line 3"),
        (b"{\n<<<<<<< HEAD\n}\n", "line 2"),
        (b"[]", "object"),
        (b"{\"hooks\": []}", "object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "array"),
        (b"\xff\xfe{\0}\0", "UTF-"),
    ];
    for (content, reason) in cases {
        world.write(world.at(CODEX_HOOKS), content);
        let before = snapshot(&world.home);
        world.run("install --host codex").fails(&[CODEX_HOOKS, reason]);
        assert_holds(&world.home, &before);
    }
}

#[test]
fn a_dangling_link_is_refused() {
    let world = world();
    link(&world.at("dotfiles/gone.json"), &world.at(CODEX_HOOKS));
    let before = snapshot(&world.home);
    world.run("install --host codex").fails(&[CODEX_HOOKS, "link"]);
    assert_holds(&world.home, &before);
}

#[test]
fn a_file_broken_after_the_install_stops_uninstall_before_it_removes_anything() {
    let world = world();
    world.run("install --host codex").ok();
    let sound = world.read(world.at(CODEX_HOOKS));
    world.write(world.at(CODEX_HOOKS), format!("{sound}}}"));
    let before = snapshot(&world.home);
    world.run("uninstall").fails(&[CODEX_HOOKS, "line"]);
    assert_holds(&world.home, &before);
    world.write(world.at(CODEX_HOOKS), format!("// Mine\n{sound}"));
    world.run("uninstall").ok();
    assert_eq!(world.read(world.at(CODEX_HOOKS)), "// Mine\n");
    assert!(!world.at(CODEX_TREE).exists());
}

#[test]
fn the_users_hooks_never_change_position() {
    let world = world();
    let path = world.write(world.at(CODEX_HOOKS), OWN_HOOKS);
    let first = world.read_json(&path)["hooks"]["Stop"][0].clone();
    world.run("install --host codex").ok();
    age_codex(&world);
    let (mut document, later) = (world.read_json(&path), json!({"hooks": [{"type": "command", "command": "later"}]}));
    document["hooks"]["Stop"].as_array_mut().unwrap().push(later.clone());
    world.write(&path, format!("{document:#}"));
    for (line, ours) in [("update", 8), ("uninstall", 0), ("install --host codex", 8), ("uninstall", 0)] {
        world.run(line).ok();
        let groups = &world.read_json(&path)["hooks"]["Stop"];
        assert_eq!([&groups[0], &groups[2]], [&first, &later], "{line}");
        assert_eq!(world.read(&path).matches("hook --host codex").count(), ours);
    }
}

#[test]
fn what_the_user_adds_to_a_file_that_we_made_stays() {
    let world = world();
    world.run("install --host kimi").ok();
    let mut registry = world.read_json(world.at(KIMI_REGISTRY));
    registry["plugins"].as_array_mut().unwrap().push(json!({"id": "mine"}));
    registry["unknown"] = json!(true);
    world.write(world.at(KIMI_REGISTRY), registry.to_string());
    world.run("update").ok();
    world.run("uninstall").ok();
    let expected = json!({"version": 1, "plugins": [{"id": "mine"}], "unknown": true});
    assert_eq!(world.read_json(world.at(KIMI_REGISTRY)), expected);
}

#[test]
fn a_comment_beside_our_entry_survives_uninstall() {
    let world = world();
    world.run("install --host codex").ok();
    world.replace(world.at(CODEX_HOOKS), "\"Stop\": [", "\"Stop\": [ // Mine go here\n");
    world.run("uninstall").ok();
    assert_eq!(holding(&world.root, "// Mine go here").len(), 1, "it is neither in place nor set aside");
}

#[test]
fn a_plugin_that_the_user_switched_off_stays_off() {
    let world = world();
    world.run("install --host kimi").ok();
    world.replace(world.at(KIMI_REGISTRY), "\"enabled\": true", "\"enabled\": false");
    world.run("update").ok();
    assert_eq!(world.read_json(world.at(KIMI_REGISTRY))["plugins"][0]["enabled"], false);
    assert_finds(&world.diagnose(""), "needs-action", "plugin-disabled");
}

#[test]
fn a_record_of_our_name_that_points_elsewhere_is_refused() {
    let world = world();
    world
        .write(world.at(KIMI_REGISTRY), r#"{"version": 1, "plugins": [{"id": "ultra-builder-pro", "root": "/fork"}]}"#);
    let before = snapshot(&world.home);
    world.run("install --host kimi").fails(&[KIMI_REGISTRY]);
    assert_holds(&world.home, &before);
}
