//! `ubp task`: edits to the ledger and the contexts that change only the lines they must.

use super::context::{RESUME_NOTE, TaskContext};
use super::git::Git;
use super::intent::{self, Intent};
use super::ledger::{self, Ledger, Status, Task};
use super::markdown::{self, Document};
use super::{Project, init};
use crate::support::json_edit::{self, Step};
use crate::support::text;
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

pub struct NewTask {
    pub id: String,
    pub title: String,
    pub kind: String,
    pub priority: String,
    pub complexity: u64,
    pub dependencies: Vec<String>,
    pub trace_to: String,
    pub acceptance_ids: Vec<String>,
}

/// The path of the context, and whether it is new. One that is already there is left as it is.
pub fn add(project: &Project, new: &NewTask) -> Result<(String, bool)> {
    text::check_identifier(&new.id)?;
    let _lock = project.lock()?;
    let change = Intent::require_active(project)?.id;
    let mut ledger = Ledger::read(project)?;
    ensure!(
        !ledger.tasks.iter().any(|task| task.id.eq_ignore_ascii_case(&new.id)),
        "the task id `{}` is taken; ids are unique across all Changes",
        new.id
    );
    if ledger.rows_path.is_none() {
        ledger = Ledger::parse(format!("{}{}", ledger.text, init::template("tasks.json")))?;
    }
    let (path, title) = (format!(".ultra/contexts/task-{}.md", new.id), text::one_line(&new.title));
    let ids: Vec<String> = new.acceptance_ids.iter().map(|id| format!("`{}`", text::one_line(id))).collect();
    let values = [
        ("id", &*new.id),
        ("title", &title),
        ("status", Status::Pending.name()),
        ("priority", &new.priority),
        ("complexity", &new.complexity.to_string()),
        ("trace_to", &text::one_line(&new.trace_to)),
        ("acceptance_ids", &if ids.is_empty() { "none".into() } else { ids.join(", ") }),
    ];
    // A blank from an older tool has no placeholders that we could fill.
    let own_blank = project.text(".ultra/contexts/TEMPLATE.md")?.filter(|blank| blank.contains("{{acceptance_ids}}"));
    let mut context = text::fill(own_blank.as_deref().unwrap_or(init::template("contexts/TEMPLATE.md")), &values);
    if ledger.is_v2() {
        context = context.replacen("**Status**: pending | ", "", 1);
    }
    let is_new = project.create(&path, context)?;
    let row = json!({
        "id": new.id, "title": title, "type": new.kind, "priority": new.priority, "complexity": new.complexity,
        "status": Status::Pending, "dependencies": new.dependencies, "context_file": path, "trace_to": new.trace_to, "change_id": change,
    });
    project.write(
        ledger::PATH,
        json_edit::insert(&ledger.text, ledger.rows_path.as_deref().unwrap_or_default(), None, &row)?,
    )?;
    Ok((path, is_new))
}

/// The task called `id`, or else the current one.
pub fn chosen<'a>(project: &Project, ledger: &'a Ledger, id: Option<&str>) -> Result<&'a Task> {
    match id {
        Some(id) => ledger.get(id),
        None => intent::active_id(project)?
            .and_then(|change| ledger::current(&ledger.of_change(&change)))
            .context("there is no current task; name one"),
    }
}

/// Marks a task as in progress, and returns what the caller should know about it.
pub fn start(project: &Project, id: &str) -> Result<Vec<String>> {
    let _lock = project.lock()?;
    let ledger = Ledger::read(project)?;
    let task = ledger.get(id)?;
    set_status(project, &ledger, task, Status::InProgress, |document| document.text)?;
    let siblings = ledger.of_change(task.change_id.as_deref().unwrap_or_default());
    let unmet =
        task.dependencies.iter().filter(|id| !ledger.get(id).is_ok_and(|task| task.status == Status::Completed));
    let others = ledger::in_progress(&siblings).into_iter().filter(|other| other.id != task.id);
    let warnings = unmet.map(|id| format!("Its dependency {id} is not completed."));
    Ok(warnings
        .chain(others.map(|other| format!("Task {} is in progress too, so there is no current task.", other.id)))
        .collect())
}

