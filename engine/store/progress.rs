//! What hooks and `ubp verify` have observed of a task. It is derived, and may be deleted.

use super::paths::PROGRESS;
use super::project::Project;
use super::task::Task;
use crate::support::{json, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const ADVISORY_LIMIT: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Dimension {
    TestsWritten,
    TestsPassed,
    PersistenceReal,
    FeatureFlagsAudit,
    VerticalSlice,
    SpecTrace,
}

impl Dimension {
    pub const ALL: [Dimension; 6] = [
        Dimension::TestsWritten,
        Dimension::TestsPassed,
        Dimension::PersistenceReal,
        Dimension::FeatureFlagsAudit,
        Dimension::VerticalSlice,
        Dimension::SpecTrace,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Dimension::TestsWritten => "tests_written",
            Dimension::TestsPassed => "tests_passed",
            Dimension::PersistenceReal => "persistence_real",
            Dimension::FeatureFlagsAudit => "feature_flags_audit",
            Dimension::VerticalSlice => "vertical_slice",
            Dimension::SpecTrace => "spec_trace",
        }
    }

    pub fn names(dimensions: &[Dimension]) -> String {
        dimensions.iter().map(|dimension| dimension.name()).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    Unknown,
    Observed,
    Missing,
}

impl Seen {
    pub fn name(self) -> &'static str {
        match self {
            Seen::Unknown => "unknown",
            Seen::Observed => "observed",
            Seen::Missing => "missing",
        }
    }

    pub fn when(holds: bool) -> Seen {
        if holds { Seen::Observed } else { Seen::Missing }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    task_id: String,
    evidence: Map<String, Value>,
    pub touched_files: Vec<String>,
    advisories: Vec<Value>,
    updated_at: String,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Serialize)]
struct Advisory<'a> {
    at: String,
    file: &'a str,
    msg: String,
}

impl Progress {
    pub fn path(task: &Task) -> String {
        format!("{PROGRESS}/{}.json", task.unique_stem())
    }

    /// A missing or corrupt file is a fresh start.
    pub fn read(project: &Project, task: &Task) -> Progress {
        let stored = project.text(&Progress::path(task)).ok().flatten().and_then(|text| json::parse(&text).ok());
        let mut progress = Progress { task_id: task.id.clone(), ..stored.unwrap_or_default() };
        for dimension in Dimension::ALL {
            progress.set(dimension, progress.get(dimension));
        }
        progress
    }

    /// Applies `change` under the project's lock, and returns the state before and after.
    pub fn update(project: &Project, task: &Task, change: impl FnOnce(&mut Progress)) -> Result<(Progress, Progress)> {
        let _lock = project.lock()?;
        let before = Progress::read(project, task);
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            after.advisories.drain(..after.advisories.len().saturating_sub(ADVISORY_LIMIT));
            after.updated_at = text::now();
            project.write(&Progress::path(task), json::pretty(&after))?;
        }
        Ok((before, after))
    }

    pub fn get(&self, dimension: Dimension) -> Seen {
        let stored = self.evidence.get(dimension.name()).map(json::text);
        [Seen::Observed, Seen::Missing].into_iter().find(|seen| stored == Some(seen.name())).unwrap_or(Seen::Unknown)
    }

    pub fn set(&mut self, dimension: Dimension, seen: Seen) {
        self.evidence.insert(dimension.name().into(), seen.name().into());
    }

    pub fn touch(&mut self, path: &str) {
        if !self.touched_files.iter().any(|touched| touched == path) {
            self.touched_files.push(path.into());
        }
    }

    pub fn advise(&mut self, file: &str, remark: &str) {
        self.advisories.push(json::to_value(&Advisory { at: text::now(), file, msg: text::clip(remark, 240) }));
    }

    pub fn advisory_count(&self) -> usize {
        self.advisories.len()
    }

    pub fn dimensions_in(&self, seen: Seen) -> Vec<Dimension> {
        Dimension::ALL.into_iter().filter(|&dimension| self.get(dimension) == seen).collect()
    }
}
