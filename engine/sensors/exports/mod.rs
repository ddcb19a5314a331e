//! What a source file exports, and which names it refers to.
//!
//! It compares names and resolves nothing, so a name that anything else shares counts as used.

mod conventions;
mod go;
mod java;
mod javascript;
mod javascript_modules;
mod python;
mod rust;
mod scan;
#[cfg(test)]
mod testing;

pub use scan::{Export, Outline};
use scan::{Scan, Visitor};
use tree_sitter::{Language, Parser};

pub fn is_supported(path: &str) -> bool {
    language(path).is_some()
}

/// The outline of a file, or `None` if its language is not supported. A file with syntax errors gives what parses.
pub fn outline(path: &str, source: &str) -> Option<Outline> {
    let (grammar, visitor) = language(path)?;
    let mut parser = Parser::new();
    parser.set_language(&grammar).ok()?;
    let tree = parser.parse(source, None)?;
    let mut outline = Scan::new(path, source).run(&tree, visitor);
    outline.exports.retain(|export: &Export| !conventions::is_called_from_outside(path, export));
    Some(outline)
}

fn language(path: &str) -> Option<(Language, Visitor)> {
    let (grammar, visitor): (_, Visitor) = match path.rsplit_once('.')?.1 {
        // Only here can `<T>value` be a cast and not JSX.
        "ts" | "mts" | "cts" => (tree_sitter_typescript::LANGUAGE_TYPESCRIPT, javascript::visit),
        "js" | "jsx" | "mjs" | "cjs" | "tsx" => (tree_sitter_typescript::LANGUAGE_TSX, javascript::visit),
        "py" => (tree_sitter_python::LANGUAGE, python::visit),
        "go" => (tree_sitter_go::LANGUAGE, go::visit),
        "rs" => (tree_sitter_rust::LANGUAGE, rust::visit),
        "java" => (tree_sitter_java::LANGUAGE, java::visit),
        _ => return None,
    };
    Some((grammar.into(), visitor))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn knows_no_other_language() {
        assert!(is_supported("src/a.tsx") && !is_supported("a.rb") && !is_supported("go"));
        assert!(outline("a.rb", "def a; end").is_none());
    }

    #[test]
    fn gets_through_deep_and_broken_files() {
        let deep = format!("{}inner{}", "(".repeat(20_000), ")".repeat(20_000));
        for (path, source) in [
            ("a.ts", format!("let a = {deep};")),
            ("a.py", format!("a = {deep}")),
            ("a.go", format!("package a\nvar a = {deep}")),
            ("a.rs", format!("const A: u8 = {deep};")),
            ("A.java", format!("class A {{ int a = {deep}; }}")),
        ] {
            assert!(outline(path, &source).unwrap().uses.contains("inner"), "{path}");
            assert!(outline(path, "export pub def func class { ( é \0 import use").is_some());
        }
    }
}
