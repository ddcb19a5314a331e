//! `ubp change`: where a Change starts and ends.

use super::git::Git;
use super::intent::{self, Intent};
use super::ledger::{Ledger, Status, Task};
use super::{Project, markdown, test_report};
use crate::support::text;
use anyhow::{Result, bail, ensure};

pub fn blank_intent(id: &str, title: &str, profile: &str) -> String {
    text::fill(
        include_str!("../../assets/intent.md"),
        &[("id", id), ("title", &text::one_line(title)), ("profile", profile)],
    )
}

/// The path of the new draft.
pub fn new(project: &Project, id: &str, title: &str, profile: &str) -> Result<String> {
    text::check_identifier(id)?;
    let _lock = project.lock()?;
    if let Some(active) = intent::active_id(project)? {
        bail!("the Change `{active}` is still active; archive or abandon it first, or fold this request into it");
    }
    for directory in intent::STATES[1..].iter().map(|state| intent::directory(state, id)) {
        ensure!(!project.exists(&directory), "the id is taken by {directory}; choose another");
    }
    let path = format!("{}/intent.md", intent::directory("active", id));
    test_report::put_away(project)?;
    project.write(&path, blank_intent(id, title, profile))?;
    Ok(path)
}

/// The directory that the Change moved to.
pub fn archive(project: &Project) -> Result<String> {
    let _lock = project.lock()?;
    let id = Intent::require_active(project)?.id;
    let ledger = Ledger::read(project)?;
    let unfinished: Vec<_> = ledger
        .of_change(&id)
        .into_iter()
        .filter(|task| task.status != Status::Completed)
        .map(|task| &task.id)
        .collect();
    ensure!(
        unfinished.is_empty(),
        "these tasks are not completed: {}. Finish them, or use `ubp change abandon`",
        text::some_of(&unfinished, 10)
    );
    let delivery = format!("{}/delivery.md", intent::directory("active", &id));
    ensure!(project.is_file(&delivery), "{delivery} is missing; write it first, as ultra-deliver describes");
    move_to(project, &id, "archive")
}

/// `closure` holds the labelled bullets of the Abandonment section, after the date.
pub fn abandon(project: &Project, closure: &[(&str, &str)]) -> Result<String> {
    let _lock = project.lock()?;
    let intent = Intent::require_active(project)?;
    let today = text::now();
    let bullets = [("Date", &today[..10])].into_iter().chain(closure.iter().copied());
    let body: String = bullets
        .map(|(label, value)| markdown::as_text(&format!("- {label}: {}", text::one_line(value))) + "\n")
        .collect();
    let earlier = intent.document.body(&["Abandonment"]).map_or("", |range| intent.document.text[range].trim());
    project.write(&intent.path, intent.document.with_section("Abandonment", &format!("{earlier}\n\n{body}"), &[]))?;
    move_to(project, &intent.id, "abandoned")
}

/// The commit before a Change's first work, whether that was its intent or one of its `tasks`.
pub fn base(git: &Git, intent: &Intent, tasks: &[&Task]) -> gix::ObjectId {
    let starts = tasks.iter().filter_map(|task| task.started_from.as_ref()?.parse().ok());
    git.base_before(&format!("{}{}", git.prefix, intent.path), starts.collect())
}

fn move_to(project: &Project, id: &str, state: &str) -> Result<String> {
    let destination = intent::directory(state, id);
    project.rename(&intent::directory("active", id), &destination)?;
    Ok(destination)
}
