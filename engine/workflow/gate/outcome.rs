//! What the gate has found.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    AcceptanceFailed,
    AcceptanceShrank,
    Blocked,
    ChangeRemoved,
    CheckFailed,
    FilesChanged,
    OpenFinding,
    Unreadable,
    UnfinishedTask,
    Abandoned,
    ArchivedOpen,
    CheckRemoved,
    Inconclusive,
    Manual,
    NoAudit,
    NoChange,
    NotAccepted,
    Reaccepted,
    Uncommitted,
    Unproven,
    Untouched,
}

impl Code {
    /// The others are notes for the reviewer.
    pub fn fails(self) -> bool {
        use Code::*;
        matches!(
            self,
            AcceptanceFailed
                | AcceptanceShrank
                | Blocked
                | ChangeRemoved
                | CheckFailed
                | FilesChanged
                | OpenFinding
                | Unreadable
                | UnfinishedTask
        )
    }
}

#[derive(Serialize)]
pub struct Finding {
    pub code: Code,
    pub message: String,
    pub fails: bool,
    /// From the top of the repository.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// The end of the output of a command that did not pass.
    pub output: Option<String>,
}

#[derive(Serialize)]
pub struct Checked {
    /// The Change, or none for a standing check.
    pub change: Option<String>,
    pub id: String,
    pub text: String,
    pub passed: bool,
}

#[derive(Serialize)]
pub struct Outcome {
    pub passed: bool,
    pub base: String,
    pub changes: Vec<String>,
    pub checked: Vec<Checked>,
    pub findings: Vec<Finding>,
}

impl Outcome {
    pub(super) fn add(&mut self, code: Code, file: Option<String>, message: String) -> &mut Finding {
        self.passed &= !code.fails();
        self.findings.push_mut(Finding { code, message, fails: code.fails(), file, line: None, output: None })
    }
}
