//! From one ledger for all Changes to a directory for each.

use super::steps::Steps;
use crate::store::change::{Change, State};
use crate::store::ledger::{self, Ledger};
use crate::store::legacy::{self, CONTEXTS, EVIDENCE, LEDGER, TEST_REPORT};
use crate::store::paths::{CHANGES, RUNTIME, file_stem};
use crate::store::plan::{Plan, own_ledger};
use crate::store::progress::Progress;
use crate::store::project::Project;
use crate::store::task::Task;
use crate::store::test_report::{self, TestReport};
use crate::support::{json, json_edit};
use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use std::collections::HashSet;

pub fn plan(project: &Project) -> Result<Steps<'_>> {
    let mut steps = Steps::new(project);
    let shared = Ledger::read(project, LEDGER)?;
    let changes = Change::all(project);
    let mut seen = HashSet::new();
    for task in &shared.tasks {
        if !changes.iter().any(|change| task.change_id.as_ref() == Some(&change.id)) {
            bail!("{LEDGER}: task {} belongs to no Change under {CHANGES}; correct its `change_id`", task.id);
        }
        ensure!(seen.insert(&task.id), "{LEDGER}: the task id `{}` is used twice; rename one", task.id);
    }
    let document: Value = json::parse(&shared.text)?;
    for change in &changes {
        Change::require(project, &change.id)?;
        let tasks: Vec<&Task> =
            shared.tasks.iter().filter(|task| task.change_id.as_ref() == Some(&change.id)).collect();
        let evidence = legacy::change_evidence(&change.id);
        steps.rename(&format!("{EVIDENCE}/{evidence}"), &change.file(&format!("evidence/{evidence}")))?;
        if !tasks.is_empty() {
            move_tasks(project, change, &tasks, &document, &mut steps)?;
        }
    }
    move_report(project, &changes, &mut steps)?;
    // Until this last step the project still needs migrating.
    if json_edit::has_comment(&shared.text, &[])
        || shared.tasks.is_empty() && document != json::parse::<Value>(ledger::BLANK)?
    {
        steps.rename(LEDGER, &spare_path(project, CHANGES, "tasks"))?;
    } else if shared.tasks.is_empty() {
        steps.remove(LEDGER);
    } else {
        // All that it says has moved. Were it committed, Git would merge a branch's new rows into it, out of sight.
        steps.rename(LEDGER, &spare_path(project, RUNTIME, "tasks"))?;
    }
    Ok(steps)
}

fn move_tasks(project: &Project, change: &Change, tasks: &[&Task], shared: &Value, steps: &mut Steps) -> Result<()> {
    let path = own_ledger(change);
    let mut blank = if shared.is_object() { shared.clone() } else { json!({}) };
    blank["tasks"] = json!([]);
    let mut own = Ledger::parse(&path, project.text(&path)?.unwrap_or(json::pretty(&blank)))?;
    let mut document: Value = json::parse(&own.text)?;
    let is_untouched = own.tasks.is_empty() && own.text == json::pretty(&document) && document.is_object();
    for task in tasks {
        let mut row = ledger::rows_in(shared)[task.row].clone();
        if let Some(context) = task.context_file.as_ref().filter(|context| context.starts_with(CONTEXTS)) {
            let moved = change.file(&context.replacen(CONTEXTS, "contexts", 1));
            steps.rename(context, &moved)?;
            row["context_file"] = moved.into();
        }
        let stem = file_stem(&task.id);
        steps.rename(&format!("{EVIDENCE}/{stem}"), &change.file(&format!("evidence/{stem}")))?;
        let moved = Task { is_in_change_directory: true, ..(*task).clone() };
        if !project.exists(&Progress::path(&moved)) {
            steps.rename(&Progress::path(task), &Progress::path(&moved))?;
        }
        match own.tasks.iter().find(|present| present.id == task.id) {
            // An interrupted run got this far.
            Some(present) if ledger::rows_in(&document)[present.row] == row => {}
            Some(_) => bail!("{path} and {LEDGER} both have a task `{}`; rename one", task.id),
            // Splicing in each row would read the whole text again.
            None if is_untouched => {
                document["tasks"].as_array_mut().into_iter().for_each(|rows| rows.push(row.clone()))
            }
            None => own.append(&row)?,
        }
    }
    steps.write(&path, if is_untouched { json::pretty(&document) } else { own.text });
    Ok(())
}

fn move_report(project: &Project, changes: &[Change], steps: &mut Steps) -> Result<()> {
    let report = TestReport::at(project, TEST_REPORT)?;
    let mut owner = None;
    for change in changes {
        let is_candidate = change.state == State::Active || report.change_id.as_ref() == Some(&change.id);
        if is_candidate
            && owner.is_none()
            && TestReport::of(project, &Plan::read(project, change)?)?.path == TEST_REPORT
        {
            owner = Some(change);
        }
    }
    match owner {
        Some(change) if project.exists(TEST_REPORT) => {
            steps.remove(&test_report::own_path(change));
            steps.rename(TEST_REPORT, &test_report::own_path(change))?;
        }
        _ if report.has_content() => steps.rename(TEST_REPORT, &spare_path(project, CHANGES, "test-report"))?,
        _ => steps.remove(TEST_REPORT),
    }
    Ok(())
}

/// A free name in a directory whose files do not count as a change of the work.
fn spare_path(project: &Project, directory: &str, name: &str) -> String {
    let mut path = format!("{directory}/{name}-before-migration.json");
    let mut number = 1;
    while project.exists(&path) {
        number += 1;
        path = format!("{directory}/{name}-before-migration-{number}.json");
    }
    path
}
