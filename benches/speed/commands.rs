//! How hooks and commands grow with the project.

use crate::hooks::{git_status, payload};
use crate::race::{contender, race};
use crate::scene::Scene;
use serde_json::json;

pub fn large_repository() {
    let (ordinary, large, huge) = (Scene::new(10, 200), Scene::new(1000, 100_000), Scene::new(10_000, 200));
    let scenes = [("10 tasks", &ordinary), ("1,000 tasks, 100,000 files", &large), ("10,000 tasks", &huge)];
    for (title, is_first) in [("After an edit", false), ("After the first edit of a file", true)] {
        let edit = |scene: &Scene, round| {
            let path = format!("src/new{}.py", if is_first { round } else { 0 });
            scene.hook("claude", &payload(scene, "claude", "PostToolUse", "Write", &path, 0))
        };
        race(title, 60, &scenes.map(|(name, scene)| contender(name, move |round| edit(scene, round))));
    }
    race(
        "100,000 files",
        10,
        &[
            contender("git status", |_| git_status(&large)),
            contender("ubp status", |_| large.ubp("status")),
            contender("ubp digest", |_| large.ubp("digest")),
        ],
    );
}

pub fn growth() {
    let scenes =
        [("1,000 tasks and files", Scene::new(1000, 1000)), ("10,000 tasks and files", Scene::new(10_000, 10_000))];
    for line in [
        "status",
        "check",
        "digest",
        "trace src/part0/file7.py",
        "report",
        "task show",
        "task note Continue",
        "verify",
        "review start --change",
    ] {
        race(
            &format!("ubp {line}"),
            7,
            &scenes.each_ref().map(|(name, scene)| contender(*name, move |_| scene.ubp(line))),
        );
    }
}

/// The host is a script that answers at once, so the time is all ours.
pub fn delegation() {
    let scene = Scene::new(10, 30);
    let answer = json!({"$schema": "ultra-delegation-result-v1", "status": "finished", "summary": "Done.",
        "changed_files": [], "checks": [], "evidence": [], "questions": [], "residual_risks": []});
    let host = scene.write(
        "../host",
        &format!("#!/bin/sh\nprintf %s '{}'\n", json!({"is_error": false, "result": answer.to_string()})),
    );
    assert!(scene.program("chmod").arg("+x").arg(&host).status().unwrap().success());
    let delegate = |_| {
        let mut command = scene.ubp("delegate run --to claude --write src --wait Look");
        command.env("UBP_DELEGATE_CLAUDE_BIN", &host);
        command
    };
    race(
        "Delegation, 45 files",
        20,
        &[contender("the host alone", |_| scene.program(&host)), contender("ubp delegate run --wait", delegate)],
    );
}
