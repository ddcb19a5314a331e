//! A word of a command, and how much of it is known.

use std::path::{Path, PathBuf};

/// Longer than any system allows a path to be.
const PATH_LIMIT: usize = 4096;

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

impl Word {
    pub fn known(text: impl Into<String>) -> Word {
        Word { text: text.into(), ..Word::default() }
    }

    /// `text` only stands for it.
    pub(super) fn unknown(text: impl Into<String>) -> Word {
        Word { is_open: true, ..Word::known(text) }
    }

    /// Other text from the same source.
    pub fn with_text(&self, text: impl Into<String>) -> Word {
        Word { text: text.into(), is_open: self.is_open, is_untrusted: self.is_untrusted }
    }

    pub(super) fn append(&mut self, other: &Word) {
        self.text.push_str(&other.text);
        self.is_open |= other.is_open;
        self.is_untrusted |= other.is_untrusted;
    }

    pub(super) fn joined(words: &[Word]) -> Word {
        let mut all = Word::default();
        for (index, word) in words.iter().enumerate() {
            if index > 0 {
                all.text.push(' ');
            }
            all.append(word);
        }
        all
    }

    /// The absolute path that this word names from `directory`, if that can be known.
    pub fn path(&self, directory: Option<&Path>) -> Option<PathBuf> {
        let path = Path::new(&self.text);
        let absolute = if path.is_absolute() { path.into() } else { directory?.join(path) };
        if self.is_open || self.text.is_empty() || absolute.as_os_str().len() >= PATH_LIMIT {
            return None;
        }
        Some(crate::support::disk::normalize(&absolute))
    }
}

impl FromIterator<Word> for Word {
    fn from_iter<Words: IntoIterator<Item = Word>>(words: Words) -> Word {
        let mut all = Word::default();
        words.into_iter().for_each(|word| all.append(&word));
        all
    }
}
