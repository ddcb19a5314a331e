//! The tasks of every Change, for the few questions that reach beyond one.

use super::change::Change;
use super::ledger::Ledger;
use super::legacy;
use super::plan::own_ledger;
use super::project::Project;
use super::task::Task;
use anyhow::Result;

/// Those of the shared ledger, and then those of ended and of active Changes.
pub fn all_tasks(project: &Project) -> Result<Vec<Task>> {
    let mut changes = Change::all(project);
    changes.sort_by_key(|change| change.state == super::change::State::Active);
    let mut tasks = shared_tasks(project)?;
    for change in &changes {
        tasks.extend(Ledger::read(project, &own_ledger(change))?.tasks);
    }
    Ok(tasks)
}

/// The rows that lie in no Change's directory, and so may name a Change that does not exist.
pub fn shared_tasks(project: &Project) -> Result<Vec<Task>> {
    Ok(Ledger::read(project, legacy::LEDGER)?.tasks)
}
