//! Earlier layouts. Projects of the first release, and the reference's, keep every Change's tasks, contexts, evidence
//! and audit directly under `.ultra/`. They are read and written there until `ubp migrate` moves them.

use super::change::{Change, State};
use super::ledger::Ledger;
use super::lenient::{Object, Text};
use super::paths::{ULTRA, file_stem};
use super::project::Project;
use crate::support::text;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const LEDGER: &str = ".ultra/tasks.json";
pub(super) const TEST_REPORT: &str = ".ultra/test-report.json";
pub(super) const CONTEXTS: &str = ".ultra/contexts";
pub(super) const EVIDENCE: &str = ".ultra/evidence";
/// The Claude harness has no Changes at all, so it must be migrated.
pub const HARNESS_LEDGER: &str = ".ultra/tasks/tasks.json";

pub fn is_harness(project: &Project) -> bool {
    project.is_file(HARNESS_LEDGER)
}

/// Remembers that the shared ledger, as it is, has no row of a Change, which spares a hook the project's history.
#[derive(Default, Serialize, Deserialize)]
pub struct Memo(BTreeSet<u64>);

/// The shared ledger, if it has rows of `change`.
pub(super) fn ledger_of(project: &Project, change: &Change, memo: &mut Memo) -> Result<Option<Ledger>> {
    let stamp = project.stamp(LEDGER);
    let key = text::fingerprint((stamp, &change.id));
    if stamp == 0 && !project.root.join(LEDGER).is_symlink() || memo.0.contains(&key) {
        return Ok(None);
    }
    let ledger = Ledger::read(project, LEDGER)?;
    if ledger.tasks.iter().any(|task| task.change_id.as_ref() == Some(&change.id)) {
        return Ok(Some(ledger));
    }
    memo.0.insert(key);
    Ok(None)
}

/// The Change that the shared test report names.
pub(super) fn audited_change(project: &Project) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        #[serde(default)]
        change_id: Text,
    }
    let Object(named): Object<Named> = project.json(TEST_REPORT).ok()??;
    named.change_id.0
}

pub(super) fn change_evidence(id: &str) -> String {
    format!("change-{id}")
}

/// Whether a Change that has no tasks anywhere has left records in the shared places.
pub(super) fn has_records(project: &Project, change: &Change) -> bool {
    project.exists(&format!("{EVIDENCE}/{}", change_evidence(&change.id)))
        || audited_change(project).as_ref() == Some(&change.id)
}

/// The Changes whose rows, contexts or evidence in the shared places are among the `changed` paths.
/// `earlier` is the shared ledger before those changes.
pub fn changes_touched(project: &Project, changed: &[&str], earlier: Option<String>) -> Result<BTreeSet<String>> {
    let now = Ledger::read(project, LEDGER)?.tasks;
    let before = Ledger::parse(LEDGER, earlier.unwrap_or_default()).map(|ledger| ledger.tasks).unwrap_or_default();
    let is_changed = |place: &str| changed.iter().any(|path| crate::support::disk::is_under(path, place));
    let promise = |task: &super::task::Task| (task.id.clone(), task.status.name(), task.change_id.clone());
    let rows_before: BTreeSet<_> = before.iter().map(promise).collect();
    let rows_now: BTreeSet<_> = now.iter().map(promise).collect();
    let mut touched: BTreeSet<String> =
        rows_now.symmetric_difference(&rows_before).filter_map(|row| row.2.clone()).collect();
    for task in &now {
        if task.context_file.as_deref().is_some_and(is_changed)
            || is_changed(&format!("{EVIDENCE}/{}", file_stem(&task.id)))
        {
            touched.extend(task.change_id.clone());
        }
    }
    let active = Change::in_state(project, State::Active).into_iter().map(|change| change.id);
    touched.extend(active.filter(|id| is_changed(&format!("{EVIDENCE}/{}", change_evidence(id)))));
    if is_changed(TEST_REPORT) {
        touched.extend(audited_change(project));
    }
    Ok(touched)
}

/// What the reference's worktree digest leaves out, from the top of the repository. Its 3.0 form leaves out more.
pub fn left_out_of_worktree_digest(is_3_0: bool) -> Vec<String> {
    let mut places: Vec<String> = State::ALL.map(State::directory).into();
    if is_3_0 {
        places.extend(["evidence", "reviews", ".runtime", "progress"].map(|name| format!("{ULTRA}/{name}")));
    }
    places.push(TEST_REPORT.into());
    places
}
