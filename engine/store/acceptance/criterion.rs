//! What reading an acceptance section gives.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    /// Empty if a person has to judge it.
    pub commands: Vec<String>,
    #[serde(skip)]
    pub trace: String,
}

/// Something that may be a check, and that will not run as it is written.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    /// The cause, and the form to use.
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Acceptance {
    pub file: String,
    /// Where its section starts; the first line if it has none.
    pub line: usize,
    pub criteria: Vec<Criterion>,
    pub problems: Vec<Problem>,
    /// The ids of the Change's criteria that a task serves.
    pub served: Vec<String>,
    pub serves_all: bool,
    /// A task's bullets, each on one line, whether or not they have a check.
    pub bullets: Vec<String>,
}

impl Criterion {
    /// On one line, with its commands.
    pub fn describe(&self) -> String {
        let commands: Vec<String> = self.commands.iter().map(|command| format!("`{command}`")).collect();
        if commands.is_empty() {
            return format!("{}: {}", self.id, self.text);
        }
        format!("{}: {}. Verify: {}", self.id, self.text.trim_end_matches('.'), commands.join(" and "))
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.message)
    }
}

impl Acceptance {
    pub fn problem(&self, line: usize, message: impl Into<String>) -> Problem {
        Problem { file: self.file.clone(), line, message: message.into() }
    }

    pub(super) fn object(&mut self, line: usize, message: impl Into<String>) {
        self.problems.push(self.problem(line, message));
    }

    /// Objects to each command that a criterion's words promise, and that is no part of those that it runs.
    pub(super) fn require_run<'a>(
        &mut self,
        line: usize,
        promised: impl Iterator<Item = &'a str>,
        commands: &[String],
    ) {
        for code in promised.filter(|code| !commands.iter().any(|command| command.contains(code))) {
            let code = crate::support::secrets::mask(code);
            self.object(line, format!("It says that `{code}` passes, but does not run it. Add it to its commands."));
        }
    }

    pub(super) fn add(&mut self, line: usize, criterion: Criterion) {
        if self.criteria.iter().any(|other| crate::store::ids::same(&other.id, &criterion.id)) {
            self.object(line, format!("The id {} is used twice. Give each criterion its own.", criterion.id));
        }
        self.criteria.push(criterion);
    }
}
