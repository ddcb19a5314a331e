//! `ubp migrate`: converts a Claude-harness project. Every original is kept, and a killed run can be repeated.

use super::context::{ACCEPTANCE, RESUME_NOTE};
use super::ledger::{self, Ledger, Status, Task};
use super::markdown::{self, Document};
use super::progress::{self, Progress};
use super::{Project, change, init, intent, stored_path, test_report};
use crate::support::{json, text};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub const OLD_LEDGER: &str = ".ultra/tasks/tasks.json";
const ORIGINALS: &str = ".ultra/before-migration";
const CHANGE: &str = "migrated";

pub fn is_needed(project: &Project) -> bool {
    project.is_file(OLD_LEDGER)
}

/// What was done, or with `dry_run` what would be, a line each.
pub fn migrate(project: &Project, dry_run: bool) -> Result<Vec<String>> {
    let Some(text) = project.text(OLD_LEDGER)? else { return Ok(vec![]) };
    let old = Ledger::parse(text).context(OLD_LEDGER)?;
    let foreign = Ledger::read(project)?.tasks.iter().any(|task| task.change_id.as_deref() != Some(CHANGE));
    ensure!(
        !foreign && intent::active_ids(project).iter().all(|id| id == CHANGE),
        "the project has both {OLD_LEDGER} and newer tasks or Changes; move one of them away"
    );
    ensure!(!project.exists(&format!("{ORIGINALS}/tasks")), "{ORIGINALS}/tasks already exists; move it away");

    let old_document = json::parse(&old.text)?;
    let (mut rows, mut files) = (ledger::rows(&old_document).to_vec(), vec![]);
    for task in &old.tasks {
        let path = format!(".ultra/contexts/task-{}.md", progress::file_stem(&task.id));
        files.push((path.clone(), context(project, task, &rows[task.row])?));
        convert_row(&mut rows[task.row], task, &path);
    }
    let mut document = Value::Object(old_document.as_object().cloned().unwrap_or_default());
    document["tasks"] = rows.into();
    files.push((
        format!("{}/intent.md", intent::directory("active", CHANGE)),
        change::blank_intent(CHANGE, "Tasks carried over", "standard"),
    ));
    files.push((ledger::PATH.into(), json::pretty(&document)));
    for (path, content) in &files {
        let is_blank_ledger = |present: &str| {
            let squeezed: String = text::without_bom(present).split_whitespace().collect();
            path == ledger::PATH && matches!(&*squeezed, "" | "[]" | r#"{"tasks":[]}"#)
        };
        let is_spare = project.text(path)?.is_none_or(|present| present == *content || is_blank_ledger(&present));
        ensure!(is_spare, "{path} already exists; move it away");
    }

    let old_report = project.json(test_report::PATH)?.filter(|report| report.get("$schema").is_none());
    let report_move = old_report.map(|_| (test_report::PATH, format!("{ORIGINALS}/test-report.json")));
    let tasks_move = (".ultra/tasks", format!("{ORIGINALS}/tasks"));
    let missing = init::skeleton()
        .into_iter()
        .map(|(name, _)| format!(".ultra/{name}"))
        .filter(|path| !project.exists(path) && path != ledger::PATH);
    let mut done: Vec<String> =
        files.iter().map(|(path, _)| path.clone()).chain(missing).map(|path| format!("write {path}")).collect();
    done.extend(report_move.iter().chain([&tasks_move]).map(|(from, to)| format!("move {from} to {to}")));
    if dry_run {
        return Ok(done);
    }

    report_move.iter().try_for_each(|(from, to)| project.rename(from, to))?;
    files.iter().try_for_each(|(path, content)| project.write(path, content))?;
    init::create_skeleton(project)?;
    for task in &old.tasks {
        let observed =
            project.json(&format!(".ultra/tasks/progress/task-{}.json", task.id)).ok().flatten().unwrap_or_default();
        Progress::update(project, &task.id, |progress| {
            json::elements(&observed["files_touched"])
                .iter()
                .filter_map(Value::as_str)
                .for_each(|path| progress.touch(path))
        })?;
    }
    project.rename(tasks_move.0, &tasks_move.1)?;
    Ok(done)
}

fn new_status(task: &Task) -> Status {
    if task.status == Status::Unknown { Status::Pending } else { task.status }
}

fn convert_row(row: &mut Value, task: &Task, context_file: &str) {
    if task.status == Status::Unknown {
        row["earlier_status"] = row["status"].clone();
    }
    if let Some(first) = task.trace_to.first() {
        if task.trace_to.len() > 1 {
            row["also_traces_to"] = json!(task.trace_to[1..]);
        }
        row["trace_to"] = json!(first);
    }
    for (key, value) in [
        ("id", json!(task.id)),
        ("status", json!(new_status(task))),
        ("dependencies", json!(task.dependencies)),
        ("context_file", json!(context_file)),
        ("change_id", json!(CHANGE)),
    ] {
        row[key] = value;
    }
}

fn context(project: &Project, task: &Task, row: &Value) -> Result<String> {
    let stated = json::text(&row["context_file"]);
    let candidates =
        [format!(".ultra/tasks/{stated}"), stated.into(), format!(".ultra/tasks/contexts/task-{}.md", task.id)];
    let source = candidates
        .iter()
        .filter_map(|path| stored_path(path))
        .find(|path| path.starts_with(".ultra/tasks/") && project.is_file(path));
    let blank = || {
        format!(
            "# Task {}: {}\n\n> **Status**: pending\n\n## Acceptance Criteria\n",
            task.id,
            crate::support::text::one_line(&task.title)
        )
    };
    let mut document =
        Document::new(source.map(|path| project.text(&path)).transpose()?.flatten().unwrap_or_else(blank));
    if let Some(range) = markdown::field_range(document.preamble(), "Status") {
        document.text.replace_range(range, new_status(task).name());
    }
    let document = Document::new(Document::new(document.text).with_heading(ACCEPTANCE));
    if document.body(&[RESUME_NOTE]).is_some() {
        return Ok(document.text);
    }
    let note = match task.status {
        Status::Unknown => {
            format!("This task was {} before the migration. Find out why before starting it.", row["status"])
        }
        _ => "_(not started)_".into(),
    };
    Ok(document.with_section(RESUME_NOTE, &note, &["Completion"]))
}
