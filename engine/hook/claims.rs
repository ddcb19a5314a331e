//! A subagent's claims about files that do not exist.

use super::turn::Turn;
use crate::git::Git;
use crate::sensors::source;
use crate::store::paths;
use crate::support::text;
use std::collections::BTreeSet;

const DID: [&str; 7] = ["added", "created", "wrote", "written", "updated", "edited", "fixed"];
const IS_ABSENT: [&str; 7] = ["not exist", "n't exist", "no such", "not found", "deleted", "removed", "renamed"];
const IS_PROPOSED: [&str; 6] = ["missing", "should", "could", "would", "suggest", "recommend"];
const OTHER_ENDINGS: [&str; 10] = [".json", ".md", ".toml", ".yaml", ".yml", ".sh", ".html", ".css", ".txt", ".conf"];

/// A note about the files that `message` speaks of as real and that are not.
pub fn check(turn: &Turn, message: &str) -> Option<String> {
    let sentences = message.lines().flat_map(|line| line.split(". ")).filter(|sentence| is_claim(sentence));
    let words = sentences
        .flat_map(|sentence| sentence.split(|letter: char| letter.is_whitespace() || "`\"'()[],;".contains(letter)));
    let bases = [&turn.directory, &turn.project.root, &turn.project.root.join(paths::ULTRA)];
    let exists = |path: &str| {
        bases
            .iter()
            .any(|base| if path.starts_with('~') { turn.environment.absolute(path) } else { base.join(path) }.exists())
    };
    let mut absent: BTreeSet<&str> = words.filter_map(path_in).take(200).filter(|path| !exists(path)).collect();
    if !absent.is_empty() {
        // Reports often give only the end of a path.
        let files = Git::open(&turn.project.root).and_then(|git| git.files().ok()).unwrap_or_default();
        absent
            .retain(|path| !files.iter().any(|file| file.strip_suffix(path).is_some_and(|start| start.ends_with('/'))));
    }
    let absent: Vec<&str> = absent.into_iter().collect();
    (!absent.is_empty()).then(|| {
        format!(
            "ubp: a subagent's report names files that do not exist: {}. Treat its summary as unproven.",
            text::some_of(&absent, 8)
        )
    })
}

fn is_claim(sentence: &str) -> bool {
    let lower = sentence.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    !says(&IS_ABSENT) && (!says(&IS_PROPOSED) || says(&DID) && !lower.contains(" be "))
}

fn path_in(word: &str) -> Option<&str> {
    let path = word.split([':', '#']).next()?.trim_end_matches(['.', '*']).trim_start_matches('*');
    let is_file = source::language(path).is_some() || OTHER_ENDINGS.iter().any(|ending| path.ends_with(ending));
    // `Node.js/Next.js` and `example.com/a.html` are not paths.
    let starts_with_name = path.split_once('/')?.0.trim_start_matches('.').contains('.');
    let is_pattern = path.contains(['*', '<', '{', '$', '@']) || path.contains("...");
    (is_file && !starts_with_name && !is_pattern && !word.contains("://")).then_some(path)
}
