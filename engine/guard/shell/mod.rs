//! Turns a command line into the simple commands that would really run.

mod call;
mod expand;
pub mod heredoc;
mod inline;
mod syntax;
mod variables;
mod walk;
mod wrappers;

pub use variables::is_name_letter;

use crate::support::environment::Environment;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Scripts, substitutions and blocks inside one another.
const DEPTH_LIMIT: usize = 48;
const CALL_LIMIT: usize = 50_000;
/// Longer than any system allows a path to be.
const PATH_LIMIT: usize = 4096;
const TOO_DEEP: &str = "it nests over 48 levels deep";

/// Stands for whatever `mktemp` makes, which holds nothing of the user's.
pub const SCRATCH: &str = "/tmp/(mktemp)";

/// A word after expansion. What cannot be known stays as `$NAME` or `$(…)`.
#[derive(Clone, Default)]
pub struct Word {
    pub text: String,
    /// Part of it is only known at run time.
    pub is_open: bool,
    /// Part of it comes from the network, from decoding or from user input.
    pub is_untrusted: bool,
}

/// One simple command, with wrappers such as `sudo` taken off.
#[derive(Clone, Default)]
pub struct Call {
    /// Its base name, in lowercase.
    pub program: String,
    pub arguments: Vec<Word>,
    /// What it reads on standard input.
    pub input: Word,
    /// The files that its output is redirected to.
    pub outputs: Vec<Word>,
    /// None if it is not known, as on another machine.
    pub directory: Option<PathBuf>,
    pub is_remote: bool,
}

#[derive(Default)]
pub struct Script {
    pub calls: Vec<Call>,
    /// Each as `NAME=value`.
    pub assignments: Vec<String>,
    /// The programs that would run untrusted text as code.
    pub untrusted_runners: Vec<String>,
    /// The variables that are used although nothing sets or checks them.
    pub unset: BTreeSet<String>,
}

impl Word {
    pub fn known(text: impl Into<String>) -> Word {
        Word { text: text.into(), ..Word::default() }
    }

    /// `text` only stands for it.
    fn unknown(text: impl Into<String>) -> Word {
        Word { is_open: true, ..Word::known(text) }
    }

    /// Other text from the same source.
    pub fn with_text(&self, text: impl Into<String>) -> Word {
        Word { text: text.into(), is_open: self.is_open, is_untrusted: self.is_untrusted }
    }

    fn append(&mut self, other: &Word) {
        self.text.push_str(&other.text);
        self.is_open |= other.is_open;
        self.is_untrusted |= other.is_untrusted;
    }

    fn joined(words: &[Word]) -> Word {
        let mut all = Word::default();
        for (index, word) in words.iter().enumerate() {
            all.text.push_str(if index == 0 { "" } else { " " });
            all.append(word);
        }
        all
    }

    /// The absolute path that this word names from `directory`, if that can be known.
    pub fn path(&self, directory: Option<&Path>) -> Option<PathBuf> {
        let path = Path::new(&self.text);
        let absolute = if path.is_absolute() { path.into() } else { directory?.join(path) };
        (!self.is_open && !self.text.is_empty() && absolute.as_os_str().len() < PATH_LIMIT)
            .then(|| crate::support::disk::normalize(&absolute))
    }
}

impl FromIterator<Word> for Word {
    fn from_iter<Words: IntoIterator<Item = Word>>(words: Words) -> Word {
        let mut all = Word::default();
        words.into_iter().for_each(|word| all.append(&word));
        all
    }
}

impl Call {
    pub fn texts(&self) -> impl Iterator<Item = &str> + Clone {
        self.arguments.iter().map(|word| word.text.as_str())
    }

    /// The arguments that are not flags. A flag's separate value is among them.
    pub fn operands(&self) -> impl Iterator<Item = &Word> {
        let flags_end = self.texts().position(|text| text == "--").unwrap_or(usize::MAX);
        self.arguments
            .iter()
            .enumerate()
            .filter(move |(index, word)| *index > flags_end || !word.text.starts_with('-'))
            .map(|(_, word)| word)
    }

    /// Whether one of the `|`-separated `flags` is given. A one-letter flag may be in a group such as `-rf`.
    pub fn has(&self, flags: &str) -> bool {
        let matches = |text: &str, flag: &str| match (text.strip_prefix('-'), flag.strip_prefix('-')) {
            (Some(group), Some(letter)) if letter.len() == 1 => {
                group.bytes().all(|byte| byte.is_ascii_alphanumeric()) && group.contains(letter)
            }
            _ => text
                .strip_prefix(flag)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('=') && !matches!(rest, "=false" | "=none")),
        };
        self.texts().take_while(|text| *text != "--").any(|text| flags.split('|').any(|flag| matches(text, flag)))
    }

    /// The value of one of the `|`-separated `flags`, however it is attached.
    pub fn value(&self, flags: &str) -> Option<Word> {
        self.arguments.iter().enumerate().find_map(|(index, word)| {
            flags.split('|').find_map(|flag| match word.text.strip_prefix(flag) {
                Some("") => self.arguments.get(index + 1).cloned(),
                Some(rest) if flag.len() == 2 || rest.starts_with('=') => {
                    Some(word.with_text(rest.trim_start_matches('=')))
                }
                _ => None,
            })
        })
    }

    /// Whether it only explains or rehearses.
    pub fn is_rehearsal(&self) -> bool {
        self.has("--help|-help|--dry-run|--dryrun|-dry-run|--dry_run|--what-if|-WhatIf|--preview-only|--pretend|--simulate|--generate-cli-skeleton")
            || self.texts().last().is_some_and(|last| last == "-h" || last == "help")
            || self.texts().next() == Some("help")
    }
}

/// The error says which limit the command passes.
pub fn calls(command: &str, directory: &Path, root: &Path, environment: &Environment) -> Result<Script, &'static str> {
    walk::Walker::new(directory, root, variables::Variables::new(command, environment)).run(command)
}
