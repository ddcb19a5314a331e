//! Which reviews still count.

use super::summary::Summary;
use crate::store::Project;
use crate::store::change::Change;
use crate::store::review::{Mode, Session};
use crate::store::review_result::{OpenFinding, ReviewResult};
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

/// A Change's reviews, from this checkout and from others.
pub struct Reviews {
    /// Oldest first.
    results: Vec<ReviewResult>,
    /// The last of those whose files are here.
    pub latest_here: Option<Summary>,
}

impl Reviews {
    pub fn of(project: &Project, change: &Change, content: &Content) -> Result<Reviews> {
        let mut reviews = Reviews { results: ReviewResult::all(project, change)?, latest_here: None };
        for session in Session::all(project) {
            if session.packet(project)?.0.change_id.as_ref() == Some(&change.id) {
                let summary = Summary::of(project, &session, content)?;
                reviews.results.retain(|result| result.session != session.name);
                reviews.results.push(summary.result());
                reviews.latest_here = Some(summary);
            }
        }
        reviews.results.sort_by(|left, right| left.session.cmp(&right.session));
        Ok(reviews)
    }

    pub fn latest_of_whole_change(&self) -> Option<&ReviewResult> {
        self.results.iter().rfind(|result| result.mode == Mode::Change)
    }

    /// The P0 and P1 findings that are open, each with its review.
    pub fn open_findings(&self) -> Vec<(&ReviewResult, &OpenFinding)> {
        let mut open = vec![];
        for (index, result) in self.results.iter().enumerate() {
            for finding in &result.open_findings {
                if !self.results[index + 1..].iter().any(|later| shows_mended(later, result, finding)) {
                    open.push((result, finding));
                }
            }
        }
        open
    }
}

/// Only a whole review of other content can, and only if the lens that found the fault has looked again.
fn shows_mended(later: &ReviewResult, earlier: &ReviewResult, finding: &OpenFinding) -> bool {
    let covers = later.mode == Mode::Change
        || later.mode == earlier.mode && (later.mode == Mode::Plan || later.task_ids == earlier.task_ids);
    let is_of_other_content = match earlier.mode {
        Mode::Plan => true,
        Mode::Range if later.mode == Mode::Range => later.head != earlier.head,
        _ if later.mode == earlier.mode && later.context_digest != earlier.context_digest => true,
        _ => later.content_digest != earlier.content_digest,
    };
    covers && is_of_other_content && later.is_complete && !later.skipped_lenses.contains(&finding.lens)
}
