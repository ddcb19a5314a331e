//! What `check` has found.

use crate::workflow::findings::{Code, Finding};
use anyhow::Result;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Checked {
    pub findings: Vec<Finding>,
    /// Worth a look, but not wrong.
    pub warnings: Vec<Finding>,
}

impl Checked {
    pub(super) fn find(&mut self, code: Code, file: &str, message: impl Into<String>) {
        self.findings.push(Finding::new(code, file, message));
    }

    pub(super) fn warn(&mut self, code: Code, file: &str, message: impl Into<String>) {
        self.warnings.push(Finding::new(code, file, message));
    }

    /// The value, or else a finding for the error, unless that was found before.
    pub(super) fn readable<T>(&mut self, file: &str, result: Result<T>) -> Option<T> {
        let message = match result {
            Ok(value) => return Some(value),
            Err(error) => format!("{error:#}"),
        };
        if !self.findings.iter().any(|known| known.message == message) {
            // The error names the very file, where `file` may be only its directory.
            let named = message.split(": ").next().filter(|named| named.starts_with(file) && !named.contains(' '));
            self.find(Code::MalformedFile, named.unwrap_or(file), message.clone());
        }
        None
    }
}
