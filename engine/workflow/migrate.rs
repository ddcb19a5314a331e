//! `ubp migrate`: brings an earlier layout to today's. Fresh evidence stays fresh.

use super::content::Content;
use super::focus::Focus;
use super::{digest, proposals};
use crate::store::change::{Change, State};
use crate::store::test_report::TestReport;
use crate::store::{Project, legacy, migration, skeleton};
use anyhow::Result;
use serde::Serialize;

#[derive(Serialize)]
pub struct Migrated {
    pub dry_run: bool,
    /// What was done, or would be, a line each.
    pub actions: Vec<String>,
    /// The draft Change that a Claude-harness project's tasks arrive in.
    pub change: Option<&'static str>,
}

pub fn migrate(project: &Project, dry_run: bool) -> Result<Migrated> {
    let lock = project.lock()?;
    if legacy::is_harness(project) {
        let config = proposals::config(project).to_text();
        let steps = migration::from_harness(project, &config)?;
        if !dry_run {
            steps.apply()?;
            drop(lock);
            skeleton::create(project, &config)?;
        }
        return Ok(Migrated { dry_run, actions: steps.describe(), change: Some(migration::HARNESS_CHANGE) });
    }
    let steps = migration::from_shared_ledger(project)?;
    let actions = steps.describe();
    if !dry_run && !actions.is_empty() {
        let content = Content::read(project).ok();
        let mut audited = Change::in_state(project, State::Active);
        audited.retain(|change| {
            content.as_ref().is_some_and(|content| has_fresh_audit(project, change, content).unwrap_or(false))
        });
        steps.apply()?;
        // An audit's digest covered the whole shared ledger, and now covers its own Change's tasks.
        for (change, content) in audited.iter().zip(content.iter().cycle()) {
            let focus = Focus::on(project, change)?;
            let digest = digest::with_promises(project, &content.digest, &focus.plan.digested_tasks())?;
            TestReport::of(project, &focus.plan)?.restate_digest(project, digest)?;
        }
    }
    Ok(Migrated { dry_run, actions, change: None })
}

fn has_fresh_audit(project: &Project, change: &Change, content: &Content) -> Result<bool> {
    let focus = Focus::on(project, change)?;
    let report = TestReport::of(project, &focus.plan)?;
    Ok(report.stamp.is_some() && digest::stale_fields(&focus, content, &report)?.is_empty())
}
