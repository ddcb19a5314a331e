//! `check`'s search for changed exports that only tests use.

use super::*;

#[track_caller]
fn assert_unused(world: &World, arguments: &[&str], names: &[&str]) {
    let checked = ask(world, &[&["check"], arguments].concat());
    let messages = checked["findings"].as_array().unwrap().iter().filter_map(|finding| finding["message"].as_str());
    assert_eq!(messages.filter_map(|message| message.split('`').nth(1)).collect::<Vec<_>>(), names, "{checked:#}");
}

/// `source` exports `Wired` and `Orphan`. A caller uses the first, and a test and a comment the second.
#[track_caller]
fn assert_orphan_found(path: &str, source: &str, caller: &str, test: &str) {
    let world = World::with_project();
    let comment = if path.ends_with(".py") { "#" } else { "//" };
    world.write(path, source);
    world.write(caller, format!("{comment} Orphan comes later\nWired();\n"));
    world.write(test, "Orphan();\n");
    assert_unused(&world, &[], &["Orphan"]);
}

#[test]
fn finds_an_orphan_in_javascript_and_typescript() {
    assert_orphan_found("a.ts", "export const Wired = 1;\nexport async function Orphan() {}\n", "b.tsx", "a.test.ts");
    let common_js = "function Wired() {}\nfunction Orphan() {}\nmodule.exports = { Wired, Orphan };\n";
    assert_orphan_found("a.js", common_js, "b.js", "__tests__/a.js");
}

#[test]
fn finds_an_orphan_in_an_export_list_over_several_lines() {
    let source = "function Wired() {}\nfunction Orphan() {}\nexport {\n  Wired,\n  Orphan,\n};\n";
    assert_orphan_found("a.js", source, "b.js", "a.spec.js");
}

#[test]
fn finds_an_orphan_in_python() {
    let source = "def Wired(): pass\nclass Orphan: pass\ndef _private(): pass\n@app.get('/')\ndef index(): pass\n";
    assert_orphan_found("a.py", source, "b.py", "test_a.py");
}

#[test]
fn finds_an_orphan_in_go() {
    assert_orphan_found(
        "a.go",
        "func Wired() {}\nfunc (s *store) Orphan() {}\nfunc private() {}\n",
        "b.go",
        "a_test.go",
    );
}

#[test]
fn finds_an_orphan_in_rust() {
    let source = "pub struct Wired;\npub fn Orphan() {}\n#[cfg(test)]\nmod tests {\n    use super::Orphan;\n}\n";
    assert_orphan_found("src/a.rs", source, "src/b.rs", "tests/a.rs");
}

#[test]
fn finds_an_orphan_in_java() {
    let source = "public class Wired {\n  public static int Orphan() { return 1; }\n  @Override\n  public String toString() {}\n}\n";
    assert_orphan_found("Wired.java", source, "Caller.java", "WiredTest.java");
}

#[test]
fn counts_from_where_the_change_began_or_from_a_given_base() {
    let world = World::with_project();
    world.ubp(&["change", "abandon", "--reason", "Not needed"]).ok();
    world.write("a.py", "def earlier(): pass\n");
    world.commit("Earlier work");
    world.ubp(&["change", "new", "c2", "--title", "Next"]).ok();
    append(&world, "a.py", "def later(): pass\n");
    world.commit("Later work");
    world.commit("Nothing");
    assert_unused(&world, &[], &["later"]);
    assert_unused(&world, &["--base", "HEAD~3"], &["earlier", "later"]);
    assert_unused(&world, &["--base", "HEAD"], &[]);
    world.ubp(&["check", "--base", "absent"]).fails(&["absent"]);
}
