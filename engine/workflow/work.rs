//! Where a Change or a task began, and what it has changed since.

use super::focus::Focus;
use crate::git::{Beginning, Beside, Files, Git, ObjectId, Signs, Work};
use crate::store::change::{Change, State};
use crate::store::plan::Plan;
use crate::store::task::Task;
use anyhow::{Result, ensure};

/// The commit before the Change's first work, whether that was its intent or one of its tasks.
pub fn beginning(focus: &Focus, git: &Git) -> Beginning {
    let intents = focus.change().in_every_state().map(|change| from_top(git, &change.intent_path()));
    git.beginning(&intents, &starts(&focus.plan))
}

fn starts(plan: &Plan) -> Vec<ObjectId> {
    let mut starts: Vec<ObjectId> =
        plan.tasks.iter().filter_map(|task| task.started_from.as_ref()?.parse().ok()).collect();
    starts.sort();
    starts.dedup();
    starts
}

/// The work of `task` or of the whole Change, without what others have added meanwhile.
pub fn of(focus: &Focus, task: Option<&Task>, git: &Git, files: &Files) -> Result<Work> {
    if let Some(task) = task
        && let Some((start, fork)) = start_and_fork(task, git)
    {
        require_history(git)?;
        let marks = task.context_file.iter().map(|path| from_top(git, path)).collect();
        let signs = Signs { marks, starts: vec![start], ..signs(focus, fork, git) };
        return Work::own_since(git, files, start, fork, &signs);
    }
    let base = match beginning(focus, git) {
        Beginning::After(base) | Beginning::OutOfSight(base) => base,
        Beginning::WithRepository(_) => git.empty_tree(),
    };
    since(focus, base, git, files)
}

/// The commit that `task` was started from, and where its history meets HEAD's. None if either is not here.
pub fn start_and_fork(task: &Task, git: &Git) -> Option<(ObjectId, ObjectId)> {
    let start = git.resolve(task.started_from.as_ref()?).ok()?;
    Some((start, git.fork_of(start)?))
}

/// The Change's work since `base`, which is one of HEAD's first parents.
pub fn since(focus: &Focus, base: ObjectId, git: &Git, files: &Files) -> Result<Work> {
    require_history(git)?;
    Work::own_since(git, files, base, base, &signs(focus, base, git))
}

fn signs(focus: &Focus, base: ObjectId, git: &Git) -> Signs {
    let directories = focus.change().in_every_state().map(|change| change.directory());
    let contexts = focus.plan.tasks.iter().filter_map(|task| task.context_file.clone());
    let outside = contexts.filter(|path| !path.starts_with(&focus.change().directory()));
    let records: Vec<String> = outside.chain(directories).map(|path| from_top(git, &path)).collect();
    Signs { marks: records.clone(), records, starts: starts(&focus.plan), beside: delivered_since(focus, base, git) }
}

/// An active or abandoned Change answers for nothing yet, so its commits stay in this one's work.
fn delivered_since(focus: &Focus, base: ObjectId, git: &Git) -> Vec<Beside> {
    let mut delivered = vec![];
    for change in Change::in_state(focus.project, State::Archive) {
        let archived = from_top(git, &change.directory());
        if change.id != focus.change().id
            && !git.holds(base, &archived)
            && let Ok(plan) = Plan::read(focus.project, &change)
        {
            let active = from_top(git, &Change { id: change.id.clone(), state: State::Active }.directory());
            delivered.push(Beside { name: change.id, active, archived, starts: starts(&plan) });
        }
    }
    delivered
}

fn from_top(git: &Git, path: &str) -> String {
    format!("{}{path}", git.prefix)
}

pub fn require_history(git: &Git) -> Result<()> {
    ensure!(
        !git.ignores_prefix()?,
        "the repository at {} ignores this project, so it has no history; run `git init` in the project",
        git.top.display()
    );
    Ok(())
}
