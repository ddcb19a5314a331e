//! Which of a checkout's review sessions still count.

use super::summary::Summary;
use crate::store::Project;
use crate::store::change::Change;
use crate::store::review::{LensFinding, Mode, Session};
use crate::workflow::content::Content;
use anyhow::{Context, Result};

/// The session with this name or path, or else the newest that is not of another active Change.
pub fn find(project: &Project, name: Option<&str>) -> Result<Session> {
    let mut sessions = Session::all(project);
    if let Some(name) = name {
        sessions.retain(|session| name.trim_end_matches('/').rsplit('/').next() == Some(&session.name));
    } else if let Ok(Some(chosen)) = Change::chosen(project) {
        sessions.retain(|session| change_of(project, session).is_none_or(|id| id == chosen.id));
    }
    sessions.pop().context("there is no such review session; start one with `ubp review start`")
}

fn change_of(project: &Project, session: &Session) -> Option<String> {
    session.packet(project).ok()?.0.change_id
}

/// The summaries of a Change's sessions, oldest first.
pub fn of_change(project: &Project, change: &Change, content: &Content) -> Result<Vec<Summary>> {
    let mut summaries = vec![];
    for session in Session::all(project) {
        if session.packet(project)?.0.change_id.as_ref() == Some(&change.id) {
            summaries.push(Summary::of(project, &session, content)?);
        }
    }
    Ok(summaries)
}

/// The P0 and P1 findings that are open, each with its session. Only a later, whole review of other content can
/// show that one was mended.
pub fn open_findings(summaries: &[Summary]) -> Vec<(&Summary, &LensFinding)> {
    let mut open = vec![];
    for (index, summary) in summaries.iter().enumerate() {
        let supersedes = |later: &Summary| {
            let covers = later.mode == Mode::Change
                || later.mode == summary.mode && (later.mode == Mode::Plan || later.task_ids == summary.task_ids);
            let is_of_other_content = later.worktree_digest != summary.worktree_digest || summary.mode == Mode::Plan;
            covers && is_of_other_content && later.has_every_lens()
        };
        if !summaries[index + 1..].iter().any(supersedes) {
            open.extend(
                summary.findings.iter().filter(|found| found.finding().stops_delivery()).map(|found| (summary, found)),
            );
        }
    }
    open
}
