//! Task, code and spec, each from any of the others.

use super::focus::Focus;
use super::verify::subject::{Origin, Subject};
use crate::git::{self, Commit, Git};
use crate::store::acceptance::Criterion;
use crate::store::context::TaskContext;
use crate::store::progress::Progress;
use crate::store::references::{self, References};
use crate::store::task::{Status, Task};
use crate::store::{Project, history, paths};
use crate::support::{disk, secrets};
use anyhow::{Context, Result, ensure};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
pub struct Link {
    pub id: String,
    pub title: String,
    pub status: Status,
    pub change_id: Option<String>,
    pub specs: Vec<String>,
    pub target_files: Vec<String>,
    pub touched_files: Vec<String>,
    pub criteria: Vec<String>,
}

/// All that `task show` gives.
#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub link: Link,
    pub context_file: String,
    pub dependencies: Vec<String>,
    pub acceptance_ids: Vec<String>,
    /// The Change's criteria that it serves, with their commands.
    pub acceptance: Vec<Criterion>,
    pub problems: Vec<String>,
    pub resume_note: Option<String>,
    pub progress: Progress,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Task,
    Spec,
    File,
}

#[derive(Serialize)]
pub struct Trace {
    pub kind: Kind,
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

impl Link {
    fn new(project: &Project, task: &Task, context: Option<&TaskContext>) -> Link {
        Link {
            id: task.id.clone(),
            title: task.title.clone(),
            status: task.status,
            change_id: task.change_id.clone(),
            specs: task.trace_to.clone(),
            target_files: context.map(TaskContext::target_files).unwrap_or_default(),
            touched_files: Progress::read(project, task).touched_files,
            criteria: vec![],
        }
    }

    /// With its first two criteria; none unless it `is_wanted`.
    fn short(project: &Project, task: &Task, is_wanted: impl Fn(&Link) -> bool) -> Option<Link> {
        let context = TaskContext::read(project, task).ok().flatten();
        let link = Some(Link::new(project, task, context.as_ref())).filter(is_wanted)?;
        Some(Link { criteria: context.iter().flat_map(TaskContext::promises).take(2).collect(), ..link })
    }

    fn owns(&self, file: &str) -> bool {
        self.target_files.iter().chain(&self.touched_files).any(|listed| covers(listed, file))
    }
}

pub fn show(focus: &Focus, task: &Task) -> Result<Shown> {
    let context = TaskContext::require(focus.project, task)?;
    let subject = Subject::of_task(focus, task)?;
    let served = subject.checks.into_iter().filter(|check| check.origin == Origin::Change).map(|check| check.criterion);
    let masked = |criterion: Criterion| Criterion {
        commands: criterion.commands.iter().map(|command| secrets::mask(command)).collect(),
        ..criterion
    };
    Ok(Shown {
        link: Link { criteria: context.promises(), ..Link::new(focus.project, task, Some(&context)) },
        dependencies: task.dependencies.clone(),
        acceptance_ids: context.acceptance().served,
        acceptance: served.map(masked).collect(),
        problems: subject.problems.iter().map(ToString::to_string).collect(),
        resume_note: context.resume_note(),
        progress: Progress::read(focus.project, task),
        context_file: context.path,
    })
}

/// Whether a listed file, directory or glob includes `file`.
pub fn covers(listed: &str, file: &str) -> bool {
    listed != "." && disk::is_under(file, listed) || listed.contains('*') && git::fits_glob(listed, file)
}

/// `as_path` is where `target` would be if it named a file.
pub fn trace(project: &Project, target: &str, as_path: &Path) -> Result<Trace> {
    let found = |kind, target: &str, tasks| Trace { kind, target: target.into(), tasks, history: None };
    if let Some((_, task)) = Focus::find_task(project, target)? {
        return Ok(found(Kind::Task, target, Link::short(project, &task, |_| true).into_iter().collect()));
    }
    let tasks = history::all_tasks(project)?;
    let mut references = References::new(project);
    let is_in_specs =
        paths::stored(target).is_some_and(|path| disk::is_under(&path, paths::SPECS) && project.is_file(&path));
    if is_in_specs || references::split(target).1.is_some() && !as_path.exists() {
        let place = references.resolve(target);
        let mut leads_there = |reference: &String| match (&place, references.resolve(reference)) {
            (Some(place), Some(other)) => place.path == other.path && (is_in_specs || place.heading == other.heading),
            _ => reference == target,
        };
        let tracing = tasks.iter().filter(|task| task.trace_to.iter().any(&mut leads_there));
        let links: Vec<Link> = tracing.filter_map(|task| Link::short(project, task, |_| true)).collect();
        ensure!(
            place.is_some() || !links.is_empty(),
            "{} has no such heading; check the anchor",
            references::split(target).0
        );
        return Ok(found(Kind::Spec, target, links));
    }
    let file = project
        .relative(as_path)
        .with_context(|| format!("{target} is outside the project; name a file in it, a task or a spec anchor"))?;
    let is_spec = |link: &Link| link.specs.iter().any(|reference| references.candidates(reference).contains(&file));
    let links: Vec<Link> =
        tasks.iter().filter_map(|task| Link::short(project, task, |link| link.owns(&file) || is_spec(link))).collect();
    ensure!(
        !links.is_empty() || as_path.exists(),
        "`{target}` is not a file, a task id or a spec anchor; check the name"
    );
    let git = Git::open(&project.root).filter(|_| links.is_empty());
    let history = git
        .map(|git| History { branch: git.branch(), last_commit: git.last_commit_of(&format!("{}{file}", git.prefix)) });
    Ok(Trace { history, ..found(Kind::File, &file, links) })
}
