//! `ubp verify report`: stamps the audit, and withdraws a pass that the facts contradict.

use super::subject::Subject;
use super::verdict::{Judged, Overall, Verdict};
use crate::store::finding::Finding;
use crate::store::test_report::{CommandRow, TestReport};
use crate::workflow::content::Content;
use crate::workflow::digest;
use anyhow::Result;
use serde::Serialize;

#[derive(Serialize)]
pub struct Stamped {
    pub path: String,
    pub acceptance: Overall,
    /// Why `passed` was set to false.
    pub passed_withdrawn: Vec<&'static str>,
    /// Whether a pass was carried over from work that has changed since. Only the auditor knows if it still holds.
    pub was_stale: bool,
}

pub fn stamp(subject: &Subject, content: &Content) -> Result<Stamped> {
    let focus = subject.focus;
    let verdict = Verdict::of(subject, content)?;
    let _lock = focus.project.lock()?;
    let report = TestReport::of(focus.project, &focus.plan)?;
    report.check_is_of(focus.change())?;
    let contradictions = [
        ("an area is not_run, or its status is none of passed, gap and not_applicable", !report.open_areas.is_empty()),
        ("an acceptance command has no fresh pass", !verdict.has_every_pass()),
        ("a P0 or P1 finding is open", report.findings.iter().any(Finding::stops_delivery)),
        ("a task is not completed", !focus.plan.unfinished().is_empty()),
    ];
    let applying = contradictions.into_iter().filter(|(_, applies)| report.claims_pass && *applies);
    let passed_withdrawn: Vec<&str> = applying.map(|(reason, _)| reason).collect();
    let rows: Vec<CommandRow> = verdict.criteria.iter().flat_map(rows).collect();
    let passed = report.claims_pass && passed_withdrawn.is_empty();
    let was_stale = passed && !digest::stale_fields(focus, content, &report)?.is_empty();
    report.record(focus.project, focus.change(), &digest::stamp(focus, content, &report)?, &rows, passed)?;
    Ok(Stamped { path: report.path, acceptance: verdict.status, passed_withdrawn, was_stale })
}

fn rows(criterion: &Judged) -> Vec<CommandRow> {
    let row = |command: &String| {
        let record = criterion.records.iter().find(|record| record.command == *command);
        CommandRow {
            command: command.clone(),
            exit_code: record.and_then(|record| record.exit_code),
            evidence_ref: record.map_or(criterion.status.name().into(), |record| record.evidence_ref.clone()),
            criterion: criterion.id.clone(),
        }
    };
    criterion.commands.iter().map(row).collect()
}
