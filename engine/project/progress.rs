//! `progress/<task>.json`: what hooks and `ubp verify` have observed. It is derived, and may be deleted.

use super::Project;
use crate::support::{json, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const DIMENSIONS: [&str; 6] =
    ["tests_written", "tests_passed", "persistence_real", "feature_flags_audit", "vertical_slice", "spec_trace"];
pub const UNKNOWN: &str = "unknown";
pub const OBSERVED: &str = "observed";
pub const MISSING: &str = "missing";
const ADVISORY_LIMIT: usize = 50;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    task_id: String,
    evidence: Map<String, Value>,
    pub touched_files: Vec<String>,
    pub advisories: Vec<Value>,
    pub updated_at: String,
    #[serde(flatten)]
    other: Map<String, Value>,
}

/// A task's id as a file name. Any id that is not safe as one gets a stand-in.
pub fn file_stem(task_id: &str) -> String {
    if text::is_identifier(task_id) { task_id.into() } else { format!("task-{}", &text::sha256(task_id)[..16]) }
}

pub fn path(task_id: &str) -> String {
    format!(".ultra/progress/{}.json", file_stem(task_id))
}

impl Progress {
    /// A missing or corrupt file is a fresh start.
    pub fn read(project: &Project, task_id: &str) -> Progress {
        let stored = project.text(&path(task_id)).ok().flatten().and_then(|text| json::parse(&text).ok());
        let mut progress = Progress { task_id: task_id.into(), ..stored.unwrap_or_default() };
        for dimension in DIMENSIONS {
            if !progress.evidence.get(dimension).is_some_and(Value::is_string) {
                progress.set(dimension, UNKNOWN);
            }
        }
        progress
    }

    /// Applies `change` under the project's lock, and returns the state before and after.
    pub fn update(
        project: &Project,
        task_id: &str,
        change: impl FnOnce(&mut Progress),
    ) -> Result<(Progress, Progress)> {
        let _lock = project.lock()?;
        let before = Progress::read(project, task_id);
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            after.advisories.drain(..after.advisories.len().saturating_sub(ADVISORY_LIMIT));
            after.updated_at = text::now();
            project.write(&path(task_id), json::pretty(&after))?;
        }
        Ok((before, after))
    }

    pub fn get(&self, dimension: &str) -> &str {
        self.evidence.get(dimension).map_or(UNKNOWN, json::text)
    }

    pub fn set(&mut self, dimension: &str, state: &str) {
        self.evidence.insert(dimension.into(), state.into());
    }

    pub fn touch(&mut self, path: &str) {
        if !self.touched_files.iter().any(|touched| touched == path) {
            self.touched_files.push(path.into());
        }
    }

    pub fn dimensions_in(&self, state: &str) -> Vec<&'static str> {
        DIMENSIONS.into_iter().filter(|dimension| self.get(dimension) == state).collect()
    }
}
