//! The labelled commands, and long everyday ones that only look dangerous.

use super::*;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(repository_file(&format!("tests/fixtures/guard/{name}"))).unwrap()
}

#[test]
fn every_labelled_command_gets_its_decision_and_class() {
    let world = busy_project();
    let (mut branch, mut wrong) = (json!("feature/x"), vec![]);
    for line in fixture("cases.jsonl").lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        if row["branch"] != branch {
            branch = row["branch"].clone();
            world.git(&["checkout", "-B", branch.as_str().unwrap()]);
        }
        let verdict = explain(&world, row["command"].as_str().unwrap());
        if verdict["decision"] != row["expect"] || row["expect"] != "allow" && verdict["class"] != row["class"] {
            wrong.push(format!("{line}\n  {}", verdict["reason"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn everyday_commands_pass() {
    assert_all(&busy_project(), "allow", &fixture("everyday.txt").split("\n----\n").collect::<Vec<_>>());
}

#[test]
fn explain_shows_the_decision_and_why_and_writes_nothing() {
    let world = busy_project();
    let before = snapshot(&world.root);
    for (command, start, why) in [
        ("git reset --hard", "deny", "src/app.js"),
        ("git push origin main", "advise", "`main`"),
        ("ls", "allow", "No rule"),
    ] {
        let shown = world.ubp(&["guard", "explain", "--", command]).ok().stdout;
        assert!(shown.starts_with(start) && shown.contains(why), "{shown}");
    }
    assert_holds(&world.root, &before);
}

#[test]
fn outside_a_project_the_hook_is_silent_and_explain_says_so() {
    let world = World::new();
    assert_eq!(denial(&world, FORCE_PUSH), None);
    assert_eq!(explain(&world, FORCE_PUSH)["active"], false);
    assert!(world.ubp(&["guard", "explain", "--", FORCE_PUSH]).ok().stdout.contains("no .ultra/"));
}
