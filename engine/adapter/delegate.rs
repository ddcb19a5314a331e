//! Running a host headless, as a worker with bounds.

use super::types::{File, Location, Root};

/// One run.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub prompt: String,
    pub schema: String,
    pub worktree: String,
    /// Empty means read-only.
    pub writable: Vec<String>,
    pub protected: Vec<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub scratch: String,
    pub roots: Vec<Root>,
    pub can_confine: bool,
}

/// One of the host's own paths that the worker needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    pub at: Location,
    /// Where it appears in the scratch directory.
    pub link: Option<String>,
    pub writable: bool,
}

/// How to start the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub stdin: String,
    pub files: Vec<File>,
    pub confine: bool,
    pub shares: Vec<Share>,
    /// Parts of the job that this host cannot honour.
    pub notices: Vec<String>,
}

/// How the host ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Ending {
    /// None if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}
