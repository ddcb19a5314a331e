//! Install then uninstall gives any JSON configuration its bytes back.

use super::setup::*;
use crate::support::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

type Text = BoxedStrategy<String>;

/// What may stand between two tokens.
fn gap() -> Text {
    let blank = select(&["", "", "", " ", "  ", "\t", "\n", "\n  ", "\n\t", "\n\n    ", " \n", "\r\n"][..]);
    let comment = select(&[" // a, ] \"é\n", "//\n", "/* , } */", "/* a\n // b */", "\n  // /* c\n  "][..]);
    vec(prop_oneof![4 => blank, 1 => comment], 0..3).prop_map(|parts| parts.concat()).boxed()
}

fn padded(text: Text) -> Text {
    (gap(), text, gap()).prop_map(|(before, text, after)| before + &text + &after).boxed()
}

fn container(brackets: [char; 2], children: impl Strategy<Value = Vec<String>> + 'static) -> Text {
    let write = move |(children, has_comma, gap): (Vec<String>, bool, String)| {
        let comma = if has_comma && !children.is_empty() { "," } else { "" };
        format!("{}{}{comma}{gap}{}", brackets[0], children.join(","), brackets[1])
    };
    (children, any::<bool>(), gap()).prop_map(write).boxed()
}

fn array(element: Text) -> Text {
    container(['[', ']'], vec(padded(element), 0..3))
}

/// An object with some of `members`, in any order.
fn object(members: Vec<(&'static str, Text)>) -> Text {
    let member = |(name, value): (&str, Text)| {
        (padded(Just(format!("\"{name}\"")).boxed()), padded(value)).prop_map(|(name, value)| format!("{name}:{value}"))
    };
    let members: Vec<_> = members.into_iter().map(member).collect();
    let count = members.len();
    container(['{', '}'], members.prop_flat_map(move |all| subsequence(all, 0..=count).prop_shuffle()))
}

fn value() -> Text {
    let scalars = &["1.50", "-0", "1e3", "null", "true", r#""C:\\a""#, r#""http://a/*,*/""#, r#""\u00e9 é\"}""#];
    let scalar = select(&scalars[..]).prop_map(String::from);
    scalar.prop_recursive(2, 6, 2, |inner| prop_oneof![array(inner.clone()), object(vec![("a//b", inner)])]).boxed()
}

fn file(root: Text) -> Text {
    let write = |(text, has_bom, line_end): (String, bool, Option<&str>)| {
        let text = line_end.map_or(text.clone(), |line_end| text.replace("\r\n", "\n").replace('\n', line_end));
        if has_bom { format!("\u{feff}{text}") } else { text }
    };
    (padded(root), any::<bool>(), select(&[Some("\n"), Some("\r\n"), None][..])).prop_map(write).boxed()
}

fn check(host: &str, path: &str, (entry, count): (&str, usize), root: Text) {
    let world = world();
    let outcome = proptest::test_runner::TestRunner::new(seeded(48)).run(&file(root), |text| {
        let path = world.write(world.at(path), &text);
        let installed = world.run(&format!("install --host {host}"));
        let edited = world.read(&path);
        let uninstalled = world.run("uninstall");
        prop_assert_eq!([installed.code, uninstalled.code], [0, 0], "{}{}", installed.stderr, uninstalled.stderr);
        prop_assert_eq!(edited.matches(entry).count(), count);
        let mut rest = edited.chars();
        prop_assert!(text.chars().all(|old| rest.any(|new| new == old)), "the install did more than add: {edited:?}");
        prop_assert_eq!(world.read(&path), text);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn any_hooks_file_is_restored_byte_for_byte() {
    let events = object(["Stop", "PreToolUse", "Unknown"].map(|event| (event, array(value()))).into());
    check("codex", CODEX_HOOKS, ("hook --host codex", 8), object(vec![("hooks", events), ("description", value())]));
}

#[test]
fn any_plugin_registry_is_restored_byte_for_byte() {
    let root = object(vec![("version", value()), ("plugins", array(value())), ("unknown", value())]);
    check("kimi", KIMI_REGISTRY, ("\"ultra-builder-pro\"", 1), root);
}
