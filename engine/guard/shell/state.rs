//! What the walk knows of the shell at one point: its directory, variables and functions, and how deep it is.

use super::call::{Call, Script};
use super::heredoc::Bodies;
use super::syntax::{DEPTH_LIMIT, TOO_DEEP};
use super::variables::Variables;
use super::word::Word;
use brush_parser::ParserOptions;
use brush_parser::ast::CompoundCommand;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

const CALL_LIMIT: usize = 50_000;

/// The ways back into the walk. The grammar is recursive: a word or a program can hold more shell text.
pub struct Walk {
    pub text: fn(&mut Shell, &str, &Word) -> Word,
    pub compound: fn(&mut Shell, &CompoundCommand, &Word) -> Word,
}

pub struct Shell {
    pub script: Script,
    pub bodies: Bodies,
    pub directory: Option<PathBuf>,
    pub is_remote: bool,
    pub variables: Variables,
    /// An earlier command may have set or checked variables in a way that cannot be followed.
    pub minds_variables: bool,
    /// The base names of the files that this command line downloads.
    pub downloads: HashSet<String>,
    pub root: PathBuf,
    pub options: ParserOptions,
    pub functions: HashMap<String, CompoundCommand>,
    walk: Walk,
    depth: usize,
    /// How often the loops around this point run it.
    pub rounds: usize,
    pub passed_limit: Option<&'static str>,
}

impl Shell {
    pub fn new(directory: &Path, root: &Path, variables: Variables, walk: Walk) -> Shell {
        Shell {
            script: Script::default(),
            bodies: Bodies::default(),
            directory: Some(crate::support::disk::resolve(directory)),
            is_remote: false,
            variables,
            functions: HashMap::new(),
            minds_variables: false,
            downloads: HashSet::new(),
            root: root.into(),
            options: ParserOptions::default(),
            walk,
            depth: 0,
            rounds: 1,
            passed_limit: None,
        }
    }

    pub fn is_within_limits(&mut self) -> bool {
        if self.depth >= DEPTH_LIMIT {
            self.passed_limit = Some(TOO_DEEP);
        } else if self.script.calls.len() > CALL_LIMIT {
            self.passed_limit = Some("it holds over 50,000 commands");
        }
        self.passed_limit.is_none()
    }

    /// Runs `walk` one level further in, unless a limit has been passed.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Shell) -> Word) -> Word {
        if !self.is_within_limits() {
            return Word::default();
        }
        self.depth += 1;
        let output = walk(self);
        self.depth -= 1;
        output
    }

    /// Runs `walk` as another process, whose changes of directory and variables end with it.
    pub fn apart(&mut self, walk: impl FnOnce(&mut Shell) -> Word) -> Word {
        let directory = self.directory.clone();
        let is_remote = self.is_remote;
        let mark = self.variables.mark();
        let output = self.nested(walk);
        self.directory = directory;
        self.is_remote = is_remote;
        self.variables.restore(mark..);
        output
    }

    pub fn go_remote(&mut self) {
        self.directory = None;
        self.is_remote = true;
    }

    pub fn set_positionals<'a>(&mut self, first: usize, words: impl IntoIterator<Item = &'a Word>) {
        for (position, word) in (first..).zip(words) {
            self.variables.set(position.to_string(), word.clone());
        }
    }

    pub fn is_download(&self, file: &Word) -> bool {
        self.downloads.contains(base_name(&file.text))
    }

    pub fn here(&self) -> Word {
        self.directory.as_ref().map(|directory| Word::known(directory.to_string_lossy())).unwrap_or_default()
    }

    /// Walks shell text, and returns what it prints as far as that is known.
    pub fn run_text(&mut self, text: &str, input: &Word) -> Word {
        (self.walk.text)(self, text, input)
    }

    /// Walks the function that `call` names again, now that its arguments are known.
    pub fn run_function(&mut self, call: &Call) {
        // While it is out of the table, a recursive call is not followed.
        let Some(body) = self.functions.remove(&call.program) else { return };
        self.apart(|shell| {
            shell.set_positionals(1, &call.arguments);
            (shell.walk.compound)(shell, &body, &call.input)
        });
        self.functions.insert(call.program.clone(), body);
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
