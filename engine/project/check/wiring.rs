//! The wiring sensor: exports that were added or changed, and that nothing but tests uses.
//!
//! It compares names and resolves nothing, so a name that anything else shares counts as used.

use super::{Finding, finding};
use crate::project::Project;
use crate::project::git::{Extent, Git};
use crate::project::source::{self, Language};
use crate::support::disk::MIB;
use anyhow::Result;
use regex_lite::Regex;
use std::collections::{HashMap, HashSet};

const SOURCE_LIMIT: u64 = 2 * MIB;

/// The last group that matched holds the name, or a list of names.
const EXPORTS: [(Language, &str); 5] = [
    (
        Language::JavaScript,
        r"^\s*export\s+(?:declare\s+|abstract\s+|async\s+)*(?:function\s*\*?|class|const|let|var|enum|interface|type)\s+([\w$]+)|^\s*export\s*\{([^}]*)\}\s*;?\s*$|^\s*(?:module\.)?exports\.([\w$]+)\s*=|^\s*module\.exports\s*=\s*\{([\w$,\s]*)\}",
    ),
    (Language::Python, r"^(?:async\s+)?(?:def|class)\s+([A-Za-z]\w*)"),
    (Language::Go, r"^(?:func(?:\s*\([^)]*\))?|type|var|const)\s+([A-Z]\w*)"),
    (Language::Rust, r"^\s*pub\s+(?:(?:async|unsafe|const)\s+)*(?:fn|struct|enum|trait|type|const|static)\s+(\w+)"),
    (
        Language::Java,
        r"^\s*public\s+(?:[\w<>\[\],.?]+\s+)*?(?:class|interface|enum|record)\s+(\w+)|^\s*public\s+(?:[\w<>\[\],.?]+\s+)+(\w+)\s*\(",
    ),
];

/// Names that a runtime or framework calls.
const CALLED_FROM_OUTSIDE: [&str; 14] = [
    "main",
    "String",
    "Error",
    "ServeHTTP",
    "MarshalJSON",
    "UnmarshalJSON",
    "GET",
    "POST",
    "PUT",
    "PATCH",
    "DELETE",
    "metadata",
    "handler",
    "Migration",
];

struct Export {
    name: String,
    file: String,
    line: usize,
}

pub fn unused_exports(git: &Git, base: Option<gix::ObjectId>) -> Result<Vec<Finding>> {
    let is_shipped = |path: &&String| {
        source::language(path).is_some()
            && !source::is_test(path)
            && !source::is_generated(path)
            && !path.contains(".ultra/")
    };
    let changed = git.differences(base, Extent::Untracked)?;
    let top = Project::open(&git.top)?;
    let read = |path: &str| {
        top.bytes(path, SOURCE_LIMIT)
            .ok()
            .flatten()
            .map(|bytes| one_export_a_line(source::without_inline_tests(path, &String::from_utf8_lossy(&bytes))))
    };
    let patterns =
        EXPORTS.iter().map(|(language, pattern)| Ok((*language, Regex::new(pattern)?))).collect::<Result<Vec<_>>>()?;
    let pattern_for = |path: &str| {
        patterns.iter().find(|(language, _)| Some(*language) == source::language(path)).map(|(_, pattern)| pattern)
    };

    let mut exports = vec![];
    for path in changed.keys().filter(is_shipped).filter(|path| path.starts_with(&git.prefix)) {
        let (Some(pattern), Some(content)) = (pattern_for(path), read(path)) else { continue };
        let before = base.or(git.head()).and_then(|base| git.blob(base, path)).unwrap_or_default();
        let before = one_export_a_line(&String::from_utf8_lossy(&before));
        let old_lines: HashSet<&str> = before.lines().collect();
        let old_names: HashSet<&str> =
            before.lines().filter(|line| line.contains(',')).flat_map(|line| declared(pattern, line)).collect();
        let lines: Vec<&str> = content.lines().collect();
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !old_lines.contains(**line)) {
            // A decorator or annotation usually hands it to a framework.
            let above = index.checked_sub(1).map_or("", |above| lines[above].trim_start());
            let is_registered =
                above.starts_with('@') && !above.starts_with("@dataclass") || above.contains("no_mangle");
            let names = declared(pattern, line);
            let is_list = names.len() > 1;
            let names = names.into_iter().filter(|name| !is_registered && !CALLED_FROM_OUTSIDE.contains(name));
            exports.extend(names.filter(|name| !(is_list && old_names.contains(name))).map(|name| Export {
                name: name.into(),
                file: path.clone(),
                line: index + 1,
            }));
        }
    }
    let mut unused: HashMap<&str, &Export> = exports.iter().rev().map(|export| (&*export.name, export)).collect();
    for path in git.files(&changed)?.iter().filter(is_shipped) {
        if unused.is_empty() {
            break;
        }
        let content = read(path).unwrap_or_default();
        for line in content
            .lines()
            .filter(|line| !["//", "# ", "/*", "* ", "__all__"].iter().any(|mark| line.trim_start().starts_with(mark)))
        {
            for word in line.split(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '$') {
                if unused
                    .get(word)
                    .is_some_and(|export| export.file != *path || !defines(pattern_for(path), line, word))
                {
                    unused.remove(word);
                }
            }
        }
    }
    let still_unused =
        exports.iter().filter(|export| unused.get(&*export.name).is_some_and(|first| std::ptr::eq(*first, *export)));
    let describe = |Export { name, file, line }: &Export| {
        finding(
            "unused-export",
            &file[git.prefix.len()..],
            format!(
                "Line {line}: `{name}` is exported, but nothing outside tests uses it. Wire it in, remove it, or have the owner rule on it."
            ),
        )
    };
    Ok(still_unused.map(describe).collect())
}

/// Rewrites each name of an export list that spans lines as an export of its own, on the same line.
fn one_export_a_line(content: &str) -> String {
    let mut is_in_list = false;
    let rewrite = |line: &str| {
        let name = line.trim().trim_end_matches(',');
        is_in_list = matches!(name, "export {" | "module.exports = {") || is_in_list && !line.contains(['{', '}']);
        let is_name = is_in_list
            && !name.is_empty()
            && name.chars().all(|letter| letter.is_alphanumeric() || "_$ ".contains(letter));
        if is_name { format!("export {{ {name} }}\n") } else { format!("{line}\n") }
    };
    content.lines().map(rewrite).collect()
}

fn declared<'a>(pattern: &Regex, line: &'a str) -> Vec<&'a str> {
    let names =
        pattern.captures(line).and_then(|groups| groups.iter().flatten().last()).map_or("", |names| names.as_str());
    names.split(',').filter_map(|name| name.split_whitespace().last()).collect()
}

/// Whether this mention of `name` in its own file only brings it into being.
fn defines(pattern: Option<&Regex>, line: &str, name: &str) -> bool {
    let line_start = line.trim_start().trim_start_matches("async ");
    let introduces = |keyword: &&str| line_start.strip_prefix(keyword).is_some_and(|rest| rest.starts_with(name));
    pattern.is_some_and(|pattern| declared(pattern, line).contains(&name))
        || ["function ", "const ", "class ", "impl ", "public "].iter().any(introduces)
}
