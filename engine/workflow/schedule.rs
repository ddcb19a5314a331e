//! Which tasks are ready: those whose dependencies are finished, and that no other worktree has taken.

use crate::git;
use crate::store::change::Change;
use crate::store::plan::Plan;
use crate::store::task::{Status, Task};
use crate::store::{Project, history, paths};
use anyhow::Result;
use std::collections::HashMap;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum Dependency {
    Met,
    Unmet,
    Unknown,
    /// Several other Changes have a task with this id, and they are not all finished.
    Ambiguous,
}

pub struct Schedule<'a> {
    plan: &'a Plan,
    statuses: HashMap<&'a str, Status>,
    /// Read only if a dependency is not in this Change.
    other_tasks: Vec<Task>,
    /// By task id, the worktree in which a task that is pending here is under way or done.
    taken: HashMap<String, PathBuf>,
}

impl<'a> Schedule<'a> {
    pub fn new(project: &Project, plan: &'a Plan) -> Result<Schedule<'a>> {
        let statuses: HashMap<&str, Status> = plan.tasks.iter().map(|task| (&*task.id, task.status)).collect();
        let looks_outside = |task: &&Task| task.dependencies.iter().any(|id| !statuses.contains_key(task.local_id(id)));
        let mut other_tasks = vec![];
        if plan.unfinished().iter().any(looks_outside) {
            other_tasks = history::all_tasks(project)?;
            other_tasks.retain(|task| task.change_id.as_ref() != Some(&plan.change.id));
        }
        let has_pending = plan.tasks.iter().any(|task| task.status == Status::Pending);
        let taken = if has_pending { taken_elsewhere(project, &plan.change) } else { HashMap::new() };
        Ok(Schedule { plan, statuses, other_tasks, taken })
    }

    pub fn dependency(&self, task: &Task, reference: &str) -> Dependency {
        if let Some(status) = self.statuses.get(task.local_id(reference)) {
            return if status.is_finished() { Dependency::Met } else { Dependency::Unmet };
        }
        let named = self.other_tasks.iter().filter(|other| other.id == reference || other.full_id() == reference);
        match &named.map(|other| other.status).collect::<Vec<_>>()[..] {
            [] => Dependency::Unknown,
            statuses if statuses.iter().all(|status| status.is_finished()) => Dependency::Met,
            [_] => Dependency::Unmet,
            _ => Dependency::Ambiguous,
        }
    }

    /// The dependencies that `task` still waits for.
    pub fn awaited<'t>(&self, task: &'t Task) -> Vec<&'t String> {
        task.dependencies.iter().filter(|id| self.dependency(task, id) != Dependency::Met).collect()
    }

    pub fn taken_in(&self, task: &Task) -> Option<&PathBuf> {
        self.taken.get(&task.id).filter(|_| task.status == Status::Pending)
    }

    pub fn is_ready(&self, task: &Task) -> bool {
        task.status == Status::Pending && self.taken_in(task).is_none() && self.awaited(task).is_empty()
    }

    /// The one task in progress, or else the first that is ready.
    pub fn current(&self) -> Option<&'a Task> {
        match self.plan.with_status(Status::InProgress)[..] {
            [] => self.plan.tasks.iter().find(|task| self.is_ready(task)),
            [task] => Some(task),
            _ => None,
        }
    }
}

/// [`Schedule::current`], which needs no schedule while a task is in progress.
pub fn current<'a>(project: &Project, plan: &'a Plan) -> Result<Option<&'a Task>> {
    match plan.with_status(Status::InProgress)[..] {
        [task] => Ok(Some(task)),
        _ => Ok(Schedule::new(project, plan)?.current()),
    }
}

/// This project in the repository's other worktrees, but for those of our own workers.
pub fn other_worktrees(project: &Project) -> Vec<Project> {
    let roots =
        git::other_checkouts(&project.root).into_iter().filter(|root| !paths::is_runtime(&root.to_string_lossy()));
    roots.filter_map(|root| Project::open(&root).ok()).collect()
}

fn taken_elsewhere(project: &Project, change: &Change) -> HashMap<String, PathBuf> {
    let mut taken = HashMap::new();
    for other in other_worktrees(project) {
        // What is wrong with its files is reported there.
        let Ok(Some(theirs)) = Change::find(&other, &change.id) else { continue };
        let Ok(plan) = Plan::read(&other, &theirs) else { continue };
        let started =
            plan.tasks.into_iter().filter(|task| matches!(task.status, Status::InProgress | Status::Completed));
        taken.extend(started.map(|task| (task.id, other.root.clone())));
    }
    taken
}
