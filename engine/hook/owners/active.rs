//! The index of the active Changes' tasks. It starts with a stamp of their ledgers and the number of unfinished tasks.

use super::row::{self, Row};
use crate::store::Project;
use crate::store::change::{Change, State};
use crate::store::legacy::Memo;
use crate::store::plan::Plan;
use crate::store::progress::Progress;
use crate::store::task::Status;
use crate::support::{disk, text};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// Only a context's own stamp shows that it was written in place, with no hook to see it. One call looks at this many,
/// and with more unfinished tasks they take turns.
const STAMPS_PER_CALL: usize = 128;
/// In place of the context's stamp, for a task whose files no longer change.
const FINISHED: &str = "-";

/// The lines of the wanted rows. `call` counts up through a session.
pub fn search(
    project: &Project,
    path: &Path,
    call: usize,
    memo: &mut Memo,
    is_wanted: impl Fn(&Row) -> bool,
) -> Vec<String> {
    let changes = Change::in_state(project, State::Active);
    let sources =
        changes.iter().flat_map(|change| Plan::sources(change).into_iter().chain(Plan::context_directories(change)));
    let stamp = text::fingerprint(sources.map(|source| project.stamp(&source)).collect::<Vec<_>>()).to_string();
    if let Some(lines) = File::open(path).ok().and_then(|index| read(project, index, &stamp, call, &is_wanted)) {
        return lines;
    }
    let index = build(project, &changes, &stamp, memo, &disk::read_text(path).ok().flatten().unwrap_or_default());
    // Without a writable state, the next call builds it again.
    let _ = disk::write_atomic(path, index.as_bytes());
    index.lines().filter(|line| Row::parse(line).is_some_and(|row| is_wanted(&row))).map(Into::into).collect()
}

/// None if the index is out of date.
fn read(
    project: &Project,
    index: File,
    stamp: &str,
    call: usize,
    is_wanted: impl Fn(&Row) -> bool,
) -> Option<Vec<String>> {
    let mut index = BufReader::with_capacity(1 << 14, index.take(disk::FILE_LIMIT));
    let mut line = String::new();
    index.read_line(&mut line).ok()?;
    let (_, unfinished) = line.trim_end().split_once(' ').filter(|(written, _)| *written == stamp)?;
    let turns = unfinished.parse::<usize>().ok()?.div_ceil(STAMPS_PER_CALL).max(1);
    let mut stamp_of = project.stamper();
    let mut wanted = vec![];
    for position in call.. {
        line.clear();
        if index.read_line(&mut line).ok()? == 0 {
            break;
        }
        let row = Row::parse(&line)?;
        let is_wanted = is_wanted(&row);
        let is_due = row.context_stamp != FINISHED && (is_wanted || position.is_multiple_of(turns));
        if is_due && row.context_stamp.parse() != Ok(stamp_of(row.context)) {
            return None;
        }
        if is_wanted {
            wanted.push(line.clone());
        }
    }
    Some(wanted)
}

/// A current index, which reads only the files that changed since the `earlier` one.
fn build(project: &Project, changes: &[Change], stamp: &str, memo: &mut Memo, earlier: &str) -> String {
    let known: HashMap<&str, &str> =
        earlier.lines().filter_map(Row::parse).map(|row| (row.sources, row.files)).collect();
    let mut rows = String::new();
    let mut unfinished = 0;
    let mut stamp_context = project.stamper();
    let mut stamp_progress = project.stamper();
    // What is wrong with a ledger is reported with the briefing.
    let tasks =
        changes.iter().filter_map(|change| Plan::read_with(project, change, memo).ok()).flat_map(|plan| plan.tasks);
    for task in tasks.filter(|task| task.status != Status::Dropped) {
        let own_stamp = stamp_context(task.context_file.as_deref().unwrap_or_default());
        let sources = text::fingerprint((own_stamp, stamp_progress(&Progress::path(&task)))).to_string();
        let files =
            known.get(&*sources).map_or_else(|| row::files_of(project, &task).join("\0"), |&files| files.into());
        if task.status.is_finished() {
            rows += &row::line(&task, FINISHED, &files, &sources);
        } else {
            rows += &row::line(&task, &own_stamp.to_string(), &files, &sources);
            unfinished += 1;
        }
    }
    format!("{stamp} {unfinished}\n{rows}")
}
