//! Which other tasks a file belongs to.
//!
//! Reading every context on each first edit would grow with the ledger, so the target files are
//! indexed in user state, under a stamp of the ledger and of the contexts that can still change.

use super::Turn;
use crate::project::context::TaskContext;
use crate::project::ledger::{self, Ledger, Status, Task};
use crate::project::progress::Progress;
use crate::project::trace::{self, Link};
use crate::project::{Project, intent};
use crate::support::{disk, text};
use anyhow::Result;

const SHOWN: usize = 3;

/// A note naming the tasks other than `current` that own `file`.
pub fn note(turn: &Turn, file: &str, current: Option<&str>) -> Result<Option<String>> {
    let index = index(turn)?;
    // Later tasks first, since the newest owner says most about the file.
    let rows = index.splitn(3, '\n').nth(2).unwrap_or_default().lines().rev().filter_map(|line| line.rsplit_once('\t'));
    let owns = |listed: &str| listed.split('\0').any(|listed| trace::covers(listed, file));
    let ids: Vec<&str> =
        rows.filter(|(listed, id)| Some(*id) != current && owns(listed)).map(|(_, id)| id).take(SHOWN).collect();
    if ids.is_empty() {
        return Ok(None);
    }
    let ledger = Ledger::read(&turn.project)?;
    let describe = |task: &Task| {
        let criteria: Vec<String> = Link::new(&turn.project, task)
            .criteria
            .iter()
            .map(|criterion| format!("\n  - {}", text::clip(criterion, 140)))
            .collect();
        format!("\n- {} ({}): {}{}", task.id, task.status.name(), text::clip(&task.title, 60), criteria.concat())
    };
    let owners: String = ids.iter().filter_map(|id| ledger.get(id).ok()).map(describe).collect();
    Ok(Some(format!("ubp: {file} also belongs to another task; keep its criteria true:{owners}")))
}

/// For after an edit under `.ultra/`, which may be to a context that the stamp does not cover.
pub fn forget(turn: &Turn) {
    let _ = std::fs::remove_file(index_path(turn));
}

fn index_path(turn: &Turn) -> std::path::PathBuf {
    super::session::directory(&turn.environment.state)
        .join(format!("owners-{:016x}", text::fingerprint(&turn.project.root)))
}

/// Line 1 is the stamp, line 2 the contexts that it covers, and then each task's files and id.
fn index(turn: &Turn) -> Result<String> {
    let project = &turn.project;
    let path = index_path(turn);
    let stored = disk::read_text(&path).ok().flatten().unwrap_or_default();
    let mut lines = stored.lines();
    if lines.next().zip(lines.next()).is_some_and(|(recorded, watched)| recorded == stamp(project, watched)) {
        return Ok(stored);
    }
    // What is wrong with the ledger is reported with the briefing.
    let (ledger, active) = (Ledger::read(project).unwrap_or_default(), intent::active_ids(project));
    let is_open = |task: &&Task| {
        task.status != Status::Completed && task.change_id.as_ref().is_some_and(|id| active.contains(id))
    };
    let watched = ledger
        .tasks
        .iter()
        .filter(is_open)
        .filter_map(|task| task.context_file.as_deref())
        .collect::<Vec<_>>()
        .join("\0")
        .replace('\n', "");
    let mut index = format!("{}\n{watched}\n", stamp(project, &watched));
    for task in ledger.tasks.iter().filter(|task| task.status == Status::Completed || is_open(task)) {
        let targets =
            TaskContext::read(project, task).ok().flatten().map(|context| context.target_files()).unwrap_or_default();
        let files = [targets, Progress::read(project, &task.id).touched_files].concat();
        if !files.is_empty() {
            index += &format!("{}\t{}\n", files.join("\0").replace(['\t', '\n'], " "), text::one_line(&task.id));
        }
    }
    // Without a writable state, the next call builds it again.
    let _ = disk::write_atomic(&path, index.as_bytes());
    Ok(index)
}

fn stamp(project: &Project, watched: &str) -> String {
    let paths =
        [ledger::PATH, ".ultra/contexts", ".ultra/changes/active"].into_iter().chain(watched.split_terminator('\0'));
    text::fingerprint(paths.map(|path| project.stamp(path)).collect::<Vec<_>>()).to_string()
}
