//! Where a Change or a task began, and what it has changed since.

use super::focus::Focus;
use crate::git::{Beginning, Files, Git, ObjectId, Work};
use crate::store::task::Task;
use anyhow::{Result, ensure};

/// The commit before the Change's first work, whether that was its intent or one of its tasks.
pub fn beginning(focus: &Focus, git: &Git) -> Beginning {
    let intents = focus.change().in_every_state().map(|change| format!("{}{}", git.prefix, change.intent_path()));
    let mut starts: Vec<ObjectId> = focus.plan.tasks.iter().filter_map(started_from).collect();
    starts.sort();
    starts.dedup();
    git.beginning(&intents, &starts)
}

fn started_from(task: &Task) -> Option<ObjectId> {
    task.started_from.as_ref()?.parse().ok()
}

/// The work of `task` or of the whole Change, without what the trunk has gained meanwhile.
pub fn of(focus: &Focus, task: Option<&Task>, git: &Git, files: &Files) -> Result<Work> {
    if let Some(task) = task
        && let Some(base) = task.started_from.as_ref().and_then(|start| git.in_history(git.resolve(start).ok()?))
    {
        require_history(git)?;
        let marks: Vec<String> = task.context_file.iter().map(|path| format!("{}{path}", git.prefix)).collect();
        return Work::own_since(git, files, base, &marks);
    }
    let base = match beginning(focus, git) {
        Beginning::After(base) | Beginning::OutOfSight(base) => base,
        Beginning::WithRepository(_) => git.empty_tree(),
    };
    since(focus, base, git, files)
}

/// The Change's work since `base`, which is one of HEAD's first parents.
pub fn since(focus: &Focus, base: ObjectId, git: &Git, files: &Files) -> Result<Work> {
    require_history(git)?;
    let directories = focus.change().in_every_state().map(|change| change.directory());
    let contexts = focus.plan.tasks.iter().filter_map(|task| task.context_file.clone());
    let mut marks: Vec<String> = contexts.filter(|path| !path.starts_with(&focus.change().directory())).collect();
    marks.extend(directories);
    let marks: Vec<String> = marks.iter().map(|path| format!("{}{path}", git.prefix)).collect();
    Work::own_since(git, files, base, &marks)
}

pub fn require_history(git: &Git) -> Result<()> {
    ensure!(
        !git.ignores_prefix()?,
        "the repository at {} ignores this project, so it has no history; run `git init` in the project",
        git.top.display()
    );
    Ok(())
}
