//! `guard explain`. The cases of the rules are judged in process, in `engine/guard/tests.rs`.

use super::*;

#[test]
fn explain_gives_the_decision_and_class_as_json() {
    let world = busy_project();
    for (command, decision, class) in [
        ("rm -rf ~", "deny", json!("recursive-delete")),
        ("git reset --hard", "deny", json!("discard-work")),
        ("npm publish", "advise", json!("publish")),
        ("ls", "allow", Value::Null),
    ] {
        let verdict = explain(&world, command);
        assert!(verdict["decision"] == decision && verdict["class"] == class, "{command}: {verdict}");
    }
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
