//! The process's surroundings, read once by the command line and passed in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Environment {
    pub home: PathBuf,
    pub directory: PathBuf,
    pub executable: PathBuf,
    pub arguments: Vec<OsString>,
    pub state: State,
    /// The state that a `ubp` on `PATH` would use. The copy that hooks run has its own.
    pub usual_state: State,
    pub variables: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// The variable's value, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&OsString> {
        self.variables.get(std::ffi::OsStr::new(name)).filter(|value| !value.is_empty())
    }

    /// `path` made absolute, with a leading `~` expanded.
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        super::disk::normalize(
            &path.strip_prefix("~").map_or_else(|_| self.directory.join(path), |rest| self.home.join(rest)),
        )
    }

    /// What the user types to run this program with this state.
    pub fn own_command(&self) -> String {
        if self.state == self.usual_state && self.find_program("ubp").is_some() {
            return "ubp".into();
        }
        super::text::shell_quote(&self.executable.to_string_lossy())
    }

    /// The first program called `name` on `PATH`.
    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        // A relative entry would let a project supply the program.
        std::env::split_paths(self.variable("PATH")?)
            .filter(|directory| directory.is_absolute())
            .map(|directory| directory.join(&file))
            .find(|path| super::disk::is_executable(path))
    }
}

/// The directory of our own per-user state.
#[derive(Clone, PartialEq)]
pub struct State(pub PathBuf);

impl State {
    /// Where the state lies under the home directory by default.
    pub const DEFAULT: &str = if cfg!(target_os = "macos") {
        "Library/Application Support/ubp"
    } else if cfg!(windows) {
        "AppData/Local/ubp"
    } else {
        ".local/share/ubp"
    };

    /// The state that holds `executable`, if that is one of the copies which hooks run.
    pub fn holding(executable: &Path) -> Option<State> {
        let state = State(executable.parent()?.parent()?.into());
        let is_copy = state.binary() == executable || state.full_binary() == executable;
        (is_copy && state.installs().is_dir()).then_some(state)
    }

    pub fn binary(&self) -> PathBuf {
        self.0.join(format!("bin/ubp{}", std::env::consts::EXE_SUFFIX))
    }

    /// The full program, where [`State::binary`] is the small one.
    pub fn full_binary(&self) -> PathBuf {
        self.0.join(format!("bin/ubp-full{}", std::env::consts::EXE_SUFFIX))
    }

    pub fn installs(&self) -> PathBuf {
        self.0.join("installs")
    }

    pub fn adapters(&self) -> PathBuf {
        self.0.join("adapters")
    }

    pub fn settings(&self) -> PathBuf {
        self.0.join("guard.toml")
    }

    /// Edited files that an update or uninstall set aside.
    pub fn kept(&self) -> PathBuf {
        self.0.join("kept")
    }

    /// Everything that can be rebuilt or forgotten.
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn failure_log(&self) -> PathBuf {
        self.cache().join("hook-failures.jsonl")
    }
}
