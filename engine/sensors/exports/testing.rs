//! Assertions that the tests of each language share. Names are separated by spaces.

use super::outline;

#[track_caller]
pub fn assert_exports(path: &str, source: &str, names: &str) {
    let exports = outline(path, source).unwrap().exports;
    assert_eq!(exports.iter().map(|export| &*export.name).collect::<Vec<_>>().join(" "), names);
}

#[track_caller]
pub fn assert_uses(path: &str, source: &str, used: &str, unused: &str) {
    let uses = outline(path, source).unwrap().uses;
    let missing: Vec<_> = used.split_whitespace().filter(|name| !uses.contains(*name)).collect();
    let unexpected: Vec<_> = unused.split_whitespace().filter(|name| uses.contains(*name)).collect();
    assert!(missing.is_empty() && unexpected.is_empty(), "missing {missing:?}, unexpected {unexpected:?}");
}
