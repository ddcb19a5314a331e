//! What every command is given.

use super::output;
use crate::store::Project;
use crate::support::environment::Environment;
use crate::support::json;
use anyhow::Result;
use serde::Serialize;
use std::process::ExitCode;
use std::time::Duration;

pub struct Context {
    pub environment: Environment,
    pub json: bool,
}

impl Context {
    pub fn project(&self) -> Result<Project> {
        Project::require(&self.environment.directory)
    }

    /// Prints `value` as JSON if that was asked for, and else as `text` describes it.
    pub fn report<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Result<ExitCode> {
        output::print(&if self.json { json::pretty(value) } else { text(value) })
    }
}

/// A positive number of seconds, up to a day.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    seconds.map(Duration::from_secs_f64).ok_or("give seconds above 0 and at most 86400".into())
}
