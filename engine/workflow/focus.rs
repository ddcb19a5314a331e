//! What a command works on: one checkout, and one Change in it.

use crate::store::Project;
use crate::store::change::{Change, State};
use crate::store::history;
use crate::store::intent::Intent;
use crate::store::plan::Plan;
use crate::store::task::Task;
use crate::support::text;
use anyhow::{Context, Result, bail};

pub struct Focus<'a> {
    pub project: &'a Project,
    pub plan: Plan,
    pub intent: Intent,
}

impl<'a> Focus<'a> {
    pub fn on(project: &'a Project, change: &Change) -> Result<Focus<'a>> {
        Ok(Focus { project, plan: Plan::read(project, change)?, intent: Intent::read(project, change)? })
    }

    /// On the Change that this checkout works on, if any is active.
    pub fn chosen(project: &'a Project) -> Result<Option<Focus<'a>>> {
        Change::chosen(project)?.map(|change| Focus::on(project, &change)).transpose()
    }

    pub fn require(project: &'a Project) -> Result<Focus<'a>> {
        Focus::chosen(project)?.context("there is no active Change; start one with `ubp change new`")
    }

    /// On the active Change with this id, or else the chosen one.
    pub fn active(project: &'a Project, id: Option<&str>) -> Result<Focus<'a>> {
        let Some(id) = id else { return Focus::require(project) };
        let focus = Focus::on(project, &Change::require(project, id)?)?;
        focus.require_active()?;
        Ok(focus)
    }

    /// The task that `CHANGE/TASK` or an id names, with its Change. An id is looked for in the chosen Change first.
    pub fn of_task(project: &'a Project, reference: &str) -> Result<(Focus<'a>, Task)> {
        Focus::find_task(project, reference)?.with_context(|| {
            let tasks = Focus::chosen(project).ok().flatten().map(|focus| focus.plan.tasks).unwrap_or_default();
            let ids: Vec<&String> = tasks.iter().rev().map(|task| &task.id).collect();
            format!("there is no task `{reference}`; the Change's ids, newest first, are [{}]", text::some_of(&ids, 10))
        })
    }

    pub fn find_task(project: &'a Project, reference: &str) -> Result<Option<(Focus<'a>, Task)>> {
        let in_change = |change: &Change, id: &str| -> Result<Option<(Focus<'a>, Task)>> {
            let focus = Focus::on(project, change)?;
            Ok(focus.plan.get(id)?.cloned().map(|task| (focus, task)))
        };
        if let Some(chosen) = Change::chosen_among(project, &Change::in_state(project, State::Active))
            && let Some(found) = in_change(chosen, reference)?
        {
            return Ok(Some(found));
        }
        let mut tasks = history::all_tasks(project)?;
        tasks.retain(|task| task.id == reference || task.full_id() == reference);
        match &tasks[..] {
            [] => Ok(None),
            [task, others @ ..] if others.iter().all(|other| other.change_id == task.change_id) => {
                let change = task.change_id.as_deref().map(|id| Change::find(project, id)).transpose()?.flatten();
                let change = change.with_context(|| {
                    format!("{}: task {} belongs to no Change; correct its `change_id`", task.ledger, task.id)
                })?;
                in_change(&change, &task.id)
            }
            several => {
                let names: Vec<String> = several.iter().map(Task::full_id).collect();
                bail!("several Changes have a task `{reference}`; name one of {}", text::some_of(&names, 10))
            }
        }
    }

    pub fn change(&self) -> &Change {
        &self.plan.change
    }

    pub fn require_active(&self) -> Result<()> {
        let change = self.change();
        anyhow::ensure!(
            change.state == State::Active,
            "the Change `{}` has ended ({}); put further work in an active one, or start one with `ubp change new`",
            change.id,
            change.directory()
        );
        Ok(())
    }
}