/// The id of the task whose note was written.
pub fn note(project: &Project, id: Option<&str>, note: &str) -> Result<String> {
    let _lock = project.lock()?;
    let ledger = Ledger::read(project)?;
    let task = chosen(project, &ledger, id)?;
    let context = TaskContext::require(project, task)?;
    if let Some(line) = context.document.hidden_heading(RESUME_NOTE, "Completion") {
        bail!(
            "{}: line {line} looks like a heading but is part of the Resume Note, which would be replaced; close the code fence above it, or write it as `## Title` after a blank line",
            context.path
        );
    }
    project
        .write(&context.path, context.document.with_section(RESUME_NOTE, &markdown::as_text(note), &["Completion"]))?;
    Ok(task.id.clone())
}

pub fn done(project: &Project, id: &str, summary: &str) -> Result<()> {
    let _lock = project.lock()?;
    let ledger = Ledger::read(project)?;
    let commit = Git::open(&project.root)
        .and_then(|git| git.head())
        .map_or("none yet".into(), |head| format!("on top of {}", head.to_hex_with_len(7)));
    set_status(project, &ledger, ledger.get(id)?, Status::Completed, |document| {
        let mut body =
            document.body(&["Completion"]).map_or(String::new(), |range| document.text[range].trim().to_owned());
        for (label, value) in [
            ("Completed", &text::now()[..10]),
            ("Commit", &commit),
            ("Summary", &text::one_line(summary).replace("<!--", "\\<!--")),
        ] {
            match markdown::field_range(&body, label) {
                Some(range) if label == "Commit" && names_own_commit(&body[range.clone()]) => {}
                Some(range) => {
                    let line = body[range.start..].lines().next().unwrap_or_default();
                    let end = range.start + markdown::next_field(line).unwrap_or(line.len());
                    let space = if body[..range.start].ends_with(' ') { "" } else { " " };
                    body.replace_range(range.start..end, &format!("{space}{value}"));
                }
                None => body += &format!("\n- **{label}**: {value}"),
            }
        }
        document.with_section("Completion", &body, &[])
    })
}

/// Whether someone wrote the work's commit here, which says more than the one it is on top of.
fn names_own_commit(value: &str) -> bool {
    let is_hash = |word: &str| word.len() >= 6 && word.bytes().all(|digit| digit.is_ascii_hexdigit());
    !value.starts_with("on top of") && value.split(|letter: char| !letter.is_alphanumeric()).any(is_hash)
}

/// Both texts are worked out before either is written.
fn set_status(
    project: &Project,
    ledger: &Ledger,
    task: &Task,
    status: Status,
    also: impl FnOnce(Document) -> String,
) -> Result<()> {
    let stored = TaskContext::require(project, task)?;
    let TaskContext { path, document } = &stored;
    let mut context = document.text.clone();
    if let Some(range) = stored.status_range().filter(|_| !ledger.is_v2()) {
        context.replace_range(range, status.name());
    }
    let context = also(Document::new(context));
    let row = [ledger.rows_path.clone().unwrap_or_default(), vec![Step::Index(task.row)]].concat();
    let mut edited = json_edit::set(&ledger.text, &row, "status", &json!(status))?;
    if status == Status::InProgress && task.status != status && !ledger.is_v2() {
        edited = json_edit::set(&edited, &row, "started_at", &json!(text::now()))?;
        if let Some(head) = Git::open(&project.root).and_then(|git| git.head()).filter(|_| task.started_from.is_none())
        {
            edited = json_edit::set(&edited, &row, "started_from", &json!(head.to_string()))?;
        }
    }
    if context != document.text {
        project.write(path, context)?;
    }
    project.write(ledger::PATH, edited)
}
