//! Task, code and spec, each from any of the others.

use super::context::TaskContext;
use super::git::{Commit, Git};
use super::ledger::{Ledger, Status, Task};
use super::progress::Progress;
use super::{Project, markdown, stored_path};
use crate::support::disk;
use anyhow::{Result, ensure};
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Tells whether `path#anchor` references resolve, reading each file once.
pub struct Anchors<'a> {
    project: &'a Project,
    by_file: HashMap<String, Option<HashSet<String>>>,
}

/// A reference as a path from the root and the key of its anchor, which is empty for a whole file.
pub fn split(reference: &str) -> Option<(String, String)> {
    let reference = reference.trim().trim_matches('`');
    let (path, anchor) = reference.rsplit_once('#').unwrap_or((reference, ""));
    Some((stored_path(path)?, markdown::anchor_key(anchor)))
}

impl<'a> Anchors<'a> {
    pub fn new(project: &'a Project) -> Anchors<'a> {
        Anchors { project, by_file: HashMap::new() }
    }

    pub fn resolves(&mut self, reference: &str) -> bool {
        let Some((path, key)) = split(reference) else { return false };
        let anchors =
            self.by_file.entry(path).or_insert_with_key(|path| Some(self.project.document(path).ok()??.anchors()));
        anchors.as_ref().is_some_and(|anchors| !reference.contains('#') || anchors.contains(&key))
    }

    pub fn traces(&mut self, task: &Task) -> bool {
        !task.trace_to.is_empty() && task.trace_to.iter().all(|reference| self.resolves(reference))
    }
}

#[derive(Serialize)]
pub struct Link {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub change_id: Option<String>,
    pub specs: Vec<String>,
    pub target_files: Vec<String>,
    pub touched_files: Vec<String>,
    /// The first two.
    pub criteria: Vec<String>,
}

impl Link {
    pub fn new(project: &Project, task: &Task) -> Link {
        let context = TaskContext::read(project, task).ok().flatten();
        Link {
            id: task.id.clone(),
            title: task.title.clone(),
            status: task.status,
            change_id: task.change_id.clone(),
            specs: task.trace_to.clone(),
            target_files: context.iter().flat_map(TaskContext::target_files).collect(),
            touched_files: Progress::read(project, &task.id).touched_files,
            criteria: context.iter().flat_map(TaskContext::bullets).take(2).collect(),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.target_files.iter().chain(&self.touched_files)
    }

    pub fn owns(&self, file: &str) -> bool {
        self.files().any(|owned| covers(owned, file))
    }
}

/// Whether a listed file, directory or glob includes `file`.
pub fn covers(listed: &str, file: &str) -> bool {
    let mode = gix::glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
    listed != "." && disk::is_under(file, listed)
        || listed.contains('*') && gix::glob::wildmatch(listed.into(), file.into(), mode)
}

#[derive(Serialize)]
pub struct Trace {
    /// `task`, `spec` or `file`.
    pub kind: &'static str,
    pub target: String,
    pub tasks: Vec<Link>,
    /// For a file that no task owns.
    pub history: Option<History>,
}

#[derive(Serialize)]
pub struct History {
    pub branch: Option<String>,
    pub last_commit: Option<Commit>,
}

/// `as_path` is where `target` would be if it named a file.
pub fn trace(project: &Project, target: &str, as_path: &Path) -> Result<Trace> {
    let ledger = Ledger::read(project)?;
    let links = |keep: &dyn Fn(&Task) -> bool| {
        ledger.tasks.iter().filter(|task| keep(task)).map(|task| Link::new(project, task)).collect::<Vec<_>>()
    };
    if ledger.get(target).is_ok() {
        return Ok(Trace {
            kind: "task",
            target: target.into(),
            tasks: links(&|task| task.id == target),
            history: None,
        });
    }
    if let Some((path, key)) = split(target).filter(|(path, _)| {
        !as_path.exists() && target.contains('#') || path.starts_with(".ultra/specs/") && project.is_file(path)
    }) {
        let is_target = |reference: &String| {
            split(reference).is_some_and(|other| other.0 == path && (key.is_empty() || other.1 == key))
        };
        let tasks = links(&|task| task.trace_to.iter().any(is_target));
        ensure!(
            !tasks.is_empty() || Anchors::new(project).resolves(target),
            "{path} has no such heading; check the anchor"
        );
        return Ok(Trace { kind: "spec", target: target.into(), tasks, history: None });
    }
    let file = project.relative(as_path);
    let file = anyhow::Context::with_context(file, || {
        format!("{target} is outside the project; name a file in it, a task or a spec anchor")
    })?;
    let mut tasks = links(&|_| true);
    tasks.retain(|link| link.owns(&file));
    ensure!(
        !tasks.is_empty() || as_path.exists(),
        "`{target}` is not a file, a task id or a spec anchor; check the name"
    );
    let git = Git::open(&project.root).filter(|_| tasks.is_empty());
    let history = git.map(|git| History {
        branch: git.branch(),
        last_commit: git.last_commit_of(&format!("{}{file}", git.prefix), usize::MAX),
    });
    Ok(Trace { kind: "file", target: file, tasks, history })
}
