//! What a migration will do, in order.

use crate::store::project::Project;
use anyhow::{Result, ensure};

enum Step {
    Write { path: String, content: Vec<u8> },
    Move { from: String, to: String },
    Remove { path: String },
}

pub struct Steps<'a> {
    project: &'a Project,
    steps: Vec<Step>,
}

impl<'a> Steps<'a> {
    pub(super) fn new(project: &'a Project) -> Steps<'a> {
        Steps { project, steps: vec![] }
    }

    /// Refuses to replace a file, unless an interrupted run wrote it.
    pub(super) fn create(&mut self, path: &str, content: String) -> Result<()> {
        ensure!(
            self.project.text(path)?.is_none_or(|present| present == content),
            "{path} already exists; move it away"
        );
        self.write(path, content);
        Ok(())
    }

    pub(super) fn write(&mut self, path: &str, content: impl Into<Vec<u8>>) {
        self.steps.push(Step::Write { path: path.into(), content: content.into() });
    }

    /// Nothing is to do if `from` is gone, or an earlier step moves it.
    pub(super) fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let is_moved = self.steps.iter().any(|step| matches!(step, Step::Move { from: moved, .. } if moved == from));
        if self.project.exists(from) && !is_moved {
            let is_removed = self.steps.iter().any(|step| matches!(step, Step::Remove { path } if path == to));
            ensure!(is_removed || !self.project.exists(to), "{to} already exists; move it away");
            self.steps.push(Step::Move { from: from.into(), to: to.into() });
        }
        Ok(())
    }

    /// For a file that holds nothing but our own blank.
    pub(super) fn remove(&mut self, path: &str) {
        if self.project.exists(path) {
            self.steps.push(Step::Remove { path: path.into() });
        }
    }

    pub fn describe(&self) -> Vec<String> {
        let line = |step: &Step| match step {
            Step::Write { path, .. } => format!("write {path}"),
            Step::Move { from, to } => format!("move {from} to {to}"),
            Step::Remove { path } => format!("remove {path}"),
        };
        self.steps.iter().map(line).collect()
    }

    /// The caller holds the project's lock, and planned under it.
    pub fn apply(&self) -> Result<()> {
        for step in &self.steps {
            match step {
                Step::Write { path, content } => self.project.write(path, content)?,
                Step::Move { from, to } => self.project.rename(from, to)?,
                Step::Remove { path } => self.project.remove(path)?,
            }
        }
        Ok(())
    }
}
